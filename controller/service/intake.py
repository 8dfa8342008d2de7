"""Puts one MQTT message into the journal, or sets it aside with the cause."""

import logging
from collections.abc import Callable
from typing import NamedTuple

from controller.journal import flights, readings, set_aside, signs
from controller.journal.database import Journal
from controller.service import payloads
from controller.service.clocks import Clock
from controller.service.detector_clocks import DetectorClocks
from estimators.errors import InputError
from estimators.vocabulary import INTERVAL, Instant

log = logging.getLogger(__name__)


class Delivery(NamedTuple):
    topic: str
    """The part after `curbwise/SITE/`."""
    payload: bytes
    acknowledge: Callable[[], None] = lambda: None


class Intake:
    def __init__(self, journal: Journal, clock: Clock) -> None:
        self._journal, self._clock = journal, clock
        self._where = {"site": journal.path.parent.name}
        self.detector_clocks = DetectorClocks(journal)

    def store(self, delivery: Delivery) -> tuple[readings.Reading | None, int]:
        """Gives back the reading, if that is what it was, and how many things were set aside."""
        kind, _, roadway = delivery.topic.partition("/")
        now = self._clock.now(self._journal)
        bad: list[tuple[str, str]] = []
        reading = None
        try:
            if kind == "readings":
                reading = self._store_reading(payloads.parse_reading(roadway, delivery.payload), delivery.topic, now)
            elif kind == "flights":
                updates, bad = payloads.parse_flights(delivery.payload)
                flights.store(self._journal, updates, now)
            else:
                time, message = payloads.parse_shown(delivery.payload)
                self._clock.check(time - INTERVAL)
                signs.confirm(self._journal, time, message, signs.SHOWN_TOPIC)
        except InputError as error:
            bad = [(str(error), delivery.payload[: set_aside.MAX_CONTENT].decode(errors="backslashreplace"))]
        if bad:
            log.warning("Set aside from %r: %s", delivery.topic[:100], bad[0][0], extra=self._where)
            set_aside.store(self._journal, (set_aside.SetAside(now, delivery.topic, *row) for row in bad))
        return reading, len(bad)

    def _store_reading(self, reading: readings.Reading, topic: str, now: Instant) -> readings.Reading:
        if self._clock.is_real:
            self.detector_clocks.check(reading, now)
        if readings.store(self._journal, [reading], topic, now).replaced:
            log.warning("A second, different %s reading replaced the first", reading.roadway, extra=self._where)
        return reading
