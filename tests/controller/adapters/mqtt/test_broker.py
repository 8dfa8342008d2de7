"""No message is lost without a word. The broker is a real Mosquitto."""

import json
import shutil
import signal
import subprocess
import time
from pathlib import Path

import paho.mqtt.client as mqtt
import pytest

from controller.adapters.mqtt import access_watch, backlog, client_id_check
from controller.adapters.mqtt import broker as mqtt_broker
from controller.adapters.mqtt.client import BlockingConnection
from controller.adapters.mqtt.subscriptions import Router, Subscription
from controller.app.doctor import broker as doctor
from controller.config.loading import load_config
from controller.demo.embedded_broker import embedded_broker
from controller.storage.journal import actions
from controller.storage.mqtt_session import SESSION_NAME, load_session
from tests.support.console import api_client
from tests.support.field import FREE, Field, instant
from tests.support.home import Home, site_table
from tests.support.servers import DEPLOY, Mosquitto, ShippedMosquitto, eventually, program, unavailable

T = instant("2026-06-01T06:00:00-07:00")


@pytest.fixture(autouse=True)
def _quickly(request, monkeypatch):
    monkeypatch.setattr(mqtt_broker, "TICK_SECONDS", 0.02)
    if "second_service" not in request.node.name:  # nobody is there to answer
        monkeypatch.setattr(client_id_check, "ANSWER_SECONDS", 0.01)


def data_folder(home):
    return load_config(home.config_path).data_folder


def subscribe_once(home):
    with home.embedded_service() as service:
        eventually(lambda: service.broker.online, "the subscription")


def send(field, count, site="main"):
    for i in range(count):
        field.send(T + i * 900, "arrivals", *FREE, site=site)
    field.flush()


def stored(service, site="main"):
    return service.runners[site].counts["readings"]


def gaps(home):
    with home.site().open_journal() as journal:
        return [action.detail for _, action in actions.latest(journal, 99) if action.kind == "gap"]


def kinds(service):
    return {alarm.kind for alarm in service.alarms.active()}


def write_access_list(broker, left_out):
    lines = (DEPLOY / "mosquitto/curbwise.acl").read_text().splitlines()
    (broker.folder / "curbwise.acl").write_text("\n".join(line for line in lines if not line.startswith(left_out)))


def shipped_without(left_out, home, tmp_path):
    write_access_list(broker := ShippedMosquitto(tmp_path / "shipped"), left_out)
    home.configure(broker, mqtt="\n".join(f"{k} = {json.dumps(v)}" for k, v in broker.login("curbwise").items()))
    return broker


@pytest.mark.parametrize(("sent", "overflows"), [(5, False), (40, True)])
def test_a_queue_that_overflowed_is_an_alarm_and_a_gap_in_the_audit_log(home, tmp_path, monkeypatch, sent, overflows):
    monkeypatch.setattr(backlog, "REPEAT_SECONDS", 0)
    monkeypatch.setattr(backlog, "ECHO_SECONDS", 60)
    small = "allow_anonymous true\nmax_queued_messages 10\nmax_inflight_messages 5"
    with Mosquitto(tmp_path / "small", small) as broker, Field(broker) as field:
        subscribe_once(home.configure(broker))
        send(field, sent)
        with home.embedded_service() as service:
            if overflows:
                eventually(lambda: gaps(home), "the audit log")
            else:
                eventually(lambda: stored(service) == sent, "the queue")
                field.interval(T + sent * 900)
            assert (stored(service) < sent, "broker_queue_full" in kinds(service)) == (overflows, overflows)
    assert ["queue was full" in gap for gap in gaps(home)] == ([True] if overflows else [])


