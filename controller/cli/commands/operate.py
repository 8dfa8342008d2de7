"""`curbwise operate`: what the console does, through the running service's API."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from controller.cli.common import ConfigOption, FromOption, JsonOption, SiteOption, ToOption, config_path
from controller.core.orders import Mode
from estimators.errors import InputError
from estimators.vocabulary import Message, Roadway

if TYPE_CHECKING:
    from controller.console.client import SiteClient

operate = typer.Typer(
    help="See and operate a running service. Put an API token in CURBWISE_TOKEN.", no_args_is_help=True
)

UrlOption = Annotated[
    str | None,
    typer.Option("--url", envvar="CURBWISE_URL", metavar="URL", help="The console, if not the configured one."),
]
Reason = Annotated[str, typer.Option(metavar="TEXT", help="Why, for the audit log.")]
MessageArgument = Annotated[
    str, typer.Argument(metavar="MESSAGE", help="use_arrivals, use_departures, or none for dark.")
]


@operate.command()
def status(
    site: SiteOption = None, url: UrlOption = None, config: ConfigOption = None, as_json: JsonOption = False
) -> None:
    """Show the sign, the reason, both roadways and the health of each part."""
    from controller.cli.output import print_json
    from controller.cli.site_summary import print_status

    (print_json if as_json else print_status)(_client(url, config, site).ask("GET"))


@operate.command()
def override(
    message: MessageArgument,
    reason: Reason,
    minutes: Annotated[float, typer.Option(metavar="N", help="For how long; at most 720.")] = 30,
    at: Annotated[str | None, typer.Option(metavar="TIME", help="Schedule it for this local time.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Even if it sends drivers to a congested roadway.")] = False,
    site: SiteOption = None,
    url: UrlOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show a message, or hold the sign dark, now or later."""
    from controller.console.client import Refusal

    client, hold = _client(url, config, site), {"message": _message(message), "minutes": minutes, "reason": reason}
    if at is not None:
        return _print(client.ask("POST", "/schedule", start=at, **hold), as_json)
    try:
        answer = client.ask("PUT", "/override", unless_congested=not yes, **hold)
    except Refusal as refusal:
        if refusal.code != "congested":
            raise
        if not (sys.stdin.isatty() and typer.confirm(f"{refusal} Go ahead?", err=True)):
            raise InputError(f"{refusal} Nothing was changed; add --yes to go ahead.") from None
        answer = client.ask("PUT", "/override", **hold)
    return _print(answer, as_json)


@operate.command()
def cancel(
    at: Annotated[str | None, typer.Option(metavar="TIME", help="Cancel the one scheduled for this time.")] = None,
    reason: Reason = "",
    site: SiteOption = None,
    url: UrlOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """End the running override, or cancel a scheduled one."""
    path = "/override" if at is None else "/schedule"
    _print(_client(url, config, site).ask("DELETE", path, start=at, reason=reason), as_json)


@operate.command()
def approve(
    message: MessageArgument,
    reason: Reason = "",
    site: SiteOption = None,
    url: UrlOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Approve the proposed message."""
    _print(_client(url, config, site).ask("PUT", "/approval", message=_message(message), reason=reason), as_json)


@operate.command()
def withdraw(
    reason: Reason = "",
    site: SiteOption = None,
    url: UrlOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Withdraw an approval, which darkens the sign."""
    _print(_client(url, config, site).ask("DELETE", "/approval", reason=reason), as_json)


@operate.command()
def mode(
    mode: Annotated[Mode, typer.Argument(case_sensitive=False)],
    reason: Reason = "",
    site: SiteOption = None,
    url: UrlOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Change the site's mode."""
    _print(_client(url, config, site).ask("PUT", "/mode", mode=mode, reason=reason), as_json)


@operate.command()
def detector(
    roadway: Annotated[Roadway, typer.Argument(case_sensitive=False)],
    service: Annotated[Literal["out", "in"], typer.Argument()],
    reason: Reason = "",
    site: SiteOption = None,
    url: UrlOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Take a detector out of service, or put it back."""
    client = _client(url, config, site)
    _print(client.ask("PUT", f"/detectors/{roadway}", in_service=service == "in", reason=reason), as_json)


@operate.command()
def acknowledge(
    alarm: Annotated[str, typer.Argument(metavar="ALARM", help="Its name, as `status` lists it.")],
    site: SiteOption = None,
    url: UrlOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Mark the alarms of this name as seen."""
    client = _client(url, config, site)
    active = client.ask("GET")["alarms"]
    answers = [
        client.ask("POST", "/acknowledgements", part=each["part"], subject=each["subject"])
        for each in active
        if each["name"] == alarm.lower()
    ]
    if not answers:
        raise InputError(f"No alarm is named {alarm!r}. Active: {', '.join(a['name'] for a in active) or 'none'}.")
    _print(answers[-1], as_json)


@operate.command()
def audit(
    kind: Annotated[str, typer.Option(metavar="WORD", help="Such as all, override, mode or sign_in.")] = "changes",
    who: Annotated[str, typer.Option(metavar="NAME", help="Only this person's.")] = "",
    text: Annotated[str, typer.Option("--text", metavar="TEXT", help="Only entries that contain this.")] = "",
    limit: Annotated[int, typer.Option(metavar="N", help="How many, up to 1000.")] = 30,
    start: FromOption = None,
    end: ToOption = None,
    site: SiteOption = None,
    url: UrlOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the newest entries of the audit log."""
    from controller.cli.output import print_json, print_table
    from controller.cli.site_summary import short_time

    wanted = {"kind": kind.lower(), "who": who, "text": text, "limit": limit, "from": start, "to": end}
    answer = _client(url, config, site).ask("GET", "/audit", **wanted)
    if as_json:
        print_json(answer)
    else:
        rows = ((short_time(e["time"]), e["who"], e["what"], e["why"]) for e in answer["entries"])
        print_table("Audit log", ("Time", "Who", "What", "Why"), rows, text_columns=4)


def _client(url: str | None, config: Path | None, site: str | None) -> "SiteClient":
    from controller.console.client import SiteClient

    return SiteClient(url, config_path(config), site)


def _message(typed: str) -> str:
    """Takes a message as the console labels it, too."""
    word = "_".join(typed.lower().replace("-", " ").split())
    return Message.NONE if word == "dark" else word


def _print(status: dict[str, Any], as_json: bool) -> None:
    from controller.cli.output import print_json
    from controller.cli.site_summary import print_sign

    (print_json if as_json else print_sign)(status)


def register(app: typer.Typer) -> None:
    app.add_typer(operate, name="operate")
