"""Judges each reading's time: tells a wrong clock from a slow feed, and both from a backlog after an outage.

A backlog comes all at once. A slow clock or feed sends one reading each interval, and each is as late as the last.
What is learned is in the journal, so that a restart forgets neither a delay nor an alarm.

A steady delay of up to 11 minutes is learned from two late readings, and the grace period starts after it. A stamp up
to 2 minutes off the start of a step is stored under the nearest one.
"""

import time
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from controller.core import timekeeping
from controller.storage.journal import readings, step_readings
from controller.storage.journal.database import Journal
from controller.storage.journal.readings import STRAY_SECONDS, Reading
from estimators.domain.vocabulary import DAY, HOUR, INTERVAL, LATEST, MINUTE, ROADWAYS, Instant, Roadway
from estimators.errors import InputError
from estimators.support.saved import Saved
from estimators.support.words import counted

MISDATED_SECONDS = 45 * MINUTE
"""Readings that are steadily later than this have the wrong hour. Less may be a slow feed with true times."""
JITTER_SECONDS = MINUTE
"""A stamp that is nearer than this to the quarter hour is a logger's ordinary jitter."""
DELAY_MEMORY = 3 * HOUR
_BEHIND = "time: its readings are steadily late, so the detector's clock is behind"
_STRAY = "time: is more than half a year from every stored reading, so a clock is wrong"


class _Late(NamedTuple):
    reading: Reading
    arrived: Instant
    displaced: Reading | None
    stored: bool


@dataclass(frozen=True)
class _Detector:
    wrong: str = ""
    skew: int = 0
    late: _Late | None = None
    lags: dict[Instant, int] = field(default_factory=dict)
    """How long after its end each recent interval's reading first came."""


class _SavedClocks(Saved):
    format: Literal[1] = 1
    detectors: dict[Roadway, _Detector]


