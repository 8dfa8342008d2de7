"""Counts at a regular step: a site's two roadways, or any series that is backtested."""

from dataclasses import dataclass, replace
from typing import Self
from zoneinfo import ZoneInfo

import numpy as np

from estimators.domain.flights import NO_FLIGHTS, Flights
from estimators.domain.local_time import step_of_day
from estimators.domain.public_holidays import NO_HOLIDAYS, PublicHolidays
from estimators.domain.vocabulary import DAY, Instant
from estimators.support.arrays import Floats, Ints


@dataclass(frozen=True)
class Series:
    start: Instant
    step: int
    zone: ZoneInfo
    counts: Floats
    """A row per step and a column per series; NaN where unknown."""
    flights: Flights = NO_FLIGHTS
    holidays: PublicHolidays = NO_HOLIDAYS

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def end(self) -> Instant:
        return self.start + len(self) * self.step

    @property
    def times(self) -> Ints:
        return np.arange(self.start, self.end, self.step)

    @property
    def steps_of_day(self) -> Ints:
        """Each row's step of the local day."""
        return step_of_day(self.times, self.zone, self.step)

    def rows(self, first: int, last: int) -> Self:
        first = max(first, 0)
        return replace(self, start=self.start + first * self.step, counts=self.counts[first:last])


def days_counted(counts: Floats, step: int) -> float:
    """How many days' worth of counts there are in the column that has fewest."""
    return float(np.isfinite(counts).sum(axis=0).min() * step / DAY)
