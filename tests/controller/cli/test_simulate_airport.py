"""`curbwise simulate airport`, and curbwise itself as a simulated airport's policy."""

import csv
import json
from datetime import date, timedelta

import numpy as np
import pytest
import tomlkit

from controller.config.loading import load_config
from controller.demo import roadside
from controller.demo.equipment import feed_tables
from controller.storage.journal import history as journal_history
from controller.usecases.autopilot import Autopilot
from controller.usecases.models import site_rules
from controller.usecases.simulate_airport import AirportRun, in_the_past
from estimators.domain.vocabulary import Message
from simulators.airport.own_engine import Airport
from simulators.policies.rivals import rival
from simulators.scenario.description import Scenario
from simulators.scenario.files import DEFAULT, SHIPPED, find_scenario
from simulators.trial.record import Showing, Trial

SIMULATE = ("simulate", "airport")
CHICAGO = {"timezone": "America/Chicago"}
FAULT = '{ roadway = "Arrivals", day = 0, hour = 12, minutes = 30, kind = "silent" }'


def store_history(home, *arguments):
    summary = home.json(*SIMULATE, "--out", "past", *arguments)
    for kind in ("readings", "signs", "flights"):
        home.run("import", kind, f"past/{kind}.csv")
    return summary


def test_a_written_history_imports_as_exactly_what_was_simulated(home):
    path = home.write("mine.toml", f"first_day = 2026-10-31\ndetector_faults = [{FAULT}]")
    summary = store_history(home.configure(**CHICAGO), "--scenario", path, "--days", 3, "--seed", 4)
    trial = Trial(Airport(Scenario.load(path), 3, 4))
    trial.run(rival("operator", trial.world, 4, 4), 3 * 96)
    with home.site().open_journal() as journal:
        stored = journal_history.load_all(journal)
    for name in ("start", "flow", "speed", "lit"):
        np.testing.assert_allclose(getattr(stored, name), getattr(trial.history, name))
    flown = trial.history.flights[trial.history.flights.scheduled < stored.end].as_known_at()
    assert sorted(stored.flights.as_known_at().expected) == sorted(flown.expected)
    assert not home.export("set-aside")
    with (home.folder / "past/truth.csv").open() as file:
        lost = sum(float(row["delay_hours"]) + float(row["diverted"]) / 15 for row in csv.DictReader(file))
    assert summary["per_day"]["vehicle_hours_lost"] == pytest.approx(lost / 3, abs=0.01)


@pytest.mark.parametrize("name", [DEFAULT, *SHIPPED])
def test_a_written_scenario_reads_back_the_same(home, name):
    home.run(*SIMULATE, "--scenario", name, "--write-scenario", "mine.toml")
    assert Scenario.load(home.folder / "mine.toml") == find_scenario(name)
    assert "# The share of this roadway's drivers who obey" in (home.folder / "mine.toml").read_text()
    assert "already exists" in home.refusal(*SIMULATE, "--write-scenario", "mine.toml")


def test_a_key_that_is_left_out_of_a_roadway_keeps_its_usual_value(home):
    scenario = Scenario.load(home.write("mine.toml", "[Arrivals]\nSpaces = 12"))
    assert scenario.arrivals == Scenario().arrivals.model_copy(update={"spaces": 12})


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("[departures]\nspace = 3", "departures: unknown key 'space'. Did you mean 'spaces'?"),
        ("[arrivals]\nresponse = 8", "arrivals.response: Input should be less than or equal to 1"),
        ("seats = []", "seats:"),
        ("first_day = 1066-10-14", "first_day:"),
        ("format = 2", "format:"),
    ],
)
def test_a_mistake_in_a_scenario_is_named(home, text, complaint):
    assert complaint in home.refusal(*SIMULATE, "--scenario", home.write("mine.toml", text), "--out", "past")


@pytest.mark.parametrize("days", [28, 280, 281, 365, 1096])
def test_a_history_of_any_length_starts_on_a_monday_and_is_over(days):
    first_day = in_the_past(AirportRun(Scenario(), Airport, days, 1, None)).scenario.first_day
    assert first_day.weekday() == 0
    assert first_day + timedelta(days) <= date(2027, 1, 1)
    own_date = AirportRun(Scenario(first_day=date(2030, 1, 1)), Airport, days, 1, None)
    assert in_the_past(own_date) == own_date


def test_other_mistakes(home):
    assert "Say what to do" in home.refusal(*SIMULATE)
    assert "Did you mean 'long-ramp'" in home.refusal(*SIMULATE, "--scenario", "longramp", "--out", "past")
    assert "but the scenario is in America/Chicago" in home.refusal(*SIMULATE, "--live")
    theirs = home.write("readings.csv", "real readings")
    assert "already holds readings.csv" in home.refusal(*SIMULATE, "--out", ".")
    assert theirs.read_text() == "real readings"


