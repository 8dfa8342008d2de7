"""A forecast as JSON, as a table and as a report, alone or beside a scenario's."""

from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from controller.core.orders import Mode
from controller.explanations.calendar import effect_words, when_words
from controller.explanations.durations import duration
from controller.reports.figure import GREY, PURPLE, ROADWAY_COLOURS, band, figure, line, local_times, values
from controller.reports.forecast_days import days_of
from controller.reports.report import Report
from controller.storage.site import Site
from controller.usecases.forecasting import SiteForecast
from estimators.domain.events import Event
from estimators.domain.local_time import clock_time, date_and_time, iso
from estimators.domain.vocabulary import DAY, HOUR, ROADWAYS, Instant
from estimators.support.words import listed

MODE_REMARKS = {
    Mode.APPROVE: "The site is in approve mode. The figures take it that an operator approves each proposal.",
    Mode.SHADOW: "In shadow mode automation's messages are only recorded, and no override is shown.",
}


def whole(figure: float) -> str:
    return "unknown" if np.isnan(figure) else f"{figure:,.0f}"


def _is_long(forecast: SiteForecast) -> bool:
    return forecast.end - forecast.start > DAY + HOUR


def effect(event: Event) -> str:
    """Such as "Departures at 75% of capacity"."""
    effects = []
    if event.capacity_share != 1:
        effects.append(f"at {event.capacity_share:.0%} of capacity" if event.capacity_share else "closed")
    if event.demand_share != 1:
        effects.append(f"{abs(event.demand_share - 1):.0%} {'busier' if event.demand_share > 1 else 'quieter'}")
    if event.extra_vehicles:
        effects.append(
            f"with {abs(event.extra_vehicles):,.0f} {'more' if event.extra_vehicles > 0 else 'fewer'} vehicles"
        )
    parts = [f"{event.roadway.label} {listed(effects)}"] if effects else []
    if event.barred:
        parts.append(f"{event.roadway.other.relief.label} is barred")
    return "; ".join(parts) or f"{event.roadway.label} as usual"


def forecast_document(forecast: SiteForecast, site: Site) -> dict[str, Any]:
    zone = site.zone

    def period(start: Instant, end: Instant | None) -> dict[str, str | None]:
        return {"start": iso(start, zone), "end": iso(end, zone) if end else None}

    traffic, names = forecast.traffic, ("mean", "low", "high", "capacity", "jam_chance")
    chance = traffic.jam_chance if traffic else np.full(forecast.capacity.shape, np.nan)
    table = np.array([*forecast.figures.round(1), forecast.capacity.round(1), chance.round(2)]).transpose(1, 2, 0)
    return {
        "basis": forecast.basis,
        "mode": forecast.mode,
        "capacity_known": dict(zip(ROADWAYS, forecast.capacity_known, strict=True)),
        "intervals": [
            {"time": iso(time, zone)}
            | {roadway: dict(zip(names, values(row[roadway.column]), strict=True)) for roadway in ROADWAYS}
            for time, row in zip(forecast.times.tolist(), table, strict=True)
        ],
        "messages": traffic and [period(on, off) | {"message": message} for on, off, message in traffic.messages],
        "jams": traffic
        and [period(j.start, j.end) | {"roadway": j.roadway, "chance": round(j.chance, 2)} for j in traffic.jams],
        "lost_hours": None if forecast.lost_hours is None else round(forecast.lost_hours, 1),
        "days": [day.document() for day in days_of(forecast, site)],
        "entries": [
            {"id": number, "reason": entry.reason, "what": effect_words(entry, zone), "when": when_words(entry, zone)}
            for number, entry, *_ in forecast.entries
        ],
        "events": [
            period(event.start, None if event.for_good else event.end)
            | {"entry": event.entry, "roadway": event.roadway, "reason": event.name, "effect": effect(event)}
            for event in sorted(forecast.events, key=lambda event: event.start)
        ],
        "overrides": [
            period(o.start, o.until) | {"message": o.message, "operator": o.operator, "reason": o.reason}
            for o in forecast.overrides
        ],
    }


