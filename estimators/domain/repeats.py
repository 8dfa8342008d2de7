"""The same hours on chosen days of the week, by the clock on the airport's wall."""

import re
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from typing import Annotated, Self
from zoneinfo import ZoneInfo

from pydantic import Field, field_validator

from estimators.domain.vocabulary import DAY, HOUR, MINUTE, Instant
from estimators.support.documents import Frozen

DAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
DAY_GROUPS = {"daily": range(7), "nightly": range(7), "weekdays": range(5), "weeknights": range(5), "weekends": (5, 6)}
_CLOCK = r"(\d{1,2})[:.](\d\d) ?([ap]m)?"
_SPELLING = re.compile(rf"(.*?)[ ,]*(?:from )?{_CLOCK} ?- ?{_CLOCK}")


class Repeat(Frozen):
    days: Annotated[tuple[Annotated[int, Field(ge=0, le=6)], ...], Field(min_length=1)]
    """Those on which it begins. Monday is 0."""
    begins: int = Field(ge=0, lt=DAY)
    """Local seconds after midnight."""
    ends: int = Field(ge=0, lt=DAY)
    """On the next day, unless it is later than `begins`."""

    @field_validator("days")
    @classmethod
    def _in_order(cls, days: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(sorted(set(days)))

    @classmethod
    def parse(cls, text: str) -> Self:
        """Reads what `str` writes, and the like. Raises ValueError."""
        tidy = re.sub(r" ?[\u2013\u2014] ?| to ", "-", " ".join(text.lower().split()))
        if not (found := _SPELLING.fullmatch(tidy)):
            raise ValueError(f"{text!r} needs days and hours, such as 'Mon-Fri 22:00-05:00'")
        days = re.split(r"[ ,;/&+]+", re.sub(r" ?- ?", "-", found[1]).replace(" and ", " ") or "daily")
        return cls(
            days=tuple(day for word in days for day in _days(word)),
            begins=_seconds(*found.groups()[1:4]),
            ends=_seconds(*found.groups()[4:]),
        )

    def __str__(self) -> str:
        names = [DAY_NAMES[day][:3] for day in self.days]
        is_run = len(names) > 2 and self.days[-1] - self.days[0] == len(names) - 1
        days = "daily" if len(names) == 7 else f"{names[0]}-{names[-1]}" if is_run else ",".join(names)
        return f"{days} {_clock(self.begins)}-{_clock(self.ends)}"

    def periods(self, start: Instant, end: Instant, zone: ZoneInfo) -> Iterator[tuple[Instant, Instant]]:
        """Each whole one that overlaps this period. It lasts through both of an hour that autumn repeats."""
        first, last = datetime.fromtimestamp(start - 2 * DAY, zone).date(), datetime.fromtimestamp(end, zone).date()
        length, previous_end = (self.ends - self.begins) % DAY or DAY, 0
        for day in (first + timedelta(n) for n in range((last - first).days + 1)):
            if day.weekday() in self.days:
                begins = max(_instants(day, self.begins, zone)[0], previous_end)
                previous_end = max(_instants(day, self.begins + length, zone))
                if max(begins, start) < min(previous_end, end):
                    yield begins, previous_end


def _instants(day: date, seconds: int, zone: ZoneInfo) -> tuple[Instant, Instant]:
    """By the clocks before and after a change. They are the same at any other hour."""
    wall = datetime(day.year, day.month, day.day, tzinfo=zone) + timedelta(seconds=seconds)
    return int(wall.timestamp()), int(wall.replace(fold=1).timestamp())


def _days(word: str) -> list[int]:
    if word in DAY_GROUPS:
        return list(DAY_GROUPS[word])
    first, _, last = word.partition("-")
    since, until = _day(first), _day(last or first)
    return [(since + n) % 7 for n in range((until - since) % 7 + 1)]


def _day(word: str) -> int:
    for day, name in enumerate(DAY_NAMES):
        if len(word) >= 2 and f"{name.lower()}s".startswith(word):
            return day
    raise ValueError(f"{word!r} is not a day of the week, nor one of {', '.join(DAY_GROUPS)}")


def _seconds(hours: str, minutes: str, half: str | None) -> int:
    hour = int(hours) % 12 + 12 * (half == "pm") if half else int(hours)
    if int(minutes) > 59 or (int(hours), int(minutes)) > ((12, 59) if half else (24, 0)):
        raise ValueError(f"{hours}:{minutes}{half or ''} is not a time of day")
    return (hour * HOUR + int(minutes) * MINUTE) % DAY


def _clock(seconds: int) -> str:
    return f"{seconds // HOUR:02}:{seconds % HOUR // MINUTE:02}"
