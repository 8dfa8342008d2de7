"""Detector readings: at most one for each roadway and interval, in a table for each step.

Change them through `step_readings`, which keeps the tables in line with each other.
"""

import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from controller.storage.journal import set_aside
from controller.storage.journal.database import Journal, Stored
from estimators.domain.local_time import iso
from estimators.domain.vocabulary import DAY, INTERVAL, INTERVALS_PER_DAY, LATEST, MINUTE, Instant, Roadway

STRAY_SECONDS = 183 * DAY
"""A mistyped year or a clock that was reset puts a reading at least this far from the rest."""
FEW_READINGS = 2 * 3 * INTERVALS_PER_DAY
"""Three days of both roadways. More than that, however old, is history."""

TABLES = {INTERVAL: "readings", 5 * MINUTE: "readings_5m", MINUTE: "readings_1m"}
"""By step. InfluxDB's measurements have the same names."""
SHORT_STEPS = tuple(step for step in TABLES if step < INTERVAL)

Slot = tuple[Instant, Roadway]

_ROADWAYS = {roadway.value: roadway for roadway in Roadway}


class Reading(NamedTuple):
    time: Instant
    roadway: Roadway
    flow: float
    speed: float | None


def store(journal: Journal, readings: Sequence[Reading], origin: str, now: Instant, step: int = INTERVAL) -> Stored:
    """Of two different readings for one interval the later received wins, and the other is set aside."""
    if not readings:
        return Stored(0, 0, 0)
    times = [reading.time for reading in readings]
    known = {(old.time, old.roadway): old for old in between(journal, min(times), max(times) + 1, step)}
    changed, losers = [], []
    for reading in readings:
        old = known.get((reading.time, reading.roadway))
        if old != reading:
            known[reading.time, reading.roadway] = reading
            changed.append(reading)
            if old:
                content = describe(journal, old)
                losers.append(set_aside.SetAside(now, origin, "replaced by a different reading", content))
    replace(journal, changed, step)
    set_aside.store(journal, losers)
    return Stored(len(changed) - len(losers), len(readings) - len(changed), len(losers))


def replace(journal: Journal, readings: Sequence[Reading], step: int = INTERVAL) -> None:
    """Keeps nothing of what was there."""
    rows = ((time, roadway.value, flow, speed) for time, roadway, flow, speed in readings)
    journal.sql.executemany(f"REPLACE INTO {TABLES[step]} (time, roadway, flow, speed) VALUES (?, ?, ?, ?)", rows)


def between(journal: Journal, start: Instant, end: Instant, step: int = INTERVAL) -> Iterator[Reading]:
    rows = journal.sql.execute(
        f"""SELECT time, roadway, flow, speed FROM {TABLES[step]} WHERE time >= ? AND time < ?
            ORDER BY time, roadway DESC""",
        (start, end),
    )
    return (Reading(time, _ROADWAYS[roadway], flow, speed) for time, roadway, flow, speed in rows)


def at(journal: Journal, time: Instant, roadway: Roadway, step: int = INTERVAL) -> Reading | None:
    query = f"SELECT flow, speed FROM {TABLES[step]} WHERE time = ? AND roadway = ?"
    found = journal.sql.execute(query, (time, roadway.value)).fetchone()
    return Reading(time, roadway, *found) if found else None


def remove(journal: Journal, time: Instant, roadway: Roadway, step: int = INTERVAL) -> None:
    journal.sql.execute(f"DELETE FROM {TABLES[step]} WHERE time = ? AND roadway = ?", (time, roadway.value))


def stored_after(journal: Journal, cursor: int, limit: int, step: int = INTERVAL) -> list[tuple[int, Reading]]:
    """In the order in which they were stored, each with its cursor."""
    query = f"SELECT id, time, roadway, flow, speed FROM {TABLES[step]} WHERE id > ? ORDER BY id LIMIT ?"
    return [
        (id_, Reading(time, _ROADWAYS[roadway], flow, speed))
        for id_, time, roadway, flow, speed in journal.sql.execute(query, (cursor, limit))
    ]


def is_complete(journal: Journal, start: Instant, step: int = INTERVAL) -> bool:
    """Whether both roadways have reported this interval."""
    query = f"SELECT count(*) = 2 FROM {TABLES[step]} WHERE time = ?"
    return bool(journal.sql.execute(query, (start,)).fetchone()[0])


def period(journal: Journal, step: int = INTERVAL) -> tuple[Instant, Instant] | None:
    """From the start of the first reading to the end of the last, leaving out those of a broken clock.

    They are a few that lie long before all the rest, and any that lie long after them and still in the future.
    """
    table = TABLES[step]
    query = f"SELECT (SELECT min(time) FROM {table}), (SELECT max(time) FROM {table})"
    first, last = journal.sql.execute(query).fetchone()
    if first is None:
        return None
    if last - first > STRAY_SECONDS:
        now = int(time.time())
        while last > (spell_end := _spell_end(journal, table, first)) and _are_outnumbered(
            journal, table, first, spell_end
        ):
            first = journal.sql.execute(f"SELECT min(time) FROM {table} WHERE time > ?", (spell_end,)).fetchone()[0]
        if last > now:
            last = _spell_end(journal, table, _last_until(journal, table, max(now, first)))
    return first, last + step


def is_stray(journal: Journal, start: Instant, end: Instant) -> bool:
    """Whether readings are stored, but none within half a year of this period."""
    query = f"""SELECT EXISTS (SELECT 1 FROM readings), EXISTS (SELECT 1 FROM readings WHERE time BETWEEN :a AND :b)
        OR EXISTS (SELECT 1 FROM {TABLES[journal.step]} WHERE time BETWEEN :a AND :b)"""
    some, near = journal.sql.execute(query, {"a": start - STRAY_SECONDS, "b": end + STRAY_SECONDS}).fetchone()
    return bool(some and not near)


def describe(journal: Journal, reading: Reading) -> str:
    return f"{iso(reading.time, journal.zone)} {reading.roadway}: flow {reading.flow:g}, speed {reading.speed}"


def revision(journal: Journal, start: Instant) -> str:
    """Changes whenever one of this step's readings is stored, corrected or removed."""
    rows = journal.sql.execute(f"SELECT id FROM {TABLES[journal.step]} WHERE time = ? ORDER BY id", (start,))
    return ",".join(str(id_) for (id_,) in rows)


def count(journal: Journal) -> int:
    return int(journal.sql.execute("SELECT count(*) FROM readings").fetchone()[0])


def _last_until(journal: Journal, table: str, end: Instant) -> Instant:
    return int(journal.sql.execute(f"SELECT max(time) FROM {table} WHERE time <= ?", (end,)).fetchone()[0])


def _spell_end(journal: Journal, table: str, start: Instant) -> Instant:
    """The last reading that is reached from this one without a gap of half a year."""
    while (further := _last_until(journal, table, start + STRAY_SECONDS)) > start:
        start = further
    return start


def _are_outnumbered(journal: Journal, table: str, first: Instant, last: Instant) -> bool:
    """Whether these readings are few, and more than as many follow."""
    query = f"SELECT count(*) FROM (SELECT 1 FROM {table} WHERE time BETWEEN ? AND ? LIMIT ?)"
    (these,), (later,) = (
        journal.sql.execute(query, (*between_, FEW_READINGS + 1)).fetchone()
        for between_ in ((first, last), (last + 1, LATEST))
    )
    return bool(these < later)
