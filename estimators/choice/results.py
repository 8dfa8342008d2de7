"""What a fitted model reports."""

import math
from typing import Self

import numpy as np
from pydantic import Field

from estimators.errors import InputError
from estimators.support.arrays import Floats
from estimators.support.documents import Frozen
from estimators.support.words import counted

SIGNIFICANCE = 0.05


def dropped_caution(count: int) -> list[str]:
    cause = "because `keep` removes the alternative that was chosen"
    return [f"Left out {counted(count, 'choice')}, {cause}."] if count else []


class Parameter(Frozen):
    """One that was fixed, stated or calibrated has no standard errors."""

    estimate: float
    std_error: float | None = None
    robust_std_error: float | None = None
    tested_against: float = 0
    """The value at which it makes no difference, which for a scale is 1."""

    @property
    def t(self) -> float | None:
        """With the robust error."""
        return (self.estimate - self.tested_against) / self.robust_std_error if self.robust_std_error else None

    @property
    def p_value(self) -> float | None:
        return None if self.t is None else math.erfc(abs(self.t) / math.sqrt(2))


class Ratio(Frozen):
    """`low` and `high` bound a central 90% interval. They are None where the data do not bound it."""

    mean: float
    """At the point estimates. With a lognormal coefficient, it is the mean over people."""
    low: float | None
    high: float | None
    median: float | None = None
    """Only with a lognormal coefficient: the ratio for someone whose coefficients are the median ones."""
    median_low: float | None = None
    median_high: float | None = None


class Covariance(Frozen):
    names: tuple[str, ...] = ()
    classical: list[list[float]] = Field(default_factory=list)
    robust: list[list[float]] = Field(default_factory=list)
    """The sandwich estimator, clustered by person in a panel."""

    def matrix(self, robust: bool) -> Floats:
        return np.reshape(self.robust if robust else self.classical, (len(self.names),) * 2)

    def without(self, dropped: set[str]) -> Self:
        kept = [place for place, name in enumerate(self.names) if name not in dropped]
        classical, robust = (self.matrix(kind)[np.ix_(kept, kept)].tolist() for kind in (False, True))
        return type(self)(names=tuple(self.names[place] for place in kept), classical=classical, robust=robust)


class Statistics(Frozen):
    observations: int
    people: int
    free_parameters: int
    iterations: int
    log_likelihood: float
    choice_log_likelihood: float
    """The log-likelihood of the choices alone, which differs only where there are indicators."""
    null_log_likelihood: float
    """With equal shares among the available alternatives."""
    constants_log_likelihood: float
    dropped_choices: int = 0
    """Left out because `keep` removed the alternative that was chosen."""

    @property
    def rho_squared(self) -> float:
        return 1 - self.choice_log_likelihood / self.null_log_likelihood

    @property
    def adjusted_rho_squared(self) -> float:
        return self.rho_squared + self.free_parameters / self.null_log_likelihood

    @property
    def aic(self) -> float:
        return 2 * self.free_parameters - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        return self.free_parameters * math.log(self.observations) - 2 * self.log_likelihood


class RatioTest(Frozen):
    """A likelihood-ratio test, or any other statistic that is χ² if the restriction holds."""

    statistic: float
    degrees_of_freedom: int
    p_value: float

    @classmethod
    def of(cls, statistic: float, degrees_of_freedom: int) -> Self:
        statistic = max(statistic, 0.0)
        return cls(
            statistic=statistic,
            degrees_of_freedom=degrees_of_freedom,
            p_value=_chi_squared_tail(statistic, degrees_of_freedom),
        )

    @classmethod
    def between(cls, first: Statistics, second: Statistics) -> Self:
        small, large = sorted((first, second), key=lambda one: one.free_parameters)
        if small.observations != large.observations or not math.isclose(
            small.null_log_likelihood, large.null_log_likelihood
        ):
            raise InputError("A likelihood-ratio test needs both models fitted on the same choices and weights.")
        gain = large.log_likelihood - small.log_likelihood
        if small.free_parameters == large.free_parameters or gain < -0.5:
            raise InputError("Neither model is a restriction of the other, so compare their AIC or BIC instead.")
        return cls.of(2 * gain, large.free_parameters - small.free_parameters)


def _chi_squared_tail(statistic: float, degrees: int) -> float:
    """A finite sum for whole degrees of freedom. Importing SciPy for it would take longer than most fits."""
    if statistic == 0 or degrees == 0:
        return 1.0
    half, odd = statistic / 2, degrees % 2
    powers = (step + odd / 2 for step in range(degrees // 2))
    series = sum(math.exp(power * math.log(half) - half - math.lgamma(power + 1)) for power in powers)
    return min(odd * math.erfc(math.sqrt(half)) + series, 1.0)


class ShareCheck(Frozen):
    observed: float
    predicted: float
    z: float
    """Their difference in standard errors of the observed share."""


class Validation(Frozen):
    observations: int
    log_likelihood: float
    """The log-likelihood of the choices alone, without any indicators."""
    null_log_likelihood: float
    constants_log_likelihood: float
    hit_rate: float
    """The share of choices in which the likeliest alternative was taken."""
    shares: dict[str, ShareCheck]
    segments: dict[str, dict[str, ShareCheck]]
    dropped_choices: int = 0

    @property
    def rho_squared(self) -> float:
        return 1 - self.log_likelihood / self.null_log_likelihood

    @property
    def is_worse_than_constants(self) -> bool:
        """Whether it is worse by more than constants gain by chance, from being fitted to this very sample."""
        gain = self.constants_log_likelihood - self.log_likelihood
        return RatioTest.of(2 * gain, len(self.shares) - 1).p_value < SIGNIFICANCE
