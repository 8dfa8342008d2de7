"""The limits on automation. They hold whatever a policy proposes, and do not bind an operator."""

import math

from controller.core.policy import Proposal, Situation
from controller.core.state import LIFETIME, Advice, Inputs, Rules, State
from estimators.congestion import Curves
from estimators.detectors import Fault, find_faults
from estimators.history import History
from estimators.vocabulary import DIVERSIONS, INTERVAL, MINUTE, ROADWAYS, Instant, Message

REVERSAL_PAUSE = 10 * MINUTE
"""Dark time between opposite messages. Automation decides every 15 minutes, so it waits one interval."""

WAITING = (
    "Recording only: this site's critical speeds are not known yet. It is waiting for a week of readings "
    "from both roadways, a `curbwise fit` on imported history, or speeds in the configuration."
)


class _NoPolicy:
    lookback = INTERVAL

    def propose(self, situation: Situation) -> Proposal:
        raise NotImplementedError("the guards go dark before they ask")


NO_POLICY = _NoPolicy()
"""Stands in for a policy that failed."""


def advise(state: State, inputs: Inputs, recent: History, rules: Rules) -> Advice:
    """The policy's proposal for the interval that follows `recent`, within the guards."""
    time = recent.end
    if rules.curves is None:
        return Advice(time, Message.NONE, time, WAITING, failsafe=True)
    if rules.policy is NO_POLICY:
        return Advice(time, Message.NONE, time, "Dark for safety: no decision could be worked out.", failsafe=True)

    faults = find_faults(recent, rules.curves)
    recent = recent.without(faults != Fault.NONE)
    departures, arrivals = (
        float(curve.critical_ratio(recent.flow[-1, r], recent.speed[-1, r])) for r, curve in enumerate(rules.curves)
    )
    shown_ratios = _rounded(departures), _rounded(arrivals)
    if blind := _blindness(recent, [Fault(fault) for fault in faults[-1]], inputs):
        return Advice(time, Message.NONE, time, blind, shown_ratios, failsafe=True)

    before = state.advice if state.advice and time < state.advice.time + LIFETIME else None
    wanted, since = (before.message, before.since) if before else (Message.NONE, time)
    held = max(0, -((time - since - rules.min_lit_seconds) // INTERVAL)) if wanted.lit else 0
    objections = {m: _objection(m, state, recent, rules.curves, (departures, arrivals)) for m in DIVERSIONS}
    allowed = tuple(message for message in DIVERSIONS if not objections[message])
    proposal = rules.policy.propose(Situation(recent, (departures, arrivals), wanted, held, allowed))
    message, reason = _bound(proposal, wanted if held else Message.NONE, objections, rules)
    return Advice(time, message, since if message is wanted else time, reason, shown_ratios, False, proposal.outlook)


def reverses(message: Message, state: State, now: Instant) -> bool:
    """Whether the opposite message was up too recently."""
    return message.lit and now < state.last_lit.get(message.receiving.relief, 0) + REVERSAL_PAUSE


def _bound(proposal: Proposal, held: Message, objections: dict[Message, str], rules: Rules) -> tuple[Message, str]:
    if held.lit and proposal.message is not held:
        if objections[held]:
            return Message.NONE, objections[held]
        minutes = rules.min_lit_seconds // MINUTE
        return held, f"Kept lit for its minimum of {minutes} minutes, so that the sign does not flicker."
    if proposal.message.lit and objections[proposal.message]:
        return Message.NONE, objections[proposal.message]
    return proposal.message, proposal.reason


def _blindness(recent: History, faults: list[Fault], inputs: Inputs) -> str:
    """Why the last interval cannot be trusted, or nothing."""
    causes = []
    for roadway, fault in zip(ROADWAYS, faults, strict=True):
        if roadway in inputs.orders.out_of_service:
            causes.append(f"the {roadway.label} detector is out of service")
        elif fault:
            causes.append(f"the {roadway.label} detector {fault.phrase}")
        elif recent.flow[-1, roadway.column] > 0 and math.isnan(recent.speed[-1, roadway.column]):
            causes.append(f"the {roadway.label} detector counted vehicles but sent no speed")
    return f"Dark for safety: {' and '.join(causes)}." if causes else ""


def _objection(message: Message, state: State, recent: History, curves: Curves, ratios: tuple[float, float]) -> str:
    """Why this message may not be shown now, or nothing."""
    receiving = message.receiving
    ratio = ratios[receiving.column]
    if math.isnan(ratio):
        return f"No vehicle passed on {receiving.label}, which may be closed, so nobody is sent there."
    if ratio < 1:
        return f"{receiving.label} is congested (critical ratio {ratio:.2f}), so nobody is sent there."
    # A trickle at a crawl is too little traffic to call a jam, but it is also what a blockage looks like.
    if recent.speed[-1, receiving.column] < 0.6 * curves[receiving.column].critical_speed:
        return f"The few vehicles on {receiving.label} are crawling, so nobody is sent there."
    if reverses(message, state, recent.end):
        return pause_reason(message)
    return ""


def pause_reason(message: Message) -> str:
    return f"{message.sending.label} needs relief, but the sign rests dark before it shows the opposite message."


def _rounded(ratio: float) -> float | None:
    # Rounded down, so that a congested roadway never reads 1.0.
    return None if math.isnan(ratio) else math.floor(ratio * 1000) / 1000
