"""From each party's chance of each mode to vehicles: on the two roadways, and on the roads to each zone."""

import numpy as np
from pydantic import Field

from estimators.access.airport import Airport
from estimators.access.emissions import Flow, flows_of
from estimators.access.parking import LotUse, lot_use
from estimators.access.scenario import Scenario
from estimators.access.travel import Travel
from estimators.domain.trip_rates import TripRates
from estimators.support.documents import Frozen


class ModeUse(Frozen):
    """Counts are for a day, to and from the airport together."""

    share: float
    """The share of the market's people who use it."""
    people: float
    vehicle_trips: float
    """One way each, loaded or empty."""
    empty_trips: float
    departures: float
    """Vehicles that pass along that roadway."""
    arrivals: float


class Outcome(Frozen):
    name: str
    modes: dict[str, dict[str, ModeUse]]
    """By market and mode. Scheduled services are a market with no people of its own."""
    segment_shares: dict[str, dict[str, float]]
    zone_trips: dict[str, dict[str, dict[str, float]]]
    """Vehicle trips a day by market, zone and mode."""
    rates: TripRates
    parking: dict[str, LotUse]
    flows: list[Flow]
    airport: Airport = Field(exclude=True, repr=False)
    """As the scenario left it."""
    scenario: Scenario | None = Field(None, exclude=True, repr=False)

    @property
    def revenue_per_day(self) -> float:
        return sum(lot.revenue_per_day for lot in self.parking.values())

    def total(self, count: str) -> float:
        """The sum of one of ModeUse's counts over every market and mode."""
        return float(sum(getattr(use, count) for market in self.modes.values() for use in market.values()))


def _uses(travel: Travel) -> dict[str, ModeUse]:
    shares, trips = travel.people.sum(), travel.road_trips.sum()
    passes = travel.passes.sum(axis=0) * travel.each_way
    return {
        name: ModeUse(
            share=shares[name],
            people=2 * travel.each_way * shares[name],
            vehicle_trips=trips[name],
            empty_trips=trips[name] * mode.empty_share,
            departures=departures,
            arrivals=arrivals,
        )
        for (name, mode), (departures, arrivals) in zip(travel.market.modes.items(), passes, strict=True)
    }


def count_vehicles(airport: Airport, travel: dict[str, Travel], scenario: Scenario | None) -> Outcome:
    flights = airport.flights
    per_seat = flights.load_factor * flights.local_share
    hourly = np.zeros((24, 2))
    if staff := airport.employees:
        profiles = np.array([staff.to_airport_by_hour, staff.from_airport_by_hour], float)
        hourly += staff.per_day * (profiles.T / profiles.sum(axis=1)) @ travel["employees"].passes.sum(axis=1)
    modes = {market: _uses(one) for market, one in travel.items()}
    zones = {market: one.summed_by("zone", one.road_trips) for market, one in travel.items()}
    for title, service in airport.services.items():
        passes = np.outer(service.per_hour, service.passes.pair)
        hourly += passes
        trips, (departures, arrivals) = service.road_trips_per_day, passes.sum(axis=0)
        modes.setdefault("services", {})[title] = ModeUse(
            share=0, people=0, vehicle_trips=trips, empty_trips=0, departures=departures, arrivals=arrivals
        )
        if service.zone:
            zones.setdefault("services", {}).setdefault(service.zone, {})[title] = trips
    passengers = travel["passengers"]
    segments = {
        segment: {mode: part / sum(people.values()) for mode, part in people.items()}
        for segment, people in passengers.summed_by("segment", passengers.people).items()
        if any(people.values())
    }
    departing, arriving = (per_seat * passengers.passes.sum(axis=1)).tolist()
    rates = TripRates(
        per_departing_seat=departing,
        per_arriving_seat=arriving,
        unscheduled_per_hour=hourly.tolist(),
        usual_seats=flights.usual_seats,
    )
    return Outcome(
        name=scenario.name or "Scenario" if scenario else airport.name,
        modes=modes,
        segment_shares=segments,
        zone_trips=zones,
        rates=rates,
        parking={name: lot_use(name, lot, travel[lot.market]) for name, lot in airport.parking.items()},
        flows=flows_of(airport, travel),
        airport=airport,
        scenario=scenario,
    )
