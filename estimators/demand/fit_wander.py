"""Learns how counts stray, by matching the products of strays at each lag."""

import numpy as np
from scipy import optimize

from estimators.arrays import Floats, Ints
from estimators.demand.wander import SHAPES, Wander, as_grid, sizes
from estimators.demand.weekly import Calendar
from estimators.vocabulary import DAY, HOUR

LONGEST_LAG = 10 * HOUR
LEAST_LASTING_LEVEL = 0.012**2
"""Whatever the history showed, a day unlike any other must be able to pull the forecast after it."""
LEAST_NOISE = 0.05


def fit_wander(stray: Floats, baseline: Floats, calendar: Calendar, second_of_day: Ints, step: int) -> Wander:
    floor = 0.03 * baseline.mean(axis=0) + 1
    slots, days = second_of_day // step, len(stray) * step / DAY
    scales = sizes(baseline, floor)
    variance = np.nanmean(stray**2 / (baseline + 1), axis=0) * (baseline + 1) + 1
    spread = np.ones((DAY // step, len(floor)))
    for _ in range(2):  # the weights and the spread come from the previous pass
        deviation = np.sqrt(variance)
        level, clumps, lateness = _match(np.clip(stray / deviation, -6, 6), scales * spread[slots] / deviation, step)
        totals = np.diagonal(level.sum(axis=0)), clumps.sum(axis=0), lateness.sum(axis=0)
        variance = np.einsum("ktr,kr->tr", scales**2, totals)
        excess = np.column_stack([calendar.time_of_day_means(ratio, HOUR / 3) for ratio in (stray**2 / variance).T])
        # A few weeks say little about one time of day.
        spread = np.sqrt(1 + (excess - 1) * days / (days + 60))
        variance *= spread[slots] ** 2
    return Wander(
        step=step,
        level=tuple(map(as_grid, level)),
        clumps=as_grid(clumps),
        lateness=as_grid(lateness),
        floor=tuple(floor.tolist()),
        spread=as_grid(spread),
    )


def _match(stray: Floats, scales: Floats, step: int) -> tuple[Floats, Floats, Floats]:
    """The strays, and each kind's scales, are in standard deviations."""
    hours = np.arange(max(4, LONGEST_LAG // step) + 1) * step / HOUR
    shapes = [shapes_of(hours) for shapes_of in SHAPES]
    levels, series = shapes[0].shape[1], stray.shape[1]
    scales, stray = scales * np.isfinite(stray), np.nan_to_num(stray)
    kind = np.repeat(kinds := range(len(SHAPES)), [shape.shape[1] for shape in shapes])
    by_lag = np.hstack(shapes)
    emphasis = 1 / (1 + hours) ** 2  # the short lags matter most to a forecast

    def solve(r: int, s: int, most: Floats) -> Floats:
        def lagged(first: Floats, second: Floats) -> Floats:
            return np.array([first[: len(first) - lag] @ second[lag:] for lag in range(len(hours))])

        one, other = scales[..., r], scales[..., s]
        gram = np.array([[lagged(one[a] * one[b], other[a] * other[b]) for b in kinds] for a in kinds])
        moment = np.array([lagged(one[a] * stray[:, r], other[a] * stray[:, s]) for a in kinds])
        used = slice(len(most))
        normal = np.einsum("ijl,li,lj,l->ij", gram[kind[:, None], kind], by_lag, by_lag, emphasis)[used, used]
        target = np.einsum("il,li,l->i", moment[kind], by_lag, emphasis)[used]
        unit = np.sqrt(normal.diagonal()) + 1e-9
        root = np.linalg.cholesky(normal / unit / unit[:, None] + 1e-6 * np.eye(len(unit)))
        fitted = optimize.lsq_linear(root.T, np.linalg.solve(root, target / unit), (0, most * unit + 1e-12), "bvls")
        return np.asarray(np.clip(fitted.x / unit, 0, most))

    own = np.column_stack([solve(r, r, np.full(len(kind), np.inf)) for r in range(series)])
    level = np.array([np.diag(variances) for variances in own[:levels]])
    if series == 2:
        most = 0.95 * np.sqrt(own[:levels].prod(axis=1))
        level[:, 0, 1] = level[:, 1, 0] = (solve(0, 1, most) + solve(1, 0, most)) / 2
    level[-1] += LEAST_LASTING_LEVEL * np.eye(series)
    own[levels] = np.maximum(own[levels], LEAST_NOISE)
    return level, own[kind == 1], own[kind == 2]
