"""A speed threshold with the best settings that trials of the true airport can find. No real site could tune so."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from estimators.domain.history import History
from estimators.domain.steps import STEADY_SECONDS
from estimators.domain.vocabulary import ROADWAYS, Message
from simulators.scenario.description import Scenario
from simulators.trial.record import Showing

SHARES = (0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95)
MEMORIES = {15: (1, 2, 3, 5), 5: (1, 2, 4, 8), 1: (1, 5, 15, 30)}
"""By the minutes in a step."""
NUDGE = 0.025


@dataclass(frozen=True)
class TunedThreshold:
    """Lit while a roadway was lately slow and the other is not jammed. Of two slow ones, the slower is relieved."""

    scenario: Scenario
    shares: tuple[float, float]
    """A roadway is slow below this share of its free speed."""
    memory: int = 1
    """For how many steps a slow reading counts."""

    def __call__(self, history: History) -> Showing:
        steps = history.steps
        # One minute's speed is rough, so each is the median of it and those just before.
        width = max(STEADY_SECONDS // steps.seconds, 1)
        if len(steps) < width:
            return Showing(Message.NONE)
        slow_speeds = np.multiply(self.shares, [level.free_speed for level in self.scenario.levels])
        lately = np.nan_to_num(steps.speed[-self.memory - width + 1 :], nan=np.inf)
        speeds = np.median(sliding_window_view(lately, width, axis=0), axis=-1)
        ratios = (speeds / slow_speeds).min(axis=0)
        ratios[(speeds[-1] < self.scenario.jam_speeds)[::-1]] = 1
        return Showing(ROADWAYS[ratios.argmin()].relief if ratios.min() < 1 else Message.NONE)


def tune_threshold(
    scenario: Scenario, lost_hours: Callable[[TunedThreshold], float], step_minutes: int = 15
) -> TunedThreshold:
    """Searches one setting at a time, in at most 16 trials. `lost_hours` runs a rule on the same drivers each time."""
    cost = cache(lost_hours)
    best = min((TunedThreshold(scenario, (share, share)) for share in SHARES), key=cost)
    best = min((replace(best, memory=memory) for memory in MEMORIES[step_minutes]), key=cost)
    for nudge in NUDGE * np.array([(1, 1), (1, 0), (0, 1)]):
        near = (np.round(best.shares + sign * nudge, 3).tolist() for sign in (0, -1, 1))
        best = min((replace(best, shares=(departures, arrivals)) for departures, arrivals in near), key=cost)
    return best
