"""A forecast day by day, with what makes a day need attention."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum
from itertools import groupby
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from controller.core.orders import Mode, Override
from controller.storage.site import Site
from controller.usecases.expected_traffic import Jam
from controller.usecases.forecasting import SiteForecast
from estimators.domain.calendar import Entry
from estimators.domain.events import Event
from estimators.domain.history import SignPeriod
from estimators.domain.local_time import clock_time, day_bounds, local_date
from estimators.domain.vocabulary import DAY, ROADWAYS, Instant, Roadway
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


class Period(NamedTuple):
    start: Instant
    end: Instant


@dataclass(frozen=True)
class Day:
    """A local date, or the part of it that the forecast covers. Each list has all that touch it."""

    date: date
    holiday: str | None
    start: Instant
    end: Instant
    entries: list[tuple[Entry, list[Period]]]
    """Those that set it apart, each with its occurrences."""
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

    @property
    def names(self) -> list[str]:
        """Of its holiday, entries and overrides."""
        names = [self.holiday, *(entry.reason for entry, _ in self.entries), *(o.reason for o in self.overrides)]
        return list(dict.fromkeys(filter(None, names)))

    def takes_as_usual(self, event: Event) -> bool:
        return _has_become_usual(event, self.end)

    def mode_prefix(self, start: Instant, end: Instant, mode: Mode) -> str:
        """What to put before a message's name where the site's mode does not simply show it."""
        if mode is Mode.SHADOW:
            return "Would show"
        overridden = any(o.message.lit and o.start < end and start < o.until for o in self.overrides)
        return "Proposes" if mode is Mode.APPROVE and not overridden else ""

    def hours(self, start: Instant, end: Instant, zone: ZoneInfo) -> str:
        """The part of a period that falls on this day."""
        midnight, next_midnight = day_bounds(self.date, zone)
        if start <= midnight and end >= next_midnight:
            return "all day"
        until = "24:00" if end >= next_midnight else clock_time(end, zone)
        return f"{clock_time(max(start, midnight), zone)} to {until}"

    def all_hours(self, periods: Iterable[Period | Jam], zone: ZoneInfo) -> str:
        return listed(list(dict.fromkeys(self.hours(each.start, each.end, zone) for each in periods)))

    def document(self) -> dict[str, Any]:
        return {
            "date": self.date.isoformat(),
            "holiday": self.holiday,
            "verdict": self.verdict,
            "concerns": self.concerns,
            "lost_hours": None if self.lost_hours is None else round(self.lost_hours, 1),
        }


def days_of(forecast: SiteForecast, site: Site) -> list[Day]:
    zone = site.zone
    dates = groupby(local_date(start, zone) for start in forecast.times.tolist())
    days = [_day(forecast, each, site) for each, _ in dates]
    # An hour short is the day on which the clocks go forward.
    whole = [day.lost_hours or 0 for day in days if day.foreseen and day.end - day.start > 0.9 * DAY]
    usual = float(np.median(whole)) if whole else None
    return [replace(day, concerns=tuple(dict.fromkeys(_concerns(forecast, day, usual, zone)))) for day in days]


def _day(forecast: SiteForecast, day: date, site: Site) -> Day:
    midnight, next_midnight = day_bounds(day, site.zone)
    start, end, traffic = max(midnight, forecast.start), min(next_midnight, forecast.end), forecast.traffic
    rows = forecast.rows(start, end)
    foreseen = forecast.lost_hours is not None and not forecast.unknown[rows].all()
    return Day(
        date=day,
        holiday=site.settings.holidays.between(day, day).get(day),
        start=start,
        end=end,
        entries=sorted(_entries(forecast, start, end, site.zone), key=lambda each: each[1]),
        events=sorted(forecast.events.during(start, end), key=lambda event: event.start),
        overrides=[o for o in forecast.overrides if o.start < end and start < o.until],
        messages=[m for m in forecast.messages or () if m.start < end and start < m.end],
        jams=[jam for jam in (traffic.jams if traffic else ()) if jam.start < end and start < jam.end],
        lost_hours=float(traffic.lost_hours[rows].sum()) if traffic and foreseen else None,
        foreseen=foreseen,
    )


def _entries(
    forecast: SiteForecast, start: Instant, end: Instant, zone: ZoneInfo
) -> Iterator[tuple[Entry, list[Period]]]:
    for entry in (version.entry for version in forecast.entries):
        periods = [Period(*period) for period in entry.periods(start, end, zone)]
        if periods and (entry.repeat or not _has_become_usual(entry, end)):
            yield entry, periods


def _has_become_usual(change: Entry | Event, day_end: Instant) -> bool:
    """A change for good is news only on the day that it begins, unless it is a closure."""
    return change.for_good and change.start < day_end - DAY and change.capacity_share > 0


def _concerns(forecast: SiteForecast, day: Day, usual_hours: float | None, zone: ZoneInfo) -> Iterator[str]:
    """What needs attention on a day. A jam that comes every day does not, since staff know of it."""
    for roadway in ROADWAYS:
        strains = [event for event in day.events if _strains(event, roadway, day)]
        jams = [jam for jam in day.jams if jam.roadway is roadway]
        if pairs := [(j, e) for j in jams for e in strains if e.start < j.end and j.start < e.end]:
            hours, causes = day.all_hours((jam for jam, _ in pairs), zone), _named([event for _, event in pairs])
            yield f"With {causes}, {roadway.label} is likely to jam: {hours}."
    for override in day.overrides if forecast.mode is not Mode.SHADOW else ():
        if override.message.lit and (state := _receiving_state(override, day)):
            to = override.message.receiving.label
            yield f"{override.operator}'s override sends drivers to {to} while it is {state}."
    yield from _unforeseen(forecast, day)
    lost, usual = day.lost_hours or 0, usual_hours
    if usual is not None and lost >= max(WORSE_THAN_USUAL * usual, usual + LEAST_NOTABLE_HOURS):
        yield f"About {lost:,.0f} vehicle-hours lost, against {usual:,.0f} on this forecast's median day."


def _strains(event: Event, roadway: Roadway, day: Day) -> bool:
    if day.takes_as_usual(event):
        return False
    if event.roadway is not roadway:
        return event.barred or event.capacity_share == 0
    return 0 < event.capacity_share < 1 or event.demand_share > 1 or event.extra_vehicles > 0


def _changes_load(event: Event) -> bool:
    """False for an event that only bars a message."""
    return event.capacity_share != 1 or event.demand_share != 1 or event.extra_vehicles != 0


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
        doubtful = []
        for event in day.events:
            rows = forecast.rows(max(event.start, day.start), min(event.end, day.end))
            fits = (forecast.figures[0, rows, roadway.column] <= forecast.capacity[rows, roadway.column]).all()
            if _strains(event, roadway, day) and _changes_load(event) and not fits:
                doubtful.append(event)
        if doubtful:
            yield f"It is not known whether {roadway.label} can cope with {_named(doubtful)}."


def _named(events: list[Event]) -> str:
    return listed(list(dict.fromkeys(f"“{event.name}”" if event.name else "a calendar entry" for event in events)))
