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

PARTICLES = 256
LIVE_INTERVALS = 3
"""Free-moving traffic before these can have left no queue that matters now."""


@dataclass(frozen=True)
class StateEstimate:
    tracks: tuple[Track, ...]
    """By roadway."""
    evidence: tuple[Evidence, Evidence]
    """By 15 minutes."""
    forecast: Forecast

    @cached_property
    def queues(self) -> list[Floats]:
        """By roadway: equally likely lengths, in rising order."""
        return [hidden.queue.repeat(PARTICLES // len(hidden.queue)) for hidden in self.tracks]


def estimate_state(dynamics: Dynamics, curves: Curves, rates: Floats, recent: History, intervals: int) -> StateEstimate:
    """`rates` is the response by hour of day and roadway. Only what was known at the end of `recent` is used."""
    recent = replace(recent, events=recent.events.known_at(recent.end))
    forecaster, past, steps = dynamics.forecaster, len(recent), recent.steps.between(recent.start, recent.end)
    baseline, errors = dynamics.expected(recent, past + intervals)
    coarse = gather(recent, curves, baseline[:past], forecaster.residuals, rates, settled=past - LIVE_INTERVALS)
    demand, count_variance, tracks = np.empty((past, 2)), np.zeros((past, 2)), []
    for r, seen in enumerate(gather_steps(steps, recent, coarse, curves, rates)):
        tracks.append(hidden := track(dynamics.parameters(r, steps.seconds), seen, _particles(seen)))
        by_interval = hidden.demand.reshape(past, steps.per_interval, -1).sum(axis=1)
        demand[:, r] = by_interval.sum(axis=1) / len(hidden.queue)
        count_variance[:, r] = by_interval.var(axis=1) if len(hidden.queue) > 1 else 0
    demand[np.isnan(recent.flow)] = np.nan
    forecast = forecaster.correct(baseline, Series(recent.start, INTERVAL, recent.zone, demand), count_variance, errors)
    return StateEstimate(tuple(tracks), coarse, forecast)


def follow_queues(
    estimate: StateEstimate, dynamics: Dynamics, curves: Curves, rates: Floats, recent: History, seconds: int
) -> StateEstimate:
    """Carries the queues on through the last seconds of `recent`, which follow an estimate, and keeps its forecast."""
    steps = recent.steps.between(recent.end - seconds, recent.end)
    last = estimate.evidence[0].rows(slice(-1, None)), estimate.evidence[1].rows(slice(-1, None))
    tracks = []
    for r, seen in enumerate(gather_steps(steps, recent, last, curves, rates)):
        before = estimate.tracks[r]
        particles = max(_particles(seen), len(before.queue))
        tracks.append(track(dynamics.parameters(r, steps.seconds), seen, particles, start=before.state))
    return replace(estimate, tracks=tuple(tracks))


def _particles(evidence: Evidence) -> int:
    return 1 if evidence.clear.all() and not evidence.cut.any() else PARTICLES
