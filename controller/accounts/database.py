"""accounts.sqlite, which only its owner can read. Its format is the number of MIGRATIONS applied."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from estimators.errors import InputError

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
)


class Accounts:
    """Safe to use from any thread, and from the command line while the service runs."""

    def __init__(self, data_folder: Path) -> None:
        self.path = data_folder / "accounts.sqlite"
        data_folder.mkdir(parents=True, exist_ok=True)
        # SQLite gives its side files the same permissions.
        self.path.touch(mode=0o600)
        self._lock = threading.RLock()
        self._sql = sqlite3.connect(self.path, isolation_level=None, check_same_thread=False)
        try:
            self.query("PRAGMA journal_mode = WAL")
            self.query("PRAGMA foreign_keys = ON")
            self._migrate()
        except (sqlite3.Error, InputError) as error:
            self.close()
            raise InputError(f"The accounts in {self.path} cannot be opened: {error}.") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._sql.close()

    def query(self, statement: str, values: Sequence[object] | Mapping[str, object] = ()) -> list[Any]:
        with self._lock:
            return self._sql.execute(statement, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock, self._sql:
            self.query("BEGIN IMMEDIATE")
            yield

    def record(self, operator: str, kind: str, detail: str, reason: str = "") -> None:
        """Adds to the audit log what concerns no single site's sign."""
        self.query(
            "INSERT INTO actions (time, operator, kind, detail, reason) VALUES (?, ?, ?, ?, ?)",
            (int(time.time()), operator, kind, detail, reason),
        )

    def _format(self) -> int:
        return int(self.query("PRAGMA user_version")[0][0])

    def _migrate(self) -> None:
        if self._format() > len(MIGRATIONS):
            raise InputError("they were written by a newer curbwise, so upgrade this one")
        if self._format() < len(MIGRATIONS):
            with self.transaction():
                for statements in MIGRATIONS[self._format() :]:
                    for statement in statements:
                        self.query(statement)
                self.query(f"PRAGMA user_version = {len(MIGRATIONS)}")
