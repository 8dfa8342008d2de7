"""A survey as a person writes it: attributes, levels, utilities, priors and rules."""

import re
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
import scipy
from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveFloat, StringConstraints, model_validator

from estimators.choice.columns import label
from estimators.choice.expressions import Expression, parse
from estimators.choice.specification import Formula, Names
from estimators.support.arrays import Bools, Floats, Ints
from estimators.support.documents import Document
from estimators.support.names import repeated, require_known

MAX_SITUATIONS = 600
MAX_COLUMNS = 120
PIVOT_REACH = 3
ANSWER_COLUMNS = ("respondent", "situation", "choice", "offered")
MAX_SIZE = 500_000
"""Situations × alternatives × parameters × levels, which is what the search holds for each draw of the priors."""


def example_path(name: Literal["transfers", "other-level", "rail"]) -> Path:
    return Path(__file__).with_name("examples") / f"{name.replace('-', '_')}.toml"


def _distinct(levels: tuple[float, ...]) -> tuple[float, ...]:
    if twice := repeated(map(str, levels)):
        raise ValueError(f"the level {twice.removesuffix('.0')} is listed twice")
    return levels


Name = Annotated[str, StringConstraints(pattern=r"^[^\W\d]\w{0,59}$")]
Code = Annotated[str, StringConstraints(pattern=r"^\w{1,60}$")]
Levels = Annotated[tuple[float, ...], Field(max_length=20), AfterValidator(_distinct)]


class Quantity(Document):
    prefix: str = ""
    unit: str = ""

    def show(self, value: float) -> str:
        decimals = 2 if self.prefix and round(value, 2) == value != round(value) else None
        number = f"{value:.{decimals}f}" if decimals else f"{value:.10g}"
        return f"{self.prefix}{number} {self.unit}".strip()


class Attribute(Quantity):
    label: str = ""
    levels: Levels = ()
    """For every alternative whose utility uses it, unless that has its own."""
    words: tuple[str, ...] = ()
    """What a card shows in place of each level."""
    pivot: str | None = None
    """A question on the present trip. A form multiplies the levels by its answer over its typical one."""

    @model_validator(mode="after")
    def _a_word_for_each_level(self) -> Self:
        if self.words and len(self.words) != len(self.levels):
            raise ValueError(f"there are {len(self.words)} words for {len(self.levels)} levels")
        return self

    def show(self, value: float) -> str:
        return self.words[self.levels.index(value)] if self.words else super().show(value)


class Total(Quantity):
    """A sum that a card shows, since people will not add up for themselves."""

    of: tuple[str, ...] = Field(min_length=1)


class Option(Document):
    label: str = ""
    levels: dict[str, Levels] = Field(default_factory=dict)
    utility: dict[Name, Formula] = Field(default_factory=dict)


class Question(Document):
    """About the respondent's present trip. Without `choices`, the answer is a number."""

    label: str = Field(min_length=1)
    choices: dict[Code, Annotated[str, Field(min_length=1)]] = Field(default_factory=dict, max_length=100)
    typical: PositiveFloat | None = None
    """The answer for which the levels are written."""
    low: PositiveFloat | None = None
    high: PositiveFloat | None = None

    @property
    def range(self) -> tuple[float, float]:
        """The answers that a pivot follows. Beyond them a card would be absurd, or offer no real choice."""
        typical = self.typical or 1
        return self.low or typical / PIVOT_REACH, self.high or typical * PIVOT_REACH

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.choices and (self.typical or self.low or self.high):
            raise ValueError("give choices, or else typical, low and high for a number")
        if self.typical and not self.range[0] <= self.typical <= self.range[1]:
            raise ValueError("typical must lie between low and high")
        if twice := repeated(text for code, words in self.choices.items() for text in {label(code), label(words)}):
            raise ValueError(f"two choices are called {twice!r}, so an answer could mean either")
        return self


class Comparison(Document):
    """Some of a card's alternatives, and who is asked to choose among them."""

    alternatives: tuple[str, ...] = Field(min_length=2)
    when: dict[str, Annotated[Names, Field(min_length=1)]] = Field(default_factory=dict)
    """For each question, the answers that lead here."""


class Prior(Document):
    """A number, a normal distribution (`mean` and `sd`), or a uniform one (`low` and `high`)."""

    mean: float | None = None
    sd: NonNegativeFloat = 0
    low: float | None = None
    high: float | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_a_number(cls, typed: Any) -> Any:
        return typed if isinstance(typed, dict | Prior) else {"mean": typed}

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        normal = self.mean is not None and self.low is None and self.high is None
        uniform = self.mean is None and not self.sd and self.low is not None and self.high is not None
        if not normal and not uniform:
            raise ValueError("give a number, or mean and sd, or low and high")
        return self

    @property
    def centre(self) -> float:
        return ((self.low or 0) + (self.high or 0)) / 2 if self.mean is None else self.mean

    def quantiles(self, points: Floats) -> Floats:
        width = (self.high or 0) - (self.low or 0)
        values: Floats = self.centre + self.sd * scipy.special.ndtri(points) + width * (points - 0.5)
        return values


