"""A direct regression of the next two hours' error on the last hours'.

The Gaussian process treats every hour alike, and a shortfall as it does an excess. Real demand does neither: a thin
evening of delays means a busy night, and a small error passes where a large one lasts. So a ridge regression is
fitted for each horizon, with coefficients that change through the day.
"""

from functools import cache, cached_property

import numpy as np

from estimators.demand.numerics import interpolation_matrix
from estimators.demand.residuals import Grid
from estimators.domain.vocabulary import DAY, HOUR
from estimators.support.arrays import Floats, Ints
from estimators.support.compiled import kernel
from estimators.support.documents import Frozen

REACH = 2 * HOUR
FADING = 1 * HOUR
"""Beyond the reach, the correction fades with this time constant."""
FADING_HOURS = np.array([1.0, 3.0, 24.0])
"""The time constants of the running means that `signals` keeps."""
SHORTFALL_DEVIATIONS = 1.5
"""A count this far below its baseline has left vehicles to come later."""
LEVEL, ROOT, SLOPE, ONE = range(4)
SIZED_BY = np.array([LEVEL] * 5 + [ROOT] * 4 + [SLOPE, ONE])
"""For each of the signals, which of the `sizes` it is multiplied by."""


def horizons(step: int) -> Ints:
    """The horizons that are fitted, in steps. The others are interpolated between them."""
    last = max(REACH // step, 1)
    return np.unique(np.minimum(2 ** np.arange(last.bit_length() + 1), last))


@kernel
def sizes(baseline: Floats, floor: float) -> Floats:
    """For each row: the baseline, its square root, its slope and 1."""
    size = np.ones((len(baseline), 4))
    for t in range(len(baseline)):
        before, after = max(t - 1, 0), min(t + 1, len(baseline) - 1)
        size[t, LEVEL], size[t, ROOT] = baseline[t] + floor, np.sqrt(baseline[t] + floor)
        size[t, SLOPE] = (baseline[after] - baseline[before]) / (after - before)
    return size


@kernel
def signals(error: Floats, size: Floats, scatter: float, step: int, memory: int) -> Floats:
    """For each row, the regression's 11 inputs, from the `memory` rows up to it.

    They are: three running means of the relative error; the last relative error, and its negative part; the last two
    standardised errors; the last one clipped, and its running mean; how far the pattern has slid in time; and the
    running mean of large shortfalls. `scatter` is the usual error over the root of the baseline.
    """
    keep = np.exp(-step / HOUR / FADING_HOURS)
    dropped = keep**memory
    gain = (1 - keep) / (1 - dropped)
    found, terms, means = np.zeros((len(error), len(SIZED_BY))), np.zeros((len(error), 6)), np.zeros((len(keep), 6))
    before = 0.0
    for t in range(len(error)):
        level, root, slope = size[t, LEVEL], size[t, ROOT], size[t, SLOPE]
        miss, relative_slope = (0.0, 0.0) if np.isnan(error[t]) else (error[t], slope / level)
        standard = miss / root
        clipped, shortfall = (
            min(max(standard, -scatter), scatter),
            min(miss + SHORTFALL_DEVIATIONS * scatter * root, 0.0),
        )
        terms[t] = miss, level, clipped, miss * relative_slope, slope * relative_slope, shortfall
        for f in range(len(keep)):
            for k in range(6):
                forgotten = dropped[f] * terms[t - memory, k] if t >= memory else 0.0
                means[f, k] = keep[f] * means[f, k] + gain[f] * (terms[t, k] - forgotten)
            found[t, f] = means[f, 0] / means[f, 1]
        share, mean_clipped, timing = miss / level, means[1, 2], means[1, 3] / (means[1, 4] + 1)
        found[t, 3:] = share, min(share, 0.0), standard, before, clipped, mean_clipped, timing, means[2, 5]
        before = standard
    return found


class NextHours(Frozen):
    coefficients: tuple[tuple[Grid, ...], ...]
    """By series, fitted horizon, time of day and signal."""
    floor: tuple[float, ...]
    scatter: tuple[float, ...]
    largest: Grid
    """By series and signal: as far from 0 as the history went."""
    share: float
    """Its weight beside the Gaussian process, which grows with the history."""

    @cached_property
    def _arrays(self) -> tuple[Floats, Floats, Floats, Floats]:
        return np.array(self.coefficients), np.array(self.floor), np.array(self.scatter), np.array(self.largest)

    def correction(self, mean: Floats, baseline: Floats, counts: Floats, second_of_day: Ints, step: int) -> Floats:
        """What to add to `mean`, which is the process's forecast of the rows of `baseline` that follow `counts`."""
        between, beyond = _spreading(step, len(mean))
        differences = _differences(*self._arrays, mean, baseline, counts, second_of_day, step, between)
        return np.asarray(self.share * np.dot(beyond, differences))


@kernel
def _differences(
    coefficients: Floats,
    floor: Floats,
    scatter: Floats,
    largest: Floats,
    mean: Floats,
    baseline: Floats,
    counts: Floats,
    second_of_day: Ints,
    step: int,
    between: Floats,
) -> Floats:
    """The regression's forecast less `mean`, for each step within the reach."""
    past, differences = len(counts), np.zeros((len(between), len(floor)))
    for r in range(len(floor)):
        size = sizes(baseline[:, r].copy(), floor[r])
        now = signals(counts[:, r] - baseline[:past, r], size, scatter[r], step, past)[-1]
        # A regression knows nothing of a day that is odder than any that it has seen.
        familiar = min(max(2 - np.max(np.abs(now) / largest[r]), 0.0), 1.0)
        for t in range(len(between)):
            time, forecast = second_of_day[past + t] * coefficients.shape[2] // DAY, baseline[past + t, r]
            for h in range(between.shape[1]):
                for k in range(len(now)):
                    forecast += between[t, h] * coefficients[r, h, time, k] * now[k] * size[past + t, SIZED_BY[k]]
            differences[t, r] = familiar * (forecast - mean[t, r])
    return differences


@cache
def _spreading(step: int, steps: int) -> tuple[Floats, Floats]:
    """From the fitted horizons to each step within the reach, and from those to all the steps."""
    fitted = horizons(step)
    near = min(steps, int(fitted[-1]))
    between = interpolation_matrix(np.arange(1, near + 1), fitted)
    beyond = np.eye(steps, near)
    beyond[near:, -1] = np.exp(-np.arange(1, steps - near + 1) * step / FADING)
    return between, beyond
