"""A calendar entry as a person or a program gives it."""

import re
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError

from controller.files.times import DATE_ONLY, parse_time
from estimators.domain import calendar
from estimators.domain.calendar import Entry
from estimators.domain.repeats import MAX_REPEAT, Repeat
from estimators.domain.vocabulary import HOUR, LATEST, Instant, Roadway
from estimators.errors import InputError
from estimators.support.documents import Document, explain
from estimators.support.places import placed
from estimators.support.words import one_line

CROWD_SECONDS = 2 * HOUR
"""A crowd that is given only an end comes over this long."""

_TIME = "ISO 8601. Without an offset, it is the site's time."
_Word = BeforeValidator(lambda word: "_".join(word.lower().split()) if isinstance(word, str) else word)


class EntryForm(Document):
    """Give at least one of the figures, or `bars`."""

    start: str | None = Field(None, max_length=64, description=f"{_TIME} By default now, or 2 hours for a crowd.")
    end: str | None = Field(None, max_length=64, description="Without one it is for good. A crowd has come by then.")
    repeat: str | None = Field(
        None,
        max_length=MAX_REPEAT,
        description="Only in these hours between start and end.",
        examples=["Mon-Fri 22:00-05:00"],
    )
    roadway: Annotated[Literal["departures", "arrivals", "both"] | None, _Word] = Field(
        None, description="A bar needs none."
    )
    reason: Annotated[str, Field(max_length=calendar.MAX_REASON), AfterValidator(one_line)] = Field(
        description="Its name, which the sign's reason quotes."
    )
    capacity_percent: float | None = Field(None, strict=True, description="What is left of the usual. 0 is closed.")
    lanes_closed: int | None = Field(None, strict=True, description="Out of `lanes`, in place of a percentage.")
    lanes: int | None = Field(None, strict=True)
    demand_percent: float | None = Field(None, strict=True, description="Of the usual: 130 is 30% more.")
    people: float | None = Field(None, strict=True, description="More than usual, in all or at each repeat.")
    vehicles: float | None = Field(None, strict=True, description="In place of people.")
    bars: Annotated[Literal["use_arrivals", "use_departures"] | None, _Word] = Field(
        None, description="Automation may not show this message."
    )

    def entry(self, zone: ZoneInfo, now: Instant, old: Entry | None = None) -> Entry:
        """`old` is the entry that it replaces, whose start it keeps unless it gives another."""
        if not self.reason:
            raise InputError("reason: is required, so that others know why")
        end, start = _time("end", self.end, zone) or LATEST, _time("start", self.start, zone)
        if start is None:
            is_crowd = (self.people or self.vehicles) and self.end and not self.repeat
            start = old.start if old else max(now, end - CROWD_SECONDS) if is_crowd else now
        figures = self.model_dump(exclude={"start", "end", "repeat", "roadway"}, exclude_none=True)
        scenario = old.scenario if old else None
        repeat, roadway = _repeat(self.repeat), None if self.roadway in (None, "both") else Roadway(self.roadway)
        if repeat and re.match(DATE_ONLY, (self.end or "").strip()):
            end = repeat.end_of_night(end, zone)
        try:
            entry = Entry(start=start, end=end, repeat=repeat, roadway=roadway, scenario=scenario, **figures)
        except ValidationError as error:
            raise InputError(explain(error)) from None
        if entry.alters_traffic and not self.roadway:
            raise InputError("roadway: is required: departures, arrivals or both")
        if not (entry.alters_traffic or entry.bars or entry.scenario):
            raise InputError("The entry changes nothing. Give a capacity, lanes, a demand, a crowd or a bar.")
        if not any(entry.periods(start, end, zone)):
            raise InputError("repeat: none of those hours lies between the start and the end")
        return entry


def _time(name: str, text: str | None, zone: ZoneInfo) -> Instant | None:
    with placed(name):
        return parse_time(text, zone) if text else None


def _repeat(text: str | None) -> Repeat | None:
    try:
        return Repeat.parse(text) if text else None
    except ValueError as error:
        raise InputError(f"repeat: {explain(error)}") from None
