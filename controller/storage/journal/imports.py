"""The list of imports and removals, and what each one needs to be undone."""

import json
import zlib
from typing import Any, NamedTuple

from controller.storage.journal.database import Journal
from estimators.domain.vocabulary import DAY, Instant

UNDO_DAYS = 90
UNDO_AT_LEAST = 20
"""So many of the latest can be undone however old they are."""


class Import(NamedTuple):
    id: int
    time: Instant
    operator: str
    kind: str
    """readings, signs, flights or events."""
    origin: str | None
    """The file. None for the removal of a period."""
    start: Instant
    end: Instant
    added: int
    replaced: int
    removed: int
    undone_at: Instant | None = None
    undoable: bool = True


class Undone(NamedTuple):
    removed: int
    restored: int
    kept: int
    """Left as they are, since a later import or a feed gave them too."""


def next_id(journal: Journal) -> int:
    return int(journal.sql.execute("SELECT coalesce(max(id), 0) + 1 FROM imports").fetchone()[0])


def store(journal: Journal, entry: Import) -> None:
    journal.sql.execute(f"REPLACE INTO imports VALUES ({', '.join('?' * len(entry))})", entry)
    journal.sql.execute(
        "UPDATE imports SET undoable = 0 WHERE undoable AND time < ? AND id <= ?",
        (entry.time - UNDO_DAYS * DAY, entry.id - UNDO_AT_LEAST),
    )
    journal.sql.execute("DELETE FROM undo_records WHERE import_id IN (SELECT id FROM imports WHERE NOT undoable)")


def listed(journal: Journal) -> list[Import]:
    """Oldest first."""
    return [
        Import._make((*row[:-1], bool(row[-1]))) for row in journal.sql.execute("SELECT * FROM imports ORDER BY id")
    ]


def revision(journal: Journal) -> int:
    """Grows with every import, removal and undo."""
    return int(journal.sql.execute("SELECT count(*) + count(undone_at) FROM imports").fetchone()[0])


def any_between(journal: Journal, kind: str, start: Instant, end: Instant) -> bool:
    query = "SELECT 1 FROM imports WHERE kind = ? AND origin IS NOT NULL AND time > ? AND time <= ?"
    return journal.sql.execute(query, (kind, start, end)).fetchone() is not None


def overlapping(journal: Journal, entry: Import, margin: int = 0) -> list[Import]:
    """The others of its kind whose periods meet its own, oldest first."""
    return [
        other
        for other in listed(journal)
        if other.id != entry.id and other.kind == entry.kind and other.undoable
        if other.start - margin <= entry.end and entry.start <= other.end + margin
    ]


def later(journal: Journal, entry: Import, margin: int = 0) -> list[Import]:
    """Those that came after it, meet its period, and still stand."""
    return [other for other in overlapping(journal, entry, margin) if other.id > entry.id and not other.undone_at]


def may_restate_another(journal: Journal, entry: Import) -> bool:
    """Whether it meets an import that could be undone, and is not just the same file again."""
    others = [other for other in overlapping(journal, entry) if other.origin and not other.undone_at]
    return bool(others) and (entry.origin, entry.start, entry.end) not in {(o.origin, o.start, o.end) for o in others}


def keep_bytes(journal: Journal, import_id: int, name: str, content: bytes) -> None:
    journal.sql.execute("REPLACE INTO undo_records VALUES (?, ?, ?)", (import_id, name, zlib.compress(content, 1)))


def kept_bytes(journal: Journal, import_id: int, name: str) -> bytes:
    query = "SELECT content FROM undo_records WHERE import_id = ? AND name = ?"
    row = journal.sql.execute(query, (import_id, name)).fetchone()
    return zlib.decompress(row[0]) if row else b""


def keep_rows(journal: Journal, import_id: int, name: str, rows: list[Any]) -> None:
    keep_bytes(journal, import_id, name, json.dumps(rows, separators=(",", ":")).encode())


def kept_rows(journal: Journal, import_id: int, name: str) -> list[Any]:
    return list(json.loads(kept_bytes(journal, import_id, name) or b"[]"))
