"""Parking, prices and emissions, on an airport small enough to work by hand."""

import math
from collections import deque

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from estimators.access.airport import Airport
from estimators.access.model import AccessModel
from estimators.access.pricing import sweep_price
from estimators.access.scenario import Scenario
from estimators.errors import InputError


def airport(**lot):
    """1,000 people each way, in pairs. 200 cars a day park for 3 days at 20 a day, and 300 drop people off."""
    slopes = {"per_in_vehicle_minute": 0, "per_out_of_vehicle_minute": 0, "per_dollar": -0.02}
    curb = {"to_airport": {"departures": 1}, "from_airport": {"arrivals": 1}}
    keys = {
        "flights": {"load_factor": 1, "local_share": 1, "departing_seats_per_day": 1000},
        "values": {"price": 20},
        "zones": {"near": {"share": 3, "miles": 10}, "far": {"share": 1, "miles": 30}},
        "passengers": {
            "segments": {"all": {"party_sizes": [0, 1], **slopes}},
            "shares": {"park": 0.4, "lift": 0.6},
            "modes": {
                "park": {"seats": 4, "dollars": "3 * price"},
                "lift": {"seats": 4, "empty_trips": 1, "vehicle": "van", **curb},
            },
        },
        "services": {"bus": {"per_hour": 1, "zone": "far"}},
        "parking": {"garage": {"modes": "park", "price_per_day": "price", "days": 3, "peak_factor": 1.5} | lot},
        "grams_per_mile": {"van": {"CO2": 500}},
    }
    return AccessModel.calibrate(Airport.model_validate(keys))


def parked(price):
    return 500 / (1 + 1.5 * math.exp(0.06 * (price - 20)))


def test_revenue_and_occupancy_follow_from_entries_and_stays():
    garage = airport(full_today=0.7).outcome().parking["garage"]
    assert (garage.vehicles_per_day, garage.revenue_per_day, garage.peak_occupancy) == pytest.approx((200, 12_000, 900))
    assert (garage.spaces, garage.turned_away_per_day) == (1286, 0)


def test_a_full_lot_sends_the_rest_to_the_curb():
    """Peaks that come once in each stay leave no lull between them."""
    outcome = airport(spaces=990, days_between_peaks=3).outcome(Scenario(values={"price": 10}))
    garage = outcome.parking["garage"]
    assert 989.99 < garage.peak_occupancy <= 990
    assert (garage.revenue_per_day, garage.turned_away_per_day) == pytest.approx((6600, parked(10) - 220), rel=1e-5)
    assert outcome.rates.per_departing_seat[0] == pytest.approx(0.28)


def turned_away_one_by_one(cars_a_day, days_between_peaks, spaces, stay=3, peak_factor=1.5):
    """Cars come evenly, but faster for the length of one stay, and each that finds no space leaves. Per day."""
    in_rush, in_all = peak_factor * cars_a_day * stay, cars_a_day * days_between_peaks
    cycles, cars = np.divmod(np.arange(int(20 * in_all)), in_all)
    times = cycles * days_between_peaks + np.interp(cars, (0, in_rush, in_all), (0, stay, days_between_peaks))
    leaving, refused = deque(), 0
    for cycle, time in zip(cycles, times, strict=True):
        while leaving and leaving[0] <= time:
            leaving.popleft()
        if len(leaving) < spaces:
            leaving.append(time + stay)
        else:
            refused += cycle >= 10
    return refused / (10 * days_between_peaks)


@pytest.mark.parametrize(("days", "spaces"), [(7, 1200), (7, 990), (30, 990), (30, 500), (7, 300)])
def test_only_those_who_come_while_it_is_full_are_turned_away(days, spaces):
    scenario = Scenario(values={"price": 10}, parking={"garage": {"spaces": spaces, "days_between_peaks": days}})
    outcome = airport().outcome(scenario)
    garage, lost = outcome.parking["garage"], turned_away_one_by_one(parked(10), days, spaces)
    assert garage.turned_away_per_day == pytest.approx(lost, rel=0.02)
    assert garage.peak_occupancy == pytest.approx(spaces)
    assert 1000 * outcome.rates.per_departing_seat[0] == pytest.approx(500 - parked(10) + garage.turned_away_per_day)


