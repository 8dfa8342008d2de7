"""Learns a roadway's constants by maximising the particle filter's likelihood under wide priors."""

import numpy as np

from estimators.arrays import Floats
from estimators.congestion import Basis, SpeedFlowCurve
from estimators.queue.evidence import critical_share
from estimators.queue.model import Physics, QueueModel
from estimators.queue.tracking import Evidence, track

MOST_INTERVALS = 600
"""Busy ones. More would cost time and sharpen little."""
PARTICLES = 64
CANDIDATES = 24

# The standard deviation of each constant's logarithm around its first guess.
_SPREAD = Physics(0.08, 0.6, 0.7, 0.4, 0.7, 0.7, 0.4, 0.3, 0.8, 0.25, 0.6, 0.5, 1.0, 0.4, 0.4)


def first_guess(evidence: Evidence, curve: SpeedFlowCurve) -> Physics:
    """From plain statistics. A roadway that never jammed keeps it."""
    jammed = evidence.speed_share < critical_share(curve)
    free = (evidence.speed_share > 0.85) & (evidence.flow > 0.4 * curve.capacity)
    scatter = 1.2 * np.median(np.abs(np.log(evidence.speed_share[free]))) if free.any() else 0.04
    capacity, crawl, drop = curve.capacity * (1.15 if curve.basis is Basis.NEVER_JAMMED else 1), 0.25, 0.1
    if jammed.sum() >= 10:
        crawl = float(np.quantile(evidence.speed_share[jammed], 0.25))
        drop = float(np.clip(1 - np.median(evidence.flow[jammed]) / capacity, 0.05, 0.25))
    return Physics(
        capacity=capacity,
        drop=drop,
        drop_queue=0.1 * capacity,
        service_noise=0.8,
        storage=0.2 * capacity,
        slowing_queue=0.1 * capacity,
        steepness=2.2,
        crawl=crawl,
        crawl_power=0.5,
        free_scatter=max(float(scatter), 0.01),
        jam_scatter=0.1,
        count_error=0.02,
        loss_chance=0.004,
        loss_mean=0.2,
        loss_ends=0.25,
    )


def fit_queue(evidence: Evidence, curve: SpeedFlowCurve, generations: int, start: Physics | None = None) -> QueueModel:
    jammed = evidence.speed_share < critical_share(curve)
    jams = int((jammed[1:] & ~jammed[:-1]).sum())
    prior = first_guess(evidence, curve)
    physics = prior
    if curve.basis is not Basis.NEVER_JAMMED and jams >= 3:
        physics = _search(_busiest(evidence), prior, start, generations)
    return QueueModel(
        constants={name: float(f"{value:.5g}") for name, value in physics._asdict().items()}, jams_seen=jams
    )


def _busiest(evidence: Evidence) -> Evidence:
    """The latest busy stretches, each with the hour before it. Long gaps tell nothing and are left out."""
    busy = (evidence.clear == 0) & np.isfinite(evidence.flow)
    busy &= np.cumsum(busy[::-1])[::-1] <= MOST_INTERVALS
    rows = np.convolve(busy, np.ones(5))[4:] > 0
    return evidence._replace(**{name: getattr(evidence, name)[rows] for name in Evidence._fields[:-2]})


def _physics(prior: Physics, place: Floats) -> Physics:
    p = Physics(*(np.array(prior) * np.exp(place * _SPREAD)).tolist())
    return p._replace(
        drop=min(p.drop, 0.6),
        crawl=min(p.crawl, 0.8),
        loss_chance=min(p.loss_chance, 0.3),
        loss_ends=min(p.loss_ends, 0.9),
    )


def _search(evidence: Evidence, prior: Physics, start: Physics | None, generations: int) -> Physics:
    """An evolution strategy with covariance adaptation, which does not mind that the likelihood is noisy."""
    rng, size = np.random.default_rng(0), len(prior)
    centre = np.log(np.array(start or prior) / prior) / _SPREAD
    covariance = np.eye(size) * (0.15 if start else 0.6) ** 2
    ranks = np.log(CANDIDATES / 2 + 0.5) - np.log(np.arange(1, CANDIDATES // 2 + 1))
    ranks /= ranks.sum()
    centres = []
    for generation in range(generations):
        moves = rng.multivariate_normal(np.zeros(size), covariance, CANDIDATES // 2, method="cholesky")
        moves = np.concatenate([moves, -moves])
        scores = [
            track(_physics(prior, place), evidence, PARTICLES, generation).log_likelihood - place @ place / 2
            for place in centre + moves
        ]
        best = moves[np.argsort(scores)[::-1][: len(ranks)]]
        centre = centre + ranks @ best
        covariance = 0.8 * covariance + 0.2 * (best.T * ranks) @ best
        centres.append(centre)
    return _physics(prior, np.mean(centres[-max(1, generations // 4) :], axis=0))
