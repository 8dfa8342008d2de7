"""The least-cost way to run one message over the coming hours, by stochastic dynamic programming.

Comparing fixed plans would light the sign too often, since it overlooks that we can wait, see the next
reading, and act then. The state here is the sending roadway's queue and how far demand has so far strayed
from its forecast, so the value of waiting is counted. Costs are in vehicle-hours.
"""

from typing import NamedTuple

import numpy as np

from estimators.arrays import Bools, Floats, Singles
from estimators.compiled import kernel
from estimators.queue.model import SUBSTEPS, Physics, advance, shocks

QUEUES, LOADS, STRAYS = 32, 161, 7
AS_FORECAST = STRAYS // 2
QUEUE_POWER = 2.3
MOST_LOAD = 2.0
"""Arrivals are tabulated up to this many times capacity, and queues up to 3 times."""
STRAY_REACH = 2.4
INTERVAL_HOURS = 0.25
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(5)
_WEIGHTS = _WEIGHTS / _WEIGHTS.sum()


class Transitions(NamedTuple):
    """One interval of the queue model, tabulated. Single precision doubles the speed of the search."""

    queues: Floats
    moves: Singles
    """By arrivals, next queue and present queue: its chance. The last next queue is the hours queued instead."""


class Prospect(NamedTuple):
    """What lies ahead of one roadway, by interval."""

    demand: Floats
    root: Floats
    """The Cholesky factor of demand's covariance."""
    lost: Floats
    """Capacity that is expected to be lost still, as extra arrivals."""
    rate: Floats
    rate_spread: Floats
    lit_cost: Floats
    """What a lit interval costs the diverted, and the roadway that receives them."""


class Solution(NamedTuple):
    dark: float
    """The expected cost of a dark sign in the next interval and the best play after it."""
    lit: float
    never: float
    """Of a sign that stays dark throughout."""
    plan: Bools
    """When the sign is lit if demand comes as forecast."""


def tabulate(physics: Physics) -> Transitions:
    queues = 3 * physics.capacity * np.linspace(0, 1, QUEUES) ** QUEUE_POWER
    return Transitions(queues, _tabulate(physics, queues, shocks()[:128]).astype(np.float32))


@kernel
def _tabulate(p: Physics, queues: Floats, shock_table: Floats) -> Floats:
    moves = np.zeros((LOADS, QUEUES + 1, QUEUES))
    for a in range(LOADS):
        for i in range(QUEUES):
            for shock in shock_table:
                after, _, mean = advance(p, queues[i], MOST_LOAD * p.capacity * a / (LOADS - 1), 0.0, shock)
                j, share = _between(queues, after)
                moves[a, j, i] += (1 - share) / len(shock_table)
                moves[a, j + 1, i] += share / len(shock_table)
                moves[a, QUEUES, i] += mean * INTERVAL_HOURS / len(shock_table)
    return moves


@kernel
def _between(queues: Floats, queue: float) -> tuple[int, float]:
    """The tabulated queue below this one, and how far it is towards the next."""
    j = min(int((queue / queues[-1]) ** (1 / QUEUE_POWER) * (QUEUES - 1)), QUEUES - 2)
    return j, min(1.0, (queue - queues[j]) / (queues[j + 1] - queues[j]))


@kernel
def _expect(p: Physics, moves: Singles, ahead: Prospect, h: int, lit: bool, later: Singles) -> Singles:
    """The cost from interval h on, by stray and queue, where `later` is the cost from the interval after it."""
    root, following_row = ahead.root, min(h + 1, len(ahead.demand) - 1)
    stray_now, carried, news = 0.0, 0.0, root[following_row, h]
    for k in range(h):
        stray_now, carried = np.hypot(stray_now, root[h, k]), np.hypot(carried, root[following_row, k])
    stray_next = max(np.hypot(carried, news), 1e-9)
    demand, rate = ahead.demand[h], ahead.rate[h] * lit
    # How many obey is uncertain too, both by chance and because the rate is.
    spread = np.sqrt((root[h, h] * (1 - rate)) ** 2 + demand * rate + lit * (demand * ahead.rate_spread[h]) ** 2)
    costs = np.full((STRAYS, QUEUES), ahead.lit_cost[h] * lit, np.float32)
    following, expected = np.ones(QUEUES + 1, np.float32), np.empty(QUEUES, np.float32)
    for s in range(STRAYS):
        stray, cost = STRAY_REACH * (2 * s / (STRAYS - 1) - 1), costs[s]
        for k in range(len(_NODES)):
            arrivals = (demand + stray * stray_now) * (1 - rate) + spread * _NODES[k] + ahead.lost[h]
            load = moves[round(min(max(arrivals / (MOST_LOAD * p.capacity), 0.0), 1.0) * (LOADS - 1))]
            next_stray = (carried * stray + news * _NODES[k]) / stray_next
            x = min(max((next_stray / STRAY_REACH + 1) / 2, 0.0), 0.9999) * (STRAYS - 1)
            below, share = int(x), np.float32(x - int(x))
            for j in range(QUEUES):
                following[j] = later[below, j] + (later[below + 1, j] - later[below, j]) * share
            np.dot(following, load, expected)
            for i in range(QUEUES):
                cost[i] += np.float32(_WEIGHTS[k]) * expected[i]
    return costs


