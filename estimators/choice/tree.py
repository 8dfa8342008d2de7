"""The nests as a tree. Nodes are numbered alternatives first, then each nest after its members, the root last.

A nest n with scale μ has the value W(n) = log Σ exp(μ W(c)) / μ over its members c, and passes the share
q(c) = exp(μ (W(c) − W(n))) to each. The root's μ is 1, so a tree with no nests is the multinomial logit.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np

from estimators.support.arrays import Bools, Floats


@dataclass(frozen=True)
class Ascent:
    """By node. Where a node has nothing available, its share is 0 and its value is not to be used."""

    values: list[Floats]
    shares: list[Floats]
    gaps: list[Floats]
    """W(c) − W(n), which is log q(c) / μ."""


@dataclass(frozen=True)
class Tree:
    alternatives: int
    nests: tuple[str, ...]
    members: tuple[tuple[int, ...], ...]
    """The nodes under each nest, and last those under the root."""

    @classmethod
    def of(cls, alternatives: Sequence[str], nests: Mapping[str, Sequence[str]]) -> Self:
        nodes = list(alternatives)
        while waiting := [name for name in nests if name not in nodes]:
            nodes += [name for name in waiting if set(nests[name]) <= set(nodes)]
        ordered = nodes[len(alternatives) :]
        top = [node for node in nodes if not any(node in members for members in nests.values())]
        groups = [*(nests[name] for name in ordered), top]
        return cls(len(alternatives), tuple(ordered), tuple(tuple(map(nodes.index, group)) for group in groups))

    def upwards(self, scales: Floats) -> list[tuple[int, float, tuple[int, ...]]]:
        """Each nest's node, scale and members."""
        nodes = range(self.alternatives, self.alternatives + len(self.members))
        return list(zip(nodes, [*scales.tolist(), 1.0], self.members, strict=True))

    def downwards(self, scales: Floats) -> Iterator[tuple[int, float, int]]:
        """Each nest's node and scale, with one member at a time."""
        return ((nest, scale, member) for nest, scale, members in self.upwards(scales)[::-1] for member in members)

    def spread(self, marks: Bools) -> list[Bools]:
        """For every node, whether any alternative under it is marked."""
        nodes = list(marks)
        for members in self.members:
            nodes.append(reduce(np.logical_or, (nodes[member] for member in members)))
        return nodes

    def ascend(self, utilities: Floats, available: Bools, scales: Floats) -> Ascent:
        """The first axis is the alternative."""
        values, present = list(utilities), self.spread(available)
        shares, gaps = ([np.ones(())] * len(present) for _ in range(2))
        for nest, scale, members in self.upwards(scales):
            offered = [np.where(present[member], values[member], -np.inf) for member in members]
            best = np.where(present[nest], reduce(np.maximum, offered), 0)
            powers = [np.exp(scale * (value - best)) for value in offered]
            total = reduce(np.add, powers) + ~present[nest]
            values.append(best + np.log(total) / scale)
            for member, power in zip(members, powers, strict=True):
                shares[member], gaps[member] = power / total, values[member] - values[nest]
        return Ascent(values, shares, gaps)

    def probabilities(self, ascent: Ascent, scales: Floats) -> Floats:
        reached = list(ascent.shares)
        for nest, _, member in self.downwards(scales):
            reached[member] = reached[nest] * ascent.shares[member]
        return np.array(reached[: self.alternatives])

    def descend(self, ascent: Ascent, path: list[Bools], scales: Floats) -> tuple[Floats, list[Floats], list[Floats]]:
        """The log probability of the marked path, and its derivatives by each node's value and each nest's scale."""
        own = [0.0] * self.alternatives + scales.tolist()
        log_probability = np.zeros(ascent.values[-1].shape)
        by_value = [np.full((), -1.0)] * len(path)
        by_scale = [np.zeros(())] * len(self.members)
        for nest, scale, member in self.downwards(scales):
            passed, place = by_value[nest] * ascent.shares[member], nest - self.alternatives
            log_probability += scale * path[member] * ascent.gaps[member]
            by_value[member] = (scale - own[member]) * path[member] + passed
            if place < len(self.nests):
                by_scale[place] = by_scale[place] + (path[member] + passed / scale) * ascent.gaps[member]
        return log_probability, by_value, by_scale[:-1]

    def utilities_behind(self, shares: Floats, scales: Floats) -> Floats:
        """Utilities that give exactly these shares, which is what pivoting starts from."""
        totals = list(shares)
        for members in self.members:
            totals.append(sum(totals[member] for member in members))
        values = np.zeros(len(totals))
        for nest, scale, member in self.downwards(scales):
            if totals[member] > 0:
                values[member] = values[nest] + np.log(totals[member] / totals[nest]) / scale
        return values[: self.alternatives]
