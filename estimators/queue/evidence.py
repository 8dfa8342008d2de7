"""A history as the particle filter takes it."""

import numpy as np

from estimators.arrays import Bools, Floats
from estimators.compiled import kernel
from estimators.congestion import QUIET_LOAD, SHAPE_LOADS, Curves, SpeedFlowCurve
from estimators.demand.wander import Wander
from estimators.history import History
from estimators.local_time import wall_seconds
from estimators.queue.tracking import Evidence
from estimators.vocabulary import DAY, HOUR

CLEAR_LOAD = 0.72
CLEAR_SPEED_SHARE = 0.88
LEVEL_KEEP = 0.95
LEVEL_CUSHION = 500
"""Vehicles that must pass before an excess is half believed."""


def free_speed_at(curve: SpeedFlowCurve, flow: Floats | float) -> Floats:
    """On the free branch."""
    at_capacity = curve.free_flow_speed / max(curve.shape[: len(curve.shape) // 2 + 1])
    return np.asarray(np.interp(flow / curve.capacity, SHAPE_LOADS, curve.shape) * at_capacity)


def critical_share(curve: SpeedFlowCurve) -> float:
    return float(curve.critical_speed / free_speed_at(curve, curve.capacity))


def gather(
    history: History, curves: Curves, baseline: Floats, wander: Wander, rates: Floats, settled: int = 0
) -> tuple[Evidence, Evidence]:
    """`baseline` is expected demand by interval, and `rates` the response by hour of day, each by roadway.

    In the first `settled` intervals only demand is of interest, so free-moving traffic needs no particles.
    """
    second_of_day = wall_seconds(history.times, history.zone) % DAY
    diverted_share = history.lit * rates[second_of_day // HOUR]
    expected = baseline * _lasting_level(history.flow, baseline)
    scale, clump, slope = wander.scales(expected, second_of_day)
    table = np.empty((2, 8, len(history)))
    table[:, 0], table[:, 2], table[:, 3] = history.flow.T, expected.T, scale.T
    table[:, 5], table[:, 6] = 1 - diverted_share.T, (diverted_share * expected).T[::-1]

    def one(r: int) -> Evidence:
        keep, variance, clumping, lateness = wander.simplified[r]
        evidence, curve, speed = Evidence._make([*table[r], keep, variance]), curves[r], history.speed[:, r]
        evidence.noise[:] = clumping * clump[:, r] ** 2 + lateness * slope[:, r] ** 2
        evidence.speed_share[:] = speed / free_speed_at(curve, evidence.flow)
        _mark_clear(evidence, speed < curve.critical_speed_at(evidence.flow), curve.capacity, settled)
        return evidence

    return one(0), one(1)


@kernel
def _mark_clear(e: Evidence, congested: Bools, capacity: float, settled: int) -> None:
    was_free = True
    for t in range(len(e.flow)):
        load = e.flow[t] / capacity
        # A few slow cars are no queue, unless they are slow enough for the critical ratio to say so.
        if load < QUIET_LOAD and not congested[t]:
            e.speed_share[t] = np.nan
        elif e.speed_share[t] < 0.01:
            e.speed_share[t] = 0.01
        free = not congested[t] and not (load > 0.4 and e.speed_share[t] < CLEAR_SPEED_SHARE)
        light = load < CLEAR_LOAD or (t < settled and load > 0 and not congested[min(t + 1, len(e.flow) - 1)])
        e.clear[t] = free and light and was_free  # the end of a jam still shows how long its queue was
        was_free = free


@kernel
def _lasting_level(flow: Floats, baseline: Floats) -> Floats:
    """The filter's level fades within hours, so a holiday's lasting excess is taken out beforehand."""
    level, counted, expected = np.ones((len(flow), 1)), 0.0, 0.0
    for t in range(len(flow)):
        counted, expected = counted * LEVEL_KEEP, expected * LEVEL_KEEP
        for r in range(2):
            if not np.isnan(flow[t, r]):
                counted, expected = counted + flow[t, r], expected + baseline[t, r]
        ratio = (counted + LEVEL_CUSHION) / (expected + LEVEL_CUSHION)
        level[t] += ratio - min(max(ratio, 0.93), 1.07)
    return level
