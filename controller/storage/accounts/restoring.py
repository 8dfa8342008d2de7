"""What a restore must not bring back, and what else it undoes. Plain SQLite is used, so that no file is upgraded."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from controller.storage.accounts.database import ACCOUNTS_NAME
from controller.storage.database import damage
from estimators.domain.vocabulary import Instant

UNKNOWN_TOKENS = "Revoke again any token that was revoked since the backup. No record of that is left here."


class _Change(NamedTuple):
    time: Instant
    operator: str
    detail: str
    reason: str


def withdraw_access(restored_folder: Path, present_folder: Path) -> list[str]:
    """Ends the restored sign-ins, and revokes what was revoked since. Gives what is left for a person to do."""
    restored, present = restored_folder / ACCOUNTS_NAME, present_folder / ACCOUNTS_NAME
    changes = _changes(present)
    if not _is_readable(restored):
        return _to_redo(changes)
    kept, has_unknown_token = _changes(restored), False
    with closing(sqlite3.connect(restored)) as sql, sql:
        sql.execute("DELETE FROM sessions")
        for (number,) in sql.execute("SELECT id FROM tokens").fetchall():
            # Another data folder's token may have the same number, so both must record the same creation.
            if _find(f"Created token {number} ", kept) not in changes:
                has_unknown_token = True
            elif revocation := _find(f"Revoked token {number} ", changes):
                sql.execute("DELETE FROM tokens WHERE id = ?", (number,))
                sql.execute(
                    "INSERT INTO actions (kind, time, operator, detail, reason) VALUES ('account', ?, ?, ?, ?)",
                    revocation,
                )
                kept.append(revocation)
    undone = _to_redo([change for change in changes if change not in kept])
    return [*undone, UNKNOWN_TOKENS] if has_unknown_token else undone


def _find(opening: str, changes: list[_Change]) -> _Change | None:
    return next((change for change in changes if change.detail.startswith(opening)), None)


def _to_redo(changes: list[_Change]) -> list[str]:
    return [f"This change to the accounts is undone, so make it again: {change.detail}." for change in changes]


def _is_readable(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0 and not damage(path)


def _changes(path: Path) -> list[_Change]:
    if not _is_readable(path):
        return []
    with closing(sqlite3.connect(path)) as sql:
        rows = sql.execute("SELECT time, operator, detail, reason FROM actions WHERE kind = 'account' ORDER BY id")
        return [_Change(*row) for row in rows]