def forecast_table(
    forecast: SiteForecast, scenario: SiteForecast | None, zone: ZoneInfo
) -> tuple[list[str], list[list[str]]]:
    (mean, low, high), header, columns = forecast.figures, ["From"], []
    for r, roadway in enumerate(ROADWAYS):
        header += [roadway.label, "Scenario" if scenario else "90% band"]
        columns.append(list(map(whole, mean[:, r])))
        bands = ["" if np.isnan(a) else f"{a:,.0f}–{b:,.0f}" for a, b in zip(low[:, r], high[:, r], strict=True)]
        columns.append(list(map(whole, scenario.figures[0, :, r])) if scenario else bands)
        if np.isfinite(forecast.capacity[:, r]).any():
            header.append("Capacity")
            columns.append([capacity_figure(each, forecast.capacity_known[r]) for each in forecast.capacity[:, r]])
    times = [f"{datetime.fromtimestamp(time, zone):%a %H:%M}" for time in forecast.times.tolist()]
    return header, [list(row) for row in zip(times, *columns, strict=True)]


def capacity_figure(capacity: float, known: bool) -> str:
    return "closed" if capacity == 0 else whole(capacity) + ("" if known or np.isnan(capacity) else "+")


def findings(forecast: SiteForecast, scenario: SiteForecast | None, zone: ZoneInfo) -> list[str]:
    def sign(case: SiteForecast) -> str:
        if not case.messages:
            return "the sign stays dark."
        lit, shows = ("would be lit", "would show") if case.mode is Mode.SHADOW else ("is lit", "shows")
        if _is_long(case):
            return f"the sign {lit} for {duration(sum(off - on for on, off, _ in case.messages))} in all."
        periods = (f"{m.label} from {clock_time(on, zone)} to {clock_time(off, zone)}" for on, off, m in case.messages)
        return f"the sign {shows} {', '.join(periods)}."

    lines = [f"The forecast rests on {forecast.basis}."]
    if forecast.traffic:
        lines.append(f"If demand comes just so, {sign(forecast)}")
        if not _is_long(forecast):
            lines += [
                f"{j.roadway.label} is likely to jam from {clock_time(j.start, zone)} to {clock_time(j.end, zone)}."
                for j in forecast.traffic.jams
            ]
    if forecast.lost_hours is not None:
        lines.append(f"About {forecast.lost_hours:,.0f} vehicle-hours will be lost.")
    if scenario:
        changes = scenario.demand.mean.sum(axis=0) / np.maximum(forecast.demand.mean.sum(axis=0), 1e-9) - 1
        traffic = " and ".join(f"{road.label} by {share:+z.1%}" for road, share in zip(ROADWAYS, changes, strict=True))
        in_it = "" if scenario.messages is None else f" In it, {sign(scenario)}"
        lines.append(f"The scenario changes {traffic}.{in_it}")
    return lines + caveats(forecast)


def caveats(forecast: SiteForecast) -> list[str]:
    lines = []
    if forecast.basis and forecast.unknown.any():
        lines.append("Demand is unknown where neither past readings nor the flight schedule cover the time.")
    for roadway, known, capacity in zip(ROADWAYS, forecast.capacity_known, forecast.capacity.T, strict=True):
        if not known and np.isfinite(capacity).any():
            lines.append(
                f"The capacity of {roadway.label} is only a floor, since its own traffic has not jammed it. "
                "No jam or queue is predicted there."
            )
    if forecast.mode in MODE_REMARKS and (forecast.messages or (forecast.overrides and forecast.mode is Mode.SHADOW)):
        lines.append(MODE_REMARKS[forecast.mode])
    lines += [
        f"The {roadway.label} detector is out of service. Automation keeps the sign dark until it is put back."
        for roadway in ROADWAYS
        if roadway in forecast.out_of_service
    ]
    return lines


