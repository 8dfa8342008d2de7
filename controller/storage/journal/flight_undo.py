"""Takes an import of flights back, as if it had never been known.

Each version carries the import that wrote it. An import also keeps the versions that it ended, and a mark for each
flight that it only restated. Undoing it leaves alone whatever a feed has changed since, or a later import has given.
"""

import zlib
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from controller.storage.journal import imports
from controller.storage.journal.database import Journal
from controller.storage.journal.flight_matching import COLUMNS, RETIMING, Version
from controller.storage.journal.flight_names import flight_key
from controller.storage.journal.flight_updates import Updates
from controller.storage.journal.imports import Import, Undone
from estimators.domain.vocabulary import DAY, LATEST, Direction, Instant

_RESTORE = f"REPLACE INTO flights ({COLUMNS}) VALUES ({', '.join('?' * len(Version._fields))})"
_FLIGHT = "scheduled, direction, flight"


def keep(
    journal: Journal,
    import_id: int,
    changed: Sequence[tuple[Version, Version | None]],
    restated: Updates,
    confirmed: Iterable[Version],
) -> None:
    """`changed` has each version that the import ended, with the one that follows it."""
    imports.keep_rows(journal, import_id, "ended", [(old, new and new.scheduled) for old, new in changed])
    names = np.fromiter(map(_checksum, restated.flight), np.int64, len(restated))
    respelled = np.array([_mark(old.scheduled, old.direction, old.flight) for old in confirmed], np.int64)
    marks = np.append((restated.scheduled * 2 + restated.arriving) << 30 | names, respelled)
    imports.keep_bytes(journal, import_id, "restated", marks.astype("<i8").tobytes())


def remove(journal: Journal, start: Instant, end: Instant, direction: Direction | None, import_id: int) -> int:
    """Every version goes, so that a replay does not see them either. Gives the number of flights."""
    period = "FROM flights WHERE scheduled >= ? AND scheduled < ? AND direction = coalesce(?, direction)"
    versions = list(map(Version._make, journal.sql.execute(f"SELECT {COLUMNS} {period}", (start, end, direction))))
    count = sum(version.known_until == LATEST for version in versions)
    if count:
        journal.sql.execute(f"DELETE {period}", (start, end, direction))
        imports.keep_rows(journal, import_id, "ended", [(version, None) for version in versions])
    return count


def undo(journal: Journal, entry: Import) -> Undone:
    """`entry` is marked as undone already."""
    removed, restored, kept = _revert(journal, entry)
    # What it held in place of an import that was undone before must go now.
    for earlier in reversed(imports.overlapping(journal, entry, DAY)):
        if earlier.id < entry.id and earlier.undone_at:
            removed += _revert(journal, earlier).removed
    return Undone(removed, restored, kept)


def _revert(journal: Journal, entry: Import) -> Undone:
    sql, later = journal.sql, imports.later(journal, entry, DAY)
    restated = b"".join(imports.kept_bytes(journal, other.id, "restated") for other in later)
    marks = set(np.frombuffer(restated, "<i8").tolist())
    sql.create_function("is_restated", 3, lambda *flight: _mark(*flight) in marks)
    its_own = f"scheduled BETWEEN {entry.start} AND {entry.end} AND import_id = {entry.id}"
    sql.execute(f"CREATE TEMP TABLE undone ({_FLIGHT}, PRIMARY KEY ({_FLIGHT})) WITHOUT ROWID")
    undone = sql.execute(
        f"""INSERT INTO undone SELECT {_FLIGHT} FROM flights
            WHERE {its_own} AND known_until = {LATEST} {f"AND NOT is_restated({_FLIGHT})" if marks else ""}"""
    ).rowcount
    sql.execute(f"DELETE FROM flights WHERE {its_own} AND ({_FLIGHT}) IN (SELECT * FROM undone)")

    back, left, successors = [], [], 0
    for fields, successor in imports.kept_rows(journal, entry.id, "ended"):
        old = Version(*fields)
        if successor:
            query = f"SELECT 1 FROM undone WHERE ({_FLIGHT}) = (?, ?, ?)"
            returns = bool(sql.execute(query, (successor, old.direction, old.flight)).fetchone())
            successors += returns
            returns = returns and not _is_listed(journal, old, 0, entry)
        else:
            returns = not _is_listed(journal, old, RETIMING, entry)
        if returns:
            back.append(old)
        else:
            left.append((old, successor))
    sql.executemany(_RESTORE, back)
    sql.execute("DROP TABLE undone")
    imports.keep_rows(journal, entry.id, "ended", left)
    restored = sum(old.known_until == LATEST for old in back)
    return Undone(undone - successors, restored, max(0, entry.added + entry.replaced - undone))


def _is_listed(journal: Journal, old: Version, within: int, since: Import) -> bool:
    """Whether that flight is in the schedule again: at its time, or near it and first heard of since."""
    rows = journal.sql.execute(
        f"""SELECT flight FROM flights WHERE scheduled BETWEEN :at - :within AND :at + :within AND direction = :way
            GROUP BY scheduled, flight HAVING max(known_until) = {LATEST}
            AND (scheduled = :at OR min(coalesce(import_id > :number, known_from >= :time)))""",
        {"at": old.scheduled, "within": within, "way": old.direction, "number": since.id, "time": since.time},
    )
    return flight_key(old.flight) in (flight_key(name) for (name,) in rows)


def _mark(scheduled: Instant, direction: str, flight: str) -> int:
    return (scheduled * 2 + (direction == Direction.ARRIVAL)) << 30 | _checksum(flight)


@lru_cache(maxsize=2**17)
def _checksum(flight: str) -> int:
    return zlib.crc32(flight.encode()) >> 2
