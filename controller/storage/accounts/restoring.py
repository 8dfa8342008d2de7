"""A restore gives nobody back the access that they have lost since. Plain SQLite is used, so no file is upgraded."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from controller.storage.accounts.database import ACCOUNTS_NAME
from controller.storage.accounts.roles import Role
from controller.storage.database import damage
from estimators.domain.vocabulary import Instant

UNKNOWN_ACCESS = (
    "Nothing here says what became of some of the backup's people and tokens. If any has since been removed, or has "
    "had its role or password changed, do that again."
)


class _Change(NamedTuple):
    time: Instant
    operator: str
    detail: str
    reason: str


class _Accounts(NamedTuple):
    roles: dict[str, Role]
    password_hashes: dict[str, str]
    token_roles: dict[int, Role]
    changes: list[_Change]


def withdraw_access(restored_folder: Path, present_folder: Path) -> list[str]:
    """Ends the restored sign-ins, and takes away what was taken away since. Gives what is left for a person to do."""
    path = restored_folder / ACCOUNTS_NAME
    restored, present = _read(path), _read(present_folder / ACCOUNTS_NAME)
    later = [change for change in present.changes if change not in restored.changes]
    # Another data folder may use the same name or number, so both must record the same creation.
    people = [name for name in restored.roles if _addition(name, restored.changes) in present.changes]
    tokens = [number for number in restored.token_roles if _creation(number, restored.changes) in present.changes]
    kept: list[_Change] = []
    if _is_readable(path):
        with closing(sqlite3.connect(path)) as sql, sql:
            sql.execute("DELETE FROM sessions")
            for name in people:
                kept += _limit_person(sql, name, restored.roles[name], present, later)
            for number in tokens:
                kept += _limit_token(sql, number, present, later)
            sql.executemany(
                "INSERT INTO actions (kind, time, operator, detail, reason) VALUES ('account', ?, ?, ?, ?)",
                sorted(kept, key=later.index),
            )
    undone = [change.detail for change in later if change not in kept]
    to_do = [f"This change to the accounts is undone, so make it again: {detail}." for detail in undone]
    if len(people) < len(restored.roles) or len(tokens) < len(restored.token_roles):
        to_do.append(UNKNOWN_ACCESS)
    return to_do


def _limit_person(
    sql: sqlite3.Connection, name: str, role: Role, present: _Accounts, later: list[_Change]
) -> list[_Change]:
    """Gives the later changes that it has kept in force."""
    if (removals := _saying(later, f"Removed {name}")) or name not in present.roles:
        sql.execute("DELETE FROM users WHERE name = ?", (name,))
        return removals[:1]
    if kept := _saying(later, f"Changed the password of {name}"):
        sql.execute("UPDATE users SET password_hash = ? WHERE name = ?", (present.password_hashes[name], name))
    if role.covers(present.roles[name]):
        sql.execute("UPDATE users SET role = ? WHERE name = ?", (present.roles[name], name))
        kept += _saying(later, *(f"Changed {name} from {old} to {new}" for old in Role for new in Role))
    return kept


def _limit_token(sql: sqlite3.Connection, number: int, present: _Accounts, later: list[_Change]) -> list[_Change]:
    kept = [each for each in later if each.detail.startswith((f"Revoked token {number} ", f"Lowered token {number} "))]
    if number not in present.token_roles:
        sql.execute("DELETE FROM tokens WHERE id = ?", (number,))
    elif kept:
        sql.execute("UPDATE tokens SET role = ? WHERE id = ?", (present.token_roles[number], number))
    return kept


def _addition(name: str, changes: list[_Change]) -> _Change | None:
    return next(reversed(_saying(changes, *(f"Added {name} as {role}" for role in Role))), None)


def _creation(number: int, changes: list[_Change]) -> _Change | None:
    return next((change for change in changes if change.detail.startswith(f"Created token {number} ")), None)


def _saying(changes: list[_Change], *details: str) -> list[_Change]:
    return [change for change in changes if change.detail in details]


def _is_readable(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0 and not damage(path)


def _read(path: Path) -> _Accounts:
    if not _is_readable(path):
        return _Accounts({}, {}, {}, [])
    with closing(sqlite3.connect(path)) as sql:
        changes = sql.execute("SELECT time, operator, detail, reason FROM actions WHERE kind = 'account' ORDER BY id")
        return _Accounts(
            {name: Role(role) for name, role in sql.execute("SELECT name, role FROM users")},
            dict(sql.execute("SELECT name, password_hash FROM users")),
            {number: Role(role) for number, role in sql.execute("SELECT id, role FROM tokens")},
            [_Change(*row) for row in changes],
        )
