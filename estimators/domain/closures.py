"""What a calendar says of a roadway's use: when it is closed, cut or barred."""

import math
from collections.abc import Callable

import numpy as np

from estimators.domain.events import Event, Events
from estimators.domain.vocabulary import Instant, Roadway
from estimators.support.arrays import Bools

Test = Callable[[Event], bool]


def is_closure(event: Event) -> bool:
    return event.capacity_share == 0


def is_cut(event: Event) -> bool:
    return event.capacity_share < 1


def forbids(event: Event) -> bool:
    """Whether automation may send nobody there."""
    return is_closure(event) or event.barred


def empties(event: Event) -> bool:
    return is_closure(event) or event.demand_share == 0


def first(events: Events, test: Test, roadway: Roadway, start: Instant, end: Instant) -> Event | None:
    """The earliest such event that overlaps this period."""
    found = (event for event in events.during(start, end) if event.roadway is roadway and test(event))
    return min(found, key=lambda event: event.start, default=None)


def closure_at(events: Events, roadway: Roadway, time: Instant) -> Event | None:
    return first(events, is_closure, roadway, time, time + 1)


def least_capacity(events: Events, roadway: Roadway, start: Instant, end: Instant) -> float:
    """The least share of it that is left at any time in this period."""
    cuts = [event for event in events.during(start, end) if event.roadway is roadway and is_cut(event)]
    moments = {max(cut.start, start) for cut in cuts}
    return min((math.prod(c.capacity_share for c in cuts if c.start <= at < c.end) for at in moments), default=1)


def touched(events: Events, test: Test, start: Instant, step: int, steps: int) -> Bools:
    """By step and roadway, whether such an event covers any of it."""
    rows = np.zeros((steps, 2), bool)
    for event in filter(test, events.during(start, start + steps * step)):
        rows[max(0, (event.start - start) // step) : -((start - event.end) // step), event.roadway.column] = True
    return rows
