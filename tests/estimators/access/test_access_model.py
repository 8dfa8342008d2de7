import math
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from estimators.access.airport import DEFAULT_AIRPORT_PATH, EXAMPLES, Airport
from estimators.access.model import AccessModel
from estimators.access.scenario import Scenario
from estimators.domain.trip_rates import default_trip_rates
from estimators.errors import InputError

SFO_MODES = {2: "drop_off", 4: "taxi", 11: "taxi", 5: "ride_hail", 9: "rental_car", 17: "rental_car"}
SFO_MODES |= dict.fromkeys((7, 8, 12, 13), "shuttle") | dict.fromkeys((6, 14, 15, 16), "transit")


@pytest.fixture(scope="module")
def default():
    return AccessModel.default()


def shares_of(outcome, market="passengers"):
    return {mode: use.share for mode, use in outcome.modes[market].items()}


def under(model, **scenario):
    return model.outcome(Scenario.model_validate(scenario))


def small_airport(sizes=(1,), **keys):
    slopes = {"per_in_vehicle_minute": -0.02, "per_out_of_vehicle_minute": -0.04, "per_dollar": -0.05}
    curb = {"to_airport": {"departures": 1}, "from_airport": {"arrivals": 1.5}}
    passengers = {
        "segments": {"all": {"party_sizes": sizes, **slopes}},
        "transfer_penalty_minutes": [10, 16],
        "shares": {"lift": 0.5, "van": 0.3, "train": 0.2},
        "modes": {
            "lift": {"seats": 4, "empty_trips": 1, **curb},
            "van": {"occupancy": 6, "empty_trips": 0.5, "dollars": "fare", **curb},
            "train": {"transfers": "changes"},
        },
    }
    airport = {
        "flights": {"load_factor": 0.8, "local_share": 0.5, "departing_seats_per_day": 1000},
        "values": {"fare": 10, "changes": 0},
        "zones": {"north": {"share": 3}, "south": {"share": 1}},
        "passengers": passengers,
    }
    return AccessModel.calibrate(Airport.model_validate(airport | keys))


def test_the_shipped_rates_are_what_the_default_model_gives(default):
    """To renew them: AccessModel.default().trip_rates().save(DEFAULT_RATES_PATH)."""
    for (name, shipped), (_, computed) in zip(default_trip_rates(), default.trip_rates(), strict=True):
        np.testing.assert_allclose(shipped, computed, rtol=1e-6, err_msg=name)


def test_a_sites_rates_are_had_without_pandas():
    code = "import sys, estimators.domain.trip_rates as g; g.default_trip_rates(); sys.exit('pandas' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_every_number_in_the_default_airport_is_marked_sourced_or_assumed():
    lines = [line for line in DEFAULT_AIRPORT_PATH.read_text().splitlines() if re.match(r"[^#]*=[^#]*\d", line)]
    assert [line for line in lines if not re.search("# (assumed|sourced)", line)] == ["format = 1"]


def test_the_default_airport_calibrates_to_the_sfo_surveys_weighted_shares(data):
    survey = pd.read_csv(data / "choice" / "sfo_survey_2018.csv")
    parked = survey.Q3PARK.map({1: "park_terminal", 2: "park_terminal", 3: "park_remote", 4: "park_remote"})
    weights = survey.WEIGHT.groupby(survey.Q3GETTO1.map(SFO_MODES).fillna(parked)).sum()
    model = AccessModel.default(weights.to_dict())
    found = shares_of(model.outcome())
    assert found == pytest.approx((weights / weights.sum()).to_dict(), abs=1e-8)
    assert (found["ride_hail"], found["drop_off"]) == pytest.approx((0.32, 0.285), abs=0.01)


