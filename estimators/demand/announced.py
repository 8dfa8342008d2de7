"""What calendar entries do to demand. People's figures are rough, so each is a prior that readings correct."""

from typing import NamedTuple

import numpy as np

from estimators.demand.series import Series
from estimators.domain.closures import is_closure
from estimators.domain.events import Event, Events
from estimators.domain.vocabulary import INTERVAL, Instant
from estimators.support.arrays import Floats

SIZE_DEVIATION = 0.3
"""The relative standard deviation that is assumed for the vehicles that an entry adds or takes away."""
LEAST_ORDINARY_SHARE = 0.5
"""Where this share of the days had no entry at a time of day, that time is learned from those days alone."""


class Expected(NamedTuple):
    """Arrays are by interval and roadway."""

    baseline: Floats
    errors: tuple[Floats, ...] = ()
    """For each uncertain figure, the vehicles that one standard deviation of it would add."""


def with_entries(usual: Floats, events: Events, start: Instant) -> Expected:
    """The usual demand as these events change it. `events` holds one version of each."""
    events = events.during(start, start + len(usual) * INTERVAL)
    baseline, effects = usual, []
    for event in filter(_changes_demand, events):
        r, effect = event.roadway.column, np.zeros_like(usual)
        effect[:, r] = baseline[:, r] * (_factor(event, start, len(usual)) - 1) + _added(event, start, len(usual))
        baseline = baseline + effect
        effects.append(effect)
    closed = closed_shares(events, start, len(usual))
    if closed.any():  # drivers who find their roadway closed take the other
        turned_away = baseline * closed
        moved = turned_away[:, ::-1] * (1 - closed)
        baseline = baseline - turned_away + moved
        effects += [turned_away, moved]
    return Expected(baseline, tuple(SIZE_DEVIATION * effect for effect in effects))


def usual_counts(demand: Series, events: Events) -> Floats:
    """What would have come with no entries, for learning the usual week. NaN where that cannot be told.

    An entry's size is a guess, so its hours are left out, unless it repeats so often that too few would be left.
    """
    counts, events = demand.counts.copy(), events.during(demand.start, demand.end)
    announced = np.zeros(counts.shape, bool)
    for event in filter(_changes_demand, events):
        r, factor = event.roadway.column, _factor(event, demand.start, len(counts))
        own = np.maximum(counts[:, r] - _added(event, demand.start, len(counts)), 0)
        counts[:, r] = own / np.where(factor > 0, factor, np.nan)
        announced[:, r] |= event.cover(demand.start, INTERVAL, len(counts)) > 0
    step_of_day = demand.steps_of_day
    for r in np.flatnonzero(announced.any(axis=0)).tolist():
        known = np.isfinite(counts[:, r])
        ordinary, every = np.bincount(step_of_day, known & ~announced[:, r]), np.bincount(step_of_day, known)
        counts[announced[:, r] & (ordinary >= LEAST_ORDINARY_SHARE * every)[step_of_day], r] = np.nan
    counts[closed_shares(events, demand.start, len(counts)).any(axis=1)] = np.nan
    return counts


def closed_shares(events: Events, start: Instant, intervals: int) -> Floats:
    """By interval and roadway: for how much of it the roadway is closed."""
    closed = np.zeros((intervals, 2))
    for event in filter(is_closure, events):
        closed[:, event.roadway.column] += event.cover(start, INTERVAL, intervals)
    return np.minimum(closed, 1)


def _changes_demand(event: Event) -> bool:
    return event.changes_demand and not event.is_lasting_change


def _factor(event: Event, start: Instant, intervals: int) -> Floats:
    return 1 + (event.demand_share - 1) * event.cover(start, INTERVAL, intervals)


def _added(event: Event, start: Instant, intervals: int) -> Floats:
    return event.extra_vehicles * INTERVAL / (event.end - event.start) * event.cover(start, INTERVAL, intervals)
