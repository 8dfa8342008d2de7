"""Learns how many vehicles each seat brings, and when, if the flights explain anything that the week does not."""

import numpy as np

from estimators.demand.chain import UNSHIFTED, DemandChain, shift_penalties
from estimators.demand.days import Days
from estimators.demand.numerics import group_means
from estimators.demand.residuals import as_grid
from estimators.demand.schedule import ScheduleEffect, seats_and_coverage
from estimators.demand.series import Series
from estimators.demand.weekly import MIN_DAYS, weekday_means
from estimators.domain.vocabulary import DAY, HOUR
from estimators.support.arrays import Bools, Floats, Ints

LEAST_GAIN = 0.04
"""The share of unexplained variance that a schedule must remove. Less is chance, from trying several fits."""
LEAST_CONFIRMED_GAIN, CONFIRMING_SHARES = 0.01, (0.6, 1.2)
"""Less will do where the same weights also account for about all of the traffic, which chance would not."""
FULL_DAY_SHARE = 0.5
"""A day that lists less than this share of a busy day's seats has lost part of its schedule."""
FOLDS = 5
ERROR_CARRYOVER = 0.6
"""The share of an error that is still there half an hour later. Ignoring it would make the regression too sure."""
SHIFT_SCALE = 0.75 * HOUR
"""A shift this far from the curb profiles is penalised twice as hard."""
SHAPE_SHARES = (0, 0.03, 0.3)
PENALTIES = (0.01, 0.1, 1, 10)
"""Cross-validation tries each weight of the daily shape with each ridge penalty."""


def fit_schedule(series: Series, chain: DemandChain, days: Days, slots: Ints) -> tuple[ScheduleEffect | None, Floats]:
    """The effect, and the vehicles that flights brought in each row."""
    nothing = None, np.zeros_like(series.counts)
    flights = series.flights.listed_at(series.end)
    if not len(flights):
        return nothing
    listed = chain.seats_at_curb(flights, series.start, series.step, len(series), series.zone)
    at_curb = listed[:, UNSHIFTED].sum(axis=1)
    # Days without a schedule must not dilute what counts as usual.
    day = np.arange(len(series)) * series.step // DAY
    by_day = np.bincount(day, at_curb) / np.bincount(day)
    full = (by_day > FULL_DAY_SHARE * np.quantile(by_day[by_day > 0], 0.75))[day] if by_day.any() else by_day[day] > 0
    usual_seats = weekday_means(days, np.where(full, at_curb, np.nan))
    seats, covered = seats_and_coverage(chain, flights, series.start, series.step, series.zone, usual_seats[slots])
    covered &= full
    if (covered & np.isfinite(series.counts).all(axis=1)).sum() * series.step < MIN_DAYS * DAY:
        return nothing
    by_chain = chain.weights if series.counts.shape[1] == 2 else chain.weights.sum(axis=1, keepdims=True)
    weights = np.column_stack(
        [
            _fit_weights(seats, counts, covered, series.step, slots, prior)
            for counts, prior in zip(series.counts.T, by_chain.T, strict=True)
        ]
    )
    vehicles = np.where(covered[:, None], seats @ weights, np.nan)
    usual = np.column_stack([weekday_means(days, column) for column in vehicles.T])
    effect = ScheduleEffect(
        chain=chain,
        weights=as_grid(weights),
        usual_vehicles=as_grid(usual),
        usual_seats=tuple(usual_seats.round(1).tolist()),
    )
    return effect, np.where(covered[:, None], vehicles, usual[slots])


def _fit_weights(seats: Floats, counts: Floats, covered: Bools, step: int, slots: Ints, prior: Floats) -> Floats:
    """Vehicles per seat at each shift: the chain's `prior`, corrected by a ridge regression that is checked on
    days it has not seen.

    Seats and vehicles share a daily shape whether or not one causes the other. So that shape is mostly
    taken out when fitting, and wholly when checking: a schedule that explains nothing else gets no weight.
    """
    table = np.where(covered[:, None] & np.isfinite(counts)[:, None], np.column_stack([seats, counts]), np.nan)
    known, time_of_day = np.isfinite(table[:, -1]), slots % (DAY // step)
    shape = group_means(table, time_of_day, DAY // step)
    noise = np.sqrt(shape[:, -1] + 0.3 * shape[:, -1].mean() + 1)[time_of_day, None]
    shape, lag = shape[time_of_day], max(1, HOUR // 2 // step)
    fold = (np.arange(lag, len(table)) * step // DAY) % FOLDS

    def moments(rows: Floats) -> Floats:
        rows = rows / noise
        rows = np.nan_to_num(rows[lag:] - ERROR_CARRYOVER * rows[:-lag])
        return np.array([rows[fold == k].T @ rows[fold == k] for k in range(FOLDS)])

    within, between = moments(table - shape), moments(np.where(known[:, None], shape - shape.mean(axis=0), np.nan))
    size = np.trace(within.sum(axis=0)[:-1, :-1]) / seats.shape[1] + 1e-9
    ridge = size * shift_penalties(SHIFT_SCALE)
    best_error, best = np.inf, np.zeros(seats.shape[1])
    for shape_share in SHAPE_SHARES:
        folds = within + shape_share * between
        training = np.concatenate([folds.sum(axis=0) - folds, folds.sum(axis=0, keepdims=True)])
        gram, moment = training[:, :-1, :-1], training[:, :-1, -1]
        centre = np.maximum(moment @ prior / (prior @ gram @ prior + 1e-9), 0)[:, None] * prior
        for penalty in PENALTIES:
            solved = np.linalg.solve(gram + penalty * ridge, (moment + penalty * centre @ ridge)[..., None])
            *tried, weights = solved[..., 0]
            misses = np.column_stack([tried, -np.ones(FOLDS)])
            if (error := np.einsum("ki,kij,kj", misses, within, misses)) < best_error:
                best_error, best = error, weights
    least_share, most_share = CONFIRMING_SHARES
    confirmed = least_share * counts[known].sum() < (seats[known] @ best).sum() < most_share * counts[known].sum()
    least_gain = LEAST_CONFIRMED_GAIN if confirmed else LEAST_GAIN
    return best if best_error < (1 - least_gain) * within[:, -1, -1].sum() else np.zeros_like(best)
