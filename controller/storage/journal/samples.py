"""What feeds sent, kept for some days so that a late or corrected sample can be combined with the others."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from controller.storage.journal.database import Journal
from estimators.detectors.samples import Samples
from estimators.domain.vocabulary import Instant

CHECKSUMS = 2**32
"""A serial is a checksum of what was sent, plus this many times its receipt, if it needs one."""


class Sample(NamedTuple):
    lane: str
    start: Instant
    seconds: int
    """0 for a single vehicle."""
    flow: float | None
    """None where the lane reported, but with no usable count."""
    speed: float | None
    serial: int = 0
    """Tells apart the vehicles of one lane and second."""
    may_have_twin: bool = False
    """Another vehicle could have given the very same message."""

    def with_receipt(self, receipt: int) -> "Sample":
        return self._replace(serial=self.serial + receipt * CHECKSUMS)


def receipts(journal: Journal, lane_id: int, sample: Sample) -> list[int]:
    """Those of the stored vehicles that came in the same bytes as this one."""
    query = f"SELECT serial / {CHECKSUMS} FROM samples WHERE start = ? AND lane = ? AND serial % {CHECKSUMS} = ?"
    return [receipt for (receipt,) in journal.sql.execute(query, (sample.start, lane_id, sample.serial))]


def store(journal: Journal, lane_id: int, sample: Sample, replace: bool, is_latest: bool) -> bool:
    """Gives whether it changed anything. A lane's latest sample keeps a tally of the counts that replaced it."""
    changed = journal.sql.execute(
        """INSERT INTO samples (start, lane, serial, seconds, count, speed) VALUES (?, ?, ?, ?, ?, ?)
           ON CONFLICT DO UPDATE SET count = excluded.count, speed = excluded.speed,
               recounts = recounts + (? AND count IS NOT excluded.count)
           WHERE ? AND (count IS NOT excluded.count OR speed IS NOT excluded.speed)""",
        (sample.start, lane_id, sample.serial, sample.seconds, sample.flow, sample.speed, is_latest, replace),
    )
    return changed.rowcount > 0


def load(journal: Journal, lane_ids: Sequence[int], start: Instant, end: Instant) -> Samples:
    """Those that start in this period, with each lane numbered by its place in `lane_ids`."""
    place = {lane_id: i for i, lane_id in enumerate(lane_ids)}
    query = "SELECT lane, start, seconds, count, speed FROM samples WHERE start >= ? AND start < ?"
    rows = journal.sql.execute(query, (start, end))
    return Samples.from_rows((place[lane], *rest) for lane, *rest in rows if lane in place)


def last_start(journal: Journal, lane_ids: Sequence[int], start: Instant, end: Instant) -> Instant | None:
    rows = journal.sql.execute(
        "SELECT start, lane FROM samples WHERE start >= ? AND start < ? ORDER BY start DESC", (start, end)
    )
    return next((time for time, lane in rows if lane in lane_ids), None)


def recounts(journal: Journal, start: Instant, end: Instant) -> Iterator[tuple[int, int, int]]:
    """For each lane's id, how many samples it has in this period, and how often one's count was replaced."""
    query = "SELECT lane, count(*), sum(recounts) FROM samples WHERE start >= ? AND start < ? GROUP BY lane"
    return journal.sql.execute(query, (start, end))


def between(journal: Journal, start: Instant, end: Instant) -> Iterator[tuple[str, Sample]]:
    """In time order, each with its roadway."""
    rows = journal.sql.execute(
        """SELECT roadway, name, start, seconds, count, speed FROM samples JOIN lanes ON lane = id
           WHERE start >= ? AND start < ? ORDER BY start, lane""",
        (start, end),
    )
    return ((roadway, Sample(*rest)) for roadway, *rest in rows)


def forget_before(journal: Journal, time: Instant) -> None:
    journal.sql.execute("DELETE FROM samples WHERE start < ?", (time,))
    journal.sql.execute("DELETE FROM feed_steps WHERE start < ? AND due IS NULL", (time,))
