"""One site's flows of work to InfluxDB. Each keeps its place in the journal, and has its own alarm."""

import logging
import math
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from controller.adapters.influx import points, stored
from controller.adapters.influx.client import Influx, InfluxError
from controller.adapters.influx.points import Line
from controller.adapters.influx.writing import BATCH, PAST_RETENTION, Outcome, write
from controller.core.alarms import AlarmKind, Part
from controller.service.alarms import Alarms
from controller.service.runner import SiteRunner
from controller.storage.journal import decisions, forwarding, readings, set_aside
from controller.storage.journal.database import Journal
from estimators.domain.local_time import iso
from estimators.domain.vocabulary import HOUR, INTERVAL

log = logging.getLogger(__name__)

BORROW_SECONDS = 2.0
RESEND_SECONDS = 10
CHECK_SECONDS = 15
RETENTION_ALARM_SECONDS = HOUR


class Stream:
    def __init__(self, influx: Influx, runner: SiteRunner, alarms: Alarms) -> None:
        self._influx, self._runner, self._site, self._alarms = influx, runner, runner.site, alarms
        # A new destination gets its own cursors, and so the whole history.
        self._destination = f"{influx.settings.url} {influx.settings.database}"
        self._resend_at = -math.inf

    def advance(self) -> int:
        """Does a batch of work, and gives its size."""
        raise NotImplementedError

    def _differs(self, subject: str, detail: str) -> None:
        if detail:
            self._alarms.raise_(self._site.name, AlarmKind.INFLUX_DIFFERS, detail, subject)
        else:
            self._alarms.clear(self._site.name, Part.INFLUX, subject)


class Measurement(Stream):
    """Sends new rows, and again those that were refused. It starts over if a point that was there has gone."""

    name: str
    _step = INTERVAL
    _stored_after: Callable[[Journal, int, int], list[tuple[int, Any]]]

    def __init__(self, influx: Influx, runner: SiteRunner, alarms: Alarms) -> None:
        super().__init__(influx, runner, alarms)
        self._stream = f"{self.name} to {self._destination}"
        self._known_key = f"known point of {self._stream}"
        self._check_at = -math.inf
        self._resent_up_to = 0
        self._cause = self._last_lost = ""
        self.is_emptied = False
        """Set it when the database is known to be new."""

    def _lines(self, rows: Sequence[Any]) -> list[Line]:
        raise NotImplementedError

    def _cursor_key(self) -> str:
        return f"forwarded {self._stream}"

    def advance(self) -> int:
        if self.is_emptied:
            self._start_over(None)
            self.is_emptied = False
        if time.monotonic() >= self._check_at:
            self._check()
            self._check_at = time.monotonic() + CHECK_SECONDS
        return self._send_new() + (self._send_refused() if time.monotonic() >= self._resend_at else 0)

    def _send_new(self) -> int:
        key = self._cursor_key()
        with self._runner.borrow_journal(BORROW_SECONDS) as journal:
            rows = self._stored_after(journal, int(journal.recall(key) or 0), BATCH)
        if not rows:
            return 0
        lines = self._lines([row for _, row in rows])
        outcome = write(self._influx, lines)
        with self._runner.borrow_journal(BORROW_SECONDS) as journal, journal.transaction():
            self._settle(journal, [id_ for id_, _ in rows], lines, outcome)
            journal.remember(key, str(rows[-1][0]))
            lost = {*outcome.refused, *outcome.expired}
            if journal.recall(self._known_key) is None and len(lost) < len(lines):
                newest = max(line for i, line in enumerate(lines) if i not in lost)
                journal.remember(self._known_key, _place(newest))
        return len(rows)

    def _send_refused(self) -> int:
        """A batch at a time and in turn, so that points which will never be taken hold up no others."""
        with self._runner.borrow_journal(BORROW_SECONDS) as journal:
            ids = forwarding.refused_after(journal, self._stream, self._resent_up_to, BATCH)
            rows = [row for id_ in ids if (row := self._row(journal, id_))]
        lines = self._lines([row for _, row in rows])
        outcome = write(self._influx, lines)
        outcome.culprits = {}  # once in the set-aside list is enough
        with self._runner.borrow_journal(BORROW_SECONDS) as journal:
            if ids:
                with journal.transaction():
                    forwarding.settle(journal, self._stream, ids, ())
                    self._settle(journal, [id_ for id_, _ in rows], lines, outcome)
            elif not forwarding.count_refused(journal, self._stream):
                self._differs(self.name, "")
        self._resent_up_to = ids[-1] if len(ids) == BATCH else 0
        if outcome.refused or len(ids) < BATCH:
            self._resend_at = time.monotonic() + RESEND_SECONDS
        return len(ids) - len(outcome.refused)

    def _settle(self, journal: Journal, ids: Sequence[int], lines: Sequence[Line], outcome: Outcome) -> None:
        set_aside.store(journal, outcome.set_aside(self._site, self.name, lines, int(time.time())))
        forwarding.settle(journal, self._stream, ids, (ids[i] for i in outcome.refused))
        self._cause = outcome.cause if outcome.refused else self._cause
        waiting = forwarding.count_refused(journal, self._stream)
        detail = f"Refused {self.name} are sent again until they are taken, and {waiting:,} wait. {self._cause}"
        self._differs(self.name, detail.strip() if waiting else "")
        if outcome.expired:
            newest = iso(lines[outcome.expired[-1]].time, self._site.zone)
            self._differs("retention", f"Points up to {newest} are {PAST_RETENTION}, so they are only in the journal.")

    def _check(self) -> None:
        """The known point moves on only while it is still there, so no later write can hide a loss."""
        with self._runner.borrow_journal(BORROW_SECONDS) as journal:
            last = self._row(journal, int(journal.recall(self._cursor_key()) or 0))
            latest = _place(self._lines([last[1]])[0]) if last else ""
            known = journal.recall(self._known_key)
            if known is None:  # forwarded by a version that kept none, or all refused so far
                known = "" if forwarding.count_refused(journal, self._stream) else latest
            if known and forwarding.withdrawn_between(journal, at := int(known.split()[0]), at + 1, self._step):
                known = ""
        try:
            if known and not self._is_there(known):
                log.warning("InfluxDB has lost %s, so all are sent again", self.name, extra={"site": self._site.name})
                # A point that never stays would do this for ever. So after its second loss, only one seen there counts.
                self._start_over("" if known == self._last_lost else None)
                self._last_lost = known
            elif latest and latest != known and self._is_there(latest):
                with self._runner.borrow_journal(BORROW_SECONDS) as journal, journal.transaction():
                    journal.remember(self._known_key, latest)
        except InfluxError as error:
            if error.is_outage:
                raise
            self._differs(f"{self.name} check", f"Whether it still has its {self.name} cannot be checked. {error}")
        else:
            self._differs(f"{self.name} check", "")
        alarm = self._alarms.find(self._site.name, Part.INFLUX, "retention")
        if alarm and time.time() > alarm.start + RETENTION_ALARM_SECONDS:
            self._differs("retention", "")

    def _is_there(self, place: str) -> bool:
        at, _, roadway = place.partition(" ")
        return stored.has_point(self._influx, self.name, self._site.name, int(at), roadway)

    def _start_over(self, known: str | None) -> None:
        with self._runner.borrow_journal(BORROW_SECONDS) as journal, journal.transaction():
            journal.remember(self._cursor_key(), "0")
            if known is None:
                journal.sql.execute("DELETE FROM memory WHERE key = ?", (self._known_key,))
            else:
                journal.remember(self._known_key, known)

    def _row(self, journal: Journal, id_: int) -> tuple[int, Any] | None:
        return next((row for row in self._stored_after(journal, id_ - 1, 1) if row[0] == id_), None)


