"""Why the sign shows what it does. `controller.explanations` puts each reason into words.

A reason's name is published and stored, so a released one never changes.
"""

from dataclasses import dataclass
from enum import Enum, auto
from typing import ClassVar

from controller.core.severity import Severity
from estimators.detectors.faults import Fault
from estimators.domain.vocabulary import Instant, Roadway


@dataclass(frozen=True)
class Worded:
    """A reason that is already in words: an operator's own, or one that was read back from the journal."""

    name: str
    severity: Severity
    text: str


@dataclass(frozen=True)
class Cause:
    """A reason as facts, which have not been put into words yet."""

    name: ClassVar[str]
    severity: ClassVar[Severity] = Severity.INFO


Reason = Worded | Cause


def operators_reason(text: str) -> Worded:
    return Worded("override", Severity.INFO, text)


# Fail-safes


@dataclass(frozen=True)
class Failsafe(Cause):
    severity = Severity.CRITICAL


class Stopped(Failsafe):
    name = "stopped"


class NoRecentReadings(Failsafe):
    name = "no_recent_readings"


class SpeedsUnknown(Failsafe):
    name = "speeds_unknown"


class PolicyFailed(Failsafe):
    name = "policy_failed"


class Unusable(Enum):
    """Why a detector that has no fault cannot be used."""

    OUT_OF_SERVICE = auto()
    NO_SPEED = auto()
    MAY_BE_ONE_LANE = auto()


@dataclass(frozen=True)
class DetectorsUnusable(Failsafe):
    name = "detector_unusable"
    troubles: tuple[tuple[Roadway, Fault | Unusable], ...]


# What the guards hold against a message


@dataclass(frozen=True)
class Objection(Cause):
    severity = Severity.WARNING
    receiving: Roadway


class ReceivingEmpty(Objection):
    name = "receiving_empty"


@dataclass(frozen=True)
class ReceivingCongested(Objection):
    name = "receiving_congested"
    ratio: float


class ReceivingCrawling(Objection):
    name = "receiving_crawling"


class ReceivingUnchanged(Objection):
    name = "receiving_unchanged"


class ReceivingTooFast(Objection):
    name = "receiving_too_fast"


@dataclass(frozen=True)
class JamInDoubt(Objection):
    name = "jam_in_doubt"
    may_be_stuck: bool
    """Or else its speed may be in another unit."""


class AwaitingReading(Objection):
    name = "awaiting_reading"


class Resting(Objection):
    name = "resting"


class ReversalPause(Objection):
    name = "reversal_pause"


@dataclass(frozen=True)
class Forbidden(Objection):
    entry: str
    start: Instant | None
    """None once it has begun."""


class ReceivingClosed(Forbidden):
    name = "receiving_closed"


class MessageBarred(Forbidden):
    name = "message_barred"


@dataclass(frozen=True)
class ReceivingCut(Objection):
    name = "receiving_cut"
    entry: str
    capacity_share: float


@dataclass(frozen=True)
class MinimumTime(Cause):
    name = "minimum_time"
    seconds: int


# A closed roadway's own drivers


@dataclass(frozen=True)
class Closure(Cause):
    roadway: Roadway
    entry: str


class SendingClosed(Closure):
    name = "sending_closed"


class ClosedWithoutRoom(Closure):
    name = "closed_without_room"
    severity = Severity.WARNING


# The reactive rule


class NoCongestion(Cause):
    name = "no_congestion"


@dataclass(frozen=True)
class Congestion(Cause):
    roadway: Roadway
    ratio: float
    other_ratio: float
    """NaN if no vehicle passed there."""


class CongestedWithRoom(Congestion):
    name = "congested"


class SlowButMoving(Congestion):
    name = "slow_but_moving"


class CongestedWithoutRoom(Congestion):
    name = "no_room"
    severity = Severity.WARNING


# The planner


@dataclass(frozen=True)
class JamUnlikely(Cause):
    name = "jam_unlikely"
    chance_below: float
    before: Instant


@dataclass(frozen=True)
class JamRisk:
    """Under a dark sign."""

    roadway: Roadway
    congested: bool
    """Now."""
    chance: float
    by: Instant
    entry: str = ""
    """The name of a calendar entry that is behind it."""


@dataclass(frozen=True)
class JamAhead(Cause):
    risk: JamRisk


@dataclass(frozen=True)
class WorthDiverting(JamAhead):
    name = "worth_diverting"
    saving_hours: float


@dataclass(frozen=True)
class DivertingLater(JamAhead):
    name = "diverting_later"
    start: Instant
    saving_hours: float


class JamLikely(JamAhead):
    """From a model whose chances hold up, but whose savings are not trusted."""

    name = "jam_likely"


class TooLittleToGain(JamAhead):
    name = "too_little_to_gain"


@dataclass(frozen=True)
class NotWorthDiverting(JamAhead):
    name = "not_worth_diverting"
    receiving_entry: str = ""


class MessageIgnored(JamAhead):
    name = "message_ignored"
    severity = Severity.WARNING


class UnsafeToDivert(JamAhead):
    name = "unsafe_to_divert"
    severity = Severity.WARNING
