"""held.sqlite, which keeps a site's messages while its journal cannot take them.

A broker stops sending once too many messages are unacknowledged, so one broken journal would otherwise
starve every other site.
"""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from controller.storage.database import Database

SPOOL_NAME = "held.sqlite"
OTHER_TOPICS = "_other"
"""The name for messages from outside `curbwise/SITE/` that no feed takes. No site can have it."""
MIGRATIONS = (
    (
        "CREATE TABLE held (id INTEGER PRIMARY KEY, site TEXT, topic TEXT, payload BLOB, retained INTEGER)",
        "CREATE INDEX held_by_site ON held (site)",
    ),
    ("ALTER TABLE held ADD COLUMN receipt INTEGER NOT NULL DEFAULT 0",),
)


class Spooled(NamedTuple):
    topic: str
    payload: bytes
    retained: bool
    receipt: int


class Spool(Database):
    """Safe to use from any thread."""

    def __init__(self, data_folder: Path) -> None:
        self._lock = threading.Lock()
        super().__init__(data_folder / SPOOL_NAME, MIGRATIONS, "The spool")

    def _check(self) -> None:
        self.counts: dict[str, int] = dict(self.sql.execute("SELECT site, count(*) FROM held GROUP BY site"))

    def add(self, site: str, messages: Sequence[Spooled]) -> None:
        rows = [(site, *message) for message in messages]
        with self._lock:
            with self.transaction():
                query = "INSERT INTO held (site, topic, payload, retained, receipt) VALUES (?, ?, ?, ?, ?)"
                self.sql.executemany(query, rows)
            self.counts[site] = self.counts.get(site, 0) + len(rows)

    def oldest(self, site: str, limit: int) -> list[Spooled]:
        with self._lock:
            query = "SELECT topic, payload, retained, receipt FROM held WHERE site = ? ORDER BY id LIMIT ?"
            rows = self.sql.execute(query, (site, limit))
            return [Spooled(topic, payload, bool(retained), receipt) for topic, payload, retained, receipt in rows]

    def release(self, site: str, count: int) -> None:
        """Forgets the oldest, now that the journal has them."""
        with self._lock:
            with self.transaction():
                oldest = "SELECT id FROM held WHERE site = ? ORDER BY id LIMIT ?"
                self.sql.execute(f"DELETE FROM held WHERE id IN ({oldest})", (site, count))
            self.counts[site] -= count

    def move(self, name: str, site: str) -> None:
        with self._lock:
            with self.transaction():
                self.sql.execute("UPDATE held SET site = ? WHERE site = ?", (site, name))
            self._check()

    def close(self) -> None:
        with self._lock:
            super().close()
