import csv
import json
import subprocess
import sys
from collections import defaultdict
from datetime import datetime

import numpy as np
import pytest

from controller.files.times import parse_time
from controller.storage.journal.flights import versions_around
from controller.usecases.models import demand_chain
from estimators.demand.curb_profiles import CurbProfiles, default_curb_profiles
from estimators.domain.vocabulary import INTERVAL, Roadway
from simulators.terminal.layout import load_terminal
from simulators.terminal.parties import load_network
from simulators.terminal.schedule import example_day
from tests.support.home import Home
from tests.support.schedules import flights_csv

SIMULATE = "simulate", "terminal", "--flights", "flights.csv"
ENDS = {"departure": ("curb", "gate"), "arrival": ("gate", "curb"), "connection": ("gate", "gate")}


@pytest.fixture
def bare(tmp_path):
    """A folder with flights and no configuration."""
    folder = Home(tmp_path / "bare")
    folder.write("flights.csv", flights_csv(example_day(12)))
    return folder


def test_it_needs_no_configuration_and_no_seats(bare):
    bare.write(
        "flights.csv", "flight,direction,scheduled\nA1,departure,2026-06-01 12:00\nA2,arrival,2026-06-01 13:00\n"
    )
    summary = bare.json(*SIMULATE, "--seed", 7)
    assert (summary["passengers"], summary["missed_flights"]) == (2 * 95, 0)
    assert 0 < summary["discretionary_minutes"]["mean"] < summary["discretionary_minutes"]["max"] <= 60
    assert list(summary["curb_profiles"]) == ["departure", "arrival"]
    assert [path.name for path in bare.folder.iterdir()] == ["flights.csv"]


@pytest.mark.parametrize("offset", ["-07:00", "+0530", "Z"])
def test_with_no_zone_the_clock_is_the_one_written(bare, offset):
    plain = bare.json(*SIMULATE)
    bare.write("flights.csv", flights_csv(example_day(12), offset))
    assert bare.json(*SIMULATE) == plain


def test_offsets_may_follow_a_clock_change_but_must_be_of_one_zone(bare):
    rows = "A1,arrival,2026-03-07T08:30-08:00,08:50\nA2,arrival,2026-03-09T08:30-07:00,\n"
    bare.write("flights.csv", f"flight,direction,scheduled,estimated\n{rows}")
    assert bare.json(*SIMULATE) == bare.json(*SIMULATE, "--timezone", "America/Los_Angeles")
    bare.write("flights.csv", f"flight,direction,scheduled,estimated\n{rows.replace('-07:00', '+02:00')}")
    assert "--timezone" in bare.refusal(*SIMULATE)


def test_times_in_utc_are_put_on_the_airports_clock(bare):
    bare.write("flights.csv", "flight,direction,scheduled\nA1,departure,2026-06-01T13:00Z\n")
    assert "add --timezone" in bare.invoke(*SIMULATE)[2]
    assert list(bare.json(*SIMULATE, "--timezone", "america/los_angeles")["curb_profiles"]) == ["early_departure"]


def test_cancelled_flights_carry_nobody_and_bad_rows_are_told(bare):
    rows = "A1,arrival,2026-06-01 12:00,100,no\nA2,arrival,2026-06-01 13:00,100,yes\nA3,arrival,soon,100,no\n"
    bare.write("flights.csv", f"flight,direction,scheduled,seats,cancelled\n{rows}")
    _, out, err = bare.invoke(*SIMULATE, "--json")
    assert json.loads(out)["passengers"] == 63
    assert "line 4" in err
    assert "No flight carries passengers" in bare.refusal(*SIMULATE, "--from", "2026-06-02")


