"""Puts one MQTT message into the journal, or sets it aside with the cause."""

import logging
from collections.abc import Callable
from typing import NamedTuple

from controller.journal import flights, readings, set_aside, signs
from controller.journal.database import Journal
from controller.service import payloads
from controller.service.clocks import Clock
from estimators.errors import InputError
from estimators.vocabulary import INTERVAL

log = logging.getLogger(__name__)


class Delivery(NamedTuple):
    topic: str
    """The part after `curbwise/SITE/`."""
    payload: bytes
    acknowledge: Callable[[], None] = lambda: None


def store_delivery(journal: Journal, delivery: Delivery, clock: Clock) -> readings.Reading | None:
    """Gives back the reading, if that is what it was."""
    kind, _, roadway = delivery.topic.partition("/")
    now = clock.now(journal)
    bad: list[tuple[str, str]] = []
    reading = None
    try:
        if kind == "readings":
            sent = payloads.parse_reading(roadway, delivery.payload)
            clock.check(sent.time)
            if readings.store(journal, [sent], delivery.topic, now).replaced:
                log.warning("A second, different %s reading replaced the first", roadway, extra=_site(journal))
            reading = sent
        elif kind == "flights":
            updates, bad = payloads.parse_flights(delivery.payload)
            flights.store(journal, updates, now)
        else:
            time, message = payloads.parse_shown(delivery.payload)
            clock.check(time - INTERVAL)
            signs.confirm(journal, time, message, "shown topic")
    except InputError as error:
        bad = [(str(error), delivery.payload[: set_aside.MAX_CONTENT].decode(errors="backslashreplace"))]
    if bad:
        log.warning("Set aside from %r: %s", delivery.topic, bad[0][0], extra=_site(journal))
        set_aside.store(journal, (set_aside.SetAside(now, delivery.topic, *row) for row in bad))
    return reading


def _site(journal: Journal) -> dict[str, str]:
    return {"site": journal.path.parent.name}
