"""Signs that need no model: dark, a speed threshold, and a person who is late."""

from dataclasses import dataclass, replace

import numpy as np

from estimators.domain.history import History, SignPeriod
from estimators.domain.vocabulary import INTERVAL, MINUTE, ROADWAYS, Message
from simulators.trial.record import Showing, SignPolicy

NOTICING_CHANCE = 0.7
"""The chance that the late operator notices a jam at each reading that shows it."""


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

    def __init__(self, jam_speeds: tuple[float, float], seed: int) -> None:
        self._jam_speeds = jam_speeds
        self._rng = np.random.default_rng([seed, 3])
        self._period = SignPeriod(0, 0, Message.NONE)

    def __call__(self, history: History) -> Showing:
        now = history.end
        if (message := _called_for(history, self._jam_speeds)).lit:
            until = now + int(self._rng.integers(25, 60)) * MINUTE
            if self._period.end > now and self._period.message is message:
                self._period = self._period._replace(end=until)
            elif self._period.end <= now and self._rng.random() < NOTICING_CHANCE:
                self._period = SignPeriod(now + int(self._rng.integers(1, 14)) * MINUTE, until, message)
        if self._period.end <= now:
            return Showing(Message.NONE)
        on, off = max(self._period.start - now, 0), min(self._period.end - now, INTERVAL)
        return Showing(self._period.message, (on / MINUTE, off / MINUTE))


class QuarterHourly:
    """Asks a policy only every 15 minutes, in a world with a shorter step."""

    def __init__(self, policy: SignPolicy) -> None:
        self._policy, self._showing = policy, Showing(Message.NONE)

    def __call__(self, history: History) -> Showing:
        if history.now == history.end:
            self._showing = self._policy(replace(history, fine=None))
        elapsed, (message, (on, off)) = (history.now - history.end) / MINUTE, self._showing
        on, off = max(on - elapsed, 0), min(off - elapsed, history.steps.seconds / MINUTE)
        return Showing(message, (on, off)) if on < off else Showing(Message.NONE)


def _called_for(history: History, jam_speeds: tuple[float, float]) -> Message:
    steps = history.steps
    jammed = np.array([steps.present_speed(r) < jam_speeds[r] for r in (0, 1)])
    return ROADWAYS[int(jammed.argmax())].relief if jammed.sum() == 1 else Message.NONE