def test_routes_take_everybody_through_with_their_group(bare):
    bare.write("flights.csv", flights_csv(example_day(6), "-07:00").replace("XX1,", "=1+1,"))
    summary = bare.json(*SIMULATE, "--routes", "routes.csv")
    routes, parties = defaultdict(list), defaultdict(list)
    for row in csv.DictReader((bare.folder / "routes.csv").read_text(encoding="utf-8").splitlines()):
        routes[row["passenger"]].append(row)
    assert len(routes) == summary["passengers"] + summary["connecting_passengers"]
    for route in routes.values():
        ends = route[0]["activity"], route[-1]["activity"]
        assert ends == ENDS[route[0]["direction"]]
        times = [datetime.fromisoformat(row[key]) for row in route for key in ("reached", "started", "left")]
        assert times == sorted(times)
        parties[route[0]["party"], int(route[0]["group_size"])].append(tuple((r["place"], r["left"]) for r in route))
    assert all(len(members) == size and len(set(members)) == 1 for (_, size), members in parties.items())
    assert (routes["1"][0]["flight"], routes["1"][0]["scheduled"]) == ("'=1+1", "2026-06-01T06:30:00-07:00")
    visits = sum(row["activity"] == "visit" for route in routes.values() for row in route)
    assert visits == sum(facility["visits"] for facility in summary["facilities"])


def test_the_report_has_its_plots_and_keeps_names_as_text(bare):
    shop = '{ name = "<b>Shop", need = "Shops", place = "Plaza", offered = "before gate", minutes = 5 }'
    bare.write("mine.toml", f"facilities = [{shop}]")
    assert "<b>Shop" in bare.run(*SIMULATE, "--terminal", "mine.toml", "--html", "report.html")
    page = (bare.folder / "report.html").read_text(encoding="utf-8")
    assert page.count("<figure>") == 9
    assert "&lt;b&gt;Shop" in page
    assert "<b>Shop" not in page


def test_a_queue_that_cannot_cope_is_told(bare):
    bare.write("thin.toml", "[Security]\nStaff = 1\nseconds_per_passenger = 200")
    status, _, err = bare.invoke(*SIMULATE, "--terminal", "thin.toml")
    assert status == 0
    assert "Security cannot cope" in err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[security]\nstaf = 3", "security: unknown key 'staf'. Did you mean 'staff'?"),
        ("[security]\nstaff = [1, 2]", "security.staff: give"),
        ("[security]\nstaff = '0'", "it never opens"),
        ("[security]\nstaff = 0", "it never opens"),
        ("[security]\nplace = 'securty'", "Did you mean 'security'?"),
        ("walks = [['departures curb', 'a', 5], ['arrivals curb', 'b', 5]]", "no walks join 'arrivals curb'"),
        ("[show_up.departure]\np10 = 500", "show_up.departure: p10, p50 and p90"),
        ("[behaviour]\ngate_closes_minutes = 40", "the gate closes before boarding"),
    ],
)
def test_a_faulty_terminal_is_explained(bare, text, message):
    bare.write("mine.toml", text)
    refusal = bare.refusal(*SIMULATE, "--terminal", "mine.toml")
    assert "mine.toml: " in refusal
    assert message in refusal


def test_no_input_is_overwritten(bare):
    before = (bare.folder / "flights.csv").read_text()
    assert "one of the inputs" in bare.refusal(*SIMULATE, "--routes", "flights.csv")
    assert (bare.folder / "flights.csv").read_text() == before


def test_the_written_files_are_the_built_in_ones_and_are_not_written_twice(bare):
    bare.run("terminal", "init")
    assert bare.json(*SIMULATE, "--terminal", "terminal.toml", "--network", "passengers.toml") == bare.json(*SIMULATE)
    assert "already exists" in bare.refusal("terminal", "init")


def test_saved_profiles_fall_back_on_the_built_in_ones(home):
    home.write("flights.csv", "flight,direction,scheduled\nA1,arrival,2026-06-01 12:00\n")
    home.write("slow.toml", "[baggage]\nfirst_bag_minutes = 50")
    home.run("import", "flights", "flights.csv")
    summary = home.json("simulate", "terminal", "--terminal", "slow.toml", "--save")
    saved = CurbProfiles.load(home.site().curb_profiles_path)
    assert list(saved.arrival) == summary["curb_profiles"]["arrival"]
    assert np.argmax(saved.arrival) >= 10
    assert saved.model_copy(update={"arrival": default_curb_profiles().arrival}) == default_curb_profiles()


