from zoneinfo import ZoneInfo

import numpy as np
import pytest

from estimators.domain.history import History
from estimators.domain.vocabulary import DAY, SpeedUnit
from simulators.replay.what_if import SIGNS, Trials, stretches, summarise

DARK = np.array([40, 90, 20, 160, 60, 10, 110.0])


def week(hours=24):
    """The logged sign loses 5 hours a day less than a dark one, and curbwise 12."""
    daily = np.zeros((41, len(SIGNS), 4, 7))
    daily[:, :, 0], daily[:, :, 3] = DARK - np.array([[5], [0], [8], [12]]), hours
    return Trials(
        0, daily, [np.array([10.0, 30, -20])] * len(SIGNS), np.ones((2, 4), bool), np.tile(np.arange(4 * hours), 7)
    )


def test_the_gain_over_the_logged_sign_is_paired_day_by_day():
    gain = summarise([week()]).vehicle_hours_saved_over_logged
    assert (gain.low, gain.mean, gain.high) == pytest.approx((7, 7, 7))


def test_reconstructing_a_week_again_does_not_narrow_its_intervals():
    what_if = summarise([week()] * 4)
    lost = what_if.signs["dark"].vehicle_hours_lost
    assert (what_if.days, lost.mean) == pytest.approx((7, DARK.mean()))
    assert lost.high - lost.low == pytest.approx(2 * 1.645 * DARK.std() / 7**0.5, rel=0.15)


def test_a_daytime_export_is_not_scaled_up_to_24_hours():
    what_if = summarise([week(hours=14)])
    assert (what_if.days, what_if.hours_a_day) == (7, 14)
    assert what_if.signs["dark"].vehicle_hours_lost.mean == pytest.approx(DARK.mean())


def test_each_week_is_warmed_up_on_the_half_day_before_it_which_does_not_count():
    ones = np.ones((8 * 96 + 1, 2))
    history = History(0, ZoneInfo("UTC"), SpeedUnit.MPH, ones, ones, 0 * ones)
    weeks = {(week.history.start, week.start, week.counted.sum()) for week, _ in stretches(history, DAY)}
    assert weeks == {(DAY // 2, DAY, 7 * 96), (8 * DAY - DAY // 2, 8 * DAY, 1)}


@pytest.mark.parametrize(("minutes", "days", "first_days"), [(1, 30, [0]), (1, 60, [0, 28]), (5, 30, [0, 14])])
def test_at_a_shorter_step_fewer_weeks_are_simulated(minutes, days, first_days):
    ones = np.ones((days * 96, 2))
    history = History(0, ZoneInfo("UTC"), SpeedUnit.MPH, ones, ones, 0 * ones)
    assert [week.start // DAY for week, _ in stretches(history, 0, minutes * 60)] == first_days