def test_the_default_segments_have_the_sfo_surveys_shares(data, default):
    survey = pd.read_csv(data / "choice" / "sfo_survey_2018.csv").query("Q17LIVE > 0 and Q2PURP1 > 0")
    parked = survey.Q3PARK.map({1: "park_terminal", 2: "park_terminal", 3: "park_remote", 4: "park_remote"})
    who = np.where(survey.Q17LIVE < 3, "resident", "visitor")
    segment = pd.Series(who, survey.index) + np.where(survey.Q2PURP1.isin([1, 5]), "_business", "_personal")
    weights = survey.WEIGHT.groupby([segment, survey.Q3GETTO1.map(SFO_MODES).fillna(parked)]).sum()
    for name, stated in default.airport.passengers.segments.items():
        own = weights[name][list(stated.shares)]
        assert stated.shares == pytest.approx((own / own.sum()).to_dict(), abs=6e-4)


def test_segments_keep_their_own_shares_until_the_markets_move_them(default):
    for name, found in AccessModel.default({}).outcome().segment_shares.items():
        stated = default.airport.passengers.segments[name].shares
        assert {mode: found[mode] for mode in stated} == pytest.approx(stated, abs=1e-3)
    lifts = {name: shares["drop_off"] for name, shares in default.outcome().segment_shares.items()}
    assert (
        lifts["resident_personal"] > lifts["visitor_personal"] > lifts["resident_business"] > lifts["visitor_business"]
    )


def test_parking_is_priced_for_the_whole_stay():
    airport = Airport.load(DEFAULT_AIRPORT_PATH)
    airport = airport.model_copy(update={"passengers": airport.passengers.model_copy(update={"nests": {}})})
    party = pd.DataFrame({"segment": ["resident_business"], "zone": "city", "party_size": 1, "days": 4})
    model = AccessModel.calibrate(airport, {}, {"passengers": party})
    before, after = (shares_of(under(model, values={"terminal_parking_per_day": price})) for price in (30, 40))
    odds = [one["park_terminal"] / one["taxi"] for one in (before, after)]
    assert odds[1] / odds[0] == pytest.approx(math.exp(-0.013 * 4 * 10))


@settings(max_examples=10)
@given(st.lists(st.floats(0.01, 1), min_size=8, max_size=8))
def test_any_reachable_shares_are_reached(default, weights):
    shares = {
        mode: weight * share
        for (mode, share), weight in zip(default.airport.passengers.shares.items(), weights, strict=True)
    }
    shares["drop_off"] += 0.3
    expected = {mode: share / sum(shares.values()) for mode, share in shares.items()}
    assert shares_of(AccessModel.default(shares).outcome()) == pytest.approx(expected, abs=1e-8)


def test_vehicles_follow_from_party_size_occupancy_and_empty_trips():
    outcome = small_airport(sizes=(0, 0, 0, 0, 0, 1)).outcome()
    # 400 people each way. 200 in parties of six, with two cars a party; 120 in vans of six.
    cars, vans = 200 / 6 * 2, 120 / 6
    lift, van, train = outcome.modes["passengers"].values()
    assert (lift.departures, lift.arrivals, lift.vehicle_trips) == pytest.approx((cars, 1.5 * cars, 4 * cars))
    assert (van.vehicle_trips, van.empty_trips, train.vehicle_trips) == pytest.approx((3 * vans, vans, 0))
    assert outcome.rates.per_departing_seat == pytest.approx(((cars + vans) / 1000, 0))
    assert outcome.rates.per_arriving_seat == pytest.approx((0, 1.5 * (cars + vans) / 1000))
    assert outcome.zone_trips["passengers"]["north"]["lift"] == pytest.approx(0.75 * 4 * cars)


def test_employees_and_services_make_the_traffic_that_no_flight_explains():
    staff = small_airport().airport.passengers.model_dump() | {"per_day": 200}
    staff |= {"to_airport_by_hour": [0] * 6 + [5] + [0] * 17, "from_airport_by_hour": [0] * 22 + [1, 1]}
    bus = {"per_hour": 4, "passes": {"arrivals": 1}, "zone": "south"}
    outcome = small_airport(employees=staff, services={"bus": bus}).outcome()
    hourly = np.array(outcome.rates.unscheduled_per_hour)
    np.testing.assert_allclose(hourly[[3, 6, 22]], [[0, 4], [110, 4], [0, 4 + 1.5 * 55]], rtol=1e-6)
    assert outcome.zone_trips["services"] == {"south": {"bus": 2 * 96}}


