"""`curbwise forecast` heeds the calendar, the overrides and the mode, and a preview is what saving would bring."""

import pytest

from controller.core.orders import Mode, Orders, Override
from controller.storage.journal import calendar, saved_state
from controller.usecases.calendar import Editor
from controller.usecases.calendar_form import EntryForm
from estimators.domain.vocabulary import Message, Roadway
from tests.support.field import instant
from tests.support.schedules import morning_bank

DAY = "2026-05-25"
MORNING = ("--from", f"{DAY} 04:00", "--hours", "8")


def at(clock):
    return f"{DAY}T{clock}:00-07:00"


@pytest.fixture
def airport(home):
    """Its morning departures overfill their roadway, and Arrivals is all but empty."""
    home.configure(speeds=True).run("import", "flights", home.write("flights.csv", morning_bank(DAY)))
    return home


def add(home, **fields):
    site, now = home.site(), instant(at("00:00"))
    with site.open_journal() as journal, journal.transaction():
        Editor(site, journal, now, "dana").add(EntryForm(**{"reason": "Works"} | fields).entry(site.zone, now))


def order(home, mode=Mode.AUTO, overrides=(), **more):
    overrides = tuple(
        Override(m, instant(at(on)), instant(at(off)), "dana", "Escort", True) for m, on, off in overrides
    )
    with home.site().open_journal() as journal, journal.transaction():
        saved_state.save_orders(journal, Orders(mode, overrides, **more))


def messages(forecast):
    return [(each["message"], each["start"][11:16], each["end"][11:16]) for each in forecast["messages"]]


def test_a_bar_a_dark_override_and_shadow_mode_each_cost_what_a_dark_sign_does(airport):
    usual = airport.json("forecast", *MORNING)
    assert {message for message, _, _ in messages(usual)} == {"use_arrivals"}
    barred = airport.json("forecast", *MORNING, "--bar", "use_arrivals")["with_entry"]
    assert messages(barred) == []
    assert barred["lost_hours"] > 1.1 * usual["lost_hours"]

    order(airport, overrides=[(Message.NONE, "04:00", "12:00")])
    held = airport.json("forecast", *MORNING)
    assert (messages(held), held["lost_hours"]) == ([], barred["lost_hours"])

    order(airport, Mode.SHADOW, [(Message.USE_DEPARTURES, "04:00", "12:00")])
    shadow = airport.json("forecast", *MORNING)
    assert {message for message, _, _ in messages(shadow)} == {"use_arrivals"}
    assert shadow["jams"] == barred["jams"]
    assert "the sign would show Use Arrivals" in airport.run("forecast", *MORNING)


def test_an_override_is_shown_to_the_minute_and_an_idle_detector_is_named(airport):
    order(airport, Mode.APPROVE, [(Message.USE_DEPARTURES, "11:05", "11:12")], out_of_service=frozenset(Roadway))
    assert messages(airport.json("forecast", *MORNING))[-1] == ("use_departures", "11:05", "11:12")
    said = airport.run("forecast", *MORNING)
    assert "approve mode" in said
    assert "The Arrivals detector is out of service" in said


def test_an_override_that_covers_another_is_listed_once(airport):
    order(airport, overrides=[(Message.USE_DEPARTURES, "10:20", "11:30"), (Message.NONE, "10:00", "11:00")])
    overrides = airport.json("forecast", *MORNING)["overrides"]
    assert messages({"messages": overrides}) == [("none", "10:00", "11:00"), ("use_departures", "11:00", "11:30")]


def test_nobody_is_sent_to_a_closed_roadway_and_its_drivers_are_sent_away_however_few(airport):
    add(airport, roadway="arrivals", capacity_percent=0, start=at("04:00"), end=at("12:00"))
    add(airport, roadway="departures", capacity_percent=0, start=at("20:00"), end=at("21:00"))
    day = airport.json("forecast", "--day", DAY)
    assert [m for m in messages(day) if m[0] == "use_arrivals"] == [("use_arrivals", "20:00", "21:00")]
    assert day["intervals"][24]["arrivals"]["mean"] == day["intervals"][24]["arrivals"]["capacity"] == 0

    order(airport, overrides=[(Message.USE_ARRIVALS, "04:00", "12:00")])
    misled = airport.json("forecast", "--day", DAY)
    assert "dana's override sends drivers to Arrivals while it is closed." in misled["days"][0]["concerns"]
    assert misled["lost_hours"] >= 0.99 * day["lost_hours"]


def test_a_preview_saves_nothing_and_is_what_saving_then_brings(airport):
    options = ("--roadway", "departures", "--lanes-closed", "1/4", "--people", "500")
    preview = airport.json("forecast", *options, "--at", at("06:00"), "--until", at("09:00"), "--day", DAY)
    with airport.site().open_journal() as journal:
        assert calendar.standing(journal) == []
    assert preview["with_entry"]["intervals"][24]["departures"]["capacity"] == 350 * 3 / 4
    assert preview["verdict"].startswith("It would add about")

    add(airport, roadway="departures", lanes_closed=1, lanes=4, people=500, start=at("06:00"), end=at("09:00"))
    saved = airport.json("forecast", "--day", DAY)
    for key in ("intervals", "messages", "lost_hours"):
        assert saved[key] == preview["with_entry"][key]

    eased = airport.json("forecast", "--day", DAY, "--entry", "1", "--capacity-percent", "90")
    assert eased["with_entry"]["intervals"][24]["departures"]["capacity"] == 315
    assert eased["verdict"].startswith("It would save about")


def test_a_preview_finds_the_days_that_its_entry_touches(airport):
    crowd = ("--roadway", "arrivals", "--vehicles", "400", "--until", at("18:00"))
    preview = airport.json("forecast", *crowd)
    assert [day["date"] for day in preview["days"]] == [DAY]
    before, after = (sum(row["arrivals"]["mean"] for row in f["intervals"]) for f in (preview, preview["with_entry"]))
    assert after - before == pytest.approx(400, abs=1)
    assert "does not fall in this period" in airport.invoke("forecast", *crowd, *MORNING)[2]
    nights = airport.json("forecast", "--bar", "use_arrivals", "--repeat", "Wed,Thu 22:00-05:00")
    assert [day["date"] for day in nights["days"]] == ["2026-05-27", "2026-05-28", "2026-05-29"]


def test_flights_that_have_only_just_been_imported_are_forecast(home, monkeypatch):
    monkeypatch.setattr("time.time", lambda: instant(at("03:10")))
    home.configure(speeds=True).run("import", "flights", home.write("flights.csv", morning_bank(DAY)))
    forecast = home.json("forecast")
    assert forecast["intervals"][0]["time"] == at("03:00")
    assert forecast["intervals"][-1]["departures"]["mean"] > 300


def test_a_public_holiday_is_named_and_a_day_past_the_schedule_is_not_called_clear(airport):
    days = airport.json("forecast", "--from", DAY, "--hours", "48")["days"]
    assert [(day["holiday"], day["verdict"]) for day in days] == [("Memorial Day", "jams"), (None, "unknown")]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--closed"], "roadway: is required"),
        (["--entry", "7", "--closed"], "no calendar entry 7"),
        (["--entry", "7"], "needs something to change"),
        (["--bar", "use_arrivals", "--at", "2026-01-01", "--until", "2026-01-02"], "wholly in the past"),
        (["--bar", "use_arrivals", "--scenario", "any.toml"], "not both"),
    ],
)
def test_a_preview_that_makes_no_sense_is_refused(airport, options, cause):
    assert cause in airport.refusal("forecast", *options)
