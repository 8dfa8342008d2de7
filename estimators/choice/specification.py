"""A choice model as a person writes it, in TOML or as a dictionary.

Weights are rescaled to a mean of 1. `population_shares` reweights any data that hold the choices (Manski and Lerman).
With `long`, an alternative that has no row is unavailable, and a choice whose chosen row fails `keep` is dropped and
counted. A row that meets several `scales` has their product. Everyone must be in exactly one segment.
"""

from collections.abc import Collection, Iterable, Mapping
from enum import StrEnum
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, ModelWrapValidatorHandler, ValidationError, model_validator

from estimators.choice.columns import label, sources
from estimators.choice.expressions import parse
from estimators.errors import InputError
from estimators.support.documents import Document, explain
from estimators.support.names import as_word, repeated, require_known

MAX_ALTERNATIVES = 200
MAX_DRAWS = 20_000
MAX_SCALES = 30


def _as_text(typed: Any) -> Any:
    return str(typed) if isinstance(typed, int | float) else typed


class Distribution(StrEnum):
    NORMAL = "normal"
    LOGNORMAL = "lognormal"
    NEGATIVE_LOGNORMAL = "negative_lognormal"

    @property
    def sign(self) -> int:
        """The sign of a lognormal coefficient; 0 for a normal one."""
        return {"normal": 0, "lognormal": 1, "negative_lognormal": -1}[self]


class Scale(StrEnum):
    """How an indicator's answers follow from the attitude."""

    GAUSSIAN = "gaussian"
    ORDERED = "ordered"
    ORDERED_PROBIT = "ordered_probit"


Formula = Annotated[str, BeforeValidator(_as_text), AfterValidator(lambda text: parse(text.strip()).text)]
Names = Annotated[tuple[str, ...], BeforeValidator(lambda typed: (typed,) if isinstance(typed, str) else typed)]


