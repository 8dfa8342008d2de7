"""Options that several commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal
from zoneinfo import ZoneInfo

import typer

from controller.files.destinations import require_writable
from estimators.domain.vocabulary import EARLIEST, LATEST, DateOrder, Instant
from estimators.errors import InputError

if TYPE_CHECKING:
    from controller.config.loading import Config
    from controller.storage.site import Site

CONFIG_HELP = "The configuration, if not ./curbwise.toml."
StepMinutes = Literal["15", "5", "1"]


def _report_path(path: Path | None) -> Path | None:
    """A slip is caught before the long work, not after it."""
    require_writable([path], [])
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
CountryOption = Annotated[
    str | None,
    typer.Option(metavar="CODE", help="Whose public holidays count, such as US, or none. Default: the time zone's."),
]
RegionOption = Annotated[
    str | None, typer.Option(metavar="CODE", help="The state or province, such as TX, for its own holidays.")
]

ForceOption = Annotated[bool, typer.Option("--force", help="Replace the file that --out names, if it exists.")]
SeedOption = Annotated[int, typer.Option("--seed", min=0, metavar="N", help="The same seed gives the same result.")]
NetworkOption = Annotated[
    Path | None, typer.Option("--network", metavar="FILE", help="The passengers' tables, if not the built-in ones.")
]

_named_before_command: Path | None = None


def use_config(path: Path | None) -> None:
    """--config may stand before the command as well as after it."""
    global _named_before_command
    _named_before_command = path


@dataclass(frozen=True)
class OptionGroup:
    """Options that commands take together. Each field is one."""


@dataclass(frozen=True)
class ConfigOptions(OptionGroup):
    config: ConfigOption = None

    @property
    def path(self) -> Path:
        return self.config or _named_before_command or Path("curbwise.toml")

    def load(self) -> "Config":
        from controller.config.loading import load_config

        return load_config(self.path)


@dataclass(frozen=True)
class SiteOptions(ConfigOptions):
    site: SiteOption = None

    def open(self) -> "Site":
        from controller.storage.site import find_site

        return find_site(self.load(), self.site)

    def open_if_any(self) -> "Site | None":
        """For a command that also works where there is no configuration."""
        return self.open() if self.site or self.config or self.path.exists() else None


@dataclass(frozen=True)
class PeriodOptions(OptionGroup):
    start: FromOption = None
    end: ToOption = None

    def in_zone(self, zone: ZoneInfo) -> tuple[Instant, Instant]:
        from controller.files.times import parse_time

        first = parse_time(self.start, zone) if self.start else EARLIEST
        last = parse_time(self.end, zone) if self.end else LATEST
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


def named_zone(name: str | None) -> ZoneInfo | None:
    from pydantic import TypeAdapter, ValidationError

    from estimators.domain.fields import Zone
    from estimators.support.documents import explain

    try:
        return TypeAdapter(Zone).validate_python(name) if name else None
    except ValidationError as error:
        raise InputError(f"--timezone: {explain(error)}") from None
