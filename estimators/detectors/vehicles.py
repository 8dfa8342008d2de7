"""Per-vehicle records. They do not say when the detector was working, so that is inferred from their silences."""

import numpy as np

from estimators.domain.vocabulary import HOUR, INTERVAL, MINUTE
from estimators.support.arrays import Floats, Ints

OUTAGE_VEHICLES = 30
"""A silence in which so many were due, at the rate of the quarter of an hour before, is no lull."""
OUTAGE_SECONDS = 5 * MINUTE
"""A red light or a standstill can hold traffic for less."""
EDGE_SECONDS = 2 * MINUTE
"""Before the first record and after the last, the likelier cause is that recording had not begun or had ended."""
LONGEST_LULL = 6 * HOUR


def watched_seconds(times: Ints, starts: Ints, step: int) -> Floats:
    """For how much of each step the detector was working. `starts` is in order."""
    times = np.sort(times)
    edges = np.concatenate([[min(starts[0], times[0])], times, [max(starts[-1] + step, times[-1])]])
    silence = np.diff(edges)
    recent = np.arange(1, len(times) + 1) - np.searchsorted(times, times - INTERVAL)
    rate = recent / np.clip(times - times[0], MINUTE, INTERVAL)
    opening_rate = rate[np.searchsorted(times, times[0] + INTERVAL) - 1]
    shortest = np.full(len(silence), OUTAGE_SECONDS)
    shortest[[0, -1]] = EDGE_SECONDS
    unlikely = (silence >= shortest) & (silence * np.append(opening_rate, rate) >= OUTAGE_VEHICLES)
    watched = np.append(0, np.cumsum(np.where(unlikely | (silence > LONGEST_LULL), 0, silence)))
    return np.asarray(np.interp(starts + step, edges, watched) - np.interp(starts, edges, watched))


def median_speeds(row: Ints, speed: Floats, rows: int) -> Floats:
    """The median speed of the vehicles in each row; NaN for a row with none."""
    sizes = np.bincount(row, minlength=rows)
    ordered = np.append(speed[np.lexsort((speed, row))], np.nan)
    first = np.cumsum(sizes) - sizes
    return np.where(sizes > 0, (ordered[first + (sizes - 1) // 2] + ordered[first + sizes // 2]) / 2, np.nan)
