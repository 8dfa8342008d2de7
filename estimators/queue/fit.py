"""Learns a roadway's constants by maximising the particle filter's likelihood under wide priors."""

import numpy as np

from estimators.detectors.congestion import Basis, SpeedFlowCurve
from estimators.queue.evidence import BUSY_LOAD, critical_share
from estimators.queue.model import QueueModel, QueueParameters
from estimators.queue.particle_filter import SLOW_SPEED_SHARE, Evidence, track
from estimators.support.arrays import Floats

MOST_INTERVALS = 600
"""Busy ones. More would cost time and sharpen little."""
PARTICLES = 64
CANDIDATES = 24
LEAST_JAMMED_READINGS = 10
UNSEEN_HEADROOM = 1.15
"""A roadway that never jammed can carry more than it was seen to."""
RUN_IN = 4
"""Intervals before a busy stretch, from which the filter learns the day's level."""
FIRST_STEP, REFINING_STEP = 0.6, 0.15
"""In prior standard deviations: the search's first moves from the guess, and from an earlier fit."""
COVARIANCE_LEARNING = 0.2

# The standard deviation of each constant's logarithm around its first guess.
_SPREAD = QueueParameters(
    capacity=0.08,
    drop=0.6,
    drop_queue=0.7,
    service_noise=0.4,
    storage=0.7,
    slowing_queue=0.7,
    steepness=0.4,
    crawl=0.3,
    crawl_power=0.8,
    free_scatter=0.25,
    jam_scatter=0.6,
    count_error=0.5,
    loss_chance=1.0,
    loss_mean=0.4,
    loss_ends=0.4,
)


def first_guess(evidence: Evidence, curve: SpeedFlowCurve) -> QueueParameters:
    """From plain statistics. A roadway that never jammed keeps it."""
    jammed = evidence.speed_share < critical_share(curve)
    free = (evidence.speed_share > SLOW_SPEED_SHARE) & (evidence.flow > BUSY_LOAD * curve.capacity)
    # Where works lasted all but throughout, the most that was seen is what they left.
    seen = curve.capacity / (1 - float(np.quantile(evidence.cut, 0.1)))
    guess = usual_parameters(seen * (UNSEEN_HEADROOM if curve.basis is Basis.NEVER_JAMMED else 1))
    if free.any():
        scatter = 1.2 * np.median(np.abs(np.log(evidence.speed_share[free])))
        guess = guess._replace(free_scatter=max(float(scatter), 0.01))
    if jammed.sum() >= LEAST_JAMMED_READINGS:
        crawl = float(np.quantile(evidence.speed_share[jammed], 0.25))
        drop = float(np.clip(1 - np.median((evidence.flow / (1 - evidence.cut))[jammed]) / guess.capacity, 0.05, 0.25))
        guess = guess._replace(crawl=crawl, drop=drop)
    return guess


def usual_parameters(capacity: float) -> QueueParameters:
    """For a roadway of which only the capacity is known."""
    return QueueParameters(
        capacity=capacity,
        drop=0.1,
        drop_queue=0.1 * capacity,
        service_noise=0.8,
        storage=0.2 * capacity,
        slowing_queue=0.1 * capacity,
        steepness=2.2,
        crawl=0.25,
        crawl_power=0.5,
        free_scatter=0.04,
        jam_scatter=0.1,
        count_error=0.02,
        loss_chance=0.004,
        loss_mean=0.2,
        loss_ends=0.25,
    )


def fit_queue(
    evidence: Evidence, curve: SpeedFlowCurve, generations: int, start: QueueParameters | None = None
) -> QueueModel:
    jammed = evidence.speed_share < critical_share(curve)
    # The odd slow reading on a roadway with no congested branch is no jam.
    jams = 0 if curve.basis is Basis.NEVER_JAMMED else int((jammed[1:] & ~jammed[:-1]).sum())
    prior = first_guess(evidence, curve)
    parameters = prior
    if jams:
        parameters = _search(_busiest(evidence), prior, start, generations)
    return QueueModel.of(parameters, jams)


def _busiest(evidence: Evidence) -> Evidence:
    """The latest busy stretches, each with the hour before it. Long gaps tell nothing and are left out."""
    busy = (evidence.clear == 0) & np.isfinite(evidence.flow)
    busy &= np.cumsum(busy[::-1])[::-1] <= MOST_INTERVALS
    return evidence.rows(np.convolve(busy, np.ones(RUN_IN + 1))[RUN_IN:] > 0)


def _parameters(prior: QueueParameters, place: Floats) -> QueueParameters:
    p = QueueParameters(*(np.array(prior) * np.exp(place * _SPREAD)).tolist())
    return p._replace(
        drop=min(p.drop, 0.6),
        crawl=min(p.crawl, 0.8),
        loss_chance=min(p.loss_chance, 0.3),
        loss_ends=min(p.loss_ends, 0.9),
    )


def _search(
    evidence: Evidence, prior: QueueParameters, start: QueueParameters | None, generations: int
) -> QueueParameters:
    """An evolution strategy with covariance adaptation, which does not mind that the likelihood is noisy."""
    rng, size = np.random.default_rng(0), len(prior)
    centre = np.log(np.array(start or prior) / prior) / _SPREAD
    covariance = np.eye(size) * (REFINING_STEP if start else FIRST_STEP) ** 2
    ranks = np.log(CANDIDATES / 2 + 0.5) - np.log(np.arange(1, CANDIDATES // 2 + 1))
    ranks /= ranks.sum()
    centres = []
    for generation in range(generations):
        moves = rng.multivariate_normal(np.zeros(size), covariance, CANDIDATES // 2, method="cholesky")
        moves = np.concatenate([moves, -moves])
        scores = [
            track(_parameters(prior, place), evidence, PARTICLES, generation).log_likelihood - place @ place / 2
            for place in centre + moves
        ]
        best = moves[np.argsort(scores)[::-1][: len(ranks)]]
        centre = centre + ranks @ best
        covariance = (1 - COVARIANCE_LEARNING) * covariance + COVARIANCE_LEARNING * (best.T * ranks) @ best
        centres.append(centre)
    return _parameters(prior, np.mean(centres[-max(1, generations // 4) :], axis=0))
