"""Finds out whether a running service has a client id, before connecting under it.

A broker gives a session to whoever named it last, so a copy of a data folder would take the original's messages.
"""

import hashlib

from controller.adapters.mqtt.client import PROBE_TOPIC, BlockingConnection
from controller.config.mqtt import MqttSettings

ANSWER_SECONDS = 1.0


def question(client_id: str) -> bytes:
    return b"who has " + _digest(client_id)


def answer(client_id: str) -> bytes:
    return b"in use " + _digest(client_id)


def is_in_use(settings: MqttSettings, client_id: str) -> bool:
    """Raises OSError if the broker cannot be reached."""
    with BlockingConnection(settings) as broker:
        if not broker.is_accepted or broker.subscribe([PROBE_TOPIC]):
            return False
        broker.client.publish(PROBE_TOPIC, question(client_id))
        return broker.wait_for(lambda: answer(client_id) in broker.received, ANSWER_SECONDS)


def _digest(client_id: str) -> bytes:
    """The id itself stays unsaid, since whoever knows it can take the session."""
    return hashlib.sha256(client_id.encode()).hexdigest().encode()
