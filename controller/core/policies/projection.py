"""The hours ahead under a dark sign: the queues now, the demand to come, and the capacity that it will meet."""

from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from controller.core.policies import lookahead
from controller.core.policies.appraisal import HORIZON
from estimators.demand.forecaster import MEMORY
from estimators.detectors.congestion import Curves
from estimators.domain.events import Event, Events
from estimators.domain.history import History
from estimators.domain.local_time import step_of_day
from estimators.domain.vocabulary import HOUR, INTERVAL, Instant, Roadway
from estimators.queue.cuts import announced_cuts, expected_cuts
from estimators.site.model import Dynamics
from estimators.site.state_estimate import PARTICLES, StateEstimate, estimate_state, follow_queues
from estimators.support.arrays import Floats, Ints

DRAWS = 128
NEW_LOSS_SHARE = 0.03
"""Of capacity. A loss that has changed by more since the period began needs the program solved again."""


@cache
def _normal_draws() -> Floats:
    """A row for each interval's demand on each roadway, and a last for the error of a cut."""
    draws = np.random.default_rng(2).standard_normal((2 * HORIZON + 1, DRAWS // 2))
    return np.concatenate([draws, -draws], axis=1)


class Loss(NamedTuple):
    """Shares of one roadway's capacity that incidents and announced cuts will take, by step."""

    mean: Floats
    error: Floats
    """One standard deviation of a cut's size."""


@dataclass(frozen=True)
class Projection:
    dynamics: Dynamics
    estimate: StateEstimate
    events: Events
    start: Instant
    """Of the forecast."""
    hours: Ints
    """The local hour of each interval."""
    elapsed: int = 0
    """Seconds since the start. The queues are those of now."""
    solutions: dict[tuple[int, bool], lookahead.Solution] = field(default_factory=dict)
    """Kept as they are worked out, since they depend on the forecast and hardly on the queues."""

    @cached_property
    def losses(self) -> list[Loss]:
        """By roadway and interval."""
        return [self.loss(r, INTERVAL) for r in (0, 1)]

    def loss(self, r: int, step: int) -> Loss:
        steps, track = HORIZON * INTERVAL // step, self.estimate.tracks[r]
        lasts = (1 - self.dynamics.queues[r].parameters.loss_ends) ** (np.arange(1, steps + 1) * step / INTERVAL)
        incident = float(track.loss.sum()) / len(track.loss) * lasts
        if not self.events:
            return Loss(incident, 0 * incident)
        cuts = announced_cuts(self.events, r, self.start, step, steps)
        cut, error = expected_cuts(cuts, track.cut_error if track.state.in_cut else None)
        return Loss(1 - (1 - incident) * (1 - cut), (1 - incident) * error)

    @cached_property
    def arrivals(self) -> Floats:
        """By roadway, interval and draw. The error of a cut counts as so many more vehicles."""
        forecast, draws = self.estimate.forecast, _normal_draws()
        residuals = (np.linalg.cholesky(forecast.covariance) @ draws[:-1]).reshape(HORIZON, 2, DRAWS)
        demand = (forecast.mean[..., None] + residuals).swapaxes(0, 1)
        return np.array([demand[r] + np.outer(self.capacity(r) * self.losses[r].error, draws[-1]) for r in (0, 1)])

    def entry_burdening(self, roadway: Roadway, until: Instant) -> str:
        """The name of the calendar entry that most adds to its load before then, if any does."""
        if not self.events:
            return ""
        usual = float(self.estimate.forecast.mean[:, roadway.column].mean()) + 1

        def added_load(event: Event) -> float:
            if event.roadway is not roadway:
                return float(event.capacity_share == 0)
            extra = event.extra_vehicles * INTERVAL / (event.end - event.start) / usual
            return event.demand_share + extra - event.capacity_share

        events = self.events.during(self.start + self.elapsed, until).still_unusual(self.start)
        heaviest = max(events, key=added_load, default=None)
        return heaviest.name if heaviest and added_load(heaviest) > 0 else ""

    def capacity(self, r: int) -> float:
        return self.dynamics.queues[r].parameters.capacity

    def queues(self, r: int) -> Floats:
        return self.estimate.queues[r][:: PARTICLES // DRAWS].copy()


class Projector:
    """Makes the projections. A forecast is of the start of a period, and the queues are followed from there."""

    def __init__(self, dynamics: Dynamics, curves: Curves, rates: Floats, period: int) -> None:
        self._dynamics, self._curves, self._rates, self._period = dynamics, curves, rates, period
        self._last: tuple[object, Projection] | None = None

    def project(self, recent: History) -> Projection:
        elapsed, events = recent.end % self._period, recent.events.in_hindsight(recent.end)
        # An entry counts from when it is made, not from the next period.
        end = recent.end - elapsed
        steps, flights = recent.steps.covering(end - MEMORY, end), recent.flights.around(end - MEMORY, end)
        first = self._forecast(History.of_steps(steps, recent.zone, recent.speed_unit, flights.listed_at(end), events))
        if not elapsed:
            return first
        estimate = follow_queues(first.estimate, self._dynamics, self._curves, self._rates, recent, elapsed)
        followed = replace(first, estimate=estimate, elapsed=elapsed)
        change = max(
            np.abs(now.mean - then.mean).max() for now, then in zip(followed.losses, first.losses, strict=True)
        )
        return followed if change < NEW_LOSS_SHARE else replace(followed, solutions={})

    def _forecast(self, recent: History) -> Projection:
        """The last is kept, but only ever used for the very same readings, so this is no memory."""
        fingerprint = _fingerprint(recent)
        if (last := self._last) and last[0] == fingerprint:
            return last[1]
        estimate = estimate_state(self._dynamics, self._curves, self._rates, recent, HORIZON)
        hours = step_of_day(recent.end + np.arange(HORIZON) * INTERVAL, recent.zone, HOUR)
        events = recent.events.during(recent.end, recent.end + HORIZON * INTERVAL)
        self._last = fingerprint, (projection := Projection(self._dynamics, estimate, events, recent.end, hours))
        return projection


def _fingerprint(history: History) -> tuple[object, ...]:
    """Of all that a forecast is made from."""
    steps, flights = history.steps, history.flights
    arrays = steps.flow, steps.speed, steps.lit, flights.scheduled, flights.expected, flights.seats, flights.cancelled
    return history.start, history.events, *(array.tobytes() for array in arrays)
