"""Scores the forecaster as the service uses it: refitted each night, and knowing only the past."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from estimators.demand.chain import DemandChain
from estimators.demand.days import Days
from estimators.demand.fit import MAX_DAYS, fit_forecaster
from estimators.demand.series import Series
from estimators.domain.vocabulary import DAY, HOUR, MINUTE, Instant
from estimators.errors import InputError
from estimators.support.arrays import Floats

HORIZON = 2 * HOUR


@dataclass(frozen=True)
class HorizonScore:
    minutes: int
    forecasts: int
    rmse: float
    mean_absolute_error: float
    coverage_90: float
    persistence_rmse: float | None
    """The error of simply repeating the last count."""
    holiday_coverage_90: float | None
    """None if no public holiday was forecast."""


def nights(series: Series, start: Instant) -> range:
    """The rows at which the forecaster is refitted."""
    first = max(0, -((series.start - start) // series.step))
    if first >= len(series):
        raise InputError("No counts lie after --from, so there is nothing to score.")
    return range(first, len(series), DAY // series.step)


def forecast_days(series: Series, chain: DemandChain, start: Instant) -> Iterator[Floats]:
    """For each day: by origin and horizon, the count, its forecast and band, the last count, and 1 on a holiday."""
    ahead = max(HORIZON // series.step, 1)
    counts = np.append(series.counts[:, 0], np.full(ahead, np.nan))
    refits = nights(series, start)
    on_holiday = np.append(Days(series).on_holiday, np.zeros(ahead))
    for night in refits:
        forecaster, _ = fit_forecaster(series.rows(night - MAX_DAYS * refits.step, night), chain)
        day = []
        for origin in range(night, min(night + refits.step, len(series))):
            forecast = forecaster.forecast(series.rows(0, origin), ahead)
            columns = counts[origin : origin + ahead], forecast.mean, *forecast.band, np.full(ahead, counts[origin - 1])
            day.append(np.column_stack([*columns, on_holiday[origin : origin + ahead]]))
        yield np.array(day)


def score(days: Iterable[Floats], step: int) -> list[HorizonScore]:
    scores = []
    for ahead, rows in enumerate(np.concatenate(list(days)).swapaxes(0, 1), start=1):
        count, mean, low, high, last, on_holiday = rows[np.isfinite(rows[:, 0])].T
        if len(count):
            naive = (count - last)[np.isfinite(last)]
            held = (low <= count) & (count <= high)
            scores.append(
                HorizonScore(
                    minutes=ahead * step // MINUTE,
                    forecasts=len(count),
                    rmse=float(np.sqrt(np.mean((count - mean) ** 2))),
                    mean_absolute_error=float(np.mean(np.abs(count - mean))),
                    coverage_90=float(held.mean()),
                    persistence_rmse=float(np.sqrt(np.mean(naive**2))) if len(naive) else None,
                    holiday_coverage_90=float(held[on_holiday > 0].mean()) if on_holiday.any() else None,
                )
            )
    return scores
