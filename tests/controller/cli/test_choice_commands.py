"""`curbwise choice`, in a folder with no configuration."""

import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pandas as pd
import pytest
import tomlkit

from estimators.choice import ChoiceModel, fit
from tests.support import choices
from tests.support.home import Home
from tests.support.travellers import ACCESS_TRUTH, MODES, access_specification, access_survey, attitudes_survey

DOCS = Path(__file__).parents[3] / "docs"
ZONES = ("--zones", "zones.csv")
SHARES = [word for mode in MODES for word in ("--share", f"{mode}={50 if mode == 'drop_off' else 10}%")]


@pytest.fixture
def desk(tmp_path):
    desk = Home(tmp_path)
    people, zones, _ = access_survey(1500, 0)
    people.to_csv(tmp_path / "survey.csv", index=False)
    people.drop(columns="mode").to_csv(tmp_path / "parties.csv", index=False)
    zones.to_csv(tmp_path / "zones.csv", index=False, sep=";", decimal=",")
    ratios = {"value_of_time": "60 * b_time / b_cost_personal"}
    desk.write("nested.toml", tomlkit.dumps(access_specification(ratios=ratios)))
    desk.write("flat.toml", tomlkit.dumps(access_specification(nested=False)))
    desk.write("stated.toml", tomlkit.dumps(access_specification(fixed=ACCESS_TRUTH)))
    return desk


def test_fit_prints_the_reference_as_json_without_loading_scipy_or_numba(tmp_path, data):
    (tmp_path / "model.toml").write_text(choices.NESTED)
    command = [sys.executable, "-X", "importtime", "-m", "controller.cli", "choice", "fit", tmp_path / "model.toml"]
    done = subprocess.run(
        [*command, data / "choice/swissmetro.dat", "--json"], capture_output=True, text=True, check=True
    )
    result = json.loads(done.stdout)
    assert (result["converged"], result["log_likelihood"]) == (True, pytest.approx(-5236.900, abs=1e-3))
    assert result["parameters"]["mu_existing"]["std_error"] == pytest.approx(0.1177, abs=1e-4)
    assert result["parameters"]["mu_existing"]["t"] == pytest.approx((2.0541 - 1) / 0.1642, abs=0.01)
    assert result["parameters"]["b_time"]["t"] == pytest.approx(-0.8987 / 0.1071, abs=0.01)
    assert not re.search(r"\| +(scipy\.(special|stats|optimize|linalg)|numba)\b", done.stderr)


def test_from_a_survey_to_a_calibrated_model(desk):
    printed = desk.run(
        "choice", "fit", "nested.toml", "survey.csv", *ZONES, "--out", "nested.json", "--html", "fit.html"
    )
    assert "value_of_time" in printed
    assert "mu_hired" in (desk.folder / "fit.html").read_text()
    ratio = desk.json("choice", "show", "nested.json")["ratios"]["value_of_time"]
    assert ratio["low"] < 45 < ratio["high"]
    desk.run("choice", "fit", "flat.toml", "survey.csv", *ZONES, "--out", "flat.json")
    assert "nested.json fits significantly better" in desk.run("choice", "compare", "nested.json", "flat.json")
    desk.run("choice", "calibrate", "nested.json", "parties.csv", *ZONES, *SHARES, "--out", "ours.json")
    shares = desk.json("choice", "shares", "ours.json", "parties.csv", *ZONES, "--probabilities", "each.csv")["shares"]
    assert shares == pytest.approx(dict.fromkeys(MODES, 0.1) | {"drop_off": 0.5})
    each = pd.read_csv(desk.folder / "each.csv")
    assert (each.line[0], each.drop_off.mean()) == (2, pytest.approx(0.5))
    assert "does not explain the misses for" in desk.run("choice", "validate", "ours.json", "survey.csv", *ZONES)


def test_a_stated_model_answers_what_if(desk):
    column = ("--column", "taxi:taxi_dollars")
    slopes = desk.json("choice", "elasticities", "stated.toml", "parties.csv", *ZONES, *column)["elasticities"][
        column[1]
    ]
    assert slopes["taxi"] < 0 < slopes["bus"] < slopes["ride_hail"]
    after = desk.json("choice", "pivot", "stated.toml", *SHARES, "--change", "park:b_cost_personal=10")["shares"]
    assert after["park"] < 0.1 < after["bus"] < after["taxi"]


