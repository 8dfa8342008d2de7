"""What drivers saw, and the log of it: through the API, the CSV and Chromium."""

import csv
import io

import pytest
from playwright.sync_api import expect

from controller.core.alarms import AlarmKind, Part
from controller.storage.accounts import users
from controller.storage.accounts.roles import Role
from estimators.domain.vocabulary import HOUR, INTERVAL, MINUTE, Message
from tests.support.console import ControlRoom
from tests.support.field import FREE, JAMMED, instant, stamp
from tests.support.home import site_table
from tests.support.servers import eventually
from tests.support.sign import StandInSign

T = instant("2026-06-01T06:00:00-07:00")
SITE = "/api/sites/main"
CLOSURE = {"message": "use_arrivals", "minutes": 120, "reason": "Closure"}


@pytest.fixture
def api(room, field):
    field.interval(T - INTERVAL)
    return room.client("operator")


def play(field, first, last, departures=FREE):
    """Intervals counted from T. No two are alike, which would be a frozen detector."""
    for n in range(first, last):
        field.interval(T + n * INTERVAL, (departures[0] + n, departures[1]), (200 - n, 24.0))


def log(api, **wanted):
    return api.get(f"{SITE}/audit", params=wanted).json()["entries"][::-1]


def told(api, kind):
    return [(entry["time"][11:16], entry["what"]) for entry in log(api, kind=kind)]


def spells(api, **period):
    found = api.get(f"{SITE}/history", params=period).json()["spells"]
    return [(s["start"][11:16], s["wanted"] and s["wanted"]["message"], s["shown"], s["evidence"]) for s in found]


