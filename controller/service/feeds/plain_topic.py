"""Notices when the messages on a roadway's plain topic are only parts of a reading: single lanes, or minutes.

Each would pass for a whole reading of a quiet road. They cannot be added up either, since a second message for one
interval is also how a reading is corrected. So they are refused until whole readings come again.
"""

import re
from collections.abc import Sequence
from itertools import pairwise, takewhile
from statistics import median_low
from typing import Literal, NamedTuple

from controller.service.feeds.messages import read_number, read_time
from controller.service.mapping import Row, decode
from controller.service.payloads import MAX_BYTES
from controller.storage.journal import readings, step_readings
from controller.storage.journal.database import Journal
from controller.storage.journal.readings import Reading
from estimators.domain.vocabulary import MINUTE, Instant, Roadway
from estimators.errors import InputError
from estimators.support.saved import Saved

SAME_TIME_SECONDS = 4
"""The lanes of one detector may be stamped this far apart."""
BURST_SECONDS = MINUTE
"""Lanes come together, and a correction mostly later."""
WHOLE_SHARE = 0.7
"""Of a step. Whole readings are further apart than this, even with their stamps off."""
WHOLE_RUN = 3
"""This many in a row show that the messages are whole readings."""
REMEMBERED = 24
LANE_KEY = re.compile(r"lane[_-]?(id|no|nr|number|name)?", re.IGNORECASE)


class Heard(NamedTuple):
    time: float
    flow: float
    speed: float | None
    lane: str
    arrived: Instant
    displaced: Reading | None
    """What was stored for its interval before it came."""


class PlainTopic(Saved):
    format: Literal[1] = 1
    recent: tuple[Heard, ...] = ()
    finding: str = ""
    """Completes "Its messages ...", while they are refused."""


def recall(journal: Journal, roadway: Roadway) -> PlainTopic:
    stored = journal.recall(f"plain_topic_{roadway}")
    return PlainTopic.parse(stored, f"The saved messages in {journal.path}") if stored else PlainTopic()


def hear(
    journal: Journal, roadway: Roadway, payload: bytes, step: int, now: Instant, real_time: bool
) -> tuple[str, list[Instant]]:
    """Gives the finding, and the start of each earlier reading that it has taken back as a part.

    Without `real_time`, the time of a message's arrival means nothing.
    """
    known = recall(journal, roadway)
    message = _read(journal, roadway, payload, step, now if real_time else 0)
    if message is None or any(message[:4] == old[:4] for old in _same_time(known.recent)):
        return known.finding, []
    recent = (*known.recent[1 - REMEMBERED :], message)
    finding, parts = _finer(recent, step) or _by_lane(recent) or ("" if _are_whole(recent, step) else known.finding, ())
    if not finding and _are_whole(recent, step):  # the earlier ones can no longer prove to be parts
        recent = recent[-WHOLE_RUN:]
    journal.remember(f"plain_topic_{roadway}", PlainTopic(recent=recent, finding=finding).model_dump_json())
    return finding, [] if known.finding else _take_back(journal, roadway, parts, step, now)


def _read(journal: Journal, roadway: Roadway, payload: bytes, step: int, now: Instant) -> Heard | None:
    try:
        row = Row(decode(payload, MAX_BYTES), None)
        time = read_time(row.find("time"), journal.zone, now)
    except InputError:
        return None
    flow, speed = read_number(row.find("flow")), read_number(row.find("speed"))
    unreadable = speed is None and row.find("speed") and not isinstance(row.find("speed"), float)  # NaN is none
    if flow is None or flow < 0 or unreadable or (speed or 0) < 0:
        return None
    lane = next((repr(v)[:60] for key, v in row.content.items() if LANE_KEY.fullmatch(key) and v is not None), "")
    return Heard(time, flow, speed, lane, now, readings.at(journal, round(time / step) * step, roadway, step))


def _same_time(recent: Sequence[Heard]) -> list[Heard]:
    """The latest messages, as far back as they share a time."""
    return list(takewhile(lambda old: abs(old.time - recent[-1].time) <= SAME_TIME_SECONDS, reversed(recent)))[::-1]


def _last_groups(recent: Sequence[Heard], count: int) -> list[list[Heard]]:
    groups: list[list[Heard]] = []
    while recent and len(groups) < count:
        groups.insert(0, _same_time(recent))
        recent = recent[: -len(groups[0])]
    return groups


def _close_together(recent: Sequence[Heard], step: int) -> list[Heard]:
    """Those that lead to the latest by gaps too short for whole readings, in the order in which they came."""
    first = last = recent[-1].time
    for time in sorted(message.time for message in recent):
        last = time if last < time < last + WHOLE_SHARE * step else last
    for time in sorted((message.time for message in recent), reverse=True):
        first = time if first - WHOLE_SHARE * step < time < first else first
    return [message for message in recent if first <= message.time <= last]


def _finer(recent: Sequence[Heard], step: int) -> tuple[str, Sequence[Heard]] | None:
    """Three times at an even, short pace, or any four within a step. A stray message or two is neither."""
    parts, times = _close_together(recent, step), list[float]()
    for time in sorted(part.time for part in parts):
        if not times or time - times[-1] > SAME_TIME_SECONDS:
            times.append(time)
    gaps = [later - earlier for earlier, later in pairwise(times)]
    even = any(abs(a - b) <= max(2, a / 10) and abs(a / step - 0.5) > 0.1 for a, b in pairwise(gaps))
    if even or any(fourth - first < step for first, fourth in zip(times, times[3:], strict=False)):
        return f"come every {median_low(gaps):.0f} seconds", parts
    return None


def _by_lane(recent: Sequence[Heard]) -> tuple[str, Sequence[Heard]] | None:
    """Two lane names, three counts, or three values at once; or else two counts, for two intervals running."""
    groups = _last_groups(recent, 2)
    bursts = [[m for m in group if group[-1].arrived - m.arrived <= BURST_SECONDS] for group in groups]
    counts = [len({message.flow for message in burst}) for burst in bursts]
    if len(bursts) == 2 and all(count > 1 or len(burst) > 2 for count, burst in zip(counts, bursts, strict=True)):
        return "come lane by lane", [*bursts[0], *bursts[1]]
    if len({m.lane for m in groups[-1] if m.lane}) > 1 or len({m.flow for m in groups[-1]}) > 2:
        return "come lane by lane", groups[-1]
    if len(bursts[-1]) > 2 and counts[-1] > 1:
        return "come lane by lane", bursts[-1]
    return None


def _are_whole(recent: Sequence[Heard], step: int) -> bool:
    return len(recent) >= WHOLE_RUN and all(
        later.time - earlier.time >= WHOLE_SHARE * step for earlier, later in pairwise(recent[-WHOLE_RUN:])
    )


def _take_back(journal: Journal, roadway: Roadway, parts: Sequence[Heard], step: int, now: Instant) -> list[Instant]:
    taken = []
    for start in sorted({round(part.time / step) * step for part in parts}):
        its_parts = [part for part in parts if round(part.time / step) * step == start]
        stored, displaced = readings.at(journal, start, roadway, step), its_parts[0].displaced
        if stored and stored != displaced and any(stored.flow == part.flow for part in its_parts):
            step_readings.withdraw(journal, [stored], f"readings/{roadway}", "it was only part of a reading", now)
            step_readings.store(journal, [displaced] if displaced else [], f"readings/{roadway}", now, step)
            taken.append(start)
    return taken
