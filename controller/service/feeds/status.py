"""How each feed and lane is doing, from the journal alone, for alarms, the console and the doctor alike."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from controller.config.feeds import FeedSettings
from controller.config.site import SiteSettings
from controller.core.alarms import AlarmKind
from controller.service.feeds.steps import as_lanes, lanes_in_use
from controller.storage.journal import lanes
from controller.storage.journal.database import Journal
from controller.storage.journal.lanes import LaneRecord
from estimators.detectors.lane_faults import Condition
from estimators.detectors.samples import Duty, duties
from estimators.detectors.vehicles import LONGEST_LULL
from estimators.domain.local_time import clock_time, date_and_time
from estimators.domain.vocabulary import DAY, HOUR, INTERVAL, LATEST, MINUTE, ROADWAYS, Instant

SILENT_LANE_SECONDS = 5 * MINUTE
"""Behind the feed's other lanes, and at least two samples."""
NEW_LANE_SECONDS = HOUR
UNREADABLE_MESSAGES = 3
"""In a row. A filter with a wildcard may also match the odd status message."""
_SPELLS = {
    Condition.DEAD: "No vehicle since {}",
    Condition.BYPASSED: "No vehicle since {}, when the other lanes took up its traffic",
    Condition.BLOCKED: "No vehicle since {}, when the other lanes slowed",
    Condition.SAME_COUNT: "The same count since {}",
    Condition.SAME_SPEED: "The same speed since {}",
}


class LaneStatus(NamedTuple):
    name: str
    trouble: AlarmKind | None
    detail: str
    closed: bool


class FeedStatus(NamedTuple):
    feed: FeedSettings
    trouble: AlarmKind | None
    detail: str
    lanes: list[LaneStatus]

    @classmethod
    def unheard(cls, feed: FeedSettings) -> Self:
        return cls(feed, None, "Nothing heard yet", [])


def feed_statuses(journal: Journal, settings: SiteSettings, now: Instant) -> list[FeedStatus]:
    statuses = []
    for roadway in ROADWAYS:
        if feeds := settings.feeds_of(roadway):
            records = lanes_in_use(journal, roadway, feeds)
            pairs = list(zip(records, duties(as_lanes(records, feeds)), strict=True))
            statuses += [_feed(journal, feed, [p for p in pairs if p[0].feed == feed.key], now) for feed in feeds]
    return statuses


def _feed(journal: Journal, feed: FeedSettings, pairs: Sequence[tuple[LaneRecord, Duty]], now: Instant) -> FeedStatus:
    heard = max((lane.last_counted for lane, _ in pairs), default=0)
    each = [_lane(journal, feed, lane, duty, heard, now) for lane, duty in sorted(pairs, key=lambda p: p[0].name)]
    failures = lanes.failures(journal, feed.key)
    if failures and (
        failures.in_a_row >= UNREADABLE_MESSAGES or all(lane.last_counted == lane.first for lane, _ in pairs)
    ):
        return FeedStatus(feed, AlarmKind.FEED_MALFORMED, f"Its messages cannot be used: {failures.cause}", each)
    if not pairs:
        return FeedStatus.unheard(feed)
    if now - heard > (INTERVAL + feed.seconds if feed.seconds else LONGEST_LULL):
        return FeedStatus(feed, AlarmKind.FEED_SILENT, f"Silent since {_when(journal, heard, now)}", each)
    return FeedStatus(feed, None, f"Heard at {_when(journal, heard, now)}", each)


def _lane(
    journal: Journal, feed: FeedSettings, lane: LaneRecord, duty: Duty, heard: Instant, now: Instant
) -> LaneStatus:
    trouble, detail = None, "Counting" if lane.share is None else f"{min(lane.share, 1):.0%} of the traffic"
    behind = feed.seconds and heard - lane.last_counted >= max(SILENT_LANE_SECONDS, 2 * feed.seconds)
    if lane.closed:
        detail = "Closed"
    elif behind:
        trouble = AlarmKind.LANE_SILENT if heard < duty.end else None
        detail = f"No count since {_when(journal, lane.last_counted, now)}"
    elif (spell := lane.spell()) and spell.end == LATEST and spell.condition is not Condition.CLOSED:
        trouble = AlarmKind.LANE_FROZEN if spell.condition.is_frozen else AlarmKind.LANE_EMPTY
        detail = _SPELLS[spell.condition].format(_when(journal, spell.start, now))
    elif duty.added and feed.seconds and heard - lane.first < NEW_LANE_SECONDS:
        trouble, detail = AlarmKind.LANE_ADDED, f"New at {_when(journal, lane.first, now)}"
    return LaneStatus(lane.name, trouble, detail, bool(lane.closed))


def _when(journal: Journal, time: Instant, now: Instant) -> str:
    return (clock_time if abs(now - time) < DAY / 2 else date_and_time)(time, journal.zone)
