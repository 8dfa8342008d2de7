"""Parties on their way through the terminal, and the record of every stop that they make."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from estimators.support.arrays import Bools, Floats, Ints
from simulators.terminal.layout import Terminal
from simulators.terminal.parties import Parties
from simulators.terminal.queues import Served


class Activity(StrEnum):
    CURB = "curb"
    QUEUE = "queue"
    VISIT = "visit"
    GATE = "gate"


@dataclass(frozen=True)
class Stop:
    """The same kind of stop for several parties. They wait from `reached` to `started`."""

    activity: Activity
    name: str
    """The queue's or the facility's; empty for any other stop."""
    who: Ints
    place: Ints
    reached: Floats
    started: Floats
    left: Floats
    walked_metres: Floats


class Walkers:
    """Each party has a clock of its own, which moves on as it walks and stops."""

    def __init__(self, terminal: Terminal, parties: Parties, place: Ints, time: Floats) -> None:
        self.terminal, self.parties = terminal, parties
        self.places, self.metres = terminal.places, terminal.distances()
        self.everyone = np.arange(len(parties))
        self.place, self.time = place.copy(), time.copy()
        self.walked_metres = np.zeros(len(parties))
        self.urges = parties.urges.copy()
        self.stops: list[Stop] = []
        self.served: dict[str, Served] = {}

    def all_at(self, place: str) -> Ints:
        return np.full(len(self.parties), self.places[place])

    def walk(self, who: Ints, to: Ints | int) -> None:
        metres = self.metres[self.place[who], to]
        self.walked_metres[who] += metres
        self.time[who] += metres / self.parties.metres_per_second[who]
        self.place[who] = to

    def stop(
        self, activity: Activity, name: str, who: Ints, until: Floats | None = None, seconds: Floats | float = 0
    ) -> None:
        """Waits `until` a time, if that is still to come, and then stays for `seconds`."""
        reached = self.time[who]
        started = reached if until is None else np.maximum(reached, until)
        self.time[who] = left = started + seconds
        self.stops.append(Stop(activity, name, who, self.place[who], reached, started, left, self.walked_metres[who]))

    def have_visited(self, facility: str) -> Bools:
        visited = np.zeros(len(self.parties), bool)
        for visit in self.visits():
            if visit.name == facility:
                visited[visit.who] = True
        return visited

    def visits(self) -> list[Stop]:
        return [stop for stop in self.stops if stop.activity is Activity.VISIT]
