"""Feeds from end to end, through Mosquitto."""

import json
import time

import pytest

from controller.console import health, snapshot
from controller.service.feeds.suggestion import Arrival, suggest
from estimators.domain.local_time import UTC
from tests.support.field import Field, instant
from tests.support.servers import eventually

T = instant("2026-06-01T06:00:00-07:00")
FEEDS = """
[[sites.main.feeds]]
roadway = "departures"
topic = "+/north/#"
seconds = 60
flow = "n"

[[sites.main.feeds]]
roadway = "arrivals"
topic = "curbwise/main/readings/arrivals"
seconds = 60
lane = "lane"
"""


def send_minutes(field, minutes, lanes=(1, 2, 3)):
    for start in (T + 60 * minute for minute in minutes):
        for lane in lanes:
            field.client.publish(f"radar/north/{lane}", json.dumps({"time": start, "n": 7, "speed": 3 * lane}), qos=1)
            field.publish("readings/arrivals", {"time": start, "lane": lane, "flow": 4, "speed": 24})


def test_lanes_and_minutes_drive_the_sign_and_show_in_the_console_and_the_doctor(home, mosquitto):
    with home.configure(mosquitto, speeds=True, tables=FEEDS).embedded_service() as service, Field(mosquitto) as field:
        field.wait_status("online")
        send_minutes(field, range(30))
        field.wait_sign(time=T + 1800, message="use_arrivals")
        assert [(r["flow"], r["speed"]) for r in home.export("readings")] == [("315", "6"), ("180", "24")] * 2
        assert (home.export("set-aside"), service.alarms.active()) == ([], [])

        send_minutes(field, range(30, 36), lanes=(1, 2))
        eventually(lambda: len(service.alarms.active()) == 2)
        view = service._view()
        parts = {part.name: part for part in health.parts(view, snapshot.take(view, service.runners["main"]))}
        assert parts["Departures feed +/north/#"].condition == "good"
        assert parts["radar/north/3"][1:3] == ("warning", "No count since 06:30")
        assert [feed["alarm"] for feed in home.json("feeds", "status")] == [None, None]  # by the readings' clock
    checks = {check["subject"]: check["verdict"] for check in json.loads(home.invoke("doctor", "--json")[1])["checks"]}
    assert (checks["main Departures radar/north/1"], checks["main Departures radar/north/3"]) == ("ok", "warning")


def test_twins_count_through_a_real_broker_and_once_each_if_they_were_never_acknowledged(home, mosquitto, monkeypatch):
    home.configure(mosquitto, tables='[[sites.main.feeds]]\nroadway = "arrivals"\ntopic = "radar/1"')
    for speed, stored in ((20, 2), (21, 4)):
        with home.embedded_service() as service, Field(mosquitto) as field:
            eventually(lambda: service.broker.online)
            monkeypatch.setattr(service.broker._connection.client, "ack", lambda *_: None)
            for _ in range(2):
                field.client.publish("radar/1", json.dumps({"time": T, "speed": speed}), qos=1)
            eventually(lambda speed=speed: [float(row["speed"]) for row in home.export("samples")].count(speed) == 2)
        assert len(home.export("samples")) == stored


def test_a_vehicles_id_is_suggested_and_its_detectors_is_not():
    rows = [{"time": T, "speed": 20, "id": "r4", "seq": seq} for seq in range(3)]
    arrivals = [Arrival("radar/1", json.dumps(row).encode(), T, False) for row in rows]
    assert suggest("radar/1", arrivals, UTC, None).table["vehicle_id"] == "seq"


