"""How far each destination of notifications has followed a journal, and what lies beyond that."""

from typing import Literal

from controller.core.orders import Mode
from controller.core.reasons import Stopped
from controller.storage.journal.database import Journal
from estimators.domain.vocabulary import Instant, Message
from estimators.support.documents import Frozen
from estimators.support.saved import Saved


class Proposal(Frozen):
    """One episode of decisions that propose a message, or show it once it is approved."""

    message: Message
    start: Instant
    expires: Instant
    reason: str
    settled: bool = False
    """It has been sent or answered, so there is no more to say of it."""
    paused_at: Instant | None = None
    """When automation ceased to want it, for as long as it could come back as the same episode."""


class Cursor(Saved):
    UPGRADES = (lambda cursor: cursor | {"tried": []},)
    format: Literal[2] = 2
    decision: int
    """The id of the last decision that has been dealt with."""
    proposal: Proposal | None = None
    """What stood at that decision."""
    alarm: int
    """The id of the last alarm that has been seen."""
    open_alarms: dict[int, bool]
    """Those up to there that had not ended, each with whether it has been sent."""
    tried: frozenset[str] = frozenset()
    """The ids of notices whose sending has begun. One that is still due may have arrived all the same."""


def load(journal: Journal, destination: str) -> Cursor | None:
    stored = journal.recall(f"notified {destination}")
    return Cursor.parse(stored, f"The record of notifications in {journal.path}") if stored else None


def save(journal: Journal, destination: str, cursor: Cursor) -> None:
    journal.remember(f"notified {destination}", cursor.model_dump_json())


def at_present(journal: Journal, now: Instant) -> Cursor:
    """Where a new destination starts: it hears what is still open, and none of the past."""
    decision = journal.sql.execute(
        "SELECT id FROM decisions WHERE (proposed IS NULL AND cause != ?) OR expires <= ? ORDER BY id DESC LIMIT 1",
        (Stopped.name, now),
    ).fetchone()
    (alarm,) = journal.sql.execute("SELECT coalesce(max(id), 0) FROM alarms").fetchone()
    still_open = {id_: False for (id_,) in journal.sql.execute("SELECT id FROM alarms WHERE end IS NULL")}
    return Cursor(decision=decision[0] if decision else 0, alarm=alarm, open_alarms=still_open)


def made_in_approve_mode(journal: Journal, first: int, last: int) -> set[int]:
    """Of the decisions with these ids and those between. Shadow mode proposes too, but asks nobody."""
    query = "SELECT id FROM decisions WHERE id BETWEEN ? AND ? AND mode = ?"
    return {id_ for (id_,) in journal.sql.execute(query, (first, last, Mode.APPROVE))}
