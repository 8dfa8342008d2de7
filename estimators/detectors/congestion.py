"""The critical speed: where the free branch of a roadway's speed-flow plot ends and the congested begins.

The critical ratio, median speed over the critical speed at the same flow, is from "Estimating Driver
Response Rates to Variable Message Signage at Seattle-Tacoma International Airport" (Findings, 2022).
The paper does not say how it found the critical speed; docs/control.md describes the way used here.
"""

from enum import StrEnum
from typing import Annotated, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, PositiveFloat, PositiveInt

from estimators.domain.history import History
from estimators.support.arrays import Floats
from estimators.support.documents import Frozen

MIN_READINGS = 48
"""Half a day's, so that a new site can fit itself on its first night."""
FULL_SHARE = 0.7
"""Drivers call a roadway full only below this share of free-flow speed, even where the critical speed is higher."""
FEW_VEHICLES = 25
"""So few in 15 minutes cannot fill a roadway, and their median speed is mostly chance."""
QUIET_LOAD = 0.2
"""Below this share of capacity, slow driving is not a queue, so the boundary falls with the flow."""
QUIET_FLOOR = 0.15
"""It stops falling at this share of its full value, so a standstill that lets few cars by still counts."""
SHAPE_LOADS = np.linspace(0, 1, 11)


class Basis(StrEnum):
    LEARNED = "learned"
    NEVER_JAMMED = "never_jammed"
    CONFIGURED = "configured"


class SpeedFlowCurve(Frozen):
    """Speeds are in the site's unit, flows in vehicles per 15 minutes."""

    free_flow_speed: PositiveFloat
    capacity: PositiveFloat
    """For a roadway that never jammed, only the most that it was seen to carry."""
    critical_speed: PositiveFloat
    """At capacity flow."""
    basis: Basis
    shape: tuple[float, ...] = (1.0,) * len(SHAPE_LOADS)
    """Free-branch speed from no flow to capacity, relative to its value at capacity."""
    usual_flow: Annotated[tuple[float, ...], Field(min_length=24, max_length=24)] | None = None
    """By local hour, the flow that three days in four exceed. It tells a dead counter from a quiet night."""
    empty_hours: tuple[int, ...] = ()
    """The local hours in which it is not unusual for no vehicle to pass."""
    stuck_after: PositiveInt | None = None
    """The seconds for which its speed, in whole numbers, all but never stays the same."""
    plateaus_are_rare: bool = False
    """Whether its jams all but never look like a change of unit."""

    def critical_speed_at(self, flow: ArrayLike) -> Floats:
        load = np.asarray(flow) / self.capacity
        quiet = np.minimum(np.maximum(np.asarray(flow) / quiet_flow(self.capacity), QUIET_FLOOR), 1)
        return np.asarray(self.critical_speed * np.interp(load, SHAPE_LOADS, self.shape) * quiet)

    def critical_ratio(self, flow: ArrayLike, speed: ArrayLike) -> Floats:
        """Under 1 is congested. NaN where no vehicle passed."""
        return np.where(np.asarray(flow) > 0, np.asarray(speed) / self.critical_speed_at(flow), np.nan)

    @property
    def full_speed(self) -> float:
        """At capacity flow: the speed below which a sign may say FULL."""
        return self.critical_speed if self.basis is Basis.CONFIGURED else min(self.critical_speed, self._slow_speed)

    def full_ratio(self, flow: ArrayLike, speed: ArrayLike) -> Floats:
        """Like the critical ratio, and never less. Under 1, the roadway is jammed as drivers would see it."""
        ratio = self.critical_ratio(flow, speed)
        return ratio if self.basis is Basis.CONFIGURED else np.maximum(ratio, np.asarray(speed) / self._slow_speed)

    @property
    def _slow_speed(self) -> float:
        return FULL_SHARE * self.free_flow_speed


Curves: TypeAlias = tuple[SpeedFlowCurve, SpeedFlowCurve]
OptionalCurves: TypeAlias = tuple[SpeedFlowCurve | None, SpeedFlowCurve | None]
"""None for a roadway with too few readings."""


def free_speed_at(curve: SpeedFlowCurve, flow: Floats | float) -> Floats:
    """The speed of freely moving traffic at this flow."""
    at_capacity = curve.free_flow_speed / max(curve.shape[: len(curve.shape) // 2 + 1])
    return np.asarray(np.interp(flow / curve.capacity, SHAPE_LOADS, curve.shape) * at_capacity)


def critical_ratios(history: History, curves: Curves) -> Floats:
    return np.column_stack(
        [curve.critical_ratio(history.flow[:, r], history.speed[:, r]) for r, curve in enumerate(curves)]
    )


def full_ratios(history: History, curves: Curves) -> Floats:
    return np.column_stack(
        [curve.full_ratio(history.flow[:, r], history.speed[:, r]) for r, curve in enumerate(curves)]
    )


def quiet_flow(capacity: float) -> float:
    """The flow below which slow driving is not a queue."""
    return max(QUIET_LOAD * capacity, FEW_VEHICLES)
