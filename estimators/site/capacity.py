"""Whether history shows a roadway's capacity, or only a floor under it."""

import numpy as np

from estimators.detectors.congestion import Basis, Curves, full_ratios
from estimators.detectors.fit_curves import on_lit_days
from estimators.domain.history import History
from estimators.domain.vocabulary import DAY

BREAKDOWN_LOAD = 0.75
"""A jam that starts below this share of the highest flows was an incident."""
PEAK_LOAD = 0.9
LEAST_BREAKDOWN_SHARE = 0.2
"""If a smaller share of the days that reached a peak under a dark sign jammed, those flows are not what jams it."""


def shows_capacity(history: History, curves: Curves) -> tuple[bool, bool]:
    """By roadway: whether its own traffic has jammed it."""
    history = history.without_cuts()
    jammed, lit = full_ratios(history, curves) < 1, on_lit_days(history)
    day = (history.times - history.start) // DAY

    def shown(r: int) -> bool:
        load = history.flow[:, r] / curves[r].capacity
        starts = jammed[1:, r] & ~jammed[:-1, r] & (np.fmax(load[1:], load[:-1]) >= BREAKDOWN_LOAD)
        breakdown_days, peak_days = np.unique(day[1:][starts]), np.unique(day[(load >= PEAK_LOAD) & ~lit[:, r]])
        needed = max(1, LEAST_BREAKDOWN_SHARE * len(peak_days))
        return curves[r].basis is not Basis.NEVER_JAMMED and len(breakdown_days) >= needed

    return shown(0), shown(1)
