"""A specification laid out for computing: every parameter has a place in one vector.

The utilities' coefficients come first, so that term k has parameter k.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from estimators.choice.expressions import Expression, parse
from estimators.choice.specification import Distribution, Scale, Specification
from estimators.choice.tree import Tree
from estimators.errors import InputError
from estimators.support.arrays import Floats
from estimators.support.names import repeated, require_known

MAX_PARAMETERS = 1000
MAX_CELLS = 10_000


@dataclass(frozen=True)
class Term:
    """One coefficient and what it multiplies in each alternative."""

    name: str
    expressions: Mapping[int, Expression]
    segment: str | None = None
    distribution: Distribution | None = None
    is_error_component: bool = False
    latent: int | None = None
    """The attitude that multiplies it too."""

    @property
    def varies(self) -> bool:
        """Whether the coefficient differs between people in ways that are not observed."""
        return self.distribution is not None or self.is_error_component or self.latent is not None

    @property
    def sign(self) -> int:
        """The sign of a lognormal coefficient; 0 for any other."""
        return self.distribution.sign if self.distribution else 0


@dataclass(frozen=True)
class Attitude:
    """A latent variable: its causes times their parameters, plus a normal error."""

    name: str
    causes: Mapping[str, Expression]
    indicators: tuple[str, ...]

    @property
    def parameters(self) -> list[str]:
        return [*self.causes, f"{self.name}_sd"]

    @property
    def intercept(self) -> str | None:
        return next((name for name, cause in self.causes.items() if cause.is_one), None)


@dataclass(frozen=True)
class Indicator:
    name: str
    scale: Scale
    levels: tuple[float, ...]
    missing: tuple[float, ...]
    loadings: Mapping[int, str]
    """By attitude."""

    @property
    def shape(self) -> list[str]:
        """Its parameters other than loadings."""
        if self.scale is Scale.GAUSSIAN:
            return [f"{self.name}_intercept", f"{self.name}_sd"]
        return [f"{self.name}_threshold_{step}" for step in range(1, len(self.levels))]


@dataclass(frozen=True)
class Structure:
    terms: tuple[Term, ...]
    tree: Tree
    attitudes: tuple[Attitude, ...] = ()
    indicators: tuple[Indicator, ...] = ()
    draws: int = 0
    sample_scales: tuple[str, ...] = ()
    """The specification's `scales`. Plain "scales" here are the nests'."""

    @classmethod
    def of(cls, specification: Specification) -> Self:
        nests = {name: nest.members for name, nest in specification.nests.items()}
        attitudes = tuple(
            Attitude(
                name, {parameter: parse(formula) for parameter, formula in latent.structural.items()}, latent.indicators
            )
            for name, latent in specification.latent.items()
        )
        tree = Tree.of(list(specification.alternatives), nests)
        terms, indicators = tuple(_terms(specification)), _indicators(specification)
        structure = cls(terms, tree, attitudes, indicators, specification.draws, tuple(specification.scales))
        names = structure.names
        if len(names) > MAX_PARAMETERS:
            raise InputError(f"The model has {len(names):,} parameters; the limit is {MAX_PARAMETERS:,}.")
        if sum(len(term.expressions) for term in structure.terms) > MAX_CELLS:
            raise InputError(f"The utilities together have more than the limit of {MAX_CELLS:,} terms.")
        if name := repeated(names):
            raise InputError(f"Two different parameters of the model are named {name}. Rename one.")
        used = [name for formula in specification.ratios.values() for name in parse(formula).names]
        for place, named in (("fixed", specification.fixed), ("start", specification.start), ("ratios", used)):
            require_known(place, named, names, "a parameter", InputError)
        structure.require_possible(specification.start | specification.fixed)
        return structure

    def require_possible(self, values: Mapping[str, float]) -> None:
        for name in self.multiplier_names:
            if values.get(name, 1) <= 0:
                raise InputError(f"{name} is a scale, so it must be above 0.")

    @property
    def multiplier_names(self) -> list[str]:
        """Both kinds of scale. They are positive, and make no difference at 1."""
        return [*self.scale_names, *self.sample_scales]

    @property
    def sample_places(self) -> slice:
        return slice(self.scales.stop, self.scales.stop + len(self.sample_scales))

    @property
    def scale_names(self) -> list[str]:
        return [f"mu_{nest}" for nest in self.tree.nests]

    @property
    def spread_names(self) -> list[str]:
        """Standard deviations within the utilities, in the order of their terms."""
        random = (term for term in self.terms if term.distribution or term.is_error_component)
        return [term.name if term.is_error_component else f"{term.name}_sd" for term in random]

    @property
    def choice_names(self) -> list[str]:
        spreads = [f"{term.name}_sd" for term in self.terms if term.distribution]
        return [*(term.name for term in self.terms), *self.multiplier_names, *spreads]

    @property
    def structural_names(self) -> list[str]:
        return [name for attitude in self.attitudes for name in attitude.parameters]

    @property
    def names(self) -> list[str]:
        measurement = [name for one in self.indicators for name in (*one.loadings.values(), *one.shape)]
        return self.choice_names + self.structural_names + measurement

    @property
    def constant_names(self) -> list[str]:
        """Parameters that set a level rather than a response to anything."""
        plain = (term for term in self.terms if not (term.sign or term.is_error_component))
        constants = [term.name for term in plain if not any(one.names for one in term.expressions.values())]
        return constants + [one.intercept for one in self.attitudes if one.intercept]

    @property
    def scales(self) -> slice:
        return slice(len(self.terms), len(self.terms) + len(self.tree.nests))

    @property
    def is_closed_form(self) -> bool:
        return not self.attitudes and not any(term.varies for term in self.terms)

    @property
    def kind(self) -> str:
        logit = "nested logit" if self.tree.nests else "logit"
        if self.attitudes:
            return f"{logit} with latent variables"
        return f"mixed {logit}" if self.spread_names else logit if self.tree.nests else "multinomial logit"

    @property
    def without_indicators(self) -> Self:
        """The part that predicts choices. Its parameters keep their places."""
        return replace(self, indicators=())

    def normalisation(self, fixed: Mapping[str, float]) -> dict[str, float]:
        """An attitude takes its unit and its zero from its first indicator, unless `fixed` already settles them."""
        values: dict[str, float] = {}
        for latent, attitude in enumerate(self.attitudes):
            own = [one for one in self.indicators if latent in one.loadings]
            if not own:
                continue
            anchor = next((one for one in own if fixed.get(one.loadings[latent])), None)
            if anchor is None:
                anchor = min(own, key=lambda one: (len(one.loadings), attitude.indicators.index(one.name)))
                values |= {} if attitude.parameters[-1] in fixed else {anchor.loadings[latent]: 1.0}
            if attitude.intercept and not {attitude.intercept, *(one.shape[0] for one in own)} & fixed.keys():
                values[anchor.shape[0]] = 0.0
        return values

    def vector(self, values: Mapping[str, float]) -> Floats:
        return np.array([values[name] for name in self.names], float)

    def constant(self, alternative: int, segment: str | None, condition: str) -> str | None:
        """The parameter that adds to this alternative's utility alone, for everyone or for one segment."""
        for term in self.terms:
            if list(term.expressions) == [alternative] and not (term.sign or term.is_error_component):
                expression = term.expressions[alternative]
                if (expression.is_one and term.segment == segment) or (
                    expression.text == condition and not term.segment
                ):
                    return term.name
        return None


