"""What a notification says.

A webhook's `type` is `failure` for a critical alarm, `warning` for another alarm or a waiting proposal, `success` for
an alarm's end, and `info` for a proposal that no longer waits.
"""

import hashlib
from collections.abc import Collection, Sequence
from typing import NamedTuple
from zoneinfo import ZoneInfo

from apprise import NotifyType

from controller.adapters.notify.destinations import Notification, console_link
from controller.config.loading import Config
from controller.config.notify import Topic
from controller.core.alarms import Alarm
from controller.core.severity import Severity
from controller.explanations.alarms import alarm_title
from controller.storage.journal.notified import Proposal
from estimators.domain.local_time import date_and_time
from estimators.domain.vocabulary import MINUTE
from estimators.support.words import counted, listed

MOST_LINES = 30
"""In a group. Chat services cut a message short at a few thousand characters."""
_BY_URGENCY = (NotifyType.FAILURE, NotifyType.WARNING, NotifyType.INFO, NotifyType.SUCCESS)


class Notice(NamedTuple):
    """One thing to tell."""

    id: str
    """The same at each try, though the words may have been brought up to date."""
    topic: Topic
    site: str | None
    """None where it concerns the whole service."""
    severity: Severity
    kind: NotifyType
    title: str
    text: str
    alarm: Alarm | None = None

    @property
    def awaits_approval(self) -> bool:
        return self.topic is Topic.PROPOSALS and self.kind is NotifyType.WARNING

    @property
    def is_an_end(self) -> bool:
        return self.kind is NotifyType.SUCCESS


def notice_id(*facts: object) -> str:
    return hashlib.sha256(" ".join(map(str, facts)).encode()).hexdigest()[:10]


def id_words(id_: str, may_repeat: bool) -> str:
    return f"Notice {id_}" + (", possibly a repeat" if may_repeat else "")


def proposal_notice(site: str, zone: ZoneInfo, proposal: Proposal, outcome: str, unanswered_seconds: int) -> Notice:
    """`outcome` says how it ended, and is empty while it waits. `unanswered_seconds` is 0 unless it is escalated."""
    label = proposal.message.label
    title = f"{site}: {label} was proposed, and {outcome}" if outcome else f"{site}: {label} awaits approval"
    text = f"{label} was proposed for {site} at {date_and_time(proposal.start, zone)}. {proposal.reason}"
    text += _escalation(unanswered_seconds) + (
        f" It {outcome}." if outcome else " The sign is dark until it is approved."
    )
    kind = NotifyType.INFO if outcome else NotifyType.WARNING
    return Notice(
        notice_id(site, proposal.message, proposal.start), Topic.PROPOSALS, site, Severity.WARNING, kind, title, text
    )


def alarm_notice(alarm: Alarm, row: int, where: str, zone: ZoneInfo, unanswered_seconds: int) -> Notice:
    """`row` is its id in the journal, which tells apart two that began within a second."""
    severity = alarm.kind.severity
    text = f"{severity.capitalize()} alarm at {where} since {date_and_time(alarm.start, zone)}. {alarm.detail}"
    kind = NotifyType.FAILURE if severity is Severity.CRITICAL else NotifyType.WARNING
    text += _escalation(unanswered_seconds)
    id_ = notice_id(*alarm.key, alarm.start, row)
    return Notice(id_, Topic.ALARMS, alarm.site, severity, kind, f"{where}: {_named(alarm)}", text, alarm)


def cleared_notice(alarm: Alarm, row: int, where: str, zone: ZoneInfo) -> Notice:
    start, end = (date_and_time(time, zone) for time in (alarm.start, alarm.end or alarm.start))
    title, text = f"{where}: {_named(alarm)} has cleared", f"The alarm at {where} lasted from {start} to {end}."
    id_ = notice_id(*alarm.key, alarm.start, row, "cleared")
    return Notice(id_, Topic.ALARMS, alarm.site, alarm.kind.severity, NotifyType.SUCCESS, title, text, alarm)


def notification(notices: Sequence[Notice], tried: Collection[str], config: Config) -> Notification:
    """One message for all of them. `tried` has the ids of those that may have arrived before."""
    marks = {notice.id: id_words(notice.id, notice.id in tried) for notice in notices}
    sites = list(dict.fromkeys(notice.site for notice in notices if notice.site))
    link = console_link(config, f"/sites/{sites[0]}" if len(sites) == 1 else "/")
    if len(notices) == 1:
        (only,) = notices
        return Notification(only.title, f"{only.text}\n\n{marks[only.id]}.\n{link}", only.kind)
    # What needs a click must not be lost in a flood. The rest stay in order, so that each alarm's last line is true.
    waiting = [notice for notice in notices if notice.awaits_approval]
    others = [notice for notice in notices if not notice.awaits_approval]
    lines = [f"{notice.title}. {marks[notice.id]}." for notice in (*waiting, *others[-MOST_LINES:])]
    if left_out := others[:-MOST_LINES]:
        where = listed(list(dict.fromkeys(notice.site or "all sites" for notice in left_out)))
        lines.append(f"Before these came {len(left_out):,} more, at {where}. The audit log has them.")
    subject = sites[0] if len(sites) == 1 else counted(len(sites), "site") if sites else "curbwise"
    title = f"{subject}: {len(notices):,} notifications" + (f", {len(waiting)} to approve" if waiting else "")
    kind = min((notice.kind for notice in notices), key=_BY_URGENCY.index)
    return Notification(title, "\n".join([*lines, "", link]), kind)


def _named(alarm: Alarm) -> str:
    return alarm_title(alarm) + (f" ({alarm.subject})" if alarm.subject else "")


def _escalation(unanswered_seconds: int) -> str:
    if not unanswered_seconds:
        return ""
    return f" Nobody answered it within {counted(unanswered_seconds / MINUTE, 'minute', '.3g')}."
