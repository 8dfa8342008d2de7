"""Finds a count or a speed that has stayed the same for longer than chance explains.

Chance explains more where there are few values to choose from: a handful of vehicles, a crawl, or a detector that
rounds its speeds. A gap in the readings does not end a run, or a stuck detector with a poor link would be believed.

    The same count                  1 hour; 2 hours under 25 vehicles; 6 hours under 3, or under 10 at a stop
    The same count and speed        1 hour, from 10 vehicles up
    The same speed                  1 hour; in a steady queue, 90 minutes under 16 km/h and 3 hours under 8 km/h
    The same speed, whole numbers   1 to 6 hours, by how often the roadway's history repeats one; 3 with no model
"""

from typing import TypeVar

import numpy as np

from estimators.detectors.congestion import FEW_VEHICLES, SpeedFlowCurve
from estimators.detectors.repeats import LEAST_SECONDS, Run, has_long_run, run_of
from estimators.detectors.streaks import LOOKBACK, seconds_since
from estimators.domain.vocabulary import HOUR, INTERVAL, MINUTE, SpeedUnit
from estimators.support.arrays import Bools, Floats, Ints

Flow = TypeVar("Flow", float, Floats)

HANDFUL = 10
"""Vehicles in 15 minutes. From here on, chance does not repeat both the count and the speed for an hour."""
LONE_VEHICLES = 3
STANDING_KMH, STANDSTILL_KMH, CRAWL_KMH = 2, 8, 16
FLOW_SWING = 1.5
"""A queue discharges steadily. If its flow changes by this factor, its speed changes too."""
ROUNDED_SECONDS = 3 * HOUR
"""For a speed in whole numbers, where the roadway's own history does not say."""
ROUNDED_SHARE = 2 / 3
"""A detector rounds its speeds if this share of its recent ones is round. With tenths, one in five is by chance."""


def flow_is_stuck(flow: Floats, speed: Floats, flows: Run, speeds: Run, unit: SpeedUnit) -> Bools:
    """Zeros are judged elsewhere."""
    standing = (speed * unit.in_kmh < STANDING_KMH) & (flow < HANDFUL)
    patience = np.select([standing | (flow < LONE_VEHICLES), flow < FEW_VEHICLES], [LOOKBACK, 2 * HOUR], HOUR)
    both = (flow >= HANDFUL) & (np.minimum(flows.seconds, speeds.seconds) >= HOUR)
    return np.asarray((flow > 0) & ((flows.seconds >= patience) | both))


def speed_is_stuck(flow: Floats, speed: Floats, speeds: Run, unit: SpeedUnit, curve: SpeedFlowCurve | None) -> Bools:
    kmh, rounded = speed * unit.in_kmh, _is_rounded(speed, unit)
    # At walking pace, even a detector that gives tenths may settle on its lowest step.
    at_floor = is_lowest_speed(speed, unit) | (rounded & (kmh < CRAWL_KMH))
    patience = np.select(
        [at_floor, rounded, (kmh >= CRAWL_KMH) | _has_swung(flow, speeds), kmh > STANDSTILL_KMH],
        [LOOKBACK, _rounded_patience(speed, curve), HOUR, 90 * MINUTE],
        3 * HOUR,
    )
    return np.asarray(speeds.seconds >= patience)


def may_be_stuck(speed: Floats, curve: SpeedFlowCurve) -> bool:
    """Whether the latest speed is halfway to being called stuck, which chance gives in a few intervals of a hundred."""
    if curve.stuck_after is None or curve.stuck_after >= LOOKBACK or not has_long_run(speed):
        return False
    return bool(run_of(speed).seconds[-1] >= max(curve.stuck_after / 2, LEAST_SECONDS))


def is_lowest_speed(speed: Floats, unit: SpeedUnit) -> Bools:
    """Where it may be the least that a detector can report, and so repeats throughout a real standstill."""
    kmh = speed * unit.in_kmh
    return np.asarray((kmh < STANDING_KMH) | ((kmh <= STANDSTILL_KMH) & (speed % 1 == 0)))


def swung_from(flow: Flow) -> Flow:
    """Any flow above this is too far from `flow` for both to have one speed in a queue."""
    return FLOW_SWING * flow + FEW_VEHICLES


def _rounded_patience(speed: Floats, curve: SpeedFlowCurve | None) -> Ints | int:
    if curve is None or curve.stuck_after is None:
        return ROUNDED_SECONDS
    # What was learned is of free traffic. A queue is slower, so it has fewer whole numbers to choose from.
    return np.where(speed >= curve.critical_speed, curve.stuck_after, max(curve.stuck_after, ROUNDED_SECONDS))


def _has_swung(flow: Floats, speeds: Run) -> Bools:
    """Whether the flow has lately been far from where it is now, at this same speed."""
    rows, swung = np.arange(len(flow)), np.zeros(len(flow), bool)
    for back in range(1, 3 * HOUR // INTERVAL):
        then = flow[np.maximum(rows - back, speeds.first)]
        swung |= np.maximum(then, flow) > swung_from(np.minimum(then, flow))
    return swung


def _is_rounded(speed: Floats, unit: SpeedUnit) -> Bools:
    """Whether the detector gives whole or half numbers, or whole ones in the other unit that were then converted."""
    fresh = np.isfinite(speed) & (speed != np.append(np.nan, speed[:-1]))

    def lately(holds: Bools) -> Ints:
        return seconds_since(fresh & holds, within=LOOKBACK - INTERVAL)

    def lies_on(step: float, tolerance: float, at_least: int = 0) -> Bools:
        near = np.abs(speed - np.round(speed / step) * step) <= tolerance
        return np.asarray(near & (lately(near) >= np.maximum(ROUNDED_SHARE * lately(fresh), at_least)))

    (other,) = set(SpeedUnit) - {unit}
    converted = other.in_kmh / unit.in_kmh
    # Cut to one decimal, a converted speed looks like any other, so it takes several to tell.
    return lies_on(0.5, 0.001) | lies_on(converted, 0.001) | lies_on(converted, 0.051, at_least=45 * MINUTE)
