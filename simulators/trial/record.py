"""Runs a sign policy in a simulated world and keeps the score."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from estimators.domain.history import History, SignPeriod
from estimators.domain.vocabulary import HOUR, INTERVAL, MINUTE, Message
from estimators.support.arrays import Floats
from simulators.trial.world import Outcome, World


class Showing(NamedTuple):
    """What the sign shows in one step, and between which of its minutes."""

    message: Message
    lit_minutes: tuple[float, float] = (0, 15)


SignPolicy = Callable[[History], Showing]
"""Gets the history up to now, and says what to show in the next step."""


@dataclass
class Trial:
    """The record of a run. `history` holds what a real site would have; the rest is the truth."""

    world: World
    history: History = field(init=False)
    signs: list[SignPeriod] = field(default_factory=list)
    outcomes: list[Outcome] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.history = self.world.blank_history()

    @property
    def so_far(self) -> History:
        return self.history.between(self.history.start, self.world.now)

    def run(self, policy: SignPolicy, intervals: int) -> None:
        for _ in range(intervals):
            self.show(policy(self.so_far))

    def show(self, showing: Showing) -> Outcome:
        start, steps, (message, (on, off)) = self.world.now, self.history.steps, showing
        row, minutes = (start - steps.start) // steps.seconds, steps.seconds / MINUTE
        off = min(off, minutes)
        outcome = self.world.advance(message, (on, off))
        steps.flow[row], steps.speed[row] = outcome.flow, outcome.speed
        if message.lit:
            steps.lit[row, message.sending.column] = (off - on) / minutes
            period = SignPeriod(start + round(on * MINUTE), start + round(off * MINUTE), message)
            if self.signs and self.signs[-1][1:] == (period.start, message):
                period = period._replace(start=self.signs.pop().start)
            self.signs.append(period)
        if self.history.fine is not None and self.world.now % INTERVAL == 0:
            self.history.pool_steps(row // steps.per_interval)
        self.outcomes.append(outcome)
        return outcome

    @property
    def lit_hours(self) -> float:
        return float(self.history.steps.lit.sum()) * self.history.steps.seconds / HOUR

    def lost_hours(self, penalty_minutes: float) -> Floats:
        """By step: queueing on both roadways, and each diverted party's change of level."""
        return np.array([outcome.lost_hours(penalty_minutes) for outcome in self.outcomes])
