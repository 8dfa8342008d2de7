from dataclasses import replace
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from estimators.detectors.faults import LOOKBACK, Fault, find_faults, sound_history
from estimators.detectors.fit_curves import fit_curves
from estimators.domain.history import History
from estimators.domain.vocabulary import INTERVAL, SpeedUnit
from tests.benchmarks.detectors import doubted_shares, false_alarm_share, in_whole_numbers, real_histories

MIDNIGHT = 20_000 * 86_400
NIGHT, NOON = 7 * 96 + 12, 7 * 96 + 48
NAN = np.nan


def fortnight(first=0, readings=()):
    """Busy by day and nearly empty by night, with these readings on Departures from row `first` on."""
    rng = np.random.default_rng(3)
    hours = np.arange(14 * 96) % 96 / 4
    flow = rng.poisson(np.interp(hours, [0, 2, 4, 7, 20, 24], [30, 1, 1, 280, 280, 30])[:, None], (len(hours), 2))
    speed = np.where(flow > 0, rng.normal(24, 0.8, flow.shape).round(1), NAN)
    history = History(MIDNIGHT, ZoneInfo("UTC"), SpeedUnit.MPH, flow.astype(float), speed, np.zeros(flow.shape))
    for row, reading in enumerate(readings, first):
        history.flow[row, 0], history.speed[row, 0] = reading
    return history


CURVES = fit_curves(fortnight())


def verdicts(first, readings, curves=CURVES):
    return find_faults(fortnight(first, readings), curves)[first : first + len(readings) + 1, 0].tolist()


def test_ordinary_days_have_no_fault():
    assert not find_faults(fortnight(), CURVES).any()


@pytest.mark.parametrize(
    ("reading", "fault"),
    [
        ((NAN, NAN), Fault.SILENT),
        ((0, NAN), Fault.ZEROS),
        ((0, 0), Fault.ZEROS),
        ((2550, 24), Fault.IMPOSSIBLE),
        ((250, 99), Fault.IMPOSSIBLE),
        ((250, 0), Fault.IMPOSSIBLE),
    ],
)
def test_a_fault_at_noon_is_named_at_once_and_ends_with_the_next_good_reading(reading, fault):
    assert verdicts(NOON, [reading] * 5) == [fault] * 5 + [Fault.NONE]


def test_zeros_at_night_are_just_quiet():
    assert not any(verdicts(NIGHT - 4, [(0, NAN)] * 8))
    assert (sound_history(fortnight(NIGHT - 4, [(0, NAN)] * 8)).flow[NIGHT] >= 0).all()


def test_a_site_with_only_configured_speeds_doubts_a_sudden_zero():
    configured = tuple(curve.model_copy(update={"usual_flow": None}) for curve in CURVES)
    assert verdicts(NOON, [(0, NAN)], configured) == [Fault.ZEROS, Fault.NONE]
    assert not any(verdicts(NIGHT, [(0, NAN)] * 4, configured))


@pytest.mark.parametrize(
    ("reading", "patience"), [((250, 24), 3), ((300, 4), 3), ((30, 2), 3), ((12, 1), 3), ((4, 0), 23)]
)
def test_a_frozen_reading_is_believed_for_as_long_as_chance_explains_it(reading, patience):
    assert verdicts(NOON, [reading] * (patience + 2)) == [Fault.NONE] * patience + [Fault.FROZEN] * 2 + [Fault.NONE]


def busy(intervals):
    return np.random.default_rng(1).poisson(250, intervals)


def moving(intervals):
    return np.random.default_rng(2).normal(24, 0.8, intervals).round(1)


@pytest.mark.parametrize(("speed", "patience"), [(22.4, 3), (22, 3), (12.3, 3), (7.1, 5), (3.4, 11)])
def test_a_stuck_speed_is_a_fault_within_the_hour_unless_a_steady_queue_explains_it(speed, patience):
    found = verdicts(NOON, [(flow, speed) for flow in busy(patience + 2)])
    assert found == [Fault.NONE] * patience + [Fault.SPEED_STUCK] * 2 + [Fault.NONE]


def test_a_crawl_that_keeps_its_speed_while_its_flow_halves_is_stuck():
    assert verdicts(NOON, [(flow, 3.4) for flow in (300, 260, 190, 140)])[3] == Fault.SPEED_STUCK


def test_a_stuck_count_is_a_fault_within_the_hour_even_across_a_gap():
    readings = [(330, speed) for speed in moving(5)]
    assert verdicts(NOON, readings) == [Fault.NONE] * 3 + [Fault.FLOW_STUCK] * 2 + [Fault.NONE]
    assert verdicts(NIGHT, [(7, speed) for speed in moving(8)]).index(Fault.FLOW_STUCK) == 7
    assert verdicts(NOON, [*readings[:4], (NAN, NAN), readings[4]])[-3:-1] == [Fault.SILENT, Fault.FLOW_STUCK]


@pytest.mark.parametrize("step", [1, 0.5, 1 / 1.609344])
def test_a_detector_that_rounds_may_repeat_its_speed_for_three_hours_if_its_habits_are_unknown(step):
    history = fortnight(NOON, [(flow, 22.4) for flow in busy(13)])
    rounded = replace(history, speed=((history.speed / step).round() * step).round(1))
    unknown = tuple(curve.model_copy(update={"stuck_after": None}) for curve in CURVES)
    assert np.argwhere(find_faults(rounded, unknown)).tolist() == [[NOON + 11, 0], [NOON + 12, 0]]