def with_constants(
    specification: Specification, shares: Floats, segment: str | None = None
) -> tuple[Specification, dict[int, str], int]:
    """A specification with a constant for all alternatives but one, those constants, and that one.

    The base is the alternative with the largest share among those that have no constant.
    """
    structure, condition = Structure.of(specification), f"({specification.segments[segment]}) != 0" if segment else "1"
    own = [structure.constant(j, segment, condition) for j in range(len(shares))]
    base = max(range(len(shares)), key=lambda j: (own[j] is None, shares[j]))
    alternatives, constants, taken = specification.model_dump()["alternatives"], {}, set(structure.names)
    for j, alternative in enumerate(alternatives):
        if j != base:
            if not (name := own[j]):
                name = f"asc_{alternative}_{segment}" if segment else f"asc_{alternative}"
                while name in taken or name in specification.by_segment:
                    name += "_shift"
                alternatives[alternative]["utility"][name] = condition
            constants[j] = name
    fixed = {name: value for name, value in specification.fixed.items() if name not in constants.values()}
    return specification.changed(alternatives=alternatives, fixed=fixed), constants, base


def _terms(specification: Specification) -> Iterator[Term]:
    uses: dict[str, dict[int, Expression]] = {}
    for place, alternative in enumerate(specification.alternatives.values()):
        for name, formula in alternative.utility.items():
            uses.setdefault(name, {})[place] = parse(formula)
    for name, expressions in uses.items():
        latent, distribution = _attitude_in(name, expressions, specification), specification.random.get(name)
        for segment in list(specification.segments) if name in specification.by_segment else [""]:
            full_name = f"{name}_{segment}" if segment else name
            yield Term(full_name, expressions, segment or None, distribution, latent=latent)
    places = list(specification.alternatives)
    for name, members in specification.error_components.items():
        yield Term(name, {places.index(member): parse("1") for member in members}, is_error_component=True)


def _attitude_in(name: str, expressions: Mapping[int, Expression], specification: Specification) -> int | None:
    named = {latent for one in expressions.values() for latent in one.names if latent in specification.latent}
    if not named:
        return None
    latent = min(named)
    if len(named) > 1 or name in specification.random or any(latent not in one.factors for one in expressions.values()):
        raise InputError(
            f"{name} multiplies the latent variable {latent}. Wherever it is used, its expression must be {latent} "
            f"alone or {latent} times columns, and it cannot be random."
        )
    return list(specification.latent).index(latent)


def _indicators(specification: Specification) -> tuple[Indicator, ...]:
    indicators = []
    for name in specification.indicators:
        owners = [(k, *item) for k, item in enumerate(specification.latent.items()) if name in item[1].indicators]
        kinds = {(latent.scale, latent.levels, latent.missing) for _, _, latent in owners}
        if len(kinds) > 1:
            raise InputError(f"The latent variables that share {name} must have the same scale, levels and missing.")
        indicators.append(Indicator(name, *kinds.pop(), {k: f"{name}_on_{title}" for k, title, _ in owners}))
    return tuple(indicators)
