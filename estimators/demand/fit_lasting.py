"""Measures each lasting change against its prediction, and carries the history forward through it.

The weeks before a change give a forecaster that knows nothing of it. Each later day's total over that forecaster's is
the change plus noise. The noise is white noise and a random walk, both measured on the earlier weeks, so the
interval does not shrink to nothing while the season drifts. The predicted size is a prior that this corrects.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import fft, special

from estimators.demand.announced import SIZE_DEVIATION
from estimators.demand.chain import DemandChain
from estimators.demand.fit import fit_baseline
from estimators.demand.lasting import MEASURED_DAYS, Comparison, LastingChange, hours_of_day, lasting_changes
from estimators.demand.series import Series
from estimators.demand.weekly import MIN_DAYS
from estimators.domain.events import Events, cover
from estimators.domain.vocabulary import DAY, INTERVAL, INTERVALS_PER_DAY, LATEST, Instant
from estimators.support.arrays import Floats
from estimators.support.estimate import Estimate

EARLIER_DAYS = 56
LEAST_NOISE = 0.005
"""The least relative standard deviation of a day's total, however steady the earlier weeks were."""
DRIFT_SHARES = np.geomspace(1e-4, 0.1, 13)
"""The variance of a day's drift over that of its white noise. More would be a busy week, which passes."""
SIZE_CORRELATION = 0.7
"""Between the roadways: a prediction that is too large for one is likely to be so for the other."""
LEVEL_NOISE = 0.1
"""Roughly how far one count is off, as a share, beyond the chance timing of vehicles."""
SIZE_LIMITS = (-1, 3)


class Contrast(NamedTuple):
    """How the days after a change differ from those before: by roadway, as shares of the expected vehicles."""

    excess: Floats
    effect: Floats
    """The excess that the change was predicted to make."""
    covariance: Floats
    """The covariance of the excess, were it due to chance alone."""
    days_before: int
    days_after: int


def fit_changes(demand: Series, events: Events, chain: DemandChain) -> tuple[LastingChange, ...]:
    """The lasting changes that have begun, each measured. `demand` is clear of other entries' effects."""
    begun = [change for change in lasting_changes(events) if change.start < demand.end]
    fitted = []
    for change in begun:
        until = min(change.end, demand.end, *(other.start for other in begun if other.start > change.start))
        fitted.append(
            _with_measured_size(change.but(fitted_share=float(change.end >= demand.end)), demand, until, chain)
        )
        demand, chain = as_at_present(demand, fitted[-1:]), chain_at_present(chain, fitted[-1:])
    return tuple(fitted)


def as_at_present(demand: Series, changes: Sequence[LastingChange]) -> Series:
    """The demand as if each change that holds now had always held, and each that has ended never had."""
    counts, hours = demand.counts, hours_of_day(demand.start, len(demand), demand.zone)
    for change in changes:
        holds = cover(change.start, change.end, demand.start, INTERVAL, len(demand))[:, None]
        carry, share = (change.done, 1 - holds) if change.fitted_share else (change.undone, holds)
        # A roadway's count is lost where it would take vehicles from one that was not counted.
        lost = (np.isnan(counts) @ (np.abs(change.mixing) > 1e-6)) & (share > 0)
        counts = np.where(lost, np.nan, counts + share * (carry(np.nan_to_num(counts), hours) - counts))
    return replace(demand, counts=counts)


def chain_at_present(chain: DemandChain, changes: Sequence[LastingChange]) -> DemandChain:
    """The chain after these changes, so that the fit expects passengers on the roadway that they now use."""
    per_seat = chain.rates.per_seat
    for change in changes:
        if change.fitted_share:
            per_seat = np.maximum(per_seat @ change.mixing, 0)
    departing, arriving = map(tuple, per_seat.tolist())
    rates = chain.rates.model_copy(update={"per_departing_seat": departing, "per_arriving_seat": arriving})
    return DemandChain(rates=rates, profiles=chain.profiles)


