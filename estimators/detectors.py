"""Tells a faulty detector from unusual traffic."""

from enum import IntEnum

import numpy as np

from estimators.arrays import Bools, Ints
from estimators.congestion import Basis, Curves
from estimators.history import History
from estimators.vocabulary import HOUR, INTERVAL

MAX_FLOW = 6000
"""Vehicles in 15 minutes: ten full freeway lanes."""
MAX_SPEED_KMH = 200
FROZEN_INTERVALS = 4
LOOKBACK = 2 * HOUR
"""How much history `find_faults` needs to judge the last interval."""


class Fault(IntEnum):
    NONE = 0
    SILENT = 1
    IMPOSSIBLE = 2
    FROZEN = 3

    @property
    def phrase(self) -> str:
        """Completes "The Arrivals detector ..."."""
        return _PHRASES[self]


_PHRASES = {
    Fault.NONE: "is working",
    Fault.SILENT: "sent no reading",
    Fault.IMPOSSIBLE: "sent an implausible reading",
    Fault.FROZEN: f"has sent the same reading for {FROZEN_INTERVALS * INTERVAL // 60} minutes",
}


def find_faults(history: History, curves: Curves | None = None) -> Ints:
    """A Fault for each reading, judged only by it and those before it."""
    faults = np.zeros(history.flow.shape, np.int64)
    faults[_frozen(history)] = Fault.FROZEN
    faults[_impossible(history, curves)] = Fault.IMPOSSIBLE
    faults[np.isnan(history.flow)] = Fault.SILENT
    return faults


def sound_history(history: History, curves: Curves | None = None) -> History:
    """The history that models are fitted on: faulty readings are missing from it."""
    return history.without(find_faults(history, curves) != Fault.NONE)


def _impossible(history: History, curves: Curves | None) -> Bools:
    flow, speed = history.flow, history.speed
    impossible: Bools = (flow > MAX_FLOW) | (speed > MAX_SPEED_KMH / history.speed_unit.in_kmh)
    for r, curve in enumerate(curves or ()):
        headroom = 4 if curve.basis is Basis.NEVER_JAMMED else 2
        impossible[:, r] |= flow[:, r] > headroom * curve.capacity
        # One fast car can be a quiet interval's median.
        impossible[:, r] |= (speed[:, r] > 1.6 * curve.free_flow_speed) & (flow[:, r] >= 20)
        impossible[:, r] |= (speed[:, r] == 0) & (flow[:, r] > 0.25 * curve.capacity)
    return impossible


def _frozen(history: History) -> Bools:
    flow, speed = history.flow, history.speed
    # Small counts repeat by chance, at night and in a standstill.
    repeats = np.zeros(flow.shape, bool)
    repeats[1:] = (flow[1:] == flow[:-1]) & (speed[1:] == speed[:-1]) & (flow[1:] >= 20)
    frozen = repeats.copy()
    for lag in range(1, FROZEN_INTERVALS - 1):
        frozen[lag:] &= repeats[:-lag]
    return frozen