def test_modes_and_columns_may_be_typed_in_any_letter_case(desk):
    def answers(spell):
        column, shares = spell("taxi:taxi_dollars"), [word if word == "--share" else spell(word) for word in SHARES]
        slopes = desk.json("choice", "elasticities", "stated.toml", "parties.csv", *ZONES, "--column", column)
        pivot = desk.json("choice", "pivot", "stated.toml", *shares, "--change", f"{spell('park')}:b_time=10")
        return slopes["elasticities"][column], pivot

    assert answers(str.upper) == answers(str.lower)


def test_a_ratio_whose_divisor_may_be_zero_has_no_interval(desk):
    desk.run("choice", "fit", "flat.toml", "survey.csv", *ZONES, "--out", "flat.json")
    time = ChoiceModel.load(desk.folder / "flat.json").parameters["b_time"]
    loose, firm = (f"1 / (b_time - {time.estimate - errors * time.robust_std_error})" for errors in (1.5, 1.8))
    _, printed, warned = desk.invoke("choice", "show", "flat.json", "--ratio", loose, "--ratio", firm, "--json")
    ratios = json.loads(printed)["ratios"]
    assert ratios[loose] == {"mean": pytest.approx(1 / (1.5 * time.robust_std_error)), "low": None, "high": None}
    assert ratios[firm]["low"] < ratios[firm]["mean"] < ratios[firm]["high"]
    assert f"{loose} is unbounded" in warned
    assert firm not in warned


def test_a_model_is_not_passed_where_people_choose_against_it(desk):
    backwards = {name: -value for name, value in ACCESS_TRUTH.items() if name.startswith("b_")}
    access_survey(600, 1, ACCESS_TRUTH | backwards)[2].to_csv(desk.folder / "odd.csv", index=False)
    assert "worse than their own shares" in desk.run("choice", "validate", "stated.toml", "odd.csv")
    assert "Every predicted share is within" in desk.run("choice", "validate", "stated.toml", "survey.csv", *ZONES)


def test_no_coefficient_is_said_to_transfer_if_scaled_where_there_is_no_scale(desk):
    desk.write("one.toml", 'choice = "took"\n[alternatives]\na = { utility = { b = "x" } }\nb = {}')
    for name, usual in (("base.csv", "1,a\n-1,b\n"), ("local.csv", "1,b\n-1,a\n")):
        desk.write(name, "x,took\n" + usual * 50 + "1,a\n1,b\n-1,a\n-1,b\n" * 20)
    assert re.search(r"^b .* NO$", desk.run("choice", "transfer", "one.toml", "base.csv", "local.csv"), re.M)


def test_a_handful_of_local_choices_neither_condemns_nor_vouches_for_a_model(desk):
    desk.write("one.toml", 'choice = "took"\n[alternatives]\na = { utility = { b = "x" } }\nb = {}')
    desk.write("base.csv", "x,took\n" + "1,a\n-1,b\n" * 50 + "1,b\n-1,a\n" * 20)

    def transferred(rows):
        return desk.json("choice", "transfer", "one.toml", "base.csv", desk.write("local.csv", f"x,took\n{rows}"))

    assert transferred("1,b\n-1,a\n")["verdict"].startswith("The local sample cannot settle it")
    mostly_alike = "1,a\n-1,b\n" * 2 + "1,b\n-1,a\n"
    assert "scale is not significantly above 0" in " ".join(transferred(mostly_alike)["cautions"])
    assert transferred(mostly_alike * 20)["cautions"] == []


def test_a_code_for_no_answer_does_not_make_a_mode_available(desk):
    desk.write("car.toml", 'choice = "took"\n[alternatives]\na = { available = "car", utility = { k = 1 } }\nb = {}')
    desk.write("cars.csv", "car,took\n1,a\n2,b\n-1,b\n")
    assert "line 4: the availability of a, 'car', is -1" in desk.refusal("choice", "fit", "car.toml", "cars.csv")


def test_a_top_level_key_at_the_end_of_the_file_is_explained(desk):
    desk.write("late.toml", choices.NESTED + '\npanel = "ID"\n')
    assert "panel belongs at the top of the file" in desk.refusal("choice", "fit", "late.toml", "survey.csv")


