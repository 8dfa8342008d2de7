"""The two ways to tell the time. Each says what now is, and which intervals a reading or a tick closes."""

import time
from collections.abc import Callable
from typing import Protocol

from controller.core import timekeeping
from controller.core.state import Advice
from controller.storage.journal import calendar, readings, step_readings
from controller.storage.journal.database import Journal
from estimators.domain.closures import empties, first
from estimators.domain.vocabulary import INTERVAL, ROADWAYS, Instant
from estimators.errors import InputError


class Clock(Protocol):
    is_real: bool
    """Whether a detector's clock can be judged by it."""

    def now(self, journal: Journal) -> Instant: ...

    def exactly(self, last_now: Instant) -> float:
        """Now to a fraction of a second, without the journal."""

    def check(self, time: Instant) -> None:
        """Raises InputError if this time has not come yet."""

    def closed_by_reading(
        self, journal: Journal, start: Instant, last: Advice | None, delay: int
    ) -> list[tuple[Instant, Instant]]:
        """The end of each step that the reading from `start` closes, with the time at which to decide it."""

    def closed_by_tick(self, last: Advice | None, delay: int, step: int) -> Instant | None:
        """The end of an interval whose readings are overdue, though they usually take `delay` seconds."""

    def is_between_readings(self, journal: Journal) -> bool:
        """Whether now has jumped ahead with one roadway's reading, and the other's is still to come."""


class WallClock:
    is_real = True

    def __init__(self, grace_seconds: int, read: Callable[[], float] = time.time) -> None:
        self._grace_seconds, self._read = grace_seconds, read

    def now(self, journal: Journal | None = None) -> Instant:
        return int(self._read())

    def exactly(self, last_now: Instant) -> float:
        return self._read()

    def check(self, time: Instant) -> None:
        if timekeeping.is_ahead(time, self.now(), 0):
            raise InputError("time: it is in the future, so a clock is wrong")

    def closed_by_reading(
        self, journal: Journal, start: Instant, last: Advice | None, delay: int
    ) -> list[tuple[Instant, Instant]]:
        now, step, closed_until = self.now(), journal.step, self._closed_until(last)
        if not _all_are_in(journal, start, step):
            return []
        # Earlier steps that lost a reading close with this one, unless they are overdue: a backlog is not decided.
        overdue = timekeeping.overdue(now, delay + self._grace_seconds, step)
        earliest = max(overdue, closed_until // step * step + step if closed_until else start + step)
        ends = range(earliest, start + step + 1, step)
        return [(end, now) for end in ends if timekeeping.is_current(end - step, now, step)]

    def closed_by_tick(self, last: Advice | None, delay: int, step: int) -> Instant | None:
        end = timekeeping.overdue(self.now(), delay + self._grace_seconds, step)
        return end if self._closed_until(last) < end else None

    def is_between_readings(self, journal: Journal) -> bool:
        return False

    def _closed_until(self, last: Advice | None) -> Instant:
        # After the clock is set back, what was decided in its false future must not block the present.
        return last.time if last and last.time <= self.now() + timekeeping.CLOCK_SKEW else 0


class ReadingsClock:
    """Time stands still until the next reading moves it, so a simulator can run at any speed."""

    is_real = False

    def exactly(self, last_now: Instant) -> float:
        return last_now

    def now(self, journal: Journal) -> Instant:
        period = step_readings.period(journal)
        return period[1] if period else int(time.time())

    def check(self, time: Instant) -> None:
        """Any time will do."""

    def closed_by_reading(
        self, journal: Journal, start: Instant, last: Advice | None, delay: int
    ) -> list[tuple[Instant, Instant]]:
        step = journal.step
        if start + step < self.now(journal):
            return []
        began = journal.recall("readings_clock_began")
        if began is None:
            journal.remember("readings_clock_began", str(start))
        closed_until = last.time if last and last.time <= start + step else int(began or start)
        ends = timekeeping.closed_by_reading(closed_until, start, _all_are_in(journal, start, step), step)
        return [(end, end) for end in ends]

    def closed_by_tick(self, last: Advice | None, delay: int, step: int) -> Instant | None:
        return None

    def is_between_readings(self, journal: Journal) -> bool:
        now = self.now(journal)
        return not any(_all_are_in(journal, now - step, step) for step in {journal.step, INTERVAL})


def note_clock(journal: Journal, clock: Clock) -> None:
    journal.remember("clock", "wall" if clock.is_real else "readings")


def site_time(journal: Journal) -> Instant:
    """Now by the clock that the service last ran on, for a command that judges the site as the service does."""
    return ReadingsClock().now(journal) if journal.recall("clock") == "readings" else int(time.time())


def _all_are_in(journal: Journal, start: Instant, step: int) -> bool:
    """Whether a step has every reading that it will get. Once a closed roadway falls silent, it is not waited for."""
    if readings.is_complete(journal, start, step):
        return True
    missing = [roadway for roadway in ROADWAYS if not readings.at(journal, start, roadway, step)]
    if len(missing) != 1 or readings.at(journal, start - step, missing[0], step):
        return False
    (silent,), end = missing, start + step
    closure = first(calendar.events_around(journal, start, end).known_at(), empties, silent, start, end)
    return bool(closure and closure.start <= start and end <= closure.end)
