"""Each reason as a sentence."""

import math
from collections.abc import Callable
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

from controller.core import reasons
from controller.core.reasons import Cause, JamRisk, Reason, Unusable, Worded
from estimators.domain.local_time import clock_time
from estimators.domain.vocabulary import MINUTE
from estimators.support.words import counted

Kind = TypeVar("Kind", bound=Cause)
_SENTENCES: dict[type[Cause], Callable[[Any, ZoneInfo], str]] = {}
_UNUSABLE = {
    Unusable.OUT_OF_SERVICE: "is out of service",
    Unusable.NO_SPEED: "counted vehicles but sent no speed",
    Unusable.MAY_BE_ONE_LANE: "has sent two counts for one time, which may be single lanes",
}


def sentence(reason: Reason, zone: ZoneInfo) -> str:
    return reason.text if isinstance(reason, Worded) else _SENTENCES[type(reason)](reason, zone)


def worded(reason: Reason, zone: ZoneInfo) -> Worded:
    """As it is stored."""
    return Worded(reason.name, reason.severity, sentence(reason, zone))


def _says(kind: type[Kind], words: Callable[[Kind, ZoneInfo], str]) -> None:
    _SENTENCES[kind] = words


def _detectors(reason: reasons.DetectorsUnusable, _: ZoneInfo) -> str:
    clauses = [
        f"the {roadway.label} detector {_UNUSABLE[trouble] if isinstance(trouble, Unusable) else trouble.phrase}"
        for roadway, trouble in reason.troubles
    ]
    return f"Dark for safety: {' and '.join(clauses)}."


def _congestion(reason: reasons.Congestion) -> str:
    state = "congested" if reason.ratio < 1 else "still recovering"
    return f"{reason.roadway.label} is {state} (critical ratio {reason.ratio:.2f})"


def _room(reason: reasons.CongestedWithRoom, _: ZoneInfo) -> str:
    room = (
        "is empty, as usual at this hour" if math.isnan(reason.other_ratio) else f"has room ({reason.other_ratio:.2f})"
    )
    return f"{_congestion(reason)} and {reason.roadway.other.label} {room}."


def _no_room(reason: reasons.CongestedWithoutRoom, _: ZoneInfo) -> str:
    lack = "shows no traffic" if math.isnan(reason.other_ratio) else f"has no room ({reason.other_ratio:.2f})"
    return f"{_congestion(reason)}, but {reason.roadway.other.label} {lack}."


def _risk(risk: JamRisk, zone: ZoneInfo) -> str:
    # Nothing about traffic is certain, so 0% and 100% are never claimed.
    chance, by = f"{min(max(risk.chance, 0.01), 0.99):.0%}", clock_time(risk.by, zone)
    subject = f'With "{risk.entry}", {risk.roadway.label}' if risk.entry else risk.roadway.label
    if not risk.congested:
        return f"{subject} is {chance} likely to jam by {by}"
    return f"{subject} is congested ({chance} likely to stay jammed until {by})"


def _not_worth(reason: reasons.NotWorthDiverting, zone: ZoneInfo) -> str:
    other, entry = reason.risk.roadway.other, reason.receiving_entry
    given = f'with "{entry}" on {other.label}, ' if entry else ""
    return f"{_risk(reason.risk, zone)}, but {given}diverting now would cost more vehicle-hours than it saves."


def _entry_from(reason: reasons.Forbidden, zone: ZoneInfo) -> str:
    return (f" from {clock_time(reason.start, zone)}" if reason.start else "") + f" ({reason.entry})"


def _hours(hours: float) -> str:
    return f"{hours:,.{0 if hours >= 9.5 else 1}f} vehicle-hours"


_says(reasons.Stopped, lambda r, zone: "Dark because the service has stopped.")
_says(reasons.NoRecentReadings, lambda r, zone: "Dark for safety: there are no recent readings.")
_says(reasons.PolicyFailed, lambda r, zone: "Dark for safety: no decision could be worked out.")
_says(reasons.DetectorsUnusable, _detectors)
_says(
    reasons.SpeedsUnknown,
    lambda r, zone: (
        "Recording only: this site's critical speeds are not known yet. It is waiting for its first night "
        "with readings from both roadways, a `curbwise fit` on imported history, or speeds in the configuration."
    ),
)

