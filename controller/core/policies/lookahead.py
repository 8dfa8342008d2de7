"""The least-cost way to run one message over the coming hours, by stochastic dynamic programming.

Comparing fixed plans would light the sign too often, since it overlooks that we can wait, see the next
reading, and act then. So the program works backwards from the horizon:

    cost(h, state) = least, over lit and dark, of E[hours queued in h + cost of lighting + cost(h + 1, next state)]

The state is the sending roadway's queue, how far demand has so far departed from its forecast (the residual, in
standard deviations), and how long a lit message must still stay. The forecast's covariance splits each interval's
residual into what earlier ones already show and an innovation. The expectation is over that innovation, by
Gauss-Hermite quadrature, and over the queue's own noise, which is tabulated once for each model. At the horizon a
queue costs the time that it takes to drain.

The receiving roadway is not in the state. What a lit interval does to it is simulated beforehand (`harm`), and is
part of the cost of lighting. Costs are in vehicle-hours.
"""

import math
from typing import NamedTuple

import numpy as np

from estimators.domain.vocabulary import HOUR, INTERVAL
from estimators.queue.model import QueueParameters, advance, shocks
from estimators.support.arrays import Bools, Floats, Singles
from estimators.support.compiled import kernel

QUEUES, LOADS, RESIDUALS = 32, 161, 7
"""The points of each grid."""
AS_FORECAST = RESIDUALS // 2
QUEUE_POWER = 2.3
"""Crowds the grid towards short queues, where the decision turns."""
MOST_LOAD, MOST_QUEUE = 2.0, 3
"""In multiples of capacity: where the grids end."""
RESIDUAL_REACH = 2.4
"""Standard deviations either way, which hold 98% of demands."""
TABULATED_SHOCKS = 128
LOSS_STEP = 0.2
"""Of capacity, between the losses that have a table of their own."""
LEAST_DRAIN = 0.15
"""Of capacity. Demand falls in the end, so a queue at the horizon is never taken to last for ever."""
NEVER, DARK, LIT = range(3)
"""The plays: dark throughout; dark now, then the best; lit now, and bound to stay for 0, 1, ... more periods."""
INTERVAL_HOURS = INTERVAL / HOUR
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(5)
_WEIGHTS = _WEIGHTS / _WEIGHTS.sum()


class Transitions:
    """One period of the queue model, tabulated. Single precision doubles the speed of the search."""

    def __init__(self, parameters: QueueParameters, seconds: int = INTERVAL) -> None:
        """`parameters` are for a period of `seconds`."""
        self.parameters, self.seconds = parameters, seconds
        self.queues = MOST_QUEUE * parameters.capacity * INTERVAL / seconds * np.linspace(0, 1, QUEUES) ** QUEUE_POWER
        self._moves = {0: self._tabulated(0)}

    def under(self, loss: float) -> tuple[Singles, float]:
        """The table for the nearest loss of capacity, and the arrivals that stand in for the difference.

        It is by arrivals, next queue and present queue: the chance. The last next queue is the hours queued instead.
        """
        level = int(loss / LOSS_STEP + 0.5)
        if level not in self._moves:
            self._moves[level] = self._tabulated(min(level * LOSS_STEP, 1))
        return self._moves[level], self.parameters.capacity * (loss - level * LOSS_STEP)

    def _tabulated(self, loss: float) -> Singles:
        shock_table = shocks(self.seconds)[:TABULATED_SHOCKS]
        return _tabulate(self.parameters, self.queues, float(loss), shock_table, self.seconds / HOUR).astype(np.float32)


class HorizonInputs(NamedTuple):
    """What lies ahead of one roadway, by period."""

    demand: Floats
    root: Floats
    """The Cholesky factor of demand's covariance."""
    loss: Floats
    """The share of capacity that is expected to be lost."""
    rate: Floats
    rate_spread: Floats
    lit_cost: Floats
    """What a lit interval costs the diverted, and the roadway that receives them."""


class Choice(NamedTuple):
    dark: float
    lit: float
    never: float
    plan: Bools
    """By period: when the sign is lit if demand comes as forecast."""


