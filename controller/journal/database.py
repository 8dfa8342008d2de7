"""A connection to one site's journal."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from zoneinfo import ZoneInfo

from controller.journal.schema import MIGRATIONS
from estimators.errors import InputError
from estimators.vocabulary import SpeedUnit

BUSY_SECONDS = 60
"""How long a writer waits for another, such as the service for an import."""


@dataclass(frozen=True)
class Stored:
    """What storing some rows did."""

    new: int
    unchanged: int
    replaced: int


class Journal:
    """One thread at a time may use it; other threads and processes open their own."""

    def __init__(self, path: Path, zone: ZoneInfo, speed_unit: SpeedUnit) -> None:
        self.path, self.zone, self.speed_unit = path, zone, speed_unit
        path.parent.mkdir(parents=True, exist_ok=True)
        self.sql = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        try:
            self.sql.execute("PRAGMA journal_mode = WAL")
            # What is acknowledged to the broker must survive a power cut.
            self.sql.execute("PRAGMA synchronous = FULL")
            # A large import would otherwise leave a write-ahead log of its own size for good.
            self.sql.execute(f"PRAGMA journal_size_limit = {8 * 2**20}")
            self._migrate()
            self._check_unit()
        except sqlite3.Error as error:
            self.close()
            raise InputError(f"The journal {path} cannot be opened: {error}.") from None
        except InputError:
            self.close()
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

    def recall(self, key: str) -> str | None:
        row = self.sql.execute("SELECT value FROM memory WHERE key = ?", (key,)).fetchone()
        return str(row[0]) if row else None

    def remember(self, key: str, value: str) -> None:
        self.sql.execute("REPLACE INTO memory VALUES (?, ?)", (key, value))

    def _format(self) -> int:
        return int(self.sql.execute("PRAGMA user_version").fetchone()[0])

    def _migrate(self) -> None:
        if self._format() > len(MIGRATIONS):
            raise InputError(f"{self.path} has format {self._format()}, from a newer curbwise. Upgrade this one.")
        if self._format() < len(MIGRATIONS):
            with self.transaction():
                for statements in MIGRATIONS[self._format() :]:
                    for statement in statements:
                        self.sql.execute(statement)
                self.sql.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _check_unit(self) -> None:
        stored = self.recall("speed_unit")
        if stored == self.speed_unit:
            return
        if self.sql.execute("SELECT 1 FROM readings LIMIT 1").fetchone():
            raise InputError(
                f"{self.path} holds speeds in {stored}, but the site's speed_unit is {self.speed_unit}. "
                "Set it back, or export the readings and import them into a new site with --speed-unit."
            )
        self.remember("speed_unit", self.speed_unit)
