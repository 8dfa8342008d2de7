"""A site's own thread, so that one site's trouble never holds up another."""

import logging
import queue
import sqlite3
import threading
import time
from contextlib import suppress

from controller.core.alarms import AlarmKind, Part
from controller.service.alarms import Alarms
from controller.service.feed_watch import FeedWatch
from controller.service.flight_watch import FlightWatch
from controller.service.intake import Delivery
from controller.service.runner import SiteRunner
from controller.service.site_watch import SiteWatch
from controller.storage.spool import Spool, Spooled

log = logging.getLogger(__name__)

TICK_SECONDS = 0.5
RETRY_SECONDS = 1.0
LANE_SECONDS = 0.5
"""How long a reading that may be only one lane waits for the other."""
BATCH = 200
"""Messages per commit: enough to drain a backlog quickly, few enough that an operator does not wait."""


def fill_batch(batch: list[Delivery], inbox: queue.SimpleQueue[Delivery], wait_seconds: float) -> None:
    """Adds what the inbox holds, and waits only while the batch is empty."""
    with suppress(queue.Empty):
        while len(batch) < BATCH:
            batch.append(inbox.get(timeout=0 if batch else wait_seconds))


class SiteLoop:
    def __init__(self, name: str, runner: SiteRunner | None, spool: Spool, alarms: Alarms) -> None:
        """With no runner, because the journal cannot be opened, the site's messages are only spooled."""
        self.name, self._runner, self._spool, self._alarms = name, runner, spool, alarms
        self._watch = SiteWatch(runner, alarms) if runner else None
        self._feed_watches = (FeedWatch(runner, alarms), FlightWatch(runner, alarms)) if runner else ()
        self.inbox: queue.SimpleQueue[Delivery] = queue.SimpleQueue()
        self.republish = threading.Event()
        """Set it to have the decision in force published again."""
        self.heartbeat = time.monotonic()
        """When the loop last came round."""
        self._batch: list[Delivery] = []

    def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            self.heartbeat = time.monotonic()
            fill_batch(self._batch, self.inbox, 0 if self._runner and self._has_spooled() else TICK_SECONDS)
            try:
                if self._runner and self._watch:
                    self._serve(self._runner, self._watch)
                else:
                    self._spool_batch()
            except Exception as error:
                # Meanwhile the sign expires by itself.
                log.debug("The step failed", exc_info=True, extra={"site": self.name})
                self._alarms.raise_(self.name, AlarmKind.JOURNAL_FAILING, f"Nothing can be stored: {error}")
                with suppress(sqlite3.Error):  # as on a full disk: then the broker keeps them, unacknowledged
                    self._spool_batch()
                stop.wait(RETRY_SECONDS)

    def _serve(self, runner: SiteRunner, watch: SiteWatch) -> None:
        watch.take_up_model()
        if self.republish.is_set():
            self.republish.clear()
            runner.republish()
        if self._has_spooled():  # what came first is stored first
            held = self._spool.oldest(self.name, BATCH)
            runner.receive([Delivery(**message._asdict()) for message in held])
            self._spool.release(self.name, len(held))
        elif self._batch:
            self._await_lanes(runner)
            runner.receive(self._batch)
            self._acknowledge()
        runner.tick()
        watch.report()
        for feed_watch in self._feed_watches:
            feed_watch.report()
        self._alarms.clear(self.name, Part.JOURNAL)

    def _await_lanes(self, runner: SiteRunner) -> None:
        """Lanes that are stored in one commit are seen for what they are before any decision gets out."""
        with runner.borrow_journal():
            awaited = len(self._batch) < BATCH and any(map(runner.intake.awaits_lane, self._batch))
        if awaited:
            time.sleep(LANE_SECONDS)
            fill_batch(self._batch, self.inbox, 0)

    def _has_spooled(self) -> bool:
        return bool(self._spool.counts.get(self.name))

    def _spool_batch(self) -> None:
        while self._batch:
            self._spool.add(self.name, [Spooled(d.topic, d.payload, d.retained, d.receipt) for d in self._batch])
            self._acknowledge()
            fill_batch(self._batch, self.inbox, 0)

    def _acknowledge(self) -> None:
        batch, self._batch = self._batch, []
        for delivery in batch:
            delivery.acknowledge()
