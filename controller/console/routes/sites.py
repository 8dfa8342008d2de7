"""The API for seeing and operating a site. Every action answers with the site as it then stands."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request
from pydantic import AfterValidator, Field

from controller.console import audit, snapshot
from controller.console.access import Operator, Runner, TheAccounts, TheService, Viewer
from controller.console.documents import SiteStatus, SiteSummary, site_status
from controller.console.typed import Reason, TypedTime
from controller.core.alarms import Part
from controller.core.orders import Mode
from controller.explanations.alarms import alarm_title
from controller.explanations.sign import Sign
from controller.files.times import parse_time
from controller.service.commands import Checks, OperatorCommands
from controller.service.runner import SiteRunner
from estimators.domain.vocabulary import MINUTE, Message, Roadway
from estimators.support.documents import Document

MAX_MINUTES = 720

router = APIRouter(prefix="/api/sites", tags=["Sites"])


def _said(text: str) -> str:
    if not text:
        raise ValueError("is required, so that others know why")
    return text


UNLESS_DISPLACING = "Answer 409 if this takes time on the sign from another's override, or cuts off a scheduled one."


class _Hold(Document):
    message: Message = Field(description="`none` holds the sign dark.")
    minutes: float = Field(gt=0, le=MAX_MINUTES, strict=True)
    reason: Annotated[Reason, AfterValidator(_said)]
    unless_displacing: bool = Field(False, description=UNLESS_DISPLACING)

    @property
    def seconds(self) -> int:
        return max(1, round(self.minutes * MINUTE))


class OverrideRequest(_Hold):
    unless_congested: bool = Field(False, description="Answer 409 if the receiving roadway is congested or closed.")
    revision: str | None = Field(None, description="Answer 409 if someone else has overridden since this revision.")
    resume: bool | None = Field(
        None, description="Whether the running override carries on afterwards. By default only a scheduled one does."
    )


class ScheduleRequest(_Hold):
    start: TypedTime


class ApprovalRequest(Document):
    message: Message = Field(description="The proposal that was seen.")
    reason: Reason = ""


class ModeRequest(Document):
    mode: Mode
    reason: Reason = ""


class DetectorRequest(Document):
    in_service: bool
    reason: Reason = ""


class Acknowledgement(Document):
    part: Part
    subject: str = ""


def _after_acting(request: Request, runner: SiteRunner) -> SiteStatus:
    request.app.state.live_views.someone_acted()
    service = request.app.state.service
    return site_status(service, snapshot.take(service, runner))


@router.get("", response_model_exclude_unset=True)
def list_sites(who: Viewer, service: TheService) -> list[SiteSummary]:
    summaries = []
    for name in service.config.sites:
        mode = sign = None
        if runner := service.runners.get(name):
            decision = snapshot.decision_in_force(runner.state, runner.orders, runner.now)
            mode, sign = runner.orders.mode, Sign.of(decision, runner.site.zone)
        alarms = len(service.alarms.active(name))
        summaries.append(SiteSummary(site=name, running=bool(runner), mode=mode, sign=sign, alarms=alarms))
    return summaries


@router.get("/{site}", response_model_exclude_unset=True)
def get_site(who: Viewer, service: TheService, runner: Runner) -> SiteStatus:
    return site_status(service, snapshot.take(service, runner))


@router.put("/{site}/override", response_model_exclude_unset=True)
def override(who: Operator, request: Request, runner: Runner, body: OverrideRequest) -> SiteStatus:
    """Shows a message from now, in place of any running override. Automation's guards cannot veto it."""
    checks = Checks(body.revision, body.unless_displacing, body.unless_congested)
    OperatorCommands(runner, who.name, who.via).override(body.message, body.seconds, body.reason, checks, body.resume)
    return _after_acting(request, runner)


@router.delete("/{site}/override", response_model_exclude_unset=True)
def end_override(
    who: Operator,
    request: Request,
    runner: Runner,
    reason: Reason = "",
    revision: str | None = None,
    unless_displacing: Annotated[bool, Query(description=UNLESS_DISPLACING)] = False,
) -> SiteStatus:
    """Ends the override that is on the sign. One that it held back takes over, or else automation does."""
    OperatorCommands(runner, who.name, who.via).end_override(reason, Checks(revision, unless_displacing))
    return _after_acting(request, runner)


@router.post("/{site}/schedule", response_model_exclude_unset=True)
def schedule(who: Operator, request: Request, runner: Runner, body: ScheduleRequest) -> SiteStatus:
    """An override that begins later, whatever the traffic is then."""
    start, checks = parse_time(body.start, runner.site.zone), Checks(unless_displacing=body.unless_displacing)
    OperatorCommands(runner, who.name, who.via).schedule(body.message, start, body.seconds, body.reason, checks)
    return _after_acting(request, runner)


@router.delete("/{site}/schedule", response_model_exclude_unset=True)
def cancel_scheduled(
    who: Operator, request: Request, runner: Runner, start: Annotated[TypedTime, Query()], reason: Reason = ""
) -> SiteStatus:
    """Cancels the scheduled override that has this start."""
    OperatorCommands(runner, who.name, who.via).cancel_scheduled(parse_time(start, runner.site.zone), reason)
    return _after_acting(request, runner)


@router.put("/{site}/approval", response_model_exclude_unset=True)
def approve(who: Operator, request: Request, runner: Runner, body: ApprovalRequest) -> SiteStatus:
    """Shows the proposed message for as long as automation goes on wanting it."""
    OperatorCommands(runner, who.name, who.via).approve(body.message, body.reason)
    return _after_acting(request, runner)


@router.delete("/{site}/approval", response_model_exclude_unset=True)
def withdraw_approval(who: Operator, request: Request, runner: Runner, reason: Reason = "") -> SiteStatus:
    OperatorCommands(runner, who.name, who.via).withdraw_approval(reason)
    return _after_acting(request, runner)


@router.put("/{site}/mode", response_model_exclude_unset=True)
def set_mode(who: Operator, request: Request, runner: Runner, body: ModeRequest) -> SiteStatus:
    OperatorCommands(runner, who.name, who.via).set_mode(body.mode, body.reason)
    return _after_acting(request, runner)


@router.put("/{site}/detectors/{roadway}", response_model_exclude_unset=True)
def set_detector(
    who: Operator, request: Request, runner: Runner, roadway: Roadway, body: DetectorRequest
) -> SiteStatus:
    """While either detector is out of service, automation keeps the sign dark."""
    OperatorCommands(runner, who.name, who.via).set_detector(roadway, body.in_service, body.reason)
    return _after_acting(request, runner)


@router.post("/{site}/acknowledgements", response_model_exclude_unset=True)
def acknowledge(
    who: Operator, request: Request, service: TheService, accounts: TheAccounts, runner: Runner, body: Acknowledgement
) -> SiteStatus:
    """Marks an alarm as seen. It stays listed until its cause has gone."""
    for owner in (runner.site.name, None):
        if alarm := service.alarms.acknowledge(owner, body.part, body.subject, who.name):
            # The audit entry is not in the site's journal, whose failure may be the very alarm.
            accounts.record(who, "alarm", audit.acknowledgement(alarm_title(alarm), owner), alarm.detail)
            return _after_acting(request, runner)
    raise HTTPException(409, "There is no such alarm. It may have cleared.")
