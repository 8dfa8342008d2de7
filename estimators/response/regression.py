"""One message's receiving roadway, regressed on the drivers who saw the message. While that roadway flows freely,

    its flow = a forecast of its own demand + rate × share lit × the sending roadway's demand + noise.

A sign is lit because of what was seen before: the clock, the flights, recent flows and speeds. The forecast
is therefore given all of those, for both roadways, and nothing from the interval itself. Whatever made a busy
day light the sign then also raises the forecast, and is not taken for a response.

The forecast's few hundred coefficients are integrated out by Laplace's method.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, optimize

from estimators.domain.vocabulary import INTERVALS_PER_DAY, Roadway
from estimators.response.baseline import VAGUE, WEEKLY_TERMS
from estimators.response.likelihood import Likelihood
from estimators.response.posterior import hours_of
from estimators.response.prior import HOURS
from estimators.response.traffic import MEMORIES, Traffic, earlier
from estimators.support.arrays import Bools, Floats

OUTLIER_DEVIATIONS = 5
"""Standard deviations from the forecast beyond which a reading is a fault or a closure."""
HIDDEN_DEMAND = 0.25
"""The error in the demand behind a jam, as a share of the peak flow."""
MIN_DARK_READINGS = 2 * INTERVALS_PER_DAY
MIN_HOURS_LIT = 1
ERROR_TERMS = 4 * len(MEMORIES)
"""The forecast's first terms are recent errors: for each roadway and memory, with and without jams."""
LEAST_SPREAD = 0.003
"""No family of terms is ruled out altogether."""
SPREAD_UPDATES = 4


@dataclass(frozen=True)
class Linearised:
    """The regression at one guess of the rates. Its rows are scaled to unit noise."""

    outcome: Floats
    effects: Floats
    """By row and hour: what a rate of 1 in that hour adds to the outcome."""
    terms: Floats
    """By row, the terms of the forecast."""
    gram: Floats
    covariance: Floats
    """The covariance of the forecast's coefficients, were the rates known."""

    def likelihood(self, effects: Floats) -> Likelihood:
        """The likelihood of the rates that have these effects, less whatever the forecast could explain."""
        both = np.column_stack([effects, self.outcome])
        shared = self.terms.T @ both
        products = both.T @ both - shared.T @ self.covariance @ shared
        return Likelihood(products[:-1, :-1], products[:-1, -1])

    def coefficients(self, column: Floats) -> Floats:
        return np.asarray(self.covariance @ (self.terms.T @ column))

    def unexplained(self, column: Floats) -> Floats:
        return np.asarray(column - self.terms @ self.coefficients(column))


