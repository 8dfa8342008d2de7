"""Vehicle-miles and what they emit, for each mode between the airport and each zone."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from estimators.access.airport import DEFAULT_AIRPORT_PATH, Airport
from estimators.access.travel import Travel
from estimators.choice.expressions import parse
from estimators.errors import InputError
from estimators.support.arrays import Floats
from estimators.support.documents import Frozen
from estimators.support.names import require_known

AIRPORT = "airport"
"""The zone of a service that never leaves it."""

Factors = dict[str, dict[str, float]]


class Flow(Frozen):
    """One day's trips, both ways together. Trips and miles include the empty ones."""

    market: str
    zone: str
    mode: str
    vehicle: str
    vehicle_trips: float
    empty_trips: float
    vehicle_miles: float | None
    """None where the airport's file gives no distance."""
    empty_miles: float | None
    kilograms: dict[str, float]
    """By pollutant."""


@cache
def _default_factors() -> Factors:
    return Airport.load(DEFAULT_AIRPORT_PATH).grams_per_mile


def emission_factors(airport: Airport) -> Factors:
    """Grams a mile, for each vehicle in use. Each must have every pollutant, or a total would be too low."""
    known = {vehicle: dict(own) for vehicle, own in _default_factors().items()}
    for vehicle, own in airport.grams_per_mile.items():
        known.setdefault(vehicle, {}).update({pollutant.lower(): grams for pollutant, grams in own.items()})
    users = {f"services.{name}": service.vehicle for name, service in airport.services.items()}
    for title, market in airport.markets.items():
        users |= {f"{title}.modes.{name}": m.vehicle for name, m in market.modes.items() if m.adds_vehicles}
    for place, vehicle in users.items():
        require_known(f"{place}.vehicle", [vehicle], known, "in [grams_per_mile]", InputError)
    require_known(
        "grams_per_mile",
        airport.grams_per_mile,
        [*users.values(), *_default_factors()],
        "any mode's vehicle",
        InputError,
    )
    used = {vehicle: known[vehicle] for vehicle in users.values()}
    for vehicle, own in used.items():
        if absent := {pollutant for other in used.values() for pollutant in other} - own.keys():
            raise InputError(f"grams_per_mile.{vehicle}: it has no {min(absent)}, and other vehicles do.")
    return used


class _Movement(NamedTuple):
    market: str
    zone: str
    mode: str
    vehicle: str
    trips: float
    miles: float | None
    empty_share: float


def flows_of(airport: Airport, travel: Mapping[str, Travel]) -> list[Flow]:
    factors = emission_factors(airport)
    return [_flow(movement, factors) for movement in _movements(airport, travel)]


def _flow(movement: _Movement, factors: Factors) -> Flow:
    miles, vehicle = movement.miles, movement.vehicle
    return Flow(
        market=movement.market,
        zone=movement.zone,
        mode=movement.mode,
        vehicle=vehicle,
        vehicle_trips=movement.trips,
        empty_trips=movement.trips * movement.empty_share,
        vehicle_miles=miles,
        empty_miles=None if miles is None else miles * movement.empty_share,
        kilograms={} if miles is None else {key: miles * grams / 1000 for key, grams in factors[vehicle].items()},
    )


def _movements(airport: Airport, travel: Mapping[str, Travel]) -> Iterator[_Movement]:
    """An empty trip is taken to be as long as the loaded one."""
    for market, one in travel.items():
        trips, lengths = one.road_trips, {name: _trip_miles(one, name) for name in one.market.modes}
        each = np.column_stack([np.zeros(len(trips)) if own is None else own for own in lengths.values()])
        miles = one.summed_by("zone", trips * each)
        for zone, counts in one.summed_by("zone", trips).items():
            for name, mode in one.market.modes.items():
                if mode.adds_vehicles:
                    driven = None if lengths[name] is None else miles[zone][name]
                    yield _Movement(market, zone, name, mode.vehicle, counts[name], driven, mode.empty_share)
    for name, service in airport.services.items():
        runs, length = sum(service.per_hour), service.round_trip_miles
        if length is None and "miles" in (place := airport.zones.get(service.zone or "", {})):
            length = 2 * place["miles"]
        driven = None if length is None else runs * length
        zone = service.zone or AIRPORT
        yield _Movement("services", zone, name, service.vehicle, service.road_trips_per_day, driven, empty_share=0)


def _trip_miles(travel: Travel, name: str) -> Floats | None:
    formula, rows = travel.market.modes[name].miles, travel.own_rows[name]
    driven = travel.vehicles[name].to_numpy() > 0
    if formula:
        return rows.amounts(parse(formula), f"the length of a trip by {name}", driven)
    # A table may have a column of this name for its own reasons, so a gap in it is no error.
    if "miles" not in travel.parties or travel.parties["miles"].dtype.kind not in "iuf":
        return None
    miles = np.where(driven, rows.each(parse("miles")), 0)
    return miles if (miles >= 0).all() else None
