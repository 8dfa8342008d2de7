"""An airport's ground access today, with any scenarios beside it."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from textwrap import wrap
from typing import NamedTuple

from controller.files.writing import save_csv
from controller.reports.access_inputs import (
    MARKETS,
    add_assumptions,
    add_changes,
    cancelled_edits_caution,
    entry_names,
    scenario_changes,
)
from controller.reports.figure import (
    GREY,
    PALETTE,
    Figure,
    figure,
    plain_text,
    values,
)
from controller.reports.report import Report
from controller.usecases.ground_access import Outcomes
from estimators.access.airport import readable
from estimators.access.assumptions import assumed_inputs
from estimators.access.emissions import Flow
from estimators.access.vehicles import Outcome

LABEL_WIDTH = 12
TRIPS, EMPTY_MILES = "Vehicle trips", "Empty miles"
COUNTS = {
    "departures": "Vehicles on Departures",
    "arrivals": "Vehicles on Arrivals",
    "vehicle_trips": "Trips on the region's roads",
    "empty_trips": "Of which empty",
}


class Listing(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


def listings(outcomes: Sequence[Outcome]) -> Iterator[Listing]:
    """The same tables serve the terminal and the report. The first outcome is the one that the rest are set against."""
    names = [outcome.name for outcome in outcomes]

    def side_by_side(title: str, corner: str, columns: Sequence[Mapping[str, float]]) -> Listing:
        keys = dict.fromkeys(key for column in columns for key in column)
        rows = [[key, *_against_first([column.get(key, 0) for column in columns])] for key in keys]
        return Listing(title, [corner, *names], rows)

    yield side_by_side("A day's totals", "", [_totals(outcome) for outcome in outcomes])
    if len(outcomes) == 1:
        yield from _details(outcomes[0])
    else:
        for market in MARKETS:
            if shares := _shares(outcomes, market):
                rows = [[mode, *(f"{share:.1%}" for share in row)] for mode, row in shares.items()]
                yield Listing(f"Shares of {market}", ["Mode", *names], rows)
    yield from _parking(outcomes)
    for corner in ("Mode", "Zone"):
        groups = [_summed(outcome, by_zone=corner == "Zone") for outcome in outcomes]
        counts = list(dict.fromkeys(count for one in groups for own in one.values() for count in own))
        if len(outcomes) == 1:
            rows = [[key, *(f"{own[c]:,.0f}" if c in own else "" for c in counts)] for key, own in groups[0].items()]
            yield Listing(f"A day's travel by {corner.lower()}", [corner, *counts], rows)
            continue
        for count in counts:
            if count != EMPTY_MILES and (count != TRIPS or corner == "Zone"):
                columns = [{key: own[count] for key, own in one.items() if count in own} for one in groups]
                yield side_by_side(f"{count} a day by {corner.lower()}", corner, columns)


def _counts(flow: Flow) -> dict[str, float]:
    counts = {TRIPS: flow.vehicle_trips}
    if flow.vehicle_miles is not None:
        counts |= {"Vehicle-miles": flow.vehicle_miles, EMPTY_MILES: flow.empty_miles or 0}
    return counts | {f"{pollutant.upper()} (kg)": kilograms for pollutant, kilograms in flow.kilograms.items()}


def _mode_name(outcome: Outcome, flow: Flow) -> str:
    return f"{readable(flow.market)}: {outcome.airport.label(flow.market, flow.mode)}"


def _summed(outcome: Outcome, by_zone: bool) -> dict[str, dict[str, float]]:
    groups: dict[str, dict[str, float]] = {}
    for flow in outcome.flows:
        own = groups.setdefault(readable(flow.zone) if by_zone else _mode_name(outcome, flow), {})
        for count, amount in _counts(flow).items():
            own[count] = own.get(count, 0) + amount
    return groups


def _totals(outcome: Outcome) -> dict[str, float]:
    totals = {label: outcome.total(count) for count, label in COUNTS.items()}
    for flow in outcome.flows:
        totals |= {count: totals.get(count, 0) + amount for count, amount in _counts(flow).items() if count != TRIPS}
    return totals | ({"Parking revenue": outcome.revenue_per_day} if outcome.parking else {})


def _parking(outcomes: Sequence[Outcome]) -> Iterator[Listing]:
    rows = []
    for name, label in {key: one.airport.label("parking", key) for one in outcomes for key in one.parking}.items():
        uses = [outcome.parking.get(name) for outcome in outcomes]
        peaks = [
            f"{use.peak_occupancy:,.0f}" + (f" of {use.spaces:,}" if use.spaces else "") if use else "" for use in uses
        ]
        rows.append([f"{label}: revenue a day", *_against_first([use.revenue_per_day if use else 0 for use in uses])])
        rows.append([f"{label}: spaces taken at the peak", *peaks])
        if any(away := [round(use.turned_away_per_day) if use else 0 for use in uses]):
            rows.append([f"{label}: vehicles turned away a day", *(f"{count:,}" for count in away)])
    if rows:
        yield Listing("Parking", ["", *(outcome.name for outcome in outcomes)], rows)


def _gaps(outcomes: Sequence[Outcome]) -> Iterator[str]:
    if not any(outcome.parking for outcome in outcomes):
        yield "The airport has no [parking] tables, so there is no revenue or occupancy."
    unknown = {_mode_name(one, flow): None for one in outcomes for flow in one.flows if flow.vehicle_miles is None}
    if unknown:
        yield f"Miles and emissions leave out what has no distance in the airport's file: {'; '.join(unknown)}."


def _add_tables(report: Report, outcomes: Sequence[Outcome]) -> None:
    for listing in listings(outcomes):
        report.listing(*listing)
    report.cautions(_gaps(outcomes))
    add_assumptions(report, outcomes[0].airport)


def access_report(outcomes: Sequence[Outcome], cautions: Sequence[str]) -> Report:
    title = "Ground-access scenarios" if len(outcomes) > 1 else "Ground access"
    report = Report(title, f"{outcomes[0].name}. These are a model's results, not counts.")
    report.cautions(cautions)
    if len(outcomes) > 1:
        totals = [_totals(outcome) for outcome in outcomes]
        changes = {
            label: [100 * (one.get(label, 0) / today - 1) for one in totals]
            for label, today in totals[0].items()
            if today and label not in (COUNTS["empty_trips"], EMPTY_MILES)
        }
        report.figure(_bars(outcomes, changes, "Change from today, %", first=1), "What each scenario does.")
        add_changes(report, outcomes[0], outcomes[1:])
    shares = {mode: [100 * share for share in row] for mode, row in _shares(outcomes, "passengers").items()}
    report.figure(_bars(outcomes, shares, "Share of passengers, %"), "How passengers reach the airport.")
    _add_tables(report, outcomes)
    return report


def _details(outcome: Outcome) -> Iterator[Listing]:
    label = outcome.airport.label
    for market, modes in outcome.modes.items():
        rows = [
            [label(market, mode), f"{use.share:.1%}" if market != "services" else ""]
            + [f"{getattr(use, key):,.0f}" for key in COUNTS]
            for mode, use in modes.items()
        ]
        header = ["Mode", "Share", "Departures", "Arrivals", "Road trips", "Empty"]
        yield Listing(f"{market.capitalize()}: vehicles a day", header, rows)
    segments = outcome.segment_shares
    if len(segments) > 1:
        rows = [
            [label("passengers", mode), *(f"{one[mode]:.1%}" for one in segments.values())]
            for mode in outcome.modes["passengers"]
        ]
        yield Listing("Shares by segment", ["Mode", *map(readable, segments)], rows)


def _shares(outcomes: Sequence[Outcome], market: str) -> dict[str, list[float]]:
    shares: dict[str, list[float]] = {}
    for place, outcome in enumerate(outcomes):
        for mode, use in outcome.modes.get(market, {}).items():
            shares.setdefault(outcome.airport.label(market, mode), [0.0] * len(outcomes))[place] += use.share
    return shares


def _against_first(counts: Sequence[float]) -> list[str]:
    first = counts[0]
    return [f"{n:,.0f}" + (f" ({n / first - 1:+z.1%})" if place and first else "") for place, n in enumerate(counts)]


def _bars(outcomes: Sequence[Outcome], heights: dict[str, list[float]], axis: str, first: int = 0) -> Figure:
    traces = [
        {
            "type": "bar",
            "name": plain_text(outcome.name),
            "x": ["<br>".join(plain_text(part) for part in wrap(key, LABEL_WIDTH)) for key in heights],
            "y": values([row[place] for row in heights.values()], 2),
            "marker": {"color": PALETTE[(place - 1) % len(PALETTE)] if place else GREY},
        }
        for place, outcome in enumerate(outcomes)
    ]
    return figure(traces[first:], y=axis, barmode="group", showlegend=True, xaxis={"type": "category"})


def _zone_rows(outcomes: Sequence[Outcome]) -> Iterator[Sequence[object]]:
    counts = ("empty_trips", "vehicle_miles", "empty_miles")
    pollutants = list(dict.fromkeys(key for one in outcomes for flow in one.flows for key in flow.kilograms))
    yield "scenario", "market", "zone", "mode", "vehicle_trips", *counts, *(f"{key}_kg" for key in pollutants)
    for outcome in outcomes:
        # A mode with no vehicles has a row, but no flow.
        rows: dict[tuple[str, str, str], list[float | None]] = {
            (market, zone, mode): [0.0] * (1 + len(counts) + len(pollutants))
            for market, zones in outcome.zone_trips.items()
            for zone, modes in zones.items()
            for mode in modes
        }
        for flow in outcome.flows:
            figures = [
                flow.vehicle_trips,
                *(getattr(flow, key) for key in counts),
                *map(flow.kilograms.get, pollutants),
            ]
            rows[flow.market, flow.zone, flow.mode] = [number and round(number, 3) for number in figures]
        yield from ((outcome.name, *key, *row) for key, row in rows.items())


def access_summary(found: Outcomes, trips_path: Path | None) -> Report:
    """Also writes the trips by zone, if a file is named."""
    outcomes, cautions = found.each, []
    if found.in_force:
        cautions.append(f"Today includes {entry_names(found.in_force)}.")
    if found.cancelled:
        cautions.append(cancelled_edits_caution(found.cancelled[0], outcomes[0], found.cancelled[1]))
    if trips_path:
        save_csv(_zone_rows(outcomes), trips_path)
    today = outcomes[0]
    documents = [one.model_dump() | {"changes": scenario_changes(today.airport, one)} for one in outcomes]
    assumed = {"assumed": [".".join(key) for key in assumed_inputs(today.airport)], "cautions": cautions}
    report = Report(document=({"outcomes": documents} if len(documents) > 1 else documents[0]) | assumed)
    report.page = lambda: access_report(outcomes, cautions)
    add_changes(report, today, outcomes[1:])
    _add_tables(report, outcomes)
    report.cautions(cautions)
    return report
