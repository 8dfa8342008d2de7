"""The flight schedule, with every version of each flight and the time when that version was believed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from estimators.domain.vocabulary import HOUR, LATEST, Instant
from estimators.support.arrays import Bools, Columnar, Floats, Ints

MAX_SEATS = 1000
REACH = 12 * HOUR
"""No flight brings anybody to the curb further than this from its scheduled time, delays included."""


@dataclass(frozen=True)
class Flights(Columnar):
    """A row for each version of a flight, in order of scheduled time."""

    scheduled: Ints
    expected: Ints
    """The estimated time where there is one, else the scheduled."""
    arriving: Bools
    seats: Floats
    """NaN where unknown."""
    cancelled: Bools
    known_from: Ints
    known_until: Ints

    @classmethod
    def from_rows(cls, rows: Sequence[Sequence[float | None]]) -> Self:
        """Each row holds the fields in their order."""
        table = np.array(rows, dtype=float).reshape(-1, 7)
        scheduled, expected, arriving, seats, cancelled, known_from, known_until = table.T
        return cls(
            scheduled.astype(np.int64),
            expected.astype(np.int64),
            arriving.astype(bool),
            seats,
            cancelled.astype(bool),
            known_from.astype(np.int64),
            known_until.astype(np.int64),
        )

    @classmethod
    def timetable(cls, scheduled: Ints, arriving: Bools, seats: Floats) -> Self:
        """Flights that were always known and never changed."""
        never = np.zeros_like(scheduled)
        flights = cls(scheduled, scheduled, arriving, seats, never.astype(bool), never, never + LATEST)
        return flights[np.argsort(scheduled, kind="stable")]

    def __len__(self) -> int:
        return len(self.scheduled)

    def around(self, start: Instant, end: Instant) -> Self:
        """Every version of the flights that can bear on this period."""
        first, last = self.scheduled.searchsorted((start - REACH, end + REACH)).tolist()
        return self[first:last]

    def listed_at(self, time: Instant) -> Self:
        """One row for each flight that was then known, cancelled or not."""
        listed = (self.known_from <= time) & (time < self.known_until)
        return self if listed.all() else self[np.flatnonzero(listed)]

    def as_known_at(self, time: Instant = LATEST - 1) -> Self:
        """One row for each flight that was then expected to fly."""
        listed = self.listed_at(time)
        return listed[~listed.cancelled]


NO_FLIGHTS = Flights.from_rows([])
