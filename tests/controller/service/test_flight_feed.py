import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from controller.app.doctor.flights import check_flights
from controller.config.flights import FlightSettings
from controller.console import health, snapshot
from controller.service import flight_feed, flight_watch
from controller.service.flight_watch import FlightWatch, quiet_sources, seat_trouble
from controller.storage.journal import flight_writing, flights
from controller.storage.journal.flight_updates import Flight
from estimators.domain.vocabulary import DAY, HOUR, Direction
from tests.support.bench import Bench
from tests.support.field import instant, stamp
from tests.support.servers import eventually

T = instant("2026-05-12T08:00:00-07:00")
FLIGHT = {"flight": "QQ1", "direction": "departure", "scheduled": stamp(T)}
BOARD = """
[sites.main.flights]
airport = "HOM"
cancelled_words = ["off"]
quiet_minutes = 60
[[sites.main.flights.feeds]]
topic = "board/+"
rows = "data.legs"
flight = ["op.airline", "op.no"]
scheduled = ["data.day", "times.plan"]
origin = "route[0]"
destination = "route[-1]"
aircraft = "ac.type"
status = "st"
replace = true
"""


@pytest.fixture
def journal(home):
    with home.site().open_journal() as journal:
        yield journal


def send(journal, rows, now=T - HOUR, retained=False):
    return [
        cause for cause, _ in flight_feed.store(journal, FlightSettings(), "", json.dumps(rows).encode(), retained, now)
    ]


def stored(journal):
    return list(flights.latest_between(journal, 0, 2 * T))


@pytest.mark.parametrize(
    "news",
    [
        {"status": "Cancelled"},
        {"cancelled": "CNL"},
        {"Canceled": 1},
        {"cancelFlag": "Y"},
        {"cancellation_code": "B"},
        {"cancelledAt": "2026-05-12T05:00:00Z"},
        {"cancelled": {"reason": "weather"}},
        {"flightStatus": {"code": "CD"}},
        {"status": "İPTAL"},
        {"flags": {"isCancelled": True}},
        {"remark": {"text": "Flight cancelled"}},
        {"cancelled": True, "seats": "n.a.", "estimated": "never"},
    ],
    ids=str,
)
def test_a_cancellation_is_taken_however_it_is_put(journal, news):
    send(journal, [FLIGHT | {"seats": 150}])
    send(journal, [FLIGHT | {"flight": "QQ 001"} | news])
    assert stored(journal) == [(T, Direction.DEPARTURE, "QQ1", 150, None, True)]


@pytest.mark.parametrize(
    "field",
    [{"cancelledAt": "0001-01-01T00:00:00"}, {"cancellation_code": "N/A"}, {"cancellable": True}, {"notCancelled": 1}],
    ids=str,
)
def test_a_field_about_cancelling_may_say_that_there_is_none(journal, field):
    assert send(journal, [FLIGHT | field]) == []
    assert not stored(journal)[0].cancelled


def test_a_cancellation_that_is_not_believed_is_set_aside(journal):
    assert "may be a code for a cancellation" in send(journal, [FLIGHT | {"remark": "CX"}])[0]
    assert "retained message cancels" in send(journal, [FLIGHT | {"cancelled": True}], retained=True)[0]
    assert not stored(journal)[0].cancelled


def test_whatever_is_doubtful_or_unusable_is_set_aside_and_costs_no_other_flight(journal):
    rows = [FLIGHT | {"status": "Boarding", "note": "cancelled"}, FLIGHT | {"flight": "QQ2", "status": "Hm"}, 7]
    rows += [{"flight": "QQ3", "status": "Cancelled"}, FLIGHT | {"flight": "QQ4", "scheduled": "2026-05-12 08:00"}]
    causes = " ".join(send(journal, rows))
    for cause in ("looks like a cancellation", "taken to mean flying", "not a JSON object", "direction", "no offset"):
        assert cause in causes
    assert [flight.flight for flight in stored(journal)] == ["QQ1", "QQ2"]


def test_a_retiming_is_known_only_from_when_it_came_and_a_retained_copy_does_not_undo_it(journal):
    send(journal, [FLIGHT], T - 5 * HOUR)
    send(journal, [FLIGHT | {"scheduled": stamp(T + HOUR)}], T - 2 * HOUR)
    send(journal, [FLIGHT], retained=True)
    versions = flights.versions_around(journal, T, T)
    assert [versions.as_known_at(T - h * HOUR).scheduled.tolist() for h in (3, 2, 0)] == [[T], [T + HOUR], [T + HOUR]]


def test_codeshares_that_come_one_to_a_message_count_once(journal):
    for name in ("QQ1", "PP7001"):
        send(journal, [FLIGHT | {"flight": name, "registration": "N12AB"}])
    send(journal, [FLIGHT | {"flight": "PP7001", "estimated": stamp(T + 600)}])
    assert stored(journal) == [(T, Direction.DEPARTURE, "QQ1", None, T + 600, False)]


def test_a_feed_is_quiet_only_after_longer_than_its_own_pauses(journal):
    def is_quiet(hours):
        return bool(list(quiet_sources(journal, FlightSettings(), T, T + hours * HOUR)))

    assert not is_quiet(100)
    for hours in (-1, 0):
        send(journal, [], T + hours * HOUR)
    assert (is_quiet(2), is_quiet(4)) == (False, True)
    send(journal, [], T + 8 * HOUR)
    assert (is_quiet(19), is_quiet(21)) == (False, True)


