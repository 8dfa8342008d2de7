"""The JSON that the API answers with. Times are ISO 8601, with the site's offset."""

import math

from pydantic import BaseModel, ConfigDict, Field

from controller.console import delivery, health, wording
from controller.console.snapshot import Snapshot, decision_in_force
from controller.core.alarms import Alarm, AlarmKind, Part
from controller.core.orders import Mode, Override
from controller.core.policy import Band
from controller.core.severity import Severity
from controller.explanations.sign import Sign
from controller.service import commands
from controller.service.view import ServiceView
from estimators.domain.local_time import iso
from estimators.domain.vocabulary import ROADWAYS, Instant, Message, Roadway, SpeedUnit


class Answer(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class OverrideGiven(Answer):
    message: Message
    start: str
    until: str
    operator: str
    reason: str


class Reading(Answer):
    end: str
    flow: float
    speed: float | None


class RoadwayStatus(Answer):
    in_service: bool
    stale: bool
    """Whether its next reading is overdue."""
    latest: Reading | None


class Period(Answer):
    start: str
    end: str
    message: Message


class Forecast(Answer):
    start: str
    plan: list[Period]
    demand: dict[Roadway, Band]
    """Vehicles in each 15 minutes from `start`: the expected number, and its central 90%."""


class Display(Answer):
    name: str
    showing: Message | None
    """Null when it cannot be asked, or shows another system's message."""
    text: str
    detail: str
    checked_at: str | None


class UnreachedSign(Answer):
    name: str
    cause: str
    pending: bool
    """Nothing is known to be wrong, and it may yet confirm."""


class Confirmation(Answer):
    time: str
    message: Message


class PartHealth(Answer):
    name: str
    condition: health.Condition
    detail: str


class ActiveAlarm(Answer):
    part: Part
    subject: str
    name: AlarmKind
    severity: Severity
    detail: str
    since: str
    acknowledged_by: str | None


class SiteSummary(Answer):
    site: str
    running: bool
    mode: Mode | None
    sign: Sign | None
    alarms: int


class SiteStatus(Answer):
    site: str
    now: str
    timezone: str
    speed_unit: SpeedUnit
    mode: Mode
    sign: Sign
    next: str
    """What the controller plans, in a sentence."""
    revision: str = Field(description="Send it back with an override, to be told if another person acted first.")
    override: OverrideGiven | None
    scheduled: list[OverrideGiven]
    """Those that have not begun, and those that another holds back."""
    confirmed: Confirmation | None
    """What the `shown` topic last said."""
    displays: list[Display]
    unreached: list[UnreachedSign]
    """The signs that are not known to have `sign`."""
    roadways: dict[Roadway, RoadwayStatus]
    forecast: Forecast | None
    health: list[PartHealth]
    alarms: list[ActiveAlarm]


def site_summary(service: ServiceView, name: str) -> SiteSummary:
    mode = sign = None
    if runner := service.runners.get(name):
        decision = decision_in_force(runner.state, runner.orders, runner.now)
        mode, sign = runner.orders.mode, Sign.of(decision, runner.site.zone)
    return SiteSummary(site=name, running=bool(runner), mode=mode, sign=sign, alarms=len(service.alarms.active(name)))


def site_status(service: ServiceView, snapshot: Snapshot) -> SiteStatus:
    site, orders, now = snapshot.site, snapshot.orders, snapshot.now

    def at(time: Instant) -> str:
        return iso(time, site.zone)

    def given(o: Override) -> OverrideGiven:
        return OverrideGiven(
            message=o.message, start=at(o.start), until=at(o.until), operator=o.operator, reason=o.reason
        )

    def active_alarm(alarm: Alarm) -> ActiveAlarm:
        return ActiveAlarm(
            part=alarm.kind.part,
            subject=alarm.subject,
            name=alarm.kind,
            severity=alarm.kind.severity,
            detail=alarm.detail,
            since=at(alarm.start),
            acknowledged_by=alarm.acknowledged_by,
        )

    def roadway_status(roadway: Roadway) -> RoadwayStatus:
        last, reading = snapshot.latest(roadway), None
        if last:
            reading = Reading(end=at(last.end), flow=last.flow, speed=None if math.isnan(last.speed) else last.speed)
        in_service = roadway not in orders.out_of_service
        return RoadwayStatus(in_service=in_service, stale=roadway in snapshot.stale, latest=reading)

    running = None if orders.mode is Mode.SHADOW else orders.override_at(now)
    confirmed, forecast = snapshot.confirmation, None
    if snapshot.outlook:
        plan = [Period(start=at(start), end=at(end), message=message) for start, end, message in snapshot.plan]
        demand = dict(zip(ROADWAYS, snapshot.outlook.demand, strict=True))
        forecast = Forecast(start=plan[0].start, plan=plan, demand=demand)
    return SiteStatus(
        site=site.name,
        now=at(now),
        timezone=site.zone.key,
        speed_unit=site.settings.speed_unit,
        mode=orders.mode,
        sign=Sign.of(snapshot.decision, site.zone),
        next=wording.what_next(snapshot),
        revision=commands.revision(orders),
        override=given(running) if running else None,
        scheduled=[given(override) for override in commands.scheduled(orders, now)],
        confirmed=Confirmation(time=at(confirmed.time), message=confirmed.message) if confirmed else None,
        displays=[Display(**vars(s) | {"checked_at": s.checked_at and at(s.checked_at)}) for s in snapshot.signs],
        unreached=[UnreachedSign(**each._asdict()) for each in delivery.unreached(snapshot, service.broker_online())],
        roadways={roadway: roadway_status(roadway) for roadway in ROADWAYS},
        forecast=forecast,
        health=[
            PartHealth(name=part.name, condition=part.condition, detail=part.detail)
            for part in health.parts(service, snapshot)
        ],
        alarms=list(map(active_alarm, snapshot.alarms)),
    )
