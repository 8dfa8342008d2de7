"""Catches a file of readings whose times are on another clock than the site's, by what its traffic does.

The surest evidence that there is decides: stored readings that it repeats, the daily pattern of those that are stored,
that of the flights, and last the hour at which it is quietest.
"""

from collections.abc import Sequence
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from controller.files.row_filter import Parsed
from controller.storage.journal import flights, history, readings, step_readings
from controller.storage.journal.database import Journal
from controller.storage.journal.readings import Reading
from estimators.domain.local_time import utc_offsets, wall_seconds, weekday_of
from estimators.domain.vocabulary import DAY, HOUR, INTERVAL, MINUTE, WEEK, Instant, Roadway
from estimators.errors import InputError
from estimators.support.arrays import Floats, Ints
from estimators.support.words import counted

SLOTS = DAY // INTERVAL
FURTHEST = 14 * HOUR
LEAST_HOURS = 20
"""Of the day, that a pattern must cover."""
GOOD_FIT, BETTER_FIT = 0.8, 0.4
"""A shifted pattern must have this correlation, and leave at most this share of the misfit that it has as it is."""
AT_THE_CURB = -2 * HOUR, 30 * MINUTE
"""When a departing and an arriving flight's vehicles come, roughly, from its scheduled time."""
QUIET_SHARE = 0.25
"""Of the mean flow. No roadway is so quiet for three hours of the day, every day, and busier at night."""
QUIETEST_AT = 3 * HOUR


