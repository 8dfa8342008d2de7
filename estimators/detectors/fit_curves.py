"""Learns each roadway's speed-flow curve from its readings, with what fault detection needs to know of its habits."""

import numpy as np

from estimators.detectors import plateaus, repeats
from estimators.detectors.congestion import (
    MIN_READINGS,
    QUIET_LOAD,
    SHAPE_LOADS,
    Basis,
    OptionalCurves,
    SpeedFlowCurve,
    free_speed_at,
    quiet_flow,
)
from estimators.domain.history import History
from estimators.domain.vocabulary import DAY, ROADWAYS
from estimators.errors import FitError
from estimators.support.arrays import Bools, Floats, runs

NEVER_JAMMED_SHARE = 0.7
"""The critical speed of a roadway that has shown no congested branch, as a share of free-flow speed."""
NEARLY_EMPTY_VEHICLES, NEARLY_EMPTY_CHANCE = 2, 0.1
"""At an hour when that few come this often, an interval with none is no sign of a closure."""


def fit_curves(history: History) -> OptionalCurves:
    """A curve for each roadway that has enough readings. `history` has its detector faults removed."""
    moving = (history.flow > 0) & (history.speed > 0)
    counts = moving.sum(axis=0)
    if counts.max() < MIN_READINGS:
        found = " and ".join(f"{count} for {road.label}" for road, count in zip(ROADWAYS, counts, strict=True))
        raise FitError(
            f"Too little history: a roadway needs {MIN_READINGS} sound readings with a speed, and there "
            f"are {found}. Import more with `curbwise import readings`."
        )

    def roadway_curve(r: int) -> SpeedFlowCurve | None:
        if counts[r] < MIN_READINGS:
            return None
        rows = moving[:, r]
        # A sign that works prevents jams, so a day on which it was lit is no evidence that there are none.
        dark_readings = int((rows & ~on_lit_days(history)[:, r]).sum())
        curve = fit_curve(history.flow[rows, r], history.speed[rows, r], _usual_flow(history, r), dark_readings)
        flow, speed = history.flow[:, r], np.where(rows, history.speed[:, r], np.nan)
        habits = {
            "empty_hours": _empty_hours(history, r),
            "stuck_after": repeats.stuck_after(speed),
            "plateaus_are_rare": plateaus.are_rare(speed / free_speed_at(curve, flow), flow / curve.capacity),
        }
        return curve.model_copy(update=habits)

    return roadway_curve(0), roadway_curve(1)


def on_lit_days(history: History) -> Bools:
    """By interval and roadway: whether the sign relieved that roadway at any time in the same 24 hours."""
    day = (history.times - history.start) // DAY
    return np.column_stack([np.bincount(day, lit)[day] > 0 for lit in history.lit.T])


def _empty_hours(history: History, column: int) -> tuple[int, ...]:
    flow = history.flow[:, column]
    hours = history.hour_of_day[np.isfinite(flow)]
    nearly_empty = np.bincount(hours, flow[np.isfinite(flow)] <= NEARLY_EMPTY_VEHICLES, 24)
    return tuple(np.flatnonzero(nearly_empty > NEARLY_EMPTY_CHANCE * np.bincount(hours, minlength=24)).tolist())


def _usual_flow(history: History, column: int) -> tuple[float, ...]:
    flow, hours = history.flow[:, column], history.hour_of_day
    by_hour = (flow[(hours == hour) & ~np.isnan(flow)] for hour in range(24))
    return tuple(round(float(np.quantile(flows, 0.25)), 1) if len(flows) else 0.0 for flows in by_hour)


def fit_curve(
    flow: Floats, speed: Floats, usual_flow: tuple[float, ...] | None = None, dark_readings: int | None = None
) -> SpeedFlowCurve:
    """`dark_readings` is how many of them had the chance to show a jam; by default, all."""
    # Spikes are left out first, or a few per cent of them would pass for capacity.
    possible = flow <= 1.5 * np.quantile(flow, 0.95)
    flow, speed = flow[possible], speed[possible]
    capacity = float(np.quantile(flow, 0.995))
    load = flow / capacity
    branch = _free_branch(load, speed)
    free_flow_speed = float(branch[SHAPE_LOADS <= 0.5].max())
    busy = flow >= quiet_flow(capacity)
    relative = (speed / np.interp(load, SHAPE_LOADS, branch))[busy]
    share = _boundary(relative, load[busy], len(flow) if dark_readings is None else dark_readings)
    fallback = min(NEVER_JAMMED_SHARE * free_flow_speed, 0.8 * branch[-1])
    return SpeedFlowCurve(
        free_flow_speed=round(free_flow_speed, 2),
        capacity=round(capacity, 1),
        critical_speed=round(fallback if share is None else share * branch[-1], 2),
        basis=Basis.NEVER_JAMMED if share is None else Basis.LEARNED,
        shape=tuple(np.round(branch / branch[-1], 4).tolist()),
        usual_flow=usual_flow,
    )


def _free_branch(load: Floats, speed: Floats) -> Floats:
    """Speed of freely moving traffic at SHAPE_LOADS: a cubic under Tukey's weights, approached from above."""
    powers = np.array([0, 1, 3])
    terms = np.minimum(load, 1.05)[:, None] ** powers
    cruising = np.quantile(speed[load >= min(QUIET_LOAD, np.median(load))], 0.85)
    # A few cars give a noisy median, and there are many such nights.
    weight = np.clip(load / QUIET_LOAD, 0.05, 1)
    fitted = np.full(len(speed), cruising)
    for reach in (0.35, 0.3, 0.25, 0.2, 0.2, 0.15, 0.15, 0.15):
        root_weight = np.sqrt(weight) * np.maximum(1 - ((speed / fitted - 1) / reach) ** 2, 0)
        coefficients = np.linalg.lstsq(terms * root_weight[:, None], speed * root_weight)[0]
        fitted = np.maximum(terms @ coefficients, 0.6 * cruising)
    branch: Floats = np.clip(SHAPE_LOADS[:, None] ** powers @ coefficients, 0.6 * cruising, 1.2 * cruising)
    return branch


def _boundary(relative: Floats, load: Floats, readings: int) -> float | None:
    """Midway across the gap between the branches, as a share of free-branch speed; None with no jams."""
    clearly_slow = int((relative < 0.8).sum())
    # A handful of slow intervals in a month are accidents and snow, not a branch, unless they are deep and recur.
    if clearly_slow < min(30, max(6, 0.01 * readings)) and len(runs(relative < 0.5)) < 6:
        return None
    near = relative[(load >= 0.5) & (np.abs(relative - 1) < 0.2)]
    spread = 1.4826 * np.median(np.abs(near - 1)) if len(near) else 0.05
    free_edge = float(np.clip(1 - 3 * spread, 0.75, 0.9))
    congested_edge = float(np.quantile(relative[relative < max(free_edge, 0.8)], 0.9))
    return float(np.clip((free_edge + congested_edge) / 2, 0.65, free_edge))
