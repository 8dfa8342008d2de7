"""Runs a sign policy in a simulated world and keeps the score."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from estimators.arrays import Floats
from estimators.history import History, SignPeriod
from estimators.vocabulary import HOUR, INTERVAL, MINUTE, ROADWAYS, Instant, Message

if TYPE_CHECKING:  # it brings in scipy.signal, which a replay has no use for
    from simulators.landside import Outcome


class Showing(NamedTuple):
    """What the sign shows in one interval, and between which of its minutes."""

    message: Message
    lit_minutes: tuple[float, float] = (0, 15)


SignPolicy = Callable[[History], Showing]
"""Gets the history up to now, and says what to show in the next interval."""


class World(Protocol):
    @property
    def now(self) -> Instant: ...

    def advance(self, message: Message, lit_minutes: tuple[float, float]) -> Outcome: ...

    def blank_history(self) -> History: ...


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
        start, (message, (on, off)) = self.world.now, showing
        row = (start - self.history.start) // INTERVAL
        outcome = self.world.advance(*showing)
        self.history.flow[row], self.history.speed[row] = outcome.flow, outcome.speed
        if message.lit:
            self.history.lit[row, message.sending.column] = (off - on) / 15
            period = SignPeriod(start + round(on * MINUTE), start + round(off * MINUTE), message)
            if self.signs and self.signs[-1][1:] == (period.start, message):
                period = period._replace(start=self.signs.pop().start)
            self.signs.append(period)
        self.outcomes.append(outcome)
        return outcome

    @property
    def lit_hours(self) -> float:
        return float(self.history.lit.sum()) * INTERVAL / HOUR

    def lost_hours(self, penalty_minutes: float) -> Floats:
        """By interval: queueing on both roadways, and each diverted party's change of level."""
        return np.array([outcome.lost_hours(penalty_minutes) for outcome in self.outcomes])


def dark_sign(_: History) -> Showing:
    return Showing(Message.NONE)


@dataclass(frozen=True)
class SpeedThreshold:
    """Lit for as long as the last reading shows one roadway below its speed and the other not."""

    jam_speeds: tuple[float, float]

    def __call__(self, history: History) -> Showing:
        return Showing(_called_for(history, self.jam_speeds))


class LateOperator:
    """A person with other duties: sees most jams once they show, acts some minutes later, and forgets."""

    def __init__(self, jam_speeds: tuple[float, float], seed: int, attention: float = 0.7) -> None:
        self._jam_speeds, self._attention = jam_speeds, attention
        self._rng = np.random.default_rng([seed, 3])
        self._period = SignPeriod(0, 0, Message.NONE)

    def __call__(self, history: History) -> Showing:
        now = history.end
        if (message := _called_for(history, self._jam_speeds)).lit:
            until = now + int(self._rng.integers(25, 60)) * MINUTE
            if self._period.end > now and self._period.message is message:
                self._period = self._period._replace(end=until)
            elif self._period.end <= now and self._rng.random() < self._attention:
                self._period = SignPeriod(now + int(self._rng.integers(1, 14)) * MINUTE, until, message)
        if self._period.end <= now:
            return Showing(Message.NONE)
        on, off = max(self._period.start - now, 0), min(self._period.end - now, INTERVAL)
        return Showing(self._period.message, (on / MINUTE, off / MINUTE))


def _called_for(history: History, jam_speeds: tuple[float, float]) -> Message:
    jammed = history.speed[-1] < jam_speeds if len(history) else np.zeros(2, bool)
    return ROADWAYS[int(jammed.argmax())].relief if jammed.sum() == 1 else Message.NONE
