import numpy as np
import pandas as pd
import pytest

from estimators.detectors.congestion import Basis
from estimators.detectors.fit_curves import fit_curve


def two_branches(jammed_share, n=4000):
    """Free traffic at 30 falling to 24 at a capacity of 400, and a congested branch between 4 and 17."""
    rng = np.random.default_rng(1)
    flow = rng.uniform(5, 400, n)
    speed = (30 - 6 * (flow / 400) ** 3) * rng.normal(1, 0.03, n)
    jammed = rng.random(n) < jammed_share
    flow[jammed], speed[jammed] = rng.uniform(220, 380, jammed.sum()), rng.uniform(4, 17, jammed.sum())
    return flow, speed, jammed


@pytest.mark.parametrize("jammed_share", [0.01, 0.1, 0.4])
def test_the_boundary_separates_the_branches(jammed_share):
    flow, speed, jammed = two_branches(jammed_share)
    curve = fit_curve(flow, speed)
    assert (curve.free_flow_speed, curve.capacity) == pytest.approx((30, 400), rel=0.02)
    assert ((curve.critical_ratio(flow, speed) < 1) == jammed).all()


def test_outliers_hardly_move_it():
    flow, speed, _ = two_branches(0.1)
    clean = fit_curve(flow, speed)
    flow[::40], speed[7::30] = 2550, 99
    dirty = fit_curve(flow, speed)
    for figure in ("free_flow_speed", "critical_speed", "capacity"):
        assert getattr(dirty, figure) == pytest.approx(getattr(clean, figure), rel=0.02)


def test_a_road_without_jams_gets_a_stated_share_of_its_free_speed():
    curve = fit_curve(*two_branches(0.001)[:2])
    assert curve.basis is Basis.NEVER_JAMMED
    assert curve.critical_speed == pytest.approx(0.7 * 30, rel=0.1)


def test_jams_that_are_brief_but_deep_and_recur_are_learned_from():
    flow, speed, _ = two_branches(0)
    flow[::450], speed[::450] = 330, 3
    assert fit_curve(flow, speed).basis is Basis.LEARNED


@pytest.mark.parametrize(("roadway", "free_flow_speed"), [("departures", 61), ("arrivals", 69)])
def test_on_a_real_freeway_it_lies_in_the_gap_that_the_plot_shows(data, roadway, free_flow_speed):
    rows = pd.read_csv(data / "i10/readings.csv").query("roadway == @roadway")
    curve = fit_curve(rows.flow.to_numpy(float), rows.speed.to_numpy())
    assert 42 < curve.critical_speed < 52
    assert curve.free_flow_speed == pytest.approx(free_flow_speed, abs=1.5)
