"""An airport with its parties and its calibrated constants: everything that a scenario is run against."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import pandas as pd

from estimators.access.airport import DEFAULT_AIRPORT_PATH, Airport, Market
from estimators.access.parking import sized, within_spaces
from estimators.access.parties import PEOPLE, market_parties
from estimators.access.scenario import Scenario
from estimators.access.travel import Travel
from estimators.access.utilities import Constants, choice_model, constant_of, constants_added, suited_to
from estimators.access.vehicles import Outcome, count_vehicles
from estimators.choice import ChoiceModel
from estimators.choice.expressions import parse
from estimators.domain.trip_rates import TripRates
from estimators.errors import InputError
from estimators.support.names import require_known
from estimators.support.places import placed


@dataclass(frozen=True)
class AccessModel:
    """Each mapping is by market, "passengers" or "employees"."""

    airport: Airport
    parties: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    fitted: Mapping[str, ChoiceModel] = field(default_factory=dict)
    constants: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    segment_constants: Mapping[str, Mapping[str, Constants]] = field(default_factory=dict)
    adopted: tuple[Scenario, ...] = ()
    """Scenarios that have become part of today. The airport has their tables, and the parties get their changes."""

    @classmethod
    def calibrate(
        cls,
        airport: Airport,
        shares: Mapping[str, float] | None = None,
        parties: Mapping[str, pd.DataFrame] | None = None,
        fitted: Mapping[str, ChoiceModel] | None = None,
    ) -> Self:
        """Sets the constants to give each market's shares. `shares` replaces those of the airport's passengers."""
        parties, fitted, lots = parties or {}, dict(fitted or {}), dict(airport.parking)
        constants, by_segment = {}, {}
        for name, market in airport.markets.items():
            with placed(name):
                if (market.parties and name not in parties) or (market.choice_model and name not in fitted):
                    raise InputError("it names other files, so read it with controller.files.airport.load_airport.")
                frame = market_parties(airport, name, parties.get(name))
                if name in fitted:
                    fitted[name] = suited_to(fitted[name], frame.columns)
                target = shares if shares is not None and name == "passengers" else market.shares
                constants[name], by_segment[name] = _constants(market, fitted.get(name), frame, target)
            if own := airport.lots(name):
                model = choice_model(market, fitted.get(name), constants[name], by_segment[name])
                travel, observed = Travel.of(airport, name, model, frame), bool(constants[name] or by_segment[name])
                lots |= {key: sized(key, lot, travel, observed) for key, lot in own.items()}
        return cls(airport.model_copy(update={"parking": lots}), parties, fitted, constants, by_segment)

    @classmethod
    def default(cls, shares: Mapping[str, float] | None = None) -> Self:
        return cls.calibrate(Airport.load(DEFAULT_AIRPORT_PATH), shares)

    def outcome(self, scenario: Scenario | None = None) -> Outcome:
        """Today's shares and vehicles, or those under a scenario, which keeps today's constants."""
        airport = scenario.applied_to(self.airport) if scenario else self.airport
        travel, used = {}, {"party_size", "weight", "miles"}
        changes = self._with(scenario) if scenario else self.adopted
        for name, market in airport.markets.items():
            with placed(name):
                model, lots = self.choices(name, market), airport.lots(name)
                frame = market_parties(airport, name, self.parties.get(name), [one.changes(name) for one in changes])
                travel[name] = within_spaces(Travel.of(airport, name, model, frame), lots)
            formulas = [text for lot in lots.values() for text in (lot.price_per_day, lot.days)]
            formulas += [mode.miles for mode in market.modes.values() if mode.miles]
            used |= {*model.specification.columns(choices=False), *(key for f in formulas for key in parse(f).names)}
        if scenario:
            self._check_takes_effect(scenario, travel, used - {PEOPLE})
        return count_vehicles(airport, travel, scenario)

    def after(self, scenario: Scenario) -> Self:
        """The model for which this scenario is today. A new mode keeps the constant that it borrowed."""
        airport = self.outcome(scenario).airport

        def for_every_mode(market: str, constants: Constants) -> Constants:
            modes = airport.markets[market].modes
            return {key: constant_of(key, mode, constants) for key, mode in modes.items()}

        return replace(
            self,
            airport=airport,
            constants={name: for_every_mode(name, own) for name, own in self.constants.items()},
            segment_constants={
                name: {segment: for_every_mode(name, own) for segment, own in segments.items()}
                for name, segments in self.segment_constants.items()
            },
            adopted=self._with(scenario),
        )

    def _with(self, scenario: Scenario) -> tuple[Scenario, ...]:
        """The adopted scenarios and then this one. A value that it sets is free of their changes to that value."""
        reset = {key.casefold() for key in scenario.values}
        earlier = (
            one.model_copy(update={"change": {k: text for k, text in one.change.items() if k.casefold() not in reset}})
            for one in self.adopted
        )
        return *earlier, scenario

    def choices(self, name: str, market: Market) -> ChoiceModel:
        """The market's choice model, with today's constants."""
        constants, by_segment = self.constants.get(name, {}), self.segment_constants.get(name)
        return choice_model(market, self.fitted.get(name), constants, by_segment)

    def trip_rates(self, scenario: Scenario | None = None) -> TripRates:
        return self.outcome(scenario).rates

    def _check_takes_effect(self, scenario: Scenario, travel: Mapping[str, Travel], used: set[str]) -> None:
        """A misspelt name would otherwise look like a change that makes no difference."""
        zone_keys = [key for zone in scenario.zones.values() for key in zone]
        columns = [str(key) for name, one in travel.items() if scenario.changes(name) for key in one.parties]
        kind = "anything that the model uses"
        require_known("change", scenario.change, [key for key in columns if key in used], kind, InputError)
        require_known("values", scenario.values, sorted(used), kind, InputError)
        require_known("zones", zone_keys, [*sorted(used), "share"], kind, InputError)
        for name, table in self.parties.items():
            if hidden := [key for key in (*scenario.values, *zone_keys) if key in table]:
                raise InputError(f"{hidden[0]} is a column of the table of {name}, so set it under [change].")
            mix = [*zone_keys, *(key for one in getattr(scenario, name).get("segments", {}).values() for key in one)]
            if "share" in mix or "party_sizes" in mix:
                raise InputError(f"The mix of {name} comes from their table, so alter `weight` under [change].")
        for name, one in travel.items():
            today = self.airport.markets[name].modes if name in self.airport.markets else {}
            for key, mode in one.market.modes.items():
                if key not in today and mode.like not in today:
                    raise InputError(f"{name}.modes.{key} is new, so it needs `like`: one of {', '.join(today)}.")


def _constants(
    market: Market, fitted: ChoiceModel | None, frame: pd.DataFrame, shares: Mapping[str, float]
) -> tuple[Constants, dict[str, Constants]]:
    """The market's constants and each segment's. The segments' are set first, so the market's shares hold exactly."""
    by_segment: dict[str, Constants] = {}

    def overall() -> Constants:
        model = choice_model(market, fitted, {}, by_segment)
        return constants_added(model, model.calibrated(frame, shares)) if len(shares) else {}

    if not (len(shares) or fitted or all(segment.shares for segment in market.segments.values())):
        raise InputError("slopes alone do not say how popular each mode is. Give its shares.")
    constants = overall()
    model = choice_model(market, fitted, constants)
    for name, segment in market.segments.items():
        if segment.shares and (own := frame[frame["segment"] == name])[PEOPLE].any():
            with placed(f"segments.{name}"):
                offered = model.situations(own).available()
                closed = {mode: 0.0 for mode, to in zip(model.alternatives, offered, strict=True) if not to.any()}
                by_segment[name] = constants_added(model, model.calibrated(own, closed | segment.shares))
    return overall() if by_segment else constants, by_segment
