"""Dates and times in the spellings that exports use. Day and month are never guessed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow.compute as pc

from controller.files.column import Codes, Column, combinations, joined
from controller.files.table import Table, plain
from controller.files.time_spellings import DAY_AND_MONTH, Written, read_written, with_colons
from estimators.domain.local_time import from_wall_seconds, utc_offsets, wall_seconds
from estimators.domain.vocabulary import DAY, EARLIEST, HOUR, LATEST, MINUTE, DateOrder, Instant
from estimators.errors import InputError
from estimators.support.arrays import Bools, Floats, Ints

DATE_ONLY = r"^\w+[-./ ]+\w+[-./, ]+\d+$"
"""A time that is written with no time of day."""
_DATE_WITHIN = r"(?:^|[^\d/.:-])(?P<date>\d\d?[/.-] ?\d\d?[/.-] ?(?:\d{4}|\d\d))(?:$|[^\d:])"
_UTC_TITLE = re.compile(r"(?<![a-z])(utc|gmt|zulu)|(utc|gmt)$", re.IGNORECASE)


@dataclass(frozen=True)
class Times:
    """A column of times. `earlier` and `later` differ only in the hour that autumn repeats."""

    earlier: Ints
    later: Ints
    unreadable: Bools
    span: int | None = None
    """The seconds that a row usually covers, if the times are ranges. Each time is then its range's start."""
    have_offsets: bool = False

    @property
    def skipped(self) -> Bools:
        """Local times that the spring clock change left out."""
        return (self.earlier < 0) & ~self.unreadable


def settle_date_order(
    table: Table, columns: Sequence[str], given: DateOrder | None, usual: DateOrder | None = None
) -> DateOrder:
    """What the user says or the file shows, or else its header, or else what is `usual` for its publisher."""
    examples: dict[DateOrder | None, str] = {}
    for name in columns:
        cells = table.column(name)
        dates = cells.rewritten(pc.extract_regex(cells.distinct, _DATE_WITHIN).flatten()[0].fill_null(""))
        for date in dates.values:
            if found := re.fullmatch(DAY_AND_MONTH, date):
                first, second = int(found[1]), int(found[2])
                order = DateOrder.DMY if first > 12 else DateOrder.MDY if second > 12 else None
                if first != second and min(first, second) <= 12 and order not in examples:
                    examples[order] = f"{date!r} on line {table.lines[dates.equals(date).argmax()]}"
    shown = [order for order in DateOrder if order in examples]
    if len(shown) == 2 and not given:
        raise InputError(
            f"{table.path} has both day-first dates ({examples[DateOrder.DMY]}) and month-first dates "
            f"({examples[DateOrder.MDY]}). Correct it, or choose with --date-order dmy or mdy."
        )
    if given and shown and given not in shown:
        raise InputError(f"{table.path}: {examples[shown[0]]} contradicts --date-order {given}.")
    titles = " ".join(map(table.title, columns)).casefold()
    titled = [
        o for o, hint in ((DateOrder.DMY, r"dd\Wmm\Wyy"), (DateOrder.MDY, r"mm\Wdd\Wyy")) if re.search(hint, titles)
    ]
    order = given or next(iter(shown + titled), usual)
    if order is None and None in examples:
        raise InputError(
            f"{table.path}: {examples[None]} could be day first or month first, and no other date settles it. "
            "Add --date-order dmy or --date-order mdy."
        )
    return order or DateOrder.DMY


def read_times(table: Table, columns: Sequence[str], order: DateOrder, zone: ZoneInfo) -> Times:
    """From one column, or from a date and then a time of day, each whole or in parts: year, month, day, hour..."""
    dates, clocks = (table.column(columns[0]), None) if len(columns) == 1 else _date_and_clock(table, columns)
    if clocks is None:
        return _times(read_written(dates.distinct, order), dates.codes, zone)
    rows, codes = combinations([dates, clocks])
    date, clock = (
        Written(*(part[column.codes[rows]] for part in read_written(column.distinct, order)))
        for column in (dates, clocks)
    )
    titled_utc = titled_as_utc(table, columns[0]) and not titled_as_utc(table, columns[-1])
    days = np.where(np.isfinite(clock.second), _local_days(date, clock, zone, titled_utc), np.nan)
    return _times(clock._replace(day=days), codes, zone)


def titled_as_utc(table: Table, name: str) -> bool:
    return bool(_UTC_TITLE.search(table.title(name)))


def read_clocks(table: Table, name: str, offsets: Ints | None = None) -> Floats:
    """The second of the day, for cells that hold a time of day and no date; NaN for all others.

    One that states its offset from UTC is moved to that row's `offsets`.
    """
    column = table.column(name)
    undated, seconds = ~column.matches(r"^\d{4}[/.-]\d\d?[/.-]|^\d{5}"), np.full(len(column), np.nan)
    clocks = _as_clocks(column.take(undated), table.title(name))
    seconds[undated] = seconds_of_day(clocks)
    if offsets is not None:
        stated = read_written(clocks.distinct, DateOrder.DMY).offset[clocks.codes]
        seconds[undated] += np.nan_to_num(offsets[undated] - stated)
    return seconds


def parse_times(texts: Sequence[str], order: DateOrder, zone: ZoneInfo) -> Times:
    column = Column.of(texts)
    return _times(read_written(column.distinct, order), column.codes, zone)


def parse_time(text: str, zone: ZoneInfo) -> Instant:
    """A time typed on the command line or into a form."""
    readings = {int(parse_times([text.strip()], order, zone).earlier[0]) for order in DateOrder} - {-1}
    if len(readings) != 1:
        cause = "could be day first or month first" if readings else f"is not a time in {zone}"
        raise InputError(f"{text!r} {cause}. Write it as 2026-06-01 or '2026-06-01 06:30'.")
    return readings.pop()


