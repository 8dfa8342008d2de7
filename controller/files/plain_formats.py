"""Readings, signs and flights as rows, in the formats that import reads without options."""

from collections.abc import Iterable
from zoneinfo import ZoneInfo

from controller.files.writing import Rows
from controller.storage.journal.flight_updates import Flight
from controller.storage.journal.readings import Reading
from estimators.domain.history import SignPeriod
from estimators.domain.local_time import iso


def reading_rows(readings: Iterable[Reading], zone: ZoneInfo) -> Rows:
    yield "time", "roadway", "flow", "speed"
    for time, roadway, flow, speed in readings:
        yield iso(time, zone), roadway, flow, speed


def sign_rows(periods: Iterable[SignPeriod], zone: ZoneInfo) -> Rows:
    yield "start", "end", "message"
    for start, end, message in periods:
        yield iso(start, zone), iso(end, zone), message


def flight_rows(flights: Iterable[Flight], zone: ZoneInfo) -> Rows:
    yield "flight", "direction", "scheduled", "seats", "estimated", "cancelled"
    for scheduled, direction, name, seats, estimated, cancelled in flights:
        yield name, direction, iso(scheduled, zone), seats, estimated and iso(estimated, zone), str(cancelled).lower()
