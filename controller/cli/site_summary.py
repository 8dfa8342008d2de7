"""A site's status, as the API gave it, for a terminal."""

from datetime import datetime
from typing import Any

from controller.cli.output import print_table, say, warn
from estimators.vocabulary import Message


def print_sign(status: dict[str, Any]) -> None:
    sign = status["sign"]
    how = sign["source"] + (f", by {sign['operator']}" if "operator" in sign else "")
    how += f", until {short_time(sign['until'])}" if "until" in sign else ""
    say(f"{status['site']} at {short_time(status['now'])}, in {status['mode']} mode")
    say(f"Sign:      {Message(sign['message']).label} ({how})")
    if "proposed" in sign:
        say(f"Proposed:  {Message(sign['proposed']).label}")
    say(f"Why:       {sign['reason']}")
    say(f"Next:      {status['next']}")
    for o in status["scheduled"]:
        period = f"{short_time(o['start'])} to {short_time(o['until'])}"
        say(f"Scheduled: {Message(o['message']).label}, {period} ({o['operator']}: {o['reason']})")
    for alarm in status["alarms"]:
        seen = f" Acknowledged by {alarm['acknowledged_by']}." if alarm["acknowledged_by"] else ""
        warn(f"Alarm:     {alarm['name']}. {alarm['detail']}{seen}")


def print_status(status: dict[str, Any]) -> None:
    print_sign(status)
    rows = []
    for name, roadway in status["roadways"].items():
        latest = {} if roadway["stale"] else roadway["latest"]
        ratio = status["sign"]["critical_ratio"][name]
        figures = (ratio, ".2f"), (latest.get("flow"), ",.0f"), (latest.get("speed"), ".1f")
        rows.append([name.capitalize(), *("-" if value is None else f"{value:{style}}" for value, style in figures)])
    print_table("Roadways", ("", "Critical ratio", "Flow", f"Speed ({status['speed_unit']})"), rows)
    health = [(part["name"], part["condition"], part["detail"]) for part in status["health"]]
    print_table("Health", ("", "Condition", ""), health, text_columns=3)


def short_time(iso: str) -> str:
    return f"{datetime.fromisoformat(iso):%Y-%m-%d %H:%M}"
