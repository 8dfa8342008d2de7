"""A sign log as periods that do not overlap."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from controller.config.wording import Wording
from controller.files.row_filter import Parsed, RowFilter
from controller.files.sign_text import as_shown, meaning
from controller.files.table import plain, read_table
from controller.files.times import read_times, seconds_of_day, settle_date_order
from estimators.domain.history import SignPeriod
from estimators.domain.local_time import from_wall_seconds, wall_seconds
from estimators.domain.sign_periods import overlay
from estimators.domain.vocabulary import DAY, DIVERSIONS, WEEK, DateOrder, Message
from estimators.errors import InputError
from estimators.support.arrays import Ints
from estimators.support.words import first_few

HINT = "Name the columns with --start, --end and --message, or the message with --as."
_WORDS = [plain(message) for message in DIVERSIONS]


@dataclass(frozen=True)
class SignColumns:
    start: Sequence[str] = ("start",)
    end: Sequence[str] = ("end",)
    message_column: str = "message"
    message: Message | None = None
    """Of every row, in place of a column."""
    where: Sequence[tuple[str, str]] = ()
    date_order: DateOrder | None = None


def read_signs(path: Path, columns: SignColumns, zone: ZoneInfo, wording: Wording) -> Parsed[SignPeriod]:
    """`zone` is that of the log's clock."""
    message_column = [] if columns.message else [columns.message_column]
    table = read_table(path, [*columns.start, *columns.end, *message_column, *dict(columns.where)], HINT)
    order = settle_date_order(table, [columns.start[0], columns.end[0]], columns.date_order)
    row_filter = RowFilter(table.where(columns.where))
    end_columns = list(columns.end)
    if len(end_columns) == 1 and np.isfinite(seconds_of_day(row_filter.table.column(end_columns[0]))).mean() > 0.5:
        end_columns[:0] = columns.start[:-1] or columns.start
    starts, ends = (
        read_times(row_filter.table, columns.start, order, zone),
        read_times(row_filter.table, end_columns, order, zone),
    )
    row_filter.check_times(starts, "start")
    row_filter.check_times(ends, "end")
    start = starts.earlier
    end = np.where(ends.earlier > start, ends.earlier, ends.later)
    if end_columns[0] == columns.start[0]:  # one date for both, so an earlier end is past midnight
        overnight = row_filter.kept & (end < start)
        end[overnight] = from_wall_seconds(wall_seconds(end[overnight], zone) + DAY, zone)[0]
    row_filter.note(
        (starts.earlier != starts.later) | (ends.earlier != ends.later),
        "The clocks went back, so a time could be in either hour; the earliest that fits was taken",
    )
    messages = (
        np.array([columns.message] * len(start), object)
        if columns.message
        else _messages(row_filter, message_column[0], wording)
    )
    other = ~messages.astype(bool)
    row_filter.set_aside((end <= start) & ~other, "it does not end after it starts")
    row_filter.set_aside((end - start > 4 * WEEK) & ~other, "it lasts more than four weeks")

    periods: list[SignPeriod] = []
    cut = np.zeros(len(start), bool)
    for row in sorted(np.flatnonzero(row_filter.kept & ~other).tolist(), key=lambda row: start[row]):
        period = SignPeriod(int(start[row]), int(end[row]), messages[row])
        if periods and period.start < periods[-1].end:
            before = periods.pop()
            if before.message is period.message:
                period = before._replace(end=max(before.end, period.end))
            else:
                cut[row] = True
                if before.start < period.start:
                    periods.append(before._replace(end=period.start))
        periods.append(period)
    row_filter.note(cut, "A message began before the last one ended, and was taken to replace it")
    rows = row_filter.kept & other & (end > start) & (end - start <= 4 * WEEK)
    # Another message may be on another sign or page at the same time, so it never cuts a diversion short.
    return row_filter.result(overlay(_dark_spells(start[rows], end[rows]), periods))


def _dark_spells(start: Ints, end: Ints) -> list[SignPeriod]:
    spells: list[SignPeriod] = []
    for on, off in sorted(zip(start.tolist(), end.tolist(), strict=True)):
        if spells and on <= spells[-1].end:
            spells[-1] = spells[-1]._replace(end=max(off, spells[-1].end))
        else:
            spells.append(SignPeriod(on, off, Message.NONE))
    return spells


def _messages(row_filter: RowFilter, name: str, wording: Wording) -> NDArray[np.object_]:
    """None for a message that is about something else."""
    cells = row_filter.table.column(name)
    messages = cells.map(lambda cell: meaning(cell, wording), object)
    other = ~messages.astype(bool)
    if not (row_filter.kept & ~other).any() and row_filter.kept.any():
        raise InputError(
            f"{row_filter.table.path} has no message that says USE ARRIVALS or USE DEPARTURES. It has "
            f"{_listed(cells.values)}. Pick one with --where '{name}=...' and say what it means with --as."
        )
    mistyped = cells.map(lambda cell: bool(get_close_matches(plain(cell), _WORDS, cutoff=0.87)), bool)
    row_filter.set_aside(other & mistyped, f"its {name} is not {' or '.join(Message)}")
    if (other := other & row_filter.kept & ~cells.equals("")).any():
        # Those that name a roadway come first, since one of them may be a diversion in other words.
        texts = sorted(cells.take(other).values, key=lambda text: not re.search("arriv|depart", text.casefold()))
        row_filter.note(other, f"These messages divert nobody, and count as a dark sign: {_listed(texts)}")
    return messages


def _listed(cells: list[str]) -> str:
    return first_few([repr(as_shown(cell)[:50]) for cell in cells], 6)
