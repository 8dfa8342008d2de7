"""The response model, on simulated and planted histories whose truth is known."""

from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from estimators.detectors.faults import sound_history
from estimators.detectors.fit_curves import fit_curves
from estimators.domain.vocabulary import DAY, Message
from estimators.response.baseline import unqueued
from estimators.response.fit import fit_response
from estimators.response.posterior import MessageResponse, Response, prior_response
from estimators.support.estimate import Estimate
from simulators.scenario.description import Scenario
from simulators.trial.rules import dark_sign
from tests.support.sign_histories import (
    early_controller,
    fitted,
    interstate,
    late_operator,
    plant,
    simulate,
    with_response,
)

AUTUMN = Scenario(first_day=date(2026, 10, 12))  # the clocks go back on day 20


def within(estimate, truth, half_widths=2):
    """Twice a 90% interval is over three standard deviations."""
    return abs(estimate.mean - truth) <= half_widths * (estimate.high - estimate.low) / 2


@pytest.fixture(scope="module")
def late():
    return simulate(AUTUMN, 42, 1)[1:]


@pytest.fixture(scope="module")
def dark():
    """Drivers ignore the sign, so its log can be rewritten."""
    return simulate(with_response(AUTUMN, 0, 0), 42, 2, early_controller)[1]


def moved(history, lit, rates):
    diverted = np.random.default_rng(0).binomial(history.flow.astype(int), lit * rates)
    return replace(history, flow=history.flow - diverted + diverted[:, ::-1], lit=lit)


def test_the_truth_is_recovered_under_a_late_operator(late):
    history, truths = late
    response = fitted(history)
    for found, truth, level in zip(response.messages, truths, AUTUMN.levels, strict=True):
        assert found.vehicles.mean == pytest.approx(truth, rel=0.2)
        assert within(found.vehicles, truth)
        assert within(found.rate, level.response)
        assert 0 < found.hours_lit <= found.hours_shown
        assert found.caveat(Message.USE_ARRIVALS) is None
    assert response.rate_draws.shape == (200, 24, 2)
    assert Response.model_validate_json(response.model_dump_json()).messages == response.messages


@pytest.mark.parametrize("flights", [True, False])
def test_the_truth_is_recovered_when_the_sign_is_lit_early_every_day(flights):
    _, history, truths = simulate(AUTUMN, 42, 3, early_controller, flights)
    for found, truth in zip(fitted(history).messages, truths, strict=True):
        assert found.vehicles.mean == pytest.approx(truth, rel=0.25)
        assert within(found.vehicles, truth)


@pytest.mark.parametrize("policy", [late_operator, early_controller])
def test_busy_days_that_light_the_sign_are_not_taken_for_a_response(policy):
    moody = with_response(AUTUMN, 0, 0).model_copy(update={"day_variation": 0.1})
    response = fitted(simulate(moody, 42, 4, policy)[1])
    assert all(found.vehicles.mean < 2 for found in response.messages)
    assert response.rate_draws.mean(axis=0).max() < 0.01, "at any hour, lit or not"


def test_gaps_and_faulty_detectors_do_not_move_the_estimate(late):
    history, truths = late
    flow, speed, rng = history.flow.copy(), history.speed.copy(), np.random.default_rng(0)
    flow[500:800] = speed[500:800] = np.nan
    flow[1000:1150, 1], speed[1000:1150, 1] = 0, np.nan
    flow[2000:2200, 0], speed[2000:2200, 0] = 180, 22
    flow[rng.random(flow.shape) < 0.01] *= 3
    flow[rng.random(flow.shape) < 0.03] = np.nan
    for found, truth in zip(fitted(replace(history, flow=flow, speed=speed)).messages, truths, strict=True):
        assert found.vehicles.mean == pytest.approx(truth, rel=0.25)
        assert found.hours_lit < 0.9 * found.hours_shown


