"""The numbers that a likelihood needs, taken once from the data. The last axis is always the choice situation."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from estimators.choice.columns import Columns
from estimators.choice.expressions import parse
from estimators.choice.situations import Situations
from estimators.choice.specification import Scale, Specification
from estimators.choice.structure import Indicator, Structure
from estimators.errors import InputError
from estimators.support.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Design:
    """A cell is one term in one alternative. Most terms enter few alternatives, so only those cells are held."""

    cells: Floats
    """In order of alternative, and 0 where it is not available."""
    cell_term: Ints
    cell_alternative: Ints
    available: Bools
    weight: Floats
    """Each situation's, with a mean of 1."""
    segments: dict[str, Bools]
    causes: tuple[Floats, ...] = ()
    """For each attitude, the terms of its structural equation, by term and situation."""
    chosen: Ints | None = None
    person: Ints | None = None
    """Numbered from 0; None where each situation is a different person's."""
    answers: Floats | None = None
    """By indicator, NaN where missing. An ordered answer is its place among the levels."""
    scaled: Bools = field(default_factory=lambda: np.empty((0, 0), bool))
    """By sample scale: where it applies."""
    dropped: int = 0

    @classmethod
    def to_apply(cls, structure: Structure, situations: Situations) -> Self:
        specification = situations.specification
        names = list(specification.alternatives)
        available, segments = situations.available(), situations.segments()
        pairs = [(k, j) for j in range(len(names)) for k, term in enumerate(structure.terms) if j in term.expressions]
        cells = np.zeros((len(pairs), len(situations)))
        for cell, (k, j) in zip(cells, pairs, strict=True):
            term = structure.terms[k]
            needed = available[j] & segments[term.segment] if term.segment else available[j]
            values = situations.options[j].known(term.expressions[j], f"{term.name} in {names[j]}", needed)
            np.copyto(cell, values, where=needed)
        causes = tuple(
            np.reshape([situations.of_case(one, name) for name, one in attitude.causes.items()], (-1, len(situations)))
            for attitude in structure.attitudes
        )
        terms, alternatives = np.array(pairs, int).reshape(-1, 2).T
        weight = _corrected(_weights(situations), situations)
        return cls(cells, terms, alternatives, available, weight, segments, causes, scaled=situations.scaled())

    @classmethod
    def observed(cls, structure: Structure, specification: Specification, frame: pd.DataFrame) -> Self:
        """The design to fit on: it also holds what was chosen, by whom, and the answers to the indicators."""
        situations = Situations.of(specification, frame, choices=True)
        design = cls.to_apply(structure, situations)
        design = replace(design, chosen=situations.chosen(design.available), dropped=situations.dropped)
        if structure.indicators:
            design = replace(
                design, answers=np.array([_answers(one, situations.cases) for one in structure.indicators])
            )
        if specification.panel:
            design = replace(design, person=situations.cases.identities(specification.panel))
            if not structure.is_closed_form:
                design = design._by_person(structure, situations.cases)
        return design

    def __len__(self) -> int:
        return len(self.weight)

    @property
    def people(self) -> int:
        return len(self) if self.person is None else int(self.person.max()) + 1

    @property
    def marks(self) -> Bools:
        """By alternative: whether it was chosen."""
        assert self.chosen is not None
        return np.equal(self.chosen, np.arange(len(self.available))[:, None])

    def part(self, rows: Ints) -> "Design":
        """What a closed-form likelihood needs of these situations."""
        assert self.chosen is not None
        cells, available = self.cells.take(rows, axis=1), self.available.take(rows, axis=1)
        return Design(
            cells, self.cell_term, self.cell_alternative, available, self.weight[rows], {}, chosen=self.chosen[rows]
        )

    def utilities(self, coefficients: Floats, rows: slice | Ints = slice(None)) -> Floats:
        loading = np.zeros((len(self.available), len(self.cells)))
        loading[self.cell_alternative, np.arange(len(self.cells))] = coefficients[self.cell_term]
        return loading @ self.cells[:, rows]

    def dense(self, terms: int, rows: slice | Ints) -> Floats:
        """By alternative, term and situation."""
        cells = self.cells[:, rows]
        dense = np.zeros((len(self.available), terms, cells.shape[1]))
        dense[self.cell_alternative, self.cell_term] = cells
        return dense

    def _by_person(self, structure: Structure, cases: Columns) -> Self:
        """Tastes are integrated out a person at a time, so what describes a person cannot change between choices."""
        assert self.person is not None
        traits = [("the weight", self.weight)]
        for attitude, causes in zip(structure.attitudes, self.causes, strict=True):
            traits += zip(attitude.causes, causes, strict=True)
        if self.answers is not None:
            traits += zip((one.name for one in structure.indicators), self.answers, strict=True)
        settled = []
        for name, values in traits:
            first = pd.Series(values).groupby(self.person).transform("first").to_numpy()
            if (differs := (values != first) & ~np.isnan(values)).any():
                raise cases.fault(differs, f"{name} differs between one person's choices, and in this model it cannot.")
            settled.append(first)
        return self if self.answers is None else replace(self, answers=np.array(settled[-len(self.answers) :]))


def scale_factors(scales: Floats, scaled: Bools) -> Floats:
    """What multiplies each situation's utilities. The first axis of `scaled` is the scale."""
    return np.asarray(np.exp(np.tensordot(np.log(scales), scaled, 1)))


def _weights(situations: Situations) -> Floats:
    formula = situations.specification.weight
    if formula is None:
        return np.ones(len(situations))
    weight = situations.of_case(parse(formula), "the weight")
    if (weight < 0).any():
        raise situations.cases.fault(weight < 0, f"the weight, {formula!r}, is negative.")
    if not weight.any():
        raise InputError(f"The weight, {formula!r}, is 0 in every row of {situations.cases.source}.")
    return weight / float(weight.mean())


def _corrected(weight: Floats, situations: Situations) -> Floats:
    """Manski and Lerman's weight for a sample drawn by the choice: its share of the population over the sample's."""
    specification = situations.specification
    if not specification.population_shares or not situations.has_choices:
        return weight
    chosen = situations.chosen(situations.listed)
    population = np.array([specification.population_shares[name] for name in specification.alternatives])
    sample = np.bincount(chosen, weight, len(population)) / len(chosen)
    if not sample.all():
        name = list(specification.alternatives)[sample.argmin()]
        raise InputError(f"population_shares: no one in the sample chose {name}, so no weight can give it a share.")
    return np.asarray(weight * (population / population.sum() / sample)[chosen])


def _answers(indicator: Indicator, cases: Columns) -> Floats:
    given = cases.each(parse(f"`{indicator.name}`"))
    answers = np.where(np.isin(given, indicator.missing) | np.isinf(given), np.nan, given)
    if indicator.scale is Scale.GAUSSIAN:
        return answers
    matches = answers == np.array(indicator.levels)[:, None]
    if (unknown := ~matches.any(axis=0) & ~np.isnan(answers)).any():
        cause = f"{indicator.name} is {answers[unknown.argmax()]:g}, which is in neither `levels` nor `missing`."
        raise cases.fault(unknown, cause)
    return np.where(np.isnan(answers), np.nan, matches.argmax(axis=0))