def solve(physics: Physics, table: Transitions, ahead: Prospect, queues: Floats, min_lit: int, held: int) -> Solution:
    """`queues` are draws of the present one. A message that is lit now must then last `held` intervals."""
    steps = len(ahead.demand)
    drain = max(physics.capacity * (1 - physics.drop) - ahead.demand[-1], 0.15 * physics.capacity)
    never = np.zeros((STRAYS, QUEUES), np.float32)
    never += table.queues**2 / (2 * drain) * INTERVAL_HOURS
    # The cost ahead of a dark sign, and of a lit one that must stay for 0, 1, ... more intervals.
    when_dark, when_lit = never, [never] * min_lit
    starts, stays = np.zeros((2, steps, QUEUES), bool)
    for h in reversed(range(steps)):
        never, dark = (_expect(physics, table.moves, ahead, h, False, later) for later in (never, when_dark))
        lit = [_expect(physics, table.moves, ahead, h, True, later) for later in when_lit]
        starts[h], stays[h] = lit[-1][AS_FORECAST] < dark[AS_FORECAST], lit[0][AS_FORECAST] < dark[AS_FORECAST]
        when_dark, when_lit = np.minimum(dark, lit[-1]), [np.minimum(dark, lit[0]), *lit[:-1]]
    dark_now, lit_now, never_now = (
        float(np.interp(queues, table.queues, costs[AS_FORECAST]).sum()) / len(queues)
        for costs in (dark, lit[held - 1], never)
    )
    held *= lit_now < dark_now
    plan = _follow(physics, table.queues, ahead, queues[len(queues) // 2], starts, stays, min_lit, held)
    return Solution(dark_now, lit_now, never_now, plan)


@kernel
def _follow(
    p: Physics, queues: Floats, ahead: Prospect, queue: float, starts: Bools, stays: Bools, min_lit: int, held: int
) -> Bools:
    plan, calm = np.zeros(len(starts), np.bool_), np.zeros(2 * SUBSTEPS)
    for h in range(len(plan)):
        place, was_lit = _between(queues, queue)[0], h > 0 and plan[h - 1]
        if h > 0 and not was_lit and starts[h, place]:
            held = min_lit
        plan[h], held = held > 0 or (was_lit and stays[h, place]), held - 1
        queue = advance(p, queue, ahead.demand[h] * (1 - plan[h] * ahead.rate[h]) + ahead.lost[h], 0.0, calm)[0]
    return plan


@kernel
def jam_chances(p: Physics, jam_queue: float, queues: Floats, arrivals: Floats, shock_table: Floats) -> Floats:
    """That a jam has come by the end of each interval. `arrivals` is by interval and draw."""
    steps, draws = arrivals.shape
    chances = np.zeros(steps)
    for i in range(draws):
        queue, jammed = queues[i], False
        for h in range(steps):
            queue, felt, _ = advance(p, queue, max(arrivals[h, i], 0.0), 0.0, shock_table[h * draws + i])
            jammed = jammed or felt > jam_queue
            chances[h] += jammed / draws
    return chances


@kernel
def harm(p: Physics, queues: Floats, arrivals: Floats, diverted: Floats, shock_table: Floats) -> Floats:
    """What each further lit interval adds to the queueing on the roadway that receives the diverted."""
    steps, draws = arrivals.shape
    added = np.zeros(steps)
    for i in range(draws):
        queue = queues[i]
        for h in range(steps):
            with_them, without = queue, queue
            for k in range(h, steps):
                usual, shock = max(arrivals[k, i], 0.0), shock_table[k * draws + i]
                with_them, _, more = advance(p, with_them, usual + diverted[h] * (k == h), 0.0, shock)
                queue = with_them if k == h else queue
                if with_them == 0 and more == 0:
                    break
                without, _, less = advance(p, without, usual, 0.0, shock)
                added[h] += (more - less) * INTERVAL_HOURS / draws
    return added
