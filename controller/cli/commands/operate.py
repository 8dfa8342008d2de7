"""`curbwise operate`: what the console does, through the running service's API."""

import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from controller.cli.calendar_options import EntryOptions
from controller.cli.command import command
from controller.cli.options import (
    PeriodOptions,
    SiteOptions,
)
from controller.core.orders import Mode
from controller.reports.report import Report
from estimators.domain.vocabulary import Message, Roadway
from estimators.errors import InputError

if TYPE_CHECKING:
    from controller.adapters.api_client import SiteClient

commands = typer.Typer(
    name="operate", help="See and operate a running service. Put an API token in CURBWISE_TOKEN.", no_args_is_help=True
)
calendar = typer.Typer(name="calendar", help="Closures, works, crowds and barred messages.", no_args_is_help=True)
commands.add_typer(calendar)

UrlOption = Annotated[
    str | None,
    typer.Option("--url", envvar="CURBWISE_URL", metavar="URL", help="The console, if not the configured one."),
]
Reason = Annotated[str, typer.Option(metavar="TEXT", help="Why, for the audit log.")]
EntryNumber = Annotated[int, typer.Argument(metavar="NUMBER", help="From `operate calendar list`.")]
Mistake = Annotated[bool, typer.Option("--mistake", help="It was wrong all along, so this applies to its past too.")]
MessageArgument = Annotated[
    str, typer.Argument(metavar="MESSAGE", help="use_arrivals, use_departures, or none for dark.")
]


@dataclass(frozen=True)
class ServiceOptions(SiteOptions):
    url: UrlOption = None

    def client(self) -> "SiteClient":
        from controller.adapters.api_client import SiteClient

        return SiteClient(self.url, self.path, self.site)


@command(commands)
def status(service: ServiceOptions) -> Report:
    """Show the sign, the reason, both roadways and the health of each part."""
    from controller.reports.site_status import status_report

    return status_report(service.client().ask("GET"))


@command(commands)
def override(
    message: MessageArgument,
    reason: Reason,
    minutes: Annotated[float, typer.Option(metavar="N", help="For how long; at most 720.")] = 30,
    at: Annotated[str | None, typer.Option(metavar="TIME", help="Schedule it for this local time.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Even if it sends drivers to a jam or a closure.")] = False,
    *,
    service: ServiceOptions,
) -> Report:
    """Show a message, or hold the sign dark, now or later."""
    from controller.adapters.api_client import Refusal

    client, hold = service.client(), {"message": _message(message), "minutes": minutes, "reason": reason}
    if at is not None:
        return _sign(client.ask("POST", "/schedule", start=at, **hold))
    try:
        return _sign(client.ask("PUT", "/override", unless_congested=not yes, **hold))
    except Refusal as refusal:
        if refusal.code != "congested":
            raise
        if not (sys.stdin.isatty() and typer.confirm(f"{refusal} Go ahead?", err=True)):
            raise InputError(f"{refusal} Nothing was changed; add --yes to go ahead.") from None
    return _sign(client.ask("PUT", "/override", **hold))


@command(commands)
def cancel(
    at: Annotated[str | None, typer.Option(metavar="TIME", help="Cancel the one scheduled for this time.")] = None,
    reason: Reason = "",
    *,
    service: ServiceOptions,
) -> Report:
    """End the running override, or cancel a scheduled one."""
    return _sign(service.client().ask("DELETE", "/override" if at is None else "/schedule", start=at, reason=reason))


@command(commands)
def approve(message: MessageArgument, reason: Reason = "", *, service: ServiceOptions) -> Report:
    """Approve the proposed message."""
    return _sign(service.client().ask("PUT", "/approval", message=_message(message), reason=reason))


@command(commands)
def withdraw(reason: Reason = "", *, service: ServiceOptions) -> Report:
    """Withdraw an approval, which darkens the sign."""
    return _sign(service.client().ask("DELETE", "/approval", reason=reason))


