"""An operator's actions through the API and the command line, as the sign topic sees them."""

import csv
import io
import re
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from controller.core.alarms import AlarmKind
from controller.storage.journal import actions
from estimators.domain.vocabulary import INTERVAL, MINUTE
from tests.support.console import ControlRoom, api_client
from tests.support.field import FREE, JAMMED, instant, stamp
from tests.support.home import site_table
from tests.support.servers import eventually

T = instant("2026-06-01T06:00:00-07:00")
SITE = "/api/sites/main"


@pytest.fixture
def api(room, field):
    """An operator, at time T with both roadways free."""
    field.interval(T - INTERVAL)
    return room.client("operator")


def override(api, message="use_arrivals", minutes=30, reason="Stalled coach", **more):
    return api.put(f"{SITE}/override", json={"message": message, "minutes": minutes, "reason": reason, **more})


def schedule(api, start, message="use_departures", minutes=30):
    return api.post(
        f"{SITE}/schedule", json={"message": message, "minutes": minutes, "reason": "Works", "start": start}
    )


def set_mode(api, mode):
    return api.put(f"{SITE}/mode", json={"mode": mode, "reason": "New shift"}).raise_for_status()


def test_a_site_that_has_decided_nothing_still_has_a_sign(room):
    viewer = room.client("viewer")
    sign = viewer.get(SITE).json()["sign"]
    assert set(sign) == {"time", "expires", "message", "source", "critical_ratio", "reason", "cause", "severity"}
    assert (sign["message"], sign["source"]) == ("none", "failsafe")
    assert sign["critical_ratio"] == {"departures": None, "arrivals": None}
    assert viewer.get("/api/sites/mian").json() == {"detail": "There is no site 'mian'. Did you mean 'main'?"}
    assert "/api/sites/{site}/override" in viewer.get("/openapi.json").json()["paths"]


def test_an_override_is_renewed_but_ends_at_its_fixed_time(api, field):
    answer = override(api, minutes=50).json()
    assert answer["sign"] == field.wait_sign(source="operator", operator="olga", message="use_arrivals")
    for end in range(T + INTERVAL, T + 50 * MINUTE, INTERVAL):
        sign = field.interval(end - INTERVAL, (210, 23.0), (190, 25.0))
        assert (sign["message"], instant(sign["until"])) == ("use_arrivals", T + 50 * MINUTE)
        assert instant(sign["expires"]) == min(end + 20 * MINUTE, T + 50 * MINUTE)
    assert field.interval(T + 3 * INTERVAL)["source"] == "auto"


def test_on_the_wall_clock_an_override_ends_with_no_reading_to_prompt_it(home, mosquitto, field):
    with ControlRoom(home.configure(mosquitto), readings_clock=False) as room:
        room.wait_online()
        override(room.client("operator"), minutes=2 / 60)
        lit = eventually(lambda: [sign for sign in field.signs() if sign["message"] == "use_arrivals"])[0]
        assert instant(lit["expires"]) == instant(lit["until"]) == instant(lit["time"]) + 2
        assert instant(field.wait_sign(message="none")["time"]) >= instant(lit["until"])


def test_the_wanted_sign_has_the_sites_own_wording(home):
    wording = '[sites.main.wording]\nuse_arrivals = ["UPPER LEVEL FULL", "USE LOWER LEVEL"]\n'
    with ControlRoom(home.configure(tables=wording)) as room:
        override(api := room.client("operator"))
        assert 'aria-label="UPPER LEVEL FULL, USE LOWER LEVEL"' in api.get("/sites/main").text


def test_a_replaced_override_never_comes_back_and_every_action_is_answered_on_the_topic(api, field):
    override(api, minutes=720)
    override(api, "none", minutes=10)
    assert field.interval(T, JAMMED)["source"] == "auto"
    override(api, "none")
    assert api.delete(f"{SITE}/override").json()["sign"]["message"] == "use_arrivals"
    field.wait_sign(source="auto")
    heard = len(field.signs())
    assert api.delete(f"{SITE}/override").status_code == 200
    eventually(lambda: len(field.signs()) > heard)


