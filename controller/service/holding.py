"""Keeps a site's messages on disk while its journal cannot take them.

A broker stops sending once too many messages are unacknowledged, so one broken journal would otherwise
starve every other site.
"""

import sqlite3
import threading
from collections.abc import Sequence
from pathlib import Path

from controller.service.intake import Delivery
from estimators.errors import InputError

FORMAT = 1


class Holding:
    """Safe to use from any thread."""

    def __init__(self, data_folder: Path) -> None:
        path = data_folder / "held.sqlite"
        self._lock = threading.Lock()
        try:
            self._sql = sqlite3.connect(path, check_same_thread=False)
            self._sql.execute("PRAGMA synchronous = FULL")
            (found,) = self._sql.execute("PRAGMA user_version").fetchone()
            if found > FORMAT:
                raise InputError(f"{path} has format {found}, from a newer curbwise. Upgrade this one.")
            if not found:
                self._sql.executescript(
                    f"""BEGIN; CREATE TABLE held (
                            id INTEGER PRIMARY KEY, site TEXT, topic TEXT, payload BLOB, retained INTEGER);
                        CREATE INDEX held_by_site ON held (site); PRAGMA user_version = {FORMAT}; COMMIT"""
                )
            self.counts: dict[str, int] = dict(self._sql.execute("SELECT site, count(*) FROM held GROUP BY site"))
        except sqlite3.Error as error:
            raise InputError(f"{path} cannot be opened: {error}.") from None

    def hold(self, site: str, deliveries: Sequence[Delivery]) -> None:
        rows = [(site, delivery.topic, delivery.payload, delivery.retained) for delivery in deliveries]
        with self._lock:
            with self._sql:
                self._sql.executemany("INSERT INTO held (site, topic, payload, retained) VALUES (?, ?, ?, ?)", rows)
            self.counts[site] = self.counts.get(site, 0) + len(rows)

    def oldest(self, site: str, limit: int) -> list[Delivery]:
        with self._lock:
            query = "SELECT topic, payload, retained FROM held WHERE site = ? ORDER BY id LIMIT ?"
            rows = self._sql.execute(query, (site, limit))
            return [Delivery(topic, payload, bool(retained)) for topic, payload, retained in rows]

    def release(self, site: str, count: int) -> None:
        """Forgets the oldest, now that the journal has them."""
        with self._lock:
            with self._sql:
                oldest = "SELECT id FROM held WHERE site = ? ORDER BY id LIMIT ?"
                self._sql.execute(f"DELETE FROM held WHERE id IN ({oldest})", (site, count))
            self.counts[site] -= count

    def close(self) -> None:
        with self._lock:
            self._sql.close()
