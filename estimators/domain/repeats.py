"""The same hours on chosen days of the week, by the clock on the airport's wall."""

import re
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from typing import Annotated, NamedTuple, Self
from zoneinfo import ZoneInfo

from pydantic import Field, field_validator

from estimators.domain.vocabulary import DAY, HOUR, MINUTE, Instant
from estimators.support.documents import Frozen

DAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
DAY_GROUPS = {"daily": range(7), "nightly": range(7), "weekdays": range(5), "weeknights": range(5), "weekends": (5, 6)}
MAX_REPEAT = 100
"""Characters."""
HALF_DAY = DAY // 2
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
        if len(text) > MAX_REPEAT:
            raise ValueError(f"the days and hours are longer than the limit of {MAX_REPEAT} characters")
        tidy = re.sub(r" ?[\u2013\u2014] ?| to ", "-", " ".join(text.lower().split()))
        if not (found := _SPELLING.fullmatch(tidy)):
            raise ValueError(f"{text!r} needs days and hours, such as 'Mon-Fri 22:00-05:00'")
        days = re.split(r"[ ,;/&+]+", re.sub(r" ?- ?", "-", found[1]).replace(" and ", " ") or "daily")
        first, last = _Clock(*found.groups()[1:4]), _Clock(*found.groups()[4:])
        begins, ends = first.seconds, last.seconds
        shortest = (ends - begins) % HALF_DAY or HALF_DAY
        if first.takes_half_from(last):
            begins = (ends - shortest) % DAY
        elif last.takes_half_from(first):
            ends = begins + shortest
        # Friday's 24:00 is on Saturday.
        begun_on = tuple((day + begins // DAY) % 7 for word in days for day in _days(word))
        return cls(days=begun_on, begins=begins % DAY, ends=ends % DAY)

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

    def end_of_night(self, midnight: Instant, zone: ZoneInfo) -> Instant:
        """When the one that runs through this midnight is over, or midnight if none does."""
        return max(
            (ends for _, ends in self.periods(midnight - 1, midnight, zone) if ends > midnight), default=midnight
        )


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


class _Clock(NamedTuple):
    """A time of day as it was typed."""

    hours: str
    minutes: str
    half: str | None

    @property
    def seconds(self) -> int:
        """Up to 24:00. Raises ValueError."""
        hour, minute = int(self.hours), int(self.minutes)
        if minute > 59 or (hour, minute) > ((12, 59) if self.half else (24, 0)):
            raise ValueError(f"{self.hours}:{self.minutes}{self.half or ''} is not a time of day")
        return (hour % 12 + 12 * (self.half == "pm") if self.half else hour) * HOUR + minute * MINUTE

    def takes_half_from(self, other: "_Clock") -> bool:
        """As 4:00 does in 4:00-7:00pm. 04:00 and 16:00 are on the 24-hour clock."""
        return bool(other.half and not self.half and not self.hours.startswith("0") and int(self.hours) <= 12)


def _clock(seconds: int) -> str:
    return f"{seconds // HOUR:02}:{seconds % HOUR // MINUTE:02}"
