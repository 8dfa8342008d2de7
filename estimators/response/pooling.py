"""The posterior of a message's hourly rates, drawn directly.

    rate(hour) = overall × (1 + variation × pattern(hour))

The pattern is a Gaussian process round the clock, so an hour with few messages borrows from its neighbours,
and with no overall response every hour is near zero. Given the other two it is normal, as the evidence is, so it
integrates out. That leaves a density in two dimensions, which a grid holds. Every draw is independent.

Hours with a quiet receiving roadway are measured best, and would speak for the busy ones. So the pattern is of two
kinds, which the evidence weighs: in one, it also rises or falls with that roadway's load.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from estimators.domain.vocabulary import Roadway
from estimators.response.likelihood import Likelihood
from estimators.response.prior import (
    HOURLY_VARIATION,
    LOAD_CHANCE,
    PRIOR_SPREADS,
    PUBLISHED_RATES,
    VARIATION_SHAPE,
    hourly_patterns,
)
from estimators.support.arrays import Floats

DRAWS = 8000
RATE_CELLS, ZOOMS = 120, 3
VARIATIONS = np.arange(0.02, 3, 0.04)
"""The middles of the cells. The prior gives more than 3 a chance of one in 10¹³."""
NEGLIGIBLE = 15
"""A log density this far below the peak."""


@dataclass(frozen=True)
class _Measurements:
    """The evidence as 24 independent measurements with unit noise, each of one component of the pattern."""

    values: Floats
    loadings: Floats
    """What an overall rate of 1 adds to each."""
    gains: Floats
    """What its own component adds to each."""
    components: Floats
    """By component and hour."""

    @classmethod
    def of(cls, likelihood: Likelihood, patterns: Floats) -> Self:
        strengths, directions = np.linalg.eigh(likelihood.information)
        roots = np.sqrt(np.maximum(strengths, 1e-6))
        whitening = roots[:, None] * directions.T
        rotation, gains, components = np.linalg.svd(whitening @ patterns)
        values = rotation.T @ (directions.T @ likelihood.score / roots)
        return cls(values, rotation.T @ whitening.sum(axis=1), gains, components @ patterns.T)

    def log_posterior(self, overall: Floats, sending: Roadway) -> Floats:
        """By overall rate and variation, up to a constant."""
        variance = 1 + (np.outer(overall, VARIATIONS)[..., None] * self.gains) ** 2
        misses = (self.values - np.outer(overall, self.loadings))[:, None]
        likelihood = -(misses**2 / variance + np.log(variance)).sum(axis=-1) / 2
        rate_prior = -(((overall - PUBLISHED_RATES[sending.column]) / PRIOR_SPREADS[sending.column]) ** 2) / 2
        variation_prior = (VARIATION_SHAPE - 1) * np.log(VARIATIONS) - VARIATIONS * VARIATION_SHAPE / HOURLY_VARIATION
        return np.asarray(likelihood + rate_prior[:, None] + variation_prior)

    def draw_rates(self, overall: Floats, variation: Floats, rng: np.random.Generator) -> Floats:
        """By draw and hour, given a column of each."""
        size = overall * variation
        precision = 1 + (size * self.gains) ** 2
        centre = size * self.gains * (self.values - overall * self.loadings) / precision
        amounts = centre + rng.normal(size=precision.shape) / np.sqrt(precision)
        return np.asarray(overall + size * (amounts @ self.components))


def draw_hourly_rates(likelihood: Likelihood, mix: Floats, load: Floats, sending: Roadway, seed: int = 0) -> Floats:
    """By draw and hour.

    `mix` is each hour's share of the drivers who saw the message, and `load` the receiving roadway's demand as a share
    of its busiest hour's.
    """
    kinds = [_Measurements.of(likelihood, patterns) for patterns in (hourly_patterns(mix), hourly_patterns(mix, load))]
    rng, log_chances = np.random.default_rng(seed), np.log([1 - LOAD_CHANCE, LOAD_CHANCE])
    low, high = -1.0, 1.0
    for _ in range(ZOOMS):  # the grid closes in on the rates that are plausible
        rates, cell = np.linspace(low, high, RATE_CELLS, retstep=True)
        density = np.stack([measured.log_posterior(rates, sending) for measured in kinds], axis=-1) + log_chances
        plausible = rates[density.max(axis=(1, 2)) > density.max() - NEGLIGIBLE]
        low, high = plausible[0] - cell, plausible[-1] + cell
    chosen = rng.choice(density.size, (DRAWS, 1), p=special.softmax(density).ravel())
    rows, columns, by_load = np.unravel_index(chosen, density.shape)
    overall = rates[rows] + cell * rng.uniform(-0.5, 0.5, rows.shape)
    plain, sloped = (measured.draw_rates(overall, VARIATIONS[columns], rng) for measured in kinds)
    return np.where(by_load, sloped, plain)
