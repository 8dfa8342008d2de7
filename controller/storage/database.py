"""How every SQLite file is opened and upgraded.

A file's format is the number of its migrations that have been applied. To change one, append a migration; a released
one is never edited. An upgrade first keeps a copy of the file, and then runs in one transaction.
"""

import logging
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Self

from estimators.errors import InputError
from estimators.support.saved import kept_copy, newer_format, replacing

log = logging.getLogger(__name__)

BUSY_SECONDS = 60
"""How long a writer waits for another, such as the service for an import."""
MAX_IDLE_LOG_BYTES = 8 * 2**20
"""A large import would otherwise leave a write-ahead log of its own size for good."""

Migration = Sequence[str | Callable[[sqlite3.Connection], None]]
"""Statements, and functions for what SQL cannot say."""


class Database:
    def __init__(self, path: Path, migrations: Sequence[Migration], label: str) -> None:
        """`label` is what an error calls it, such as "The journal"."""
        self.path = path
        path.parent.mkdir(parents=True, exist_ok=True)
        self.sql = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        try:
            self.sql.execute("PRAGMA journal_mode = WAL")
            # What is acknowledged to the broker must survive a power cut.
            self.sql.execute("PRAGMA synchronous = FULL")
            self.sql.execute("PRAGMA foreign_keys = ON")
            self.sql.execute(f"PRAGMA journal_size_limit = {MAX_IDLE_LOG_BYTES}")
            self._upgrade(migrations)
            self._check()
        except BaseException as error:
            self.sql.close()
            if isinstance(error, sqlite3.Error):
                raise InputError(f"{label} {path} cannot be opened: {error}.") from None
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.sql.close()

    def wait_at_most(self, seconds: int) -> None:
        """For another writer, from now on."""
        self.sql.execute(f"PRAGMA busy_timeout = {seconds * 1000}")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of it is stored, or none. Every write belongs in one."""
        self.sql.execute("BEGIN IMMEDIATE")
        with self.sql:
            yield

    def _check(self) -> None:
        """A subclass raises InputError here if the open file is not one that it can use."""

    def _format(self) -> int:
        return int(self.sql.execute("PRAGMA user_version").fetchone()[0])

    def _upgrade(self, migrations: Sequence[Migration]) -> None:
        latest = len(migrations)
        if self._format() == latest:
            return
        with self.transaction():
            found = self._format()  # another process may have got there first
            if found > latest:
                raise newer_format(self.path, found, latest)
            if 0 < found < latest:
                log.info("Upgrading %s to format %d. A copy is kept as %s", self.path, latest, self._keep_copy(found))
            for migration in migrations[found:]:
                for change in migration:
                    if isinstance(change, str):
                        self.sql.execute(change)
                    else:
                        change(self.sql)
            self.sql.execute(f"PRAGMA user_version = {latest}")

    def _keep_copy(self, format_: int) -> Path:
        """The caller holds the write lock, so nothing changes between the copy and the upgrade."""
        copy = kept_copy(self.path, format_)
        for abandoned in copy.parent.glob(f"{copy.name}.*.draft*"):
            abandoned.unlink()
        with replacing(copy) as draft:
            draft.touch(mode=self.path.stat().st_mode & 0o777)
            copy_database(self.path, draft)
        return copy


def copy_database(path: Path, copy: Path) -> None:
    """As of one moment. It opens its own connection, since one that is writing cannot be the source of a backup."""
    with closing(sqlite3.connect(path, timeout=BUSY_SECONDS)) as source, closing(sqlite3.connect(copy)) as target:
        source.backup(target)


def damage(database: Path) -> str:
    """What SQLite finds wrong with it, or nothing."""
    try:
        with closing(sqlite3.connect(database)) as sql:
            (verdict,) = sql.execute("PRAGMA quick_check(1)").fetchone()
    except sqlite3.Error as error:
        return str(error)
    return "" if verdict == "ok" else " ".join(verdict.split())
