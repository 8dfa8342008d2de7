"""What `auto` would have decided over stored history. It keeps time as `run --clock readings` does."""

from collections.abc import Iterator

import numpy as np

from controller.core.orders import Mode, Orders
from controller.core.state import Decision, Inputs, Rules, State
from controller.core.step import step
from controller.core.timekeeping import closed_by_reading
from controller.journal import history as journal_history
from controller.journal.database import Journal
from estimators.errors import InputError
from estimators.history import History
from estimators.local_time import date_and_time
from estimators.vocabulary import INTERVAL, Instant


def load_period(journal: Journal, rules: Rules, start: Instant, end: Instant) -> tuple[History, Instant]:
    """The stored part of a period with the lookback before it, and where the period starts in that."""
    first, last = journal_history.stored_period(journal)
    start, end = max(first, -(-start // INTERVAL) * INTERVAL), min(last, end // INTERVAL * INTERVAL)
    if start >= end:
        raise InputError(
            "No readings lie in that period. They run from "
            f"{date_and_time(first, journal.zone)} to {date_and_time(last, journal.zone)}."
        )
    return journal_history.load(journal, start - rules.lookback, end), start


def replay(history: History, rules: Rules, start: Instant) -> Iterator[Decision]:
    """A decision for each interval from `start` on. Each sees only the history before it."""
    reported = np.isfinite(history.flow).sum(axis=1)
    rows = np.flatnonzero((reported > 0) & (history.times >= start))
    state, orders, closed_until = State(), Orders(Mode.AUTO), None
    for row in rows.tolist():
        time = history.start + row * INTERVAL
        for end in closed_by_reading(closed_until or time, time, complete=reported[row] == 2):
            state, decision = step(state, Inputs(orders, history.between(end - rules.lookback, end)), end, rules)
            assert decision, "a closed interval always gives a decision"
            yield decision
        closed_until = time + INTERVAL if reported[row] == 2 else time
