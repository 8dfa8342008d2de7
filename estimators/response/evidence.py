"""What a history says about each message's hourly rates, reduced to a normal likelihood.

The history is cut into periods wherever obedience stepped. Each period has its own 24 rates, and today's are
those of the last period, after their drift.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from estimators.detectors.congestion import Curves
from estimators.domain.history import History
from estimators.domain.local_time import wall_seconds
from estimators.domain.vocabulary import DAY, ROADWAYS, Instant, Roadway
from estimators.response.changes import drift, find_steps
from estimators.response.likelihood import Likelihood
from estimators.response.posterior import hours_of
from estimators.response.prior import EVEN_MIX, HOURLY_VARIATION, HOURS, PRIOR_SPREADS, PUBLISHED_RATES, hourly_patterns
from estimators.response.regression import Linearised, Regression
from estimators.response.traffic import Traffic
from estimators.support.arrays import Floats, Ints

PASSES = 4
FORECAST_BIAS, DEMAND_BIAS = 0.001, 0.02
"""Errors that more history does not shrink: in the rate, and as a share of it. Sized on simulated airports."""


@dataclass(frozen=True)
class Period:
    """A time in which obedience did not step."""

    start: Instant
    """When the message was first shown in it."""
    likelihood: Likelihood
    """The likelihood of its 24 hourly rates."""
    drivers: Floats
    """By hour, those bound for the sending roadway who saw the message."""

    @property
    def mix(self) -> Floats:
        return np.asarray(self.drivers / self.drivers.sum())


@dataclass(frozen=True)
class Evidence:
    periods: tuple[Period, ...]
    today: Likelihood
    """The likelihood of the 24 hourly rates as they are now. A day counts for less the older it is."""
    load: Floats
    """By hour, the receiving roadway's demand as a share of its busiest hour's."""
    intervals_shown: float
    hours_lit: float
    """The hours lit that the regression could use."""


def gather_evidence(history: History, curves: Curves, now: Instant) -> dict[Roadway, Evidence]:
    """By sending roadway, for each message that has usable history."""
    traffic = Traffic(history, curves)
    regressions = [Regression(traffic, roadway) for roadway in ROADWAYS]
    messages = [_Message(regression, now) for regression in regressions if regression.has_enough]
    # Demand is flow with the diversions undone, which takes the rates; so the two are refined in turn.
    for _ in range(PASSES if messages else 0):
        traffic.update_demand()
        for message in messages:
            message.refine()
    return {message.sending: message.evidence() for message in messages}


class _Message:
    """A message's rate on each of its days. A day runs from its first usable showing to the next such day's."""

    _step: Linearised

    def __init__(self, regression: Regression, now: Instant) -> None:
        self.sending, self._regression = regression.sending, regression
        self._prior = PUBLISHED_RATES[self.sending.column], PRIOR_SPREADS[self.sending.column]
        history = regression.traffic.history
        shown = history.times[regression.rows][regression.lit > 0]
        self._starts = shown[np.unique(wall_seconds(shown, history.zone) // DAY, return_index=True)[1]]
        self._ages_days = (now - self._starts) / DAY
        self._day_of: Ints = np.maximum(np.searchsorted(self._starts, history.times, "right") - 1, 0)
        """The day that each interval belongs to."""
        self._period_of = np.zeros(len(self._starts), int)
        """The period that each day belongs to."""
        self._levels = np.zeros(1)
        """The rate in each period."""

    def refine(self) -> None:
        """Finds the periods and their rates afresh."""
        self._step, days = self._regression.linearise(), len(self._starts)
        joint = self._likelihood(self._step.effects)
        # The sign may have moved to hours in which drivers always obeyed less. That is no change in them.
        patterns = HOURLY_VARIATION * np.abs(self._levels).max() * hourly_patterns(EVEN_MIX)
        only_days = np.eye(HOURS + days)[:, HOURS:]
        daily = joint.allowing(linalg.block_diag(patterns @ patterns.T, np.zeros((days, days)))).of(only_days)
        steps = find_steps(daily, self._ages_days, self._prior[1])
        self._period_of = np.searchsorted(steps, np.arange(days), "right")
        self._levels = joint.of(only_days @ np.eye(len(steps) + 1)[self._period_of]).best(*self._prior).clip(-0.2, 0.8)
        self._regression.learn(self._step, self._levels[self._period_of[self._day_of]])

    def evidence(self) -> Evidence:
        regression, count, days = self._regression, len(self._levels), len(self._starts)
        history, period_of = regression.traffic.history, self._period_of[self._day_of]
        joint = self._likelihood(
            np.hstack([self._step.effects * (period_of[regression.rows, None] == k) for k in range(count)])
        )
        exposed = regression.traffic.exposed[:, self.sending.column]
        periods = tuple(
            Period(
                int(self._starts[self._period_of == k][0]),
                self._of_period(joint, k, np.zeros((days, days))),
                (exposed * (period_of == k)) @ np.eye(HOURS)[history.hour_of_day],
            )
            for k in range(count)
        )
        latest = self._period_of == count - 1
        today = self._of_period(joint, count - 1, drift(self._ages_days * latest, self._levels[-1]))
        load = np.bincount(history.hour_of_day, regression.traffic.expected[:, self.sending.other.column], HOURS)
        shown = float(history.lit[:, self.sending.column].sum())
        return Evidence(periods, today, load / load.max(), shown, hours_of(regression.lit))

    def _likelihood(self, hourly_effects: Floats) -> Likelihood:
        """The joint likelihood of these hourly rates and, after them, of an addition to the rate on each day."""
        in_day = self._day_of[self._regression.rows, None] == np.arange(len(self._starts))
        effects = np.hstack([hourly_effects, hourly_effects.sum(axis=1, keepdims=True) * in_day])
        return self._step.likelihood(effects).weakened(self._regression.overdispersion)

    def _of_period(self, joint: Likelihood, k: int, daily_covariance: Floats) -> Likelihood:
        """The likelihood of one period's hourly rates, whatever the other periods' were."""
        (centre, spread), periods = self._prior, range(len(self._levels))
        others = np.append(np.repeat([centre * (j != k) for j in periods], HOURS), np.zeros(len(daily_covariance)))
        patterns = HOURLY_VARIATION * hourly_patterns(EVEN_MIX)
        bias = np.full((HOURS, HOURS), FORECAST_BIAS**2 + (DEMAND_BIAS * self._levels[k]) ** 2)
        unknown = [bias if j == k else spread**2 + self._levels[j] ** 2 * patterns @ patterns.T for j in periods]
        marginal = joint.beyond(others).allowing(linalg.block_diag(*unknown, daily_covariance))
        return marginal.of(np.eye(len(others))[:, k * HOURS : (k + 1) * HOURS])
