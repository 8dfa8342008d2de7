"""A replay as a summary, as JSON and as a page."""

from itertools import groupby
from typing import Any

import numpy as np

from controller.core.state import Source
from controller.explanations.reasons import sentence
from controller.explanations.sign import sign_document
from controller.reports.figure import (
    GREY,
    ROADWAY_COLOURS,
    TIME_AXIS,
    Figure,
    Trace,
    figure,
    line,
    local_times,
    span_bars,
)
from controller.reports.report import Report
from controller.storage.site import Site
from controller.usecases.replay import Replay, replay_site
from estimators.detectors.congestion import critical_ratios
from estimators.domain.history import lit_shares
from estimators.domain.local_time import date_and_time, iso
from estimators.domain.vocabulary import DAY, DIVERSIONS, HOUR, INTERVAL, MINUTE, ROADWAYS, WEEK, Instant
from estimators.support.arrays import Floats, runs
from estimators.support.estimate import Estimate
from estimators.support.words import counted
from simulators.replay.stretches import Reproduction, Setting
from simulators.replay.what_if import WhatIf

SIGN_NAMES = {"logged": "As logged", "dark": "Dark", "threshold": "Speed threshold", "curbwise": "curbwise"}
WHAT_IF_HEADER = ("Sign", "Vehicle-hours lost", "Saved", "Hours jammed", "Hours lit", "Warning (min)")
FEW_DAYS = 5
MOST_MESSAGES = 20
HIGHEST_RATIO = 2
NO_BREAK = str.maketrans(" -", "\u00a0\u2011")


def summary_document(replay: Replay) -> dict[str, Any]:
    history = replay.history
    return {
        "from": iso(history.start, history.zone),
        "to": iso(history.end, history.zone),
        "intervals": len(replay.decisions),
        "failsafes": _failsafes(replay),
        "step_minutes": replay.step // MINUTE,
        "hours_lit": {m: sum(off - on for on, off, shown in replay.periods if shown is m) / HOUR for m in DIVERSIONS},
        "fitted_on_period": replay.fitted_on_period,
        "trial": replay.is_trial,
        "cautions": cautions(replay),
        "what_if": replay.what_if and replay.what_if.model_dump(),
    }


def _failsafes(replay: Replay) -> int:
    return sum(decision.source is Source.FAILSAFE for decision in replay.decisions)


def overview(replay: Replay) -> str:
    summary = summary_document(replay)
    lit = " and ".join(
        f"{message.label} for {counted(round(hours, 2), 'hour')}" for message, hours in summary["hours_lit"].items()
    )
    return (
        f"In {counted(summary['intervals'], 'decision')} on the recorded readings, curbwise would have shown {lit}. "
        f"Missing or faulty readings caused {counted(summary['failsafes'], 'fail-safe')}."
    )


def verdict(what_if: WhatIf) -> str:
    ours, logged = (what_if.signs[name] for name in ("curbwise", "logged"))
    text = f"In simulation, curbwise would have saved {ours.vehicle_hours_saved:z,.0f} vehicle-hours a day"
    if not logged.hours_lit:
        return f"{text} against a dark sign. No message is logged in this period."
    return (
        f"{text} against a dark sign. The logged sign saved {logged.vehicle_hours_saved:z,.0f}, "
        f"so automating it would have gained {what_if.vehicle_hours_saved_over_logged:z,.0f}."
    )


def what_if_title(what_if: WhatIf) -> str:
    return f"What if: a day, averaged over {counted(what_if.days, 'simulated day', ',.3g')} (90% intervals)"


def what_if_rows(what_if: WhatIf, brief: bool = False) -> list[tuple[str, ...]]:
    """`brief` gives an interval only for the saving, to fit a terminal."""

    def cell(estimate: Estimate, spec: str) -> str:
        return format(estimate.mean if brief else estimate, spec)

    return [
        (
            SIGN_NAMES[name],
            cell(score.vehicle_hours_lost, ",.0f"),
            "" if not score.hours_lit else f"{score.vehicle_hours_saved:z,.0f}",
            cell(score.hours_congested, ".1f"),
            f"{score.hours_lit:.1f}",
            cell(score.warning_minutes, "z.0f") if score.warning_minutes else "",
        )
        for name, score in what_if.signs.items()
    ]