def test_hourly_rates_follow_the_local_clock_and_partly_lit_intervals_count_by_their_share(dark):
    hour, rng = dark.hour_of_day, np.random.default_rng(1)
    lit = np.zeros_like(dark.lit)
    lit[:, 0] = np.isin(hour, (5, 6, 17, 18)) * rng.choice([0, 0.5], len(dark))
    response = fitted(moved(dark, lit, np.where(hour < 12, 0.3, 0.1)[:, None]))
    rates = response.rate_draws[..., 0]
    assert rates[:, [5, 6]].mean() == pytest.approx(0.3, abs=0.03)
    assert within(Estimate.of(rates[:, [17, 18]].mean(axis=1)), 0.1)
    assert rates[:, 7].mean() > rates[:, 19].mean() + 0.04, "an unlit hour borrows from its neighbours"
    assert rates[:, 23].std() > 2 * rates[:, 5].std()
    assert response.messages[1].is_prior


def test_a_sign_lit_strictly_by_the_clock_admits_that_it_teaches_little(dark):
    lit = np.zeros_like(dark.lit)
    lit[:, 0] = np.isin(dark.hour_of_day, (10, 11))
    found = fitted(replace(dark, lit=lit)).messages[0]
    assert found.rate.high - found.rate.low > 0.1
    assert "leans on the prior" in found.caveat(Message.USE_ARRIVALS)


@pytest.mark.parametrize("rates", [(0, 0), (0.08, 0.04)])
def test_a_response_planted_in_real_traffic_is_found_and_none_is_invented(data, rates):
    history, truths = plant(interstate(data, shift_hours=8), rates, seed=0)
    for found, truth in zip(fitted(history).messages, truths, strict=True):
        assert within(found.vehicles, truth)
        assert (found.vehicles.low > 0) == (truth > 0)


def test_a_jams_vehicles_are_spread_back_to_when_they_came():
    flow, queued = np.array([50, 100, 100, 100, 40.0]), np.array([0, 1, 1, 1, 0], bool)
    assert unqueued(flow, queued, np.array([9, 3, 2, 1, 9.0])).tolist() == [50, 150, 100, 50, 40]


def test_the_prior_is_centred_on_the_published_rates_and_allows_no_response(dark):
    for found, published in zip(prior_response(dark).messages, (0.073, 0.03), strict=True):
        assert found.rate.mean == pytest.approx(published, abs=0.004)
        assert found.rate.low == 0
        assert found.rate.high > 2 * published


def test_history_that_teaches_nothing_gives_the_prior(late):
    history = late[0]
    curves = fit_curves(sound_history(history))
    never_together = history.without(np.arange(len(history))[:, None] % 2 == [0, 1])
    always_lit = replace(history, lit=np.ones_like(history.lit) * [1, 0])
    for useless, known in [
        (history, (curves[0], None)),
        (history, (None, None)),
        (history.between(history.start, history.start + DAY), curves),
        (history.without(np.array([False, True])), curves),
        (never_together, curves),
        (always_lit, curves),
    ]:
        assert all(found.is_prior for found in fit_response(useless, known).messages)
    assert "nothing has been learned" in fit_response(always_lit, curves).messages[0].caveat(Message.USE_ARRIVALS)


def test_without_sign_history_nothing_is_sampled(monkeypatch):
    monkeypatch.delattr("estimators.response.fit.draw_hourly_rates")
    assert fitted(simulate(Scenario(), 4, 0, lambda *_: dark_sign)[1]).messages[0].is_prior


@pytest.mark.parametrize(
    ("mean", "spread", "ignored"), [(0, 0.01, True), (0.015, 0.009, True), (0.03, 0.03, False), (0.02, 0.003, False)]
)
def test_only_evidence_of_no_response_stops_a_message(mean, spread, ignored):
    hourly = np.random.default_rng(0).normal(mean, spread, (2000, 1)) * np.ones(24)
    found = MessageResponse.of(hourly, np.full(24, 1 / 24), 300 * hourly[:, 0], hours_shown=20, hours_lit=20)
    assert found.is_ignored(Message.USE_ARRIVALS) is ignored
