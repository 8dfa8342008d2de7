"""Finds out what a broker's access list lets in and out, on connections that take nothing from the service.

Mosquitto grants any subscription, and MQTT 3.1.1 acknowledges a message that was refused. So reading is proved by a
round trip. Writing a sign topic is proved by a message that is offered and never released, which nobody receives.
"""

from collections.abc import Sequence
from typing import NamedTuple

import paho.mqtt.client as mqtt
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode, MQTTProtocolVersion

from controller.adapters.mqtt.client import BlockingConnection, new_probe
from controller.config.mqtt import MqttSettings

LEAK_SECONDS = 0.5
FIRST_FAILURE_CODE = 0x80


class Access(NamedTuple):
    echoing: list[str]
    """The probe topics on which a message came back."""
    silent: list[str]
    """The others. One may only be closed to writing, which says nothing about readings."""
    unreadable: list[str]
    """The silent ones on which the broker does take a message."""
    unwritable: list[str] | None
    """Of the outputs. None if the broker cannot be asked without a message getting out."""


def examine(
    broker: BlockingConnection, settings: MqttSettings, probes: Sequence[str], outputs: Sequence[str]
) -> Access:
    """`broker` has subscribed to the probe topics."""
    sent = _send_probes(broker, probes)
    # Silence proves nothing if the broker has hung up or is slow. An echo would come before this request's answer.
    is_certain = broker.wait_for(lambda: set(sent.values()) <= broker.received) or not broker.subscribe(probes[-1:])
    silent = [topic for topic in probes if sent[topic] not in broker.received]
    echoing = [topic for topic in probes if topic not in silent]
    unreadable = [topic for topic in silent if is_certain and may_write(settings, topic, new_probe())]
    if not (echoing and _withholds_offers(settings, echoing[0])):
        return Access(echoing, silent, unreadable, None)
    answers = {topic: may_write(settings, topic, b"{}") for topic in outputs}
    unwritable = None if None in answers.values() else [topic for topic in outputs if not answers[topic]]
    return Access(echoing, silent, unreadable, unwritable)


def may_write(settings: MqttSettings, topic: str, payload: bytes) -> bool | None:
    """None if the broker does not say. Some brokers deliver the payload."""
    client = _Offers()  # a connection for each, since a broker takes only a few unreleased messages
    with BlockingConnection(settings, client) as broker:
        return client.offer(broker, topic, payload) if broker.is_accepted else None


def _send_probes(broker: BlockingConnection, topics: Sequence[str]) -> dict[str, bytes]:
    probes = {topic: new_probe() for topic in topics}
    for topic, probe in probes.items():
        broker.client.publish(topic, probe)  # with QoS 0, so that no absent session has it queued
    return probes


class _Offers(mqtt.Client):
    """Takes only the first of QoS 2's two steps, to which an MQTT 5 broker answers whether the topic is allowed."""

    def __init__(self) -> None:
        super().__init__(CallbackAPIVersion.VERSION2, protocol=MQTTProtocolVersion.MQTTv5)
        self._allowed: dict[int, bool] = {}

    def offer(self, broker: BlockingConnection, topic: str, payload: bytes) -> bool | None:
        """None if the broker does not say."""
        packet_id = self.publish(topic, payload, qos=2).mid
        broker.wait_for(lambda: packet_id in self._allowed)
        return self._allowed.get(packet_id)

    def _handle_pubrec(self) -> MQTTErrorCode:
        packet = bytes(self._in_packet["packet"])  # the packet's id, then a code unless all is well
        self._allowed[int.from_bytes(packet[:2])] = packet[2:3] < bytes([FIRST_FAILURE_CODE])
        return MQTTErrorCode.MQTT_ERR_SUCCESS


def _withholds_offers(settings: MqttSettings, echoing: str) -> bool:
    """The standard lets a broker pass a message on at the first step, so that is tried on a harmless topic."""
    client, probe = _Offers(), new_probe()
    with BlockingConnection(settings, client) as broker:
        if not broker.is_accepted or broker.subscribe([echoing]) or not client.offer(broker, echoing, probe):
            return False
        later = _send_probes(broker, [echoing])[echoing]
        overtaken = broker.wait_for(lambda: later in broker.received)
        return overtaken and not broker.wait_for(lambda: probe in broker.received, LEAK_SECONDS)
