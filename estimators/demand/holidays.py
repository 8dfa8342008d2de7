"""What public holidays, and the days around them, do to demand, and how unsure that is."""

from datetime import date
from functools import cached_property
from typing import NamedTuple

import numpy as np
from pydantic import Field

from estimators.demand.days import EPOCH, SUNDAY
from estimators.demand.residuals import Grid
from estimators.domain.local_time import weekday_of
from estimators.domain.vocabulary import DAY
from estimators.support.arrays import Floats, Ints
from estimators.support.documents import Frozen


class SpecialDay(Frozen):
    """A change or a deviation is a share of the day's demand plus the cushion."""

    sunday_share: float = 0
    """How far its shape lies from its own weekday's towards a Sunday's."""
    sunday_deviation: float = 0
    changes: Grid = ()
    """By series, at even steps through the day. Empty if no day like it has been seen."""
    deviation: tuple[float, ...]
    """By series."""


class Uncertainty(NamedTuple):
    """Standard deviations in vehicles, by row and series."""

    drifting: Floats
    """An error that changes through the day."""
    towards_sunday: Floats
    """An error that lasts the day, in how much like a Sunday it is."""


class Holidays(Frozen):
    days: dict[date, SpecialDay] = Field(default_factory=dict)
    """From the start of the history until a year after its end."""
    cushion: tuple[float, ...] = ()
    """By series, in vehicles. With it, a holiday can fill an hour that is usually empty."""

    @cached_property
    def _by_number(self) -> dict[int, SpecialDay]:
        return {(day - EPOCH).days: special for day, special in self.days.items()}

    def _among(self, wall: Ints) -> list[tuple[SpecialDay, Ints]]:
        """The special days among these local times, each with its rows."""
        numbers = range(int(wall[0]) // DAY, int(wall[-1]) // DAY + 1) if len(wall) else ()
        return [(self._by_number[n], np.flatnonzero(wall // DAY == n)) for n in numbers if n in self._by_number]

    def applied(self, usual: Floats, week: Floats, wall: Ints) -> Floats:
        """`usual` has a row for each of the local times `wall`, and `week` runs from Monday 00:00."""
        expected = usual.copy()
        for day, rows in self._among(wall):
            expected[rows] += day.sunday_share * _towards_sunday(week, wall[rows])
            for r, changes in enumerate(day.changes):
                change = np.interp(wall[rows] % DAY / DAY * len(changes), np.arange(len(changes)), changes)
                expected[rows, r] += change * (expected[rows, r] + self.cushion[r])
        return expected

    def uncertainty(self, baseline: Floats, week: Floats, wall: Ints) -> Uncertainty | None:
        """None if every day is ordinary."""
        if not (special := self._among(wall)):
            return None
        uncertainty = Uncertainty(np.zeros_like(baseline), np.zeros_like(baseline))
        for day, rows in special:
            uncertainty.drifting[rows] = (baseline[rows] + self.cushion) * day.deviation
            uncertainty.towards_sunday[rows] = day.sunday_deviation * _towards_sunday(week, wall[rows])
        return uncertainty


def _towards_sunday(week: Floats, wall: Ints) -> Floats:
    by_day = week.reshape(7, -1, week.shape[1])
    step_of_day = wall % DAY * by_day.shape[1] // DAY
    return np.asarray(by_day[SUNDAY, step_of_day] - by_day[weekday_of(wall // DAY), step_of_day])
