"""The one step that the service, replay and the simulators all take."""

from dataclasses import replace

from controller.core import closures, guards, precedence
from controller.core.state import LIFETIME, Decision, Inputs, Rules, State
from estimators.domain.vocabulary import MINUTE, Instant

RENEWAL_MARGIN = MINUTE


def step(state: State, inputs: Inputs, now: Instant, rules: Rules) -> tuple[State, Decision | None]:
    """The next state, and the decision to publish.

    An interval that closes, or whose readings change, always gives a decision. Between intervals, call it whenever
    orders or the calendar change or time passes: the decision is None for as long as the last one stands.
    """
    last = state.decision
    last_lit = {message: time for message, time in state.last_lit.items() if time <= now + LIFETIME}
    if last and (up := last.proposed or last.message).lit:
        last_lit[up] = min(now, last.expires)
    state = replace(state, last_lit=last_lit)
    events = inputs.events_known_at(now)
    if inputs.recent is not None:
        before = state if inputs.for_calendar else _before_deciding(state, inputs.recent.end)
        advice = guards.advise(before, inputs, replace(inputs.recent, events=events), now, rules)
        state = replace(state, advice=replace(advice, delay=inputs.delay))
        if advice.message.lit:
            state = replace(state, episodes=state.episodes | {advice.message: advice.since})
    decision = closures.bound(precedence.decide(state, inputs, now), state, inputs.orders.mode, events, now, rules)
    if (inputs.recent is None or inputs.for_calendar) and last and _stands(last, decision, now):
        return state, None
    if not inputs.stopping:  # a restart takes the message up again
        lit_since = {decision.message: state.lit_since.get(decision.message, decision.time)}
        state = replace(state, lit_since=lit_since if decision.message.lit else {})
    return replace(state, decision=decision), decision


def _before_deciding(state: State, end: Instant) -> State:
    """Forgets a message that began with this very interval, so that corrected readings can take it down at once."""
    began_here = state.advice and state.advice.time == state.advice.since == end
    return replace(state, advice=None, lit_since={}) if began_here else state


def _stands(last: Decision, new: Decision, now: Instant) -> bool:
    """Whether the last decision says the same as the new one, and its expiry needs no change."""
    same = replace(new, time=last.time, expires=last.expires, ratios=last.ratios) == last
    running_out = last.expires - now <= RENEWAL_MARGIN and new.expires > last.expires
    cut_short = new.message.lit and new.expires < last.expires
    return same and not (running_out or cut_short) and last.expires <= now + LIFETIME
