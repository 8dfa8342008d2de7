"""What `auto` would have decided over stored history, and what that would have been worth."""

import multiprocessing
import operator
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from controller.core.state import Decision, Rules
from controller.core.timekeeping import closed_by_reading
from controller.storage.journal import history as journal_history
from controller.storage.journal import step_readings
from controller.storage.site import Site
from controller.usecases.autopilot import Autopilot
from controller.usecases.models import each_curve, load_model, site_curves, site_dynamics, site_rules, trial_model
from controller.usecases.periods import recorded_part
from controller.usecases.progress import Progress, unwatched
from estimators.detectors.congestion import Curves
from estimators.detectors.faults import sound_history
from estimators.domain.history import History, SignPeriod
from estimators.domain.vocabulary import INTERVAL, ROADWAYS, WEEK, Instant
from estimators.errors import InputError
from estimators.site.model import SiteModel
from estimators.support.arrays import Floats, Ints
from simulators.replay import what_if
from simulators.replay.delay import had_delay
from simulators.replay.stretches import WARM_UP, Setting

WORTH_PROCESSES = 3 * WEEK // INTERVAL
"""Fewer decisions do not repay starting other processes."""
PARTS = 12
"""A long period is decided in about this many parts, of whole weeks. Each needs a warm-up of its own."""


@dataclass(frozen=True)
class Replay:
    history: History
    curves: Curves
    model: SiteModel | None
    decisions: list[Decision]
    what_if: what_if.WhatIf | None
    """None without a queue model, or without sound readings of both roadways."""
    setting: Setting | None
    step: int = INTERVAL
    is_trial: bool = False
    """Whether the model is that of a trial fit, not the one in use."""

    @cached_property
    def periods(self) -> list[SignPeriod]:
        """Each decision's time on the sign: to the next or its expiry, or a step if none follows in 15 minutes."""
        times = [decision.time for decision in self.decisions]
        return [
            SignPeriod(on, min(off if off - on <= INTERVAL else on + self.step, decision.expires), decision.message)
            for decision, on, off in zip(self.decisions, times, [*times[1:], times[-1] + self.step], strict=True)
        ]

    @property
    def fitted_on_period(self) -> bool:
        """Whether the model has seen this period or what followed it, which flatters it."""
        return self.model is not None and self.model.history_end > self.history.start


def replay_site(site: Site, start: Instant, end: Instant, progress: Progress = unwatched, cores: int = 1) -> Replay:
    """The decisions are those that take effect from `start` until just before `end`."""
    trial = trial_model(site, start)
    model = trial or load_model(site)
    rules = site_rules(site, model)
    with site.open_journal() as journal:
        first, last = recorded_part(journal, start, end)
        since, (_, until) = first - WARM_UP - rules.lookback, step_readings.period(journal) or (first, last)
        # The last steps may reach into an interval that is not over.
        with_steps = journal_history.load_with_steps(
            journal, since, max(last, -(-min(end, until) // INTERVAL) * INTERVAL)
        )
        measured, _ = journal_history.stored(journal, since, with_steps.end, journal.step)
    history = replace(with_steps.between(since, last), fine=None)
    period = history.between(first, last)
    if rules.curves is None:
        unknown = [road.label for road, curve in zip(ROADWAYS, each_curve(site, model), strict=True) if not curve]
        remedy = "Import its readings, and run `curbwise fit` again" if model else "Run `curbwise fit` first"
        raise InputError(f"The critical speed of {' and '.join(unknown)} is not known yet. {remedy}.")

    ends = _closing_times(with_steps, measured)
    wanted = ends[(ends >= start) & (ends < end)]
    if not len(wanted):
        raise InputError("No decision falls in that period, since each needs an interval of both roadways' readings.")
    jobs: list[Callable[[], Any]] = []
    weeks = max((last - first) // WEEK // PARTS, 1)
    for part in np.split(wanted, np.flatnonzero(np.diff((wanted - first) // (weeks * WEEK))) + 1):
        warm_up = ends[(ends >= part[0] - WARM_UP) & (ends < part[0])]
        seen = with_steps.between(part[0] - WARM_UP - rules.lookback - INTERVAL, part[-1])
        jobs.append(partial(_decide, seen, rules, warm_up.tolist(), part.tolist()))
    sound = sound_history(history, rules.curves)
    if setting := site_setting(site, model, sound.between(first, last)):
        try_signs = partial(what_if.try_signs, setting, partial(Autopilot, rules), step=site.step_seconds)
        tries = [partial(try_signs, *stretch) for stretch in what_if.stretches(sound, first, site.step_seconds)]
        # The longer jobs go first, so that the cores finish together.
        jobs = [*jobs, *tries] if weeks > 1 else [*tries, *jobs]
    cores = cores if len(period) * INTERVAL // site.step_seconds >= WORTH_PROCESSES else 1
    results = list(progress(_run(jobs, cores), "Replaying", len(jobs)))
    trials = [result for result in results if isinstance(result, what_if.Trials)]
    worth = what_if.summarise(trials) if trials else None
    decisions = [decision for result in results if isinstance(result, list) for decision in result]
    return Replay(period, rules.curves, model, decisions, worth, setting, site.step_seconds, trial is not None)


def site_setting(site: Site, model: SiteModel | None, period: History) -> Setting | None:
    """What a period is run again with. None until a queue model has been fitted."""
    curves, dynamics = site_curves(site, model), site_dynamics(site, model)
    if not (model and model.dynamics and curves and dynamics):
        return None
    penalty = site.settings.diversion_penalty_minutes
    return Setting(curves, dynamics, model.response, penalty, had_delay(period, curves, dynamics))


def usable_cores() -> int:
    return min(os.cpu_count() or 1, 8)


def _decide(history: History, rules: Rules, warm_up: list[Instant], ends: list[Instant]) -> list[Decision]:
    autopilot = Autopilot(rules)
    return [autopilot.decide(history, end) for end in warm_up + ends][len(warm_up) :]


def _closing_times(history: History, measured: Floats) -> Ints:
    """As `run --clock readings` would close the steps. `measured` are the flows that were stored at the step."""
    steps, ends, closed_until = history.steps, [], None
    reported = np.isfinite(steps.flow).sum(axis=1)
    for row in np.flatnonzero(reported).tolist():
        time, complete = steps.start + row * steps.seconds, bool(reported[row] == 2)
        ends += closed_by_reading(closed_until or time, time, complete, steps.seconds)
        closed_until = time + steps.seconds * complete
    # A 15-minute reading that is spread over its steps was not known before its end.
    spread = (np.isfinite(steps.flow) & np.isnan(measured)).any(axis=1)
    early = steps.times[spread] + steps.seconds
    return np.setdiff1d(np.array(ends, np.int64), early[early % INTERVAL != 0])


def _run(jobs: list[Callable[[], Any]], cores: int) -> Iterator[Any]:
    if cores == 1:
        yield from map(operator.call, jobs)
    else:
        with ProcessPoolExecutor(cores, multiprocessing.get_context("spawn")) as pool:
            yield from pool.map(operator.call, jobs)