def _add_what_is_coming(report: Report, forecast: SiteForecast, site: Site) -> None:
    """The entries, overrides and holidays and, of a longer forecast, each day."""
    zone = site.zone
    coming = [(e.start, e.reason, effect_words(e, zone), when_words(e, zone)) for _, e, *_ in forecast.entries]
    for o in forecast.overrides:
        when = f"{date_and_time(o.start, zone)} to {clock_time(o.until, zone)}"
        coming.append((o.start, o.reason, f"Override: {o.message.label}", when))
    days = days_of(forecast, site)
    coming += [(day.start, day.holiday, "Public holiday", day.date.isoformat()) for day in days if day.holiday]
    if coming:
        report.listing("What is coming", ("", "What", "When"), [row[1:] for row in sorted(coming)], text_columns=3)
    if _is_long(forecast) and forecast.traffic:
        by_day = [
            (
                day.name,
                "\n".join(f"{m.label} {day.hours(on, off, zone)}" for on, off, m in day.messages) or "Dark",
                "\n".join(f"{jam.roadway.label} {day.hours(jam.start, jam.end, zone)}" for jam in day.jams),
                "" if day.lost_hours is None else whole(day.lost_hours),
            )
            for day in days
        ]
        report.listing("By day", ("", "Sign", "Likely jams", "Hours lost"), by_day, text_columns=3)
    if concerns := [f"{day.name}: {concern}" for day in days for concern in day.concerns]:
        report.text("Needs attention:")
        report.lines(*concerns)


def forecast_report(site: Site, forecast: SiteForecast, scenario: SiteForecast | None) -> Report:
    report = Report(f"Forecast for {site.name}", f"From {date_and_time(forecast.start, site.zone)} ({site.zone})")
    report.text(" ".join(findings(forecast, scenario, site.zone)), "verdict")
    _add_what_is_coming(report, forecast, site)
    times, (mean, low, high) = local_times(forecast.times, site.zone), forecast.figures
    for r, roadway in enumerate(ROADWAYS):
        colour = ROADWAY_COLOURS[r]
        traces = [
            *band(times, low[:, r], high[:, r], colour),
            line("Forecast", times, mean[:, r], colour),
        ]
        if np.isfinite(forecast.capacity[:, r]).any():
            name = "Capacity" if forecast.capacity_known[r] else "Capacity, at least"
            traces.append(line(name, times, forecast.capacity[:, r], GREY, "dot"))
        if scenario:
            traces.append(line("Scenario", times, scenario.figures[0, :, r], PURPLE, "dash"))
        lit = [
            local_times(np.array(period[:2]), site.zone)
            for period in forecast.messages or ()
            if period.message is roadway.relief
        ]
        shade = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "fillcolor": "#8a94a033", "line": {"width": 0}}
        shapes = [shade | {"x0": on, "x1": off} for on, off in lit]
        report.heading(roadway.label)
        report.figure(
            figure(traces, y="Vehicles per 15 minutes", height=320, yaxis={"rangemode": "tozero"}, shapes=shapes),
            f"Vehicles that want {roadway.label}, with the 90% band."
            + (f" Grey: {roadway.relief.label} is shown." if lit else ""),
        )
    report.listing("Vehicles per 15 minutes", *forecast_table(forecast, scenario, site.zone))
    return report


def forecast_summary(site: Site, forecast: SiteForecast, scenario: SiteForecast | None) -> Report:
    zone = site.zone
    document = forecast_document(forecast, site) | {"scenario": scenario and forecast_document(scenario, site)}
    report = Report(document=document, page=lambda: forecast_report(site, forecast, scenario))
    title = f"Vehicles per 15 minutes from {date_and_time(forecast.start, zone)} ({zone})"
    report.listing(title, *forecast_table(forecast, scenario, zone))
    _add_what_is_coming(report, forecast, site)
    report.text("\n".join(findings(forecast, scenario, zone)))
    return report
