"""Instants as the clock on the airport's wall shows them."""

from datetime import date, datetime, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

import numpy as np

from estimators.domain.vocabulary import DAY, WEEK, Instant
from estimators.support.arrays import Ints

UTC = ZoneInfo("UTC")


def iso(time: Instant, zone: ZoneInfo) -> str:
    return datetime.fromtimestamp(time, zone).isoformat()


def clock_time(time: Instant, zone: ZoneInfo) -> str:
    return f"{datetime.fromtimestamp(time, zone):%H:%M}"


def date_and_time(time: Instant, zone: ZoneInfo) -> str:
    return f"{datetime.fromtimestamp(time, zone):%Y-%m-%d %H:%M}"


def local_date(time: Instant, zone: ZoneInfo) -> date:
    return datetime.fromtimestamp(time, zone).date()


def day_bounds(day: date, zone: ZoneInfo) -> tuple[Instant, Instant]:
    """The midnights at which it begins and ends."""
    midnight = datetime(day.year, day.month, day.day, tzinfo=zone)
    return int(midnight.timestamp()), int((midnight + timedelta(1)).timestamp())


@lru_cache(maxsize=16_384)
def _offset(time: Instant, zone: ZoneInfo) -> int:
    offset = datetime.fromtimestamp(time, zone).utcoffset()
    return int(offset.total_seconds()) if offset else 0


def utc_offsets(times: Ints, zone: ZoneInfo) -> Ints:
    """Seconds ahead of UTC. Asks the zone once a day, and per time only on a day when the clocks change."""
    if not len(times):
        return times
    first = int(times.min()) // DAY
    at_midnight = [_offset(day * DAY, zone) for day in range(first, int(times.max()) // DAY + 2)]
    if len(set(at_midnight)) == 1:
        return np.full(len(times), at_midnight[0])
    offsets: Ints = np.take(at_midnight, times // DAY - first)
    for i in np.flatnonzero(offsets != np.take(at_midnight, times // DAY - first + 1)):
        offsets[i] = _offset(int(times[i]), zone)
    return offsets


def wall_seconds(times: Ints, zone: ZoneInfo) -> Ints:
    """The local date and time, counted like an instant: `// DAY` is the date and `% DAY` the time."""
    return times + utc_offsets(times, zone)


def step_of_day(times: Ints, zone: ZoneInfo, step: int) -> Ints:
    """Which step of the local day each time falls in, counted from 0 at midnight."""
    return wall_seconds(times, zone) % DAY // step


def weekday_of(day: Ints) -> Ints:
    """The weekday of each day since 1970, which began on a Thursday. Monday is 0."""
    return (day + 3) % 7


def second_of_week(times: Ints, zone: ZoneInfo) -> Ints:
    """Local seconds since Monday 00:00."""
    return (wall_seconds(times, zone) + 3 * DAY) % WEEK  # 1970 began on a Thursday


def from_wall_seconds(wall: Ints, zone: ZoneInfo) -> tuple[Ints, Ints]:
    """The earlier and the later instant at which the local clock read `wall`.

    They differ in the hour that autumn repeats, and are -1 in the hour that spring skips.
    """
    before = wall - utc_offsets(wall - DAY, zone)
    after = wall - utc_offsets(wall + DAY, zone)
    before = np.where(wall_seconds(before, zone) == wall, before, -1)
    after = np.where(wall_seconds(after, zone) == wall, after, -1)
    return np.where(before < 0, after, before), np.where(after < 0, before, after)
