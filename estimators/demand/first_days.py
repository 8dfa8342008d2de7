"""Forecasts for a site with too little history to learn its week: from the mode-choice chain, and from its few days."""

import numpy as np
from scipy import ndimage

from estimators.demand.chain import UNSHIFTED, DemandChain, shift_penalties
from estimators.demand.fit import unrecorded_steps
from estimators.demand.fit_holidays import unseen_holidays
from estimators.demand.forecaster import Forecaster
from estimators.demand.numerics import group_means
from estimators.demand.residuals import ResidualProcess, as_grid
from estimators.demand.schedule import ScheduleEffect
from estimators.demand.series import Series
from estimators.domain.vocabulary import DAY, HOUR, INTERVAL
from estimators.support.arrays import Floats

CHAIN_LEVEL_DEVIATIONS = (0.03, 0.06, 0.1, 0.22)
"""For each of the level's fading times. The lasting one is the chain's own error, which may be a quarter."""
FEW_DAYS_LEVEL_DEVIATIONS = (0.03, 0.04, 0.04, 0.06)
"""Once some days have set the level, what is left is mostly how days differ."""
SHIFT_PENALTY = 0.02
"""How firmly the fit is held to the curb profiles, as a share of the seats' own sum of squares."""
SMOOTHING = 0.3 * HOUR
"""A few days' mean at one time of day is noisy, and its neighbours are nearly the same."""


def from_chain_alone(chain: DemandChain) -> Forecaster:
    """For a site with no history at all. Its level is a guess, so the recent error counts for much."""
    unscheduled = chain.unscheduled(INTERVAL)
    schedule = _schedule(chain, chain.weights, 0 * unscheduled, np.zeros(len(unscheduled)))
    return Forecaster(usual=_every_day(unscheduled), schedule=schedule, residuals=_residuals(CHAIN_LEVEL_DEVIATIONS))


def fit_first_days(series: Series, chain: DemandChain) -> tuple[Forecaster, Floats]:
    """Every day is taken to be alike but for its flights. Also gives each row's baseline."""
    step_of_day, steps_a_day = series.steps_of_day, DAY // series.step
    flights = series.flights.listed_at(series.end)
    seats = chain.seats_at_curb(flights[~flights.cancelled], series.start, series.step, len(series), series.zone)
    by_flights = bool(seats.any())
    unscheduled = chain.unscheduled(series.step)
    weights, schedule = 0 * chain.weights, None
    if by_flights:
        rest = series.counts - unscheduled[step_of_day]
        weights = np.column_stack([_fit_weights(seats, *pair) for pair in zip(rest.T, chain.weights.T, strict=True)])
    from_flights = seats @ weights
    own = group_means(series.counts - from_flights - unscheduled[step_of_day], step_of_day, steps_a_day)
    own = unscheduled + ndimage.gaussian_filter1d(own, SMOOTHING / series.step, axis=0, mode="wrap")
    usual_vehicles = group_means(from_flights, step_of_day, steps_a_day)
    if by_flights:
        usual_seats = group_means(seats[:, UNSHIFTED].sum(axis=1, keepdims=True), step_of_day, steps_a_day)
        schedule = _schedule(chain, weights, usual_vehicles, usual_seats[:, 0])
    week = _every_day(own + usual_vehicles)
    forecaster = Forecaster(
        usual=week,
        schedule=schedule,
        residuals=_residuals(FEW_DAYS_LEVEL_DEVIATIONS),
        unrecorded=() if by_flights else unrecorded_steps(series),
        holidays=unseen_holidays(series, np.array(week)),
    )
    return forecaster, np.maximum(own[step_of_day] + from_flights, 0)


def _fit_weights(seats: Floats, counts: Floats, prior: Floats) -> Floats:
    """Vehicles per seat at each shift: the chain's, scaled to the counts and then corrected by a ridge regression."""
    seats, counts = seats[np.isfinite(counts)], counts[np.isfinite(counts)]
    centre = prior * max(counts.sum(), 0) / max((seats @ prior).sum(), 1e-9)
    gram = seats.T @ seats
    ridge = (SHIFT_PENALTY * np.trace(gram) / len(gram) + 1e-9) * shift_penalties(HOUR)
    return np.asarray(centre + np.linalg.solve(gram + ridge, seats.T @ (counts - seats @ centre)))


def _every_day(day: Floats) -> tuple[tuple[float, ...], ...]:
    return as_grid(np.tile(day, (7, 1)))


def _schedule(chain: DemandChain, weights: Floats, usual_vehicles: Floats, usual_seats: Floats) -> ScheduleEffect:
    return ScheduleEffect(
        chain=chain,
        weights=as_grid(weights),
        usual_vehicles=_every_day(usual_vehicles),
        usual_seats=tuple(np.tile(usual_seats, 7).round(1).tolist()),
    )


def _residuals(level_deviations: tuple[float, ...]) -> ResidualProcess:
    """Counts a little burstier than chance, and levels of which the two roadways share half."""
    return ResidualProcess(
        step=INTERVAL,
        level=tuple(((size**2, size**2 / 2), (size**2 / 2, size**2)) for size in level_deviations),
        bursts=((1, 1), (0.5, 1), (0, 0), (0, 0), (0, 0)),
        timing=((0.1, 0.2), (0.5, 0.5)),
        floor=(10, 10),
        spread=((1, 1),) * (DAY // INTERVAL),
    )
