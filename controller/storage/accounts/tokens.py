"""API tokens. A token is shown once, and only its digest is kept."""

import hashlib
import secrets
import sqlite3
import time
from contextlib import suppress
from typing import NamedTuple

from controller.storage.accounts.database import Accounts
from controller.storage.accounts.roles import Actor, Identity, Role
from controller.storage.accounts.users import checked_name
from estimators.domain.local_time import UTC, iso
from estimators.domain.vocabulary import MINUTE, Instant
from estimators.errors import InputError

NOTE_USE_EVERY = 5 * MINUTE
TOKEN_BYTES = 18
"""So that `iris:TOKEN` fits the 32 characters of a password in IRIS."""


class Token(NamedTuple):
    id: int
    name: str
    role: Role
    created: Instant
    used: Instant | None

    def as_document(self) -> dict[str, object]:
        return self._asdict() | {"created": iso(self.created, UTC), "used": self.used and iso(self.used, UTC)}


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def digest(secret: str) -> bytes:
    """144 random bits or more cannot be guessed, so they need no slow hash."""
    return hashlib.sha256(secret.encode()).digest()


def create(accounts: Accounts, name: str, role: Role, by: Actor) -> str:
    """Several may bear one name, so that a token can be replaced before it is revoked."""
    name, secret = checked_name(name), f"cw_{secrets.token_urlsafe(TOKEN_BYTES)}"
    with accounts.transaction():
        [(number,)] = accounts.query(
            "INSERT INTO tokens (digest, name, role, created) VALUES (?, ?, ?, ?) RETURNING id",
            (digest(secret), name, role, int(time.time())),
        )
        accounts.record(by, "account", f"Created token {number} for {name} as {role}")
    return secret


def in_force(accounts: Accounts) -> list[Token]:
    rows = accounts.query("SELECT id, name, role, created, used FROM tokens ORDER BY name, id")
    return [Token(number, name, Role(role), created, used) for number, name, role, created, used in rows]


def revoke(accounts: Accounts, which: str, by: Actor) -> list[Token]:
    """`which` is one token's number, or else a name, which revokes all that bear it."""
    with accounts.transaction():
        known = in_force(accounts)
        chosen = [t for t in known if str(t.id) == which] or [t for t in known if t.name.casefold() == which.casefold()]
        if not chosen:
            raise InputError(f"No token has the name or number {which!r}.")
        for token in chosen:
            accounts.query("DELETE FROM tokens WHERE id = ?", (token.id,))
            accounts.record(by, "account", f"Revoked token {token.id} of {token.name}")
    return chosen


def holder(accounts: Accounts, secret: str, now: Instant) -> Identity | None:
    rows = accounts.query("SELECT id, name, role, used FROM tokens WHERE digest = ?", (digest(secret),))
    for number, name, role, used in rows:
        note_use(accounts, "tokens", secret, used or 0, now)
        return Identity(name, Role(role), number)
    return None


def note_use(accounts: Accounts, table: str, secret: str, used: Instant, now: Instant) -> None:
    if now - used >= NOTE_USE_EVERY:
        # A full disk must not lock people out as well.
        with suppress(sqlite3.OperationalError):
            accounts.query(f"UPDATE {table} SET used = ? WHERE digest = ?", (now, digest(secret)))
