"""Scores the forecaster on a file of counts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from zoneinfo import ZoneInfo

from controller.files.counts import read_counts
from controller.files.flight_layouts import FlightColumns
from controller.files.flights import read_flights
from controller.files.times import parse_time
from controller.storage.journal.flights import as_versions
from controller.usecases.progress import Progress, Warn
from estimators.demand import backtest
from estimators.demand.chain import default_chain
from estimators.domain.local_time import UTC
from estimators.domain.public_holidays import PublicHolidays
from estimators.domain.vocabulary import DateOrder
from estimators.errors import InputError

USUAL_COUNTRY = "US"
"""For a file that comes with no country and no time zone."""


@dataclass(frozen=True)
class CountsFile:
    path: Path
    time: Sequence[str]
    count: str
    where: Sequence[tuple[str, str]]
    date_order: DateOrder | None
    zone: ZoneInfo | None


def holidays_for(country: str | None, region: str | None, zone: ZoneInfo | None) -> PublicHolidays:
    """The offsets that a file writes fit many countries, so only a zone that was named gives one."""
    try:
        return PublicHolidays.named(country or (None if zone else USUAL_COUNTRY), region, zone or UTC)
    except ValueError as error:
        raise InputError(f"--country and --region: {error}") from None


def backtest_file(
    counts: CountsFile, holidays: PublicHolidays, flights: Path | None, start: str, warn: Warn, progress: Progress
) -> list[backtest.HorizonScore]:
    """`start` is as typed, since only the file may say which zone it is in."""
    parsed = read_counts(counts.path, counts.time, counts.count, counts.where, counts.date_order, counts.zone)
    parsed.warn_of(counts.path, warn)
    series = replace(parsed.rows[0], holidays=holidays)
    if flights:
        schedule = read_flights(flights, FlightColumns(date_order=counts.date_order), series.zone)
        schedule.warn_of(flights, warn)
        series = replace(series, flights=as_versions(schedule.rows))
    first = parse_time(start, series.zone)
    days = backtest.forecast_days(series, default_chain(), first)
    return backtest.score(progress(days, "Forecasting", len(backtest.nights(series, first))), series.step)
