"""Coefficients that differ between people: random tastes, error components, and attitudes.

Arrays here are by person, then by coefficient, attitude or dimension, then by node.
"""

from collections.abc import Sequence

import numpy as np

from estimators.choice.nodes import POINTS, Nodes
from estimators.choice.structure import Structure
from estimators.support.arrays import Floats


def inner(left: Floats, right: Floats) -> Floats:
    """Each person's sum over nodes of a product."""
    return np.asarray(np.vecdot(left, right))


class Mixture:
    """The dimensions of the integral are the attitudes, and then the random terms."""

    def __init__(self, structure: Structure) -> None:
        self.structure = structure
        self.place = {name: place for place, name in enumerate(structure.names)}
        self.varying = [k for k, term in enumerate(structure.terms) if term.varies]
        self.steady = np.array([not term.varies for term in structure.terms], float)
        self.equations = [[self.place[name] for name in one.parameters] for one in structure.attitudes]
        random = [k for k in self.varying if structure.terms[k].latent is None]
        self.spread = {k: self.place[name] for k, name in zip(random, structure.spread_names, strict=True)}
        self.dimension = {k: dimension for dimension, k in enumerate(random, start=len(self.equations))}

    def nodes(self, people: int, draws: int, adapted: bool = False) -> Nodes:
        dimensions = len(self.equations) + len(self.dimension)
        if not self.dimension and dimensions in POINTS:
            return Nodes.quadrature(dimensions, adapted)
        return Nodes.draws(dimensions, people, draws)

    def attitudes(self, parameters: Floats, causes: Sequence[Floats], normal: Floats) -> list[Floats]:
        return [
            (parameters[places[:-1]] @ own)[:, None] + parameters[places[-1]] * normal[:, dimension]
            for dimension, (places, own) in enumerate(zip(self.equations, causes, strict=True))
        ]

    def coefficients(self, parameters: Floats, attitudes: list[Floats], normal: Floats) -> Floats:
        """The varying coefficients, and last a row of ones that carries the rest of the utility."""
        coefficients = np.ones((len(normal), len(self.varying) + 1, normal.shape[2]))
        for row, k in enumerate(self.varying):
            term = self.structure.terms[k]
            if term.latent is not None:
                coefficients[:, row] = parameters[k] * attitudes[term.latent]
                continue
            value = parameters[self.spread[k]] * normal[:, self.dimension[k]]
            value += 0 if term.is_error_component else parameters[k]
            coefficients[:, row] = term.sign * np.exp(value) if term.sign else value
        return coefficients

    def score_tastes(self, scores: Floats, by_coefficient: Floats, coefficients: Floats, normal: Floats) -> None:
        """The chain rule from the random coefficients to their means and spreads."""
        for row, k in enumerate(self.varying):
            term = self.structure.terms[k]
            if term.latent is None:
                slope = by_coefficient[:, row] * coefficients[:, row] if term.sign else by_coefficient[:, row]
                scores[k] = slope.sum(axis=1)
                scores[self.spread[k]] = inner(slope, normal[:, self.dimension[k]])

    def score_attitudes(
        self, scores: Floats, parameters: Floats, by_coefficient: Floats, attitudes: list[Floats]
    ) -> list[Floats]:
        """The chain rule to the attitudes' coefficients in the utilities. Gives the derivatives by the attitudes."""
        by_attitude = [np.zeros_like(attitude) for attitude in attitudes]
        for row, k in enumerate(self.varying):
            if (latent := self.structure.terms[k].latent) is not None:
                scores[k] = inner(by_coefficient[:, row], attitudes[latent])
                by_attitude[latent] += parameters[k] * by_coefficient[:, row]
        return by_attitude

    def score_causes(self, scores: Floats, by_attitude: list[Floats], causes: Sequence[Floats], normal: Floats) -> None:
        for dimension, (places, slope, own) in enumerate(zip(self.equations, by_attitude, causes, strict=True)):
            scores[places[:-1]] = own * slope.sum(axis=1)
            scores[places[-1]] = inner(slope, normal[:, dimension])
