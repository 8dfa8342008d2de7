"""What the planner makes of one roadway, and what follows from that for the sign."""

import math
from dataclasses import dataclass

from controller.core import reasons
from controller.core.policies.reactive import ReactiveRule
from controller.core.policy import Proposal, Situation
from estimators.domain.vocabulary import INTERVAL, Message, Roadway
from estimators.site.trust import Stance, Trust

HORIZON = 12
"""Intervals that the planner looks ahead."""
WORTHWHILE_HOURS = 0.75
"""A smaller gain from lighting an interval is within the model's error, and only adds time lit."""
UNLIKELY_CHANCE = 0.05
"""A jam that is less likely than this is not worth an operator's attention."""
CRAWL_RATIO, EASING = 0.4, 1.25
"""A roadway this far below its critical speed, and not this much faster than before, is not clearing."""
LEAST_EASING = 0.15
"""Of the speed at which it is full. A crawl's speed jumps by a quarter from noise alone."""


@dataclass(frozen=True)
class Appraisal:
    """One roadway's prospects under a dark sign, and what relieving it would be worth."""

    roadway: Roadway
    jam_chance: float = 0
    """By the end of the interval `jam_by`, when most of the chance within the horizon has come."""
    jam_by: int = HORIZON
    warning_chance: float = 0
    """Of a jam soon enough to bear out a message now."""
    gain_hours: float = -math.inf
    """Of lighting now rather than waiting."""
    saving_hours: float = 0
    """Of the best play over a sign that stays dark."""
    plan: tuple[bool, ...] = (False,) * HORIZON
    """When the sign is lit if demand comes as forecast."""
    entries: tuple[str, str] = ("", "")
    """The names of what the calendar holds against this roadway by then, and against the other."""


@dataclass(frozen=True)
class Terms:
    """What one message must meet."""

    trust: Trust
    obeyed: bool
    least_saving_hours: float

    def is_worth_starting(self, appraisal: Appraisal) -> bool:
        return appraisal.gain_hours > WORTHWHILE_HOURS and appraisal.saving_hours >= self.least_saving_hours


def judge(appraisal: Appraisal, terms: Terms, situation: Situation) -> Proposal | None:
    """What to do for one roadway, or None if there is nothing to say of it. What is measured outranks the model."""
    roadway, trust = appraisal.roadway, terms.trust
    planned = _planned(appraisal, terms, situation) if trust.stance is Stance.PLANS and terms.obeyed else None
    if planned and planned.message.lit:
        return planned
    trusted = trust.stance is Stance.PLANS and terms.obeyed and not _stays_jammed(roadway, situation)
    reaction = None if trusted else ReactiveRule().answer(roadway, situation)
    if reaction and reaction.message.lit:
        return reaction
    sure = trust.stance is Stance.WARNS and appraisal.warning_chance >= trust.least_chance
    if sure and terms.obeyed and terms.is_worth_starting(appraisal) and roadway.relief in situation.allowed:
        chance = appraisal.jam_chance if trust.hit_rate is None else min(appraisal.jam_chance, trust.hit_rate)
        return Proposal(roadway.relief, reasons.JamLikely(_risk(appraisal, situation, chance)))
    if not reaction and not terms.obeyed and trust.stance is Stance.PLANS and appraisal.jam_chance >= UNLIKELY_CHANCE:
        return Proposal(Message.NONE, reasons.MessageIgnored(_risk(appraisal, situation, appraisal.jam_chance)))
    return reaction or planned


def _planned(appraisal: Appraisal, terms: Terms, situation: Situation) -> Proposal | None:
    roadway, risk = appraisal.roadway, _risk(appraisal, situation, appraisal.jam_chance)
    # A short step's gain is noisy, and a message that goes dark must rest, so less will keep it lit than starts it.
    pays = appraisal.gain_hours > WORTHWHILE_HOURS * situation.recent.steps.seconds / INTERVAL
    believable = risk.congested or appraisal.warning_chance >= terms.trust.least_chance
    wanted = pays if situation.wanted is roadway.relief else believable and terms.is_worth_starting(appraisal)
    if wanted and roadway.relief in situation.allowed:
        return Proposal(roadway.relief, reasons.WorthDiverting(risk, appraisal.saving_hours))
    if not risk.congested and appraisal.jam_chance < UNLIKELY_CHANCE:
        return None
    if roadway.relief not in situation.allowed and (risk.congested or wanted):
        return Proposal(Message.NONE, reasons.UnsafeToDivert(risk))
    if appraisal.gain_hours > 0:
        return Proposal(Message.NONE, reasons.TooLittleToGain(risk))
    if any(appraisal.plan[1:]):
        start = situation.recent.end + appraisal.plan.index(True, 1) * INTERVAL
        return Proposal(Message.NONE, reasons.DivertingLater(risk, start, appraisal.saving_hours))
    return Proposal(Message.NONE, reasons.NotWorthDiverting(risk, appraisal.entries[1]))


def _stays_jammed(roadway: Roadway, situation: Situation) -> bool:
    """At a crawl, or full for two intervals, and not speeding up."""
    recent, ratio = situation.recent, situation.full_ratios[roadway.column]
    before, now = recent.speed[-2, roadway.column], recent.steps.present_speed(roadway.column)
    if not ratio < 1:
        return False
    full_speed = now / ratio if ratio else math.inf
    easing = now > EASING * before and now - before > LEAST_EASING * full_speed
    return not easing and bool(ratio < CRAWL_RATIO or before < full_speed)


def _risk(appraisal: Appraisal, situation: Situation, chance: float) -> reasons.JamRisk:
    roadway, by = appraisal.roadway, situation.recent.end + (appraisal.jam_by + 1) * INTERVAL
    return reasons.JamRisk(roadway, situation.ratios[roadway.column] < 1, chance, by, appraisal.entries[0])
