import csv
import io
import math
import re

import numpy as np
import pandas as pd
import pytest
import tomlkit

from controller.files.airport import airport_trip_rates
from controller.storage.journal.flights import versions_around
from controller.usecases.ground_access import access_outcomes
from controller.usecases.models import demand_chain
from estimators.choice import ChoiceModel, fit
from estimators.domain.trip_rates import default_trip_rates

SHARES = "Mode;Share\nDrop-off;20,5\npark terminal;9,5\npark_remote;5\nride_hail;10\n"
SHARES += "taxi;5\nrental_car;10\nshuttle;5\ntransit;35\n"
OWN_AIRPORT = """
[flights]
load_factor = 0.8
local_share = 1
departing_seats_per_day = 1000

[passengers]
choice_model = "fit.json"
parties = "parties.csv"

[passengers.modes]
car = { seats = 4 }
taxi = { seats = 4, to_airport = { departures = 1 } }
bus = {}
"""


@pytest.fixture
def own(home):
    """A site's own model, fitted to a simulated survey, which then stands for its parties."""
    random = np.random.default_rng(1)
    survey = pd.DataFrame(random.uniform(5, 60, (900, 3)).round(1), columns=["parking", "fare", "ticket"])
    survey = survey.assign(party_size=2, W=random.uniform(0.5, 2, 900).round(2), flying=np.arange(900) % 9 > 0)
    utilities = {"car": {"b": "parking"}, "taxi": {"asc": "1", "b": "fare"}, "bus": {"asc_bus": "1", "b": "ticket"}}
    specification = {
        "choice": "mode",
        "weight": "W",
        "keep": "flying",
        "alternatives": {name: {"utility": terms} for name, terms in utilities.items()},
    }
    survey["mode"] = ChoiceModel.stated(specification, {"b": -0.05, "asc": 0.5, "asc_bus": -0.5}).simulate(survey)
    model = fit(specification, survey)
    model.save(home.folder / "fit.json")
    survey.rename(columns={"party_size": "Party size"}).to_csv(home.folder / "parties.csv", index=False)
    home.write("own.toml", OWN_AIRPORT)
    return model, survey


def site_trip_rates(site, scenario=None):
    return access_outcomes(site, None, None, [scenario]).each[1].rates if scenario else demand_chain(site).rates


def test_a_site_with_no_model_uses_the_default_airport(home):
    home.run("choice", "airport", "init")
    assert site_trip_rates(home.site()) == default_trip_rates()
    dearer = site_trip_rates(home.site(), home.folder / "dearer_parking.toml")
    assert dearer == airport_trip_rates(home.folder / "airport.toml", home.folder / "dearer_parking.toml")
    assert dearer.per_departing_seat[0] > default_trip_rates().per_departing_seat[0]
    assert "already exists" in home.refusal("choice", "airport", "init")


def test_installed_shares_reach_the_forecast_and_its_scenarios(home):
    home.run("choice", "airport", "install", "--shares", home.write("shares.csv", SHARES))
    assert home.json("choice", "airport", "show")["modes"]["passengers"]["drop_off"]["share"] == pytest.approx(0.205)
    rates = site_trip_rates(home.site())
    assert rates.per_departing_seat[0] < 0.7 * default_trip_rates().per_departing_seat[0]
    assert site_trip_rates(home.site(), home.write("nothing.toml", "")) == rates


def test_a_refused_model_leaves_the_installed_one(home):
    home.run("choice", "airport", "install", "--shares", home.write("shares.csv", SHARES))
    before = site_trip_rates(home.site())
    error = home.refusal(
        "choice", "airport", "install", "--shares", home.write("bad.csv", SHARES.replace("taxi", "taxis"))
    )
    assert "line 6" in error
    assert "Did you mean 'taxi'" in error
    assert site_trip_rates(home.site()) == before


def test_a_sites_own_model_serves_after_its_files_are_gone(home, own):
    model, survey = own
    home.run("choice", "airport", "install", "own.toml")
    (home.folder / "fit.json").unlink()
    (home.folder / "parties.csv").unlink()
    assert site_trip_rates(home.site()).per_departing_seat[0] == pytest.approx(0.8 * model.shares(survey)["taxi"] / 2)
    dearer = site_trip_rates(home.site(), home.write("dearer.toml", '[change]\nparking = "parking + 20"'))
    expected = model.shares(survey.assign(parking=survey.parking + 20))["taxi"]
    assert dearer.per_departing_seat[0] == pytest.approx(0.8 * expected / 2)
    assert "under [change]" in home.refusal("choice", "scenarios", home.write("lost.toml", "[values]\nparking = 9"))


