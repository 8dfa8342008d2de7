"""The limits on automation. They hold whatever a policy proposes, and do not bind an operator."""

import math
from dataclasses import replace

import numpy as np

from controller.core import closures, reasons
from controller.core.orders import Mode
from controller.core.policy import Proposal, Situation
from controller.core.reasons import Objection, Reason, Unusable
from controller.core.state import LIFETIME, Advice, Inputs, Rules, State
from estimators.detectors import doubts
from estimators.detectors.congestion import Curves
from estimators.detectors.faults import Fault, find_faults
from estimators.detectors.stuck import may_be_stuck
from estimators.domain.closures import empties, first, is_cut, touched
from estimators.domain.history import History
from estimators.domain.steps import Steps
from estimators.domain.vocabulary import DIVERSIONS, INTERVAL, MINUTE, ROADWAYS, Instant, Message, Roadway
from estimators.support.arrays import Floats, Ints

REVERSAL_PAUSE = 10 * MINUTE
"""Dark time between opposite messages."""
REST = 3 * MINUTE
"""Dark time before the same message comes back, so that the sign cannot flicker at a short step."""
EPISODE_BREAK = 14 * MINUTE
"""A message that comes back within this is the same episode, and needs no new approval."""
LONGEST_SILENCE = 3 * MINUTE
"""At a short step, a message stays up while readings are missing for this long, or for one step if that is longer."""

CRAWL_SHARE = 0.6
"""Of critical speed. Too few vehicles to call a jam, moving this slowly, is what a blockage looks like."""


class _NoPolicy:
    lookback = INTERVAL

    def propose(self, situation: Situation) -> Proposal:
        raise NotImplementedError("the guards go dark before they ask")


NO_POLICY = _NoPolicy()
"""Stands in for a policy that failed."""


def advise(state: State, inputs: Inputs, recent: History, now: Instant, rules: Rules) -> Advice:
    """The policy's proposal for the interval that follows `recent`, within the guards."""
    time, now = recent.end, max(now, recent.end)
    if rules.curves is None:
        return Advice(time, Message.NONE, time, reasons.SpeedsUnknown(), failsafe=True)
    if rules.policy is NO_POLICY:
        return Advice(time, Message.NONE, time, reasons.PolicyFailed(), failsafe=True)

    as_sent, faults = recent, find_faults(recent, rules.curves)
    recent = _with_closed_as_empty(recent.without(faults != Fault.NONE) if faults.any() else recent)
    steps, flows = recent.steps, recent.flow[-1].tolist()
    speeds = [steps.present_speed(r) for r in (0, 1)]
    departures, arrivals = (float(curve.critical_ratio(flows[r], speeds[r])) for r, curve in enumerate(rules.curves))
    shown_ratios = _rounded(departures), _rounded(arrivals)
    latest_faults = [
        present_fault(faults, steps, r) or (Fault.SILENT if _is_silent(steps, r) else Fault.NONE) for r in (0, 1)
    ]
    if unusable := _unusable_detectors(recent, latest_faults, inputs):
        return Advice(time, Message.NONE, time, unusable, shown_ratios, failsafe=True)

    before = state.advice if state.advice and time < state.advice.time + LIFETIME else None
    wanted, since = (before.message, before.since) if before else (Message.NONE, time)
    lit_since = _lit_since(wanted, since, state, inputs.orders.mode)
    held = 0 if lit_since is None else max(0, lit_since + rules.min_lit_seconds - time)
    objections = {
        message: _calendars_objection(message, message is not wanted, recent, rules.curves, now, rules)
        or _objection(message, state, recent, rules.curves, (departures, arrivals), speeds)
        or _doubt(message, as_sent, rules.curves, (departures, arrivals), speeds)
        or (None if message is wanted else _objection_to_starting(message, state, recent, rules.curves))
        for message in DIVERSIONS
    }
    allowed = tuple(message for message in DIVERSIONS if not objections[message])
    full = [float(curve.full_ratio(flows[r], speeds[r])) for r, curve in enumerate(rules.curves)]
    situation = Situation(recent, (departures, arrivals), (full[0], full[1]), wanted, held, allowed)
    capacities = [curve.capacity for curve in rules.curves]
    proposal = closures.away_from_closure(rules.policy.propose(situation), situation, capacities, now)
    message, reason = _bound(proposal, wanted if held else Message.NONE, objections, rules)
    if message is not wanted:
        resumes = message in state.episodes and time < state.last_lit.get(message, 0) + EPISODE_BREAK
        since = state.episodes[message] if resumes and steps.seconds < INTERVAL else time
    return Advice(time, message, since, reason, shown_ratios, False, proposal.outlook)


