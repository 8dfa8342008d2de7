"""A bad night, one fault at a time. The service is real, and so is Mosquitto."""

import json
import resource
import socket
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from controller.app import wiring
from controller.core.orders import Override
from controller.service import refits
from controller.service.site_loop import SiteLoop
from controller.storage.journal import readings
from controller.storage.journal.history import load_all
from controller.usecases.fitting import fit_site
from estimators.domain.vocabulary import ROADWAYS, Message
from estimators.errors import CurbwiseError
from tests.benchmarks.faults import bad_night
from tests.support.console import api_client
from tests.support.field import FREE, JAMMED, Field, instant, stamp
from tests.support.home import site_table
from tests.support.servers import Mosquitto, eventually

T = instant("2026-06-01T06:00:00-07:00")
READINGS_CLOCK = "--clock", "readings"


def alarms(service, site=None):
    return {alarm.kind for alarm in service.alarms.active(site)} - {"disk_low"}


def record_a_day(site):
    rows = [readings.Reading(T - i * 900, r, 50 + i * 7 % 250, 23 + i % 3) for i in range(1, 110) for r in ROADWAYS]
    with site.open_journal() as journal, journal.transaction():
        readings.store(journal, rows, "test", T)


def save_a_model(site):
    record_a_day(site)
    with site.open_journal() as journal:
        fit_site(site, load_all(journal), T, lambda _: None, sample=False).save(site.model_path)


@pytest.mark.parametrize("clock", ["readings", "wall"])
def test_kills_and_restarts_lose_nothing(tmp_path, clock):
    failures, done = bad_night(tmp_path, clock, step_minutes=15, count=800, kills=2, restarts=1)
    assert not any(failures.values()), failures
    assert done["overrides"] == 1


def test_on_a_full_disk_nothing_is_acknowledged_that_was_not_stored(home, mosquitto, field):
    home.configure(mosquitto, speeds=True)
    token = home.run("token", "create", "olga", "--role", "operator").strip()
    url, unlimited = f"http://127.0.0.1:{home.console_port}", resource.RLIM_INFINITY
    with home.service(*READINGS_CLOCK) as process, api_client(url, token) as api:

        def fill_the_disk_and_send(start):
            api.get("/api/sites/main")
            resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (0, unlimited))  # every write now fails
            field.send(start, "departures", *JAMMED)
            field.send(start, "arrivals", *FREE)
            eventually(lambda: api.get("/readyz").json()["journal"] is False, "the alarm")

        field.wait_status("online")
        field.interval(T)
        fill_the_disk_and_send(T + 900)
        override = {"message": "use_departures", "minutes": 5, "reason": "Not stored, so not shown"}
        assert api.put("/api/sites/main/override", json=override).status_code == 503
        assert {sign["message"] for sign in field.signs()} == {"none"}
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
        field.wait_sign(time=T + 1800, message="use_arrivals")
        eventually(lambda: api.get("/readyz").is_success, "the alarm to clear")
        fill_the_disk_and_send(T + 1800)
    field.wait_status("offline")
    assert (field.signs()[-1]["message"], len(home.export("readings"))) == ("none", 4)
    with home.embedded_service():
        field.wait_sign(time=T + 2700)
    assert len(home.export("readings")) == 6


def test_a_site_with_a_ruined_journal_starves_no_other_and_loses_nothing(home, tmp_path):
    with (
        Mosquitto(tmp_path / "narrow", "allow_anonymous true\nmax_inflight_messages 5") as broker,
        Field(broker) as field,
    ):
        home.configure(broker, speeds=True, tables=site_table("north", speeds=True))
        ruined = home.site("north").journal_path
        ruined.parent.mkdir(parents=True)
        ruined.write_bytes(b"not a database" * 500)
        token = home.run("token", "create", "dana", "--role", "operator").strip()
        with home.embedded_service() as service:
            field.wait_status("online")
            for i in range(30):
                field.send(T + i * 900, "arrivals", 100 + i, 24, site="north")
            assert field.interval(T, JAMMED, FREE)["message"] == "use_arrivals"
            assert (alarms(service, "main"), alarms(service, "north")) == (set(), {"journal_failing"})
            with closing(api_client(service.config.console.url, token)) as api:
                assert "Acknowledge</button>" in api.get("/sites/north", headers={"Accept": "text/html"}).text
                summary = api.post("/api/sites/north/acknowledgements", json={"part": "journal"}).json()
                assert (summary["running"], api.get("/attention").json()) == (False, [])
        ruined.unlink()
        with home.embedded_service():
            eventually(lambda: len(home.export("readings", "--site", "north")) == 30, "what was held")


