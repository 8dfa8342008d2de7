"""The simulated airport against queueing theory."""

import math

import numpy as np
import pytest
from scipy import stats

from estimators.domain.vocabulary import Message
from estimators.errors import InputError
from simulators.airport.own_engine import Airport
from simulators.scenario.description import Scenario
from simulators.trial.record import Showing, Trial
from simulators.trial.rules import dark_sign

PERFECT = {"count_error": 0, "speed_error": 0, "random_incidents_per_day": 0}


def steady(per_hour, spaces, dwell=100, variation=1, double_parking=0, ramp=60, **more):
    """Poisson arrivals at a constant rate, on two like roadways."""
    level = {
        "banks": [],
        "other_vehicles_per_hour": per_hour,
        "spaces": spaces,
        "dwell_seconds": dwell,
        "dwell_variation": variation,
        "double_parking": double_parking,
        "ramp_vehicles": ramp,
        "response": 0.2,
    }
    return Scenario(departures=level, arrivals=level, day_variation=0, hour_variation=0, **PERFECT | more)


def run(scenario, days, policy=dark_sign, seed=1):
    trial = Trial(Airport(scenario, days, seed))
    trial.run(policy, days * 96)
    return trial


def total(trial, name):
    return np.sum([getattr(outcome, name) for outcome in trial.outcomes], axis=0)


def mean_wait_seconds(trial):
    return total(trial, "delay_hours").sum() * 3600 / total(trial, "demand").sum()


def erlang_c(spaces, load):
    """The chance of having to wait in an M/M/c queue."""
    full = load**spaces / math.factorial(spaces) * spaces / (spaces - load)
    return full / (sum(load**k / math.factorial(k) for k in range(spaces)) + full)


def test_the_erlang_c_formula_gives_its_textbook_values():
    assert erlang_c(1, 0.7) == pytest.approx(0.7)
    assert erlang_c(2, 1) == pytest.approx(1 / 3)


@pytest.mark.parametrize(("spaces", "load"), [(2, 1.2), (10, 7.5), (30, 24)])
def test_the_mean_wait_with_exponential_dwell_is_erlangs(spaces, load):
    dwell = load * 3600 / 4000
    expected = erlang_c(spaces, load) * dwell / (spaces - load)
    assert mean_wait_seconds(run(steady(4000, spaces, dwell), 10)) == pytest.approx(expected, rel=0.04)


@pytest.mark.parametrize("variation", [0.01, 0.75, 1.5])
def test_the_mean_wait_for_one_space_is_that_of_pollaczek_and_khinchine(variation):
    dwell, load = 1.2, 0.6
    expected = load * dwell * (1 + variation**2) / (2 * (1 - load))
    trial = run(steady(load * 3600 / dwell, 1, dwell, variation), 10)
    assert mean_wait_seconds(trial) == pytest.approx(expected, rel=0.025)


def test_littles_law_ties_the_queue_that_the_counts_show_to_the_delay():
    # With room for one on the ramp, those not yet counted are the whole queue but that one.
    trial = run(steady(160, 5, ramp=1), 60)
    behind = np.cumsum([outcome.demand - outcome.flow for outcome in trial.outcomes], axis=0).mean()
    load = 160 * 100 / 3600
    on_ramp = erlang_c(5, load) * load / 5
    assert behind + on_ramp == pytest.approx(160 / 3600 * mean_wait_seconds(trial), rel=0.03)


def test_a_quiet_curb_holds_as_many_vehicles_as_littles_law_says():
    """Each stays for its dwell, and what remains of a stay averages E[S²] / 2E[S]."""
    airport, backlogs = Airport(steady(720, 200, variation=0.5), 5, 1), []
    for _ in range(airport.intervals):
        airport.advance(Message.NONE)
        backlogs.append(airport.backlog_seconds * 200)
    assert np.mean(backlogs) == pytest.approx(720 / 3600 * 100 * 100 * (1 + 0.5**2) / 2, rel=0.025)


def test_every_vehicle_is_counted_once_on_the_roadway_that_it_took():
    rng = np.random.default_rng(0)
    trial = run(Scenario(**PERFECT), 3, lambda _: Showing(list(Message)[rng.integers(3)]))
    demand, diverted = total(trial, "demand"), total(trial, "diverted")
    assert demand.sum() == len(trial.world.drivers.seconds)
    assert diverted.min() > 100
    assert total(trial, "delay_hours").sum() > 100
    assert total(trial, "flow").tolist() == (demand - diverted + diverted[::-1]).tolist()


