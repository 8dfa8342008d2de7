"""Speeds that cannot yet be called a fault, but are not good enough to divert on.

Naming a fault takes up to 6 hours, since real roads repeat themselves and real jams pass through 0.62 of free speed.
Keeping one message dark costs much less than an alarm that stops the site, so it needs less evidence. Each function
takes one roadway's last hours as they were sent, with its present speed.
"""

import math
from itertools import pairwise, takewhile

import numpy as np

from estimators.detectors.congestion import FEW_VEHICLES, Basis, SpeedFlowCurve, free_speed_at
from estimators.detectors.plateaus import FACTOR, MIDWAY, QUEUE_LOAD, SCATTER
from estimators.detectors.stuck import is_lowest_speed, swung_from
from estimators.detectors.units import LIGHT_LOAD
from estimators.domain.vocabulary import SpeedUnit
from estimators.support.arrays import Floats

STEP_SCATTER = 1.08
"""A change of unit divides the speed by FACTOR to within this, from one reading to the next."""
KEPT_FLOW = 0.8
"""Of the reading before. Whatever jams a roadway short of its capacity lets fewer vehicles by than this."""
LEAST_READINGS = 3
"""So many alike, in a row, are the fewest that count as a repeat or as a plateau."""


def jam_may_be_unit(flow: Floats, speed: Floats, present_speed: float, curve: SpeedFlowCurve) -> bool:
    """Whether slow traffic looks like free traffic in mph that is taken for km/h.

    A unit changes in one step, and leaves the flow as it was. A real jam cuts the flow, or else comes at about
    capacity. There it can begin just the same, so it is doubted only on a roadway that never jammed, whose
    capacity is just the most that it was seen to carry, and only while the speed stays level.
    """
    if not _is_near(present_speed / float(free_speed_at(curve, flow[-1])), 1 / FACTOR, MIDWAY):
        return False
    flows, shares = _timed(flow, np.append(speed[:-1], present_speed) / free_speed_at(curve, flow))
    first = len(shares) - 1
    while first and _is_near(shares[first - 1], 1 / FACTOR, MIDWAY):
        first -= 1
    level = list(takewhile(lambda share: _is_near(share, 1 / FACTOR, SCATTER), reversed(shares)))
    if len(level) >= LEAST_READINGS and max(flows[-LEAST_READINGS:]) < LIGHT_LOAD * curve.capacity:
        return True
    # The reading in which the unit changed may have some samples of each.
    before = first - 1 - (first > 1 and shares[first - 1] < 1 / SCATTER)
    if before < 0 or flows[first] < KEPT_FLOW * flows[before]:
        return False
    opening = shares[first:][:LEAST_READINGS]
    scatter = SCATTER
    if max(flows[before], flows[first]) >= QUEUE_LOAD * curve.capacity:
        if len(opening) == 1 or curve.basis is not Basis.NEVER_JAMMED:
            return False
        opening, scatter = shares[first:], STEP_SCATTER
    return _is_near(shares[before], 1, SCATTER) and all(
        _is_near(shares[before] / share, FACTOR, scatter) for share in opening
    )


def room_may_be_unit(flow: Floats, speed: Floats, present_speed: float, curve: SpeedFlowCurve) -> bool:
    """Whether it has lately been faster than traffic goes, and is congested if that was km/h taken for mph."""
    if not present_speed / FACTOR < curve.critical_speed or not (speed > curve.free_flow_speed * SCATTER).any():
        return False
    flows, shares = _timed(flow, speed / free_speed_at(curve, flow))
    for vehicles, share in zip(reversed(flows), reversed(shares), strict=True):
        if FACTOR / SCATTER < share < FACTOR * MIDWAY and vehicles >= FEW_VEHICLES:
            return True
        if vehicles < LIGHT_LOAD * curve.capacity and _is_near(share, 1, SCATTER):  # too light to be a queue
            return False
    return False


def jam_may_be_stuck(flow: Floats, speed: Floats, unit: SpeedUnit, curve: SpeedFlowCurve) -> bool:
    """Whether a congested speed has stayed the same while the flow changed as no queue's does."""
    if is_lowest_speed(speed, unit)[-1]:
        return False
    flows = _flows_at_this_speed(flow, speed)
    return len(flows) >= LEAST_READINGS and speed[-1] < curve.critical_speed and max(flows) > swung_from(min(flows))


def room_may_be_stuck(flow: Floats, speed: Floats, curve: SpeedFlowCurve) -> bool:
    """Whether its speed has stayed the same while its flow did what a jam's does: reach capacity, or collapse."""
    if len(flows := _flows_at_this_speed(flow, speed)) < LEAST_READINGS:
        return False
    filled = flows[-1] >= QUEUE_LOAD * curve.capacity and flows[-1] > swung_from(min(flows))
    return filled or any(high > swung_from(max(low, flows[-1])) for high, low in pairwise(flows))


def _flows_at_this_speed(flow: Floats, speed: Floats) -> list[float]:
    flows, speeds = _timed(flow, speed)
    first = len(speeds) - 1
    while first > 0 and math.isclose(speeds[first - 1], speeds[-1]):
        first -= 1
    return flows[first:]


def _timed(flow: Floats, values: Floats) -> tuple[list[float], list[float]]:
    rows = (flow > 0) & (values > 0)
    return flow[rows].tolist(), values[rows].tolist()


def _is_near(value: float, centre: float, factor: float) -> bool:
    return centre / factor < value < centre * factor
