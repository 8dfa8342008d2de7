"""A site's own roadways as its queue model has them, with a given demand, ready to run under any sign."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from estimators.demand.announced import closed_shares
from estimators.detectors.congestion import Curves, critical_ratios, free_speed_at
from estimators.domain.history import History
from estimators.domain.vocabulary import HOUR, INTERVAL
from estimators.queue.cuts import announced_cuts
from estimators.queue.evidence import gather
from estimators.queue.model import SUBSTEPS, QueueParameters, advance, observe, shocks
from estimators.queue.particle_filter import draw_history
from estimators.site.model import Dynamics
from estimators.support.arrays import Bools, Floats
from estimators.support.compiled import kernel
from simulators.trial.record import SignPolicy

FLOW, SPEED_SHARE, QUEUED_HOURS, DIVERTED = range(4)
IDLE_LOAD = 0.6
"""No policy lights the sign while both roadways are open and under this share of capacity, so it is not asked."""


@dataclass(frozen=True)
class Run:
    """By interval and roadway."""

    history: History
    congested: Bools
    queued_hours: Floats
    diverted: Floats


@dataclass(frozen=True)
class Reconstruction:
    """Arrays are by interval and roadway."""

    history: History
    """Gives the period, its flights and its calendar."""
    curves: Curves
    parameters: tuple[QueueParameters, QueueParameters]
    demand: Floats
    loss: Floats
    noise: Floats
    """Each interval's shocks to the queue, then its count and speed errors. Every sign meets the same."""

    @classmethod
    def draw(cls, history: History, curves: Curves, dynamics: Dynamics, rates: Floats, seed: int) -> Self:
        """One of the demands, with its incidents, that could have given these readings under the logged sign."""
        forecaster, rng = dynamics.forecaster, np.random.default_rng(seed)
        known = replace(history, events=history.events.in_hindsight())
        baseline = dynamics.expected(known, len(history)).baseline
        parameters = dynamics.queues[0].parameters, dynamics.queues[1].parameters
        evidence = gather(known, curves, baseline, forecaster, rates)
        drawn = [draw_history(p, seen, seed) for p, seen in zip(parameters, evidence, strict=True)]
        demand, loss, shock_rows = (np.column_stack(both) for both in zip(*drawn, strict=True))
        noise = _fresh_shocks(len(history), rng)
        noise[shock_rows >= 0, :-2] = shocks()[shock_rows[shock_rows >= 0]]
        return cls(history, curves, parameters, demand, loss, noise)

    def with_fresh_shocks(self, seed: int) -> Self:
        """The drawn shocks were chosen to fit the readings. Without them, reproducing them is a real test."""
        return replace(self, noise=_fresh_shocks(len(self.history), np.random.default_rng([seed, 1])))

    def had_drivers_obeyed(self, rates: Floats, usual: Floats) -> Self:
        """Had more obeyed the logged sign than `usual`, more must have wanted the roadway for the same readings."""
        shares, usual_shares = (self.history.lit * table[self.history.hour_of_day] for table in (rates, usual))
        demand = self.demand * (1 - usual_shares) / (1 - shares)
        return replace(self, demand=np.maximum(demand - (demand * shares - self.demand * usual_shares)[:, ::-1], 0))

    @classmethod
    def as_forecast(cls, history: History, curves: Curves, dynamics: Dynamics, demand: Floats) -> Self:
        """Exactly this demand, and the cuts as they were announced, with no shocks."""
        events = history.events.known_at(history.end)
        cuts = np.column_stack([announced_cuts(events, r, history.start, INTERVAL, len(demand)).share for r in (0, 1)])
        parameters = dynamics.queues[0].parameters, dynamics.queues[1].parameters
        return cls(history, curves, parameters, demand, cuts, np.zeros((*demand.shape, 2 * SUBSTEPS + 2)))

    def under_plan(self, lit: Floats, rates: Floats) -> Run:
        """`lit` is as in History, and `rates` the response by hour of day and roadway."""
        result, shares = np.empty((4, *lit.shape)), lit * rates[self.history.hour_of_day]
        _simulate(*self.parameters, np.zeros(2), self.demand, self.loss, shares, self.noise, result, 0, len(lit))
        speed = np.column_stack([free_speed_at(curve, result[FLOW, :, r]) for r, curve in enumerate(self.curves)])
        history = replace(self.history, flow=result[FLOW], speed=speed * result[SPEED_SHARE], lit=lit)
        return Run(history, critical_ratios(history, self.curves) < 1, result[QUEUED_HOURS], result[DIVERTED])

    def under_policy(self, policy: SignPolicy, rates: Floats) -> Run:
        """The policy sees what the detectors would have shown under its own messages."""
        result, (speed, lit, shares) = np.zeros((4, *self.demand.shape)), np.zeros((3, *self.demand.shape))
        seen = replace(self.history, flow=result[FLOW], speed=speed, lit=lit)
        hourly, queues = rates[seen.hour_of_day], np.zeros(2)
        load = (self.demand / (1 - self.loss) / [p.capacity for p in self.parameters]).max(axis=1)
        closed = closed_shares(seen.events, seen.start, len(seen)).any(axis=1)
        busy = np.convolve((load > IDLE_LOAD) | closed, np.ones(5))[2:][: len(load)] > 0
        for t in range(len(seen)):
            if t and (busy[t] or queues.any() or lit[t - 1].any()):
                message = policy(seen.between(seen.start, seen.start + t * INTERVAL)).message
                if message.lit:
                    lit[t, message.sending.column] = 1
                    shares[t] = lit[t] * hourly[t]
            _simulate(*self.parameters, queues, self.demand, self.loss, shares, self.noise, result, t, t + 1)
            for r, curve in enumerate(self.curves):
                speed[t, r] = free_speed_at(curve, result[FLOW, t, r]) * result[SPEED_SHARE, t, r]
        return self.under_plan(lit, rates)


def _fresh_shocks(intervals: int, rng: np.random.Generator) -> Floats:
    return np.concatenate([rng.choice(shocks(), (intervals, 2)), rng.standard_normal((intervals, 2, 2))], axis=-1)


@kernel
def _simulate(
    departures: QueueParameters,
    arrivals: QueueParameters,
    queues: Floats,
    demand: Floats,
    loss: Floats,
    shares: Floats,
    noise: Floats,
    result: Floats,
    first: int,
    last: int,
) -> None:
    for t in range(first, last):
        for r in range(2):
            p, diverted = departures if r == 0 else arrivals, demand[t, r] * shares[t, r]
            coming = demand[t, r] - diverted + demand[t, 1 - r] * shares[t, 1 - r]
            after, felt, mean = advance(p, queues[r], coming, loss[t, r], noise[t, r])
            flow, speed_share, scatter = observe(p, queues[r], after, felt, coming)
            result[FLOW, t, r] = max(0.0, flow * (1 + p.count_error * noise[t, r, -2]))
            result[SPEED_SHARE, t, r] = speed_share * np.exp(scatter * noise[t, r, -1])
            result[QUEUED_HOURS, t, r], result[DIVERTED, t, r], queues[r] = mean * INTERVAL / HOUR, diverted, after
