"""A period on one time axis: rows of bars for messages and alarms, over each roadway's speed and flow."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from controller.explanations.alarms import alarm_title
from controller.reports.figure import (
    GREY,
    ROADWAY_COLOURS,
    TIME_AXIS,
    VERMILION,
    Figure,
    Trace,
    figure,
    line,
    local_times,
    plain_text,
    span_bars,
)
from controller.usecases.sign_history import SignHistory
from estimators.detectors.congestion import Curves
from estimators.domain.history import History
from estimators.domain.vocabulary import DIVERSIONS, INTERVAL, ROADWAYS, Instant

Span = tuple[Instant, Instant]
ROW_PIXELS, TRAFFIC_PIXELS = 26, 400


def history_timeline(
    record: SignHistory,
    traffic: History,
    curves: Curves | None,
    acts: Sequence[tuple[Instant, str]],
    at: Instant | None,
) -> Figure:
    """`acts` are what people did, each with its words."""

    def times(instants: Iterable[Instant]) -> list[str]:
        return local_times(np.fromiter(instants, np.int64), traffic.zone)

    def bars(row: str, spans: Sequence[Span], name: str, colour: str) -> Trace:
        edges = times(time for span in spans for time in span)
        return span_bars(name, row, zip(edges[::2], edges[1::2], strict=True), colour, hoverinfo="x+name")

    rows, traces = ["Wanted", "On display"], []
    for message, colour in zip(DIVERSIONS, ROADWAY_COLOURS, strict=True):
        by_row = {
            "Proposed": [s[:2] for s in record.spells if s.wanted and s.wanted.proposed is message],
            "Wanted": [s[:2] for s in record.spells if s.wanted and s.wanted.message is message],
            "On display": [s[:2] for s in record.spells if s.shown is message],
        }
        drawn = [bars(row, spans, message.label, colour) for row, spans in by_row.items() if spans]
        traces += [trace | {"legendgroup": message.value, "showlegend": trace is drawn[0]} for trace in drawn]
        rows = ["Proposed", *rows] if by_row["Proposed"] and "Proposed" not in rows else rows
    alarmed: dict[str, list[Span]] = {}
    for alarm in record.alarms:
        span = max(alarm.start, record.start), min(alarm.end or record.end, record.end)
        alarmed.setdefault(alarm_title(alarm), []).append(span)
    traces += [bars(title, spans, "Alarm", VERMILION) for title, spans in alarmed.items()]
    rows += [*alarmed, "People"]
    marks = {"mode": "markers", "marker": {"symbol": "diamond", "size": 10, "color": GREY}, "hoverinfo": "x+text"}
    people = {
        "x": times(time for time, _ in acts),
        "y": ["People"] * len(acts),
        "cliponaxis": False,
        "text": [plain_text(t) for _, t in acts],
    }
    ends = times([record.start, record.end])
    unseen = {"x": ends[:1] * len(rows), "y": rows, "opacity": 0, "hoverinfo": "skip"}
    traces += [trace | {"yaxis": "y3", "showlegend": False} for trace in (people | marks, unseen)]
    traces += _traffic(traffic, curves, times(traffic.times + INTERVAL // 2))
    height = TRAFFIC_PIXELS + ROW_PIXELS * len(rows)
    top = 1 - ROW_PIXELS * len(rows) / (height - 66)
    cursor = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "line": {"color": GREY, "dash": "dash"}}
    return figure(
        traces,
        height=height,
        xaxis=TIME_AXIS | {"anchor": "y2", "range": ends},
        # Left of the plot, it may use the width of the rows' names too.
        legend={"x": -0.1, "xanchor": "left"},
        yaxis={
            "domain": [top / 2, top - 0.04],
            "rangemode": "tozero",
            "title": {"text": f"Speed, {traffic.speed_unit}"},
        },
        yaxis2={"domain": [0, top / 2 - 0.05], "rangemode": "tozero", "title": {"text": "Flow/15 min"}},
        yaxis3={"domain": [top, 1], "type": "category", "categoryarray": rows[::-1], "range": [-0.5, len(rows) - 0.5]},
        shapes=[cursor | {"x0": x, "x1": x} for x in times([at] if at else [])],
    )


def _traffic(traffic: History, curves: Curves | None, x: list[str]) -> list[Trace]:
    traces = []
    for r, roadway in enumerate(ROADWAYS):
        style: dict[str, Any] = {"colour": ROADWAY_COLOURS[r], "legendgroup": roadway.value}
        traces += [
            line(roadway.label, x, traffic.speed[:, r], **style),
            line(roadway.label, x, traffic.flow[:, r], yaxis="y2", showlegend=False, **style),
        ]
        if curves:
            critical = curves[r].critical_speed_at(traffic.flow[:, r])
            traces.append(line("Critical speed", x, critical, dash="dot", showlegend=False, opacity=0.6, **style))
    return traces
