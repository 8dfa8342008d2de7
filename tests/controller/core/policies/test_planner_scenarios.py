"""A scheduled scenario at a fitted site."""

import shutil
from datetime import datetime

import numpy as np
import pytest

from controller.files.simulated_history import write_history
from controller.usecases.refitting import FitRequest, refit
from estimators.domain.vocabulary import INTERVAL
from simulators.airport.own_engine import Airport
from simulators.replay import what_if
from simulators.trial.record import Trial
from simulators.trial.rules import dark_sign
from tests.benchmarks.mode_shift import move_pick_ups
from tests.controller.cli.test_choice_schedule import PICK_UPS, means
from tests.support.fitted_airport import SCENARIO
from tests.support.home import Home

pytestmark = pytest.mark.xdist_group("planner")
DAY = "2026-04-15"
ALL_PICK_UPS = PICK_UPS + "[passengers.modes.drop_off]\nfrom_airport = { departures = 1, arrivals = 0 }\n"


@pytest.fixture
def fitted(airport, tmp_path):
    shutil.copytree(airport.folder, tmp_path / "copy")
    return Home(tmp_path / "copy")


def test_a_scheduled_scenario_changes_the_days_messages_but_no_replay_from_before_it_was_known(fitted, monkeypatch):
    monkeypatch.setitem(what_if.LEAST_DAYS, INTERVAL, 1)  # only decisions are compared, so one reconstruction will do
    replay = "replay", "--from", f"{DAY} 16:00", "--to", f"{DAY} 17:00"
    afternoon = "forecast", "--from", f"{DAY} 15:00"
    usual, decided = fitted.json(*afternoon), fitted.json(*replay)["decisions"]
    fitted.run("choice", "schedule", fitted.write("move.toml", ALL_PICK_UPS), "--from", f"{DAY} 15:00")
    changed = fitted.json(*afternoon)
    assert (usual["messages"], changed["messages"][0]["message"]) == ([], "use_arrivals")
    assert fitted.json(*replay)["decisions"] == decided
    # The stored readings show that nothing moved, and by the evening the forecast has seen as much.
    evening = means(fitted.json("forecast", "--from", f"{DAY} 21:00", "--hours", 0.5))
    assert evening[:, 1].sum() > 2 * evening[:, 0].sum()


def test_a_running_service_takes_up_a_scenario_and_names_it(airport, home, mosquitto, field):
    home.configure(mosquitto, timezone=SCENARIO.timezone.key)
    home.write("past.csv", airport.run("export", "readings", "--from", DAY, "--to", f"{DAY} 15:00"))
    home.run("import", "readings", "past.csv")
    shutil.copy(airport.site().model_path, home.site().model_path)
    rows = airport.export("readings", "--from", f"{DAY} 15:00", "--to", f"{DAY} 16:00")
    live = []
    with home.embedded_service():
        field.wait_status("online")
        for pair in zip(rows[::2], rows[1::2], strict=True):
            if len(live) == 3:
                home.run("choice", "schedule", home.write("move.toml", ALL_PICK_UPS), "--from", f"{DAY} 16:00")
            start = int(datetime.fromisoformat(pair[0]["time"]).timestamp())
            live.append(field.interval(start, *[(float(row["flow"]), float(row["speed"])) for row in pair]))
    assert [decision["message"] for decision in live] == ["none"] * 3 + ["use_arrivals"]
    assert "Pick-ups move" in live[-1]["reason"]


def test_a_refit_keeps_a_scenario_once_and_reports_its_real_size(home):
    home.configure(timezone=SCENARIO.timezone.key)
    world = Airport(SCENARIO, 10, 3)
    move_pick_ups(world, 7, 0.2, 3)
    trial = Trial(world)
    trial.run(dark_sign, world.intervals)
    write_history(trial, home.folder)
    home.run("import", "readings", "readings.csv")
    home.run("choice", "schedule", home.write("move.toml", PICK_UPS), "--from", "2026-03-30")
    refit(home.site(), FitRequest(rough=True))
    (change,) = home.json("choice", "scheduled")["changes"]
    assert change["days"] == 3
    assert change["predicted"]["arrivals"] < change["real"]["arrivals"]["mean"] < 0
    lately = np.array([outcome.demand for outcome in trial.outcomes]).reshape(10, 96, 2)[7:, 84:92].mean(axis=0)
    evening = means(home.json("forecast", "--from", "2026-04-07 21:00", "--hours", 2))
    assert evening.sum(axis=0) == pytest.approx(lately.sum(axis=0), rel=0.1)


def test_installing_a_model_at_a_fitted_site_says_that_the_forecast_stays(fitted):
    before = means(fitted.json("forecast"))
    shares = "mode,share\ndrop_off,5\nride_hail,5\npark_terminal,5\npark_remote,5\ntaxi,1\nrental_car,9\n"
    shares = fitted.write("shares.csv", shares + "shuttle,10\ntransit,60\n")
    said = fitted.json("choice", "airport", "install", "--shares", shares)
    assert said["model_change"]["departures"] < -0.5
    assert not said["forecast_follows_model"]
    assert means(fitted.json("forecast")) == pytest.approx(before)
