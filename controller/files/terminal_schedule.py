"""Flights as the terminal simulation takes them, on the airport's own clock."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo, available_timezones

import numpy as np

from controller.files.flights import FlightColumns, read_flights
from controller.files.sifting import Parsed
from controller.files.table import Table, read_table
from controller.files.times import parse_times, settle_date_order
from controller.journal.flights import Flight
from estimators.errors import InputError
from estimators.flights import REACH
from estimators.local_time import utc_offsets
from estimators.vocabulary import DateOrder, Direction
from simulators.terminal.schedule import Schedule

HINT = "For other columns, store the file with `curbwise import flights`, and then leave out --flights."
UTC = ZoneInfo("UTC")
_OFFSET = re.compile(r"(:\d\d(?:[.,]\d+)?\s*(?:[ap]\.?m\.?)?)\s*(?:utc|gmt)?\s*[+-]\d\d?:?(?:\d\d)?$", re.IGNORECASE)


def read_plain_flights(path: Path, zone: ZoneInfo | None, order: DateOrder | None) -> tuple[Parsed[Flight], ZoneInfo]:
    """Also gives the zone that they were read in."""
    table = read_table(path, ["flight", "direction", "scheduled"], HINT)
    clock = zone or _written_zone(table, order)
    parsed = read_flights(path, FlightColumns(date_order=order), clock)
    if zone is None and clock is UTC and table.column("scheduled")[0].upper().endswith(("Z", "UTC", "+00:00")):
        parsed.notes.append("Its times are in UTC. If the airport's clocks are not, add --timezone.")
    return parsed, clock


def _written_zone(table: Table, order: DateOrder | None) -> ZoneInfo:
    """A zone whose clock agrees with every offset that the file writes."""
    order = settle_date_order(table, list(filter(table.has, ["scheduled", "estimated"])), order)
    texts = sorted(filter(_OFFSET.search, set(table.column("scheduled"))))
    instants = parse_times(texts, order, UTC).earlier.tolist()
    clocks = parse_times([_OFFSET.sub(r"\1", text) for text in texts], order, UTC).earlier.tolist()
    offsets = {time: timedelta(seconds=clock - time) for time, clock in zip(instants, clocks, strict=True) if time >= 0}
    if not any(offsets.values()):
        return UTC
    one_of_each = {offset: time for time, offset in offsets.items()}.values()
    # Etc holds the zones whose clocks never change, which assume the least.
    for zone in map(ZoneInfo, sorted(available_timezones(), key=lambda name: (not name.startswith("Etc/"), name))):
        if all(datetime.fromtimestamp(time, zone).utcoffset() == offsets[time] for time in (*one_of_each, *offsets)):
            return zone
    raise InputError(
        f"{table.path}: the offsets of its times fit no one time zone. Name the airport's with --timezone."
    )


def as_schedule(flights: Iterable[Flight], zone: ZoneInfo) -> Schedule:
    flying = [flight for flight in flights if not flight.cancelled]
    scheduled = np.array([flight.scheduled for flight in flying], np.int64)
    delay = np.array([flight.estimated or flight.scheduled for flight in flying], np.int64) - scheduled
    offset = utc_offsets(scheduled, zone)
    return Schedule(
        names=np.array([flight.flight[:40] for flight in flying], str),
        scheduled=scheduled + offset,
        expected=scheduled + offset + delay.clip(-REACH, REACH),
        utc_offset=offset,
        arriving=np.array([flight.direction is Direction.ARRIVAL for flight in flying], bool),
        seats=np.array([flight.seats for flight in flying], float),
    )
