"""When flights are scheduled and expected. A bare clock time has to be put on the right day."""

from collections.abc import Sequence
from zoneinfo import ZoneInfo

import numpy as np

from controller.files.flight_layouts import Layout
from controller.files.flight_rows import FlightRows
from controller.files.numbers import blank_cells, read_numbers
from controller.files.table import Table
from controller.files.times import read_clocks, read_times, settle_date_order, titled_as_utc
from estimators.domain.local_time import UTC, from_wall_seconds, wall_seconds
from estimators.domain.vocabulary import DAY, HOUR, MINUTE, DateOrder, Direction
from estimators.errors import InputError
from estimators.support.arrays import Bools, Floats, Ints

EARLIEST_ESTIMATE = -4 * HOUR
LATEST_ESTIMATE = 3 * DAY
"""Flights run a little early, or much later."""
CLOCKS_GAINED = 2 * HOUR
"""A short hop westwards can land before it left, by the clock, but never by more than this."""
LONGEST_TURNAROUND = 6 * HOUR
"""Nearly every aircraft leaves again within this, and nearly no flight lands this shortly before the hour it left."""
MIDNIGHT_DELAY = 3 * HOUR
"""00:00 also stands for unknown, so it is believed only of a flight that was due this shortly before."""

PLACEHOLDER = (
    r"^([-:.?/ ]*|tb[acd]|unknown|nat|9999|99:99|-1"
    r"|(0000|0001|1899|1900|1970|9999)[-/]\d.*|.*\D(1899|1900|1970)( .*)?)$"
)


def read_flight_times(row_filter: FlightRows, layout: Layout, arriving: Bools, zone: ZoneInfo) -> tuple[Ints, Floats]:
    """Each row's scheduled time, and its estimate or NaN."""
    table = row_filter.table
    scheduled, estimated = np.full(len(table), -1), np.full(len(table), np.nan)
    unreadable, skipped, repeated, overnight, lost = np.zeros((5, len(table)), bool)
    for way in Direction:
        rows = row_filter.kept & (arriving == (way is Direction.ARRIVAL))
        if not rows.any():
            continue
        part = table.take(rows)
        names, estimates = _scheduled_columns(part, layout, way), layout.estimates(way)
        usual_order = DateOrder.MDY if layout.is_bts else None
        order = settle_date_order(table, names[:1], layout.columns.date_order, usual_order)
        times = read_times(part, names, order, _clock(part, names, zone))
        unreadable[rows], skipped[rows], repeated[rows] = times.unreadable, times.skipped, times.earlier != times.later
        due = times.earlier
        if way is Direction.ARRIVAL and (days := _days_en_route(part, layout, names)).any():
            due, overnight[rows] = _days_later(part, names, order, days, _clock(part, names, zone)), days != 0
            skipped[rows] = (due < 0) & ~times.unreadable
        scheduled[rows] = due
        for columns in estimates:
            dated_alike = list(columns[:-1]) == list(names[:-1])
            found, bad = _estimates(
                part,
                columns[-1:] if dated_alike else columns,
                layout.usual(f"delay_{way}"),
                due,
                _clock(part, columns, zone),
            )
            estimated[rows], lost[rows] = np.where(np.isnan(found), estimated[rows], found), lost[rows] | bad
    row_filter.set_aside(unreadable, "its scheduled time is not a date and time")
    row_filter.set_aside(skipped, "its scheduled time falls in the hour that the spring clock change skips")
    row_filter.note(repeated, "The clocks went back, so a time could be in either hour; the first was taken")
    row_filter.note(overnight, "The date is the day of departure, so an overnight arrival was put on the day it lands")
    row_filter.doubt(lost, "its estimate is not a time near the scheduled one, so the flight was kept without it")
    return scheduled, estimated


def _clock(table: Table, names: Sequence[str], zone: ZoneInfo) -> ZoneInfo:
    return UTC if titled_as_utc(table, names[-1]) else zone


def _scheduled_columns(table: Table, layout: Layout, way: Direction) -> Sequence[str]:
    names = layout.scheduled(way)
    if not names:
        raise InputError(f"{table.path} has {way}s, but no column of their scheduled times. Name it with --time.")
    # A date column is beside the point where the time has its own.
    dated = not layout.columns.scheduled and table.column(names[-1]).matches(r"\d[-/. ]\w+[-/. ]\d|\d{8}").mean() > 0.5
    return names[-1:] if dated else names