def unclaimed(setting: Setting) -> list[str]:
    """The roadways on which no saving is claimed, and why."""
    causes = {True: "never slowed in this period", False: "has no known capacity"}
    return [
        f"{roadway.label} {causes[known]}, so no saving is claimed on it."
        for roadway, had_delay, known in zip(ROADWAYS, setting.had_delay, setting.dynamics.capacity_known, strict=True)
        if not had_delay
    ]


def reproduction(fit: Reproduction) -> str:
    text = f"The record has {fit.recorded_hours:,.1f} congested hours; "
    text += f"the model, under the logged sign, has {fit.modelled_hours:,.1f}."
    if fit.recall is not None and fit.precision is not None:
        text += f" It finds {fit.recall:.0%} of the real ones (recall), "
        text += f"and {fit.precision:.0%} of its own are real (precision)."
    return text


def cautions(replay: Replay) -> list[str]:
    notes = []
    if replay.model and replay.is_trial:
        until = date_and_time(replay.model.history_end, replay.history.zone)
        notes.append(f"This uses the trial fit on the history up to {until}, not the model that the site runs on.")
    if replay.fitted_on_period:
        notes.append(
            "The model was fitted on this period or on later history, which flatters it. "
            "For a fair test, run `curbwise fit --to DATE` with an earlier date."
        )
    if replay.step < INTERVAL and any(off - on == INTERVAL for on, off, _ in replay.periods):
        notes.append("Where only 15-minute readings are stored, there is a decision only every 15 minutes.")
    if not replay.setting:
        return [*notes, "There is no what-if, since the site has too little history for a queue model."]
    if not replay.what_if:
        return [*notes, "There is no what-if, since this period has too few sound readings of both roadways."]
    notes += filter(None, (r.caveat(m) for r, m in zip(replay.setting.response.messages, DIVERSIONS, strict=True)))
    if replay.what_if.hours_a_day < DAY / HOUR:
        notes.append(f"A day here is only the {counted(replay.what_if.hours_a_day, 'hour')} of it with readings.")
    if (blind := _failsafes(replay) / len(replay.decisions)) > 0.1:
        notes.append(f"The what-if assumes working detectors, but {blind:.0%} of the decisions were fail-safes.")
    if replay.what_if.days < FEW_DAYS:
        notes.append("With so few days, the intervals understate how much days differ. Replay a week or more.")
    notes += unclaimed(replay.setting)
    if replay.what_if.reproduction.is_poor:
        notes.append("The model reproduces this period's congestion poorly, so do not rely on the what-if.")
    return notes


def replay_summary(site: Site, replay: Replay) -> Report:
    def document() -> dict[str, Any]:
        decisions = [sign_document(decision, site.zone) for decision in replay.decisions]
        return {"decisions": decisions, "summary": summary_document(replay)}

    report = Report(document=document, page=lambda: report_of(site, replay))
    report.lines(overview(replay))
    if what_if := replay.what_if:
        report.listing(what_if_title(what_if), WHAT_IF_HEADER, what_if_rows(what_if, brief=True))
        report.text(f"{verdict(what_if)}\n{reproduction(what_if.reproduction)}")
    report.cautions(cautions(replay))
    return report


def replay_report(site: Site, start: Instant, end: Instant) -> Report:
    return report_of(site, replay_site(site, start, end))


