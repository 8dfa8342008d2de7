"""Finds one lane that still reports, but wrongly: zeros, or a count or speed that no longer changes.

Each lane is held against the others, minute by minute, or sample by sample where those are longer. A fault that all
lanes share is left to `faults`, which judges whole roadways.

Drivers go round a lane that is really shut, so the others either take up its traffic or slow down. Beside a dead
detector they go on as before.
"""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from estimators.detectors.faults import MAX_FLOW, MAX_SPEED_KMH
from estimators.detectors.samples import Lane, Outage, Samples
from estimators.detectors.stuck import CRAWL_KMH, HANDFUL
from estimators.detectors.vehicles import OUTAGE_SECONDS
from estimators.domain.closures import is_cut
from estimators.domain.events import Events
from estimators.domain.vocabulary import HOUR, INTERVAL, LATEST, MINUTE, Instant, Roadway, SpeedUnit
from estimators.support.arrays import Bools, Floats, Ints, runs

EMPTY_VEHICLES, EMPTY_SECONDS = 40, 30 * MINUTE
"""A lane that was due so many within this time is not empty by chance, or because it is night."""
SHARE_VEHICLES = 1000
"""Where a lane's share is not known, it is taken from so many of the other lanes' vehicles."""
TAKEN_UP_SHARE, TAKEN_UP_DEVIATIONS = 0.7, 2.5
SLOWED_SHARE = 0.7
BLOCKED_SECONDS = 2 * HOUR
"""A jam may have come by chance just as the detector died, so it explains zeros only for as long as incidents last."""
FROZEN_SURPRISE = 9
"""Minus the logarithm of the chance that so many repeats begin in a given quarter of an hour."""
MOST_SURPRISE, CRAWL_SURPRISE = 3, 0.25
"""Of one repeat. At a crawl a detector has few speeds to choose from."""


class Condition(StrEnum):
    """These words are stored."""

    DEAD = "dead"
    BYPASSED = "bypassed"
    BLOCKED = "blocked"
    CLOSED = "closed"
    """Somebody has said so."""
    SAME_COUNT = "same_count"
    SAME_SPEED = "same_speed"

    @property
    def is_frozen(self) -> bool:
        return self in (Condition.SAME_COUNT, Condition.SAME_SPEED)


class Spell(NamedTuple):
    lane: int
    condition: Condition
    start: Instant
    end: Instant
    """LATEST while it lasts."""

    @property
    def faulty_from(self) -> Instant:
        """LATEST if all its samples are believed."""
        if self.condition in (Condition.BYPASSED, Condition.CLOSED):
            return LATEST
        return self.start + BLOCKED_SECONDS * (self.condition is Condition.BLOCKED)


class _Track(NamedTuple):
    """One lane beside all the others, in each period for which it reported."""

    times: Ints
    seconds: int
    flow: Floats
    speed_kmh: Floats
    others_flow: Floats
    others_speed_kmh: Floats

    def end_of(self, last: int) -> Instant:
        return int(self.times[last]) if last < len(self.times) else LATEST

    def only(self, rows: Bools) -> "_Track":
        times, seconds, *values = self
        return _Track(times[rows], seconds, *(np.asarray(each)[rows] for each in values))


def lookback(sample_seconds: int) -> int:
    """How much of the past `find_spells` needs to judge the present."""
    return max(75 * MINUTE, 28 * sample_seconds)


def find_spells(samples: Samples, lanes: Sequence[Lane], unit: SpeedUnit, known: Sequence[Spell] = ()) -> list[Spell]:
    """`known` has at most one for each lane, found earlier. It goes on until the lane's samples say otherwise."""
    samples = samples.only((samples.count >= 0) & (samples.count <= MAX_FLOW * (samples.seconds + 5) / INTERVAL))
    if len(lanes) < 2 or not len(samples):
        return list(known)
    spells, earlier = [], {spell.lane: spell for spell in known}
    for i, (lane, track) in enumerate(zip(lanes, _tracks(samples, lanes, unit), strict=True)):
        found = [*_empty_spells(i, lane, track), *_frozen_spells(i, lane, track)]
        spells += _with_earlier(earlier[i], found, track) if i in earlier else found
    return spells


