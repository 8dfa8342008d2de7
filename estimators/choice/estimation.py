"""From a design to estimates and their covariance, by the same steps for every kind of model.

A multinomial logit is always fitted first. It is concave, so it converges from zeros; it shows which parameters the
data cannot identify; and it starts every richer model close to its maximum.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from estimators.choice.design import Design
from estimators.choice.diagnosis import (
    require_convergence,
    require_distinct_spreads,
    require_maximum,
    require_overlap,
    require_reference_sample,
    require_variation,
)
from estimators.choice.integrated import Integrated
from estimators.choice.logit import Multinomial, Nested, Scaled
from estimators.choice.measurement import starting_values
from estimators.choice.optimiser import Evaluation, Likelihood, Optimum, maximise, standardised, with_information
from estimators.choice.structure import Structure
from estimators.errors import FitError
from estimators.support.arrays import Floats

FIRST_DRAWS = 48
"""Enough to get near the maximum at a fraction of the cost."""
MAX_ADAPTATIONS = 20


Sample = tuple[Structure, Design]


def selection(names: Sequence[str], chosen: Sequence[str]) -> Floats:
    """The matrix that puts the values of the chosen parameters in their places among `names`."""
    return np.asarray(np.equal.outer(np.array(names, str), np.array(chosen, str)), float)


@dataclass(frozen=True)
class Restriction:
    """The free parameters, and how all the model's parameters follow from them."""

    names: Sequence[str]
    expand: Callable[[Floats], tuple[Floats, Floats]]
    """Gives all the parameters, and their derivatives by the free ones."""

    @classmethod
    def fixing(cls, names: Sequence[str], fixed: Mapping[str, float]) -> Self:
        held = np.array([fixed.get(name, 0.0) for name in names])
        free_names = [name for name in names if name not in fixed]
        slopes = selection(names, free_names)
        return cls(free_names, lambda free: (held + slopes @ free, slopes))

    def on(self, likelihood: Likelihood) -> Likelihood:
        def restricted(free: Floats) -> Evaluation:
            parameters, slopes = self.expand(free)
            full = likelihood(parameters)
            if np.array_equal(slopes, np.eye(len(slopes))):
                return full
            information = None if full.information is None else slopes.T @ full.information @ slopes
            return Evaluation(full.value, slopes.T @ full.scores, information)

        return restricted

    def point(self, values: Mapping[str, float]) -> Floats:
        return np.array([values.get(name, 0.0) for name in self.names], float)


@dataclass(frozen=True)
class Solution:
    values: dict[str, float]
    """Every parameter's, free or not."""
    free: dict[str, float]
    covariance: Floats
    robust_covariance: Floats
    log_likelihood: float
    iterations: int


def estimate(structure: Structure, design: Design, fixed: Mapping[str, float], start: Mapping[str, float]) -> Solution:
    fixed = structure.normalisation(fixed) | dict(fixed)
    restriction = Restriction.fixing(structure.names, fixed)
    plain, optimum = _plain_logit(structure, design, fixed)
    if structure.is_closed_form and not structure.multiplier_names:
        return _solution([(structure, design)], restriction, optimum)
    require_distinct_spreads(structure, design, fixed)
    require_reference_sample(structure, design, fixed)
    values = _starting_values(structure, design, plain, fixed) | dict(start)
    return _with_positive_spreads(structure, solve([(structure, design)], restriction, values), fixed)


def solve(samples: Sequence[Sample], restriction: Restriction, start: Mapping[str, float]) -> Solution:
    """With several samples, the restriction gives one's parameters after another's, and the values are the last's."""
    structure = samples[0][0]
    if structure.is_closed_form:
        likelihood = _joint_likelihood(samples, [likelihood_of(*sample) for sample in samples])
        optimum = maximise(restriction.on(likelihood), restriction.point(start))
    else:
        optimum = _maximise_integrated(samples, restriction, restriction.point(start))
    require_maximum(structure, restriction.names, optimum)
    return _solution(samples, restriction, optimum)


def _by_sample(samples: Sequence[Sample], parameters: Floats) -> list[Floats]:
    return np.split(parameters, np.cumsum([len(structure.names) for structure, _ in samples])[:-1])


def _block_diagonal(parts: Sequence[Floats]) -> Floats:
    """SciPy has this, but importing it would take longer than most fits."""
    return np.block([[a if a is b else np.zeros((len(a), b.shape[1])) for b in parts] for a in parts])


def _joint_likelihood(samples: Sequence[Sample], likelihoods: Sequence[Likelihood]) -> Likelihood:
    def joint(parameters: Floats) -> Evaluation:
        parts = [likelihood(own) for likelihood, own in zip(likelihoods, _by_sample(samples, parameters), strict=True)]
        known = [part.information for part in parts if part.information is not None]
        information = _block_diagonal(known) if len(known) == len(parts) else None
        scores = _block_diagonal([part.scores for part in parts])
        return Evaluation(sum(part.value for part in parts), scores, information)

    return joint if len(samples) > 1 else likelihoods[0]


def likelihood_of(structure: Structure, design: Design) -> Likelihood:
    if not structure.is_closed_form:
        return Integrated(structure, design, structure.draws)
    terms = len(structure.terms)

    def plain(part: Design) -> Likelihood:
        return Nested(part, terms, structure.tree) if structure.tree.nests else Multinomial(part, terms)

    return Scaled(design, terms, plain) if structure.sample_scales else plain(design)


