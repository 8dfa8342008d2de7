"""What InfluxDB holds of a site: looking it up, and deleting what the journal no longer has."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from controller.adapters.influx.client import Influx, InfluxError, Row, quoted
from controller.storage.journal.readings import TABLES, Reading, Slot
from estimators.domain.vocabulary import DAY, INTERVAL, Instant, Roadway

_TOO_LONG = re.compile(r"file limit|time range", re.IGNORECASE)


def has_point(influx: Influx, measurement: str, site: str, time: Instant, roadway: str) -> bool:
    where = '"site" = $site AND "roadway" = $roadway' if roadway else '"site" = $site'
    statement = f'SELECT * FROM "{measurement}" WHERE {where} AND {_during(time, time + 1)}'
    return bool(_rows(influx, statement, site=site, roadway=roadway))


def first_and_last(influx: Influx, selection: str, start: Instant, end: Instant) -> tuple[Instant, Instant] | None:
    """The times of a selection's first and last points. It must end where a condition on time can follow."""
    first = next(_select(influx, selection, start, end, "ASC LIMIT 1"), None)
    last = first and next(_select(influx, selection, first["time"], end, "DESC LIMIT 1"), None)
    return (first["time"], last["time"]) if first and last else None


def readings_of(site: str, step: int = INTERVAL) -> str:
    fields = '"roadway", "flow", "speed", "critical_ratio"'
    return f'SELECT {fields} FROM "{TABLES[step]}" WHERE "site" = {quoted(site)} AND'


def readings_between(influx: Influx, site: str, start: Instant, end: Instant, step: int = INTERVAL) -> dict[Slot, Row]:
    """Without the points that curbwise cannot have written."""
    return {
        (row["time"], Roadway(row["roadway"])): row
        for row in _select(influx, readings_of(site, step), start, end, "ASC")
        if row.get("roadway") in list(Roadway) and row["time"] % step == 0
    }


def readings_at(influx: Influx, site: str, slots: Iterable[Slot], step: int = INTERVAL) -> dict[Slot, Row]:
    wanted = set(slots)
    days = (readings_between(influx, site, day, day + DAY, step) for day in {time - time % DAY for time, _ in wanted})
    return {slot: row for day in days for slot, row in day.items() if slot in wanted}


def has_surplus(row: Row, reading: Reading | None) -> bool:
    """Whether a point has a field that writing the reading over it would leave there."""
    if reading is None:
        return True
    if reading.speed is None and row.get("speed") is not None:
        return True
    return (reading.speed is None or not reading.flow) and row.get("critical_ratio") is not None


def delete(influx: Influx, site: str, slots: Iterable[Slot], step: int = INTERVAL) -> None:
    """A statement for each unbroken run, so that no other point goes with them."""
    ordered = sorted((roadway.value, time) for time, roadway in set(slots))
    for (roadway, _), run in groupby(enumerate(ordered), lambda at: (at[1][0], at[1][1] - at[0] * step)):
        times = [time for _, (_, time) in run]
        where = f'"site" = {quoted(site)} AND "roadway" = {quoted(roadway)}'
        _rows(influx, f'DELETE FROM "{TABLES[step]}" WHERE {where} AND {_during(times[0], times[-1] + 1)}')


def _select(influx: Influx, selection: str, start: Instant, end: Instant, order: str) -> Iterator[Row]:
    """Halves a period that is too long for version 3 Core."""
    try:
        yield from _rows(influx, f"{selection} {_during(start, end)} ORDER BY time {order}")
    except InfluxError as error:
        if end - start <= INTERVAL or not _TOO_LONG.search(error.answer):
            raise
        halves = [(start, (start + end) // 2), ((start + end) // 2, end)]
        for half in reversed(halves) if order.startswith("DESC") else halves:
            yield from _select(influx, selection, *half, order)


def _rows(influx: Influx, statement: str, **bound: str) -> list[Row]:
    try:
        return influx.query(statement, **bound)
    except InfluxError as error:
        if error.lacks_database and "database" in error.answer:
            return []
        raise


def _during(start: Instant, end: Instant) -> str:
    return f"time >= {start}s AND time < {end}s"
