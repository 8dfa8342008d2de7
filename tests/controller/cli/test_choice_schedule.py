"""Scenarios at a site that has flights and no fit, where the right forecast can be worked out exactly."""

from importlib.resources import files

import numpy as np
import pytest

from controller.storage.journal import actions, calendar
from controller.usecases.calendar_form import EntryForm
from estimators.errors import InputError
from tests.support.home import Home

DAY, EVE = "2046-06-02", "2046-06-01"
EXAMPLES = files("estimators.access") / "examples"
PICK_UPS = 'name = "Pick-ups move"\n[passengers.modes.ride_hail]\nfrom_airport = { departures = 1, arrivals = 0 }\n'
GROWTH = "[flights]\ndeparting_seats_per_day = 90000\n[employees]\nper_day = 30000\n[services.van]\n"
GROWTH += "per_hour = 20\npasses = { arrivals = 1 }\n"
DEARER = '[change]\nterminal_parking_per_day = "terminal_parking_per_day + 10"\n'


@pytest.fixture
def flying(home):
    """Each day has 9,000 seats out in the morning, and as many in by the evening."""
    rows = [
        f"AB{n}{hour},{direction},{day} {hour:02}:00,180\n"
        for day in (EVE, DAY, "2046-06-03")
        for direction, hour in (("departure", 8), ("arrival", 20))
        for n in range(50)
    ]
    home.run("import", "flights", home.write("flights.csv", "flight,direction,scheduled,seats\n" + "".join(rows)))
    return home


def means(forecast):
    return np.array([[row[roadway]["mean"] for roadway in ("departures", "arrivals")] for row in forecast["intervals"]])


def forecast(home, day=DAY):
    return means(home.json("forecast", "--day", day))


def totals(outcome):
    uses = [use for modes in outcome["modes"].values() for use in modes.values()]
    return np.array([sum(use[roadway] for use in uses) for roadway in ("departures", "arrivals")])


def predicted(document):
    return np.array(list(document["predicted"].values()))


def test_a_scenario_forecasts_what_the_same_airport_would_if_installed(flying):
    both = flying.json("forecast", "--day", DAY, "--scenario", flying.write("move.toml", PICK_UPS))
    usual, changed = means(both), means(both["scenario"])
    morning, evening = 6 * 4, 20 * 4 + 2
    assert changed[morning] == pytest.approx(usual[morning], abs=0.1)
    assert changed[evening, 0] > 5 * usual[evening, 0]
    flying.run("choice", "airport", "init")
    text = (flying.folder / "airport.toml").read_text()
    moved = text.replace("{ arrivals = 1.0 } # assumed: leave it out", "{ departures = 1.0 } #")
    assert "follows this model" in flying.run("choice", "airport", "install", flying.write("moved.toml", moved))
    assert forecast(flying) == pytest.approx(changed, abs=0.11)


def test_seats_staff_and_shuttles_count_alike_in_all_three_uses(flying):
    flying.run("choice", "airport", "init")
    text = (flying.folder / "airport.toml").read_text()
    seats = next(line for line in text.splitlines() if line.startswith("departing_seats_per_day"))
    flying.run(
        "choice", "airport", "install", flying.write("a.toml", text.replace(seats, "departing_seats_per_day = 9000"))
    )
    growth = flying.write("growth.toml", GROWTH.replace("90000", "11000\nusual_seats = 180"))
    today, after = map(totals, flying.json("choice", "scenarios", growth)["outcomes"])
    assert (after > 1.2 * today).all()
    tried = means(flying.json("forecast", "--day", DAY, "--scenario", growth)["scenario"])
    assert tried.sum(axis=0) == pytest.approx(after, rel=0.002)
    status, out, err = flying.invoke("choice", "schedule", growth, "--from", DAY)
    assert (status, f"{after[0] / today[0] - 1:+.1%}" in out, "usual_seats" in err) == (0, True, True)
    assert forecast(flying) == pytest.approx(tried)

    # The airlines then publish those 11,000 seats, which must not be added a second time.
    larger = (flying.folder / "flights.csv").read_text().splitlines()
    larger = [row if EVE in row else row.replace(",180", ",220") for row in larger]
    flying.run("import", "flights", flying.write("larger.csv", "\n".join(larger)))
    assert forecast(flying) == pytest.approx(tried, abs=0.11)
    flying.run("undo", "--yes")
    assert forecast(flying) == pytest.approx(tried)
    flying.run("choice", "withdraw", 1)
    flying.run("import", "flights", "larger.csv")
    assert means(flying.json("forecast", "--day", DAY, "--scenario", growth)["scenario"]) == pytest.approx(
        tried, abs=0.11
    )


