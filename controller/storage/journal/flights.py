"""Reads the stored flights, as they stand or in every version. `flight_writing` stores them."""

from collections.abc import Iterator, Sequence

import numpy as np

from controller.storage.journal.database import Journal
from controller.storage.journal.flight_updates import Flight, Updates
from estimators.domain.flights import REACH, Flights
from estimators.domain.vocabulary import LATEST, WEEK, Direction, Instant
from estimators.support.arrays import Bools, Floats, Ints

REVISION_KEY = "flights_revision"


def first_versions(flights: Updates, listed: Ints, news_at: Ints) -> tuple[Updates, Ints, Ints]:
    """Each flight as timetabled and, if its news came later, again with that. Also from and until when each held."""
    late = (np.isfinite(flights.estimated) | (flights.cancelled > 0)) & (news_at > listed)
    rows = np.repeat(np.arange(len(flights)), 1 + late)
    second = np.diff(rows, prepend=-1) == 0
    versions, superseded = flights[rows], late[rows] & ~second
    versions.estimated[superseded] = np.nan
    versions.cancelled[superseded | np.isnan(versions.cancelled)] = 0
    return versions, np.where(second, news_at[rows], listed[rows]), np.where(superseded, news_at[rows], LATEST)


def as_versions(flights: Sequence[Flight]) -> Flights:
    """A file's flights without a journal, each known from the time that importing the file would give it."""
    updates = Updates.of(flights).in_time_order()
    versions, known_from, known_until = first_versions(updates, updates.scheduled - WEEK, updates.scheduled)
    expected = np.where(np.isnan(versions.estimated), versions.scheduled, versions.estimated).astype(np.int64)
    seats, cancelled = versions.seats.astype(float), versions.cancelled > 0
    return Flights(versions.scheduled, expected, versions.arriving, seats, cancelled, known_from, known_until)


def versions_around(journal: Journal, start: Instant, end: Instant) -> Flights:
    rows = journal.sql.execute(
        """SELECT scheduled, coalesce(estimated, scheduled), direction = 'arrival', seats, cancelled,
           known_from, known_until FROM flights WHERE scheduled >= ? AND scheduled < ? ORDER BY scheduled""",
        (start - REACH, end + REACH),
    )
    return Flights.from_rows(rows.fetchall())


def timetable(journal: Journal, start: Instant, end: Instant) -> tuple[Ints, Bools, Floats]:
    """Each listed flight's time, whether it arrives, and its seats or NaN."""
    rows = journal.sql.execute(
        """SELECT scheduled, direction = 'arrival', seats FROM flights
           WHERE scheduled BETWEEN ? AND ? AND known_until = ?""",
        (start, end, LATEST),
    )
    scheduled, arriving, seats = np.array(rows.fetchall(), float).reshape(-1, 3).T
    return scheduled.astype(np.int64), arriving > 0, seats


def last_scheduled(journal: Journal, until: Instant) -> Instant:
    """The time of the last flight that is listed up to then, or 0."""
    query = "SELECT scheduled FROM flights WHERE scheduled <= ? AND known_until = ? ORDER BY scheduled DESC LIMIT 1"
    return int((journal.sql.execute(query, (until, LATEST)).fetchone() or [0])[0])


def count_flying(journal: Journal, start: Instant, end: Instant) -> int:
    query = "SELECT count(*) FROM flights WHERE scheduled >= ? AND scheduled < ? AND known_until = ? AND NOT cancelled"
    return int(journal.sql.execute(query, (start, end, LATEST)).fetchone()[0])


def revision(journal: Journal) -> int:
    """Grows whenever `flight_writing.store` changes which flights there are, or their seats."""
    return int(journal.recall(REVISION_KEY) or 0)


def latest_between(journal: Journal, start: Instant, end: Instant) -> Iterator[Flight]:
    rows = journal.sql.execute(
        """SELECT scheduled, direction, flight, seats, estimated, cancelled FROM flights
           WHERE scheduled >= ? AND scheduled < ? AND known_until = ? ORDER BY scheduled, direction, flight""",
        (start, end, LATEST),
    )
    for scheduled, direction, flight, seats, estimated, cancelled in rows:
        yield Flight(scheduled, Direction(direction), flight, seats, estimated, bool(cancelled))