class ErrorComponent(Document):
    alternatives: tuple[str, ...] = Field(min_length=1)
    sd: PositiveFloat


class Column(NamedTuple):
    alternative: str
    attribute: str
    levels: tuple[float, ...]


class Plan(Document):
    format: Literal[1] = 1
    title: str = "Survey"
    question: str = "Which would you choose?"
    situations: int = Field(ge=1, le=MAX_SITUATIONS)
    blocks: int = Field(1, ge=1)
    level_balance: bool = True
    allow_dominated: bool = False
    max_probability: float = Field(1, gt=0, le=1)
    constraints: tuple[Formula, ...] = Field((), max_length=200)
    attributes: dict[Name, Attribute] = Field(min_length=1)
    totals: dict[str, Total] = Field(default_factory=dict)
    alternatives: dict[Name, Option] = Field(min_length=2, max_length=12)
    priors: dict[str, Prior] = Field(min_length=1, max_length=60)
    random: dict[str, PositiveFloat] = Field(default_factory=dict)
    """The standard deviation between people of each coefficient that is normally distributed."""
    error_components: dict[Name, ErrorComponent] = Field(default_factory=dict, max_length=12)
    penalties: dict[str, Formula] = Field(default_factory=dict)
    present_trip: dict[Name, Question] = Field(default_factory=dict, max_length=100)
    comparisons: tuple[Comparison, ...] = Field((), max_length=12)

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        used = [name for option in self.alternatives.values() for name in option.utility]
        require_known("priors", self.priors, used, "a parameter of any utility")
        require_known("random", self.random, used, "a parameter of any utility")
        if absent := [name for name in used if name not in self.priors]:
            raise ValueError(f"priors: {absent[0]} has none. Give it 0 if nothing is known")
        for name, option in self.alternatives.items():
            require_known(f"alternatives.{name}.levels", option.levels, self.attributes, "an attribute")
        for name, total in self.totals.items():
            require_known(f"totals.{name}", total.of, self.attributes, "an attribute")
        for name, component in self.error_components.items():
            require_known(f"error_components.{name}", component.alternatives, self.alternatives, "an alternative")
        for name, formula in self.penalties.items():
            require_known(f"penalties.{name}", parse(formula).names, self.priors, "a parameter")
        if twice := repeated([*self.priors, *self.error_components, *(f"{name}_sd" for name in self.random)]):
            raise ValueError(f"two parameters are named {twice}")
        if twice := repeated(
            text for name, one in self.alternatives.items() for text in {label(name), label(one.label)} if text
        ):
            raise ValueError(f"two alternatives are called {twice!r}, so an answer could mean either")
        return self

    @model_validator(mode="after")
    def _check_layout(self) -> Self:
        if self.situations % self.blocks:
            raise ValueError(f"{self.situations} situations cannot be split into {self.blocks} equal blocks")
        if not 0 < len(self.columns) <= MAX_COLUMNS:
            raise ValueError(f"the alternatives must have from 1 to {MAX_COLUMNS} attributes between them")
        for column in self.columns.values():
            place, attribute = f"alternatives.{column.alternative}", self.attributes[column.attribute]
            if not column.levels:
                raise ValueError(f"{place}: {column.attribute} has no levels, here or under [attributes]")
            if attribute.words and set(column.levels) - set(attribute.levels):
                raise ValueError(f"{place}: {column.attribute} has a level for which [attributes] has no word")
        if self.cells * self.level_counts.max() > MAX_SIZE:
            raise ValueError(f"situations × alternatives × parameters × levels is past the limit of {MAX_SIZE:,}")
        for name, utility in self.utilities.items():
            names = [used for formula in utility.values() for used in parse(formula).names]
            require_known(f"alternatives.{name}.utility", names, [*self.attributes, *self.columns], "an attribute")
        for text in (*self.constraints, *(text for one in self.utilities.values() for text in one.values())):
            if re.search(r"""["'“”‘’]""", text):
                raise ValueError(f"{text}: compare an attribute with its levels, which are numbers, and not with words")
        for _, rule in self.rules:
            require_known("constraints", rule.names, self.columns, "of the form ALTERNATIVE_ATTRIBUTE")
        return self

    @model_validator(mode="after")
    def _check_questions(self) -> Self:
        questions = self.present_trip
        if taken := questions.keys() & {*ANSWER_COLUMNS, *self.columns}:
            raise ValueError(f"present_trip.{min(taken)}: the answers have another column of that name. Rename it")
        if twice := repeated(label(question.label) for question in questions.values()):
            raise ValueError(f"present_trip: two questions ask {twice!r}")
        numeric = [name for name, question in questions.items() if question.typical]
        for column in self.columns.values():
            place, attribute = f"attributes.{column.attribute}", self.attributes[column.attribute]
            if attribute.pivot:
                require_known(f"{place}.pivot", [attribute.pivot], numeric, "a question with a `typical` answer")
                if attribute.words or min(column.levels) < 0:
                    raise ValueError(f"{place}: to pivot, it needs levels of 0 or more, and no words")
        return self

    @model_validator(mode="after")
    def _check_comparisons(self) -> Self:
        for one in self.comparisons:
            require_known("comparisons", one.alternatives, self.alternatives, "an alternative")
            require_known("comparisons.when", one.when, self.present_trip, "a question under present_trip")
            for name, codes in one.when.items():
                require_known(f"comparisons.when.{name}", codes, self.present_trip[name].choices, "one of its choices")
            if twice := repeated(one.alternatives):
                raise ValueError(f"comparisons: {twice} is compared with itself")
        if twice := repeated(" and ".join(sorted(one.alternatives)) for one in self.comparisons):
            raise ValueError(f"comparisons: {twice} are compared twice. List all who are asked under one `when`")
        if self.comparisons and all(one.when for one in self.comparisons):
            for name, question in self.present_trip.items():
                covered = {code for one in self.comparisons for code in one.when.get(name, question.choices)}
                if left := question.choices.keys() - covered:
                    raise ValueError(f"comparisons: those who answer {min(left)} to {name} would be shown no card")
        return self

    @property
    def asked(self) -> tuple[Comparison, ...]:
        return self.comparisons or (Comparison(alternatives=tuple(self.alternatives)),)

    @cached_property
    def columns(self) -> dict[str, Column]:
        """The design's columns, each named ALTERNATIVE_ATTRIBUTE."""
        columns = {}
        for name, option in self.alternatives.items():
            used = {used for formula in option.utility.values() for used in parse(formula).names}
            for key, attribute in self.attributes.items():
                if key in used or key in option.levels:
                    if f"{name}_{key}" in columns or f"{name}_{key}" in self.attributes:
                        raise ValueError(f"{name}_{key} could mean two things. Rename an alternative or an attribute")
                    columns[f"{name}_{key}"] = Column(name, key, option.levels.get(key, attribute.levels))
        return columns

    @cached_property
    def utilities(self) -> dict[str, dict[str, str]]:
        """With each attribute spelt as the column that holds it."""
        attribute = re.compile(rf"(?<![\w.])({'|'.join(self.attributes)})\b(?!\s*\()")
        return {
            name: {parameter: attribute.sub(rf"{name}_\1", formula) for parameter, formula in option.utility.items()}
            for name, option in self.alternatives.items()
        }

    @cached_property
    def terms(self) -> list[tuple[int, int, Expression]]:
        """Each with the places of its alternative and its parameter."""
        return [
            (place, list(self.priors).index(parameter), parse(formula))
            for place, utility in enumerate(self.utilities.values())
            for parameter, formula in utility.items()
        ]

    @cached_property
    def rules(self) -> list[tuple[str, Expression]]:
        return [(text, parse(text)) for text in self.constraints]

    @cached_property
    def level_counts(self) -> Ints:
        return np.array([len(column.levels) for column in self.columns.values()])

    @cached_property
    def level_values(self) -> Floats:
        """A row for each column, padded to the same length."""
        return np.array([np.resize(column.levels, self.level_counts.max()) for column in self.columns.values()])

    @cached_property
    def means(self) -> Floats:
        return np.array([prior.centre for prior in self.priors.values()])

    @property
    def means_by_name(self) -> dict[str, float]:
        return {name: prior.centre for name, prior in self.priors.items()}

    @property
    def cells(self) -> int:
        return self.situations * len(self.alternatives) * len(self.priors)

    @property
    def uncertain(self) -> bool:
        return any(prior.sd or prior.low != prior.high for prior in self.priors.values())

    @property
    def spreads(self) -> dict[str, float]:
        """The parameters that a mixed logit adds."""
        components = {name: component.sd for name, component in self.error_components.items()}
        return {f"{name}_sd": sd for name, sd in self.random.items()} | components

    @cached_property
    def _attributes_of(self) -> list[frozenset[str]]:
        found: list[frozenset[str]] = [frozenset()] * len(self.priors)
        for _, parameter, expression in self.terms:
            found[parameter] |= {self.columns[name].attribute for name in expression.names}
        return found

    @cached_property
    def of_interest(self) -> Bools:
        """Every parameter but the constants, which count only where a penalty is made of them."""
        wanted = {name for formula in self.penalties.values() for name in parse(formula).names}
        marks = np.array(
            [bool(own) or name in wanted for name, own in zip(self.priors, self._attributes_of, strict=True)]
        )
        return marks if marks.any() else ~marks

    @cached_property
    def attribute_groups(self) -> Floats:
        """Groups the parameters by what they describe, so that an attribute's dummy codes are weighed together."""
        groups = list(dict.fromkeys(self._attributes_of))
        return np.eye(len(groups))[[groups.index(own) for own in self._attributes_of]]
