"""The steps that feeds have sent samples for: when each is due to be combined, and what came of it."""

from controller.storage.journal.database import Journal
from estimators.domain.vocabulary import Instant, Roadway


def set_due(journal: Journal, roadway: Roadway, start: Instant, due: float) -> None:
    journal.sql.execute(
        "INSERT INTO feed_steps (roadway, start, due) VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET due = excluded.due",
        (roadway.value, start, due),
    )


def open_if_new(journal: Journal, roadway: Roadway, start: Instant, due: float) -> None:
    query = "INSERT OR IGNORE INTO feed_steps (roadway, start, due) VALUES (?, ?, ?)"
    journal.sql.execute(query, (roadway.value, start, due))


def make_due(journal: Journal, roadway: Roadway, latest_start: Instant) -> None:
    journal.sql.execute(
        "UPDATE feed_steps INDEXED BY open_feed_steps SET due = 0 WHERE due IS NOT NULL AND roadway = ? AND start <= ?",
        (roadway.value, latest_start),
    )


def due_by(journal: Journal, now: float) -> list[tuple[Roadway, Instant]]:
    """In time order. Open steps before one that is due go with it, since its reading would leave them behind."""
    query = "SELECT roadway, start, due FROM feed_steps INDEXED BY open_feed_steps WHERE due IS NOT NULL ORDER BY start"
    waiting = journal.sql.execute(query).fetchall()
    latest = max((start for _, start, due in waiting if due <= now), default=0)
    return [(Roadway(roadway), start) for roadway, start, due in waiting if due <= now or start < latest]


def close(journal: Journal, roadway: Roadway, start: Instant, gap: str) -> bool:
    """`gap` is why it gave no reading, or empty. Gives whether it gave one when it was last combined."""
    key = roadway.value, start
    (before,) = journal.sql.execute("SELECT gap FROM feed_steps WHERE roadway = ? AND start = ?", key).fetchone()
    journal.sql.execute("UPDATE feed_steps SET due = NULL, gap = ? WHERE roadway = ? AND start = ?", (gap, *key))
    return bool(before == "")


def latest_gap(journal: Journal, roadway: Roadway, in_a_row: int) -> tuple[Instant, str] | None:
    """The start and cause, if so many of the latest steps that were combined gave no reading."""
    query = "SELECT start, gap FROM feed_steps WHERE roadway = ? AND gap IS NOT NULL ORDER BY start DESC LIMIT ?"
    rows = journal.sql.execute(query, (roadway.value, in_a_row)).fetchall()
    return rows[0] if len(rows) == in_a_row and all(gap for _, gap in rows) else None


def forget_from(journal: Journal, since: Instant, step: int) -> None:
    """These, and any that are off this step's grid."""
    journal.sql.execute("DELETE FROM feed_steps WHERE start >= ? OR start % ?", (since, step))


def reopen_gaps(journal: Journal, roadway: Roadway, since: Instant) -> None:
    query = "UPDATE feed_steps SET due = 0 WHERE roadway = ? AND start >= ? AND gap != ''"
    journal.sql.execute(query, (roadway.value, since))


def reopen(journal: Journal, roadway: Roadway, since: Instant, until: Instant) -> None:
    """The steps that end after `since` and start before `until`."""
    query = "UPDATE feed_steps SET due = 0 WHERE roadway = ? AND start > ? AND start < ?"
    journal.sql.execute(query, (roadway.value, since - journal.step, until))
