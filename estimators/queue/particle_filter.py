"""A particle filter for what the detector cannot see: the queue, the demand behind it, and lost capacity.

A particle is one guess at a roadway's queue, its lost capacity and the level of its demand. In each interval:

1. An incident may start or end, or the queue may jump to something that the model did not foresee. An announced
   cut gets an error of its own in each particle.
2. A demand is drawn around the baseline, and the queue model (`model.py`) moves the queue with it.
3. The particle is weighted by how well the flow and speed that it implies match the reading.
4. The particles are resampled. The mean weight is that interval's likelihood, which fitting maximises.

Three things let a few dozen particles do. Rare events are drawn more often when the speed calls for them, and half
the demands are drawn from the flow itself; the weights undo both. The demand level is Gaussian given a particle's
demands, so a Kalman filter carries it and it is never drawn. And where the road is plainly clear, flow is demand and
no particle moves at all.

Every draw comes from a fixed table, so equal readings give equal estimates, and the likelihood changes smoothly
with the parameters.
"""

from functools import cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from estimators.domain.vocabulary import INTERVAL
from estimators.queue.cuts import true_cut
from estimators.queue.model import SHOCK_ROWS, QueueParameters, advance, observe, shocks
from estimators.support.arrays import Bools, Floats, Ints, runs
from estimators.support.compiled import inlined, kernel

DEMAND, LOSS, SHOCK_ROW, QUEUE, LEVEL, CUT_ERROR = range(FIELDS := 6)
"""The particles' array has a row for each of these. The first three are kept for each interval."""
EVENT, EVENT_SIZE, LOSS_SIZE, PROPOSAL, NORMAL = range(DRAWS := 5)
"""What each of a particle's draws decides. The last is normal, and the rest are uniform."""
Draws = tuple[float, float, float, float, float]
STRATA, BLOCKS = 64, 67
"""Each block of draws covers its range evenly. The number of blocks is prime, so that their order seldom repeats."""
HISTORY_PARTICLES = 128
SURPRISE_CHANCE = 0.002
"""That the queue is suddenly not what the model makes it. It lets the filter find any jam that it is shown."""
SLOW_SPEED_SHARE = 0.85
"""Of free speed. Below it, surprises and incidents are drawn as often as this:"""
TRIED_SURPRISE_CHANCE, TRIED_INCIDENT_CHANCE = 0.06, 0.12
LEAST_SURPRISE_QUEUE, SURPRISE_QUEUE_RANGE = 0.3, 2
"""In multiples of the storage: from a queue that has begun to slow the detector to one far past it."""
SURPRISE_LOSS_SKEW = 0.3
"""The power of a uniform draw. Most of a surprise's missing flow is put down to lost capacity."""
BLOCKAGE_CHANCE, TRIED_BLOCKAGE_CHANCE = 0.002, 0.2
"""That something has just begun to keep the curb from serving those who come. Only a short step can show it begin."""
BLOCKAGE_QUEUES = (0.4, 2)
"""In multiples of the queue that halves the speed: how far it has got by the time that it is first seen."""
MOST_LOSS = 0.95
OUTLIER_DEMAND_CHANCE, OUTLIER_DEMAND_SCALE = 0.03, 3
"""That demand is several times further from its forecast than usual."""
LEAST_MISCOUNT = 1.5
"""Vehicles, for those that are on the detector as the interval turns."""
GUIDED_QUEUE_DEVIATIONS = 2
"""Flow says little of demand once the queue behind the detector is this many deviations of demand."""
LEAST_HIDDEN_SHARE = 0.02
CUT_ERROR_KEEP = 0.99
"""Each interval. Works change as they go, and a fixed error would soon leave all the particles with the same one."""
STUDENT_PEAK, NORMAL_PEAK = 0.3796, 0.3989
"""The standard densities at zero."""


