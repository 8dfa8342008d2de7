"""What people do to a site's calendar. A change holds from now on, and leaves what has happened as it was."""

import time
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass

from controller.explanations.calendar import entry_words
from controller.storage.installed_loads import installed_loads
from controller.storage.journal import actions, calendar, readings
from controller.storage.journal.database import Journal
from controller.storage.site import Site
from controller.usecases.auditing import operator
from estimators.domain.calendar import Entry, Version
from estimators.domain.trip_rates import TripRates, default_trip_rates
from estimators.domain.vocabulary import DAY, Instant, Roadway
from estimators.errors import InputError

AUDIT_KIND = "calendar"
MAX_NOT_OVER = 1000
"""Entries that are running or still to come."""
DEFAULT_LOADS = {"load_factor": 0.84, "local_share": 0.75}
"""The default airport's, whose file takes pandas to read."""
_SAY_SO = "mark this as a mistake"


class NoSuchEntry(InputError):
    pass


def with_trip_rates(site: Site, entry: Entry) -> Entry:
    """Gives a crowd of people the vehicles per person of the site's passengers, unless it has its own."""
    if not entry.people or entry.vehicles_per_person:
        return entry
    rates = TripRates.load(site.trip_rates_path) if site.trip_rates_path.exists() else default_trip_rates()
    loads = installed_loads(site) or DEFAULT_LOADS
    per_seat = rates.per_departing_seat if entry.roadway is Roadway.DEPARTURES else rates.per_arriving_seat
    people_per_seat = loads["load_factor"] * loads["local_share"]
    return entry.but(vehicles_per_person=tuple(round(vehicles / people_per_seat, 4) for vehicles in per_seat))


def in_place_of(old: Entry, new: Entry) -> Entry:
    """The new entry with what a person cannot type: the old one's scenario and, for the same crowd, its trip rates."""
    if (new.people, new.roadway) == (old.people, old.roadway):
        new = new.but(vehicles_per_person=old.vehicles_per_person)
    return new.but(scenario=old.scenario)


def find_entry(journal: Journal, number: int) -> Version:
    if not (0 < number < 2**63 and (version := calendar.find(journal, number))):
        raise NoSuchEntry(f"There is no calendar entry {number}. It may have been removed.")
    return version


def check_room(journal: Journal, now: Instant) -> None:
    """Refuses a calendar that is over its limit. Call it after adding, and before the commit."""
    if calendar.count_not_over(journal, now) > MAX_NOT_OVER:
        raise InputError(
            f"The calendar takes at most {MAX_NOT_OVER:,} entries that are not over yet. "
            "Remove some, or let one entry repeat."
        )


def overlaps(in_time_order: Iterable[Version]) -> Iterator[tuple[int, int]]:
    """The numbers of entries that may be one thing said twice, as when its start has moved."""
    longest: dict[Hashable, Version] = {}
    for version in in_time_order:
        entry = version.entry
        if entry.alters_traffic:
            kind = entry.roadway, entry.reason.casefold(), entry.repeat, entry.capacity_share == 1
            earlier = longest.setdefault(kind, version)
            if earlier is not version and entry.start < earlier.entry.end:
                yield earlier.id, version.id
            longest[kind] = max(earlier, version, key=lambda each: each.entry.end)


