"""Where a standard normal integrand is evaluated. The same call always gives the same nodes.

Up to three attitudes are integrated by adaptive quadrature. More, or any with random coefficients, use draws.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import count, islice, product
from typing import Self

import numpy as np
import scipy

from estimators.support.arrays import Floats, Ints

MAX_POOL = 2**21
"""Draws held at once. Past that, people take turns with the same sets, so memory does not grow with the sample."""

POINTS = {1: 48, 2: 18, 3: 10}
ADAPTED_POINTS = {1: 21, 2: 9, 3: 6}
"""For each dimension of a Gauss–Hermite rule, by the number of dimensions."""


@dataclass(frozen=True)
class Nodes:
    sets: Floats
    """By set, dimension and node."""
    log_weights: Floats
    """By set and node."""

    @classmethod
    def draws(cls, dimensions: int, people: int, draws: int) -> Self:
        """Each person has a stretch of their own of a scrambled Halton sequence.

        The draws are spread wider than the normal and weighted back. People with extreme tastes tell most about
        a spread, and plain draws leave their likelihood to the one or two that fall far enough out.
        """
        sets = max(min(people, MAX_POOL // (dimensions * draws)), 1)
        normal = np.array([_halton(base, sets * draws).reshape(sets, draws) for base in _primes(dimensions)])
        standard, widening = scipy.special.ndtri(normal, out=normal).transpose(1, 0, 2), 1 + 0.6 / dimensions
        log_weights = (1 - widening**2) / 2 * (standard**2).sum(axis=1)
        return cls(widening * standard, log_weights - np.log(np.exp(log_weights).sum(axis=1, keepdims=True)))

    @classmethod
    def quadrature(cls, dimensions: int, adapted: bool) -> Self:
        points, weights = gauss_hermite((ADAPTED_POINTS if adapted else POINTS)[dimensions], dimensions)
        return cls(points[None], np.log(weights).sum(axis=0)[None])

    def __len__(self) -> int:
        return self.log_weights.size // len(self.sets)

    def of(self, people: Ints) -> tuple[Floats, Floats]:
        """Their nodes, and those nodes' log weights."""
        return self.sets[people % len(self.sets)], self.log_weights[people % len(self.sets)]


def gauss_hermite(order: int, dimensions: int) -> tuple[Floats, Floats]:
    """A product rule for standard normals, by dimension and node. A node's weight is the product of its column."""
    points, weights = np.polynomial.hermite_e.hermegauss(order)
    grid = np.array(list(product(range(order), repeat=dimensions))).T
    return points[grid], (weights / weights.sum())[grid]


@lru_cache
def _primes(how_many: int) -> list[int]:
    return list(islice((n for n in count(2) if all(n % divisor for divisor in range(2, int(n**0.5) + 1))), how_many))


def _halton(base: int, length: int) -> Floats:
    """Permuting each digit keeps the points evenly spread, and breaks the lockstep between large bases."""
    random = np.random.default_rng(base)
    points, width = np.zeros(1), 1.0
    while len(points) < length:
        width /= base
        digits = random.permutation(base)[: -(-length // len(points))]
        points = (width * digits[:, None] + points).ravel()
    return points[:length] + width / 2
