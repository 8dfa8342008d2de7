"""What the planner makes of one roadway, and how it says so."""

import math
from dataclasses import dataclass

from controller.core.policy import Situation
from estimators.local_time import clock_time
from estimators.vocabulary import INTERVAL, Roadway

HORIZON = 12
"""Intervals that the planner looks ahead."""
WORTHWHILE_HOURS = 0.05
"""A smaller gain is within the arithmetic's own error."""


@dataclass(frozen=True)
class Appraisal:
    """One roadway's prospects, and what relieving it would be worth."""

    roadway: Roadway
    jam_chance: float = 0
    """Within the horizon, under a dark sign."""
    jam_by: int = HORIZON
    """The interval by whose end most of that chance has come."""
    gain_hours: float = -math.inf
    """Of lighting now rather than waiting."""
    saving_hours: float = 0
    """Of the best play over a sign that stays dark."""
    plan: tuple[bool, ...] = (False,) * HORIZON
    """When the sign is lit if demand comes as forecast."""


def explain(focus: Appraisal, lit: bool, obeyed: bool, situation: Situation) -> str:
    roadway, congested = focus.roadway, situation.ratios[focus.roadway.column] < 1

    def after(intervals: int) -> str:
        return clock_time(situation.recent.end + intervals * INTERVAL, situation.recent.zone)

    if not congested and not lit and focus.jam_chance < 0.05:
        return f"A jam is under 5% likely before {after(HORIZON)}, so a message would save no vehicle-hours."
    chance, by = f"{min(max(focus.jam_chance, 0.01), 0.99):.0%}", after(focus.jam_by + 1)
    risk = f"{roadway.label} is {chance} likely to jam by {by}"
    if congested:
        state = "congested" if focus.jam_chance >= 0.5 else "congested but clearing"
        risk = f"{roadway.label} is {state} ({chance} likely to stay jammed until {by})"
    hours = f"{focus.saving_hours:,.{0 if focus.saving_hours >= 9.5 else 1}f} vehicle-hours"
    if lit:
        return f"{risk} and {roadway.other.label} has room; saves about {hours}."
    if not obeyed:
        return f"{risk}, but history does not show that drivers obey, so a message would save no vehicle-hours."
    if roadway.relief not in situation.allowed and (congested or focus.gain_hours > WORTHWHILE_HOURS):
        return f"{risk}, but it is not safe to send drivers to {roadway.other.label} just now."
    if any(focus.plan[1:]):
        return f"{risk}. Diverting is planned from about {after(focus.plan.index(True, 1))}, to save {hours}."
    return f"{risk}, but diverting now would cost more vehicle-hours than it saves."
