"""Finds out whether the broker dropped any of the service's queue, which a broker does not say.

Markers go through the queue on one topic, and so keep their order. The oldest is sent after an orderly stop, the newest
just before the service connects, and a last one once it is connected. If one comes without those before it, the queue
was full. After a crash or a lost link there is no oldest marker, so the queued readings are searched for a hole.
"""

import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise

import paho.mqtt.client as mqtt

from controller.adapters.mqtt.client import PROBE_TOPIC, BlockingConnection, new_probe
from controller.adapters.mqtt.session import SessionKeeper
from controller.config.mqtt import MqttSettings
from controller.storage.journal import readings
from estimators.domain.vocabulary import LATEST, Instant
from estimators.errors import InputError

ECHO_SECONDS = 1.0
REPEAT_SECONDS = 5
"""The last marker is dropped too, until the queue has room."""


def send_marker(settings: MqttSettings) -> bytes | None:
    """None unless its echo shows that the access list let it through. Raises OSError if the broker is away."""
    marker = new_probe()
    with BlockingConnection(settings) as broker:
        if not broker.is_accepted or broker.subscribe([PROBE_TOPIC]):
            return None
        broker.client.publish(PROBE_TOPIC, marker, qos=1)
        return marker if broker.wait_for(lambda: marker in broker.received, ECHO_SECONDS) else None


class Backlog:
    """What was queued before one connection."""

    def __init__(self, session: SessionKeeper) -> None:
        self._session = session
        self._away = session.connected_until, int(time.time())
        self._oldest, self._last = session.oldest_marker, new_probe()
        self._newest: bytes | None = None
        """For as long as it is awaited."""
        self._repeat_at = 0.0
        self._stored_until: dict[str, Instant] = {}
        """For each site that is still to be searched, where its readings ended before the connection."""
        self._unstored: set[object] = set()
        self._has_messages = False

    def mark(self, settings: MqttSettings) -> None:
        """Raises OSError if the broker cannot be reached."""
        self._newest = send_marker(settings)
        for name, runner in self._session.runners.items() if self._newest and not self._oldest else ():
            with suppress(sqlite3.Error, InputError, OSError), runner.site.open_journal() as journal:
                if period := readings.period(journal, journal.step):
                    self._stored_until[name] = period[1]

    def forget(self) -> None:
        self._newest, self._stored_until = None, {}

    def follow(self, acknowledge: Callable[[], None]) -> Callable[[], None]:
        """Gives what to call in its place once a message is stored."""
        if not (self._newest and self._stored_until):
            return acknowledge
        self._has_messages = True
        self._unstored.add(acknowledge)

        def note_stored() -> None:
            self._unstored.discard(acknowledge)
            acknowledge()

        return note_stored

    def tick(self, client: mqtt.Client) -> None:
        if self._newest and time.monotonic() >= self._repeat_at:
            self._repeat_at = time.monotonic() + REPEAT_SECONDS
            client.publish(PROBE_TOPIC, self._last, qos=1)
        if self._has_messages and not (self._newest or self._unstored):
            sites, self._stored_until = self._stored_until, {}
            for name, since in sites.items():
                self._search(name, since)

    def hear(self, payload: bytes) -> None:
        if payload == self._oldest:
            self._oldest = None
        elif self._newest and payload in (self._newest, self._last):
            if self._oldest or payload == self._last:
                self._stored_until = {}
                self._session.report_overflow(*self._away)
            self._newest = None

    def _search(self, name: str, since: Instant) -> None:
        """A broker drops both roadways' messages alike, so a gap in only one is a detector's."""
        site = self._session.runners[name].site
        step = site.step_seconds
        # A journal that fails has an alarm of its own.
        with suppress(sqlite3.Error, InputError, OSError), site.open_journal() as journal:
            times = [since - step, *(reading.time for reading in readings.between(journal, since, LATEST, step))]
            if holes := [(before + step, after) for before, after in pairwise(times) if after - before > step]:
                self._session.report_hole(name, *max(holes, key=lambda hole: hole[1] - hole[0]))