def report_of(site: Site, replay: Replay) -> Report:
    history, what_if = replay.history, replay.what_if
    period = f"{date_and_time(history.start, site.zone)} to {date_and_time(history.end, site.zone)} ({site.zone})"
    report = Report(f"Replay of {site.name}", period)
    if what_if:
        report.text(verdict(what_if), "verdict")
    for caution in cautions(replay):
        report.text(caution.replace("`", ""), "caution")
    if what_if:
        report.heading(what_if_title(what_if))
        report.table(WHAT_IF_HEADER, what_if_rows(what_if))
        report.text(
            "Demand is reconstructed from the readings, and run through the site's queue model under each sign. "
            "Time lost is queueing on both roadways plus each diverted party's change of level. Warning is how long "
            "the sign was lit before a jam would have begun; negative is late. The intervals cover the uncertain "
            "response and the differences between days, but not errors of the model."
        )
        report.heading("Can the model be trusted here?")
        report.text(reproduction(what_if.reproduction))
    report.heading("Timeline")
    report.text(overview(replay))
    report.figure(
        _timeline(replay),
        f"A critical ratio under 1 is congested; those over {HIGHEST_RATIO} are drawn at {HIGHEST_RATIO}. "
        "Drag to zoom, or move the strip below. Each message has the colour of the roadway that it relieves.",
    )
    messages = _messages(replay)
    if messages:
        report.heading(
            "Messages" if len(messages) <= MOST_MESSAGES else f"The first {MOST_MESSAGES} of {len(messages):,} messages"
        )
        report.table(("From", "Message", "Why", "Minutes"), messages[:MOST_MESSAGES], text_columns=3)
    return report


def _messages(replay: Replay) -> list[tuple[str, ...]]:
    pairs = zip(replay.decisions, replay.periods, strict=True)
    lit = (list(run) for message, run in groupby(pairs, lambda pair: pair[0].message) if message.lit)
    return [
        (
            date_and_time(first.time, replay.history.zone).translate(NO_BREAK),
            first.message.label.translate(NO_BREAK),
            sentence(first.reason, replay.history.zone),
            str(sum(off - on for _, (on, off, _) in run) // MINUTE),
        )
        for run in lit
        for first, _ in run[:1]
    ]


def _timeline(replay: Replay) -> Figure:
    history = replay.history
    times = local_times(np.append(history.times, history.end), history.zone)
    ratios = np.minimum(critical_ratios(history, replay.curves), HIGHEST_RATIO)
    decided = lit_shares(replay.periods, history.start, len(history))
    traces: list[Trace] = []
    for r, roadway in enumerate(ROADWAYS):
        style: dict[str, Any] = {"colour": ROADWAY_COLOURS[r], "legendgroup": roadway.value}
        traces += [
            line(roadway.label, times[:-1], ratios[:, r], **style),
            line(roadway.label, times[:-1], history.flow[:, r], yaxis="y2", showlegend=False, **style),
            *(_bars(row, times, lit[:, r], r) for row, lit in (("Logged", history.lit), ("curbwise", decided))),
        ]
    first_week = [times[0], times[min(len(history), WEEK // INTERVAL)]]
    # Months of lines would only blot the strip, so it shows the messages alone.
    hidden = {"rangemode": "fixed", "range": [-2, -1]}
    strip = {"visible": True, "thickness": 0.06, "yaxis": hidden, "yaxis2": hidden}
    return figure(
        traces,
        height=620,
        xaxis=TIME_AXIS | {"anchor": "y2", "range": first_week, "rangeslider": strip},
        yaxis={"domain": [0.4, 0.85], "range": [0, HIGHEST_RATIO + 0.05], "title": {"text": "Critical ratio"}},
        yaxis2={"domain": [0, 0.35], "rangemode": "tozero", "title": {"text": "Vehicles per 15 min"}},
        yaxis3={"domain": [0.88, 1], "type": "category", "categoryarray": ["Logged", "curbwise"], "range": [-0.5, 1.5]},
        shapes=[
            {
                "type": "line",
                "xref": "paper",
                "x0": 0,
                "x1": 1,
                "y0": 1,
                "y1": 1,
                "line": {"color": GREY, "dash": "dot"},
            }
        ],
    )


def _bars(row: str, times: list[str], lit: Floats, r: int) -> Trace:
    spans = ((times[on], times[off]) for on, off in runs(lit > 0))
    return span_bars(DIVERSIONS[r].label, row, spans, ROADWAY_COLOURS[r], legendgroup=ROADWAYS[r].value)
