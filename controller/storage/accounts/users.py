"""People, and their passwords."""

import re
import secrets
import time
import unicodedata
from functools import cache
from typing import NamedTuple

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from controller.storage.accounts.database import Accounts
from controller.storage.accounts.roles import Actor, Identity, Role
from estimators.domain.local_time import UTC, iso
from estimators.domain.vocabulary import Instant
from estimators.errors import InputError
from estimators.support.documents import did_you_mean

MIN_PASSWORD, MAX_PASSWORD = 12, 256
RESERVED_NAMES = frozenset({"auto", "failsafe", "curbwise", "configuration", "command line", "unknown"})

# Argon2id on one core and in 32 MB, so that a sign-in leaves the service its processor and its memory.
_HASHER = PasswordHasher(time_cost=3, memory_cost=32 * 1024, parallelism=1)


class User(NamedTuple):
    name: str
    role: Role
    created: Instant

    def as_document(self) -> dict[str, object]:
        return self._asdict() | {"created": iso(self.created, UTC)}


def checked_name(name: str) -> str:
    name = _normal(name).strip()
    if not re.fullmatch(r"\w[\w.@' -]{0,63}", name):
        raise InputError(f"{name[:80]!r} cannot be a name. Use up to 64 letters, digits, spaces and . @ ' - _")
    if folded(name) in RESERVED_NAMES:
        raise InputError(f"{name!r} cannot be a name, since the audit log uses it for what no person did.")
    return name


def everyone(accounts: Accounts) -> list[User]:
    rows = accounts.query("SELECT name, role, created FROM users ORDER BY name")
    return [User(name, Role(role), created) for name, role, created in rows]


def folded(name: str) -> str:
    """The same for every spelling that counts as this name."""
    return _normal(name).strip().casefold()


def find(accounts: Accounts, name: str) -> User | None:
    wanted = folded(name)
    return next((user for user in everyone(accounts) if folded(user.name) == wanted), None)


def add(accounts: Accounts, name: str, role: Role, password: str, by: Actor) -> None:
    name, password_hash = checked_name(name), _hash(password)
    with accounts.transaction():
        if taken := find(accounts, name):
            raise InputError(f"There is already a user named {taken.name!r}.")
        accounts.query("INSERT INTO users VALUES (?, ?, ?, ?)", (name, role, password_hash, int(time.time())))
        accounts.record(by, "account", f"Added {name} as {role}")


def set_password(accounts: Accounts, name: str, password: str, by: Actor) -> None:
    """Also signs them out everywhere, since the old password may be known to someone else."""
    password_hash = _hash(password)
    with accounts.transaction():
        name = _existing(accounts, name).name
        accounts.query("UPDATE users SET password_hash = ? WHERE name = ?", (password_hash, name))
        accounts.query("DELETE FROM sessions WHERE name = ?", (name,))
        accounts.record(by, "account", f"Changed the password of {name}")


def set_role(accounts: Accounts, name: str, role: Role, by: Actor) -> None:
    """No token that bears their name keeps a higher one."""
    with accounts.transaction():
        user = _existing(accounts, name)
        if role is not Role.ADMIN:
            _refuse_last_admin(accounts, user)
        accounts.query("UPDATE users SET role = ? WHERE name = ?", (role, user.name))
        for number, held in _tokens_of(accounts, user.name):
            if not role.covers(held):
                accounts.query("UPDATE tokens SET role = ? WHERE id = ?", (role, number))
                lowered = f"Lowered token {number} of {user.name} from {held} to {role}"
                accounts.record(by, "account", lowered, "Its bearer's role was lowered.")
        accounts.record(by, "account", f"Changed {user.name} from {user.role} to {role}")


def remove(accounts: Accounts, name: str, by: Actor) -> None:
    """Their sessions, and the tokens that bear their name, go with them."""
    with accounts.transaction():
        _refuse_last_admin(accounts, user := _existing(accounts, name))
        name = user.name
        accounts.query("DELETE FROM users WHERE name = ?", (name,))
        for number, _ in _tokens_of(accounts, name):
            accounts.query("DELETE FROM tokens WHERE id = ?", (number,))
            accounts.record(by, "account", f"Revoked token {number} of {name}", "Its bearer was removed.")
        accounts.record(by, "account", f"Removed {name}")


def verify(accounts: Accounts, name: str, password: str) -> Identity | None:
    """Takes as long for an unknown name as for a wrong password."""
    user = find(accounts, name)
    stored = accounts.query("SELECT password_hash FROM users WHERE name = ?", (user and user.name,))
    try:
        _HASHER.verify(stored[0][0] if stored else _nobodys_hash(), _normal(password))
    except VerificationError:
        return None
    return Identity(user.name, user.role) if user else None


def _refuse_last_admin(accounts: Accounts, user: User) -> None:
    if [each for each in everyone(accounts) if each.role is Role.ADMIN] == [user]:
        raise InputError(f"{user.name} is the last admin. Make someone else an admin first.")


def _tokens_of(accounts: Accounts, name: str) -> list[tuple[int, Role]]:
    rows = accounts.query("SELECT id, name, role FROM tokens")
    return [(number, Role(role)) for number, bearer, role in rows if folded(bearer) == folded(name)]


def _existing(accounts: Accounts, name: str) -> User:
    if user := find(accounts, name):
        return user
    raise InputError(f"There is no user {name!r}.{did_you_mean(name, (user.name for user in everyone(accounts)))}")


def _hash(password: str) -> str:
    if not MIN_PASSWORD <= len(password) <= MAX_PASSWORD:
        raise InputError(f"A password needs {MIN_PASSWORD} to {MAX_PASSWORD} characters. A few words will do.")
    return _HASHER.hash(_normal(password))


@cache
def _nobodys_hash() -> str:
    return _HASHER.hash(secrets.token_bytes())


def _normal(text: str) -> str:
    # Keyboards differ in how they spell an accented letter.
    return unicodedata.normalize("NFKC", text)
