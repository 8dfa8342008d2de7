"""Keeps the messages that no site takes: those that the broker had queued before a site was renamed or removed."""

import logging
import queue
import re
import sqlite3
import threading
from collections.abc import Collection

from controller.core.alarms import AlarmKind, Part
from controller.service.alarms import Alarms
from controller.service.intake import Delivery
from controller.service.site_loop import RETRY_SECONDS, TICK_SECONDS, fill_batch
from controller.storage.spool import OTHER_TOPICS, Spool, Spooled

log = logging.getLogger(__name__)

SUBJECT = "unclaimed"


def former_site(topic: str) -> tuple[str, str]:
    """The site that a topic names, and the rest of it."""
    named = re.fullmatch(r"curbwise/([^/]+)/(readings/[^/]+|flights|shown)", topic)
    return (named[1], named[2]) if named else (OTHER_TOPICS, topic)


class Unclaimed:
    def __init__(self, sites: Collection[str], spool: Spool, alarms: Alarms) -> None:
        self._sites, self._spool, self._alarms = sites, spool, alarms
        self.inbox: queue.SimpleQueue[Delivery] = queue.SimpleQueue()

    def run(self, stop: threading.Event) -> None:
        batch: list[Delivery] = []
        while not stop.is_set():
            self._report()
            fill_batch(batch, self.inbox, TICK_SECONDS)
            try:
                self._keep(batch)
                batch = []
            except sqlite3.Error:  # as on a full disk: then the broker keeps them, unacknowledged
                log.debug("Unclaimed messages were not kept", exc_info=True)
                stop.wait(RETRY_SECONDS)

    def _keep(self, batch: list[Delivery]) -> None:
        by_site: dict[str, list[Spooled]] = {}
        for delivery in batch:
            site, topic = former_site(delivery.topic)
            by_site.setdefault(site, []).append(Spooled(topic, delivery.payload, delivery.retained, delivery.receipt))
        for site, messages in by_site.items():
            self._spool.add(site, messages)
        for delivery in batch:
            delivery.acknowledge()

    def _report(self) -> None:
        counts = self._spool.counts.copy()
        if held := [f"{count:,} for {name!r}" for name, count in counts.items() if count and name not in self._sites]:
            detail = f"Messages are kept that no site takes: {', '.join(held)}. See `curbwise held --help`."
            self._alarms.raise_(None, AlarmKind.MESSAGES_UNCLAIMED, detail, SUBJECT)
        else:
            self._alarms.clear(None, Part.JOURNAL, SUBJECT)