def test_a_scenario_holds_from_its_day_is_audited_and_can_be_withdrawn(flying):
    eve, day, move = forecast(flying, EVE), forecast(flying), flying.write("move.toml", PICK_UPS)
    assert flying.json("choice", "schedule", move, "--from", DAY)["new"]
    assert not flying.json("choice", "schedule", move, "--from", DAY)["new"]
    assert "choice withdraw 1" in flying.refusal("choice", "schedule", move, "--from", "2046-07-01")
    assert forecast(flying, EVE) == pytest.approx(eve)
    assert forecast(flying)[:, 1].sum() < 0.85 * day[:, 1].sum()
    (listed,) = flying.json("choice", "scheduled")["changes"]
    assert (listed["name"], listed["real"]) == ("Pick-ups move", None)

    elsewhere = Home(flying.folder / "elsewhere").configure()
    elsewhere.run("import", "events", flying.write("events.csv", flying.run("export", "events")))
    assert elsewhere.json("choice", "scheduled")["changes"] == [listed]

    flying.run("choice", "withdraw", 1, "--reason", "Postponed")
    assert forecast(flying) == pytest.approx(day)
    assert "no calendar entry 1" in flying.refusal("choice", "withdraw", 1)
    with flying.site().open_journal() as journal:
        (_, cancelled), (_, added) = actions.latest(journal, 2)
    assert (added.reason, cancelled.reason) == ("Pick-ups move", "Postponed")


def test_scenarios_build_on_each_other_in_order_of_date(home):
    def change(text):
        today, after = home.json("choice", "scenarios", home.write("one.toml", text))["outcomes"]
        return totals(after) / totals(today)

    by_20, to_60 = change(DEARER.replace("10", "20")), change("[values]\nterminal_parking_per_day = 60")
    home.run("choice", "schedule", home.write("second.toml", DEARER), "--from", DAY)
    home.run("choice", "schedule", home.write("first.toml", DEARER), "--from", EVE)
    home.run("choice", "schedule", "one.toml", "--from", "2046-07-01")
    first, second, third = (1 + predicted(each) for each in home.json("choice", "scheduled")["changes"])
    assert first * second == pytest.approx(by_20)
    assert first * second * third == pytest.approx(to_60)
    home.run("choice", "withdraw", 2)
    assert 1 + predicted(home.json("choice", "scheduled")["changes"][0]) == pytest.approx(first)


def test_importing_undoing_and_removing_a_scenario_work_out_the_later_ones_again(home, tmp_path):
    def later():
        return predicted(home.json("choice", "scheduled")["changes"][-1])

    other = Home(tmp_path / "other").configure()
    other.run("choice", "schedule", other.write("a.toml", "[values]\nterminal_parking_per_day = 60"), "--from", EVE)
    events = home.write("events.csv", other.run("export", "events"))
    home.run("choice", "schedule", home.write("b.toml", "[values]\nterminal_parking_per_day = 45"), "--from", DAY)
    alone = later()
    home.run("import", "events", events)
    assert (later() * alone < 0).all()
    home.run("remove", "events", "--from", EVE, "--to", DAY, "--yes")
    assert later() == pytest.approx(alone)
    home.run("undo", "--yes")
    assert (later() * alone < 0).all()
    home.run("undo", "--yes")
    assert later() == pytest.approx(alone)


def test_a_scenario_cannot_be_withdrawn_from_under_one_that_needs_it(home):
    home.run("choice", "schedule", EXAMPLES / "rail_link.toml", "--from", EVE)
    fare = home.write("fare.toml", '[change]\nrail_fare = "2 * rail_fare"')
    assert "rail_fare" in home.refusal("choice", "schedule", fare, "--from", "2046-05-01")
    assert (predicted(home.json("choice", "schedule", fare, "--from", DAY)) > 0).all()
    assert "choice withdraw 2" in home.refusal("choice", "withdraw", 1)
    assert len(home.json("choice", "scheduled")["changes"]) == 2


