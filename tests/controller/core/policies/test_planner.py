"""Predictive control, replay and the forecast, on a site fitted to a simulated history."""

import shutil
from dataclasses import replace
from importlib.resources import files

import numpy as np
import pytest

from controller.core.policies import lookahead
from controller.usecases.autopilot import Autopilot
from controller.usecases.models import load_model, site_rules
from estimators.domain.flights import Flights
from estimators.domain.vocabulary import DAY, HOUR, INTERVAL, Message
from estimators.queue.model import QueueParameters
from simulators.airport.own_engine import Airport
from simulators.policies.rivals import rival
from simulators.trial.record import Trial
from tests.support.field import instant
from tests.support.fitted_airport import FITTED_DAYS, SCENARIO, decide, responding

LAST_WEEK = "2026-04-13"
# One worker takes them all, so that the site is fitted once.
pytestmark = pytest.mark.xdist_group("planner")


@pytest.fixture(scope="module")
def replayed(airport):
    return airport.json("replay", "--from", LAST_WEEK, "--html", "replay.html")


def lost_hours(policy, days=7, seed=9):
    trial = Trial(world := Airport(SCENARIO, days, seed))
    trial.run(rival(policy, world, seed, 4) if isinstance(policy, str) else policy, world.intervals)
    return trial.lost_hours(4).sum()


def test_the_curbs_capacity_is_learned_from_the_detectors(airport):
    for queue, level in zip(load_model(airport.site()).dynamics.queues, SCENARIO.levels, strict=True):
        served = level.spaces * INTERVAL / level.dwell_seconds
        assert queue.parameters.capacity == pytest.approx(served, rel=0.08)
        jammed = queue.parameters.capacity * (1 - queue.parameters.drop)
        assert jammed == pytest.approx(served / (1 + level.double_parking), rel=0.05)


def test_in_closed_loop_it_saves_far_more_than_an_operator_or_a_threshold(airport):
    autopilot = Autopilot(site_rules(airport.site(), load_model(airport.site())))
    dark = lost_hours("dark")
    ours, operator, threshold = (dark - lost_hours(policy) for policy in (autopilot, "operator", "threshold"))
    assert ours > max(1.8 * operator, 1.25 * threshold)


def test_a_replay_acts_before_the_jam_and_says_why(replayed):
    lit = [sign for sign in replayed["decisions"] if sign["message"] != "none"]
    assert {sign["message"] for sign in lit} == {"use_arrivals", "use_departures"}
    early = [sign for sign in lit if min(sign["critical_ratio"].values()) > 1 and "minimum" not in sign["reason"]]
    assert len(early) > 20
    assert all("% likely to jam by" in sign["reason"] and "vehicle-hours" in sign["reason"] for sign in early)


def test_the_what_if_ranks_the_signs_and_knows_that_the_period_is_new(airport, replayed):
    summary = replayed["summary"]
    saved = {name: sign["vehicle_hours_saved"]["mean"] for name, sign in summary["what_if"]["signs"].items()}
    assert saved["curbwise"] > saved["threshold"] > saved["logged"] > saved["dark"] == 0
    assert summary["what_if"]["reproduction"]["recall"] > 0.7
    assert not summary["fitted_on_period"]
    assert airport.json("replay", "--from", "2026-04-12 05:00", "--to", "2026-04-12 07:00")["summary"][
        "fitted_on_period"
    ]
    assert "would have saved" in (airport.folder / "replay.html").read_text()


def test_a_decision_does_not_depend_on_later_readings_or_later_news_of_flights(airport, history):
    rules = site_rules(airport.site(), load_model(airport.site()))
    now = history.start + FITTED_DAYS * DAY + 6 * HOUR
    later = (history.times >= now)[:, None]
    other = replace(history, flow=np.where(later, 1, history.flow), speed=np.where(later, 2, history.speed))
    # Just after now, every flight becomes five times the size.
    known = history.flights[(history.flights.known_from <= now) & (history.flights.known_until > now)]
    earlier = replace(history.flights, known_until=np.minimum(history.flights.known_until, now + 1))
    news = replace(known, seats=known.seats * 5, known_from=np.full(len(known), now + 1))
    columns = {name: np.concatenate([getattr(earlier, name), getattr(news, name)]) for name in vars(news)}
    both = Flights(**columns)
    other = replace(other, flights=both[np.argsort(both.scheduled, kind="stable")])
    early = replace(other, flights=replace(other.flights, known_from=other.flights.known_from - HOUR))
    assert decide(early, rules, [now]) != decide(history, rules, [now])
    ends = range(now - 2 * HOUR, now + 1, INTERVAL)
    assert list(decide(history, rules, ends)) == list(decide(other, rules, ends))


