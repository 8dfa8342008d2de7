"""A readings file, or somebody's detector export, as readings at the site's step or else at 15 minutes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import ArrayLike

from controller.files.duplicates import drop_duplicates
from controller.files.intervals import find_starts, find_step, is_regular
from controller.files.lane_history import Calendar, LaneHistory
from controller.files.lanes import read_lanes
from controller.files.layouts import ReadingColumns, open_export
from controller.files.numbers import read_numbers
from controller.files.row_filter import Parsed, RowFilter
from controller.files.speed_bands import band_edges, median_speeds
from controller.files.times import read_times, settle_date_order
from controller.storage.journal.readings import Reading
from estimators.detectors.faults import MAX_FLOW
from estimators.detectors.samples import Samples
from estimators.domain.vocabulary import HOUR, INTERVAL, MINUTE, ROADWAYS, Roadway, SpeedUnit
from estimators.errors import InputError
from estimators.support.arrays import Bools, Floats, Ints
from estimators.support.words import counted

ROADWAY_WORDS = {word: road for road in ROADWAYS for word in (road.value, road.value[:-1], road.value[:3])}


@dataclass(frozen=True)
class _Rows:
    """A table's rows. `flows` and `speeds` have a column for each --flow, which is then treated as a lane."""

    lane: Ints
    lane_names: list[str]
    start: Ints
    seconds: int
    flows: Floats
    speeds: Floats
    bands: Floats

    def samples(self, rows: Bools) -> Samples:
        width = self.flows.shape[1]
        lane = (self.lane[rows, None] * width + np.arange(width)).ravel()
        start, seconds = np.repeat(self.start[rows], width), np.broadcast_to(self.seconds, len(lane))
        return Samples(lane, start, seconds, self.flows[rows].ravel(), self.speeds[rows].ravel())


def read_readings(
    path: Path, given: ReadingColumns, zone: ZoneInfo, unit: SpeedUnit, step: int, calendar: Calendar
) -> Parsed[Reading]:
    table, columns, unless_vehicles = open_export(path, given)
    order = settle_date_order(table, columns.time[:1], columns.date_order)
    row_filter = RowFilter(table.where(columns.where))
    times = read_times(row_filter.table, columns.time, order, zone)
    roadway, (lane, lane_names) = _roadways(row_filter, columns), read_lanes(row_filter, columns.lane)
    series = 2 * lane + roadway
    starts, span, have_offsets = row_filter.instants(times, series), times.span, times.have_offsets
    del times
    row_filter.require_most()

    seconds = 0
    if not columns.per_vehicle:
        seconds = find_step(row_filter, starts, series, columns.interval_minutes, span)
        starts = find_starts(row_filter, starts, seconds, columns.stamp if span is None else None)
    elif unless_vehicles and is_regular(starts[row_filter.kept]):
        raise unless_vehicles
    else:
        row_filter.notes.append("Each row was taken as one vehicle.")
    to_site_unit = (columns.speed_unit or unit).in_kmh / unit.in_kmh
    rows = _Rows(
        lane, _names(columns, lane_names), starts, seconds, *_values(row_filter, columns, seconds, to_site_unit)
    )
    if seconds:
        drop_duplicates(row_filter, columns.used, series, starts, rows.flows, rows.speeds, rows.bands)

    readings, step = [], step if seconds <= step else INTERVAL
    for road in ROADWAYS:
        if (its_rows := row_filter.kept & (roadway == road.column)).any():
            history = LaneHistory(
                road, rows.samples(its_rows), rows.lane_names, columns.closed_lanes, step, unit, calendar
            )
            _account_for(row_filter, its_rows, rows, history)
            if columns.bands:
                _pool_bands(history, rows, its_rows & row_filter.kept, band_edges(columns.bands) * to_site_unit)
            row_filter.notes.extend(history.notes(zone))
            readings += history.readings()
    return replace(
        row_filter.result(sorted(readings, key=lambda reading: reading.time)), step=step, have_offsets=have_offsets
    )


def _roadways(row_filter: RowFilter, columns: ReadingColumns) -> Ints:
    if columns.roadway:
        return np.broadcast_to(columns.roadway.column, len(row_filter.table))
    return row_filter.choices("roadway", ROADWAY_WORDS.get, Roadway)


def _names(columns: ReadingColumns, lanes: list[str]) -> list[str]:
    by_column = len(columns.flow) > 1 and not columns.bands
    names = [f"{lane} {flow}".strip() for lane in lanes for flow in columns.flow] if by_column else lanes
    if unknown := [name for name in columns.closed_lanes if name.casefold() not in map(str.casefold, names)]:
        raise InputError(f"--closed-lane: there is no lane {unknown[0]!r}, only {', '.join(map(repr, names))}.")
    return names