@pytest.mark.parametrize(
    ("today", "word"), [(range(24), ""), (range(12), ""), (range(0, 24, 3), "fewer"), (range(0), "fewer")]
)
def test_a_day_is_judged_as_far_as_its_flights_are_listed(journal, today, word):
    times = [T - 8 * HOUR - day * DAY + hour * HOUR for day in range(1, 8) for hour in range(24)]
    times += [T - 8 * HOUR + hour * HOUR for hour in today]
    flight_writing.store(journal, [Flight(time, Direction.ARRIVAL, f"QQ{time // HOUR % 24}", 100) for time in times], T)
    assert word in seat_trouble(journal, T) if word else not seat_trouble(journal, T)


@pytest.mark.parametrize(("every", "trouble"), [(1, ""), (3, "600 departure seats from 07:00, far fewer")])
def test_a_board_may_begin_in_the_day_and_list_its_two_sides_for_different_hours(journal, every, trouble):
    today = {Direction.DEPARTURE: [*range(7, 24, every), 24], Direction.ARRIVAL: range(7, 13)}
    listed = [
        Flight(T + (hour - 8) * HOUR, way, f"QQ{hour % 24}", 100)
        for way, hours in today.items()
        for hour in (*range(-7 * 24, 0), *hours)
    ]
    flight_writing.store(journal, listed, T)
    assert trouble in seat_trouble(journal, T) if trouble else not seat_trouble(journal, T)


def test_an_operator_is_not_kept_waiting_while_a_site_queues_to_count_its_seats(home, journal, monkeypatch):
    hours = [*range(-7 * 24, 0), *range(0, 24, 3)]
    flight_writing.store(journal, [Flight(T + (h - 8) * HOUR, Direction.ARRIVAL, f"QQ{h % 24}", 100) for h in hours], T)
    served = []

    def operator():
        with bench.runner.borrow_journal(wait_seconds=0):
            served.append(True)

    @contextmanager
    def behind_other_sites():
        with ThreadPoolExecutor(1) as pool:
            pool.submit(operator).result()
        yield

    monkeypatch.setattr(flight_watch, "taking_turns", behind_other_sites)
    with Bench(home, T) as bench:
        FlightWatch(bench.runner, bench.alarms).report()
        assert served
        assert [alarm.kind for alarm in bench.alarms.active()] == ["flights_unusual"]


def test_a_mapped_feed_through_the_broker_until_it_goes_quiet(home, mosquitto, field):
    def leg(number, clock, route, status):
        return {
            "op": {"airline": "QQ", "no": number},
            "times": {"plan": clock},
            "route": route,
            "st": status,
            "ac": {"type": "E175"},
        }

    def publish(*legs):
        field.client.publish("board/t1", json.dumps({"data": {"day": "2026-05-12", "legs": legs}}), qos=1)

    def listed():
        return [(f["flight"], f["direction"], f["seats"], f["cancelled"]) for f in home.export("flights")]

    def alarms():
        return [alarm.kind for alarm in service.alarms.active("main") if alarm.kind.startswith("flights")]

    first, last = leg(1, 900, ["HOM", "FAR"], "On time"), leg(3, "11:00", ["FAR", "HOM"], "OFF")
    with home.configure(mosquitto, speeds=True, tables=BOARD).embedded_service() as service:
        field.wait_status("online")
        field.interval(T)
        publish(first, leg(2, 1000, ["HOM", "FAR"], ""), last)
        eventually(lambda: len(listed()) == 3, "the flights")
        publish(first, last)
        eventually(
            lambda: listed() == [("QQ1", "departure", "76", "false"), ("QQ3", "arrival", "76", "true")], "one to go"
        )
        for step in range(1, 6):
            field.interval(T + 900 * step)
        eventually(lambda: alarms() == ["flights_quiet"], "the alarm")
        parts = health.parts(service._view(), snapshot.take(service._view(), service.runners["main"]))
        assert ("Flights", "warning", "The feed has gone quiet") in [part[:3] for part in parts]
        publish(first, last)
        eventually(lambda: not alarms(), "its end")


def test_the_doctor_says_whether_a_feed_is_heard_and_the_schedule_reaches_ahead(home):
    feed = '[sites.main.flights]\nquiet_minutes = 60\n[[sites.main.flights.feeds]]\ntopic = "board"'
    site, now = home.configure(tables=feed).site(), int(time.time())

    def hear(at, due):
        settings, payload = site.settings.flights, json.dumps([FLIGHT | {"scheduled": stamp(due)}]).encode()
        with site.open_journal() as journal:
            flight_feed.store(journal, settings, f"{settings.feeds[0].key}/board", payload, False, at)
        return [(check.subject, check.verdict) for check in check_flights(site)]

    assert [check.finding for check in check_flights(site)] == ["No flight has been read from it yet."]
    assert hear(now - 2 * HOUR, now - DAY) == [("main flight feed board", "warning"), ("main flights", "warning")]
    assert hear(now, now + HOUR) == [("main flight feed board", "ok"), ("main flights", "ok")]


def test_a_second_feed_that_would_never_be_read_is_refused(home):
    feed = '[[sites.main.flights.feeds]]\ntopic = "board"\n'
    assert "the same topic and rows" in home.configure(tables=f'{feed}{feed}flight = "out"').refusal("imports")