def test_where_drivers_do_not_respond_it_waits_for_the_jam(airport):
    model = load_model(airport.site())
    autopilot = Autopilot(
        site_rules(airport.site(), model.model_copy(update={"response": responding(model.response, (0.004, 0))}))
    )
    lost_hours(autopilot, days=2)
    assert {d.reason.name for d in autopilot.decisions if d.message.lit} - {"minimum_time"} == {"congested"}
    assert any(decision.reason.name == "message_ignored" for decision in autopilot.decisions)


def test_a_jam_that_nothing_foretold_is_still_answered(airport, history):
    rules = site_rules(airport.site(), load_model(airport.site()))
    row = FITTED_DAYS * 96 + 36
    history.flow[row : row + 2, 0], history.speed[row : row + 2, 0] = (120, 105), (4.0, 2.5)
    (decision,) = decide(history, rules, [history.start + (row + 2) * INTERVAL])
    assert decision.message is Message.USE_ARRIVALS


def test_a_service_that_is_killed_in_a_jam_decides_as_the_replay_does(airport, replayed, home, mosquitto, field):
    home.configure(mosquitto, timezone=SCENARIO.timezone.key)
    home.write("past.csv", airport.run("export", "readings", "--from", "2026-04-12", "--to", LAST_WEEK))
    home.run("import", "readings", "past.csv")
    for kind in ("signs", "flights"):
        home.write("all.csv", airport.run("export", kind, "--from", "2026-04-11", "--to", "2026-04-15"))
        home.run("import", kind, "all.csv")
    shutil.copy(airport.site().model_path, home.site().model_path)
    rows = airport.export("readings", "--from", LAST_WEEK, "--to", f"{LAST_WEEK} 09:00")
    live = []
    for half in (rows[:48], rows[48:]):
        with home.service("--clock", "readings") as process:
            field.wait_status("online")
            for pair in zip(half[::2], half[1::2], strict=True):
                readings = [(float(row["flow"]), float(row["speed"]) if row["speed"] else None) for row in pair]
                live.append(field.interval(instant(pair[0]["time"]), *readings))
            process.kill()
        field.wait_status("offline")
    assert live[23]["message"] == "use_arrivals"
    assert live == home.json("replay", "--from", live[0]["time"])["decisions"]


def test_a_dearer_car_park_raises_curb_traffic_and_keeps_the_sign_on_longer(airport):
    scenario = files("estimators.access") / "examples/dearer_parking.toml"
    usual = airport.json("forecast", "--day", "2026-04-15", "--scenario", scenario, "--html", "forecast.html")
    cases = usual, usual["scenario"]
    traffic = [sum(row["departures"]["mean"] for row in case["intervals"]) for case in cases]
    assert traffic[1] > 1.02 * traffic[0]
    lit = [sum(instant(shown["end"]) - instant(shown["start"]) for shown in case["messages"]) for case in cases]
    assert lit[1] > lit[0] > 0


def test_a_site_with_flights_and_no_history_gets_a_forecast(home):
    assert "No flights are stored" in home.refusal("forecast")
    rows = "".join(f"AB{n},departure,2026-06-01 14:00,180\n" for n in range(20))
    home.run("import", "flights", home.write("flights.csv", "flight,direction,scheduled,seats\n" + rows))
    intervals = home.json("forecast", "--day", "2026-06-01")["intervals"]
    peak = max(intervals, key=lambda row: row["departures"]["mean"])
    assert "11:30" <= peak["time"][11:16] <= "12:45"
    assert peak["departures"]["low"] < peak["departures"]["mean"] < peak["departures"]["high"]


def test_the_search_agrees_with_a_queue_that_can_be_worked_out_by_hand():
    """A standing queue of 600 and arrivals equal to capacity, so a diverted vehicle shortens it for good."""
    parameters = QueueParameters(400, 1e-9, 10, 0.1, 50, 25, 2, 0.2, 0.5, 0.03, 0.1, 0.02, 0.004, 0.2, 0.25)
    table, steps = lookahead.Transitions(parameters), np.ones(4)

    def solve(lit_cost):
        ahead = lookahead.HorizonInputs(400 * steps, np.eye(4), 0 * steps, 0.1 * steps, 0 * steps, lit_cost * steps)
        return lookahead.solve(table, ahead, 1).choose(np.array([600.0]), 900, 0, 900)

    def cost(queues):  # an hour of queueing, and then the rest drains at 15% of capacity
        return np.trapezoid(queues, dx=0.25) + queues[-1] ** 2 / (2 * 60) * 0.25

    free = solve(0)
    assert (free.never, free.lit) == pytest.approx((cost([600] * 5), cost([600, 560, 520, 480, 440])), rel=0.01)
    assert free.plan.all()
    assert not solve(200).plan.any()