def outages(spells: Sequence[Spell], events: Events, roadway: Roadway) -> list[Outage]:
    """When each lane's samples are not to be believed. A cut in the calendar explains zeros."""
    cuts = sorted((event.start, event.end) for event in events if event.roadway is roadway and is_cut(event))
    found = []
    for spell in spells:
        start = spell.faulty_from
        for cut_start, cut_end in () if spell.condition.is_frozen else cuts:
            found.append(Outage(spell.lane, start, min(cut_start, spell.end)))
            start = max(start, cut_end)
        found.append(Outage(spell.lane, start, spell.end))
    return [outage for outage in found if outage.start < outage.end]


def _tracks(samples: Samples, lanes: Sequence[Lane], unit: SpeedUnit) -> Iterator[_Track]:
    seconds = max(MINUTE, int(samples.seconds.max()))
    period = samples.start // seconds
    first = period.min()
    used = np.bincount(period - first) > 0
    times = (first + np.flatnonzero(used)) * seconds
    cell = (np.cumsum(used) - 1)[period - first] * len(lanes) + samples.lane

    def table(values: Floats | Ints) -> Floats:
        return np.asarray(np.bincount(cell, values, len(times) * len(lanes)), float).reshape(-1, len(lanes))

    moving = (samples.speed > 0) & (samples.speed <= MAX_SPEED_KMH / unit.in_kmh)
    covered, timed = table(samples.seconds), table(samples.count * moving)
    for i, lane in enumerate(lanes):
        if lane.per_vehicle:
            covered[times + seconds > lane.first, i] = seconds
    count = table(samples.count) * seconds / np.maximum(covered, 1)
    pace = table(np.where(moving, samples.count * samples.speed * unit.in_kmh, 0))
    all_count, all_timed, all_pace = (values.sum(axis=1) for values in (count, timed, pace))
    for i in range(len(lanes)):
        with np.errstate(invalid="ignore", divide="ignore"):
            speed, others_speed = pace[:, i] / timed[:, i], (all_pace - pace[:, i]) / (all_timed - timed[:, i])
        # Rounded, so that equal values stay equal however they were weighted.
        values = count[:, i], speed, all_count - count[:, i], others_speed
        yield _Track(times, seconds, *(each.round(4) for each in values)).only(covered[:, i] > 0)


def _runs(holds: Bools, least: int) -> list[tuple[int, int]]:
    return [(first, last) for first, last in runs(holds) if last - first >= least]


