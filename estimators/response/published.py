"""The regressions of "Estimating Driver Response Rates to Variable Message Signage at Seattle-Tacoma
International Airport" (Findings, 2022). They are here for comparison; the controller does not use them.

The outcome is the change in (Departures flow − Arrivals flow). It is regressed on its own last value and on
each message's share lit, averaged over this interval and the one before (the paper's equation 2).

A steady diversion moves that outcome once at switch-on and back at switch-off, which cancels, while a passing peak
moves it throughout. That is why this method fails the placebo. Where the paper is silent, each hour has its own
intercept and effects, and the priors are wide normals.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from estimators.domain.history import History
from estimators.domain.vocabulary import ROADWAYS, Roadway
from estimators.response.linear import fit_linear
from estimators.response.posterior import Convergence, hours_of
from estimators.response.prior import HOURS
from estimators.response.regression import MIN_DARK_READINGS, MIN_HOURS_LIT
from estimators.support.arrays import Bools, Floats

SPREAD = 5
"""The spread of the priors on intercepts and messages, in standard deviations of the outcome. The paper gives none."""
AWAY = np.array([-1, 1])
"""Turns each message's coefficient into vehicles that left its sending roadway."""


class Design(NamedTuple):
    rows: Bools
    outcome: Floats
    previous: Floats
    lit: Floats

    @property
    def terms(self) -> Floats:
        return np.column_stack([self.previous, self.lit, np.ones(len(self.lit))])

    def spreads(self, terms: Floats) -> Floats:
        """The first term is the outcome's last value."""
        return np.append(1, np.full(terms.shape[1] - 1, SPREAD * self.outcome.std()))

    @property
    def shown(self) -> list[Roadway]:
        """The sending roadways whose message can be estimated."""
        if len(self.outcome) < MIN_DARK_READINGS or not self.outcome.std():
            return []
        return [roadway for roadway in ROADWAYS if hours_of(self.lit[:, roadway.column]) >= MIN_HOURS_LIT]


@dataclass(frozen=True)
class Regression:
    """Draws of the paper's β and, by sending roadway, of −γ_D and γ_A."""

    autoregression: Floats
    effects: dict[Roadway, Floats]
    intervals: int
    convergence: Convergence


def design(history: History, order: int = 1) -> Design:
    """The second order is standardised. No difference reaches across a gap."""
    change = np.diff(history.flow[:, 0] - history.flow[:, 1], order, prepend=np.full(order, np.nan))
    previous, lit = np.append(np.nan, change[:-1]), (history.lit + np.roll(history.lit, 1, axis=0)) / 2
    rows = np.isfinite(change + previous)
    outcome, previous = change[rows], previous[rows]
    if order == 2 and rows.any() and outcome.std():
        outcome, previous = ((values - outcome.mean()) / outcome.std() for values in (outcome, previous))
    return Design(rows, outcome, previous, lit[rows])


def regress(history: History, order: int = 1) -> Regression | None:
    """None where neither message was shown for long enough."""
    data = design(history, order)
    if not data.shown:
        return None
    fit = fit_linear(data.outcome, data.terms, data.spreads(data.terms), "The published regression")
    effects = {road: AWAY[road.column] * fit.coefficients[:, 1 + road.column] for road in data.shown}
    return Regression(fit.coefficients[:, 0], effects, len(data.outcome), fit.convergence)


def shares_by_hour(history: History) -> dict[Roadway, dict[int, Floats]]:
    """Draws of the first-order effect in each hour that saw the message, over that hour's mean flow.

    Each hour has its own intercept and its own effects.
    """
    data = design(history)
    if not data.shown:
        return {}
    in_hour = np.eye(HOURS)[history.hour_of_day[data.rows]]
    terms = np.column_stack([data.previous, in_hour * data.lit[:, [0]], in_hour * data.lit[:, [1]], in_hour])
    fit = fit_linear(data.outcome, terms, data.spreads(terms), "The published regression by hour")
    effects = fit.coefficients[:, 1 : 1 + 2 * HOURS].reshape(-1, 2, HOURS) * AWAY[:, None]
    traffic = history.flow[data.rows].T @ in_hour / np.maximum(in_hour.sum(axis=0), 1)
    return {
        road: {
            hour: effects[:, road.column, hour] / traffic[road.column, hour]
            for hour in range(HOURS)
            if hours_of(in_hour[:, hour] * data.lit[:, road.column]) >= MIN_HOURS_LIT and traffic[road.column, hour]
        }
        for road in data.shown
    }