@pytest.mark.parametrize(("scatter", "minutes"), [(0.3, 360), (1.2, 105), (4, 75)])
def test_the_less_a_roadway_repeats_a_whole_number_the_sooner_it_is_stuck(scatter, minutes):
    """These speeds repeat with a chance of 0.82, 0.23 and 0.07."""
    history = fortnight()
    speed = np.random.default_rng(4).normal(40, scatter, history.flow.shape).round()
    history = replace(history, speed=np.where(history.flow > 0, speed, NAN))
    curves = fit_curves(history)
    for stuck_at, patience in [(45, minutes), (15, max(minutes, 180))]:
        history.speed[NOON - 1 : NOON + 24, 0] = 39, *[stuck_at] * 24
        found = find_faults(history, curves)[NOON : NOON + 24, 0].tolist()
        assert 15 * (found.index(Fault.SPEED_STUCK) + 1) == patience


@pytest.mark.parametrize(("factor", "fault"), [(1.609, Fault.IN_KMH), (1 / 1.609, Fault.IN_MPH)])
def test_speeds_in_the_other_unit_are_a_fault_through_a_jam_and_until_they_are_put_right(factor, fault):
    jam = [19, 15, 9, *[5, 4, 6] * 3, 14, 20]
    history, wrong = fortnight(NOON, zip(busy(len(jam)), jam, strict=True)), slice(NIGHT + 8, NOON + 48)
    history.speed[wrong, 0] *= factor
    found = find_faults(history, CURVES)[:, 0]
    assert (found[wrong][3:] == fault).all()
    assert not found[wrong.stop + 4 :].any()
    assert np.isnan(sound_history(history).flow[wrong, 0]).all()


def test_neither_a_long_jam_nor_a_road_that_slows_by_degrees_is_taken_for_the_other_unit():
    assert not any(verdicts(NOON, list(zip(busy(20) + 50, moving(20) * 0.62, strict=True))))
    snow = [(120 + 3 * i, speed) for i, speed in enumerate([20.1, 17.6, *(moving(10) * 0.62)])]
    assert not any(verdicts(NOON, snow))


def plateau(intervals):
    """At about 0.7 of capacity: too busy to be light traffic, and too little for a queue."""
    return list(zip(busy(intervals) - 35, moving(intervals) * 0.62, strict=True))


@pytest.mark.parametrize("mixed", [[], [(220, 18)]])
def test_a_step_to_the_other_unit_in_busy_traffic_is_named_within_the_hour_and_through_a_jam(mixed):
    readings = [*mixed, *plateau(4), (290, 4.1), (300, 3.2)]
    assert verdicts(NOON, readings)[len(mixed) :] == [Fault.NONE] * 3 + [Fault.IN_MPH] * 3 + [Fault.NONE]


def test_a_roadway_whose_own_jams_settle_at_that_speed_is_believed():
    history = fortnight(NOON, plateau(8))
    for day in (2, 5):
        history.flow[NOON - 96 * day :][:8, 0], history.speed[NOON - 96 * day :][:8, 0] = np.transpose(plateau(8))
    assert not find_faults(history, fit_curves(sound_history(history))).any()


@pytest.mark.parametrize("stopped", [[(0, NAN)], [(0, 0)], [(4, 0)], [(25, 1), (31, 1), (22, 1), (22, 1)]])
def test_a_standstill_of_five_hours_is_not_a_fault(stopped):
    readings = [(240, 11), (90, 3), *stopped * (20 // len(stopped)), (150, 6)]
    assert not any(verdicts(NOON - 12, readings))
    assert np.isfinite(sound_history(fortnight(NOON - 12, readings)).flow).all()


@pytest.mark.parametrize(
    ("first", "reading", "intervals", "believed"),
    [(NOON, (0, NAN), 3, 0), (NIGHT, (0, NAN), 40, 0), (NOON, (0, 0), 5 * 96, 0), (NOON, (251, 24.05), 12, 1)],
)
def test_a_faulty_stretch_stays_out_of_fitting_from_its_start(first, reading, intervals, believed):
    history = fortnight(first - 1, [(5, 24), *[reading] * intervals])
    left_out = np.argwhere(np.isnan(sound_history(history).flow)).tolist()
    assert left_out == [[row, 0] for row in range(first + believed, first + intervals)]


stretch = st.tuples(
    st.tuples(st.sampled_from([0, NAN, 2, 30, 250, 9000]), st.sampled_from([NAN, 2, 3.4, 14.9, 22.4, 24, 37.3])),
    st.integers(1, 30),
)


@given(st.integers(96, 192), st.lists(stretch, min_size=1, max_size=4), st.booleans(), st.booleans())
def test_a_verdict_depends_only_on_the_lookback(first, stretches, knows_usual_flow, varies):
    curves = CURVES if knows_usual_flow else tuple(curve.model_copy(update={"usual_flow": None}) for curve in CURVES)
    readings = [(flow + i % 3 * varies, speed) for (flow, speed), length in stretches for i in range(length)]
    history = fortnight(first, readings)
    whole = find_faults(history, curves)
    for row in range(first, first + len(readings)):
        end = MIDNIGHT + (row + 1) * INTERVAL
        assert (find_faults(history.between(end - LOOKBACK, end), curves)[-1] == whole[row]).all()


def test_false_alarms_on_real_detectors_are_rare(data):
    histories = real_histories(data)
    for readings, doubted in doubted_shares(in_whole_numbers(histories["I-10, Phoenix"])):
        assert doubted < 0.005 * readings
    for history in histories.values():
        assert false_alarm_share(history)[0] < 0.005
        assert false_alarm_share(in_whole_numbers(history))[0] < 0.005
