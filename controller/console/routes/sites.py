"""The API for seeing and operating a site. Every action answers with the site as it then stands."""

from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Request
from pydantic import AfterValidator, Field

from controller.console import audit, snapshot
from controller.console.access import Operator, Runner, SiteName, TheAccounts, TheService, Viewer
from controller.console.documents import SiteStatus, SiteSummary, site_status, site_summary
from controller.console.typed import Reason, TypedTime
from controller.core.alarms import Part
from controller.core.orders import Mode
from controller.explanations.alarms import alarm_title
from controller.files.times import parse_time
from controller.service.commands import Checks, OperatorCommands
from controller.service.runner import SiteRunner
from estimators.domain.vocabulary import MINUTE, Message, Roadway
from estimators.support.documents import Document

MAX_MINUTES = 720

router = APIRouter(prefix="/api/sites", tags=["Sites"])


def _not_empty(text: str) -> str:
    if not text:
        raise ValueError("is required, so that others know why")
    return text


UNLESS_DISPLACING = "Answer 409 if this takes time on the sign from another's override, or cuts off a scheduled one."


class _AnyOverride(Document):
    message: Message = Field(description="`none` holds the sign dark.")
    minutes: float = Field(gt=0, le=MAX_MINUTES, strict=True)
    reason: Annotated[Reason, AfterValidator(_not_empty)]
    unless_displacing: bool = Field(False, description=UNLESS_DISPLACING)

    @property
    def seconds(self) -> int:
        return max(1, round(self.minutes * MINUTE))


class OverrideRequest(_AnyOverride):
    unless_congested: bool = Field(False, description="Answer 409 if the receiving roadway is congested or closed.")
    revision: str | None = Field(None, description="Answer 409 if someone else has overridden since this revision.")
    resume: bool | None = Field(
        None, description="Whether the running override carries on afterwards. By default only a scheduled one does."
    )


class ScheduleRequest(_AnyOverride):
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


async def _commands(who: Operator, runner: Runner) -> OperatorCommands:
    return OperatorCommands(runner, who.name, who.via)


Commands = Annotated[OperatorCommands, Depends(_commands)]


def _after_acting(request: Request, runner: SiteRunner) -> SiteStatus:
    request.app.state.live_views.someone_acted()
    service = request.app.state.service
    return site_status(service, snapshot.take(service, runner))


@router.get("", response_model_exclude_unset=True)
def list_sites(who: Viewer, service: TheService) -> list[SiteSummary]:
    return [site_summary(service, name) for name in service.config.sites]


@router.get("/{site}", response_model_exclude_unset=True)
def get_site(who: Viewer, service: TheService, runner: Runner) -> SiteStatus:
    return site_status(service, snapshot.take(service, runner))


@router.put("/{site}/override", response_model_exclude_unset=True)
def override(commands: Commands, request: Request, body: OverrideRequest) -> SiteStatus:
    """Shows a message from now, in place of any running override. Automation's guards cannot veto it."""
    checks = Checks(body.revision, body.unless_displacing, body.unless_congested)
    commands.override(body.message, body.seconds, body.reason, checks, body.resume)
    return _after_acting(request, commands.runner)


@router.delete("/{site}/override", response_model_exclude_unset=True)
def end_override(
    commands: Commands,
    request: Request,
    reason: Reason = "",
    revision: str | None = None,
    unless_displacing: Annotated[bool, Query(description=UNLESS_DISPLACING)] = False,
) -> SiteStatus:
    """Ends the override that is on the sign. One that it held back takes over, or else automation does."""
    commands.end_override(reason, Checks(revision, unless_displacing))
    return _after_acting(request, commands.runner)


@router.post("/{site}/schedule", response_model_exclude_unset=True)
def schedule(commands: Commands, request: Request, body: ScheduleRequest) -> SiteStatus:
    """An override that begins later, whatever the traffic is then."""
    start, checks = parse_time(body.start, commands.runner.site.zone), Checks(unless_displacing=body.unless_displacing)
    commands.schedule(body.message, start, body.seconds, body.reason, checks)
    return _after_acting(request, commands.runner)


@router.delete("/{site}/schedule", response_model_exclude_unset=True)
def cancel_scheduled(
    commands: Commands, request: Request, start: Annotated[TypedTime, Query()], reason: Reason = ""
) -> SiteStatus:
    """Cancels the scheduled override that has this start."""
    commands.cancel_scheduled(parse_time(start, commands.runner.site.zone), reason)
    return _after_acting(request, commands.runner)


@router.put("/{site}/approval", response_model_exclude_unset=True)
def approve(commands: Commands, request: Request, body: ApprovalRequest) -> SiteStatus:
    """Shows the proposed message for as long as automation goes on wanting it."""
    commands.approve(body.message, body.reason)
    return _after_acting(request, commands.runner)


@router.delete("/{site}/approval", response_model_exclude_unset=True)
def withdraw_approval(commands: Commands, request: Request, reason: Reason = "") -> SiteStatus:
    commands.withdraw_approval(reason)
    return _after_acting(request, commands.runner)


@router.put("/{site}/mode", response_model_exclude_unset=True)
def set_mode(commands: Commands, request: Request, body: ModeRequest) -> SiteStatus:
    commands.set_mode(body.mode, body.reason)
    return _after_acting(request, commands.runner)


@router.put("/{site}/detectors/{roadway}", response_model_exclude_unset=True)
def set_detector(commands: Commands, request: Request, roadway: Roadway, body: DetectorRequest) -> SiteStatus:
    """While either detector is out of service, automation keeps the sign dark."""
    commands.set_detector(roadway, body.in_service, body.reason)
    return _after_acting(request, commands.runner)


@router.post("/{site}/acknowledgements", response_model_exclude_unset=True)
def acknowledge(
    who: Operator, request: Request, service: TheService, accounts: TheAccounts, name: SiteName, body: Acknowledgement
) -> SiteStatus | SiteSummary:
    """Marks an alarm as seen. It stays listed until its cause has gone.

    A site that is not running answers with its summary.
    """
    for owner in (name, None):
        if alarm := service.alarms.acknowledge(owner, body.part, body.subject, who.name):
            # The audit entry is not in the site's journal, whose failure may be the very alarm.
            accounts.record(who, "alarm", audit.acknowledgement(alarm_title(alarm), owner), alarm.detail)
            runner = service.runners.get(name)
            return _after_acting(request, runner) if runner else site_summary(service, name)
    raise HTTPException(409, "There is no such alarm. It may have cleared.")
