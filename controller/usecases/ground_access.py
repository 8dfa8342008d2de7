"""An airport's ground access today and under scenarios, and the parties that stand for its travellers."""

import time
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from controller.files.airport import load_airport, run_scenario
from controller.files.frames import read_frame
from controller.storage.installed_airport import installed_model
from controller.storage.journal.flights import as_versions
from controller.storage.site import Site
from controller.usecases.models import demand_chain
from controller.usecases.progress import Warn
from controller.usecases.scheduled_scenarios import model_at
from controller.usecases.schedules import ScheduleSource
from estimators.access.model import AccessModel
from estimators.access.pricing import Sweep, sweep_price
from estimators.access.shifts import cancelled_edits
from estimators.access.synthesis import synthesize
from estimators.access.trip_tables import Trips, hourly_trips
from estimators.access.vehicles import Outcome
from estimators.demand.chain import DemandChain, default_chain
from estimators.domain.calendar import Version
from estimators.domain.flights import REACH, Flights
from estimators.domain.local_time import iso, wall_seconds
from estimators.domain.trip_rates import TripRates
from estimators.domain.vocabulary import DAY, HOUR, Instant
from estimators.errors import InputError
from estimators.support.arrays import Floats, Ints

MAX_TABLE_DAYS = 800


class Outcomes(NamedTuple):
    each: list[Outcome]
    """Today's, then each scenario's."""
    in_force: list[Version]
    """The scheduled scenarios that today includes."""
    cancelled: tuple[Outcome, Outcome] | None
    """If calibration cancels edits to the airport's file: the outcome before them, and with them as a scenario."""


def access_outcomes(
    site: Site | None, airport: Path | None, shares: Path | None, scenarios: Sequence[Path]
) -> Outcomes:
    """An airport's file is checked against the site's installed model or, with no site, the default."""
    (model, in_force), cancelled = _model(site, airport, shares), None
    if airport:
        original = installed_model(site) if site else AccessModel.default()
        if edited := cancelled_edits(original, model):
            cancelled = original.outcome(), edited
    return Outcomes([model.outcome(), *(run_scenario(model, path) for path in scenarios)], in_force, cancelled)


def _model(site: Site | None, airport: Path | None, shares: Path | None) -> tuple[AccessModel, list[Version]]:
    """Given no file, the site's as it stands today."""
    if site and not (airport or shares):
        return model_at(site, int(time.time()))
    return load_airport(airport, shares), []


def price_sweep(
    site: Site | None,
    airport: Path | None,
    shares: Path | None,
    scenario_path: Path | None,
    product: str,
    prices: tuple[float | None, float | None],
    limit_percent: float | None,
) -> tuple[Sweep, Outcome, Outcome | None]:
    """With today's outcome, and the scenario's."""
    model, _ = _model(site, airport, shares)
    changed = run_scenario(model, scenario_path) if scenario_path else None
    sweep = sweep_price(model, product, *prices, limit_percent, changed.scenario if changed else None)
    return sweep, model.outcome(), changed


def trip_table(
    source: ScheduleSource, airport: Path | None, shares: Path | None, scenario: Path | None, warn: Warn
) -> Iterator[Sequence[object]]:
    """A header and its rows. Unless the period is narrower, they cover each local day on which passengers travel."""
    (model, _), (listed, zone) = _model(source.site, airport, shares), source.read(warn, REACH)
    outcome = run_scenario(model, scenario) if scenario else model.outcome()
    flights = as_versions(listed).as_known_at()
    if not len(flights):
        raise InputError("No flight flies in that period.")
    site_chain = demand_chain(source.site) if source.site else default_chain()
    times, seats = _seats_by_hour(site_chain, outcome.rates, flights, source.period(zone), zone)
    rows = (
        (iso(one.hour, zone), *one[1:6], *(count and round(count, 4) for count in one[6:]))
        for one in hourly_trips(outcome, times, seats, zone)
    )
    return chain([Trips._fields], rows)


def _seats_by_hour(
    site_chain: DemandChain, rates: TripRates, flights: Flights, period: tuple[Instant, Instant], zone: ZoneInfo
) -> tuple[Ints, Floats]:
    start = max(period[0], int(flights.scheduled.min()) - REACH - DAY)
    end = min(period[1], int(flights.scheduled.max()) + REACH + DAY)
    if end - start > MAX_TABLE_DAYS * DAY:
        raise InputError(f"A trip table covers at most {MAX_TABLE_DAYS} days. Give --from and --to.")
    times = np.arange(start - int(wall_seconds(np.array([start]), zone)[0]) % HOUR, end, HOUR)
    # With one vehicle a seat, the chain's two roadways count the departing and the arriving seats.
    unit = rates.model_copy(update={"per_departing_seat": (1, 0), "per_arriving_seat": (0, 1)})
    counter = DemandChain(**dict(site_chain) | {"rates": unit})
    seats = (counter.seats_at_curb(flights, int(times[0]), HOUR, len(times), zone) @ counter.weights).round(9)
    days = wall_seconds(times, zone) // DAY
    travelled = np.isin(days, days[seats.any(axis=1)])
    if not travelled.any():
        raise InputError("No flight brings anyone to the curb in that period.")
    return times[travelled], seats[travelled]


def synthesize_parties(
    survey: Path, size: int, groups: Sequence[Sequence[str]], alike: Sequence[str], weight: str | None, seed: int
) -> pd.DataFrame:
    columns = [*alike, *(name for group in groups for name in group), *filter(None, [weight])]
    return synthesize(read_frame(survey, columns), size, groups, alike, weight, seed)
