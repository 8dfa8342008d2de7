"""Learns the residual process, by matching the products of residuals at each lag."""

import numpy as np

from estimators.demand.days import Days
from estimators.demand.numerics import bounded_least_squares
from estimators.demand.residuals import SHAPES, ResidualProcess, as_grid, sizes
from estimators.domain.vocabulary import DAY, HOUR
from estimators.support.arrays import Floats, Ints

LONGEST_LAG = 10 * HOUR
LEAST_LASTING_LEVEL = 0.012**2
"""Whatever the history showed, a day unlike any other must be able to pull the forecast after it."""
LEAST_NOISE = 0.05
"""The least white noise, as a share of a Poisson count's variance. It keeps the covariance invertible."""
FLOOR_SHARE = 0.03
"""The size of the level at an hour that is usually empty, as a share of the mean count."""
OUTLIER_DEVIATIONS = 6
"""Residuals are cut off here, so that one closure does not set the variance of every day."""
SPREAD_PRIOR_DAYS = 60
"""A few weeks say little about one time of day, so its own spread counts for half after this many days."""
MOST_CORRELATION = 0.95
"""The highest correlation between the roadways' levels. It keeps the covariance invertible."""


def fit_residuals(residual: Floats, baseline: Floats, layout: Days, second_of_day: Ints, step: int) -> ResidualProcess:
    floor = FLOOR_SHARE * baseline.mean(axis=0) + 1
    slots, days = second_of_day // step, len(residual) * step / DAY
    scales = sizes(baseline, floor)
    variance = np.nanmean(residual**2 / (baseline + 1), axis=0) * (baseline + 1) + 1
    spread = np.ones((DAY // step, len(floor)))
    for _ in range(2):  # the weights and the spread come from the previous pass
        deviation = np.sqrt(variance)
        standardised = np.clip(residual / deviation, -OUTLIER_DEVIATIONS, OUTLIER_DEVIATIONS)
        level, bursts, timing = _match_autocovariances(standardised, scales * spread[slots] / deviation, step)
        totals = np.diagonal(level.sum(axis=0)), bursts.sum(axis=0), timing.sum(axis=0)
        variance = np.einsum("ktr,kr->tr", scales**2, totals)
        excess = np.column_stack([layout.time_of_day_means(ratio, HOUR / 3) for ratio in (residual**2 / variance).T])
        spread = np.sqrt(1 + (excess - 1) * days / (days + SPREAD_PRIOR_DAYS))
        variance *= spread[slots] ** 2
    return ResidualProcess(
        step=step,
        level=tuple(map(as_grid, level)),
        bursts=as_grid(bursts),
        timing=as_grid(timing),
        floor=tuple(floor.tolist()),
        spread=as_grid(spread),
    )


def _match_autocovariances(residual: Floats, scales: Floats, step: int) -> tuple[Floats, Floats, Floats]:
    """The variances of the level, bursts and timing. The residuals and scales are in standard deviations."""
    hours = np.arange(max(4, LONGEST_LAG // step) + 1) * step / HOUR
    shapes = [shapes_of(hours) for shapes_of in SHAPES]
    levels, series = shapes[0].shape[1], residual.shape[1]
    scales, residual = scales * np.isfinite(residual), np.nan_to_num(residual)
    kind = np.repeat(kinds := range(len(SHAPES)), [shape.shape[1] for shape in shapes])
    by_lag = np.hstack(shapes)
    emphasis = 1 / (1 + hours) ** 2  # the short lags matter most to a forecast

    def solve(r: int, s: int, most: Floats) -> Floats:
        def lagged(first: Floats, second: Floats) -> Floats:
            return np.array([first[: len(first) - lag] @ second[lag:] for lag in range(len(hours))])

        one, other = scales[..., r], scales[..., s]
        gram = np.array([[lagged(one[a] * one[b], other[a] * other[b]) for b in kinds] for a in kinds])
        moment = np.array([lagged(one[a] * residual[:, r], other[a] * residual[:, s]) for a in kinds])
        used = slice(len(most))
        normal = np.einsum("ijl,li,lj,l->ij", gram[kind[:, None], kind], by_lag, by_lag, emphasis)[used, used]
        target = np.einsum("il,li,l->i", moment[kind], by_lag, emphasis)[used]
        unit = np.sqrt(normal.diagonal()) + 1e-9
        scaled = normal / unit / unit[:, None] + 1e-6 * np.eye(len(unit))
        return np.asarray(np.clip(bounded_least_squares(scaled, target / unit, most * unit + 1e-12) / unit, 0, most))

    own = np.column_stack([solve(r, r, np.full(len(kind), np.inf)) for r in range(series)])
    level = np.array([np.diag(variances) for variances in own[:levels]])
    if series == 2:
        most = MOST_CORRELATION * np.sqrt(own[:levels].prod(axis=1))
        level[:, 0, 1] = level[:, 1, 0] = (solve(0, 1, most) + solve(1, 0, most)) / 2
    level[-1] += LEAST_LASTING_LEVEL * np.eye(series)
    own[levels] = np.maximum(own[levels], LEAST_NOISE)
    return level, own[kind == 1], own[kind == 2]
