"""A site's demand and capacity over the coming hours or days, and the traffic that they would bring."""

import time
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np

from controller.core.orders import Mode, Orders, Override
from controller.storage.journal import calendar, flights, history, readings, saved_state
from controller.storage.journal.database import Journal
from controller.storage.site import Site
from controller.usecases.expected_traffic import ExpectedTraffic, expected_traffic
from controller.usecases.models import demand_chain, each_curve, load_model, site_curves, site_dynamics, site_response
from controller.usecases.scheduled_scenarios import draft_entry
from estimators.demand.announced import closed_shares
from estimators.demand.first_days import from_chain_alone
from estimators.demand.forecaster import MEMORY, Forecast, Forecaster
from estimators.demand.lasting import FittedChanges
from estimators.demand.series import Series
from estimators.detectors.congestion import Basis
from estimators.detectors.faults import sound_history
from estimators.domain.calendar import UNSAVED, Version, events_of
from estimators.domain.events import Events
from estimators.domain.flights import REACH, Flights
from estimators.domain.history import History, SignPeriod
from estimators.domain.local_time import date_and_time, wall_seconds
from estimators.domain.vocabulary import DAY, HOUR, INTERVAL, LATEST, Instant, Roadway
from estimators.errors import InputError
from estimators.queue.cuts import announced_cuts
from estimators.site.model import SiteModel, expected_demand
from estimators.site.state_estimate import estimate_state
from estimators.support.arrays import Bools, Floats, Ints
from estimators.support.words import listed


