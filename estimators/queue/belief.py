"""What the last hours say about the present queues and the demand to come."""

from dataclasses import dataclass

import numpy as np

from estimators.arrays import Floats
from estimators.congestion import Curves
from estimators.demand.forecaster import Forecast
from estimators.demand.series import Series
from estimators.history import History
from estimators.queue.evidence import gather
from estimators.queue.tracking import track
from estimators.site_model import Dynamics
from estimators.vocabulary import INTERVAL

PARTICLES = 256


@dataclass(frozen=True)
class Belief:
    queues: list[Floats]
    """By roadway: equally likely lengths, in rising order."""
    lost: list[float]
    """By roadway: the expected share of capacity."""
    forecast: Forecast


def believe(dynamics: Dynamics, curves: Curves, rates: Floats, recent: History, intervals: int) -> Belief:
    """`rates` is the response by hour of day and roadway. Only flights known at the end of `recent` are used."""
    forecaster, past = dynamics.forecaster, len(recent)
    baseline = forecaster.baseline(recent.start, past + intervals, recent.zone, recent.flights, recent.end)
    evidence = gather(recent, curves, baseline[:past], forecaster.wander, rates, settled=past - 3)
    demand, doubt, queues, lost = np.empty((past, 2)), np.zeros((past, 2)), [], []
    for r, (queue, seen) in enumerate(zip(dynamics.queues, evidence, strict=True)):
        particles = 1 if seen.clear.all() else PARTICLES
        hidden = track(queue.physics, seen, particles)
        demand[:, r] = hidden.demand.sum(axis=1) / particles
        doubt[:, r] = hidden.demand.var(axis=1) if particles > 1 else 0
        queues.append(hidden.queue.repeat(PARTICLES // particles))
        lost.append(float(hidden.loss.sum()) / particles)
    demand[np.isnan(recent.flow)] = np.nan
    return Belief(
        queues, lost, forecaster.correct(baseline, Series(recent.start, INTERVAL, recent.zone, demand), doubt)
    )
