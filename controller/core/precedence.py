"""Who wins. The first row of PRECEDENCE that has something to say decides.

Above all of them stands another system's higher-priority message, which the sign itself enforces.
"""

from collections.abc import Callable
from dataclasses import replace

from controller.core import guards, reasons
from controller.core.orders import Mode
from controller.core.state import LIFETIME, Advice, Decision, Inputs, Source, State
from estimators.domain.vocabulary import ROADWAYS, Instant, Message

Claim = Callable[[State, Inputs, Instant], Decision | None]


def _shutdown(state: State, inputs: Inputs, now: Instant) -> Decision | None:
    return _dark(now, reasons.Stopped()) if inputs.stopping else None


def _operator(state: State, inputs: Inputs, now: Instant) -> Decision | None:
    override = inputs.orders.override_at(now)
    if override is None or inputs.orders.mode is Mode.SHADOW:
        return None
    advice = fresh_advice(state, now)
    return Decision(
        time=now,
        expires=min(now + LIFETIME, override.until),
        message=override.message,
        source=Source.OPERATOR,
        reason=reasons.operators_reason(override.reason),
        ratios=advice.ratios if advice else (None, None),
        until=override.until,
        operator=override.operator,
    )


def _failsafe(state: State, inputs: Inputs, now: Instant) -> Decision | None:
    advice = fresh_advice(state, now)
    if advice is None:
        return _dark(now, reasons.NoRecentReadings())
    if advice.failsafe:
        return replace(_as_decision(advice, inputs, now), source=Source.FAILSAFE)
    for roadway in ROADWAYS:
        if roadway in inputs.orders.out_of_service:
            return _dark(now, reasons.DetectorsUnusable(((roadway, reasons.Unusable.OUT_OF_SERVICE),)))
    return None


def _automation(state: State, inputs: Inputs, now: Instant) -> Decision | None:
    advice = fresh_advice(state, now)
    if advice is None:
        return None
    decision = _as_decision(advice, inputs, now)
    # The guards saw no reversal when the advice was made, but an override may have ended since.
    if guards.reverses(advice.message, state, now):
        return replace(decision, message=Message.NONE, reason=reasons.ReversalPause(advice.message.receiving))
    mode, approval = inputs.orders.mode, inputs.orders.approval
    if mode is Mode.AUTO or not advice.message.lit:
        return decision
    if mode is Mode.APPROVE and approval and (approval.message, approval.since) == (advice.message, advice.since):
        return replace(decision, operator=approval.operator)
    return replace(decision, message=Message.NONE, proposed=advice.message)


PRECEDENCE: tuple[Claim, ...] = (_shutdown, _operator, _failsafe, _automation)


def decide(state: State, inputs: Inputs, now: Instant) -> Decision:
    return next(decision for claim in PRECEDENCE if (decision := claim(state, inputs, now)))


def fresh_advice(state: State, now: Instant) -> Advice | None:
    advice = state.advice
    # Advice from well ahead of now means that the clock was set back.
    return advice if advice and -LIFETIME // 2 < now - advice.time < LIFETIME + advice.delay else None


def _as_decision(advice: Advice, inputs: Inputs, now: Instant) -> Decision:
    time = now if inputs.recent is None or inputs.for_calendar else advice.time
    # Advice on late readings outlasts one message, which is then renewed.
    expires = min(advice.time + advice.delay, time, now) + LIFETIME
    return Decision(time, expires, advice.message, Source.AUTO, advice.reason, advice.ratios)


def _dark(now: Instant, reason: reasons.Failsafe) -> Decision:
    return Decision(now, now + LIFETIME, Message.NONE, Source.FAILSAFE, reason)