@dataclass(frozen=True)
class Editor:
    """One person at a site's calendar, within a transaction. Every change goes in the audit log."""

    site: Site
    journal: Journal
    now: Instant
    operator: str
    via: str = ""
    audited_at: Instant | None = None
    """The real time, where the site's own is behind it."""

    def add(self, entry: Entry) -> Version:
        """One that is there already is not added again, which would double its effect.

        That includes one that has begun meanwhile, as when "from now" is sent twice.
        """
        for standing in calendar.standing(self.journal, entry.start, entry.start + 1):
            start = entry.start if entry.start <= self.now else standing.entry.start
            if standing.entry.model_copy(update={"start": start}).as_said == entry.as_said:
                return standing
        added = calendar.add(self.journal, with_trip_rates(self.site, entry), self.now, self.operator)
        check_room(self.journal, self.now)
        self._audit(f"Added entry {added.id}: {self._words(entry)}", entry.reason)
        return added

    def change(self, number: int, entry: Entry, mistake: bool = False) -> Version:
        """What has already happened becomes an entry of its own, unless the entry was a `mistake` all along."""
        standing = find_entry(self.journal, number)
        old, kept = standing.entry, ""
        entry = with_trip_rates(self.site, in_place_of(old, entry))
        if entry == old:
            return standing
        if not mistake and old.start < self.now and not self._leaves_the_past(old, entry):
            if old.end <= self.now or entry.end <= self.now or old.start != entry.start < self.now:
                raise InputError(f"That would alter what has already happened. If entry {number} was wrong, {_SAY_SO}.")
            entry = entry.within(self.now, entry.end)
            if self._has_happened(old):
                past = calendar.add(self.journal, old.within(old.start, self.now), self.now, standing.operator)
                kept = f". What has happened so far is now entry {past.id}"
        changed = calendar.change(self.journal, number, entry, self.now, self.operator)
        check_room(self.journal, self.now)
        verb = "Corrected" if mistake else "Changed"
        self._audit(f"{verb} entry {number} to {self._words(entry)}. It was {self._words(old)}{kept}", entry.reason)
        return changed

    def recompute(self, number: int, entry: Entry) -> None:
        """Replaces an entry with one whose scenario has been worked out anew."""
        standing = find_entry(self.journal, number)
        if entry != standing.entry:
            calendar.change(self.journal, number, entry, self.now, standing.operator)
            self._audit(f"Worked out entry {number} again: {self._words(entry)}", entry.reason)

    def end(self, number: int, reason: str = "") -> Version | None:
        """From now on, with all its repeats. Gives what is left of it, if it had begun."""
        old = find_entry(self.journal, number).entry
        if old.end <= self.now:
            raise InputError(f"Entry {number} is over, and fits allow for it. If it never happened, {_SAY_SO}.")
        if not self._has_happened(old):
            calendar.withdraw(self.journal, number, self.now)
            self._audit(f"Cancelled entry {number}: {self._words(old)}", reason or old.reason)
            return None
        self._audit(f"Ended entry {number}: {self._words(old)}", reason or old.reason)
        return calendar.change(self.journal, number, old.within(old.start, self.now), self.now, self.operator)

    def remove(self, number: int, reason: str = "") -> None:
        """For a mistake: fits no longer allow for any of it. A replay still sees it while it stood."""
        old = find_entry(self.journal, number).entry
        calendar.withdraw(self.journal, number, self.now)
        self._audit(f"Removed entry {number} as a mistake: {self._words(old)}", reason or old.reason)

    def _has_happened(self, entry: Entry) -> bool:
        return any(entry.periods(entry.start, self.now, self.site.zone))

    def _leaves_the_past(self, old: Entry, new: Entry) -> bool:
        """Whether only its name or future differs. A running crowd's size may too, being an estimate for all of it."""
        free = {"reason": old.reason}
        if min(old.end, new.end) > self.now:
            sizes = ("people", "vehicles", "vehicles_per_person") if old.is_one_crowd and new.is_one_crowd else ()
            free |= {name: getattr(old, name) for name in ("end", *sizes)}
        return new.model_copy(update=free) == old

    def _words(self, entry: Entry) -> str:
        return entry_words(entry, self.site.zone)

    def _audit(self, detail: str, reason: str) -> None:
        actions.store(
            self.journal,
            actions.Action(self.operator, AUDIT_KIND, detail, reason, self.via),
            self.audited_at or self.now,
        )


def command_line_editor(site: Site, journal: Journal, start: Instant) -> Editor:
    """For an entry that begins at `start`.

    A site that is not live, as when a simulator drives it, lives at the end of its readings.
    """
    now, stored = int(time.time()), readings.period(journal)
    present = stored[1] if stored else start - DAY
    is_behind = start < now and present < now - DAY
    return Editor(site, journal, present if is_behind else now, operator(), audited_at=now)
