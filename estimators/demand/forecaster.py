"""Demand over the next hours, as a joint normal distribution over steps and roadways.

    demand = usual at this time of week + (today's flights' vehicles - a usual week's) + residual

The first two terms are the baseline. The weekly profile already holds a usual schedule, so flights add only how
today differs, and nothing where the schedule is missing. The residual is a Gaussian process (`residuals.py`). It is
conditioned on the last hours' counts, which moves the mean and narrows the near steps. The whole covariance is
kept, because a queue depends on the sum of several steps' demand and not on each alone.

Public holidays change the baseline and add to the process (`holidays.py`). A direct regression then corrects the mean
of the next two hours (`next_hours.py`).

A count comes with a variance, since in a jam demand is only the queue filter's estimate. The process is linear, so a
count far above its baseline is split: the part up to a ceiling informs the process, and the rest fades as vehicles.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from zoneinfo import ZoneInfo

import numpy as np
from pydantic import ConfigDict, Field

from estimators.demand.holidays import Holidays
from estimators.demand.next_hours import NextHours
from estimators.demand.numerics import interpolation_matrix
from estimators.demand.residuals import Grid, ResidualProcess
from estimators.demand.schedule import ScheduleEffect
from estimators.demand.series import Series
from estimators.domain.flights import Flights
from estimators.domain.local_time import step_of_day, wall_seconds, weekday_of
from estimators.domain.vocabulary import DAY, HOUR, INTERVAL, Instant
from estimators.support.arrays import Bools, Floats, Ints
from estimators.support.documents import Frozen

MEMORY = 8 * HOUR
"""How much of the recent error a forecast looks at."""
MOST_LEVEL = 1.6
"""The ceiling on demand, in multiples of the baseline. An excess fades as vehicles and does not raise the level."""
CEILING_DEVIATIONS = 4
"""Poisson standard deviations added to that ceiling, so that chance alone does not reach it at a quiet hour."""
SURGE_FADING = 2 * HOUR
Z_90 = 1.645


def remembered_steps(step: int) -> int:
    return max(MEMORY // step, 4)


@dataclass(frozen=True)
class Forecast:
    """A row per step and a column per series."""

    mean: Floats
    covariance: Floats
    """Its rows and columns run over the series within each step."""
    band_width: float
    scatter: Floats | None = None
    """The part of each variance that is the chance timing of single vehicles, and shares nothing with other steps."""

    @cached_property
    def deviation(self) -> Floats:
        return np.sqrt(self.covariance.diagonal()).reshape(self.mean.shape)

    @property
    def band(self) -> tuple[Floats, Floats]:
        """The central 90%."""
        reach = self.band_width * self.deviation
        return np.maximum(self.mean - reach, 0), self.mean + reach

    def split(self, column: int, parts: int) -> tuple[Floats, Floats]:
        """One series' mean and covariance, with each step cut into so many parts."""
        series = self.mean.shape[1]
        mean, covariance = self.mean[:, column].copy(), self.covariance[column::series, column::series]
        if parts == 1:
            return mean, covariance
        scatter = mean + 1 if self.scatter is None else self.scatter[:, column]
        spread = _interpolation(len(mean), parts)
        smooth = spread @ (covariance - np.diag(scatter)) @ spread.T
        return spread @ mean, smooth + np.diag(spread @ scatter)


@cache
def _interpolation(steps: int, parts: int) -> Floats:
    """Takes a count for each step to one for each part, along straight lines between the steps' middles."""
    middles = (np.arange(steps * parts) + 0.5) / parts - 0.5
    return interpolation_matrix(middles, np.arange(steps)) / parts