def test_slower_baggage_moves_the_forecast_arrivals_peak_later(home):
    bank = "".join(f"A{minute},arrival,2026-06-01 21:{minute:02},180\n" for minute in range(0, 30, 3))
    home.write("flights.csv", f"flight,direction,scheduled,seats\n{bank}")
    home.write("late.toml", "[baggage]\nfirst_bag_minutes = 45")
    home.write("trickle.toml", "[baggage]\nbags_per_minute = 1.5")
    home.run("import", "flights", "flights.csv")
    site = home.site()
    start = parse_time("2026-06-01 20:00", site.zone)
    with site.open_journal() as journal:
        flights = versions_around(journal, start, start).as_known_at()

    def arrivals_by_interval():
        chain = demand_chain(site)
        vehicles = chain.seats_at_curb(flights, start, INTERVAL, 24, site.zone) @ chain.weights
        return vehicles[:, Roadway.ARRIVALS.column]

    usual = arrivals_by_interval()
    home.run("simulate", "terminal", "--save")
    assert arrivals_by_interval().argmax() == usual.argmax()
    home.run("simulate", "terminal", "--terminal", "late.toml", "--save")
    late = arrivals_by_interval()
    assert late.argmax() > usual.argmax()
    assert late.sum() == pytest.approx(usual.sum(), rel=1e-3)

    # With the first bag on time, a slow belt flattens the peak and draws out its tail.
    home.run("simulate", "terminal", "--terminal", "trickle.toml", "--save")
    trickle = arrivals_by_interval()
    assert np.average(range(24), weights=trickle) > np.average(range(24), weights=usual) + 1

    # The forecast takes the same flights to be long haul as the terminal did.
    home.write("long.toml", "long_haul_seats = 180\n[baggage]\nlong_haul_first_bag_minutes = 90")
    home.run("simulate", "terminal", "--terminal", "long.toml", "--save")
    assert arrivals_by_interval().argmax() >= usual.argmax() + 4


def test_deciding_loads_no_passenger_model():
    code = "import sys, controller.app.wiring, estimators.demand.chain as c; c.default_chain(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "estimators.demand.curb_profiles" in loaded
    assert "simulators.terminal" not in loaded


def test_the_network_answers_a_question(bare):
    answer = bare.json("terminal", "ask", "Bags", "--given", "haul=Long", "--given", "class=business")
    assert [row["chance"] for row in answer["chances"]] == pytest.approx([0.2, 0.48, 0.32])
    assert "bags" in answer["assumed"]
    assert "Did you mean 'shops'?" in bare.refusal("terminal", "ask", "shop")
    assert "one of economy, business" in bare.refusal("terminal", "ask", "shops", "--given", "class=first")


def test_tables_are_learned_from_a_survey_as_people_type_it(bare):
    rows = ["Old;Y;7"] * 30 + ["young;No;1"] * 60 + [";no;1,0"] * 9 + ["toddler;no;1"]
    bare.write("survey.csv", "Our survey\nAge;Rest;Group size\n" + "\n".join(rows))
    _, out, err = bare.invoke("terminal", "learn", "survey.csv", "--out", "mine.toml", "--prior-answers", 0, "--json")
    assert json.loads(out)["respondents"] == 99
    assert "line 102: its age is not young or old" in err
    network = load_network(bare.folder / "mine.toml")
    assert network.query(["rest"], {"age": "old"})[0] == pytest.approx(1, abs=0.01)
    assert network.query(["group_size"]) == pytest.approx([69 / 99, 0, 0, 30 / 99], abs=0.005)
    assert network.nodes["shops"].source == "assumed"
    assert bare.json(*SIMULATE, "--network", "mine.toml")["passengers"] == bare.json(*SIMULATE)["passengers"]


def test_tables_learned_from_the_sfo_survey_give_its_share_of_shoppers(bare, data):
    survey = data / "choice/sfo_survey_2018.csv"
    columns = {"shops": "Q4STORE", "food": "Q4FOOD", "gender": "Q21Gender", "age": "Q20Age"}
    codes = "shops.yes=1 shops.no=2 food.yes=1 food.no=2 gender.male=1 gender.female=2 age.young=1,2,3,4,5,6 age.old=7"
    options = [f"--column={node}={name}" for node, name in columns.items()] + [f"--code={c}" for c in codes.split()]
    learned = bare.json("terminal", "learn", survey, "--out", "sfo.toml", *options)["nodes"]
    assert learned["shops"]["yes"]["after"] == pytest.approx(1099 / (1099 + 1379), abs=0.005)
    assert learned["age"]["old"]["after"] == pytest.approx(304 / 2634, abs=0.005)