def test_an_override_needs_no_detector_model_or_influxdb_and_survives_kill_9(home, mosquitto, field, influxdb):
    home.configure(mosquitto, influxdb, mode="approve")
    influxdb.stop()
    token = home.run("token", "create", "olga", "--role", "operator").strip()
    with closing(api_client(f"http://127.0.0.1:{home.console_port}", token)) as api:
        with home.service() as process:
            field.wait_status("online")
            until = override(api).json()["sign"]["until"]
            field.wait_sign(message="use_arrivals")
            process.kill()
            field.wait_status("offline")
        field.signs().clear()
        with home.service():
            field.wait_sign(message="use_arrivals", source="operator", until=until)
            assert api.get(SITE).json()["override"]["until"] == until


def test_a_bad_request_names_its_cause_and_changes_nothing(api):
    bad = [
        ({"minutes": 721}, "minutes:"),
        ({"minutes": 0}, "minutes:"),
        ({"minutes": True}, "minutes:"),
        ({"message": "use_garage"}, "message:"),
        ({"reason": " \n"}, "reason: is required"),
        ({"reason": "x" * 501}, "reason:"),
        ({"minuets": 5}, "Did you mean 'minutes'"),
    ]
    for fields, cause in bad:
        answer = override(api, **fields)
        assert (answer.status_code, cause in answer.json()["detail"]) == (422, True), answer.text
    as_json = {"Content-Type": "application/json"}
    for body in ("{", "[]", "", "[" * 9000, '{"message": "none", "minutes": NaN, "reason": "x"}', b"\xff"):
        assert api.put(f"{SITE}/override", content=body, headers=as_json).status_code in (400, 422), body[:20]
    lone_surrogate = '{"message": "none", "minutes": 5, "reason": "\\ud800"}'
    assert api.put(f"{SITE}/override", content=lone_surrogate, headers=as_json).status_code == 422
    assert override(api, reason="x" * 20_000).status_code == 413
    assert api.get(SITE).json()["override"] is None


def test_an_override_that_cannot_be_stored_is_refused_and_not_shown(api, monkeypatch):
    def full(*_):
        raise sqlite3.OperationalError("database or disk is full")

    monkeypatch.setattr(actions, "store", full)
    answer = override(api)
    assert (answer.status_code, "disk is full" in answer.text) == (503, True)
    assert api.get(SITE).json()["sign"]["message"] == "none"


def test_congestion_stops_an_override_only_when_it_asks_to_be_stopped(api, field):
    field.interval(T, FREE, JAMMED)
    api.put(f"{SITE}/detectors/departures", json={"in_service": False})
    refused = override(api, unless_congested=True)
    assert (refused.status_code, refused.json()["code"]) == (409, "congested")
    assert override(api, "use_departures", unless_congested=True).is_success
    assert override(api).json()["sign"]["message"] == "use_arrivals"


def test_of_two_operators_acting_at_once_the_second_is_told_of_the_first(room, api):
    seen, desks = api.get(SITE).json()["revision"], [api, room.client("operator", "sam")]
    with ThreadPoolExecutor() as pool:
        answers = pool.map(lambda desk: override(desk, revision=seen), desks)
    first, second = sorted(answers, key=lambda answer: answer.status_code)
    assert (first.status_code, second.status_code, second.json()["code"]) == (200, 409, "changed")
    assert f"{first.json()['sign']['operator']} has just set Use Arrivals until 06:30" in second.json()["detail"]


def test_a_scheduled_override_starts_and_ends_by_itself_and_outlasts_a_return_to_automation(api, field):
    assert schedule(api, "2026-06-01 06:15").is_success
    assert "overlaps olga's Use Departures" in schedule(api, "2026-06-01 06:30").json()["detail"]
    assert "now 2026-06-01 06:00" in schedule(api, "2026-06-01 05:00").json()["detail"]
    assert "not a time" in schedule(api, "2027-03-14 02:30").json()["detail"]
    later = schedule(api, stamp(T + 3 * INTERVAL)).json()["scheduled"][1]["start"]
    assert len(api.delete(f"{SITE}/schedule", params={"start": later}).json()["scheduled"]) == 1
    assert "scheduled to show Use Departures from 06:15" in api.delete(f"{SITE}/override").json()["next"]
    shown = [field.interval(T + n * INTERVAL)["message"] for n in range(3)]
    assert shown == ["use_departures", "use_departures", "none"]


