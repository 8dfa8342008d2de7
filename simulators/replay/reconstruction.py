"""A site's own roadways as its queue model has them, with a given demand, ready to run under any sign."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from estimators.demand.announced import closed_shares
from estimators.detectors.congestion import Curves, critical_ratios, free_speed_at
from estimators.domain.history import History
from estimators.domain.steps import Steps
from estimators.domain.vocabulary import HOUR, INTERVAL
from estimators.queue.cuts import announced_cuts
from estimators.queue.evidence import gather
from estimators.queue.model import SUBSTEPS, QueueParameters, advance, observe, per_step, shocks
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
    """Arrays are by step and roadway."""

    history: History
    """Gives the period, its flights and its calendar."""
    curves: Curves
    parameters: tuple[QueueParameters, QueueParameters]
    demand: Floats
    loss: Floats
    noise: Floats
    """Each step's shocks to the queue, then its count and speed errors. Every sign meets the same."""
    seconds: int = INTERVAL
    bunching: Floats | None = None
    """At a shorter step: how far each count lies from the flow, in square roots of it."""
    usual_rates: Floats | None = None
    """The mean response, once `had_drivers_obeyed` has set another in its place."""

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
        other, lit = replace(self, usual_rates=usual), self._by_step(self.history.lit)
        shares, usual_shares = other._diverted_shares(lit, rates), lit * self._hourly(usual)
        demand = self.demand * (1 - usual_shares) / (1 - shares)
        return replace(other, demand=np.maximum(demand - (demand * shares - self.demand * usual_shares)[:, ::-1], 0))

    @classmethod
    def as_forecast(cls, history: History, curves: Curves, dynamics: Dynamics, demand: Floats) -> Self:
        """Exactly this demand, and the cuts as they were announced, with no shocks."""
        events = history.events.known_at(history.end)
        cuts = np.column_stack([announced_cuts(events, r, history.start, INTERVAL, len(demand)).share for r in (0, 1)])
        parameters = dynamics.queues[0].parameters, dynamics.queues[1].parameters
        return cls(history, curves, parameters, demand, cuts, np.zeros((*demand.shape, 2 * SUBSTEPS + 2)))

    def at_step(self, seconds: int, seed: int) -> Self:
        """The same vehicles, incidents and shocks, read and decided at a shorter step."""
        if seconds == self.seconds:
            return self
        per, rng = INTERVAL // seconds, np.random.default_rng([seed, 2])
        parts = shocks(seconds).shape[1] // 2
        # The queue's constants were fitted to shocks that last a substep. Finer ones would tip it into jams that the
        # road never had, so they go only into the counts.
        arriving, served = (_spread(each, per, parts) for each in np.split(self.noise[..., :-2], 2, axis=-1))
        even, surge = self.demand[:, None] / per, arriving.mean(axis=-1)
        demand = np.maximum(even + np.sqrt(even * parts) * surge, 0)
        demand *= even / np.maximum(demand.mean(axis=1, keepdims=True), 1e-9)
        errors = [_spread(self.noise[..., [k]], per, 1) + _detail(len(demand), 1, per, rng) for k in (-2, -1)]
        noise = np.concatenate([arriving - surge[..., None], served, *errors], axis=-1)
        return replace(
            self,
            parameters=(per_step(self.parameters[0], seconds), per_step(self.parameters[1], seconds)),
            demand=demand.reshape(-1, 2),
            loss=self.loss.repeat(per, axis=0),
            noise=noise.reshape(-1, *noise.shape[2:]),
            seconds=seconds,
            bunching=_detail(len(demand), SUBSTEPS, per, rng).reshape(-1, 2),
        )

    def under_plan(self, lit: Floats, rates: Floats) -> Run:
        """`lit` is as in History, by interval or by step, and `rates` the response by hour of day and roadway."""
        lit, per = self._by_step(lit), INTERVAL // self.seconds
        result = np.empty((4, *lit.shape))
        self._advance(np.zeros(2), self._diverted_shares(lit, rates), result, 0, len(lit))
        history = self._read(result[FLOW], self._speeds(result, 0, len(lit)), lit)
        queued_hours, diverted = result[QUEUED_HOURS:].reshape(2, -1, per, 2).sum(axis=2)
        return Run(history, critical_ratios(history, self.curves) < 1, queued_hours, diverted)

    def under_policy(self, policy: SignPolicy, rates: Floats) -> Run:
        """The policy sees what the detectors would have shown under its own messages."""
        result, (speed, lit, shares) = np.zeros((4, *self.demand.shape)), np.zeros((3, *self.demand.shape))
        seen, per = self._read(result[FLOW], speed, lit), INTERVAL // self.seconds
        hourly, queues, busy = self._hourly(rates), np.zeros(2), self._busy()
        for t, now in enumerate(seen.steps.times.tolist()):
            if t and (busy[t] or queues.any() or lit[t - 1].any()):
                message = policy(seen.between(seen.start, now)).message
                if message.lit:
                    lit[t, message.sending.column] = 1
                    shares[t] = lit[t] * hourly[t]
            self._advance(queues, shares, result, t, t + 1)
            speed[t] = self._speeds(result, t, t + 1)
            if seen.fine is not None and (t + 1) % per == 0:
                seen.pool_steps(t // per)
        return self.under_plan(lit, rates)

    def _busy(self) -> Bools:
        """By step: within half an hour of a load or a closure that could call for a message."""
        history, per = self.history, INTERVAL // self.seconds
        loads = self.demand / (1 - self.loss) / [p.capacity for p in self.parameters]
        load = loads.reshape(-1, per, 2).mean(axis=1).max(axis=1)
        closed = closed_shares(history.events, history.start, len(history)).any(axis=1)
        return (np.convolve((load > IDLE_LOAD) | closed, np.ones(5))[2:][: len(load)] > 0).repeat(per)

    def _diverted_shares(self, lit: Floats, rates: Floats) -> Floats:
        """By step and roadway.

        Before a fall in obedience `lit` is scaled above 1 (`Response.at_todays_rates`), and thirtyfold if next to
        nobody obeys now. That excess keeps the mean rate, or a draw's small error would be scaled up with it.
        """
        if self.usual_rates is None:
            return lit * self._hourly(rates)
        shown = np.minimum(lit, 1)
        return np.asarray(shown * self._hourly(rates) + (lit - shown) * self._hourly(self.usual_rates))

    def _by_step(self, rows: Floats) -> Floats:
        return rows.repeat(len(self.demand) // len(rows), axis=0)

    def _hourly(self, rates: Floats) -> Floats:
        return self._by_step(rates[self.history.hour_of_day])

    def _advance(self, queues: Floats, shares: Floats, result: Floats, first: int, last: int) -> None:
        _simulate(
            *self.parameters, queues, self.demand, self.loss, shares, self.noise, self.seconds, result, first, last
        )
        if self.bunching is not None:
            flow = result[FLOW, first:last]
            flow[:] = np.maximum(flow + np.sqrt(flow) * self.bunching[first:last], 0)

    def _speeds(self, result: Floats, first: int, last: int) -> Floats:
        """The speed in these steps. The free branch goes by the flow of the 15 minutes that end with each."""
        per = INTERVAL // self.seconds
        since = max(first + 1 - per, 0)
        free = [
            free_speed_at(curve, np.convolve(result[FLOW, since:last, r], np.ones(per))[first - since : last - since])
            for r, curve in enumerate(self.curves)
        ]
        return np.asarray(np.transpose(free) * result[SPEED_SHARE, first:last])

    def _read(self, flow: Floats, speed: Floats, lit: Floats) -> History:
        steps = Steps(self.history.start, self.seconds, flow, speed, lit)
        flow, speed, lit = steps.pooled()
        return replace(self.history, flow=flow, speed=speed, lit=lit, fine=steps if self.seconds < INTERVAL else None)


def _fresh_shocks(intervals: int, rng: np.random.Generator) -> Floats:
    return np.concatenate([rng.choice(shocks(), (intervals, 2)), rng.standard_normal((intervals, 2, 2))], axis=-1)


def _spread(draws: Floats, steps: int, parts: int) -> Floats:
    """Standard normal draws by interval, roadway and part, spread evenly by interval, step, roadway and new part."""
    slices = math.lcm(draws.shape[-1], steps * parts) // draws.shape[-1]
    grouped = draws.repeat(slices, axis=-1).reshape(len(draws), 2, steps, parts, -1)
    return np.asarray(grouped.sum(axis=-1).swapaxes(1, 2) / math.sqrt(slices * grouped.shape[-1]))


def _detail(intervals: int, parts: int, steps: int, rng: np.random.Generator) -> Floats:
    """What `_spread` draws of so many parts lack of being standard normal again. It sums to zero in each part."""
    fine = rng.standard_normal((intervals, 2, parts, math.lcm(parts, steps) // parts))
    return _spread((fine - fine.mean(axis=-1, keepdims=True)).reshape(intervals, 2, -1), steps, 1)


@kernel
def _simulate(
    departures: QueueParameters,
    arrivals: QueueParameters,
    queues: Floats,
    demand: Floats,
    loss: Floats,
    shares: Floats,
    noise: Floats,
    seconds: int,
    result: Floats,
    first: int,
    last: int,
) -> None:
    for t in range(first, last):
        for r in range(2):
            p, diverted = departures if r == 0 else arrivals, demand[t, r] * shares[t, r]
            coming = demand[t, r] - diverted + demand[t, 1 - r] * shares[t, 1 - r]
            after, median_queue, mean = advance(p, queues[r], coming, loss[t, r], noise[t, r, :-2])
            flow, speed_share, scatter = observe(p, queues[r], after, median_queue, coming)
            result[FLOW, t, r] = max(0.0, flow * (1 + p.count_error * noise[t, r, -2]))
            result[SPEED_SHARE, t, r] = speed_share * np.exp(scatter * noise[t, r, -1])
            result[QUEUED_HOURS, t, r], result[DIVERTED, t, r], queues[r] = mean * seconds / HOUR, diverted, after
