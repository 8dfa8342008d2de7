"""The calendar through the API, as the sign topic and the audit log see it."""

import pytest

from controller.files.flight_layouts import FlightColumns
from controller.service import refits
from controller.usecases.importing import import_flights_file
from estimators.access.model import AccessModel
from estimators.domain.vocabulary import INTERVAL
from tests.support.console import ControlRoom
from tests.support.field import FREE, JAMMED, instant, stamp
from tests.support.servers import eventually

T = instant("2026-06-01T06:00:00-07:00")
SITE = "/api/sites/main"
CALENDAR = f"{SITE}/calendar"


@pytest.fixture
def api(room, field):
    """An operator, at time T with both roadways free."""
    field.interval(T - INTERVAL)
    return room.client("operator")


def add(api, reason="Works", **entry):
    return api.post(CALENDAR, json={"reason": reason, **entry}).raise_for_status().json()


def listed(api, **period):
    return [(each["what"], each["when"]) for each in api.get(CALENDAR, params=period).json()["entries"]]


def test_entries_are_taken_as_staff_say_them_and_once_only(api, field):
    for time in (T, T + INTERVAL):
        add(api, roadway="Departures", lanes_closed=1, lanes=4, repeat="weeknights 22:00 to 05:00")
        add(api, roadway="departures", people=3000, end="2026-06-01 14:00")
        add(api, bars="Use Arrivals", start="2026-06-02 09:00")
        field.interval(time)
    assert listed(api) == [
        ("Departures: 1 lane of 4 closed", "Mon-Fri 22:00-05:00, from 2026-06-01 06:00"),
        ("Departures: 3,000 people by 14:00", "2026-06-01 12:00 to 14:00"),
        ("Use Arrivals barred", "from 2026-06-02 09:00, for good"),
    ]
    assert len(listed(api, to="2026-06-01 12:00")) == 1
    backwards = api.get(CALENDAR, params={"from": "2026-06-03", "to": "2026-06-02"})
    assert (backwards.status_code, "must come after from" in backwards.text) == (422, True)

    refusals = {
        "roadway: is required": {"capacity_percent": 50},
        "roadway: Input should be 'departures', 'arrivals' or 'both'": {"roadway": "x", "capacity_percent": 50},
        "changes nothing": {"roadway": "both"},
        "lanes_closed: is more than there are": {"roadway": "arrivals", "lanes_closed": 5, "lanes": 4},
        "end: must come after the start": {"roadway": "arrivals", "capacity_percent": 0, "end": "2026-05-01"},
        "a crowd needs one within a week": {"roadway": "arrivals", "people": 100},
        "'funday' is not a day": {"bars": "use_arrivals", "repeat": "Funday 10:00-11:00"},
        "start: 'soon' is not a time": {"bars": "use_arrivals", "start": "soon"},
        "capacity_percent": {"roadway": "arrivals", "capacity_percent": -1},
    }
    for words, entry in refusals.items():
        answer = api.post(CALENDAR, json={"reason": "Works", **entry})
        assert (answer.status_code, words in answer.json()["detail"]) == (422, True), answer.text
    assert len(listed(api)) == 3
    assert {api.get(f"{CALENDAR}/{number}").status_code for number in (0, 4, 10**30)} == {404}


def test_a_change_keeps_what_has_happened_and_everything_is_audited(api, field):
    made = add(api, roadway="arrivals", capacity_percent=75, end="2026-06-01 12:00")
    field.interval(T)
    entry, worse = f"{CALENDAR}/{made['id']}", made["entry"] | {"capacity_percent": 50}
    api.put(entry, json=worse, params={"revision": made["revision"]}).raise_for_status()
    assert api.put(entry, json=made["entry"], params={"revision": made["revision"]}).status_code == 409
    field.interval(T + INTERVAL)
    api.delete(entry, params={"reason": "Finished early"}).raise_for_status()
    assert listed(api) == []
    assert listed(api, **{"from": stamp(T)}) == [
        ("Arrivals: capacity 75% of usual", "2026-06-01 06:00 to 06:15"),
        ("Arrivals: capacity 50% of usual", "2026-06-01 06:15 to 06:30"),
    ]
    assert api.delete(entry).status_code == 422
    api.delete(entry, params={"mistake": True}).raise_for_status()
    assert len(listed(api, **{"from": stamp(T)})) == 1

    log = api.get(f"{SITE}/audit", params={"kind": "calendar"}).json()["entries"]
    assert [(each["who"], each["what"].split()[0]) for each in log] == [
        ("olga", verb) for verb in ("Removed", "Ended", "Changed", "Added")
    ]


