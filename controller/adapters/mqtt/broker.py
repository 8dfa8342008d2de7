"""The MQTT connection: a persistent session that acknowledges only what the journal has committed.

Each connection has a client of its own. So a decision that one never delivered is not sent by the next, and a late
acknowledgement cannot name another connection's message.
"""

import json
import logging
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import paho.mqtt.client as mqtt
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from controller.adapters.mqtt import client_id_check
from controller.adapters.mqtt.access_watch import AccessWatch
from controller.adapters.mqtt.backlog import Backlog, send_marker
from controller.adapters.mqtt.client import (
    PROBE_TOPIC,
    STATUS_TOPIC,
    configured,
    in_batches,
    make_client,
    refused_among,
    sign_topic,
    status,
)
from controller.adapters.mqtt.session import IF_IT_REPLACES, SessionKeeper
from controller.adapters.mqtt.subscriptions import Inbox, Router, Subscription, probe_topic, site_filters
from controller.config.mqtt import MqttSettings
from controller.core.alarms import AlarmKind, Part
from controller.core.state import Decision
from controller.explanations.sign import sign_document
from controller.service.alarms import Alarms
from controller.service.intake import Delivery
from controller.service.payloads import MAX_FLIGHTS_BYTES
from controller.service.receipts import Receipts
from controller.service.unclaimed import former_site
from controller.storage.site import Site
from controller.storage.spool import OTHER_TOPICS
from estimators.errors import InputError

log = logging.getLogger(__name__)

KEEPALIVE_SECONDS = 30
TICK_SECONDS = 0.5
MAX_RETRY_SECONDS = 5
RESUBSCRIBE_SECONDS = 5
GOODBYE_SECONDS = 5
DRAIN_SECONDS = 60
"""How long a filter that is no longer wanted stays, since a broker may drop its queued messages with it."""


