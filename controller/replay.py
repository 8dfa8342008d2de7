"""What `auto` would have decided over stored history, and what that would have been worth."""

import multiprocessing
import operator
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from controller.autopilot import Autopilot
from controller.core.orders import Mode, Orders
from controller.core.state import Decision, Inputs, Rules, State
from controller.core.step import step
from controller.core.timekeeping import closed_by_reading
from controller.journal import history as journal_history
from controller.periods import recorded_part
from controller.site import Site
from estimators.arrays import Ints
from estimators.congestion import Curves
from estimators.detectors import sound_history
from estimators.errors import InputError
from estimators.history import History
from estimators.site_model import SiteModel
from estimators.vocabulary import DAY, INTERVAL, ROADWAYS, WEEK, Instant
from simulators import what_if

RUN_IN = DAY // 2
"""A policy has no memory and the guards' is hours long, so this much before a week settles how it starts."""
WORTH_PROCESSES = 6
"""Weeks of work that repay starting other processes."""

Progress = Callable[[Iterable[Any], str, int], Iterable[Any]]


@dataclass(frozen=True)
class Replay:
    history: History
    curves: Curves
    model: SiteModel | None
    decisions: list[Decision]
    what_if: what_if.WhatIf | None
    """None without a queue model, or without sound readings of both roadways."""

    @property
    def fitted_on_period(self) -> bool:
        """Whether the model has seen this period or what followed it, which flatters it."""
        return self.model is not None and self.model.history_end > self.history.start


def replay_site(
    site: Site, start: Instant, end: Instant, progress: Progress = lambda items, *_: items, cores: int = 1
) -> Replay:
    model = site.load_model()
    rules = site.rules(model)
    with site.open_journal() as journal:
        start, end = recorded_part(journal, start, end)
        history = journal_history.load(journal, start - rules.lookback, end)
    period = history.between(start, end)
    if rules.curves is None:
        unknown = [road.label for road, curve in zip(ROADWAYS, site.each_curve(model), strict=True) if not curve]
        remedy = "Import its readings, and run `curbwise fit` again" if model else "Run `curbwise fit` first"
        raise InputError(f"The critical speed of {' and '.join(unknown)} is not known yet. {remedy}.")

    jobs: list[Callable[[], Any]] = []
    ends = _closing_times(period)
    for week in np.split(ends, np.flatnonzero(np.diff((ends - start - 1) // WEEK)) + 1):
        run_in = ends[(ends >= week[0] - RUN_IN) & (ends < week[0])]
        seen = history.between(week[0] - RUN_IN - rules.lookback, week[-1])
        jobs.append(partial(_decide_week, seen, rules, run_in.tolist(), week.tolist()))
    weeks, stretches = len(jobs), what_if.stretches(sound_history(period, rules.curves))
    if model and model.dynamics:
        penalty = site.settings.diversion_penalty_minutes
        setting = what_if.Setting(rules.curves, model.dynamics, model.response, penalty, partial(Autopilot, rules))
        jobs += [partial(what_if.try_signs, setting, *stretch) for stretch in stretches]
    results = list(progress(_run(jobs, cores), "Replaying", len(jobs)))
    worth = what_if.summarise(results[weeks:]) if results[weeks:] else None
    return Replay(period, rules.curves, model, [decision for week in results[:weeks] for decision in week], worth)


def usable_cores() -> int:
    return min(os.cpu_count() or 1, 8)


def decide(history: History, rules: Rules, ends: Iterable[Instant]) -> Iterator[Decision]:
    """A decision at each of these times, which sees only the history before it."""
    state, orders = State(), Orders(Mode.AUTO)
    for end in ends:
        state, decision = step(state, Inputs(orders, history.between(end - rules.lookback, end)), end, rules)
        assert decision, "a closed interval always gives a decision"
        yield decision


def _decide_week(history: History, rules: Rules, run_in: list[Instant], ends: list[Instant]) -> list[Decision]:
    return list(decide(history, rules, run_in + ends))[len(run_in) :]


def _closing_times(history: History) -> Ints:
    """As `run --clock readings` would close the intervals."""
    reported, ends, closed_until = np.isfinite(history.flow).sum(axis=1), [], None
    for row in np.flatnonzero(reported).tolist():
        time, complete = history.start + row * INTERVAL, bool(reported[row] == 2)
        ends += closed_by_reading(closed_until or time, time, complete)
        closed_until = time + INTERVAL * complete
    if not ends:
        raise InputError("That period has no interval in which both roadways reported.")
    return np.array(ends)


def _run(jobs: list[Callable[[], Any]], cores: int) -> Iterator[Any]:
    if cores == 1 or len(jobs) < WORTH_PROCESSES:
        yield from map(operator.call, jobs)
    else:
        with ProcessPoolExecutor(cores, multiprocessing.get_context("spawn")) as pool:
            yield from pool.map(operator.call, jobs)