def test_a_transferred_model_can_be_installed(home, own):
    model, survey = own
    home.write("spec.toml", tomlkit.dumps(model.specification.model_dump(exclude_defaults=True)))
    elsewhere = model.calibrated(survey, {"car": 0.7, "taxi": 0.1, "bus": 0.2}).simulate(survey, seed=2)
    survey.assign(mode=elsewhere).to_csv(home.folder / "base.csv", index=False)
    home.run("choice", "transfer", "spec.toml", "base.csv", "parties.csv", "--use", "updated", "--out", "moved.json")
    home.run("choice", "airport", "install", home.write("moved.toml", OWN_AIRPORT.replace("fit.json", "moved.json")))
    flying = survey[survey.flying]
    observed = np.average(flying["mode"] == "taxi", weights=flying.W)
    assert site_trip_rates(home.site()).per_departing_seat[0] == pytest.approx(0.8 * observed / 2, rel=1e-3)


def test_a_fitted_model_is_calibrated_and_takes_a_new_mode(home, own):
    shares = home.write("shares.csv", "mode,share\ncar,0.2\ntaxi,0.3\nbus,0.5\n")
    rail = home.write("rail.toml", '[passengers.modes.rail]\nlike = "bus"\nutility = { b = "ticket + 10" }')
    found = home.json("choice", "scenarios", rail, "--airport", "own.toml", "--shares", shares)
    today, after = (outcome["modes"]["passengers"] for outcome in found["outcomes"])
    assert [use["share"] for use in today.values()] == pytest.approx([0.2, 0.3, 0.5])
    assert after["rail"]["share"] / after["bus"]["share"] == pytest.approx(math.exp(10 * own[0].values["b"]))


def test_a_synthetic_sample_stands_in_for_the_default_parties(home):
    home.run("choice", "airport", "init")
    rows = ["Resident_Business,city,1,2,3", "visitor_personal,Region,4,7,1", "visitor_personal,near,2,3,1"]
    survey = home.write("survey.csv", "\n".join(["segment,zone,party_size,days,weight", *rows]))
    sample = home.run(
        "choice",
        "synthesize",
        survey,
        "--size",
        500,
        "--redraw",
        "party_size,days",
        "--by",
        "segment",
        "--weight",
        "weight",
    )
    assert len(list(csv.DictReader(io.StringIO(sample)))) == 500
    home.write("parties.csv", sample)
    text = (
        (home.folder / "airport.toml").read_text().replace("[passengers]\n", '[passengers]\nparties = "parties.csv"\n')
    )
    found = home.json("choice", "airport", "show", home.write("airport.toml", text))
    assert found["zone_trips"]["passengers"].keys() == {"city", "region", "near"}
    assert found["segment_shares"]["resident_business"]["park_terminal"] == pytest.approx(0.04 * 9 / 3)


def test_scenarios_stand_side_by_side_with_a_chart_and_a_zone_table(home):
    home.run("choice", "airport", "init")
    odd = home.write("odd.toml", 'name = "=<b>Free</b> parking"\n[values]\nterminal_parking_per_day = 0')
    assert "Rail link" in home.run(
        "choice", "scenarios", "rail_link.toml", odd, "--html", "s.html", "--zone-trips", "z.csv"
    )
    page = (home.folder / "s.html").read_text()
    assert page.count("<div data-figure=") == 2
    assert "<b>Free" not in page
    trips = pd.read_csv(home.folder / "z.csv").groupby("scenario").vehicle_trips.sum()
    today = home.json("choice", "airport", "show")["modes"]
    assert trips["Default airport"] == pytest.approx(
        sum(use["vehicle_trips"] for modes in today.values() for use in modes.values())
    )
    assert "'=<b>Free</b> parking" in trips


def test_shares_may_be_percentages_or_a_weighted_survey(home):
    def found(text):
        return home.json("choice", "airport", "show", "--shares", home.write("shares.csv", text))["rates"][
            "per_departing_seat"
        ]

    expected = pytest.approx(found(SHARES))
    assert found(re.sub(r"(\d)\n", r"\1 %\n", SHARES)) == expected
    assert found(SHARES.replace("Share", "WEIGHT").replace("taxi;5", "taxi;2\nTaxi;3")) == expected
    misnamed = home.write("shares.csv", SHARES.replace("Share", "WT") + "taxi;1\n")
    assert "`share`" in home.refusal("choice", "airport", "show", "--shares", misnamed)


def test_no_input_is_overwritten(home):
    home.run("choice", "airport", "init")
    assert "one of the inputs" in home.refusal("choice", "airport", "show", "airport.toml", "--html", "airport.toml")
    assert "one of the inputs" in home.refusal(
        "choice", "scenarios", "rail_link.toml", "--zone-trips", "rail_link.toml"
    )


