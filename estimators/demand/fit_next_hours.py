"""Learns the direct regression: first for all hours alike, then how each time of day differs."""

import numpy as np
from scipy import ndimage

from estimators.demand.days import Days
from estimators.demand.next_hours import ROOT, SIZED_BY, NextHours, horizons, signals, sizes
from estimators.demand.residuals import as_grid
from estimators.demand.series import days_counted
from estimators.domain.vocabulary import DAY, HOUR
from estimators.support.arrays import Floats
from estimators.support.compiled import kernel

LEAST_DAYS, HALF_WEIGHT_DAYS = 14, 10
FLOOR_SHARE = 0.1
"""This share of the mean count is added to the baseline, so that an empty hour has a size too."""
PENALTY, TIME_OF_DAY_PENALTY = 50, 20
"""Precisions of a coefficient, and of how an hour's differs from it."""
TIME_OF_DAY_SMOOTHING, FINEST_STEP = 0.4 * HOUR, HOUR // 2


def fit_next_hours(days: Days, counts: Floats, baseline: Floats, memory: int) -> NextHours | None:
    """None if there are too few days. `memory` is in steps."""
    error = counts - baseline
    recorded = days_counted(error, days.step)
    if recorded < LEAST_DAYS:
        return None
    floor = FLOOR_SHARE * baseline.mean(axis=0) + 1
    scatter = np.sqrt(np.nanmean(error**2 / (baseline + floor), axis=0))
    fits = [_fit_one(days, *each, memory) for each in zip(error.T, baseline.T, floor, scatter, strict=True)]
    coefficients, largest = map(np.array, zip(*fits, strict=True))
    return NextHours(
        coefficients=coefficients.round(4).tolist(),
        floor=floor.tolist(),
        scatter=scatter.tolist(),
        largest=as_grid(largest + 1e-6),
        share=recorded / (recorded + HALF_WEIGHT_DAYS),
    )


def _fit_one(
    days: Days, error: Floats, baseline: Floats, floor: float, scatter: float, memory: int
) -> tuple[Floats, Floats]:
    """The coefficients, and how large each signal was."""
    error, size = days.table(error).ravel(), sizes(np.nan_to_num(days.table(baseline).ravel()), floor)
    seen, rows = signals(error, size, scatter, days.step, memory), int(np.isfinite(error).sum())
    moments = (_moments(seen, size, error, ahead, DAY // days.step) for ahead in horizons(days.step).tolist())
    return np.array([_ridge(each, rows, days.step) for each in moments]), np.abs(seen).max(axis=0)


@kernel
def _moments(seen: Floats, size: Floats, error: Floats, ahead: int, steps_per_day: int) -> Floats:
    """By time of day: the sums of products of the sized signals and, last, of the error so many steps later."""
    row = np.empty(len(SIZED_BY) + 1)
    moments = np.zeros((steps_per_day, len(row), len(row)))
    for t in range(ahead + 1, len(error)):
        if not np.isnan(error[t] + error[t - ahead] + error[t - ahead - 1]):
            for k in range(len(SIZED_BY)):
                row[k] = seen[t - ahead, k] * size[t, SIZED_BY[k]]
            row[-1], sums = error[t], moments[t % steps_per_day]
            for i in range(len(row)):
                weighted = row[i] / size[t, ROOT]  # between equal errors in vehicles and in deviations
                for j in range(len(row)):
                    sums[i, j] += weighted * row[j]
    return moments


def _ridge(moments: Floats, rows: int, step: int) -> Floats:
    """By time of day. `moments` are each time's, of the signals and last of the error."""
    total, identity = moments.sum(axis=0), np.eye(len(moments[0]) - 1)
    common = np.linalg.solve(total[:-1, :-1] + (PENALTY * total[-1, -1] / rows + 1e-9) * identity, total[:-1, -1])
    moments = ndimage.gaussian_filter1d(moments, TIME_OF_DAY_SMOOTHING / step, axis=0, mode="wrap")
    times = min(len(moments), DAY // FINEST_STEP)
    moments = moments[((np.arange(times) + 0.5) * len(moments) / times).astype(int)]
    miss = np.append(-common, 1)
    variance = miss @ moments @ miss / (rows * step / DAY)
    penalty = TIME_OF_DAY_PENALTY * step / HOUR * variance + 1e-9
    own = np.linalg.solve(moments[:, :-1, :-1] + penalty[:, None, None] * identity, (moments @ miss)[:, :-1, None])
    return np.asarray(common + own[..., 0])
