"""How each part that a site depends on is doing, in a few words."""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from controller.config.notify import Topic
from controller.console.snapshot import RECENT, Snapshot
from controller.core.alarms import AlarmKind, Part
from controller.core.orders import Mode
from controller.explanations.alarms import alarm_title
from controller.explanations.trust import trust_in_brief
from controller.service.feed_watch import polling_subject
from controller.service.feeds.status import FeedStatus
from controller.service.sign_status import SignStatus
from controller.service.view import ServiceView
from controller.storage.journal.shown_topic import SHOWN_TOPIC
from controller.usecases.models import site_trust
from estimators.domain.local_time import clock_time, date_and_time
from estimators.domain.vocabulary import DAY, HOUR, ROADWAYS, Roadway


class Condition(StrEnum):
    GOOD = "good"
    WARNING = "warning"
    FAILING = "failing"
    UNUSED = "unused"


class PartStatus(NamedTuple):
    name: str
    condition: Condition
    detail: str
    roadway: Roadway | None = None
    """For a detector."""
    lane: str = ""
    """For a lane, its name within the feed that is listed before it."""


def parts(service: ServiceView, snapshot: Snapshot) -> list[PartStatus]:
    return [
        *(_detector(snapshot, roadway) for roadway in ROADWAYS),
        *(part for status in snapshot.feeds for part in _feed(snapshot, status)),
        _flights(snapshot),
        _broker(service, snapshot),
        _influx(service, snapshot),
        _notifications(service, snapshot),
        *([_sign(snapshot, status) for status in snapshot.signs] or [_sign_by_topic(snapshot)]),
        _model(snapshot),
    ]


def _trouble(snapshot: Snapshot, part: Part, subject: str | None = None) -> str:
    return next((alarm_title(a) for a in snapshot.alarms if a.kind.part is part and subject in (None, a.subject)), "")


def _detector(snapshot: Snapshot, roadway: Roadway) -> PartStatus:
    name, last = f"{roadway.label} detector", snapshot.latest(roadway)
    if roadway in snapshot.orders.out_of_service:
        return PartStatus(name, Condition.WARNING, "Out of service", roadway)
    if last is None:
        return PartStatus(name, Condition.FAILING, f"No reading in {RECENT // HOUR} hours", roadway)
    heard = clock_time(last.end, snapshot.site.zone)
    if roadway in snapshot.stale:
        return PartStatus(name, Condition.FAILING, f"Silent since {heard}", roadway)
    if trouble := _trouble(snapshot, Part.DETECTOR, roadway):
        still_used = any((a.kind, a.subject) == (AlarmKind.DETECTOR_CLOCK_SKEW, roadway) for a in snapshot.alarms)
        return PartStatus(name, Condition.WARNING if still_used else Condition.FAILING, trouble, roadway)
    return PartStatus(name, Condition.GOOD, f"Read at {heard}", roadway)


def _feed(snapshot: Snapshot, status: FeedStatus) -> Iterator[PartStatus]:
    feed, unreachable = status.feed, _trouble(snapshot, Part.FEED, polling_subject(status.feed))
    failing = unreachable or status.trouble or not status.lanes
    name = f"{feed.roadway.label} feed {feed.name}"
    yield PartStatus(name, Condition.FAILING if failing else Condition.GOOD, unreachable or status.detail)
    for lane in status.lanes:
        condition = (
            Condition.WARNING if lane.trouble else Condition.UNUSED if lane.closed or failing else Condition.GOOD
        )
        if lane.name != feed.name or lane.trouble:
            short = lane.name.replace(f"{feed.name} lane ", "Lane ")
            yield PartStatus(lane.name, condition, lane.detail, lane=short)