def test_a_report_says_what_changes_and_what_is_assumed(home):
    home.run("choice", "airport", "init")
    text = (home.folder / "airport.toml").read_text()
    home.write("airport.toml", text.replace("load_factor = 0.84", "load_factor = 0.9"))
    command = "choice", "scenarios", "dearer_parking.toml", "--airport", "airport.toml"
    found = home.json(*command)
    assert found["outcomes"][1]["changes"][0] == "Terminal parking per day: 30 to 45"
    assert {"flights.local_share", "passengers.shares.taxi", "zones.city.miles"} <= set(found["assumed"])
    assert not {"flights.load_factor", "passengers.shares.drop_off"} & set(found["assumed"])
    assert "park_terminal" not in home.run(*command)


def test_a_price_sweep_is_plotted_against_both_curbs(home):
    found = home.json("choice", "price", "remote", "--limit", 0.1, "--low", 14, "--high", 20, "--html", "p.html")
    assert found["best"]["arrivals"] <= 1.001 * found["today"]["arrivals"]
    assert found["best"]["revenue_per_day"] >= found["today"]["revenue_per_day"]
    assert (home.folder / "p.html").read_text().count("<div data-figure=") == 2
    assert "Remote lot is full" in home.run("choice", "price", "remote", "--low", 1, "--high", 1.02)
    assert "Did you mean 'remote'" in home.refusal("choice", "price", "remot")


def test_the_trip_table_adds_up_to_the_forecasts_chain_and_to_the_days_totals(home):
    rows = [f"ZZ{n},{('departure', 'arrival')[n % 2]},2026-06-01 {8 + n // 60}:{n % 60:02},200" for n in range(600)]
    home.run("import", "flights", home.write("f.csv", "\n".join(["flight,direction,scheduled,seats", *rows])))
    table, site = pd.read_csv(io.StringIO(home.run("choice", "trips"))), home.site()
    start, chain = int(pd.Timestamp(table.hour[0]).timestamp()), demand_chain(site)
    with site.open_journal() as journal:
        flights = versions_around(journal, start, start + 86400).as_known_at()
    expected = chain.seats_at_curb(flights, start, 3600, 24, site.zone) @ chain.weights + chain.unscheduled(3600)
    np.testing.assert_allclose(table.groupby("hour")[["departures", "arrivals"]].sum(), expected, atol=0.01)
    flows = pd.DataFrame(home.json("choice", "airport", "show")["flows"])
    for count in ("vehicle_trips", "empty_trips", "vehicle_miles"):
        assert table[count].sum() == pytest.approx(flows[count].sum(), rel=1e-5)
    dawn = table.query("hour.str.contains('T06') and mode == 'drop_off' and market == 'passengers'")
    assert dawn.empty_trips.sum() == pytest.approx(dawn[dawn.origin == "airport"].vehicle_trips.sum())


def test_a_model_of_a_row_per_alternative_serves_with_either_kind_of_table(home, own):
    model, survey = own
    costs = {"car": "parking", "taxi": "fare", "bus": "ticket"}
    long = pd.concat(
        survey.assign(alt=alt, cost=survey[column], took=survey["mode"] == alt) for alt, column in costs.items()
    )
    long = long.rename_axis("id").reset_index()[["id", "alt", "cost", "took", "W", "flying", "party_size"]]
    specification = model.specification.model_dump() | {"choice": "took", "long": {"case": "id", "alternative": "alt"}}
    for alternative in specification["alternatives"].values():
        alternative["utility"]["b"] = "cost"
    fit(specification, long).save(home.folder / "long.json")
    long.to_csv(home.folder / "long.csv", index=False)
    airport = OWN_AIRPORT.replace("fit.json", "long.json")

    def shares(file, scenario):
        found = home.json("choice", "scenarios", home.write("s.toml", scenario), *["--airport", file] * bool(file))
        return [use["share"] for one in found["outcomes"] for use in one["modes"]["passengers"].values()]

    rail = '[passengers.modes.rail]\nlike = "bus"\nutility = { b = "%s + 10" }\n[change]\n'
    expected = shares("own.toml", rail % "ticket" + 'parking = "parking + 20"')
    home.run("choice", "airport", "install", home.write("long.toml", airport.replace("parties.csv", "long.csv")))
    assert shares(None, rail % "cost" + "cost = \"cost + 20 * (alt == 'car')\"") == pytest.approx(expected)
    for alt, column in costs.items():
        airport = airport.replace(f"{alt} = {{", f'{alt} = {{ utility = {{ b = "{column}" }},').replace(",}", "}")
    assert shares(home.write("wide.toml", airport), "")[:3] == pytest.approx(expected[:3])