class Broker:
    def __init__(self, settings: MqttSettings, alarms: Alarms) -> None:
        make_client(settings)  # a certificate that cannot be used stops the start
        self.settings, self.alarms = settings, alarms
        self._connection: _Connection | None = None
        self._stopping = threading.Event()
        self._thread: threading.Thread | None = None

    @property
    def online(self) -> bool:
        """Whether it is connected, with every subscription granted, and with no proof that its messages are barred."""
        return self._connection is not None and self._connection.is_subscribed and not self._connection.access.trouble

    def start(
        self,
        session: SessionKeeper,
        subscriptions: Sequence[Subscription],
        unclaimed: Inbox,
        on_online: Callable[[], None],
    ) -> None:
        """Keeps connecting until `stop`. `on_online` must have every site's decision in force published."""
        connection = partial(_Connection, self, session, Router(subscriptions), unclaimed, on_online)
        self._thread = threading.Thread(target=self._run, args=(session, connection), name="MQTT", daemon=True)
        self._thread.start()

    def is_alive(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def publish(self, site: Site, decision: Decision) -> None:
        if (connection := self._connection) and connection.is_open:
            payload = json.dumps(sign_document(decision, site.zone))
            connection.client.publish(sign_topic(site.name), payload, qos=1, retain=True)

    def stop(self) -> None:
        self._stopping.set()
        if self._thread:
            self._thread.join(GOODBYE_SECONDS + 1)

    def report(self, cause: str) -> None:
        if not self._stopping.is_set():
            address = f"{self.settings.host}:{self.settings.port}"
            self.alarms.raise_(None, AlarmKind.BROKER_UNREACHABLE, f"The MQTT broker at {address} {cause}.")

    def _run(self, session: SessionKeeper, new_connection: Callable[[], "_Connection"]) -> None:
        rest_seconds = 0
        while not self._stopping.wait(rest_seconds):
            rest_seconds = min(rest_seconds + 1, MAX_RETRY_SECONDS)
            session.tick(connected=False)
            try:
                if self._may_connect(session) and not self._stopping.is_set():
                    self._connection = new_connection()
                    if self._connection.serve(self._stopping):
                        rest_seconds = 1
            except (OSError, InputError):
                self.report("cannot be reached, or its certificate is not trusted")

    def _may_connect(self, session: SessionKeeper) -> bool:
        if session.has_originals_id:
            self.report(
                "has a queue under this client_id for the data folder from which this one was copied or moved. "
                f"{IF_IT_REPLACES} If not, give it another client_id"
            )
            return False
        if not session.could_be_shared or not client_id_check.is_in_use(self.settings, session.client_id):
            return True
        if self.settings.client_id:
            self.report("has another curbwise service under this client_id. Give one of them another")
            return False
        session.give_way()
        return True


class _Connection:
    """Its callbacks run on paho's thread, and `serve` on the broker's."""

    def __init__(
        self, broker: Broker, session: SessionKeeper, router: Router, unclaimed: Inbox, on_online: Callable[[], None]
    ) -> None:
        self._broker, self._session, self._router = broker, session, router
        self._unclaimed, self._on_online = unclaimed, on_online
        self.is_open = self.is_subscribed = False
        self._connack: ReasonCode | None = None
        self._closed = threading.Event()
        self._lock = threading.Lock()
        self._asked: dict[int | None, list[str]] = {}
        self._refused: list[str] = []
        self._probe_request: int | None = None
        self._began = self._asked_at = time.monotonic()
        self._unwanted = set(session.filters) - set(router.filters)
        self._receipts = Receipts()
        self._question = client_id_check.question(session.client_id)
        self.access = AccessWatch(broker.settings, list(session.runners))
        self._backlog = Backlog(session)
        client = mqtt.Client(
            CallbackAPIVersion.VERSION2,
            session.client_id,
            clean_session=False,
            manual_ack=True,
            reconnect_on_failure=False,
        )
        self.client = configured(client, broker.settings)
        client.will_set(STATUS_TOPIC, status("offline"), qos=1, retain=True)
        client.max_inflight_messages_set(1000)
        client.on_connect, client.on_disconnect = self._connected, lambda *_: self._close()
        client.on_subscribe, client.on_message = self._subscribed, self._received

    def serve(self, stopping: threading.Event) -> bool:
        """Until it is lost, or the service stops. Gives whether the broker let it in."""
        if self._session.queues_markers:
            self._backlog.mark(self._broker.settings)
        self.client.connect(self._broker.settings.host, self._broker.settings.port, KEEPALIVE_SECONDS)
        self.client.loop_start()
        # paho has no public way to ask whether its thread has died.
        while not self._closed.is_set() and self.client._thread and not stopping.wait(TICK_SECONDS):
            self._tick()
        if was_open := self.is_open:
            with suppress(RuntimeError):
                goodbye = self.client.publish(STATUS_TOPIC, status("offline"), qos=1, retain=True)
                goodbye.wait_for_publish(GOODBYE_SECONDS)
        self._close()
        self.client.disconnect()
        if network := self.client._thread:
            network.join(GOODBYE_SECONDS)
        if was_open and self._session.queues_markers and (marker := send_marker(self._broker.settings)):
            self._session.note_oldest_marker(marker)
        return self._connack is not None and not self._connack.is_failure

    def _tick(self) -> None:
        self._session.tick(connected=self.is_subscribed)
        if self.is_open:
            self._backlog.tick(self.client)
        if self._refused and time.monotonic() > self._asked_at + RESUBSCRIBE_SECONDS:
            self._subscribe(self._refused)
        if self._unwanted and self.is_open and time.monotonic() > self._began + DRAIN_SECONDS:
            unwanted, self._unwanted = self._unwanted, set()
            # A feed may read one of a former site's topics.
            for batch in in_batches(sorted(unwanted - set(self._router.filters))):
                self.client.unsubscribe(batch)
            self._session.note_filters(self._router.filters)

    def _connected(self, client: mqtt.Client, _data: Any, flags: mqtt.ConnectFlags, reason: ReasonCode, _: Any) -> None:
        self._connack = reason
        if reason.is_failure:
            self._broker.report(f"refused the connection: {reason}. Check the user name and password")
            return
        if not flags.session_present:
            self._backlog.forget()
        self._session.begin(flags.session_present, [*self._router.filters, *self._unwanted])
        self._probe_request = client.subscribe(PROBE_TOPIC, qos=1)[1]
        self._subscribe(self._router.filters)

    def _subscribe(self, filters: Sequence[str]) -> None:
        with self._lock:
            self._refused, self._asked_at = [], time.monotonic()
            for batch in in_batches(filters):
                self._asked[self.client.subscribe([(each, 1) for each in batch])[1]] = batch

    def _subscribed(self, client: mqtt.Client, _data: Any, packet_id: int, answers: list[ReasonCode], _: Any) -> None:
        if packet_id == self._probe_request:
            self._probe_request = None
            self._session.note_markers(queued=not refused_among([PROBE_TOPIC], answers))
        with self._lock:
            if not (batch := self._asked.pop(packet_id, None)):
                return
            self._refused += refused_among(batch, answers)
            if self._asked:
                return
            refused = self._refused
        if refused:
            self._broker.report(f"refused the subscription to {refused[0]} with QoS 1. Check its access list")
        else:
            self._broker.alarms.clear(None, Part.BROKER)
            log.info("Connected to the broker at %s:%s", self._broker.settings.host, self._broker.settings.port)
            threading.Thread(target=self._watch_access, name="MQTT access", daemon=True).start()
        self.is_subscribed = not refused
        # Decisions still go out while a subscription is refused: an override must reach the sign.
        first, self.is_open = not self.is_open, True
        if first:
            self._on_online()
        if first or not refused:
            client.publish(STATUS_TOPIC, status("offline" if refused else "online"), qos=1, retain=True)

    def _watch_access(self) -> None:
        def report() -> None:
            with self._lock:
                if self._closed.is_set():  # the alarm is another connection's by now
                    return
                if self.access.trouble:
                    self._broker.report(f"{self.access.trouble}. Check its access list")
                else:
                    self._broker.alarms.clear(None, Part.BROKER)

        self.access.run(self._closed, report)

    def _received(self, client: mqtt.Client, _data: Any, message: mqtt.MQTTMessage) -> None:
        topic, payload, retained = message.topic, bytes(message.payload), bool(message.retain)
        message_id, qos, (site, kind) = message.mid, message.qos, former_site(topic)
        receipt = self._receipts.issue(message_id, bool(message.dup), retained)

        def acknowledge() -> None:
            if not self._closed.is_set():  # or else it comes again
                client.ack(message_id, qos)

        if topic in (PROBE_TOPIC, probe_topic(site)):
            if payload == self._question:
                client.publish(PROBE_TOPIC, client_id_check.answer(self._session.client_id))
            self._backlog.hear(payload)
            acknowledge()
            return
        on_stored = self._backlog.follow(acknowledge)
        if self._router.deliver(topic, payload, retained, on_stored, receipt):
            if kind not in ("flights", "shown"):
                self.access.note_reading()
        else:
            if site != OTHER_TOPICS:
                self._unwanted.update(site_filters(site))
            self._unclaimed(Delivery(topic, payload[: MAX_FLIGHTS_BYTES + 1], retained, on_stored, receipt))

    def _close(self) -> None:
        if self._closed.is_set():
            return
        was_subscribed, self.is_open, self.is_subscribed = self.is_subscribed, False, False
        with self._lock:
            self._closed.set()
        if was_subscribed:
            self._session.note_connected()
        # A refusal has already said why. A port that is not a broker's, or that wants TLS, only hangs up.
        if self._connack is None or not self._connack.is_failure:
            self._broker.report("closed the connection")
