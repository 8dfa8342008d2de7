"""A sign worked by the clock, on a timetable that anybody could read from the detectors' history."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Self

import numpy as np

from estimators.domain.history import History
from estimators.domain.local_time import step_of_day
from estimators.domain.vocabulary import INTERVAL, INTERVALS_PER_DAY, ROADWAYS, Message
from simulators.trial.record import Showing

SHARES = (0.03, 0.1, 0.2, 0.3, 0.45)
LEADS = ((1, 2), (1,), (0, 1, 2), (1, 2, 3))


@dataclass(frozen=True)
class Timetable:
    """The same every day, except that nobody is sent to a roadway that is jammed."""

    messages: tuple[Message, ...]
    """For each quarter of an hour of the local day."""
    jam_speeds: tuple[float, float]

    @classmethod
    def read(cls, history: History, jam_speeds: tuple[float, float], share: float, leads: tuple[int, ...]) -> Self:
        """Lit `leads` intervals before each quarter of an hour that was jammed on this share of days."""
        in_slot = np.eye(INTERVALS_PER_DAY)[step_of_day(history.times, history.zone, INTERVAL)].T
        jammed = in_slot @ (history.speed < jam_speeds) / np.maximum(in_slot @ np.isfinite(history.speed), 1)
        coming = np.max([np.roll(jammed, -lead, axis=0) for lead in leads], axis=0)
        messages = (ROADWAYS[row.argmax()].relief if row.max() >= share else Message.NONE for row in coming)
        return cls(tuple(messages), jam_speeds)

    def __call__(self, history: History) -> Showing:
        message = self.messages[step_of_day(np.array([history.end]), history.zone, INTERVAL)[0]]
        if message.lit and len(history) and (history.speed[-1] < self.jam_speeds)[message.receiving.column]:
            return Showing(Message.NONE)
        return Showing(message)


def best_timetable(
    history: History, jam_speeds: tuple[float, float], lost_hours: Callable[[Timetable], float]
) -> Timetable:
    """The best reading of this history, in at most 8 trials. `lost_hours` runs each on the same drivers."""
    read, cost = partial(Timetable.read, history, jam_speeds), cache(lost_hours)
    share = min(SHARES, key=lambda share: cost(read(share, LEADS[0])))
    return min((read(share, leads) for leads in LEADS), key=cost)
