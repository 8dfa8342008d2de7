"""Combines one step of a roadway's stored samples, and learns what is usual for each lane from it."""

import math
from collections.abc import Sequence, Set
from typing import NamedTuple

import numpy as np

from controller.config.feeds import FeedSettings
from controller.storage.journal import calendar, feed_steps, lanes, samples
from controller.storage.journal.database import Journal
from controller.storage.journal.lanes import LaneRecord
from controller.storage.journal.readings import Reading
from estimators.detectors.combining import Combined, combine
from estimators.detectors.lane_faults import Spell, find_spells, lookback, outages
from estimators.detectors.samples import Lane, Samples, is_total
from estimators.detectors.vehicles import LONGEST_LULL
from estimators.domain.events import NO_EVENTS
from estimators.domain.local_time import iso
from estimators.domain.vocabulary import INTERVAL, LATEST, Instant, Roadway

SHARE_MEMORY_VEHICLES = 5000
"""A lane's usual share follows about this many of the roadway's latest vehicles."""


class Outcome(NamedTuple):
    reading: Reading | None
    gap: str = ""
    """Why there is no reading."""
    left_out: Sequence[tuple[str, str]] = ()
    """The cause and content of each impossible value."""


def lanes_in_use(journal: Journal, roadway: Roadway, feeds: Sequence[FeedSettings]) -> list[LaneRecord]:
    """The lanes of the feeds that are configured now, without any that is the total of the others."""
    keys = {feed.key for feed in feeds}
    known = [lane for lane in lanes.of_roadway(journal, roadway) if lane.feed in keys]
    parts = [lane for lane in known if not is_total(lane.name)]
    itemised = {lane.feed for lane in parts}
    return [lane for lane in known if lane.feed not in itemised or lane in parts]


def as_lanes(records: Sequence[LaneRecord], feeds: Sequence[FeedSettings]) -> list[Lane]:
    per_vehicle = {feed.key for feed in feeds if feed.seconds is None}
    return [Lane(r.first, r.last, r.samples, r.feed in per_vehicle, r.share, bool(r.closed)) for r in records]


def combine_step(
    journal: Journal, roadway: Roadway, feeds: Sequence[FeedSettings], start: Instant, step: int
) -> Outcome:
    """`feeds` are the roadway's."""
    records = lanes_in_use(journal, roadway, feeds)
    if unheard := [feed.name for feed in feeds if all(lane.feed != feed.key for lane in records)]:
        return Outcome(None, f"nothing has come from {unheard[0]}")
    if not records:
        return Outcome(None, "the roadway has no feed any more")
    if shared := _shared_name(journal, records, start, step):
        return Outcome(None, f"{shared} sends several counts for each time. If they are lanes, give the feed its lane")
    known = as_lanes(records, feeds)
    stored = _load(journal, records, known, start, step)
    spells = [spell for i, lane in enumerate(records) if (spell := lane.spell(i))]
    if len(records) > 1 and any(lane.judged_until <= start for lane in records):
        since = start + step - lookback(max(feed.seconds or 0 for feed in feeds))
        recent = samples.load(journal, [lane.id for lane in records], since, start + step)
        spells = find_spells(recent, known, journal.speed_unit, spells)
        _note_spells(journal, roadway, records, spells, start)
    spells = [spell for spell in spells if spell.start < start + step and start < spell.end]
    events = calendar.events_around(journal, start, start + step).known_at() if spells else NO_EVENTS
    combined = combine(stored, known, step, journal.speed_unit, outages(spells, events, roadway), only=start)
    _learn(journal, records, combined, {spell.lane for spell in spells}, step)
    left_out = [
        (cause, f"{records[stored.lane[i]].name} {iso(int(stored.start[i]), journal.zone)}: {values[i]:g}")
        for cause, bad, values in (
            ("its count is impossible", combined.bad_count & ~np.isnan(stored.count), stored.count),
            ("its speed is impossible, so only its count was used", combined.bad_speed, stored.speed),
        )
        for i in np.flatnonzero(bad)
    ]
    flow, speed = float(combined.flow[0]), float(combined.speed[0])
    if math.isnan(flow):
        return Outcome(None, _why_gap(combined, records), left_out)
    return Outcome(Reading(start, roadway, flow, None if math.isnan(speed) else speed), "", left_out)


def _load(journal: Journal, records: Sequence[LaneRecord], known: Sequence[Lane], start: Instant, step: int) -> Samples:
    ids, since, until = [lane.id for lane in records], start - step, start + step
    if per_vehicle := [lane_id for lane_id, lane in zip(ids, known, strict=True) if lane.per_vehicle]:
        # A silence is judged by the traffic before it.
        since = (samples.last_start(journal, per_vehicle, start - LONGEST_LULL, start) or start) - INTERVAL
        until += INTERVAL
    return samples.load(journal, ids, since, until)


def _shared_name(journal: Journal, records: Sequence[LaneRecord], start: Instant, step: int) -> str | None:
    """A lane whose counts are replaced too often for corrections: it is really several lanes under one name."""
    names = {lane.id: lane.name for lane in records}
    for lane_id, size, recounts in samples.recounts(journal, start - INTERVAL, start + step):
        if lane_id in names and recounts >= max(2, size / 4):
            return names[lane_id]
    return None


def _why_gap(combined: Combined, records: Sequence[LaneRecord]) -> str:
    if combined.overlapping[0]:
        return "its samples overlap. Is the feed's seconds too long, or do several lanes go under one name"
    if not combined.missing[0]:
        return "its lanes add up to an impossible count"
    thin = [lane.name for lane, silent in zip(records, combined.silent[0], strict=True) if silent]
    whose = (
        f", with nothing {'usable ' * int(combined.faulty[0].any())}from {', '.join(thin)}"
        if 0 < len(thin) < len(records)
        else ""
    )
    return f"{combined.missing[0]:.0%} of it is missing{whose}"


def _note_spells(
    journal: Journal, roadway: Roadway, records: Sequence[LaneRecord], spells: Sequence[Spell], start: Instant
) -> None:
    """Keeps each lane's latest. It takes a while to find one, so the steps since it began are combined again."""
    for i, lane in enumerate(records):
        its_own = [spell for spell in spells if spell.lane == i]
        if not its_own:
            continue
        latest, before = max(its_own, key=lambda spell: (spell.end, -spell.faulty_from)), lane.spell(i)
        was_faulty_from = before.faulty_from if before and before.end > latest.start else LATEST
        if latest.faulty_from != was_faulty_from:
            feed_steps.reopen(journal, roadway, max(min(latest.faulty_from, was_faulty_from), latest.start), start)
        _, lane.condition, lane.condition_start, lane.condition_end = latest
        lanes.save(journal, lane)


def _learn(journal: Journal, records: Sequence[LaneRecord], combined: Combined, unusual: Set[int], step: int) -> None:
    start, flows, shares = int(combined.start[0]), combined.lane_flow[0], combined.shares
    working = ~np.isnan(flows) & [i not in unusual for i in range(len(records))]
    vehicles, their_share = flows[working].sum(), shares[working].sum()
    for i, lane in enumerate(records):
        if lane.judged_until > start:
            continue
        if working[i] and vehicles and not lane.closed:
            weight = vehicles / (vehicles + lane.share_vehicles + len(records))
            lane.share = shares[i] + weight * (flows[i] / vehicles * their_share - shares[i])
            lane.share_vehicles = min(lane.share_vehicles + vehicles, SHARE_MEMORY_VEHICLES)
        lane.judged_until = start + step
        lanes.save(journal, lane)
