"""`curbwise import`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from controller.cli.command import command
from controller.cli.options import DateOrderOption, PeriodOptions, SiteOptions, WhereOption, conditions, named_zone
from controller.reports.report import Report
from estimators.domain.vocabulary import Direction, Message, Roadway, SpeedUnit, Stamp
from estimators.errors import InputError

if TYPE_CHECKING:
    from controller.storage.site import Site

commands = typer.Typer(
    name="import",
    help="Store readings, a sign log, flights or events. Doing it twice changes nothing.",
    no_args_is_help=True,
)


def _column(help_: str, *names: str) -> Any:
    return typer.Option(*names, metavar="COLUMN", help=help_)


def _name(help_: str) -> Any:
    return typer.Option(metavar="NAME", help=help_)


def _every_row(help_: str) -> Any:
    return typer.Option("--as", case_sensitive=False, help=help_)


File = Annotated[Path, typer.Argument(metavar="FILE", help="A CSV or Excel file, also as .gz or .zip.")]
AsIs = Annotated[bool, typer.Option("--as-is", help="Store it even if its units or time zone look wrong.")]
StampOption = Annotated[Stamp, typer.Option(case_sensitive=False, help="Which end of its interval a time marks.")]
UnitOption = Annotated[SpeedUnit | None, typer.Option(case_sensitive=False, help="The speeds', if not the site's.")]
ClosedLanes = Annotated[
    list[str] | None, typer.Option(metavar="LANE", help="Where this lane counts nothing it was closed, not faulty.")
]
TWICE = "Give it twice for a date and a time column."
FileZone = Annotated[
    str | None, typer.Option("--timezone", metavar="ZONE", help="Of times without an offset, if not the site's.")
]


@dataclass(frozen=True)
class ImportOptions(SiteOptions):
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what it would store, and store nothing.")] = False

    def open(self) -> "Site":
        from controller.storage.dry_run import dry_run

        return dry_run(super().open()) if self.dry_run else super().open()


@command(commands)
def readings(
    file: File,
    time_: Annotated[list[str] | None, _column(f"When. {TWICE}", "--time")] = None,
    flow: Annotated[list[str] | None, _column("Vehicles counted. Repeat it for each lane or class.")] = None,
    speed: Annotated[list[str] | None, _column("Their speed: one, or one for each --flow.")] = None,
    roadway: Annotated[Roadway | None, _every_row("The roadway of every row.")] = None,
    where: WhereOption = None,
    lane: Annotated[str | None, _column("The lane, in a file with a row per lane.")] = None,
    stamp: StampOption = Stamp.START,
    speed_unit: UnitOption = None,
    flow_per_hour: Annotated[bool, typer.Option("--flow-per-hour", help="The flows are hourly rates.")] = False,
    interval_minutes: Annotated[
        float | None,
        typer.Option(min=0, max=1440, metavar="N", help="Each row's length, where its times do not show it."),
    ] = None,
    per_vehicle: Annotated[bool, typer.Option("--per-vehicle", help="Each row is one vehicle.")] = False,
    speed_band: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN=LOW-HIGH", help="The vehicles in a band of speed, if its title does not say so."),
    ] = None,
    closed_lane: ClosedLanes = None,
    date_order: DateOrderOption = None,
    timezone: FileZone = None,
    as_is: AsIs = False,
    *,
    site: ImportOptions,
) -> Report:
    """Store detector readings.

    The plain format has the columns time, roadway, flow and speed. For any other export, name its columns.
    Lanes, finer intervals, single vehicles and bands of speed are combined into 15-minute readings.

    A time in parts is a date, or a year, month and day, and then a clock time, or an hour and minute. The hour that
    autumn repeats is told apart by the order of its rows; if it stands only once, its readings are set aside.

    \b
    curbwise import readings radar.csv --as arrivals --time "Read Date" \\
        --flow Volume --speed Speed --lane Lane --where Direction=NB
    """
    from controller.files.layouts import ReadingColumns
    from controller.files.speed_bands import given_bands
    from controller.reports.imports import import_report
    from controller.reports.progress import working
    from controller.usecases.importing import import_readings_file

    here = site.open()
    columns = ReadingColumns(
        time=time_ or ("time",),
        flow=flow or (),
        speed=speed or (),
        roadway=roadway,
        lane=lane,
        where=conditions(where),
        stamp=stamp,
        speed_unit=speed_unit,
        flow_per_hour=flow_per_hour,
        date_order=date_order,
        interval_minutes=interval_minutes,
        per_vehicle=per_vehicle,
        bands=given_bands(conditions(speed_band, "--speed-band")),
        closed_lanes=closed_lane or (),
    )
    with working(f"Reading {file}") as announce:
        return import_report(
            import_readings_file(here, file, columns, named_zone(timezone), as_is, announce), "readings", here.zone
        )


@command(commands)
def signs(
    file: File,
    start: Annotated[list[str] | None, _column(f"When it was lit. {TWICE}", "--start", "--time")] = None,
    end: Annotated[list[str] | None, _column(f"When it went dark. {TWICE}")] = None,
    message_column: Annotated[str, _column("What it said.", "--message")] = "message",
    message: Annotated[Message | None, _every_row("The message of every row.")] = None,
    where: WhereOption = None,
    date_order: DateOrderOption = None,
    timezone: FileZone = None,
    as_is: Annotated[bool, typer.Option("--as-is", help="Store it even if its times do not fit the jams.")] = False,
    *,
    site: ImportOptions,
) -> Report:
    """Store a log of what the sign showed.

    The plain format has the columns start, end and message. A message that diverts nobody counts as a dark sign.

    The log's times are compared with the stored jams. If it fits them twice as well when read as UTC, it is refused:
    add --timezone UTC, or --as-is if it is right.
    """
    from controller.files.signs import SignColumns
    from controller.reports.imports import import_report
    from controller.usecases.importing import import_signs_file

    here = site.open()
    columns = SignColumns(
        start=start or ("start",),
        end=end or ("end",),
        message_column=message_column,
        message=message,
        where=conditions(where),
        date_order=date_order,
    )
    return import_report(import_signs_file(here, file, columns, named_zone(timezone), as_is), "sign periods", here.zone)


@command(commands)
def flights(
    file: File,
    flight: Annotated[list[str] | None, _column("Its name. Give it twice for a carrier and a number.")] = None,
    scheduled: Annotated[
        list[str] | None,
        _column("Its scheduled time: whole, or the date's columns and then the time's.", "--time", "--scheduled"),
    ] = None,
    direction_column: Annotated[str | None, _column("Whether it departs or arrives.", "--direction")] = None,
    direction: Annotated[Direction | None, _every_row("The direction of every row.")] = None,
    airport: Annotated[
        str | None, typer.Option(metavar="CODE", help="This airport. Origin and destination then give the direction.")
    ] = None,
    origin: Annotated[str | None, _column("Where it comes from.")] = None,
    destination: Annotated[str | None, _column("Where it goes.")] = None,
    seats: Annotated[str | None, _column("Its seats.")] = None,
    aircraft: Annotated[str | None, _column("Its aircraft type, which gives the seats where they are missing.")] = None,
    aircraft_seats: Annotated[
        list[str] | None, typer.Option(metavar="TYPE=N", help="A type's seats at this airport. Repeatable.")
    ] = None,
    estimated: Annotated[list[str] | None, _column(f"Its estimated or actual time. {TWICE}")] = None,
    cancelled: Annotated[
        str | None, _column("Whether it is cancelled, or its status.", "--cancelled", "--status")
    ] = None,
    cancelled_word: Annotated[
        list[str] | None, typer.Option(metavar="WORD", help="Another status that means cancelled. Repeatable.")
    ] = None,
    operated_as: Annotated[str | None, _column("The flight that operates a codeshare.")] = None,
    same_aircraft: Annotated[
        list[str] | None, _column("Rows that agree in this and in their time are codeshares. Repeatable.")
    ] = None,
    where: WhereOption = None,
    date_order: DateOrderOption = None,
    timezone: FileZone = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Other flights go, on the file's days or between --from and --to.")
    ] = False,
    *,
    period: PeriodOptions,
    site: ImportOptions,
) -> Report:
    """Store a flight schedule, past or future.

    The plain format has the columns flight, direction and scheduled, and optionally seats, estimated and
    cancelled. Other columns are found by their usual titles, or can be named. A flight that is retimed or
    respelled updates the stored one, and codeshares count once.

    An estimate with no date is put within 4 hours before or 20 after the scheduled time. One that is unreadable, over
    5 hours early or over 3 days late is left out, and its flight is kept. A diverted arrival counts as cancelled. Past
    flights count as timetabled a week ahead, and their changes as known only at the scheduled time.

    \b
    curbwise import flights bts_on_time.zip --airport SEA
    """
    from controller.files.aircraft import given_seats
    from controller.files.flight_layouts import FlightColumns
    from controller.reports.imports import import_report
    from controller.reports.progress import working
    from controller.usecases.importing import import_flights_file
    from controller.usecases.scheduled_seats import follow_schedule

    if (period.start or period.end) and not replace:
        raise InputError("--from and --to name the period to replace, so they need --replace.")
    here = site.open()
    columns = FlightColumns(
        flight=flight or (),
        scheduled=scheduled or (),
        direction_column=direction_column,
        direction=direction,
        airport=airport,
        origin=origin,
        destination=destination,
        seats=seats,
        aircraft=aircraft,
        aircraft_seats=given_seats(conditions(aircraft_seats, "--aircraft-seats")),
        estimated=estimated or (),
        cancelled=cancelled,
        cancelled_words=cancelled_word or (),
        operated_as=operated_as,
        same_aircraft=same_aircraft or (),
        where=conditions(where),
        date_order=date_order,
    )
    zone, replacing = named_zone(timezone), period.in_zone(here.zone) if replace else None
    with working(f"Reading {file}") as announce:
        summary = import_flights_file(here, file, columns, zone, replacing, announce)
    follow_schedule(here)
    return import_report(summary, "flights", here.zone)


@command(commands)
def events(
    file: File,
    where: WhereOption = None,
    date_order: DateOrderOption = None,
    timezone: FileZone = None,
    *,
    site: ImportOptions,
) -> Report:
    """Put closures, works and crowds in the calendar, past or future.

    The columns are start, end, roadway, capacity_percent, demand_percent and reason. 100 or empty is as usual, a
    capacity of 0 is closed, and no end is for good. One that has already begun counts as known a day before it did.

    The other columns are repeat, lanes_closed, lanes, people, vehicles and bars, as in `operate calendar add`. A file
    may have 50,000 rows.

    A row replaces a stored entry with the same start, roadway, reason and kind of effect. An entry that staff have
    changed or removed since its import is left as they made it.
    """
    from controller.reports.imports import import_report
    from controller.usecases.importing import import_events_file

    here = site.open()
    summary = import_events_file(here, file, named_zone(timezone), date_order, conditions(where))
    return import_report(summary, "events", here.zone)


@command(commands)
def influx(
    measurement: Annotated[str | None, _name("Load this measurement, as the flags below describe it.")] = None,
    database: Annotated[str | None, _name("Its database, if not the configured one.")] = None,
    roadway: Annotated[Roadway | None, _every_row("Its roadway.")] = None,
    seconds: Annotated[
        int | None, typer.Option(metavar="N", help="What a point covers, unless it is a vehicle.")
    ] = None,
    flow: Annotated[str | None, _name("The field with the vehicles counted.")] = None,
    speed: Annotated[str | None, _name("The field with their speed.")] = None,
    lane: Annotated[str | None, _name("The tag of the lane. Without it, each series is one.")] = None,
    where: Annotated[list[str] | None, typer.Option(metavar="TAG=VALUE", help="Use only these series.")] = None,
    stamp: StampOption = Stamp.START,
    speed_unit: UnitOption = None,
    closed_lane: ClosedLanes = None,
    own: Annotated[bool, typer.Option("--own", help="Read curbwise's own readings back, not the feeds'.")] = False,
    as_is: AsIs = False,
    *,
    period: PeriodOptions,
    site: ImportOptions,
) -> Report:
    """Load history from InfluxDB: of the site's feeds there, of any measurement, or else curbwise's own readings."""
    from controller.adapters.influx.importing import InfluxImport, import_influx
    from controller.config.feeds import measurement_feed
    from controller.reports.imports import import_report
    from controller.reports.progress import counting

    here = site.open()
    feed = measurement_feed(
        measurement,
        {"flow": flow, "speed": speed, "lane": lane},
        database=database,
        roadway=roadway,
        seconds=seconds,
        where=dict(conditions(where)) or None,
        stamp=None if stamp is Stamp.START else stamp,
        speed_unit=speed_unit,
    )
    asked = InfluxImport(period.in_zone(here.zone), feed, own, closed_lane or (), as_is)
    return import_report(import_influx(here, site.load().influx, asked, counting), "readings", here.zone)
