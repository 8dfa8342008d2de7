import json
from zoneinfo import ZoneInfo

import pytest

from controller.config.site import SiteSettings
from controller.service.feeds.sorting import suggest_feeds
from controller.service.feeds.suggestion import Arrival, suggest
from estimators.domain.vocabulary import Roadway
from tests.support.field import stamp

T = 1_780_318_800


def nested(time):
    lanes = [{"id": k, "volume": 4, "occupancy": 9, "speed": {"p85": 40, "mean": 31}} for k in (1, 2)]
    return {"meta": {"ts": time * 1000, "msgCount": 7}, "unit": "km/h", "tags": [{"n": 1}], "data": {"lanes": lanes}}


def flat(time):
    return {"sentAt": stamp(time + 3), "time": stamp(time), "laneNo": 2, "vehicleCount": "5", "avg-speed-mph": 22}


def vehicle(time):
    return {"events": [{"id": time % 1000, "at": time + 0.25, "velocity": 20}]}


@pytest.mark.parametrize(
    ("message", "age", "table"),
    [
        (
            nested,
            1,
            {"seconds": 20, "stamp": "end", "rows": "data.lanes", "time": "meta.ts", "lane": "id"}
            | {"flow": "volume", "speed": "speed.mean", "speed_unit": "km/h"},
        ),
        (
            flat,
            22,
            {"seconds": 20, "time": "time", "lane": "laneNo", "flow": "vehicleCount", "speed": '"avg-speed-mph"'}
            | {"speed_unit": "mph"},
        ),
        (vehicle, 0, {"rows": "events", "vehicle_id": "id", "time": "at", "speed": "velocity"}),
    ],
)
def test_a_table_is_guessed_from_names_and_timing(message, age, table):
    arrivals = [Arrival("arr/1", json.dumps(message(t)).encode(), t + age, False) for t in (T, T + 21, T + 40)]
    arrivals.append(Arrival("arr/status", b"online", T, True))
    assert suggest("arr/+", arrivals, ZoneInfo("UTC"), None).table == {"roadway": "arrivals", "topic": "arr/+"} | table


def test_what_one_old_message_cannot_show_is_left_to_a_person():
    payload = json.dumps({"time": T, "flow": 3, "speed": 20}).encode()
    doubts = suggest("x", [Arrival("x", payload, T + 999, True)], ZoneInfo("UTC"), None).doubts
    assert [doubt.split()[:2] for doubt in doubts] == [["Set", "the"], ["Add", "seconds,"], ["Add", "speed_unit"]]


def tables(messages, roadway=None, **site):
    settings = SiteSettings.model_validate({"timezone": "UTC", "speed_unit": "mph"} | site)
    arrivals = [Arrival(topic, json.dumps(content).encode(), T + 1, False) for topic, content in messages.items()]
    return suggest_feeds("#", arrivals, settings, roadway)


def radar(speed_key="avgSpeedKph"):
    return {"intervalEnd": T, "intervalSec": 20, "lanes": [{"laneId": 1, "volume": 2, speed_key: 31}]}


def test_a_makers_other_topics_are_left_out_and_do_not_hide_the_unit():
    health = {"tempC": 31, "time": T}
    (one,) = tables({"a/7/data": radar(), "a/7/health": health, "a/9/data": radar(), "a/9/health": health})
    assert (one.table["topic"], one.table["speed_unit"], one.is_ready) == ("a/+/data", "km/h", False)
    assert any("2 topics are all on this roadway" in doubt for doubt in one.doubts)


def test_topics_that_name_their_roadways_get_a_table_each():
    found = tables({"r/departures/1": radar(), "r/departures/2": radar(), "r/arr/1": radar(), "r/depot/1": {"t": T}})
    assert [(each.table["roadway"], each.table["topic"], each.is_ready) for each in found] == [
        ("departures", "r/departures/+", True),
        ("arrivals", "r/arr/1", True),
    ]


def test_a_filter_that_cannot_leave_another_topic_out_is_not_ready():
    (one,) = tables({"r/1": radar(), "r/2": radar(), "r/clock": {"t": T}}, Roadway.ARRIVALS)
    assert (one.is_ready, "r/clock" in one.doubts[-1]) == (False, True)


LEG = {"flightNo": "UA1", "times": {"planned": stamp(T), "expected": stamp(T + 60)}}
ONE = {"flight": "UA1", "scheduled": stamp(T), "direction": "arrival", "codeshares": [{"flight": "LH9"}]}


@pytest.mark.parametrize(
    ("topic", "message", "table", "is_ready"),
    [
        (
            "fids/arr",
            {"at": T, "flightCount": 1, "data": {"legs": [LEG]}},
            {"rows": "data.legs", "scheduled": "times.planned", "estimated": "times.expected"}
            | {"direction": "'arrival'"},
            True,
        ),
        ("aodb", ONE, {}, True),
        ("aodb", [{"flight": "UA1", "STD": stamp(T)}], {}, True),
        ("aodb", [{"flight": "UA1", "scheduled": stamp(T), "from": "SEA", "to": "SFO"}], {}, False),
        ("fids/dep", [{"flight": "UA1", "when": stamp(T)}], {"direction": "'departure'"}, False),
    ],
)
def test_a_flight_board_is_not_taken_for_a_detector(topic, message, table, is_ready):
    (one,) = tables({topic: message})
    assert (one.key, one.table, one.is_ready) == ("flights.feeds", {"topic": "#"} | table, is_ready)


def test_a_detectors_roadway_does_not_turn_a_boards_arrivals_into_departures():
    found = tables({"r/1": radar(), "fids/arr": [LEG]}, Roadway.DEPARTURES)
    assert [each.table.get("roadway") or each.table["direction"] for each in found] == ["departures", "'arrival'"]