def test_by_default_a_passengers_lot_loses_its_excess_weekly_and_a_staff_lot_daily(default):
    today = default.outcome().parking
    for name, days in (("terminal", 7), ("staff", 1)):
        smaller = {name: {"spaces": int(today[name].peak_occupancy) - 50, "days_between_peaks": None}}
        lot = default.outcome(Scenario(parking=smaller)).parking[name]
        assert days * lot.turned_away_per_day == pytest.approx(today[name].peak_occupancy - lot.spaces, rel=0.1)


def test_todays_shares_must_fit_todays_lot():
    with pytest.raises(InputError, match=r"need 90\d spaces at the peak, and it has 500"):
        airport(spaces=500)


def test_parties_with_no_other_mode_cannot_be_turned_away():
    closed = Scenario(passengers={"modes": {"lift": {"available": False}}})
    with pytest.raises(InputError, match="too few spaces"):
        airport(spaces=1000).outcome(closed)


@pytest.fixture(scope="module")
def default():
    return AccessModel.default()


@settings(max_examples=8)
@given(st.integers(1, 8000), st.integers(1, 8000), st.floats(0.1, 1))
def test_no_lot_is_overfull_and_none_with_room_turns_anyone_away(default, terminal, remote, logsum):
    lots = {"terminal": {"spaces": terminal}, "remote": {"spaces": remote}, "staff": {"spaces": remote}}
    outcome = default.outcome(Scenario(parking=lots, passengers={"nests": {"parking": {"logsum": logsum}}}))
    assert sum(use.share for use in outcome.modes["passengers"].values()) == pytest.approx(1)
    for lot in outcome.parking.values():
        assert lot.peak_occupancy <= lot.spaces
        assert lot.turned_away_per_day == 0 or lot.peak_occupancy > 0.9999 * lot.spaces


def test_the_best_price_is_where_revenue_peaks_or_the_limit_binds():
    cents = [cent / 100 for cent in range(1000, 6001)]
    free = sweep_price(airport(), "garage").best
    assert free.price == pytest.approx(max(cents, key=lambda price: price * parked(price)), abs=0.011)
    bound = sweep_price(airport(), "price", limit_percent=2).best
    assert bound.price == max(price for price in cents if 500 - parked(price) <= 306) < free.price
    assert sweep_price(airport(), "garage", 30, 40, limit_percent=0).best is None


def test_a_limit_is_met_where_only_prices_between_two_steps_meet_it(default):
    """Where the garage peaks every day, traffic is least at the price that just fills it."""
    daily = Scenario(parking={"terminal": {"days_between_peaks": 1}})
    sweep = sweep_price(default, "terminal", limit_percent=-0.36, scenario=daily)
    assert [one for one in sweep.points if one.allowed] == [sweep.best]
    assert sweep.best.departures <= 0.9964 * sweep.today.departures
    assert (sweep.best.full, sweep.today.full) == (["terminal"], [])


def test_miles_and_emissions_count_the_empty_trips():
    flows = {(flow.zone, flow.mode): flow for flow in airport().outcome().flows}
    lifts, cars, buses = flows["far", "lift"], flows["near", "park"], flows["far", "bus"]
    assert (lifts.vehicle_miles, lifts.empty_miles, lifts.kilograms["co2"]) == pytest.approx((9000, 4500, 4500))
    assert (cars.vehicle_miles, cars.empty_miles) == pytest.approx((3000, 0))
    assert cars.kilograms["co2"] == pytest.approx(3000 / 24.2 * 8.887, rel=1e-3)
    assert buses.vehicle_miles == 24 * 60
