"""What the calendar asks of automation, whatever its policy. Each function takes the events that are known now."""

import math
from dataclasses import replace

from controller.core import reasons
from controller.core.orders import Mode
from controller.core.policies.reactive import ReactiveRule
from controller.core.policy import Outlook, Proposal, Situation
from controller.core.state import Decision, Rules, Source, State
from estimators.detectors.congestion import SpeedFlowCurve
from estimators.domain import closures
from estimators.domain.events import Event, Events
from estimators.domain.history import History
from estimators.domain.vocabulary import INTERVAL, MINUTE, ROADWAYS, Instant, Message

DIVERTED_SHARE = 0.1
"""Of the sending roadway's drivers: about the most that a sign moves."""
BIG_CUT = 0.5
LIGHT_LOAD = 0.5
"""The share of what a big cut leaves that may be used. The cut's size is only an estimate, so this is a margin."""
STILL_IN_USE = 0.15
"""Of capacity. More vehicles than this on a closed roadway are not works traffic: it is open after all."""


def objection(message: Message, events: Events, now: Instant, lasting: int) -> reasons.Objection | None:
    """Objects if the receiving roadway is closed or the message barred, now or within `lasting` seconds."""
    event = closures.first(events, closures.forbids, message.receiving, now, now + max(lasting, 1))
    if event is None:
        return None
    kind = reasons.ReceivingClosed if closures.is_closure(event) else reasons.MessageBarred
    return kind(message.receiving, event.name, event.start if event.start > now else None)


def least_run(rules: Rules) -> int:
    """The seconds for which a new message must be free to stay lit, less a minute for its readings to arrive."""
    return max(rules.min_lit_seconds, rules.step_seconds) - MINUTE + 1


def objection_to_cut(
    message: Message, recent: History, curve: SpeedFlowCurve, now: Instant, lasting: int, starting: bool
) -> reasons.Objection | None:
    """Objects if the receiving roadway's flow would not fit a capacity cut. Its speed cannot show that in advance."""
    receiving, until = message.receiving, now + max(lasting, 1)
    unusual = recent.events.still_unusual(now)
    cut = closures.first(unusual, closures.is_cut, receiving, now, until)
    if cut is None or closures.closure_at(recent.events, message.sending, now):  # they have nowhere else to go
        return None
    share, flows = closures.least_capacity(unusual, receiving, now, until), recent.flow[-1]
    load = flows[receiving.column] + starting * DIVERTED_SHARE * flows[message.sending.column]
    room = share * curve.capacity * (LIGHT_LOAD if share <= BIG_CUT else 1)
    return reasons.ReceivingCut(receiving, cut.name, share) if load > room else None


def away_from_closure(proposal: Proposal, situation: Situation, capacities: list[float], now: Instant) -> Proposal:
    """Drivers who are bound for a closed roadway are sent to the other, if that has room."""
    recent = situation.recent
    for roadway in ROADWAYS:
        closure = closures.closure_at(recent.events, roadway, now)
        if closure is None or _is_in_use(closure, recent, capacities[roadway.column]):
            continue
        message, ratio = roadway.relief, situation.ratios[roadway.other.column]
        has_room = math.isnan(ratio) or ratio >= ReactiveRule.room_ratio
        if message in situation.allowed and (has_room or message in (situation.wanted, proposal.message)):
            outlook = _planned_around(proposal.outlook, recent, closure.start)
            return Proposal(message, reasons.SendingClosed(roadway, closure.name), outlook)
        return Proposal(Message.NONE, reasons.ClosedWithoutRoom(roadway, closure.name), proposal.outlook)
    return replace(proposal, outlook=_planned_around(proposal.outlook, recent, now + 1))


def _planned_around(outlook: Outlook | None, recent: History, since: Instant) -> Outlook | None:
    """A policy's plan knows nothing of that rule, so it is put in for each closure that begins from `since` on."""
    if outlook is None or not recent.events:
        return outlook
    plan = list(outlook.plan)
    for step in range(1, len(plan)):
        time = recent.end + step * INTERVAL
        for roadway in ROADWAYS:
            closure = closures.closure_at(recent.events, roadway, time)
            if closure and closure.start >= since and not objection(roadway.relief, recent.events, time, 1):
                plan[step] = roadway.relief
    return replace(outlook, plan=tuple(plan))


def bound(decision: Decision, state: State, mode: Mode, events: Events, now: Instant, rules: Rules) -> Decision:
    """Darkens an automatic message that the calendar forbids, or has it expire in time. Approval does not lift this."""
    message = decision.proposed or decision.message
    if decision.source is not Source.AUTO or not message.lit:
        return decision
    # Shadow mode shows nothing, so its messages start with their advice.
    starting = message not in state.lit_since and mode is not Mode.SHADOW
    if against := objection(message, events, max(now, decision.time), starting * least_run(rules)):
        return replace(decision, message=Message.NONE, proposed=None, operator=None, reason=against)
    ahead = closures.first(events, closures.forbids, message.receiving, max(now, decision.time), decision.expires)
    return replace(decision, expires=ahead.start) if ahead else decision


def closed_to(message: Message, events: Events, start: Instant, end: Instant) -> Event | None:
    """The first closure that this message would send drivers into. It does not bind an operator, who is told of it."""
    return closures.first(events, closures.is_closure, message.receiving, start, end) if message.lit else None


def _is_in_use(closure: Event, recent: History, capacity: float) -> bool:
    return closure.start <= recent.end - INTERVAL and recent.flow[-1, closure.roadway.column] > STILL_IN_USE * capacity
