"""A scheduled scenario at a fitted site."""

import shutil

import pytest

from tests.controller.cli.test_choice_schedule import PICK_UPS, forecast
from tests.support.home import Home

DAY = "2026-04-15"


@pytest.fixture
def fitted(airport, tmp_path):
    shutil.copytree(airport.folder, tmp_path / "copy")
    return Home(tmp_path / "copy")


def test_a_scheduled_scenario_changes_the_days_messages_but_no_replay_from_before_it_was_known(fitted):
    replay = "replay", "--from", f"{DAY} 16:00", "--to", f"{DAY} 22:00"
    usual, decided = fitted.json("forecast", "--day", DAY), fitted.json(*replay)["decisions"]
    fitted.run("choice", "schedule", fitted.write("move.toml", PICK_UPS), "--from", DAY)
    changed = fitted.json("forecast", "--day", DAY)
    assert len(changed["messages"]) > len(usual["messages"])
    assert changed["messages"][-1]["message"] == "use_arrivals"
    assert changed["messages"][-1]["start"] > f"{DAY}T12:00" > usual["messages"][-1]["start"]
    assert fitted.json(*replay)["decisions"] == decided


def test_installing_a_model_at_a_fitted_site_says_that_the_forecast_stays(fitted):
    before = forecast(fitted, DAY)
    shares = "mode,share\ndrop_off,5\nride_hail,5\npark_terminal,5\npark_remote,5\ntaxi,1\nrental_car,9\n"
    shares = fitted.write("shares.csv", shares + "shuttle,10\ntransit,60\n")
    said = fitted.json("choice", "airport", "install", "--shares", shares)
    assert said["model_change"]["departures"] < -0.5
    assert not said["forecast_follows_model"]
    assert forecast(fitted, DAY) == pytest.approx(before)
