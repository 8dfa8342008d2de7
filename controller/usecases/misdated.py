"""Keeps readings whose time cannot be right out of the journal: the future's, and strays from another year."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from controller.core.timekeeping import WIDEST_ZONE_GAP, is_ahead
from controller.files.row_filter import Parsed, Rejected
from controller.storage.journal import readings
from controller.storage.journal.database import Journal
from controller.storage.journal.readings import FEW_READINGS, STRAY_SECONDS, Reading
from estimators.domain.local_time import date_and_time, utc_offsets
from estimators.domain.vocabulary import HOUR, INTERVAL, Instant
from estimators.errors import InputError

_FUTURE = "its time is in the future"
_STRAY = "its time is more than half a year from now, and from every stored reading"


def without_misdated(journal: Journal, parsed: Parsed[Reading], origin: str, now: Instant) -> Parsed[Reading]:
    """Refuses all of them if they seem to be in another time zone, since then the past ones are wrong too."""
    future = [reading for reading in parsed.rows if is_ahead(reading.time, now, parsed.step)]
    past = (
        [reading for reading in parsed.rows if not is_ahead(reading.time, now, parsed.step)] if future else parsed.rows
    )
    _check_zone(journal, future, origin, now, parsed.step)
    strays = past if _are_strays(journal, past, now, parsed.step) else []
    rejected = [
        Rejected(0, cause, readings.describe(journal, reading))
        for cause, wrong in ((_FUTURE, future), (_STRAY, strays))
        for reading in wrong
    ]
    return replace(parsed, rows=[] if strays else past, rejected=parsed.rejected + rejected)


def _check_zone(journal: Journal, future: Sequence[Reading], origin: str, now: Instant, step: int) -> None:
    last = max((reading.time for reading in future if reading.time < now + STRAY_SECONDS), default=now)
    if not now < last <= now + WIDEST_ZONE_GAP:  # an export may well end with the interval that is under way
        return
    # The zone in which the last reading would just have begun. An older export is in one further east.
    least_offset = int(utc_offsets(np.array([now]), journal.zone)[0]) + last - now
    likely = "UTC" if least_offset <= 0 else f"UTC+{-(-least_offset // HOUR)} or east of it, unless a clock is wrong"
    raise InputError(
        f"{origin}: its readings run until {date_and_time(last + step, journal.zone)}, but at the site it is only "
        f"{date_and_time(now, journal.zone)}. Times without an offset are read as {journal.zone}, and these are "
        f"probably in {likely}. Nothing was stored. Name a file's zone with --timezone, or export local times."
    )


def _are_strays(journal: Journal, past: Sequence[Reading], now: Instant, step: int) -> bool:
    intervals = len(past) * step / INTERVAL
    if not 0 < intervals <= FEW_READINGS:
        return False
    first, last = min(reading.time for reading in past), max(reading.time for reading in past)
    return (
        last < now - STRAY_SECONDS and readings.is_stray(journal, first, last) and readings.count(journal) > intervals
    )