class DetectorClocks:
    def __init__(self, journal: Journal, real_time: bool) -> None:
        """Without `real_time`, now is only the latest reading's end, so no reading is early or late."""
        self._journal, self._real_time = journal, real_time
        self._step = journal.step
        self.mark = "the quarter hour" if self._step == INTERVAL else f"a {self._step // MINUTE}-minute mark"
        """What a reading's stamp should be on."""
        self._detectors = dict.fromkeys(ROADWAYS, _Detector())
        if stored := journal.recall("detector_clocks"):
            self._detectors |= _SavedClocks.parse(stored, f"The detectors' clocks in {journal.path}").detectors

    @property
    def wrong(self) -> dict[Roadway, str]:
        """Completes "The Arrivals detector ...", until that detector sends a reading on time."""
        return {roadway: detector.wrong for roadway, detector in self._detectors.items() if detector.wrong}

    @property
    def delay(self) -> int:
        """How many seconds after an interval's end both of its readings can be expected."""
        lags = (list(detector.lags.values()) for detector in self._detectors.values())
        return max(timekeeping.steady_delay(each, self._step) for each in lags) if self._real_time else 0

    def skew(self, roadway: Roadway) -> int:
        """By how many seconds its latest stamp missed the quarter hour, or 0 if that was only jitter."""
        return self._detectors[roadway].skew

    def check(self, reading: Reading, now: Instant, skew: int = 0) -> None:
        """Raises InputError if the reading's time cannot be believed. `skew` is its stamp less its interval's start."""
        before = dict(self._detectors)
        try:
            self._check_stamp(reading.roadway, skew)
            if self._real_time:
                self._check_arrival(reading, now)
            else:
                self._check_year(reading)
                self._note(reading.roadway, wrong="")
        finally:
            if self._detectors != before:
                self._save()

    def forget(self, roadway: Roadway) -> None:
        if self._detectors[roadway] != _Detector():
            self._detectors[roadway] = _Detector()
            self._save()

    def withdraw_future(self, now: Instant) -> None:
        """Sets aside readings that were stored before their time, which would otherwise come to drive the sign."""
        period = step_readings.period(self._journal)
        # If they reach further than a time zone explains, it may be this machine's clock that is wrong.
        if self._real_time and period and period[1] <= now + timekeeping.WIDEST_ZONE_GAP:
            recent = readings.between(self._journal, now - INTERVAL, LATEST, self._step)
            future = [reading for reading in recent if timekeeping.is_ahead(reading.time, now, self._step)]
            step_readings.withdraw(self._journal, future, "start-up", "its time is in the future", now)

    def _save(self) -> None:
        self._journal.remember("detector_clocks", _SavedClocks(detectors=self._detectors).model_dump_json())

    def _note(self, roadway: Roadway, **changes: Any) -> None:
        self._detectors[roadway] = replace(self._detectors[roadway], **changes)

    def _check_stamp(self, roadway: Roadway, skew: int) -> None:
        if abs(skew) > timekeeping.CLOCK_SKEW:
            self._note(roadway, wrong=f"stamps its readings {abs(skew)} seconds off {self.mark}, too far to use")
            step = "a quarter of an hour" if self._step == INTERVAL else f"a step of {self._step // MINUTE} minutes"
            raise InputError(f"time: is not the start of {step}")
        self._note(roadway, skew=skew if abs(skew) >= JITTER_SECONDS else 0)

    def _check_year(self, reading: Reading) -> None:
        """A simulator may take up long after the stored history, but neither long before it nor in the future."""
        if readings.is_stray(self._journal, reading.time, reading.time):
            _, end = step_readings.period(self._journal) or (0, 0)
            if not end < reading.time <= time.time():
                raise InputError(_STRAY)

    def _check_arrival(self, reading: Reading, now: Instant) -> None:
        roadway, lag = reading.roadway, now - reading.time - self._step
        if timekeeping.is_ahead(reading.time, now, self._step):
            self._note(roadway, wrong=f"dates its readings {round(-lag / MINUTE)} minutes ahead")
            raise InputError("time: its interval has not ended, so a clock is wrong or the time marks the end")
        if timekeeping.is_current(reading.time, now, self._step):
            known = self._detectors[roadway].lags
            lags = {start: seconds for start, seconds in known.items() if now - DELAY_MEMORY < start <= now}
            self._note(roadway, wrong="", late=None, lags={reading.time: lag} | lags)
        elif lag > STRAY_SECONDS and readings.is_stray(self._journal, reading.time, reading.time):
            self._note(roadway, wrong=f"dates its readings {counted(lag // DAY, 'day')} behind")
            raise InputError(_STRAY)
        elif self._is_misdated(reading, now, lag):
            raise InputError(_BEHIND)

    def _is_misdated(self, reading: Reading, now: Instant, lag: int) -> bool:
        roadway = reading.roadway
        last = self._detectors[roadway].late
        if last and last.reading.time == reading.time:  # sent again, which says nothing new
            return not last.stored
        in_step = last and reading.time == last.reading.time + self._step
        leeway = min(timekeeping.CLOCK_SKEW, self._step // 2)
        steady = last and in_step and abs(now - last.arrived - self._step) <= leeway
        misdated = bool(steady) and lag >= MISDATED_SECONDS
        if steady:
            self._note(roadway, wrong=f"dates its readings {round(lag / MINUTE)} minutes behind")
        if last and misdated and last.stored:
            self._take_back(last, now)
        displaced = readings.at(self._journal, reading.time, roadway, self._step)
        self._note(roadway, late=_Late(reading, now, displaced, not misdated))
        return misdated

    def _take_back(self, first: _Late, now: Instant) -> None:
        """Withdraws the first late reading, which was taken for a backlog, and restores any that it replaced."""
        origin = f"readings/{first.reading.roadway}"
        step_readings.withdraw(self._journal, [first.reading], origin, _BEHIND, now)
        step_readings.store(self._journal, [first.displaced] if first.displaced else [], origin, now, self._step)
