"""Combines one roadway's samples into readings of any step, wherever they came from.

Samples are tallied in a table with a row for each step and a column for each lane. A sample that straddles two steps
is shared between them. A lane that covers at least half of a step is scaled up to all of it. One that covers less is
filled in from the other lanes, by its usual share. If that would be a guess at more than a fifth of the vehicles, the
step is a gap. Speeds are weighted by vehicles, and those of single vehicles give their median.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from estimators.detectors.faults import MAX_FLOW, MAX_SPEED_KMH
from estimators.detectors.samples import Lane, Outage, Samples, duties
from estimators.detectors.vehicles import LONGEST_LULL, median_speeds, watched_seconds
from estimators.domain.vocabulary import INTERVAL, LATEST, Instant, SpeedUnit
from estimators.support.arrays import Bools, Floats, Ints

MAX_MISSING = 0.2
"""A step with a larger share unseen is a gap. At 300 vehicles a step, estimating this much is out by about 3%."""
MAX_OVERLAP = 1.25
"""A lane whose samples cover more of a step than this is several lanes, or its samples are shorter than stated."""
LANE_RATE = 1.0
"""Vehicles a second. No single lane carries more, though a detector across several may."""
SPIKE = 4
"""A count over LANE_RATE is an error code if it is also this many times what the other lanes suggest."""
SHARE_ROUNDS = 20
BLOCK = 2**19
"""Samples summed at once, so that a year of them needs little more memory than it takes itself."""


@dataclass(frozen=True)
class Combined:
    start: Ints
    """When each step begins, in order."""
    flow: Floats
    """NaN for a gap."""
    speed: Floats
    missing: Floats
    """The share of each step's vehicles that no sample covers."""
    overlapping: Bools

    shares: Floats
    """Each lane's usual share of the vehicles."""
    lane_flow: Floats
    """By step and lane, scaled to the whole step; NaN where the lane covers less than half of it."""
    silent: Bools
    """By step and lane: expected, and sent nothing that is believed."""
    faulty: Bools
    """By step and lane: some of it is in an outage."""

    bad_count: Bools
    """By sample: left out whole."""
    bad_speed: Bools
    """By sample: counted, with its speed left out."""


def combine(
    samples: Samples,
    lanes: Sequence[Lane],
    step: int,
    unit: SpeedUnit,
    outages: Sequence[Outage] = (),
    only: Instant | None = None,
) -> Combined:
    """Gives every step that the samples bear on, or `only` the one that starts then. No sample outlasts a step."""
    starts = _steps(samples, step) if only is None else np.array([only])
    table = _Table(starts, step, np.array([lane.per_vehicle for lane in lanes]))
    bad_count = _impossible_counts(samples, lanes, table)
    used = ~bad_count & ~_in_outage(samples, outages)
    good = samples.only(used)
    counted, covered = table.tally(good)
    lost = table.seconds_in(outages)
    covered = np.maximum(covered - lost * table.per_vehicle, 0)

    expected = _expected(lanes, covered, table)
    with np.errstate(invalid="ignore", divide="ignore"):
        lane_flow = np.where(covered >= step / 2, counted * step / covered, np.nan)
        shares = _shares(lanes, lane_flow)
        weight = expected * shares
        reliable = ~np.isnan(lane_flow)
        unseen = weight * np.clip(1 - covered / step, 0, 1)
        missing = np.nan_to_num(unseen.sum(axis=1) / weight.sum(axis=1), nan=1)
        whole = np.nansum(lane_flow * expected, axis=1) / (weight * reliable).sum(axis=1)
        estimate = np.where(reliable, lane_flow, counted + unseen * whole[:, None])
    # Whole vehicles are added, so that whole counts stay whole.
    flow = counted.sum(axis=1) + np.where(expected, estimate - counted, 0).sum(axis=1).round()
    flow = flow.round() if (good.count % 1 == 0).all() else flow.round(4)
    overlapping = covered.max(axis=1) > MAX_OVERLAP * step
    flow[(missing > MAX_MISSING + 1e-9) | overlapping | (flow > MAX_FLOW * step / INTERVAL)] = np.nan

    speed, bad_speed = _speeds(samples, used, unit, table)
    silent = expected & (covered == 0)
    return Combined(
        starts, flow, speed, missing, overlapping, shares, lane_flow, silent, lost > 0, bad_count, bad_speed
    )


