"""`curbwise restore`."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from controller.cli.command import command
from controller.cli.options import ConfigOptions
from controller.reports.report import Report, told

commands = typer.Typer()


@command(commands)
def restore(
    file: Annotated[Path, typer.Argument(help="A file that `curbwise backup` wrote.")],
    replace: Annotated[bool, typer.Option("--replace", help="Move the data that is there aside.")] = False,
    site: Annotated[str | None, typer.Option(metavar="NAME", help="Only this site, and not the accounts.")] = None,
    *,
    config: ConfigOptions,
) -> Report:
    """Put a backup in place. Stop the service first."""
    from controller.app.backups import restore_sites

    settings = config.load()
    restored, site_cautions = restore_sites(file, settings, site, replace)
    made, aside = datetime.fromtimestamp(restored.made_at, UTC), restored.replaced_folder
    report = told(
        {"made_at": made.isoformat(), "files": restored.files, "replaced": aside and str(aside)},
        f"Restored {len(restored.files)} files to {settings.data_folder}, as of {made:%Y-%m-%d %H:%M} UTC.",
    )
    if aside:
        report.lines(f"What was there before is in {aside}.")
    if site:
        report.lines("Its mode and overrides are as they were then.")
    else:
        report.lines("Modes, overrides and accounts are as they were then, less any access that was taken away since.")
    report.cautions(site_cautions)
    if restored.is_from_elsewhere:
        advice = "If this one replaces it, run `curbwise held take-queue` to get what the broker has queued since."
        report.cautions([f"The backup is of another data folder. {advice}"])
    report.cautions(restored.account_cautions)
    return report
