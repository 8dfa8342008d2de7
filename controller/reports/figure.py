"""Plotly figures as plain JSON. `static/figures.js` draws them in the page's own light or dark theme."""

import html
from collections.abc import Iterable
from typing import Any, TypeAlias
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import ArrayLike

from estimators.domain.local_time import wall_seconds
from estimators.domain.vocabulary import DAY
from estimators.support.arrays import Ints

Trace: TypeAlias = dict[str, Any]
Figure: TypeAlias = dict[str, Any]

# Okabe and Ito's colours, which stay apart in the common kinds of colour blindness.
BLUE, ORANGE, GREEN, PURPLE, SKY, VERMILION = "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"
GREY = "#8a94a0"
PALETTE = (BLUE, ORANGE, GREEN, PURPLE, SKY, VERMILION)
ROADWAY_COLOURS = ("#2f8fd0", ORANGE)
TIME_AXIS = {
    "type": "date",
    "tickangle": 0,
    "tickformatstops": [{"dtickrange": [None, 1000 * DAY - 1], "value": "%H:%M\n%-d %b"}],
}
"""Ticks within a day leave out the year, with which two dates would overlap on a phone."""


def figure(traces: list[Trace], x: str = "", y: str = "", height: int = 360, **layout: Any) -> Figure:
    """`x` and `y` are the axes' titles; `layout` is Plotly's."""
    for name, title in (("xaxis", x), ("yaxis", y)):
        layout[name] = {"title": {"text": title}} | layout.get(name, {})
    return {"data": traces, "layout": {"height": height} | layout}


def values(numbers: ArrayLike, decimals: int = 3) -> list[float | None]:
    """NaN becomes a gap in the line."""
    rounded = np.round(np.asarray(numbers, float), decimals)
    return [number if ok else None for number, ok in zip(rounded.tolist(), np.isfinite(rounded).tolist(), strict=True)]


def plain_text(text: str) -> str:
    """For a label. Plotly reads some HTML tags and entities in one, but not `&quot;`."""
    return html.escape(text, quote=False)


def local_times(times: Ints, zone: ZoneInfo) -> list[str]:
    """Plotly has no time zones, so it is given the wall clock's readings. They stand still where it goes back."""
    wall = wall_seconds(times, zone)
    if (np.diff(times) > 0).all():
        wall = np.maximum.accumulate(wall)
    return [str(time) for time in wall.astype("datetime64[s]").astype("datetime64[m]")]


def line(name: str, x: list[Any], y: ArrayLike, colour: str, dash: str = "solid", **trace: Any) -> Trace:
    return {"name": name, "x": x, "y": values(y), "mode": "lines", "line": {"color": colour, "dash": dash}} | trace


def band(x: list[Any], low: ArrayLike, high: ArrayLike, colour: str, **trace: Any) -> list[Trace]:
    edge = {"x": x, "mode": "lines", "line": {"width": 0}, "showlegend": False, "hoverinfo": "skip"} | trace
    return [edge | {"y": values(low)}, edge | {"y": values(high), "fill": "tonexty", "fillcolor": f"{colour}33"}]


def span_bars(name: str, row: str, spans: Iterable[tuple[str, str]], colour: str, **trace: Any) -> Trace:
    """A thick line for each span of time, in one row of the third y axis."""
    x = [time for on, off in spans for time in (on, off, None)]
    style = {"mode": "lines", "line": {"color": colour, "width": 15}, "showlegend": False}
    return {"name": name, "x": x, "y": [time and row for time in x], "yaxis": "y3"} | style | trace
