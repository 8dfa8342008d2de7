"""Readings at a site's own step, which may be shorter than the 15 minutes of a history."""

import math
from dataclasses import dataclass, replace
from statistics import median
from typing import Self

import numpy as np

from estimators.domain.vocabulary import INTERVAL, MINUTE, Instant
from estimators.support.arrays import Bools, Floats, Ints

LEAST_COVER = 2 / 3
"""Of 15 minutes, for their steps to be scaled up to a reading. One lost step of five minutes leaves that much."""
STEADY_SECONDS, STEADY_VEHICLES = 3 * MINUTE, 40
"""The present speed is the median over at least this long and this many vehicles, since drivers' speeds differ."""
SUDDEN_VEHICLES, SUDDEN_FACTOR = 10, 4 / 3
"""So few vehicles are believed only if their speed differs from that by this factor, which chance does not give."""
STOPPED_SECONDS, MISSED_VEHICLES, TRICKLE_SHARE = 2 * MINUTE, 16, 0.05
"""Traffic has stopped dead once, for at least this long, this many vehicles were due and at most this share came.
Even in bunches of two, traffic leaves such a gap by chance one time in 3,000."""


@dataclass(frozen=True)
class Steps:
    """Arrays have a row per step and a column per roadway, as in History. `flow` is the vehicles in that step."""

    start: Instant
    seconds: int
    flow: Floats
    speed: Floats
    lit: Floats

    def __len__(self) -> int:
        return len(self.flow)

    @property
    def end(self) -> Instant:
        return self.start + len(self) * self.seconds

    @property
    def times(self) -> Ints:
        return np.arange(self.start, self.end, self.seconds)

    @property
    def per_interval(self) -> int:
        return INTERVAL // self.seconds

    def between(self, start: Instant, end: Instant) -> Self:
        """The steps that lie wholly in this period."""
        first = min(max(0, -((self.start - start) // self.seconds)), len(self))
        rows = slice(first, max(first, (end - self.start) // self.seconds))
        start = self.start + first * self.seconds
        return type(self)(start, self.seconds, self.flow[rows], self.speed[rows], self.lit[rows])

    def covering(self, start: Instant, end: Instant) -> Self:
        """Exactly this period, with missing readings where it reaches beyond the steps."""
        inside, count = self.between(start, end), (end - start) // self.seconds
        if len(inside) == count:
            return inside
        first = (inside.start - start) // self.seconds if len(inside) else 0
        flow, speed, lit = np.full((count, 2), np.nan), np.full((count, 2), np.nan), np.zeros((count, 2))
        rows = slice(first, first + len(inside))
        flow[rows], speed[rows], lit[rows] = inside.flow, inside.speed, inside.lit
        return replace(self, start=start, flow=flow, speed=speed, lit=lit)

    def without(self, unusable: Bools) -> Self:
        return replace(self, flow=np.where(unusable, np.nan, self.flow), speed=np.where(unusable, np.nan, self.speed))

    def pooled(self) -> tuple[Floats, Floats, Floats]:
        """Flow, speed and the share lit, for each whole 15 minutes from the start. Speed is weighted by vehicles."""
        if (per := self.per_interval) == 1:
            return self.flow, self.speed, self.lit
        flow, speed, lit = (a[: len(self) // per * per].reshape(-1, per, 2) for a in (self.flow, self.speed, self.lit))
        counted, timed = np.isfinite(flow), np.isfinite(speed) & (flow > 0)
        # Ones times a block sums it several times faster than `sum` does along a middle axis.
        ones, vehicles = np.ones(per), np.where(timed, flow, 0)
        steps = ones @ counted
        with np.errstate(invalid="ignore", divide="ignore"):
            total = np.where(steps >= LEAST_COVER * per, ones @ np.where(counted, flow, 0) * per / steps, np.nan)
            mean = ones @ np.where(timed, speed * flow, 0) / (ones @ vehicles)
        return total, np.where(np.isnan(total), np.nan, mean), ones @ lit / per

    def present_speed(self, column: int) -> float:
        """NaN if no vehicle was timed in the last 15 minutes."""
        speeds, vehicles, latest = [], 0.0, None
        last = slice(-1, -self.per_interval - 1, -1)
        for flow, speed in zip(self.flow[last, column].tolist(), self.speed[last, column].tolist(), strict=True):
            if not math.isnan(speed):
                speeds.append(speed)
                vehicles += flow
                long_enough = len(speeds) * self.seconds >= STEADY_SECONDS
                if long_enough and vehicles >= STEADY_VEHICLES:
                    break
                if long_enough and vehicles >= SUDDEN_VEHICLES and latest is None:
                    latest = median(speeds)
        steady = median(speeds) if speeds else math.nan
        return steady if latest is None or steady / SUDDEN_FACTOR < latest < steady * SUDDEN_FACTOR else latest

    def has_stopped_dead(self, column: int) -> bool:
        """Whether the flow of a quarter of an hour has all but ceased, too lately for a 15-minute count to show it."""
        per = self.per_interval
        flows = [flow for flow in self.flow[: -2 * per : -1, column].tolist() if not math.isnan(flow)]
        for gap in range(math.ceil(STOPPED_SECONDS / self.seconds), min(per, len(flows))):
            before = flows[gap : gap + per]
            due = gap * sum(before) / len(before)
            if due >= MISSED_VEHICLES and sum(flows[:gap]) <= TRICKLE_SHARE * due:
                return True
        return False
