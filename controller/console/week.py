"""The week ahead, and an entry's preview.

These run in a child process, which also draws the page, so the service does none of the work.
"""

from datetime import timedelta
from typing import Any

from controller.console.pages import templates
from controller.console.week_charts import day_chart
from controller.reports.entry_preview import (
    comparison,
    most_changed_day,
    new_concerns,
    preview_document,
    preview_verdict,
)
from controller.reports.forecast import caveats, forecast_document
from controller.reports.forecast_days import Verdict, days_of
from controller.storage.site import Site
from controller.usecases.entry_preview import Preview, preview_entry, preview_period
from controller.usecases.forecasting import SiteForecast, forecast_site
from estimators.domain.calendar import Entry
from estimators.domain.local_time import day_bounds, local_date
from estimators.domain.vocabulary import INTERVAL, Instant

DAYS = 7
CONDITIONS = {Verdict.ATTENTION: "failing", Verdict.JAMS: "warning", Verdict.CLEAR: "good", Verdict.UNKNOWN: "unused"}


def week_document(site: Site, start: Instant) -> dict[str, Any]:
    return forecast_document(_forecast_week(site, start), site)


def week_html(site: Site, start: Instant, now: Instant) -> str:
    forecast = _forecast_week(site, start)
    return _draw("week_days.html", site, forecast, now=now, today=local_date(now, site.zone))


def entry_document(site: Site, entry: Entry, now: Instant, replaces: int | None) -> dict[str, Any]:
    return preview_document(_preview(site, entry, now, replaces), site)


def entry_html(site: Site, entry: Entry, now: Instant, replaces: int | None) -> str:
    preview = _preview(site, entry, now, replaces)
    header, rows = comparison(preview)
    return _draw(
        "week_preview.html",
        site,
        preview.after,
        entry=preview.entry,
        before=preview.before,
        verdict=preview_verdict(preview),
        header=header,
        rows=rows,
        new_concerns={day.date: concerns for day, concerns in new_concerns(preview, site)},
        worst=most_changed_day(preview, site),
    )


def _preview(site: Site, entry: Entry, now: Instant, replaces: int | None) -> Preview:
    return preview_entry(site, entry, *preview_period(entry, now, site.zone), replaces)


def _forecast_week(site: Site, start: Instant) -> SiteForecast:
    """The rest of that day, and six more."""
    start = start // INTERVAL * INTERVAL
    _, end = day_bounds(local_date(start, site.zone) + timedelta(DAYS - 1), site.zone)
    return forecast_site(site, start, (end - start) // INTERVAL)


def _draw(template: str, site: Site, forecast: SiteForecast, **values: Any) -> str:
    return templates.get_template(template).render(
        site=site,
        zone=site.zone,
        forecast=forecast,
        days=days_of(forecast, site),
        caveats=caveats(forecast),
        day_chart=day_chart,
        CONDITIONS=CONDITIONS,
        **values,
    )
