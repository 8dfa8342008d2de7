"""What InfluxDB is still owed: readings to take back, and rows that it refused.

Triggers fill `withdrawals`, so that no way of removing a reading can leave it out.
"""

from collections.abc import Iterable

from controller.storage.journal.database import Journal
from controller.storage.journal.readings import Slot
from estimators.domain.vocabulary import INTERVAL, Instant, Roadway


def withdrawn_after(journal: Journal, cursor: int, limit: int) -> list[tuple[int, int, Slot]]:
    """Where a reading was removed, or lost its speed, each after its cursor and its step."""
    query = "SELECT id, step, time, roadway FROM withdrawals WHERE id > ? ORDER BY id LIMIT ?"
    rows = journal.sql.execute(query, (cursor, limit))
    return [(id_, step, (time, Roadway(roadway))) for id_, step, time, roadway in rows]


def withdrawn_between(journal: Journal, start: Instant, end: Instant, step: int = INTERVAL) -> set[Slot]:
    query = "SELECT time, roadway FROM withdrawals WHERE time >= ? AND time < ? AND step = ?"
    return {(time, Roadway(roadway)) for time, roadway in journal.sql.execute(query, (start, end, step))}


def refused_after(journal: Journal, stream: str, cursor: int, limit: int) -> list[int]:
    query = "SELECT id FROM refused_points WHERE stream = ? AND id > ? ORDER BY id LIMIT ?"
    return [id_ for (id_,) in journal.sql.execute(query, (stream, cursor, limit))]


def count_refused(journal: Journal, stream: str) -> int:
    return int(journal.sql.execute("SELECT count(*) FROM refused_points WHERE stream = ?", (stream,)).fetchone()[0])


def settle(journal: Journal, stream: str, tried: Iterable[int], refused: Iterable[int]) -> None:
    journal.sql.executemany("DELETE FROM refused_points WHERE stream = ? AND id = ?", ((stream, i) for i in tried))
    journal.sql.executemany("INSERT INTO refused_points VALUES (?, ?)", ((stream, i) for i in refused))
