"""Plays a simulated airport over MQTT: its detectors and flight feed speak, and its drivers read the sign."""

import json
import threading
from collections.abc import Iterable
from datetime import datetime
from typing import Any, Self

import numpy as np
import paho.mqtt.client as mqtt

from controller.adapters.mqtt.client import STATUS_TOPIC, make_client, sign_topic
from controller.config.mqtt import MqttSettings
from controller.demo.equipment import Equipment, Publication
from controller.files.simulated_history import named_flights
from controller.storage.site import Site
from estimators.domain.local_time import iso
from estimators.domain.vocabulary import DAY, INTERVAL, MINUTE, Instant, Message
from estimators.errors import CurbwiseError
from simulators.trial.record import Showing, Trial

LISTED_AHEAD = 2 * DAY
"""Of the timetable. A change is sent when it becomes known."""
PATIENCE_SECONDS = 60
NEEDS = "It must run with --clock readings, on a site that has no later readings."


def publish(client: mqtt.Client, publications: Iterable[Publication]) -> None:
    for topic, content in publications:
        client.publish(topic, json.dumps(content), qos=1)


class Roadside:
    """The trial's step may be shorter than the site's, as radar's is."""

    def __init__(self, trial: Trial, settings: MqttSettings, site: Site) -> None:
        self.trial, self._settings, self._step = trial, settings, site.step_seconds
        self._equipment = Equipment.read_by(site.name, site.settings)
        self._sign: dict[str, Any] = {}
        self._online = self._keeps_our_time = False
        self._news = threading.Condition()
        flights = trial.history.flights
        self._send_at = np.maximum(flights.known_from, flights.scheduled - LISTED_AHEAD)
        self._sent_until = trial.world.now - 3 * DAY
        self._client = make_client(settings)
        self._client.on_connect = lambda c, *_: c.subscribe([(sign_topic(site.name), 1), (STATUS_TOPIC, 1)])
        self._client.on_message = self._heard

    def __enter__(self) -> Self:
        self._client.connect_async(self._settings.host, self._settings.port)
        self._client.loop_start()
        with self._news:
            if not self._news.wait_for(lambda: self._online, PATIENCE_SECONDS):
                self.__exit__()
                raise CurbwiseError(
                    f"No service is online at the broker on {self._settings.host}:{self._settings.port}. "
                    "Start `curbwise run --clock readings`."
                )
        return self

    def __exit__(self, *_: object) -> None:
        self._client.disconnect()
        self._client.loop_stop()

    def play_interval(self) -> dict[str, Any]:
        """Runs one of the site's steps under the sign as it stands, reports it, and gives the service's answer."""
        world, zone = self.trial.world, self.trial.history.zone
        start, complete = world.now, True
        if self._sign and _instant(self._sign["time"]) > start:
            raise CurbwiseError(
                f"The service has already reached {self._sign['time']}, later than the simulated {iso(start, zone)}. "
                f"{NEEDS}"
            )
        # A service on the wall clock may run a real sign, and must not be told of flights that do not exist.
        if self._keeps_our_time:
            self._send_flights(start)
        while (now := world.now) < start + self._step:
            outcome = self.trial.show(self._showing(now))
            publish(self._client, self._equipment.readings(now, outcome.flow.tolist(), outcome.speed.tolist()))
            complete &= bool(np.isfinite(outcome.flow).all())
        with self._news:
            if complete:
                if not self._news.wait_for(self._answered, PATIENCE_SECONDS):
                    raise CurbwiseError(f"The service did not answer the readings of {iso(start, zone)}. {NEEDS}")
                self._keeps_our_time = True
            return self._sign

    def _answered(self) -> bool:
        return bool(self._sign) and _instant(self._sign["time"]) == self.trial.world.now

    def _showing(self, start: Instant) -> Showing:
        sign = self._sign
        minutes = min(_instant(sign["expires"]) - start, INTERVAL) / MINUTE if sign else 0
        return Showing(Message(sign["message"]), (0, minutes)) if minutes > 0 else Showing(Message.NONE)

    def _send_flights(self, now: Instant) -> None:
        due = (self._sent_until < self._send_at) & (self._send_at <= now)
        self._sent_until = now
        publish(self._client, self._equipment.flights(named_flights(self.trial.history.flights[due])))

    def _heard(self, _client: mqtt.Client, _data: Any, message: mqtt.MQTTMessage) -> None:
        with self._news:
            if message.topic == STATUS_TOPIC:
                self._online = json.loads(message.payload)["state"] == "online"
            else:
                self._sign = json.loads(message.payload)
            self._news.notify_all()


def _instant(text: str) -> Instant:
    return int(datetime.fromisoformat(text).timestamp())
