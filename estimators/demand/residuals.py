"""Counts less their baseline, as a Gaussian process, so that the last hours inform the next.

The residual has three components, each a sum of stationary processes times a size that follows the baseline.

- The level scales with the baseline, lasts for hours, and is partly shared between the roadways, since a busy day is
  busy on both.
- Bursts scale with its square root and pass quickly: the chance timing of single cars, and a late flight whose
  passengers are missing now and extra soon after.
- Timing scales with its slope: on a day of delays, the whole pattern slides.

Each process has a fixed correlation in time, and only their variances are fitted. A forecast builds the covariance of
the past and the future together, and conditions on the past through one Cholesky factorisation.
"""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from pydantic import ConfigDict, Field
from scipy.linalg import blas

from estimators.domain.vocabulary import HOUR
from estimators.support.arrays import Bools, Floats, Ints
from estimators.support.compiled import kernel
from estimators.support.documents import Frozen

OUTLIER_DEVIATIONS = 2.5
"""A day whose total is this many standard deviations out is unlike those that were fitted."""
LEVEL_FADING_HOURS = np.array([0.7, 1.8, 5, 48])
"""From one bank of flights to a holiday weekend. A mix of these can follow any decay between."""
BURST_FADING_HOURS = (0.4, 1.2)
REBOUND_FADING_HOURS = (0.35, 0.7)
REBOUND_RADIANS = 1.5
"""How far a rebound's cosine turns in one fading time. It goes negative as those who were missing come."""
TIMING_FADING_HOURS = np.array([2, 12])
DRIFT_FADING_HOURS, DRIFT_SHARES = np.array([0.3, 2.5, 24]), np.array([0.1, 0.5, 0.4])
DRIFT_BETWEEN_SERIES = 0.5
"""How a holiday's drifting error is correlated in time, and between the roadways."""
VOLATILITY_FADING, VOLATILITY_PRIOR_STEPS, MOST_VOLATILITY = 3 * HOUR, 6, 16
"""How the last steps' squared errors, in variances, are averaged with the usual 1."""
UNKNOWN_VARIANCE = 1e18
"""A missing count is given this variance, so that it has no weight."""

Grid = tuple[tuple[float, ...], ...]


def as_grid(array: Floats) -> Grid:
    return tuple(map(tuple, array.round(7).tolist()))


def level_shapes(hours: Floats) -> Floats:
    """The correlation of each part of the level across so many hours, along a new last axis."""
    return np.asarray(np.exp(-hours[..., None] / LEVEL_FADING_HOURS))


def burst_shapes(hours: Floats) -> Floats:
    rebounds = [np.exp(-hours / fading) * np.cos(REBOUND_RADIANS * hours / fading) for fading in REBOUND_FADING_HOURS]
    return np.stack([hours == 0, *(np.exp(-hours / fading) for fading in BURST_FADING_HOURS), *rebounds], axis=-1)


def timing_shapes(hours: Floats) -> Floats:
    return np.asarray(np.exp(-hours[..., None] / TIMING_FADING_HOURS))


SHAPES = level_shapes, burst_shapes, timing_shapes


def sizes(baseline: Floats, floor: Floats) -> Floats:
    """Vehicles per unit of level, of burst and of timing. The floor gives an empty night a residual too."""
    scaled = np.zeros((3, *baseline.shape))
    scaled[0], scaled[1] = baseline + floor, np.sqrt(baseline + 1)
    scaled[2, 1:-1] = (baseline[2:] - baseline[:-2]) / 2
    if len(baseline) > 2:
        scaled[2, 0], scaled[2, -1] = scaled[2, 1], scaled[2, -2]
    return scaled


class FilterTerms(NamedTuple):
    """One series' process, cut down to what a particle filter can carry."""

    level_keep: float
    """The share of a single level that is kept each step."""
    level_variance: float
    burst_variance: float