def test_live_play_carries_on_from_the_stored_history_and_its_drivers_read_the_sign(home, mosquitto):
    store_history(home.configure(mosquitto, speeds=True, **CHICAGO), "--days", 1)
    with home.service("--clock", "readings"):
        summary = home.json(*SIMULATE, "--live", "--days", 1, "--seed", 3)
    assert summary["from"] == "2026-03-24T00:00:00-05:00"
    assert len(home.export("readings")) == 2 * 2 * 96
    assert len(home.export("flights", "--from", "2026-03-24", "--to", "2026-03-25")) > 500

    # With no service in between, the same step meets the same drivers in the same way.
    trial = Trial(Airport(Scenario(first_day="2026-03-24"), 1, 3))
    trial.run(Autopilot(site_rules(home.site(), None)), 96)
    assert trial.lit_hours > 0
    assert summary["per_day"]["vehicle_hours_lost"] == pytest.approx(trial.lost_hours(4).sum(), abs=0.01)


def test_at_a_short_step_a_history_is_kept_whole_and_a_replay_equals_live_play(home, mosquitto):
    store_history(
        home.configure(mosquitto, speeds=True, extra="step_minutes = 5", **CHICAGO), "--days", 1, "--step-minutes", 5
    )
    with home.service("--clock", "readings"):
        home.run(*SIMULATE, "--live", "--days", 1, "--seed", 3)
    assert (len(home.export("readings")), len(home.export("readings", "--step-minutes", 5))) == (4 * 96, 4 * 288)
    live = [(row["time"], row["message"]) for row in home.export("decisions")][:288]
    replayed = home.json("replay", "--from", "2026-03-24T00:05")["decisions"]
    assert [(decision["time"], decision["message"]) for decision in replayed] == live
    assert any(message != "none" for _, message in live)


def test_live_play_works_on_an_empty_site_and_through_a_silent_detector(home, mosquitto):
    path = home.configure(mosquitto, speeds=True, **CHICAGO).write("mine.toml", f"detector_faults = [{FAULT}]")
    with home.service("--clock", "readings"):
        assert "Use Arrivals" in home.invoke(*SIMULATE, "--live", "--days", 1, "--scenario", path)[2]
    assert sum("Arrivals detector sent no reading" in row["reason"] for row in home.export("decisions")) == 2


def test_played_as_radar_and_a_board_in_two_parts_a_day_is_stored_as_it_was_simulated(home, mosquitto):
    tables = tomlkit.dumps({"sites": {"main": json.loads(json.dumps(feed_tables("main")))}})
    store_history(home.configure(mosquitto, speeds=True, mode="shadow", tables=tables, **CHICAGO), "--days", 1)
    with home.service("--clock", "readings"):
        home.run(*SIMULATE, "--live", "--days", 1, "--hours", 2)
        rest = home.json(*SIMULATE, "--live", "--days", 1, "--hours", 4)
    assert (rest["from"], rest["to"]) == ("2026-03-24T02:00:00-05:00", "2026-03-24T06:00:00-05:00")
    trial = Trial(Airport(Scenario(first_day="2026-03-24"), 1, 1, step_minutes=1))
    trial.run(lambda _: Showing(Message.NONE), 6 * 60)
    with home.site().open_journal() as journal:
        stored = journal_history.load(journal, trial.history.start, trial.world.now)
    np.testing.assert_array_equal(stored.flow, trial.so_far.flow)
    np.testing.assert_allclose(stored.speed, trial.so_far.speed, atol=0.01)
    flying = [row for row in home.export("flights", "--from", "2026-03-24") if row["cancelled"] == "false"]
    assert len(flying) == len(trial.history.flights.as_known_at(trial.world.now - 900))
    assert not home.export("set-aside")


def test_a_service_on_the_wall_clock_is_told_nothing_that_it_keeps(home, mosquitto, monkeypatch):
    with home.configure(mosquitto, speeds=True, **CHICAGO).service():
        with roadside.Roadside(Trial(Airport(Scenario(), 1, 1)), load_config(home.config_path).mqtt, home.site()):
            monkeypatch.setattr(roadside, "PATIENCE_SECONDS", 2)  # now that it is online
        assert "It must run with --clock readings" in home.refusal(*SIMULATE, "--live", "--days", 1)
    assert (home.export("readings"), home.export("flights")) == ([], [])


def test_the_autopilot_decides_as_a_replay_of_its_run_does(home):
    rules = site_rules(home.configure(speeds=True, **CHICAGO).site(), None)
    trial, autopilot = Trial(Airport(Scenario(), 2, 1)), Autopilot(rules)
    trial.run(autopilot, 2 * 96)
    replay = Autopilot(rules)
    replayed = [replay.decide(trial.history, end) for end in trial.history.times[1:].tolist()]
    assert any(decision.message.lit for decision in replayed)
    assert autopilot.decisions[1:] == replayed
