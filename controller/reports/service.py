"""The report on a period in service: a paragraph for a director, and then an engineer's tables."""

import math
from datetime import datetime
from typing import Any

import numpy as np

from controller.explanations.trust import trust_sentence
from controller.reports.figure import ROADWAY_COLOURS, Figure, figure, values
from controller.reports.html import page_text
from controller.reports.lasting_changes import add_changes, record_document
from controller.reports.replay import reproduction, unclaimed
from controller.reports.report import Report
from controller.reports.service_doubts import doubts, doubts_about_lapses
from controller.reports.service_figures import Figures, ProposalFigures, figures_of
from controller.service.clocks import site_time
from controller.storage.journal.proposals import Outcome
from controller.storage.site import Site
from controller.usecases.progress import Progress, unwatched
from controller.usecases.service_record import ServiceRecord, service_record
from estimators.domain.history import History
from estimators.domain.local_time import date_and_time, iso, wall_seconds
from estimators.domain.vocabulary import DAY, DIVERSIONS, HOUR, INTERVAL, ROADWAYS, Instant
from estimators.support.estimate import Estimate
from estimators.support.words import counted, listed

OUTCOME_LABELS = {
    Outcome.APPROVED: "Approved",
    Outcome.LAPSED: "Lapsed with no answer",
    Outcome.OVERTAKEN: "Overridden, withdrawn or cut short",
    Outcome.WAITING: "Still waiting at the end",
    Outcome.SHADOW: "Made in shadow mode",
}
METHOD = (
    "The saving is simulated, since the same day cannot be run twice. Demand is reconstructed from the readings and "
    "run through the site's queue model, once under the sign as it was and once under a dark one. What diverted "
    "drivers lose by changing level is taken off. Ranges are 90% intervals, for how many drivers obey, the demand "
    "that jams hid, and the model's own error."
)


def service_report(site: Site, start: Instant, end: Instant, progress: Progress = unwatched) -> Report:
    with site.open_journal() as journal:
        now = site_time(journal)
    record = service_record(site, start, end, now, progress)
    figures = figures_of(record, site.settings.report)
    against, signs = doubts(record, figures), record.signs
    summary = first_paragraph(site, record, figures, against)
    document: dict[str, Any] = {"site": site.name, "from": iso(signs.start, site.zone), "to": iso(signs.end, site.zone)}
    document |= {"summary": summary, "trusted": not against, "doubts": against} | figures.model_dump(mode="json")
    document["lasting_changes"] = [record_document(change, site.zone) for change in record.changes]
    period = f"{date_and_time(signs.start, site.zone)} to {date_and_time(signs.end, site.zone)} ({site.zone})"
    report = Report(f"Report on {site.name}", period, document=document)
    report.text(summary, "verdict")
    report.tiles(*_tiles(figures))
    _add_saving(report, figures)
    _add_roadways(report, record, figures)
    add_changes(report, record.changes, site.zone)
    _add_proposals(report, figures.proposals, figures.currency)
    _add_availability(report, figures)
    _add_alarms(report, figures)
    _add_method(report, record, figures)
    return report


def as_message(site: Site, start: Instant, end: Instant) -> tuple[str, str]:
    """The first paragraph, and the page without its chart, since mail filters refuse scripts."""
    report = service_report(site, start, end)
    report.blocks = [block for block in report.blocks if block["kind"] != "figure"]
    return report.document["summary"], page_text(report)


def first_paragraph(site: Site, record: ServiceRecord, figures: Figures, against: list[str]) -> str:
    first, last = (datetime.fromtimestamp(t, site.zone) for t in (record.signs.start, record.signs.end - 1))
    when = f"On {last.day} {last:%B %Y}"
    if first.date() != last.date():
        first_year = f" {first:%Y}" if first.year != last.year else ""
        when = f"From {first.day} {first:%B}{first_year} to {last.day} {last:%B %Y}"
    saved, lit = figures.saved_hours, f"{when} the sign was lit for {_hours(figures.all_hours_lit)}"
    money = f"{_about(abs(figures.saved_money.mean))} {figures.currency}"
    if not figures.all_hours_lit:
        sentences = [f"{when} the sign was never lit, so it saved nothing."]
    elif not figures.estimated:
        sentences = [f"{lit}. What that saved cannot be estimated, so no saving is claimed."]
    elif abs(saved.mean) < 1:
        sentences = [f"{lit}, which made less than a vehicle-hour's difference to drivers."]
    elif saved.mean > 0:
        sentences = [
            f"{lit} and saved drivers about {_about(saved.mean)} vehicle-hours of queueing, worth about {money}.",
            f"The true figure is likely to lie between {_about(saved.low)} and {_about(saved.high)} vehicle-hours.",
        ]
    else:
        cost = f"{_about(-saved.mean)} vehicle-hours, or {money}"
        sentences = [f"{lit} and saved nothing that can be shown. Diverting drivers cost them about {cost}."]
    sentences.append(f"Can this figure be trusted? {_answer(figures, against)}")
    proposals = figures.proposals
    if lapsed := proposals.outcomes[Outcome.LAPSED]:
        lost = proposals.lapsed_cost_hours
        sentences.append(f"{lapsed:,} of {counted(proposals.asked, 'proposal')} lapsed with no answer.")
        if lost and lost.mean >= 1:
            sentences.append(_cost_of_lapses(record, figures, lost))
    return " ".join([*sentences, _in_service(site, record, figures.availability.working)])


