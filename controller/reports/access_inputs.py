"""An airport's inputs in words: what a scenario changes, and what is assumed."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from controller.explanations.calendar import daily_change_words
from controller.reports.report import Report
from estimators.access.airport import Airport, readable
from estimators.access.assumptions import Changes, Key, assumed_inputs, changed_inputs, inputs
from estimators.access.shifts import shift_between
from estimators.access.vehicles import Outcome
from estimators.choice.expressions import Values, parse
from estimators.domain.calendar import Version
from estimators.support.words import first_few, listed

MARKETS = ("passengers", "employees")
MOST_NAMED = 12


def _shown(value: Any) -> str:
    if isinstance(value, tuple):
        return _shown(value[0]) if len(set(value)) == 1 else ", ".join(map(_shown, value))
    return f"{value:,.10g}" if isinstance(value, int | float) else str(value)


def _words(airport: Airport, key: Key) -> list[str]:
    match key:
        case (market, "modes" | "shares" as table, mode, *rest) if market in MARKETS:
            return [readable(market), table, airport.label(market, mode), *(part.replace("_", " ") for part in rest)]
        case ("services" | "parking" as table, name, *rest):
            return [readable(table), airport.label(table, name), *(part.replace("_", " ") for part in rest)]
        case ("values", name):
            return [readable(name)]
    return [readable(key[0]), *(part.replace("_", " ") for part in key[1:])]


def scenario_changes(today: Airport, outcome: Outcome) -> list[str]:
    """One sentence for each."""
    airport, scenario, sentences = outcome.airport, outcome.scenario, []
    if scenario is None:
        return []
    whom = "" if scenario.change_for == "everyone" else f", for {scenario.change_for}"
    for name, formula in scenario.change.items():
        if {name, *(expression := parse(formula)).names} <= airport.values.keys():
            value = expression(Values({key: np.array(number) for key, number in airport.values.items()}))
            sentences.append(f"{readable(name)}: {_shown(airport.values[name])} to {_shown(float(value))}{whom}")
        else:
            sentences.append(f"{readable(name)} becomes {formula}{whom}")
    new_tables: dict[str, list[str]] = {}
    known = {key[:size] for key in inputs(today) for size in (2, 3)}
    for key, (old, new) in changed_inputs(today, airport).items():
        words, size = _words(airport, key), 3 if key[0] in MARKETS else 2
        if key[0] == "zones" and old is None:
            new_tables.setdefault(f"{readable(key[2])}, by zone", []).append(f"{key[1]} {_shown(new)}")
        elif key[:size] in known or len(key) <= size:
            sentences.append(_change_words(airport, key, old, new))
        elif new and key[-1] not in ("label", "vehicle"):
            new_tables.setdefault(", ".join(words[:size]), []).append(f"{' '.join(words[size:])} = {_shown(new)}")
    return sentences + [f"{table} (new): {_some(keys, '; ')}" for table, keys in new_tables.items()]


def edit_words(airport: Airport, edits: Changes) -> str:
    return _some([_change_words(airport, key, *values) for key, values in edits.items()], "; ")


def _change_words(airport: Airport, key: Key, old: Any, new: Any) -> str:
    return f"{', '.join(_words(airport, key))}: {'' if old is None else f'{_shown(old)} to '}{_shown(new)}"


def cancelled_edits_caution(old: Outcome, new: Outcome, as_scenario: Outcome) -> str:
    calibrated, heeded = (daily_change_words(shift_between(old, outcome)) for outcome in (new, as_scenario))
    return (
        f"Travellers do not respond to these edits: {_some(scenario_changes(old.airport, as_scenario), '; ')}. "
        f"The file describes today, so it was calibrated to the same shares as before, and gives {calibrated}. "
        f"That is right if the old figures were mistaken. As a real change they give {heeded}: for that, put the old "
        "figures back and the new ones in a scenario, for `curbwise choice scenarios` or `curbwise choice schedule`."
    )


def entry_names(versions: Sequence[Version]) -> str:
    return listed([f"{version.entry.reason} (entry {version.id})" for version in versions])


def _some(names: list[str], between: str = ", ") -> str:
    return first_few(names, MOST_NAMED, between)


def assumptions(airport: Airport) -> dict[str, str]:
    """By table."""
    tables: dict[str, dict[str, None]] = {}
    for key, value in assumed_inputs(airport).items():
        words = _words(airport, key)
        if key[0] == "values":
            table, item = "Prices and other values", f"{words[0].lower()} {_shown(value)}"
        elif key[0] in MARKETS and key[1] == "shares":
            table, item = f"Shares of {key[0]}", f"{words[2]} {value:.0%}"
        elif key[0] in MARKETS and len(key) > 2:
            table, item = f"{words[0]}' {key[1]}", words[3]
        elif len(key) > 2:
            table, item = words[0], words[2]
        else:
            table, item = words[0], words[1] + (f" {_shown(value)}" if isinstance(value, int | float) else "")
        tables.setdefault(table, {})[item] = None
    return {table: _some(list(items)) for table, items in tables.items()}


def add_changes(report: Report, today: Outcome, scenarios: Sequence[Outcome]) -> None:
    rows = [
        ("" if place else outcome.name, change)
        for outcome in scenarios
        for place, change in enumerate(scenario_changes(today.airport, outcome) or ["Nothing"])
    ]
    if rows:
        report.listing("What each scenario changes", ("Scenario", "Change"), rows, 2)


def add_assumptions(report: Report, airport: Airport) -> None:
    if assumed := assumptions(airport):
        report.listing("Assumed inputs", ("Table", "Inputs"), assumed.items(), 2)
        report.text("These still have the default airport's assumed values. Replace them with your own figures.")