def _flights(snapshot: Snapshot) -> PartStatus:
    ahead, heard, in_use = snapshot.flights
    if alarm := next((alarm for alarm in snapshot.alarms if alarm.kind.part is Part.FLIGHTS), None):
        quiet = alarm.kind is AlarmKind.FLIGHTS_QUIET
        return PartStatus("Flights", Condition.WARNING, "The feed has gone quiet" if quiet else "Unusual seats")
    if not in_use:
        return PartStatus("Flights", Condition.UNUSED, "None stored")
    if not ahead:
        return PartStatus("Flights", Condition.WARNING, "None in the next 24 hours")
    live = f"; heard at {clock_time(heard, snapshot.site.zone)}" if heard and snapshot.now - heard < DAY else ""
    return PartStatus("Flights", Condition.GOOD, f"{ahead:,} in 24 hours{live}")


def _broker(service: ServiceView, snapshot: Snapshot) -> PartStatus:
    if service.broker_online() and not _trouble(snapshot, Part.BROKER, ""):
        return PartStatus("MQTT broker", Condition.GOOD, "Connected")
    return PartStatus("MQTT broker", Condition.FAILING, _trouble(snapshot, Part.BROKER, "") or "Connecting")


def _influx(service: ServiceView, snapshot: Snapshot) -> PartStatus:
    if service.config.influx is None:
        return PartStatus("InfluxDB", Condition.UNUSED, "Not configured")
    if _trouble(snapshot, Part.INFLUX, ""):
        return PartStatus("InfluxDB", Condition.WARNING, "Down; it will catch up")
    if _trouble(snapshot, Part.INFLUX):
        return PartStatus("InfluxDB", Condition.WARNING, "Differs from the journal")
    return PartStatus("InfluxDB", Condition.GOOD, "Forwarding")


def _notifications(service: ServiceView, snapshot: Snapshot) -> PartStatus:
    recipients = service.config.notify.all_recipients().values()
    if not any(each.follows(topic, snapshot.site.name) for each in recipients for topic in Topic):
        return PartStatus("Notifications", Condition.UNUSED, "Not configured")
    if _trouble(snapshot, Part.NOTIFY):
        return PartStatus("Notifications", Condition.WARNING, "Not all are being delivered")
    return PartStatus("Notifications", Condition.GOOD, "On")


def _sign(snapshot: Snapshot, status: SignStatus) -> PartStatus:
    name = f"Sign {status.name}"
    if trouble := _trouble(snapshot, Part.SIGN, status.name):
        return PartStatus(name, Condition.FAILING, trouble)
    if status.detail or status.checked_at is None:
        return PartStatus(name, Condition.WARNING, status.detail or "Has not answered yet")
    return PartStatus(name, Condition.GOOD, f"Answered at {clock_time(status.checked_at, snapshot.site.zone)}")


def _sign_by_topic(snapshot: Snapshot) -> PartStatus:
    if snapshot.confirmation is None:
        return PartStatus("Sign", Condition.UNUSED, "Does not report back")
    if trouble := _trouble(snapshot, Part.SIGN, SHOWN_TOPIC):
        return PartStatus("Sign", Condition.FAILING, trouble)
    if snapshot.confirmation.message is snapshot.decision.message or snapshot.orders.mode is Mode.SHADOW:
        return PartStatus("Sign", Condition.GOOD, "Reports what it shows")
    return PartStatus("Sign", Condition.WARNING, "Not showing what is wanted")


def _model(snapshot: Snapshot) -> PartStatus:
    if trouble := _trouble(snapshot, Part.MODEL):
        return PartStatus("Model", Condition.WARNING, trouble)
    if snapshot.curves is None:
        return PartStatus("Model", Condition.WARNING, "Not fitted yet")
    stances = trust_in_brief(site_trust(snapshot.site, snapshot.model))
    if snapshot.model is None:
        return PartStatus("Model", Condition.GOOD, f"Configured speeds; {stances}")
    fitted = date_and_time(snapshot.model.fitted_at, snapshot.site.zone)
    return PartStatus("Model", Condition.GOOD, f"Fitted {fitted}; {stances}")