class Evidence(NamedTuple):
    """For one roadway, by interval."""

    flow: Floats
    """NaN where the reading is missing or faulty."""
    speed_share: Floats
    """Of the free branch's speed at that flow."""
    expected: Floats
    """Demand before its recent error is known."""
    scale: Floats
    """Vehicles per unit of demand level."""
    noise: Floats
    """The variance of demand at a known level."""
    kept: Floats
    """The share of its own demand that the sign left it."""
    gained: Floats
    """Vehicles that the sign sent over from the other roadway."""
    cut: Floats
    cut_deviation: Floats
    """Capacity that the calendar takes away, as in `Cuts`."""
    clear: Floats
    """1 where there is plainly no queue, so that flow is arrivals and no particles are needed."""
    level_keep: float
    level_variance: float
    seconds: int = INTERVAL
    """Of a row. Flows are vehicles in that time, and the parameters are for that step too."""

    def rows(self, chosen: Bools | slice) -> "Evidence":
        return self._replace(**{name: each[chosen] for name, each in self._asdict().items() if hasattr(each, "ndim")})


class FilterState(NamedTuple):
    """All that the filter needs to go on from where it stopped."""

    particles: Floats
    level_variance: float
    rows_done: int = 0
    in_cut: bool = False


class Track(NamedTuple):
    log_likelihood: float
    state: FilterState
    queue: Floats
    """Equally likely values at the end, in rising order."""
    loss: Floats
    """To incidents."""
    cut_error: Floats
    """Of the cut that is in force, if `state.in_cut`."""
    demand: Floats
    """By interval and particle, each column being one whole history."""
    losses: Floats
    """To incidents and cuts together."""
    shock_rows: Floats
    """Rows of `shocks()`, or -1 where the road was clear."""


@cache
def _draws() -> Floats:
    """Evenly spread uniform draws, with a normal one in the last column."""
    rng = np.random.default_rng(1)
    blocks = [
        np.column_stack([(rng.permutation(STRATA) + rng.random(STRATA)) / STRATA for _ in range(DRAWS)])
        for _ in range(BLOCKS)
    ]
    table = np.concatenate(blocks)
    table[:, -1] = list(map(NormalDist().inv_cdf, table[:, -1]))
    return table


