"""Puts one MQTT message into the journal, or sets it aside with the cause."""

import logging
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from paho.mqtt.client import topic_matches_sub

from controller.config.site import SiteSettings
from controller.service import flight_feed, payloads
from controller.service.clocks import Clock
from controller.service.detector_clocks import DetectorClocks
from controller.service.feeds import plain_topic
from controller.service.feeds.intake import PREFIX, FeedIntake
from controller.service.receipts import NO_RECEIPT
from controller.storage.journal import readings, set_aside, signs, step_readings
from controller.storage.journal.database import Journal
from controller.storage.journal.shown_topic import SHOWN_TOPIC
from estimators.detectors.congestion import Curves
from estimators.domain.vocabulary import INTERVAL, ROADWAYS, Instant, Roadway
from estimators.errors import InputError

log = logging.getLogger(__name__)


class Delivery(NamedTuple):
    topic: str
    """The part after `curbwise/SITE/`."""
    payload: bytes
    retained: bool = False
    """The broker's kept copy, which comes again at each connection and may be older than what is stored."""
    acknowledge: Callable[[], None] = lambda: None
    receipt: int = NO_RECEIPT


class Effect(NamedTuple):
    """What a message, or a feed's finished interval, did to the journal."""

    reading: readings.Reading | None = None
    set_aside: int = 0
    withdrawn: Sequence[Instant] = ()
    """The starts of readings that have turned out to be wrong, and are no longer stored."""


class Intake:
    def __init__(self, journal: Journal, clock: Clock, settings: SiteSettings) -> None:
        self._journal, self._clock, self._step = journal, clock, journal.step
        self._flights = settings.flights
        self._where = {"site": journal.site_name}
        self.detector_clocks = DetectorClocks(journal, clock.is_real)
        self.feeds = FeedIntake(journal, clock, settings, self._step)
        self._fed_topics = {
            f"readings/{roadway}"
            for roadway in ROADWAYS
            for feed in settings.feeds_of(roadway)
            if feed.topic
            and feed.topic.startswith("curbwise/")
            and topic_matches_sub(feed.topic, f"curbwise/{journal.site_name}/readings/{roadway}")
        }

    def store(self, delivery: Delivery) -> Effect:
        if delivery.topic in self._fed_topics:  # the feed gets its own copy
            return Effect()
        kind, _, rest = delivery.topic.partition("/")
        now = self._clock.now(self._journal)
        bad: list[tuple[str, str]] = []
        reading, withdrawn = None, list[Instant]()
        try:
            if kind == "readings":
                finding, withdrawn = self._check_for_parts(rest, delivery.payload, now)
                if finding:
                    self.detector_clocks.forget(Roadway(rest))  # the first parts passed for a wrong clock
                    raise InputError(f"this topic's messages {finding}, so it needs a feed")
                sent, skew = payloads.parse_reading(rest, delivery.payload, self._step)
                reading = self._store_reading(sent, delivery, now, skew)
            elif kind == PREFIX:
                key, _, source = rest.partition("/")
                causes = self.feeds.store(key, source, delivery.payload, delivery.retained, delivery.receipt, now)
                bad, delivery = [(cause, _as_text(delivery)) for cause in causes], delivery._replace(topic=source)
            elif kind == flight_feed.TOPIC:
                delivery = delivery._replace(topic=rest.partition("/")[2] or kind)
                bad = flight_feed.store(self._journal, self._flights, rest, delivery.payload, delivery.retained, now)
            else:
                time, message = payloads.parse_shown(delivery.payload)
                self._clock.check(time)
                signs.confirm(self._journal, time, message, SHOWN_TOPIC)
        except InputError as error:
            bad = [(str(error), _as_text(delivery))]
        except sqlite3.Error:
            raise
        except Exception as error:  # tried again it would fail again, and hold up every later message for good
            log.exception("A message could not be read", extra=self._where)
            bad = [(f"curbwise failed on it: {error!r}", _as_text(delivery))]
        return Effect(reading, self._set_aside(delivery.topic, bad, now), withdrawn)

    def combine_feeds(self, now: Instant) -> Iterator[Effect]:
        """Stores the reading of each interval that is due, one at a time, under the same checks as any other."""
        for roadway, start, (reading, _, left_out), had_reading in self.feeds.close_due(now):
            origin, bad = f"{PREFIX}/{roadway}", list(left_out)
            withdrawn = [start] if had_reading and not reading else []
            if withdrawn:
                step_readings.remove(self._journal, [(start, roadway)], self._step)
            try:
                reading = reading and self._store_reading(reading, Delivery(origin, b""), now)
            except InputError as error:
                bad.append((str(error), repr(reading)))
                reading = None
            yield Effect(reading, self._set_aside(origin, bad, now), withdrawn)

    def may_be_one_lane(self, end: Instant, curves: Curves | None) -> tuple[Roadway, ...]:
        """The roadways whose reading up to `end` may be one of two lanes, and no correction."""
        return tuple(
            roadway
            for roadway, curve in zip(ROADWAYS, curves or (), strict=False)
            if plain_topic.may_be_one_lane(self._journal, roadway, end - self._step, curve.capacity)
        )

    def awaits_lane(self, delivery: Delivery) -> bool:
        """Whether another lane's message may be just behind this one. At a shorter step, one count weighs little."""
        kind, _, roadway = delivery.topic.partition("/")
        if not self._clock.is_real or self._step < INTERVAL or kind != "readings" or roadway not in ROADWAYS:
            return False
        return delivery.topic not in self._fed_topics and plain_topic.may_be_first_lane(
            self._journal, Roadway(roadway), delivery.payload, self._clock.now(self._journal)
        )

    def _check_for_parts(self, roadway: str, payload: bytes, now: Instant) -> tuple[str, list[Instant]]:
        if roadway not in ROADWAYS:
            return "", []
        return plain_topic.hear(self._journal, Roadway(roadway), payload, self._step, now, self._clock.is_real)

    def _set_aside(self, origin: str, bad: Sequence[tuple[str, str]], now: Instant) -> int:
        if bad:
            log.warning("Set aside from %r: %s", origin[:100], bad[0][0], extra=self._where)
            set_aside.store(self._journal, (set_aside.SetAside(now, origin, *row) for row in bad))
        return len(bad)

    def _store_reading(
        self, reading: readings.Reading, delivery: Delivery, now: Instant, skew: int = 0
    ) -> readings.Reading | None:
        if delivery.retained and readings.at(self._journal, reading.time, reading.roadway, self._step):
            return None
        self.detector_clocks.check(reading, now, skew)
        if step_readings.store(self._journal, [reading], delivery.topic, now, self._step).replaced:
            log.warning("A second, different %s reading replaced the first", reading.roadway, extra=self._where)
        return reading


def _as_text(delivery: Delivery) -> str:
    return delivery.payload[: set_aside.MAX_CONTENT].decode(errors="backslashreplace")
