"""Flights as the terminal simulation takes them, on the airport's own clock."""

from collections.abc import Iterable
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np

from controller.files.flight_layouts import FlightColumns
from controller.files.flights import read_flights
from controller.files.row_filter import Parsed
from controller.files.table import read_table
from controller.files.times import settle_date_order
from controller.files.written_zone import written_zone
from controller.storage.journal.flight_updates import Flight
from estimators.domain.flights import REACH
from estimators.domain.local_time import UTC, utc_offsets
from estimators.domain.vocabulary import DateOrder, Direction
from simulators.terminal.schedule import Schedule

HINT = "For other columns, store the file with `curbwise import flights`, and then leave out --flights."


def read_plain_flights(path: Path, zone: ZoneInfo | None, order: DateOrder | None) -> tuple[Parsed[Flight], ZoneInfo]:
    """Also gives the zone that they were read in."""
    table = read_table(path, ["flight", "direction", "scheduled"], HINT)
    order = settle_date_order(table, list(filter(table.has, ["scheduled", "estimated"])), order)
    clock = zone or written_zone(table, "scheduled", order)
    parsed = read_flights(path, FlightColumns(date_order=order), clock)
    if zone is None and clock is UTC and table.column("scheduled")[0].upper().endswith(("Z", "UTC", "+00:00")):
        parsed.notes.append("Its times are in UTC. If the airport's clocks are not, add --timezone.")
    return parsed, clock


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
