"""One line, first come first served, in front of desks whose number changes on the hour."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from heapq import heappop, heappush, heapreplace
from itertools import cycle
from typing import NamedTuple

import numpy as np

from estimators.domain.vocabulary import DAY, HOUR, MINUTE
from estimators.support.arrays import Columnar, Floats, Ints
from simulators.terminal.layout import Staffed

PLANNING_STEP = 5 * MINUTE


@dataclass(frozen=True)
class Line(Columnar):
    """Those who have used a queue, in the order of their coming."""

    reached: Floats
    started: Floats
    service_seconds: Floats

    def unfinished(self, time: float) -> tuple[Floats, Floats]:
        """For those not done by this time, when to let them come so that they get the same turns, and their service."""
        left = self[self.started + self.service_seconds > time]
        return np.minimum(left.started, np.maximum(left.reached, time)), left.service_seconds


NOBODY = Line(np.empty(0), np.empty(0), np.empty(0))


class Served(NamedTuple):
    started: Floats
    most_staff: Ints
    """In each hour of the day."""
    line: Line


def serve(queue: Staffed, reached: Floats, service_seconds: Floats, earlier: Line = NOBODY) -> Served:
    """`earlier` is the line of the days before. Those who are still in it keep their place."""
    if not len(reached):
        return Served(reached, np.array(queue.staff or [0] * 24), earlier)
    order = np.argsort(reached)
    times, work = reached[order], service_seconds[order]
    still_there, their_work = earlier.unfinished(times[0])
    ahead, turns = np.searchsorted(times, still_there), np.searchsorted(still_there, times, "right")
    times, work = np.insert(times, ahead, still_there), np.insert(work, ahead, their_work)
    starts, most_staff = _serve_in_order(queue, times, work)
    started = np.empty_like(reached)
    started[order] = starts[turns + np.arange(len(order))]
    return Served(started, most_staff, Line(times, starts, work))


def _serve_in_order(queue: Staffed, reached: Floats, work: Floats) -> tuple[Floats, Ints]:
    midnight = reached[0] // DAY * DAY
    times = reached - midnight
    roster = queue.staff or plan_staff(times, work, queue.expected_wait_minutes * MINUTE)
    starts = np.fromiter(_starts(times.data, work.data, cycle(roster)), float, len(times))
    return starts + midnight, np.reshape(roster, (-1, 24)).max(axis=0)


def _starts(times: Iterable[float], work: Iterable[float], roster: Iterator[int]) -> Iterator[float]:
    """A desk that closes first finishes with whoever is at it."""
    free_at = [math.inf]  # a heap with an entry for each open desk, and this one for when none is
    shift_ends = 0.0
    for reached, seconds in zip(times, work, strict=True):
        while (start := free if (free := free_at[0]) > reached else reached) >= shift_ends:
            change = next(roster) - (len(free_at) - 1)
            for _ in range(change):
                heappush(free_at, shift_ends)
            for _ in range(-change):
                heappop(free_at)
            shift_ends += HOUR
        heapreplace(free_at, start + seconds)
        yield start


def plan_staff(times: Floats, work: Floats, wait_seconds: float) -> tuple[int, ...]:
    """The fewest desks in each hour that keep to a wait, taking the work as a fluid. Covers whole days from time 0."""
    steps = HOUR // PLANNING_STEP
    hours = 24 * (int(times.max() + wait_seconds + HOUR) // DAY + 1)
    arriving = np.bincount((times // PLANNING_STEP).astype(np.int64), work, hours * steps).reshape(hours, steps)
    so_far = np.pad(arriving.cumsum(axis=1), ((0, 0), (1, 0)))
    clock = np.arange(steps + 1) * PLANNING_STEP
    # Whatever comes between any two moments must be done within the wait of the second.
    first, last = np.triu_indices(steps + 1, 1)
    rush = ((so_far[:, last] - so_far[:, first]) / (clock[last] - clock[first] + wait_seconds)).max(axis=1)
    roster, backlog = [1] * hours, 0.0
    for hour, in_rush in enumerate(rush.tolist()):
        if in_rush or backlog:
            due = backlog + so_far[hour]
            roster[hour] = desks = max(1, math.ceil(max(in_rush, (due / (clock + wait_seconds)).max())))
            unserved = due - desks * clock
            backlog = unserved[-1] - min(0, unserved.min())
    return tuple(roster)
