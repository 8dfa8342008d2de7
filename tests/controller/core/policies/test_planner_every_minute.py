"""The planner and replay's what-if at a site that decides every minute, on a model fitted to 15-minute readings."""

from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pytest

from controller.core.policies import lookahead
from controller.usecases.autopilot import Autopilot
from controller.usecases.models import load_model, site_rules
from controller.usecases.replay import site_setting
from estimators.detectors.congestion import critical_ratios
from estimators.domain.vocabulary import DAY, HOUR, INTERVAL, MINUTE, Message
from estimators.queue.fit import usual_parameters
from estimators.queue.model import per_step
from simulators.airport import Airport
from simulators.replay import what_if
from simulators.replay.stretches import Stretch
from simulators.trial import Trial, dark_sign
from tests.support.fitted_airport import FITTED_DAYS, SCENARIO, decide

pytestmark = pytest.mark.xdist_group("planner")


def rules_at(airport, minutes):
    site = airport.site()
    return site_rules(
        replace(site, settings=site.settings.model_copy(update={"step_minutes": minutes})), load_model(site)
    )


@pytest.fixture(scope="module")
def rules(airport):
    return rules_at(airport, 1)


@cache
def dark_day(seed, *incidents):
    trial = Trial(Airport(SCENARIO.model_copy(update={"incidents": incidents}), 1, seed, step_minutes=1))
    trial.run(dark_sign, DAY // MINUTE)
    return trial.history


def times(history, first_hour, last_hour, step=MINUTE):
    return range(history.start + int(first_hour * HOUR), history.start + int(last_hour * HOUR), step)


def first_lit(decisions):
    return next(decision.time for decision in decisions if decision.message.lit)


def test_it_lights_the_sign_before_the_morning_jam(rules):
    for history in map(dark_day, (1, 2, 3)):
        steps = history.steps
        jams_at = steps.times[(steps.speed[:, 0] < SCENARIO.jam_speeds[0]) & (steps.flow[:, 0] > 10)][0]
        assert first_lit(decide(history, rules, range(jams_at - INTERVAL, jams_at + MINUTE, MINUTE))) <= jams_at


@pytest.mark.parametrize("load", [0.88, 0.92, 0.96])
def test_with_the_next_decision_a_minute_away_it_waits_for_a_longer_queue(load):
    period, demand = 5 * MINUTE, np.full(12, load * 400 / 3)
    table = lookahead.Transitions(per_step(usual_parameters(400), period), period)
    rate = np.full(12, 0.1)
    ahead = lookahead.HorizonInputs(demand, np.diag(demand**0.5), 0 * rate, rate, 0 * rate, demand * rate / 15)
    solution = lookahead.solve(table, ahead, 2)

    def shortest_queue_that_lights(step):
        choices = (solution.choose(np.array([queue]), 2 * period, 0, step) for queue in np.arange(60.0))
        return next(queue for queue, choice in enumerate(choices) if choice.lit < choice.dark)

    assert 0 < shortest_queue_that_lights(MINUTE) - shortest_queue_that_lights(period) < 8


def test_rough_minutes_alone_light_nothing(rules):
    history, rng = dark_day(1), np.random.default_rng(0)
    steps = history.steps
    speed = np.array([level.free_speed for level in SCENARIO.levels]) * rng.lognormal(-0.03, 0.1, steps.speed.shape)
    speed[::17] *= 0.4
    rough = replace(history, fine=replace(steps, speed=np.where(steps.flow > 0, speed, np.nan)))
    made = decide(rough, rules, [*times(history, 1.5, 2.5), *times(history, 12, 14)])
    assert {(decision.message, decision.source) for decision in made} == {(Message.NONE, "auto")}


def test_a_restart_at_any_minute_changes_no_decision(airport, rules):
    history, running, states = dark_day(1), Autopilot(rules), []
    ends = times(history, 4.5, 6.25)
    for end in ends:
        states.append(running._state)
        running.decide(history, end)
    lit = next(row for row, (a, b) in enumerate(pairwise(running.decisions), 1) if b.message is not a.message)
    for row in range(lit - 1, lit + 4):
        restarted = Autopilot(rules_at(airport, 1))
        restarted._state = states[row]
        assert [restarted.decide(history, end) for end in ends[row : row + 6]] == running.decisions[row : row + 6]


@pytest.fixture
def morning(airport, history):
    """The slowest of the unseen week."""
    slowest = history.speed[FITTED_DAYS * 96 :, 0].reshape(-1, 96)[:, 20:32].mean(axis=1).argmin()
    start = history.start + (FITTED_DAYS + int(slowest)) * DAY
    stretch = Stretch(history.between(start, start + 9 * HOUR), start + HOUR)
    return site_setting(airport.site(), load_model(airport.site()), history), stretch


@pytest.mark.parametrize("step", [MINUTE, 5 * MINUTE])
def test_a_reconstruction_keeps_its_vehicles_and_its_jams_at_a_shorter_step(morning, history, step):
    setting, _ = morning
    coarse = setting.reconstruct(history.between(history.end - 7 * DAY, history.end), 0)
    fine = coarse.at_step(step, 0)
    assert fine.demand.reshape(len(coarse.demand), -1, 2).sum(axis=1) == pytest.approx(coarse.demand, abs=1e-6)
    before, after = (world.under_plan(coarse.history.lit, setting.mean_rates) for world in (coarse, fine))
    counts, even = after.history.steps.flow, before.history.flow.repeat(INTERVAL // step, axis=0) * step / INTERVAL
    scatter = ((counts - even)[even > 10] ** 2 / even[even > 10]).mean()
    assert scatter == pytest.approx(1 - step / INTERVAL, rel=0.2)  # that of Poisson arrivals, given their sum
    assert after.queued_hours.sum() == pytest.approx(before.queued_hours.sum(), rel=0.1)
    recorded = critical_ratios(coarse.history, setting.curves) < 1
    assert (after.congested & recorded).sum() > 0.75 * (after.congested | recorded).sum()


def test_the_what_if_decides_at_the_sites_step(morning, rules):
    setting, stretch = morning
    autopilot = Autopilot(rules)
    result = what_if.summarise([what_if.try_signs(setting, lambda: autopilot, stretch, 0, MINUTE)])
    switched = [b.time for a, b in pairwise(autopilot.decisions) if b.message is not a.message]
    assert any(time % INTERVAL for time in switched)
    assert {decision.source for decision in autopilot.decisions if decision.time > stretch.start} == {"auto"}
    saved = {name: sign.vehicle_hours_saved.mean for name, sign in result.signs.items()}
    assert saved["curbwise"] > saved["threshold"] > 0
