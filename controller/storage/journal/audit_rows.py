"""The rows behind the audit log. Each query gives those before a time, with the newest first, as they are needed."""

from collections.abc import Iterator
from typing import Literal

from controller.storage.accounts.database import Accounts
from controller.storage.journal.database import Journal
from estimators.domain.vocabulary import Instant

ACCOUNT_ROWS_AT_ONCE = 1000

ActionRow = tuple[Instant, int, str, str, str, str, str]
"""Its time, id, kind, operator, detail, reason and via."""

_ACTIONS = """SELECT time, id, kind, operator, detail, reason, via FROM actions
    WHERE time <= :time AND (time, id) < (:time, :id) ORDER BY time DESC, id DESC"""


def account_actions(accounts: Accounts, before: Instant) -> Iterator[ActionRow]:
    """Every request needs the accounts, so they are never held for long."""
    place = {"time": before, "id": 0}
    while rows := accounts.query(f"{_ACTIONS} LIMIT {ACCOUNT_ROWS_AT_ONCE}", place):
        yield from rows
        place = {"time": rows[-1][0], "id": rows[-1][1]}


def actions(journal: Journal, before: Instant) -> Iterator[ActionRow]:
    return journal.sql.execute(_ACTIONS, {"time": before, "id": 0})


def decisions(journal: Journal, before: Instant) -> Iterator[tuple[Instant, int, str, str, str | None, str, bool]]:
    """Each one's time, id, maker, message, proposal and reason, and whether it repeats the one before."""
    return journal.sql.execute(
        """SELECT d.decided_at, d.id, coalesce(d.operator, d.source), d.message, d.proposed, d.reason,
               (d.message, d.proposed, d.source, d.until) IS (p.message, p.proposed, p.source, p.until)
           FROM decisions d LEFT JOIN decisions p ON p.id = d.id - 1
           WHERE d.decided_at < ? ORDER BY d.decided_at DESC, d.id DESC""",
        (before,),
    )


def overrides_begun(journal: Journal, before: Instant) -> Iterator[tuple[Instant, int, str, str, Instant, str]]:
    """Those that came into force with no click of their own: on schedule, or after another or a restart.

    Each has its time, its decision's id, and its operator, message, end and reason.
    """
    return journal.sql.execute(
        """SELECT d.decided_at, d.id, d.operator, d.message, d.until, d.reason
           FROM decisions d INDEXED BY overrides_by_end LEFT JOIN decisions p ON p.id = d.id - 1
           WHERE d.until NOT NULL AND d.decided_at < ?
           AND (d.operator, d.message, d.until) IS NOT (p.operator, p.message, p.until)
           AND NOT EXISTS (SELECT 1 FROM actions a WHERE a.time = d.decided_at
                           AND (a.kind, a.operator, a.reason) = ('override', d.operator, d.reason))
           ORDER BY d.decided_at DESC, d.id DESC""",
        (before,),
    )


def overrides_run_out(journal: Journal, before: Instant) -> Iterator[tuple[Instant, int, str, str, str]]:
    """Each one's end, its last decision's id, and its operator, message and reason."""
    return journal.sql.execute(
        """SELECT p.until, p.id, p.operator, p.message, p.reason FROM decisions p JOIN decisions d ON d.id = p.id + 1
           WHERE p.until NOT NULL AND p.until < ? AND d.decided_at >= p.until ORDER BY p.until DESC, p.id DESC""",
        (before,),
    )


def confirming_origins(journal: Journal) -> list[str]:
    return [origin for (origin,) in journal.sql.execute("SELECT DISTINCT origin FROM confirmations ORDER BY origin")]


def confirmations(journal: Journal, origin: str, before: Instant) -> Iterator[tuple[Instant, str | None]]:
    query = "SELECT time, message FROM confirmations WHERE origin = ? AND time < ? ORDER BY time DESC"
    return journal.sql.execute(query, (origin, before))


def alarms(
    journal: Journal, edge: Literal["start", "end"], before: Instant
) -> Iterator[tuple[Instant, int, str, str, str, Instant]]:
    """That edge's time, and the alarm's id, name, subject, detail and start."""
    query = (
        f"SELECT {edge}, id, name, subject, detail, start FROM alarms WHERE {edge} < ? ORDER BY {edge} DESC, id DESC"
    )
    return journal.sql.execute(query, (before,))
