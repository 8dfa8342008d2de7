"""`curbwise imports`, `undo` and `remove`."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from controller.cli.command import command
from controller.cli.options import OptionGroup, PeriodOptions, SiteOptions
from controller.reports.report import Report
from estimators.domain.vocabulary import Roadway
from estimators.errors import InputError

if TYPE_CHECKING:
    from controller.storage.site import Site

commands = typer.Typer()


@dataclass(frozen=True)
class Consent(OptionGroup):
    yes: Annotated[bool, typer.Option("--yes", help="Do it without asking.")] = False
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what it would do.")] = False
    reason: Annotated[str, typer.Option(metavar="TEXT", help="For the audit log.")] = ""

    def carry_out(self, site: "Site", change: Callable[["Site"], Report]) -> Report:
        """A preview comes first, and is all that happens unless somebody says yes."""
        from controller.reports.text import print_report
        from controller.storage.dry_run import dry_run

        if self.yes and not self.dry_run:
            return change(site)
        preview = change(dry_run(site))
        if self.dry_run:
            return preview
        if not (sys.stdin.isatty() and sys.stdout.isatty()):
            preview.notices.append("Add --yes to do it.")
            return preview
        print_report(preview, False)
        typer.confirm("Go ahead?", abort=True)
        return change(site)


@command(commands)
def imports(site: SiteOptions) -> Report:
    """List past imports and removals, with the numbers that undo takes."""
    from controller.reports.undo import imports_report
    from controller.usecases.undoing import list_imports

    here = site.open()
    return imports_report(list_imports(here), here.zone)


@command(commands)
def undo(
    number: Annotated[int | None, typer.Argument(help="From `curbwise imports`. The default is the latest.")] = None,
    *,
    consent: Consent,
    site: SiteOptions,
) -> Report:
    """Take an import back: remove what it added and restore what it replaced, after a preview."""
    from controller.reports.undo import undo_report
    from controller.usecases import undoing
    from controller.usecases.scheduled_seats import follow_schedule

    def change(here: "Site") -> Report:
        nonlocal number
        entry, undone = undoing.undo(here, number, consent.reason)
        number = entry.id  # the one that was previewed, whatever is imported meanwhile
        follow_schedule(here)
        return undo_report(entry, undone, here)

    return consent.carry_out(site.open(), change)


@command(commands)
def remove(
    kind: Annotated[Literal["readings", "signs", "flights", "events"], typer.Argument(case_sensitive=False)],
    only: Annotated[
        Roadway | None,
        typer.Option("--only", "--roadway", case_sensitive=False, help="One side's readings, flights or events."),
    ] = None,
    *,
    period: PeriodOptions,
    consent: Consent,
    site: SiteOptions,
) -> Report:
    """Remove a period's readings, sign log, flights or events, after a preview. It can be undone.

    Removing `signs` removes the imported log, and not what signs confirmed.
    """
    from controller.reports.undo import removal_report
    from controller.usecases import undoing
    from controller.usecases.scheduled_seats import follow_schedule

    if not (period.start and period.end):
        raise InputError("Give the period with both --from and --to.")

    def change(here: "Site") -> Report:
        removal = undoing.remove(here, undoing.Kind(kind), *period.in_zone(here.zone), only, consent.reason)
        follow_schedule(here)
        return removal_report(removal, here)

    return consent.carry_out(site.open(), change)
