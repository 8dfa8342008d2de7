"""Alarms about the message itself: the `shown` topic reports another, or an override leads into a closure."""

from controller.core.alarms import AlarmKind, Part
from controller.core.closures import closed_to
from controller.core.orders import Mode
from controller.core.state import Source
from controller.service.alarms import Alarms
from controller.service.runner import SiteRunner
from controller.storage.journal import shown_topic, signs
from controller.storage.journal.shown_topic import LONGEST_SPELL, SETTLE_SECONDS, SHOWN_TOPIC
from estimators.domain.local_time import date_and_time
from estimators.domain.vocabulary import Message

WAIT_SECONDS = 1
OVERRIDE_SUBJECT = "the override"


def watch_override(runner: SiteRunner, alarms: Alarms) -> None:
    now, decision = runner.now, runner.in_force
    closure = decision and closed_to(decision.message, runner.calendar.events.known_at(now), now, now + 1)
    if decision and decision.source is Source.OPERATOR and closure:
        detail = f"{decision.operator}'s override sends drivers to {closure.roadway.label}, which is closed"
        alarms.raise_(runner.site.name, AlarmKind.SENT_TO_CLOSURE, f"{detail} ({closure.name}).", OVERRIDE_SUBJECT)
    else:
        alarms.clear(runner.site.name, Part.SIGN, OVERRIDE_SUBJECT)


def watch_shown(runner: SiteRunner, alarms: Alarms) -> None:
    """Raises TimeoutError if the site is busy."""
    site, now, decision = runner.site, runner.now, runner.in_force
    wanted = decision.message if decision else Message.NONE
    # In shadow mode other people work the sign, so only a message that never ends is suspect.
    patience = LONGEST_SPELL if runner.orders.mode is Mode.SHADOW else SETTLE_SECONDS
    with runner.borrow_journal(WAIT_SECONDS) as journal:
        report = shown_topic.last_report(journal)
        if report is None or report.message is wanted:
            alarms.clear(site.name, Part.SIGN, SHOWN_TOPIC)
        elif signs.has_differed(journal, now - patience, now):
            detail = (
                f"{wanted.label} is wanted, but the last report on the shown topic, of "
                f"{date_and_time(report.time, site.zone)}, is {report.message.label}."
            )
            alarms.raise_(site.name, AlarmKind.SIGN_DIFFERS, detail, SHOWN_TOPIC)