@dataclass(frozen=True)
class SiteForecast:
    """Arrays are by interval and roadway."""

    start: Instant
    demand: Forecast
    unknown: Bools
    """By interval: where `demand` means nothing, as at a time of day that was never recorded."""
    basis: str
    """Empty where there is nothing to forecast from."""
    capacity: Floats
    """What the calendar leaves. NaN on a roadway that has no speed-flow curve."""
    capacity_known: tuple[bool, bool]
    """By roadway. Where it is not, the roadway has never jammed, and `capacity` is only the least that it can be."""
    entries: list[Version]
    events: Events
    mode: Mode
    out_of_service: frozenset[Roadway]
    """Detectors, which the messages take to have been put back."""
    overrides: list[Override]
    """Each for a time in which it has the sign."""
    traffic: ExpectedTraffic | None
    """None while the site has no queue model."""

    @property
    def end(self) -> Instant:
        return self.start + len(self.unknown) * INTERVAL

    @property
    def times(self) -> Ints:
        return np.arange(self.start, self.end, INTERVAL)

    @property
    def messages(self) -> list[SignPeriod] | None:
        return self.traffic.messages if self.traffic else None

    @property
    def lost_hours(self) -> float | None:
        return float(self.traffic.lost_hours.sum()) if self.traffic and any(self.capacity_known) else None

    @property
    def has_figures(self) -> bool:
        return bool(self.basis or np.isfinite(self.capacity).any())

    def rows(self, start: Instant, end: Instant) -> slice:
        """The intervals that overlap a period within the forecast's."""
        return slice((start - self.start) // INTERVAL, -((self.start - end) // INTERVAL))

    @property
    def figures(self) -> Floats:
        """Demand's mean, and its band's low and high ends. NaN is unknown."""
        return np.where(self.unknown[:, None], np.nan, [self.demand.mean, *self.demand.band])


def forecast_period(
    site: Site, start: Instant | None, hours: float | None, scenario: Path | None
) -> tuple[SiteForecast, SiteForecast | None]:
    """The forecast, and the scenario's beside it. With no `hours`, it covers a day."""
    start = forecast_start(site, start)
    intervals = intervals_from(start, hours, site.zone)
    usual = forecast_site(site, start, intervals)
    if not usual.basis:
        raise InputError(
            f"No flights are stored around {date_and_time(start, site.zone)}, and no forecast has been fitted. "
            "Run `curbwise import flights`, or import some readings and run `curbwise fit`."
        )
    if scenario is None:
        return usual, None
    return usual, forecast_site(site, start, intervals, Version(UNSAVED, draft_entry(site, scenario, start)))


def forecast_start(site: Site, asked: Instant | None) -> Instant:
    if asked is not None:
        return asked // INTERVAL * INTERVAL
    with site.open_journal() as journal:
        return _default_start(journal, int(time.time()))


def _default_start(journal: Journal, now: Instant) -> Instant:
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


def intervals_from(start: Instant, hours: float | None, zone: ZoneInfo) -> int:
    """With no `hours`, those of a local day, which is not 24 hours across a clock change."""
    if hours:
        return round(hours * HOUR / INTERVAL)
    end = datetime.fromtimestamp(start, zone) + timedelta(days=1)
    return (int(end.timestamp()) - start) // INTERVAL


def forecast_site(site: Site, start: Instant, intervals: int, draft: Version | None = None) -> SiteForecast:
    """It sees readings and flights as they stood at `start`, and the calendar and overrides as they stand now.

    `draft` is taken as saved, in place of any entry with its number.
    """
    model, chain, end = load_model(site), demand_chain(site), start + intervals * INTERVAL
    with site.open_journal() as journal:
        whole = history.load(journal, start - MEMORY, end)
        entries = calendar.standing(journal, start, end)
        orders = saved_state.load_orders(journal) or Orders(site.settings.mode)
    whole = replace(whole, events=whole.events.in_hindsight(), flights=_with_latest_news(whole.flights, start))
    if draft:
        entries = [*(version for version in entries if version.id != draft.id), draft]
        others = (event for event in whole.events if event.entry != draft.id)
        whole = replace(whole, events=Events((*others, *events_of([draft], whole.start, end + REACH, site.zone))))
    curves, dynamics = site_curves(site, model), site_dynamics(site, model)
    recent = replace(
        sound_history(whole.between(whole.start, start), curves), flights=whole.flights, events=whole.events
    )
    forecaster = dynamics.forecaster if dynamics else from_chain_alone(chain)
    fitted = bool(dynamics and model and model.dynamics)
    basis = _basis(forecaster, recent, fitted)
    unknown = forecaster.is_unknown(start, intervals, site.zone) | (not basis)
    if not fitted:
        unknown |= _on_days_without_flights(recent, intervals)
    overrides, traffic = _turns(orders, start, end), None
    if basis and dynamics and curves:
        rates = site_response(site, model).rate_draws.mean(axis=0)
        estimate = estimate_state(dynamics, curves, rates, recent, intervals)
        demand = estimate.forecast
        traffic = expected_traffic(site, model, whole, estimate.demand, demand, orders.mode, overrides)
    else:
        demand = _from_counts(forecaster, recent, intervals)
    events = whole.events.during(start, end)
    return SiteForecast(
        start=start,
        demand=demand,
        unknown=unknown,
        basis=basis,
        capacity=_capacity(site, model, events, start, intervals),
        capacity_known=dynamics.capacity_known if dynamics else _has_jammed(site, model),
        entries=[version for version in entries if any(version.entry.periods(start, end, site.zone))],
        events=events,
        mode=orders.mode,
        out_of_service=orders.out_of_service,
        overrides=overrides,
        traffic=traffic,
    )


def _with_latest_news(flights: Flights, start: Instant) -> Flights:
    """A forecast from now starts with the present interval, but must see a schedule that has only just come."""
    now = int(time.time())
    if not now - 3 * INTERVAL < start < now:
        return flights
    listed = flights.listed_at(now)
    return replace(listed, known_from=np.minimum(listed.known_from, start))


def _on_days_without_flights(recent: History, intervals: int) -> Bools:
    """By coming interval. With no history to stand in, the end of the schedule would pass for an empty airport."""
    times = recent.end + np.arange(intervals) * INTERVAL
    days, flown = (wall_seconds(t, recent.zone) // DAY for t in (times, recent.flights.listed_at(recent.end).scheduled))
    return ~np.isin(days, flown)


def _basis(forecaster: Forecaster, recent: History, fitted: bool) -> str:
    has_flights = len(recent.flights.listed_at(recent.end)) > 0
    if not fitted:
        return "flights and mode choice alone, since too little history has been fitted" if has_flights else ""
    sources = ["the time of week"]
    if forecaster.uses_flights and has_flights:
        sources.append("flights")
    if np.isfinite(recent.flow).any():
        sources.append("the last hours' readings")
    return listed(sources)


def _from_counts(forecaster: Forecaster, recent: History, intervals: int) -> Forecast:
    """With no queue model, flow has to stand for demand."""
    baseline, errors = expected_demand(forecaster, FittedChanges(), recent, len(recent) + intervals)
    return forecaster.correct(baseline, Series(recent.start, INTERVAL, recent.zone, recent.flow), errors=errors)


def _turns(orders: Orders, start: Instant, end: Instant) -> list[Override]:
    turns = [replace(o, start=on, until=off) for o, each in orders.turns(start).items() for on, off in each if on < end]
    return sorted(turns, key=lambda override: override.start)


def _capacity(site: Site, model: SiteModel | None, events: Events, start: Instant, intervals: int) -> Floats:
    usual = [curve.capacity if curve else np.nan for curve in each_curve(site, model)]
    cuts = np.column_stack([announced_cuts(events, r, start, INTERVAL, intervals).share for r in (0, 1)])
    return np.asarray(usual * (1 - cuts) * (1 - closed_shares(events, start, intervals)))


def _has_jammed(site: Site, model: SiteModel | None) -> tuple[bool, bool]:
    departures, arrivals = (bool(curve and curve.basis is not Basis.NEVER_JAMMED) for curve in each_curve(site, model))
    return departures, arrivals
