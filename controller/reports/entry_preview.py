"""A forecast with and without an entry that has not been saved."""

from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from controller.core.orders import Mode
from controller.explanations.calendar import entry_words
from controller.explanations.durations import duration
from controller.reports.forecast import capacity_figure, caveats, forecast_document, forecast_report, whole
from controller.reports.forecast_days import Day, days_of
from controller.reports.report import Report
from controller.storage.site import Site
from controller.usecases.entry_preview import Preview
from controller.usecases.forecasting import SiteForecast
from estimators.domain.calendar import UNSAVED
from estimators.domain.local_time import date_and_time
from estimators.domain.vocabulary import DIVERSIONS, ROADWAYS

LEAST_CHANGE_HOURS, LEAST_CHANGE_SHARE = 2, 0.02
"""A smaller change in delay is within the chance of the draws."""
_LEAST_CAPACITY = "least capacity"


def preview_document(preview: Preview, site: Site) -> dict[str, Any]:
    with_entry = forecast_document(preview.after, site)
    return forecast_document(preview.before, site) | {"with_entry": with_entry, "verdict": preview_verdict(preview)}


def most_changed_day(preview: Preview, site: Site) -> Day:
    """By its delay, or failing that the first on which the entry holds."""
    pairs = _days(preview, site)
    changes = [(round(abs((after.lost_hours or 0) - (before.lost_hours or 0))), after) for before, after in pairs]
    return max(changes, key=lambda change: (change[0], any(e == preview.entry for e, _ in change[1].entries)))[1]


def new_concerns(preview: Preview, site: Site) -> list[tuple[Day, list[str]]]:
    """Each day, with what would need attention on it and does not now."""
    return [(after, [c for c in after.concerns if c not in before.concerns]) for before, after in _days(preview, site)]


def _days(preview: Preview, site: Site) -> Iterator[tuple[Day, Day]]:
    return zip(days_of(preview.before, site), days_of(preview.after, site), strict=True)


def preview_verdict(preview: Preview) -> str:
    before, after = preview.before.lost_hours, preview.after.lost_hours
    if not preview.after.basis:
        return "There is no forecast yet, so what it would do to traffic is not known."
    if before is None or after is None:
        return "Jams and delay cannot be foreseen at this site yet."
    # A roadway whose capacity is only a floor has no queue in these figures.
    where = "".join(
        f" Queues on {r.label} are not counted." for r in ROADWAYS if not preview.after.capacity_known[r.column]
    )
    if abs(after - before) < max(LEAST_CHANGE_HOURS, LEAST_CHANGE_SHARE * before):
        return f"It would hardly change the delay.{where}"
    change = round(after) - round(before)
    return f"It would {'add' if change > 0 else 'save'} about {abs(change):,} vehicle-hours of delay.{where}"


def comparison(preview: Preview) -> tuple[list[str], list[tuple[str, str, str]]]:
    """A table's header and rows, for the whole period."""
    before, after = dict(_measures(preview.before)), dict(_measures(preview.after))
    header = ["", "As it is", "As changed"] if preview.replaces else ["", "Without it", "With it"]
    rows = [(name, before[name], after[name]) for name in before]
    # Where it is the same, the least capacity is another entry's doing, and would mislead.
    return header, [row for row in rows if row[1] != row[2] or not row[0].endswith(_LEAST_CAPACITY)]


def _measures(forecast: SiteForecast) -> Iterator[tuple[str, str]]:
    def hours(seconds: int) -> str:
        return duration(seconds) if seconds else "never"

    traffic = forecast.traffic
    for r, roadway in enumerate(ROADWAYS):
        if forecast.basis:
            yield f"{roadway.label}: vehicles", whole(np.nansum(forecast.figures[0, :, r]))
        if np.isfinite(least := forecast.capacity[:, r].min()):
            yield f"{roadway.label}: {_LEAST_CAPACITY}", capacity_figure(least, forecast.capacity_known[r])
        if traffic and forecast.capacity_known[r]:
            yield (
                f"{roadway.label}: jam likely",
                hours(sum(j.end - j.start for j in traffic.jams if j.roadway is roadway)),
            )
    for message in DIVERSIONS if traffic else ():
        seconds = sum(off - on for on, off, shown in forecast.messages or () if shown is message)
        yield f"{message.label} {'shown' if forecast.mode is Mode.AUTO else 'wanted'}", hours(seconds)
    if forecast.lost_hours is not None:
        yield "Vehicle-hours lost", whole(forecast.lost_hours)


def _interval_table(preview: Preview, zone: ZoneInfo) -> tuple[list[str], list[list[str]]]:
    def changes(figures: Callable[[SiteForecast], list[str]]) -> list[str]:
        pairs = zip(figures(preview.before), figures(preview.after), strict=True)
        return [was if was == becomes else f"{was} → {becomes}" for was, becomes in pairs]

    def columns(r: int) -> tuple[list[str], list[str]]:
        demand = changes(lambda case: list(map(whole, case.figures[0, :, r])))
        return demand, changes(lambda case: [capacity_figure(c, case.capacity_known[r]) for c in case.capacity[:, r]])

    times = [f"{datetime.fromtimestamp(time, zone):%a %d %H:%M}" for time in preview.after.times.tolist()]
    header = ["From", *(name for roadway in ROADWAYS for name in (roadway.label, "Capacity"))]
    rows = zip(times, *columns(0), *columns(1), strict=True)
    return header, [list(row) for row in rows if any("→" in cell for cell in row)]


def _add_comparison(report: Report, preview: Preview, zone: ZoneInfo) -> None:
    after = preview.after
    period = f"From {date_and_time(after.start, zone)} to {date_and_time(after.end, zone)}"
    report.listing(period, *comparison(preview))
    entry = entry_words(preview.entry, zone)
    report.text(f"{entry}. {preview_verdict(preview)} It has not been saved.", "verdict")
    if not any(version.id == (preview.replaces or UNSAVED) for version in after.entries):
        report.text("The entry does not fall in this period.", "caution")


def preview_summary(site: Site, preview: Preview) -> Report:
    def page() -> Report:
        report, forecast = Report(), forecast_report(site, preview.after, None)
        _add_comparison(report, preview, site.zone)
        report.heading("With the entry")
        return Report(forecast.title, forecast.subtitle, report.blocks + forecast.blocks)

    report = Report(document=preview_document(preview, site), page=page)
    header, rows = _interval_table(preview, site.zone)
    if rows:
        report.listing(f"Vehicles per 15 minutes, where it changes them ({site.zone})", header, rows)
    _add_comparison(report, preview, site.zone)
    report.lines(*(f"{day.name}: {concern}" for day, concerns in new_concerns(preview, site) for concern in concerns))
    report.lines(*caveats(preview.after))
    return report
