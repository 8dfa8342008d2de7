"""`curbwise doctor`."""

import typer

from controller.cli.common import ConfigOption, JsonOption, config_path

_STYLES = {"ok": "green", "warning": "yellow", "failed": "bold red"}


def doctor(config: ConfigOption = None, as_json: JsonOption = False) -> None:
    """Check the configuration, servers, signs, data and models, and say what to fix.

    It is safe while the service runs, and only reads from a sign. It exits with 1 if a check fails.
    """
    from rich.text import Text

    from controller.cli.output import out, print_json, say
    from controller.service.doctor.examination import examine

    checks = []
    for check in examine(config_path(config)):
        checks.append(check)
        if not as_json:
            verdict = (f"{check.verdict:8}", _STYLES[check.verdict])
            out.print(Text.assemble(verdict, (f"{check.subject}: ", "bold"), check.finding), soft_wrap=True)
            if check.remedy:
                say(f"{'':8}{check.remedy}")
    failed = sum(check.verdict == "failed" for check in checks)
    if as_json:
        print_json({"ok": not failed, "checks": [check._asdict() for check in checks]})
    else:
        say(f"\n{failed} of {len(checks)} checks failed." if failed else "\nNo check failed.")
    raise typer.Exit(bool(failed))


def register(app: typer.Typer) -> None:
    app.command()(doctor)
