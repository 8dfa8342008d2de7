"""A backlog's decisions share their flights, but never miss a change to them."""

import json

import pytest

from controller.service.intake import Delivery
from estimators.domain.flights import REACH
from estimators.domain.vocabulary import DAY, HOUR, INTERVAL, ROADWAYS
from tests.support.bench import Bench, T
from tests.support.field import stamp
from tests.support.steps import site


@pytest.fixture
def bench(home):
    with Bench(site(home, INTERVAL), readings_clock=True) as bench:
        yield bench


def readings(start, end):
    payloads = [json.dumps({"time": stamp(time), "flow": 90, "speed": 24}) for time in range(start, end, INTERVAL)]
    return [Delivery(f"readings/{roadway}", payload.encode()) for payload in payloads for roadway in ROADWAYS]


def flights(*times):
    listed = [{"flight": f"AB{time % 9973}", "direction": "arrival", "scheduled": stamp(time)} for time in times]
    return Delivery("flights", json.dumps(listed).encode())


def test_a_long_backlog_sees_the_flights_around_its_last_decision(bench):
    times, end = range(T, T + 4 * DAY, 5 * HOUR), T + 2 * DAY
    bench.runner.receive([flights(*times), *readings(T, end)])
    near = [time for time in times if end - bench.runner.rules.lookback - REACH <= time < end + REACH]
    assert bench.runner.recent.flights.scheduled.tolist() == near


def test_flights_in_the_middle_of_a_backlog_count_from_then_on(bench):
    bench.runner.receive([*readings(T, T + HOUR), flights(T + 3 * HOUR), *readings(T + HOUR, T + 2 * HOUR)])
    assert bench.runner.recent.flights.scheduled.tolist() == [T + 3 * HOUR]


def test_flights_that_another_process_imports_count_in_the_next_decision(bench, home):
    bench.runner.receive(readings(T, T + HOUR))
    home.run("import", "flights", home.write("f.csv", f"flight,direction,scheduled\nAB1,arrival,{stamp(T + HOUR)}\n"))
    bench.runner.receive(readings(T + HOUR, T + 2 * HOUR))
    assert bench.runner.recent.flights.scheduled.tolist() == [T + HOUR]