class _Table(Document):
    """In TOML, a key added at the end of a file belongs to its last table, which is seldom what was meant."""

    @model_validator(mode="wrap")
    @classmethod
    def _refuse_top_level_keys(cls, typed: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        for key in typed if isinstance(typed, dict) else ():
            if key in Specification.model_fields and key not in cls.model_fields:
                raise ValueError(f"{key} belongs at the top of the file, before the first [table]")
        return validate(typed)


class Alternative(_Table):
    value: int | float | str | None = None
    """Its code in the data; its name if left out."""
    available: Formula = "1"
    utility: dict[str, Formula] = Field(default_factory=dict)


class Nest(_Table):
    members: tuple[str, ...] = Field(min_length=2)


class Long(Document):
    """For data with a row per alternative, where `choice` marks the chosen row."""

    case: Names = Field(min_length=1)
    alternative: str


class Latent(_Table):
    structural: dict[str, Formula] = Field(default_factory=dict)
    indicators: Names = Field(min_length=1)
    scale: Annotated[Scale, BeforeValidator(as_word)] = Scale.GAUSSIAN
    levels: tuple[float, ...] = Field((1, 2, 3, 4, 5), min_length=2, max_length=20)
    missing: tuple[float, ...] = ()


class Specification(Document):
    choice: str | None = None
    keep: Formula | None = None
    panel: str | None = None
    weight: Formula | None = None
    draws: int = Field(500, ge=10, le=MAX_DRAWS)
    zone: Names = ()
    by_segment: Names = ()
    long: Long | None = None
    scales: dict[str, Formula] = Field(default_factory=dict, max_length=MAX_SCALES)
    """Parameters that multiply every utility in the choices that meet their conditions."""
    variables: dict[str, Formula] = Field(default_factory=dict, max_length=200)
    alternatives: dict[str, Alternative] = Field(min_length=2, max_length=MAX_ALTERNATIVES)
    nests: dict[str, Nest] = Field(default_factory=dict, max_length=MAX_ALTERNATIVES)
    random: dict[str, Annotated[Distribution, BeforeValidator(as_word)]] = Field(default_factory=dict)
    error_components: dict[str, Names] = Field(default_factory=dict)
    latent: dict[str, Latent] = Field(default_factory=dict, max_length=10)
    segments: dict[str, Formula] = Field(default_factory=dict, max_length=100)
    population_shares: dict[str, Annotated[float, Field(gt=0)]] = Field(default_factory=dict)
    fixed: dict[str, float] = Field(default_factory=dict)
    start: dict[str, float] = Field(default_factory=dict)
    ratios: dict[str, Formula] = Field(default_factory=dict)

    @classmethod
    def of(cls, typed: "Specification | Mapping[str, Any]") -> "Specification":
        """From a dictionary laid out like the TOML file."""
        if not isinstance(typed, Specification | Mapping):
            raise InputError("Give a dictionary, or read the file first with Specification.load(path).")
        try:
            return typed if isinstance(typed, Specification) else cls.model_validate(dict(typed))
        except ValidationError as error:
            raise InputError(f"The specification: {explain(error)}") from None

    def changed(self, **keys: Any) -> "Specification":
        """A copy with these top-level keys replaced, checked again."""
        return self.of(self.model_dump() | keys)

    def without(self, alternatives: Collection[str]) -> "Specification":
        """With these alternatives gone, and with them any nest that is left one member."""
        gone, nests = set(alternatives), {name: list(nest.members) for name, nest in self.nests.items()}
        while thin := [name for name, members in nests.items() if len(set(members) - gone) < 2]:
            left = nests.pop(thin[0])
            nests = {
                name: [inner for member in members for inner in (left if member == thin[0] else [member])]
                for name, members in nests.items()
            }

        def others(names: Iterable[str]) -> list[str]:
            return [name for name in names if name not in gone]

        used = {parameter for name in others(self.alternatives) for parameter in self.alternatives[name].utility}
        return self.changed(
            alternatives={name: self.alternatives[name] for name in others(self.alternatives)},
            random={name: kind for name, kind in self.random.items() if name in used},
            by_segment=[name for name in self.by_segment if name in used],
            nests={name: {"members": others(members)} for name, members in nests.items()},
            population_shares={name: self.population_shares[name] for name in others(self.population_shares)},
            error_components={name: others(own) for name, own in self.error_components.items() if others(own)},
        )

    @property
    def codes(self) -> list[str]:
        return [label(name if one.value is None else one.value) for name, one in self.alternatives.items()]

    @property
    def choice_columns(self) -> list[str]:
        """The choice may be a variable made from several."""
        return sources([self.choice], self.variables) if self.choice else []

    @property
    def indicators(self) -> list[str]:
        return list(dict.fromkeys(name for latent in self.latent.values() for name in latent.indicators))

    def columns(self, choices: bool = True, indicators: bool = True) -> list[str]:
        """The columns that the data must have. Applying a model needs neither choices nor indicators."""
        formulas = [self.keep, self.weight, *self.segments.values(), *self.scales.values()]
        for alternative in self.alternatives.values():
            formulas += [alternative.available, *alternative.utility.values()]
        formulas += [formula for latent in self.latent.values() for formula in latent.structural.values()]
        names = [name for name in (self.choice, self.panel) if name and choices]
        names += [*self.long.case, self.long.alternative] if self.long else []
        names += [name for formula in formulas if formula for name in parse(formula).names]
        names += self.indicators if choices and indicators else []
        spared = {*self.latent, *(() if choices else self.choice_columns)}
        return [name for name in sources(names, self.variables) if name not in spared]

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        parameters = [name for alternative in self.alternatives.values() for name in alternative.utility]
        require_known("random", self.random, parameters, "a parameter of any utility")
        require_known("by_segment", self.by_segment, parameters, "a parameter of any utility")
        require_known("population_shares", self.population_shares, self.alternatives, "an alternative")
        for name, members in self.error_components.items():
            require_known(f"error_components.{name}", members, self.alternatives, "an alternative")
        if self.by_segment and not self.segments:
            raise ValueError("by_segment needs a [segments] table")
        if self.population_shares and (absent := self.alternatives.keys() - self.population_shares):
            raise ValueError(f"population_shares: {min(absent)} has no share")
        if code := repeated(self.codes):
            raise ValueError(f"two alternatives have the value {code}")
        for place, (name, formula) in enumerate(self.variables.items()):
            if early := set(parse(formula).names) & {*list(self.variables)[place:], *self.latent}:
                raise ValueError(
                    f"variables.{name}: it uses {min(early)}, which is not a column or an earlier variable"
                )
        return self

    @model_validator(mode="after")
    def _check_nests(self) -> Self:
        if both := self.nests.keys() & self.alternatives:
            raise ValueError(f"{min(both)} is the name of both a nest and an alternative")
        for name, nest in self.nests.items():
            require_known(f"nests.{name}", nest.members, [*self.alternatives, *self.nests], "an alternative or a nest")
        if member := repeated(member for nest in self.nests.values() for member in nest.members):
            raise ValueError(f"nests: {member} is listed twice, and can be in only one nest")
        parent = {member: name for name, nest in self.nests.items() for member in nest.members}
        for name in self.nests:
            above = name
            for _ in self.nests:
                above = parent.get(above, "")
                if above == name:
                    raise ValueError(f"nests.{name}: it contains itself")
        return self
