"""The terminal simulation's report, and the tables that the command line shares with it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from controller.reports.figure import (
    GREY,
    PALETTE,
    ROADWAY_COLOURS,
    Figure,
    figure,
    line,
    plain_text,
    values,
)
from controller.reports.report import Report
from controller.usecases.simulate_terminal import TerminalRun
from estimators.bayes.network import Network
from estimators.demand.curb_profiles import KINDS, PROFILE_STEP, PROFILE_STEPS
from estimators.domain.vocabulary import MINUTE
from estimators.support.words import counted
from simulators.terminal.summary import Histogram, Summary

COLOURS = (*PALETTE, GREY)
DASHES = ("solid", "dash", "dot", "dashdot", "solid")
HOURS = [hour + 0.5 for hour in range(24)]
QUARTERS = [quarter / 4 + 0.125 for quarter in range(96)]
PROFILE_EDGES = np.arange(PROFILE_STEPS + 1) * PROFILE_STEP / MINUTE
DAY_AXIS = {"range": [0, 24], "tickvals": list(range(0, 25, 3)), "ticktext": [f"{h:02}:00" for h in range(0, 25, 3)]}
OVERRUN_MINUTES = 120
MANY_MISS = 0.02


class Listing(NamedTuple):
    header: Sequence[str]
    rows: list[Sequence[str]]


def label(name: str) -> str:
    return name.replace("check_in", "check-in").replace("long_haul", "long-haul").replace("_", " ").capitalize()


def scope(summary: Summary) -> str:
    return f"Simulated: {counted(summary.flights, 'flight')} over {counted(summary.days, 'day')}, seed {summary.seed}"


def loads(summary: Summary) -> str:
    return (
        f"{summary.load_factor * summary.local_share:.2f} passengers a seat use the curb: flights are "
        f"{summary.load_factor:.0%} full, and {1 - summary.local_share:.0%} of passengers connect. "
        f"Those are {summary.connecting_passengers:,} more people, who count only at the facilities."
    )


def headlines(summary: Summary) -> list[tuple[str, str, str]]:
    departing, stays, walked = summary.departing.entered, summary.discretionary_minutes, summary.walked_metres
    return [
        ("Passengers", f"{summary.passengers:,}", f"{departing:,} departing, {summary.arriving.entered:,} arriving"),
        (
            "Passengers who missed their flight",
            f"{summary.missed_flights:,}",
            f"{summary.missed_after_a_visit:,} after using a facility",
        ),
        ("Stay at a facility", f"{stays.mean:.1f} min", f"longest {stays.max:.0f} min"),
        ("Distance walked", f"{walked.mean:,.0f} m", f"longest {walked.max:,.0f} m"),
        ("Shops visited", f"{summary.shops_visited.mean:.2f}", "per passenger"),
    ]


def cautions(summary: Summary) -> list[str]:
    found = [
        f"{label(name)} cannot cope: people wait up to {queue.wait_minutes.max / 60:,.1f} hours. Check its staff."
        for name, queue in summary.queues.items()
        if queue.wait_minutes.max > OVERRUN_MINUTES
    ]
    if (share := summary.missed_flights / max(summary.departing.entered, 1)) > MANY_MISS:
        found.append(f"{share:.0%} of departing passengers miss their flight. Check the queues and the show-up curves.")
    return found


def profile_listing(summary: Summary) -> Listing:
    rows: list[Sequence[str]] = []
    for kind, shares in summary.curb_profiles.items():
        minutes = np.interp((0.1, 0.5, 0.9), np.cumsum([0, *shares]), PROFILE_EDGES)
        rows.append((label(kind), *(f"{percentile:.0f}" for percentile in minutes)))
    return Listing(("Flight", "10th percentile", "Median", "90th percentile"), rows)


def queue_listing(summary: Summary) -> Listing:
    rows: list[Sequence[str]] = []
    for name, queue in summary.queues.items():
        waits = (f"{minutes:,.1f}" for _, minutes in queue.wait_minutes)
        if queue.passengers:
            rows.append((label(name), f"{queue.passengers:,}", *waits, f"{max(queue.most_staff_by_hour):,}"))
    return Listing(("Queue", "Passengers", "Mean wait", "95th percentile", "Longest", "Most open"), rows)


def facility_listing(summary: Summary) -> Listing:
    rows: list[Sequence[str]] = []
    for use in summary.facilities:
        stays = (f"{use.minutes.mean:.1f}", f"{use.minutes.max:.0f}") if use.visits else ("–", "–")
        rows.append((use.name, f"{use.visits:,}", f"{use.connecting_visits:,}", *stays, f"{use.most_present:,}"))
    return Listing(("Facility", "Visits", "Connecting", "Mean stay", "Longest", "Most present"), rows)


def terminal_summary(run: TerminalRun, summary: Summary, network: Network) -> Report:
    layouts = ", ".join(path.name for path in run.layouts) or "the built-in one, which is assumed"
    assumed = sum(node.assumed for node in network.nodes.values())
    basis = f"Terminal: {layouts}. {assumed} of the {len(network.nodes)} passenger tables are assumed."
    report = Report(document=summary.model_dump(mode="json"), page=lambda: terminal_report(summary, basis))
    report.cautions(cautions(summary))
    report.lines(scope(summary), loads(summary), basis)
    report.text("\n".join(f"{name:<36}{value} ({remark})" for name, value, remark in headlines(summary)))
    report.listing("Minutes between the curb and the flight", *profile_listing(summary))
    report.listing("Queues, in minutes", *queue_listing(summary))
    report.listing("Facilities, in minutes", *facility_listing(summary))
    if run.save and run.site:
        lacking = [label(kind).lower() for kind in KINDS if kind not in summary.curb_profiles]
        kept = f" The built-in ones stand in for: {', '.join(lacking)}." if lacking else ""
        report.notices.append(
            f"Saved the curb profiles of {run.site.name}.{kept} Run `curbwise fit` to put them to use."
        )
    return report


def terminal_report(summary: Summary, basis: str) -> Report:
    """`basis` says which terminal and tables were used."""
    report = Report("Passengers in the terminal", scope(summary))
    report.tiles(*headlines(summary))
    report.text(loads(summary))
    report.cautions(cautions(summary))
    report.text(basis)

    report.heading("At the curb")
    report.figure(
        _profiles(summary), "Departures count back from the scheduled time, and arrivals on from the real one."
    )
    report.table(*profile_listing(summary))
    flows = ("Departing", summary.departing), ("Arriving", summary.arriving)
    lines = [
        line(name, QUARTERS, flow.at_curb_by_quarter_hour, ROADWAY_COLOURS[i], DASHES[i])
        for i, (name, flow) in enumerate(flows)
    ]
    report.figure(_through_the_day(lines, "Passengers per 15 minutes"), "Passengers at the curb on a mean day.")

    report.heading("Queues")
    used = [(i, label(name), queue) for i, (name, queue) in enumerate(summary.queues.items()) if queue.passengers]
    waits = [
        line(name, HOURS, np.array(q.wait_minutes_by_hour, float), COLOURS[i], DASHES[i], mode="lines+markers")
        for i, name, q in used
    ]
    report.figure(
        _through_the_day(waits, "Mean wait (minutes)"), "By the hour of joining. At baggage, until a party's last bag."
    )
    report.table(*queue_listing(summary))
    staff = [line(name, HOURS, q.most_staff_by_hour, COLOURS[i], DASHES[i]) for i, name, q in used]
    for trace in staff:
        trace["line"]["shape"] = "hvh"
    report.figure(_through_the_day(staff, "Desks, lanes or belts"), "The most that were open in each hour.")

    if summary.facilities:
        report.heading("Facilities")
        report.figure(_occupancy(summary), "People present on a mean day. Each row is shaded against its own peak.")
        report.table(*facility_listing(summary))
        report.figure(_stays_by_hour(summary), "Mean stay, by kind of facility and the hour in which it began.")
        report.figure(_bars(summary.discretionary_histogram, "Minutes", "Visits"), "The length of stays.")

    report.heading("Walking and shopping")
    report.figure(_bars(summary.walked_histogram, "Metres", "Passengers"), "Distance walked between curb and gate.")
    shops = _bars(summary.shops_histogram, "Shops", "Passengers", centre=0, xaxis={"dtick": 1})
    report.figure(shops, "How many different shops each passenger visited.")
    return report


def _through_the_day(traces: list[dict[str, Any]], y: str) -> Figure:
    return figure(traces, y=y, xaxis=DAY_AXIS, yaxis={"rangemode": "tozero"}, showlegend=True)


def _profiles(summary: Summary) -> Figure:
    middles = (PROFILE_EDGES[:-1] + PROFILE_EDGES[1:]) / 2
    traces = []
    for i, (kind, shares) in enumerate(summary.curb_profiles.items()):
        steps = len(np.trim_zeros(shares, "b")) + 1
        minutes = middles[:steps] * (1 if kind.endswith("arrival") else -1)
        traces.append(line(label(kind), values(minutes), 100 * np.array(shares[:steps]), COLOURS[i], DASHES[i]))
    return figure(traces, "Minutes after the flight's time", "Passengers per 5 minutes (%)", showlegend=True)


def _occupancy(summary: Summary) -> Figure:
    present = np.array([use.present_by_quarter_hour for use in summary.facilities])
    names = [plain_text(use.name) for use in summary.facilities]
    heatmap = {
        "type": "heatmap",
        "x": QUARTERS,
        "y": names,
        "z": [values(row / (row.max() or 1), 2) for row in present],
        "customdata": [values(row, 1) for row in present],
        "hovertemplate": "%{y}: %{customdata} present<extra></extra>",
        "colorscale": [[0, "rgba(47,143,208,0.04)"], [1, "rgba(47,143,208,1)"]],
        "zmin": 0,
        "zmax": 1,
        "showscale": False,
        "ygap": 2,
    }
    rows = {"autorange": "reversed", "type": "category", "showgrid": False}
    return figure([heatmap], height=80 + 22 * len(names), xaxis=DAY_AXIS, yaxis=rows)


def _stays_by_hour(summary: Summary) -> Figure:
    traces = []
    for i, (need, minutes) in enumerate(summary.stay_minutes_by_hour.items()):
        traces.append(
            line(
                label(need), HOURS, np.array(minutes, float), COLOURS[i], DASHES[i % len(DASHES)], mode="lines+markers"
            )
        )
    return _through_the_day(traces, "Mean stay (minutes)")


def _bars(histogram: Histogram, x: str, y: str, centre: float = 0.5, **layout: Any) -> Figure:
    places = (np.arange(len(histogram.counts)) + centre) * histogram.width
    bars = {"type": "bar", "x": values(places), "y": histogram.counts, "marker": {"color": ROADWAY_COLOURS[0]}}
    return figure([bars], x, y, height=260, bargap=0.1, **layout)