def test_a_scheduled_override_outlives_one_that_interrupts_it_unless_told_otherwise(room, api, field):
    schedule(api, "2026-06-01 06:15", minutes=240)
    override(api, "none", minutes=20)
    assert field.interval(T)["message"] == "none"
    status = api.get(SITE).json()
    assert [each["start"] for each in status["scheduled"]] == ["2026-06-01T06:15:00-07:00"]
    assert "Use Departures from 06:20 to 10:15, and takes over" in status["next"]
    assert api.delete(f"{SITE}/override").json()["sign"]["message"] == "use_departures"

    override(api, "none", minutes=1)
    room.stop()
    room.start()
    room.wait_online()
    assert field.interval(T + INTERVAL)["message"] == "use_departures"
    assert override(api, "none", minutes=1, resume=False).json()["scheduled"] == []
    assert field.interval(T + 2 * INTERVAL)["message"] == "none"


def test_whatever_takes_time_from_anothers_override_can_ask_first_and_tells_its_owner(room, api):
    def told(desk):
        return [call["title"] for call in desk.get("/attention").json()]

    sam, asking = room.client("operator", "sam"), {"unless_displacing": True}
    override(api, minutes=60)
    schedule(api, "2026-06-01 08:00")
    assert override(api, minutes=90, **asking).is_success
    later = {"message": "none", "minutes": 5, "reason": "Works", "start": "2026-06-01 06:30"}
    refused = [
        override(sam, "none", minutes=5, **asking),
        override(sam, "none", minutes=130, **asking),
        sam.delete(f"{SITE}/override", params=asking),
        sam.post(f"{SITE}/schedule", json=later | asking),
    ]
    assert [(each.json()["code"], each.json()["resumable"]) for each in refused] == [
        ("displacing", True),
        *[("displacing", False)] * 3,
    ]
    assert refused[1].json()["detail"] == (
        "olga has set Use Arrivals until 07:30: “Stalled coach”. "
        "olga has scheduled Use Departures for 2026-06-01 08:00 to 08:30: “Works”."
    )
    assert told(api) == []
    sam.post(f"{SITE}/schedule", json=later)
    sam.delete(f"{SITE}/schedule", params={"start": "2026-06-01 08:00"})
    set_mode(sam, "shadow")
    what = ("held back your Use Arrivals", "ended your Use Departures", "ended your Use Arrivals")
    assert (told(api), told(sam)) == ([f"main: sam {each}" for each in what], [])


def test_a_proposal_waits_for_approval_and_lapses_without_it(api, field):
    def approve(message="use_arrivals"):
        return api.put(f"{SITE}/approval", json={"message": message})

    set_mode(api, "approve")
    assert field.interval(T, JAMMED)["proposed"] == "use_arrivals"
    assert approve("use_departures").status_code == approve("none").status_code == 409
    assert approve().json()["sign"]["message"] == field.interval(T + INTERVAL, JAMMED)["message"] == "use_arrivals"
    assert api.delete(f"{SITE}/approval").json()["sign"]["message"] == "none"
    assert "proposed" not in field.interval(T + 2 * INTERVAL)
    assert "lapsed" in approve().json()["detail"]


def test_shadow_mode_ends_an_override_refuses_new_ones_and_lights_nothing_on_the_way_out(api, field):
    override(api, minutes=120)
    schedule(api, "2026-06-01 06:15", minutes=120)
    assert set_mode(api, "shadow").json()["sign"]["message"] == "none"
    assert override(api).status_code == schedule(api, "2026-06-02 06:00").status_code == 409
    assert field.interval(T)["message"] == "none"
    assert api.get(SITE).json()["override"] is None
    assert set_mode(api, "auto").json()["sign"]["message"] == "none"


