"""Every decision that was published."""

from collections.abc import Iterator
from typing import Any

from controller.core.state import Decision, Source
from controller.journal.database import Journal
from estimators.vocabulary import Instant, Message

_COLUMNS = "time, expires, message, source, reason, departures_ratio, arrivals_ratio, proposed, until, operator"


def store(journal: Journal, decision: Decision, now: Instant) -> None:
    d = decision
    journal.sql.execute(
        f"INSERT INTO decisions (decided_at, {_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (now, d.time, d.expires, d.message, d.source, d.reason, *d.ratios, d.proposed, d.until, d.operator),
    )


def between(journal: Journal, start: Instant, end: Instant) -> Iterator[Decision]:
    query = f"SELECT {_COLUMNS} FROM decisions WHERE time >= ? AND time < ? ORDER BY time, id"
    return (_decision(*row) for row in journal.sql.execute(query, (start, end)))


def stored_after(journal: Journal, cursor: int, limit: int) -> list[tuple[int, Decision]]:
    """In the order in which they were made, each with its cursor."""
    query = f"SELECT id, {_COLUMNS} FROM decisions WHERE id > ? ORDER BY id LIMIT ?"
    return [(id_, _decision(*row)) for id_, *row in journal.sql.execute(query, (cursor, limit))]


def _decision(*row: Any) -> Decision:
    time, expires, message, source, reason, departures, arrivals, proposed, until, operator = row
    return Decision(
        time,
        expires,
        Message(message),
        Source(source),
        reason,
        (departures, arrivals),
        proposed and Message(proposed),
        until,
        operator,
    )
