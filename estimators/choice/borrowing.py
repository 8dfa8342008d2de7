"""Fitting a model from elsewhere to a local sample, which need not hold any answers about attitudes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from estimators.choice.design import Design
from estimators.choice.estimation import Restriction, estimate, selection, solve
from estimators.choice.fitting import as_model
from estimators.choice.model import ChoiceModel
from estimators.choice.results import Covariance, Parameter
from estimators.choice.structure import Structure, with_constants
from estimators.errors import FitError, InputError
from estimators.support.arrays import Floats

SCALE = "the scale"
MAX_SCALE_ERROR = 100
"""A standard error beyond this means that the borrowed utilities put every local choice in order."""


@dataclass(frozen=True)
class Update:
    model: ChoiceModel
    scale: Parameter
    """What the borrowed utilities are multiplied by. Below 1, they explain less here than they did at home."""
    unchosen: tuple[str, ...]
    """Alternatives that no one in the local sample chose. They keep their borrowed constants."""


class Scaling:
    """How each parameter changes when every utility is multiplied by one number."""

    def __init__(self, structure: Structure, names: list[str]) -> None:
        linear = {term.name for term in structure.terms if not term.sign}
        linear |= {f"{term.name}_sd" for term in structure.terms if term.distribution and not term.sign}
        self.linear = np.isin(names, list(linear))
        self.logarithmic = np.isin(names, [term.name for term in structure.terms if term.sign])

    def factors(self, scale: float) -> Floats:
        return np.where(self.linear, scale, 1.0)

    def __call__(self, values: Floats, scale: float) -> tuple[Floats, Floats]:
        """The scaled values, and their derivatives by the scale."""
        shift, slope = (np.log(scale), 1 / scale) if self.logarithmic.any() else (0, 0)
        return values * self.factors(scale) + shift * self.logarithmic, values * self.linear + slope * self.logarithmic


def update(model: ChoiceModel, frame: pd.DataFrame) -> Update:
    """Keeps the borrowed trade-offs, and estimates only the constants and one scale, which a small sample can do."""
    model = model.sampled_with({})
    design = Design.observed(model.structure, model.specification, frame)
    counts = design.marks @ design.weight
    specification, constants, base = with_constants(model.specification, counts)
    anchor = base if counts[base] else int(counts.argmax())
    free = [name for place, name in constants.items() if counts[place] and place != anchor]
    structure = Structure.of(specification).without_indicators
    design, names = Design.observed(structure, specification, frame), structure.names
    borrowed = structure.vector(dict.fromkeys(constants.values(), 0.0) | model.values)
    scaling, local = Scaling(structure, names), selection(names, free)
    kept = ~np.isin(names, free)

    def expand(point: Floats) -> tuple[Floats, Floats]:
        values, slopes = scaling(borrowed, point[0])
        return values * kept + local @ point[1:], np.column_stack([slopes * kept, local])

    restriction = Restriction([SCALE, *free], expand)
    solution = solve([(structure, design)], restriction, model.values | {SCALE: 1})
    error, robust_error = (float(np.sqrt(matrix[0, 0])) for matrix in (solution.covariance, solution.robust_covariance))
    scale = Parameter(estimate=solution.free[SCALE], std_error=error, robust_std_error=robust_error)
    if scale.estimate <= 0:
        raise FitError(
            f"The borrowed utilities would need a scale of {scale.estimate:.2f}: local travellers choose against "
            "them. Check that both samples use the same units and codes."
        )
    if (scale.std_error or 0) > MAX_SCALE_ERROR * max(scale.estimate, 1):
        raise FitError("The local sample is too small to give a scale: the borrowed model predicts all of it.")
    # The result is uncertain through the local estimates and, independently, through the borrowed ones.
    by_local = expand(restriction.point(solution.free))[1]
    by_borrowed = selection(names, model.covariance.names) * (scaling.factors(scale.estimate) * kept)[:, None]
    classical, robust = (
        (by_local @ own @ by_local.T + by_borrowed @ model.covariance.matrix(kind) @ by_borrowed.T).tolist()
        for kind, own in ((False, solution.covariance), (True, solution.robust_covariance))
    )
    certain = {name for name in names if name not in free and name not in model.covariance.names}
    covariance = Covariance(names=tuple(names), classical=classical, robust=robust).without(certain)
    updated = as_model(specification, structure, design, solution, "borrowed, with local constants and scale")
    unchosen = tuple(name for name, count in zip(model.alternatives, counts, strict=True) if not count)
    return Update(updated.model_copy(update={"covariance": covariance}), scale, unchosen)


def refit_choices(model: ChoiceModel, frame: pd.DataFrame) -> ChoiceModel:
    """Estimates the utilities afresh while the attitudes keep their borrowed structural equations.

    The standard errors take those equations as known.
    """
    structure, specification = model.structure, model.sampled_with({}).specification
    if not structure.attitudes:
        raise InputError("This model has no latent variable, so it has no structural equation to borrow.")
    design = Design.observed(structure, specification, frame)
    held = specification.fixed | {name: model.values[name] for name in structure.structural_names}
    solution = estimate(structure, design, held, model.values)
    origin = "fitted under a borrowed structural equation"
    return as_model(specification, structure, design, solution, origin)
