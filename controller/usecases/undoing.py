"""Lists imports, undoes one, or removes a period. Every change goes in the audit log."""

import time
from enum import StrEnum

from controller.storage.journal import actions, calendar_undo, flight_undo, imports, reading_undo, sign_undo
from controller.storage.journal.database import Journal
from controller.storage.journal.imports import Import, Undone
from controller.storage.site import Site
from controller.usecases.auditing import DATA_KIND, operator
from controller.usecases.later_scenarios import following_scenarios
from estimators.domain.local_time import date_and_time
from estimators.domain.vocabulary import Direction, Instant, Roadway
from estimators.errors import InputError

_FLIGHT_DIRECTIONS = {Roadway.DEPARTURES: Direction.DEPARTURE, Roadway.ARRIVALS: Direction.ARRIVAL}


class Kind(StrEnum):
    READINGS = "readings"
    SIGNS = "signs"
    FLIGHTS = "flights"
    EVENTS = "events"


def list_imports(site: Site) -> list[Import]:
    with site.open_journal() as journal:
        return imports.listed(journal)


def record(journal: Journal, entry: Import, reason: str = "") -> None:
    """Within the transaction that made the change."""
    imports.store(journal, entry)
    counts = {"added": entry.added, "replaced": entry.replaced, "removed": entry.removed}
    _audit(journal, f"No. {entry.id}, {describe(entry, journal)}", counts, reason, entry.time)


def undo(site: Site, number: int | None, reason: str) -> tuple[Import, Undone]:
    """Without a number, the latest that still stands."""
    now = int(time.time())
    with site.open_journal() as journal, journal.transaction():
        entry = _undoable(journal, number)._replace(undone_at=now)
        imports.store(journal, entry)
        if entry.kind == Kind.READINGS:
            undone = reading_undo.undo(journal, entry, now)
        elif entry.kind == Kind.EVENTS:
            with following_scenarios(site, journal):
                undone = calendar_undo.undo(journal, entry)
        else:
            undone = (sign_undo if entry.kind == Kind.SIGNS else flight_undo).undo(journal, entry)
        _audit(journal, f"Undid no. {entry.id}, {describe(entry, journal)}", undone._asdict(), reason, now)
    return entry, undone


def remove(site: Site, kind: Kind, start: Instant, end: Instant, roadway: Roadway | None, reason: str) -> Import:
    if roadway and kind is Kind.SIGNS:
        raise InputError("A sign log has no roadways, so leave out --only.")
    with site.open_journal() as journal, journal.transaction():
        number = imports.next_id(journal)
        if kind is Kind.READINGS:
            count = reading_undo.remove(journal, start, end, roadway, number)
        elif kind is Kind.SIGNS:
            count = sign_undo.remove(journal, start, end, number)
        elif kind is Kind.EVENTS:
            with following_scenarios(site, journal):
                count = calendar_undo.remove(journal, start, end, roadway, number)
        else:
            count = flight_undo.remove(journal, start, end, _FLIGHT_DIRECTIONS[roadway] if roadway else None, number)
        entry = Import(number, int(time.time()), operator(), kind, None, start, end, 0, 0, count)
        if count:
            record(journal, entry, reason)
    return entry


def describe(entry: Import, place: Journal | Site) -> str:
    what = f"import of {entry.kind} from {entry.origin}" if entry.origin else f"removal of {entry.kind}"
    return f"{what}, {date_and_time(entry.start, place.zone)} to {date_and_time(entry.end, place.zone)}"


def _undoable(journal: Journal, number: int | None) -> Import:
    listed = imports.listed(journal)
    entry = next((e for e in reversed(listed) if e.id == number or (number is None and not e.undone_at)), None)
    if entry is None:
        cause = "There is no import to undo" if number is None else f"There is no import {number}"
        raise InputError(f"{cause}. `curbwise imports` lists them, and `curbwise remove` removes any period.")
    if entry.undone_at:
        raise InputError(f"Import {entry.id} was undone on {date_and_time(entry.undone_at, journal.zone)}.")
    if not entry.undoable:
        raise InputError(
            f"Import {entry.id} is over {imports.UNDO_DAYS} days old, and can no longer be undone. "
            "`curbwise remove` removes its period."
        )
    return entry


def _audit(journal: Journal, what: str, counts: dict[str, int], reason: str, now: Instant) -> None:
    effect = ", ".join(f"{count:,} {word}" for word, count in counts.items() if count) or "nothing changed"
    actions.store(journal, actions.Action(operator(), DATA_KIND, f"{what}: {effect}", reason), now)
