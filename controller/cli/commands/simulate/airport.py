"""`curbwise simulate airport`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from controller.cli.command import command
from controller.cli.options import (
    SiteOptions,
    StepMinutes,
)
from controller.reports.report import Report, told
from estimators.errors import CurbwiseError, InputError

if TYPE_CHECKING:
    from simulators.airport.landside import Landside

commands = typer.Typer()

Sign = Literal["operator", "threshold", "dark", "hindsight"]


@command(commands)
def airport(
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Write readings, signs, flights and the truth here.")
    ] = None,
    live: Annotated[bool, typer.Option("--live", help="Play over MQTT to `curbwise run --clock readings`.")] = False,
    write_scenario: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the scenario with comments, to edit, and stop.")
    ] = None,
    scenario: Annotated[
        str, typer.Option(metavar="NAME|FILE", help="default, long-ramp, regional, irregular, or a scenario file.")
    ] = "default",
    engine: Annotated[
        Literal["own", "sumo"],
        typer.Option(case_sensitive=False, help="curbwise's own queueing model, or Eclipse SUMO (slower; an extra)."),
    ] = "own",
    days: Annotated[int, typer.Option(min=1, max=1096, metavar="N", help="Days to simulate.")] = 28,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Another seed brings other drivers.")] = 1,
    sign: Annotated[
        Sign | None, typer.Option(case_sensitive=False, help="Who works the sign, unless --live. Default: operator.")
    ] = None,
    pace: Annotated[
        float, typer.Option(min=0, max=900, metavar="SECONDS", help="With --live, real seconds for each 15 minutes.")
    ] = 0,
    step_minutes: Annotated[
        StepMinutes | None, typer.Option(help="What a reading covers. Default: 15 or, with --live, the site's step.")
    ] = None,
    *,
    site: SiteOptions,
) -> Report:
    """Simulate a two-level airport, vehicle by vehicle.

    It writes a history to import and fit, or plays live against a running service, whose sign its drivers read.

    truth.csv gives each interval's demand, the vehicles that the sign diverted, and delay_hours. No file is
    overwritten. A run may have 1,096 days and 30 million vehicles. With one seed, every sign and both engines meet the
    same drivers, flights and incidents.

    For --sign, a roadway looks jammed below 60% of its free speed:

    \b
    operator   Notices a jam in 70% of its intervals, acts 1 to 13 minutes later,
               and switches off 25 to 59 minutes after last seeing it.
    threshold  Lit while one roadway is jammed and the other is not.
    dark       Never lit.
    hindsight  Knows every vehicle to come, and obeys no guard. Own engine only.

    --live starts on the day after the site's last reading, and needs the site's time zone and unit. Ctrl-C stops it and
    prints the result so far.
    """
    from controller.reports.progress import counting
    from controller.reports.simulated_airport import history_report
    from controller.reports.text import warn
    from controller.usecases import simulate_airport
    from simulators.scenario.files import find_scenario

    if write_scenario and (out or live):
        raise InputError("--write-scenario runs nothing, so it does not go with --out or --live.")
    if live and sign:
        raise InputError("With --live the service works the sign, so leave out --sign.")
    if not (write_scenario or live or out):
        raise InputError("Say what to do: --out FOLDER for a history, --live, or --write-scenario FILE.")
    if write_scenario:
        simulate_airport.write_scenario(find_scenario(scenario), write_scenario)
        next_step = f"curbwise simulate airport --scenario {shlex.quote(str(write_scenario))} --out history"
        return told({"scenario": str(write_scenario)}, f"Wrote {write_scenario}. Edit it, then: {next_step}")
    run = simulate_airport.AirportRun(
        find_scenario(scenario), _engine(engine), days, seed, out, step_minutes=int(step_minutes or 15)
    )
    if live:
        from controller.demo.live import play_live

        here = site.open()
        if step_minutes and run.step_minutes != here.settings.step_minutes:
            raise InputError(f"--live plays at the site's step_minutes, which is {here.settings.step_minutes}.")
        return play_live(run, site.load().mqtt, here, pace)
    return history_report(run, simulate_airport.make_history(run, sign or "operator", counting, warn))


def _engine(name: str) -> "type[Landside]":
    if name == "own":
        from simulators.airport.own_engine import Airport

        return Airport
    try:
        from simulators.airport.sumo_engine import SumoAirport
    except ImportError as error:
        raise CurbwiseError(
            f"SUMO cannot be loaded ({error}). It is an optional extra: in curbwise's folder, pip install '.[sumo]'"
        ) from None
    return SumoAirport
