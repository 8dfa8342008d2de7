"""`curbwise choice airport`, `scenarios` and `synthesize`."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from controller.cli.command import command
from controller.cli.options import HtmlOption, SeedOption, SiteOptions
from controller.files.destinations import copy_to_edit, require_writable
from controller.reports.report import Report, spreadsheet, told
from estimators.errors import InputError

if TYPE_CHECKING:
    from controller.storage.site import Site

commands = typer.Typer()
airport_commands = typer.Typer(
    name="airport", help="Edit, inspect and install an airport's ground-access model.", no_args_is_help=True
)
commands.add_typer(airport_commands)

AIRPORT_HELP = "An airport's file. Without one, the site's installed model, or else the default."
AirportOption = Annotated[Path | None, typer.Option("--airport", metavar="FILE", help=AIRPORT_HELP)]
SharesOption = Annotated[
    Path | None, typer.Option("--shares", metavar="FILE", help="Calibrate to this table of `mode` and `share`.")
]
ZoneTripsOption = Annotated[
    Path | None, typer.Option("--zone-trips", metavar="FILE", help="Write trips, miles and emissions by zone and mode.")
]


def site_if_any(site: SiteOptions, own_file: Path | None) -> "Site | None":
    """A file of one's own needs no site, and is only compared with a site's model where there is one."""
    with suppress(*[InputError] if own_file else []):
        return site.open_if_any()
    return None


@command(airport_commands)
def init(folder: Annotated[Path, typer.Argument(help="Where to write them.")] = Path()) -> Report:
    """Write the default airport and three scenarios, to edit."""
    from estimators.access.airport import AIRPORT_FILE_NAME, DEFAULT_AIRPORT_PATH, EXAMPLES

    scenarios = {example.name: example for example in sorted(EXAMPLES.glob("*.toml"))}
    copies = list(map(str, copy_to_edit(folder, {AIRPORT_FILE_NAME: DEFAULT_AIRPORT_PATH} | scenarios)))
    return told({"written": copies}, f"Wrote {', '.join(copies)}.", f"Next: curbwise choice airport show {copies[0]}")


@command(airport_commands)
def show(
    airport: Annotated[Path | None, typer.Argument(help=AIRPORT_HELP)] = None,
    shares: SharesOption = None,
    trips: ZoneTripsOption = None,
    html: HtmlOption = None,
    *,
    site: SiteOptions,
) -> Report:
    """Print mode shares, vehicles, parking and emissions.

    --shares may hold fractions, percentages or counts, and needs every mode. Rows for one mode add up, so a survey with
    a `mode` and a `weight` for each respondent will do.
    """
    from controller.reports.ground_access import access_summary
    from controller.usecases.ground_access import access_outcomes

    require_writable([trips, html], [airport, shares])
    return access_summary(access_outcomes(site_if_any(site, airport or shares), airport, shares, ()), trips)


@command(airport_commands)
def install(
    airport: Annotated[Path | None, typer.Argument(help="An airport's file. Without one, the default.")] = None,
    shares: SharesOption = None,
    corrected: Annotated[
        bool, typer.Option("--corrected", help="The edited prices and times only correct mistakes in the old ones.")
    ] = False,
    *,
    site: SiteOptions,
) -> Report:
    """Make this the site's ground-access model, and say what that changes."""
    from controller.reports.scheduled_scenarios import installed_summary
    from controller.usecases import scheduled_scenarios

    here = site.open()
    return installed_summary(here, scheduled_scenarios.install(here, airport, shares, corrected))


@command(commands)
def scenarios(
    files: Annotated[list[Path], typer.Argument(metavar="SCENARIO...", help="Each is set against today.")],
    airport: AirportOption = None,
    shares: SharesOption = None,
    trips: ZoneTripsOption = None,
    html: HtmlOption = None,
    *,
    site: SiteOptions,
) -> Report:
    """Compare an airport's scenarios side by side."""
    from controller.reports.ground_access import access_summary
    from controller.usecases.ground_access import access_outcomes

    require_writable([trips, html], [airport, shares, *files])
    return access_summary(access_outcomes(site_if_any(site, airport or shares), airport, shares, files), trips)


@command(commands)
def synthesize(
    survey: Annotated[Path, typer.Argument(help="A table with a row per party.")],
    redraw: Annotated[
        list[str],
        typer.Option(
            metavar="COLUMNS", help="Columns, with commas between, to take together from another party. Repeatable."
        ),
    ],
    size: Annotated[int, typer.Option(min=1, metavar="N", help="How many parties.")] = 20_000,
    by: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Take them only from parties alike in this. Repeatable.")
    ] = None,
    weight: Annotated[str | None, typer.Option(metavar="COLUMN", help="The survey's weight.")] = None,
    seed: SeedOption = 0,
) -> Report:
    """Print a large sample of parties, drawn from a survey, as CSV.

    Each party starts as a copy of a respondent, drawn by weight. Each --redraw group then comes whole from another.
    Keep columns that depend on each other in one group, such as a party's size and its fare.
    """
    from controller.files.frames import frame_rows
    from controller.usecases.ground_access import synthesize_parties

    groups = [[name.strip() for name in group.split(",")] for group in redraw]
    alike = [name.strip() for names in by or () for name in names.split(",")]
    return spreadsheet(frame_rows(synthesize_parties(survey, size, groups, alike, weight, seed)))