def test_an_access_list_that_delivers_nothing_keeps_the_service_unready_until_it_is_corrected(
    home, tmp_path, monkeypatch
):
    monkeypatch.setattr("controller.adapters.mqtt.client.TIMEOUT_SECONDS", 1)
    monkeypatch.setattr(access_watch, "FIRST_SECONDS", 0)
    monkeypatch.setattr(access_watch, "CHECK_SECONDS", 0.1)
    monkeypatch.setattr(access_watch, "RECHECK_SECONDS", 0.1)
    with (
        shipped_without(("topic read curbwise/+/readings",), home, tmp_path) as broker,
        home.embedded_service() as service,
        api_client(f"http://127.0.0.1:{home.console_port}") as api,
    ):
        eventually(lambda: any("lets no reading in" in a.detail for a in service.alarms.active()), "the alarm")
        assert api.get("/readyz").status_code == 503
        write_access_list(broker, ())
        broker.process.send_signal(signal.SIGHUP)
        eventually(lambda: api.get("/readyz").is_success and "broker_unreachable" not in kinds(service), "readiness")


@pytest.mark.parametrize(
    ("left_out", "trouble"),
    [
        (("topic ",), "lets no message go there and back, and nothing out on curbwise/status"),
        (("topic write curbwise/+/sign",), "lets no decision out on curbwise/main/sign"),
        (("topic write curbwise/+/readings/doctor",), ""),  # as released
        (("topic write curbwise/+/readings/doctor", "topic readwrite"), ""),
    ],
)
def test_the_service_blames_an_access_list_only_with_proof(home, tmp_path, monkeypatch, left_out, trouble):
    monkeypatch.setattr("controller.adapters.mqtt.client.TIMEOUT_SECONDS", 1)
    with shipped_without(left_out, home, tmp_path):
        assert access_watch.AccessWatch(load_config(home.config_path).mqtt, ["main"])._find_trouble() == trouble


def test_a_feed_on_a_former_sites_topic_outlives_that_sites_subscriptions(home, mosquitto, field, monkeypatch):
    monkeypatch.setattr(mqtt_broker, "DRAIN_SECONDS", 0)
    subscribe_once(home.configure(mosquitto))
    field.publish("shown", {})
    field.flush()
    feed = '[[sites.north.flights.feeds]]\ntopic = "curbwise/main/flights"\n'
    with home.configure(mosquitto, name="north", tables=feed).embedded_service() as service:
        session = data_folder(home) / SESSION_NAME
        eventually(lambda: "/main/shown" not in session.read_text(), "the old filters to be dropped")
        field.interval(T, site="north")  # by now the broker has had the request
        field.publish("flights", "not JSON")
        field.interval(T + 900, site="north")
        assert service.runners["north"].counts["set_aside"] == 1


def test_a_lost_session_is_an_alarm_and_a_gap_in_the_audit_log(home, mosquitto, caplog):
    with home.configure(mosquitto).embedded_service() as service:
        eventually(lambda: service.broker.online, "the subscription")
        mosquitto.restart()
        eventually(lambda: caplog.text.count("closed the connection") and service.broker.online, "the return")
        assert "broker_session_lost" not in kinds(service)
        mosquitto.stop()
        (mosquitto.folder / "mosquitto.db").unlink()
        mosquitto.start()
        (gap,) = eventually(lambda: gaps(home), "the audit log")
        assert "broker_session_lost" in kinds(service)
    start, end = (instant(word.rstrip(".")) for word in gap.split() if word[0].isdigit())
    assert time.time() - 600 < start < end <= time.time()
    assert "gap in readings" in caplog.text


@pytest.mark.parametrize("second", ["new", "a copy", "a clone of the disk"])
def test_a_second_service_takes_nothing_from_the_first(home, mosquitto, field, tmp_path, second):
    other = Home(tmp_path / "other").configure(mosquitto)
    subscribe_once(home.configure(mosquitto))
    if second != "new":
        shutil.copytree(data_folder(home), data_folder(other))
    if second == "a clone of the disk":
        other.run("held", "take-queue")
    with home.embedded_service() as first:
        eventually(lambda: first.broker.online, "the first")
        with other.embedded_service() as service:
            eventually(lambda: service.broker.online, "the second")
            send(field, 100)
            eventually(lambda: (stored(first), stored(service)) == (100, 100), "every reading at both")
    assert "already connected" not in (mosquitto.folder / "log").read_text()


