"""Telling traffic that has stopped dead from a lull."""

import numpy as np
import pytest

from estimators.domain.steps import Steps
from estimators.domain.vocabulary import INTERVAL, MINUTE


def stopped(counts, seconds=MINUTE):
    """After each step."""
    flow = np.column_stack([counts, counts]).astype(float)
    steps = Steps(0, seconds, flow, flow, flow)
    return [steps.between(0, end).has_stopped_dead(0) for end in (steps.times + seconds).tolist()]


@pytest.mark.parametrize(("a_minute", "minutes"), [(20, 2), (8, 2), (6, 3), (2, 8)])
def test_the_busier_the_roadway_the_sooner_a_stop_is_known(a_minute, minutes):
    assert stopped([a_minute] * 30 + [0] * 14)[30:] == [False] * (minutes - 1) + [True] * (15 - minutes)


def test_a_stray_vehicle_or_a_lost_minute_does_not_end_a_stop_but_traffic_does():
    assert stopped([12] * 30 + [0, 0, 1, np.nan, 0, 11])[31:] == [True] * 4 + [False]


def test_lost_minutes_are_no_stop():
    assert not any(stopped([12] * 30 + [np.nan, np.nan, 0, 12]))


def test_one_empty_step_of_5_minutes_is_a_stop_and_15_minutes_need_no_such_check():
    assert stopped([60] * 6 + [0], 5 * MINUTE)[-1]
    assert not any(stopped([180] * 6 + [0], INTERVAL))


@pytest.mark.parametrize("a_minute", [0.2, 1, 2, 4, 8, 15])
def test_a_day_of_traffic_in_bunches_never_stops_dead(a_minute):
    rng = np.random.default_rng(0)
    bunches = rng.poisson(a_minute / 1.5, 1440)
    assert not any(stopped(bunches + rng.binomial(bunches, 0.5)))
