"""Finds what one destination has not been told yet.

Reading changes nothing. Each piece of news comes with a way to mark it as sent, and until that is called it is found
again at each reading, in words that are true by then. So nothing is queued, and nothing is lost with the process.

News is due once it has gone unanswered for the recipient's delay. With no delay that is at once, and with one it is
an escalation.
"""

import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping, Set
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple
from zoneinfo import ZoneInfo

from controller.adapters.notify.destinations import Destination
from controller.adapters.notify.notices import Notice, alarm_notice, cleared_notice, proposal_notice
from controller.config.site import SiteSettings
from controller.core.alarms import Alarm, AlarmKind, Part
from controller.core.guards import EPISODE_BREAK
from controller.core.reasons import Stopped
from controller.core.state import Decision, Source
from controller.explanations.reasons import sentence
from controller.service.alarms import Alarms
from controller.service.runner import SiteRunner
from controller.storage.journal import alarms as alarm_log
from controller.storage.journal import decisions, notified
from controller.storage.journal.notified import Proposal
from estimators.domain.vocabulary import INTERVAL, Instant, Message

BATCH = 500
BORROW_SECONDS = 0.5

_BUSY_OR_FAILING = (TimeoutError, sqlite3.Error)
"""A site that is busy is asked again. One whose journal fails raises an alarm of its own."""


class News(NamedTuple):
    notice: Notice | None
    """None where there is only progress to mark."""
    mark_sent: Callable[[], object]


class JournalSource:
    """One site's proposals and alarms."""

    def __init__(self, runner: SiteRunner, destination: Destination, whole_service: str | None) -> None:
        """Every journal holds the whole service's alarms. One source tells them, as being at `whole_service`."""
        self._runner, self._site, self._whole_service = runner, runner.site, whole_service
        self._key, self._delay_seconds = destination.key, destination.recipient.delay_seconds
        with runner.borrow_journal(BORROW_SECONDS) as journal:
            self._saved = notified.load(journal, self._key)
            self._cursor = self._saved or notified.at_present(journal, runner.now)
        self._due: frozenset[str] = frozenset()
        self.save()

    @property
    def tried(self) -> frozenset[str]:
        return self._cursor.tried

    def read(self) -> list[News]:
        cursor = self._cursor
        try:
            with self._runner.borrow_journal(BORROW_SECONDS) as journal:
                now = int(self._runner.clock.exactly(self._runner.now))
                made = decisions.stored_after(journal, cursor.decision, BATCH)
                asking = notified.made_in_approve_mode(journal, made[0][0], made[-1][0]) if made else set()
                alarms = alarm_log.stored_after(journal, cursor.alarm, cursor.open_alarms, BATCH)
        except _BUSY_OR_FAILING:
            return []
        news = [*self._alarms(alarms, now), *self._proposals(made, asking, now)]
        self._due = frozenset(item.notice.id for item in news if item.notice)
        return news

    def note_tried(self, ids: Set[str]) -> None:
        """Before they are sent, so that a restart knows which may have arrived."""
        if self._due & ids:
            self._advance(tried=self._due & (self.tried | ids))
            self.save()

    def save(self) -> None:
        """If the journal cannot take the cursor now, it is tried again at the next call."""
        if self._cursor != self._saved:
            with suppress(*_BUSY_OR_FAILING):
                with self._runner.borrow_journal(BORROW_SECONDS) as journal, journal.transaction():
                    notified.save(journal, self._key, self._cursor)
                self._saved = self._cursor

    def _proposals(self, made: list[tuple[int, Decision]], asking: set[int], now: Instant) -> Iterator[News]:
        last, proposal = self._cursor.decision, self._cursor.proposal
        for id_, decision in made:
            # A restart darkens the sign for a moment, and then takes up the same proposal.
            if decision.reason.name != Stopped.name:
                proposed = decision.proposed if id_ in asking else None
                if proposal and self._is_a_break(proposal, decision):
                    proposal, last = proposal.model_copy(update={"paused_at": proposal.paused_at or decision.time}), id_
                    continue
                if proposal and proposal.paused_at and decision.time >= proposal.paused_at + EPISODE_BREAK:
                    yield from self._if_due(proposal, last, proposal.paused_at, "has lapsed")
                    proposal = None
                if proposal and (proposed is not proposal.message or decision.time > proposal.expires):
                    yield from self._if_due(proposal, last, decision.time, _outcome(proposal, decision))
                    proposal = proposal.model_copy(update={"settled": True})
                proposal = self._after(proposal, decision, proposed)
            last = id_
        if made:
            yield News(None, partial(self._advance, decision=last, proposal=proposal))
        if proposal and len(made) < BATCH and not (proposal.paused_at and now < proposal.expires):
            until = proposal.paused_at or now
            yield from self._if_due(proposal, last, until, "" if now < proposal.expires else "has lapsed")

    def _is_a_break(self, proposal: Proposal, decision: Decision) -> bool:
        """At a short step, a message that is dropped for a few minutes comes back as the same episode."""
        dark = not (decision.proposed or decision.message.lit or decision.source is Source.OPERATOR)
        ends = min((proposal.paused_at or decision.time) + EPISODE_BREAK, proposal.expires)
        return self._site.step_seconds < INTERVAL and dark and decision.time < ends

    def _after(self, proposal: Proposal | None, decision: Decision, proposed: Message | None) -> Proposal | None:
        wanted = proposed or (decision.message if decision.source is Source.AUTO else None)
        if proposal and wanted is proposal.message and decision.time <= proposal.expires:
            return proposal.model_copy(update={"expires": decision.expires, "paused_at": None})
        if proposed is None:
            return None
        reason = sentence(decision.reason, self._site.zone)
        return Proposal(message=proposed, start=decision.time, expires=decision.expires, reason=reason)

    def _if_due(self, proposal: Proposal, decision: int, until: Instant, outcome: str) -> Iterator[News]:
        if not proposal.settled and max(0, min(until, proposal.expires) - proposal.start) >= self._delay_seconds:
            notice = proposal_notice(self._site.name, self._site.zone, proposal, outcome, self._delay_seconds)
            settled = proposal.model_copy(update={"settled": True})
            yield News(notice, partial(self._advance, decision=decision, proposal=settled))

    def _alarms(self, alarms: list[tuple[int, Alarm]], now: Instant) -> Iterator[News]:
        for id_, alarm in alarms:
            where = alarm.site or self._whole_service
            sent = self._cursor.open_alarms.get(id_, False)
            if where and alarm.kind is not AlarmKind.JOURNAL_FAILING:
                for notice in _due(alarm, id_, sent, where, self._site.zone, now, self._delay_seconds):
                    sent = True
                    yield News(notice, partial(self._note_alarm, id_, sent, notice.is_an_end))
            yield News(None, partial(self._note_alarm, id_, sent, alarm.end is not None))

    def _note_alarm(self, id_: int, sent: bool, finished: bool) -> None:
        still_open = self._cursor.open_alarms | {id_: sent}
        if finished:
            del still_open[id_]
        self._advance(alarm=max(id_, self._cursor.alarm), open_alarms=still_open)

    def _advance(self, **changes: object) -> None:
        self._cursor = self._cursor.model_copy(update=changes)