@pytest.mark.parametrize("heir", ["the original", "the copy"])
def test_a_copy_leaves_a_stopped_originals_queue_until_it_is_told_to_take_it(home, mosquitto, field, tmp_path, heir):
    other = Home(tmp_path / "other").configure(mosquitto)
    subscribe_once(home.configure(mosquitto))
    shutil.copytree(data_folder(home), data_folder(other))
    send(field, 5)
    with other.embedded_service() as copy:
        eventually(lambda: copy.broker.online, "the copy")
        field.interval(T + 5 * 900)
        assert (stored(copy), kinds(copy) & {"broker_queue_left", "broker_session_lost"}) == (2, {"broker_queue_left"})
        assert "Stop it first" in other.refusal("held", "take-queue")
    other.run("held", "take-queue" if heir == "the copy" else "leave-queue")
    assert load_session(data_folder(other)).left_client_id is None
    successor = other if heir == "the copy" else home
    with successor.embedded_service() as service:
        eventually(lambda: len(successor.export("readings")) == 7, "the queue")
        assert not [kind for kind in kinds(service) if kind.startswith("broker")]


def test_a_copy_under_the_same_configured_id_waits_and_says_why(home, mosquitto, tmp_path):
    other = Home(tmp_path / "other").configure(mosquitto, mqtt='client_id = "ours"')
    subscribe_once(home.configure(mosquitto, mqtt='client_id = "ours"'))
    shutil.copytree(data_folder(home), data_folder(other))
    with other.embedded_service() as copy:
        eventually(lambda: any("held take-queue" in alarm.detail for alarm in copy.alarms.active()), "the alarm")
    assert (mosquitto.folder / "log").read_text().count(" as ours ") == 1
    assert "Give this copy another" in other.refusal("held", "leave-queue")


def test_a_move_and_a_restore_keep_the_queue_and_a_restore_elsewhere_says_how_to(home, mosquitto, field, tmp_path):
    moved, elsewhere = (Home(tmp_path / name).configure(mosquitto) for name in ("moved", "elsewhere"))
    subscribe_once(home.configure(mosquitto))
    home.run("backup", tmp_path / "all.zip")
    data_folder(home).rename(data_folder(moved))
    assert "take-queue" not in "".join(moved.invoke("restore", tmp_path / "all.zip", "--replace")[1:])
    assert "take-queue" in "".join(elsewhere.invoke("restore", tmp_path / "all.zip")[1:])
    assert [len(list(doctor.check_queue(load_config(each.config_path)))) for each in (moved, elsewhere)] == [0, 1]
    send(field, 5)
    with moved.embedded_service() as service:
        eventually(lambda: stored(service) == 5, "the queue")
    assert gaps(moved) == []


def drop_oldest(home, count):
    """Has Mosquitto do as EMQX would, by taking them from the queue."""
    client_id, taken = load_session(data_folder(home)).client_id, []
    client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, client_id, clean_session=False, manual_ack=True)
    connection = BlockingConnection(load_config(home.config_path).mqtt, client)
    client.on_message = lambda _c, _d, message: taken.append(message.mid)
    with connection:
        assert connection.wait_for(lambda: len(taken) >= count)
        for packet_id in taken[:count]:
            client.ack(packet_id, 1)
        connection.subscribe(["curbwise/main/shown"])  # its answer shows that the broker has had those


