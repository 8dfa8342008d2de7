"""The geometry of one roadway's chart for one day of a forecast, from midnight to midnight."""

from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from controller.console.charts import Limit, Scale, Span
from controller.reports.forecast import capacity_figure, effect
from controller.reports.forecast_days import Day
from controller.usecases.forecasting import SiteForecast
from estimators.domain.local_time import clock_time, day_bounds
from estimators.domain.vocabulary import HOUR, INTERVAL, Roadway
from estimators.support.arrays import runs

HEADROOM = 1.25
"""Over the highest capacity of the whole forecast, so that ordinary days share a scale."""
LEAST_TOP = 100


class DayChart(NamedTuple):
    top: str
    ticks: list[tuple[float, str]]
    begins: float
    """What lies left of this is over."""
    band: str
    demand: str
    before: str
    """Demand without the entry that is being previewed."""
    capacity: Limit | None
    entries: list[Span]
    jams: list[Span]
    lit: list[Span]
    overrides: list[Span]
    hints: list[Span]


def day_chart(
    forecast: SiteForecast, day: Day, roadway: Roadway, zone: ZoneInfo, before: SiteForecast | None = None
) -> DayChart | None:
    """None where neither demand nor capacity is known."""
    r, rows = roadway.column, forecast.rows(day.start, day.end)
    times, (mean, low, high), capacity = forecast.times[rows], forecast.figures[:, rows, r], forecast.capacity[rows, r]
    if np.isnan([mean, capacity]).all():
        return None
    earlier = before.figures[0, rows, r] if before else np.empty(0)
    scale = Scale(*day_bounds(day.date, zone)).up_to([*high, *earlier, *HEADROOM * forecast.capacity[:, r], LEAST_TOP])
    middles, known = (times + INTERVAL // 2).tolist(), forecast.capacity_known[r]

    def hint(row: int) -> Span:
        start, parts = int(times[row]), []
        if np.isfinite(mean[row]):
            parts.append(f"{mean[row]:,.0f} vehicles ({low[row]:,.0f} to {high[row]:,.0f})")
        if np.isfinite(capacity[row]):
            parts.append(f"capacity {capacity_figure(capacity[row], known)}")
        return scale.span(start, start + INTERVAL, f"{clock_time(start, zone)}: {', '.join(parts) or 'unknown'}")

    limit = None
    if np.isfinite(capacity).all():
        steps = scale.path(np.column_stack([times, times + INTERVAL]).ravel().tolist(), capacity.repeat(2))
        limit = Limit(steps, scale.y(capacity.max()), capacity_figure(capacity.max(), known))
    return DayChart(
        top=f"{scale.top:,g}",
        ticks=scale.ticks(6 * HOUR, zone),
        begins=scale.x(day.start),
        band="".join(scale.band(middles[on:off], low[on:off], high[on:off]) for on, off in runs(np.isfinite(mean))),
        demand=scale.path(middles, mean),
        before=scale.path(middles, earlier),
        capacity=limit,
        entries=[
            scale.span(e.start, e.end, f"{e.name}: {effect(e)}")
            for e in day.events
            if e.roadway is roadway and not day.takes_as_usual(e)
        ],
        jams=[scale.span(jam.start, jam.end, "") for jam in day.jams if jam.roadway is roadway],
        lit=[scale.span(on, off, message.label) for on, off, message in day.messages if message is roadway.relief],
        overrides=[
            scale.span(o.start, o.until, f"Override: {o.message.label}")
            for o in day.overrides
            if o.message is not roadway.other.relief
        ],
        hints=[hint(row) for row in range(len(times))],
    )
