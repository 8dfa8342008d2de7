"""The choice situations in a data frame, whether it has a row per choice or a row per alternative."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from estimators.choice.columns import Columns, label
from estimators.choice.expressions import Expression, parse
from estimators.choice.specification import Long, Specification
from estimators.errors import InputError
from estimators.support.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Situations:
    specification: Specification
    rows: Columns
    """Every row that is kept."""
    cases: Columns
    """One row for each situation."""
    options: tuple[Columns, ...]
    """For each alternative, the row that describes it in each situation."""
    listed: Bools
    """By alternative and situation: whether there is such a row."""
    dropped: int = 0
    """Cases left out because `keep` removed the row that was chosen."""

    @classmethod
    def of(cls, specification: Specification, frame: pd.DataFrame, choices: bool) -> Self:
        given = dict.fromkeys(specification.latent, 1.0)
        if not choices:
            given |= {name: math.nan for name in specification.choice_columns if name not in frame.columns}
        everything = Columns(frame, specification.variables, given)
        rows = _kept(everything, specification)
        if long := specification.long:
            needs_choice = choices or (specification.population_shares and given.keys() <= specification.latent.keys())
            rows, dropped = _with_choice_kept(everything, rows, specification) if needs_choice else (rows, 0)
            return replace(cls._of_long(specification, long, rows), dropped=dropped)
        count = len(specification.alternatives)
        return cls(specification, rows, rows, (rows,) * count, np.ones((count, len(rows)), bool))

    @classmethod
    def _of_long(cls, specification: Specification, long: Long, rows: Columns) -> Self:
        case = rows.identities(long.case[0])
        for name in long.case[1:]:
            case = pd.factorize(case * len(rows) + rows.identities(name))[0]
        alternative = _alternatives_in(rows, long.alternative, specification)
        places = np.full((len(specification.alternatives), case.max() + 1), -1)
        places[alternative, case] = np.arange(len(rows))
        if (twice := places[alternative, case] != np.arange(len(rows))).any():
            raise rows.fault(twice, f"this {' and '.join(long.case)} has another row for the same {long.alternative}.")
        first = np.where(places < 0, len(rows), places).min(axis=0)
        options = tuple(rows.take(np.where(own < 0, first, own)) for own in places)
        return cls(specification, rows, rows.take(first), options, places >= 0)

    def __len__(self) -> int:
        return len(self.cases)

    @property
    def has_choices(self) -> bool:
        return self.specification.choice is not None and self.rows.given.keys().isdisjoint(
            self.specification.choice_columns
        )

    @property
    def index(self) -> "pd.Index[Any]":
        if long := self.specification.long:
            keys = [name for name in long.case if name in self.cases.frame.columns]
            if keys and self.cases.rows is not None:
                return self.cases.frame[keys].iloc[self.cases.rows].set_index(keys).index
        return self.cases.index

    def nudged(self, column: str, factor: float, alternative: int | None) -> Self:
        """With a column multiplied by a factor, in one alternative's utility or everywhere."""
        options = tuple(
            replace(rows, nudge=(column, factor)) if alternative in (None, place) else rows
            for place, rows in enumerate(self.options)
        )
        cases = replace(self.cases, nudge=(column, factor)) if alternative is None else self.cases
        return replace(self, options=options, cases=cases)

    def of_case(self, expression: Expression, what: str) -> Floats:
        """A value that belongs to the traveller and not to an alternative."""
        values = self.cases.known(expression, what)
        if self.specification.long and not self.cases.nudge:
            for rows, listed in zip(self.options, self.listed, strict=True):
                own = rows.unnudged.each(expression)
                if (differs := listed & (own != values) & ~np.isnan(own)).any():
                    raise rows.fault(differs, f"{what}, {expression.text!r}, differs between the rows of one case.")
        return values

    def available(self) -> Bools:
        available = self.listed.copy()
        for place, (name, alternative) in enumerate(self.specification.alternatives.items()):
            rows, condition = self.options[place].unnudged, parse(alternative.available)
            values = rows.known(condition, f"the availability of {name}", self.listed[place])
            # Surveys often code "no answer" as -1, which must not pass for a yes.
            if (negative := (values < 0) & self.listed[place]).any():
                cause = f"the availability of {name}, {condition.text!r}, is {values[negative][0]:g}"
                raise rows.fault(negative, f"{cause}. Compare it with the code for yes, or leave it out with `keep`.")
            available[place] &= values != 0
        if (stranded := available.sum(axis=0) == 0).any():
            raise self.cases.fault(stranded, "no alternative is available.")
        return available

    def chosen(self, available: Bools) -> Ints:
        column = self.specification.choice
        if column is None:
            raise InputError("The specification needs `choice`, the column that says what was chosen.")
        if self.specification.long:
            marks = np.array([rows.known(parse(f"`{column}`"), "the choice") for rows in self.options]) * self.listed
            if (faulty := (marks.sum(axis=0) != 1) | ((marks != 0).sum(axis=0) != 1)).any():
                raise self.cases.fault(faulty, f"{column} must be 1 in one row of this case and 0 in its others.")
            chosen: Ints = marks.argmax(axis=0)
        else:
            chosen = _alternatives_in(self.rows, column, self.specification)
        if (impossible := ~available[chosen, np.arange(len(chosen))]).any():
            place = chosen[impossible.argmax()]
            name, alternative = list(self.specification.alternatives.items())[place]
            cause = f"{name} is chosen but is not available, since {alternative.available!r} is 0."
            raise self.options[place].fault(impossible & (chosen == place), cause)
        return chosen

    def scaled(self) -> Bools:
        """By scale and situation: whether it applies."""
        conditions = self.specification.scales.items()
        marks = [self.of_case(parse(formula), f"the condition of {name}") != 0 for name, formula in conditions]
        return np.array(marks, bool).reshape(-1, len(self))

    def segments(self) -> dict[str, Bools]:
        conditions = self.specification.segments.items()
        members = {name: self.of_case(parse(formula), f"segment {name}") != 0 for name, formula in conditions}
        count = np.sum(list(members.values()), axis=0)
        if members and (faulty := count != 1).any():
            inside = [name for name, member in members.items() if member[faulty.argmax()]]
            found = f"is in {' and '.join(inside)}" if inside else "is in none"
            raise self.cases.fault(faulty, f"every traveller must be in exactly one segment, and this one {found}.")
        return members


