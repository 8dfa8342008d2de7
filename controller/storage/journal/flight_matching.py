"""Which stored flight each update is about.

1. At the same time, it is the one with the same number, with that number as a codeshare, or with the same aircraft.
2. Failing that, it is a retiming of the nearest such number within RETIMING that the list does not also name.
3. A list that restates a day may retime a flight to any hour of that day.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from controller.storage.journal.database import Journal
from controller.storage.journal.flight_names import flight_key, is_flight_number
from controller.storage.journal.flight_updates import DIRECTIONS, REGISTRATION, Update, Updates
from estimators.domain.local_time import wall_seconds
from estimators.domain.vocabulary import DAY, HOUR, LATEST, Instant
from estimators.support.arrays import Bools, Ints

RETIMING = 3 * HOUR
"""An aircraft needs about this long to go somewhere, come back and fly the same number again."""
RESTATED = 0.9
"""The share of a day's other flights that a list must name to count as that day's whole schedule."""
CHUNK = 20_000
"""Updates compared at a time, which bounds the memory."""


class Version(NamedTuple):
    """A row of the flights table."""

    scheduled: Instant
    direction: str
    flight: str
    seats: int | None
    estimated: Instant | None
    cancelled: int
    aliases: str | None
    known_from: Instant
    known_until: Instant
    import_id: int | None


COLUMNS = ", ".join(Version._fields)
_KEY = slice(3)
"""The time, direction and name, which lead both a Version and an Update."""


@dataclass
class Matches:
    new: Bools
    """Which updates are of no stored flight."""
    changes: dict[Version, list[Update]] = field(default_factory=lambda: defaultdict(list))
    """The updates that may have news of a stored flight."""
    restated: list[Ints] = field(default_factory=list)
    """The places of those that only repeat what is stored."""
    absent: list[Version] = field(default_factory=list)
    """Stored flights, within a day of the period, that no update is about."""


def match(journal: Journal, updates: Updates, start: Instant, end: Instant, whole_days: bool) -> Matches:
    """`updates` are in time order, from `start` to `end`. `whole_days` is false for a feed's moving window."""
    matches = Matches(np.ones(len(updates), bool))
    directions = DIRECTIONS[np.unique(updates.arriving).astype(int)].tolist()
    query = f"""SELECT {COLUMNS} FROM flights
                WHERE scheduled >= ? AND scheduled < ? AND known_until = {LATEST} AND +direction IN (?, ?)"""
    edges = [start - DAY, *np.unique(updates.scheduled[CHUNK::CHUNK]).tolist(), end + DAY]
    for since, until in pairwise(edges):
        if stored := journal.sql.execute(query, (since, until, directions[0], directions[-1])).fetchall():
            first, last = np.searchsorted(updates.scheduled, (since, until)).tolist()
            _match_at_same_time(stored, updates[first:last], first, matches)
    if matches.absent and matches.new.any():
        _match_retimed(journal, updates, matches, whole_days)
    return matches


def _match_at_same_time(stored: list[Any], updates: Updates, first: int, matches: Matches) -> None:
    """`stored` stays as SQLite gave it, since nearly all of a long history is only restated."""
    unnamed, restated, others = {row[_KEY]: row for row in stored}, [], []
    for place, update in enumerate(updates.rows(), first):
        if (row := unnamed.pop(update[_KEY], None)) is None:
            others.append((place, update))
            continue
        matches.new[place] = False
        if _restates(update, row):
            restated.append(place)
        else:
            matches.changes[Version._make(row)].append(update)
    matches.restated.append(np.array(restated, np.int64))

    times = {update.scheduled for _, update in others}
    at_those_times = [old for old in map(Version._make, stored if times else ()) if old.scheduled in times]
    by_name = {
        (old.scheduled, old.direction, alias): old for old in at_those_times for alias in (old.aliases or "").split()
    }
    by_name |= {(old.scheduled, old.direction, flight_key(old.flight)): old for old in at_those_times}
    for place, update in others:
        for name in _names(update):
            old = by_name.get((update.scheduled, update.direction, name))
            # A cancelled flight's aircraft may be given to another.
            if old and not (name.startswith(REGISTRATION) and bool(update.cancelled) != old.cancelled):
                matches.new[place] = False
                matches.changes[old].insert(0, update)
                unnamed.pop(old[_KEY], None)
                break
    matches.absent += map(Version._make, unnamed.values())