class Forecaster(Frozen):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    usual: Grid
    """By time of week, from Monday 00:00, and series."""
    schedule: ScheduleEffect | None
    residuals: ResidualProcess = Field(alias="wander")
    band_width: float = Z_90
    """Standard deviations that held 90% of past errors, which are seldom quite normal."""
    unrecorded: tuple[int, ...] = ()
    """The steps of the local day for which there was nothing to learn from. Demand then is unknown, and taken as 0."""
    holidays: Holidays = Holidays()
    next_hours: NextHours | None = None

    @cached_property
    def _usual(self) -> Floats:
        return np.array(self.usual)

    @property
    def uses_flights(self) -> bool:
        return self.schedule is not None and any(map(any, self.schedule.weights))

    def baseline(self, start: Instant, steps: int, zone: ZoneInfo, flights: Flights, known_at: Instant) -> Floats:
        """What is expected before looking at the recent error."""
        step = self.residuals.step
        # Off the quarter hour, as when a site decides every few minutes.
        if step == INTERVAL and (offset := start % step):
            around = self.baseline(start - offset, steps + 1, zone, flights, known_at)
            return np.asarray(around[:-1] + (around[1:] - around[:-1]) * offset / step)
        wall = wall_seconds(start + np.arange(steps) * step, zone)
        slots = (weekday_of(wall // DAY) * DAY + wall % DAY) // step
        expected = self.holidays.applied(self._usual[slots], self._usual, wall)
        if self.schedule and len(flights):
            expected = expected + self.schedule.change(flights.listed_at(known_at), start, step, slots, zone)
        return np.where(self.is_unknown(start, steps, zone)[:, None], 0, np.maximum(expected, 0))

    def is_unknown(self, start: Instant, steps: int, zone: ZoneInfo) -> Bools:
        if not self.unrecorded:
            return np.zeros(steps, bool)
        step = self.residuals.step
        return np.isin(step_of_day(start + np.arange(steps) * step, zone, step), self.unrecorded)

    def correct(
        self, baseline: Floats, recent: Series, count_variance: Floats | None = None, errors: Sequence[Floats] = ()
    ) -> Forecast:
        """The forecast of the rows of `baseline` that follow `recent`, with which it starts.

        Each of `errors` is one standard deviation of a way in which the baseline may be wrong.
        """
        wall = wall_seconds(recent.start + np.arange(len(baseline)) * recent.step, recent.zone)
        seconds, past = wall % DAY, len(recent)
        count_variance = np.zeros_like(recent.counts) if count_variance is None else count_variance
        if self.unrecorded:  # a count with no baseline says nothing of how busy the day is
            unknown = self.is_unknown(recent.start, len(recent), recent.zone)
            recent = replace(recent, counts=np.where(unknown[:, None], np.nan, recent.counts))
        holiday = self.holidays.uncertainty(baseline, self._usual, wall)
        drifting, errors = (holiday.drifting, [*errors, holiday.towards_sunday]) if holiday else (None, errors)
        # A surge at an empty hour is an event, and no sign that the coming peak will be twenty times its size.
        reach = sum(map(np.abs, errors))
        most = baseline + reach + (holiday.drifting if holiday else 0)
        ceiling = MOST_LEVEL * most + CEILING_DEVIATIONS * np.sqrt(most + 1)
        counts = np.minimum(recent.counts, ceiling[:past])
        mean, covariance = self.residuals.condition(baseline, seconds, counts, count_variance, errors, drifting)
        scatter = self.residuals.scatter(baseline, seconds)
        if self.next_hours and past > 1:
            # The regression treats counts and the baseline as exact, so it counts for less where either is uncertain.
            unreliability = np.where(np.isnan(counts[-2:]), np.inf, count_variance[-2:]) / scatter[past - 2 : past]
            unreliability = unreliability.max(axis=0) + (reach**2 / scatter).sum(axis=0)
            correction = self.next_hours.correction(mean, baseline, counts, seconds, recent.step)
            mean = np.maximum(mean + correction / (1 + unreliability), 0)
        surge = np.fmax(recent.counts[-1] - ceiling[past - 1], 0)
        fading = np.exp(-np.arange(1, len(mean) + 1) * recent.step / SURGE_FADING)[:, None]
        mean = np.minimum(mean, ceiling[past:])
        return Forecast(mean + surge * fading, covariance, self.band_width, scatter[past:])

    def filter_scales(self, baseline: Floats, wall: Ints) -> Floats:
        """The process's scales for the queue filter, whose one level must also carry a holiday's uncertainty."""
        scales = self.residuals.scales(baseline, wall % DAY)
        if holiday := self.holidays.uncertainty(baseline, self._usual, wall):
            variances = [terms.level_variance for terms in self.residuals.simplified]
            scales[0] = np.sqrt(scales[0] ** 2 + (holiday.drifting**2 + holiday.towards_sunday**2) / variances)
        return scales

    def forecast(self, past: Series, steps: int) -> Forecast:
        recent = past.rows(len(past) - remembered_steps(past.step), len(past))
        flights = past.flights.around(recent.start, past.end + steps * past.step)
        return self.correct(self.baseline(recent.start, len(recent) + steps, past.zone, flights, past.end), recent)