def _plain_logit(structure: Structure, design: Design, fixed: Mapping[str, float]) -> tuple[dict[str, float], Optimum]:
    names, held = [term.name for term in structure.terms], {}
    for term in structure.terms:
        if term.is_error_component or term.latent is not None:
            held[term.name] = 0.0
        elif term.name in fixed:
            held[term.name] = term.sign * float(np.exp(fixed[term.name])) if term.sign else fixed[term.name]
    restriction, likelihood = Restriction.fixing(names, held), Multinomial(design, len(names))
    at_zero, free = likelihood(np.zeros(len(names))), [name not in held for name in names]
    assert at_zero.information is not None
    variation = at_zero.information[np.ix_(free, free)]
    sizes = np.bincount(design.cell_term, np.vecdot(design.cells, design.cells), len(names))[free].astype(float)
    require_variation(restriction.names, variation, sizes)
    optimum = maximise(restriction.on(likelihood), restriction.point({}), first=None if held else at_zero)
    require_overlap(restriction.names, variation, optimum)
    require_convergence(restriction.names, optimum)
    return dict(zip(names, restriction.expand(optimum.point)[0].tolist(), strict=True)), optimum


def _starting_values(
    structure: Structure, design: Design, plain: dict[str, float], fixed: Mapping[str, float]
) -> dict[str, float]:
    values = plain | dict.fromkeys(structure.multiplier_names, 1.0)
    for k, term in enumerate(structure.terms):
        if term.is_error_component:
            values[term.name] = 1.0
        elif term.distribution:
            cells = design.cells[design.cell_term == k]
            one_util = 1 / (float(np.sqrt(np.mean(cells[cells != 0] ** 2))) if cells.any() else 1)
            values[f"{term.name}_sd"] = 0.7 if term.sign else max(abs(plain[term.name]), 0.5 * one_util)
            if term.sign:
                values[term.name] = float(np.log(max(term.sign * plain[term.name], 0.1 * one_util)))
            if term.sign * plain[term.name] < -0.5 * one_util and term.name not in fixed:
                other = "negative_lognormal" if term.sign > 0 else "lognormal"
                raise FitError(
                    f"{term.name} is {term.distribution}, which fixes its sign, but the data put it near "
                    f'{plain[term.name]:.3g}. Make it "{other}", or change the sign of its expression.'
                )
    if structure.attitudes:
        values |= starting_values(structure, design, fixed)
    return values


def _maximise_integrated(samples: Sequence[Sample], restriction: Restriction, point: Floats) -> Optimum:
    def measured(likelihood: Likelihood, optimum: Optimum) -> Evaluation:
        steps = 1e-4 / standardised(optimum.evaluation.outer_product)[2]
        return with_information(likelihood, optimum.point, optimum.evaluation, np.minimum(steps, 1e-4))

    structure, curvature, iterations = samples[0][0], None, 0
    if structure.spread_names and not structure.indicators and structure.draws >= 3 * FIRST_DRAWS:
        rough = restriction.on(_joint_likelihood(samples, [Integrated(*sample, FIRST_DRAWS) for sample in samples]))
        optimum = maximise(rough, point, tolerance=1e-2)
        if optimum.converged and (information := measured(rough, optimum).information) is not None:
            point, iterations = optimum.point, optimum.iterations
            curvature = information if (standardised(information)[0] > 0).all() else None
    integrals = [Integrated(*sample, structure.draws) for sample in samples]
    likelihood = restriction.on(_joint_likelihood(samples, integrals))
    for _ in range(MAX_ADAPTATIONS if structure.indicators else 0):
        for integral, own in zip(integrals, _by_sample(samples, restriction.expand(point)[0]), strict=True):
            integral.adapt(own)
        optimum = maximise(likelihood, point, tolerance=1e-2, curvature=curvature, limit=12)
        point, curvature, iterations = optimum.point, optimum.curvature, iterations + optimum.iterations
        if not optimum.iterations:
            break
    optimum = maximise(likelihood, point, tolerance=1e-6, curvature=curvature)
    evaluation = measured(likelihood, optimum) if optimum.converged and len(point) else optimum.evaluation
    return replace(optimum, evaluation=evaluation, iterations=iterations + optimum.iterations)


def _solution(samples: Sequence[Sample], restriction: Restriction, optimum: Optimum) -> Solution:
    here = optimum.evaluation
    values, vectors, units = standardised(optimum.curvature if here.information is None else here.information)
    covariance = (vectors / values) @ vectors.T / np.outer(units, units)
    structure, scores = samples[-1][0], here.scores
    people = [design.person for _, design in samples if design.person is not None]
    if people and structure.is_closed_form:
        person = np.concatenate([own * len(people) + place for place, own in enumerate(people)])
        scores = np.reshape([np.bincount(person, score) for score in scores], (-1, person.max() + 1))
    return Solution(
        dict(zip(structure.names, _by_sample(samples, restriction.expand(optimum.point)[0])[-1].tolist(), strict=True)),
        dict(zip(restriction.names, optimum.point.tolist(), strict=True)),
        covariance,
        covariance @ (scores @ scores.T) @ covariance,
        here.value,
        optimum.iterations,
    )


def _with_positive_spreads(structure: Structure, solution: Solution, fixed: Mapping[str, float]) -> Solution:
    """A normal error is symmetric, so the sign of its standard deviation means nothing."""
    spreads = {*structure.spread_names, *(one.parameters[-1] for one in structure.attitudes)} - fixed.keys()
    turned = {name: -value for name, value in solution.free.items() if name in spreads and value < 0}
    signs = np.array([-1.0 if name in turned else 1.0 for name in solution.free])
    return replace(
        solution,
        values=solution.values | turned,
        free=solution.free | turned,
        covariance=solution.covariance * np.outer(signs, signs),
        robust_covariance=solution.robust_covariance * np.outer(signs, signs),
    )
