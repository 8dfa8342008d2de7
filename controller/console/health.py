"""How each part that a site depends on is doing, in a few words."""

from enum import StrEnum
from typing import NamedTuple

from controller.console.access import Service
from controller.console.snapshot import RECENT, Snapshot
from controller.core.orders import Mode
from controller.service.alarms import Alarm
from controller.signs.status import SignStatus
from estimators.local_time import clock_time, date_and_time
from estimators.vocabulary import HOUR, ROADWAYS, Roadway


class Condition(StrEnum):
    GOOD = "good"
    WARNING = "warning"
    FAILING = "failing"
    UNUSED = "unused"


class Part(NamedTuple):
    name: str
    condition: Condition
    detail: str
    roadway: Roadway | None = None
    """For a detector."""


def alarm_title(alarm: Alarm) -> str:
    return alarm.name.replace("_", " ").capitalize().replace("Influx", "InfluxDB")


def parts(service: Service, snapshot: Snapshot) -> list[Part]:
    return [
        *(_detector(snapshot, roadway) for roadway in ROADWAYS),
        _broker(service, snapshot),
        _influx(service, snapshot),
        *([_sign(snapshot, status) for status in snapshot.signs] or [_sign_by_topic(snapshot)]),
        _model(snapshot),
    ]


def _trouble(snapshot: Snapshot, part: str, subject: str | None = None) -> str:
    return next((alarm_title(a) for a in snapshot.alarms if a.part == part and subject in (None, a.subject)), "")


def _detector(snapshot: Snapshot, roadway: Roadway) -> Part:
    name, last = f"{roadway.label} detector", snapshot.latest(roadway)
    if roadway in snapshot.orders.out_of_service:
        return Part(name, Condition.WARNING, "Out of service", roadway)
    if last is None:
        return Part(name, Condition.FAILING, f"No reading in {RECENT // HOUR} hours", roadway)
    heard = clock_time(last.end, snapshot.site.zone)
    if roadway in snapshot.stale:
        return Part(name, Condition.FAILING, f"Silent since {heard}", roadway)
    if trouble := _trouble(snapshot, "detector", roadway):
        return Part(name, Condition.FAILING, trouble, roadway)
    return Part(name, Condition.GOOD, f"Read at {heard}", roadway)


def _broker(service: Service, snapshot: Snapshot) -> Part:
    if service.broker.online and not _trouble(snapshot, "broker"):
        return Part("MQTT broker", Condition.GOOD, "Connected")
    return Part("MQTT broker", Condition.FAILING, _trouble(snapshot, "broker") or "Connecting")


def _influx(service: Service, snapshot: Snapshot) -> Part:
    if service.config.influx is None:
        return Part("InfluxDB", Condition.UNUSED, "Not configured")
    if _trouble(snapshot, "influx"):
        return Part("InfluxDB", Condition.WARNING, "Down; it will catch up")
    return Part("InfluxDB", Condition.GOOD, "Forwarding")


def _sign(snapshot: Snapshot, status: SignStatus) -> Part:
    name = f"Sign {status.name}"
    if trouble := _trouble(snapshot, "sign", status.name):
        return Part(name, Condition.FAILING, trouble)
    if status.detail or status.checked_at is None:
        return Part(name, Condition.WARNING, status.detail or "Has not answered yet")
    return Part(name, Condition.GOOD, f"Answered at {clock_time(status.checked_at, snapshot.site.zone)}")


def _sign_by_topic(snapshot: Snapshot) -> Part:
    if snapshot.confirmation is None:
        return Part("Sign", Condition.UNUSED, "Does not report back")
    if snapshot.confirmation[1] is snapshot.decision.message or snapshot.orders.mode is Mode.SHADOW:
        return Part("Sign", Condition.GOOD, "Reports what it shows")
    return Part("Sign", Condition.WARNING, "Not showing what is wanted")


def _model(snapshot: Snapshot) -> Part:
    if trouble := _trouble(snapshot, "model"):
        return Part("Model", Condition.WARNING, trouble)
    if snapshot.curves is None:
        return Part("Model", Condition.WARNING, "Not fitted yet")
    if snapshot.model is None:
        return Part("Model", Condition.GOOD, "Configured speeds")
    return Part("Model", Condition.GOOD, f"Fitted {date_and_time(snapshot.model.fitted_at, snapshot.site.zone)}")
