import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from estimators.choice import fit
from estimators.errors import InputError
from estimators.survey import Design, Plan, evaluate, example_path, find_design, simulate_answers
from estimators.survey.answers import choice_data, specification
from estimators.survey.blocks import assign_blocks
from estimators.survey.efficiency import respondents_needed, s_estimates
from tests.support.surveys import huber_zwerina_design, huber_zwerina_plan


def reference(*arguments, **keys):
    return evaluate(Design.from_frame(huber_zwerina_plan(*arguments, **keys), huber_zwerina_design()))


def pair_plan(**keys):
    utility = {"b_time": "time", "b_cost": "cost"}
    plan = {
        "situations": 6,
        "attributes": {"time": {"levels": [10, 20, 30]}, "cost": {"levels": [1, 2, 4]}},
        "alternatives": {"a": {"utility": utility}, "b": {"utility": utility}},
        "priors": {"b_time": -0.05, "b_cost": -0.4},
    }
    return Plan.model_validate(plan | keys)


def given_design(plan, *rows):
    return Design.from_frame(plan, pd.DataFrame(rows, columns=["a_time", "a_cost", "b_time", "b_cost"]))


@pytest.mark.parametrize(
    ("strength", "dummy", "expected"), [(0, False, 0.192450), (0, True, 0.577350), (0.75, False, 0.305412)]
)
def test_huber_and_zwerinas_design_has_its_published_d_errors(strength, dummy, expected):
    found = reference(strength, dummy)
    assert found.d_error == pytest.approx(expected, abs=5e-7)
    assert found.level_imbalance == 0
    assert (found.utility_balance == pytest.approx(1)) == (strength == 0)


def test_the_s_estimate_agrees_with_spdesign_and_gives_the_papers_respondents():
    covariance = np.array([[0.0216545065, 0.0124575011], [0.0124575011, 0.0195733877]])
    assert s_estimates(covariance, np.array([0.2, -0.1])).max() == pytest.approx(7.51931, abs=5e-6)
    assert (respondents_needed(24.60, 3), respondents_needed(25.43, 3)) == (75, 78)
    assert reference().respondents is None


@pytest.mark.parametrize("seed", range(3))
def test_the_search_beats_the_reference_d_error(seed):
    found = evaluate(find_design(huber_zwerina_plan(1), seed))
    assert found.d_error <= 0.2989
    assert (found.level_imbalance, found.dominated) == (0, ())


def test_constants_are_dropped_after_inverting():
    utility = {"b_time": "time", "b_cost": "cost"}
    keys = {
        "alternatives": {"a": {"utility": {"asc": "1"} | utility}, "b": {"utility": utility}},
        "priors": {"asc": 0.3, "b_time": -0.05, "b_cost": -0.4},
    }
    rows = [(10, 4, 30, 1), (10, 2, 20, 1), (30, 1, 20, 4), (20, 4, 30, 2)]
    x = np.array([(1, a - c, b - d) for a, b, c, d in rows])
    p = 1 / (1 + np.exp(-x @ [0.3, -0.05, -0.4]))
    covariance = np.linalg.inv(x.T * p * (1 - p) @ x)
    found = evaluate(given_design(pair_plan(**keys), *rows))
    assert found.d_error == pytest.approx(np.linalg.det(covariance[1:, 1:]) ** (1 / 2))
    found = evaluate(given_design(pair_plan(**keys, penalties={"a": "asc / b_time"}), *rows))
    assert found.d_error == pytest.approx(np.linalg.det(covariance) ** (1 / 3))


def test_the_bayesian_d_error_is_the_mean_over_the_priors():
    rows = [(10, 4, 30, 1), (10, 2, 20, 1), (30, 1, 20, 4)]
    grid = np.linspace(-0.8, 0, 41)[1::2]
    errors = [evaluate(given_design(pair_plan(priors={"b_time": -0.05, "b_cost": b}), *rows)).d_error for b in grid]
    plan = pair_plan(priors={"b_time": -0.05, "b_cost": {"low": -0.8, "high": 0}})
    assert evaluate(given_design(plan, *rows)).bayesian_d_error == pytest.approx(np.mean(errors), rel=1e-3)


