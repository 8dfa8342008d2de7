"""What detectors send, before it is combined into readings: a count and a speed, by lane, for a few seconds."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from estimators.domain.vocabulary import HOUR, INTERVAL, LATEST, MINUTE, Instant
from estimators.support.arrays import Bools, Floats, Ints

MAX_LANES = 64
"""A roadway has at most this many. More means that the field taken for the lane names something else."""
ESTABLISHED_SAMPLES = 3
"""A lane with fewer may be a typing error or a test message, and is not missed for long."""
_TOTAL = re.compile(r"(^|[/=]| lane )(totals?|sum|all|all lanes)($|[/,])", re.IGNORECASE)


@dataclass(frozen=True)
class Samples:
    """One roadway's samples, in any order. A single vehicle is a sample of no seconds with a count of 1."""

    lane: Ints
    """Numbered from 0."""
    start: Ints
    seconds: Ints
    count: Floats
    speed: Floats
    """NaN where there is none."""

    @classmethod
    def from_rows(cls, rows: Iterable[Sequence[float | None]]) -> Self:
        return cls.from_table(np.array(list(rows), float).reshape(-1, 5))

    @classmethod
    def from_table(cls, table: Floats) -> Self:
        """With a column for each field."""
        lane, start, seconds = table[:, :3].T.astype(np.int64)
        return cls(lane, start, seconds, table[:, 3], table[:, 4])

    def __len__(self) -> int:
        return len(self.lane)

    def only(self, rows: Bools) -> "Samples":
        if rows.all():
            return self
        return Samples(self.lane[rows], self.start[rows], self.seconds[rows], self.count[rows], self.speed[rows])


class Lane(NamedTuple):
    """What is known of a lane, from all that it has ever sent."""

    first: Instant
    last: Instant
    """The end of its latest sample."""
    samples: int
    per_vehicle: bool = False
    share: float | None = None
    """Its usual part of the roadway's vehicles. None takes that from the samples in hand."""
    closed: bool = False
    """Somebody has said so, and its silence means that no vehicle passed."""


class Outage(NamedTuple):
    """A period in which a lane's samples are wrong, and count as missing."""

    lane: int
    start: Instant
    end: Instant


class Duty(NamedTuple):
    """When a lane's silence counts as loss."""

    start: Instant
    end: Instant
    added: bool
    """It began after the roadway's other lanes."""


def is_total(lane_name: str) -> bool:
    """Whether the name is that of a sum over lanes. The word may be a topic's level, or a tag's value."""
    return bool(_TOTAL.search(lane_name))


def describe_lanes(samples: Samples, count: int) -> list[Lane]:
    """Each of the `count` lanes must have a sample."""
    first, last = np.full(count, LATEST), np.zeros(count, np.int64)
    np.minimum.at(first, samples.lane, samples.start)
    np.maximum.at(last, samples.lane, samples.start + samples.seconds)
    sizes = np.bincount(samples.lane, minlength=count)
    per_vehicle = np.bincount(samples.lane, samples.seconds, count) == 0
    return list(map(Lane, first.tolist(), last.tolist(), sizes.tolist(), per_vehicle.tolist()))


def duties(lanes: Sequence[Lane]) -> list[Duty]:
    """A lane is expected from when it began. One that is a little late at the very start only lost some samples."""
    ends = [LATEST if lane.samples >= ESTABLISHED_SAMPLES else lane.last + HOUR for lane in lanes]
    found = []
    for lane, end in zip(lanes, ends, strict=True):
        began = min(other.first for other, until in zip(lanes, ends, strict=True) if until > lane.first)
        if lane.first <= began + INTERVAL:
            found.append(Duty(began, end, added=False))
        else:
            found.append(Duty(lane.first, end if end == LATEST else lane.first, added=True))
    return found


def on_grid(start: Ints, seconds: int) -> Ints:
    """Takes out a logger's jitter. A detector that keeps a beat of its own is left on it."""
    if not seconds:
        return start
    nearest = (start + seconds // 2) // seconds * seconds
    return np.where(np.abs(start - nearest) <= min(2 * MINUTE, seconds // 3), nearest, start)