@pytest.mark.parametrize(
    ("orderly", "dropped", "alarm"), [(True, 1, "broker_queue_full"), (False, 4, "broker_queue_gap"), (False, 1, None)]
)
def test_a_broker_that_drops_its_oldest_messages_is_found_out(
    home, mosquitto, field, monkeypatch, orderly, dropped, alarm
):
    monkeypatch.setattr(backlog, "ECHO_SECONDS", 60)
    if not orderly:
        monkeypatch.setattr(mqtt_broker, "send_marker", lambda _: None)
    with home.configure(mosquitto).embedded_service() as service:
        eventually(lambda: service.broker.online, "the subscription")
        field.interval(T)
    for i in range(1, 5):
        for roadway in ("departures", "arrivals"):
            field.send(T + i * 900, roadway, *FREE)
    field.flush()
    drop_oldest(home, dropped)
    with home.embedded_service() as service:
        eventually(lambda: service.broker.online, "the subscription")
        field.interval(T + 5 * 900)
        eventually(lambda: not service.broker._connection._backlog._stored_until, "the search")
        eventually(lambda: len(gaps(home)) == bool(alarm), "the audit log")
        assert [kind for kind in kinds(service) if kind.startswith("broker")] == [alarm] * bool(alarm)
    assert alarm != "broker_queue_gap" or "from 2026-06-01T06:15:00-07:00 to 2026-06-01T06:45" in gaps(home)[0]


def test_a_second_service_under_a_configured_id_waits_and_says_why(home, mosquitto, tmp_path):
    other = Home(tmp_path / "other").configure(mosquitto, mqtt='client_id = "ours"')
    with home.configure(mosquitto, mqtt='client_id = "ours"').embedded_service() as first:
        eventually(lambda: first.broker.online, "the first")
        with other.embedded_service() as second:
            eventually(lambda: any("another curbwise" in a.detail for a in second.alarms.active()), "the alarm")
            assert (first.broker.online, second.broker.online) == (True, False)


def test_a_data_folder_of_the_first_release_keeps_its_queue(home, mosquitto, field):
    subscribe_once(home.configure(mosquitto, mqtt='client_id = "curbwise"'))
    (data_folder(home) / SESSION_NAME).unlink()
    send(field, 5)
    with home.configure(mosquitto).embedded_service() as service:
        eventually(lambda: stored(service) == 5, "the queue")
    assert gaps(home) == []


def test_a_renamed_sites_queue_is_kept_until_it_is_moved(home, mosquitto, field, monkeypatch):
    monkeypatch.setattr(mqtt_broker, "DRAIN_SECONDS", 0)
    subscribe_once(home.configure(mosquitto))
    send(field, 30)
    with home.configure(mosquitto, name="north").embedded_service() as service:
        eventually(lambda: any("30 for 'main'" in alarm.detail for alarm in service.alarms.active()), "the alarm")
        session = data_folder(home) / SESSION_NAME
        eventually(lambda: "/main/" not in session.read_text(), "the old filters to be dropped")
        assert "Stop it first" in home.refusal("held", "move", "main")
    assert home.json("held", "list") == {"main": 30}
    assert "No messages are held for 'mian'" in home.refusal("held", "discard", "mian")
    assert "no feed reads" in home.refusal("held", "move", "_other")
    assert home.json("held", "move", "main", "--site", "north") == {"moved": 30}
    with home.embedded_service() as service:
        eventually(lambda: stored(service, "north") == 30, "what was held")
        eventually(lambda: "messages_unclaimed" not in kinds(service), "the alarm to clear")


def test_a_message_for_two_subscriptions_is_acknowledged_once_both_have_stored_it():
    first, second, acknowledged = [], [], []
    router = Router(
        [Subscription("radar/+/report", first.append, 2), Subscription("radar/#", second.append, 9, "radar/")]
    )
    assert not router.deliver("camera/1", b"", False, acknowledged.append)
    assert router.deliver("radar/1/report", b"12345", False, lambda: acknowledged.append(True))
    assert [each[:2] for each in first + second] == [("radar/1/report", b"123"), ("1/report", b"12345")]
    first[0].acknowledge()
    assert not acknowledged
    second[0].acknowledge()
    assert acknowledged == [True]