class ResidualProcess(Frozen):
    """An alias is the name in the model's file."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    step: int
    level: tuple[Grid, ...]
    """For each of `level_shapes`, its covariance between the series."""
    bursts: Grid = Field(alias="clumps")
    """For each of `burst_shapes`, its variance in each series. Poisson counts have 1 for the first."""
    timing: Grid = Field(alias="lateness")
    """For each of `timing_shapes`, its variance in each series, in steps."""
    floor: tuple[float, ...]
    spread: Grid
    """By local time of day and series: a factor on every kind."""

    @cached_property
    def _arrays(self) -> tuple[Floats, Floats]:
        return np.array(self.spread), np.array(self.floor)

    @cached_property
    def _noise_variances(self) -> tuple[Floats, Floats]:
        return np.sum(self.bursts, axis=0), np.sum(self.timing, axis=0)

    def scales(self, baseline: Floats, second_of_day: Ints) -> Floats:
        spread, floor = self._arrays
        return np.asarray(sizes(baseline, floor) * spread[second_of_day // self.step])

    def noise(self, scales: Floats) -> Floats:
        """The variance of the bursts and the timing together, from `scales`."""
        burst_variance, timing_variance = self._noise_variances
        return np.asarray(burst_variance * scales[1] ** 2 + timing_variance * scales[2] ** 2)

    def scatter(self, baseline: Floats, second_of_day: Ints) -> Floats:
        """The variance of the bursts that last no time at all."""
        return np.asarray(self._arrays[0][second_of_day // self.step] ** 2 * (baseline + 1) * self.bursts[0])

    def condition(
        self,
        baseline: Floats,
        second_of_day: Ints,
        counts: Floats,
        count_variance: Floats,
        errors: Sequence[Floats],
        drifting: Floats | None = None,
    ) -> tuple[Floats, Floats]:
        """The mean and covariance of the rows of `baseline` that follow `counts`.

        Each of `errors` is one way in which the baseline may be wrong. `drifting` is the size of one that changes.
        """
        scales = self.scales(baseline, second_of_day).reshape(len(SHAPES), -1)
        kinds = _covariances(self.step, self.level, self.bursts, self.timing, len(baseline))
        covariance = _scaled_sum(kinds, scales)
        for error in errors:
            covariance += np.outer(error, error)
        if drifting is not None:
            covariance += np.outer(drifting, drifting) * _drift_correlation(self.step, *baseline.shape)
        residual, past = (counts - baseline[: len(counts)]).ravel(), counts.size
        unknown = np.isnan(residual)
        self._allow_for_outlying_day(covariance, baseline, counts)
        covariance.flat[: past * (baseline.size + 1) : baseline.size + 1] += np.where(
            unknown, UNKNOWN_VARIANCE, count_variance.ravel()
        )
        root = np.linalg.cholesky(covariance)
        innovation = blas.dtrsv(root[:past, :past].T, np.where(unknown, 0, residual), trans=1)
        mean = baseline[len(counts) :] + (root[past:, :past] @ innovation).reshape(-1, baseline.shape[1])
        spread = root[past:, past:] * _widening(innovation, unknown, self.step, *mean.shape)
        return np.maximum(mean, 0), spread @ spread.T

    def _allow_for_outlying_day(self, covariance: Floats, baseline: Floats, counts: Floats) -> None:
        """Where the last hours are far outside the usual scatter, lets the whole level be that far off."""
        for r, terms in enumerate(self.simplified):
            excess, expected = _excess(counts[:, r].copy(), baseline[:, r].copy())
            usual_variance, series = terms.level_variance + terms.burst_variance / expected, baseline.shape[1]
            if (odd := min(excess**2, 1) - OUTLIER_DEVIATIONS**2 * usual_variance) > 0:
                covariance[r::series, r::series] += odd * np.outer(baseline[:, r], baseline[:, r])

    @cached_property
    def simplified(self) -> list[FilterTerms]:
        """By series."""
        now, later = level_shapes(np.array([0.0, 1.0])) @ np.diagonal(self.level, axis1=1, axis2=2)
        keep = (later / now) ** (self.step / HOUR)
        terms = np.column_stack([keep, now, self._noise_variances[0]])
        return [FilterTerms(*row) for row in terms.tolist()]


@kernel
def _scaled_sum(kinds: Floats, scales: Floats) -> Floats:
    covariance = np.zeros(kinds.shape[1:])
    for k in range(len(kinds)):
        for i in range(len(covariance)):
            for j in range(len(covariance)):
                covariance[i, j] += scales[k, i] * kinds[k, i, j] * scales[k, j]
    return covariance


@kernel
def _excess(counts: Floats, baseline: Floats) -> tuple[float, float]:
    """How far the counts exceed the baseline, as a share, and the vehicles that were expected where there are
    counts."""
    counted, expected = 1.0, 1.0
    for t in range(len(counts)):
        if not np.isnan(counts[t]):
            counted, expected = counted + counts[t], expected + baseline[t]
    return counted / expected - 1, expected


@kernel
def _widening(innovation: Floats, unknown: Bools, step: int, steps: int, series: int) -> Floats:
    """A column of factors for the coming steps. Hours that were hard to forecast are followed by more of them."""
    factors, keep = np.empty((steps * series, 1)), np.exp(-step / VOLATILITY_FADING)
    for r in range(series):
        squares, weight = 0.0, 0.0
        for i in range(r, len(innovation), series):
            squares, weight = keep * squares, keep * weight
            if not unknown[i]:
                squares, weight = squares + min(innovation[i] ** 2, MOST_VOLATILITY), weight + 1
        factors[r::series] = np.sqrt(max((VOLATILITY_PRIOR_STEPS + squares) / (VOLATILITY_PRIOR_STEPS + weight), 1.0))
    return factors


def _hours_apart(step: int, steps: int) -> Floats:
    return np.asarray(np.abs(np.arange(steps)[:, None] - np.arange(steps)) * step / HOUR)


@lru_cache(maxsize=16)
def _drift_correlation(step: int, steps: int, series: int) -> Floats:
    hours = _hours_apart(step, steps)
    in_time = np.exp(-hours[..., None] / DRIFT_FADING_HOURS) @ DRIFT_SHARES
    return np.kron(in_time, np.where(np.eye(series), 1, DRIFT_BETWEEN_SERIES))


@lru_cache(maxsize=16)  # at a step of one minute each takes 9 MB, and a backtest makes one a night
def _covariances(step: int, level: tuple[Grid, ...], bursts: Grid, timing: Grid, steps: int) -> Floats:
    """The unscaled covariance of each component. Rows and columns run over the series within each step."""
    hours = _hours_apart(step, steps)
    parts = np.array(level), *(np.array([np.diag(variances) for variances in kind]) for kind in (bursts, timing))
    kinds = [np.einsum("tuk,krs->trus", shapes(hours), part) for shapes, part in zip(SHAPES, parts, strict=True)]
    return np.reshape(kinds, (len(SHAPES), steps * len(bursts[0]), -1))
