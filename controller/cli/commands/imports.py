"""`curbwise import`."""

import time
from pathlib import Path
from typing import Annotated, Any

import typer

from controller.cli.common import (
    ConfigOption,
    DateOrderOption,
    FromOption,
    JsonOption,
    SiteOption,
    ToOption,
    WhereOption,
    conditions,
    config_path,
    open_site,
    period,
)
from estimators.errors import InputError
from estimators.vocabulary import DAY, Direction, Message, Roadway, SpeedUnit, Stamp

group = typer.Typer(help="Store readings, a sign log or flights. Doing it twice changes nothing.", no_args_is_help=True)


def _column(help_: str, *names: str) -> Any:
    return typer.Option(*names, metavar="COLUMN", help=help_)


def _every_row(help_: str) -> Any:
    return typer.Option("--as", case_sensitive=False, help=help_)


File = Annotated[Path, typer.Argument(metavar="FILE", help="A CSV or Excel file.")]
AsIs = Annotated[bool, typer.Option("--as-is", help="Store it even if its units look unlike the stored history's.")]
TWICE = "Give it twice for a date and a time column."


@group.command()
def readings(
    file: File,
    time_: Annotated[list[str] | None, _column(f"When. {TWICE}", "--time")] = None,
    flow: Annotated[list[str] | None, _column("Vehicles counted. Repeat it for each lane or class.")] = None,
    speed: Annotated[list[str] | None, _column("Their speed: one, or one for each --flow.")] = None,
    roadway: Annotated[Roadway | None, _every_row("The roadway of every row.")] = None,
    where: WhereOption = None,
    lane: Annotated[str | None, _column("The lane, in a file with a row per lane.")] = None,
    stamp: Annotated[
        Stamp, typer.Option(case_sensitive=False, help="Which end of its interval a time marks.")
    ] = Stamp.START,
    speed_unit: Annotated[
        SpeedUnit | None, typer.Option(case_sensitive=False, help="The file's, if not the site's.")
    ] = None,
    flow_per_hour: Annotated[bool, typer.Option("--flow-per-hour", help="The flows are hourly rates.")] = False,
    interval_minutes: Annotated[
        float | None,
        typer.Option(min=0, max=1440, metavar="N", help="Each row's length, where its times do not show it."),
    ] = None,
    date_order: DateOrderOption = None,
    as_is: AsIs = False,
    site: SiteOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Store detector readings.

    The plain format has the columns time, roadway, flow and speed. For any other export, name its columns.
    Lanes and finer intervals are combined into 15-minute readings.

    \b
    curbwise import readings radar.csv --as arrivals --time "Read Date" \\
        --flow Volume --speed Speed --lane Lane --where Direction=NB
    """
    from controller.cli.import_summary import report
    from controller.cli.output import working
    from controller.files.readings import ReadingColumns, read_readings
    from controller.importing import check_units, import_readings

    here = open_site(config, site)
    columns = ReadingColumns(
        time_ or ("time",), flow or ("flow",), speed or ("speed",), roadway, lane, conditions(where),
        stamp, speed_unit, flow_per_hour, date_order, interval_minutes,
    )  # fmt: skip
    with working(f"Reading {file}") as announce:
        parsed = read_readings(file, columns, here.zone, here.settings.speed_unit)
        announce("Storing")
        with here.open_journal() as journal:
            if not as_is:
                check_units(journal, parsed.rows, str(file))
            summary = import_readings(journal, parsed, file.name, int(time.time()))
    report(summary, "readings", here, as_json)


@group.command()
def signs(
    file: File,
    start: Annotated[list[str] | None, _column(f"When it was lit. {TWICE}", "--start", "--time")] = None,
    end: Annotated[list[str] | None, _column(f"When it went dark. {TWICE}")] = None,
    message_column: Annotated[str, _column("What it said.", "--message")] = "message",
    message: Annotated[Message | None, _every_row("The message of every row.")] = None,
    where: WhereOption = None,
    date_order: DateOrderOption = None,
    site: SiteOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Store a log of what the sign showed.

    The plain format has the columns start, end and message.
    """
    from controller.cli.import_summary import report
    from controller.files.signs import SignColumns, read_signs
    from controller.importing import import_signs

    here = open_site(config, site)
    columns = SignColumns(start or ("start",), end or ("end",), message_column, message, conditions(where), date_order)
    parsed = read_signs(file, columns, here.zone)
    with here.open_journal() as journal:
        report(import_signs(journal, parsed, file.name, int(time.time())), "sign periods", here, as_json)


@group.command()
def flights(
    file: File,
    flight: Annotated[list[str] | None, _column("Its name. Give it twice for a carrier and a number.")] = None,
    scheduled: Annotated[list[str] | None, _column(f"Its scheduled time. {TWICE}", "--time", "--scheduled")] = None,
    direction_column: Annotated[str, _column("Whether it departs or arrives.", "--direction")] = "direction",
    direction: Annotated[Direction | None, _every_row("The direction of every row.")] = None,
    seats: Annotated[str | None, _column("Its seats.")] = None,
    estimated: Annotated[list[str] | None, _column(f"Its estimated or actual time. {TWICE}")] = None,
    cancelled: Annotated[str | None, _column("Whether it is cancelled.")] = None,
    where: WhereOption = None,
    date_order: DateOrderOption = None,
    site: SiteOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Store a flight schedule, past or future.

    The plain format has the columns flight, direction and scheduled, and optionally seats, estimated and
    cancelled.
    """
    from controller.cli.import_summary import report
    from controller.cli.output import working
    from controller.files.flights import FlightColumns, read_flights
    from controller.importing import import_flights

    here = open_site(config, site)
    columns = FlightColumns(
        flight or ("flight",), scheduled or ("scheduled",), direction_column, direction,
        seats, estimated or (), cancelled, conditions(where), date_order,
    )  # fmt: skip
    with working(f"Reading {file}") as announce:
        parsed = read_flights(file, columns, here.zone)
        announce("Storing")
        with here.open_journal() as journal:
            summary = import_flights(journal, parsed, file.name, int(time.time()))
    report(summary, "flights", here, as_json)


@group.command()
def influx(
    start: FromOption = None,
    end: ToOption = None,
    site: SiteOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Read the site's readings back from the configured InfluxDB."""
    from contextlib import closing

    from controller.cli.import_summary import report
    from controller.cli.output import counting
    from controller.config import load_config
    from controller.files.sifting import Parsed
    from controller.importing import import_readings
    from controller.service.influx import Influx

    here, settings = open_site(config, site), load_config(config_path(config)).influx
    if settings is None:
        raise InputError(f"{config_path(config)} has no [influx] table to read from.")
    first, last = period(start, end, here.zone)
    with closing(Influx(settings)) as server:
        if not (start and end):
            held = server.period(here.name) or (last, last)
            first, last = max(first, held[0]), min(last, held[1])
        days = counting(server.readings_by_day(here.name, first, last), "Reading", -((first - last) // DAY))
        rows = [reading for day in days for reading in day]
    if not rows:
        raise InputError(f"InfluxDB's database {settings.database!r} has no readings of {here.name} for that time.")
    with here.open_journal() as journal:
        summary = import_readings(journal, Parsed(rows, len(rows)), "InfluxDB", int(time.time()))
    report(summary, "readings", here, as_json)


def register(app: typer.Typer) -> None:
    app.add_typer(group, name="import")
