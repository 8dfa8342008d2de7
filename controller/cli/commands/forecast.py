"""`curbwise forecast`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from controller.cli.common import ConfigOption, FromOption, HtmlOption, JsonOption, SiteOption, open_site
from estimators.errors import InputError
from estimators.vocabulary import HOUR, INTERVAL


def forecast(
    day: Annotated[str | None, typer.Option(metavar="DATE", help="The whole of this day, such as 2026-06-01.")] = None,
    start: FromOption = None,
    hours: Annotated[
        float | None, typer.Option(min=0.25, max=168, metavar="N", help="How far ahead. Default: 3, or all of --day.")
    ] = None,
    scenario: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Set a ground-access scenario beside it.")
    ] = None,
    html: HtmlOption = None,
    site: SiteOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Forecast the demand on each roadway, and the messages that it would bring.

    It starts now, or where the stored data ends. Flights alone are enough for a first forecast.
    """
    from controller.cli.output import print_json, print_table, say
    from controller.files.times import parse_time
    from controller.forecasting import default_start, forecast_site, intervals_in_day
    from controller.ground_access import site_trip_rates
    from controller.reports import forecast as reporting
    from estimators.local_time import date_and_time

    if day and start:
        raise InputError("Give --day or --from, not both.")
    here = open_site(config, site)
    if named := day or start:
        first = parse_time(named, here.zone) // INTERVAL * INTERVAL
    else:
        with here.open_journal() as journal:
            first = default_start(journal, int(time.time()))
    intervals = intervals_in_day(first, here.zone) if day and not hours else round((hours or 3) * HOUR / INTERVAL)
    usual = forecast_site(here, first, intervals)
    changed = forecast_site(here, first, intervals, site_trip_rates(here, scenario)) if scenario else None
    if html:
        reporting.forecast_report(here, usual, changed).write(html)
    if as_json:
        document = reporting.forecast_document(usual, here.zone)
        print_json(document | {"scenario": changed and reporting.forecast_document(changed, here.zone)})
        return
    print_table(
        f"Vehicles per 15 minutes from {date_and_time(first, here.zone)} ({here.zone})",
        *reporting.forecast_table(usual, changed, here.zone),
    )
    say("\n".join(["", *reporting.findings(usual, changed, here.zone), *[f"Wrote {html}."] * bool(html)]))


def register(app: typer.Typer) -> None:
    app.command()(forecast)
