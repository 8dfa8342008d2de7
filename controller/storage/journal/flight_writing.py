"""Stores flights. A change adds a version and never edits one, so the schedule can be read as it stood at any time."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from controller.storage.journal import flight_undo
from controller.storage.journal.database import Journal, Stored
from controller.storage.journal.flight_matching import CHUNK, COLUMNS, Matches, Version, match
from controller.storage.journal.flight_names import flight_key
from controller.storage.journal.flight_updates import DIRECTIONS, Flight, Update, Updates, joined_aliases
from controller.storage.journal.flights import REVISION_KEY, first_versions, revision
from estimators.domain.vocabulary import LATEST, WEEK, Instant
from estimators.support.arrays import Ints

ROWS_A_STATEMENT = 100
"""SQLite takes a history twice as fast this way as row by row."""


@dataclass(frozen=True)
class StoredFlights(Stored):
    retimed: int = 0
    """Of those replaced."""
    withdrawn: int = 0


def store(
    journal: Journal,
    flights: Sequence[Flight],
    now: Instant,
    from_file: bool = False,
    replacing: Sequence[tuple[Instant, Instant]] = (),
    import_id: int | None = None,
    keep_anyway: bool = False,
) -> StoredFlights:
    """Updates become known `now`. In the periods that they are `replacing`, other flights of their directions go.

    A file does not say when the past was known. Its past flights count as in the timetable a week ahead,
    and their delays and cancellations as known only at the scheduled time.
    """
    if not flights:
        return StoredFlights(0, 0, 0)
    updates = Updates.of(flights).in_time_order()
    times = [int(updates.scheduled[0]), int(updates.scheduled[-1]), *chain(*replacing)]
    matches = match(journal, updates, min(times), max(times), whole_days=from_file)

    def known_at(old: Version, scheduled: Instant) -> Instant:
        past = from_file and max(old.scheduled, scheduled) <= now
        return max(old.known_from, min(old.scheduled, scheduled) if past else now)

    changed: list[tuple[Version, Version | None]] = []
    confirmed = []
    for old, news in matches.changes.items():
        new = _updated(old, news)
        if new == old:
            confirmed.append(old)
        else:
            changed.append((old, new._replace(known_from=known_at(old, new.scheduled), import_id=import_id)))
    replaced, retimed = len(changed), sum(bool(new and new.scheduled != old.scheduled) for old, new in changed)
    changed += [(old, None) for old in _withdrawn(matches, replacing)]
    ended = [old._replace(known_until=new.known_from if new else known_at(old, old.scheduled)) for old, new in changed]
    _write(journal, list(chain(*ended, *(new for _, new in changed if new))))
    for first in range(0, len(updates), CHUNK):
        if new_flights := updates[first : first + CHUNK][matches.new[first : first + CHUNK]]:
            _add(journal, new_flights, now, from_file, import_id)
    added = int(matches.new.sum())
    if added or any(not new or (new.scheduled, new.seats) != (old.scheduled, old.seats) for old, new in changed):
        journal.remember(REVISION_KEY, str(revision(journal) + 1))
    if import_id and (added or changed or keep_anyway):
        restated = updates[np.concatenate([np.zeros(0, np.int64), *matches.restated])]
        flight_undo.keep(journal, import_id, changed, restated, confirmed)
    return StoredFlights(added, len(updates) - added - replaced, replaced, retimed, len(changed) - replaced)


def unknown(journal: Journal, flights: Sequence[Flight]) -> Updates:
    """Those of which nothing is stored, at their time or at another."""
    updates = Updates.of(flights).in_time_order()
    if not updates:
        return updates
    new = match(journal, updates, int(updates.scheduled[0]), int(updates.scheduled[-1]), whole_days=False).new
    return updates[np.flatnonzero(new & (_withdrawn_at(journal, updates) == 0))]


def flying_despite(journal: Journal, updates: Updates) -> list[str]:
    """The names of the stored flights that are flying, though these updates cancel them."""
    changes = match(journal, updates, int(updates.scheduled[0]), int(updates.scheduled[-1]), whole_days=False).changes
    return [old.flight for old, news in changes.items() if _updated(old, news).cancelled > old.cancelled]


def _updated(old: Version, updates: list[Update]) -> Version:
    """A flight keeps the name that it was first stored under. An estimate does not outlast a retiming."""
    new, own = old, flight_key(old.flight)
    for scheduled, _, name, seats, estimated, cancelled, aliases in updates:
        others = " ".join(sorted({flight_key(name), *(aliases or "").split()} - {own}))
        new = new._replace(
            scheduled=scheduled,
            seats=new.seats if seats is None else seats,
            estimated=estimated or (new.estimated if scheduled == new.scheduled else None),
            cancelled=new.cancelled if cancelled is None else cancelled,
            aliases=joined_aliases(new.aliases, others),
        )
    return new


def _withdrawn(matches: Matches, replacing: Sequence[tuple[Instant, Instant]]) -> list[Version]:
    """Those that have left the schedule, and those that turn out to be another's codeshare."""
    codeshares = {
        (time, old.direction, alias)
        for old, news in matches.changes.items()
        for update in news
        for time in (old.scheduled, update.scheduled)
        for alias in (flight_key(update.flight), *(update.aliases or "").split())
        if update.aliases
    }
    return [
        old
        for old in matches.absent
        if any(start <= old.scheduled < end for start, end in replacing)
        or (old.scheduled, old.direction, flight_key(old.flight)) in codeshares
    ]