class Solution(NamedTuple):
    table: Transitions
    ahead: HorizonInputs
    costs: Floats
    """Expected from each period on, by period, play and queue, if demand has so far come as forecast."""

    def choose(self, queues: Floats, held_seconds: int, elapsed: int, step: int) -> Choice:
        """`queues` are draws of the present one, in rising order. A message that is lit now must last `held_seconds`.

        `elapsed` seconds of the first period have passed, and the next decision is `step` seconds away.
        """
        table, held = self.table, max(math.ceil(held_seconds / self.table.seconds), 1)
        if step == table.seconds:
            by_queue = (self.costs[0, play] for play in (DARK, LIT + held - 1, NEVER))
            dark, lit, never = (float(np.interp(queues, table.queues, each).sum()) / len(queues) for each in by_queue)
        else:
            dark, lit, never = self._within_period(queues, held_seconds, elapsed, step)
        queue, calm = queues[len(queues) // 2], 0 * shocks(table.seconds)[0]
        plan = _follow(table.parameters, table.queues, self.ahead, self.costs, queue, held * (lit < dark), calm)
        return Choice(dark, lit, never, plan)

    def _within_period(self, queues: Floats, held_seconds: int, elapsed: int, step: int) -> tuple[float, float, float]:
        """Only one step is committed to. The costs after it lie between those of the first period and the second."""
        table, ahead, share = self.table, self.ahead, step / self.table.seconds
        never, dark, *lit = self.costs[0] + (elapsed + step) / table.seconds * (self.costs[1] - self.costs[0])
        held = (held_seconds - step) / table.seconds
        when_lit = [np.minimum(dark, lit[0]), *lit]
        whole, part = divmod(min(max(held, 0), len(lit) - 1e-9), 1)
        after_lit = when_lit[int(whole)] + part * (when_lit[int(whole) + 1] - when_lit[int(whole)])
        p = table.parameters._replace(capacity=table.parameters.capacity * share)
        few, demand = queues[len(queues) // 64 :: max(len(queues) // 32, 1)].copy(), ahead.demand[0] * share

        def cost(arrivals: float, later: Floats) -> float:
            return _step_cost(p, few, arrivals, ahead.loss[0], step / HOUR, table.queues, later)

        lit_now = ahead.lit_cost[0] * share + cost(demand * (1 - ahead.rate[0]), after_lit)
        return cost(demand, np.minimum(dark, lit[-1])), lit_now, cost(demand, never)


@kernel
def _step_cost(
    p: QueueParameters, queues: Floats, arrivals: float, loss: float, hours: float, grid: Floats, later: Floats
) -> float:
    """The mean over these queues of one short step's queueing, and of the `later` cost of the queue that it leaves."""
    total, shock = 0.0, np.zeros(2)
    for queue in queues:
        for k in range(len(_NODES)):
            shock[:] = _NODES[k], _NODES[k] * p.service_noise
            shock /= np.hypot(1, p.service_noise)  # one draw stands for the chance in arrivals and in service
            after, _, mean = advance(p, queue, arrivals, loss, shock)
            j, share = _between(grid, after)
            total += _WEIGHTS[k] * (mean * hours + later[j] + share * (later[j + 1] - later[j]))
    return total / len(queues)


@kernel
def _tabulate(p: QueueParameters, queues: Floats, loss: float, shock_table: Floats, hours: float) -> Floats:
    moves = np.zeros((LOADS, QUEUES + 1, QUEUES))
    for a in range(LOADS):
        for i in range(QUEUES):
            for shock in shock_table:
                after, _, mean = advance(p, queues[i], MOST_LOAD * p.capacity * a / (LOADS - 1), loss, shock)
                j, share = _between(queues, after)
                moves[a, j, i] += (1 - share) / len(shock_table)
                moves[a, j + 1, i] += share / len(shock_table)
                moves[a, QUEUES, i] += mean * hours / len(shock_table)
    return moves


@kernel
def _between(queues: Floats, queue: float) -> tuple[int, float]:
    """The tabulated queue below this one, and how far it is towards the next."""
    j = min(int((queue / queues[-1]) ** (1 / QUEUE_POWER) * (QUEUES - 1)), QUEUES - 2)
    return j, min(1.0, (queue - queues[j]) / (queues[j + 1] - queues[j]))


@kernel
def _expect(
    p: QueueParameters, moves: Singles, extra: float, ahead: HorizonInputs, h: int, lit: float, later: Singles
) -> Singles:
    """The costs from interval h on, by play, residual and queue, where `later` are those from the interval after it."""
    root, following_row = ahead.root, min(h + 1, len(ahead.demand) - 1)
    deviation_now, carried, innovation = 0.0, 0.0, root[following_row, h]
    for k in range(h):
        deviation_now, carried = deviation_now + root[h, k] ** 2, carried + root[following_row, k] ** 2
    deviation_now, carried = np.sqrt(deviation_now), np.sqrt(carried)
    deviation_next = max(np.hypot(carried, innovation), 1e-9)
    demand, rate, plays = ahead.demand[h], ahead.rate[h] * lit, len(later)
    # How many obey is uncertain too, both by chance and because the rate is.
    spread = np.sqrt((root[h, h] * (1 - rate)) ** 2 + demand * rate + lit * (demand * ahead.rate_spread[h]) ** 2)
    costs = np.full((plays, RESIDUALS, QUEUES), ahead.lit_cost[h] * lit, np.float32)
    following = np.ones(QUEUES + 1, np.float32)
    for s in range(RESIDUALS):
        residual = RESIDUAL_REACH * (2 * s / (RESIDUALS - 1) - 1)
        for k in range(len(_NODES)):
            arrivals = (demand + residual * deviation_now) * (1 - rate) + spread * _NODES[k] + extra
            load = moves[round(min(max(arrivals / (MOST_LOAD * p.capacity), 0.0), 1.0) * (LOADS - 1))]
            next_residual = (carried * residual + innovation * _NODES[k]) / deviation_next
            x = min(max((next_residual / RESIDUAL_REACH + 1) / 2, 0.0), 0.9999) * (RESIDUALS - 1)
            below, share = int(x), np.float32(x - int(x))
            for c in range(plays):
                for j in range(later.shape[2]):
                    following[j] = later[c, below, j] + (later[c, below + 1, j] - later[c, below, j]) * share
                # The compiler vectorises this loop only if it does not know its length. It then beats BLAS.
                for i in range(load.shape[1]):
                    expected = np.float32(0)
                    for j in range(QUEUES + 1):
                        expected += following[j] * load[j, i]
                    costs[c, s, i] += np.float32(_WEIGHTS[k]) * expected
    return costs


@kernel
def _work_back(
    p: QueueParameters, moves: Singles, extra: float, ahead: HorizonInputs, h: int, later: Singles
) -> Singles:
    """Takes `later` back through period h, choosing the better play. Gives that period's rows of `Solution.costs`."""
    dark = _expect(p, moves, extra, ahead, h, 0.0, later[:LIT])
    lit = _expect(p, moves, extra, ahead, h, 1.0, later[LIT:])
    costs = np.empty((len(later), QUEUES), np.float32)
    for s in range(RESIDUALS):
        for i in range(QUEUES):
            later[NEVER, s, i] = dark[NEVER, s, i]
            later[DARK, s, i] = min(dark[DARK, s, i], lit[len(lit) - 1, s, i])
            later[LIT, s, i] = min(dark[DARK, s, i], lit[0, s, i])
        for held in range(1, len(lit)):
            for i in range(QUEUES):
                later[LIT + held, s, i] = lit[held - 1, s, i]
    for c in range(len(later)):
        for i in range(QUEUES):
            costs[c, i] = dark[c, AS_FORECAST, i] if c < LIT else lit[c - LIT, AS_FORECAST, i]
    return costs


def solve(table: Transitions, ahead: HorizonInputs, min_lit: int) -> Solution:
    """A message that is started must last `min_lit` periods."""
    p = table.parameters
    drain = max(p.capacity * (1 - p.drop) * (1 - ahead.loss[-1]) - ahead.demand[-1], LEAST_DRAIN * p.capacity)
    later = np.full(
        (LIT + min_lit, RESIDUALS, QUEUES), table.queues**2 / (2 * drain) * table.seconds / HOUR, np.float32
    )
    costs = np.empty((len(ahead.demand), LIT + min_lit, QUEUES))
    for h, loss in reversed(list(enumerate(ahead.loss.tolist()))):
        costs[h] = _work_back(p, *table.under(loss), ahead, h, later)
    return Solution(table, ahead, costs)


@kernel
def _follow(
    p: QueueParameters, queues: Floats, ahead: HorizonInputs, costs: Floats, queue: float, held: int, calm: Floats
) -> Bools:
    plan, min_lit = np.zeros(len(costs), np.bool_), costs.shape[1] - LIT
    for h in range(len(plan)):
        place, was_lit = _between(queues, queue)[0], h > 0 and plan[h - 1]
        if h > 0 and not was_lit and costs[h, -1, place] < costs[h, DARK, place]:
            held = min_lit
        plan[h], held = held > 0 or (was_lit and costs[h, LIT, place] < costs[h, DARK, place]), held - 1
        queue = advance(p, queue, ahead.demand[h] * (1 - plan[h] * ahead.rate[h]), ahead.loss[h], calm)[0]
    return plan


@kernel
def jam_chances(
    p: QueueParameters, jam_queue: float, queues: Floats, arrivals: Floats, loss: Floats, shock_table: Floats
) -> tuple[Floats, float]:
    """That a jam has come by the end of each interval, and the hours queued. `arrivals` is by interval and draw."""
    steps, draws = arrivals.shape
    chances, queued_hours, queues, jammed = np.zeros(steps), 0.0, queues.copy(), np.zeros(draws, np.bool_)
    for h in range(steps):
        for i in range(draws):
            shock = shock_table[h * draws + i]
            queues[i], median_queue, mean = advance(p, queues[i], max(arrivals[h, i], 0.0), loss[h], shock)
            jammed[i] |= median_queue > jam_queue
            chances[h] += jammed[i] / draws
            queued_hours += mean * INTERVAL_HOURS / draws
    return chances, queued_hours


@kernel
def harm(
    p: QueueParameters, queues: Floats, arrivals: Floats, loss: Floats, diverted: Floats, shock_table: Floats
) -> Floats:
    """What each further lit interval adds to the queueing on the roadway that receives the diverted."""
    steps, draws = arrivals.shape
    added, queues = np.zeros(steps), queues.copy()
    for h in range(steps):
        for i in range(draws):
            with_them, without = queues[i], queues[i]
            for k in range(h, steps):
                usual, shock = max(arrivals[k, i], 0.0), shock_table[k * draws + i]
                with_them, _, more = advance(p, with_them, usual + diverted[h] * (k == h), loss[k], shock)
                queues[i] = with_them if k == h else queues[i]
                if with_them == 0 and more == 0:
                    break
                without, _, less = advance(p, without, usual, loss[k], shock)
                added[h] += (more - less) * INTERVAL_HOURS / draws
    return added