@pytest.mark.parametrize(
    ("scenario", "was", "now", "key"),
    [
        (DEARER, "terminal_parking_per_day = 30", "terminal_parking_per_day = 40", "values.terminal_parking_per_day"),
        ("[values]\ntransit_fare = 0", "transit_fare = 4", "transit_fare = 0", "values.transit_fare"),
        (PICK_UPS, "{ arrivals = 1.0 } # assumed: leave it out", "{ departures = 1.0 } #", "ride_hail.from_airport"),
        ("[services.bus]\nper_hour = 20", "per_hour = [2, 0,", "per_hour = 20 #", "services.bus.per_hour"),
        ("[passengers.modes.taxi]\nout_of_vehicle_minutes = 9", "minutes = 6 ", "minutes = 9 ", "taxi.out_of_vehicle"),
        ("[passengers]\ntransfer_penalty_minutes = [5, 6]", "[10.9, 16.7]", "[5, 6]", "passengers.transfer_penalty"),
    ],
)
def test_an_airport_that_already_includes_a_scheduled_scenario_is_refused(home, scenario, was, now, key):
    home.run("choice", "airport", "init")
    text = (home.folder / "airport.toml").read_text().replace("taxi_base = 6", "taxi_base = 7")
    home.run("choice", "schedule", home.write("change.toml", scenario), "--from", DAY)
    home.run("choice", "airport", "install", home.write("unrelated.toml", text))
    scheduled, included = home.json("choice", "scheduled"), home.write("included.toml", text.replace(was, now))
    refusal = home.refusal("choice", "airport", "install", included)
    assert key in refusal
    assert "choice withdraw 1 --mistake" in refusal
    assert home.json("choice", "scheduled") == scheduled
    home.run("choice", "airport", "install", included, "--corrected")


def test_a_price_may_be_put_back_under_a_scenario_but_no_scheduled_change_with_it(home):
    home.run("choice", "airport", "init")
    text = (home.folder / "airport.toml").read_text()
    home.run("choice", "airport", "install", home.write("dear.toml", text.replace("per_day = 30", "per_day = 40")))
    for name, scenario in {"dearer.toml": DEARER, "move.toml": PICK_UPS}.items():
        home.run("choice", "schedule", home.write(name, scenario), "--from", DAY)
    moved = text.replace("{ arrivals = 1.0 } # assumed: leave it out", "{ departures = 1.0 } #")
    assert "'Pick-ups move' changes it too" in home.refusal("choice", "airport", "install", home.write("m.toml", moved))
    home.run("choice", "airport", "install", "airport.toml")


def test_a_scenarios_entry_takes_no_second_change_of_demand(home):
    home.run("choice", "schedule", home.write("move.toml", PICK_UPS), "--from", DAY)
    with home.site().open_journal() as journal:
        old = calendar.find(journal, 1).entry
    assert EntryForm(reason="Renamed").entry(journal.zone, 0, old) == old.but(reason="Renamed")
    with pytest.raises(InputError, match="another change of demand"):
        EntryForm(reason="More", roadway="both", demand_percent=120).entry(journal.zone, 0, old)


def test_a_price_edited_in_the_airports_file_is_not_cancelled_in_silence(flying):
    def notices(*command):
        status, _, err = home.invoke(*command)
        assert status == 0, err
        return err

    home, edit, ahead = flying, "Terminal parking per day: 30 to 60", ("forecast", "--day", DAY)
    home.run("choice", "airport", "init")
    assert not notices(*ahead)
    assert home.json("choice", "airport", "show", "airport.toml")["cautions"] == []
    text = (home.folder / "airport.toml").read_text()
    home.write("airport.toml", text.replace("terminal_parking_per_day = 30", "terminal_parking_per_day = 60"))
    doubled = home.write("doubled.toml", "[values]\nterminal_parking_per_day = 60")
    today, after = map(totals, home.json("choice", "scenarios", doubled)["outcomes"])
    assert f"are not installed, and change nothing here: {edit}" in notices(*ahead)
    assert edit in notices("choice", "trips", "--airport", "airport.toml", "--to", DAY)
    for command in ("show", "install"):
        (caution,) = home.json("choice", "airport", command, "airport.toml")["cautions"]
        assert edit in caution
        assert f"As a real change they give Departures {after[0] / today[0] - 1:+.1%}" in caution
    home.run("choice", "airport", "install", "airport.toml")
    assert f"do not respond to them: {edit}" in notices(*ahead)
    rows = [f"2026-06-01 {n // 4}:{n % 4 * 15:02},departures,{50 + n},24.{n}" for n in range(60)]
    home.run("import", "readings", home.write("r.csv", "\n".join(["time,roadway,flow,speed", *rows])))
    assert edit in notices("fit")

    assert home.json("choice", "airport", "install", home.write("old.toml", text))["cautions"] == []
    assert not notices(*ahead)
    home.run("choice", "airport", "install", "airport.toml", "--corrected")
    assert not notices(*ahead)