class Regression:
    """Fitted by Gauss-Newton steps: `linearise`, estimate the rates, and `learn` from what they leave."""

    def __init__(self, traffic: Traffic, sending: Roadway) -> None:
        self.traffic, self.sending = traffic, sending
        s, r, lit = sending.column, sending.other.column, traffic.history.lit
        follows_readings = earlier(np.isfinite(traffic.flow)).all(axis=1)
        self.rows: Bools = traffic.free[:, r] & follows_readings & (lit[:, r] == 0)
        self.lit = lit[self.rows, s]
        self.has_enough = hours_of(self.lit) >= MIN_HOURS_LIT and (self.lit == 0).sum() >= MIN_DARK_READINGS
        self.overdispersion = 1.0
        """By what factor the rate varies more from day to day than independent errors allow (a sandwich estimate)."""
        typical = traffic.typical[self.rows, r]
        self._variance = typical + (0.05 * typical) ** 2
        self._weight = 1 / self._variance
        self._carry_over = np.zeros(ERROR_TERMS)
        recent = ERROR_TERMS + traffic.recent_speeds.shape[1]
        self._spreads = np.append(np.full(recent, VAGUE / 10), traffic.baseline.spreads)
        self._families = np.arange(ERROR_TERMS), np.arange(ERROR_TERMS, recent), recent + WEEKLY_TERMS

    def linearise(self) -> Linearised:
        traffic, rows, s, r = self.traffic, self.rows, self.sending.column, self.sending.other.column
        effects = self._net_effect(np.eye(HOURS)[traffic.history.hour_of_day] * traffic.exposed[:, [s]])[rows]
        outcome = traffic.undiverted[rows, r] + traffic.rates[rows, s] * effects.sum(axis=1)
        terms, root_weight = self._forecast_terms(), np.sqrt(self._weight)[:, None]
        terms *= root_weight
        gram = terms.T @ terms
        covariance = self._covariance(gram)
        return Linearised(outcome * root_weight[:, 0], effects * root_weight, terms, gram, covariance)

    def learn(self, step: Linearised, rates: Floats) -> None:
        """`rates` are the better guess, for every interval."""
        self.traffic.rates[:, self.sending.column] = rates
        effect = step.effects.sum(axis=1)
        own_demand = step.outcome - rates[self.rows] * effect
        self._carry_over = step.coefficients(own_demand)[:ERROR_TERMS]
        freedom = max(1 - (step.covariance * step.gram).sum() / len(effect), 0.1)
        errors, leverage = step.unexplained(own_demand) / np.sqrt(freedom), step.unexplained(effect)
        by_day = np.bincount(np.flatnonzero(self.rows) // INTERVALS_PER_DAY, leverage * errors)
        self.overdispersion = max(1.0, float(by_day @ by_day / (leverage @ leverage + 1e-9)))
        self._reweight(errors, rates[self.rows])
        self._learn_spreads(step, own_demand)

    def _covariance(self, gram: Floats) -> Floats:
        return np.asarray(linalg.cho_solve(linalg.cho_factor(gram + np.diag(self._spreads**-2)), np.eye(len(gram))))

    def _learn_spreads(self, step: Linearised, own_demand: Floats) -> None:
        """Sizes each family's prior by MacKay's evidence updates.

        Terms such as recent speeds move with the sign. Left vague where they foretell nothing, they would take
        away most of what the history says of it.
        """
        score = step.terms.T @ own_demand
        for _ in range(SPREAD_UPDATES):
            covariance = self._covariance(step.gram)
            squares, settled = (covariance @ score) ** 2, 1 - np.diag(covariance) / self._spreads**2
            for family in self._families:
                variance = squares[family].sum() / max(settled[family].sum(), 1e-9)
                self._spreads[family] = max(np.sqrt(variance), LEAST_SPREAD)

    def _forecast_terms(self) -> Floats:
        traffic, r = self.traffic, self.sending.other.column
        excess = np.clip(traffic.undiverted - traffic.expected, -traffic.typical, traffic.typical)
        recent = np.hstack(
            [
                *traffic.recent_errors(0, excess[:, [0]]),
                *traffic.recent_errors(1, excess[:, [1]]),
                traffic.recent_speeds,
            ]
        )
        usual = traffic.baseline.terms(traffic.typical[:, r])
        return np.hstack([(recent * traffic.expected[:, [r]])[self.rows], usual[self.rows]])

    def _net_effect(self, exposed: Floats) -> Floats:
        """What each hour's rate adds: the drivers who come over now, less what earlier ones added to the forecast."""
        traffic, sign = self.traffic, 1 if self.sending is Roadway.DEPARTURES else -1
        net, seen = exposed.copy(), exposed.any(axis=0)
        if self._carry_over.any():
            recent_errors = [
                *traffic.recent_errors(0, sign * net[:, seen]),
                *traffic.recent_errors(1, -sign * net[:, seen]),
            ]
            carried = sum(weight * error for weight, error in zip(self._carry_over, recent_errors, strict=True))
            net[:, seen] += carried * traffic.expected[:, [self.sending.other.column]]
        return net

    def _reweight(self, errors: Floats, rates: Floats) -> None:
        """The variance has a part like a count's and a part in proportion to the flow. Outliers lose their weight."""
        traffic, rows, s = self.traffic, self.rows, self.sending.column
        level = traffic.expected[rows, 1 - s] + np.maximum(rates, 0) * traffic.exposed[rows, s]
        squares = errors**2 / self._weight
        shapes = np.column_stack([np.ones_like(level), level, level**2])
        variance = self._variance
        for _ in range(3):
            capped = np.minimum(squares, OUTLIER_DEVIATIONS**2 * variance)
            variance = shapes @ optimize.nnls(shapes / variance[:, None], capped / variance)[0] + 0.1
        self._variance = variance
        # Behind a jam the sending roadway's demand is a guess, and much the same guess every day.
        guessed = self.lit * earlier(traffic.queued)[rows, s] * HIDDEN_DEMAND * traffic.typical[:, s].max()
        variance = variance + (rates * guessed) ** 2
        self._weight = 1 / variance / np.maximum(squares / (OUTLIER_DEVIATIONS**2 * variance), 1) ** 2
