"""The list of imports, and what undoing one or removing a period does."""

from typing import Any
from zoneinfo import ZoneInfo

from controller.reports.report import Report, told
from controller.storage.dry_run import DryRunSite
from controller.storage.journal.imports import Import, Undone
from controller.storage.site import Site
from controller.usecases.undoing import describe
from estimators.domain.local_time import date_and_time, iso

PREVIEW = "This is a preview, and nothing was changed."
REFIT = "A model that was fitted before this stays in use until the next `curbwise fit`."


def imports_report(entries: list[Import], zone: ZoneInfo) -> Report:
    document = {"imports": [_document(entry, zone) for entry in entries]}
    if not entries:
        return told(document, "No import has changed anything yet.")
    report = Report(document=document)
    rows = [
        (
            str(e.id),
            date_and_time(e.time, zone),
            f"{e.kind}: {e.origin or 'a removal'}",
            f"{date_and_time(e.start, zone)[:10]} to {date_and_time(max(e.start, e.end - 1), zone)[:10]}",
            "undone" if e.undone_at else _effect(e),
        )
        for e in entries
    ]
    report.table(("No.", "When", "What", "Period", "Effect"), rows, text_columns=5)
    report.text("`curbwise undo NUMBER` takes one back.")
    return report


def undo_report(entry: Import, undone: Undone, site: Site) -> Report:
    preview = isinstance(site, DryRunSite)
    document = {"import": _document(entry._replace(undone_at=None) if preview else entry, site.zone)}
    report = told(
        document | undone._asdict() | {"dry_run": preview},
        f"{'To undo' if preview else 'Undid':<11}no. {entry.id}, {describe(entry, site)}",
        f"{'Removes' if preview else 'Removed':<11}{undone.removed:,} that it added",
        f"{'Restores' if preview else 'Restored':<11}{undone.restored:,} that it replaced or removed",
    )
    if undone.kept:
        left = f"{undone.kept:,} that a later import, a feed or a person has given or changed"
        report.lines(f"{'Leaves' if preview else 'Left':<11}{left}")
    report.text(PREVIEW if preview else REFIT)
    return report


def removal_report(entry: Import, site: Site) -> Report:
    preview = isinstance(site, DryRunSite)
    period = f"from {date_and_time(entry.start, site.zone)} until {date_and_time(entry.end, site.zone)} ({site.zone})"
    what = "logged sign periods" if entry.kind == "signs" else entry.kind
    number = entry.id if entry.removed and not preview else None
    document = _document(entry, site.zone) | {"id": number, "dry_run": preview}
    if not entry.removed:
        return told(document, f"No {what} are stored {period}.")
    report = told(document, f"{'Removes' if preview else 'Removed'} {entry.removed:,} {what} {period}.")
    report.text(PREVIEW if preview else f"`curbwise undo {entry.id}` brings them back. {REFIT}")
    return report


def _effect(entry: Import) -> str:
    counts = (entry.added, "new"), (entry.replaced, "replaced"), (entry.removed, "removed")
    return ", ".join(f"{count:,} {word}" for count, word in counts if count) or "nothing new"


def _document(entry: Import, zone: ZoneInfo) -> dict[str, Any]:
    return {
        "id": entry.id,
        "time": iso(entry.time, zone),
        "operator": entry.operator,
        "kind": entry.kind,
        "file": entry.origin,
        "from": iso(entry.start, zone),
        "to": iso(entry.end, zone),
        "new": entry.added,
        "replaced": entry.replaced,
        "removed": entry.removed,
        "undone": entry.undone_at and iso(entry.undone_at, zone),
        "undoable": entry.undoable and not entry.undone_at,
    }
