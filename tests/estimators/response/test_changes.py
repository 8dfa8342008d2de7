"""Obedience that drifts and steps."""

from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest

from estimators.domain.events import Event, Events
from estimators.domain.vocabulary import DAY, DIVERSIONS, LATEST, Message, Roadway
from estimators.response.baseline import Baseline
from estimators.response.changes import drift, find_steps
from estimators.response.likelihood import Likelihood
from estimators.response.posterior import KEPT_DRAWS, Change, Response, prior_response
from estimators.support.estimate import Estimate
from simulators.scenario.description import Scenario
from tests.support.sign_histories import fitted, simulate

SCENARIO = Scenario()


def measured(rates, error=0.015, seed=0):
    """A day for each rate, the last of them yesterday."""
    seen = rates + np.random.default_rng(seed).normal(0, error, len(rates))
    return Likelihood(np.eye(len(seen)) / error**2, seen / error**2), np.arange(len(seen), 0, -1.0)


@pytest.mark.parametrize(
    ("rates", "days", "steps"),
    [
        ([0.07], [1], []),
        ([0, 0.08], [60, 3], [60]),
        ([0.08, 0, 0.08], [40, 14, 30], [40, 54]),
        ([0.07, 0.5], [60, 1], []),
        ([0.07, 0.5, 0.07], [60, 1, 2], []),
    ],
    ids=["one day", "mended", "broken for a fortnight", "one odd day, the last", "one odd day"],
)
def test_a_lasting_step_is_found_on_its_day(rates, days, steps):
    assert find_steps(*measured(np.repeat(rates, days)), spread=0.05) == steps


def test_steady_drivers_are_seldom_said_to_change():
    assert sum(bool(find_steps(*measured(np.full(90, 0.07), seed=seed), spread=0.05)) for seed in range(100)) <= 1


def test_fading_agrees_with_a_kalman_filter():
    daily, ages = measured(np.linspace(0.06, 0.09, 200))
    today = daily.allowing(drift(ages, 0.09)).of(np.ones((200, 1)))
    mean, variance, a_day = 0, 1e4, drift(np.ones(1), 0.09).item()
    for seen in daily.score * 0.015**2:
        gain = variance / (variance + 0.015**2)
        mean, variance = mean + gain * (seen - mean), (1 - gain) * variance + a_day
    assert (today.best(0, 100).item(), 1 / today.information.item()) == pytest.approx((mean, variance))
    assert mean > 0.083, "the plain mean is 0.075"


def test_a_mended_sign_is_found_within_a_week_and_said():
    trial, history, truths = simulate(SCENARIO, 35, 1, heeding=lambda day: day >= 28)
    response = fitted(history)
    for found, message, level, truth in zip(response.messages, DIVERSIONS, SCENARIO.levels, truths, strict=True):
        (change,) = found.changes
        assert abs(change.at.timestamp() - history.start - 28.5 * DAY) < 2 * DAY
        assert change.rate_before.high < 0.015
        assert found.rate.mean == pytest.approx(level.response, rel=0.3)
        assert found.vehicles.mean == pytest.approx(truth, abs=1.5), "over the whole history"
        assert not found.is_ignored(message)
        assert f"{message.label} changed around {change.at:%Y-%m-%d}: it rose from" in found.document(message)["note"]
    assert Response.model_validate_json(response.model_dump_json()).messages == response.messages

    shares = response.at_todays_rates(history).lit * response.rate_draws.mean(axis=0)[history.hour_of_day]
    diverted = (shares * [outcome.demand for outcome in trial.outcomes]).sum(axis=0)
    assert diverted / history.lit.sum(axis=0) == pytest.approx(truths, abs=1.5)


def test_drivers_who_stop_obeying_are_found_out():
    found = fitted(simulate(SCENARIO, 42, 2, heeding=lambda day: day < 28)[1]).messages[0]
    assert found.changes[-1].rate_before.mean == pytest.approx(0.08, rel=0.2)
    assert found.is_ignored(Message.USE_ARRIVALS)
    assert "it fell from" in found.caveat(Message.USE_ARRIVALS)


def test_the_baseline_follows_a_lasting_change_of_demand_only_while_the_calendar_has_it():
    """Otherwise the new peak would be a surprise each day, just when the sign is lit for it."""
    history = simulate(SCENARIO, 14, 1, flights=False)[1]
    begins = history.start + 7 * DAY
    later, evening = history.times >= begins, history.hour_of_day >= 21
    flow = history.flow[:, 0] + 0.3 * history.flow[:, 1] * later  # pick-ups move to Departures
    told = Event(begins, LATEST, Roadway.DEPARTURES, demand_share=1.2)

    def missed(*events):
        expected = Baseline.of(replace(history, events=Events(events))).expected(flow)
        return (flow - expected)[later & evening].mean() / flow[later & evening].mean()

    assert abs(missed(told)) < 0.03
    assert missed() == missed(replace(told, known_until=begins)) > 0.2


@pytest.mark.parametrize("stray", [0, 0.02])
def test_diversions_before_a_fall_are_kept_even_if_no_draw_has_anybody_obey_now(stray):
    history = simulate(SCENARIO, 2, 1)[1]
    history.lit[:, 0], draws = 1, np.zeros((KEPT_DRAWS, 24))
    draws[0, 6] = stray
    fall = Change(at=datetime.fromtimestamp(history.start + DAY, UTC), rate_before=Estimate.of(np.full(2, 0.08)))
    obeyed, other = prior_response(history).messages
    response = Response(messages=(obeyed.model_copy(update={"rate_draws": draws, "changes": (fall,)}), other))
    shares = response.at_todays_rates(history).lit * response.rate_draws.mean(axis=0)[history.hour_of_day]
    assert shares[:, 0] == pytest.approx(np.repeat([0.08, 0], 96), abs=0.0003)
