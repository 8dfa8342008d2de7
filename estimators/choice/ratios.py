"""Expressions over a model's parameters, such as a value of time, with their intervals.

Intervals come from draws of the estimates (Krinsky and Robb). A ratio whose divisor may be zero is unbounded, and its
`low` and `high` are None. With a lognormal coefficient, `median`, `median_low` and `median_high` describe someone with
the median coefficients, and `mean` is over people. A normal coefficient stands for its mean.
"""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from estimators.choice.expressions import Expression, Values, parse
from estimators.choice.nodes import gauss_hermite
from estimators.choice.results import Covariance, Ratio
from estimators.choice.structure import Term
from estimators.errors import InputError
from estimators.support.arrays import Floats
from estimators.support.estimate import Estimate
from estimators.support.names import require_known

DRAWS = 50_000
NODES = {1: 24, 2: 16, 3: 10, 4: 7}
"""Along each lognormal coefficient, by how many of them a ratio has."""
MAX_EVALUATIONS = 2_000_000


def parse_ratio(formula: str, parameters: Iterable[str]) -> Expression:
    try:
        expression = parse(formula)
    except ValueError as error:
        raise InputError(str(error)) from None
    require_known(repr(formula), expression.names, parameters, "a parameter", InputError)
    return expression


def estimate_ratio(
    expression: Expression, terms: Sequence[Term], values: Mapping[str, float], covariance: Covariance, robust: bool
) -> Ratio:
    signs = {term.name: term.sign for term in terms if term.sign and term.name in expression.names}

    def summary(drawn: dict[str, Floats], weights: Floats) -> tuple[float, float | None, float | None]:
        """Each array has a row for each draw, the estimates first, and a column for each node."""
        coefficients = Values(drawn | {name: sign * np.exp(drawn[name]) for name, sign in signs.items()})
        results = (np.atleast_2d(expression(coefficients)) * weights).sum(axis=1)
        if not np.isfinite(results).all():
            raise InputError(f"{expression.text!r} has no value at or near the estimates.")
        # Where a divisor may well be zero, the true interval is endless, however tidy the draws' quantiles look.
        divisors = (Estimate.of(np.ravel(divisor)) for divisor in expression.divisors(coefficients))
        if any(divisor.low <= 0 <= divisor.high for divisor in divisors):
            return results[0], None, None
        interval = Estimate.of(results)
        return results[0], interval.low, interval.high

    centre, low, high = summary(_draws(expression.names, values, covariance, robust, DRAWS), np.ones(1))
    spreads = [f"{name}_sd" for name in signs]
    # A formula that names a spread has dealt with the distribution in its own way.
    if not signs or not set(spreads).isdisjoint(expression.names):
        return Ratio(mean=centre, low=low, high=high)
    if len(signs) not in NODES:
        raise InputError(f"{expression.text!r} has more than the limit of {max(NODES)} lognormal coefficients.")
    points, weights = gauss_hermite(NODES[len(signs)], len(signs))
    count = min(DRAWS, MAX_EVALUATIONS // points.shape[1] // 2)
    drawn = _draws([*expression.names, *spreads], values, covariance, robust, count)
    for name, normal in zip(signs, points, strict=True):
        drawn[name] = drawn[name] + drawn[f"{name}_sd"] * normal
    mean, mean_low, mean_high = summary(drawn, weights.prod(axis=0))
    return Ratio(mean=mean, low=mean_low, high=mean_high, median=centre, median_low=low, median_high=high)


def _draws(
    names: Sequence[str], values: Mapping[str, float], covariance: Covariance, robust: bool, pairs: int
) -> dict[str, Floats]:
    covariance = covariance.without(values.keys() - set(names))
    spreads, directions = np.linalg.eigh(covariance.matrix(robust))
    normal = np.random.default_rng(0).standard_normal((len(spreads), pairs))
    errors = directions * np.sqrt(np.abs(spreads)) @ np.hstack([np.zeros((len(spreads), 1)), normal, -normal])
    drawn = {name: np.array([[values[name]]]) for name in names}
    return drawn | {name: drawn[name] + error[:, None] for name, error in zip(covariance.names, errors, strict=True)}