def _in_service(site: Site, record: ServiceRecord, working: float | None) -> str:
    """What the sign saved before curbwise came must not read as its doing."""
    if working is None or record.in_service_since is None:
        return "curbwise was not yet in service, so this is the record of whoever worked the sign."
    if record.in_service_since - record.signs.start <= HOUR:
        return f"curbwise was working for {_share(working)} of the time."
    since = datetime.fromtimestamp(record.in_service_since, site.zone)
    return (
        f"curbwise went into service on {since.day} {since:%B}, and was working for {_share(working)} of the time "
        "since. Until then, this is the record of whoever worked the sign."
    )


def _cost_of_lapses(record: ServiceRecord, figures: Figures, lost: Estimate) -> str:
    """It rests on the model even where the saving does not, so it comes with its own doubts."""
    money = f"{_about(lost.mean * figures.value_per_vehicle_hour)} {figures.currency}"
    cost = f"By simulation, that cost about {_about(lost.mean)} vehicle-hours, or {money}"
    against = doubts_about_lapses(record)
    return f"{cost}, but do not rely on it: {'; '.join(against)}." if against else f"{cost}."


def _answer(figures: Figures, against: list[str]) -> str:
    if against:
        return f"No: {'; '.join(against)}."
    if not figures.all_hours_lit:
        return "Yes: it needs no model."
    return (
        "Yes: it is an estimate, but from a model that predicted this site's jams on days that it had not seen, and "
        "from how many drivers were measured to obey."
    )


def _tiles(figures: Figures) -> list[tuple[str, str, str]]:
    saved, jams = figures.saved_hours, figures.jams
    tiles = [("Hours lit", f"{figures.all_hours_lit:,.1f}", f"overrides ran for {_hours(figures.hours_overridden)}")]
    if figures.estimated:
        price = f"{figures.currency}, at {figures.value_per_vehicle_hour:,g} a vehicle-hour"
        tiles[:0] = [
            ("Vehicle-hours saved", _about(saved.mean), f"{_about(saved.low)} to {_about(saved.high)}"),
            ("Worth", _about(figures.saved_money.mean), price),
        ]
    if jams:
        hours = _hours(sum(each.hours for each in jams.values()))
        tiles.append(("Jams", f"{sum(each.count for each in jams.values()):,}", f"{hours} in all"))
    if figures.availability.working is not None:
        alarms = counted(sum(alarm.count for alarm in figures.alarms), "alarm")
        tiles.append(("Availability", _share(figures.availability.working), alarms))
    return tiles


def _add_saving(report: Report, figures: Figures) -> None:
    if figures.delay_without_sign_hours:
        rows = [
            ("Queueing under a dark sign, vehicle-hours", _range(figures.delay_without_sign_hours)),
            ("Saved, vehicle-hours", _range(figures.saved_hours)),
            (f"Saved, {figures.currency} at {figures.value_per_vehicle_hour:,g} each", _range(figures.saved_money)),
        ]
        report.listing("What was saved", ("", "Estimate (90% interval)"), rows)


def _add_roadways(report: Report, record: ServiceRecord, figures: Figures) -> None:
    rows = []
    for roadway in ROADWAYS:
        jams = figures.jams[roadway] if figures.jams else None
        counts = (f"{jams.count:,}", f"{jams.hours:,.1f}", f"{jams.with_sign:,}") if jams else ("unknown", "", "")
        rows.append((roadway.label, roadway.relief.label, f"{figures.hours_lit[roadway.relief]:,.1f}", *counts))
    header = ("Roadway", "Relieved by", "Hours lit", "Jams", "Hours jammed", "Jams with the sign lit")
    report.listing("Messages and jams", header, rows, text_columns=2)
    if record.traffic.lit.any() and len(record.traffic) * INTERVAL > DAY:
        report.figure(_hours_lit_by_day(record.traffic), "Hours lit on each day.")


