"""A site's calendar as the pages list it: what is in force, what is coming and what is just over."""

from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from controller.explanations.calendar import entry_fields
from controller.storage.journal import calendar
from controller.storage.journal.database import Journal
from estimators.domain.calendar import Version
from estimators.domain.vocabulary import DAY, HOUR, LATEST, MINUTE, WEEK, Instant

LISTED_WHEN_OVER = 30 * DAY
"""An entry stays listed this long after its end, so that a wrong one can still be corrected."""


@dataclass(frozen=True)
class Item:
    version: Version
    start: Instant
    end: Instant
    """Of its present or next occurrence."""


@dataclass(frozen=True)
class Agenda:
    in_force: list[Item]
    """The soonest to end comes first."""
    coming: list[Item]
    over: list[Item]
    """The latest comes first."""


def whole_agenda(journal: Journal, now: Instant) -> Agenda:
    return _agenda(calendar.standing(journal, now - LISTED_WHEN_OVER), now, journal.zone)


def present_agenda(journal: Journal, now: Instant) -> Agenda:
    """With only the next of those that are coming. It is drawn every second, so it reads no further than it must."""
    for horizon in (now + DAY, now + 4 * WEEK, LATEST):
        agenda = _agenda(calendar.standing(journal, now, horizon), now, journal.zone)
        if agenda.coming and agenda.coming[0].start < horizon:
            break
    return Agenda(agenda.in_force, agenda.coming[:1], [])


def _agenda(versions: list[Version], now: Instant, zone: ZoneInfo) -> Agenda:
    in_force: list[Item] = []
    coming: list[Item] = []
    over: list[Item] = []
    for version in versions:
        entry = version.entry
        since = max(now, entry.start)
        if period := next(entry.periods(since, since + 2 * WEEK, zone), None):
            (in_force if period[0] <= now else coming).append(Item(version, *period))
        else:
            over.append(Item(version, entry.start, entry.end))
    return Agenda(
        sorted(in_force, key=lambda item: item.end),
        sorted(coming, key=lambda item: item.start),
        sorted(over, key=lambda item: -item.end),
    )


def form_values(version: Version, zone: ZoneInfo) -> dict[str, object]:
    """What fills the form that changes an entry: the API's fields, with a repeat in its parts."""
    values, repeat = entry_fields(version.entry, zone), version.entry.repeat
    if repeat:
        begins, ends = (f"{s // HOUR:02}:{s % HOUR // MINUTE:02}" for s in (repeat.begins, repeat.ends))
        values |= {"days": repeat.days, "begins": begins, "ends": ends}
    return values | {"id": version.id, "revision": version.revision}


def moment_words(time: Instant, now: Instant, zone: ZoneInfo) -> str:
    """With as much of the date as is needed."""
    then, today = (datetime.fromtimestamp(each, zone) for each in (time, now))
    day = "" if then.date() == today.date() else "%a %d %b " if then.year == today.year else "%a %d %b %Y "
    return then.strftime(f"{day}%H:%M")
