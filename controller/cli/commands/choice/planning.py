"""`curbwise choice price` and `trips`."""

from pathlib import Path
from typing import Annotated

import typer

from controller.cli.command import command
from controller.cli.commands.choice.airport import AirportOption, SharesOption, site_if_any
from controller.cli.options import DateOrderOption, HtmlOption, PeriodOptions, SiteOptions, ZoneOption, named_zone
from controller.files.destinations import require_writable
from controller.reports.report import Report, spreadsheet

commands = typer.Typer()

ScenarioOption = Annotated[Path | None, typer.Option("--scenario", metavar="FILE", help="Under this scenario.")]


@command(commands)
def price(
    product: Annotated[str, typer.Argument(help="A parking product, such as `terminal`, or a value in its price.")],
    low: Annotated[float | None, typer.Option(metavar="PRICE", help="The lowest. Default: half of today's.")] = None,
    high: Annotated[float | None, typer.Option(metavar="PRICE", help="The highest. Default: thrice today's.")] = None,
    limit: Annotated[
        float | None, typer.Option(metavar="PERCENT", help="How far either curb's traffic may rise above today's.")
    ] = None,
    airport: AirportOption = None,
    shares: SharesOption = None,
    scenario: ScenarioOption = None,
    html: HtmlOption = None,
    *,
    site: SiteOptions,
) -> Report:
    """Sweep a parking price, and find the one that earns most within a limit on curb traffic.

    It gives the price to the cent, and says where a lot is full. --limit may be 0 or negative, and is against today
    even under --scenario.
    """
    from controller.reports.price_sweep import sweep_report
    from controller.usecases.ground_access import price_sweep

    require_writable([html], [airport, shares, scenario])
    _warn_of_cancelled_edits(site, airport, shares)
    here = None if airport or shares else site.open_if_any()
    return sweep_report(*price_sweep(here, airport, shares, scenario, product, (low, high), limit))


@command(commands)
def trips(
    flights: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The schedule. Default: the site's stored flights.")
    ] = None,
    airport: AirportOption = None,
    shares: SharesOption = None,
    scenario: ScenarioOption = None,
    timezone: ZoneOption = None,
    date_order: DateOrderOption = None,
    *,
    period: PeriodOptions,
    site: SiteOptions,
) -> Report:
    """Print vehicle trips by hour, origin, destination and mode as CSV, for a flight schedule.

    The columns are hour, origin, destination, market, mode, vehicle, vehicle_trips, empty_trips, vehicle_miles, and the
    passes along departures and arrivals. One end is always the airport, and the hour is the one at that end. Empty
    trips are part of vehicle_trips. The seats are the schedule's, whatever a scenario says.
    """
    from controller.reports.text import warn
    from controller.usecases.ground_access import trip_table
    from controller.usecases.schedules import ScheduleSource

    _warn_of_cancelled_edits(site, airport, shares)
    source = ScheduleSource(site.open_if_any(), flights, named_zone(timezone), date_order, period.in_zone)
    return spreadsheet(trip_table(source, airport, shares, scenario, warn))


def _warn_of_cancelled_edits(site: SiteOptions, airport: Path | None, shares: Path | None) -> None:
    from controller.reports.access_inputs import cancelled_edits_caution
    from controller.reports.text import warn
    from controller.usecases.ground_access import access_outcomes

    if airport and (found := access_outcomes(site_if_any(site, airport), airport, shares, ())).cancelled:
        warn(cancelled_edits_caution(found.cancelled[0], found.each[0], found.cancelled[1]))
