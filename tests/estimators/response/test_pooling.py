"""The directly drawn posterior, against PyMC and against quadrature."""

import numpy as np
import pytest
from scipy import stats

from estimators.domain.vocabulary import Roadway
from estimators.response import posterior
from estimators.response.likelihood import Likelihood
from estimators.response.pooling import draw_hourly_rates
from estimators.response.sampling import compile_model, pm, sample

HOURS = [6, 14, 15]
MIX = np.bincount(HOURS, minlength=24) / 3
LOAD = np.interp(np.arange(24), [4, 15], [0.1, 1], period=24)


def drawn(seen, errors, load=LOAD):
    precision, score = (np.bincount(HOURS, values / errors**2, 24) for values in (1, seen))
    return draw_hourly_rates(Likelihood(np.diag(precision), score), MIX, load, Roadway.DEPARTURES)


def test_the_draws_match_pymc_on_the_full_model():
    with pm.Model() as model:
        seen, errors = pm.Data("seen", np.ones(3), shape=3), pm.Data("errors", np.ones(3), shape=3)
        overall = 0.073 + 0.05 * pm.Normal("overall")
        pattern = pm.math.dot(posterior.hourly_patterns(MIX), pm.Normal("pattern", shape=24))
        rates = pm.Deterministic("rates", overall * (1 + pm.Gamma("variation", 4, 4 / 0.3) * pattern))
        pm.Normal("measured", rates[HOURS], errors, observed=seen)
    compiled = compile_model(model)
    for seen, errors in np.array([[[0.11, 0.05, 0.08], [0.02, 0.02, 0.03]], [[0.01, -0.02, 0], [0.02, 0.03, 0.04]]]):
        ours, theirs = drawn(seen, errors, 0 * LOAD), sample(compiled, "PyMC", seen=seen, errors=errors)[0]["rates"]
        gaps = np.quantile(ours, (0.05, 0.5, 0.95), axis=0) - np.quantile(theirs, (0.05, 0.5, 0.95), axis=0)
        assert np.abs(gaps / theirs.std(axis=0)).max() < 0.15


def test_the_draws_match_quadrature_of_the_full_model():
    seen, errors = np.array([0.11, 0.05, 0.08]), np.array([0.005, 0.01, 0.03])
    draws, patterns = drawn(seen, errors), posterior.hourly_patterns(MIX)
    grid = np.meshgrid(np.linspace(0, 0.2, 200), np.linspace(0.005, 1.5, 150), [0, 5])
    overall, variation, slope = (axis.ravel() for axis in grid)
    by_load = slope[:, None, None] ** 2 * np.outer(LOAD - MIX @ LOAD, LOAD[HOURS] - MIX @ LOAD)
    strays = (overall * variation)[:, None, None] ** 2 * (patterns @ patterns[HOURS].T + by_load)
    covariance, surprise = strays[:, HOURS] + np.diag(errors**2), (seen - overall[:, None])[..., None]
    solved = np.linalg.solve(covariance, surprise)
    weight = np.exp(-(surprise * solved).sum(axis=(1, 2)) / 2) / np.sqrt(np.linalg.det(covariance))
    weight *= stats.norm.pdf(overall, 0.073, 0.05) * stats.gamma.pdf(variation, 4, scale=0.3 / 4)
    means = np.average(overall[:, None] + (strays @ solved)[..., 0], axis=0, weights=weight)
    assert draws.mean(axis=0) == pytest.approx(means, abs=0.0015)
    assert (draws @ MIX).std() == pytest.approx(np.sqrt(np.cov(overall, aweights=weight)), rel=0.05)


@pytest.mark.parametrize("rate", [0, 0.07, 0.6])
def test_the_grid_resolves_very_sharp_evidence_wherever_it_lies(rate):
    overall = drawn(np.full(3, rate), np.full(3, 0.0003)) @ MIX
    assert overall.mean() == pytest.approx(rate, abs=0.00005)
    assert overall.std() == pytest.approx(0.0003 / np.sqrt(3), rel=0.05)


@pytest.mark.parametrize("slope", [-0.08, 0, 0.08])
def test_the_interval_holds_where_rates_follow_the_load_and_busy_hours_are_hardly_measured(slope):
    rates = 0.08 + slope * (LOAD[HOURS] - 0.5)
    overall = drawn(rates, np.array([0.004, 0.04, 0.04])) @ MIX
    assert np.quantile(overall, 0.05) < rates.mean() < np.quantile(overall, 0.95)
    assert overall.mean() == pytest.approx(rates.mean(), rel=0.3 if slope else 0.02)