def _days_en_route(table: Table, layout: Layout, names: Sequence[str]) -> Ints:
    """A file that gives both ends of a flight as clock times under one date gives the day on which it leaves."""
    departure = layout.usual("scheduled_departure")
    if len(names) < 2 or departure in (None, table.title(names[-1])) or "arr" in table.title(names[0]).casefold():
        return np.zeros(len(table), np.int64)
    behind = read_clocks(table, str(departure)) - read_clocks(table, names[-1])
    days = (behind > CLOCKS_GAINED).astype(float) - (behind < CLOCKS_GAINED - DAY)
    if elapsed := layout.usual("elapsed"):
        exact = np.round((behind + read_numbers(table, elapsed)[0] * MINUTE) / DAY)
        days = np.where(np.abs(exact) <= 2, exact, days)
    elif ((behind > 0) & (behind <= LONGEST_TURNAROUND)).sum() > np.isfinite(behind).sum() / 2:
        days[:] = 0  # each row is a turnaround, so the departure is the one that follows
    return np.asarray(days, np.int64)


def _days_later(table: Table, names: Sequence[str], order: DateOrder, days: Ints, zone: ZoneInfo) -> Ints:
    """Goes by the clock alone, since the time need not exist on the day of departure."""
    local, wall = (read_times(table, names, order, clock).earlier for clock in (zone, UTC))
    wall[local > 0] = wall_seconds(local[local > 0], zone)
    moved = (days != 0) & (wall > 0)
    local[moved] = from_wall_seconds(wall[moved] + days[moved] * DAY, zone)[0]
    return local


def _estimates(
    table: Table, names: Sequence[str], delay_column: str | None, scheduled: Ints, zone: ZoneInfo
) -> tuple[Floats, Bools]:
    """NaN where there is none, and which rows hold something that is neither an estimate nor a placeholder."""
    cells = table.column(names[-1])
    stated = ~blank_cells(cells) & ~cells.matches(PLACEHOLDER) & (scheduled > 0)
    estimated, bad = np.full(len(table), np.nan), np.zeros(len(table), bool)
    if not stated.any():
        return estimated, bad
    table, scheduled = table.take(stated), scheduled[stated]
    due, found = wall_seconds(scheduled, zone), _nearest_reading(table, names, scheduled, zone)
    wall = wall_seconds(np.where(found > 0, found, scheduled), zone)
    # Boards put the flight's own date on a time after midnight, and on the 00:00 that means unknown.
    misdated = (found > 0) & (wall // DAY == due // DAY) & (wall - due < np.where(wall % DAY, 6 * HOUR - DAY, -HOUR))
    clock = read_clocks(table, names[0], due - scheduled) if len(names) == 1 else np.full(len(table), np.nan)
    clock = np.where(misdated, wall % DAY, clock)

    delay = (clock - due - EARLIEST_ESTIMATE) % DAY + EARLIEST_ESTIMATE
    reported = read_numbers(table, delay_column)[0] * MINUTE if delay_column else np.full(len(table), np.nan)
    borne_out = ((due + reported - clock) % DAY == 0) & (np.abs(reported) <= LATEST_ESTIMATE)
    delay = np.where(borne_out, reported, delay)
    placeholder = (clock == 0) & ~borne_out & ((reported == 0) | (delay > MIDNIGHT_DELAY) | (delay < -HOUR / 2))
    bare = np.isfinite(delay)
    earlier, later = from_wall_seconds((due + delay)[bare].astype(np.int64), zone)
    found[bare] = np.where(earlier < scheduled[bare] - HOUR / 2, later, earlier)

    plausible = (found - scheduled >= EARLIEST_ESTIMATE - HOUR) & (found - scheduled <= LATEST_ESTIMATE)
    estimated[stated], bad[stated] = np.where(plausible & ~placeholder, found, np.nan), ~plausible & ~placeholder
    return estimated, bad


def _nearest_reading(table: Table, names: Sequence[str], scheduled: Ints, zone: ZoneInfo) -> Ints:
    """The scheduled time settles which is the day and which the month, and which of autumn's repeated hours it is."""
    found = np.full(len(table), -1)
    either_order = table.column(names[0]).matches(r"(^|\s)\d\d?[/.-]").any()
    for order in DateOrder if either_order else [DateOrder.DMY]:
        times = read_times(table, names, order, zone)
        for reading in (times.earlier, times.later):
            found = np.where(np.abs(reading - scheduled) < np.abs(found - scheduled), reading, found)
    return found