@dataclass(frozen=True)
class _Table:
    starts: Ints
    step: int
    per_vehicle: Bools

    @property
    def lanes(self) -> int:
        return len(self.per_vehicle)

    def rows(self, times: Ints) -> Ints:
        """A time in none of the steps gets the row after the last, which every sum drops."""
        row = np.searchsorted(self.starts, times, side="right") - 1
        return np.where((row >= 0) & (times < self.starts[row] + self.step), row, len(self.starts))

    def spread(self, samples: Samples, values: Floats | Ints) -> Floats:
        """Sums by step and lane, sharing out what straddles two steps."""
        split = np.flatnonzero(samples.start % self.step + samples.seconds > self.step)
        start, lane, seconds = samples.start[split], samples.lane[split], samples.seconds[split]
        later = values[split] * (start % self.step + seconds - self.step) / seconds
        moved = self._sum(start + self.step, lane, later) - self._sum(start, lane, later)
        return self._sum(samples.start, samples.lane, values) + moved

    def tally(self, samples: Samples) -> tuple[Floats, Floats]:
        """The vehicles counted and the seconds covered."""
        counted, covered = self.spread(samples, samples.count), self.spread(samples, samples.seconds)
        if (single := samples.seconds == 0).any():
            watched = watched_seconds(samples.start[single], self.starts, self.step)
            covered[:, self.per_vehicle] = watched[:, None]
        return counted, covered

    def seconds_in(self, outages: Sequence[Outage]) -> Floats:
        seconds = np.zeros((len(self.starts), self.lanes))
        for lane, start, end in outages:
            rows = slice(*np.searchsorted(self.starts, [start - self.step + 1, end]))
            seconds[rows, lane] += np.minimum(self.starts[rows] + self.step, end) - np.maximum(self.starts[rows], start)
        return seconds

    def _sum(self, times: Ints, lane: Ints, values: Floats | Ints) -> Floats:
        sums = np.zeros((len(self.starts) + 1) * self.lanes)
        for block in (slice(i, i + BLOCK) for i in range(0, len(times), BLOCK)):
            sums += np.bincount(self.rows(times[block]) * self.lanes + lane[block], values[block], len(sums))
        return sums.reshape(-1, self.lanes)[:-1]


