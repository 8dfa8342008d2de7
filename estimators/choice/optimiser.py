"""Maximum likelihood for every model: Newton's method where the curvature is known, and BFGS where it is not."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from estimators.support.arrays import Floats

MAX_ITERATIONS = 400
TOLERANCE = 1e-9
"""The search stops once g′H⁻¹g, the squared distance to the maximum in standard errors, is below this."""


@dataclass(frozen=True)
class Evaluation:
    value: float
    scores: Floats
    """By parameter and independent observation, weighted."""
    information: Floats | None = None
    """The negative Hessian."""

    @cached_property
    def gradient(self) -> Floats:
        return np.asarray(self.scores.sum(axis=1))

    @cached_property
    def outer_product(self) -> Floats:
        return self.scores @ self.scores.T


Likelihood = Callable[[Floats], Evaluation]


@dataclass(frozen=True)
class Optimum:
    point: Floats
    evaluation: Evaluation
    iterations: int
    converged: bool
    curvature: Floats
    """The information, or BFGS's approximation to it."""


def standardised(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """The eigenvalues and eigenvectors with each parameter's unit taken out, and those units."""
    units = np.sqrt(np.abs(np.diag(matrix)))
    units[units < 1e-150] = 1
    values, vectors = np.linalg.eigh(matrix / np.outer(units, units))
    return values, vectors, units


def _newton_step(curvature: Floats, gradient: Floats) -> Floats:
    """Newton's step, turned uphill along any direction in which the surface is not concave."""
    values, vectors, units = standardised(curvature)
    return np.asarray(vectors @ (vectors.T @ (gradient / units) / np.maximum(np.abs(values), 1e-11)) / units)


def _line_search(
    likelihood: Likelihood, point: Floats, here: Evaluation, step: Floats
) -> tuple[Floats, Evaluation] | None:
    rounding = 1e-13 * abs(here.value)
    for _ in range(40):
        there = likelihood(point + step)
        if there.value >= here.value + 1e-4 * (here.gradient @ step) - rounding and np.isfinite(there.gradient).all():
            return step, there
        step = step / 3
    return None


def _bfgs_update(curvature: Floats, step: Floats, fall: Floats) -> Floats:
    """The BFGS update, with Powell's damping to keep it positive definite."""
    expected = curvature @ step
    curvature_along = step @ expected
    if curvature_along <= 0:
        return curvature
    if step @ fall < 0.2 * curvature_along:
        fall = expected + (fall - expected) * 0.8 * curvature_along / (curvature_along - step @ fall)
    return np.asarray(curvature - np.outer(expected, expected) / curvature_along + np.outer(fall, fall) / (step @ fall))


@np.errstate(all="ignore")
def maximise(
    likelihood: Likelihood,
    point: Floats,
    tolerance: float = TOLERANCE,
    curvature: Floats | None = None,
    first: Evaluation | None = None,
    limit: int | None = None,
) -> Optimum:
    """A likelihood is NaN or −inf where its parameters are impossible, and the search backs away from there."""
    here = first or likelihood(point)
    if curvature is None:
        curvature = here.outer_product if here.information is None else here.information
    limit = limit or MAX_ITERATIONS
    for iteration in range(limit + 1):
        curvature = curvature if here.information is None else here.information
        if not (np.isfinite(here.value) and np.isfinite(curvature).all()):
            break
        step = _newton_step(curvature, here.gradient)
        if here.gradient @ step < tolerance:
            return Optimum(point, here, iteration, True, curvature)
        if iteration == limit or (advance := _line_search(likelihood, point, here, step)) is None:
            break
        step, there = advance
        if there.information is None:
            curvature = _bfgs_update(curvature, step, here.gradient - there.gradient)
        point, here = point + step, there
    return Optimum(point, here, iteration, False, curvature)


@np.errstate(all="ignore")
def with_information(likelihood: Likelihood, point: Floats, here: Evaluation, steps: Floats) -> Evaluation:
    """Adds the curvature, from differences of the exact gradient."""
    falls = np.array([here.gradient - likelihood(point + step).gradient for step in np.diag(steps)]) / steps[:, None]
    return replace(here, information=(falls + falls.T) / 2)
