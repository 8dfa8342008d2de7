"""`curbwise backtest`."""

from pathlib import Path
from typing import Annotated

import typer

from controller.cli.common import DateOrderOption, JsonOption, WhereOption, ZoneOption, conditions, named_zone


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
    date_order: DateOrderOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score the demand forecaster on any series of counts.

    It is refitted each day on what came before, as the service does. No curbwise.toml is needed.
    """
    from dataclasses import asdict, replace

    from controller.cli.output import counting, print_json, print_table, warn_of
    from controller.files.counts import read_counts
    from controller.files.flights import FlightColumns, read_flights
    from controller.files.times import parse_time
    from controller.journal.flights import as_versions
    from estimators.demand import backtest as backtesting
    from estimators.demand.chain import default_chain

    zone = named_zone(timezone) if timezone else None
    parsed = read_counts(file, time_ or ["time"], count, conditions(where), date_order, zone)
    warn_of(file, parsed)
    (series,) = parsed.rows
    if flights:
        schedule = read_flights(flights, FlightColumns(date_order=date_order), series.zone)
        warn_of(flights, schedule)
        series = replace(series, flights=as_versions(schedule.rows))
    first = parse_time(start, series.zone)
    days = backtesting.forecast_days(series, default_chain(), first)
    scores = backtesting.score(counting(days, "Forecasting", len(backtesting.nights(series, first))), series.step)
    if as_json:
        print_json({"horizons": [asdict(score) for score in scores]})
        return
    print_table(
        f"Forecasts of {count} from {start}",
        ("Minutes ahead", "Forecasts", "RMSE", "Mean absolute error", "In the 90% band", "RMSE of the last count"),
        [
            (
                str(s.minutes),
                f"{s.forecasts:,}",
                f"{s.rmse:.1f}",
                f"{s.mean_absolute_error:.1f}",
                f"{s.coverage_90:.1%}",
                f"{s.persistence_rmse:.1f}" if s.persistence_rmse is not None else "",
            )
            for s in scores
        ],
        text_columns=0,
    )


def register(app: typer.Typer) -> None:
    app.command()(backtest)
