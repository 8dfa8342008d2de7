"""A calendar entry in words and as JSON."""

from typing import Any
from zoneinfo import ZoneInfo

from estimators.domain.calendar import Entry, Version
from estimators.domain.local_time import clock_time, date_and_time, iso
from estimators.domain.mode_shift import ModeShift
from estimators.domain.vocabulary import ROADWAYS
from estimators.support.words import counted

FIGURES = ("capacity_percent", "lanes_closed", "lanes", "demand_percent", "people", "vehicles", "bars")


def effect_words(entry: Entry, zone: ZoneInfo | None = None) -> str:
    """As staff said it. With a zone, a crowd has the time by which it has come."""
    effects = []
    if entry.lanes and entry.lanes_closed:
        effects.append(f"{counted(entry.lanes_closed, 'lane')} of {entry.lanes} closed")
    elif entry.capacity_percent != 100:
        effects.append(f"capacity {entry.capacity_percent:g}% of usual" if entry.capacity_percent else "closed")
    if entry.demand_percent != 100:
        effects.append(f"demand {entry.demand_percent:g}% of usual")
    if crowd := entry.people or entry.vehicles:
        by = f" by {clock_time(entry.end, zone)}" if zone and not entry.repeat else ""
        effects.append(f"{crowd:,.0f} {'people' if entry.people else 'vehicles'}{by}")
    place = entry.roadway.label if entry.roadway else "Both roadways"
    parts = [f"{place}: {', '.join(effects)}"] if effects else []
    if entry.bars:
        parts.append(f"{entry.bars.label} barred")
    if entry.scenario:
        beyond = ", beyond the new flight schedule" if entry.scenario.seats_shown else ""
        parts.append(f"Mode choice changes: {daily_change_words(entry.scenario.beyond_schedule)}{beyond}")
    return "; ".join(parts) or "As usual"


def daily_change_words(shift: ModeShift) -> str:
    changes = zip(ROADWAYS, shift.daily_shares - 1, strict=True)
    return " and ".join(f"{roadway.label} {change:+z.1%}" for roadway, change in changes)


def when_words(entry: Entry, zone: ZoneInfo) -> str:
    start, end = date_and_time(entry.start, zone), date_and_time(entry.end, zone)
    if entry.repeat:
        return f"{entry.repeat}, from {start}" + ("" if entry.for_good else f" until {end}")
    return f"from {start}, for good" if entry.for_good else f"{start} to {end.removeprefix(start[:11])}"


def entry_words(entry: Entry, zone: ZoneInfo) -> str:
    return f"{effect_words(entry, zone)}, {when_words(entry, zone)}"


def entry_fields(entry: Entry, zone: ZoneInfo) -> dict[str, Any]:
    """Those that a person gives, as the API takes them."""
    return {
        "start": iso(entry.start, zone),
        "end": None if entry.for_good else iso(entry.end, zone),
        "repeat": entry.repeat and str(entry.repeat),
        "roadway": entry.roadway or "both",
        "reason": entry.reason,
        **{name: getattr(entry, name) for name in FIGURES},
    }


def entry_document(version: Version, zone: ZoneInfo) -> dict[str, Any]:
    return {
        "id": version.id,
        "entry": entry_fields(version.entry, zone),
        "what": effect_words(version.entry, zone),
        "when": when_words(version.entry, zone),
        "scenario": version.entry.scenario and version.entry.scenario.scenario,
        "revision": version.revision,
        "operator": version.operator,
        "known_from": iso(version.known_from, zone),
    }