def _add_proposals(report: Report, proposals: ProposalFigures, currency: str) -> None:
    if not any(proposals.outcomes.values()):
        return
    rows = [(label, f"{n:,}") for outcome, label in OUTCOME_LABELS.items() if (n := proposals.outcomes[outcome])]
    report.listing("Proposals", ("", "Count"), rows)
    sentences = []
    if proposals.outcomes[Outcome.LAPSED]:
        sentences.append(f"Those that lapsed stood for {_hours(proposals.lapsed_hours)}.")
        if proposals.lapsed_cost_hours and proposals.lapsed_cost_hours.high <= 0:
            sentences.append("Showing them would have saved nothing more.")
        elif proposals.lapsed_cost_hours and proposals.lapsed_cost_money:
            hours, money = _range(proposals.lapsed_cost_hours), _about(proposals.lapsed_cost_money.mean)
            sentences.append(f"Showing them would have saved {hours} vehicle-hours more, or {money} {currency}.")
    if proposals.median_wait_minutes is not None:
        wait = counted(max(1, math.ceil(proposals.median_wait_minutes)), "minute")
        sentences.append(f"Half of the approvals came within {wait}.")
        if proposals.waiting_cost_hours:
            sentences.append(f"Waiting for them cost {_range(proposals.waiting_cost_hours)} vehicle-hours.")
    if proposals.outcomes[Outcome.SHADOW]:
        sentences.append("Shadow mode shows nothing. A replay says what its proposals would have been worth.")
    if sentences:
        report.text(" ".join(sentences))


def _add_availability(report: Report, figures: Figures) -> None:
    shares = {
        "The service was running": figures.availability.running,
        "It was running, and not in a fail-safe": figures.availability.working,
        "Both roadways had sound readings": figures.availability.readings,
        "The signs reported showing a wanted message": figures.availability.displayed,
    }
    rows = [(label, _share(share)) for label, share in shares.items() if share is not None]
    report.listing("Availability", ("", "Of the time"), rows)


def _add_alarms(report: Report, figures: Figures) -> None:
    rows = [(a.title, a.severity, f"{a.count:,}", f"{a.hours:,.1f}", f"{a.acknowledged:,}") for a in figures.alarms]
    if rows:
        report.listing("Alarms", ("Alarm", "Severity", "Times", "Hours", "Acknowledged"), rows, text_columns=2)
    else:
        report.text("There was no alarm.")


def _add_method(report: Report, record: ServiceRecord, figures: Figures) -> None:
    used = [m for m in DIVERSIONS if figures.hours_lit[m] or m in record.lapsed_messages]
    if not (record.setting and record.savings and used):
        return
    report.heading("How the saving is estimated")
    report.text(METHOD)
    responses = {m: record.setting.response.messages[m.sending.column] for m in used}
    obeying = listed([f"{response.rate:.1%} for {m.label}" for m, response in responses.items()])
    notes = [f"The share of drivers who obey is {obeying}.", *(each.caveat(m) for m, each in responses.items())]
    notes += [trust_sentence(m.sending, record.trust[m.sending.column]) for m in used]
    notes += [reproduction(record.savings.reproduction), *unclaimed(record.setting)]
    if figures.hours_unconfirmed:
        notes.append(f"For {_hours(figures.hours_unconfirmed)} lit, no sign confirmed what was published.")
    report.text(" ".join(filter(None, notes)))


def _hours_lit_by_day(traffic: History) -> Figure:
    days, place = np.unique(wall_seconds(traffic.times, traffic.zone) // DAY, return_inverse=True)
    dates = [str(day) for day in days.astype("datetime64[D]")]
    bars = [
        {
            "type": "bar",
            "name": message.label,
            "x": dates,
            "y": values(np.bincount(place, lit) * INTERVAL / HOUR, 2),
            "marker": {"color": colour},
        }
        for message, lit, colour in zip(DIVERSIONS, traffic.lit.T, ROADWAY_COLOURS, strict=True)
    ]
    return figure(bars, y="Hours lit", height=280, barmode="stack")


def _about(value: float) -> str:
    """To two significant figures, which is all that an estimate has."""
    return f"{round(value, 1 - math.floor(math.log10(max(abs(value), 10)))):z,.0f}"


def _range(estimate: Estimate) -> str:
    return f"{estimate:z,.0f}"


def _hours(hours: float) -> str:
    return (
        counted(round(hours, 0 if hours >= 100 else 1), "hour")
        if hours >= 1 or not hours
        else counted(math.ceil(hours * 60), "minute")
    )


def _share(share: float) -> str:
    """Rounded down, so that only a flawless period reads 100%."""
    return f"{math.floor(share * 1000 + 1e-9) / 10:g}%"
