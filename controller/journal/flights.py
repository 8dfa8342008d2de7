"""Flights. Each update is kept with the time it became known, so that a replay cannot see it early."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from controller.journal.database import Journal, Stored
from estimators.flights import REACH, Flights
from estimators.vocabulary import LATEST, WEEK, Direction, Instant

MAX_SEATS = 1000


class Flight(NamedTuple):
    """In an update, None leaves a value as it was."""

    scheduled: Instant
    direction: Direction
    flight: str
    seats: int | None = None
    estimated: Instant | None = None
    cancelled: bool | None = None


def store(journal: Journal, updates: Sequence[Flight], now: Instant, from_file: bool = False) -> Stored:
    """Updates become known `now`.

    A file does not say when the past was known. Its past flights count as in the timetable a week ahead,
    and their delays and cancellations as known only at the scheduled time.
    """
    new = replaced = 0
    for update in updates:
        past = from_file and update.scheduled <= now
        latest = journal.sql.execute(
            """SELECT known_from, seats, estimated, cancelled FROM flights
               WHERE scheduled = ? AND direction = ? AND flight = ? ORDER BY known_from DESC LIMIT 1""",
            update[:3],
        ).fetchone()
        if latest is None:
            new += 1
            latest = (update.scheduled - WEEK if past else now, update.seats, None, False)
            _add_version(journal, update, *latest)
            was_known = False
        else:
            was_known = True
        known_from, *old = latest
        values = [was if given is None else given for was, given in zip(old, update[3:], strict=True)]
        if values != old:
            replaced += was_known
            known_from = max(known_from, update.scheduled if past else now)
            journal.sql.execute(
                """UPDATE flights SET known_until = ?
                   WHERE scheduled = ? AND direction = ? AND flight = ? AND known_until = ?""",
                (known_from, *update[:3], LATEST),
            )
            _add_version(journal, update, known_from, *values)
    return Stored(new, len(updates) - new - replaced, replaced)


def is_known(journal: Journal, flight: Flight) -> bool:
    query = "SELECT 1 FROM flights WHERE scheduled = ? AND direction = ? AND flight = ?"
    return journal.sql.execute(query, flight[:3]).fetchone() is not None


def _add_version(journal: Journal, flight: Flight, known_from: Instant, *values: int | None) -> None:
    journal.sql.execute(
        "REPLACE INTO flights VALUES (?, ?, ?, ?, ?, ?, ?, ?)", (*flight[:3], known_from, LATEST, *values)
    )


def as_versions(flights: Sequence[Flight]) -> Flights:
    """A file's flights without a journal, known when `store` would take a file's past to be known."""
    rows = []
    for f in sorted(flights, key=lambda flight: flight.scheduled):
        arriving, news = f.direction is Direction.ARRIVAL, f.estimated or f.cancelled
        rows.append(
            (f.scheduled, f.scheduled, arriving, f.seats, 0, f.scheduled - WEEK, f.scheduled if news else LATEST)
        )
        if news:
            rows.append(
                (f.scheduled, f.estimated or f.scheduled, arriving, f.seats, bool(f.cancelled), f.scheduled, LATEST)
            )
    return Flights.from_rows(rows)


def versions_around(journal: Journal, start: Instant, end: Instant) -> Flights:
    rows = journal.sql.execute(
        """SELECT scheduled, coalesce(estimated, scheduled), direction = 'arrival', seats, cancelled,
           known_from, known_until FROM flights WHERE scheduled >= ? AND scheduled < ? ORDER BY scheduled""",
        (start - REACH, end + REACH),
    )
    return Flights.from_rows(rows.fetchall())


def latest_between(journal: Journal, start: Instant, end: Instant) -> Iterator[Flight]:
    rows = journal.sql.execute(
        """SELECT scheduled, direction, flight, seats, estimated, cancelled FROM flights
           WHERE scheduled >= ? AND scheduled < ? AND known_until = ? ORDER BY scheduled, direction, flight""",
        (start, end, LATEST),
    )
    for scheduled, direction, flight, seats, estimated, cancelled in rows:
        yield Flight(scheduled, Direction(direction), flight, seats, estimated, bool(cancelled))
