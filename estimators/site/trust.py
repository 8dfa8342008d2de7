"""How far a roadway's model has earned the sign, from its record on days that it was not fitted on.

The record is of warnings: the times when the roadway was not jammed and the planner wanted to relieve it. A warning
comes true if a jam follows. Where none did and the sign was lit, the sign may have prevented it. The warning is then
credited with the chance that the diverted vehicles would have tipped the roadway over, given the flow that really
came. A model that expects a jam even from that flow, which passed freely, gets no credit.
"""

import math
from enum import StrEnum
from typing import NamedTuple, Self

from pydantic import Field

from estimators.domain.vocabulary import DAY, MINUTE, Instant
from estimators.support.documents import Frozen

WARNING_HORIZON = 90 * MINUTE
"""A jam later than this does not bear out a warning."""
CHANCE_LEVELS = (0.35, 0.6, 0.8)
"""A stance lets through the warnings at or above one of these chances. None is given below the first."""
NEEDED_HIT_RATES = (0.5, 0.65, 0.75)
"""The hit rate needed at each level. A model must be right more often than wrong, and one that is not must do
better."""
EPISODE_WARNINGS = 4
"""Warnings come in runs of about this many, and a run is one piece of evidence."""
MARGIN_DEVIATIONS = 1.28
"""A hit rate must be short by this many standard errors, which chance does one time in ten. At a roadway that the
model does describe, only reacting gives up a third of what the sign can save."""
RECORD_DAYS = 42
"""A fit takes over earlier fits' record this far back, since one fortnight holds few jams."""
LEAST_WARNINGS = 4 * EPISODE_WARNINGS
"""Fewer neither condemn a model nor redeem it: at even odds, three episodes all fail one time in eight."""


class Stance(StrEnum):
    PLANS = "plans"
    """The planner decides."""
    WARNS = "warns"
    """The sign reacts to jams, and comes on ahead of one only when the model is sure."""
    REACTS = "reacts"


class Ground(StrEnum):
    """Why a roadway has its stance."""

    NO_MODEL = "no_model"
    NO_CAPACITY = "no_capacity"
    CHAIN_ALONE = "chain_alone"
    CONFIGURED = "configured_capacity"
    SHORT_HISTORY = "short_history"
    UNTESTED = "untested"
    RECORD = "record"


class Trust(NamedTuple):
    stance: Stance
    ground: Ground
    least_chance: float = CHANCE_LEVELS[0]
    """The least chance of a jam at which a message starts ahead of it."""
    hit_rate: float | None = None
    """The share that came true of the warnings that the stance lets through or, if it lets none through, of all."""
    days: float = 0
    """How many days of unseen readings it rests on."""
    warnings: int = 0
    """How many warnings the hit rate rests on."""


class JamWarning(NamedTuple):
    time: Instant
    chance: float
    came_true: float


class Tally(NamedTuple):
    warnings: int
    hit_rate: float

    @property
    def margin(self) -> float:
        return MARGIN_DEVIATIONS * 0.5 * math.sqrt(EPISODE_WARNINGS / self.warnings)


class Score(Frozen):
    """One roadway's record on unseen days."""

    since: Instant
    """The start of the days that this fit itself was tested on."""
    days: float
    warnings: tuple[JamWarning, ...]
    flow_error: float
    """The mean absolute error of the forecast an hour ahead, over the mean flow."""
    speed_error: float
    """The median relative error of the free branch's speed at busy flows."""
    earlier_days: float = 0
    """The length of the record that it took over from earlier fits."""
    earlier_errors: dict[str, float] = Field(default_factory=dict)
    """The least of each of `errors` in the fits whose record it took over."""

    @property
    def errors(self) -> dict[str, float]:
        return {"flow": self.flow_error, "speed": self.speed_error}

    @property
    def least_errors(self) -> dict[str, float]:
        """An earlier error of 0 only means that there was nothing to measure."""
        return {name: min(error, self.earlier_errors.get(name) or error) for name, error in self.errors.items()}

    def tally(self, least_chance: float) -> Tally:
        outcomes = [warning.came_true for warning in self.warnings if warning.chance >= least_chance]
        return Tally(len(outcomes), sum(outcomes) / len(outcomes) if outcomes else 0)

    def extended(self, later: Self) -> Self:
        """The errors stay those that the fit was accepted on."""
        return self.model_copy(update={"days": self.days + later.days, "warnings": self.warnings + later.warnings})

    def after(self, earlier: Self, not_before: Instant) -> Self:
        """With what an earlier fit's record holds of the days before this one's."""
        start = max(not_before, self.since - int((RECORD_DAYS - self.days) * DAY))
        first, last = earlier.since - earlier.earlier_days * DAY, earlier.since + earlier.days * DAY
        days = max(min(last, self.since) - max(first, start), 0) / DAY
        kept = tuple(warning for warning in earlier.warnings if start <= warning.time < self.since)
        # Errors on a road that has since changed are no standard for later fits.
        errors = earlier.least_errors if earlier.since >= not_before else {}
        taken_over = {"earlier_days": days, "warnings": kept + self.warnings, "earlier_errors": errors}
        return self.model_copy(update=taken_over)


def earned_trust(score: Score | None) -> Trust:
    """For a roadway whose capacity is known."""
    days = score.days + score.earlier_days if score else 0
    if score is None or not score.warnings:
        return Trust(Stance.PLANS, Ground.UNTESTED, days=days)
    every = score.tally(CHANCE_LEVELS[0])
    if every.warnings < LEAST_WARNINGS or every.hit_rate + every.margin >= NEEDED_HIT_RATES[0]:
        return Trust(Stance.PLANS, Ground.RECORD, CHANCE_LEVELS[0], every.hit_rate, days, every.warnings)
    for level, needed in zip(CHANCE_LEVELS[1:], NEEDED_HIT_RATES[1:], strict=True):
        if (sure := score.tally(level)).warnings >= LEAST_WARNINGS and sure.hit_rate >= needed:
            return Trust(Stance.WARNS, Ground.RECORD, level, sure.hit_rate, days, sure.warnings)
    return Trust(Stance.REACTS, Ground.RECORD, hit_rate=every.hit_rate, days=days, warnings=every.warnings)
