"""What a calendar entry would do, before it is saved."""

from dataclasses import dataclass
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import ValidationError

from controller.explanations.calendar import entry_fields
from controller.storage.journal import calendar
from controller.storage.site import Site
from controller.usecases.calendar import find_entry, in_place_of, with_trip_rates
from controller.usecases.calendar_form import EntryForm
from controller.usecases.forecasting import SiteForecast, forecast_site, forecast_start, intervals_from
from estimators.domain.calendar import UNSAVED, Entry, Version
from estimators.domain.local_time import day_bounds, local_date
from estimators.domain.vocabulary import DAY, HOUR, INTERVAL, WEEK, Instant
from estimators.errors import InputError
from estimators.support.documents import explain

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
            entry = in_place_of(find_entry(journal, replaces).entry, entry)
        for number, other, *_ in calendar.standing(journal, entry.start, entry.end):
            if number != replaces and other.as_said == entry.as_said:
                raise InputError(f"That is in the calendar already, as entry {number}.")
    entry = with_trip_rates(site, entry)
    draft = Version(replaces or UNSAVED, entry)
    before, after = (forecast_site(site, start, intervals, draft=each) for each in (None, draft))
    return Preview(entry, before, after, replaces)


def preview_fields(
    site: Site, fields: dict[str, Any], replaces: int | None, start: Instant | None, hours: float | None
) -> Preview:
    """`fields` are some of an `EntryForm`'s, and the entry that it `replaces` gives the rest.

    With neither `start` nor `hours`, it covers the days that the entry touches.
    """
    now = forecast_start(site, start)
    with site.open_journal() as journal:
        old = None if replaces is None else find_entry(journal, replaces).entry
    fields = (entry_fields(old, site.zone) if old else {}) | fields
    try:
        form = EntryForm.model_validate(fields | {"reason": fields.get("reason") or "This entry"})
    except ValidationError as error:
        raise InputError(explain(error)) from None
    entry = form.entry(site.zone, now, old)
    period = (now, intervals_from(now, hours, site.zone)) if start or hours else preview_period(entry, now, site.zone)
    return preview_entry(site, entry, *period, replaces)
