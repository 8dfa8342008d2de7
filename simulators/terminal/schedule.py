"""The flights that a terminal is to handle."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from estimators.demand.curb_profiles import flight_kinds
from estimators.domain.vocabulary import DAY, HOUR, MINUTE
from estimators.support.arrays import Bools, Columnar, Floats, Ints
from simulators.terminal.layout import Terminal

BATCH_SEATS = 250_000
BATCH_DAYS = 64


@dataclass(frozen=True)
class Schedule(Columnar):
    """Times are the local clock's, counted like instants, since rosters and habits follow that clock."""

    names: NDArray[np.str_]
    scheduled: Ints
    expected: Ints
    utc_offset: Ints
    arriving: Bools
    seats: Floats
    """NaN where unknown."""

    @classmethod
    def timetable(cls, scheduled: Ints, arriving: Bools, seats: Floats) -> Self:
        """Numbered flights that keep to time."""
        names = np.arange(1, len(scheduled) + 1).astype(str)
        return cls(names, scheduled, scheduled, np.zeros_like(scheduled), arriving, seats)

    def __len__(self) -> int:
        return len(self.scheduled)

    def flown(self, usual_seats: int) -> Self:
        """The flights that carry anybody, each with its seats."""
        return replace(self, seats=np.nan_to_num(self.seats, nan=usual_seats))[self.seats != 0]

    def long_haul(self, terminal: Terminal) -> Bools:
        return self.seats >= terminal.long_haul_seats

    def kinds(self, terminal: Terminal) -> Ints:
        return flight_kinds(self.arriving, self.long_haul(terminal), self.scheduled % DAY)

    @property
    def days(self) -> int:
        """One day's flights count as a day, whether it runs from midnight, the first flight or the night's lull."""
        calendars = self.scheduled // DAY, (self.scheduled - self.scheduled.min()) // DAY, self._working_day()
        return min(len(np.unique(days)) for days in calendars)

    def _working_day(self) -> Ints:
        """Days that begin in the middle of the three hours with the fewest flights."""
        flights = np.bincount(self.scheduled % DAY // HOUR, minlength=24)
        lull = int(np.argmin(np.roll(flights, 1) + flights + np.roll(flights, -1)))
        return (self.scheduled - lull * HOUR) // DAY

    def batches(self) -> Iterator[Self]:
        """Runs of whole working days, so that a year needs no more memory than a busy day."""
        ordered = self[np.lexsort((self.names, self.arriving, self.scheduled))]
        days, firsts = np.unique(ordered._working_day(), return_index=True)
        seats = np.add.reduceat(ordered.seats, firsts)
        opened = 0
        for day in range(1, len(days)):
            if seats[opened : day + 1].sum() > BATCH_SEATS or days[day] - days[opened] >= BATCH_DAYS:
                yield ordered[np.arange(firsts[opened], firsts[day])]
                opened = day
        yield ordered[np.arange(firsts[opened], len(self))]

    def repeated(self, times: int) -> Self:
        """Copies at the same times of day, too far apart to meet."""
        apart = (np.ptp(self.scheduled) // DAY + 2) * DAY
        copies, later = self[np.tile(np.arange(len(self)), times)], np.arange(times).repeat(len(self)) * apart
        return replace(copies, scheduled=copies.scheduled + later, expected=copies.expected + later)


def example_day(flights: int = 640) -> Schedule:
    """An invented day with a morning bank of departures, an evening one of arrivals, and one flight in eight long."""
    hours = (5, 6.5, 9, 12, 15, 18, 21, 23.9)
    share_by_then = np.array([(0, 0.08, 0.28, 0.46, 0.63, 0.79, 0.93, 1), (0, 0.03, 0.13, 0.3, 0.47, 0.64, 0.83, 1)])
    number = np.arange(flights)
    arriving, turn = number % 2 == 1, (number + 0.5) / flights
    hour = np.where(arriving, np.interp(turn, share_by_then[1], hours), np.interp(turn, share_by_then[0], hours))
    seats = np.array([150.0, 180, 76, 160, 300, 140, 190, 120])[number // 2 % 8]
    first_of_june_2026 = 20_605 * DAY
    return Schedule.timetable(first_of_june_2026 + (hour * 12).astype(np.int64) * 5 * MINUTE, arriving, seats)
