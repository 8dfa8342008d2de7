"""Tells a faulty detector from unusual traffic. docs/runbook.md gives each fault and its consequence."""

from collections.abc import Iterator
from contextlib import suppress
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from estimators.detectors import stuck, units
from estimators.detectors.congestion import FEW_VEHICLES, Basis, Curves, OptionalCurves, SpeedFlowCurve, free_speed_at
from estimators.detectors.fit_curves import fit_curves
from estimators.detectors.repeats import LEAST_SECONDS, has_long_run, run_of
from estimators.detectors.streaks import LOOKBACK as LOOKBACK
from estimators.detectors.streaks import WINDOW, latest, seconds_running, seconds_since, whole_runs
from estimators.domain.closures import empties, is_cut, touched
from estimators.domain.history import History
from estimators.domain.vocabulary import DAY, INTERVAL, MINUTE, Roadway, SpeedUnit
from estimators.errors import FitError
from estimators.support.arrays import Bools, Floats, Ints

MAX_FLOW = 6000
"""Vehicles in 15 minutes: ten full freeway lanes."""
MAX_SPEED_KMH = 200


class Fault(IntEnum):
    NONE = 0
    SILENT = 1
    IMPOSSIBLE = 2
    FROZEN = 3
    ZEROS = 4
    FLOW_STUCK = 5
    SPEED_STUCK = 6
    IN_KMH = 7
    IN_MPH = 8
    PATCHY = 9

    @property
    def phrase(self) -> str:
        """Completes "The Arrivals detector ..."."""
        return _PHRASES[self]


_PHRASES = {
    Fault.NONE: "is working",
    Fault.SILENT: "sent no reading",
    Fault.PATCHY: "is reporting, but has not yet covered enough of the last 15 minutes",
    Fault.IMPOSSIBLE: "sent an implausible reading",
    Fault.FROZEN: "keeps sending the same reading",
    Fault.ZEROS: "counts no vehicles when traffic is expected",
    Fault.FLOW_STUCK: "keeps sending the same count",
    Fault.SPEED_STUCK: "keeps sending the same speed",
    Fault.IN_KMH: "sends speeds 1.6 times the usual ones, as if its unit were km/h and theirs mph",
    Fault.IN_MPH: "sends speeds 0.6 times the usual ones, as if its unit were mph and theirs km/h",
}


class _Finding(NamedTuple):
    fault: Fault
    rows: Bools
    lead_up: Bools | None = None
    """Rows that prove to have been faulty too, where they run on into `rows`."""


def find_faults(history: History, curves: OptionalCurves | None = None) -> Ints:
    """A Fault for each reading, judged only by it and the LOOKBACK that ends with it.

    The calendar explains a closed roadway's zeros or silence, and slow traffic through works.
    """
    faults = np.zeros(history.flow.shape, np.int64)
    events = history.events.known_at()
    emptied = touched(events, empties, history.start, INTERVAL, len(history)) & ~(history.flow > 0)
    if emptied.any():
        history = history.without(emptied)
    for r, curve in enumerate(curves or (None, None)):
        for finding in _findings(history, r, curve):
            faults[finding.rows, r] = finding.fault
    slowed = touched(events, is_cut, history.start, INTERVAL, len(history)) & (faults == Fault.IN_MPH)
    return np.where(emptied | slowed, Fault.NONE, faults)


def lacks_speeds(history: History, roadway: Roadway) -> bool:
    """Whether more than a handful of vehicles have gone by since the last speed. Its counts still serve for fitting."""
    flow, speed = history.flow[:, roadway.column], history.speed[:, roadway.column]
    last_speed = latest(np.isfinite(speed) & (flow > 0))[-1]
    return bool(np.nansum(flow[last_speed + 1 :]) >= stuck.HANDFUL)


def sound_history(history: History, curves: Curves | None = None) -> History:
    """The history that models are fitted on: each faulty stretch is missing from it, back to where it began."""
    sound = _without_faults(history, curves or (None, None))
    if curves is None and history.end - history.start >= 3 * DAY:
        # What is impossible, and when traffic is expected, has to be learned from this same history.
        with suppress(FitError):
            return _without_faults(history, fit_curves(sound))
    return sound


