"""The service as a process, against real Mosquitto and InfluxDB."""

import csv
import signal
import subprocess
import sys
import time
import urllib.request
from datetime import datetime
from zoneinfo import ZoneInfo

from controller.service import refits
from controller.service.commands import OperatorCommands
from estimators.domain.vocabulary import Message
from tests.support.field import FREE, JAMMED, Field, instant, stamp
from tests.support.home import Home, site_table
from tests.support.servers import InfluxDB, Mosquitto, eventually, program

T = instant("2026-06-01T06:00:00-07:00")
READINGS_CLOCK = "--clock", "readings"


def test_real_detector_data_end_to_end(home, data, mosquitto, influxdb, field, tmp_path):
    header, *lines = (data / "i10/readings.csv").read_text().splitlines()
    january, february = ([line for line in lines if line.startswith(month)] for month in ("2016-01", "2016-02"))
    home.configure(mosquitto, influxdb, timezone="America/Phoenix")
    home.run("import", "readings", home.write("january.csv", "\n".join([header, *january])))
    home.run("fit")
    with home.service(*READINGS_CLOCK):
        field.wait_status("online")
        for text, roadway, flow, speed in csv.reader(february):
            start = int(datetime.fromisoformat(text).replace(tzinfo=ZoneInfo("America/Phoenix")).timestamp())
            field.send(start, roadway, int(flow), float(speed))
        field.wait_sign(time=start + 900)
        live = list(field.signs())
        eventually(lambda: influxdb.count() == len(lines), "every reading in InfluxDB")
        eventually(lambda: influxdb.count("decisions", "message") == len(live), "every decision in InfluxDB")

    assert influxdb.count(field="critical_ratio") == len(lines)
    assert {sign["message"] for sign in live} == {"none", "use_arrivals", "use_departures"}
    assert home.json("replay", "--from", live[0]["time"])["decisions"] == live
    other = Home(tmp_path / "other").configure(influx=influxdb, timezone="America/Phoenix")
    other.run("import", "influx")
    assert other.export("readings") == home.export("readings")


def test_malformed_messages_are_set_aside_and_sites_are_independent(home, mosquitto, field):
    home.configure(mosquitto, speeds=True, tables=site_table("north", speeds=True, mode="approve"))
    good = {"time": stamp(T), "flow": 1, "speed": 2}
    bad = [b"\xff", "[" * 3000, " " * 10**6, "null", good | {"flow": -1}, good | {"flow": "NaN"}]
    bad += [good | {"time": "2026-06-01T06:00:00"}, good | {"time": stamp(T + 420)}]
    with home.service(*READINGS_CLOCK):
        field.wait_status("online")
        for payload in bad:
            field.publish("readings/arrivals", payload)
        field.publish("readings/garage", good)
        field.publish("flights", [{"flight": "AB1", "direction": "arrival", "scheduled": stamp(T)}, {"flight": 2}])
        assert field.interval(T, JAMMED, FREE)["message"] == "use_arrivals"
        north = field.interval(T, FREE, JAMMED, site="north")
    assert (north["message"], north["proposed"]) == ("none", "use_departures")
    assert len(home.export("set-aside", "--site", "main")) == len(bad) + 2
    assert [row["flight"] for row in home.export("flights", "--site", "main")] == ["AB1"]


def test_sigterm_darkens_the_sign_and_a_restart_resumes_it(home, mosquitto, field):
    home.configure(mosquitto, speeds=True)
    with home.service(*READINGS_CLOCK) as process:
        field.wait_status("online")
        field.interval(T, JAMMED, FREE)
        assert "already running" in home.refusal("run")
    assert process.returncode == 0
    field.wait_status("offline")
    assert field.signs()[-1]["message"] == "none"
    with home.service(*READINGS_CLOCK):
        field.wait_sign(message="use_arrivals")
        assert "minimum" in field.interval(T + 900, FREE, FREE)["reason"]


def test_a_kill_and_outages_of_the_broker_and_influxdb_lose_nothing(home, mosquitto, influxdb, field):
    home.configure(mosquitto, influxdb, speeds=True)
    influxdb.stop()
    with home.service(*READINGS_CLOCK) as process:
        field.wait_status("online")
        for i in range(400):
            field.send(T + i * 900, "departures", i, 0 if i == 0 else 21.4)
            last = field.send(T + i * 900, "arrivals", i, 22)
        eventually(field.signs, "the first decision")
        process.kill()
    field.wait_status("offline")
    last.wait_for_publish()
    with home.service(*READINGS_CLOCK):
        field.wait_sign(time=T + 400 * 900)
        mosquitto.stop()
        mosquitto.start()
        field.interval(T + 400 * 900)
        influxdb.start()
        eventually(lambda: influxdb.count(field="speed") == 802, "InfluxDB to catch up")
    assert len(home.export("readings")) == 802
    assert [instant(row["time"]) for row in home.export("decisions")] == [T + i * 900 for i in range(1, 402)]


def test_a_decision_that_a_dying_broker_never_took_is_not_sent_after_it_was_replaced(home, mosquitto):
    with home.configure(mosquitto, speeds=True).embedded_service() as service:
        eventually(lambda: service.broker.online, "the connection")
        desk = OperatorCommands(service.runners["main"], "olga")
        mosquitto.process.send_signal(signal.SIGSTOP)
        desk.override(Message.USE_ARRIVALS, 600, "Never taken")
        mosquitto.process.kill()
        eventually(lambda: not service.broker.online, "the loss")
        desk.override(Message.NONE, 600, "Replaced")
        mosquitto.restart()
        with Field(mosquitto) as field:  # it connects during the service's pause of a second
            field.wait_sign(reason="Replaced")
            assert {sign["message"] for sign in field.signs()} == {"none"}