def _with_measured_size(change: LastingChange, demand: Series, until: Instant, chain: DemandChain) -> LastingChange:
    """The change is returned as it is if there is no whole day after it, or too few before."""
    first = -((demand.start - change.start) // INTERVAL)
    days_before, days_after = (
        min(EARLIER_DAYS, first // INTERVALS_PER_DAY),
        min(MEASURED_DAYS, (until - change.start) // DAY),
    )
    days_after = min(days_after, (len(demand) - first) // INTERVALS_PER_DAY)
    if days_before < MIN_DAYS or days_after < 1:
        return change
    period = demand.rows(first - days_before * INTERVALS_PER_DAY, first + days_after * INTERVALS_PER_DAY)
    period = replace(period, flights=period.flights.around(period.start, period.end))
    earlier = period.rows(0, days_before * INTERVALS_PER_DAY)
    if np.isfinite(earlier.counts).all(axis=1).sum() < MIN_DAYS * INTERVALS_PER_DAY:
        return change
    forecaster, _ = fit_baseline(earlier, chain)
    usual = forecaster.baseline(period.start, len(period), period.zone, period.flights, period.end)
    hours = hours_of_day(period.start, len(period), period.zone)
    effect, expected = change.predicted(usual, hours), change.done(usual, hours)
    in_all = _contrast(period.counts, usual, effect, np.ones_like(usual), days_before)
    # The size shows best at the hours when the change is a large share of the traffic.
    weights = (np.abs(effect) + 1e-6) / ((LEVEL_NOISE * expected) ** 2 + expected + 1)
    changed = as_at_present(period, [change.but(end=LATEST, fitted_share=1)]).counts
    beyond = _contrast(changed, expected, effect, weights / weights.max(axis=0), days_before)
    if not (in_all and beyond):
        return change
    reach = special.stdtrit(in_all.days_before // 2, 0.95) * np.sqrt(in_all.covariance.diagonal())
    departures, arrivals = (Estimate(mean=m, low=m - r, high=m + r) for m, r in zip(in_all.excess, reach, strict=True))
    comparison = Comparison(days=in_all.days_after, predicted=in_all.effect.tolist(), real=(departures, arrivals))
    size, deviation = _size(beyond)
    return change.but(size=size.tolist(), size_deviation=deviation, comparison=comparison)


def _contrast(counts: Floats, expected: Floats, effect: Floats, weights: Floats, first_day: int) -> Contrast | None:
    """Compares the days from `first_day` on with those before. A day that missed most of its traffic is left out."""
    known = np.isfinite(counts).all(axis=1, keepdims=True)
    counted_vehicles, expected_vehicles, added_vehicles, whole = (
        (weights * table).reshape(-1, INTERVALS_PER_DAY, 2).sum(axis=1)
        for table in (np.where(known, counts, 0), expected * known, effect * known, expected)
    )
    counted, expected_vehicles = (expected_vehicles >= whole / 2).all(axis=1), np.maximum(expected_vehicles, 1)
    later = counted & (np.arange(len(expected_vehicles)) >= first_day)
    before, days = (counted_vehicles / expected_vehicles)[counted & ~later], int(later.sum())
    if len(before) < MIN_DAYS or not days:
        return None
    level = np.maximum(before[-MEASURED_DAYS:].mean(axis=0), 0.1)
    ratio = (counted_vehicles / expected_vehicles)[later].mean(axis=0) / level
    covariance = _chance_covariance(before / level, days) * np.outer(*[np.maximum(ratio, 0.5)] * 2)
    return Contrast(ratio - 1, (added_vehicles / expected_vehicles)[later].mean(axis=0), covariance, len(before), days)


def _chance_covariance(before: Floats, days_after: int) -> Floats:
    """The covariance of the later days' mean less the last earlier days' mean, had nothing changed.

    White noise plus a random walk has independent cosine coefficients, and the walk shows in the slowest. Its share
    is averaged over what they allow, since a few weeks cannot rule out a slow drift.
    """
    days, days_before = len(before), min(len(before), MEASURED_DAYS)
    power = fft.dct(before, norm="ortho", axis=0)[1:] ** 2 + LEAST_NOISE**2
    spectra = 1 + DRIFT_SHARES[:, None] / (2 - 2 * np.cos(np.pi * np.arange(1, days) / days))
    noise = (1 / spectra) @ power / (days - 1)
    weights = special.softmax(-((days - 1) * np.log(noise) + np.log(spectra).sum(axis=1)[:, None]) / 2, axis=0)
    per_noise = 1 / days_before + 1 / days_after + DRIFT_SHARES * (days_before + days_after) / 3
    deviation = (weights * np.sqrt(per_noise[:, None] * noise)).sum(axis=0)
    # The forecaster has seen these days, and has taken some of their noise for their weekday's pattern.
    deviation *= np.sqrt(days / max(days - 7, days / 3))
    steps = np.diff(before, axis=0)
    together = steps.T @ steps / len(steps) + 2 * LEAST_NOISE**2 * np.eye(2)
    scale = deviation / np.sqrt(together.diagonal())
    return np.asarray(together * np.outer(scale, scale))


def _size(beyond_prediction: Contrast) -> tuple[Floats, float]:
    """The posterior mean by roadway, and the standard deviation that is left."""
    excess, predicted, covariance, *_ = beyond_prediction
    prior = SIZE_DEVIATION**2 * np.array([[1, SIZE_CORRELATION], [SIZE_CORRELATION, 1]])
    shared = prior * predicted
    gain = shared @ np.linalg.inv(predicted[:, None] * shared + covariance)
    variance = np.average((prior - gain @ shared.T).diagonal(), weights=predicted**2 + 1e-12)
    return np.clip(1 + gain @ excess, *SIZE_LIMITS), float(np.sqrt(variance))
