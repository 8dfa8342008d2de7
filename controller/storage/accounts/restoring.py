"""A restore gives nobody back the access that they have lost since. Plain SQLite is used, so no file is upgraded."""

import sqlite3
from collections.abc import Iterable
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
NO_ADMIN = "Nobody is an admin now. Make one with `curbwise user add NAME --role admin`."


class _Change(NamedTuple):
    time: Instant
    operator: str
    detail: str
    reason: str


class _Accounts(NamedTuple):
    roles: dict[str, Role]
    password_hashes: dict[str, str]
    token_roles: dict[int, Role]
    session_digests: set[bytes]
    changes: list[_Change]


def withdraw_access(restored_folder: Path, present_folder: Path, replaced_folders: Iterable[Path]) -> list[str]:
    """Takes away again what was taken away since the backup. Gives what is left for a person to do.

    `replaced_folders` are what earlier restores moved aside, oldest first. They alone know what became of someone
    whom an older backup lacked.
    """
    path = restored_folder / ACCOUNTS_NAME
    restored, present = _read(path), _read(present_folder / ACCOUNTS_NAME)
    last_change = max((change.time for change in restored.changes), default=0)
    replaced = [(_read(folder / ACCOUNTS_NAME), last_change) for folder in replaced_folders]
    kept: list[_Change] = []
    unknown: set[str | int] = {*restored.roles, *restored.token_roles}
    if _is_readable(path):
        with closing(sqlite3.connect(path)) as sql, sql:
            for witness, since in [*replaced, (present, 0)]:
                later = [each for each in witness.changes if each.time >= since and each not in restored.changes]
                limits = _limit_all(sql, restored, witness, later)
                unknown -= limits.keys()
                kept += [each for each in later if each not in kept and any(each in some for some in limits.values())]
            sql.executemany(
                "INSERT INTO actions (kind, time, operator, detail, reason) VALUES ('account', ?, ?, ?, ?)", kept
            )
    result = _read(path)
    undone = [change for change in present.changes if change not in result.changes]
    to_do = [
        f"This change to the accounts is undone, so make it again: {change.detail}."
        for change in _still_wanted(undone, present, result)
    ]
    # If the present accounts are lost, older ones cannot speak for the time since.
    if unknown or (not present.changes and (restored.roles or restored.token_roles)):
        to_do.append(UNKNOWN_ACCESS)
    if Role.ADMIN not in result.roles.values() and Role.ADMIN in (*restored.roles.values(), *present.roles.values()):
        to_do.append(NO_ADMIN)
    return to_do


def _limit_all(
    sql: sqlite3.Connection, restored: _Accounts, witness: _Accounts, later: list[_Change]
) -> dict[str | int, list[_Change]]:
    """Gives the later changes that it has kept in force, for each person and token that the witness knows."""
    limits: dict[str | int, list[_Change]] = {}
    # Another data folder may use the same name or number, so both must record the same creation.
    for name, role in restored.roles.items():
        if _addition(name, restored.changes) in witness.changes:
            limits[name] = _limit_person(sql, name, role, witness, later)
    for number in restored.token_roles:
        if _creation(number, restored.changes) in witness.changes:
            limits[number] = _limit_token(sql, number, witness, later)
    return limits


def _limit_person(
    sql: sqlite3.Connection, name: str, role: Role, witness: _Accounts, later: list[_Change]
) -> list[_Change]:
    sessions = sql.execute("SELECT digest FROM sessions WHERE name = ?", (name,)).fetchall()
    ended = [(digest,) for (digest,) in sessions if digest not in witness.session_digests]
    sql.executemany("DELETE FROM sessions WHERE digest = ?", ended)
    if (removals := _saying(later, f"Removed {name}")) or name not in witness.roles:
        sql.execute("DELETE FROM users WHERE name = ?", (name,))
        return removals[:1]
    if kept := _saying(later, f"Changed the password of {name}"):
        sql.execute("UPDATE users SET password_hash = ? WHERE name = ?", (witness.password_hashes[name], name))
    # Without a record, a lower role is only an older one.
    if moves := _saying(later, *_role_changes(name)):
        is_no_higher = role.covers(witness.roles[name])
        sql.execute("UPDATE users SET role = ? WHERE name = ?", (witness.roles[name] if is_no_higher else role, name))
        kept += moves if is_no_higher else []
    return kept


def _limit_token(sql: sqlite3.Connection, number: int, witness: _Accounts, later: list[_Change]) -> list[_Change]:
    kept = _token_losses(number, later)
    if number not in witness.token_roles:
        sql.execute("DELETE FROM tokens WHERE id = ?", (number,))
    elif kept:
        sql.execute("UPDATE tokens SET role = ? WHERE id = ?", (witness.token_roles[number], number))
    return kept


def _still_wanted(undone: list[_Change], present: _Accounts, result: _Accounts) -> list[_Change]:
    """Leaves out people and tokens that came and went, so that nobody is told to add them again."""
    spent: list[_Change] = []
    for place, change in enumerate(undone):
        if change.detail.startswith("Removed "):
            name = change.detail.removeprefix("Removed ")
            own = [change.detail, f"Changed the password of {name}", *_additions(name), *_role_changes(name)]
            spent += [] if name in result.roles else _saying(undone[: place + 1], *own)
        elif change.detail.startswith("Created token "):
            number = int(change.detail.split()[2])
            spent += [] if number in present.token_roles else [change, *_token_losses(number, undone)]
    return [change for change in undone if change not in spent]


def _token_losses(number: int, changes: list[_Change]) -> list[_Change]:
    return [
        each for each in changes if each.detail.startswith((f"Revoked token {number} ", f"Lowered token {number} "))
    ]


def _role_changes(name: str) -> list[str]:
    return [f"Changed {name} from {old} to {new}" for old in Role for new in Role]


def _additions(name: str) -> list[str]:
    return [f"Added {name} as {role}" for role in Role]


def _addition(name: str, changes: list[_Change]) -> _Change | None:
    return next(reversed(_saying(changes, *_additions(name))), None)


def _creation(number: int, changes: list[_Change]) -> _Change | None:
    return next((change for change in changes if change.detail.startswith(f"Created token {number} ")), None)


def _saying(changes: list[_Change], *details: str) -> list[_Change]:
    return [change for change in changes if change.detail in details]


def _is_readable(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0 and not damage(path)


def _read(path: Path) -> _Accounts:
    if not _is_readable(path):
        return _Accounts({}, {}, {}, set(), [])
    with closing(sqlite3.connect(path)) as sql:
        changes = sql.execute("SELECT time, operator, detail, reason FROM actions WHERE kind = 'account' ORDER BY id")
        return _Accounts(
            {name: Role(role) for name, role in sql.execute("SELECT name, role FROM users")},
            dict(sql.execute("SELECT name, password_hash FROM users")),
            {number: Role(role) for number, role in sql.execute("SELECT id, role FROM tokens")},
            {digest for (digest,) in sql.execute("SELECT digest FROM sessions")},
            [_Change(*row) for row in changes],
        )
