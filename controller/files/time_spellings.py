"""What a written date or time says, before any time zone is applied.

Arrow cuts each text into its date, its clock and its seconds. Each of those has few spellings even in millions of
rows, and Python reads each spelling once.
"""

import re
from datetime import date, datetime, time
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc
from dateutil import parser

from controller.files.column import Column, Texts, matching
from controller.files.numbers import parse_numbers
from estimators.domain.vocabulary import DAY, HOUR, MINUTE, DateOrder
from estimators.support.arrays import Floats

DAY_AND_MONTH = r"(\d\d?)[/.-] ?(\d\d?)[/.-] ?(\d{4}|\d\d)"
MAX_OFFSET = 14 * HOUR
MAX_LENGTH = 100
"""Anything longer is no time, and would take the patterns below minutes to refuse."""
SLICE = 2**17
"""Texts cut at a time, which bounds the memory that their parts take."""

_EPOCH = date(1970, 1, 1).toordinal()
_EXCEL_EPOCH = date(1899, 12, 30).toordinal()
_YEAR_FIRST = re.compile(r"(\d{4})([/.-]|(?=\d{4}$))(\d\d?)\2(\d\d?)")
_ISO = r"^(?P<date>\d{4}-\d\d-\d\d)[t ](?P<clock>\d\d:\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?(?P<rest>[-+z].*)?$"
_PARTS = r"(?s)^(?P<date>.*?)(?:(?:^|[t\s,]+)(?P<clock>\d\d?[:h]\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?(?P<rest>.*))?$"
_HALF = r"\s*(?:([ap])\.?m\.?)?"
_CLOCK = re.compile(rf"(\d\d?)[:h](\d\d){_HALF}\s*(z|utc|gmt)?\s*(?:([+-])(\d\d?):?([0-5]\d)?)?")
_RANGE = re.compile(rf"(\d\d?)[:h](\d\d){_HALF}\s*(?:[-–—_]|to)\s*(\d\d?)[:h](\d\d)(?::\d\d)?{_HALF}")
_AS_OFFSET = re.compile(r".*\d ?-((?:0\d|1[0-2]):[03]0)")


class Written(NamedTuple):
    """Each is NaN where the text does not have it, or cannot be read."""

    day: Floats
    """Since 1970."""
    second: Floats
    """Of the day, up to 24:00. For a range, its start. It is infinite where there is a clock that makes no sense."""
    offset: Floats
    """Seconds ahead of UTC."""
    span: Floats
    """The seconds that a range such as 08:00-08:15 covers."""


def read_written(texts: Texts, order: DateOrder) -> Written:
    written = Written(*np.full((4, len(texts)), np.nan))
    for start in range(0, len(texts), SLICE):
        for whole, part in zip(written, _read_slice(pc.utf8_lower(texts[start : start + SLICE]), order), strict=True):
            whole[start : start + SLICE] = part
    return written