def _empty_spells(i: int, lane: Lane, track: _Track) -> Iterator[Spell]:
    own, others = (np.append(0, np.cumsum(count)) for count in (track.flow, track.others_flow))
    lately = np.searchsorted(track.times, track.times - EMPTY_SECONDS, side="right")
    for first, last in _runs(track.flow == 0, -(-OUTAGE_SECONDS // track.seconds)):
        if others[last] - others[first] < HANDFUL:
            continue
        if lane.share is not None:
            ratio = lane.share / max(1 - lane.share, 0.01)
        else:
            reach = np.searchsorted(others, [others[first] - SHARE_VEHICLES, others[last] + SHARE_VEHICLES])
            since, until = (min(reach[0], first - 1), first) if first else (last, min(reach[1], len(track.times)))
            ratio = (own[until] - own[since]) / max(others[until] - others[since], HANDFUL)
        passed = (others[first + 1 : last + 1] - others[np.maximum(lately[first:last], first)]).max()
        if passed >= HANDFUL and passed * ratio >= EMPTY_VEHICLES:
            # The sample in which it stopped has only some of its vehicles.
            onset = first - int(first > 0 and track.flow[first - 1] < 0.75 * ratio * track.others_flow[first - 1])
            condition = Condition.CLOSED if lane.closed else _why_empty(track, onset, first, last)
            yield Spell(i, condition, int(track.times[onset]), track.end_of(last))


def _why_empty(track: _Track, onset: int, first: int, last: int) -> Condition:
    """By the quarter of an hour on either side of its start."""
    since, until = np.searchsorted(track.times, [track.times[onset] - INTERVAL, track.times[first] + INTERVAL])
    if since == onset:
        return Condition.DEAD
    before, after = slice(since, onset), slice(first, min(until, last))
    was, now = track.others_flow[before], track.others_flow[after]
    noise = np.sqrt(was.mean() / len(was) + now.mean() / len(now))
    if now.mean() - was.mean() >= max(TAKEN_UP_SHARE * track.flow[before].mean(), TAKEN_UP_DEVIATIONS * noise):
        return Condition.BYPASSED
    earlier, later = (speed[np.isfinite(speed)] for speed in map(track.others_speed_kmh.__getitem__, (before, after)))
    # Lanes that crawl already cannot slow much more, and one beside them may well stand still.
    slowed = len(earlier) and len(later) and np.median(later) < max(SLOWED_SHARE * np.median(earlier), CRAWL_KMH)
    return Condition.BLOCKED if slowed else Condition.DEAD


def _repeats(values: Floats) -> Bools:
    return np.asarray(np.diff(values, prepend=np.nan) == 0)


def _frozen_spells(i: int, lane: Lane, track: _Track) -> Iterator[Spell]:
    """A repeat is evidence only if the other lanes changed meanwhile."""
    least, enough = max(3, INTERVAL // track.seconds), FROZEN_SURPRISE + np.log(INTERVAL / track.seconds)
    if not lane.per_vehicle:
        # A Poisson count repeats less than half as often as this allows, which leaves room for a steady queue.
        surprise = np.minimum(np.log1p(track.flow) / 2, MOST_SURPRISE)
        telling = ~_repeats(track.others_flow) & (track.flow * INTERVAL >= HANDFUL * track.seconds)
        for first, last in _runs(_repeats(track.flow), least):
            if len(evidence := surprise[first:last][telling[first:last]]) >= least / 2 and evidence.sum() >= enough:
                yield Spell(i, Condition.SAME_COUNT, int(track.times[first]), track.end_of(last))

    track = track.only(np.isfinite(track.speed_kmh))
    repeats = _repeats(track.speed_kmh)
    all_repeats = repeats.sum()
    for first, last in _runs(repeats, least):
        others = track.others_speed_kmh[first - 1 : last]
        change = np.nan_to_num(np.abs(np.diff(np.log(np.maximum(others, 1e-4)))))
        # How often this lane repeats itself at other times. In steady traffic it may do so twice as often.
        chance = (all_repeats - (last - first) + 2) / (len(repeats) - (last - first) + 4)
        surprise = np.minimum(5 * change - np.log(min(2 * chance, 0.9)), MOST_SURPRISE)
        if track.speed_kmh[first] < CRAWL_KMH:
            surprise = np.where(others[1:] > 2 * CRAWL_KMH, CRAWL_SURPRISE, 0)
        if len(evidence := surprise[change > 0]) >= least / 2 and evidence.sum() >= enough:
            yield Spell(i, Condition.SAME_SPEED, int(track.times[first]), track.end_of(last))


def _with_earlier(earlier: Spell, found: list[Spell], track: _Track) -> list[Spell]:
    if earlier.end == LATEST:
        earlier = earlier._replace(end=_end_of(earlier, track))
    overlapping = [spell for spell in found if spell.start < earlier.end and earlier.start < spell.end]
    if earlier.condition.is_frozen:
        same = [spell for spell in overlapping if spell.condition is earlier.condition]
    else:
        same = [spell for spell in overlapping if not spell.condition.is_frozen]
        # Why a lane is empty is judged afresh for as long as the samples show how that began.
        if same and earlier.condition is not Condition.CLOSED and track.times[0] < earlier.start - 2 * INTERVAL:
            return found
    return [earlier, *(spell for spell in found if spell not in same)]


def _end_of(spell: Spell, track: _Track) -> Instant:
    if spell.condition is Condition.SAME_SPEED:
        track = track.only(np.isfinite(track.speed_kmh))
    values = track.speed_kmh if spell.condition is Condition.SAME_SPEED else track.flow
    ends = np.diff(values, prepend=values[:1]) != 0 if spell.condition.is_frozen else values > 0
    return int(np.append(track.times[ends & (track.times > spell.start)], LATEST)[0])
