"""Overhears a topic, on a connection that takes nothing from the service."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from controller.adapters.mqtt.client import BlockingConnection
from controller.config.mqtt import MqttSettings
from controller.service.feeds.suggestion import Arrival
from controller.service.payloads import MAX_FLIGHTS_BYTES
from estimators.errors import InputError

LOOK_SECONDS = 0.5
MAX_MESSAGES = 2000
MAX_BYTES_HEARD = 4 * MAX_FLIGHTS_BYTES


def listen(
    settings: MqttSettings, topic: str, seconds: float, is_enough: Callable[[Sequence[Arrival]], bool]
) -> list[Arrival]:
    """For so long, or until `is_enough` says so, or Ctrl-C."""
    address, arrivals = f"{settings.host}:{settings.port}", list[Arrival]()
    broker = BlockingConnection(settings)
    broker.client.on_message = lambda _c, _d, message: arrivals.append(
        Arrival(message.topic, bytes(message.payload[: MAX_FLIGHTS_BYTES + 1]), time.time(), bool(message.retain))
    )
    try:
        with suppress(KeyboardInterrupt), broker:
            if not broker.is_accepted:
                raise InputError(f"The MQTT broker at {address} did not let this user in. `curbwise doctor` says more.")
            if broker.subscribe([topic]):
                raise InputError(f"The MQTT broker at {address} does not grant {topic}. Check its access list.")
            deadline, judged = time.monotonic() + seconds, 0
            while time.monotonic() < deadline and broker.client.is_connected():
                if broker.wait_for(lambda: _is_full(arrivals), LOOK_SECONDS):
                    break
                if len(arrivals) > judged and is_enough(arrivals):
                    break
                judged = len(arrivals)
    except OSError as error:
        raise InputError(f"The MQTT broker at {address} cannot be reached: {error.strerror or error}.") from None
    return arrivals


def _is_full(arrivals: Sequence[Arrival]) -> bool:
    return len(arrivals) >= MAX_MESSAGES or sum(len(arrival.payload) for arrival in arrivals) >= MAX_BYTES_HEARD
