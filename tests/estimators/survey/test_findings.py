import numpy as np
import pandas as pd
import pytest

from estimators.choice import ChoiceModel
from estimators.choice.results import Covariance
from estimators.errors import InputError
from estimators.survey import Design, Plan, analyse, evaluate, example_path, find_design, simulate_answers
from estimators.survey.answers import assumed_model, choice_data
from estimators.survey.findings import penalties
from tests.support.surveys import PLANTED


@pytest.fixture(scope="module")
def design():
    return find_design(Plan.load(example_path("transfers")), rounds=8)


def changed(design, **keys):
    return Design.from_frame(Plan.model_validate(design.plan.model_dump() | keys), design.to_frame())


def test_the_papers_shape_is_met(design):
    found = evaluate(design)
    assert (found.situations, found.blocks, found.level_imbalance, found.broken_rules) == (18, 3, 0, {})


def test_planted_penalties_come_back_within_their_intervals_nine_times_in_ten(design):
    runs = [analyse(design, simulate_answers(design, 300, seed), draws=40) for seed in range(20)]
    found = [run.penalties for run in runs]
    covered = np.array([[one[name].low < true < one[name].high for name, true in PLANTED.items()] for one in found])
    assert 0.82 < covered.mean() < 0.97
    assert covered.mean(axis=0).min() >= 0.75
    for name, true in PLANTED.items():
        assert np.mean([one[name].mean for one in found]) == pytest.approx(true, abs=0.4)
    assert np.mean([run.panel.values["transferring"] for run in runs]) == pytest.approx(1, abs=0.06)
    assert all(run.panel_test.p_value < 0.001 for run in runs)


def test_a_pilot_corrects_wrong_priors_and_so_improves_the_final_design(design):
    guesses = design.plan.model_dump()["priors"] | {
        "b_ride": -0.05,
        "one_transfer": -0.3,
        "two_transfers": -0.5,
        "b_walk": -0.5,
    }
    pilot = find_design(changed(design, priors=guesses).plan, rounds=3)
    truly = Design.from_frame(design.plan, pilot.to_frame())
    following = analyse(pilot, simulate_answers(truly, 150), draws=60).next_plan()
    assert abs(following.priors["b_ride"].mean + 0.2) < 3 * following.priors["b_ride"].sd < 0.1
    final = Design.from_frame(design.plan, find_design(following, rounds=3).to_frame())
    assert evaluate(final).d_error < evaluate(truly).d_error


def test_an_insignificant_change_of_sign_keeps_the_old_prior(design):
    answers = simulate_answers(changed(design, priors=design.plan.model_dump()["priors"] | {"b_stairs": 0}), 60)
    estimate = analyse(changed(design, error_components={}), answers).model.values["b_stairs"]
    against = -0.4 * np.sign(estimate)
    priors = design.plan.model_dump()["priors"] | {"b_stairs": against}
    findings = analyse(changed(design, error_components={}, priors=priors), answers)
    assert findings.doubtful == ["b_stairs"]
    assert findings.next_plan().priors["b_stairs"].mean == against


@pytest.mark.parametrize(
    ("formula", "bounded"),
    [("b_walk / b_ride", False), ("b_walk / -(2 * (b_ride))", False), ("b_ride / b_walk / 2", True)],
)
def test_a_divisor_that_may_be_zero_gives_no_interval(design, formula, bounded):
    spread = [[0.2**2, 0], [0, 0.01**2]]
    model = ChoiceModel(
        **dict(assumed_model(design.plan))
        | {"covariance": Covariance(names=("b_ride", "b_walk"), classical=spread, robust=spread)}
    )
    assert (penalties(changed(design, penalties={"p": formula}).plan, model)["p"].low is not None) == bounded


def test_cards_that_offer_two_of_the_three_routes_are_fitted_as_such(design):
    frame = pd.concat(
        [simulate_answers(design, 900).assign(choice="one", offered=pair) for pair in ("direct + one", "one+two")],
        ignore_index=True,
    )
    frame["choice"] = assumed_model(design.plan).simulate(choice_data(design, frame), seed=1)
    assert not (frame.choice[frame.offered == "one+two"] == "direct").any()
    found = analyse(design, frame, draws=40).penalties
    assert (found["one_transfer"].mean, found["two_transfers"].mean) == pytest.approx((10.9, 16.7), abs=1.2)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("b", 19, "one", ""), "row 1: situation is '19'"),
        (("b", 1, "three", ""), "row 1: choice is 'three'"),
        ((" A", 1, "two", ""), "row 1: this respondent has answered"),
        (("b", 1, "two", "direct+one"), "two was chosen but not offered"),
        (("", 1, "two", ""), "respondent is blank"),
    ],
)
def test_a_bad_answer_is_named(design, row, message):
    with pytest.raises(InputError, match=message):
        choice_data(
            design, pd.DataFrame([("a", 1, "one", ""), row], columns=["respondent", "situation", "choice", "offered"])
        )