def _restates(update: Update, row: Sequence[Any]) -> bool:
    _, _, _, seats, estimated, cancelled, aliases, _, _, _ = row
    return (
        update.seats in (None, seats)
        and update.estimated in (None, estimated)
        and update.cancelled in (None, cancelled)
        and update.aliases in (None, aliases)
    )


def _match_retimed(journal: Journal, updates: Updates, matches: Matches, whole_days: bool) -> None:
    absent, places = matches.absent, np.flatnonzero(matches.new)
    by_name: dict[tuple[str, str, int], list[int]] = defaultdict(list)
    for i, old in enumerate(absent):
        for name in _names(old):
            if not name.startswith(REGISTRATION):
                by_name[old.direction, name, old.scheduled // DAY].append(i)
    wanted = {name for _, name, _ in by_name}
    same_name = np.array([flight_key(name) in wanted for name in updates.flight[places]], bool)
    places = places[same_name | updates.aliases[places].astype(bool)]
    moved = list(updates[places].rows())
    pairs = sorted(_pairs(moved, absent, by_name))
    if not pairs:
        return

    def days(times: Sequence[Instant] | Ints) -> list[int]:
        return list((wall_seconds(np.array(times, np.int64), journal.zone) // DAY).tolist())

    old_days = list(zip((old.direction for old in absent), days([old.scheduled for old in absent]), strict=True))
    new_days = days(updates.scheduled[places])
    known = updates[~matches.new]
    named = Counter(zip(DIRECTIONS[known.arriving.astype(int)], days(known.scheduled), strict=True))
    named.update(old_days[i] for i in {i for distance, _, i in pairs if distance <= RETIMING})
    paired = {i for _, _, i in pairs}
    unnamed = Counter(day for i, day in enumerate(old_days) if i not in paired)

    retimed: dict[int, Instant] = {}
    for distance, u, i in pairs:
        old, update, day = absent[i], moved[u], old_days[i]
        near = distance <= RETIMING
        restates = named[day] - near >= max(1, RESTATED * (named[day] - near + unnamed[day]))
        covered = whole_days or updates.scheduled[0] <= old.scheduled <= updates.scheduled[-1]
        plausible = (near and is_flight_number(old.flight)) or (
            restates and covered and (near or day[1] == new_days[u])
        )
        # Several numbers of one aircraft move together.
        if plausible and matches.new[places[u]] and retimed.setdefault(i, update.scheduled) == update.scheduled:
            matches.new[places[u]] = False
            is_own_number = flight_key(update.flight) == flight_key(old.flight)
            matches.changes[old].insert(len(moved) if is_own_number else 0, update)
    matches.absent = [old for i, old in enumerate(absent) if i not in retimed]


def _pairs(
    updates: list[Update], absent: list[Version], by_name: dict[tuple[str, str, int], list[int]]
) -> Iterator[tuple[int, int, int]]:
    """The seconds between an update and a stored flight of the same name, and their places."""
    for u, update in enumerate(updates):
        for name in _names(update):
            for day in range(update.scheduled // DAY - 1, update.scheduled // DAY + 2):
                for i in by_name.get((update.direction, name, day), ()):
                    if (distance := abs(absent[i].scheduled - update.scheduled)) < DAY - HOUR:
                        yield distance, u, i


def _names(row: Update | Version) -> list[str]:
    """Its own key, then its codeshares', then its aircraft."""
    aliases = sorted((row.aliases or "").split(), key=lambda name: name.startswith(REGISTRATION))
    return [flight_key(row.flight), *aliases]
