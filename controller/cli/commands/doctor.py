"""`curbwise doctor`."""

from typing import Annotated

import typer

from controller.cli.command import command
from controller.cli.options import ConfigOptions
from controller.reports.report import Report

commands = typer.Typer()


@command(commands)
def doctor(
    config: ConfigOptions,
    send_test: Annotated[
        bool, typer.Option("--send-test", help="Send each recipient of notifications a test message.")
    ] = False,
) -> Report:
    """Check the configuration, servers, signs, data and models, and say what to fix.

    It is safe while the service runs, and only reads from a sign. It exits with 1 if a check fails.

    A broker may grant a subscription and then deliver nothing, so it sends a message to curbwise/SITE/readings/doctor
    and waits for it. Checking the sign and status topics needs a broker that speaks MQTT 5. It cannot prove that
    `flights` and `shown` may be read. On InfluxDB, it writes a point to the measurement `doctor`.
    """
    from controller.app.doctor.examination import doctor_report
    from controller.reports.progress import working

    with working("Checking") as announce:
        return doctor_report(config.path, announce, send_test)
