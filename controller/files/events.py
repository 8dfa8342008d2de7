"""Calendar entries as rows, in and out."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow.compute as pc
from pydantic import ValidationError

from controller.explanations.calendar import entry_fields
from controller.files.numbers import BLANKS, blank_cells
from controller.files.readings import ROADWAY_WORDS
from controller.files.row_filter import Parsed, RowFilter
from controller.files.table import Table, plain, read_table
from controller.files.times import DATE_ONLY, read_times, settle_date_order
from controller.files.writing import Rows, unguarded
from estimators.domain.calendar import MAX_REASON, Entry
from estimators.domain.local_time import day_bounds, local_date
from estimators.domain.repeats import Repeat
from estimators.domain.vocabulary import LATEST, DateOrder
from estimators.errors import InputError
from estimators.support.arrays import Floats, Ints
from estimators.support.documents import explain
from estimators.support.words import listed, one_line

COLUMNS = ("start", "end", "roadway", "capacity_percent", "demand_percent", "reason")
MORE_COLUMNS = ("repeat", "bars", "lanes_closed", "lanes", "people", "vehicles", "scenario")
"""Exported only where an entry needs them."""
MAX_ROWS = 50_000
LIKE_A_FRACTION = 5
"""A spreadsheet keeps 130% as 1.3, so a percentage below this is in doubt."""

_PERCENTS = ("capacity_percent", "demand_percent")
_COUNTS = ("lanes_closed", "lanes", "people", "vehicles")
_TEXTS = ("roadway", "reason", "repeat", "bars", "scenario")
_HINT = f"The columns of events are {listed(COLUMNS)}."


def read_events(
    path: Path, zone: ZoneInfo, date_order: DateOrder | None = None, where: Sequence[tuple[str, str]] = ()
) -> Parsed[Entry]:
    table = read_table(path, ["start", "end", "roadway", *dict(where)], _HINT).where(where)
    if len(table) > MAX_ROWS:
        raise InputError(f"{path} has {len(table):,} rows, and the limit for events is {MAX_ROWS:,}.")
    if not any(map(table.has, (*_PERCENTS, *_COUNTS, "bars", "scenario"))):
        raise InputError(f"{path} has no column that says what changes. {_HINT}")
    row_filter = RowFilter(_with_plain_percents(table))
    start, end = _periods(row_filter, settle_date_order(table, ["start", "end"], date_order), zone)
    figures = {name: _percents(row_filter, table, name) for name in _PERCENTS if table.has(name)}
    figures |= {name: row_filter.numbers(name, counts=True) for name in _COUNTS if table.has(name)}
    texts = {name: list(table.column(name)) for name in _TEXTS if table.has(name)}

    ends_on_a_date = table.column("end").matches(DATE_ONLY)

    entries: dict[int, Entry] = {}
    faults: dict[str, list[int]] = defaultdict(list)
    for row in np.flatnonzero(row_filter.kept).tolist():
        given = {name: float(values[row]) for name, values in figures.items() if not np.isnan(values[row])}
        said = {name: cells[row] for name, cells in texts.items() if cells[row].casefold() not in BLANKS}
        try:
            entries[row] = _entry(int(start[row]), int(end[row]), ends_on_a_date[row], given, said, zone)
        except ValueError as error:
            faults[explain(error) if isinstance(error, ValidationError) else str(error)].append(row)
    rows = np.arange(len(table))
    for cause, places in faults.items():
        row_filter.set_aside(np.isin(rows, places), cause)

    idle = [row for row, entry in entries.items() if not (entry.alters_traffic or entry.bars or entry.scenario)]
    row_filter.note(np.isin(rows, idle), "These rows leave everything as usual")
    if "reason" in texts:
        row_filter.note(
            [len(text) > MAX_REASON for text in texts["reason"]], f"A reason was cut to {MAX_REASON} letters"
        )
    known = set(map(plain, (*COLUMNS, *MORE_COLUMNS, *dict(where))))
    if unused := [repr(title[:60]) for title in table.header if title and plain(title) not in known]:
        row_filter.notes.append(f"These columns were not used: {', '.join(unused[:12])}.")
    return row_filter.result(list(entries.values()))


def event_rows(entries: Sequence[Entry], zone: ZoneInfo) -> Rows:
    rows = [_cells(entry, zone) for entry in entries]
    titles = (*COLUMNS, *(name for name in MORE_COLUMNS if any(row[name] for row in rows)))
    yield titles
    yield from ([row[title] for title in titles] for row in rows)


def _cells(entry: Entry, zone: ZoneInfo) -> dict[str, Any]:
    """Lanes are given as a percentage too, for a reader that knows only the plain columns."""
    cells = entry_fields(entry, zone)
    cells["scenario"] = None if entry.scenario is None else entry.scenario.model_dump_json()
    if entry.lanes:
        cells["capacity_percent"] = round(100 * entry.capacity_share, 1)
    for name in _PERCENTS:
        percent = cells[name]
        cells[name] = None if percent == 100 else f"{percent}%" if 0 < percent < LIKE_A_FRACTION else percent
    return cells


def _with_plain_percents(table: Table) -> Table:
    columns = list(table.columns)
    for place in map(table.place, filter(table.has, _PERCENTS)):
        columns[place] = columns[place].rewritten(pc.utf8_rtrim(columns[place].distinct, "% \u00a0\u202f"))
    if table.has("capacity_percent"):
        cells = columns[place := table.place("capacity_percent")]
        columns[place] = cells.rewritten(pc.replace_substring_regex(cells.distinct, "(?i)^closed$", "0"))
    return replace(table, columns=columns)


def _periods(row_filter: RowFilter, order: DateOrder, zone: ZoneInfo) -> tuple[Ints, Ints]:
    table = row_filter.table
    starts, ends = read_times(table, ["start"], order, zone), read_times(table, ["end"], order, zone)
    for_good = blank_cells(table.column("end"))
    ends.earlier[for_good], ends.later[for_good], ends.unreadable[for_good] = LATEST, LATEST, False
    row_filter.check_times(starts, "start")
    row_filter.check_times(ends, "end")
    row_filter.note(
        (starts.earlier != starts.later) | (ends.earlier != ends.later),
        "The clocks went back, so a time could be in either hour; the longer period was taken",
    )
    dates_only = table.column("end").matches(DATE_ONLY) & ~for_good
    one_day = dates_only & (ends.later == starts.earlier)
    for row in np.flatnonzero(one_day & row_filter.kept).tolist():
        ends.later[row] = day_bounds(local_date(int(starts.earlier[row]), zone), zone)[1]
    row_filter.note(dates_only & ~one_day, "An end with no time of day is the start of that day, which is left out")
    return starts.earlier, ends.later


def _percents(row_filter: RowFilter, as_written: Table, name: str) -> Floats:
    signed = as_written.column(name).matches(r"^[-+\x{2212}] ?\d")
    row_filter.set_aside(signed, f"its {name} has a sign: write a fifth more as 120, and a fifth less as 80")
    percents = row_filter.numbers(name)
    small = (percents > 0) & (percents < LIKE_A_FRACTION) & ~as_written.column(name).matches("%")
    row_filter.set_aside(small & (percents % 1 > 0), f"its {name} looks like a fraction: write a half as 50")
    row_filter.note(small, f"A {name} under {LIKE_A_FRACTION} was taken as a percentage, of which 100 is as usual")
    return percents


def _entry(
    start: int, end: int, is_a_date: bool, figures: dict[str, float], texts: dict[str, str], zone: ZoneInfo
) -> Entry:
    """Raises ValueError."""
    fields: dict[str, Any] = {name: figure for name, figure in figures.items() if figure or name in _PERCENTS}
    fields |= {name: int(fields[name]) for name in ("lanes_closed", "lanes") if fields.get(name, 0.5) % 1 == 0}
    stated_capacity = fields.pop("capacity_percent", None) if "lanes" in fields else None
    roadway = plain(texts.get("roadway", ""))
    if roadway not in (*ROADWAY_WORDS, "both", ""):
        raise ValueError("its roadway is not departures, arrivals or both")
    try:
        scenario = json.loads(texts.get("scenario", "null"))
    except (ValueError, RecursionError):
        raise ValueError("its scenario is not as `export events` wrote it") from None
    repeat = Repeat.parse(texts["repeat"]) if "repeat" in texts else None
    entry = Entry(
        start=start,
        end=repeat.end_of_night(end, zone) if repeat and is_a_date else end,
        roadway=ROADWAY_WORDS.get(roadway),
        reason=one_line(unguarded(texts.get("reason", "")))[:MAX_REASON].strip(),
        repeat=repeat,
        scenario=scenario,
        **fields | ({"bars": plain(texts["bars"]).replace(" ", "_")} if "bars" in texts else {}),
    )
    if entry.alters_traffic and not roadway:
        raise ValueError("it has no roadway")
    if stated_capacity is not None and abs(stated_capacity - 100 * entry.capacity_share) >= 1:
        raise ValueError("its capacity_percent is not what its lanes leave: empty one of them")
    if not any(entry.periods(start, end, zone)):
        raise ValueError("none of the hours that it repeats in lies between its start and end")
    return entry
