"""curbwise in `auto` over a recorded or simulated history: the real step and guards, with no journal or broker."""

from controller.core.orders import Mode, Orders, Override
from controller.core.state import Decision, Inputs, Rules, State
from controller.core.step import step
from estimators.domain.history import History
from estimators.domain.vocabulary import INTERVAL, MINUTE, Instant
from simulators.trial.record import Showing


class Autopilot:
    """Serves one run, from its start."""

    def __init__(self, rules: Rules, overrides: tuple[Override, ...] = ()) -> None:
        self._rules, self._state, self._orders = rules, State(), Orders(Mode.AUTO, overrides)
        self.decisions: list[Decision] = []

    def __call__(self, history: History) -> Showing:
        """As a simulated world's sign policy."""
        decision = self.decide(history, history.now)
        return Showing(decision.message, (0, min(decision.expires - history.now, INTERVAL) / MINUTE))

    def decide(self, history: History, now: Instant) -> Decision:
        """It sees only the history before `now`, at which a step has just closed."""
        inputs = Inputs(self._orders, history.last(self._rules.lookback, now))
        self._state, decision = step(self._state, inputs, now, self._rules)
        assert decision, "a closed step always gives a decision"
        self.decisions.append(decision)
        return decision