def _kept(rows: Columns, specification: Specification) -> Columns:
    if not len(rows):
        raise InputError(f"There are no rows in {rows.source}.")
    if specification.keep is None:
        return rows
    condition, unknown = parse(specification.keep), rows.given.keys() & specification.choice_columns
    # Where a model is applied to people whose choices are not known, a condition on the choice excludes no one.
    keep = (rows.each(condition) if unknown else rows.known(condition, "keep")) != 0
    if not keep.any():
        raise InputError(f"keep, {specification.keep!r}, leaves no rows of {rows.source}.")
    return rows if keep.all() else rows.take(np.flatnonzero(keep))


def _with_choice_kept(everything: Columns, kept: Columns, specification: Specification) -> tuple[Columns, int]:
    """The kept rows less the cases whose chosen row is not among them, and the number of those cases."""
    if kept.rows is None or not specification.long or not specification.choice:
        return kept, 0
    case = everything.groups(specification.long.case)
    chosen = everything.among(specification.choice, ("1", "true", "yes")) == 1
    lost = np.isin(case[kept.rows], np.setdiff1d(case[chosen], case[kept.rows][chosen[kept.rows]]))
    if lost.all():
        raise InputError(f"keep, {specification.keep!r}, removes the chosen row of every case in {kept.source}.")
    return kept.take(np.flatnonzero(~lost)), len(np.unique(case[kept.rows][lost]))


def _alternatives_in(rows: Columns, column: str, specification: Specification) -> Ints:
    codes, found = rows.labels(column)
    places = {label(name): place for place, name in enumerate(specification.alternatives)}
    places |= {code: place for place, code in enumerate(specification.codes)}
    alternatives = np.array([*(places.get(code, -1) for code in found), -1])[codes]
    if (unknown := alternatives < 0).any():
        code = codes[unknown.argmax()]
        raise rows.fault(
            unknown,
            f"{column} is {'blank' if code < 0 else repr(found[code][:60])}, which is no alternative's value "
            f"({', '.join(specification.codes)}). Add that alternative, or leave such rows out with `keep`.",
        )
    return alternatives
