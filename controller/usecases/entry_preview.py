"""What a calendar entry would do, before it is saved."""

from dataclasses import dataclass
from zoneinfo import ZoneInfo

from controller.storage.journal import calendar
from controller.storage.site import Site
from controller.usecases.calendar import find_entry, with_trip_rates
from controller.usecases.forecasting import SiteForecast, forecast_site
from estimators.domain.calendar import UNSAVED, Entry, Version
from estimators.domain.local_time import day_bounds, local_date
from estimators.domain.vocabulary import DAY, HOUR, INTERVAL, WEEK, Instant
from estimators.errors import InputError

AFTERMATH = 2 * HOUR
"""A queue outlasts its cause."""


@dataclass(frozen=True)
class Preview:
    entry: Entry
    before: SiteForecast
    after: SiteForecast
    replaces: int | None
    """The number of the stored entry that it would change."""


def preview_period(entry: Entry, now: Instant, zone: ZoneInfo) -> tuple[Instant, int]:
    """The start and the intervals of the days that the entry touches from now on, or of their first week."""
    earliest = max(entry.start, now)
    periods = list(entry.periods(earliest, earliest + 2 * WEEK, zone))
    if not periods:
        raise InputError("It lies wholly in the past, so it changes no forecast.")
    first = max(periods[0][0], now)
    last = min(max(until for since, until in periods if since < first + WEEK) + AFTERMATH, first + WEEK - DAY)
    start = max(day_bounds(local_date(first, zone), zone)[0], now // INTERVAL * INTERVAL)
    _, end = day_bounds(local_date(last, zone), zone)
    return start, (end - start) // INTERVAL


def preview_entry(site: Site, entry: Entry, start: Instant, intervals: int, replaces: int | None = None) -> Preview:
    with site.open_journal() as journal:
        if replaces is not None:
            entry = entry.but(scenario=find_entry(journal, replaces).entry.scenario)
        for number, other, *_ in calendar.standing(journal, entry.start, entry.end):
            if number != replaces and other.as_said == entry.as_said:
                raise InputError(f"That is in the calendar already, as entry {number}.")
    entry = with_trip_rates(site, entry)
    draft = Version(replaces or UNSAVED, entry)
    before, after = (forecast_site(site, start, intervals, draft=each) for each in (None, draft))
    return Preview(entry, before, after, replaces)
