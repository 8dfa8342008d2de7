"""A site's demand over the coming hours or a named day, and the messages that it would bring."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np

from controller.autopilot import Autopilot
from controller.journal import flights, history, readings
from controller.journal.database import Journal
from controller.site import Site
from estimators.arrays import Floats, runs
from estimators.demand.forecaster import MEMORY, Forecast, from_chain_alone
from estimators.demand.series import Series
from estimators.demand.trip_rates import TripRates
from estimators.detectors import sound_history
from estimators.errors import InputError
from estimators.history import History, SignPeriod
from estimators.local_time import date_and_time
from estimators.queue.belief import believe
from estimators.site_model import Dynamics, SiteModel
from estimators.vocabulary import DAY, DIVERSIONS, INTERVAL, LATEST, Instant
from simulators.reconstruction import Reconstruction


@dataclass(frozen=True)
class SiteForecast:
    start: Instant
    demand: Forecast
    messages: list[SignPeriod] | None
    """If demand comes just as forecast. None while the site has no queue model."""
    basis: str


def default_start(journal: Journal, now: Instant) -> Instant:
    """Now for a live site. For one that holds only the past, where its data ends."""
    now, stored = now // INTERVAL * INTERVAL, readings.period(journal)
    if stored and abs(now - stored[1]) <= 2 * INTERVAL:
        return stored[1]
    if next(flights.latest_between(journal, now, now + DAY), None) or (stored and now - DAY < stored[1] <= now):
        return now
    if stored:
        return stored[1]
    first = next(flights.latest_between(journal, 0, LATEST), None)
    return first.scheduled // INTERVAL * INTERVAL if first else now


def intervals_in_day(start: Instant, zone: ZoneInfo) -> int:
    """Until the local clock next reads as it does at `start`, which is not 24 hours across a clock change."""
    end = datetime.fromtimestamp(start, zone) + timedelta(days=1)
    return (int(end.timestamp()) - start) // INTERVAL


def demand_factors(rates: TripRates, changed: TripRates) -> Floats:
    """By roadway, for as many seats landing as leaving."""
    before, after = (np.add(r.per_departing_seat, r.per_arriving_seat) for r in (rates, changed))
    return np.asarray((after + 1e-9) / (before + 1e-9))


def forecast_site(site: Site, start: Instant, intervals: int, changed: TripRates | None = None) -> SiteForecast:
    """It sees readings and flights only as they stood at `start`. `changed` is a scenario's trip rates."""
    model, chain = site.load_model(), site.demand_chain()
    with site.open_journal() as journal:
        whole = history.load(journal, start - MEMORY, start + intervals * INTERVAL)
    curves, factors = site.curves(model), demand_factors(chain.rates, changed or chain.rates)
    recent = replace(sound_history(whole.between(whole.start, start), curves), flights=whole.flights)
    if not (model and model.dynamics and curves):
        if not len(whole.flights.as_known_at(start)):
            raise InputError(
                f"No flights are stored around {date_and_time(start, site.zone)}, and no forecast has been fitted. "
                "Run `curbwise import flights`, or import a week of readings and run `curbwise fit`."
            )
        past = Series(recent.start, INTERVAL, site.zone, recent.flow, whole.flights)
        demand = from_chain_alone(chain).forecast(past, intervals)
        basis = "flights and mode choice alone, since too little history has been fitted"
        return SiteForecast(start, _scaled(demand, factors), None, basis)

    demand = _scaled(
        believe(model.dynamics, curves, model.response.rate_draws.mean(axis=0), recent, intervals).forecast, factors
    )
    dynamics = Dynamics(forecaster=model.dynamics.forecaster.scaled(factors), queues=model.dynamics.queues)
    messages = _messages(site, model.model_copy(update={"dynamics": dynamics}), whole.between(start, whole.end), demand)
    listed = len(whole.flights.listed_at(start))
    sources = ["the time of week", "flights" * bool(dynamics.forecaster.uses_flights and listed)]
    sources.append("the last hours' readings" * bool(np.isfinite(recent.flow).any()))
    return SiteForecast(start, demand, messages, " and ".join(", ".join(filter(None, sources)).rsplit(", ", 1)))


def _scaled(demand: Forecast, factors: Floats) -> Forecast:
    each = np.tile(factors, len(demand.mean))
    return Forecast(demand.mean * factors, demand.covariance * each * each[:, None], demand.band_width)


def _messages(site: Site, model: SiteModel, period: History, demand: Forecast) -> list[SignPeriod]:
    rules = site.rules(model)
    assert model.dynamics
    assert rules.curves
    world = Reconstruction.as_forecast(period, rules.curves, model.dynamics, demand.mean)
    lit = world.under_policy(Autopilot(rules), model.response.rate_draws.mean(axis=0)).history.lit
    return sorted(
        SignPeriod(period.start + on * INTERVAL, period.start + off * INTERVAL, message)
        for message, column in zip(DIVERSIONS, lit.T, strict=True)
        for on, off in runs(column > 0)
    )
