"""An MQTT client made from the [mqtt] table, and a brief connection that has no session."""

import json
import secrets
import socket
import ssl
import time
from collections.abc import Callable, Sequence
from typing import Any, Self

import paho.mqtt.client as mqtt
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from controller.config.mqtt import MqttSettings
from estimators.errors import InputError

STATUS_TOPIC = "curbwise/status"
PROBE_TOPIC = "curbwise/doctor"
TIMEOUT_SECONDS = 5.0
FILTERS_PER_REQUEST = 8
"""AWS IoT hangs up on a request with more."""


def sign_topic(site: str) -> str:
    return f"curbwise/{site}/sign"


def status(state: str) -> bytes:
    return json.dumps({"state": state}).encode()


def new_probe() -> bytes:
    """JSON, as other subscribers to curbwise's topics expect."""
    return json.dumps({"probe": secrets.token_hex(8)}).encode()


def make_client(settings: MqttSettings) -> mqtt.Client:
    return configured(mqtt.Client(CallbackAPIVersion.VERSION2), settings)


def configured(client: mqtt.Client, settings: MqttSettings) -> mqtt.Client:
    if settings.username:
        client.username_pw_set(settings.username, settings.password.get_secret_value() if settings.password else None)
    if settings.tls:
        try:
            context = ssl.create_default_context(cafile=settings.ca_file)
            if settings.cert_file:
                context.load_cert_chain(settings.cert_file, settings.key_file)
        except OSError as error:
            raise InputError(f"mqtt: ca_file, cert_file or key_file cannot be used: {error}") from None
        client.tls_set_context(context)
    client.on_socket_open = _send_at_once
    return client


def _send_at_once(_client: mqtt.Client, _data: Any, connection: Any) -> None:
    # Nagle's algorithm would hold a sign message behind an acknowledgement for 40 ms.
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def in_batches(filters: Sequence[str]) -> list[list[str]]:
    return [list(filters[i : i + FILTERS_PER_REQUEST]) for i in range(0, len(filters), FILTERS_PER_REQUEST)]


def refused_among(filters: Sequence[str], answers: Sequence[ReasonCode]) -> list[str]:
    """A grant of QoS 0 counts as a refusal, since the broker would queue nothing for it."""
    return [topic for i, topic in enumerate(filters) if i >= len(answers) or answers[i].value != 1]


class BlockingConnection:
    """Asks and waits on the caller's thread. It takes no session's place, and so none of its messages."""

    def __init__(self, settings: MqttSettings, client: mqtt.Client | None = None) -> None:
        client = configured(client, settings) if client else make_client(settings)
        self.client, self._settings = client, settings
        self.connack: ReasonCode | None = None
        """The broker's answer to the connection, if it gave one."""
        self.received: set[bytes] = set()
        self._grants: dict[int | None, list[ReasonCode]] = {}
        client.on_connect = lambda _c, _d, _f, reason, _p: setattr(self, "connack", reason)
        client.on_subscribe = lambda _c, _d, packet_id, reasons, _p: self._grants.update({packet_id: reasons})
        client.on_message = lambda _c, _d, message: self.received.add(bytes(message.payload))

    def __enter__(self) -> Self:
        self.client.connect(self._settings.host, self._settings.port)
        self.wait_for(lambda: self.connack is not None)
        return self

    def __exit__(self, *_: object) -> None:
        self.client.disconnect()

    @property
    def is_accepted(self) -> bool:
        return self.connack is not None and not self.connack.is_failure

    def wait_for(self, condition: Callable[[], bool], seconds: float | None = None) -> bool:
        deadline = time.monotonic() + (seconds or TIMEOUT_SECONDS)
        while not condition() and time.monotonic() < deadline and not self.client.loop(0.05):
            pass
        return condition()

    def subscribe(self, filters: Sequence[str]) -> list[str]:
        """Gives back those that were not granted."""
        asked = [(self.client.subscribe([(each, 1) for each in batch])[1], batch) for batch in in_batches(filters)]
        self.wait_for(lambda: all(packet_id in self._grants for packet_id, _ in asked))
        return [each for packet_id, batch in asked for each in refused_among(batch, self._grants.get(packet_id, []))]