def test_a_price_moves_shares_by_its_slope():
    after = shares_of(under(small_airport(), values={"fare": 20}))
    assert after["van"] / after["lift"] == pytest.approx(0.3 / 0.5 * math.exp(-0.05 * 10))


@pytest.mark.parametrize(("changes", "minutes"), [(1, 10), (2, 16), (3, 22)])
def test_transfers_cost_their_penalty_in_minutes_on_board(changes, minutes):
    after = shares_of(under(small_airport(), values={"changes": changes}))
    assert after["train"] / after["lift"] == pytest.approx(0.2 / 0.5 * math.exp(-0.02 * minutes))


def test_the_shipped_scenarios_move_traffic_the_way_they_should(default):
    today = default.outcome()
    parking, rail, income = (
        default.outcome(Scenario.load(EXAMPLES / f"{name}.toml"))
        for name in ("dearer_parking", "rail_link", "income_growth")
    )
    assert parking.rates.per_departing_seat[0] > 1.02 * today.rates.per_departing_seat[0]
    assert parking.rates.per_arriving_seat[1] > 1.02 * today.rates.per_arriving_seat[1]
    assert parking.segment_shares["visitor_personal"] == pytest.approx(today.segment_shares["visitor_personal"])
    kept = {mode: shares_of(rail)[mode] / share for mode, share in shares_of(today).items()}
    assert kept["transit"] < kept["taxi"] < 1
    assert shares_of(income)["taxi"] > shares_of(today)["taxi"]
    assert shares_of(income)["transit"] < shares_of(today)["transit"]


def test_a_change_can_be_for_passengers_alone(default):
    outcome = under(default, change={"income": "income * (1 + resident)"}, change_for="passengers")
    assert shares_of(outcome, "employees") == pytest.approx(default.airport.employees.shares)
    assert shares_of(outcome)["park_terminal"] > 0.042


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        ({"values": {"terminal_parking": 50}}, "Did you mean 'terminal_parking_per_day'"),
        ({"parking": {"terminal": {"modes": ["transit"]}}}, "not a mode with seats"),
        ({"parking": {"terminal": {"days": "-days"}}}, "is negative"),
        ({"grams_per_mile": {"car": {"nox": 0.2}}}, "it has no nox"),
        ({"grams_per_mile": {"cars": {"co2": 0}}}, "Did you mean 'car'"),
        ({"change": {"incomes": "2"}}, "Did you mean 'income'"),
        ({"change": {"income": "wages"}}, "no column 'wages'"),
        ({"change": {"income": "0"}}, "has no value"),
        ({"zones": {"city": {"toll": 3}}}, "zones.near: it has no toll"),
        ({"passengers": {"modes": {"taxis": {"dollars": 1}}}}, "taxis is new, so it needs `like`"),
        ({"passengers": {"modes": {"taxi": {"fare": 1}}}}, "unknown key 'fare'"),
    ],
)
def test_a_scenario_that_would_be_ignored_or_misread_is_refused(default, scenario, message):
    with pytest.raises(InputError, match=message):
        under(default, **scenario)


def test_a_share_beyond_those_who_could_choose_the_mode_is_refused(default):
    with pytest.raises(InputError, match="park_terminal cannot have a share"):
        AccessModel.default(default.airport.passengers.shares | {"park_terminal": 5})


@pytest.mark.parametrize(
    "tables",
    [
        {"passengers": {"Segments": {"resident_business": {"Shares": {"taxi": 1}}}}},
        {"parking": {"terminal": {"Full_Today ": 0.1}}},
    ],
)
def test_a_scenario_cannot_set_what_describes_today_in_any_spelling(tables):
    with pytest.raises(ValueError, match="describes today"):
        Scenario.model_validate(tables)


def test_a_misspelt_value_is_offered_only_names_that_a_person_can_set(default):
    with pytest.raises(InputError, match="There are: days, "):
        default.outcome(Scenario(values={"x": 1}))
