"""curbwise as the sign policy of a simulated world: the real step and guards, with no journal or broker."""

from dataclasses import replace

import numpy as np

from controller.core.orders import Mode, Orders
from controller.core.state import Decision, Inputs, Rules, State
from controller.core.step import step
from estimators.history import History
from estimators.vocabulary import INTERVAL
from simulators.trial import Showing


class Autopilot:
    """Serves one trial, from its start."""

    def __init__(self, rules: Rules) -> None:
        self._rules, self._state = rules, State()
        self.decisions: list[Decision] = []

    def __call__(self, history: History) -> Showing:
        inputs = Inputs(Orders(Mode.AUTO), _last(history, self._rules.lookback))
        self._state, decision = step(self._state, inputs, history.end, self._rules)
        assert decision, "a closed interval always gives a decision"
        self.decisions.append(decision)
        return Showing(decision.message)


def _last(history: History, seconds: int) -> History:
    """As the journal would give it: the time before the first reading is there, as missing readings."""
    recent = history.between(history.end - seconds, history.end)
    missing = seconds // INTERVAL - len(recent)
    before = ((missing, 0), (0, 0))
    return replace(
        recent,
        start=recent.start - missing * INTERVAL,
        flow=np.pad(recent.flow, before, constant_values=np.nan),
        speed=np.pad(recent.speed, before, constant_values=np.nan),
        lit=np.pad(recent.lit, before),
    )
