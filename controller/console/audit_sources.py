"""Where the audit log's entries come from. Each source gives those before a time, with the newest first.

A source reads no further back than it is asked to, so a page costs the same however long the log is.
"""

import heapq
from collections.abc import Callable, Iterator
from enum import IntEnum, StrEnum, auto
from itertools import chain, pairwise
from typing import Literal, NamedTuple

from controller.core.alarms import AlarmKind
from controller.explanations.alarms import kind_title
from controller.explanations.durations import duration
from controller.storage.accounts.database import Accounts
from controller.storage.journal import audit_rows, proposals
from controller.storage.journal.database import Journal
from estimators.domain.local_time import clock_time
from estimators.domain.vocabulary import Instant, Message

SERVICE = "curbwise"
"""Who raises an alarm, or lets a proposal lapse."""


class Kind(StrEnum):
    CHANGES = "changes"
    """Everything but decisions and reports that repeat the one before."""
    ALL = "all"
    DECISION = "decision"
    SIGN = "sign"
    OVERRIDE = "override"
    APPROVAL = "approval"
    MODE = "mode"
    DETECTOR = "detector"
    CALENDAR = "calendar"
    ALARM = "alarm"
    GAP = "gap"
    DATA = "data"
    SIGN_IN = "sign_in"
    ACCOUNT = "account"

    @property
    def label(self) -> str:
        return {"changes": "Changes only", "all": "Everything", "sign_in": "Sign-in"}.get(self, self.capitalize())


class Rank(IntEnum):
    """The order within one second, with causes first. It is one digit of a cursor."""

    ACCOUNT = 0
    OVERRIDE_ENDED = auto()
    ACTION = auto()
    LAPSE = auto()
    OVERRIDE_BEGAN = auto()
    DECISION = auto()
    SIGN = auto()
    ALARM_RAISED = auto()
    ALARM_CLEARED = auto()


class Entry(NamedTuple):
    time: Instant
    rank: Rank
    id: int
    kind: str
    who: str
    what: str
    why: str
    via: str = ""
    repeats: bool = False

    @property
    def cursor(self) -> str:
        return f"{self.time}.{self.rank}.{self.id}"

    @property
    def by_token(self) -> bool:
        return self.via.startswith("token")


_LABELS = {message.value: message.label for message in Message}


def account_entries(accounts: Accounts, before: Instant) -> Iterator[Entry]:
    return (Entry(row[0], Rank.ACCOUNT, *row[1:]) for row in audit_rows.account_actions(accounts, before))


def action_entries(journal: Journal, before: Instant) -> Iterator[Entry]:
    return (Entry(row[0], Rank.ACTION, *row[1:]) for row in audit_rows.actions(journal, before))


def _decisions(journal: Journal, before: Instant) -> Iterator[Entry]:
    for time, id_, who, message, proposed, reason, repeats in audit_rows.decisions(journal, before):
        what = f"{_LABELS[message]}, proposing {_LABELS[proposed]}" if proposed else _LABELS[message]
        yield Entry(time, Rank.DECISION, id_, "decision", who, what, reason, "", repeats)


def _overrides_begun(journal: Journal, before: Instant) -> Iterator[Entry]:
    for time, id_, who, message, until, reason in audit_rows.overrides_begun(journal, before):
        what = f"Override started: {_LABELS[message]} until {clock_time(until, journal.zone)}"
        yield Entry(time, Rank.OVERRIDE_BEGAN, id_, Kind.OVERRIDE, who, what, reason)


def _overrides_run_out(journal: Journal, before: Instant) -> Iterator[Entry]:
    for time, id_, who, message, reason in audit_rows.overrides_run_out(journal, before):
        what = f"Override ended at its set time: {_LABELS[message]}"
        yield Entry(time, Rank.OVERRIDE_ENDED, id_, Kind.OVERRIDE, who, what, reason)


def _lapses(journal: Journal, before: Instant) -> Iterator[Entry]:
    for id_, start, end, message, outcome, reason in proposals.newest_first(journal, before):
        if outcome is proposals.Outcome.LAPSED:
            what = f"Proposal lapsed: {message.label}, unanswered for {duration(end - start)}"
            yield Entry(end, Rank.LAPSE, id_, Kind.APPROVAL, SERVICE, what, reason)


def _sign_reports(journal: Journal, before: Instant) -> Iterator[Entry]:
    def reports(number: int, origin: str) -> Iterator[Entry]:
        rows = chain(audit_rows.confirmations(journal, origin, before), [(0, None)])
        for (time, message), (_, earlier) in pairwise(rows):
            if message:
                what = f"On display: {_LABELS[message]}"
                yield Entry(time, Rank.SIGN, number, Kind.SIGN, origin, what, "", repeats=message == earlier)

    origins = audit_rows.confirming_origins(journal)
    return heapq.merge(*(reports(number, origin) for number, origin in enumerate(origins)), reverse=True)


def _alarms(journal: Journal, before: Instant) -> Iterator[Entry]:
    def changes(edge: Literal["start", "end"], rank: Rank) -> Iterator[Entry]:
        for time, id_, name, subject, detail, start in audit_rows.alarms(journal, edge, before):
            title = kind_title(AlarmKind.named(name))
            verb = "raised" if rank is Rank.ALARM_RAISED else f"cleared after {duration(time - start)}"
            what = f"Alarm {verb}: {title} ({subject})" if subject else f"Alarm {verb}: {title}"
            yield Entry(time, rank, id_, Kind.ALARM, SERVICE, what, detail)

    return heapq.merge(changes("start", Rank.ALARM_RAISED), changes("end", Rank.ALARM_CLEARED), reverse=True)


OF_ONE_KIND: tuple[tuple[Kind, Callable[[Journal, Instant], Iterator[Entry]]], ...] = (
    (Kind.DECISION, _decisions),
    (Kind.OVERRIDE, _overrides_begun),
    (Kind.OVERRIDE, _overrides_run_out),
    (Kind.APPROVAL, _lapses),
    (Kind.SIGN, _sign_reports),
    (Kind.ALARM, _alarms),
)
