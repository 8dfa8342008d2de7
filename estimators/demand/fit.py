"""Learns a forecaster from a series."""

import numpy as np

from estimators.demand.chain import SHIFTS, DemandChain
from estimators.demand.days import Days
from estimators.demand.fit_holidays import SUNDAY_SHARE, fit_holidays
from estimators.demand.fit_next_hours import fit_next_hours
from estimators.demand.fit_residuals import fit_residuals
from estimators.demand.forecaster import UNSHIFTED, Forecaster, ScheduleEffect, remembered_steps, seats_and_coverage
from estimators.demand.residuals import as_grid
from estimators.demand.series import Series
from estimators.demand.weekly import usual_table, weekday_means
from estimators.domain.local_time import second_of_week
from estimators.domain.vocabulary import DAY, HOUR, WEEK
from estimators.errors import FitError
from estimators.support.arrays import Bools, Floats, Ints

MIN_DAYS = 5
MAX_DAYS = 730
"""Callers need hand in no more: older days carry next to no weight."""
CALIBRATION_ORIGINS = 160
LEAST_GAIN = 0.04
"""The share of unexplained variance that a schedule must remove. Less is chance, from trying several fits."""
FULL_DAY_SHARE = 0.5
"""Of a busy day's seats. A day that lists fewer has lost part of its schedule."""
FOLDS = 5
ERROR_CARRYOVER = 0.6
"""Of the error half an hour before. Errors run together, and a regression on them would be too sure."""
SHIFT_SCALE = 0.75 * HOUR
"""A shift this far from the curb profiles is penalised twice as hard."""
SHAPE_SHARES = (0, 0.03, 0.3)
PENALTIES = (0.01, 0.1, 1, 10)
CALIBRATION_DAYS = 120
LEAST_CALIBRATION_ERRORS = 100
"""Fewer would place their 90th percentile worse than the normal distribution does."""


def fit_forecaster(series: Series, chain: DemandChain) -> tuple[Forecaster, Floats]:
    """Also gives each row's baseline, made without that row's own day."""
    forecaster, baseline = fit_baseline(series, chain)
    days = Days(series)
    next_hours = fit_next_hours(days, days.without_holidays(series.counts), baseline, remembered_steps(series.step))
    forecaster = forecaster.model_copy(update={"next_hours": next_hours})
    return forecaster.model_copy(update={"band_width": _band_width(forecaster, series, baseline)}), baseline


def fit_baseline(series: Series, chain: DemandChain) -> tuple[Forecaster, Floats]:
    """As `fit_forecaster`, but quicker, with no regression for the next hours and no calibration of the band."""
    recorded = np.isfinite(series.counts).sum(axis=0).min() * series.step / DAY
    if recorded < MIN_DAYS:
        raise FitError(f"A forecast needs {MIN_DAYS} days of counts to learn from, and there are {recorded:.1f}.")
    days = Days(series)
    slots = second_of_week(series.times, series.zone) // series.step
    schedule, from_flights = _fit_schedule(series, chain, days, slots)
    usual_flights = np.array(schedule.usual_vehicles) if schedule else np.zeros((WEEK // series.step, 1))
    flights_change = from_flights - usual_flights[slots]
    pairs = zip((series.counts - from_flights).T, series.counts.T, strict=True)
    usual = np.array([usual_table(days, rest, counts) for rest, counts in pairs])
    usual += days.by_weekday(usual_flights)
    counts = np.array([days.table(column) for column in (series.counts - flights_change).T])
    # A schedule already says how much like a Sunday a holiday is.
    holidays, expected = fit_holidays(days, counts, usual, 0 if from_flights.any() else SUNDAY_SHARE)
    baseline = np.maximum(np.column_stack([days.rows(table) for table in expected]) + flights_change, 0)
    residual = days.without_holidays(series.counts) - baseline
    forecaster = Forecaster(
        usual=as_grid(np.column_stack([days.coming_week(table) for table in usual])),
        schedule=schedule,
        residuals=fit_residuals(residual, baseline, days, slots * series.step % DAY, series.step),
        unrecorded=unrecorded_steps(series),
        holidays=holidays,
    )
    return forecaster, baseline


def unrecorded_steps(series: Series) -> tuple[int, ...]:
    """The steps of the local day in which some series was never counted."""
    step_of_day = second_of_week(series.times, series.zone) % DAY // series.step
    counted = [np.bincount(step_of_day, known, DAY // series.step) for known in np.isfinite(series.counts).T]
    return tuple(np.flatnonzero(np.min(counted, axis=0) == 0).tolist())


def _fit_schedule(series: Series, chain: DemandChain, days: Days, slots: Ints) -> tuple[ScheduleEffect | None, Floats]:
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
    shape = np.zeros((DAY // step, table.shape[1]))
    np.add.at(shape, time_of_day[known], table[known])
    shape /= np.maximum(np.bincount(time_of_day[known], minlength=len(shape)), 1)[:, None]
    noise = np.sqrt(shape[:, -1] + 0.3 * shape[:, -1].mean() + 1)[time_of_day, None]
    shape, lag = shape[time_of_day], max(1, HOUR // 2 // step)
    fold = (np.arange(lag, len(table)) * step // DAY) % FOLDS

    def moments(rows: Floats) -> Floats:
        rows = rows / noise
        rows = np.nan_to_num(rows[lag:] - ERROR_CARRYOVER * rows[:-lag])
        return np.array([rows[fold == k].T @ rows[fold == k] for k in range(FOLDS)])

    within, between = moments(table - shape), moments(np.where(known[:, None], shape - shape.mean(axis=0), np.nan))
    size = np.trace(within.sum(axis=0)[:-1, :-1]) / seats.shape[1] + 1e-9
    ridge = size * np.diag(np.tile(1 + (SHIFTS / SHIFT_SCALE) ** 2, 2))
    best_error, best = (1 - LEAST_GAIN) * within[:, -1, -1].sum(), np.zeros(seats.shape[1])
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
    return best


def _band_width(forecaster: Forecaster, series: Series, baseline: Floats) -> float:
    memory, ahead = remembered_steps(series.step), max(2 * HOUR // series.step, 1)
    origins = np.arange(max(memory, len(series) - CALIBRATION_DAYS * DAY // series.step), len(series) - ahead)
    errors = []
    for origin in np.random.default_rng(len(series)).permutation(origins)[:CALIBRATION_ORIGINS].tolist():
        forecast = forecaster.correct(baseline[origin - memory : origin + ahead], series.rows(origin - memory, origin))
        errors.append(np.abs(series.counts[origin : origin + ahead] - forecast.mean) / forecast.deviation)
    known = np.ravel(errors)[np.isfinite(np.ravel(errors))]
    return (
        float(np.clip(np.quantile(known, 0.9), 1, 3))
        if len(known) > LEAST_CALIBRATION_ERRORS
        else forecaster.band_width
    )