class FailingJournals:
    """The one alarm that a journal cannot hold is followed in memory, so it is sent anew after a restart."""

    def __init__(self, alarms: Alarms, sites: Mapping[str, SiteSettings], delay_seconds: int) -> None:
        self._alarms, self._sites, self._delay_seconds = alarms, sites, delay_seconds
        self._sent: dict[str, Alarm] = {}

    def read(self) -> list[News]:
        news, now = [], int(time.time())
        for name, site in self._sites.items():
            sent = self._sent.get(name)
            if alarm := self._alarms.find(name, Part.JOURNAL) or (sent and replace(sent, end=now)):
                mark = partial(self._sent.pop, name) if alarm.end else partial(self._sent.update, {name: alarm})
                notices = _due(alarm, 0, sent is not None, name, site.timezone, now, self._delay_seconds)
                news += [News(notice, mark) for notice in notices]
        return news


def _due(
    alarm: Alarm, row: int, sent: bool, where: str, zone: ZoneInfo, now: Instant, delay_seconds: int
) -> Iterator[Notice]:
    """Its end goes only to those who were told of its start."""
    if not sent:
        if max(0, (alarm.acknowledged_at or alarm.end or now) - alarm.start) < delay_seconds:
            return
        yield alarm_notice(alarm, row, where, zone, delay_seconds)
    if alarm.end:
        yield cleared_notice(alarm, row, where, zone)


def _outcome(proposal: Proposal, successor: Decision) -> str:
    if successor.time <= proposal.expires:
        if successor.source is Source.OPERATOR:
            return f"was overridden by {successor.operator}"
        if successor.message is proposal.message:
            return f"was approved by {successor.operator}" if successor.operator else "was shown in auto mode"
        if successor.proposed is proposal.message:
            return "was left when the site went into shadow mode"
    return "has lapsed"
