"""What an import ends with."""

from dataclasses import asdict
from typing import Any
from zoneinfo import ZoneInfo

from controller.files.row_filter import lines_by_cause
from controller.reports.report import Report
from controller.storage.journal.flight_writing import StoredFlights
from controller.usecases.importing import ImportSummary
from estimators.domain.local_time import date_and_time, iso
from estimators.domain.vocabulary import HOUR

LONGEST_GAPS = 5


def _document(summary: ImportSummary, zone: ZoneInfo) -> dict[str, Any]:
    return {
        "from": iso(summary.start, zone),
        "to": iso(summary.end, zone),
        "rows_read": summary.lines_read,
        "stored": asdict(summary.stored),
        "gaps": [
            {"roadway": gap.roadway, "from": iso(gap.start, zone), "to": iso(gap.end, zone)} for gap in summary.gaps
        ],
        "set_aside": [{"line": row.line, "cause": row.cause} for row in summary.rejected],
        "notes": summary.notes,
        "import": summary.number,
        "dry_run": summary.dry_run,
    }


def import_report(summary: ImportSummary, what: str, zone: ZoneInfo) -> Report:
    report, stored = Report(document=_document(summary, zone)), summary.stored
    report.lines(f"Period     {date_and_time(summary.start, zone)} to {date_and_time(summary.end, zone)} ({zone})")
    report.lines(f"Read       {summary.lines_read:,} rows")
    report.lines(f"Stored     {stored.new:,} new {what}; {stored.unchanged:,} were there already")
    if stored.replaced:
        retimed = (
            f", {stored.retimed:,} of them retimed" if isinstance(stored, StoredFlights) and stored.retimed else ""
        )
        report.lines(f"Replaced   {stored.replaced:,} that differed{retimed}; the later import wins")
    if isinstance(stored, StoredFlights) and stored.withdrawn:
        report.lines(f"Withdrew   {stored.withdrawn:,} that have left the schedule, or are another's codeshare")
    if what == "readings":
        hours = sum(gap.end - gap.start for gap in summary.gaps) / HOUR
        report.lines(f"Gaps       {len(summary.gaps):,}" + (f", {hours:,g} roadway-hours in all" if hours else ""))
    advice = "; see `curbwise export set-aside`" if summary.rejected and not summary.dry_run else ""
    report.lines(f"Set aside  {len(summary.rejected):,} rows{advice}")
    for note in summary.notes:
        report.lines(f"Note       {note}")
    if summary.number:
        report.lines(f"To undo    curbwise undo {summary.number}")
    if summary.gaps:
        longest = sorted(summary.gaps, key=lambda gap: (gap.start - gap.end, gap.start))[:LONGEST_GAPS]
        rows = [(g.roadway.label, date_and_time(g.start, zone), f"{(g.end - g.start) / HOUR:g}") for g in longest]
        report.listing("Longest gaps", ("Roadway", "From", "Hours"), rows, text_columns=2)
    if summary.rejected:
        report.text("\n".join(lines_by_cause(summary.rejected)))
    if summary.dry_run:
        report.text("This is a dry run, and nothing was changed.")
    return report
