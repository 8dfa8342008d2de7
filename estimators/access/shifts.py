"""What separates two outcomes, in the form that the forecast takes, and what calibration hides of an edit."""

from contextlib import suppress
from typing import Any

import numpy as np

from estimators.access.airport import Airport
from estimators.access.assumptions import Changes, Key, changed_inputs, inputs, leaves
from estimators.access.model import AccessModel
from estimators.access.scenario import Scenario
from estimators.access.vehicles import Outcome
from estimators.domain.mode_shift import ModeShift, with_more_seats
from estimators.errors import InputError

_WEIGHED_BY_TRAVELLERS = ("in_vehicle_minutes", "out_of_vehicle_minutes", "dollars", "transfers", "bonus")
SAME_SHARE = 1e-4
NOTICEABLE = 5e-4
"""The least change in a roadway's traffic, as a share, that is not shown as 0.0%."""


def shift_between(today: Outcome, changed: Outcome) -> ModeShift:
    after = with_more_seats(changed.rates, seat_growth(today, changed))
    return ModeShift(before=today.rates, after=after, seats_per_day=today.airport.flights.departing_seats_per_day)


def seat_growth(today: Outcome, changed: Outcome) -> float:
    return changed.airport.flights.departing_seats_per_day / today.airport.flights.departing_seats_per_day


def weighed_edits(old: Airport, new: Airport) -> Changes:
    """The edits to the prices and times by which travellers choose."""
    changes = changed_inputs(old, new)
    return {key: values for key, values in changes.items() if None not in values and _is_weighed(key)}


def cancelled_edits(old: AccessModel, new: AccessModel) -> Outcome | None:
    """The old model's outcome under the new one's prices and times, if the new one is held to the old shares."""
    overlay: dict[str, Any] = {}
    for key, (_, value) in weighed_edits(old.airport, new.airport).items():
        table = overlay
        for name in key[:-1]:
            table = table.setdefault(name, {})
        table[key[-1]] = value
    if overlay and _has_same_shares(today := old.outcome(), new.outcome()):
        with suppress(InputError):  # the edits make sense only in the new model
            edited = old.outcome(Scenario.model_validate(overlay))
            if np.abs(shift_between(today, edited).daily_shares - 1).max() >= NOTICEABLE:
                return edited
    return None


def included_edits(old: Airport, new: Airport, scenario: Scenario) -> list[Key]:
    """The edits that the scenario would make a second time: to a value that it sets, or to one that it builds on."""
    sets = {_folded(key): value for key, value in leaves(scenario.model_dump())}
    with suppress(InputError):  # it may need an earlier scenario
        # As an airport holds them, since a number may become a formula, or one for each hour.
        sets |= {_folded(key): value for key, value in inputs(scenario.applied_to(new)).items() if _folded(key) in sets}
    builds_on = {name.casefold() for name in scenario.change}
    return [
        key
        for key, (_, value) in changed_inputs(old, new).items()
        if (key[0] in ("values", "zones") and key[-1].casefold() in builds_on)
        or (len(key) > 1 and value is not None and sets.get(_folded(key)) == value)
    ]


def _folded(key: Key) -> Key:
    return tuple(name.strip().casefold() for name in key)


def _is_weighed(key: Key) -> bool:
    return key[0] == "values" or (key[0] == "zones" and key[-1] != "share") or key[-1] in _WEIGHED_BY_TRAVELLERS


def _has_same_shares(one: Outcome, other: Outcome) -> bool:
    first, second = one.modes["passengers"], other.modes["passengers"]
    return first.keys() == second.keys() and all(abs(first[m].share - second[m].share) < SAME_SHARE for m in first)
