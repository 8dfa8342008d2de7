"""Readings that are corrected, late, misdated or stuck, as the running service meets them."""

import json
from itertools import groupby

import numpy as np
import pytest

from controller.core.alarms import Part
from controller.explanations.reasons import sentence
from controller.service import payloads
from controller.service.commands import OperatorCommands
from controller.service.intake import Delivery
from controller.storage.journal import readings
from estimators.domain.vocabulary import HOUR, INTERVAL, MINUTE, ROADWAYS, Message, Roadway
from tests.support.bench import Bench, T
from tests.support.field import FREE, JAMMED, instant, stamp

NONE, USE_ARRIVALS, _ = Message


@pytest.fixture(params=["wall clock", "readings clock"])
def bench(home, request):
    with Bench(home.configure(speeds=True), readings_clock=request.param == "readings clock") as bench:
        yield bench


@pytest.fixture
def wall(home):
    with Bench(home.configure(speeds=True)) as bench:
        yield bench


def jammed(i):
    return 300 + i, 6 + i % 3 / 10


def free(i):
    return 150 + i, 23.1 + i % 4 / 10


def play(bench, first, count, arrivals=free, off=0):
    """Departures is jammed throughout. `off` shifts the stamps on Arrivals."""
    for i in range(first, first + count):
        bench.now = T + (i + 1) * INTERVAL + 5
        bench.send(T + i * INTERVAL + off, arrivals=arrivals(i))
        bench.send(T + i * INTERVAL, departures=jammed(i))
        bench.active_alarms()


@pytest.mark.parametrize("restarted", [False, True])
@pytest.mark.parametrize("correction", [{"arrivals": (200, 3)}, {"departures": FREE}])
def test_a_corrected_reading_is_decided_on_at_once(bench, correction, restarted):
    bench.send(T - INTERVAL, departures=JAMMED, arrivals=(200, 22))
    bench.now += 2 * MINUTE
    if restarted:
        bench.restart()
    for _ in range(2):
        bench.send(T - INTERVAL, **correction)
    assert [(d.time, d.message) for d in bench.published] == [(T, USE_ARRIVALS), (T, NONE)]


def test_so_is_one_that_an_import_corrects(bench, home):
    bench.send(T - INTERVAL, departures=JAMMED, arrivals=FREE)
    path = home.write("fix.csv", f"time,roadway,flow,speed\n{stamp(T - INTERVAL)},arrivals,200,3")
    home.run("import", "readings", path)
    assert bench.tick(T + 60).message is NONE


def test_a_correction_that_changes_nothing_keeps_the_approval(home):
    with Bench(home.configure(speeds=True, mode="approve")) as bench:
        bench.send(T - INTERVAL, departures=JAMMED, arrivals=FREE)
        OperatorCommands(bench.runner, "olga").approve(USE_ARRIVALS)
        bench.send(T - INTERVAL, departures=(310, 5))
    assert [decision.message for decision in bench.published] == [NONE, USE_ARRIVALS, USE_ARRIVALS]


def test_a_detector_that_is_put_back_in_service_is_decided_on_at_once(bench):
    olga = OperatorCommands(bench.runner, "olga")
    olga.set_detector(Roadway.ARRIVALS, in_service=False)
    bench.send(T - INTERVAL, departures=JAMMED, arrivals=FREE)
    assert "out of service" in sentence(bench.published[-1].reason, bench.runner.site.zone)
    olga.set_detector(Roadway.ARRIVALS, in_service=True)
    assert bench.published[-1].message is USE_ARRIVALS


@pytest.mark.parametrize(("least", "most"), [(4, 4), (10, 10), (4, 10)])
def test_a_steady_delay_is_learned_and_the_message_holds_through_a_restart(wall, least, most):
    lags = np.random.default_rng(0).uniform(least, most, 12) * MINUTE // 10 * 10
    due = {T + (i + 1) * INTERVAL + int(lag): i for i, lag in enumerate(lags)}
    shown = []
    for now in range(T + INTERVAL, max(due), 10):
        wall.now = now
        if (i := due.get(now)) is not None:
            wall.send(T + i * INTERVAL, departures=jammed(i), arrivals=free(i))
        if now == T + 2 * HOUR:
            wall.restart()
        wall.runner.tick()
        shown += [wall.runner.in_force and wall.runner.in_force.message] * (now > T + HOUR + 10 * MINUTE)
    assert [message for message, _ in groupby(shown)] == [USE_ARRIVALS]
    assert all(0 < decision.expires - decision.time <= 20 * MINUTE for decision in wall.published)
    assert not wall.active_alarms()
    assert wall.tick(T + 12 * INTERVAL + (most + 3) * MINUTE).message is NONE


def test_an_absurd_count_after_two_lanes_is_set_aside_and_holds_up_nothing(wall, home):
    for lane in ((90, 21), (70, 24)):
        wall.send(T - INTERVAL, arrivals=lane)
    wall.now = T + INTERVAL + 5
    wall.send(T, arrivals=(1e200, 23), departures=JAMMED)
    assert wall.tick(T + INTERVAL + 4 * MINUTE).source == "failsafe"
    assert any("1e+200" in row["content"] for row in home.export("set-aside"))


def test_one_straggler_does_not_put_off_the_fail_safe(wall):
    play(wall, 0, 3)
    wall.now = T + 4 * INTERVAL + 10 * MINUTE
    wall.send(T + 3 * INTERVAL, departures=JAMMED, arrivals=FREE)
    assert wall.tick(T + 5 * INTERVAL + 3 * MINUTE).source == "failsafe"


