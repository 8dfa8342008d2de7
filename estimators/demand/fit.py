"""Learns a forecaster from a series."""

import numpy as np

from estimators.demand.chain import DemandChain
from estimators.demand.days import Days
from estimators.demand.fit_holidays import SUNDAY_SHARE, fit_holidays
from estimators.demand.fit_next_hours import fit_next_hours
from estimators.demand.fit_residuals import fit_residuals
from estimators.demand.fit_schedule import fit_schedule
from estimators.demand.forecaster import Forecaster, remembered_steps
from estimators.demand.residuals import as_grid
from estimators.demand.series import Series, days_counted
from estimators.demand.weekly import MIN_DAYS, usual_table
from estimators.domain.local_time import second_of_week
from estimators.domain.vocabulary import DAY, HOUR, WEEK
from estimators.errors import FitError
from estimators.support.arrays import Floats

MAX_DAYS = 730
"""Older days carry next to no weight, so callers may leave them out."""
CALIBRATION_ORIGINS = 160
CALIBRATION_DAYS = 120
LEAST_CALIBRATION_ERRORS = 100
"""Fewer would place their 90th percentile worse than the normal distribution does."""


def fit_forecaster(series: Series, chain: DemandChain) -> tuple[Forecaster, Floats]:
    """The forecaster, and each row's baseline, which is made without that row's own day."""
    forecaster, baseline = fit_baseline(series, chain)
    days = Days(series)
    next_hours = fit_next_hours(days, days.without_holidays(series.counts), baseline, remembered_steps(series.step))
    forecaster = forecaster.model_copy(update={"next_hours": next_hours})
    return forecaster.model_copy(update={"band_width": _band_width(forecaster, series, baseline)}), baseline


def fit_baseline(series: Series, chain: DemandChain) -> tuple[Forecaster, Floats]:
    """As `fit_forecaster`, but quicker, with no regression for the next hours and no calibration of the band."""
    recorded = days_counted(series.counts, series.step)
    if recorded < MIN_DAYS:
        raise FitError(f"A forecast needs {MIN_DAYS} days of counts to learn from, and there are {recorded:.1f}.")
    days = Days(series)
    slots = second_of_week(series.times, series.zone) // series.step
    schedule, from_flights = fit_schedule(series, chain, days, slots)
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
    counted = [np.bincount(series.steps_of_day, known, DAY // series.step) for known in np.isfinite(series.counts).T]
    return tuple(np.flatnonzero(np.min(counted, axis=0) == 0).tolist())


def _band_width(forecaster: Forecaster, series: Series, baseline: Floats) -> float:
    """How many standard deviations held 90% of the errors of forecasts made from recent times."""
    memory, ahead = remembered_steps(series.step), max(2 * HOUR // series.step, 1)
    origins = np.arange(max(memory, len(series) - CALIBRATION_DAYS * DAY // series.step), len(series) - ahead)
    errors = []
    for origin in np.random.default_rng(len(series)).permutation(origins)[:CALIBRATION_ORIGINS].tolist():
        forecast = forecaster.correct(baseline[origin - memory : origin + ahead], series.rows(origin - memory, origin))
        errors.append(np.abs(series.counts[origin : origin + ahead] - forecast.mean) / forecast.deviation)
    known = np.ravel(errors)[np.isfinite(np.ravel(errors))]
    if len(known) <= LEAST_CALIBRATION_ERRORS:
        return forecaster.band_width
    return float(np.clip(np.quantile(known, 0.9), 1, 3))
