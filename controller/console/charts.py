"""The geometry of the live page's small charts, in per cent of each chart's width and height.

They are SVG in the page itself, so it needs no plotting library and appears at once.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from controller.console.snapshot import Snapshot
from estimators.domain.history import SignPeriod
from estimators.domain.local_time import clock_time, wall_seconds
from estimators.domain.vocabulary import HOUR, INTERVAL, Instant, Message, Roadway
from estimators.support.arrays import Floats

HIGHEST_RATIO = 2.0
"""A quiet night's ratios are far above this, and tell nothing."""
NEAREST_HORIZON, FURTHEST_HORIZON = HOUR, 3 * HOUR


class Span(NamedTuple):
    left: float
    width: float
    label: str


class Limit(NamedTuple):
    """Where congestion begins."""

    path: str
    y: float
    label: str


class Chart(NamedTuple):
    title: str
    value: str
    unit: str
    top: str
    line: str
    hints: list[Span]
    limit: Limit | None = None
    congested: str = ""
    band: str = ""
    forecast: str = ""


class RoadwayCharts(NamedTuple):
    charts: list[Chart]
    lit: list[Span]
    ahead: list[Span]
    ticks: list[tuple[float, str]]
    now: float


@dataclass(frozen=True)
class Scale:
    start: Instant
    end: Instant
    top: float = 1

    def up_to(self, values: Sequence[float]) -> "Scale":
        """With a round top above them all."""
        highest = float(np.nanmax(values))
        step = 10 ** math.floor(math.log10(highest)) / 2
        return replace(self, top=math.ceil(highest / step) * step)

    def level(self, value: float, label: str) -> Limit:
        return Limit(f"M0 {self.y(value)}H100", self.y(value), label)

    def x(self, time: float) -> float:
        return round(100 * min(max((time - self.start) / (self.end - self.start), 0), 1), 2)

    def y(self, value: float) -> float:
        return round(100 - 100 * min(value / self.top, 1), 1)

    def span(self, start: Instant, end: Instant, label: str) -> Span:
        return Span(self.x(start), round(self.x(end) - self.x(start), 2), label)

    def path(self, times: Sequence[Instant], values: Sequence[float] | Floats) -> str:
        """A missing value leaves a gap, and a value alone between gaps a dot."""
        steps, drawing = [], False
        for time, value in zip(times, values, strict=False):
            if known := math.isfinite(value):
                point = f"{self.x(time)} {self.y(value)}"
                steps.append(f"L{point}" if drawing else f"M{point}h0")
            drawing = known
        return "".join(steps)

    def band(self, times: Sequence[Instant], low: Sequence[float] | Floats, high: Sequence[float] | Floats) -> str:
        """Out along the top edge and back along the bottom."""
        return self.path(times, high) + self.path(times[::-1], low[: len(times)][::-1]).replace("M", "L")

    def ticks(self, every_seconds: int, zone: ZoneInfo) -> list[tuple[float, str]]:
        """At round local times, but not so near an edge that the label would be cut off."""
        quarters = np.arange(-(-self.start // INTERVAL) * INTERVAL, self.end + 1, INTERVAL)
        times = quarters[wall_seconds(quarters, zone) % every_seconds == 0].tolist()
        return [(self.x(time), clock_time(time, zone)) for time in times if 3 < self.x(time) < 97]


def roadway_charts(snapshot: Snapshot, roadway: Roadway) -> RoadwayCharts:
    recent, zone, plan = snapshot.recent, snapshot.site.zone, snapshot.plan
    horizon = min(max(plan[-1].end - recent.end if plan else 0, NEAREST_HORIZON), FURTHEST_HORIZON)
    scale = Scale(recent.start + INTERVAL, recent.end + horizon)

    def spans(periods: Sequence[SignPeriod], verb: str) -> list[Span]:
        return [
            scale.span(on, off, f"{message.label} {verb} {clock_time(on, zone)} to {clock_time(off, zone)}")
            for on, off, message in periods
            if message is roadway.relief and scale.x(on) < scale.x(off)
        ]

    return RoadwayCharts(
        charts=_charts(snapshot, roadway, scale),
        lit=spans(snapshot.shown, "from"),
        ahead=spans(_ahead(snapshot, scale.end), "planned from"),
        ticks=scale.ticks(2 * HOUR, zone),
        now=scale.x(snapshot.now),
    )


def _ahead(snapshot: Snapshot, end: Instant) -> list[SignPeriod]:
    """What is expected on the sign: overrides where there are any, and otherwise automation's plan."""
    orders, decision = snapshot.orders, snapshot.decision
    plan = snapshot.plan or [SignPeriod(decision.time, decision.expires, decision.message)]
    edges = {time for o in orders.overrides for time in (o.start, o.until)} | {until for _, until, _ in plan}
    periods: list[SignPeriod] = []
    on = snapshot.now
    for off in sorted(time for time in edges | {end} if snapshot.now < time <= end):
        override = orders.override_at(on)
        message = override.message if override else next((m for _, until, m in plan if on < until), Message.NONE)
        continues = periods and periods[-1].message is message
        periods.append(SignPeriod(periods.pop().start if continues else on, off, message))
        on = off
    return periods


def _charts(snapshot: Snapshot, roadway: Roadway, axis: Scale) -> list[Chart]:
    recent, r, zone = snapshot.recent, roadway.column, snapshot.site.zone
    flow, speed, ends = recent.flow[:, r].copy(), recent.speed[:, r].copy(), (recent.times + INTERVAL).tolist()
    last = None
    if roadway not in snapshot.stale and (latest := snapshot.latest(roadway)):
        # At a short step a jam shows in the present speed, long before it does in that of the last 15 minutes.
        last = (latest.end - recent.start - 1) // INTERVAL
        flow[last], speed[last] = latest.flow, latest.speed

    def chart(title: str, unit: str, values: Floats, style: str, scale: Scale) -> Chart:
        hints = [
            scale.span(end - INTERVAL // 2, end + INTERVAL // 2, f"{clock_time(end, zone)}: {value:{style}} {unit}")
            for end, value in zip(ends, values.tolist(), strict=True)
            if math.isfinite(value)
        ]
        value = "–" if last is None or math.isnan(values[last]) else f"{values[last]:{style}}"
        return Chart(title, value, unit, f"{scale.top:,g}", scale.path(ends, values), hints)

    curve = snapshot.curves[r] if snapshot.curves else None
    demand = snapshot.outlook.demand[r] if snapshot.outlook else None
    ratio_scale = replace(axis, top=HIGHEST_RATIO)
    flow_scale = axis.up_to([*flow, 1.25 * curve.capacity if curve else 100, *(demand.high if demand else ())])
    speed_scale = axis.up_to([*speed, 1.15 * curve.free_flow_speed if curve else 30])

    ratio = curve.critical_ratio(flow, speed) if curve else np.full(len(flow), np.nan)
    # A congested roadway must never read 1.00.
    ratio = np.where(ratio < 1, np.minimum(ratio, 0.99), ratio)
    ratios = chart("Critical ratio", "", ratio, ".2f", ratio_scale)._replace(
        top=f"{HIGHEST_RATIO:g}+",
        limit=ratio_scale.level(1, "1"),
        congested="".join(ratio_scale.path([end], [v]) for end, v in zip(ends, ratio.tolist(), strict=True) if v < 1),
    )
    flows = chart("Flow", "per 15 min", flow, ",.0f", flow_scale)
    speeds = chart("Speed", recent.speed_unit, speed, ".1f", speed_scale)
    if curve:
        flows = flows._replace(limit=flow_scale.level(curve.capacity, f"{curve.capacity:,.0f}"))
        # The critical speed depends on the flow. Where that is unknown, the value at capacity stands in.
        critical = curve.critical_speed_at(np.nan_to_num(np.append(flow, flow[-1]), nan=curve.capacity))
        limit = speed_scale.level(float(critical[-1]), f"{critical[-1]:.0f}")
        speeds = speeds._replace(limit=limit._replace(path=speed_scale.path([*ends, axis.end], critical)))
    if demand:
        times = range(snapshot.plan[0].start + INTERVAL, axis.end + 1, INTERVAL)[: len(demand.middle)]
        band = flow_scale.band(times, demand.low, demand.high)
        flows = flows._replace(band=band, forecast=flow_scale.path(times, demand.middle))
    return [ratios, flows, speeds]
