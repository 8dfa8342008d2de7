"""Runs of one value, and how long a roadway's speed in whole numbers stays the same by chance."""

import math
from typing import NamedTuple

import numpy as np

from estimators.detectors.streaks import LOOKBACK, latest, seconds_since
from estimators.domain.vocabulary import HOUR, INTERVAL
from estimators.support.arrays import Bools, Floats, Ints

LEAST_SECONDS = HOUR
"""No shorter run is a fault."""
FALSE_ALARM_SHARE = 0.0005
"""The share of intervals that may be called stuck by chance. Real nights repeat more, and give a few times this."""
PRIOR_REPEATS = 10
"""Imagined repeats, of which half go on, as on a steady freeway. They keep a short history from promising too much."""


class Run(NamedTuple):
    """For each row, the stretch of one value that ends with it."""

    seconds: Ints
    """0 where the value is missing."""
    first: Ints
    continues: Bools
    """Whether the row is no change: a repeat, or a gap."""


def run_of(values: Floats) -> Run:
    present = np.isfinite(values)
    before = np.append(-1, latest(present))[:-1]
    changes = present & ((before < 0) | (values != values[before]))
    first = np.maximum(latest(changes), 0)
    return Run(seconds_since(present, first - 1) * present, first, ~changes)


def has_long_run(values: Floats) -> bool:
    """Whether any run is as long as LEAST_SECONDS. This is much quicker than finding the runs."""
    present, repeats = values[np.isfinite(values)], LEAST_SECONDS // INTERVAL - 1
    same = np.flatnonzero(present[1:] == present[:-1])
    return len(same) >= repeats and bool((same[repeats - 1 :] - same[: len(same) - repeats + 1] < repeats).any())


def stuck_after(speed: Floats) -> int:
    """The seconds for which this roadway's speed, if rounded, all but never stays the same.

    Such runs are too rare to count, so their chance is extended from that of the short ones.
    """
    seconds = run_of(speed.round()).seconds
    readings, repeats, further = (int((seconds > n * INTERVAL).sum()) for n in (0, 1, 2))
    begins = (repeats + PRIOR_REPEATS) / (readings + PRIOR_REPEATS)
    goes_on = (further + PRIOR_REPEATS / 2) / (repeats + PRIOR_REPEATS)
    intervals = 2 + math.ceil(math.log(FALSE_ALARM_SHARE / begins, goes_on))
    return min(max(intervals * INTERVAL, LEAST_SECONDS), LOOKBACK)