_says(
    reasons.ReceivingEmpty,
    lambda r, zone: f"No vehicle passed on {r.receiving.label}, which may be closed, so nobody is sent there.",
)
_says(
    reasons.ReceivingCongested,
    lambda r, zone: f"{r.receiving.label} is congested (critical ratio {r.ratio:.2f}), so nobody is sent there.",
)
_says(
    reasons.ReceivingCrawling,
    lambda r, zone: f"The few vehicles on {r.receiving.label} are crawling, so nobody is sent there.",
)
_says(
    reasons.ReceivingUnchanged,
    lambda r, zone: f"The speed on {r.receiving.label} may be stuck, so nobody is sent there until it changes.",
)
_says(
    reasons.ReceivingTooFast,
    lambda r, zone: f"The speeds on {r.receiving.label} have been too high to be real, so nobody is sent there.",
)
_says(
    reasons.JamInDoubt,
    lambda r, zone: (
        f"{r.receiving.other.label} reads as slow, but its flow is not a jam's, so its speed may be "
        f"{'stuck' if r.may_be_stuck else 'in the wrong unit'}. Look at the roadway, and override if it is jammed."
    ),
)
_says(
    reasons.ReversalPause,
    lambda r, zone: (
        f"{r.receiving.other.label} needs relief, but the sign rests dark before it shows the opposite message."
    ),
)
_says(
    reasons.MinimumTime,
    lambda r, zone: (
        f"Kept lit for its minimum of {counted(r.seconds // MINUTE, 'minute')}, so that the sign does not flicker."
    ),
)

_says(
    reasons.ReceivingClosed,
    lambda r, zone: f"{r.receiving.label} is closed{_entry_from(r, zone)}, so nobody is sent there.",
)
_says(reasons.MessageBarred, lambda r, zone: f"{r.receiving.other.relief.label} is barred{_entry_from(r, zone)}.")
_says(
    reasons.ReceivingCut,
    lambda r, zone: (
        f"{r.receiving.label} is cut to {r.capacity_share:.0%} of its capacity ({r.entry}), which leaves too little "
        "room to send anybody there."
    ),
)
_says(
    reasons.SendingClosed,
    lambda r, zone: f"{r.roadway.label} is closed ({r.entry}), so its drivers are sent to {r.roadway.other.label}.",
)
_says(
    reasons.ClosedWithoutRoom,
    lambda r, zone: (
        f"{r.roadway.label} is closed ({r.entry}), but it is not safe to send drivers to {r.roadway.other.label} "
        "just now."
    ),
)

_says(reasons.NoCongestion, lambda r, zone: "Neither roadway is congested.")
_says(reasons.CongestedWithRoom, _room)
_says(reasons.SlowButMoving, lambda r, zone: f"{_congestion(r)}, but still too fast for the sign to call it full.")
_says(reasons.CongestedWithoutRoom, _no_room)

_says(
    reasons.JamUnlikely,
    lambda r, zone: (
        f"A jam is under {r.chance_below:.0%} likely before {clock_time(r.before, zone)}, so a message "
        "would save no vehicle-hours."
    ),
)
_says(
    reasons.WorthDiverting,
    lambda r, zone: (
        f"{_risk(r.risk, zone)} and {r.risk.roadway.other.label} has room; saves about {_hours(r.saving_hours)}."
    ),
)
_says(
    reasons.DivertingLater,
    lambda r, zone: (
        f"{_risk(r.risk, zone)}. Diverting is planned from about {clock_time(r.start, zone)}, to save "
        f"{_hours(r.saving_hours)}."
    ),
)
_says(reasons.NotWorthDiverting, _not_worth)
_says(
    reasons.MessageIgnored,
    lambda r, zone: (
        f"{_risk(r.risk, zone)}, but history does not show that drivers obey, so the sign waits for the jam itself."
    ),
)
_says(
    reasons.UnsafeToDivert,
    lambda r, zone: (
        f"{_risk(r.risk, zone)}, but it is not safe to send drivers to {r.risk.roadway.other.label} just now."
    ),
)
_says(reasons.JamLikely, lambda r, zone: f"{_risk(r.risk, zone)} and {r.risk.roadway.other.label} has room.")
_says(
    reasons.TooLittleToGain,
    lambda r, zone: f"{_risk(r.risk, zone)}, which is too little so far, in chance or in vehicle-hours, to say FULL.",
)
_says(
    reasons.AwaitingReading,
    lambda r, zone: f"{r.receiving.other.label} needs relief, but no message starts while a reading is missing.",
)
_says(
    reasons.Resting,
    lambda r, zone: f"{r.receiving.other.label} needs relief again, but the sign rests so that it does not flicker.",
)
