"""The journal as the estimators and the decision core see it."""

from dataclasses import replace

import numpy as np

from controller.storage.journal import calendar, flights, readings, signs
from controller.storage.journal.database import Journal
from estimators.domain.flights import NO_FLIGHTS, Flights
from estimators.domain.history import History, lit_shares
from estimators.domain.steps import Steps
from estimators.domain.vocabulary import INTERVAL, Instant
from estimators.errors import InputError
from estimators.support.arrays import Floats


def load(journal: Journal, start: Instant, end: Instant) -> History:
    """`start` and `end` lie on the 15-minute grid."""
    flow, speed = stored(journal, start, end, INTERVAL)
    lit = lit_shares(signs.shown(journal, start, end), start, len(flow))
    return History(
        start,
        journal.zone,
        journal.speed_unit,
        flow,
        speed,
        lit,
        flights.versions_around(journal, start, end),
        unvouched=signs.unvouched(journal, start, end),
        events=calendar.events_around(journal, start, end),
    )


def load_with_steps(journal: Journal, start: Instant, end: Instant) -> History:
    """The same, with `fine` at a site that has a shorter step."""
    history = load(journal, start, end)
    return history if journal.step == INTERVAL else replace(history, fine=_steps(journal, start, end))


def recent(journal: Journal, seconds: int, end: Instant, schedule: Flights = NO_FLIGHTS) -> History:
    """What a decision at `end` sees, as `History.last` gives it, without loading anything more."""
    start = end - seconds
    events = calendar.events_around(journal, start, end)
    return History.of_steps(_steps(journal, start, end), journal.zone, journal.speed_unit, schedule, events)


def stored(journal: Journal, start: Instant, end: Instant, step: int) -> tuple[Floats, Floats]:
    """The flows and speeds that were recorded at just this step."""
    rows = journal.sql.execute(
        f"SELECT time, roadway = 'arrivals', flow, speed FROM {readings.TABLES[step]} WHERE time >= ? AND time < ?",
        (start, end),
    )
    table = np.array(rows.fetchall(), dtype=float).reshape(-1, 4)
    cells = (table[:, 0].astype(np.int64) - start) // step, table[:, 1].astype(np.int64)
    flow, speed = np.full((2, (end - start) // step, 2), np.nan)
    flow[cells], speed[cells] = table[:, 2], table[:, 3]
    return flow, speed


def _steps(journal: Journal, start: Instant, end: Instant) -> Steps:
    """A 15-minute reading that was not pooled from steps is spread evenly over those that it lacks."""
    first, last, step = start // INTERVAL * INTERVAL, -(-end // INTERVAL) * INTERVAL, journal.step
    flow, speed = stored(journal, first, last, step)
    steps = Steps(first, step, flow, speed, lit_shares(signs.shown(journal, start, end), first, len(flow), step))
    if step < INTERVAL and (unpooled := np.isnan(steps.pooled()[0])).any():
        per, (whole_flow, whole_speed) = steps.per_interval, stored(journal, first, last, INTERVAL)
        lacking = unpooled.repeat(per, axis=0) & np.isnan(flow)
        flow[lacking] = whole_flow.repeat(per, axis=0)[lacking] / per
        speed[lacking] = whole_speed.repeat(per, axis=0)[lacking]
    return steps.between(start, end)


def stored_period(journal: Journal) -> tuple[Instant, Instant]:
    period = readings.period(journal)
    if period is None:
        raise InputError("No readings are stored yet. Import some with `curbwise import readings FILE`.")
    return period


def load_all(journal: Journal) -> History:
    return load(journal, *stored_period(journal))
