"""Some rows of a data frame as arrays, with the means to say where a bad value stands."""

import math
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from estimators.choice.expressions import TYPOGRAPHY, Expression, parse
from estimators.errors import InputError
from estimators.support.arrays import Bools, Floats, Ints
from estimators.support.documents import did_you_mean

_TRUTHS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


def label(value: object) -> str:
    """What makes two codes the same: 3, 3.0 and "3" are one, and so are "Taxi" and " taxi"."""
    text = " ".join(unicodedata.normalize("NFKC", str(value)).translate(TYPOGRAPHY).casefold().split())
    return text.removesuffix(".0") if text.removesuffix(".0").lstrip("-").isdigit() else text


def _as_number(value: Any) -> float | None:
    try:
        return None if math.isinf(number := float(value)) else number
    except (TypeError, ValueError):
        return _TRUTHS.get(label(value)) if label(value) else math.nan


@dataclass(frozen=True)
class Columns:
    frame: pd.DataFrame
    variables: Mapping[str, str] = field(default_factory=dict)
    given: Mapping[str, float] = field(default_factory=dict)
    """Names that stand for one number in every row."""
    rows: Ints | None = None
    """Positions in the frame; None for all of it."""
    nudge: tuple[str, float] | None = None
    """A column and a factor to multiply it by."""
    _read: dict[str, Floats] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.frame if self.rows is None else self.rows)

    def take(self, rows: Ints) -> Self:
        return replace(self, rows=rows if self.rows is None else self.rows[rows])

    @property
    def unnudged(self) -> Self:
        return replace(self, nudge=None) if self.nudge else self

    @property
    def index(self) -> "pd.Index[Any]":
        return self.frame.index if self.rows is None else self.frame.index[self.rows]

    @property
    def source(self) -> str:
        return str(self.frame.attrs.get("source", "the data"))

    def _title(self, name: str) -> str:
        """A column's name, with the table that it was joined from, since that is where to correct it."""
        source, joined = self.frame.attrs.get("joined", ("", ()))
        return f"{name} (from {source})" if name in joined else name

    def fault(self, faulty: Bools, cause: str) -> InputError:
        """An error at the first faulty row. A frame read from a file is indexed by line."""
        word = "line" if self.frame.index.name == "line" else "row"
        count = int(faulty.sum())
        others = f" ({count - 1:,} more {word}{'s are' if count > 2 else ' is'} like it.)" if count > 1 else ""
        return InputError(f"{self.source}, {word} {self.index[int(faulty.argmax())]}: {cause}{others}")

    def _cells(self, name: str) -> "pd.Series[Any]":
        if name not in self.frame.columns:
            known = [*map(str, self.frame.columns), *self.variables]
            raise InputError(f"There is no column {name!r} in {self.source}.{did_you_mean(name, known)}")
        cells = self.frame[name]
        if cells.ndim > 1:
            raise InputError(f"Several columns of {self.source} are named {name!r}. Rename all but one.")
        return cells

    def _own(self, values: Any) -> Any:
        return values if self.rows is None else values[self.rows]

    def distinct(self, name: str) -> tuple[Ints, list[Any]]:
        """Each row's place among the column's distinct values, −1 for a blank, and those values."""
        computed = name in self.variables or name in self.given
        cells = self.each(parse(f"`{name}`")) if computed else self._own(self._cells(name).array)
        codes, values = pd.factorize(cells)
        return codes, values.tolist()

    def labels(self, name: str) -> tuple[Ints, list[str]]:
        """Like `distinct`, with different spellings of one code brought together."""
        codes, values = self.distinct(name)
        places: dict[str, int] = {}
        merged = [places.setdefault(text, len(places)) if text else -1 for text in map(label, values)]
        return np.array([*merged, -1])[codes], list(places)

    def identities(self, name: str) -> Ints:
        """Which rows belong together, numbered in order of first appearance."""
        is_numeric = name in self.frame.columns and self._cells(name).dtype.kind in "iuf"
        codes = (self.distinct(name) if is_numeric else self.labels(name))[0]
        if (codes < 0).any():
            raise self.fault(codes < 0, f"{name} is blank.")
        return codes

    def groups(self, names: Sequence[str]) -> Ints:
        """A number for each row, shared by the rows that have the same codes, or blanks, in all these columns."""
        group = np.zeros(len(self), np.int64)
        for name in names:
            group = pd.factorize(group * (len(self) + 1) + self.labels(name)[0] + 1)[0]
        return group

    def among(self, name: str, words: Sequence[str]) -> Floats:
        codes, found = self.labels(name)
        wanted = set(map(label, words))
        return np.array([*(text in wanted for text in found), math.nan])[codes]

    def numbers(self, name: str) -> Floats:
        if name not in self._read:
            values = self._convert(name)
            self._read[name] = values * self.nudge[1] if self.nudge and self.nudge[0] == name else values
        return self._read[name]

    def _convert(self, name: str) -> Floats:
        if name in self.given:
            return np.array(self.given[name])
        if name in self.variables:
            return parse(self.variables[name])(self)
        cells = self._cells(name)
        if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "biuf":
            return np.asarray(self._own(cells.to_numpy()), float)
        codes, values = self.distinct(name)
        numbers = [*map(_as_number, values), math.nan]
        if None in numbers:
            faulty = np.array([number is None for number in numbers])[codes]
            raise self.fault(
                faulty, f"{str(values[codes[faulty.argmax()]])[:60]!r} in {self._title(name)} is not a number."
            )
        return np.array(numbers)[codes]

    def each(self, expression: Expression) -> Floats:
        values = expression(self)
        return values if values.ndim else np.full(len(self), values)

    def known(self, expression: Expression, what: str, needed: Bools | None = None) -> Floats:
        """The expression's values, which must be numbers in every row that needs one."""
        values = self.each(expression)
        faulty = ~np.isfinite(values)
        if needed is not None:
            faulty &= needed
        if faulty.any():
            row = self.take(np.flatnonzero(faulty)[:1])
            blank = [name for name in row._sources(expression) if row.labels(name)[0][0] < 0]
            cause = (
                f"{self._title(blank[0])} is blank"
                if blank
                else "it divides by zero or takes an impossible logarithm or root"
            )
            raise self.fault(faulty, f"{what}, {expression.text!r}, has no value because {cause}.")
        return values

    def amounts(self, expression: Expression, what: str, needed: Bools | None = None) -> Floats:
        """Like `known`, but none may be negative, and a row that needs none gets 0."""
        values = self.known(expression, what, needed)
        values = values if needed is None else np.where(needed, values, 0)
        if (values < 0).any():
            raise self.fault(values < 0, f"{what}, {expression.text!r}, is negative.")
        return values

    def _sources(self, expression: Expression) -> list[str]:
        return [name for name in sources(expression.names, self.variables) if name not in self.given]


def sources(names: Sequence[str], variables: Mapping[str, str]) -> list[str]:
    """The columns behind these names. A variable uses only those defined before it."""
    needed = dict.fromkeys(names)
    for name in reversed(list(variables)):
        if name in needed:
            del needed[name]
            needed |= dict.fromkeys(parse(variables[name]).names)
    return list(needed)


def evaluate(expression: str, frame: pd.DataFrame) -> Floats:
    """An expression's value in each row of a frame, NaN where a cell that it needs is blank."""
    try:
        return Columns(frame).each(parse(expression))
    except ValueError as error:
        raise InputError(str(error)) from None
