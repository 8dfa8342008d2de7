"""A site's own thread, so that one site's trouble never holds up another."""

import logging
import queue
import threading
from contextlib import suppress

from controller.service.alarms import Alarms
from controller.service.intake import Delivery
from controller.service.runner import SiteRunner
from estimators.errors import InputError

log = logging.getLogger(__name__)

TICK_SECONDS = 0.25
RETRY_SECONDS = 1.0
BATCH = 200
"""Messages per commit: enough to drain a backlog quickly, few enough that an operator does not wait."""


class SiteLoop:
    def __init__(self, runner: SiteRunner, alarms: Alarms) -> None:
        self.runner = runner
        self.inbox: queue.SimpleQueue[Delivery] = queue.SimpleQueue()
        self._alarms = alarms
        self._model_stamp: tuple[int, int] | None = None
        self._watch_model()

    def run(self, stop: threading.Event) -> None:
        name = self.runner.site.name
        batch: list[Delivery] = []
        while not stop.is_set():
            batch = batch or self._take()
            try:
                self._watch_model()
                if batch:
                    self.runner.receive(batch)
                    for delivery in batch:
                        delivery.acknowledge()
                    batch = []
                self.runner.tick()
                self._alarms.clear(name, "journal")
            except Exception as error:
                # The batch stays unacknowledged and is tried again. Meanwhile the sign expires by itself.
                log.debug("The step failed", exc_info=True, extra={"site": name})
                self._alarms.raise_(name, "journal", "journal_failing", f"Nothing can be stored: {error}")
                stop.wait(RETRY_SECONDS)

    def _take(self) -> list[Delivery]:
        batch = []
        with suppress(queue.Empty):
            batch.append(self.inbox.get(timeout=TICK_SECONDS))
            while len(batch) < BATCH:
                batch.append(self.inbox.get_nowait())
        return batch

    def _watch_model(self) -> None:
        """Takes up a new model file, whoever fitted it. A damaged one leaves the last good one in use."""
        site = self.runner.site
        try:
            status = site.model_path.stat()
        except FileNotFoundError:
            return
        if self._model_stamp != (stamp := (status.st_ino, status.st_mtime_ns)):
            self._model_stamp = stamp
            try:
                self.runner.use_model(site.load_model())
                self._alarms.clear(site.name, "model")
            except InputError as error:
                self._alarms.raise_(site.name, "model", "model_damaged", str(error))
