"""What a site recorded, on an unbroken grid of 15-minute intervals."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self
from zoneinfo import ZoneInfo

import numpy as np

from estimators.domain.events import NO_EVENTS, Event, Events
from estimators.domain.flights import NO_FLIGHTS, Flights
from estimators.domain.local_time import wall_seconds
from estimators.domain.steps import Steps
from estimators.domain.vocabulary import DAY, HOUR, INTERVAL, Instant, Message, SpeedUnit
from estimators.support.arrays import Bools, Floats, Ints


class SignPeriod(NamedTuple):
    start: Instant
    end: Instant
    message: Message


@dataclass(frozen=True)
class History:
    """Arrays have a row per interval and a column per roadway. NaN is a missing value."""

    start: Instant
    zone: ZoneInfo
    speed_unit: SpeedUnit
    flow: Floats
    speed: Floats
    lit: Floats
    """The share of the interval in which the sign sent drivers away from that roadway."""
    flights: Flights = NO_FLIGHTS
    unvouched: tuple[tuple[Instant, Instant], ...] = ()
    """The start and end of each period in which nothing vouches for what the sign showed, so `lit` is a guess."""
    fine: Steps | None = None
    """At a site with a shorter step, the same readings at that step. They may run on past the last whole interval."""
    events: Events = NO_EVENTS

    @classmethod
    def of_steps(
        cls,
        steps: Steps,
        zone: ZoneInfo,
        speed_unit: SpeedUnit,
        flights: Flights = NO_FLIGHTS,
        events: Events = NO_EVENTS,
    ) -> Self:
        """Its intervals run from the steps' start, on the quarter hour or not."""
        fine = steps if steps.seconds < INTERVAL else None
        return cls(steps.start, zone, speed_unit, *steps.pooled(), flights, fine=fine, events=events)

    def __len__(self) -> int:
        return len(self.flow)

    @property
    def end(self) -> Instant:
        return self.start + len(self.flow) * INTERVAL

    @cached_property
    def steps(self) -> Steps:
        """The readings at the site's step, whatever that is."""
        return Steps(self.start, INTERVAL, self.flow, self.speed, self.lit) if self.fine is None else self.fine

    @property
    def now(self) -> Instant:
        """The end of the last step."""
        return self.end if self.fine is None else self.fine.end

    @property
    def times(self) -> Ints:
        """When each interval starts."""
        return np.arange(self.start, self.end, INTERVAL)

    @property
    def hour_of_day(self) -> Ints:
        return wall_seconds(self.times, self.zone) % DAY // HOUR

    @property
    def days_recorded(self) -> float:
        """Days' worth of intervals in which both roadways reported."""
        return int(np.isfinite(self.flow).all(axis=1).sum()) * INTERVAL / DAY

    def between(self, start: Instant, end: Instant) -> Self:
        """The intervals that lie wholly in this period."""
        first = min(max(0, -((self.start - start) // INTERVAL)), len(self))
        rows = slice(first, max(first, (end - self.start) // INTERVAL))
        return replace(
            self,
            start=self.start + first * INTERVAL,
            flow=self.flow[rows],
            speed=self.speed[rows],
            lit=self.lit[rows],
            flights=self.flights.around(start, end),
            events=self.events.around(start, end),
            fine=None if self.fine is None else self.fine.between(self.start + first * INTERVAL, end),
        )

    def last(self, seconds: int, end: Instant) -> Self:
        """What a decision at `end` sees: intervals that end just then, with readings missing before the first."""
        start = end - seconds
        flights, events = self.flights.around(start, end), self.events.around(start, end)
        return self.of_steps(self.steps.covering(start, end), self.zone, self.speed_unit, flights, events)

    def pool_steps(self, row: int) -> None:
        """For a simulation that fills in the steps as it goes: writes this interval's reading from them."""
        start = self.start + row * INTERVAL
        pooled = self.steps.between(start, start + INTERVAL).pooled()
        self.flow[row], self.speed[row], self.lit[row] = (each[0] for each in pooled)

    def without(self, unusable: Bools) -> Self:
        """The same history with these readings missing."""
        flow, speed = np.where(unusable, np.nan, self.flow), np.where(unusable, np.nan, self.speed)
        if self.fine is None:
            return replace(self, flow=flow, speed=speed)
        # An interval that is missing for want of steps takes none of the rest with it.
        interval = np.minimum((self.fine.times - self.start) // INTERVAL, len(self))
        spoiled = np.vstack([unusable & np.isfinite(self.flow), [False, False]])[interval]
        return replace(self, flow=flow, speed=speed, fine=self.fine.without(spoiled))

    def vouched(self) -> Self:
        """The same history with the `unvouched` periods missing, for learning what the sign does."""
        return self.without_periods(self.unvouched)

    def without_periods(self, periods: Iterable[tuple[Instant, Instant]]) -> Self:
        """The same history with every interval that these touch missing, and dark."""
        touched, times = np.zeros(self.flow.shape, bool), self.times
        for start, end in periods:
            touched[(times < end) & (times + INTERVAL > start)] = True
        return replace(self.without(touched), lit=np.where(touched, 0, self.lit))

    def without_cuts(self) -> Self:
        """The same history with a roadway missing while its capacity was cut, for learning what it is usually like."""
        return self.without(self._during(event for event in self.events.known_at() if event.capacity_share != 1))

    def without_crowds(self) -> Self:
        """The same history with both roadways missing while a crowd or a closure moved more drivers than a sign can."""
        moving = (event for event in self.events.known_at() if event.changes_demand or event.capacity_share == 0)
        during = self._during(moving).any(axis=1, keepdims=True).repeat(2, axis=1)
        return replace(self.without(during), lit=np.where(during, 0, self.lit))

    def _during(self, events: Iterable[Event]) -> Bools:
        """What is for good, or lasts through most of a history, is usual."""
        during = np.zeros(self.flow.shape, bool)
        for event in events:
            if not event.for_good:
                during[:, event.roadway.column] |= event.cover(self.start, INTERVAL, len(self)) > 0
        recorded = np.isfinite(self.flow)
        return np.asarray(during & ((during & recorded).sum(axis=0) <= recorded.sum(axis=0) / 2))


def lit_shares(periods: Iterable[SignPeriod], start: Instant, intervals: int, step: int = INTERVAL) -> Floats:
    """`History.lit`, or that of its steps, from sign periods that do not overlap."""
    seconds = np.zeros((intervals, 2))
    for period in periods:
        if period.message.lit:
            on, off = max(period.start - start, 0), min(period.end - start, intervals * step)
            for row in range(on // step, -(-off // step)):
                overlap = min(off, (row + 1) * step) - max(on, row * step)
                seconds[row, period.message.sending.column] += max(overlap, 0)
    return seconds / step
