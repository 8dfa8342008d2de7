"""An airport's file with the tables and fitted models that it names, its observed shares, and its scenarios."""

from pathlib import Path

import numpy as np
import pandas as pd

from controller.files.frames import read_frame
from controller.files.table import plain
from estimators.access.airport import DEFAULT_AIRPORT_PATH, Airport
from estimators.access.model import AccessModel
from estimators.access.parties import PEOPLE, weights_of
from estimators.access.scenario import Scenario
from estimators.access.utilities import choice_model, suited_to
from estimators.access.vehicles import Outcome
from estimators.choice import ChoiceModel
from estimators.choice.columns import Columns, sources
from estimators.choice.expressions import parse
from estimators.choice.lookup import look_up
from estimators.domain.trip_rates import TripRates
from estimators.errors import InputError
from estimators.support.places import placed


def airport_trip_rates(airport_path: Path | str | None = None, scenario_path: Path | str | None = None) -> TripRates:
    """Without an airport's file, the default airport's."""
    model = load_airport(airport_path)
    return run_scenario(model, scenario_path).rates if scenario_path else model.trip_rates()


def load_airport(path: Path | str | None = None, shares_path: Path | str | None = None) -> AccessModel:
    """Calibrated to the shares in the airport's file, or to the passengers' shares in a table."""
    path = Path(path or DEFAULT_AIRPORT_PATH)
    airport = Airport.load(path)
    shares = _read_shares(Path(shares_path), list(airport.passengers.modes)) if shares_path else None
    parties, fitted = {}, {}
    for name, market in airport.markets.items():
        with placed(f"{path}: {name}"):
            if market.choice_model:
                fitted[name] = ChoiceModel.load(path.parent / market.choice_model)
            if market.parties:
                parties[name] = _read_parties(path.parent / market.parties, airport, name, fitted.get(name))
    with placed(shares_path if shares_path and path == DEFAULT_AIRPORT_PATH else path):
        return AccessModel.calibrate(airport, shares, parties, fitted)


def read_scenario(path: Path | str) -> Scenario:
    scenario = Scenario.load(path)
    return scenario.model_copy(update={"name": scenario.name or Path(path).stem})


def run_scenario(model: AccessModel, path: Path | str) -> Outcome:
    scenario = read_scenario(path)
    with placed(path):
        return model.outcome(scenario)


def _read_shares(path: Path, modes: list[str]) -> dict[str, float]:
    """Rows for one mode add up, so a survey with a weight for each respondent will do."""
    frame = read_frame(path, ["mode"], ["share", "weight"])
    if len(frame.columns) != 2:
        raise InputError(f"{path} must have, beside `mode`, either a column `share` or a column `weight`.")
    column = frame.columns[1]
    typed = frame[column].astype(str)
    if typed.str.fullmatch(r"\d+([.,]\d+)?\s*%").all():
        frame[column] = typed.str.removesuffix("%").str.replace(",", ".").astype(float)
    frame["mode"] = frame["mode"].map(lambda word: plain(word) if isinstance(word, str) else word)
    rows, known = Columns(frame), {plain(mode): place for place, mode in enumerate(modes)}
    places = look_up(rows, "mode", known, f"one of {', '.join(modes)}")
    totals = pd.Series(weights_of(rows, column), np.array(modes)[places]).groupby(level=0).sum()
    return {str(mode): float(total) for mode, total in totals.items()}


def _read_parties(path: Path, airport: Airport, name: str, fitted: ChoiceModel | None) -> pd.DataFrame:
    """All of its columns, since a later scenario may want any of them. A fitted model's `keep` and `weight` hold."""
    market = airport.markets[name]
    long = fitted and fitted.specification.long
    by_party = fitted and suited_to(fitted, ())
    needed = [*choice_model(market, by_party, {}).specification.columns(choices=False), "party_size"]
    needed += [*parse(market.weight or "1").names, *(["segment"] if market.segments else [])]
    traits = [key for segment in market.segments.values() for key in segment.traits]
    elsewhere = {PEOPLE, *airport.values, *traits, *(key for zone in airport.zones.values() for key in zone)}
    frame = read_frame(path, [key for key in dict.fromkeys(needed) if key not in elsewhere] or ["zone"])
    needed += [*long.case, long.alternative] if long else []
    needed += ["miles", *(key for lot in airport.lots(name).values() for key in parse(lot.days).names)]
    spellings = {plain(key): key for key in (*needed, "zone", "segment", "weight") if key not in frame}
    frame = frame.rename(columns=lambda title: title if title in needed else spellings.get(plain(title), title))
    if fitted:
        own = fitted.specification

        def given(formula: str | None) -> Columns | None:
            present = formula and set(sources(parse(formula).names, own.variables)) <= set(frame.columns)
            return Columns(frame, own.variables) if present else None

        if own.keep and (rows := given(own.keep)):
            frame = frame[rows.known(parse(own.keep), "keep") != 0]
        if not market.weight and (rows := given(own.weight)):
            frame = frame.assign(weight=weights_of(rows, own.weight))
    return frame
