"""What staff have said is coming, with the time when each version of it was believed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from estimators.domain.flights import REACH
from estimators.domain.mode_shift import ModeShift
from estimators.domain.vocabulary import LATEST, WEEK, Instant, Roadway
from estimators.support.arrays import Floats, Ints

BECOMES_USUAL = 4 * WEEK
"""By then what is fitted shows a change that is for good, and people have stopped speaking of it."""


@dataclass(frozen=True)
class Event:
    """One occurrence, on one roadway, of one version of a calendar entry. Its figures are people's, and rough."""

    start: Instant
    end: Instant
    """LATEST if it is for good."""
    roadway: Roadway
    capacity_share: float = 1
    """Of the usual. At 0 the roadway is closed."""
    demand_share: float = 1
    extra_vehicles: float = 0
    """In all, spread evenly from start to end."""
    barred: bool = False
    """Automation may not send drivers to this roadway."""
    name: str = ""
    entry: int = 0
    """The occurrences of a repeating entry share it."""
    known_from: Instant = 0
    known_until: Instant = LATEST
    shift: ModeShift | None = None
    """A scheduled scenario's, which both roadways' events share. `demand_share` is then only its mean over a day."""

    @property
    def for_good(self) -> bool:
        return self.end >= LATEST

    @property
    def changes_demand(self) -> bool:
        return self.demand_share != 1 or self.extra_vehicles != 0

    @property
    def is_lasting_change(self) -> bool:
        """Of demand. It becomes the usual, where any other is an exception to it."""
        return self.shift is not None or (self.for_good and self.demand_share != 1)

    def cover(self, start: Instant, step: int, steps: int) -> Floats:
        return cover(self.start, self.end, start, step, steps)


def cover(since: Instant, until: Instant, start: Instant, step: int, steps: int) -> Floats:
    """The share of each step that lies within a period."""
    return np.asarray(np.diff(np.clip(start + np.arange(steps + 1) * step, since, until)) / step)


@dataclass(frozen=True)
class Events:
    each: tuple[Event, ...] = ()

    def __len__(self) -> int:
        return len(self.each)

    def __iter__(self) -> Iterator[Event]:
        return iter(self.each)

    @cached_property
    def _periods(self) -> Ints:
        return np.array([(event.start, event.end) for event in self.each]).T

    def during(self, start: Instant, end: Instant) -> Self:
        """Every version of those that overlap this period."""
        if not self.each:
            return self
        starts, ends = self._periods
        return type(self)(tuple(self.each[i] for i in np.flatnonzero((starts < end) & (ends > start))))

    def around(self, start: Instant, end: Instant) -> Self:
        """Every version of those that can bear on a decision in this period."""
        return self.during(start - REACH, end + REACH)

    def still_unusual(self, time: Instant) -> Self:
        return type(self)(tuple(e for e in self.each if not (e.for_good and e.start < time - BECOMES_USUAL)))

    def known_at(self, time: Instant = LATEST - 1) -> Self:
        return type(self)(tuple(event for event in self.each if event.known_from <= time < event.known_until))

    def in_hindsight(self, time: Instant = LATEST - 1) -> Self:
        """The version of each that stood at this time, as if it had always been known."""
        return type(self)(tuple(replace(event, known_from=0, known_until=LATEST) for event in self.known_at(time)))


NO_EVENTS = Events()
