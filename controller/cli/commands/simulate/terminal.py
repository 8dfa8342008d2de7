"""`curbwise simulate terminal`."""

from pathlib import Path
from typing import Annotated

import typer

from controller.cli.command import command
from controller.cli.options import (
    DateOrderOption,
    HtmlOption,
    NetworkOption,
    PeriodOptions,
    SeedOption,
    SiteOptions,
    named_zone,
)
from controller.files.destinations import require_writable
from controller.reports.report import Report

commands = typer.Typer()


@command(commands)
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
    date_order: DateOrderOption = None,
    html: HtmlOption = None,
    *,
    period: PeriodOptions,
    site: SiteOptions,
) -> Report:
    """Walk a schedule's passengers through a terminal, and find when they are at the curb.

    With --flights it needs no curbwise.toml. `curbwise terminal init` writes the files to edit.

    A flight brings seats × load_factor × local_share passengers, by the site's airport model unless a terminal file
    says otherwise. A day may have up to 3 million seats.

    A profile is the share of passengers in each 5 minutes, up to 6 hours from the flight. The kinds are early_departure
    (before 09:00), departure, long_haul_departure (long_haul_seats, 240 by default), arrival and long_haul_arrival.
    A kind that the schedule lacks keeps the built-in profile.

    The JSON counts people, and each spread in it has a mean, p95 and max:

    \b
    passengers, missed_flights    Both directions, without those who connect.
    connecting_passengers         They count only in the figures for facilities.
    departing, arriving           How many entered, left and missed, and when.
    discretionary_minutes         The length of a visit to a facility.
    walked_metres, shops_visited  For each passenger.
    facilities                    Visits, stays and people present.
    queues                        Waits, and most_staff_by_hour as a first roster.
    curb_profiles                 72 shares for each kind of flight.
    """
    from controller.reports.progress import working
    from controller.reports.terminal import terminal_summary
    from controller.reports.text import warn
    from controller.usecases.simulate_terminal import TerminalRun, simulate_terminal

    require_writable([routes, html], [flights, network, *(layouts or ())])
    run = TerminalRun(
        site=site.open() if save else site.open_if_any(),
        flights=flights,
        zone=named_zone(timezone),
        date_order=date_order,
        period=period.in_zone,
        layouts=layouts or (),
        network=network,
        seed=seed,
        routes=routes,
        save=save,
    )
    with working("Reading") as announce:
        return terminal_summary(run, *simulate_terminal(run, announce, warn))
