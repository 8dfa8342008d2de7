"""What the last hours say about the present queues and the demand to come."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from estimators.demand.forecaster import Forecast
from estimators.demand.series import Series
from estimators.detectors.congestion import Curves
from estimators.domain.history import History
from estimators.domain.vocabulary import INTERVAL
from estimators.queue.evidence import gather, gather_steps
from estimators.queue.particle_filter import Evidence, Track, track
from estimators.site.model import Dynamics
from estimators.support.arrays import Floats
from estimators.support.compiled import kernel

PARTICLES = 256
LIVE_INTERVALS = 3
"""Free-moving traffic before these can have left no queue that matters now. Only they are filtered step by step."""


@dataclass(frozen=True)
class StateEstimate:
    tracks: tuple[Track, ...]
    """By roadway."""
    evidence: tuple[Evidence, Evidence]
    """By 15 minutes."""
    demand: Floats
    """By interval and roadway, whether or not there was a reading."""
    forecast: Forecast

    @cached_property
    def queues(self) -> list[Floats]:
        """By roadway: equally likely lengths, in rising order."""
        return [hidden.queue.repeat(PARTICLES // len(hidden.queue)) for hidden in self.tracks]


def estimate_state(dynamics: Dynamics, curves: Curves, rates: Floats, recent: History, intervals: int) -> StateEstimate:
    """`rates` is the response by hour of day and roadway. Only what was known at the end of `recent` is used."""
    forecaster, past = dynamics.forecaster, len(recent)
    baseline, errors = dynamics.expected(recent, past + intervals)
    settled = max(past - LIVE_INTERVALS, 0)
    coarse = gather(recent, curves, baseline[:past], forecaster, rates, settled)
    spans = [(0, coarse)]
    if recent.fine is not None:
        steps = recent.fine.between(recent.start + settled * INTERVAL, recent.end)
        live = gather_steps(steps, recent, _rows(coarse, slice(settled, None)), curves, rates)
        spans = [(0, _rows(coarse, slice(settled))), (settled, live)]
    demand, count_variance, tracks = np.empty((past, 2)), np.empty((past, 2)), []
    for r in (0, 1):
        hidden = None
        for first, span in spans:
            hidden = _track_on(hidden, dynamics, r, span[r])
            _moments(hidden.demand, INTERVAL // span[r].seconds, demand[first:, r], count_variance[first:, r])
        assert hidden, "there is at least one span"
        tracks.append(hidden)
    counted = Series(recent.start, INTERVAL, recent.zone, np.where(np.isnan(recent.flow), np.nan, demand))
    return StateEstimate(tuple(tracks), coarse, demand, forecaster.correct(baseline, counted, count_variance, errors))


def follow_queues(
    estimate: StateEstimate, dynamics: Dynamics, curves: Curves, rates: Floats, recent: History, seconds: int
) -> StateEstimate:
    """Carries the queues on through the last seconds of `recent`, which follow an estimate, and keeps its forecast."""
    steps = recent.steps.between(recent.end - seconds, recent.end)
    fine = gather_steps(steps, recent, _rows(estimate.evidence, slice(-1, None)), curves, rates)
    return replace(estimate, tracks=tuple(_track_on(estimate.tracks[r], dynamics, r, fine[r]) for r in (0, 1)))


@kernel
def _moments(demand: Floats, per: int, mean: Floats, variance: Floats) -> None:
    """Fills in those of each interval's demand over the particles. An interval has `per` rows."""
    n = demand.shape[1]
    for t in range(len(demand) // per):
        totals = np.zeros(n)
        for row in range(t * per, (t + 1) * per):
            for i in range(n):
                totals[i] += demand[row, i]
        total, squares = 0.0, 0.0
        for i in range(n):
            total, squares = total + totals[i], squares + totals[i] ** 2
        mean[t], variance[t] = total / n, max(squares / n - (total / n) ** 2, 0.0)


def _rows(both: tuple[Evidence, Evidence], chosen: slice) -> tuple[Evidence, Evidence]:
    return both[0].rows(chosen), both[1].rows(chosen)


def _track_on(before: Track | None, dynamics: Dynamics, r: int, seen: Evidence) -> Track:
    """One particle is enough for as long as nothing is hidden."""
    plain = seen.clear.all() and not seen.cut.any() and (before is None or len(before.queue) == 1)
    start = before.state if before else None
    return track(dynamics.parameters(r, seen.seconds), seen, 1 if plain else PARTICLES, start=start)
