"""What each roadway would usually carry with the sign dark, from the calendar and the flights."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg, ndimage

from estimators.domain.history import History
from estimators.domain.local_time import second_of_week
from estimators.domain.vocabulary import DAY, HOUR, INTERVAL, INTERVALS_PER_DAY, WEEK
from estimators.support.arrays import Bools, Floats, Ints

WEEKLY_TERMS = INTERVALS_PER_DAY + np.arange(WEEK // HOUR)
"""Which of the terms are for the hours of the week."""
FLIGHT_LEADS = (range(-2, 17, 2), range(-8, 3))
"""Intervals by which a departure, and a landing, may come after its passengers' time at the curb."""
VAGUE = 10.0
"""The prior standard deviation of a coefficient that the data alone should settle."""
MOST_LASTING_CHANGES = 6
"""Only this many of the latest lasting changes of demand get terms of their own."""
BEND = 0.03
"""How much the slope of demand may change in an interval, as a share of mean flow. Flights explain most of it."""


@dataclass(frozen=True)
class Baseline:
    """Regression terms, each with a normal prior whose spread is a share of the flow at that time of day."""

    calendar: Floats
    spreads: Floats
    flights: Floats
    slot: Ints

    @classmethod
    def of(cls, history: History) -> Self:
        second = second_of_week(history.times, history.zone)
        slot, flights = second % DAY // INTERVAL, _flight_terms(history)
        # A term for every quarter of an hour, so that a sign lit by the clock cannot pass for a response.
        terms = [(np.eye(INTERVALS_PER_DAY)[slot], 0.1), (_tents(second, WEEK), 0.2), (_tents(second, DAY), VAGUE)]
        scheduled = ndimage.maximum_filter1d(flights.any(axis=1), INTERVALS_PER_DAY // 2)
        if scheduled.any() and not scheduled.all():
            terms.append((_tents(second, DAY) * scheduled[:, None], VAGUE))
        # A lasting change of demand brings the sign on at new hours, which must not pass for drivers defying it.
        periods = {(event.start, event.end) for event in history.events.known_at() if event.is_lasting_change}
        for since, until in sorted(periods)[-MOST_LASTING_CHANGES:]:
            if (holds := (history.times >= since) & (history.times < until)).any() and not holds.all():
                terms.append((_tents(second, DAY) * holds[:, None], VAGUE))
        spreads = np.concatenate([np.full(columns.shape[1], spread) for columns, spread in [*terms, (flights, VAGUE)]])
        return cls(np.hstack([columns for columns, _ in terms]), spreads, flights, slot)

    def terms(self, typical: Floats) -> Floats:
        """The columns for a roadway with this typical flow."""
        return np.hstack([self.calendar * typical[:, None], self.flights * typical.mean()])

    def typical(self, flow: Floats) -> Floats:
        """Roughly the flow at each interval's time of day, and never near zero."""
        seen = np.isfinite(flow)
        total, count = (
            ndimage.gaussian_filter1d(np.bincount(self.slot[seen], weights, INTERVALS_PER_DAY), 2, mode="wrap")
            for weights in (flow[seen], np.ones(seen.sum()))
        )
        return np.asarray((total / np.maximum(count, 1e-9))[self.slot] + 0.05 * flow[seen].mean() + 1)

    def expected(self, flow: Floats) -> Floats:
        """The fit to a roadway's flow."""
        typical = self.typical(flow)
        return _regress(flow, typical, self.terms(typical), np.diag(self.spreads**-2))

    def bridged(self, flow: Floats, queued: Bools) -> Floats:
        """A fit to free flow alone. The flights and a smooth curve carry it across the hours that always jam."""
        typical = self.typical(flow)
        columns = np.hstack([np.eye(INTERVALS_PER_DAY)[self.slot], self.flights]) * typical.mean()
        step = np.roll(np.eye(INTERVALS_PER_DAY), 1, axis=0) - np.eye(INTERVALS_PER_DAY)
        bend = step @ step / (BEND / 10 if self.flights.size else BEND)
        prior = np.eye(columns.shape[1]) / VAGUE**2
        prior[:INTERVALS_PER_DAY, :INTERVALS_PER_DAY] += bend.T @ bend
        return _regress(np.where(queued, np.nan, flow), typical, columns, prior)


def _regress(flow: Floats, typical: Floats, columns: Floats, prior_precision: Floats) -> Floats:
    root_weight = np.isfinite(flow) / np.sqrt(typical + (0.1 * typical) ** 2)
    weighted = columns * root_weight[:, None]
    factor = linalg.cho_factor(weighted.T @ weighted + prior_precision)
    fitted = columns @ linalg.cho_solve(factor, weighted.T @ (np.nan_to_num(flow) * root_weight))
    return np.asarray(np.maximum(fitted, 0.05 * typical))


def unqueued(flow: Floats, queued: Bools, expected: Floats) -> Floats:
    """Demand, given flow. A jam delays vehicles but loses none, so its total is spread as `expected` is."""
    queued = queued & np.isfinite(flow)
    jam = np.cumsum(np.diff(queued.astype(int), prepend=0) > 0)[queued]
    demand = flow.copy()
    demand[queued] = expected[queued] * np.bincount(jam, flow[queued])[jam] / np.bincount(jam, expected[queued])[jam]
    return demand


def _tents(second: Ints, period: int) -> Floats:
    """Linear interpolation between the whole hours of a repeating period."""
    knots, rows = period // HOUR, np.arange(len(second))
    before, past = np.divmod(second % period, HOUR)
    tents = np.zeros((len(second), knots))
    tents[rows, before], tents[rows, (before + 1) % knots] = 1 - past / HOUR, past / HOUR
    return tents


def _flight_terms(history: History) -> Floats:
    """Seats that take off or land at each lead, relative to their mean. Both roadways get both directions."""
    flights, margin = history.flights.as_known_at(), INTERVALS_PER_DAY
    known = np.isfinite(flights.seats)
    seats = np.where(known, flights.seats, flights.seats[known].mean() if known.any() else 1)
    edges = history.start + INTERVAL * np.arange(-margin, len(history) + margin + 1)
    terms = [np.zeros((len(history), 0))]
    for arriving, leads in enumerate(FLIGHT_LEADS):
        these = flights.arriving == arriving
        binned = np.histogram(flights.expected[these], edges, weights=seats[these])[0]
        if binned.any():
            tent = leads.step - np.abs(np.arange(1 - leads.step, leads.step))
            binned = np.convolve(binned / binned.mean(), tent / tent.sum(), "same")
            terms += [binned[margin + lead :][: len(history), None] for lead in leads]
    return np.hstack(terms)
