"""How counts stray from their baseline: a Gaussian process, so that the last hours inform the next.

There are three kinds of stray. The level scales with the baseline, lasts for hours, and is partly shared between
the roadways, since a busy day is busy on both. Clumps scale with its square root and pass quickly: the chance
timing of single cars, and a late flight whose passengers are missing now and extra soon after. Lateness
scales with its slope: on a day of delays, the whole pattern slides.
"""

from functools import cached_property, lru_cache

import numpy as np
from scipy.linalg import blas

from estimators.arrays import Floats, Ints
from estimators.documents import Frozen
from estimators.vocabulary import HOUR

ODD_DEVIATIONS = 2.5
LEVEL_FADING_HOURS = np.array([0.7, 1.8, 5, 48])

Grid = tuple[tuple[float, ...], ...]


def as_grid(array: Floats) -> Grid:
    return tuple(map(tuple, array.round(7).tolist()))


def level_shapes(hours: Floats) -> Floats:
    """The correlation of each part of the level across so many hours, along a new last axis."""
    return np.asarray(np.exp(-hours[..., None] / LEVEL_FADING_HOURS))


def clump_shapes(hours: Floats) -> Floats:
    rebounds = [np.exp(-hours / fading) * np.cos(1.5 * hours / fading) for fading in (0.35, 0.7)]
    return np.stack([hours == 0, np.exp(-hours / 0.4), np.exp(-hours / 1.2), *rebounds], axis=-1)


def lateness_shapes(hours: Floats) -> Floats:
    return np.asarray(np.exp(-hours[..., None] / np.array([2, 12])))


SHAPES = level_shapes, clump_shapes, lateness_shapes


def sizes(baseline: Floats, floor: Floats) -> Floats:
    """Vehicles per unit of level, of clump and of lateness. The floor lets an empty night stray too."""
    scaled = np.zeros((3, *baseline.shape))
    scaled[0], scaled[1] = baseline + floor, np.sqrt(baseline + 1)
    scaled[2, 1:-1] = (baseline[2:] - baseline[:-2]) / 2
    if len(baseline) > 2:
        scaled[2, 0], scaled[2, -1] = scaled[2, 1], scaled[2, -2]
    return scaled


class Wander(Frozen):
    step: int
    level: tuple[Grid, ...]
    """For each of `level_shapes`, its covariance between the series."""
    clumps: Grid
    """For each of `clump_shapes`, its variance in each series. Poisson counts have 1 for the first."""
    lateness: Grid
    """For each of `lateness_shapes`, its variance in each series, in steps."""
    floor: tuple[float, ...]
    spread: Grid
    """By local time of day and series: a factor on every kind."""

    @cached_property
    def _arrays(self) -> tuple[Floats, Floats]:
        return np.array(self.spread), np.array(self.floor)

    def scales(self, baseline: Floats, second_of_day: Ints) -> Floats:
        spread, floor = self._arrays
        return np.asarray(sizes(baseline, floor) * spread[second_of_day // self.step])

    def condition(self, baseline: Floats, second_of_day: Ints, counts: Floats, doubt: Floats) -> tuple[Floats, Floats]:
        """The mean and covariance of the rows of `baseline` that follow `counts`. `doubt` is a count's variance."""
        scales = self.scales(baseline, second_of_day).reshape(len(SHAPES), -1)
        kinds = _covariances(self.step, self.level, self.clumps, self.lateness, len(baseline))
        covariance = np.einsum("kij,ki,kj->ij", kinds, scales, scales)
        stray, past = (counts - baseline[: len(counts)]).ravel(), counts.size
        # An unknown count is one that is doubted without limit.
        unknown = np.isnan(stray)
        self._allow_for_odd_day(covariance, baseline, counts)
        covariance.flat[: past * (baseline.size + 1) : baseline.size + 1] += np.where(unknown, 1e18, doubt.ravel())
        root = np.linalg.cholesky(covariance)
        news = blas.dtrsv(root[:past, :past].T, np.where(unknown, 0, stray), trans=1)
        mean = baseline[len(counts) :] + (root[past:, :past] @ news).reshape(-1, baseline.shape[1])
        return np.maximum(mean, 0), root[past:, past:] @ root[past:, past:].T

    def _allow_for_odd_day(self, covariance: Floats, baseline: Floats, counts: Floats) -> None:
        """Where the last hours are far outside the usual scatter, lets the whole level be that far off."""
        known, series = np.isfinite(counts), baseline.shape[1]
        expected = (baseline[: len(counts)] * known).sum(axis=0) + 1
        excess = (np.where(known, counts, 0).sum(axis=0) + 1) / expected - 1
        for r, (_, level, clumps, _) in enumerate(self.simplified):
            if (odd := min(excess[r] ** 2, 1) - ODD_DEVIATIONS**2 * (level + clumps / expected[r])) > 0:
                covariance[r::series, r::series] += odd * np.outer(baseline[:, r], baseline[:, r])

    @cached_property
    def simplified(self) -> list[list[float]]:
        """By series, for a filter: one level's share kept per step, and the variance of each kind."""
        now, later = level_shapes(np.array([0.0, 1.0])) @ np.diagonal(self.level, axis1=1, axis2=2)
        keep = (later / now) ** (self.step / HOUR)
        return list(np.column_stack([keep, now, np.sum(self.clumps, axis=0), np.sum(self.lateness, axis=0)]).tolist())


@lru_cache(maxsize=256)
def _covariances(step: int, level: tuple[Grid, ...], clumps: Grid, lateness: Grid, steps: int) -> Floats:
    """Of each kind. Rows and columns run over the series within each step."""
    hours = np.abs(np.arange(steps)[:, None] - np.arange(steps)) * step / HOUR
    parts = np.array(level), *(np.array([np.diag(variances) for variances in kind]) for kind in (clumps, lateness))
    kinds = [np.einsum("tuk,krs->trus", shapes(hours), part) for shapes, part in zip(SHAPES, parts, strict=True)]
    return np.reshape(kinds, (len(SHAPES), steps * len(clumps[0]), -1))
