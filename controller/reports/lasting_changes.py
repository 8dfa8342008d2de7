"""How each lasting change of demand compared with its prediction."""

from collections.abc import Sequence
from typing import Any
from zoneinfo import ZoneInfo

from controller.explanations.calendar import when_words
from controller.reports.report import Report
from controller.usecases.lasting_changes import ChangeRecord
from estimators.demand.lasting import MEASURED_DAYS
from estimators.demand.weekly import MIN_DAYS
from estimators.domain.local_time import iso
from estimators.domain.vocabulary import ROADWAYS
from estimators.support.estimate import Estimate
from estimators.support.words import counted, listed

METHOD = (
    f"Each change is measured over its first {MEASURED_DAYS} days, against a forecast from the weeks before and any "
    "flights. The 90% interval allows for the drift that those weeks showed, but not for anything else that changed "
    "at the same time."
)


def record_document(record: ChangeRecord, zone: ZoneInfo) -> dict[str, Any]:
    entry, comparison = record.version.entry, record.comparison
    return {
        "id": record.version.id,
        "name": entry.reason,
        "from": iso(entry.start, zone),
        "to": None if entry.for_good else iso(entry.end, zone),
        "predicted": dict(zip(ROADWAYS, record.predicted, strict=True)),
        "real": comparison and {road: real.model_dump() for road, real in zip(ROADWAYS, comparison.real, strict=True)},
        "days": comparison.days if comparison else 0,
    }


def add_changes(report: Report, records: Sequence[ChangeRecord], zone: ZoneInfo) -> None:
    if not records:
        return
    rows = []
    for record in records:
        for r, roadway in enumerate(ROADWAYS):
            real = record.comparison.real[r] if record.comparison else None
            figures = f"{record.predicted[r]:+z.1%}", f"{real:+z.1%}" if real else "not measured"
            rows.append(("" if r else _name(record), roadway.label, *figures))
    report.listing("Lasting changes of demand", ("Entry", "Roadway", "Predicted", "Real"), rows, text_columns=2)
    for record in records:
        report.text(f"{_name(record)}, {when_words(record.version.entry, zone)}. {_finding(record)}")
    if any(record.comparison for record in records):
        report.text(METHOD)


def _name(record: ChangeRecord) -> str:
    return f"{record.version.id}. {record.version.entry.reason}".removesuffix(". ")


def _finding(record: ChangeRecord) -> str:
    if not record.comparison:
        if record.in_fit:
            return f"Measuring it takes {MIN_DAYS} days of readings before it and a whole day after it, and a fit."
        return "No fit has seen it begin yet. The service fits each night, or run `curbwise fit`."
    verdicts = zip(ROADWAYS, map(_verdict, record.predicted, record.comparison.real), strict=True)
    found = f"Over {counted(record.comparison.days, 'day')}, {listed([f'{r.label} {text}' for r, text in verdicts])}."
    if record.begun_with:
        found += f" It began with entry {listed(list(map(str, record.begun_with)))}, and cannot be told apart from it."
    return found


def _verdict(predicted: float, real: Estimate) -> str:
    if not real.low <= predicted <= real.high:
        if real.mean * predicted < 0 and not real.low <= 0 <= real.high:
            return "changed the other way"
        is_larger = abs(real.mean) > abs(predicted) and real.mean * predicted >= 0
        return f"changed {'more' if is_larger else 'less'} than predicted"
    if real.low <= 0 <= real.high:
        return "agreed with the prediction, but also with no change"
    return "agreed with the prediction"


def changes_summary(records: Sequence[ChangeRecord], zone: ZoneInfo) -> Report:
    report = Report(document={"changes": [record_document(record, zone) for record in records]})
    add_changes(report, records, zone)
    if not records:
        report.lines("Nothing is scheduled. `curbwise choice schedule SCENARIO --from TIME` adds a change.")
    return report
