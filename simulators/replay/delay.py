"""How much of a simulated queue counts as delay: only what the record can vouch for.

Two things in the queue model are not waiting. Its first few vehicles move no speed, so the readings cannot tell them
from a curb whose spaces are filling up. And where its capacity is wrong, it queues traffic that really moved freely.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from estimators.detectors.congestion import Curves, critical_ratios
from estimators.domain.history import History
from estimators.domain.vocabulary import HOUR, INTERVAL, MINUTE
from estimators.queue.model import QueueParameters
from estimators.site.model import Dynamics
from estimators.support.arrays import Bools, Floats
from simulators.replay.reconstruction import Run

TIMING_SLACK = 2
"""Intervals by which the model may misplace a real jam."""
MOST_UNSEEN_SLOWING = 0.1
"""A queue that slows traffic by this share of the way to a crawl is a real one, however noisy the detector."""


def unseen_queue(p: QueueParameters) -> float:
    """The queue that lowers speed by no more than it scatters in free traffic."""
    slowing = min(p.free_scatter / (1 - p.crawl), MOST_UNSEEN_SLOWING)
    return float(p.slowing_queue * (slowing / (1 - slowing)) ** (1 / p.steepness))


def had_delay(period: History, curves: Curves, dynamics: Dynamics) -> Bools:
    """By roadway, whether there can be a saving: it slowed in this period, and its capacity is no mere guess."""
    return np.asarray((critical_ratios(period, curves) < 1).any(axis=0) & np.array(dynamics.capacity_known))


@dataclass(frozen=True)
class DelayCount:
    """For one stretch of history. Arrays are by interval and roadway."""

    unseen_hours: Floats
    """By roadway."""
    near_jam: Bools
    relieved: Bools
    """The sign really was lit, so it may have hidden a jam."""
    had_delay: Bools
    """By roadway."""
    penalty_minutes: float

    @classmethod
    def of(cls, history: History, curves: Curves, dynamics: Dynamics, had_delay: Bools, penalty_minutes: float) -> Self:
        unseen = np.array([unseen_queue(queue.parameters) for queue in dynamics.queues]) * INTERVAL / HOUR
        jammed = np.pad(critical_ratios(history, curves) < 1, ((TIMING_SLACK, TIMING_SLACK), (0, 0)))
        near_jam = np.lib.stride_tricks.sliding_window_view(jammed, 2 * TIMING_SLACK + 1, axis=0).any(axis=-1)
        return cls(unseen, np.asarray(near_jam), history.lit > 0, had_delay, penalty_minutes)

    def unfounded_hours(self, logged: Run, dark: Run) -> Floats:
        """The dark sign's waiting that the record does not bear out, and so is nobody's to save."""
        waiting = self._waiting(dark)
        founded = np.column_stack(
            [
                _touching(queued > 0, seen)
                for queued, seen in zip(waiting.T, (self.near_jam | self.relieved).T, strict=True)
            ]
        )
        contradicted = logged.congested & ~self.near_jam
        return np.where(founded & ~contradicted & self.had_delay, 0, waiting)

    def waiting_hours(self, run: Run, unfounded_hours: Floats) -> Floats:
        """A queue that a sign adds always counts against it."""
        return np.asarray(np.maximum(self._waiting(run) - unfounded_hours, 0))

    def diversion_hours(self, run: Run) -> Floats:
        return run.diverted * self.penalty_minutes * MINUTE / HOUR

    def _waiting(self, run: Run) -> Floats:
        return np.asarray(np.maximum(run.queued_hours - self.unseen_hours, 0))


def _touching(holds: Bools, marked: Bools) -> Bools:
    """Each unbroken run of `holds` that has a marked row."""
    run_number = np.cumsum(holds & ~np.append(False, holds[:-1]))
    return np.asarray(holds & np.isin(run_number, run_number[holds & marked]))