def _values(
    row_filter: RowFilter, columns: ReadingColumns, seconds: int, to_site_unit: float
) -> tuple[Floats, Floats, Floats]:
    """Flows, speeds, and the counts in each band of speed."""
    table = row_filter.table

    def numbers(names: Sequence[str], counts: bool) -> Floats:
        values = np.zeros((len(table), len(names)))
        for place, name in enumerate(names):
            values[:, place], unreadable = read_numbers(table, name, counts)
            # One lane's cell does not cost the others, nor one vehicle's speed its count.
            if columns.per_vehicle or (len(names) > 1 and not columns.bands):
                row_filter.note(unreadable, f"A value of {name} that is not a number was left out")
            else:
                row_filter.set_aside(unreadable, f"its {name} is not a number")
        return values

    flows, bands = numbers(columns.flow, counts=True), numbers([band.column for band in columns.bands], counts=True)
    if columns.per_vehicle:
        flows = np.ones((len(table), 1))
    if columns.bands:
        # Counters leave an empty band blank.
        bands[np.isnan(bands) & ~np.isnan(bands).all(axis=1, keepdims=True)] = 0
        bands[(bands < 0).any(axis=1)] = np.nan
        is_total = columns.flow and not {*columns.flow} <= {band.column for band in columns.bands}
        flows = (flows if is_total else bands).sum(axis=1, keepdims=True)
        speeds = median_speeds(bands, band_edges(columns.bands))[:, None]
    else:
        speeds = numbers(columns.speed, counts=False)
    flows *= seconds / HOUR if columns.flow_per_hour else 1
    return flows, np.broadcast_to(speeds * to_site_unit, flows.shape), bands


def _account_for(row_filter: RowFilter, its_rows: Bools, rows: _Rows, history: LaneHistory) -> None:
    """Sets aside each row that went into no reading, with the cause."""
    combined, most = history.combined, MAX_FLOW * history.step // INTERVAL
    minutes = counted(history.step // MINUTE, "minute")

    def marked(marks: ArrayLike) -> Bools:
        everywhere = np.zeros(len(its_rows), bool)
        everywhere[its_rows] = marks
        return everywhere

    bad_count = combined.bad_count.reshape(-1, rows.flows.shape[1])
    unusable = marked(bad_count.all(axis=1))
    row_filter.set_aside(unusable & np.isnan(rows.flows).all(axis=1), "it has no count")
    row_filter.set_aside(unusable & (rows.flows < 0).any(axis=1), "its count is negative")
    row_filter.set_aside(unusable, "its count is impossible")
    row_filter.note(marked(bad_count.any(axis=1)), "A column's missing or impossible count was left out")
    bad_speed = marked(combined.bad_speed.reshape(bad_count.shape).any(axis=1))
    row_filter.note(
        bad_speed, "An impossible speed, such as 0 for vehicles that passed, was left out and its count kept"
    )

    if (gap := np.isnan(combined.flow)).any():
        step = np.searchsorted(combined.start, rows.start[its_rows], side="right") - 1
        row_filter.set_aside(marked(combined.overlapping[step]), f"the rows of its {minutes} overlap")
        too_many = gap & (combined.missing == 0)
        row_filter.set_aside(marked(too_many[step]), f"its lanes add up to over {most} in {minutes}")
        for lane in np.flatnonzero(combined.silent[gap].any(axis=0)).tolist() if len(history.names) > 1 else ():
            cause = f"lane {history.names[lane]!r} is missing, so the count would be too low"
            silent = gap & combined.silent[:, lane]
            row_filter.set_aside(
                marked((silent & ~combined.faulty[:, lane])[step]), f"{cause}. {history.closing_advice(lane)}"
            )
            row_filter.set_aside(marked(silent[step]), f"lane {history.names[lane]!r} is dead or frozen")
        row_filter.set_aside(
            marked(gap[step]), f"over a fifth of its {minutes} is missing, so the count would be too low"
        )


def _pool_bands(history: LaneHistory, rows: _Rows, used: Bools, edges: Floats) -> None:
    """Bands allow the median of all of a reading's vehicles, where other rows allow only a mean of their speeds."""
    starts = history.combined.start
    step = np.searchsorted(starts, rows.start[used], side="right") - 1
    pooled = np.column_stack([np.bincount(step, np.nan_to_num(band), len(starts)) for band in rows.bands[used].T])
    history.combined.speed[:] = median_speeds(pooled.astype(float), edges).round(4)
