"""Why a fit cannot be trusted, with the parameters at fault named."""

from collections.abc import Collection, Sequence

import numpy as np

from estimators.choice.design import Design
from estimators.choice.logit import blocks
from estimators.choice.optimiser import Optimum, standardised
from estimators.choice.structure import Structure
from estimators.errors import FitError
from estimators.support.arrays import Floats
from estimators.support.words import listed

MAX_SCALE = 1000


class UnidentifiedError(FitError):
    """The data cannot settle the parameters in `names`."""

    def __init__(self, names: Sequence[str], cause: str) -> None:
        super().__init__(names, cause)
        self.names, self.cause = list(names), cause

    def __str__(self) -> str:
        return f"{listed(self.names)} {'is' if len(self.names) == 1 else 'are'} not identified: {self.cause}"


def _involved(names: Sequence[str], directions: Floats) -> list[str]:
    sizes = np.linalg.norm(directions, axis=1)
    return [name for name, size in zip(names, sizes, strict=True) if size > 0.05 * sizes.max()]


def require_variation(names: Sequence[str], variation: Floats, sizes: Floats) -> None:
    """`variation` is the information with all utilities 0, and `sizes` each term's sum of squares."""
    if not np.isfinite(sizes).all():
        raise FitError(f"{names[int(np.argmin(np.isfinite(sizes)))]} multiplies numbers too large to compute with.")
    if idle := [name for name, own, size in zip(names, np.diag(variation), sizes, strict=True) if own <= 1e-12 * size]:
        raise UnidentifiedError(
            idle,
            "only differences in utility matter, and the expression never differs between the available "
            "alternatives. Check it, leave it out of one alternative, or put the parameter in [fixed].",
        )
    values, vectors, _ = standardised(variation)
    if (values < 1e-10).any():
        raise UnidentifiedError(
            _involved(names, vectors[:, values < 1e-10]),
            "a change in one can be undone by the others. Remove one or put it in [fixed]. "
            "Among constants, one alternative must have none.",
        )


def require_distinct_spreads(structure: Structure, design: Design, fixed: Collection[str]) -> None:
    """Walker's rank condition: each normal error must add its own pattern to the covariance of a person's
    differences in utility. Otherwise the noise of the draws alone would tell them apart."""
    random = (k for k, term in enumerate(structure.terms) if term.distribution or term.is_error_component)
    spreads = zip(random, structure.spread_names, strict=True)
    free = {k: name for k, name in spreads if name not in fixed and not structure.terms[k].sign}
    if not free:
        return
    person = np.arange(len(design)) if design.person is None else design.person
    products = np.zeros((design.people, len(free), len(free)))
    for rows in blocks(len(design), len(design.available) * len(structure.terms)):
        terms, available = design.dense(len(structure.terms), rows)[:, list(free)], design.available[:, None, rows]
        contrasts = ((terms - terms.sum(axis=0) / available.sum(axis=0)) * available).T
        np.add.at(products, person[rows], contrasts @ contrasts.mT)
    cause = "they add the same variance to the differences in utility. Remove one or put it in [fixed]."
    values, vectors, _ = standardised((products**2).sum(axis=0))
    if (flat := values < 1e-10).any():
        names = _involved(list(free.values()), vectors[:, flat])
        raise UnidentifiedError(names, cause if names[1:] else "it adds the same to every available alternative.")


def require_reference_sample(structure: Structure, design: Design, fixed: Collection[str]) -> None:
    """A scale is measured against other choices, unless a fixed coefficient gives utility its unit."""
    has_unit = any(term.name in fixed for term in structure.terms)
    for name, applies in zip(structure.sample_scales, design.scaled, strict=True):
        if name not in fixed and (not applies.any() or (applies.all() and not has_unit)):
            cause = f"its condition holds for {'every' if applies.any() else 'no'} choice, so there is nothing to "
            raise UnidentifiedError([name], f"{cause}compare. Check the condition and `keep`, or put it in [fixed].")


def require_overlap(names: Sequence[str], variation: Floats, optimum: Optimum) -> None:
    """Where a term predicts choices perfectly the likelihood has no maximum, and its curvature fades away."""
    values, vectors, units = standardised(variation)
    whitening = vectors / np.sqrt(values)
    if not np.isfinite(optimum.curvature).all():
        return
    left, directions = np.linalg.eigh(whitening.T @ (optimum.curvature / np.outer(units, units)) @ whitening)
    if (left < 1e-8).any():
        raise UnidentifiedError(
            _involved(names, whitening @ directions[:, left < 1e-8]),
            "some choices are predicted perfectly, so the fit would not converge short of infinity. This happens "
            "when an alternative is never chosen, or a group always chooses alike. Remove the term or fix it.",
        )


def require_convergence(names: Sequence[str], optimum: Optimum) -> None:
    if optimum.converged:
        return
    if not np.isfinite(optimum.evaluation.value):
        raise FitError("The fit did not converge: the data are impossible at the values in [start] and [fixed].")
    steepest = int(np.argmax(np.abs(optimum.evaluation.gradient) / standardised(optimum.evaluation.outer_product)[2]))
    raise FitError(
        f"The fit did not converge in {optimum.iterations} iterations; {names[steepest]} was still moving, at "
        f"{optimum.point[steepest]:.4g}. Simplify the model, or give values in [start] or [fixed]."
    )


def require_maximum(structure: Structure, names: Sequence[str], optimum: Optimum) -> None:
    for name, value in zip(names, optimum.point, strict=True):
        if name in structure.multiplier_names and not 1 / MAX_SCALE < value < MAX_SCALE:
            cause = "it runs off to " + ("infinity" if value > 1 else "zero")
            cure = "Remove the nest or fix its scale" if name in structure.scale_names else "Remove it or fix it"
            raise UnidentifiedError([name], f"{cause}, so the fit does not converge. {cure}.")
    here = optimum.evaluation
    if np.isfinite(here.outer_product).all():
        idle = np.diag(here.outer_product) <= 1e-20
        if idle.any():
            cause = "the likelihood does not change with it. Remove it or put it in [fixed]."
            raise UnidentifiedError([name for name, flat in zip(names, idle, strict=True) if flat], cause)
        _require_curvature(names, here.outer_product, 1e-11)
    require_convergence(names, optimum)
    if here.information is not None:
        _require_curvature(names, here.information, 1e-8)


def _require_curvature(names: Sequence[str], curvature: Floats, least: float) -> None:
    values, vectors, _ = standardised(np.nan_to_num(curvature))
    flat = (values < least) | (len(names) > 0 and not np.isfinite(curvature).all())
    if flat.any():
        cause = "other values fit these data as well. Remove one or put it in [fixed]."
        raise UnidentifiedError(_involved(names, vectors[:, flat]), cause)
