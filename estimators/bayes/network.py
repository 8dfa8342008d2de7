"""A discrete Bayesian network as people type it, with exact inference by variable elimination."""

import math
from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import product
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import BeforeValidator, Field, NonNegativeFloat, field_validator, model_validator

from estimators.errors import InputError
from estimators.support.arrays import Floats
from estimators.support.documents import Document, did_you_mean
from estimators.support.names import as_word
from estimators.support.toml_writer import toml_text

MAX_NODES = 50
MAX_CELLS = 2**22
"""The most cells in any table that inference builds on its way."""
ROUNDING = 0.011
"""How far a typed row may be from adding up to 1, as three thirds written 0.33 are."""


Word = Annotated[str, BeforeValidator(as_word), Field(pattern=r"^[\w+]+$", max_length=60)]


class Node(Document):
    states: tuple[Word, ...] = Field(min_length=1, max_length=50)
    parents: tuple[Word, ...] = Field((), max_length=10)
    source: str = "assumed"
    chances: dict[str, tuple[NonNegativeFloat, ...]]
    """A row for each combination of the parents' states, which its key lists with commas."""

    @property
    def assumed(self) -> bool:
        return self.source.strip(" .").casefold() in ("assumed", "")

    @field_validator("chances", mode="before")
    @classmethod
    def _tidy_keys(cls, typed: Any) -> Any:
        if not isinstance(typed, dict):
            return {"": typed}
        rows = {", ".join(map(as_word, key.split(","))): row for key, row in typed.items()}
        if len(rows) < len(typed):
            raise ValueError("a row stands twice")
        return rows

    @model_validator(mode="after")
    def _check_rows(self) -> Self:
        if len(set(self.states)) < len(self.states) or len(set(self.parents)) < len(self.parents):
            raise ValueError("a state or a parent is named twice")
        for key, row in self.chances.items():
            which = f"the row {key!r}" if key else "the row"
            if len(row) != len(self.states):
                raise ValueError(f"{which} needs a chance for each of {', '.join(self.states)}")
            if abs(sum(row) - 1) > ROUNDING:
                raise ValueError(f"{which} adds up to {sum(row):g}, not 1")
        return self


class _Factor(NamedTuple):
    axes: tuple[int, ...]
    values: Floats


