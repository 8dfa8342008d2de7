"""The study's figures."""

import numpy as np
from scipy import stats

from controller.reports.figure import (
    GREEN,
    GREY,
    PURPLE,
    ROADWAY_COLOURS,
    VERMILION,
    Figure,
    Trace,
    band,
    figure,
    line,
    values,
)
from estimators.domain.vocabulary import ROADWAYS
from estimators.response.episodes import OFFSETS, SwitchOns
from estimators.response.prior import HOURS
from estimators.response.published import Regression
from estimators.response.study import MessageStudy, Method, Study
from estimators.support.arrays import Floats

METHOD_COLOURS = {Method.CURBWISE: GREEN, Method.PUBLISHED: PURPLE}
HOUR_AXIS = {"dtick": 3, "range": [-0.5, HOURS - 0.5]}


def estimates(part: MessageStudy) -> Figure:
    traces = []
    for method, finding in part.findings.items():
        traces.append(_density(method.label, finding.vehicles, METHOD_COLOURS[method]))
        if finding.placebo_vehicles is not None:
            traces.append(_density("on the placebo", finding.placebo_vehicles, METHOD_COLOURS[method], "dot"))
    return _posteriors(traces, f"{part.sending.relief.label}: vehicles diverted per 15 minutes lit")


def coefficients(regression: Regression, unit: str) -> Figure:
    traces = [_density(r.relief.label, draws, ROADWAY_COLOURS[r.column]) for r, draws in regression.effects.items()]
    return _posteriors(traces, f"Effect of each message ({unit})")


def autoregression(regressions: dict[int, Regression]) -> Figure:
    styles = {1: ("First order", "solid"), 2: ("Second order", "dash")}
    traces = [_density(styles[o][0], fit.autoregression, PURPLE, styles[o][1]) for o, fit in regressions.items()]
    return _posteriors(traces, "Weight of the outcome's last value (β)")


def switch_on(found: SwitchOns) -> Figure:
    minutes, traces = (15 * OFFSETS).tolist(), []
    for roadway in ROADWAYS:
        (low, median, high), colour = found.quartiles[..., roadway.column], ROADWAY_COLOURS[roadway.column]
        traces += [*band(minutes, low, high, colour), line(roadway.label, minutes, median, colour)]
    traces.append(line("Congested below", [minutes[0], minutes[-1]], [1, 1], VERMILION, "dash"))
    # An empty roadway's ratio runs far higher, and would flatten the part that matters.
    axes = {"xaxis": {"dtick": 30}, "yaxis": {"range": [0, 2]}}
    return figure(traces, "Minutes since the sign came on", "Critical ratio", 320, shapes=[_ZERO], **axes)


def missed_by_hour(study: Study) -> Figure:
    bars = [
        {
            "type": "bar",
            "name": f"{part.sending.label} congested",
            "x": list(range(HOURS)),
            "y": part.missed.hours_by_hour,
            "marker": {"color": ROADWAY_COLOURS[part.sending.column]},
        }
        for part in study.messages
    ]
    return figure(bars, "Hour of the day", "Hours missed", 300, xaxis=HOUR_AXIS)


_ZERO = {"type": "line", "x0": 0, "x1": 0, "y0": 0, "y1": 1, "yref": "paper", "line": {"color": GREY, "width": 1}}


def _density(name: str, draws: Floats, colour: str, dash: str = "solid") -> Trace:
    """Scaled to a height of 1, so that a narrow posterior does not flatten a wide one."""
    grid = draws.mean() + draws.std() * np.linspace(-4, 4, 81)
    height = stats.gaussian_kde(draws, 0.25)(grid)
    filled = {"fill": "tozeroy", "fillcolor": f"{colour}33"} if dash == "solid" else {}
    return line(name, values(grid, 4), height / height.max(), colour, dash, hoverinfo="x+name", **filled)


def _posteriors(traces: list[Trace], x: str) -> Figure:
    hidden = {"visible": False, "range": [0, 1.05]}
    return figure(traces, x, height=260, xaxis={"rangemode": "tozero"}, yaxis=hidden, shapes=[_ZERO], showlegend=True)
