"""Options that several commands share."""

from __future__ import annotations

import importlib
import pkgutil
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Annotated

import typer

from estimators.errors import InputError
from estimators.vocabulary import EARLIEST, LATEST, DateOrder, Instant

if TYPE_CHECKING:
    from zoneinfo import ZoneInfo

    from controller.site import Site

CONFIG_HELP = "The configuration, if not ./curbwise.toml."


def _report_path(path: Path | None) -> Path | None:
    """A slip is caught before the long work, not after it."""
    if path and path.is_dir():
        raise InputError(f"--html: {path} is a folder. Name a file, such as {path / 'report.html'}.")
    if path and not path.parent.is_dir():
        raise InputError(f"--html: there is no folder {path.parent}.")
    return path


ConfigOption = Annotated[Path | None, typer.Option("--config", metavar="FILE", help=CONFIG_HELP)]
SiteOption = Annotated[str | None, typer.Option("--site", metavar="NAME", help="Which site, if there are several.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")]
HtmlOption = Annotated[
    Path | None, typer.Option("--html", metavar="FILE", help="Write a self-contained report.", callback=_report_path)
]
FromOption = Annotated[
    str | None, typer.Option("--from", metavar="TIME", help="Start here, such as 2026-06-01 (local time).")
]
ToOption = Annotated[str | None, typer.Option("--to", metavar="TIME", help="Stop just before this time.")]
DateOrderOption = Annotated[
    DateOrder | None,
    typer.Option("--date-order", case_sensitive=False, help="Day or month first, where the file leaves it open."),
]
WhereOption = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN=VALUE", help="Use only the rows with this value. Repeatable."),
]
ZoneOption = Annotated[
    str | None,
    typer.Option("--timezone", metavar="ZONE", help="The files' time zone. Default: the clock as they write it."),
]

_named_before_command: Path | None = None


def register_commands(app: typer.Typer, package: ModuleType) -> None:
    for module in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f"{package.__name__}.{module.name}").register(app)


def use_config(path: Path | None) -> None:
    """--config may stand before the command as well as after it."""
    global _named_before_command
    _named_before_command = path


def config_path(option: Path | None) -> Path:
    return option or _named_before_command or Path("curbwise.toml")


def open_site(config: Path | None, name: str | None) -> Site:
    from controller.config import load_config
    from controller.site import find_site

    return find_site(load_config(config_path(config)), name)


def period(start: str | None, end: str | None, zone: ZoneInfo) -> tuple[Instant, Instant]:
    from controller.files.times import parse_time

    first, last = parse_time(start, zone) if start else EARLIEST, parse_time(end, zone) if end else LATEST
    if first >= last:
        raise InputError("--from must be before --to.")
    return first, last


def conditions(where: list[str] | None, option: str = "--where") -> list[tuple[str, str]]:
    pairs = []
    for condition in where or ():
        column, equals, value = condition.partition("=")
        if not equals:
            raise InputError(f"{option} takes a name, = and a value, not {condition!r}.")
        pairs.append((column.strip(), value.strip()))
    return pairs


def named_zone(name: str | None) -> ZoneInfo:
    from pydantic import TypeAdapter, ValidationError

    from estimators.documents import Zone, explain

    try:
        return TypeAdapter(Zone).validate_python(name or "UTC")
    except ValidationError as error:
        raise InputError(f"--timezone: {explain(error)}") from None