def with_colons(texts: Texts, hours: bool = False) -> Texts:
    """Respells the clock times that only a column of nothing else can hold: 5, 1349.0, 0800_0815, or 0.25 of a day."""
    numbers = parse_numbers(texts)
    known = numbers[np.isfinite(numbers)]
    if len(known):
        if known.max() <= 1 and (known % 1).any():
            seconds = np.round(numbers * DAY)
        elif known.max() <= 24 and (hours or len(known) > 12):  # nothing is counted only just after midnight
            seconds = np.round(numbers * HOUR)
        else:
            seconds = np.where((numbers % 1 == 0) & (numbers % 100 < 60), numbers // 100 * HOUR, np.nan)
            seconds += numbers % 100 * MINUTE
        valid = (seconds >= 0) & (seconds <= DAY)
        spelled = [f"{s // HOUR}:{s // MINUTE % 60:02}:{s % 60:02}" for s in seconds[valid].astype(int).tolist()]
        texts = pc.replace_with_mask(texts, valid, Column.of(spelled).texts())
    texts = pc.replace_substring_regex(texts, r"(?i)^(\d\d?) ?([ap]\.?m\.?)$", r"\1:00\2")
    return pc.replace_substring_regex(texts, r"^(\d\d?)(\d\d)\s*(?:[-–—_]|to)\s*(\d\d?)(\d\d)$", r"\1:\2 to \3:\4")


def _read_slice(texts: Texts, order: DateOrder) -> Written:
    texts = pc.if_else(pc.greater(pc.binary_length(texts), MAX_LENGTH), "", texts)
    compact = r"^((?:19|20)\d{6})[t ]?(\d\d)(\d\d)(\d\d)?(z?)$"
    if matching(texts, compact).any():
        texts = pc.replace_substring_regex(texts, compact, r"\1 \2:\3:\4\5")
        texts = pc.replace_substring_regex(texts, ":(z?)$", r"\1")
    parts = pc.extract_regex(texts, _ISO if matching(texts, _ISO + "|^$").all() else _PARTS)  # the first is quicker
    dates, clock, seconds, rest = (part.fill_null("") for part in parts.flatten())
    clocks = Column.of(pc.binary_join_element_wise(clock, rest, ""))
    ranges = _are_ranges(clocks.values, dated=bool(matching(dates, ".").any()))
    second, offset, span = clocks.map(lambda text: _clock(text, ranges)).T
    second = second + Column.of(seconds).map(_seconds)
    second[second > DAY] = np.inf

    day, numeric = np.full(len(texts), np.nan), matching(texts, r"^(\d{5}|\d{10}|\d{13})([.,]\d+)?$")
    day[~numeric] = Column.of(dates.filter(~numeric)).map(lambda text: _days(text, order))
    if numeric.any():
        number = parse_numbers(pc.replace_substring(texts.filter(numeric), ",", "."))
        serial = number < 1e5  # a spreadsheet's day number; the others count from 1970
        since_1970 = np.floor(np.where(number < 1e10, number, number / 1000))
        wall = np.where(serial, np.round((number + _EXCEL_EPOCH - _EPOCH) * DAY), since_1970)
        day[numeric], second[numeric], offset[numeric] = wall // DAY, wall % DAY, np.where(serial, np.nan, 0)
    return Written(day, second, offset, span)


def _are_ranges(clocks: list[str], dated: bool) -> bool:
    """06:45-07:00 is a range or has an offset. A file has at most two offsets, and they do not follow the clock."""
    ranges = [clock for clock in clocks if _RANGE.fullmatch(clock)]
    offsets = {found[1] if (found := _AS_OFFSET.fullmatch(clock)) else None for clock in ranges}
    if None in offsets:
        return sum(not _AS_OFFSET.fullmatch(clock) for clock in ranges) > len(ranges) / 10
    follow = all(0 < _clock(clock, True)[2] <= HOUR for clock in ranges)
    return follow and (len(offsets) > 2 or not dated)


@lru_cache(maxsize=8192)
def _clock(text: str, ranges: bool) -> tuple[float, float, float]:
    """Its second of the day, offset and span."""
    if not text:
        return np.nan, np.nan, np.nan
    if ranges and (found := _RANGE.fullmatch(text)):
        start, end = _second(found[1], found[2], found[3] or found[6]), _second(*found.group(4, 5, 6))
        if found[6] and not found[3] and start > end:  # 11:45-12:00 PM
            start = (start + DAY / 2) % DAY
        return (start, np.nan, (end - start) % DAY) if start + end < np.inf else (np.inf, np.nan, np.nan)
    if not (found := _CLOCK.fullmatch(text)):
        return np.inf, np.nan, np.nan
    offset = 0 if found[4] else np.nan
    if found[5]:
        offset = int(f"{found[5]}1") * (int(found[6]) * HOUR + int(found[7] or 0) * MINUTE)
    return np.inf if abs(offset) > MAX_OFFSET else _second(*found.group(1, 2, 3)), offset, np.nan


def _second(hours: str, minutes: str, half: str | None) -> float:
    hour, minute = int(hours), int(minutes)
    if minute > 59 or (half and hour > 12):
        return np.inf
    return (hour % 12 + 12 * (half == "p") if half else hour) * HOUR + minute * MINUTE


def _seconds(text: str) -> float:
    seconds = float(text.replace(",", ".") or 0)
    return round(seconds) if seconds < 61 else np.inf


@lru_cache(maxsize=8192)
def _days(text: str, order: DateOrder) -> float:
    text = re.sub(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*[\s,.]+", "", text.strip())
    try:
        if found := _YEAR_FIRST.fullmatch(text):
            day = date(int(found[1]), int(found[3]), int(found[4]))
        elif found := re.fullmatch(DAY_AND_MONTH, text):
            first, second, year = map(int, found.groups())
            year += 0 if year > 99 else 2000 if year < 90 else 1900
            day = date(year, second, first) if order is DateOrder.DMY else date(year, first, second)
        elif re.search(r"[a-z]{3}", text) and len(re.findall(r"\d+", text)) == 2 and len(text) < 40:
            day = _with_month_name(text)
        else:
            return np.nan
    except (ValueError, OverflowError):
        return np.nan
    return day.toordinal() - _EPOCH


def _with_month_name(text: str) -> date:
    """Raises ValueError unless it is a whole date and no more. dateutil fills in what is missing from its default."""
    one, other = (
        parser.parse(text, default=datetime.combine(default, time()), dayfirst=True, ignoretz=True)
        for default in (date(2000, 1, 1), date(2004, 3, 15))
    )
    if one != other or one.time() != time():
        raise ValueError("it is not a day, a month and a year")
    return one.date()
