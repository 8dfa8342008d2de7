"""`curbwise export`."""

from typing import Annotated, Literal

import typer

from controller.cli.command import command
from controller.cli.options import PeriodOptions, SiteOptions, StepMinutes
from controller.reports.report import Report, spreadsheet

commands = typer.Typer()

Kind = Literal["readings", "samples", "signs", "flights", "events", "decisions", "set-aside"]


@command(commands)
def export(
    kind: Annotated[Kind, typer.Argument(help="`signs` is what was shown; `set-aside` is input that was not used.")],
    step_minutes: Annotated[StepMinutes, typer.Option(help="Of readings: as kept at a site with that step.")] = "15",
    *,
    period: PeriodOptions,
    site: SiteOptions,
) -> Report:
    """Print what is stored as CSV, in time order."""
    from controller.files.export import export_rows

    here = site.open()
    return spreadsheet(export_rows(here, kind, *period.in_zone(here.zone), 60 * int(step_minutes)))
