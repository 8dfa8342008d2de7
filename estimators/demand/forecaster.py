"""Demand over the next hours as a distribution: the time of week, plus the flights, plus the recent error."""

from dataclasses import dataclass
from functools import cached_property
from zoneinfo import ZoneInfo

import numpy as np

from estimators.arrays import Bools, Floats, Ints
from estimators.demand.chain import SHIFTS, DemandChain
from estimators.demand.series import Series
from estimators.demand.wander import Grid, Wander, as_grid
from estimators.documents import Frozen
from estimators.flights import Flights
from estimators.local_time import second_of_week
from estimators.vocabulary import DAY, HOUR, INTERVAL, Instant

MEMORY = 8 * HOUR
"""How much of the recent error a forecast looks at."""
MOST_LEVEL = 1.6
"""Times the baseline. Demand beyond that is added as vehicles, and fades, rather than carried on as a share."""
FLOOD_FADING = 2 * HOUR
Z_90 = 1.645
UNSHIFTED = np.flatnonzero(np.tile(SHIFTS == 0, 2))


class ScheduleEffect(Frozen):
    """What flights add to the baseline: their vehicles today, less their vehicles in a usual week."""

    chain: DemandChain
    weights: Grid
    """From the chain's seats at the curb to each series."""
    usual_vehicles: Grid
    """By time of week and series."""
    usual_seats: tuple[float, ...]
    """At the curb, by time of week. It tells a missing schedule from a quiet night."""

    @cached_property
    def _arrays(self) -> tuple[Floats, Floats, Floats]:
        return np.array(self.weights), np.array(self.usual_vehicles), np.array(self.usual_seats)

    def change(self, flights: Flights, start: Instant, step: int, slots: Ints, zone: ZoneInfo) -> Floats:
        """`flights` has one version of each, the cancelled among them."""
        weights, usual_vehicles, usual_seats = self._arrays
        seats, covered = seats_and_coverage(self.chain, flights, start, step, zone, usual_seats[slots])
        return np.asarray((seats @ weights - usual_vehicles[slots]) * covered[:, None])


def seats_and_coverage(
    chain: DemandChain, flights: Flights, start: Instant, step: int, zone: ZoneInfo, usual_seats: Floats
) -> tuple[Floats, Bools]:
    """Seats at the curb, and where the schedule can be believed.

    A schedule with far fewer flights than usual is incomplete. A cancellation is news, and is believed.
    """
    steps = len(usual_seats)
    listed = seats = chain.seats_at_curb(flights, start, step, steps, zone)
    if flights.cancelled.any():
        seats = chain.seats_at_curb(flights[~flights.cancelled], start, step, steps, zone)
    reach = min(max(1, HOUR // step), steps - 1)
    lacking = 0.6 * usual_seats - listed[:, UNSHIFTED].sum(axis=1)
    covered = np.convolve(lacking, np.ones(2 * reach + 1))[reach:][:steps] <= 1e-6
    if usual_seats.any():  # passengers come hours early for the flights that follow the schedule's last
        covered &= start + np.arange(steps) * step + 2 * HOUR < flights.scheduled.max(initial=0)
    return seats, covered


@dataclass(frozen=True)
class Forecast:
    """A row per step and a column per series."""

    mean: Floats
    covariance: Floats
    """Its rows and columns run over the series within each step."""
    band_width: float

    @cached_property
    def deviation(self) -> Floats:
        return np.sqrt(self.covariance.diagonal()).reshape(self.mean.shape)

    @property
    def band(self) -> tuple[Floats, Floats]:
        """The central 90%."""
        reach = self.band_width * self.deviation
        return np.maximum(self.mean - reach, 0), self.mean + reach


class Forecaster(Frozen):
    usual: Grid
    """By time of week, from Monday 00:00, and series."""
    schedule: ScheduleEffect | None
    wander: Wander
    band_width: float = Z_90
    """Standard deviations that held 90% of past errors, which are seldom quite normal."""

    @cached_property
    def _usual(self) -> Floats:
        return np.array(self.usual)

    @property
    def uses_flights(self) -> bool:
        return self.schedule is not None and any(map(any, self.schedule.weights))

    def baseline(self, start: Instant, steps: int, zone: ZoneInfo, flights: Flights, known_at: Instant) -> Floats:
        """What is expected before looking at the recent error."""
        step = self.wander.step
        slots = second_of_week(start + np.arange(steps) * step, zone) // step
        expected = self._usual[slots]
        if self.schedule and len(flights):
            expected = expected + self.schedule.change(flights.listed_at(known_at), start, step, slots, zone)
        return np.maximum(expected, 0)

    def correct(self, baseline: Floats, recent: Series, doubt: Floats | None = None) -> Forecast:
        """`baseline` starts with `recent` and runs on past it. `doubt` is the variance of each recent count."""
        seconds = second_of_week(recent.start + np.arange(len(baseline)) * recent.step, recent.zone) % DAY
        doubt = np.zeros_like(recent.counts) if doubt is None else doubt
        # A flood at an empty hour is an event, and no sign that the coming peak will be twenty times its size.
        ceiling, past = MOST_LEVEL * baseline + 4 * np.sqrt(baseline + 1), len(recent)
        mean, covariance = self.wander.condition(baseline, seconds, np.minimum(recent.counts, ceiling[:past]), doubt)
        flood = np.fmax(recent.counts[-1] - ceiling[past - 1], 0)
        fading = np.exp(-np.arange(1, len(mean) + 1) * recent.step / FLOOD_FADING)[:, None]
        mean = np.minimum(mean, ceiling[past:])
        return Forecast(mean + flood * fading, covariance, self.band_width)

    def scaled(self, factors: Floats) -> "Forecaster":
        """With each series' demand multiplied, as a change in people's choice of mode would."""
        schedule = self.schedule and ScheduleEffect(
            chain=self.schedule.chain,
            weights=as_grid(factors * self.schedule.weights),
            usual_vehicles=as_grid(factors * self.schedule.usual_vehicles),
            usual_seats=self.schedule.usual_seats,
        )
        usual = as_grid(factors * self.usual)
        return Forecaster(usual=usual, schedule=schedule, wander=self.wander, band_width=self.band_width)

    def forecast(self, past: Series, steps: int) -> Forecast:
        recent = past.rows(len(past) - max(MEMORY // past.step, 4), len(past))
        flights = past.flights.around(recent.start, past.end + steps * past.step)
        return self.correct(self.baseline(recent.start, len(recent) + steps, past.zone, flights, past.end), recent)


def from_chain_alone(chain: DemandChain) -> Forecaster:
    """For a site's first days. Its level is a guess that may be a quarter out, so the recent error counts for much."""
    unscheduled = np.tile(chain.unscheduled(INTERVAL), (7, 1))
    return Forecaster(
        usual=as_grid(unscheduled),
        schedule=ScheduleEffect(
            chain=chain,
            weights=as_grid(chain.weights),
            usual_vehicles=as_grid(0 * unscheduled),
            usual_seats=(0,) * len(unscheduled),
        ),
        wander=Wander(
            step=INTERVAL,
            level=tuple(((size**2, size**2 / 2), (size**2 / 2, size**2)) for size in (0.03, 0.06, 0.1, 0.22)),
            clumps=((1, 1), (0.5, 1), (0, 0), (0, 0), (0, 0)),
            lateness=((0.1, 0.2), (0.5, 0.5)),
            floor=(10, 10),
            spread=((1, 1),) * (DAY // INTERVAL),
        ),
    )