def test_listening_suggests_a_table_that_can_be_pasted_in(home, mosquitto):
    payload = {"t": int(time.time()) // 60 * 60, "periodSeconds": 60, "lanes": [{"lane": 1, "count": 9, "speed": 21}]}
    with Field(mosquitto) as field:
        field.client.publish("radar/a", json.dumps(payload), qos=1, retain=True).wait_for_publish()
    heard = home.configure(mosquitto).json("feeds", "listen", "radar/+", "--seconds", 0.5, "--as", "arrivals")
    assert [(s["lane"], s["seconds"], s["flow"], s["speed"]) for s in heard["samples"]] == [
        ("radar/a lane 1", 60, 9, 21)
    ]
    home.configure(mosquitto, tables=heard["toml"].replace('"count"', '"cnt"'))
    assert "no count from 0 to 1,000,000 at cnt" in home.invoke("feeds", "listen", "radar/+", "--seconds", 0.5)[2]
    assert "Nothing came on loop/#" in home.refusal("feeds", "listen", "loop/#", "--seconds", 0.5)


def test_listening_adds_a_table_only_if_it_is_whole_and_new(home, mosquitto):
    lanes = {"end": int(time.time()) // 60 * 60, "periodSeconds": 60, "lanes": [{"lane": 1, "count": 9, "speed": 21}]}
    flight = {"flight": "UA1", "planned": "2026-06-01T09:00", "seats": 150}
    with Field(mosquitto) as field:
        for topic, payload in {
            "radar/a": lanes,
            "fids/dep": [flight, flight | {"flight": "LH9", "operatedAs": "UA1"}],
        }.items():
            field.client.publish(topic, json.dumps(payload), qos=1, retain=True).wait_for_publish()
    before = home.configure(mosquitto, tables="# Ours, with no end of line").config_path.read_text()
    add = "feeds", "listen", "--seconds", 0.5, "--add"
    assert "nothing was added. Set the roadway" in home.invoke(*add, "radar/a")[2]
    assert home.config_path.read_text() == before
    home.run(*add, "radar/a", "--as", "arrivals")
    assert "already has a feed for radar/a" in home.invoke(*add, "radar/+", "--as", "departures")[2]
    board = {"topic": "fids/dep", "rows": 2, "aircraft": 1, "cancelled": 0, "seats": 150}
    assert home.json(*add, "fids/#")["flights"] == [board]
    settings = home.site().settings
    assert [feed.topic for feed in (*settings.feeds, *settings.flights.feeds)] == ["radar/a", "fids/#"]
    assert home.config_path.read_text().startswith(before)

    home.configure(mosquitto, tables='[[sites.main.flights.feeds]]\ntopic = "fids/#"\ndirection = "\'departure\'"')
    assert "no scheduled time was found" in home.invoke("feeds", "listen", "fids/#", "--seconds", 0.5)[2]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("seconds = 60", "either a topic or a measurement"),
        ('topic = "a/#/b"', "not an MQTT filter"),
        ('topic = "a"\nflow = "n"', "seconds is required with flow"),
        ('topic = "a"\nsecnds = 60', "unknown key 'secnds'"),
        ('topic = "a"\nspeed = "mean-speed"', "feeds.0.speed: is not a JMESPath expression"),
        ('topic = "a"\ndatabase = "b"', "database has no meaning"),
        ('measurement = "a"', "there is no [influx]"),
        ('topic = "a"\n[[sites.main.feeds]]\nroadway = "arrivals"\ntopic = "a"', "the same vehicles twice"),
        ('topic = "a/#"\n[[sites.main.feeds]]\nroadway = "arrivals"\ntopic = "+/b"', "overlaps +/b"),
    ],
)
def test_a_mistake_in_a_feed_is_named(home, table, cause):
    home.configure(tables=f'[[sites.main.feeds]]\nroadway = "arrivals"\n{table}')
    assert cause in home.refusal("feeds", "status")


def test_a_feeds_key_can_come_from_the_environment(home, monkeypatch):
    monkeypatch.setenv("CURBWISE_SITES__MAIN__FEEDS__1__SECONDS", "20")
    assert [feed.seconds for feed in home.configure(tables=FEEDS).site().settings.feeds] == [60, 20]


@pytest.mark.parametrize(("key", "cause"), [("2__SECONDS", "2 is not a table"), ("SECONDS", "feeds is a list")])
def test_a_variable_that_names_no_feed_is_refused(home, monkeypatch, key, cause):
    monkeypatch.setenv(f"CURBWISE_SITES__MAIN__FEEDS__{key}", "20")
    assert cause in home.configure(tables=FEEDS).refusal("feeds", "status")
