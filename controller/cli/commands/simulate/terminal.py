"""`curbwise simulate terminal`."""

from __future__ import annotations

from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from controller.cli.common import (
    ConfigOption,
    DateOrderOption,
    FromOption,
    HtmlOption,
    JsonOption,
    SiteOption,
    ToOption,
    config_path,
    named_zone,
    open_site,
    period,
)
from controller.cli.destinations import require_writable
from controller.cli.planning_options import NetworkOption, SeedOption
from estimators.errors import InputError
from estimators.vocabulary import DateOrder

if TYPE_CHECKING:
    from zoneinfo import ZoneInfo

    from controller.site import Site
    from simulators.terminal.schedule import Schedule
    from simulators.terminal.summary import Summary


def terminal(
    flights: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The schedule. Default: the site's stored flights.")
    ] = None,
    layouts: Annotated[
        list[Path] | None,
        typer.Option("--terminal", metavar="FILE", help="Changes to the built-in terminal. Repeat it for more."),
    ] = None,
    network: NetworkOption = None,
    seed: SeedOption = 0,
    timezone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="For --flights. Default: the site's, or the clock as written.")
    ] = None,
    routes: Annotated[Path | None, typer.Option(metavar="FILE", help="Write every passenger's route as CSV.")] = None,
    save: Annotated[
        bool, typer.Option("--save", help="Make these curb profiles the site's, for its forecast.")
    ] = False,
    start: FromOption = None,
    end: ToOption = None,
    date_order: DateOrderOption = None,
    site: SiteOption = None,
    config: ConfigOption = None,
    html: HtmlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Walk a schedule's passengers through a terminal, and find when they are at the curb.

    With --flights it needs no curbwise.toml. `curbwise terminal init` writes the files to edit.
    """
    from controller.cli.output import print_json, warn, working
    from controller.files.terminal_routes import RouteWriter
    from controller.reports.terminal import cautions, terminal_report
    from simulators.terminal.layout import load_terminal
    from simulators.terminal.parties import Mix, load_network
    from simulators.terminal.run import simulate

    require_writable([routes, html], [flights, network, *(layouts or ())])
    here = open_site(config, site) if save or site or config or config_path(config).exists() else None
    building, tables = load_terminal(*layouts or ()), load_network(network)
    mix = Mix.of(tables)
    if flights:
        zone = named_zone(timezone) if timezone else here.zone if here else None
        schedule = _file_schedule(flights, zone, date_order, start, end)
    elif here:
        schedule = _stored_schedule(here, start, end)
    else:
        raise InputError("Name a schedule with --flights FILE. It has the columns flight, direction and scheduled.")
    with working(f"Simulating {len(schedule):,} flights"), ExitStack() as files:

        @cache
        def writer(path: Path) -> RouteWriter:
            """Opened at the first journeys, so that a refused run leaves an earlier file as it was."""
            return RouteWriter(files.enter_context(path.open("w", encoding="utf-8", newline="")), mix)

        summary = simulate(
            schedule, building, mix, seed, (lambda batch: writer(routes).write(batch)) if routes else None
        )
    for caution in cautions(summary):
        warn(caution)
    assumed = sum(node.assumed for node in tables.nodes.values())
    basis = (
        f"Terminal: {', '.join(path.name for path in layouts) if layouts else 'the built-in one, which is assumed'}. "
        f"{assumed} of the {len(tables.nodes)} passenger tables are assumed."
    )
    if html:
        terminal_report(summary, basis).write(html)
    if as_json:
        print_json(summary.model_dump(mode="json"))
    else:
        _print(summary, basis)
    if save and here:
        _save(summary, here)


def _file_schedule(
    path: Path, zone: ZoneInfo | None, order: DateOrder | None, start: str | None, end: str | None
) -> Schedule:
    from controller.cli.output import warn_of
    from controller.files.terminal_schedule import as_schedule, read_plain_flights

    parsed, zone = read_plain_flights(path, zone, order)
    first, last = period(start, end, zone)
    warn_of(path, parsed)
    return as_schedule([flight for flight in parsed.rows if first <= flight.scheduled < last], zone)


def _stored_schedule(here: Site, start: str | None, end: str | None) -> Schedule:
    from controller.files.terminal_schedule import as_schedule
    from controller.journal.flights import latest_between

    with here.open_journal() as journal:
        stored = list(latest_between(journal, *period(start, end, here.zone)))
    if not stored:
        raise InputError(f"{here.name} has no stored flights for that time. Import some, or use --flights FILE.")
    return as_schedule(stored, here.zone)


def _print(summary: Summary, basis: str) -> None:
    from controller.cli.output import print_table, say
    from controller.reports.terminal import facility_listing, headlines, profile_listing, queue_listing, scope

    say(f"{scope(summary)}\n{basis}\n")
    for name, value, remark in headlines(summary):
        say(f"{name:<20}{value} ({remark})")
    print_table("Minutes between the curb and the flight", *profile_listing(summary))
    print_table("Queues, in minutes", *queue_listing(summary))
    print_table("Facilities, in minutes", *facility_listing(summary))


def _save(summary: Summary, here: Site) -> None:
    from controller.cli.output import err
    from controller.reports.terminal import label
    from estimators.demand.curb_profiles import KINDS, CurbProfiles, default_curb_profiles

    here.folder.mkdir(parents=True, exist_ok=True)
    CurbProfiles.model_validate(default_curb_profiles().model_dump() | summary.curb_profiles).save(
        here.curb_profiles_path
    )
    lacking = [label(kind).lower() for kind in KINDS if kind not in summary.curb_profiles]
    kept = f" The built-in ones stand in for: {', '.join(lacking)}." if lacking else ""
    err.print(f"Saved the curb profiles of {here.name}.{kept} Run `curbwise fit` to put them to use.", soft_wrap=True)


def register(app: typer.Typer) -> None:
    app.command()(terminal)