def track(
    parameters: QueueParameters, evidence: Evidence, particles: int, seed: int = 0, start: FilterState | None = None
) -> Track:
    start = start or FilterState(np.zeros((FIELDS, 1)), evidence.level_variance)
    start = start._replace(particles=start.particles.repeat(particles // start.particles.shape[1], axis=1))
    paths = np.empty((3, len(evidence.flow), particles))
    log_likelihood, last, variance = _filter(
        parameters, evidence, start, paths, seed, shocks(evidence.seconds), _draws()
    )
    return Track(
        log_likelihood=log_likelihood,
        state=FilterState(last, variance, start.rows_done + len(evidence.flow), bool(evidence.cut[-1:].any())),
        queue=last[QUEUE],
        loss=last[LOSS],
        cut_error=last[CUT_ERROR],
        demand=paths[DEMAND],
        losses=paths[LOSS],
        shock_rows=paths[SHOCK_ROW],
    )


def draw_history(parameters: QueueParameters, evidence: Evidence, seed: int) -> tuple[Floats, Floats, Ints]:
    """One demand that could have given these readings, with its lost capacity and its rows of shocks, by interval."""
    hidden, pick = track(parameters, evidence, HISTORY_PARTICLES, seed), HISTORY_PARTICLES // 2
    demand = hidden.demand[:, pick].copy()
    # Everybody who came was counted in the end. After a long jam few particles are left to honour that.
    for start, end in runs((evidence.clear == 0) & np.isfinite(evidence.flow)):
        if end < len(demand) and evidence.clear[end]:
            rows = slice(start, end)
            surplus = demand[rows] @ evidence.kept[rows] + (evidence.gained[rows] - evidence.flow[rows]).sum()
            hidden_share = np.clip(1 - np.nan_to_num(evidence.speed_share[rows], nan=1), LEAST_HIDDEN_SHARE, 1) ** 2
            demand[rows] = np.maximum(demand[rows] - surplus * hidden_share / (hidden_share @ evidence.kept[rows]), 0)
    return demand, hidden.losses[:, pick], hidden.shock_rows[:, pick].astype(np.int64)


@inlined
def _student(error: float, scale: float) -> float:
    """The density of Student's t with 5 degrees of freedom, whose tails forgive what the model leaves out."""
    base = 1 + (error / scale) ** 2 / 5
    return STUDENT_PEAK / (scale * base * base * base)


@inlined
def _normal(error: float, scale: float) -> float:
    return float(NORMAL_PEAK / scale * np.exp(-0.5 * (error / scale) ** 2))


@inlined
def _draw_event(
    p: QueueParameters, queue: float, loss: float, flow: float, slow: bool, share: float, taken: float, u: Draws
) -> tuple[float, float, float]:
    """The queue and lost capacity after incidents and surprises, and the draw's weight.

    Where the speed calls for them they are drawn more often than they happen, and the weight undoes that.
    `share` is the step's length, of 15 minutes, and `taken` the share of the draws that went to blockages.
    """
    surprise, incident = (
        (TRIED_SURPRISE_CHANCE, max(TRIED_INCIDENT_CHANCE, p.loss_chance)) if slow else (0.0, p.loss_chance)
    )
    chance = SURPRISE_CHANCE * share
    if not slow and queue > p.slowing_queue and not np.isnan(flow):
        surprise = TRIED_SURPRISE_CHANCE
        if u[EVENT] < surprise:
            return 0.0, 0.0, chance / surprise
    if u[EVENT] < surprise:
        queue = p.storage * (LEAST_SURPRISE_QUEUE + SURPRISE_QUEUE_RANGE * u[EVENT_SIZE])
        return queue, max(0.0, 1 - flow / p.capacity) * u[LOSS_SIZE] ** SURPRISE_LOSS_SKEW, chance / surprise
    if u[EVENT] < surprise + incident:
        return queue, min(MOST_LOSS, -p.loss_mean * np.log(u[EVENT_SIZE])), p.loss_chance / incident
    weight = (1 - p.loss_chance) / (1 - surprise - incident - taken)
    return queue, loss if u[EVENT_SIZE] > p.loss_ends else 0.0, weight


@inlined
def _draw_blockage(p: QueueParameters, queue: float, expected: float, u: Draws) -> tuple[float, float]:
    """The queue, and a loss that leaves less capacity than the expected demand."""
    shortest, longest = BLOCKAGE_QUEUES
    seen = p.slowing_queue * shortest * (longest / shortest) ** u[EVENT_SIZE]
    return max(queue, seen), min(1 - min(expected / p.capacity, 1) * u[LOSS_SIZE], MOST_LOSS)


@inlined
def _draw_demand(centre: float, spread: float, suggested: float, miscount: float, u: Draws) -> tuple[float, float]:
    """A demand and its weight. Half of the draws try what the flow suggests, if it suggests anything."""
    guided = not np.isnan(suggested)
    demand = suggested + miscount * u[NORMAL] if guided and u[PROPOSAL] < 0.5 else centre + spread * u[NORMAL]
    expected = _normal(demand - centre, spread)
    tried = (expected + _normal(demand - suggested, miscount)) / 2 if guided else expected
    outlier = _student(demand - centre, OUTLIER_DEMAND_SCALE * spread)
    return max(0.0, demand), ((1 - OUTLIER_DEMAND_CHANCE) * expected + OUTLIER_DEMAND_CHANCE * outlier) / tried


@inlined
def _all_lost(cut: float, cut_deviation: float, loss: float, cut_error: float) -> float:
    return 1 - (1 - loss) * (1 - true_cut(cut, cut_deviation * cut_error)) if cut else loss


@kernel
def _draw(
    p: QueueParameters, e: Evidence, t: int, particles: Floats, spread: float, gain: float, draws: Floats, first: int
) -> Floats:
    """Gives each particle its events and its demand in interval t, and returns the weights of those draws."""
    flow, step_share, weights = e.flow[t], e.seconds / INTERVAL, np.empty(particles.shape[1])
    expected, scale, kept, gained = e.expected[t], e.scale[t], e.kept[t], e.gained[t]
    miscount, slow = _miscount(p, flow, e.seconds), e.speed_share[t] < SLOW_SPEED_SHARE
    tried = TRIED_BLOCKAGE_CHANCE * (slow and step_share < 1)
    for i in range(len(weights)):
        row = (first + i) % (STRATA * BLOCKS)
        u = draws[row, EVENT], draws[row, EVENT_SIZE], draws[row, LOSS_SIZE], draws[row, PROPOSAL], draws[row, NORMAL]
        queue, loss, level = particles[QUEUE, i], particles[LOSS, i], particles[LEVEL, i]
        centre = expected + scale * level
        if 1 - u[EVENT] < tried:
            queue, loss = _draw_blockage(p, queue, max(centre, 0.0), u)
            weight = BLOCKAGE_CHANCE * step_share / tried
        else:
            queue, loss, weight = _draw_event(p, queue, loss, flow, slow, step_share, tried, u)
        hidden = max(0.0, queue - p.storage)
        suggested = (flow - hidden - gained) / kept if hidden < GUIDED_QUEUE_DEVIATIONS * spread else np.nan
        demand, demand_weight = _draw_demand(centre, spread, suggested, miscount, u)
        particles[QUEUE, i], particles[LOSS, i], particles[DEMAND, i] = queue, loss, demand
        particles[LEVEL, i], weights[i] = e.level_keep * (level + gain * (demand - centre)), weight * demand_weight
    return weights


@kernel
def _move(
    p: QueueParameters, e: Evidence, t: int, particles: Floats, weights: Floats, shock_table: Floats, first: int
) -> None:
    """Moves each particle's queue through interval t, and weights it by the reading."""
    flow, speed_share, kept, gained = e.flow[t], e.speed_share[t], e.kept[t], e.gained[t]
    cut, cut_deviation, miscount = e.cut[t], e.cut_deviation[t], _miscount(p, flow, e.seconds)
    before, median_queue = np.empty(len(weights)), np.empty(len(weights))
    # Two short loops let the processor work on several particles at once.
    for i in range(len(weights)):
        row, arrivals = (first + i) % SHOCK_ROWS, particles[DEMAND, i] * kept + gained
        lost = _all_lost(cut, cut_deviation, particles[LOSS, i], particles[CUT_ERROR, i])
        before[i], particles[SHOCK_ROW, i] = particles[QUEUE, i], row
        particles[QUEUE, i], median_queue[i], _ = advance(p, before[i], arrivals, lost, shock_table[row])
    if np.isnan(flow):
        return
    for i in range(len(weights)):
        arrivals = particles[DEMAND, i] * kept + gained
        model_flow, share, scatter = observe(p, before[i], particles[QUEUE, i], median_queue[i], arrivals)
        weights[i] *= _student(flow - model_flow, miscount)
        if not np.isnan(speed_share):
            weights[i] *= _student(np.log(speed_share / share), scatter)


@inlined
def _miscount(p: QueueParameters, flow: float, seconds: int) -> float:
    return float(p.count_error * flow + LEAST_MISCOUNT * np.sqrt(seconds / INTERVAL))


@kernel
def _ranked(queues: Floats) -> Ints:
    """Their places in rising order. Dealing them into buckets first is several times faster than `argsort`."""
    n, longest = len(queues), 1e-9
    for queue in queues:
        longest = max(longest, queue)
    buckets, starts, ranked = np.empty(n, np.int64), np.zeros(2 * n + 2, np.int64), np.empty(n, np.int64)
    for i in range(n):
        buckets[i] = min(max(int(2 * n * np.sqrt(queues[i] / longest)), 0), 2 * n)
        starts[buckets[i] + 1] += 1
    for bucket in range(2 * n):
        starts[bucket + 1] += starts[bucket]
    for i in range(n):
        ranked[starts[buckets[i]]] = i
        starts[buckets[i]] += 1
    for i in range(1, n):
        j, particle = i, ranked[i]
        while j and queues[ranked[j - 1]] > queues[particle]:
            ranked[j], j = ranked[j - 1], j - 1
        ranked[j] = particle
    return ranked


@kernel
def _resample(particles: Floats, weights: Floats, parents: Ints) -> tuple[Floats, float]:
    """Systematic, in order of queue length, which keeps the likelihood nearly smooth in the constants.

    Also gives the mean weight.
    """
    n, children, mean = len(weights), np.empty(particles.shape), 0.0
    for i in range(n):
        weights[i] += 1e-300
        mean += weights[i] / n
    ranked, j, reached = _ranked(particles[QUEUE]), -1, 0.0
    for i in range(n):
        while reached < (i + 0.5) * mean and j < n - 1:
            j += 1
            reached += weights[ranked[j]]
        parents[i] = ranked[j]
    for field in range(FIELDS):
        for i in range(n):
            children[field, i] = particles[field, parents[i]]
    return children, mean


@kernel
def _filter(
    p: QueueParameters, e: Evidence, start: FilterState, paths: Floats, seed: int, shock_table: Floats, draws: Floats
) -> tuple[float, Floats, float]:
    """The log-likelihood, last particles and level's variance. Fills `paths` by field, interval and particle."""
    _, steps, n = paths.shape
    particles, parents = start.particles, np.empty((steps, n), np.int64)
    log_likelihood, variance = 0.0, start.level_variance
    for t in range(steps):
        # The level is Gaussian given a particle's demands, so each particle carries only its mean.
        spread = np.sqrt(e.scale[t] ** 2 * variance + e.noise[t])
        gain = e.scale[t] * variance / spread**2
        variance = e.level_keep**2 * variance * (1 - gain * e.scale[t]) + (1 - e.level_keep**2) * e.level_variance
        first = ((start.rows_done + t) * 7 + seed * 13) * STRATA  # 7 and 13 share no factor with BLOCKS
        cut, cut_deviation = e.cut[t], e.cut_deviation[t]
        if cut:
            keep = CUT_ERROR_KEEP ** (e.seconds / INTERVAL) * (e.cut[t - 1] != 0 if t else start.in_cut)
            for i in range(n):
                fresh = draws[(first + BLOCKS // 2 * STRATA + i) % len(draws), NORMAL]
                particles[CUT_ERROR, i] = keep * particles[CUT_ERROR, i] + np.sqrt(1 - keep**2) * fresh
        if e.clear[t]:
            demand, level = max(0.0, e.flow[t] - e.gained[t]) / e.kept[t], particles[LEVEL, n // 2]
            level = e.level_keep * (level + gain * (demand - e.expected[t] - e.scale[t] * level))
            for field, value in ((QUEUE, 0.0), (LOSS, 0.0), (SHOCK_ROW, -1.0), (LEVEL, level), (DEMAND, demand)):
                for i in range(n):
                    particles[field, i] = value
        else:
            weights = _draw(p, e, t, particles, spread, gain, draws, first)
            _move(p, e, t, particles, weights, shock_table, first)
            particles, mean_weight = _resample(particles, weights, parents[t])
            log_likelihood += np.log(mean_weight + 1e-12)
        for field in range(len(paths)):
            for i in range(n):
                paths[field, t, i] = particles[field, i]
        for i in range(n if cut else 0):
            paths[LOSS, t, i] = _all_lost(cut, cut_deviation, particles[LOSS, i], particles[CUT_ERROR, i])
    _trace_back(paths, parents, e.clear)
    return log_likelihood, particles, variance


@kernel
def _trace_back(paths: Floats, parents: Ints, clear: Floats) -> None:
    """Rearranges each interval so that a column follows one particle's own ancestors."""
    fields, steps, n = paths.shape
    lineage, row = np.empty(n, np.int64), np.empty(n)
    for t in range(steps - 1, 0, -1):
        # Nothing is hidden in a clear interval, so earlier jams get all their particles back.
        if clear[t]:
            continue
        for i in range(n):
            lineage[i] = parents[t, i if t == steps - 1 or clear[t + 1] else lineage[i]]
        for field in range(fields):
            for i in range(n):
                row[i] = paths[field, t - 1, lineage[i]]
            for i in range(n):
                paths[field, t - 1, i] = row[i]
