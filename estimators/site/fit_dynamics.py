"""Fits the demand forecast and the queues together, since each hides the other.

A jam hides demand, which only the queue model can recover; and the queue model can only be fitted against
a forecast of demand. So the two are fitted in turn, starting from a demand that merely conserves vehicles.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from estimators.demand.announced import usual_counts
from estimators.demand.chain import DemandChain
from estimators.demand.first_days import fit_first_days
from estimators.demand.fit import fit_baseline, fit_forecaster
from estimators.demand.fit_lasting import as_at_present, chain_at_present, fit_changes
from estimators.demand.lasting import FittedChanges
from estimators.demand.series import Series, days_counted
from estimators.demand.weekly import MIN_DAYS
from estimators.detectors.congestion import Curves, critical_ratios
from estimators.domain.history import History
from estimators.domain.public_holidays import NO_HOLIDAYS, PublicHolidays
from estimators.domain.vocabulary import DAY, INTERVAL
from estimators.queue.evidence import gather
from estimators.queue.fit import fit_queue
from estimators.queue.model import QueueModel
from estimators.queue.particle_filter import Evidence, draw_history
from estimators.site.capacity import shows_capacity
from estimators.site.changes import Change, Quantity
from estimators.site.model import Dynamics, with_calendar
from estimators.support.arrays import Bools, Floats, runs

FIRST_ROUNDS, LAST_ROUNDS = (10, 8), (10,)
"""Generations of the queues' search in each round: before the model is tested, and then on all the history."""


def fit_dynamics(
    history: History,
    curves: Curves,
    rates: Floats,
    chain: DemandChain,
    rounds: Sequence[int],
    start: Dynamics | None = None,
    changes: Sequence[Change] = (),
    holidays: PublicHolidays = NO_HOLIDAYS,
) -> Dynamics:
    """`history` has its faults removed, and `rates` is the response by hour of day and roadway.

    It goes on from `start`, if given. A roadway whose capacity has changed learns its queue only from since then.
    """
    events = history.events.known_at(history.end)

    def as_usual(demand: Floats) -> Series:
        series = Series(history.start, INTERVAL, history.zone, demand, history.flights, holidays)
        return replace(series, counts=usual_counts(series, events))

    series = as_usual(_conserving_demand(history, curves, rates))
    lasting = FittedChanges(period=(history.start, history.end), each=fit_changes(series, events, chain))
    series, chain = as_at_present(series, lasting.each), chain_at_present(chain, lasting.each)
    enough = days_counted(series.counts, INTERVAL) >= MIN_DAYS
    fit_demand, fit_finally = (fit_baseline, fit_forecaster) if enough else (fit_first_days, fit_first_days)
    since = {change.roadway.column: change.since for change in changes if change.quantity is Quantity.CAPACITY}
    current = [history.times >= since.get(r, 0) for r in (0, 1)]
    queues = start.queues if start else None
    with ThreadPoolExecutor(2) as pool:
        for generations in [0, *rounds] if start else rounds:  # at first, only recover demand with its queues
            forecaster, usual = fit_demand(series, chain)
            baseline = with_calendar(usual, lasting, history).baseline
            evidence = gather(history, curves, baseline, forecaster, rates)
            if generations or not queues:
                starts = [queues[r].parameters if queues else None for r in (0, 1)]
                since_change = [seen.rows(rows) for seen, rows in zip(evidence, current, strict=True)]
                departures, arrivals = pool.map(fit_queue, since_change, curves, [generations] * 2, starts)
                queues = departures, arrivals
            series = as_usual(np.column_stack(list(pool.map(_recovered_demand, queues, evidence))))
            series = as_at_present(series, lasting.each)
    assert queues, "there is at least one round"
    known = shows_capacity(history, curves)
    return Dynamics(forecaster=fit_finally(series, chain)[0], queues=queues, capacity_known=known, lasting=lasting)


def _recovered_demand(queue: QueueModel, evidence: Evidence) -> Floats:
    """One draw rather than the mean, so that the hidden intervals keep their share of the scatter."""
    return np.where(np.isfinite(evidence.flow), draw_history(queue.parameters, evidence, 0)[0], np.nan)


def _conserving_demand(history: History, curves: Curves, rates: Floats) -> Floats:
    jammed = critical_ratios(history, curves) < 1
    arrivals = np.column_stack([_unqueued(flow, rows) for flow, rows in zip(history.flow.T, jammed.T, strict=True)])
    share = history.lit * rates[history.hour_of_day]
    return np.maximum(arrivals / (1 - share) - np.nan_to_num(arrivals * share / (1 - share))[:, ::-1], 0)


def _unqueued(flow: Floats, jammed: Bools) -> Floats:
    """Across each jam, the smoothest arrivals that add up to the vehicles counted."""
    arrivals = flow.copy()
    for start, cleared in runs(jammed):
        end = cleared + 1  # a jam drains into the next interval
        around, inside = flow[max(start - 2, 0) : end + 2], end - start
        if len(around) == inside + 4 and np.isfinite(around).all() and inside < DAY // INTERVAL // 2:
            bends = np.diff(np.eye(len(around)), 2, axis=0)
            inner = bends[:, 2:-2]
            system = np.block([[inner.T @ inner, np.ones((inside, 1))], [np.ones((1, inside)), np.zeros((1, 1))]])
            arrivals[start:end] += np.linalg.solve(system, np.append(-inner.T @ bends @ around, 0))[:-1]
    return arrivals
