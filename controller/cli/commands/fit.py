"""`curbwise fit`."""

import os
from typing import Annotated
from zoneinfo import ZoneInfo

import typer

from controller.cli.command import command
from controller.cli.options import (
    PeriodOptions,
    SiteOptions,
)
from controller.reports.report import Report
from estimators.errors import InputError

commands = typer.Typer()


@command(commands)
def fit(
    leave_out: Annotated[
        list[str] | None, typer.Option(metavar="FROM..TO", help="A period not to learn from, now or later. Repeatable.")
    ] = None,
    all_history: Annotated[
        bool, typer.Option("--all-history", help="Forget every earlier --from and --leave-out.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="Use the new model even if it scores worse.")] = False,
    background: Annotated[bool, typer.Option("--background", help="Yield the processor to other work.")] = False,
    *,
    period: PeriodOptions,
    site: SiteOptions,
) -> Report:
    """Learn the site's model from what is stored.

    A running service takes it up at once. A fit that fails, or scores worse, leaves the last model in place.
    --from and --leave-out also bind every later fit. With --to, a site that has run keeps its model, and only
    `replay` uses the new one.

    In the JSON, each message's `response` has `rate`, `rate_by_hour` and `vehicles`; `hours_lit`, the usable part of
    `hours_shown`; its `basis`, which is `fitted` or `prior`; a `note`; `convergence`; and `changes`, each with its time
    `at` and its `rate_before`.
    """
    if background:
        os.nice(15)
    from controller.reports.airport_edits import airport_edit_notices
    from controller.reports.fit import fit_report
    from controller.reports.progress import working
    from controller.usecases.refitting import FitRequest, refit
    from controller.usecases.scheduled_seats import follow_schedule

    here = site.open()
    start, end = period.in_zone(here.zone)
    request = FitRequest(
        start=start if period.start else None,
        end=end if period.end else None,
        leave_out=tuple(_period(typed, here.zone) for typed in leave_out or ()),
        all_history=all_history,
        force=force,
    )
    with working("Reading the journal") as announce:
        report = fit_report(here, refit(here, request, announce))
    follow_schedule(here)
    report.notices += airport_edit_notices(here, site.path.parent)
    return report


def _period(typed: str, zone: ZoneInfo) -> tuple[int, int]:
    from controller.files.times import parse_time

    ends = [parse_time(part.strip(), zone) for part in typed.split("..") if part.strip()]
    if len(ends) != 2 or ends[0] >= ends[1]:
        raise InputError(f"--leave-out takes a start and a later end, as in 2026-06-01..2026-06-08, not {typed!r}.")
    return ends[0], ends[1]