class WrongClock(NamedTuple):
    evidence: str
    late_seconds: int
    """How far its times seem to be ahead of the site's clock."""
    doubt_seconds: int
    """By how much that may be out."""
    is_sure: bool = True

    def advice(self, utc_offset: int) -> str:
        """`utc_offset` is that of the zone in which its times were read."""
        if abs((self.late_seconds + utc_offset + DAY // 2) % DAY - DAY // 2) <= self.doubt_seconds:
            return "If its times are in UTC, add --timezone UTC."
        return "If its times are in another zone, name that with --timezone. Etc/GMT+8 is UTC-8 all year."


class _Flows(NamedTuple):
    times: Ints
    column: Ints
    flow: Floats

    def only(self, rows: Ints) -> "_Flows":
        return _Flows(self.times[rows], self.column[rows], self.flow[rows])


def check_zone(journal: Journal, parsed: Parsed[Reading], origin: str, zone: ZoneInfo) -> None:
    """`zone` is what it was read in. Only a note is added if the evidence is thin, or its times have offsets."""
    wrong = find_wrong_clock(journal, parsed.rows, parsed.step, parsed.ignores_clock_changes)
    if wrong is None:
        return
    if parsed.have_offsets:
        parsed.notes.append(f"Check the offsets of its times, because {wrong.evidence}. See `curbwise undo`.")
        return
    if abs(wrong.late_seconds) == INTERVAL:  # no zone is so near: one of the two imports had the wrong stamp
        parsed.notes.append(f"Check --stamp, because {wrong.evidence}. See `curbwise undo`.")
        return
    advice = wrong.advice(int(utc_offsets(np.array([parsed.rows[-1].time]), zone)[0]))
    if wrong.is_sure:
        raise InputError(
            f"{origin} does not seem to be in {zone}: {wrong.evidence}. Nothing was stored. {advice} "
            "If the file is right, add --as-is, after undoing any earlier import that was wrong."
        )
    parsed.notes.append(f"It may not be in {zone}: {wrong.evidence}. {advice} Undo this import first.")


def find_wrong_clock(journal: Journal, rows: Sequence[Reading], step: int, ignores_changes: bool) -> WrongClock | None:
    """`ignores_changes` says that some rows did not fit a change of the site's clocks."""
    rows = step_readings.pool(rows, step) if step < INTERVAL else rows
    if not rows:
        return None
    times, column = np.array([(row.time, row.roadway.column) for row in rows]).T
    new = _Flows(times, column, np.array([row.flow for row in rows], float))
    if repeated := _repeats_stored(journal, new):
        return repeated if repeated.late_seconds else None
    return _by_pattern(journal, new) or (_keeps_no_summer_time(journal, new) if ignores_changes else None)


def _by_pattern(journal: Journal, new: _Flows) -> WrongClock | None:
    profile, days = _profile(journal, new), len(np.unique(new.times)) / SLOTS
    if _hours_covered(profile) < LEAST_HOURS:
        return None
    start, end = int(new.times.min()), int(new.times.max())
    if (usual := _stored_profile(journal, new, start, end)) is not None:
        # A holiday's traffic can be three hours late, and a season's one.
        late = _lateness(profile, usual, HOUR if days >= 6 else 2 * HOUR if days >= 3 else 4 * HOUR)
        evidence = f"its daily pattern is that of the stored readings, but {_later(late)}"
        is_sure = abs(late) >= 2 * HOUR or _is_utc(journal, late, end)
        return WrongClock(evidence, late, HOUR, is_sure) if late else None
    if (usual := _flights_profile(journal, end)) is not None:
        if late := _lateness(profile, usual, 4 * HOUR):
            return WrongClock(f"its daily pattern is that of the flights, but about {_later(late)}", late, 2 * HOUR)
        if _correlation(profile, usual) >= GOOD_FIT:
            return None
    return _quiet_by_day(profile, days)


def _later(seconds: int) -> str:
    return f"{counted(abs(seconds) / HOUR, 'hour')} {'later' if seconds > 0 else 'earlier'}"


def _is_utc(journal: Journal, late: int, time: Instant) -> bool:
    return late == -int(utc_offsets(np.array([time]), journal.zone)[0])


def _repeats_stored(journal: Journal, new: _Flows) -> WrongClock | None:
    """Its `late_seconds` is 0 if they are stored at these very times."""
    if (period := readings.period(journal)) is None:
        return None
    near = new.only(np.flatnonzero((new.times >= period[0] - FURTHEST) & (new.times < period[1] + FURTHEST)))
    if not len(near.times):
        return None
    start = int(near.times.min()) - FURTHEST
    stored, _ = history.stored(journal, start, int(near.times.max()) + INTERVAL + FURTHEST, INTERVAL)
    for late in sorted(range(-FURTHEST, FURTHEST + 1, INTERVAL), key=abs):
        old = stored[(near.times - late - start) // INTERVAL, near.column]
        same = near.flow[old == near.flow]
        # Real counts are irregular, so that eight of them never agree by chance.
        if len(same) >= 0.8 * np.isfinite(old).sum() and len(np.unique(np.diff(same))) >= 8:
            evidence = f"{len(same):,} of its counts are stored already, and it has them {_later(late)}"
            return WrongClock(evidence, late, 0)
    return None


def _keeps_no_summer_time(journal: Journal, new: _Flows) -> WrongClock | None:
    """Traffic keeps to the local clock, so on one that never changes it comes an hour early in summer."""
    offsets = utc_offsets(new.times, journal.zone)
    summer, winter = (new.only(np.flatnonzero(offsets == offset)) for offset in (offsets.max(), offsets.min()))
    if min(len(np.unique(each.times)) for each in (summer, winter)) < WEEK // INTERVAL:
        return None
    change = int(offsets.max() - offsets.min())
    if not change or _lateness(_profile(journal, summer), _profile(journal, winter), change) != -change:
        return None
    return WrongClock(
        f"its clock does not change with the site's, so that its summer traffic comes {_later(-change)}", -change, 0
    )


def _profile(journal: Journal, flows: _Flows) -> Floats:
    """The mean flow by local time of day and roadway; NaN where there is none."""
    cell = wall_seconds(flows.times, journal.zone) % DAY // INTERVAL * 2 + flows.column
    with np.errstate(invalid="ignore"):
        return np.asarray(np.bincount(cell, flows.flow, 2 * SLOTS) / np.bincount(cell, None, 2 * SLOTS)).reshape(-1, 2)


def _hours_covered(profile: Floats) -> float:
    return float(np.isfinite(profile).sum(axis=0).max()) * INTERVAL / HOUR


def _stored_profile(journal: Journal, new: _Flows, start: Instant, end: Instant) -> Floats | None:
    """Of the stored weeks that are nearest to it, on the same days of the week if there are any."""
    if (period := readings.period(journal)) is None:
        return None
    first = max(period[0], min(start - 4 * WEEK, period[1] - 8 * WEEK))
    flow, _ = history.stored(journal, first, min(period[1], max(end + INTERVAL, first + 8 * WEEK)), INTERVAL)
    row, column = np.nonzero(np.isfinite(flow))
    stored = _Flows(first + row * INTERVAL, column, flow[row, column])
    weekdays = [weekday_of(wall_seconds(each.times, journal.zone) // DAY) for each in (stored, new)]
    for rows in (np.isin(weekdays[0], weekdays[1]), np.ones(len(row), bool)):
        usable = stored.only(np.flatnonzero(rows & np.isin(column, new.column)))
        if (
            len(np.unique(usable.times)) >= 2 * SLOTS
            and _hours_covered(profile := _profile(journal, usable)) >= LEAST_HOURS
        ):
            return profile
    return None


def _flights_profile(journal: Journal, end: Instant) -> Floats | None:
    """Of the last weeks that are listed by the file's end or, with none, within half a year of it."""
    last = flights.last_scheduled(journal, end) or flights.last_scheduled(journal, end + 26 * WEEK)
    scheduled, arriving, _ = flights.timetable(journal, last - 4 * WEEK, last)
    if len(scheduled) < 50:
        return None
    slot = (wall_seconds(scheduled, journal.zone) + np.take(AT_THE_CURB, arriving)) % DAY // INTERVAL
    counts = np.bincount(slot * 2 + arriving, minlength=2 * SLOTS).reshape(-1, 2).astype(float)
    return np.where(counts.any(axis=0), _smoothed(counts, 2 * HOUR), np.nan)


def _smoothed(profile: Floats, seconds: int) -> Floats:
    reach = seconds // INTERVAL // 2
    return np.asarray(np.mean([np.roll(profile, by, axis=0) for by in range(-reach, reach + 1)], axis=0))


def _correlation(profile: Floats, usual: Floats) -> float:
    """The mean over the roadways that have a daily pattern in both. Square roots give the night its due weight."""
    found = []
    for one, other in zip(np.sqrt(profile.T), np.sqrt(usual.T), strict=True):
        both = np.isfinite(one + other)
        if both.sum() > SLOTS / 2 and all(each.min() < 0.7 * each.max() for each in (one[both], other[both])):
            found.append(np.corrcoef(one[both], other[both])[0, 1])
    return float(np.mean(found)) if found else 0


def _lateness(profile: Floats, usual: Floats, least: int) -> int:
    """The seconds by which it follows `usual`, to the half hour; 0 if less than `least`, or not clearly so."""
    fits = {
        late: _correlation(profile, np.roll(usual, late // INTERVAL, axis=0))
        for late in range(-DAY // 2, DAY // 2, 30 * MINUTE)
    }
    late = max(fits, key=fits.__getitem__)
    clear = fits[late] >= GOOD_FIT and 1 - fits[late] <= BETTER_FIT * (1 - fits[0])
    return late if clear and abs(late) >= least else 0


def _quiet_by_day(profile: Floats, days: float) -> WrongClock | None:
    slots = np.arange(SLOTS)
    filled = [
        np.interp(slots, slots[np.isfinite(each)], each[np.isfinite(each)], period=SLOTS)
        for each in profile.T
        if _hours_covered(each) >= LEAST_HOURS
    ]
    flow = _smoothed(np.sum(filled, axis=0), 3 * HOUR)
    quietest = int(flow.argmin()) * INTERVAL
    # Departures is busy by 06:00, when the first flights have yet to land, and may be over by 19:00.
    has = {roadway: _hours_covered(profile[:, roadway.column]) >= LEAST_HOURS for roadway in Roadway}
    by_day = (6 if has[Roadway.DEPARTURES] else 7) <= quietest / HOUR <= (22 if has[Roadway.ARRIVALS] else 19)
    quiet, at_night = QUIET_SHARE * flow.mean(), flow[QUIETEST_AT // INTERVAL]
    if not by_day or flow.min() >= quiet or at_night < max(quiet, 3 * flow.min()):
        return None
    hour = round(quietest / HOUR)
    late = (hour * HOUR - QUIETEST_AT + DAY // 2) % DAY - DAY // 2
    evidence = f"its traffic is quietest around {hour:02}:00, some {_later(late)} than most roadways'"
    return WrongClock(evidence, late, 2 * HOUR, is_sure=days >= 1.9)