@pytest.mark.parametrize("weight", [(), ("--weight", "WEIGHT")])
def test_the_curve_fitted_to_the_sfo_survey_has_its_percentiles(bare, data, weight):
    times = "--arrived", "ARRTIME", "--departs", "DEPTIME", "--without", "Q3GETTO1=3", "--long-haul", "PEAK=3"
    fits = bare.json("terminal", "show-up", data / "choice/sfo_survey_2018.csv", *times, *weight, "--out", "sfo.toml")
    assert list(fits["all"]["curve"].values()) == pytest.approx([85, 138, 237], abs=10)
    for fit in fits.values():
        assert list(fit["curve"].values()) == pytest.approx(fit["surveyed"], abs=10)
    if weight:
        for (_, fitted), (_, built_in) in zip(
            load_terminal(bare.folder / "sfo.toml").show_up, load_terminal().show_up, strict=True
        ):
            assert dict(fitted) == pytest.approx(dict(built_in), abs=0.51)


def test_a_fitted_curve_becomes_the_departure_profile(bare):
    came = [f"{22 + minute // 60}:{minute % 60:02}" for minute in range(10, 111)]
    bare.write("survey.csv", "came,leaves\n" + "".join(f"{time},1:00 AM\n" for time in came))
    fits = bare.json(
        "terminal", "show-up", "survey.csv", "--arrived", "came", "--departs", "leaves", "--out", "up.toml"
    )
    assert fits["all"]["surveyed"] == [80, 120, 160]
    assert fits["departure"] == fits["all"]
    profile = bare.json(*SIMULATE, "--terminal", "up.toml")["curb_profiles"]["early_departure"]
    assert np.cumsum(profile)[[15, 23, 31]] == pytest.approx([0.1, 0.5, 0.9], abs=0.04)


def test_edited_tables_are_replaced_only_by_force(bare):
    bare.write("survey.csv", "shops\n" + "yes\n" * 500)
    edited, learn = bare.write("ours.toml", "# ours"), ("terminal", "learn", "survey.csv", "--out", "ours.toml")
    assert "--force" in bare.refusal(*learn)
    assert edited.read_text() == "# ours"
    bare.run(*learn, "--force")
    assert load_network(edited).query(["shops"])[0] > load_network(None).query(["shops"])[0]


def test_a_facility_that_nobody_used_has_no_stay(bare):
    bare.write("flights.csv", "flight,direction,scheduled\nA2,arrival,2026-06-01 13:00\n")
    (row,) = (line for line in bare.run(*SIMULATE).splitlines() if line.startswith("Lounge"))
    assert row.split() == ["Lounge", "0", "0", "–", "–", "0"]


def test_a_refused_run_leaves_earlier_routes(bare):
    routes = bare.write("routes.csv", "earlier")
    assert "No flight carries" in bare.refusal(*SIMULATE, "--from", "2030-01-01", "--routes", routes)
    assert routes.read_text() == "earlier"


def test_the_terminal_takes_its_passengers_a_seat_from_the_airport_model(home):
    flights = home.write("f.csv", "flight,direction,scheduled,seats\nZZ1,arrival,2026-06-01 12:00,200")

    def passengers(*more):
        return home.json("simulate", "terminal", "--flights", flights, *more)["passengers"]

    home.run("choice", "airport", "init")
    modes = home.json("choice", "airport", "show")["modes"]["passengers"]
    assert passengers() == round(200 * sum(use["people"] for use in modes.values()) / 120_000) == 126
    text = (home.folder / "airport.toml").read_text().replace("local_share = 0.75", "local_share = 0.5")
    home.run("choice", "airport", "install", home.write("hub.toml", text))
    assert passengers() == 84
    assert passengers("--terminal", home.write("own.toml", "load_factor = 0.85")) == 170
