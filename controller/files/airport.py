"""An airport's file with the tables and fitted models that it names, its observed shares, and its scenarios."""

from pathlib import Path

import pandas as pd

from controller.files.frames import read_frame
from controller.files.table import plain
from estimators.access.airport import DEFAULT_AIRPORT_PATH, Airport
from estimators.access.model import AccessModel, placed
from estimators.access.parties import PEOPLE, weights_of
from estimators.access.scenario import Scenario
from estimators.access.utilities import choice_model
from estimators.access.vehicles import Outcome
from estimators.choice import ChoiceModel
from estimators.choice.columns import Columns, sources
from estimators.choice.expressions import parse
from estimators.demand.trip_rates import TripRates
from estimators.documents import did_you_mean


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


def run_scenario(model: AccessModel, path: Path | str) -> Outcome:
    scenario = Scenario.load(path)
    with placed(path):
        return model.outcome(scenario.model_copy(update={"name": scenario.name or Path(path).stem}))


def _read_shares(path: Path, modes: list[str]) -> dict[str, float]:
    """Rows for one mode add up, so a survey with a weight for each respondent will do."""
    rows, known = Columns(read_frame(path, ["mode"], ["share", "weight"])), {plain(mode): mode for mode in modes}
    weights = weights_of(rows, next((name for name in ("share", "weight") if name in rows.frame), None))
    typed = rows.frame["mode"].fillna("").astype(str)
    named = typed.map(plain).map(known)
    if (unknown := named.isna().to_numpy()).any():
        word = typed.iloc[unknown.argmax()][:60]
        raise rows.fault(unknown, f"{word!r} is not a mode.{did_you_mean(word, modes)} They are {', '.join(modes)}.")
    if len(rows.frame.columns) == 1 and named.is_unique:
        raise rows.fault(~unknown, "the mode has no share. Add a column named `share`.")
    return {str(mode): float(total) for mode, total in pd.Series(weights, named).groupby(level=0).sum().items()}


def _read_parties(path: Path, airport: Airport, name: str, fitted: ChoiceModel | None) -> pd.DataFrame:
    """All of its columns, since a later scenario may want any of them. A fitted model's `keep` and `weight` hold."""
    market = airport.markets[name]
    needed = [*choice_model(market, fitted, {}).specification.columns(choices=False), "party_size"]
    needed += [*parse(market.weight or "1").names, *["segment"] * bool(market.segments)]
    traits = [key for segment in market.segments.values() for key in segment.traits]
    elsewhere = {PEOPLE, *airport.values, *traits, *(key for zone in airport.zones.values() for key in zone)}
    frame = read_frame(path, [key for key in needed if key not in elsewhere] or ["zone"])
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
