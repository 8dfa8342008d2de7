"""Notices when the messages on a roadway's plain topic are only parts of a reading: single lanes, or minutes.

Each would pass for a whole reading of a quiet road. They cannot be added up either, since a second message for one
interval is also how a reading is corrected. So they are refused until whole readings come again.

Two messages for one interval prove nothing yet. The second is stored as a correction, but no message rests on it if
their sum is the likelier count.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise, takewhile
from statistics import fmean, median_low
from typing import Literal, NamedTuple

from controller.core.timekeeping import is_current
from controller.service.feeds.messages import read_measure, read_time
from controller.service.mapping import Row, decode
from controller.service.payloads import MAX_BYTES
from controller.storage.journal import readings, step_readings
from controller.storage.journal.database import Journal
from controller.storage.journal.readings import Reading
from estimators.detectors.congestion import FEW_VEHICLES
from estimators.domain.vocabulary import INTERVAL, MINUTE, Instant, Roadway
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
PART_SHARE = 0.7
"""Of the flow just before. A count below this may be one lane's."""
MOST_LOAD = 1.25
"""Of capacity. Counts that add up to more are not lanes."""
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
    return _parsed(stored, f"The saved messages in {journal.path}") if stored else PlainTopic()


_parsed = lru_cache(maxsize=256)(PlainTopic.parse)
"""Each decision reads what the next message will read again."""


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
    found = _finer(recent, step) or _by_lane(recent) or _by_slow_lane(journal, roadway, recent)
    finding, parts = found or ("" if _are_whole(recent, step) else known.finding, ())
    if not finding and _are_whole(recent, step):  # the earlier ones can no longer prove to be parts
        recent = recent[-WHOLE_RUN:]
    journal.remember(f"plain_topic_{roadway}", PlainTopic(recent=recent, finding=finding).model_dump_json())
    return finding, [] if known.finding else _take_back(journal, roadway, parts, step, now)


def may_be_first_lane(journal: Journal, roadway: Roadway, payload: bytes, now: Instant) -> bool:
    """Only a reading that could drive the sign now is worth waiting on, and a correction is never the first."""
    message = _read(journal, roadway, payload, journal.step, now)
    if message is None or message.displaced or not is_current(round(message.time), now, journal.step):
        return False
    before = _flow_before(journal, roadway, message.time)
    return before is None or (message.flow < PART_SHARE * before and before >= FEW_VEHICLES)


def may_be_one_lane(journal: Journal, roadway: Roadway, start: Instant, capacity: float) -> bool:
    """Whether the reading from `start` is the second of two lanes, or the first if the step before had two."""
    step, recent = journal.step, recall(journal, roadway).recent
    groups = {round(group[0].time / step) * step: group for group in _last_groups(recent, 2)}
    latest, earlier = groups.get(start, []), groups.get(start - step, [])

    def are_lanes(group: Sequence[Heard]) -> bool:
        if not _may_be_lanes(group):
            return False
        if (before := _flow_before(journal, roadway, group[0].time)) is not None:
            return _is_nearer_sum(before, group)
        together = group[-1].arrived - group[0].arrived <= BURST_SECONDS
        return together and sum(message.flow for message in group) <= MOST_LOAD * capacity * step / INTERVAL

    if len(latest) == 1 and are_lanes(earlier):
        return not _is_nearer_sum(latest[0].flow, earlier)
    return are_lanes(latest)


def _may_be_lanes(group: Sequence[Heard]) -> bool:
    """Two busy lanes seldom share a count or a speed, whereas a correction of the one keeps the other."""
    flows, speeds = [message.flow for message in group], {message.speed for message in group}
    return len(speeds) > 1 and sum(flows[:-1]) > 0 and (len(set(flows)) > 1 or flows[0] < FEW_VEHICLES)


def _is_nearer_sum(flow: float, group: Sequence[Heard]) -> bool:
    """Than to any one of the counts, by ratio."""
    flows = [message.flow for message in group]
    return flow**2 > max(flows) * sum(flows)


def _flow_before(journal: Journal, roadway: Roadway, time: float) -> float | None:
    """The mean of the steps in the quarter of an hour before this one."""
    step = journal.step
    start = round(time / step) * step
    stored = [readings.at(journal, earlier, roadway, step) for earlier in range(start - INTERVAL, start, step)]
    flows = [reading.flow for reading in stored if reading]
    return fmean(flows) if flows else None


def _read(journal: Journal, roadway: Roadway, payload: bytes, step: int, now: Instant) -> Heard | None:
    try:
        row = Row(decode(payload, MAX_BYTES), None)
        time = read_time(row.find("time"), journal.zone, now)
    except InputError:
        return None
    flow, speed = read_measure(row.find("flow")), read_measure(row.find("speed"))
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


def _by_slow_lane(journal: Journal, roadway: Roadway, recent: Sequence[Heard]) -> tuple[str, Sequence[Heard]] | None:
    """Two counts for two intervals running, however far apart they came, where the first two add up to the usual."""
    if len(_same_time(recent)) < 2 or len(groups := _last_groups(recent, 2)) < 2 or not all(map(_may_be_lanes, groups)):
        return None
    before = _flow_before(journal, roadway, groups[0][0].time)
    return ("come lane by lane", [*groups[0], *groups[1]]) if before and _is_nearer_sum(before, groups[0]) else None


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