@pytest.mark.parametrize("off", [-120, -60, 60, 120])
def test_a_stamp_a_little_off_the_quarter_hour_is_stored_under_it_and_used(bench, home, off):
    play(bench, 0, 2, off=off)
    assert bench.published[-1].message is USE_ARRIVALS
    assert [instant(row["time"]) for row in home.export("readings")] == [T, T, T + INTERVAL, T + INTERVAL]


TROUBLES = {
    "speed": ({"arrivals": lambda i: (150 + i, 22.4)}, "detector_frozen", "same speed"),
    "count": ({"arrivals": lambda i: (330, free(i)[1])}, "detector_frozen", "same count"),
    "crawl": ({"arrivals": lambda i: (40, 2.5)}, "detector_frozen", "same reading"),
    "no speed": ({"arrivals": lambda i: (150 + i, None)}, "detector_no_speed", "no speed"),
    "km/h": ({"arrivals": lambda i: (150 + i, free(i)[1] * 1.609)}, "detector_unit", "were km/h"),
    "mph": ({"arrivals": lambda i: (150 + i, free(i)[1] / 1.609)}, "detector_unit", "were mph"),
    "skew": ({"off": 90}, "detector_clock_skew", "90 seconds after"),
    "off the grid": ({"off": -200}, "detector_clock", "200 seconds off"),
}


@pytest.mark.parametrize(("trouble", "kind", "words"), TROUBLES.values(), ids=TROUBLES)
def test_each_trouble_is_an_alarm_within_the_hour_that_outlives_a_restart_and_then_clears(bench, trouble, kind, words):
    play(bench, 0, 2)
    play(bench, 2, 4, **trouble)
    bench.tick(bench.now + 3 * MINUTE)
    alarm = bench.active_alarms()["arrivals"]
    assert (alarm.kind, words in alarm.detail) == (kind, True)
    assert bench.published[-1].message.lit == (kind == "detector_clock_skew")
    bench.alarms.acknowledge("main", Part.DETECTOR, "arrivals", "olga")
    bench.restart()
    for first in (6, 7):
        alarm = bench.active_alarms()["arrivals"]
        assert (alarm.kind, alarm.acknowledged_by) == (kind, "olga")
        play(bench, first, 1, **trouble)
    play(bench, 8, 1)
    assert not bench.active_alarms()


def test_the_alarm_of_a_clock_that_is_an_hour_behind_outlives_a_restart(wall, home):
    play(wall, 0, 3, off=-HOUR)
    wall.alarms.acknowledge("main", Part.DETECTOR, "arrivals", "olga")
    wall.restart()
    play(wall, 3, 1, off=-HOUR)
    wall.tick(wall.now + 3 * MINUTE)
    alarm = wall.active_alarms()["arrivals"]
    assert (alarm.kind, alarm.acknowledged_by) == ("detector_clock", "olga")
    assert {row["roadway"] for row in home.export("readings")} == {"departures"}


def test_one_car_without_a_speed_is_no_alarm(bench):
    play(bench, 0, 2, arrivals=lambda i: (1, None))
    assert not bench.active_alarms()


@pytest.mark.parametrize("year", [2000, 2062])
def test_a_reading_from_another_year_is_set_aside_and_decisions_go_on(bench, home, year):
    play(bench, 0, 1)
    bench.send(instant(f"{year}-01-01T00:00:00Z"), arrivals=FREE)
    play(bench, 1, 1)
    assert (bench.published[-1].time, bench.published[-1].message) == (T + 2 * INTERVAL, USE_ARRIVALS)
    assert (len(home.export("readings")), len(home.export("set-aside"))) == (4, 1)


def store_unchecked(home, times):
    """As version 0.1 did."""
    rows = [readings.Reading(t, r, *(jammed, free)[r.column](i)) for i, t in enumerate(times) for r in ROADWAYS]
    with home.site().open_journal() as journal, journal.transaction():
        readings.store(journal, rows, "test", T)


def test_strays_that_are_stored_already_stretch_no_history_and_stop_no_clock(bench, home):
    store_unchecked(home, [instant("2000-01-01T00:00:00Z"), T - 2 * INTERVAL, instant("2062-01-01T00:00:00Z")])
    store_unchecked(home, [T - INTERVAL])
    bench.restart()
    play(bench, 0, 1)
    assert (bench.published[-1].time, bench.published[-1].message) == (T + INTERVAL, USE_ARRIVALS)
    with bench.runner.borrow_journal(1) as journal:
        assert readings.period(journal) == (T - 2 * INTERVAL, T + INTERVAL)


def test_readings_that_were_stored_before_their_time_never_light_the_sign(wall, home):
    store_unchecked(home, range(T - HOUR, T + 5 * HOUR, INTERVAL))
    wall.restart()
    assert wall.tick(T + INTERVAL + 3 * MINUTE).message is NONE
    assert (len(home.export("readings")), len(home.export("set-aside"))) == (8, 40)


def test_a_message_that_breaks_its_reader_is_set_aside_and_holds_up_no_other(wall, monkeypatch):
    monkeypatch.setattr(payloads, "parse_shown", lambda payload: 1 / 0)
    reading = json.dumps({"time": stamp(T - INTERVAL), "flow": 200, "speed": 24}).encode()
    wall.runner.receive([Delivery("shown", b"odd"), Delivery("readings/arrivals", reading)])
    assert len(wall.home.export("readings")) == 1
    (aside,) = wall.home.export("set-aside")
    assert (aside["content"], "ZeroDivisionError" in aside["cause"]) == ("odd", True)