def _steps(samples: Samples, step: int) -> Ints:
    straddling = samples.start % step + samples.seconds > step
    steps = np.union1d(np.unique(samples.start // step), samples.start[straddling] // step + 1)
    if (samples.seconds == 0).any():  # in a lull between vehicles, the count is 0
        gaps = np.diff(steps)
        lulls = np.flatnonzero((gaps > 1) & (gaps * step <= LONGEST_LULL))
        steps = np.unique(np.concatenate([steps, *(np.arange(steps[i], steps[i + 1]) for i in lulls)]))
    return np.asarray(steps * step)


def _expected(lanes: Sequence[Lane], covered: Floats, table: _Table) -> Bools:
    since, until, _ = np.array(duties(lanes)).T
    starts = table.starts[:, None]
    on_duty = (starts + table.step > since) & (starts < until) & (until > since)
    return np.asarray(on_duty & ((covered > 0) | [not lane.closed for lane in lanes]))


def _in_outage(samples: Samples, outages: Sequence[Outage]) -> Bools:
    if not outages:
        return np.zeros(len(samples), bool)
    lane, start, end = np.array(outages).T
    place = samples.lane * LATEST + samples.start
    begun, ended = (np.searchsorted(np.sort(lane * LATEST + edge), place, side="right") for edge in (start, end))
    return np.asarray(begun > ended)


def _known_or(lanes: Sequence[Lane], measured: Floats) -> Floats:
    known = np.array([lane.share for lane in lanes], float)
    return np.where(np.isnan(known), measured, known)


def _shares(lanes: Sequence[Lane], lane_flow: Floats) -> Floats:
    """A lane of which nothing is known is taken to be like the others. None is so small that it weighs nothing."""
    present, flows = ~np.isnan(lane_flow), np.nan_to_num(lane_flow)
    by_step, by_lane, shares = flows.sum(axis=1), flows.sum(axis=0), np.ones(len(lanes)) / len(lanes)
    for _ in range(SHARE_ROUNDS):  # each round allows better for the lanes that a step's total lacks
        whole = np.nan_to_num(by_step / (present @ shares))
        shares = np.maximum(_known_or(lanes, (by_lane + 1) / (whole @ present + len(lanes))), 1e-3)
    return shares


def _impossible_counts(samples: Samples, lanes: Sequence[Lane], table: _Table) -> Bools:
    # A few seconds may hold a vehicle or two more than the rate allows.
    seconds = samples.seconds + np.where(samples.seconds < INTERVAL, 5, 0)
    impossible = ~(samples.count >= 0) | (samples.count > MAX_FLOW * seconds / INTERVAL)
    high = np.flatnonzero(~impossible & (samples.count > LANE_RATE * seconds))
    if len(high) and len(lanes) > 1:
        counted, covered = table.tally(samples.only(~impossible))
        with np.errstate(invalid="ignore", divide="ignore"):
            rate = np.nan_to_num(counted / covered)
            fractions = rate / rate.sum(axis=1, keepdims=True)
            seen = [column[column > 0] for column in fractions.T]
            usual = _known_or(lanes, np.array([np.sort(f)[(len(f) - 1) // 2] if len(f) else 0 for f in seen]))
            present = usual * (rate > 0)
            others = (rate.sum(axis=1, keepdims=True) - rate) / (present.sum(axis=1, keepdims=True) - present)
        suggested = np.vstack([usual * others, np.full(len(lanes), np.nan)])
        limit = SPIKE * suggested[table.rows(samples.start[high]), samples.lane[high]] * samples.seconds[high]
        impossible[high] = samples.count[high] > limit
    return impossible


def _speeds(samples: Samples, counted: Bools, unit: SpeedUnit, table: _Table) -> tuple[Floats, Bools]:
    """A speed of 0 beside a count mostly means that none was measured, so it stands only where there is no other."""
    passed = counted & (samples.count > 0)
    moving = passed & (samples.speed > 0) & (samples.speed <= MAX_SPEED_KMH / unit.in_kmh)
    stopped, single = passed & (samples.speed == 0), samples.seconds == 0
    rows = len(table.starts)

    weights = np.where(moving & ~single, samples.count, 0)
    vehicles = table.spread(samples, weights).sum(axis=1)
    total = table.spread(samples, np.multiply(weights, samples.speed, out=weights, where=moving)).sum(axis=1)
    row = table.rows(samples.start[moving & single])
    singles = np.bincount(row, minlength=rows + 1)[:rows]
    total += singles * np.nan_to_num(median_speeds(row, samples.speed[moving & single], rows + 1))[:rows]
    timed = vehicles + singles > 1e-9

    row = table.rows(samples.start[stopped])
    speed = np.where(np.bincount(row, minlength=rows + 1)[:rows] > 0, 0.0, np.nan)
    speed[timed] = (total[timed] / (vehicles + singles)[timed]).round(4)
    impossible = passed & ~moving & ~np.isnan(samples.speed)
    impossible[stopped] = np.append(timed, False)[row]
    return speed, impossible
