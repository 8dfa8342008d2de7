"""A minute's speed is a few drivers' whim, but a jam must show at once."""

import numpy as np

from estimators.domain.steps import Steps


def minutes(flow, speed):
    flow, speed = (np.column_stack([each, each]).astype(float) for each in (flow, speed))
    return Steps(0, 60, flow, speed, 0 * flow)


def test_a_few_slow_drivers_seldom_make_a_light_roadway_look_a_sixth_slower():
    rng = np.random.default_rng(0)
    flow = rng.poisson(4, 3000)
    steps = minutes(flow, np.where(flow > 0, 32 * rng.lognormal(0, 0.13, len(flow)), np.nan))
    speeds = np.array([steps.between(0, end * 60).present_speed(0) for end in range(15, len(flow))])
    assert (speeds < 32 * 5 / 6).mean() < 0.003


def test_a_jam_shows_in_its_second_minute_however_light_the_traffic():
    assert minutes([4] * 15, [32] * 14 + [12]).present_speed(0) == 32
    assert minutes([4] * 15, [32] * 13 + [12, 12]).present_speed(0) == 12