def test_retained_messages_do_not_undo_later_ones_at_the_next_connection(home, mosquitto, field):
    flight = {"flight": "AB1", "direction": "arrival", "scheduled": stamp(T)}
    home.configure(mosquitto, speeds=True)
    home.run("import", "flights", home.write("f.csv", f"flight,direction,scheduled,seats\nAB1,arrival,{stamp(T)},90"))
    field.publish("flights", [flight | {"seats": 100}], retain=True)
    field.send(T, "arrivals", 1, 24, retain=True)
    field.flush()
    with home.embedded_service():
        eventually(lambda: home.export("flights")[0]["seats"] == "100", "the retained list")
        field.publish("flights", [flight | {"seats": 180}])
        field.interval(T)
    field.wait_status("offline")
    with home.embedded_service():
        field.wait_status("online")
        field.interval(T + 900)
    assert home.export("flights")[0]["seats"] == "180"
    assert {float(row["flow"]) for row in home.export("readings")} == {FREE[0]}


def test_a_point_that_influxdb_refuses_does_not_block_the_rest(home, mosquitto, influxdb, field):
    influxdb.query("CREATE DATABASE curbwise")
    urllib.request.urlopen(f"{influxdb.url}/write?db=curbwise&precision=s", f"decisions message=1 {T}".encode()).close()
    home.configure(mosquitto, influxdb, speeds=True)
    with home.service(*READINGS_CLOCK):
        field.wait_status("online")
        field.interval(T)
        field.interval(T + 30 * 86400)
        eventually(lambda: influxdb.count() == 4 and "influx_differs" in home.log, "the other points")
    assert "conflict" in home.log


def test_a_new_site_ignores_a_retained_reading_and_fits_itself_on_a_week_imported_while_it_runs(
    home, mosquitto, field, monkeypatch
):
    # A busy test machine would starve a fit that yields the processor.
    monkeypatch.setattr(refits, "NICENESS", 0)
    monkeypatch.setattr(refits, "CHECK_SECONDS", 0.2)
    now = int(time.time()) // 900 * 900
    for roadway, reading in (("departures", JAMMED), ("arrivals", FREE)):
        field.send(now - 4 * 3600, roadway, *reading, retain=True)
    rows = (
        f"{stamp(now - i * 900)},{r},{50 + i * 7 % 250},{23 + i % 3}" for i in range(20, 720) for r in ("dep", "arr")
    )
    with home.configure(mosquitto).embedded_service(readings_clock=False):
        assert "waiting for its first night" in field.wait_sign(source="failsafe")["reason"]
        home.run("import", "readings", home.write("week.csv", "time,roadway,flow,speed\n" + "\n".join(rows)))
        eventually(home.site().model_path.exists, "the first fit", 250)
    assert len(home.export("readings")) == 1402
    assert {sign["message"] for sign in field.signs()} == {"none"}


def test_passwords_and_tls(home, tmp_path, monkeypatch):
    key, certificate, passwords = (tmp_path / name for name in ("key.pem", "ca.pem", "passwords"))
    request = [
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-subj",
        "/CN=test",
        "-addext",
        "subjectAltName=IP:127.0.0.1",
    ]
    subprocess.run([program("openssl"), *request, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    subprocess.run([program("mosquitto_passwd"), "-b", "-c", passwords, "curb", "s3cret"], check=True)
    settings = f"certfile {certificate}\nkeyfile {key}\npassword_file {passwords}"
    with (
        Mosquitto(tmp_path / "tls", settings) as broker,
        InfluxDB(tmp_path / "auth", auth=True) as influx,
        Field(broker, username="curb", password="s3cret", tls=True, ca_file=certificate) as field,
    ):
        influx.query("CREATE USER curbwise WITH PASSWORD 's3cret' WITH ALL PRIVILEGES")
        home.configure(broker, influx, mqtt=f'username = "curb"\ntls = true\nca_file = "{certificate}"')
        monkeypatch.setenv("CURBWISE_MQTT__PASSWORD", "wr0ng")
        with home.service(*READINGS_CLOCK):
            eventually(lambda: "Check the user name and password" in home.log, "the refusal")
        monkeypatch.setenv("CURBWISE_MQTT__PASSWORD", "s3cret")
        monkeypatch.setenv("CURBWISE_INFLUX__PASSWORD", "s3cret")
        with home.service(*READINGS_CLOCK):
            field.wait_status("online")
            field.interval(T)
            eventually(lambda: '"unchanged": 2' in home.invoke("import", "influx", "--json")[1], "the read-back")
    assert "s3cret" not in home.log
    assert "wr0ng" not in home.log


def test_the_demo_switches_the_sign_with_no_set_up(tmp_path):
    command = [sys.executable, "-m", "controller.cli", "demo", "--pace", "0", "--hours", "1.5"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "USE ARRIVALS" in done.stdout
    assert "Resurfacing. Departures: 1 lane of 4 closed" in done.stdout
    assert (done.stderr, list(tmp_path.iterdir())) == ("", [])
