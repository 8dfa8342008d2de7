"""Plays a simulated airport over MQTT: its detectors and flight feed speak, and its drivers read the sign."""

import json
import math
import threading
from datetime import datetime
from typing import Any, Self

import numpy as np
import paho.mqtt.client as mqtt

from controller.config import MqttSettings
from controller.journal.flights import Flight
from controller.service.broker import STATUS_TOPIC, make_client
from estimators.errors import CurbwiseError
from estimators.flights import Flights
from estimators.local_time import iso
from estimators.vocabulary import DAY, INTERVAL, ROADWAYS, Direction, Instant, Message
from simulators.airport import Outcome
from simulators.trial import Showing, Trial

PATIENCE_SECONDS = 60


def named_flights(flights: Flights) -> list[Flight]:
    """Each version as an update. Simulated flights have no names, so they are numbered within their minute."""
    updates, taken = [], dict[tuple[int, bool], int]()
    unnamed: dict[tuple[int, bool, float], list[str]] = {}
    columns = (flights.scheduled, flights.expected, flights.arriving, flights.seats, flights.cancelled)
    rows = zip(
        *(column.tolist() for column in columns),
        flights.known_from.tolist(),
        flights.known_until.tolist(),
        strict=True,
    )
    for scheduled, expected, arriving, seats, cancelled, known_from, known_until in rows:
        if scheduled - known_from > DAY:
            number = taken[scheduled, arriving] = taken.get((scheduled, arriving), 0) + 1
            name = f"SIM{scheduled // 300 % 288 + 1}{chr(64 + number % 26) * (1 + number // 26)}"
            if known_until < scheduled:
                unnamed.setdefault((scheduled, arriving, seats), []).append(name)
        else:
            name = unnamed[scheduled, arriving, seats].pop(0)
        direction = Direction.ARRIVAL if arriving else Direction.DEPARTURE
        updates.append(
            Flight(
                scheduled,
                direction,
                name,
                round(seats),
                expected if expected != scheduled else None,
                cancelled,
            )
        )
    return updates


class Roadside:
    def __init__(self, trial: Trial, settings: MqttSettings, site: str) -> None:
        self.trial, self._settings, self._topic = trial, settings, f"curbwise/{site}"
        self._sign: dict[str, Any] = {}
        self._online = False
        self._news = threading.Condition()
        flights = trial.history.flights
        self._flights = named_flights(flights)
        # The timetable is sent two days ahead, and each change when it becomes known.
        self._send_at = np.maximum(flights.known_from, flights.scheduled - 2 * DAY)
        self._sent_until = trial.world.now - 3 * DAY
        self._client = make_client(settings)
        self._client.on_connect = lambda c, *_: c.subscribe([(f"{self._topic}/sign", 1), (STATUS_TOPIC, 1)])
        self._client.on_message = self._heard

    def __enter__(self) -> Self:
        self._client.connect_async(self._settings.host, self._settings.port)
        self._client.loop_start()
        with self._news:
            if not self._news.wait_for(lambda: self._online, PATIENCE_SECONDS):
                self.__exit__()
                raise CurbwiseError("No service is online at the broker. Start `curbwise run --clock readings`.")
        return self

    def __exit__(self, *_: object) -> None:
        self._client.disconnect()
        self._client.loop_stop()

    def play_interval(self) -> tuple[Outcome, dict[str, Any]]:
        """Runs 15 minutes under the sign as it stands, reports them, and waits for the service's answer."""
        start, zone = self.trial.world.now, self.trial.history.zone
        showing = self._sign and _instant(self._sign["expires"]) > start
        outcome = self.trial.show(Showing(Message(self._sign["message"]) if showing else Message.NONE))
        self._send_flights(start)
        for roadway, flow, speed in zip(ROADWAYS, outcome.flow.tolist(), outcome.speed.tolist(), strict=True):
            if not math.isnan(flow):
                reading = {
                    "time": iso(start, zone),
                    "flow": flow,
                    "speed": None if math.isnan(speed) else speed,
                }
                self._client.publish(f"{self._topic}/readings/{roadway}", json.dumps(reading), qos=1)
        with self._news:
            answered = lambda: self._sign and _instant(self._sign["time"]) >= start + INTERVAL  # noqa: E731
            if np.isfinite(outcome.flow).all() and not self._news.wait_for(answered, PATIENCE_SECONDS):
                raise CurbwiseError(
                    f"The service did not answer the readings of {iso(start, zone)}. It must run with "
                    "--clock readings, on a site that has no later readings."
                )
            return outcome, self._sign

    def _send_flights(self, now: Instant) -> None:
        due = np.flatnonzero((self._sent_until < self._send_at) & (self._send_at <= now))
        self._sent_until, zone = now, self.trial.history.zone
        updates = [
            f._asdict() | {"scheduled": iso(f.scheduled, zone), "estimated": f.estimated and iso(f.estimated, zone)}
            for f in (self._flights[row] for row in due)
        ]
        if updates:
            self._client.publish(f"{self._topic}/flights", json.dumps(updates), qos=1)

    def _heard(self, _client: mqtt.Client, _data: Any, message: mqtt.MQTTMessage) -> None:
        with self._news:
            if message.topic == STATUS_TOPIC:
                self._online = json.loads(message.payload)["state"] == "online"
            else:
                self._sign = json.loads(message.payload)
            self._news.notify_all()


def _instant(text: str) -> Instant:
    return int(datetime.fromisoformat(text).timestamp())
