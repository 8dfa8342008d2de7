"""A forecast day by day, with what makes a day need attention."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from enum import StrEnum
from itertools import groupby
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from controller.core.orders import Mode, Override
from controller.usecases.expected_traffic import Jam
from controller.usecases.forecasting import SiteForecast
from estimators.domain.events import Event
from estimators.domain.history import SignPeriod
from estimators.domain.local_time import clock_time
from estimators.domain.vocabulary import DAY, INTERVAL, ROADWAYS, Instant
from estimators.support.words import listed

WORSE_THAN_USUAL = 2
"""Times the median day's delay."""
LEAST_NOTABLE_HOURS = 50
"""Vehicle-hours over the median day. At a quiet site, twice very little is still very little."""


class Verdict(StrEnum):
    ATTENTION = "attention"
    JAMS = "jams"
    CLEAR = "clear"
    UNKNOWN = "unknown"

    @property
    def label(self) -> str:
        return {"attention": "Needs attention", "jams": "Jams likely", "clear": "No jam expected"}.get(self, "Unknown")


@dataclass(frozen=True)
class Day:
    """A local date, or the part of it that the forecast covers. Each list has all that touch it."""

    date: date
    start: Instant
    end: Instant
    events: list[Event]
    overrides: list[Override]
    messages: list[SignPeriod]
    jams: list[Jam]
    lost_hours: float | None
    foreseen: bool
    """Whether jams on it could be foreseen at all."""
    concerns: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.date:%a %d %b}"

    @property
    def verdict(self) -> Verdict:
        if self.concerns:
            return Verdict.ATTENTION
        return Verdict.JAMS if self.jams else Verdict.CLEAR if self.foreseen else Verdict.UNKNOWN

    def hours(self, start: Instant, end: Instant, zone: ZoneInfo) -> str:
        """The part of a period that falls on this day."""
        midnight, next_midnight = _bounds(self.date, zone)
        if start <= midnight and end >= next_midnight:
            return "all day"
        until = "24:00" if end >= next_midnight else clock_time(end, zone)
        return f"{clock_time(max(start, midnight), zone)} to {until}"

    def document(self) -> dict[str, Any]:
        return {
            "date": self.date.isoformat(),
            "verdict": self.verdict,
            "concerns": self.concerns,
            "lost_hours": None if self.lost_hours is None else round(self.lost_hours, 1),
        }


def days_of(forecast: SiteForecast, zone: ZoneInfo) -> list[Day]:
    dates = groupby(datetime.fromtimestamp(start, zone).date() for start in forecast.times.tolist())
    days = [_day(forecast, each, zone) for each, _ in dates]
    # An hour short is the day on which the clocks go forward.
    whole = [day.lost_hours or 0 for day in days if day.end - day.start > 0.9 * DAY]
    usual = float(np.median(whole)) if whole else None
    return [replace(day, concerns=tuple(dict.fromkeys(_concerns(forecast, day, usual, zone)))) for day in days]


def _bounds(day: date, zone: ZoneInfo) -> tuple[Instant, Instant]:
    start, end = (int(datetime.combine(each, time(), zone).timestamp()) for each in (day, day + timedelta(1)))
    return start, end


def _day(forecast: SiteForecast, day: date, zone: ZoneInfo) -> Day:
    midnight, next_midnight = _bounds(day, zone)
    start, end, traffic = max(midnight, forecast.start), min(next_midnight, forecast.end), forecast.traffic
    rows = _rows(forecast, start, end)
    return Day(
        date=day,
        start=start,
        end=end,
        events=sorted(forecast.events.during(start, end), key=lambda event: event.start),
        overrides=[o for o in forecast.overrides if o.start < end and start < o.until],
        messages=[m for m in forecast.messages or () if m.start < end and start < m.end],
        jams=[jam for jam in (traffic.jams if traffic else ()) if jam.start < end and start < jam.end],
        lost_hours=float(traffic.lost_hours[rows].sum()) if traffic and forecast.lost_hours is not None else None,
        foreseen=forecast.lost_hours is not None and not forecast.unknown[rows].all(),
    )


def _rows(forecast: SiteForecast, start: Instant, end: Instant) -> slice:
    return slice((start - forecast.start) // INTERVAL, -((forecast.start - end) // INTERVAL))


def _concerns(forecast: SiteForecast, day: Day, usual_hours: float | None, zone: ZoneInfo) -> Iterator[str]:
    """A jam that comes every day is not one: staff know of it."""
    for jam in day.jams:
        causes = [e for e in day.events if e.start < jam.end and jam.start < e.end and _strains(e, jam, day)]
        if causes:
            yield f"{jam.roadway.label} is likely to jam, {day.hours(jam.start, jam.end, zone)}, with {_named(causes)}."
    for override in day.overrides if forecast.mode is not Mode.SHADOW else ():
        if override.message.lit and (state := _receiving_state(override, day)):
            to = override.message.receiving.label
            yield f"{override.operator}'s override sends drivers to {to} while it is {state}."
    yield from _unforeseen(forecast, day)
    lost, usual = day.lost_hours or 0, usual_hours
    if usual is not None and lost >= max(WORSE_THAN_USUAL * usual, usual + LEAST_NOTABLE_HOURS):
        yield f"About {lost:,.0f} vehicle-hours lost, against {usual:,.0f} on a typical day of these."


def _strains(event: Event, jam: Jam, day: Day) -> bool:
    if event.for_good and event.start < day.start:  # by now it is the usual
        return False
    if event.roadway is not jam.roadway:
        return event.barred or event.capacity_share == 0
    return event.capacity_share < 1 or event.demand_share > 1 or event.extra_vehicles > 0


def _receiving_state(override: Override, day: Day) -> str | None:
    def meets(other: Event | Jam) -> bool:
        overlap = min(other.end, override.until, day.end) - max(other.start, override.start, day.start)
        return other.roadway is override.message.receiving and overlap > 0

    if any(event.capacity_share == 0 and meets(event) for event in day.events):
        return "closed"
    return "likely to be jammed" if any(map(meets, day.jams)) else None


def _unforeseen(forecast: SiteForecast, day: Day) -> Iterator[str]:
    """Where no jam can be predicted, an entry that may bring one is for people to judge."""
    for roadway in ROADWAYS:
        if forecast.traffic and forecast.capacity_known[roadway.column]:
            continue
        whole_day, doubtful = Jam(day.start, day.end, roadway, 0), []
        for event in day.events:
            rows = _rows(forecast, max(event.start, day.start), min(event.end, day.end))
            fits = (forecast.figures[0, rows, roadway.column] <= forecast.capacity[rows, roadway.column]).all()
            if _strains(event, whole_day, day) and not event.barred and not fits:
                doubtful.append(event)
        if doubtful:
            yield f"It is not known whether {roadway.label} can cope with {_named(doubtful)}."


def _named(events: list[Event]) -> str:
    return listed(list(dict.fromkeys(f"“{event.name}”" if event.name else "a calendar entry" for event in events)))
