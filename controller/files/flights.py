"""A flight schedule, from a file or from a feed's message, as one update for each aircraft."""

import re
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from controller.files.aircraft import usual_seats
from controller.files.codeshares import merge_codeshares, numbers_in
from controller.files.column import Column, joined
from controller.files.flight_directions import read_arriving
from controller.files.flight_layouts import FlightColumns, Layout
from controller.files.flight_rows import FlightRows
from controller.files.flight_status import read_cancellations
from controller.files.flight_times import read_flight_times
from controller.files.numbers import blank_cells, read_numbers
from controller.files.row_filter import Parsed
from controller.files.table import read_table
from controller.storage.journal.flight_names import flight_key
from controller.storage.journal.flight_updates import Flight, Updates
from estimators.domain.flights import MAX_SEATS
from estimators.domain.local_time import wall_seconds
from estimators.domain.vocabulary import DAY
from estimators.support.arrays import Bools, Ints, Singles

HINT = "Name the columns with --flight and --time, and the direction with --direction, --as or --airport."
MAX_NAME = 40


def read_flights(path: Path, columns: FlightColumns, zone: ZoneInfo) -> Parsed[Flight]:
    table = read_table(path, columns.required, HINT, lambda titles: Layout(titles, columns).is_whole)
    row_filter = FlightRows(table.where(columns.where))
    del table
    pa.default_memory_pool().release_unused()
    updates = read_updates(row_filter, columns, zone)
    if len(updates) > 3 and not (wall_seconds(updates.scheduled[:1000], zone) % DAY).any():
        row_filter.set_aside(row_filter.kept, "it has a date but no time of day")
    return row_filter.result(updates)


def read_updates(row_filter: FlightRows, columns: FlightColumns, zone: ZoneInfo) -> Updates:
    """In time order."""
    layout = Layout(row_filter.table.header, columns)
    arriving = read_arriving(row_filter, layout)
    scheduled, estimated = read_flight_times(row_filter, layout, arriving, zone)
    names = _names(row_filter, layout)
    cancelled = read_cancellations(row_filter, layout, arriving)
    seats = _seats(row_filter, layout, cancelled > 0)
    flight, aliases = names.map(_own_name, object), names.map(_other_names, object)
    rows = np.flatnonzero(row_filter.kept)
    updates = Updates(scheduled, arriving, flight, seats, estimated, cancelled, aliases)
    del scheduled, estimated, flight, aliases
    updates = _one_for_each_aircraft(row_filter, layout, updates[rows] if len(rows) < len(updates) else updates, rows)
    return updates.in_time_order()


def _one_for_each_aircraft(row_filter: FlightRows, layout: Layout, updates: Updates, rows: Ints) -> Updates:
    def among(places: Bools | Ints) -> Bools:
        marked = np.zeros(len(row_filter.table), bool)
        marked[rows[places]] = True
        return marked

    if not updates:
        return updates
    called_off = updates.cancelled > 0
    updates, flight = updates.one_for_each_flight()
    last = np.zeros(len(updates), np.int64)
    np.maximum.at(last, flight, np.arange(len(flight)))
    row_filter.note(~among(last), "A flight stands again further down, and the later line updated it")
    table = (
        row_filter.table
        if np.array_equal(last, np.arange(len(row_filter.table)))
        else row_filter.table.take(rows[last])
    )
    aircraft, group, unsure = merge_codeshares(updates, table, layout)
    if len(aircraft) < len(updates):
        shared = (np.bincount(group) > 1)[group]
        row_filter.note(
            among(last[shared]), f"Codeshares count once, so {len(updates):,} numbers are {len(aircraft):,} aircraft"
        )
        overruled = called_off & (updates.cancelled > 0)[flight] & (aircraft.cancelled == 0)[group[flight]]
        row_filter.doubt(among(overruled), "it cancels a codeshare, but the flight that operates it is not cancelled")
    row_filter.note(
        among(last[unsure]),
        "Flights with the same time and airport count as separate aircraft. If they are codeshares, "
        "name the columns that they share with --same-aircraft",
    )
    return aircraft


def _names(row_filter: FlightRows, layout: Layout) -> Column:
    table, carrier = row_filter.table, layout.usual("carrier")
    parts = [table.column(name) for name in layout.flight]
    row_filter.set_aside(blank_cells(parts[-1]), "it names no flight")
    # Each airline has a flight 11.
    if carrier and len(parts) == 1 and parts[0].matches(r"^\d*(\.0*)?$").all():
        parts.insert(0, table.column(carrier))
    parts[-1] = parts[-1].rewritten(pc.replace_substring_regex(parts[-1].distinct, r"^(\d+)\.0*$", r"\1"))
    names = joined(parts, "")
    row_filter.set_aside(
        names.map(lambda cell: len(_own_name(cell)) > MAX_NAME, bool),
        f"its flight is longer than {MAX_NAME} characters",
    )
    return names


def _own_name(cell: str) -> str:
    numbers = numbers_in(cell)
    return numbers[0] if len(numbers) > 1 else cell.upper()


def _other_names(cell: str) -> str | None:
    return " ".join(sorted(map(flight_key, numbers_in(cell)[1:]))) or None


def _seats(row_filter: FlightRows, layout: Layout, cancelled: Bools) -> Singles:
    table = row_filter.table
    seats = np.full(len(table), np.nan, np.float32)
    if title := layout.title("seats"):
        numbers, unreadable = read_numbers(table, title, counts=True)
        impossible = (numbers < 0) | (numbers > MAX_SEATS)
        # A cancellation is worth having whatever else its row says.
        row_filter.set_aside(unreadable & ~cancelled, f"its {title} is not a number")
        row_filter.set_aside(impossible & ~cancelled, f"its {title} is not between 0 and {MAX_SEATS}")
        seats[~impossible] = numbers[~impossible].round()
    if title := layout.title("aircraft"):
        kinds = table.column(title)
        usual = kinds.map(lambda kind: usual_seats(kind, layout.columns.aircraft_seats), np.float32)
        row_filter.note(np.isnan(seats) & np.isfinite(usual), "Seats are the usual number for the aircraft type")
        seats = np.where(np.isnan(seats), usual, seats)
        if (unknown := np.isnan(seats) & ~blank_cells(kinds)).any():
            listed = ", ".join(re.sub(r"\s+", " ", kind)[:30] for kind in kinds.take(unknown).values[:10])
            row_filter.note(unknown, f"No seats are known for {listed}; give them with --aircraft-seats TYPE=N")
    return seats
