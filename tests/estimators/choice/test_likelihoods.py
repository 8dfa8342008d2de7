"""The fast likelihoods against slow, obvious ones, and their derivatives against differences."""

import numpy as np
import pytest
from scipy import stats

from estimators.choice import RatioTest, Specification
from estimators.choice.design import Design
from estimators.choice.estimation import likelihood_of
from estimators.choice.structure import Structure
from tests.support import travellers
from tests.support.travellers import ACCESS_TRUTH, ATTITUDES_TRUTH, LOADINGS, PANEL, PANEL_TRUTH, THRESHOLDS

ANSWERS = {f"{name}{i}": (name, loading) for name in ("benefit", "concern") for i, loading in enumerate(LOADINGS)}
MEASUREMENT = {f"{column}_on_{name}": loading for column, (name, loading) in ANSWERS.items()}
MEASUREMENT |= {f"{column}_threshold_{k + 1}": cut for column in ANSWERS for k, cut in enumerate(THRESHOLDS)}
MEASUREMENT |= {f"{column}_{key}": value for column in ANSWERS for key, value in (("intercept", 0.2), ("sd", 0.9))}


def prepared(specification, frame, values):
    specification = Specification.of(specification)
    structure = Structure.of(specification)
    likelihood, point = (
        likelihood_of(structure, Design.observed(structure, specification, frame)),
        structure.vector(values),
    )
    if structure.indicators:
        likelihood.adapt(point)
    return likelihood, point


def differences(function, point):
    return np.array([function(point + step) - function(point - step) for step in 1e-6 * np.eye(len(point))]) / 2e-6


@pytest.mark.parametrize("nested", [False, True])
def test_closed_forms_with_weights_and_empty_nests(nested):
    frame = travellers.access_survey(300, 0)[2].assign(w=np.tile([0.5, 1.5], 150))
    specification = travellers.access_specification(nested, weight="w")
    specification["alternatives"]["bus"]["available"] = "not missing(bus_minutes)"
    frame.loc[frame.rail_minutes.isna() & (frame["mode"] != "bus"), "bus_minutes"] = np.nan
    likelihood, point = prepared(specification, frame, ACCESS_TRUTH)
    naive = travellers.access_probabilities(frame, ACCESS_TRUTH, nested)
    here = likelihood(point)
    assert here.value == pytest.approx(sum(frame.w[i] * np.log(naive.loc[i, m]) for i, m in frame["mode"].items()))
    assert here.gradient == pytest.approx(differences(lambda x: likelihood(x).value, point), rel=1e-5, abs=1e-5)
    np.testing.assert_allclose(-here.information, differences(lambda x: likelihood(x).gradient, point), 1e-5, 1e-4)


def grid(dimensions, points):
    nodes, weights = np.polynomial.hermite_e.hermegauss(points)
    places = np.indices([points] * dimensions).reshape(dimensions, -1)
    return nodes[places], (weights / weights.sum())[places].prod(axis=0)


@pytest.mark.parametrize("scale", [1.0, 1.7])
def test_an_unbalanced_panel_with_every_kind_of_taste(scale):
    frame, truth = travellers.panel_survey(25, 1), PANEL_TRUTH
    nests = {"nests": {"n": {"members": ["b", "c"]}}} if scale > 1 else {}
    likelihood, point = prepared(PANEL | nests | {"draws": 2000}, frame, truth | {"mu_n": scale})
    (time, cost, shared), weights = grid(3, 16)
    time, cost = truth["b_time"] + truth["b_time_sd"] * time, -np.exp(truth["b_cost"] + truth["b_cost_sd"] * cost)
    expected = 0
    for _, rows in frame.groupby("person"):
        joint = weights.copy()
        for row in rows.to_dict("records"):
            a, b, c = (
                np.exp(truth.get(f"asc_{m}", 0) + time * row[f"time_{m}"] + cost * row[f"cost_{m}"]) for m in "abc"
            )
            b, c = ((odds * np.exp(truth["s"] * shared)) ** scale for odds in (b, c * row["has_c"]))
            nest = (b + c) ** (1 / scale)
            joint *= {"a": a, "b": nest * b / (b + c), "c": nest * c / (b + c)}[row["choice"]] / (a + nest)
        expected += np.log(joint.sum())
    assert likelihood(point).value == pytest.approx(expected, abs=0.05)
    likelihood, _ = prepared(PANEL | nests, frame, truth | {"mu_n": scale})
    assert likelihood(point).gradient == pytest.approx(differences(lambda x: likelihood(x).value, point), abs=1e-5)


@pytest.mark.parametrize("scale", ["gaussian", "ordered", "ordered_probit"])
def test_two_attitudes_with_missing_answers(scale):
    frame, truth = travellers.attitudes_survey(20, 2, scale), ATTITUDES_TRUTH
    likelihood, point = prepared(travellers.attitudes_specification(scale), frame, truth | MEASUREMENT)
    normal, weights = grid(2, 70)
    cuts, below = [-np.inf, *THRESHOLDS, np.inf], (stats.logistic if scale == "ordered" else stats.norm).cdf
    expected = 0
    for row in frame.to_dict("records"):
        attitudes = {
            name: sum(truth.get(f"{name}_{key}", 0) * row[key] for key in ("degree", "young", "female"))
            + truth[f"{name}_sd"] * error
            for name, error in zip(("benefit", "concern"), normal, strict=True)
        }
        odds = {"neither": 1}
        for mode in ("own", "share"):
            steady = truth[f"asc_{mode}"] + truth["b_price"] * row[f"{mode}_price"]
            steady += truth["b_child"] * row["child"] * (mode == "own")
            odds[mode] = np.exp(steady + sum(truth[f"{mode}_{name}"] * value for name, value in attitudes.items()))
        joint = weights * odds[row["choice"]] / sum(odds.values())
        for column, (name, loading) in ANSWERS.items():
            answer, response = row[column], loading * attitudes[name]
            if answer != 9 and not np.isnan(answer):
                if scale == "gaussian":
                    joint *= stats.norm.pdf(answer, 0.2 + response, 0.9)
                else:
                    joint *= below(cuts[int(answer)] - response) - below(cuts[int(answer) - 1] - response)
        expected += np.log(joint.sum())
    assert likelihood(point).value == pytest.approx(expected, abs=0.005)
    assert likelihood(point).gradient == pytest.approx(differences(lambda x: likelihood(x).value, point), abs=1e-5)


@pytest.mark.parametrize("degrees", [1, 2, 5, 40])
@pytest.mark.parametrize("statistic", [0.3, 4, 60, 900])
def test_chi_squared_tails_match_scipy(statistic, degrees):
    assert RatioTest.of(statistic, degrees).p_value == pytest.approx(stats.chi2.sf(statistic, degrees), rel=1e-9, abs=0)
