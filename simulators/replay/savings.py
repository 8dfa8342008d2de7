"""What the sign saved in a period, against the same drivers under a dark sign.

The interval covers the response, the demand that jams hid, and an 8% error of the queue model, which is what it shows
on simulated airports. On a real road that error may be larger.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from estimators.domain.vocabulary import INTERVAL, Instant
from estimators.support.arrays import Bools, Floats
from estimators.support.estimate import Estimate
from simulators.replay.stretches import Reproduction, Setting, Stretch

LONG_PERIOD_WEEKS = 14
MODEL_ERROR = 0.08
"""The standard deviation of the waiting saved, as a share of it, that is left when the response is known.

It is what the what-if benchmark's airports show. Neither the draws nor more weeks take it away.
"""
_ERRORS = 1 + MODEL_ERROR * np.array([NormalDist().inv_cdf((i + 0.5) / 40) for i in range(40)])


@dataclass(frozen=True)
class Savings:
    """Vehicle-hours in all."""

    dark_delay: Estimate
    """The waiting that there was to save."""
    saved: Estimate
    forgone: dict[str, Estimate]
    """What each other plan would have saved beyond that."""
    reproduction: Reproduction


@dataclass(frozen=True)
class WeekTried:
    hours: Floats
    """By draw, plan (dark, logged, then the others) and kind (waiting, changing level)."""
    congested: list[Bools]


def try_week(setting: Setting, others: Mapping[str, Floats], origin: Instant, weeks: int, week: Stretch) -> WeekTried:
    """One of so many `weeks`. Each of `others` is a `History.lit` whose first row is at `origin`."""
    # Over many weeks the errors of single reconstructions average out.
    repeats, draws = (16, 200) if weeks <= LONG_PERIOD_WEEKS else (4, 64)
    history, counted, count = week.history, week.counted, setting.delay_count(week.history)
    first = (history.start - origin) // INTERVAL
    plans = [0 * history.lit, history.lit, *(lit[first : first + len(history)] for lit in others.values())]
    worlds = [setting.reconstruct(history, seed) for seed in range(repeats)]
    hours, usual = [], setting.mean_rates
    for number, rates in enumerate(setting.response.rate_draws[:draws]):
        world = worlds[number % repeats].had_drivers_obeyed(rates, usual)
        runs = [world.under_plan(plan, rates) for plan in plans]
        unfounded = count.unfounded_hours(logged=runs[1], dark=runs[0])
        kinds = [(count.waiting_hours(run, unfounded), count.diversion_hours(run)) for run in runs]
        hours.append(np.array(kinds)[:, :, counted].sum(axis=(2, 3)))
    return WeekTried(np.array(hours), [setting.congestion(week, world, seed) for seed, world in enumerate(worlds)])


def add_up(weeks: list[WeekTried], others: Iterable[str]) -> Savings:
    """The days are the period's own, so the intervals hold no differences between days."""
    waiting, changing = np.sum([week.hours for week in weeks], axis=0).transpose(2, 1, 0)
    dark, logged, *rest = waiting[..., None] * _ERRORS + changing[..., None]
    return Savings(
        dark_delay=Estimate.of(dark),
        saved=Estimate.of(dark - logged),
        forgone={name: Estimate.of(logged - lost) for name, lost in zip(others, rest, strict=True)},
        reproduction=Reproduction.of([each for week in weeks for each in week.congested], len(weeks[0].congested)),
    )