def seconds_of_day(texts: Column | Sequence[str]) -> Floats:
    """For cells such as 6:30 or 6:30 PM; NaN for all others."""
    column = texts if isinstance(texts, Column) else Column.of(texts)
    second = read_written(column.distinct, DateOrder.DMY).second[column.codes]
    return np.where(np.isfinite(second) & column.matches(r"^t?\d\d?[:h]\d\d"), second, np.nan)


def tell_repeated_hour_apart(times: Times, series: Ints) -> tuple[Ints, Bools]:
    """Places each row of the repeated hour by its order in its series, and says where that cannot be done."""
    instants, doubtful = times.earlier.copy(), np.zeros(len(series), bool)
    repeated = np.flatnonzero(times.earlier != times.later)
    nights = times.earlier[repeated] // (30 * DAY)
    for member, night in set(zip(series[repeated].tolist(), nights.tolist(), strict=True)):
        rows = repeated[(series[repeated] == member) & (nights == night)]
        clock = times.earlier[(series == member) & (times.earlier >= 0)]
        if np.sign(np.diff(clock)).sum() < 0:  # newest first
            rows = rows[::-1]
        steps = np.diff(times.earlier[rows])
        _, copies = np.unique(times.earlier[rows], return_counts=True)
        if (steps < 0).sum() == 1:  # the clock is seen to go back
            second = rows[int(np.argmax(steps < 0)) + 1 :]
        elif (steps >= 0).all() and (copies == 2).all():  # sorted, so each time stands twice in a row
            second = rows[1::2]
        else:
            second, doubtful[rows] = rows[:0], True
        instants[second] = times.later[second]
    return instants, doubtful


def _times(written: Written, codes: Codes, zone: ZoneInfo) -> Times:
    wall = written.day * DAY + np.where(np.isnan(written.second), 0, written.second)
    unreadable = ~((wall >= EARLIEST) & (wall < LATEST))
    local = ~unreadable & np.isnan(written.offset)
    earlier = np.where(unreadable | local, -1, wall - written.offset).astype(np.int64)
    later = earlier.copy()
    earlier[local], later[local] = from_wall_seconds(wall[local].astype(np.int64), zone)
    spans = written.span[np.isfinite(written.span)]
    # 08:00-08:14 names the last minute that it covers.
    span = int(np.median(spans)) if len(spans) else None
    span = span + MINUTE if span and span % (5 * MINUTE) == 4 * MINUTE else span
    first = earlier[codes]
    return Times(
        first, first.copy() if (earlier == later).all() else later[codes], unreadable[codes], span, not local.any()
    )


def _date_and_clock(table: Table, names: Sequence[str]) -> tuple[Column, Column | None]:
    """Out of two to six columns."""
    if len(names) >= 3 and table.column(names[0]).matches(r"^(\d{1,4}(\.0*)?|\pL+)$").mean() > 0.5:
        dates, rest = _year_month_day(table, names[:3]), names[3:]
    else:
        dates, rest = table.column(names[0]), names[1:]
    if len(rest) > 3:
        raise InputError(f"A time comes from a date and a time of day, each in up to three columns, not {len(names)}.")
    if len(rest) > 1:
        return dates, joined([_padded(table.column(name)) for name in rest], ":")
    return dates, _as_clocks(table.column(rest[0]), table.title(rest[0])) if rest else None


def _year_month_day(table: Table, names: Sequence[str]) -> Column:
    def part(name: str) -> int | None:
        title = plain(table.title(name))
        return next((place for place, word in ((2, "day"), (1, "mon"), (0, "year")) if word in title), None)

    if {part(name) for name in names} == {0, 1, 2}:
        names = sorted(names, key=lambda name: part(name) or 0)
    elif table.column(names[0]).matches(r"^\d{4}").mean() <= 0.5:
        raise InputError(f"{table.path}: name the columns of a date in the order year, month, day.")
    year, month, day = (_padded(table.column(name)) for name in names)
    year = year.rewritten(pc.replace_substring_regex(year.distinct, r"^(\d\d)$", r"20\1"))
    return joined([day, month, year], " ") if month.matches(r"\pL").any() else joined([year, month, day], "-")


def _padded(column: Column) -> Column:
    whole = pc.replace_substring_regex(column.distinct, r"\.0*$", "")
    return column.rewritten(pc.replace_substring_regex(whole, r"^(\d)$", r"0\1"))


def _as_clocks(column: Column, title: str) -> Column:
    return column.rewritten(with_colons(column.distinct, hours=plain(title) in ("hour", "hr", "h")))


def _local_days(dates: Written, clocks: Written, zone: ZoneInfo, titled_utc: bool) -> Floats:
    """The date to go with each local clock time. In the evening or at night, a UTC date is another one."""
    days = dates.day.copy()
    usable = (days * DAY >= EARLIEST) & (days * DAY < LATEST) & np.isfinite(clocks.second) & np.isnan(clocks.offset)
    stamped = usable & np.isfinite(dates.offset) & np.isfinite(dates.second)
    wall = wall_seconds((days * DAY + dates.second - dates.offset)[stamped].astype(np.int64), zone)
    # Midnight on every row is only how a program writes a date, unless the clock times bear it out.
    if stamped.any() and (dates.second[stamped].any() or ((clocks.second[stamped] - wall) % DAY < HOUR).all()):
        days[stamped] = wall // DAY
    elif titled_utc:
        offset = utc_offsets((days * DAY + clocks.second)[usable].astype(np.int64), zone)
        days[usable] -= (clocks.second[usable] - offset) // DAY
    return days
