"""The planner and the fit, when staff have said what is coming."""

from dataclasses import replace

import numpy as np
import pytest

from controller.explanations.reasons import sentence
from controller.usecases.autopilot import Autopilot
from controller.usecases.fitting import fit_site
from controller.usecases.models import load_model, site_planner, site_rules
from estimators.domain.events import Event, Events
from estimators.domain.vocabulary import DAY, HOUR, INTERVAL, Message, Roadway
from simulators.airport.own_engine import Airport
from simulators.policies.rivals import rival
from simulators.scenario.description import Incident
from simulators.trial.record import Trial
from tests.support.fitted_airport import FITTED_DAYS, SCENARIO, decide

pytestmark = pytest.mark.xdist_group("planner")
WORKS_HOUR, WORKS_HOURS = 12, 4


@pytest.fixture(scope="module")
def rules(airport):
    return site_rules(airport.site(), load_model(airport.site()))


def with_works(days, closed_share, announced_share, seed=3):
    """A world with works on Departures each afternoon, and the calendar that speaks of them."""
    works = {"roadway": Roadway.DEPARTURES, "hour": WORKS_HOUR, "minutes": WORKS_HOURS * 60}
    incidents = tuple(Incident(day=day, closed_share=closed_share, **works) for day in range(days))
    trial = Trial(Airport(SCENARIO.model_copy(update={"incidents": incidents}), days, seed))
    starts = [trial.history.start + incident.day * DAY + WORKS_HOUR * HOUR for incident in incidents]
    cut = {"roadway": Roadway.DEPARTURES, "capacity_share": 1 - announced_share, "name": "Resurfacing"}
    return trial, Events(tuple(Event(start, start + WORKS_HOURS * HOUR, **cut) for start in starts))


def run_knowing(rules, trial, events):
    autopilot = Autopilot(rules)
    trial.run(lambda history: autopilot(replace(history, events=events)), trial.world.intervals)
    return autopilot.decisions


def test_it_acts_ahead_of_a_cut_names_it_and_saves_more_than_when_it_is_not_told(rules):
    (told, events), (untold, _) = with_works(6, 0.3, 0.25), with_works(6, 0.3, 0.25)
    decisions = run_knowing(rules, told, events)
    run_knowing(rules, untold, Events())
    assert told.lost_hours(4).sum() < 0.95 * untold.lost_hours(4).sum()
    named = [d for d in decisions if d.message.lit and "Resurfacing" in sentence(d.reason, SCENARIO.timezone)]
    assert any(min(decision.ratios) > 1 for decision in named)


@pytest.mark.parametrize(("true_cut", "announced"), [(0.4, 0.28), (0.3, 0.42)])
def test_readings_correct_the_size_of_a_cut(airport, true_cut, announced):
    trial, events = with_works(3, true_cut, announced)
    trial.run(rival("dark", trial.world, 0, 4), trial.world.intervals)
    history = replace(trial.history, events=events)
    planner = site_planner(airport.site(), load_model(airport.site()), INTERVAL)
    ahead = [planner.look_ahead(history.last(planner.lookback, e.start + 3 * HOUR)).losses[0].mean for e in events]
    assert np.mean(ahead, axis=0)[0] == pytest.approx(true_cut, abs=0.05)
    assert np.mean(ahead, axis=0)[-1] < 0.02


def test_it_does_not_relieve_one_roadway_into_works_that_are_about_to_start_on_the_other(rules, history):
    ends = range(history.start + FITTED_DAYS * DAY, history.start + (FITTED_DAYS + 3) * DAY, INTERVAL)
    early = (d for d in decide(history, rules, ends) if d.message is Message.USE_DEPARTURES and min(d.ratios) > 1)
    now = next(d.time for d in early if decide(history, rules, [d.time])[0].message.lit)
    works = Event(now + INTERVAL, now + 5 * HOUR, Roadway.DEPARTURES, capacity_share=0.1, name="Works")
    (told,) = decide(replace(history, events=Events((works,))), rules, [now])
    assert told.message is not Message.USE_DEPARTURES
    assert '"Works"' in sentence(told.reason, SCENARIO.timezone)


def test_an_entry_counts_from_when_it_was_made_until_it_was_withdrawn(rules, history):
    now = history.start + FITTED_DAYS * DAY + 13 * HOUR

    def decision(**known):
        crowd = Event(now, now + 2 * HOUR, Roadway.DEPARTURES, extra_vehicles=1500, name="Cruise ship", **known)
        return decide(replace(history, events=Events((crowd,))), rules, [now])[0]

    untold = decide(history, rules, [now])[0]
    assert not untold.message.lit
    assert decision(known_from=now + 1) == decision(known_until=now) == untold
    assert decision(known_from=now) == decision(known_until=now + 1)
    assert sentence(decision().reason, SCENARIO.timezone).startswith('With "Cruise ship", Departures is ')
    assert decision().message is Message.USE_ARRIVALS


def test_a_fit_does_not_take_known_works_for_the_usual(airport):
    trial, events = with_works(12, 0.35, 0.3)
    trial.run(rival("dark", trial.world, 0, 4), trial.world.intervals)
    model = fit_site(airport.site(), replace(trial.history, events=events), 0, lambda _: None, sample=False)
    usual, fitted = (each.dynamics.queues[0].parameters for each in (load_model(airport.site()), model))
    assert fitted.capacity == pytest.approx(usual.capacity, rel=0.05)
    assert fitted.loss_chance < 0.01
    assert not model.changes