def _add(journal: Journal, flights: Updates, now: Instant, from_file: bool, import_id: int | None) -> None:
    past = (flights.scheduled <= now) & from_file
    listed = np.maximum(np.where(past, flights.scheduled - WEEK, now), _withdrawn_at(journal, flights))
    versions, known_from, known_until = first_versions(flights, listed, np.where(past, flights.scheduled, now))
    # SQLite stores NaN as NULL and a whole float as an integer, and Python binds those much faster than None.
    columns = [
        versions.scheduled,
        DIRECTIONS[versions.arriving.view(np.int8)],
        versions.flight,
        versions.seats,
        versions.estimated,
        versions.cancelled.astype(int),
        np.where(versions.aliases.astype(bool), versions.aliases, np.nan),
        known_from,
        known_until,
        np.full(len(versions), import_id or np.nan),
    ]
    values: list[Any] = [None] * (len(columns) * len(versions))
    for place, column in enumerate(columns):
        values[place :: len(columns)] = column.tolist()
    _write(journal, values)


def _withdrawn_at(journal: Journal, flights: Updates) -> Ints:
    """When each left the schedule before, or 0. One that comes back must not overlap its earlier versions."""
    rows = journal.sql.execute(
        """SELECT scheduled, direction = 'arrival', flight, max(known_until) FROM flights
           WHERE scheduled BETWEEN ? AND ? GROUP BY scheduled, direction, flight HAVING max(known_until) < ?""",
        (int(flights.scheduled[0]), int(flights.scheduled[-1]), LATEST),
    )
    ends = {(scheduled, arriving, flight_key(name)): end for scheduled, arriving, name, end in rows}
    if not ends:
        return np.zeros(len(flights), np.int64)
    keys = zip(flights.scheduled.tolist(), flights.arriving.tolist(), map(flight_key, flights.flight), strict=True)
    return np.array([ends.get(key, 0) for key in keys], np.int64)


def _write(journal: Journal, values: list[Any]) -> None:
    """`values` holds each version's fields, one version after another."""
    width = len(Version._fields)
    row, size = f"({', '.join('?' * width)})", width * ROWS_A_STATEMENT
    whole = len(values) // size * size
    for rows, first, last in ((ROWS_A_STATEMENT, 0, whole), (1, whole, len(values))):
        if first < last:
            journal.sql.executemany(
                f"REPLACE INTO flights ({COLUMNS}) VALUES {', '.join([row] * rows)}",
                (values[at : at + rows * width] for at in range(first, last, rows * width)),
            )
