"""`curbwise choice airport`, `scenarios` and `synthesize`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from controller.cli.common import ConfigOption, HtmlOption, JsonOption, SiteOption, config_path, open_site
from controller.cli.destinations import copy_to_edit, require_writable
from controller.cli.planning_options import SeedOption

if TYPE_CHECKING:
    from estimators.access.model import AccessModel
    from estimators.access.vehicles import Outcome

AIRPORT_HELP = "An airport's file. Without one, the site's installed model, or else the default."

SharesOption = Annotated[
    Path | None, typer.Option("--shares", metavar="FILE", help="Calibrate to this table of `mode` and `share`.")
]
ZoneTripsOption = Annotated[
    Path | None, typer.Option("--zone-trips", metavar="FILE", help="Write vehicle trips by zone and mode as CSV.")
]


def init(
    folder: Annotated[Path, typer.Argument(help="Where to write them.")] = Path(), as_json: JsonOption = False
) -> None:
    """Write the default airport and three scenarios, to edit."""
    from controller.cli.output import print_json, say
    from estimators.access.airport import DEFAULT_AIRPORT_PATH, EXAMPLES

    scenarios = {example.name: example for example in sorted(EXAMPLES.glob("*.toml"))}
    copies = copy_to_edit(folder, {"airport.toml": DEFAULT_AIRPORT_PATH} | scenarios)
    if as_json:
        print_json({"written": list(map(str, copies))})
    else:
        say(f"Wrote {', '.join(map(str, copies))}.\nNext: curbwise choice airport show {folder / 'airport.toml'}")


def show(
    airport: Annotated[Path | None, typer.Argument(help=AIRPORT_HELP)] = None,
    shares: SharesOption = None,
    trips: ZoneTripsOption = None,
    html: HtmlOption = None,
    site: SiteOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print mode shares, and vehicles by roadway and by zone."""
    require_writable([trips, html], [airport, shares])
    _present([_model(airport, shares, site, config).outcome()], trips, html, as_json)


def install(
    airport: Annotated[Path | None, typer.Argument(help="An airport's file. Without one, the default.")] = None,
    shares: SharesOption = None,
    site: SiteOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make this the model behind a site's forecast."""
    from controller import installed_airport
    from controller.cli.output import print_json, say
    from controller.files.airport import load_airport

    here = open_site(config, site)
    rates = installed_airport.install(here, load_airport(airport, shares))
    if as_json:
        print_json(rates.model_dump())
    else:
        say(
            f"Installed for {here.name}. 100 departing seats put {100 * rates.per_departing_seat[0]:.1f} vehicles on "
            f"Departures, and 100 arriving seats put {100 * rates.per_arriving_seat[1]:.1f} on Arrivals.\n"
            "If the site has history, run `curbwise fit` so that its corrections suit these rates."
        )


def scenarios(
    files: Annotated[list[Path], typer.Argument(metavar="SCENARIO...", help="Each is set against today.")],
    airport: Annotated[Path | None, typer.Option("--airport", metavar="FILE", help=AIRPORT_HELP)] = None,
    shares: SharesOption = None,
    trips: ZoneTripsOption = None,
    html: HtmlOption = None,
    site: SiteOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Compare an airport's scenarios side by side."""
    from controller.files.airport import run_scenario

    require_writable([trips, html], [airport, shares, *files])
    model = _model(airport, shares, site, config)
    _present([model.outcome(), *(run_scenario(model, path) for path in files)], trips, html, as_json)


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
) -> None:
    """Print a large sample of parties, drawn from a survey, as CSV."""
    import sys

    from controller.files.frames import read_frame
    from controller.files.writing import write_frame
    from estimators.access import synthesis

    groups = [[name.strip() for name in group.split(",")] for group in redraw]
    alike = [name.strip() for names in by or () for name in names.split(",")]
    frame = read_frame(survey, [*alike, *(name for group in groups for name in group), *filter(None, [weight])])
    write_frame(synthesis.synthesize(frame, size, groups, alike, weight, seed), sys.stdout)


def _model(airport: Path | None, shares: Path | None, site: str | None, config: Path | None) -> AccessModel:
    from controller.files.airport import load_airport
    from controller.installed_airport import installed_model

    if airport or shares or not (site or config or config_path(config).exists()):
        return load_airport(airport, shares)
    return installed_model(open_site(config, site))


def _present(outcomes: Sequence[Outcome], trips_path: Path | None, html: Path | None, as_json: bool) -> None:
    from controller.cli.output import print_json, print_table
    from controller.files.writing import save_csv
    from controller.reports.ground_access import access_report, listings, zone_trips

    if html:
        access_report(outcomes).write(html)
    if trips_path:
        rows = [(one.name, *key, round(trips, 3)) for one in outcomes for *key, trips in zone_trips(one)]
        save_csv([("scenario", "market", "zone", "mode", "vehicle_trips"), *rows], trips_path)
    if as_json:
        documents = [outcome.model_dump() for outcome in outcomes]
        print_json({"outcomes": documents} if len(documents) > 1 else documents[0])
    else:
        for listing in listings(outcomes):
            print_table(*listing)


def register(app: typer.Typer) -> None:
    group = typer.Typer(help="Edit, inspect and install an airport's ground-access model.", no_args_is_help=True)
    for command in (init, show, install):
        group.command()(command)
    app.add_typer(group, name="airport")
    app.command()(scenarios)
    app.command()(synthesize)
