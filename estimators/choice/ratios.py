"""Expressions over a model's parameters, such as a value of time, with their intervals.

Intervals come from draws of the estimates (Krinsky and Robb). A ratio whose divisor may be zero is unbounded, and its
`low` and `high` are None. With a lognormal coefficient, `median`, `median_low` and `median_high` describe someone with
the median coefficients, and `mean` is over people. A normal coefficient stands for its mean.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from estimators.choice.expressions import Expression, Values, parse
from estimators.choice.results import Covariance, Ratio
from estimators.choice.specification import require_known
from estimators.choice.structure import Term
from estimators.errors import InputError
from estimators.support.arrays import Floats
from estimators.support.estimate import Estimate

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
    """The intervals are from draws of the estimates (Krinsky and Robb), so they are lopsided where they should be."""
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
    points, masses = hermegauss(NODES[len(signs)])
    nodes = np.array(list(product(range(len(points)), repeat=len(signs))))
    count = min(DRAWS, MAX_EVALUATIONS // len(nodes) // 2)
    drawn = _draws([*expression.names, *spreads], values, covariance, robust, count)
    for name, places in zip(signs, nodes.T, strict=True):
        drawn[name] = drawn[name] + drawn[f"{name}_sd"] * points[places]
    mean, mean_low, mean_high = summary(drawn, (masses / masses.sum())[nodes].prod(axis=1))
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