def test_a_bayesian_design_does_better_where_the_priors_are_uncertain():
    keys = {
        "level_balance": False,
        "attributes": {"time": {"levels": [10, 20, 40, 80]}, "cost": {"levels": [1, 2, 5, 12]}},
    }
    wide = pair_plan(priors={"b_time": {"mean": -0.05, "sd": 0.025}, "b_cost": {"mean": -0.4, "sd": 0.2}}, **keys)
    local = Design.from_frame(wide, find_design(pair_plan(**keys), rounds=10).to_frame())
    assert evaluate(find_design(wide, rounds=10)).bayesian_d_error < 0.8 * evaluate(local).bayesian_d_error


def test_dominance_is_found_unless_a_prior_leaves_it_open():
    rows = [(10, 1, 20, 2), (10, 2, 20, 1), (20, 2, 20, 2), (30, 4, 10, 4)]
    assert evaluate(given_design(pair_plan(), *rows)).dominated == (1, 3, 4)
    assert evaluate(given_design(pair_plan(priors={"b_time": -0.05, "b_cost": 0}), *rows)).dominated == (3, 4)


@settings(max_examples=12)
@given(st.integers(2, 4), st.integers(1, 3), st.sampled_from([0.8, 1]), st.integers(0, 99))
def test_every_design_keeps_the_plans_rules(each, blocks, most, seed):
    rule = "a_time + 5 * a_cost <= 45 and b_time + b_cost != 11"
    plan = pair_plan(situations=each * blocks + blocks, blocks=blocks, max_probability=most, constraints=[rule])
    frame = find_design(plan, seed, rounds=2).to_frame()
    assert len(frame.query(rule)) == plan.situations
    assert ((frame.a_time - frame.b_time) * (frame.a_cost - frame.b_cost) < 0).all()
    assert frame.eval("abs(0.05 * (a_time - b_time) + 0.4 * (a_cost - b_cost))").max() < np.log(
        most / (1.000001 - most)
    )
    assert frame.block.value_counts().tolist() == [each + 1] * blocks


def test_rules_that_chance_almost_never_keeps_are_still_met():
    names = [f"x{n}" for n in range(8)]
    utility = {f"b_{name}": name for name in names}
    plan = pair_plan(
        situations=12,
        attributes={name: {"levels": list(range(6))} for name in names},
        alternatives={"a": {"utility": utility}, "b": {"utility": utility}},
        priors=dict.fromkeys(utility, -0.1),
        constraints=[f"a_{name} + b_{name} == 5" for name in names],
    )
    found = evaluate(find_design(plan, rounds=0))
    assert found.broken_rules == {}
    assert found.level_imbalance == 0


def test_blocks_are_perfectly_balanced_where_they_can_be():
    design = Design.from_frame(huber_zwerina_plan(blocks=3), huber_zwerina_design())
    blocks = assign_blocks(design.plan, design.levels, np.random.default_rng(0))
    assert (huber_zwerina_design().groupby(blocks).nunique() == 3).all(axis=None)


def test_predicted_standard_errors_are_those_that_a_fit_finds():
    design = find_design(Plan.load(example_path("other-level")), rounds=0)
    predicted = evaluate(design, mixed=True).mixed.parameters
    model = fit(specification(design.plan, True, 100), choice_data(design, simulate_answers(design, 3000, seed=5)))
    for name, found in model.parameters.items():
        assert found.std_error == pytest.approx(predicted[name].std_error / 1500**0.5, rel=0.1), name


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"constraints": ["a_time > 30"]}, "Loosen one of these: a_time > 30"),
        ({"constraints": ["a_cost == b_cost"], "allow_dominated": True}, "No design can estimate b_cost"),
        ({"situations": 1}, "no design was found for b_time, b_cost"),
        ({"priors": {"b_time": -500, "b_cost": -0.4}}, "nearly every choice is certain"),
    ],
)
def test_an_impossible_plan_is_explained(keys, message):
    with pytest.raises(InputError, match=message):
        find_design(pair_plan(**keys), rounds=1)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"blocks": 4}, "6 situations cannot be split into 4"),
        ({"priors": {"b_time": -1}}, "b_cost has none"),
        ({"priors": {"b_time": -1, "b_cost": {"sd": 1}}}, "mean and sd"),
        ({"constraints": ["a_tim > 3"]}, "Did you mean 'a_time'"),
        ({"constraints": ["a_time == 'long'"]}, "not with words"),
        ({"attributes": {"time": {"levels": [1, 2]}, "cost": {}}}, "cost has no levels"),
        ({"penalties": {"x": "b_cost / b_tim"}}, "Did you mean 'b_time'"),
    ],
)
def test_a_mistake_in_a_plan_is_named(keys, message):
    with pytest.raises(ValidationError, match=message):
        pair_plan(**keys)