def test_the_page_says_what_was_on_the_sign_when_it_was_not_what_was_wanted(room, field, visit):
    def report(minute, message):
        field.publish("shown", {"time": stamp(T + minute * MINUTE), "message": message})

    api = room.client("operator")
    api.put(f"{SITE}/override", json=CLOSURE | {"reason": "<b>Closure</b>"})
    report(0, "use_arrivals")
    play(field, 0, 3)
    report(32, "none")
    play(field, 3, 6)
    report(80, "use_arrivals")
    play(field, 6, 8)
    report(120, "none")
    play(field, 8, 9)
    assert told(api, "sign")[1:3] == [("06:32", "On display: Dark"), ("07:20", "On display: Use Arrivals")]

    page = visit("wall", "viewer")
    page.get_by_role("link", name="History").click()
    page.get_by_label("What was on the sign at").fill("2026-06-01T06:50")
    page.get_by_role("button", name="Explain").click()
    expect(page.locator("#answer")).to_contain_text(
        "At 2026-06-01 06:50 the sign was dark (shown topic reported Dark). "
        "Use Arrivals was wanted instead, on olga's override until 08:00: “<b>Closure</b>”."
    )
    expect(page.locator("#spells [aria-current]")).to_contain_text("06:32")
    expect(page.locator("#spells [aria-current] .badge")).to_have_text("Differs")
    expect(page.locator("#acts tbody tr")).to_contain_text(["olga token 1"])
    expect(page.locator("figure .y3tick").filter(has_text="On display")).to_be_visible()
    page.set_viewport_size({"width": 360, "height": 800})
    for table in page.locator(".scrolls").all():
        assert table.evaluate("table => table.scrollWidth <= table.clientWidth"), "a phone shows every column"

    page.get_by_role("link", name="Audit log").click()
    page.get_by_label("From").fill("2026-06-01T06:50")
    page.get_by_label("To", exact=True).fill("2026-06-01T07:25")
    with page.expect_download() as download:
        page.get_by_role("button", name="Export CSV").click()
    rows = list(csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig"))))
    assert [row["local_time"] for row in rows if row["kind"] == "sign"] == ["2026-06-01 07:20:00"]
    assert all("2026-06-01 06:50" <= row["local_time"] < "2026-06-01 07:25" for row in rows)
    page.get_by_role("button", name="Filter").click()
    expect(page.locator("#at-start")).to_contain_text("06:50 the sign was dark")


def test_an_ntcip_signs_read_back_shows_when_another_system_had_it(home, mosquitto, field):
    def wait_for(showing):
        eventually(lambda: room.service.signs.statuses("main")[0].showing is showing, f"the sign to show {showing}")

    with StandInSign() as sign, ControlRoom(home.configure(mosquitto, speeds=True, tables=sign.toml())) as room:
        room.wait_online()
        field.interval(T - INTERVAL)
        api = room.client("operator")
        api.put(f"{SITE}/override", json=CLOSURE)
        wait_for(Message.USE_ARRIVALS)
        play(field, 0, 1)
        sign.show_foreign("EVACUATE", 200, row=5)
        wait_for(None)
        eventually(lambda: told(api, "alarm"), "the alarm to be stored")
        play(field, 1, 3)
        sign.lose_power()
        wait_for(Message.USE_ARRIVALS)
        eventually(lambda: len(told(api, "alarm")) == 2, "the alarm's end to be stored")
        play(field, 3, 4)
        assert spells(api, **{"from": stamp(T), "to": stamp(T + HOUR)}) == [
            ("06:00", "use_arrivals", "use_arrivals", "confirmed"),
            ("06:15", "use_arrivals", "none", "confirmed"),
            ("06:45", "use_arrivals", "use_arrivals", "confirmed"),
        ]
        then = api.get(f"{SITE}/history", params={"at": "2026-06-01 06:40"}).json()["at"]
        assert then["reports"] == {"sign gantry": "none"}
        assert "Sign outranked, since 06:15. Sign gantry:" in then["answer"]


def test_the_history_tells_an_unconfirmed_message_and_a_stopped_service_and_refuses_the_future(api, field):
    play(field, 0, 1, JAMMED)
    play(field, 1, 2, JAMMED)
    assert spells(api, **{"from": "2026-06-01 05:00"}) == [
        ("05:00", None, "none", "assumed"),
        ("06:00", "none", "none", "assumed"),
        ("06:15", "use_arrivals", "use_arrivals", "assumed"),
    ]
    for asked, cause in (
        ({"at": "2026-06-02 06:00"}, "still to come"),
        ({"from": "2026-01-01", "to": "2026-06-01"}, "32"),
    ):
        assert cause in api.get(f"{SITE}/history", params=asked).json()["detail"]
        assert cause in api.get("/sites/main/history", params=asked).text


def test_the_log_has_a_scheduled_overrides_start_and_end_and_each_alarm(room, api, field):
    api.post(f"{SITE}/schedule", json=CLOSURE | {"minutes": 40, "start": stamp(T + INTERVAL)})
    room.service.alarms.raise_("main", AlarmKind.REFIT_FAILED, "It ran out of time.", "refit")
    eventually(lambda: told(api, "alarm"), "the alarm to be stored")
    play(field, 0, 4)
    room.service.alarms.clear("main", Part.MODEL, "refit")
    eventually(lambda: len(told(api, "alarm")) == 2, "the alarm's end to be stored")
    assert told(api, "override")[1:] == [
        ("06:15", "Override started: Use Arrivals until 06:55"),
        ("06:55", "Override ended at its set time: Use Arrivals"),
    ]
    assert told(api, "alarm") == [
        ("06:00", "Alarm raised: Refit failed (refit)"),
        ("07:00", "Alarm cleared after 1 h: Refit failed (refit)"),
    ]
    pages = [api.get(f"{SITE}/audit", params={"limit": 1}).json()]
    while pages[-1]["older"]:
        pages.append(api.get(f"{SITE}/audit", params={"limit": 1, "before": pages[-1]["older"]}).json())
    assert [page["entries"][0] for page in pages][::-1] == log(api)


def test_only_a_proposal_that_nobody_answered_has_lapsed(room, api, field):
    def jam(first, act=lambda: None):
        play(field, first, first + 2, JAMMED)
        act()
        play(field, first + 2, first + 5)

    def approve():
        assert api.put(f"{SITE}/approval", json={"message": "use_arrivals"}).is_success

    api.put(f"{SITE}/mode", json={"mode": "approve"})
    jam(0)
    jam(5, approve)
    jam(10, lambda: api.put(f"{SITE}/override", json=CLOSURE | {"minutes": 30}))
    api.put(f"{SITE}/mode", json={"mode": "shadow"})
    jam(15)
    assert [entry for entry in told(api, "approval") if "lapsed" in entry[1]] == [
        ("06:45", "Proposal lapsed: Use Arrivals, unanswered for 30 min")
    ]


def test_the_log_tells_a_token_from_a_person_and_notes_what_befalls_tokens(room, api):
    person = room.client()
    person.get(room.link("olga", "admin"))
    person.put(f"{SITE}/override", json=CLOSURE, headers={"Sec-Fetch-Site": "same-origin"})
    api.delete(f"{SITE}/override")
    assert [(entry["who"], entry["via"]) for entry in log(api, kind="override")] == [
        ("olga", "person"),
        ("olga", "token 1"),
    ]
    assert "<b>olga</b> (token 1) Ended" in person.get("/sites/main").text
    room.add_user("root", "admin")
    users.set_role(room.accounts, "olga", Role.VIEWER, "test")
    users.remove(room.accounts, "olga", "test")
    about_tokens = [entry["what"] for entry in log(room.client("viewer", "wall"), text="token 1")]
    assert about_tokens[-2:] == ["Lowered token 1 of olga from operator to viewer", "Revoked token 1 of olga"]


def test_search_ignores_the_case_of_accents_and_a_name_must_match_whole(room, api):
    for name, reason in (("Zoé", "Fermé à l'Aérogare"), ("Zoé Marie", "Works")):
        room.client("operator", name).put(f"{SITE}/override", json=CLOSURE | {"reason": reason})
    for wanted in ({"who": "ZOÉ"}, {"text": "FERMÉ À"}, {"text": "ferme\u0301"}):
        assert [entry["who"] for entry in log(api, kind="override", **wanted)] == ["Zoé"]


def test_who_acted_leaves_out_what_was_acknowledged_at_another_site(home, mosquitto):
    with ControlRoom(home.configure(mosquitto, tables=site_table("north")), readings_clock=False) as room:
        for site, name in (("north", "sam"), ("main", "dana")):
            room.service.alarms.raise_(site, AlarmKind.SIGN_UNREACHABLE, "It does not answer.", "gantry")
            alarm = {"part": AlarmKind.SIGN_UNREACHABLE.part, "subject": "gantry"}
            room.client("operator", name).post(f"/api/sites/{site}/acknowledgements", json=alarm).raise_for_status()
        viewer = room.client("viewer")
        page = eventually(
            lambda: "” at main" in (text := viewer.get("/sites/main/history").text) and text, "dana's act"
        )
        assert "” at north" not in page