def test_a_closure_made_while_lit_darkens_the_sign_at_once(api, field):
    assert field.interval(T, JAMMED, FREE)["message"] == "use_arrivals"
    add(api, "Fuel spill", roadway="arrivals", capacity_percent=0)
    sign = field.wait_sign(message="none", cause="receiving_closed")
    assert sign["reason"] == "Arrivals is closed (Fuel spill), so nobody is sent there."
    assert "Closed" in api.get("/sites/main").text.split('id="arrivals"')[1].split("</header>")[0]


def test_the_pages_call_a_closed_roadway_closed(api, field):
    add(api, roadway="departures", capacity_percent=0)
    overview = api.get("/changes").text.replace('\\"', '"')
    assert "Departures: closed" in overview
    for page in (overview, api.get("/sites/main").text):
        assert 'aria-label="DEPARTURES CLOSED, USE ARRIVALS"' in page


def test_the_command_line_edits_the_calendar(room, api, field, monkeypatch):
    def operate(*arguments):
        return " ".join(room.home.run("operate", "calendar", *arguments).split())

    monkeypatch.setenv("CURBWISE_TOKEN", room.token(name="sam"))
    paving = "--reason", "Paving", "--roadway", "arrivals", "--lanes-closed", "1 of 4", "--until", "2026-06-30"
    assert operate("add", *paving, "--repeat", "weeknights 22:00 to 05:00") == (
        "Entry 1 (Paving): Arrivals: 1 lane of 4 closed, "
        "Mon-Fri 22:00-05:00, from 2026-06-01 06:00 until 2026-06-30 05:00."
    )
    assert "Arrivals: closed, from 2026-06-01 06:00, for good" in operate(
        "change", 1, "--closed", "--repeat", "", "--until", ""
    )
    refusal = room.home.refusal("operate", "override", "use_arrivals", "--reason", "Drill")
    assert "Arrivals is closed (Paving), and this sends drivers to it" in refusal
    field.interval(T)
    assert "2026-06-01 06:00 to 06:15" in operate("remove", 1)
    assert "nothing" in operate("list")
    assert "Paving" in operate("list", "--from", "2026-06-01")
    assert operate("remove", 1, "--mistake") == "Removed entry 1."
    assert "no calendar entry 1" in room.home.refusal("operate", "calendar", "change", 1, "--closed")


def test_a_scenario_that_is_withdrawn_or_moved_has_the_later_ones_worked_out_again(api, home):
    for name, price, day in (("first", 60, "2046-06-01"), ("second", 45, "2046-07-01")):
        home.run(
            "choice",
            "schedule",
            home.write(f"{name}.toml", f"[values]\nterminal_parking_per_day = {price}"),
            "--from",
            day,
        )

    def cheaper():
        return [each["id"] for each in api.get(CALENDAR).json()["entries"] if "Departures -" in each["what"]]

    assert cheaper() == [2]
    api.put(f"{CALENDAR}/1", json={"reason": "first", "start": "2046-08-01"}).raise_for_status()
    assert cheaper() == []
    api.put(f"{CALENDAR}/1", json={"reason": "first", "start": "2046-06-01"}).raise_for_status()
    assert cheaper() == [2]
    api.delete(f"{CALENDAR}/1").raise_for_status()
    assert cheaper() == []


def test_a_site_with_no_forecast_still_answers_a_preview(api):
    works = {"reason": "Works", "roadway": "arrivals", "capacity_percent": 50}
    assert api.post(f"{CALENDAR}/preview", json=works, params={"replaces": 9}).status_code == 404
    answer = api.post(f"{CALENDAR}/preview", json=works | {"end": "2026-06-01 07:00"}).json()
    assert [case["intervals"][0]["arrivals"]["capacity"] for case in (answer, answer["with_entry"])] == [350, 175]
    assert answer["verdict"].startswith("There is no forecast yet")
    assert listed(api) == []


def test_the_service_sees_for_itself_when_the_flights_show_a_scenarios_new_seats(home, mosquitto, monkeypatch):
    monkeypatch.setattr(refits, "CHECK_SECONDS", 0.05)
    monkeypatch.setattr(refits, "SCHEDULE_SECONDS", 0)
    growth = (
        f"[flights]\ndeparting_seats_per_day = {1.2 * AccessModel.default().airport.flights.departing_seats_per_day}"
    )
    home.configure(mosquitto).run("choice", "schedule", home.write("growth.toml", growth), "--from", "2046-06-02")
    days = "AB1,departure,2046-06-01 08:00,100", "AB1,departure,2046-06-02 08:00,120"
    schedule = home.write("flights.csv", "\n".join(["flight,direction,scheduled,seats", *days]))
    with ControlRoom(home, readings_clock=False) as room:
        api = room.client("operator")
        assert "flight schedule" not in listed(api)[0][0]
        import_flights_file(home.site(), schedule, FlightColumns(), None, None, print)  # as a feed would, unannounced
        eventually(lambda: "beyond the new flight schedule" in listed(api)[0][0], "the new seats to be seen")
