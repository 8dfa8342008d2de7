"""The API for a site's calendar."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import JsonValue

from controller.console.access import Operator, Runner, Viewer
from controller.console.documents import Answer
from controller.console.typed import Reason, TypedTime
from controller.explanations.calendar import entry_document
from controller.files.times import parse_time
from controller.service.calendar_commands import CalendarCommands
from controller.service.runner import SiteRunner
from controller.storage.journal import calendar
from controller.usecases.calendar import MAX_NOT_OVER, find_entry
from controller.usecases.calendar_form import EntryForm
from estimators.domain.calendar import Version
from estimators.domain.local_time import iso
from estimators.domain.vocabulary import LATEST
from estimators.errors import InputError

router = APIRouter(prefix="/api/sites/{site}/calendar", tags=["Calendar"])

Mistake = Annotated[bool, Query(description="The entry was wrong all along, so this applies to its past as well.")]


class CalendarEntry(Answer):
    id: int
    entry: EntryForm
    """Send it back, altered, to change the entry."""
    what: str
    when: str
    scenario: dict[str, JsonValue] | None
    """From `curbwise choice schedule`."""
    revision: str
    operator: str
    """Who made this version."""
    known_from: str


class Calendar(Answer):
    entries: list[CalendarEntry]
    more: bool
    """Whether later entries were left out."""


class Ended(Answer):
    id: int
    kept: CalendarEntry | None
    """What had already happened."""


def _answer(version: Version, runner: SiteRunner) -> CalendarEntry:
    return CalendarEntry(**entry_document(version, runner.site.zone))


@router.get("")
def list_entries(
    who: Viewer,
    runner: Runner,
    start: Annotated[TypedTime | None, Query(alias="from", description="By default, now.")] = None,
    end: Annotated[TypedTime | None, Query(alias="to")] = None,
) -> Calendar:
    """The entries that overlap a period, in time order, and 1,000 at most."""
    zone = runner.site.zone
    with runner.site.open_journal() as journal:
        since = parse_time(start, zone) if start else runner.clock.now(journal)
        until = parse_time(end, zone) if end else LATEST
        if until <= since:
            raise InputError(f"to: must come after from, which is {iso(since, zone)}")
        found = calendar.standing(journal, since, until)
    return Calendar(entries=[_answer(each, runner) for each in found[:MAX_NOT_OVER]], more=len(found) > MAX_NOT_OVER)


@router.post("", status_code=201)
def add_entry(who: Operator, request: Request, runner: Runner, body: EntryForm) -> CalendarEntry:
    """It binds automation at once. If the same entry is there already, the answer is that one."""
    added = CalendarCommands(runner, who.name, who.via).add(body)
    request.app.state.live_views.someone_acted()
    return _answer(added, runner)


@router.get("/{number}")
def get_entry(who: Viewer, runner: Runner, number: int) -> CalendarEntry:
    with runner.site.open_journal() as journal:
        return _answer(find_entry(journal, number), runner)


@router.put("/{number}")
def change_entry(
    who: Operator,
    request: Request,
    runner: Runner,
    number: int,
    body: EntryForm,
    mistake: Mistake = False,
    revision: Annotated[str | None, Query(description="Answer 409 if the entry has changed since this one.")] = None,
) -> CalendarEntry:
    """Replaces it from now on. What has happened so far is kept as an entry of its own."""
    changed = CalendarCommands(runner, who.name, who.via).change(number, body, mistake, revision)
    request.app.state.live_views.someone_acted()
    return _answer(changed, runner)


@router.delete("/{number}")
def end_entry(
    who: Operator, request: Request, runner: Runner, number: int, reason: Reason = "", mistake: Mistake = False
) -> Ended:
    """Ends it now, with all its repeats, and keeps what has happened. One that has not begun is removed."""
    commands, kept = CalendarCommands(runner, who.name, who.via), None
    if mistake:
        commands.remove(number, reason)
    else:
        kept = commands.end(number, reason)
    request.app.state.live_views.someone_acted()
    return Ended(id=number, kept=kept and _answer(kept, runner))