def test_a_site_whose_journal_is_locked_holds_up_no_other_even_across_a_reconnection(home, mosquitto, field):
    home.configure(mosquitto, speeds=True, tables=site_table("north", speeds=True))
    with home.embedded_service() as service, closing(sqlite3.connect(home.site("north").journal_path)) as importer:
        field.wait_status("online")
        importer.execute("BEGIN IMMEDIATE")
        field.send(T, "departures", *JAMMED, site="north")
        field.send(T, "arrivals", *FREE, site="north")
        field.flush()
        mosquitto.restart()
        assert field.interval(T, JAMMED, FREE)["message"] == "use_arrivals"
        assert not alarms(service, "north"), "main was only served after north had given up waiting"
        importer.rollback()
        field.wait_sign("north", message="use_arrivals")


def test_a_damaged_model_leaves_the_last_good_one_in_use_until_it_is_replaced(home, mosquitto, field):
    site = home.configure(mosquitto).site()
    save_a_model(site)
    good = site.model_path.read_bytes()
    with home.embedded_service() as service:
        field.wait_status("online")
        site.model_path.write_bytes(good[: len(good) // 2])
        eventually(lambda: "model_damaged" in alarms(service), "the alarm")
        assert field.interval(T, JAMMED, FREE)["message"] == "use_arrivals"
    with home.embedded_service() as service:
        assert "model_damaged" in alarms(service)
        assert field.interval(T + 900, JAMMED, FREE)["source"] == "failsafe"
        site.model_path.write_bytes(good)
        eventually(lambda: "model_damaged" not in alarms(service), "the alarm to clear")


def test_a_failed_refit_is_an_alarm_and_leaves_the_model_alone(home, mosquitto, monkeypatch):
    site = home.configure(mosquitto).site()
    save_a_model(site)
    before = site.model_path.read_bytes()
    with site.open_journal() as journal:
        journal.sql.execute("UPDATE readings SET speed = NULL")
    monkeypatch.setattr(refits, "is_due", lambda *_: True)
    # A busy test machine would starve a fit that yields the processor.
    monkeypatch.setattr(refits, "NICENESS", 0)
    monkeypatch.setattr(refits, "CHECK_SECONDS", 0.1)
    with home.embedded_service(readings_clock=False) as service:
        (alarm,) = eventually(lambda: [a for a in service.alarms.active() if a.kind == "refit_failed"], "the alarm")
        assert "Too little history" in alarm.detail
        assert service.runners["main"].rules.curves
        monkeypatch.setattr(refits, "is_due", lambda *_: False)
        eventually(lambda: "refit_failed" not in alarms(service), "the alarm to clear")
    assert site.model_path.read_bytes() == before


def test_a_policy_that_raises_costs_neither_readings_nor_an_override(home, mosquitto, field):
    class Broken:
        lookback = 900

        def propose(self, situation):
            raise ZeroDivisionError

    with home.configure(mosquitto, speeds=True).embedded_service() as service:
        field.wait_status("online")
        runner = service.runners["main"]
        sound, runner.rules = runner.rules, replace(runner.rules, policy=Broken())
        assert field.interval(T, JAMMED, FREE)["source"] == "failsafe"
        eventually(lambda: alarms(service) == {"decision_failed"}, "the alarm")
        runner.orders = replace(runner.orders, overrides=(Override(Message.USE_DEPARTURES, T, T + 2000, "o", "Crash"),))
        assert field.interval(T + 900, JAMMED, FREE)["message"] == "use_departures"
        runner.rules = sound
        field.interval(T + 1800)
        eventually(lambda: not alarms(service), "the alarm to clear")
    assert len(home.export("readings")) == 6


def test_an_influxdb_that_hangs_holds_up_neither_decisions_nor_the_stop(home, mosquitto, field):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        table = f'[influx]\nurl = "http://127.0.0.1:{silent.getsockname()[1]}"\ntimeout_seconds = '
        with home.configure(mosquitto, speeds=True, tables=table + "0.2").embedded_service() as service:
            field.wait_status("online")
            field.interval(T)
            eventually(lambda: "influx_unreachable" in alarms(service), "the alarm")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        table = f'[influx]\nurl = "http://127.0.0.1:{silent.getsockname()[1]}"\ntimeout_seconds = '
        with home.configure(mosquitto, speeds=True, tables=table + "3600").embedded_service():
            connection, _ = silent.accept()
            assert field.interval(T + 900, JAMMED, FREE)["message"] == "use_arrivals"
        field.wait_sign(message="none")
        connection.close()


def test_a_row_that_cannot_be_forwarded_stops_only_its_own_sites_forwarding(home, mosquitto, influxdb, field):
    home.configure(mosquitto, influxdb, speeds=True, tables=site_table("north", speeds=True))
    with home.site("main").open_journal() as journal:
        journal.sql.execute("INSERT INTO readings (time, roadway, flow) VALUES (?, 'garbled', 1)", (T,))
    with home.embedded_service() as service:
        field.wait_status("online")
        field.interval(T, site="north")
        eventually(lambda: influxdb.count() == 2, "the other site's readings")
        assert (alarms(service, "main"), alarms(service, "north")) == ({"influx_unreachable"}, set())


def test_oversized_and_deeply_nested_payloads_are_set_aside(home, mosquitto, field):
    flight = {"flight": "AB1", "direction": "arrival", "scheduled": stamp(T)}
    bad = [
        ("flights", "[" * 10**6),
        ("flights", "[ " * 5000 + "]" * 5000),
        ("flights", json.dumps([0] * 10**6)),
        ("flights", " " * 9 * 2**20 + json.dumps([flight])),
        ("flights", [flight | {"seats": 10**30}]),
        ("flights", [flight | {"flight": "\ud800"}]),
        ("shown", '{"a":' * 700 + "1" + "}" * 700),
        ("shown", {"time": "9999-12-31T23:59:59-23:59", "message": "none"}),
        ("readings/arrivals", '{"time": 1e308, "flow": 1e999}'),
    ]
    with home.configure(mosquitto, speeds=True).embedded_service() as service:
        field.wait_status("online")
        for topic, payload in bad:
            field.publish(topic, payload)
        assert field.interval(T, JAMMED, FREE)["message"] == "use_arrivals"
        assert not alarms(service)
    assert (len(home.export("set-aside")), home.export("flights")) == (len(bad), [])


def test_of_two_different_counts_the_later_stands_and_the_other_is_reported(home, mosquitto, field, caplog):
    with home.configure(mosquitto, speeds=True).embedded_service():
        field.wait_status("online")
        field.send(T, "departures", 111, 24)
        field.interval(T, (222, 24))
    assert [float(row["flow"]) for row in home.export("readings")] == [222, 200]
    assert "flow 111" in home.export("set-aside")[0]["content"]
    assert "A second, different departures reading" in caplog.text


def test_a_detectors_alarm_names_its_fault_and_clears_by_itself(home, mosquitto, field):
    story = [(FREE, None), ((0, None), "zeros"), ((9000, 24), "impossible"), *[(JAMMED, None)] * 3, (JAMMED, "frozen")]
    with home.configure(mosquitto, speeds=True).embedded_service() as service:
        field.wait_status("online")
        for i, (reading, fault) in enumerate([*story, (FREE, None)]):
            assert (field.interval(T + i * 900, reading, (200 + i, 24))["source"] == "failsafe") == bool(fault)
            eventually(lambda fault=fault: alarms(service) == ({f"detector_{fault}"} if fault else set()), fault)
        field.send(T + 9 * 900, "arrivals", *FREE)
        eventually(lambda: alarms(service) == {"detector_silent"}, "the alarm")


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
@pytest.mark.parametrize("fate", ["died", "hangs"])
def test_when_a_vital_thread_dies_or_hangs_the_service_stops_with_an_error(home, monkeypatch, fate):
    monkeypatch.setattr(SiteLoop, "run", lambda _, stop: 1 / 0 if fate == "died" else stop.wait())
    monkeypatch.setattr(wiring, "STUCK_SECONDS", 0)
    with pytest.raises(CurbwiseError, match=f"The site main thread {fate}"), home.embedded_service() as service:
        service.wait()


def test_systemd_is_told_and_the_json_log_holds_no_secret(home, mosquitto, field, monkeypatch):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(address := f"\0curbwise-test-{home.console_port}")
        systemd.settimeout(60)
        monkeypatch.setenv("NOTIFY_SOCKET", f"@{address[1:]}")
        monkeypatch.setenv("CURBWISE_MQTT__PASSWORD", "s3cret")
        home.configure(mosquitto, mqtt='username = "curbwise"', speeds=True)
        with home.service(*READINGS_CLOCK, "--log-format", "json"):
            assert [systemd.recv(99) for _ in range(2)] == [b"READY=1", b"WATCHDOG=1"]
            field.wait_status("online")
            field.interval(T, JAMMED, FREE)
    events = [json.loads(line) for line in home.log.splitlines()]
    assert {"site": "main", "sign_message": "use_arrivals", "source": "auto"}.items() <= events[-3].items()
    assert "s3cret" not in home.log
