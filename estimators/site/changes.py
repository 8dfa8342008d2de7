"""Finds lasting changes to a roadway, such as a new speed limit or a lost lane, so that the fit follows them.

Each day gives one figure for the speed of free traffic and, if it jammed, one for the flow that got through. A change
is a run of the latest days that agree with each other and not with the days before.
"""

from dataclasses import replace
from enum import StrEnum

import numpy as np

from estimators.detectors.congestion import FEW_VEHICLES, Curves, full_ratios
from estimators.domain.history import History
from estimators.domain.vocabulary import INTERVAL, INTERVALS_PER_DAY, ROADWAYS, Instant, Roadway
from estimators.queue.cuts import announced_cuts
from estimators.support.arrays import Floats
from estimators.support.documents import Frozen

LASTING_DAYS = 4
"""A storm or a holiday weekend is over sooner."""
EARLIER_DAYS = 14
"""The most days that a change is measured against."""
LEAST_CHANGE = 0.12
FREE_QUANTILE = 0.85
"""This quantile of a day's speeds is that of free traffic, even on a day of long jams."""
LEAST_READINGS = 3
"""A day with fewer gives no figure."""
MOST_CHANGES = 20


class Quantity(StrEnum):
    SPEED = "speed"
    CAPACITY = "capacity"


class Change(Frozen):
    roadway: Roadway
    quantity: Quantity
    since: Instant
    """To within a day."""
    factor: float
    """What the quantity was multiplied by."""


def at_present_speeds(history: History) -> tuple[History, list[Change]]:
    """The history with each earlier speed scaled to what it would be now, so that its jams still teach."""
    speed, changes, ordinary_flow = history.speed.copy(), [], history.without_cuts().flow
    for r, roadway in enumerate(ROADWAYS):
        for _ in range(MOST_CHANGES):
            moving = np.where(ordinary_flow[:, r] >= FEW_VEHICLES, speed[:, r], np.nan)
            if not (found := _latest_change(_daily(moving, FREE_QUANTILE))):
                break
            row, factor = _first_row(history, found[0]), found[1]
            speed[:row, r] *= factor
            # The day on either side may hold both speeds.
            speed[max(row - INTERVALS_PER_DAY, 0) : row + INTERVALS_PER_DAY, r] = np.nan
            since = history.start + row * INTERVAL
            changes.append(Change(roadway=roadway, quantity=Quantity.SPEED, since=since, factor=factor))
    return replace(history, speed=speed), changes


def capacity_changes(history: History, curves: Curves) -> list[Change]:
    """The latest change of capacity on each roadway, if it has had one that the calendar does not explain."""
    history = history.without_cuts()
    in_jams, changes = np.where(full_ratios(history, curves) < 1, history.flow, np.nan), []
    for r, roadway in enumerate(ROADWAYS):
        cuts = announced_cuts(history.events.known_at(), r, history.start, INTERVAL, len(history))
        if found := _latest_change(_daily(in_jams[:, r] / (1 - cuts.share), 0.5)):
            since = history.start + _first_row(history, found[0]) * INTERVAL
            changes.append(Change(roadway=roadway, quantity=Quantity.CAPACITY, since=since, factor=found[1]))
    return changes


def _daily(values: Floats, quantile: float) -> Floats:
    """A figure for each 24 hours, the latest first. NaN where there are too few values."""
    days = np.pad(values[::-1], (0, -len(values) % INTERVALS_PER_DAY), constant_values=np.nan).reshape(
        -1, INTERVALS_PER_DAY
    )
    figures, enough = np.full(len(days), np.nan), np.isfinite(days).sum(axis=1) >= LEAST_READINGS
    if enough.any():
        figures[enough] = np.nanquantile(days[enough], quantile, axis=1)
    return figures


def _first_row(history: History, days_ago: int) -> int:
    return max(len(history) - days_ago * INTERVALS_PER_DAY, 0)


def _latest_change(daily: Floats) -> tuple[int, float] | None:
    """How many days ago the present level began, and its ratio to the level before."""
    known = np.flatnonzero(daily > 0)
    logs = np.log(daily[known])
    if len(logs) < 2 * LASTING_DAYS:
        return None
    present, least = np.median(logs[:LASTING_DAYS]), np.log1p(LEAST_CHANGE)
    off = logs - present
    for split in range(LASTING_DAYS, len(logs) - LASTING_DAYS + 1):
        step = np.median(off[split : split + EARLIER_DAYS])
        # Each of the days on either side is nearer its own level than the other.
        like_before = off[split - LASTING_DAYS : split + LASTING_DAYS] / (step or 1) > 0.5
        if abs(step) >= least and like_before[LASTING_DAYS:].all() and not like_before[:LASTING_DAYS].any():
            return int(known[split - 1]) + 1, round(float(np.exp(-step)), 3)
    return None
