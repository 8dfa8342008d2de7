"""Both roadways' demand, and how it lately ran, once the diversions are undone."""

import numpy as np

from estimators.detectors.congestion import Curves, critical_ratios
from estimators.domain.history import History
from estimators.response.baseline import Baseline, unqueued
from estimators.support.arrays import Bools, Floats
from estimators.support.compiled import kernel

MEMORIES = (0, 0.5, 0.8, 0.95, 0.99, 0.998)
"""How much of a forecast error is remembered an interval later: from the last reading alone to about five days."""


class Traffic:
    """Both roadways, as understood at the current guess of the rates."""

    def __init__(self, history: History, curves: Curves) -> None:
        self.history, self.baseline = history, Baseline.of(history)
        self.rates = np.zeros_like(history.lit)
        """By interval and sending roadway."""
        self.typical = np.column_stack([self.baseline.typical(flow) for flow in history.flow.T])
        # No vehicle at all, at a time that usually has dozens, is a standstill or a closed road.
        self.flow = np.where((history.flow == 0) & (self.typical > 30), np.nan, history.flow)
        congested = critical_ratios(history, curves) < 1
        # The interval after a jam still counts vehicles that the jam held back.
        self.queued: Bools = congested | (earlier(congested) > 0)
        self.free: Bools = np.isfinite(self.flow) & ~self.queued
        slowness = np.nan_to_num(np.clip(1 - history.speed / [curve.free_flow_speed for curve in curves], 0, 1))
        state = np.hstack([congested, slowness, slowness * congested])
        self.recent_speeds = np.hstack([earlier(state), earlier(earlier(state)), _remembered(state, 0.8) * 0.2])
        self.expected = np.column_stack([self.baseline.bridged(self.flow[:, r], self.queued[:, r]) for r in range(2)])
        self.exposed = history.lit * self.expected
        """Drivers bound for each roadway who saw its message."""

    @property
    def undiverted(self) -> Floats:
        diverted = self.rates * self.exposed
        return np.asarray(self.flow + diverted - diverted[:, ::-1])

    def update_demand(self) -> None:
        by_roadway = zip(self.undiverted.T, self.queued.T, self.expected.T, strict=True)
        demand = np.column_stack([unqueued(*columns) for columns in by_roadway])
        self.expected = np.column_stack([self.baseline.expected(column) for column in demand.T])
        # An interval's own count shares its noise with the other roadway's, so only the overall level is used.
        lit = self.history.lit * np.isfinite(demand)
        busier = (np.nansum(lit * demand, axis=0) + 1) / ((lit * self.expected).sum(axis=0) + 1)
        self.exposed = self.history.lit * self.expected * busier

    def recent_errors(self, r: int, excess: Floats) -> list[Floats]:
        """How far this roadway lately ran over expectation, as a share: over each memory, with and without jams.

        A jammed detector counts what gets through, whatever the sign diverts. Only a jam's total tells of demand,
        so it counts once the jam has cleared. Linear in `excess`, which may have several columns.
        """
        seen, free, queued = np.isfinite(self.flow[:, [r]]), self.free[:, [r]], self.queued[:, r]
        expected = self.expected[:, [r]]
        with_jams = _once_cleared(np.where(seen, excess, 0), queued), _once_cleared(seen * expected, queued)
        return [
            _remembered(over, keep) / (_remembered(usual, keep) + expected.mean())
            for over, usual in (with_jams, (np.where(free, excess, 0), free * expected))
            for keep in MEMORIES
        ]


def _once_cleared(values: Floats, queued: Bools) -> Floats:
    """Each jam's values, summed into its last row."""
    last = ~(queued & np.append(queued[1:], False))
    gathered = np.zeros_like(values)
    gathered[last] = np.diff(np.cumsum(values, axis=0)[last], axis=0, prepend=0)
    return gathered


def earlier(values: Floats | Bools) -> Floats:
    """Each row's predecessor."""
    return _remembered(values, 0)


def _remembered(values: Floats | Bools, keep: float) -> Floats:
    """The sum of all earlier rows, each fading by `keep` an interval."""
    sums = np.zeros(values.shape)
    _fill_sums(np.ascontiguousarray(values, float).reshape(len(sums), -1), float(keep), sums.reshape(len(sums), -1))
    return sums


@kernel
def _fill_sums(values: Floats, keep: float, sums: Floats) -> None:
    """Importing scipy's `lfilter` would take a tenth of a whole fit's time."""
    for t in range(1, len(values)):
        for k in range(values.shape[1]):
            sums[t, k] = values[t - 1, k] + keep * sums[t - 1, k]
