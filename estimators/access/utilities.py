"""A market's modes as a choice model: from the airport's own slopes, or around a model that was fitted."""

from collections.abc import Container, Mapping
from typing import Any

from estimators.access.airport import Market, Mode
from estimators.access.parties import PEOPLE
from estimators.choice import ChoiceModel
from estimators.choice.expressions import parse
from estimators.errors import InputError
from estimators.support.names import require_known

SLOPES = ("per_in_vehicle_minute", "per_out_of_vehicle_minute", "per_dollar")
_SERVICE_KEYS = ("in_vehicle_minutes", "out_of_vehicle_minutes", "dollars", "transfers")
_FOR_FITTING_ONLY = {"choice", "keep", "panel", "population_shares", "fixed", "start", "ratios"}


Constants = Mapping[str, float]
"""What calibration added to each mode's utility."""


def choice_model(
    market: Market, fitted: ChoiceModel | None, constants: Constants, by_segment: Mapping[str, Constants] | None = None
) -> ChoiceModel:
    specification, values = _around(fitted, market) if fitted else _from_slopes(market)
    alternatives = specification["alternatives"]
    for name, mode in market.modes.items():
        alternatives[name]["utility"] |= mode.utility | {f"calibrated_{name}": "1"}
        values[f"calibrated_{name}"] = constant_of(name, mode, constants) + mode.bonus
        for segment, own in (by_segment or {}).items():
            alternatives[name]["utility"][f"calibrated_{name} in {segment}"] = f"segment == {segment!r}"
            values[f"calibrated_{name} in {segment}"] = constant_of(name, mode, own)
        if mode.available:
            alternatives[name]["available"] = mode.available
    for name, nest in market.nests.items():
        specification.setdefault("nests", {})[name] = {"members": nest.members}
        values[f"mu_{name}"] = 1 / nest.logsum
    return ChoiceModel.stated(specification | {"weight": PEOPLE}, values)


def constant_of(name: str, mode: Mode, constants: Constants) -> float:
    """A mode that was not there at calibration borrows the constant of the one that it is `like`."""
    return constants.get(name, constants.get(mode.like or name, 0))


def constants_added(before: ChoiceModel, after: ChoiceModel) -> dict[str, float]:
    return {
        name: sum(after.values[key] - before.values.get(key, 0) for key in one.utility if key in after.values)
        for name, one in after.specification.alternatives.items()
    }


def suited_to(fitted: ChoiceModel, columns: Container[str]) -> ChoiceModel:
    """A model of a row per alternative reads a row per party, if the parties have no column of alternatives."""
    long = fitted.specification.long
    if long is None or long.alternative in columns:
        return fitted
    return fitted.model_copy(update={"specification": fitted.specification.changed(long=None)})


def _from_slopes(market: Market) -> tuple[dict[str, Any], dict[str, float]]:
    values = {}
    for name, segment in market.segments.items():
        for slope in SLOPES:
            if getattr(segment, slope) is None:
                raise InputError(f"segments.{name}: {slope} is required, unless there is a choice_model.")
            values[f"{slope}_{name}"] = getattr(segment, slope)
    alternatives = {}
    for name, mode in market.modes.items():
        if mode.utility:
            raise InputError(f"modes.{name}: utility is for the parameters of a choice_model, and none is named.")
        terms = (_minutes_on_board(market, mode), mode.out_of_vehicle_minutes or "0", _cost(market, mode))
        alternatives[name] = {"utility": dict(zip(SLOPES, terms, strict=True))}
    segments = {name: f"segment == {name!r}" for name in market.segments}
    return {"alternatives": alternatives, "segments": segments, "by_segment": SLOPES}, values


def _minutes_on_board(market: Market, mode: Mode) -> str:
    """With the pure penalty of any transfers. Each one past the second costs what the second did."""
    minutes, (one, two) = mode.in_vehicle_minutes or "0", market.transfer_penalty_minutes
    if mode.transfers is None:
        return minutes
    return f"({minutes}) + {one} * min({mode.transfers}, 1) + {two - one} * max(({mode.transfers}) - 1, 0)"


def _cost(market: Market, mode: Mode) -> str:
    return f"({mode.dollars}) * ({market.cost_weight})" if mode.dollars else "0"


def _around(fitted: ChoiceModel, market: Market) -> tuple[dict[str, Any], dict[str, float]]:
    if market.cost_weight != "1" or any(market.transfer_penalty_minutes):
        raise InputError("choice_model has its own utilities, so leave out cost_weight and transfer_penalty_minutes.")
    if absent := [name for name in fitted.alternatives if name not in market.modes]:
        raise InputError(f"choice_model has the alternative {absent[0]}, so add modes.{absent[0]} with its vehicles.")
    specification = fitted.specification.model_dump(exclude=_FOR_FITTING_ONLY)
    alternatives = specification["alternatives"]
    parameters = [key for one in alternatives.values() for key in one["utility"]]
    for name, mode in market.modes.items():
        if given := [key for key in _SERVICE_KEYS if getattr(mode, key)]:
            raise InputError(f"modes.{name}: with a choice_model, give `utility` in its parameters, not {given[0]}.")
        require_known(f"modes.{name}.utility", mode.utility, parameters, "a parameter of choice_model", InputError)
        if name not in alternatives:
            if not mode.utility:
                require_known("modes", [name], alternatives, "in choice_model", InputError)
            alike = alternatives.get(mode.like, {"utility": {}})["utility"]
            alternatives[name] = {"utility": {key: text for key, text in alike.items() if parse(text).is_one}}
    return specification, dict(fitted.values)
