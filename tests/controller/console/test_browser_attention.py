"""In Chromium, what happens at one site reaches a person who is looking at another, and the pages fit their screens."""

import re

import pytest
from playwright.sync_api import expect

from controller.core.alarms import AlarmKind
from tests.support.browser import press
from tests.support.console import ControlRoom
from tests.support.field import JAMMED, instant
from tests.support.home import site_table

T = instant("2026-06-01T06:00:00-07:00")

# Notes each tone and notification. A hidden tab's timers are stopped outright, which is worse than any browser does.
WATCH_FROM_A_HIDDEN_TAB = """
    globalThis.tones = 0;
    globalThis.notified = [];
    const start = OscillatorNode.prototype.start;
    OscillatorNode.prototype.start = function (time) { tones++; start.call(this, time); };
    globalThis.Notification = class {
        static permission = "granted";
        constructor(title) { notified.push(title); }
        close() {}
    };
    Object.defineProperty(document, "hidden", { value: true });
    globalThis.setTimeout = globalThis.setInterval = () => 0;
"""


@pytest.fixture
def room(home, mosquitto):
    tables = site_table("north", mode="approve", speeds=True)
    with ControlRoom(home.configure(mosquitto, speeds=True, tables=tables)) as room:
        room.wait_online()
        yield room


def heard(page):
    return page.evaluate("[tones, notified]")


def test_a_proposal_and_an_alarm_reach_a_hidden_tab_on_another_sites_page_once(room, field, visit):
    page = visit("wall", "viewer")
    page.add_init_script(WATCH_FROM_A_HIDDEN_TAB)
    page.goto(f"{room.url}/sites/main/audit")
    page.mouse.click(1, 500)
    icon = page.locator("link[rel=icon]")

    field.interval(T, JAMMED, site="north")
    expect(page).to_have_title("Approval needed · Audit log · main · curbwise")
    expect(icon).to_have_attribute("href", "/static/logo-asking.svg")
    expect(page.locator("#allow-alerts")).to_be_hidden()
    assert heard(page) == [2, ["north: Use Arrivals awaits approval"]]

    page.goto(f"{room.url}/sites/main")
    expect(page.locator("#attention a")).to_have_attribute("href", "/sites/north")
    page.mouse.click(1, 500)
    api = room.client("operator")
    api.put("/api/sites/north/approval", json={"message": "use_arrivals"}).raise_for_status()
    room.service.alarms.raise_("north", AlarmKind.REFIT_FAILED, "<b>It ran out of time.</b>", "refit")
    expect(page).to_have_title("Alarm · Live · main · curbwise")
    expect(icon).to_have_attribute("href", "/static/logo-alarm.svg")
    expect(page.locator("#attention span")).to_have_text("<b>It ran out of time.</b>")
    expect(page.locator("#allow-alerts")).to_be_hidden()
    assert heard(page) == [3, ["north: Refit failed"]]

    api.post("/api/sites/north/acknowledgements", json={"part": "model", "subject": "refit"}).raise_for_status()
    expect(page).to_have_title("Live · main · curbwise")
    expect(icon).to_have_attribute("href", "/static/logo.svg")


def test_a_flood_is_one_notification_and_the_chime_can_be_turned_off(room, visit):
    page = visit("wall", "viewer")
    press(page, "wall")
    press(page, "Turn the chime off")
    page.goto(f"{room.url}/healthz")
    for n in range(10):
        room.service.alarms.raise_("north", AlarmKind.SIGN_ERRORS, "Pixels are out.", f"gantry {n}")
    page.add_init_script(WATCH_FROM_A_HIDDEN_TAB)
    page.goto(f"{room.url}/sites/main")
    expect(page.locator("#attention")).to_contain_text("and 7 more")
    assert heard(page) == [0, ["10 things need attention"]]


def test_the_overview_draws_what_drivers_see_where_that_is_not_what_is_wanted(field, visit):
    card = visit("wall", "viewer").locator("#sites a", has_text="main")
    field.publish("shown", {"time": "2026-06-01T06:00:00-07:00", "message": "use_arrivals"})
    expect(card).to_contain_text(re.compile(r"Differs\s+Dark is wanted"))
    expect(card.locator(".sign")).to_have_attribute("aria-label", "DEPARTURES FULL, USE ARRIVALS")


def test_a_wall_display_holds_every_chart_even_under_a_proposal_and_an_alarm(room, field, visit):
    field.interval(T, JAMMED, site="north")
    room.service.alarms.raise_("north", AlarmKind.REFIT_FAILED, "It ran out of time.", "refit")
    page = visit("wall", "viewer", width=1920, height=1080)
    page.goto(f"{room.url}/sites/north")
    expect(page.locator(".proposal, .alarm")).to_have_count(2)
    for legend in page.locator(".legend").all():
        expect(legend).to_be_in_viewport(ratio=1)


def test_a_table_breaks_no_date_or_word_at_1280_pixels(room, visit):
    closure = {"message": "use_departures", "minutes": 240, "reason": "x" * 500, "start": "2027-01-05 22:00"}
    room.client("operator", "Wolfeschlegelsteinhausen").post("/api/sites/main/schedule", json=closure)
    page = visit("wall", "viewer")
    page.goto(f"{room.url}/sites/main/audit")
    row = page.get_by_role("row", name="Scheduled")
    expect(row.locator("time").last).to_have_text("2027-01-05 22:00")
    lines = """holder => {
        const word = document.createRange();
        word.setStart(holder.firstChild, 0);
        word.setEnd(holder.firstChild, holder.firstChild.data.trim().length);
        return word.getClientRects().length;
    }"""
    assert [each.evaluate(lines) for each in (*row.locator("time").all(), row.locator("td").nth(2))] == [1, 1, 1]
    assert page.locator(".scrolls").evaluate("table => table.scrollWidth === table.clientWidth")


def test_on_a_phone_a_waiting_proposal_comes_before_the_alarms(room, field, visit):
    field.interval(T, JAMMED, site="north")
    room.service.alarms.raise_("north", AlarmKind.REFIT_FAILED, "It ran out of time.", "nightly")
    page = visit("dana", width=360)
    page.goto(f"{room.url}/sites/north")
    approve, alarm = (page.get_by_role("button", name=name) for name in ("Approve Use Arrivals", "Acknowledge"))
    assert approve.bounding_box()["y"] < alarm.bounding_box()["y"]