def _without_faults(history: History, curves: OptionalCurves) -> History:
    faulty = np.zeros(history.flow.shape, bool)
    for r, curve in enumerate(curves):
        for _, rows, lead_up in _findings(history, r, curve):
            faulty[:, r] |= rows if lead_up is None else whole_runs(lead_up | rows, rows)
        # Known without any curve, and needed to learn one: no roadway stands empty for a whole day.
        zeros = history.flow[:, r] == 0
        faulty[:, r] |= whole_runs(zeros, seconds_running(zeros) >= DAY)
    return history.without(faulty)


def _findings(history: History, r: int, curve: SpeedFlowCurve | None) -> Iterator[_Finding]:
    """Where several apply to one reading, the last names it."""
    flow, unit = history.flow[:, r], history.speed_unit
    # Rounded, so that a stuck speed stays the same when short steps are pooled.
    speed = np.where(flow > 0, history.speed[:, r].round(6), np.nan)
    impossible = _impossible(flow, history.speed[:, r], unit, curve)
    yield _Finding(Fault.IMPOSSIBLE, impossible)
    if curve and units.may_be_wrong(share := speed / free_speed_at(curve, flow)):
        yield _Finding(Fault.IN_KMH, *units.too_fast(flow, share, curve))
        yield _Finding(Fault.IN_MPH, *units.too_slow(flow, share, curve))
    if has_long_run(flow) or has_long_run(speed):
        flows, speeds = run_of(flow), run_of(speed)
        same_flow = stuck.flow_is_stuck(flow, speed, flows, speeds, unit) & ~impossible
        same_speed = stuck.speed_is_stuck(flow, speed, speeds, unit, curve) & ~impossible
        yield _Finding(Fault.SPEED_STUCK, same_speed, speeds.continues)
        yield _Finding(Fault.FLOW_STUCK, same_flow, flows.continues)
        yield _Finding(Fault.FROZEN, same_flow & (speeds.seconds >= LEAST_SECONDS))
    if curve and (flow == 0).any():
        yield _Finding(Fault.ZEROS, _dead(history, r, curve), flow == 0)
    yield _Finding(Fault.SILENT, np.isnan(flow))


def _impossible(flow: Floats, speed: Floats, unit: SpeedUnit, curve: SpeedFlowCurve | None) -> Bools:
    impossible: Bools = (flow > MAX_FLOW) | (speed > MAX_SPEED_KMH / unit.in_kmh)
    if curve:
        headroom = 4 if curve.basis is Basis.NEVER_JAMMED else 2
        too_many = flow > headroom * curve.capacity
        # One fast car can be a quiet interval's median.
        too_fast = (speed > 1.6 * curve.free_flow_speed) & (flow >= FEW_VEHICLES)
        impossible |= too_many | too_fast | ((speed == 0) & (flow > 0.25 * curve.capacity))
    return impossible


def _dead(history: History, r: int, curve: SpeedFlowCurve) -> Bools:
    """Zeros that reach into an hour that has traffic, unless a queue came to a stop before them."""
    flow, speed = history.flow[:, r], history.speed[:, r]
    rows = np.arange(len(flow))
    counted = latest(flow > 0)
    remembered = (counted >= 0) & (rows - counted < WINDOW)
    # Before traffic stops it crawls, or it slows as its flow collapses. A jam that still discharges is neither.
    collapsing = (flow >= FEW_VEHICLES) & (flow < 0.5 * curve.capacity)
    stopping = speed < np.where(collapsing, 1, 0.5) * curve.critical_speed
    stopped = remembered & stopping[counted]
    if curve.usual_flow:
        usual = np.array(curve.usual_flow)[history.hour_of_day]
        missed = (flow == 0) & (usual >= max(FEW_VEHICLES / 2, np.mean(curve.usual_flow) / 2))
        # Light traffic comes in bunches, and can skip one interval.
        suspect = (seconds_since(missed & (usual >= FEW_VEHICLES), counted) > 0) | (
            seconds_since(missed, counted) >= 30 * MINUTE
        )
    else:  # all that is known is that busy traffic does not vanish from one interval to the next
        suspect = remembered & (flow[counted] >= 0.25 * curve.capacity)
    return np.asarray((flow == 0) & suspect & ~stopped)