def test_no_request_holds_more_filters_than_aws_iot_takes(home, tmp_path):
    with Mosquitto(tmp_path / "verbose", "allow_anonymous true\nlog_type all") as broker:
        subscribe_once(home.configure(broker, tables="".join(site_table(f"site{i}") for i in range(5))))
        assert doctor.check_broker(load_config(home.config_path)).verdict == "ok"
    requests = (broker.folder / "log").read_text().split("Received SUBSCRIBE")[1:]
    sizes = [request.partition("Sending SUBACK")[0].count("(QoS ") for request in requests]
    assert (max(sizes), sizes.count(8)) == (8, 4)


def test_while_a_subscription_is_refused_the_service_is_not_ready(home, tmp_path, monkeypatch):
    monkeypatch.setattr(mqtt_broker, "RESUBSCRIBE_SECONDS", 0)
    plugin = next(Path("/usr/lib").glob("*/mosquitto_dynamic_security.so"), None) or unavailable("no plugin")
    rules = tmp_path / "security.json"
    subprocess.run([program("mosquitto_ctrl"), "dynsec", "init", rules, "admin", "s3cret"], check=True)
    settings = f"allow_anonymous true\nplugin {plugin}\nplugin_opt_config_file {rules}"
    with (
        Mosquitto(tmp_path / "strict", settings) as broker,
        home.configure(broker).embedded_service() as service,
        api_client(f"http://127.0.0.1:{home.console_port}") as api,
    ):
        eventually(lambda: any("refused the subscription" in a.detail for a in service.alarms.active()), "the alarm")
        assert api.get("/readyz").status_code == 503
        allow = {"command": "setDefaultACLAccess", "acls": [{"acltype": "subscribe", "allow": True}]}
        with Field(broker, username="admin", password="s3cret") as admin:
            admin.client.publish("$CONTROL/dynamic-security/v1", json.dumps({"commands": [allow]}))
            eventually(lambda: api.get("/readyz").is_success, "the subscription to be tried again")


@pytest.mark.parametrize(
    ("left_out", "verdict", "finding"),
    [
        ((), "ok", "came back"),
        (("topic ",), "failed", "no message go there and back"),
        (("topic read ", "topic write "), "failed", "nothing out on curbwise/main/sign"),
        (("topic write curbwise/status",), "failed", "nothing out on curbwise/status"),
        (("topic read curbwise/+/readings",), "failed", "nothing in on curbwise/main/readings"),
        (("topic write curbwise/+/readings/doctor",), "warning", "may keep readings out"),
    ],
)
def test_the_doctor_finds_what_an_access_list_keeps_in_or_out(home, tmp_path, monkeypatch, left_out, verdict, finding):
    monkeypatch.setattr("controller.adapters.mqtt.client.TIMEOUT_SECONDS", 1)
    with shipped_without(left_out, home, tmp_path):
        check = doctor.check_broker(load_config(home.config_path))
    assert (check.verdict, finding in check.finding) == (verdict, True), check


def test_the_doctor_says_nothing_on_a_sign_topic(home, mosquitto, field):
    assert doctor.check_broker(load_config(home.configure(mosquitto).config_path)).verdict == "ok"
    field.publish("sign", {"message": "last"})
    eventually(field.signs, "a later message")
    assert dict(field.heard) == {"curbwise/main/sign": [{"message": "last"}]}


def test_the_doctor_admits_what_a_broker_without_mqtt_5_cannot_be_asked(home, monkeypatch):
    monkeypatch.setattr("controller.adapters.mqtt.client.TIMEOUT_SECONDS", 2)
    with embedded_broker() as port:
        monkeypatch.setenv("CURBWISE_MQTT__PORT", str(port))
        check = doctor.check_broker(load_config(home.config_path))
    assert (check.verdict, "cannot be asked" in check.finding) == ("warning", True), check


def test_the_shipped_broker_does_not_keep_saving_while_idle(tmp_path):
    with ShippedMosquitto(tmp_path / "shipped") as broker:
        time.sleep(2.5)
        assert not (broker.folder / "mosquitto.db").exists()
