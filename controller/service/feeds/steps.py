"""Combines one step of a roadway's stored samples, and learns what is usual for each lane from it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from controller.config.feeds import FeedSettings
from controller.storage.journal import lanes, samples
from controller.storage.journal.database import Journal
from controller.storage.journal.lanes import LaneRecord
from controller.storage.journal.readings import Reading
from estimators.detectors.combining import CHANCE_VEHICLES, Combined, combine
from estimators.detectors.samples import Lane, Samples, is_total
from estimators.detectors.vehicles import LONGEST_LULL
from estimators.domain.local_time import iso
from estimators.domain.vocabulary import INTERVAL, Instant, Roadway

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
    return [
        Lane(r.first, r.last, r.samples, r.feed in per_vehicle, r.share, bool(r.closed), r.forgone) for r in records
    ]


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
    combined = combine(stored, known, step, journal.speed_unit, only=start)
    _learn(journal, records, combined, step)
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
    whose = f", with nothing from {', '.join(thin)}" if 0 < len(thin) < len(records) else ""
    return f"{combined.missing[0]:.0%} of it is missing{whose}"


def _learn(journal: Journal, records: Sequence[LaneRecord], combined: Combined, step: int) -> None:
    start, flows, forgone, shares = int(combined.start[0]), combined.lane_flow[0], combined.forgone[0], combined.shares
    by_chance = forgone + [lane.forgone for lane in records] < CHANCE_VEHICLES
    working = ~np.isnan(flows) & ((forgone == 0) | by_chance)
    vehicles, their_share = flows[working].sum(), shares[working].sum()
    for i, lane in enumerate(records):
        if lane.judged_until > start:
            continue
        if forgone[i]:
            lane.empty_since, lane.forgone = lane.empty_since or start, lane.forgone + forgone[i]
        elif flows[i] > 0:
            lane.empty_since, lane.forgone = None, 0
        if working[i] and vehicles and not lane.closed:
            weight = vehicles / (vehicles + lane.share_vehicles + len(records))
            lane.share = shares[i] + weight * (flows[i] / vehicles * their_share - shares[i])
            lane.share_vehicles = min(lane.share_vehicles + vehicles, SHARE_MEMORY_VEHICLES)
        lane.judged_until = start + step
        lanes.save(journal, lane)
