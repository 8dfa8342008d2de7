"""`curbwise backtest`."""

from pathlib import Path
from typing import Annotated

import typer

from controller.cli.command import command
from controller.cli.options import (
    CountryOption,
    DateOrderOption,
    RegionOption,
    WhereOption,
    ZoneOption,
    conditions,
    named_zone,
)
from controller.reports.report import Report

commands = typer.Typer()


@command(commands)
def backtest(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A table of times and counts at a regular step.")],
    count: Annotated[str, typer.Option(metavar="COLUMN", help="The counts.")],
    start: Annotated[str, typer.Option("--from", metavar="TIME", help="Score forecasts from here on.")],
    flights: Annotated[Path | None, typer.Option(metavar="FILE", help="A flight schedule to forecast with.")] = None,
    time_: Annotated[
        list[str] | None,
        typer.Option(
            "--time", metavar="COLUMN", help="The times, if not `time`. Give it twice for a date and a time column."
        ),
    ] = None,
    where: WhereOption = None,
    timezone: ZoneOption = None,
    country: CountryOption = None,
    region: RegionOption = None,
    date_order: DateOrderOption = None,
) -> Report:
    """Score the demand forecaster on any series of counts.

    It is refitted each day on what came before, as the service does. No curbwise.toml is needed.
    With neither --country nor --timezone, the public holidays are those of the US.
    """
    from controller.reports.backtest import backtest_report
    from controller.reports.progress import counting
    from controller.reports.text import warn
    from controller.usecases.backtest import CountsFile, backtest_file, holidays_for

    counts = CountsFile(file, time_ or ["time"], count, conditions(where), date_order, named_zone(timezone))
    holidays = holidays_for(country, region, counts.zone)
    return backtest_report(backtest_file(counts, holidays, flights, start, warn, counting), count, start, holidays)
