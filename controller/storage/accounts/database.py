"""accounts.sqlite, which only its owner can read."""

import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from controller.storage.accounts.roles import Actor
from controller.storage.database import Database

ACCOUNTS_NAME = "accounts.sqlite"
MIGRATIONS = (
    (
        """CREATE TABLE users (
            name TEXT PRIMARY KEY COLLATE NOCASE, role TEXT NOT NULL, password_hash TEXT NOT NULL,
            created INTEGER NOT NULL)""",
        """CREATE TABLE tokens (
            id INTEGER PRIMARY KEY AUTOINCREMENT, digest BLOB NOT NULL UNIQUE, name TEXT NOT NULL COLLATE NOCASE,
            role TEXT NOT NULL, created INTEGER NOT NULL, used INTEGER)""",
        """CREATE TABLE sessions (
            digest BLOB PRIMARY KEY, name TEXT NOT NULL COLLATE NOCASE REFERENCES users ON DELETE CASCADE,
            created INTEGER NOT NULL, used INTEGER NOT NULL)""",
        """CREATE TABLE links (
            digest BLOB PRIMARY KEY, name TEXT NOT NULL COLLATE NOCASE REFERENCES users ON DELETE CASCADE)""",
        # Shaped like a journal's `actions`, so that the audit log reads both alike.
        """CREATE TABLE actions (
            id INTEGER PRIMARY KEY, time INTEGER NOT NULL, operator TEXT NOT NULL, kind TEXT NOT NULL,
            detail TEXT NOT NULL, reason TEXT NOT NULL)""",
        "CREATE INDEX actions_by_time ON actions (time)",
    ),
    ("ALTER TABLE actions ADD COLUMN via TEXT NOT NULL DEFAULT ''",),
)


class Accounts(Database):
    """Safe to use from any thread, and from the command line while the service runs."""

    def __init__(self, data_folder: Path) -> None:
        path, self._lock = data_folder / ACCOUNTS_NAME, threading.RLock()
        data_folder.mkdir(parents=True, exist_ok=True)
        # SQLite gives its side files the same permissions.
        path.touch(mode=0o600)
        super().__init__(path, MIGRATIONS, "The accounts in")

    def close(self) -> None:
        with self._lock:
            super().close()

    def query(self, statement: str, values: Sequence[object] | Mapping[str, object] = ()) -> list[Any]:
        with self._lock:
            return self.sql.execute(statement, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock, super().transaction():
            yield

    def record(self, by: Actor, kind: str, detail: str, reason: str = "") -> None:
        """Adds to the audit log what concerns no single site's sign."""
        operator, via = (by, "") if isinstance(by, str) else (by.name, by.via)
        self.query(
            "INSERT INTO actions (time, operator, kind, detail, reason, via) VALUES (?, ?, ?, ?, ?, ?)",
            (int(time.time()), operator, kind, detail, reason, via),
        )
