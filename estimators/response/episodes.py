"""Traffic around the sign's messages, and the jams that got none. Plain description, with no model."""

import warnings
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import stats

from estimators.domain.history import History
from estimators.domain.vocabulary import HOUR, INTERVAL, MINUTE, Instant, Roadway
from estimators.response.posterior import hours_of
from estimators.response.prior import HOURS
from estimators.support.arrays import Bools, Floats, Ints, runs

BEFORE = HOUR // INTERVAL
OFFSETS = np.arange(-8, 13)
"""Intervals from the one in which the sign came on."""
LONGEST_LISTED = 5


class Comparison(NamedTuple):
    """Welch's two-tailed test of one measure on one roadway. The interval is of `during - before`."""

    roadway: Roadway
    measure: str
    before: float
    during: float
    low_95: float
    high_95: float
    t: float
    p_value: float


@dataclass(frozen=True)
class SwitchOns:
    count: int
    late: int
    """Those that came with the sending roadway already congested."""
    quartiles: Floats
    """The critical ratio, by quartile, OFFSETS and roadway."""


class Spell(NamedTuple):
    start: Instant
    minutes: int
    lowest_ratio: float


@dataclass(frozen=True)
class Missed:
    """Time when this roadway was congested, the other had room, and the sign was dark."""

    hours: float
    congested_hours: float
    hours_by_hour: list[float]
    longest: list[Spell]


def before_and_during(history: History, ratios: Floats, sending: Roadway) -> list[Comparison]:
    """The dark intervals in the hour before each switch-on, against those at least half lit."""
    lit = history.lit[:, sending.column]
    before = np.isin(np.arange(len(history)), _starts(lit > 0)[:, None] - np.arange(1, BEFORE + 1))
    before &= ~history.lit.any(axis=1)
    comparisons = []
    for roadway in (sending, sending.other):
        for measure, table in (("flow", history.flow), ("speed", history.speed), ("critical_ratio", ratios)):
            values = table[:, roadway.column]
            earlier, during = (values[rows & np.isfinite(values)] for rows in (before, lit >= 0.5))
            if min(len(earlier), len(during)) > 1 and np.ptp(earlier) and np.ptp(during):
                test = stats.ttest_ind(during, earlier, equal_var=False)
                figures = earlier.mean(), during.mean(), *test.confidence_interval(0.95), test.statistic, test.pvalue
                comparisons.append(Comparison(roadway, measure, *map(float, figures)))
    return comparisons


def switch_ons(history: History, ratios: Floats, sending: Roadway) -> SwitchOns | None:
    starts = _starts(history.lit[:, sending.column] > 0)
    if not len(starts):
        return None
    margin = len(OFFSETS)
    padded = np.pad(ratios, ((margin, margin), (0, 0)), constant_values=np.nan)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # an offset with no readings is NaN
        quartiles = np.nanquantile(padded[margin + starts[:, None] + OFFSETS], (0.25, 0.5, 0.75), axis=0)
    return SwitchOns(len(starts), int((padded[margin + starts - 1, sending.column] < 1).sum()), quartiles)


def missed_opportunities(history: History, ratios: Floats, roadway: Roadway, room_ratio: float) -> Missed:
    ratio = ratios[:, roadway.column]
    # A roadway that no vehicle passed has no ratio, and may well be closed.
    missed = (ratio < 1) & (ratios[:, roadway.other.column] >= room_ratio) & ~history.lit.any(axis=1)
    spells = [
        Spell(history.start + first * INTERVAL, (end - first) * INTERVAL // MINUTE, float(ratio[first:end].min()))
        for first, end in runs(missed)
    ]
    spells.sort(key=lambda spell: (-spell.minutes, spell.lowest_ratio))
    by_hour = np.bincount(history.hour_of_day, missed, HOURS) * INTERVAL / HOUR
    return Missed(hours_of(missed), hours_of(ratio < 1), by_hour.tolist(), spells[:LONGEST_LISTED])


def _starts(lit: Bools) -> Ints:
    """A message that was already showing when the history began has no switch-on."""
    return np.flatnonzero(lit[1:] & ~lit[:-1]) + 1
