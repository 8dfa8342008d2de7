"""Capacity that calendar entries take away. The figure is rough, so the filter learns its error as the cut goes on.

The error is a standard normal, and moves the cut's log-odds, so that the true cut stays between none and all. A
closure is no cut: nobody queues for a closed roadway, and `estimators.demand.announced` moves its drivers.
"""

from typing import NamedTuple

import numpy as np

from estimators.domain.events import Events
from estimators.domain.vocabulary import WEEK, Instant
from estimators.support.arrays import Floats
from estimators.support.compiled import kernel

LOG_ODDS_DEVIATION = 0.35
"""An announced fifth is then between 15% and 26%, two times in three."""
SETTLING = WEEK
"""A cut's uncertainty halves in this time, as each night's fit takes more of its error into the capacity."""


class Cuts(NamedTuple):
    """By step."""

    share: Floats
    """Of capacity, as announced."""
    deviation: Floats
    """The standard deviation of its log-odds."""


def announced_cuts(events: Events, r: int, start: Instant, step: int, steps: int) -> Cuts:
    """On one roadway. `events` has one version of each."""
    left, deviation = np.ones(steps), np.zeros(steps)
    for event in events.during(start, start + step * steps):
        if event.roadway.column == r and event.capacity_share not in (0, 1):
            cover = event.cover(start, step, steps)
            age = np.maximum(start + np.arange(steps) * step - event.start, 0)
            left *= 1 - cover * (1 - event.capacity_share)
            deviation = np.maximum(deviation, (cover > 0) * LOG_ODDS_DEVIATION * 0.5 ** (age / SETTLING))
    return Cuts(1 - left, deviation)


@kernel
def true_cut(announced: float, log_odds_error: float) -> float:
    """A gain in capacity is a negative cut, and is taken as given."""
    if announced <= 0:
        return announced
    odds = announced * np.exp(log_odds_error)
    return float(odds / (odds + 1 - announced))


def expected_cuts(cuts: Cuts, errors: Floats | None) -> tuple[Floats, Floats]:
    """Their true sizes, and a standard deviation of those. `errors` are the filter's, of the cut now in force."""
    mean, deviation = (0, 1) if errors is None else (errors.mean(), errors.std())
    same_cut = np.cumprod(cuts.share != 0)
    low, high = (
        np.array(list(map(true_cut, cuts.share, cuts.deviation * np.where(same_cut, mean + side * deviation, side))))
        for side in (-1, 1)
    )
    return (low + high) / 2, (high - low) / 2