@pytest.mark.parametrize("double_parking", [0, 0.25])
def test_an_overloaded_curb_discharges_at_its_capacity_less_the_drop(double_parking):
    trial = run(steady(1400, 30, double_parking=double_parking), 2)
    assert trial.history.flow[8:].mean() == pytest.approx(30 * 900 / 100 / (1 + double_parking), rel=0.01)
    assert trial.history.speed[8:].max() < 0.3 * 22


def test_after_the_drop_a_jam_outlives_its_cause():
    """The demand lies between the capacities before and after the drop."""
    incident = {"roadway": "departures", "day": 0, "hour": 2, "minutes": 30, "closed_share": 0.5}
    scenario = steady(5760, 200, variation=0.3, double_parking=0.35, incidents=[incident])
    speed = run(scenario, 1).history.speed
    assert (speed[:8, 0] > scenario.jam_speeds[0]).all()
    assert (speed[10:, 0] < scenario.jam_speeds[0]).all()
    assert (speed[:, 1] > scenario.jam_speeds[1]).all()


def test_an_incident_takes_its_share_of_capacity_for_its_time():
    incident = {"roadway": "arrivals", "day": 0, "hour": 6, "minutes": 360, "closed_share": 0.4}
    flow = run(steady(1400, 30, variation=0.2, incidents=[incident]), 1).history.flow[:, 1]
    # Those already queueing keep their places, so the loss comes once they have left.
    assert np.sort(flow[8:])[:12].mean() == pytest.approx(0.6 * 270, rel=0.03)
    assert flow[60:].mean() == pytest.approx(270, rel=0.01)


def test_the_stated_share_obeys_and_only_while_the_sign_is_lit():
    trial = run(steady(1000, 100), 3, lambda _: Showing(Message.USE_ARRIVALS, (5, 10)))
    assert total(trial, "diverted") / total(trial, "demand") == pytest.approx([0.2 / 3, 0], abs=0.003)
    assert trial.lit_hours == pytest.approx(24)


def test_steady_demand_is_poisson():
    gaps = np.diff(Airport(steady(500, 100), 2, 1).drivers.seconds)
    assert stats.kstest(gaps, "expon", (0, 3.6)).pvalue > 0.01


def test_a_fork_meets_the_same_future_and_leaves_the_original_alone():
    straight, airport = run(Scenario(), 1), Airport(Scenario(), 1, 1)
    for expected in straight.outcomes:
        airport.fork().advance(Message.USE_ARRIVALS)
        for outcome in (airport.fork().advance(Message.NONE), airport.advance(Message.NONE)):
            np.testing.assert_equal(vars(outcome), vars(expected))


def test_detector_faults_change_the_readings_and_not_the_traffic():
    faults = [
        {"roadway": "departures", "day": 0, "hour": hour, "minutes": 50, "kind": kind}
        for hour, kind in ((8, "silent"), (10, "zeros"), (12, "frozen"))
    ]
    sound, broken = run(Scenario(), 1), run(Scenario(detector_faults=faults), 1)
    flow = sound.history.flow.copy()
    flow[32:36, 0], flow[40:44, 0], flow[48:52, 0] = np.nan, 0, flow[47, 0]
    np.testing.assert_equal(broken.history.flow, flow)
    np.testing.assert_equal(broken.lost_hours(4), sound.lost_hours(4))


def test_flights_keep_their_local_times_when_the_clocks_change():
    flights = Airport(Scenario(first_day="2026-10-31", weekday_shares=[1] * 7), 2, 1).drivers.flights
    noon = Scenario(first_day="2026-10-31").start + 12 * 3600
    number = flights.number[np.searchsorted(flights.scheduled, noon)]
    assert np.diff(np.unique(flights.scheduled[flights.number == number])).tolist() == [25 * 3600, 24 * 3600]


def test_more_vehicles_than_memory_can_hold_are_refused():
    with pytest.raises(InputError, match="Simulate fewer days"):
        Airport(steady(20_000, 10), 1000, 1)


def test_a_curb_profile_is_refused_before_it_is_too_narrow_to_hold_anybody():
    for level in ({"offset_spread": 1e-5}, {"offset_minutes": 1e-9}):
        with pytest.raises(ValueError, match=f"departures.{next(iter(level))}"):
            Scenario(departures=level)
    narrowest = Scenario(departures={"offset_minutes": 1, "offset_spread": 0.02})
    drivers = [len(Airport(scenario, 1, 1).drivers.seconds) for scenario in (narrowest, Scenario())]
    assert drivers[0] == pytest.approx(drivers[1], rel=0.05)
