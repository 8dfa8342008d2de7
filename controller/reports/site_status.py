"""A site's status, as the API gave it, for a terminal."""

from datetime import datetime
from typing import Any

from controller.reports.report import Report, told
from estimators.domain.vocabulary import Message


def sign_report(status: dict[str, Any]) -> Report:
    report, sign = Report(document=status), status["sign"]
    how = sign["source"] + (f", by {sign['operator']}" if "operator" in sign else "")
    how += f", until {short_time(sign['until'])}" if "until" in sign else ""
    report.lines(f"{status['site']} at {short_time(status['now'])}, in {status['mode']} mode")
    report.lines(f"Sign:      {Message(sign['message']).label} ({how})")
    if "proposed" in sign:
        report.lines(f"Proposed:  {Message(sign['proposed']).label}")
    report.lines(f"Why:       {sign['reason']}")
    report.lines(f"Next:      {status['next']}")
    for o in status["scheduled"]:
        period = f"{short_time(o['start'])} to {short_time(o['until'])}"
        report.lines(f"Scheduled: {Message(o['message']).label}, {period} ({o['operator']}: {o['reason']})")
    for sign in status["unreached"]:
        if not sign["pending"]:
            report.text(f"Not reached: {sign['name']}. {sign['cause']}.", "caution")
    for alarm in status["alarms"]:
        seen = f" Acknowledged by {alarm['acknowledged_by']}." if alarm["acknowledged_by"] else ""
        report.text(f"Alarm:     {alarm['name']}. {alarm['detail']}{seen}", "caution")
    return report


def status_report(status: dict[str, Any]) -> Report:
    report = sign_report(status)
    rows = []
    for name, roadway in status["roadways"].items():
        latest = {} if roadway["stale"] else roadway["latest"]
        ratio = status["sign"]["critical_ratio"][name]
        figures = (ratio, ".2f"), (latest.get("flow"), ",.0f"), (latest.get("speed"), ".1f")
        rows.append([name.capitalize(), *("-" if value is None else f"{value:{style}}" for value, style in figures)])
    report.listing("Roadways", ("", "Critical ratio", "Flow", f"Speed ({status['speed_unit']})"), rows)
    health = [(part["name"], part["condition"], part["detail"]) for part in status["health"]]
    report.listing("Health", ("", "Condition", ""), health, text_columns=3)
    return report


def audit_report(page: dict[str, Any]) -> Report:
    report = Report(document=page)
    rows = ((short_time(e["time"]), _actor(e), e["what"], e["why"]) for e in page["entries"])
    report.listing("Audit log", ("Time", "Who", "What", "Why"), rows, text_columns=4)
    return report


def calendar_report(calendar: dict[str, Any]) -> Report:
    if not calendar["entries"]:
        return told(calendar, "The calendar has nothing for that period.")
    report = Report(document=calendar)
    rows = ((str(e["id"]), e["entry"]["reason"], e["what"], e["when"], e["operator"]) for e in calendar["entries"])
    report.table(("No.", "Reason", "What", "When", "Who"), list(rows), text_columns=5)
    if calendar["more"]:
        report.text("Later entries are left out. See them with --from.")
    return report


def entry_report(entry: dict[str, Any]) -> Report:
    return told(entry, _entry_line(entry))


def ended_report(ended: dict[str, Any]) -> Report:
    kept = ended["kept"]
    return told(ended, f"Ended. {_entry_line(kept)}" if kept else f"Removed entry {ended['id']}.")


def _entry_line(entry: dict[str, Any]) -> str:
    return f"Entry {entry['id']} ({entry['entry']['reason']}): {entry['what']}, {entry['when']}."


def _actor(entry: dict[str, str]) -> str:
    return f"{entry['who']} ({entry['via']})" if entry["via"].startswith("token") else entry["who"]


def short_time(iso: str) -> str:
    return f"{datetime.fromisoformat(iso):%Y-%m-%d %H:%M}"