def test_transfer_writes_a_model_that_a_site_can_apply(desk):
    local = access_survey(1500, 1, ACCESS_TRUTH | {"asc_rail": 1.0})[2]
    local.to_csv(desk.folder / "local.csv", index=False)
    command = ("choice", "transfer", "nested.toml", "survey.csv", "local.csv", "--base-zones", "zones.csv")
    result = desk.json(*command, "--out", "ours.json", "--html", "transfer.html")
    assert (result["recommended"], result["do_not_transfer"]) == ("updated", [])
    assert result["transfer_index"] < result["models"]["updated"]["transfer_index"] <= 1
    rail = ChoiceModel.load(desk.folder / "ours.json").shares(local)["rail"]
    assert rail == pytest.approx((local["mode"] == "rail").mean(), abs=0.01)
    assert desk.run(*command).splitlines()[-1] == result["verdict"]
    assert "no refitted model" in desk.refusal(*command, "--use", "refitted", "--out", "other.json")
    assert desk.json("choice", "update", "stated.toml", "local.csv")["scale"]["estimate"] == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("fit", "flat.toml", "survey.csv"), "Name it with --zones"),
        (("fit", "flat.toml", "survey.csv", *ZONES, "--out", "survey.csv"), "one of the inputs"),
        (("fit", "flat.toml", "survey.csv", *ZONES, "--out", "nowhere/m.json"), "no folder nowhere"),
        (("fit", "flat.toml", "survey.csv", *ZONES, "--ratio", "b_tim"), "Did you mean 'b_time'"),
        (("fit", "flat.toml", "absent.csv", "--ratio", "b_tim"), "Did you mean 'b_time'"),
        (("fit", "flat.toml", "survey.csv", *ZONES, "--out", "m.json", "--html", "m.json"), "two results"),
        (("calibrate", "stated.toml", "parties.csv", *ZONES, *SHARES, "--out", "stated.toml"), "saved as JSON"),
        (("pivot", "stated.toml", *SHARES[:-1], f"{MODES[-1]}=10", "--change", "park:b_time=1"), "some have none"),
        (("pivot", "stated.toml", *SHARES[:-1], f"{MODES[-1]}=1%", "--change", "park:b_time=1"), "add up to 91%"),
        (("pivot", "stated.toml", *SHARES, "--share", "PARK=0", "--change", "park:b_time=1"), "twice"),
        (("fit", "survey.csv", "flat.toml"), "survey.csv is not valid TOML"),
        (("shares", "flat.toml", "parties.csv", *ZONES), "flat.toml: The model has no value for b_time"),
        (("show", "survey.csv"), "another kind of file"),
        (("pivot", "stated.toml", "--share", "park=0,5", "--change", "park:b_time=1"), "with a decimal point"),
        (("pivot", "stated.toml", *SHARES, "--change", "park:b_time=10%"), "in its unit"),
        (("update", "stated.toml", "survey.csv", *ZONES, "--refit"), "no latent variable"),
    ],
)
def test_a_mistake_gets_a_message(desk, arguments, message):
    assert message in desk.refusal("choice", *arguments)


def test_a_bad_row_is_named_by_file_and_line(desk):
    lines = (desk.folder / "survey.csv").read_text().splitlines()
    desk.write("survey.csv", "\n".join(["Summer survey", *lines[:9], "101,0,holiday,Park", *lines[9:]]))
    error = desk.refusal("choice", "fit", "flat.toml", "survey.csv", *ZONES)
    assert "survey.csv, line 11: park is chosen but is not available" in error


def test_the_manuals_examples_run(desk, monkeypatch):
    def examples(language):
        blocks = re.findall(r"^```(\w*)\n(.*?)^```", (DOCS / "choice.md").read_text(encoding="utf-8"), re.S | re.M)
        return [text for kind, text in blocks if kind == language]

    for seed, name in enumerate(["survey.csv", "parties.csv", "elsewhere.csv", "here.csv"]):
        survey = access_survey(1500, seed, nested=False)[2]
        survey[survey["mode"].isin(["park", "taxi", "rail"])].to_csv(desk.folder / name, index=False)
    access, attitudes = examples("toml")
    desk.write("access.toml", access)
    desk.run("choice", "fit", "access.toml", "elsewhere.csv", "--out", "theirs.json")
    for line in "".join(examples("")).splitlines():
        desk.run(*line.split()[1:])
    monkeypatch.chdir(desk.folder)
    exec(*examples("python"))
    assert fit(tomllib.loads(attitudes), attitudes_survey(200, 0)).statistics.rho_squared > 0.05