class Readings(Measurement):
    name = "readings"
    _stored_after = staticmethod(readings.stored_after)

    def _lines(self, rows: Sequence[Any]) -> list[Line]:
        return points.reading_lines(self._site, rows, self._runner.rules.curves)

    def _cursor_key(self) -> str:
        # Readings sent before the first fit have no ratio, so they go once more after it.
        return f"forwarded readings{' with ratios' if self._runner.rules.curves else ''} to {self._destination}"


class StepReadings(Measurement):
    """Those of a site with a shorter step. They have a measurement of their own, so that each has one unit of flow."""

    def __init__(self, influx: Influx, runner: SiteRunner, alarms: Alarms) -> None:
        self._step = runner.site.step_seconds
        self.name, self._stored_after = readings.TABLES[self._step], partial(readings.stored_after, step=self._step)
        super().__init__(influx, runner, alarms)

    def _lines(self, rows: Sequence[Any]) -> list[Line]:
        return points.reading_lines(self._site, rows, None, self._step)


class Decisions(Measurement):
    name = "decisions"
    _stored_after = staticmethod(decisions.stored_after)

    def _lines(self, rows: Sequence[Any]) -> list[Line]:
        return points.decision_lines(self._site, rows)


class Withdrawals(Stream):
    """Writing over a point keeps its other fields, so one that lost any is deleted, and what remains is sent again."""

    def advance(self) -> int:
        if time.monotonic() < self._resend_at:
            return 0
        key = f"forwarded withdrawals to {self._destination}"
        with self._runner.borrow_journal(BORROW_SECONDS) as journal:
            batch = forwarding.withdrawn_after(journal, int(journal.recall(key) or 0), BATCH)
            by_step = {
                step: {slot: readings.at(journal, *slot, step) for _, its_step, slot in batch if its_step == step}
                for step in readings.TABLES
            }
        trouble, lines = "", []
        for step, remaining in by_step.items():
            trouble = self._delete(remaining, step) or trouble
            rows = [reading for reading in remaining.values() if reading]
            lines += points.reading_lines(self._site, rows, self._runner.rules.curves, step) if rows else []
        outcome = write(self._influx, lines)
        if outcome.refused:
            trouble = trouble or f"A corrected reading was refused. {outcome.cause}"
        self._differs("withdrawals", trouble)
        if trouble:
            self._resend_at = time.monotonic() + RESEND_SECONDS
            return 0
        if batch:
            with self._runner.borrow_journal(BORROW_SECONDS) as journal, journal.transaction():
                journal.remember(key, str(batch[-1][0]))
        return len(batch)

    def _delete(self, remaining: dict[readings.Slot, readings.Reading | None], step: int) -> str:
        """Gives what is wrong, or nothing."""
        try:
            stored.delete(self._influx, self._site.name, remaining, step)
        except InfluxError as error:
            if error.is_outage:
                raise
            held = stored.readings_at(self._influx, self._site.name, remaining, step)
            if stale := [slot for slot, row in held.items() if stored.has_surplus(row, remaining[slot])]:
                at, roadway = min(stale)
                first = f"{roadway} at {iso(at, self._site.zone)}"
                return (
                    f"InfluxDB keeps readings or speeds that were withdrawn, first {first}. It did not delete: {error}"
                )
        return ""


def _place(line: Line) -> str:
    return f"{line.time} {line.roadway}"
