"""What drivers saw in a past period, beside what was wanted and what was wrong."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar

from controller.core.alarms import Alarm
from controller.core.state import Decision, Source
from controller.storage.journal import alarms, decisions, signs
from controller.storage.journal.database import Journal
from controller.storage.journal.decisions import InForce
from estimators.domain.history import SignPeriod
from estimators.domain.vocabulary import Instant, Message

Period = TypeVar("Period", SignPeriod, InForce, tuple[Instant, Instant])


class Evidence(StrEnum):
    """How it is known what the sign showed."""

    LOGGED = "logged"
    """From an imported sign log."""
    CONFIRMED = "confirmed"
    LAST_REPORT = "last_report"
    """The `shown` topic had been silent for a while, though something else was wanted."""
    ASSUMED = "assumed"
    """Nothing reported, so what was published is taken to have been shown."""


class Spell(NamedTuple):
    """A time in which neither what was wanted nor what was shown changed."""

    start: Instant
    end: Instant
    wanted: Decision | None
    """The first of its decisions. None while the service was not running."""
    shown: Message
    evidence: Evidence
    reports: tuple[tuple[str, Message], ...]
    """What each confirmation source said."""

    @property
    def differs(self) -> bool:
        """Whether any sign showed something other than what was wanted."""
        seen = {self.shown, *(message for _, message in self.reports)}
        return self.wanted is not None and seen != {self.wanted.message}


@dataclass(frozen=True)
class SignHistory:
    start: Instant
    end: Instant
    spells: list[Spell]
    """They cover the period, in order."""
    alarms: list[Alarm]


class Moment(NamedTuple):
    time: Instant
    spell: Spell
    """With the very decision that was in force."""
    alarms: list[Alarm]


def sign_history(journal: Journal, start: Instant, end: Instant) -> SignHistory:
    wanted, shown = decisions.in_force(journal, start, end), signs.shown(journal, start, end)
    logged, reports = signs.logged(journal, start, end), signs.reports(journal, start, end)
    doubtful = signs.unvouched(journal, start, end)
    every: tuple[Sequence[tuple[Any, ...]], ...] = (wanted, shown, logged, doubtful, *reports.values())
    edges = {time for periods in every for period in periods for time in period[:2] if start < time < end}
    spells: list[Spell] = []
    for on, off in pairwise([start, *sorted(edges), end]):
        said = tuple((origin, at.message) for origin, periods in reports.items() if (at := _at(periods, on)))
        evidence = Evidence.ASSUMED if not said else Evidence.LAST_REPORT if _at(doubtful, on) else Evidence.CONFIRMED
        in_force, lit = _at(wanted, on), _at(shown, on)
        spell = Spell(
            start=on,
            end=off,
            wanted=in_force.decision if in_force else None,
            shown=lit.message if lit else Message.NONE,
            evidence=Evidence.LOGGED if _at(logged, on) else evidence,
            reports=said,
        )
        spells.append(spells.pop()._replace(end=off) if spells and _gist(spells[-1]) == _gist(spell) else spell)
    return SignHistory(start, end, spells, alarms.between(journal, start, end))


def moment(journal: Journal, time: Instant) -> Moment:
    found = sign_history(journal, time, time + 1)
    return Moment(time, found.spells[0], [alarm for alarm in found.alarms if alarm.end != time])


def _at(periods: Sequence[Period], time: Instant) -> Period | None:
    place = bisect_right(periods, time, key=itemgetter(0))
    return periods[place - 1] if place and time < periods[place - 1][1] else None


def _gist(spell: Spell) -> object:
    """Neighbouring spells with the same gist are joined."""
    d = spell.wanted
    wanted = d and (d.message, d.proposed, d.source, d.operator, d.until, d.source is Source.FAILSAFE and d.reason.name)
    return wanted, spell.shown, spell.evidence, spell.reports
