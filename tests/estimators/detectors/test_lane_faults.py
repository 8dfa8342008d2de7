import numpy as np
import pytest

from estimators.detectors.combining import combine
from estimators.detectors.lane_faults import Condition, find_spells, outages
from estimators.detectors.samples import Samples, describe_lanes
from estimators.domain.events import NO_EVENTS
from estimators.domain.vocabulary import DAY, HOUR, INTERVAL, Roadway, SpeedUnit

MIDNIGHT = 20_000 * DAY


class Road:
    """Busy by day. At night it is nearly empty, and its last lane wholly so."""

    def __init__(self, seconds=60, shares=(0.4, 0.35, 0.25), days=1, decimals=1):
        rng, self.seconds = np.random.default_rng(7), seconds
        self.times = np.arange(0, days * DAY, seconds)
        rate = np.interp(self.times % DAY / HOUR, [0, 2, 4, 7, 20, 24], [30, 2, 2, 300, 300, 30])[:, None] * shares
        rate[:, -1] *= np.clip(rate.sum(axis=1) / 100 - 0.4, 0, 1)
        self.count = rng.poisson(rate * seconds / INTERVAL).astype(float)
        self.speed = rng.normal(24, 0.5 + 4 / np.sqrt(self.count + 1)).round(decimals)

    def during(self, start_hours, end_hours):
        return (self.times >= start_hours * HOUR) & (self.times < end_hours * HOUR)

    def judged(self, per_vehicle=False):
        lane, start = np.meshgrid(np.arange(self.count.shape[1]), MIDNIGHT + self.times)
        seconds = np.full(lane.shape, self.seconds)
        table = np.column_stack([each.ravel() for each in (lane, start, seconds, self.count, self.speed)])
        if per_vehicle:
            table = table.repeat(self.count.ravel().astype(int), axis=0)
            table[:, 2:4] = 0, 1
        samples = Samples.from_table(table)
        lanes = describe_lanes(samples, self.count.shape[1])
        spells = find_spells(samples, lanes, SpeedUnit.MPH)
        flow = combine(samples, lanes, INTERVAL, SpeedUnit.MPH, outages(spells, NO_EVENTS, Roadway.ARRIVALS)).flow
        return [(spell.lane, spell.condition) for spell in spells], flow


@pytest.mark.parametrize("seconds", [20, 60, 300, 900])
@pytest.mark.parametrize("decimals", [0, 1])
def test_a_fortnight_of_sound_lanes_has_no_fault(seconds, decimals):
    assert Road(seconds, (0.4, 0.001, 0.35, 0.25), 14, decimals).judged()[0] == []


@pytest.mark.parametrize(("seconds", "per_vehicle"), [(20, False), (60, False), (900, False), (60, True)])
@pytest.mark.parametrize("start_hours", [0, 3, 12])
def test_a_dead_lane_leaves_no_low_reading_whenever_it_dies(seconds, per_vehicle, start_hours):
    road = Road(seconds)
    road.count[road.during(start_hours, 15) & (road.times > 0), 1] = 0
    road.count[0, 1] = per_vehicle  # or it could not be known before it counts
    spells, flow = road.judged(per_vehicle)
    assert spells == [(1, Condition.DEAD)]
    assert np.isnan(flow[4 * max(start_hours, 5) : 60]).all()
    assert np.isfinite(flow[60:80]).all()


def test_a_small_dead_lane_is_estimated():
    road = Road(shares=(0.45, 0.15, 0.4))
    true = road.judged()[1]
    road.count[road.during(10, 18), 1] = 0
    assert road.judged()[1][40:72].sum() == pytest.approx(true[40:72].sum(), rel=0.03)


@pytest.mark.parametrize("seconds", [60, 900])
def test_a_lane_whose_traffic_moves_to_the_others_is_believed(seconds):
    road = Road(seconds)
    true, shut = road.judged()[1], road.during(10, 18)
    road.count[shut, 0] += road.count[shut, 1]
    road.count[shut, 1] = 0
    spells, flow = road.judged()
    assert (spells, flow.tolist()) == ([(1, Condition.BYPASSED)], true.tolist())


@pytest.mark.parametrize("slow_from", [10, 9])
def test_a_blockage_beside_slow_lanes_is_believed_for_two_hours(slow_from):
    road = Road()
    road.count[road.during(10, 14), 1] = 0
    road.speed[road.during(slow_from, 11)] /= 3
    spells, flow = road.judged()
    assert (spells, np.flatnonzero(np.isnan(flow)).tolist()) == ([(1, Condition.BLOCKED)], list(range(48, 56)))


@pytest.mark.parametrize(("seconds", "hours"), [(20, 0.5), (60, 0.5), (900, 1.5)])
@pytest.mark.parametrize(("what", "condition"), [("count", Condition.SAME_COUNT), ("speed", Condition.SAME_SPEED)])
def test_a_frozen_lane_is_a_gap(seconds, hours, what, condition):
    road = Road(seconds)
    values, frozen = getattr(road, what), road.during(12, 12 + hours)
    values[frozen, 0] = values[frozen, 0].max()
    spells, flow = road.judged()
    assert spells == [(0, condition)]
    assert np.isnan(flow[49 : 48 + int(4 * hours)]).all()


def test_lanes_that_crawl_at_one_whole_number_in_a_jam_are_believed():
    road = Road(decimals=0)
    road.speed[road.during(10, 14)] //= 4
    road.speed[road.during(10, 14), 0] = 3
    assert road.judged()[0] == []