@command(commands)
def mode(
    mode: Annotated[Mode, typer.Argument(case_sensitive=False)], reason: Reason = "", *, service: ServiceOptions
) -> Report:
    """Change the site's mode."""
    return _sign(service.client().ask("PUT", "/mode", mode=mode, reason=reason))


@command(commands)
def detector(
    roadway: Annotated[Roadway, typer.Argument(case_sensitive=False)],
    state: Annotated[Literal["out", "in"], typer.Argument(metavar="out|in")],
    reason: Reason = "",
    *,
    service: ServiceOptions,
) -> Report:
    """Take a detector out of service, or put it back."""
    return _sign(service.client().ask("PUT", f"/detectors/{roadway}", in_service=state == "in", reason=reason))


@command(commands)
def acknowledge(
    alarm: Annotated[str, typer.Argument(metavar="ALARM", help="Its name, as `status` lists it.")],
    service: ServiceOptions,
) -> Report:
    """Mark the alarms of this name as seen."""
    return _sign(service.client().acknowledge(alarm))


@command(commands)
def audit(
    kind: Annotated[str, typer.Option(metavar="WORD", help="Such as all, override, mode or sign_in.")] = "changes",
    who: Annotated[str, typer.Option(metavar="NAME", help="Only this person's.")] = "",
    text: Annotated[str, typer.Option("--text", metavar="TEXT", help="Only entries that contain this.")] = "",
    limit: Annotated[int, typer.Option(metavar="N", help="How many, up to 1000.")] = 30,
    *,
    period: PeriodOptions,
    service: ServiceOptions,
) -> Report:
    """Show the newest entries of the audit log."""
    from controller.reports.site_status import audit_report

    wanted = {"kind": kind.lower(), "who": who, "text": text, "limit": limit, "from": period.start, "to": period.end}
    return audit_report(service.client().ask("GET", "/audit", **wanted))


@command(calendar, "list")
def list_entries(period: PeriodOptions, service: ServiceOptions) -> Report:
    """List the entries that are running or still to come, or those of a period."""
    from controller.reports.site_status import calendar_report

    return calendar_report(service.client().ask("GET", "/calendar", **{"from": period.start, "to": period.end}))


@command(calendar)
def add(
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Its name, which the sign's reason quotes.")],
    entry: EntryOptions,
    service: ServiceOptions,
) -> Report:
    """Say what is coming. It binds automation at once.

    \b
    curbwise operate calendar add --reason Paving --roadway departures \\
        --lanes-closed 1/4 --repeat "weeknights 22:00 to 05:00"
    """
    from controller.reports.site_status import entry_report

    return entry_report(service.client().ask("POST", "/calendar", reason=reason, **entry.fields()))


@command(calendar)
def change(
    number: EntryNumber,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="A new name for it.")] = None,
    mistake: Mistake = False,
    *,
    entry: EntryOptions,
    service: ServiceOptions,
) -> Report:
    """Change an entry from now on. What is not given stays, and '' clears --until, --repeat or --bar."""
    from controller.reports.site_status import entry_report

    client, changes = service.client(), entry.fields() | ({"reason": reason} if reason else {})
    if not changes:
        raise InputError("Say what to change, such as --until or --lanes-closed.")
    old = client.ask("GET", f"/calendar/{number}")
    path = f"/calendar/{number}?revision={old['revision']}&mistake={mistake}"
    return entry_report(client.ask("PUT", path, **old["entry"] | changes))


@command(calendar)
def remove(number: EntryNumber, reason: Reason = "", mistake: Mistake = False, *, service: ServiceOptions) -> Report:
    """End an entry now, with all its repeats. What has already happened is kept, for the fit."""
    from controller.reports.site_status import ended_report

    return ended_report(service.client().ask("DELETE", f"/calendar/{number}", reason=reason, mistake=mistake))


def _message(typed: str) -> str:
    """Takes a message as the console labels it, too."""
    word = "_".join(typed.lower().replace("-", " ").split())
    return Message.NONE if word == "dark" else word


def _sign(status: dict[str, Any]) -> Report:
    from controller.reports.site_status import sign_report

    return sign_report(status)
