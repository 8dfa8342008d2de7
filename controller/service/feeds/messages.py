"""Reads one message of a feed as samples."""

import math
import re
import zlib
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from controller.config.feeds import FeedSettings
from controller.service.mapping import Row, decode, find_rows
from controller.service.payloads import MAX_MEASURE
from controller.storage.journal.samples import Sample
from estimators.detectors.samples import on_grid
from estimators.domain.vocabulary import EARLIEST, LATEST, Instant, SpeedUnit, Stamp
from estimators.errors import InputError
from estimators.support.arrays import Floats, Ints

MAX_BYTES = 256 * 2**10
MAX_ROWS = 2000
MAX_LANE_LENGTH = 200
SERIES = "_series"
"""In a row from InfluxDB, the tags that tell its series from the others."""
COUNT_KEY = re.compile(r"^(vehicle_?|total_?)?(flow|volume|count)$", re.IGNORECASE)


class Read(NamedTuple):
    samples: list[Sample]
    causes: list[str]
    """Why some rows could not be read. The other rows are still used."""


def read_message(feed: FeedSettings, topic: str, payload: bytes, zone: ZoneInfo, unit: SpeedUnit, now: Instant) -> Read:
    """Speeds come in `unit`. `now` settles a local time in the hour that autumn repeats."""
    document = decode(payload, MAX_BYTES)
    rows, read = find_rows(document, feed.rows, MAX_ROWS), Read([], [])
    # Rows that name no lane are told apart by their place among those of the same time.
    by_place = feed.seconds and feed.topic and not feed.lane and (feed.rows or isinstance(document, list))
    places: dict[Instant, int] = {}
    for number, row in enumerate(rows):
        try:
            time = read_time(_required(row, "time", feed.time), zone, now)
            start = int(starts_of(feed, np.array(time)))
            places[start] = places.get(start, 0) + 1
            unnamed = places[start] if by_place else row.find(SERIES if feed.measurement else None)
            lane = lane_name(topic, _required(row, "lane", feed.lane) if feed.lane else unnamed)
            speed = read_measure(row.find(feed.speed))
            speed = speed and speed * (feed.speed_unit or unit).in_kmh / unit.in_kmh
            if feed.seconds:
                read.samples.append(Sample(lane, start, feed.seconds, _count(feed, row, read.causes), speed))
            else:
                _refuse_counts(row)
                may_have_twin = bool(feed.topic and not feed.vehicle_id and time == start)
                read.samples.append(
                    Sample(lane, start, 0, 1, speed, _serial(feed, payload, number, row), may_have_twin)
                )
        except InputError as error:
            read.causes.append(str(error))
    return read


def read_number(value: Any) -> float | None:
    if isinstance(value, int | float | str) and not isinstance(value, bool):
        with suppress(ValueError, OverflowError):
            return float(value) if math.isfinite(float(value)) else None
    return None


def read_measure(value: Any) -> float | None:
    number = read_number(value)
    return None if number is None or abs(number) > MAX_MEASURE else number


def read_time(value: Any, zone: ZoneInfo, now: Instant) -> float:
    """ISO 8601, which is on the site's clock if it has no offset; or a count since 1970, in any usual unit."""
    if (number := read_number(value)) is not None:
        times = [number / per_second for per_second in (1, 1e3, 1e6, 1e9)]
    else:
        try:
            written = datetime.fromisoformat(value.strip())
            times = [written.replace(tzinfo=written.tzinfo or zone, fold=fold).timestamp() for fold in (0, 1)]
        except (ValueError, AttributeError, OverflowError):
            raise InputError("time: is neither ISO 8601 nor seconds or milliseconds since 1970") from None
    if not (believable := [time for time in times if EARLIEST <= time < LATEST]):
        raise InputError("time: is not between 1990 and 2100")
    return min(believable, key=lambda time: abs(time - now))


def _required(row: Row, key: str, expression: str) -> Any:
    if (value := row.find(expression)) is None:
        raise InputError(f"{key}: there is nothing at {expression}")
    return value


def starts_of(feed: FeedSettings, times: Floats) -> Ints:
    if feed.seconds is None:
        return times.astype(np.int64)
    return on_grid(times.round().astype(np.int64), feed.seconds) - feed.seconds * (feed.stamp is Stamp.END)


def lane_name(topic: str, name: Any) -> str:
    """Two detectors may each have a lane 1, so the topic is part of the name."""
    if name is None:
        return topic
    text = str(name).strip().removesuffix(".0")
    if isinstance(name, dict | list) or not text.isprintable() or not 0 < len(text) <= MAX_LANE_LENGTH:
        raise InputError("lane: is not a number or a short name")
    return f"{topic} lane {text}"


def _count(feed: FeedSettings, row: Row, causes: list[str]) -> float | None:
    """None where the row has no count. The sample is still kept, so that the lane shows as missing."""
    count = read_measure(row.find(feed.flow))
    if count is None or count < 0:
        causes.append(f"flow: there is no count from 0 to {MAX_MEASURE:,} at {feed.flow}")
        return None
    return count * feed.vehicles_per_flow


def _serial(feed: FeedSettings, payload: bytes, number: int, row: Row) -> int:
    """A message that the broker delivers again is the same bytes, and a poll gives the same row."""
    if feed.vehicle_id:
        return zlib.crc32(repr(_required(row, "vehicle_id", feed.vehicle_id)).encode())
    return zlib.crc32(payload, number) if feed.topic else zlib.crc32(repr(row.content).encode())


def _refuse_counts(row: Row) -> None:
    for key, value in row.content.items() if isinstance(row.content, dict) else ():
        if COUNT_KEY.match(key) and read_number(value) not in (None, 1):
            raise InputError(f"it has a {key}, so it is not one vehicle. Give the feed its seconds and flow")
