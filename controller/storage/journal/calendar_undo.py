"""Stores a file's entries in the calendar, and takes that back."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from controller.storage.journal import calendar, imports
from controller.storage.journal.database import Journal, Stored
from controller.storage.journal.imports import Import, Undone
from estimators.domain.calendar import Entry, Version
from estimators.domain.vocabulary import DAY, LATEST, Instant, Roadway

NOTICE = DAY
"""One that is imported after it began counts as known for so long beforehand."""


@dataclass(frozen=True)
class StoredEntries(Stored):
    overruled: int
    """Imported before, and since changed or removed by a person, whose word stands."""


def store(
    journal: Journal, given: Sequence[Entry], now: Instant, operator: str, import_id: int, keep_anyway: bool
) -> StoredEntries:
    """An entry replaces a stored one of the same start, roadway, reason and kind, unless the file has both."""
    wanted = {entry.as_said: entry for entry in given}
    standing = {version.entry.as_said: version for version in calendar.standing(journal)}
    replaceable: dict[Hashable, list[Version]] = defaultdict(list)
    for said, version in standing.items():
        if said not in wanted:
            replaceable[_identity(version.entry)].append(version)
    overruled = {version.entry.as_said for version in calendar.overruled(journal)} & wanted.keys() - standing.keys()

    new = replaced = 0
    for said, entry in wanted.items():
        if said in standing or said in overruled:
            continue
        known_from = entry.start - NOTICE if entry.start <= now else now
        if same := replaceable[_identity(entry)]:
            old = same.pop(0)
            calendar.change(journal, old.id, entry, max(known_from, old.known_from), operator, import_id)
            replaced += 1
        else:
            calendar.add(journal, entry, known_from, operator, import_id)
            new += 1
    if new or replaced or keep_anyway:
        imports.keep_rows(journal, import_id, "restated", [standing[said].id for said in wanted.keys() & standing])
    return StoredEntries(new, len(given) - new - replaced - len(overruled), replaced, len(overruled))


def remove(journal: Journal, start: Instant, end: Instant, roadway: Roadway | None, import_id: int) -> int:
    """Those that begin in this period."""
    found = [
        version
        for version in calendar.standing(journal, start, end)
        if version.entry.start >= start and roadway in (None, version.entry.roadway)
    ]
    for version in found:
        calendar.withdraw(journal, version.id, version.known_from, import_id)
    return len(found)


def undo(journal: Journal, entry: Import) -> Undone:
    """The version that each of its own replaced takes that one's place. What a person has since changed stays."""
    restated_by = {
        number: other.id
        for other in reversed(imports.later(journal, entry))
        for number in imports.kept_rows(journal, other.id, "restated")
    }
    sql, removed, restored, kept = journal.sql, 0, 0, 0
    query = "SELECT id, entry, known_until, withdrawn_by_import FROM calendar WHERE import_id = ?"
    replaced = "WHERE entry = ? AND withdrawn_by_import = ?"
    for row, number, known_until, successor in sql.execute(query, (entry.id,)).fetchall():
        stands, restater = known_until == LATEST, restated_by.get(number)
        if restater and successor and successor < restater:  # it restated the successor's version
            restater = None
        if restater or not (stands or successor):
            sql.execute("UPDATE calendar SET import_id = ? WHERE id = ?", (restater, row))
            sql.execute(f"UPDATE calendar SET withdrawn_by_import = ? {replaced}", (restater, number, entry.id))
            kept += 1
            continue
        sql.execute("DELETE FROM calendar WHERE id = ?", (row,))
        had_earlier = sql.execute(
            f"UPDATE calendar SET known_until = ?, withdrawn_by_import = ? {replaced}",
            (known_until, successor, number, entry.id),
        ).rowcount
        restored += stands and had_earlier
        removed += stands and not had_earlier
        kept += not stands
    restored += _bring_back(journal, entry.id)
    calendar.note_change(journal)
    return Undone(removed, restored, kept)


def _bring_back(journal: Journal, removal: int) -> int:
    """Not one that has been given again since, whose effect would double."""
    standing = {version.entry.as_said for version in calendar.standing(journal)}
    numbers = [v.id for v in calendar.withdrawn_by(journal, removal) if v.entry.as_said not in standing]
    journal.sql.executemany(
        "UPDATE calendar SET known_until = ?, withdrawn_by_import = NULL WHERE entry = ? AND withdrawn_by_import = ?",
        [(LATEST, number, removal) for number in numbers],
    )
    return len(numbers)


def _identity(entry: Entry) -> Hashable:
    adds_traffic = bool(entry.demand_percent != 100 or entry.people or entry.vehicles)
    return entry.start, entry.roadway, entry.reason.casefold(), entry.capacity_share != 1, adds_traffic, entry.bars
