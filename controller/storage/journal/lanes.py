"""Each lane that a feed has reported, and whether each feed's messages can be read."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from controller.storage.journal.database import Journal
from estimators.detectors.lane_faults import Condition, Spell
from estimators.detectors.samples import ESTABLISHED_SAMPLES
from estimators.domain.vocabulary import Instant, Roadway


@dataclass
class LaneRecord:
    """Its fields are the table's columns, in order."""

    id: int
    feed: str
    """The feed's key."""
    roadway: str
    name: str
    first: Instant
    last: Instant
    """The end of its latest sample."""
    last_counted: Instant
    """The end of its latest sample that had a count."""
    samples: int = 0
    closed: bool = False
    share: float | None = None
    share_vehicles: float = 0
    """How many of the roadway's vehicles the share rests on."""
    judged_until: Instant = 0
    condition: str | None = None
    """That of its latest spell, which may be over."""
    condition_start: Instant = 0
    condition_end: Instant = 0

    def spell(self, place: int = 0) -> Spell | None:
        """`place` is its number among the roadway's lanes."""
        if self.condition is None:
            return None
        return Spell(place, Condition(self.condition), self.condition_start, self.condition_end)


class Failures(NamedTuple):
    """A feed's latest messages, if none of them could be read."""

    in_a_row: int
    cause: str


def of_roadway(journal: Journal, roadway: Roadway) -> list[LaneRecord]:
    rows = journal.sql.execute("SELECT * FROM lanes WHERE roadway = ? ORDER BY id", (roadway.value,))
    return [LaneRecord(*row) for row in rows]


def add(journal: Journal, feed: str, roadway: Roadway, name: str, time: Instant) -> LaneRecord:
    (last_id,) = journal.sql.execute("SELECT coalesce(max(id), 0) FROM lanes").fetchone()
    save(journal, lane := LaneRecord(last_id + 1, feed, roadway.value, name, time, time, time))
    return lane


def save(journal: Journal, lane: LaneRecord) -> None:
    values = tuple(vars(lane).values())
    journal.sql.execute(f"REPLACE INTO lanes VALUES ({', '.join('?' * len(values))})", values)


def forget_unused(journal: Journal, before: Instant, feeds: Collection[str]) -> None:
    """Those with no sample left, unless they are still missed."""
    for roadway in Roadway:
        for lane in of_roadway(journal, roadway):
            if lane.last < before and (lane.closed or lane.samples < ESTABLISHED_SAMPLES or lane.feed not in feeds):
                journal.sql.execute("DELETE FROM lanes WHERE id = ?", (lane.id,))


def note_message(journal: Journal, feed: str, failure: str | None) -> None:
    if failure is None:
        journal.sql.execute("DELETE FROM feed_failures WHERE feed = ?", (feed,))
    else:
        journal.sql.execute(
            """INSERT INTO feed_failures VALUES (?, 1, ?)
               ON CONFLICT DO UPDATE SET in_a_row = in_a_row + 1, cause = excluded.cause""",
            (feed, failure),
        )


def failures(journal: Journal, feed: str) -> Failures | None:
    row = journal.sql.execute("SELECT in_a_row, cause FROM feed_failures WHERE feed = ?", (feed,)).fetchone()
    return row and Failures(*row)