def reverses(message: Message, state: State, now: Instant) -> bool:
    """Whether the opposite message was up too recently."""
    return message.lit and now < state.last_lit.get(message.receiving.relief, 0) + REVERSAL_PAUSE


def steps_of_silence(step: int) -> int:
    """How many lost readings in a row mean that a detector is silent."""
    return 1 if step == INTERVAL else max(LONGEST_SILENCE // step, 1) + 1


def present_fault(faults: Ints, steps: Steps, r: int) -> Fault:
    """The last of `find_faults`. A detector whose steps are too few for a reading is not silent if they still come."""
    fault = Fault(faults[-1, r])
    return Fault.PATCHY if fault is Fault.SILENT and not _is_silent(steps, r) else fault


def _lit_since(wanted: Message, since: Instant, state: State, mode: Mode) -> Instant | None:
    """The minimum time counts only what drivers saw. Shadow mode shows nothing, and counts what auto would have."""
    if mode is Mode.SHADOW:
        return since if wanted.lit else None
    return max(since, state.lit_since[wanted]) if wanted in state.lit_since else None


def _bound(
    proposal: Proposal, held: Message, objections: dict[Message, Objection | None], rules: Rules
) -> tuple[Message, Reason]:
    """`held` is the message that its minimum time keeps lit, if any."""
    message, reason = proposal.message, proposal.reason
    if held.lit and message is not held:
        message, reason = held, reasons.MinimumTime(rules.min_lit_seconds)
    if objection := objections.get(message):
        return Message.NONE, objection
    # Where the calendar or a doubt is why a policy held back, its reason should say so.
    if isinstance(reason, reasons.UnsafeToDivert | reasons.CongestedWithoutRoom):
        sending = reason.risk.roadway if isinstance(reason, reasons.UnsafeToDivert) else reason.roadway
        telling = reasons.Forbidden | reasons.ReceivingCut | reasons.JamInDoubt | reasons.ReceivingTooFast
        if isinstance(objection := objections[sending.relief], telling):
            return message, objection
    return message, reason


def _with_closed_as_empty(recent: History) -> History:
    """A closed roadway's detector may be switched off, or count nothing. Either way no vehicle passed."""

    def filled(flow: Floats, seconds: int) -> Floats:
        return np.where(touched(recent.events, empties, recent.start, seconds, len(flow)) & np.isnan(flow), 0, flow)

    if not any(map(empties, recent.events)):
        return recent
    fine = recent.fine and replace(recent.fine, flow=filled(recent.fine.flow, recent.fine.seconds))
    return replace(recent, flow=filled(recent.flow, INTERVAL), fine=fine)


def _calendars_objection(
    message: Message, starting: bool, recent: History, curves: Curves, now: Instant, rules: Rules
) -> Objection | None:
    if not recent.events:
        return None
    receiving, lasting = message.receiving, starting * closures.least_run(rules)
    if against := closures.objection(message, recent.events, now, lasting):
        return against
    # It has only just reopened, and neither it nor its detector has been seen to work.
    if first(recent.events, empties, receiving, recent.end - INTERVAL, now) and not recent.flow[-1, receiving.column]:
        return reasons.ReceivingEmpty(receiving)
    return closures.objection_to_cut(message, recent, curves[receiving.column], now, lasting, starting)


def _unusable_detectors(recent: History, faults: list[Fault], inputs: Inputs) -> reasons.DetectorsUnusable | None:
    troubles: list[tuple[Roadway, Fault | Unusable]] = []
    for roadway, fault in zip(ROADWAYS, faults, strict=True):
        if roadway in inputs.orders.out_of_service:
            troubles.append((roadway, Unusable.OUT_OF_SERVICE))
        elif roadway in inputs.may_be_one_lane:
            troubles.append((roadway, Unusable.MAY_BE_ONE_LANE))
        elif fault:
            troubles.append((roadway, fault))
        elif recent.flow[-1, roadway.column] > 0 and math.isnan(recent.speed[-1, roadway.column]):
            troubles.append((roadway, Unusable.NO_SPEED))
    return reasons.DetectorsUnusable(tuple(troubles)) if troubles else None


def _objection(
    message: Message, state: State, recent: History, curves: Curves, ratios: tuple[float, float], speeds: list[float]
) -> Objection | None:
    """Why this message may not be shown now."""
    receiving = message.receiving
    ratio = ratios[receiving.column]
    if math.isnan(ratio) and recent.hour_of_day[-1] not in curves[receiving.column].empty_hours:
        return reasons.ReceivingEmpty(receiving)
    if ratio < 1:
        return reasons.ReceivingCongested(receiving, ratio)
    if speeds[receiving.column] < CRAWL_SHARE * curves[receiving.column].critical_speed:
        return reasons.ReceivingCrawling(receiving)
    if recent.steps.has_stopped_dead(receiving.column):
        return reasons.ReceivingEmpty(receiving)
    if reverses(message, state, recent.end):
        return reasons.ReversalPause(receiving)
    return None


def _doubt(
    message: Message, as_sent: History, curves: Curves, ratios: tuple[float, float], speeds: list[float]
) -> Objection | None:
    """Objects if the sending roadway's jam, or the receiving one's room, may be a fault that is not yet named."""
    r = message.sending.column
    flow, speed = as_sent.flow[:, r], as_sent.speed[:, r]
    # The calendar explains slow traffic through works.
    if ratios[r] < 1 and not first(as_sent.events, is_cut, message.sending, as_sent.end - INTERVAL, as_sent.end):
        stuck = doubts.jam_may_be_stuck(flow, speed, as_sent.speed_unit, curves[r])
        if stuck or doubts.jam_may_be_unit(flow, speed, speeds[r], curves[r]):
            return reasons.JamInDoubt(message.receiving, stuck)
    r = message.receiving.column
    flow, speed = as_sent.flow[:, r], as_sent.speed[:, r]
    if doubts.room_may_be_unit(flow, speed, speeds[r], curves[r]):
        return reasons.ReceivingTooFast(message.receiving)
    return reasons.ReceivingUnchanged(message.receiving) if doubts.room_may_be_stuck(flow, speed, curves[r]) else None


def _objection_to_starting(message: Message, state: State, recent: History, curves: Curves) -> Objection | None:
    receiving, steps = message.receiving.column, recent.steps
    if may_be_stuck(recent.speed[:, receiving], curves[receiving]):
        return reasons.ReceivingUnchanged(message.receiving)
    # The rest can only arise at a step shorter than 15 minutes.
    if np.isnan(steps.flow[-1]).any():
        return reasons.AwaitingReading(message.receiving)
    went_dark = state.last_lit.get(message, 0)
    return (
        reasons.Resting(message.receiving)
        if went_dark < steps.end < went_dark + REST and steps.seconds < INTERVAL
        else None
    )


def _is_silent(steps: Steps, r: int) -> bool:
    return bool(np.isnan(steps.flow[-steps_of_silence(steps.seconds) :, r]).all())


def _rounded(ratio: float) -> float | None:
    # Rounded down, so that a congested roadway never reads 1.0.
    return None if math.isnan(ratio) else math.floor(ratio * 1000) / 1000
