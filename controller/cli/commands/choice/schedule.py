"""`curbwise choice schedule`, `scheduled` and `withdraw`."""

from pathlib import Path
from typing import Annotated

import typer

from controller.cli.command import command
from controller.cli.options import SiteOptions
from controller.reports.report import Report

commands = typer.Typer()


@command(commands)
def schedule(
    scenario: Annotated[Path, typer.Argument(metavar="SCENARIO", help="A ground-access scenario's file.")],
    start: Annotated[str, typer.Option("--from", metavar="TIME", help="When it begins, such as 2026-06-01.")],
    *,
    site: SiteOptions,
) -> Report:
    """Make a scenario part of the site's forecast from a date on.

    It is laid over the installed model and the scenarios that begin before it. A running service needs no restart.
    """
    from controller.files.times import parse_time
    from controller.reports.scheduled_scenarios import scheduled_summary
    from controller.usecases import scheduled_scenarios
    from controller.usecases.models import load_model

    here = site.open()
    model = load_model(here)
    return scheduled_summary(here, scheduled_scenarios.schedule(here, scenario, parse_time(start, here.zone)), model)


@command(commands)
def scheduled(*, site: SiteOptions) -> Report:
    """List the site's lasting changes, and set each prediction against what happened."""
    from controller.reports.lasting_changes import changes_summary
    from controller.usecases.lasting_changes import change_records
    from controller.usecases.models import load_model

    here = site.open()
    return changes_summary(change_records(here, load_model(here)), here.zone)


@command(commands)
def withdraw(
    number: Annotated[int, typer.Argument(metavar="N", help="Its entry's number, as `scheduled` lists it.")],
    mistake: Annotated[bool, typer.Option("--mistake", help="It never held, so take it out of the past too.")] = False,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="For the audit log.")] = "",
    *,
    site: SiteOptions,
) -> Report:
    """Cancel a scheduled scenario, or end one that has begun."""
    from controller.reports.scheduled_scenarios import withdrawn_summary
    from controller.usecases import scheduled_scenarios

    here = site.open()
    return withdrawn_summary(here, *scheduled_scenarios.withdraw(here, number, mistake, reason))
