"""Notices when the readings behind the last decision change, by whatever way they came."""

from controller.core import timekeeping
from controller.core.precedence import fresh_advice
from controller.core.state import State
from controller.storage.journal import readings
from controller.storage.journal.database import Journal
from estimators.domain.vocabulary import Instant


def note_decided(journal: Journal, end: Instant) -> None:
    journal.remember("decided_on", readings.revision(journal, end - journal.step))


def ask_again(journal: Journal) -> None:
    """Has the last interval decided again, as if its readings had changed."""
    journal.remember("decided_on", "outdated")


def revised_interval(journal: Journal, state: State, now: Instant) -> Instant | None:
    """The end of the interval that was decided last, if a reading of it has since come late or been corrected."""
    end = open_interval(state, now, journal.step)
    changed = end and journal.recall("decided_on") != readings.revision(journal, end - journal.step)
    return end if changed else None


def open_interval(state: State, now: Instant, step: int) -> Instant | None:
    """The end of the interval that was decided last, for as long as deciding it again could matter."""
    advice = fresh_advice(state, now)
    if advice is None or advice.time % step:  # the site had a shorter step then
        return None
    if advice.failsafe and not timekeeping.is_current(advice.time - step, now, step):
        return None
    return advice.time
