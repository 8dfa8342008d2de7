"""Finds out whether the broker's queue for the service was full, which a broker does not say.

Just before the service connects, a marker is sent to the end of its queue. Once it is connected, it sends itself
another. Messages on one topic keep their order, so if the second comes without the first, the broker was dropping
new messages. This cannot see a broker that drops its oldest.
"""

import time
from collections.abc import Callable

import paho.mqtt.client as mqtt

from controller.adapters.mqtt.client import PROBE_TOPIC, BlockingConnection, new_probe
from controller.config.mqtt import MqttSettings

ECHO_SECONDS = 1.0
REPEAT_SECONDS = 5
"""The second marker is dropped too, until the queue has room."""


class Backlog:
    def __init__(self, on_overflow: Callable[[], None]) -> None:
        self._on_overflow = on_overflow
        self._first, self._second = new_probe(), new_probe()
        self._is_awaited = False
        self._repeat_at = 0.0

    def mark(self, settings: MqttSettings) -> None:
        """Raises OSError if the broker cannot be reached."""
        with BlockingConnection(settings) as broker:
            if broker.is_accepted and not broker.subscribe([PROBE_TOPIC]):
                broker.client.publish(PROBE_TOPIC, self._first, qos=1)
                # Only its echo shows that the access list let it through.
                self._is_awaited = broker.wait_for(lambda: self._first in broker.received, ECHO_SECONDS)

    def forget(self) -> None:
        self._is_awaited = False

    def tick(self, client: mqtt.Client) -> None:
        if self._is_awaited and time.monotonic() >= self._repeat_at:
            self._repeat_at = time.monotonic() + REPEAT_SECONDS
            client.publish(PROBE_TOPIC, self._second, qos=1)

    def hear(self, payload: bytes) -> None:
        if self._is_awaited and payload in (self._first, self._second):
            self._is_awaited = False
            if payload == self._second:
                self._on_overflow()
