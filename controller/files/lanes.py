"""The lanes of a detector export that has a row for each."""

import numpy as np

from controller.files.sifting import Sieve
from estimators.arrays import Floats, Ints, runs
from estimators.errors import InputError
from estimators.vocabulary import DAY

_TOTALS = ("total", "totals", "sum", "all", "all lanes")


def read_lanes(sieve: Sieve, column: str | None) -> Ints:
    """A number for each row's lane."""
    if column is None:
        return np.zeros(len(sieve.table), np.int64)
    names = np.char.lower(sieve.table.column(column))
    sieve.set_aside(names == "", f"its {column} is empty")
    totals = np.isin(names, _TOTALS)
    if (sieve.kept & ~totals).any():
        sieve.skip(totals, "A total of the lanes was left out, so that no vehicle counts twice")
    return np.unique(names, return_inverse=True)[1].astype(np.int64)


def count_lanes(sieve: Sieve, column: str | None, lane: Ints, roadway: Ints) -> Ints:
    """Of each roadway. Refuses a lane that is mostly absent, since it would turn the others into gaps."""
    counts = []
    for r in (0, 1):
        rows = np.flatnonzero(sieve.kept & (roadway == r))
        _, firsts, sizes = np.unique(lane[rows], return_index=True, return_counts=True)
        counts.append(len(sizes))
        if column and len(rows) and sizes.max() > max(2 * sizes.min(), 20):
            row = rows[firsts[sizes.argmin()]]
            raise InputError(
                f"{sieve.table.path}, line {sieve.table.lines[row]}: {column} {sieve.table.column(column)[row]!r} is "
                f"on {sizes.min():,} rows and another on {sizes.max():,}, so most intervals lack a lane. Name the "
                f"real lanes with --where '{column}=...', or split the file where the lanes changed."
            )
    return np.array(counts)


def note_dead_detectors(sieve: Sieve, series: Ints, starts: Ints, flow: Floats, step: int, by_lane: bool) -> None:
    """Remarks on a day or more of zeros. Only a person can tell a dead lane from a closed one."""
    dead = np.zeros(len(series), bool)
    for member in np.unique(series[sieve.kept]):
        rows = np.flatnonzero(sieve.kept & (series == member))
        rows = rows[np.argsort(starts[rows])]
        for first, last in runs(flow[rows] == 0):
            dead[rows[first:last]] = (last - first) * step >= DAY
    outcome = "unless it was closed, the flows then are too low" if by_lane else "`curbwise fit` leaves that time out"
    sieve.note(dead, f"A {'lane' if by_lane else 'roadway'} counts no vehicles for a day or more; {outcome}")
