import numpy as np
import pytest

from estimators.detectors.combining import combine
from estimators.detectors.samples import Samples, describe_lanes, on_grid
from estimators.domain.vocabulary import DAY, HOUR, SpeedUnit

T = 1_780_000_200 // 900 * 900


def combined(samples, step=900, closed=(), **options):
    samples = samples if isinstance(samples, Samples) else Samples.from_rows(samples)
    lanes = describe_lanes(samples, samples.lane.max() + 1)
    lanes = [lane._replace(closed=i in closed) for i, lane in enumerate(lanes)]
    return combine(samples, lanes, step, SpeedUnit.MPH, **options)


def steady(counts, minutes=60, keep=lambda lane, minute: True):
    return [(k, T + 60 * m, 60, n, 20) for m in range(minutes) for k, n in enumerate(counts) if keep(k, m)]


def traffic(rng, lanes, seconds, days=7):
    start = np.repeat(np.arange(T, T + days * DAY, seconds), lanes)
    lane = np.resize(np.arange(lanes), len(start))
    per_minute = (7 + 3 * np.sin(start / DAY * 2 * np.pi)) * (1 + lane / lanes) * 3 / lanes
    count = rng.poisson(per_minute * seconds / 60).astype(float)
    return Samples(lane, start, np.full(len(start), seconds), count, rng.uniform(15, 25, len(start)))


def flows(result):
    return [None if np.isnan(flow) else flow for flow in result.flow]


def test_lanes_are_summed_and_their_speeds_weighted_by_vehicles():
    result = combined([(0, T, 900, 90, 6), (1, T, 900, 110, 8), (2, T, 900, 120, 22)])
    assert (flows(result), result.speed[0]) == ([320], pytest.approx((540 + 880 + 2640) / 320))


@pytest.mark.parametrize("step", [60, 300, 900])
def test_any_step_keeps_every_vehicle(step):
    samples = traffic(np.random.default_rng(1), 3, 20, days=1)
    assert flows(combined(samples, step)) == np.bincount((samples.start - T) // step, samples.count).tolist()


@pytest.mark.parametrize(("lanes", "seconds"), [(1, 60), (3, 60), (8, 60), (2, 20)])
def test_ordinary_loss_costs_few_intervals_and_little_accuracy(lanes, seconds):
    rng = np.random.default_rng(lanes)
    samples = traffic(rng, lanes, seconds)
    lost = rng.random((7 * 1440, lanes)) < 0.01
    error = combined(samples.only(~lost[(samples.start - T) // 60, samples.lane])).flow / combined(samples).flow - 1
    assert (np.abs(error) <= 0.05).mean() >= 0.99
    assert abs(np.nanmean(error)) < 0.001


@pytest.mark.parametrize(("lost", "flow"), [(3, 300), (4, None), (14, None)])
def test_more_than_a_fifth_missing_is_a_gap(lost, flow):
    assert flows(combined(steady([12, 8], 45, lambda _, m: not 15 <= m < 15 + lost))) == [300, flow, 300]


@pytest.mark.parametrize(("counts", "after"), [([10, 10, 3], 345), ([10, 10, 8], None)])
def test_a_dead_lane_is_estimated_only_if_it_is_a_small_one(counts, after):
    result = combined(steady(counts, keep=lambda lane, m: lane < 2 or m < 30))
    assert flows(result)[2:] == [pytest.approx(after, abs=1) if after else None] * 2
    assert result.silent[:, 2].tolist() == [False, False, True, True]


def test_the_silence_of_a_closed_lane_is_no_loss():
    assert flows(combined(steady([10, 8], keep=lambda k, m: k == 0 or m < 30), closed=[1])) == [270, 270, 150, 150]


def test_an_added_lane_counts_from_then_on_but_a_stray_one_is_not_missed():
    assert flows(combined(steady([10, 8], keep=lambda k, m: k == 0 or m >= 30))) == [150, 150, 270, 270]
    assert flows(combined(steady([10, 8], keep=lambda k, m: k == 0 or m == 20))) == [150, 158, 150, 150]


def test_an_old_stray_sample_does_not_make_a_late_start_pass_for_a_quiet_road():
    assert flows(combined([(1, T - DAY, 60, 5, 20), *steady([10], 30, lambda _, m: m >= 7)])) == [None, None, 150]


@pytest.mark.parametrize("code", [-1, 255, 65535, np.nan])
def test_an_error_code_in_one_lane_is_loss(code):
    rows = steady([10, 8], 15)
    rows[7] = (*rows[7][:3], code, 3)
    result = combined(rows)
    assert (flows(result), result.speed[0], np.flatnonzero(result.bad_count).tolist()) == ([270], 20, [7])


def test_a_detector_across_several_lanes_may_count_more_than_one_lane_could():
    assert flows(combined(steady([100, 3], 15))) == [1545]


@pytest.mark.parametrize(("speeds", "speed"), [((30, 0), 30), ((30, -1), 30), ((30, 255), 30), ((0, 0), 0)])
def test_an_impossible_speed_in_one_lane_is_left_out(speeds, speed):
    result = combined([(lane, T, 900, 10, value) for lane, value in enumerate(speeds)])
    assert (flows(result), result.speed[0], result.bad_speed.tolist()) == ([20], speed, [False, speed > 0])


@pytest.mark.parametrize(("seconds", "phase"), [(60, 30), (60, 20), (120, 0), (45, 11)])
def test_a_detector_with_its_own_beat_and_jitter_is_shared_between_steps(seconds, phase):
    starts = np.arange(T - 900 + phase, T + 2 * HOUR, seconds)
    starts = on_grid(starts + np.random.default_rng(2).integers(-2, 3, len(starts)), seconds)
    assert flows(combined([(0, start, seconds, seconds / 3, 20) for start in starts]))[1:9] == [300] * 8


def test_samples_that_overlap_are_a_gap():
    result = combined([(0, T + 20 * i, 60, 5, 20) for i in range(45)], only=T)
    assert (flows(result), result.overlapping.tolist()) == ([None], [True])


def test_single_vehicles_give_their_median_and_a_lull_is_a_count_of_none():
    result = combined(
        [(0, T + at, 0, 1, speed) for at, speed in [(5, 30), (400, 20), (890, 26), (1900, 31), (2690, 33)]]
    )
    assert flows(result) == [3, 0, 2]
    np.testing.assert_equal(result.speed, [26, np.nan, 32])


def test_a_silence_in_heavy_traffic_is_an_outage_and_so_is_a_late_start():
    times = [at for at in range(420, 2 * HOUR, 3) if not 2400 < at < 4400]
    result = combined([(at % 2, T + at, 0, 1, 20) for at in times])
    assert flows(result) == [None, 300, None, None, None, 300, 300, 300]
