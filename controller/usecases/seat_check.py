"""Finds days with far more or fewer seats than usual, as a doubled or half-loaded schedule gives."""

from collections.abc import Iterator
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np

from controller.storage.journal import flights
from controller.storage.journal.database import Journal
from estimators.domain.local_time import clock_time, wall_seconds
from estimators.domain.vocabulary import DAY, HOUR, MINUTE, WEEK, Direction, Instant

USUAL_WEEKS = 4
FEWEST_DAYS = 3
FEWEST_FLIGHTS = 5
"""With fewer in a usual day, one more or less is no surprise."""
FAR_MORE, FAR_FEWER = 1.5, 0.6
"""Holidays move a day's seats by up to a third."""
LATE_START_SHARE = 0.1
"""A list began in the course of a day if this share of flights is usually earlier."""


class UnusualDay(NamedTuple):
    day: date
    direction: Direction
    amount: float
    usual: float
    unit: str
    """Seats, or flights where no seats are known."""
    hours: str
    """Says so if only a part of the day was compared."""

    def __str__(self) -> str:
        return (
            f"{self.day:%a %Y-%m-%d} has {self.amount:,.0f} {self.direction} {self.unit}{self.hours}, "
            f"far {'more' if self.amount > self.usual else 'fewer'} than the usual {self.usual:,.0f}."
        )


def unusual_days(journal: Journal, start: Instant, end: Instant, needed_until: Instant) -> Iterator[UnusualDay]:
    """Among the local days of these two times and those between. Cancelled flights count: they are no mistake.

    Each direction is judged as far as it is listed, and at least to `needed_until`. A day on which the schedule ends,
    or on which it began before `start`, is compared with the same hours of other days.
    """
    first, start_clock = divmod(int(wall_seconds(np.array([start]), journal.zone)[0]), DAY)
    earliest = first - 7 * USUAL_WEEKS
    scheduled, arriving, seats = flights.timetable(journal, start - USUAL_WEEKS * WEEK - 2 * DAY, end + 2 * DAY)
    days, clock = np.divmod(wall_seconds(scheduled, journal.zone) - earliest * DAY, DAY)
    for direction in Direction:
        rows = arriving == (direction is Direction.ARRIVAL)
        listed_until = int(scheduled[rows].max(initial=needed_until))
        walls = wall_seconds(np.array([end, listed_until]), journal.zone)
        last = int(walls.min() // DAY)
        rows &= (days >= 0) & (days <= last - earliest)
        began = int(clock[rows & (days == first - earliest)].min(initial=start_clock))
        if began == start_clock or (clock[rows] < began).sum() <= LATE_START_SHARE * rows.sum():
            began = 0
        stated = seats[rows][np.isfinite(seats[rows])]
        weights = np.nan_to_num(seats[rows], nan=float(stated.mean()) if len(stated) else 1)
        for day in range(first - earliest, last - earliest + 1):
            since = began if day == first - earliest else 0
            in_time = clock[rows] <= walls[1] - (earliest + day) * DAY
            listed = in_time & (clock[rows] >= since)
            counts, totals = (np.bincount(days[rows], w, last - earliest + 1) for w in (listed, weights * listed))
            before = np.arange(day - 7 * USUAL_WEEKS, day)
            before = before[counts[before] > 0]
            if len(before) < FEWEST_DAYS or np.median(counts[before]) < FEWEST_FLIGHTS:
                continue
            same_weekday = before[(day - before) % 7 == 0]
            usual = float(np.median(totals[same_weekday if len(same_weekday) >= FEWEST_DAYS else before]))
            if not FAR_FEWER * usual <= totals[day] <= FAR_MORE * usual:
                unit = "seats" if len(stated) else "flights"
                hours = f" from {since // HOUR:02}:{since % HOUR // MINUTE:02}" if since else ""
                hours += "" if in_time.all() else f" up to {clock_time(listed_until, journal.zone)}"
                yield UnusualDay(
                    date(1970, 1, 1) + timedelta(earliest + day), direction, float(totals[day]), usual, unit, hours
                )
