"""A choice model with values for its parameters: fitted, stated, calibrated or transferred."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from estimators.choice.design import Design
from estimators.choice.estimation import likelihood_of
from estimators.choice.logit import constants_only, equal_shares
from estimators.choice.lookup import find_known
from estimators.choice.prediction import Predictor
from estimators.choice.ratios import estimate_ratio, parse_ratio
from estimators.choice.results import Covariance, Parameter, Ratio, ShareCheck, Statistics, Validation, dropped_caution
from estimators.choice.situations import Situations
from estimators.choice.specification import Specification
from estimators.choice.structure import Structure, with_constants
from estimators.errors import InputError
from estimators.support.arrays import Bools, Floats
from estimators.support.names import require_known
from estimators.support.saved import Saved, Upgrade

NUDGE = 1e-5


class ChoiceModel(Saved):
    UPGRADES: ClassVar[tuple[Upgrade, ...]] = (dict,)
    """Format 2 only adds keys."""

    format: Literal[2] = 2
    specification: Specification
    values: dict[str, float]
    covariance: Covariance = Covariance()
    statistics: Statistics | None = None
    """Only while the values are those that the fit found."""
    origin: str = "stated"

    @classmethod
    def stated(
        cls, specification: Specification | Mapping[str, Any], values: Mapping[str, float] | None = None
    ) -> Self:
        """A model from published or assumed coefficients: those given here, over those in its `fixed` table."""
        specification = Specification.of(specification)
        structure = Structure.of(specification)
        given = specification.fixed | {name: float(value) for name, value in (values or {}).items()}
        require_known("The stated values", given, structure.names, "a parameter", InputError)
        if absent := [name for name in structure.without_indicators.names if not np.isfinite(given.get(name, np.nan))]:
            raise InputError(f"The model has no value for {', '.join(absent)}. Fit it, or state them in [fixed].")
        structure.require_possible(given)
        return cls(specification=specification, values={name: given[name] for name in structure.names if name in given})

    @model_validator(mode="after")
    def _check_complete(self) -> Self:
        if absent := {*self.structure.names, *self.covariance.names} - self.values.keys():
            raise ValueError(f"{min(absent)} has no value")
        for robust in (False, True):
            self.covariance.matrix(robust)
        return self

    @property
    def structure(self) -> Structure:
        return Structure.of(self.specification).without_indicators

    def sampled_with(self, population_shares: Mapping[str, float]) -> Self:
        """Population shares belong to one place's sample, and must not reweight another's."""
        return self.model_copy(
            update={"specification": self.specification.changed(population_shares=population_shares)}
        )

    @property
    def alternatives(self) -> list[str]:
        return list(self.specification.alternatives)

    @property
    def parameters(self) -> dict[str, Parameter]:
        classical, robust = (
            dict(zip(self.covariance.names, np.sqrt(np.abs(np.diag(self.covariance.matrix(kind)))), strict=True))
            for kind in (False, True)
        )
        scales = self.structure.multiplier_names
        return {
            name: Parameter(
                estimate=value,
                std_error=classical.get(name),
                robust_std_error=robust.get(name),
                tested_against=float(name in scales),
            )
            for name, value in self.values.items()
        }

    @property
    def cautions(self) -> list[str]:
        """What a reader of the estimates should know."""
        structure, cautions = self.structure, dropped_caution(self.statistics.dropped_choices if self.statistics else 0)
        scales = [self.values[name] for name in structure.scale_names]
        for _, outer, member in structure.tree.downwards(np.array(scales)):
            if (place := member - structure.tree.alternatives) >= 0 and scales[place] < outer - 1e-6:
                cautions.append(
                    f"{structure.scale_names[place]} is {scales[place]:.3g}, below the {outer:.3g} of the level above. "
                    "Such a nest is not consistent with utility maximisation; remove it or group the modes otherwise."
                )
        if self.covariance.names and self.likelihood_caution:
            cautions.append(self.likelihood_caution)
        return cautions

    @property
    def likelihood_caution(self) -> str | None:
        """Why what was maximised is not the sample's true likelihood, if it is not."""
        consequence = "so trust the robust standard errors rather than the classical ones or a likelihood ratio."
        if self.specification.weight or self.specification.population_shares:
            return f"The sample is weighted, {consequence}"
        if self.specification.panel and self.structure.is_closed_form:
            return f"This model treats one person's choices as independent, {consequence}"
        return None

    def table(self) -> pd.DataFrame:
        rows = {name: one.model_dump() | {"t": one.t, "p_value": one.p_value} for name, one in self.parameters.items()}
        return pd.DataFrame.from_dict(rows, orient="index", dtype=float)

    def ratio(self, formula: str, robust: bool = True) -> Ratio:
        """Any expression over the parameters, such as "60 * b_time / b_cost", with its 90% interval."""
        expression = parse_ratio(self.specification.ratios.get(formula, formula), self.values)
        return estimate_ratio(expression, self.structure.terms, self.values, self.covariance, robust)

    def ratios(self, robust: bool = True) -> dict[str, Ratio]:
        """Those in the specification's `ratios` table."""
        return {name: self.ratio(name, robust) for name in self.specification.ratios}

    def predictor(self, situations: Situations) -> Predictor:
        structure = self.structure
        return Predictor(structure, structure.vector(self.values), Design.to_apply(structure, situations))

    def situations(self, frame: pd.DataFrame) -> Situations:
        return Situations.of(self.specification, frame, choices=False)

    def _weight(self, design: Design, segment: str | None) -> Floats:
        if segment is None:
            return design.weight
        require_known("segment", [segment], design.segments, "a segment of the model", InputError)
        if not (weight := design.weight * design.segments[segment]).any():
            raise InputError(f"No one in the data is in the segment {segment}.")
        return weight

    def probabilities(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A row for each situation that `keep` keeps, and a column for each alternative."""
        situations = self.situations(frame)
        return pd.DataFrame(self.predictor(situations).probabilities().T, situations.index, self.alternatives)

    def shares(self, frame: pd.DataFrame, segment: str | None = None) -> "pd.Series[float]":
        """By sample enumeration: the weighted mean of everyone's probabilities."""
        predictor = self.predictor(self.situations(frame))
        return pd.Series(predictor.shares(self._weight(predictor.design, segment)), self.alternatives, name="share")

    def segment_shares(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A row for each segment that has anyone in it."""
        predictor = self.predictor(self.situations(frame))
        probabilities, weights = predictor.probabilities(), _segment_weights(predictor.design)
        rows = [probabilities @ weight / weight.sum() for weight in weights.values()]
        return pd.DataFrame(rows, list(weights), self.alternatives)

    def simulate(self, frame: pd.DataFrame, seed: int = 0) -> "pd.Series[str]":
        """A drawn choice for each situation. In a panel, a person keeps their tastes from one choice to the next."""
        situations, random = self.situations(frame), np.random.default_rng(seed)
        predictor, panel = self.predictor(situations), self.specification.panel
        if not predictor.structure.is_closed_form:
            predictor.draw_tastes(situations.cases.identities(panel) if panel else np.arange(len(situations)), random)
        below = predictor.probabilities().cumsum(axis=0)
        chosen = (random.random(len(situations)) * below[-1] >= below).sum(axis=0)
        return pd.Series(np.array(self.alternatives)[chosen], situations.index, name=self.specification.choice)

    def _alternative(self, place: str, typed: str) -> str:
        return find_known(place, typed, self.alternatives, "an alternative")

    def _as_shares(self, shares: "Mapping[str, float] | pd.Series[float]") -> Floats:
        given = {self._alternative("The shares", str(name)): share for name, share in shares.items()}
        if len(given) < len(shares):
            raise InputError("The shares name one alternative twice, in different spellings.")
        if absent := [name for name in self.alternatives if name not in given]:
            raise InputError(f"The shares: {', '.join(absent)} must have one too, even if it is 0.")
        values = np.array([given[name] for name in self.alternatives], float)
        if not (np.isfinite(values).all() and values.min() >= 0 and values.any()):
            raise InputError("The shares must be numbers of 0 or more, and not all 0.")
        return np.asarray(values / values.sum())

    def calibrated(
        self, frame: pd.DataFrame, shares: "Mapping[str, float] | pd.Series[float]", segment: str | None = None
    ) -> Self:
        """With constants that give these shares (or counts) on these travellers, or on one segment of them.

        An alternative that has no constant, or none for that segment, is given one, except for one base.
        """
        predictor, target = self.predictor(self.situations(frame)), self._as_shares(shares)
        weight = self._weight(predictor.design, segment)
        shifts = predictor.shifts_to(target, weight, self.alternatives)
        specification, constants, base = with_constants(self.specification, target, segment)
        moved = {name: self.values.get(name, 0) + shifts[j] - shifts[base] for j, name in constants.items()}
        return type(self)(
            specification=specification,
            values=self.values | moved,
            covariance=self.covariance.without(set(moved)),
            origin=self.origin.removesuffix(", then calibrated") + ", then calibrated",
        )

    def elasticities(
        self, frame: pd.DataFrame, column: str, alternative: str | None = None, segment: str | None = None
    ) -> "pd.Series[float]":
        """The per cent change in each share when a column rises by 1% for everyone: direct and cross alike.

        With `alternative`, it rises only in that one's utility, as data with a row per alternative need.
        """
        specification = self.specification
        used = [*specification.columns(choices=False), *specification.variables]
        column = find_known("The elasticity", column, used, "a column that the model uses")
        place = self.alternatives.index(self._alternative("The elasticity", alternative)) if alternative else None
        situations = self.situations(frame)
        weight = self._weight(self.predictor(situations).design, segment)
        low, high = (self.predictor(situations.nudged(column, 1 + s * NUDGE, place)).shares(weight) for s in (-1, 1))
        slopes = np.divide(high - low, NUDGE * (high + low), out=np.full(len(low), np.nan), where=high + low > 0)
        return pd.Series(slopes, self.alternatives, name=column)

    def pivot(
        self, shares: "Mapping[str, float] | pd.Series[float]", changes: Mapping[str, Mapping[str, float]]
    ) -> "pd.Series[float]":
        """Today's shares after a change, with no sample: `{"car": {"b_cost": 5}}` adds 5 to what b_cost multiplies."""
        structure, before = self.structure, self._as_shares(shares)
        if not structure.is_closed_form:
            raise InputError("Pivot-point analysis holds for multinomial and nested models. Use sample enumeration.")
        scales = structure.vector(self.values)[structure.scales]
        utilities = structure.tree.utilities_behind(before, scales)
        for name, amounts in changes.items():
            require_known(name, amounts, (term.name for term in structure.terms), "a coefficient", InputError)
            place = self.alternatives.index(self._alternative("The changes", name))
            utilities[place] += sum(self.values[key] * by for key, by in amounts.items())
        after = structure.tree.probabilities(structure.tree.ascend(utilities, before > 0, scales), scales)
        return pd.Series(after, self.alternatives, name="share")

    def validation(self, frame: pd.DataFrame) -> Validation:
        """How well it predicts other choices than it was fitted on. It needs no indicators."""
        structure = self.structure
        design, parameters = Design.observed(structure, self.specification, frame), structure.vector(self.values)
        probabilities, marks = Predictor(structure, parameters, design).probabilities(), design.marks

        def checks(weight: Floats) -> dict[str, ShareCheck]:
            rows = zip(self.alternatives, marks, probabilities, strict=True)
            return {name: _check(design, weight / weight.sum(), chosen, likely) for name, chosen, likely in rows}

        return Validation(
            observations=len(design),
            log_likelihood=self.log_likelihood_on(design),
            null_log_likelihood=equal_shares(design),
            constants_log_likelihood=constants_only(design),
            hit_rate=float(np.average(probabilities.argmax(axis=0) == design.chosen, weights=design.weight)),
            shares=checks(design.weight),
            segments={name: checks(weight) for name, weight in _segment_weights(design).items()},
            dropped_choices=design.dropped,
        )

    def log_likelihood_on(self, design: Design) -> float:
        """The log-likelihood of the choices alone, without any indicators."""
        structure = self.structure
        return likelihood_of(structure, design)(structure.vector(self.values)).value


def _segment_weights(design: Design) -> dict[str, Floats]:
    weights = {name: design.weight * members for name, members in design.segments.items()}
    return {name: weight for name, weight in weights.items() if weight.any()}


def _check(design: Design, weight: Floats, chosen: Bools, probability: Floats) -> ShareCheck:
    misses = weight * (chosen - probability)
    variance = float(weight**2 @ (probability * (1 - probability)))
    if design.person is not None:
        variance = max(variance, float((np.bincount(design.person, misses - weight * misses.sum()) ** 2).sum()))
    z = float(misses.sum()) / variance**0.5 if variance > 0 else 0.0
    return ShareCheck(observed=float(weight @ chosen), predicted=float(weight @ probability), z=z)