def test_the_command_line_does_what_the_console_does(room, api, field, monkeypatch):
    def operate(*arguments):
        return room.home.json("operate", *arguments)

    assert "CURBWISE_TOKEN" in room.home.refusal("operate", "status")
    monkeypatch.setenv("CURBWISE_TOKEN", room.token(name="sam"))
    field.interval(T, JAMMED)
    assert "Use Arrivals (auto)" in room.home.run("operate", "status")
    assert "--yes" in room.home.refusal("operate", "override", "use-departures", "--reason", "Drill")
    assert operate("override", "Use Departures", "--reason", "Drill", "--yes")["sign"]["operator"] == "sam"
    assert operate("override", "dark", "--reason", "Works", "--at", "2026-06-02 22:00")["scheduled"]
    assert operate("cancel", "--at", "2026-06-02 22:00")["scheduled"] == []
    assert operate("cancel")["override"] is None
    assert "Arrivals detector is out of service" in operate("detector", "arrivals", "out")["sign"]["reason"]
    assert operate("detector", "arrivals", "in")["roadways"]["arrivals"]["in_service"]
    assert operate("mode", "approve")["mode"] == "approve"
    field.interval(T + INTERVAL, JAMMED)
    assert operate("approve", "use_arrivals")["sign"]["message"] == "use_arrivals"
    assert operate("withdraw")["sign"]["message"] == "none"
    room.service.alarms.raise_(None, AlarmKind.INFLUX_UNREACHABLE, "It is away.")
    assert operate("acknowledge", "influx_unreachable")["alarms"][0]["acknowledged_by"] == "sam"
    kinds = [entry["kind"] for entry in operate("audit", "--who", "sam")["entries"]]
    assert set(kinds) == {"alarm", "approval", "decision", "detector", "mode", "override"}
    room.stop()
    assert "Is `curbwise run` running" in room.home.refusal("operate", "status")


def test_the_audit_log_filters_pages_and_keeps_a_reason_as_text(api, field):
    def entries(**wanted):
        return api.get(f"{SITE}/audit", params=wanted).json()

    for n in range(3):
        field.interval(T + n * INTERVAL, (210, 23.0), (190, 25.0))
    reason = '=SUM(A1) <script>alert(1)</script> 100% "é"'
    override(api, reason=f"\t{reason}\x1b")
    everything = entries()["entries"]
    assert [e["kind"] for e in everything] == ["account", "decision", "decision", "override"] + ["decision"] * 3
    assert everything[3] == {
        "time": "2026-06-01T06:45:00-07:00",
        "kind": "override",
        "who": "olga",
        "what": "Use Arrivals until 07:15",
        "why": reason,
        "via": "token 1",
        "local_time": "2026-06-01 06:45:00",
    }
    assert [e["what"] for e in entries(kind="changes", to="2026-06-01 06:45")["entries"]] == ["Dark"]
    assert entries(text="%")["entries"] == entries(who="OLGA")["entries"] == [everything[1], everything[3]]
    paged = [entries(limit=2)]
    while paged[-1]["older"]:
        paged.append(entries(limit=2, before=paged[-1]["older"]))
    assert [entry for page in paged for entry in page["entries"]] == everything
    rows = list(csv.DictReader(io.StringIO(api.get(f"{SITE}/audit.csv").content.decode("utf-8-sig"))))
    assert rows == [entry | {"why": entry["why"].replace("=SUM", "'=SUM")} for entry in everything]
    for page in ("/sites/main", "/sites/main/audit"):
        assert "&lt;script&gt;alert" in api.get(page).text
        assert "<script>alert" not in api.get(page).text


def test_one_site_that_cannot_start_is_listed_and_the_other_still_works(home):
    home.configure(tables=site_table("north"))
    home.site("north").folder.mkdir(parents=True)
    home.site("north").journal_path.write_text("not a database " * 100)
    with ControlRoom(home) as room:
        api = room.client("operator")
        assert [(site["site"], site["running"]) for site in api.get("/api/sites").json()] == [
            ("main", True),
            ("north", False),
        ]
        assert "Not running" in api.get("/").text
        assert api.get("/api/sites/north").status_code == 503
        assert override(api).is_success
        assert "No MQTT broker" in api.get("/sites/main").text


def test_the_audit_page_offers_every_kind_that_the_api_filters_by(room):
    api = room.client("viewer")
    kinds = api.get("/openapi.json").json()["components"]["schemas"]["Kind"]["enum"]
    assert re.findall(r'<option value="(\w+)"', api.get("/sites/main/audit").text) == kinds
    assert "calendar" in kinds