class Network(Document):
    format: Literal[1] = 1
    nodes: dict[Word, Node] = Field(min_length=1, max_length=MAX_NODES)

    @model_validator(mode="after")
    def _check_graph(self) -> Self:
        for name, node in self.nodes.items():
            for parent in node.parents:
                if parent not in self.nodes:
                    raise ValueError(f"nodes.{name}: there is no parent {parent!r}.{did_you_mean(parent, self.nodes)}")
            rows = math.prod(self.shape(name)[:-1])
            if rows > len(node.chances) + 1000:
                raise ValueError(f"nodes.{name}: its parents call for {rows:,} rows, and it has {len(node.chances)}")
            keys = self._keys(name)
            if unknown := node.chances.keys() - set(keys):
                raise ValueError(f"nodes.{name}: the row {min(unknown)!r} should name states like {keys[0]!r}")
            if missing := set(keys) - node.chances.keys():
                raise ValueError(f"nodes.{name}: the row {min(missing)!r} is missing")
        try:
            TopologicalSorter({name: node.parents for name, node in self.nodes.items()}).prepare()
        except CycleError as error:
            raise ValueError(f"a node cannot be its own ancestor: {' → '.join(error.args[1])}") from None
        return self

    def _keys(self, name: str) -> list[str]:
        return [", ".join(states) for states in product(*(self.nodes[p].states for p in self.nodes[name].parents))]

    def family(self, name: str) -> tuple[str, ...]:
        return *self.nodes[name].parents, name

    def shape(self, name: str) -> tuple[int, ...]:
        return tuple(len(self.nodes[member].states) for member in self.family(name))

    def table(self, name: str) -> Floats:
        """An axis for each parent, then one for the node's own states."""
        rows = np.array([self.nodes[name].chances[key] for key in self._keys(name)])
        table: Floats = rows / rows.sum(axis=1, keepdims=True)
        return table.reshape(self.shape(name))

    def with_table(self, name: str, table: Floats, source: str) -> Self:
        rows = dict(zip(self._keys(name), map(tuple, table.reshape(-1, table.shape[-1]).tolist()), strict=True))
        node = self.nodes[name].model_copy(update={"chances": rows, "source": source})
        return self.model_copy(update={"nodes": self.nodes | {name: node}})

    def find_node(self, typed: str) -> str:
        name: str = as_word(typed)
        if name not in self.nodes:
            raise InputError(
                f"There is no node {typed!r}, only {', '.join(self.nodes)}.{did_you_mean(name, self.nodes)}"
            )
        return name

    def find_state(self, name: str, typed: str) -> int:
        states = self.nodes[name].states
        if as_word(typed) not in states:
            raise InputError(f"{name} is one of {', '.join(states)}, not {typed!r}.{did_you_mean(typed, states)}")
        return states.index(as_word(typed))

    def ancestry(self, names: Sequence[str]) -> list[str]:
        """These nodes and their ancestors. No other node bears on a question about them."""
        found = list(dict.fromkeys(names))
        for name in found:
            found += [parent for parent in self.nodes[name].parents if parent not in found]
        return found

    def query(self, asked: Sequence[str], given: Mapping[str, str] | None = None) -> Floats:
        """The joint chances of the nodes asked for, with an axis for each, given the states of any others."""
        asked = [self.find_node(name) for name in asked]
        if len(set(asked)) < len(asked):
            raise InputError("A node is asked for twice.")
        known = [(self.find_node(name), state) for name, state in (given or {}).items()]
        axis = {name: i for i, name in enumerate(self.ancestry([*asked, *(name for name, _ in known)]))}
        sizes = [len(self.nodes[name].states) for name in axis]
        factors = [_Factor(tuple(axis[member] for member in self.family(name)), self.table(name)) for name in axis]
        for name, state in known:
            factors.append(_Factor((axis[name],), np.eye(sizes[axis[name]])[self.find_state(name, state)]))
        joint = _eliminate(factors, sizes, kept=len(asked))
        if not joint.any():
            raise InputError("The network gives no chance at all to what is given.")
        return joint / float(joint.sum())

    def as_toml(self) -> str:
        return toml_text({"format": self.format, "nodes": {name: _as_typed(node) for name, node in self.nodes.items()}})


def _as_typed(node: Node) -> dict[str, object]:
    chances = {key: [float(f"{chance:.4g}") for chance in row] for key, row in node.chances.items()}
    own = {"source": node.source, "states": node.states}
    return own | ({"parents": node.parents, "chances": chances} if node.parents else {"chances": chances[""]})


def _eliminate(factors: list[_Factor], sizes: list[int], kept: int) -> Floats:
    """Sums out all but the first `kept` axes, each time the one that makes the smallest table."""

    def neighbours(axis: int) -> set[int]:
        return {other for factor in factors if axis in factor.axes for other in factor.axes}

    remaining = list(range(kept, len(sizes)))
    while remaining:
        axis = min(remaining, key=lambda axis: math.prod(sizes[other] for other in neighbours(axis)))
        remaining.remove(axis)
        axes, values = _multiply([factor for factor in factors if axis in factor.axes], sizes)
        factors = [factor for factor in factors if axis not in factor.axes]
        factors.append(_Factor(tuple(other for other in axes if other != axis), values.sum(axes.index(axis))))
    return _multiply(factors, sizes).values


def _multiply(factors: list[_Factor], sizes: list[int]) -> _Factor:
    axes = tuple(sorted({axis for factor in factors for axis in factor.axes}))
    shape = [sizes[axis] for axis in axes]
    if math.prod(shape) > MAX_CELLS:
        raise InputError(f"That question needs a table of over {MAX_CELLS:,} chances. Ask about fewer nodes.")
    values = np.ones(shape)
    for factor in factors:
        in_order = factor.values.transpose(np.argsort(factor.axes))
        values *= in_order.reshape([sizes[axis] if axis in factor.axes else 1 for axis in axes])
    return _Factor(axes, values)
