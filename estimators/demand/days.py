"""A series laid out as local days by times of day, so that clock changes need no further thought."""

from datetime import date, timedelta

import numpy as np
from scipy import ndimage

from estimators.demand.series import Series
from estimators.domain.local_time import wall_seconds, weekday_of
from estimators.domain.vocabulary import DAY
from estimators.support.arrays import Bools, Floats, Ints

EPOCH = date(1970, 1, 1)
SATURDAY, SUNDAY = 5, 6
YEAR_DAYS = 366
FAR_DAYS = 30
"""Any day that is further than this from a holiday counts as this far."""


class Days:
    """A table has a row for each day of the series and of the week that follows it."""

    def __init__(self, series: Series) -> None:
        wall = wall_seconds(series.times, series.zone)
        self.step, self.first = series.step, int(wall[0] // DAY)
        self._cells = (wall - self.first * DAY) // series.step
        self.coming = int(wall[-1] + DAY // 2) // DAY - self.first
        """The row of the first day to be forecast: the series' last, if less than half of it has passed."""
        self.weekday = weekday_of(self.first + np.arange(self.coming + 7))
        self.after_holiday, self.holiday = _nearest_holidays(series, self.first, self.coming + YEAR_DAYS)
        """For a year ahead: the days since the nearest holiday, negative before it, and a number for its name."""

    def __len__(self) -> int:
        return len(self.weekday)

    def table(self, values: Floats) -> Floats:
        table = np.full(len(self) * (DAY // self.step), np.nan)
        table[self._cells] = values
        return table.reshape(len(self), -1)

    def rows(self, table: Floats) -> Floats:
        """The cells of a table, back in the order of the series."""
        return table.ravel()[self._cells]

    @property
    def on_holiday(self) -> Bools:
        """Whether each row of the series falls on a holiday."""
        return np.asarray(self.after_holiday[self._cells * self.step // DAY] == 0)

    def without_holidays(self, counts: Floats) -> Floats:
        """The counts with those on holidays missing, except in a series where that would take half of them."""
        holiday = self.on_holiday[:, None]
        known = np.isfinite(counts)
        return np.where(holiday & (2 * (known & holiday).sum(axis=0) < known.sum(axis=0)), np.nan, counts)

    def coming_week(self, table: Floats) -> Floats:
        """The last seven days of a table, as one week that runs from Monday 00:00."""
        return np.roll(table[-7:], self.weekday[-7], axis=0).ravel()

    def by_weekday(self, week: Floats) -> Floats:
        """A table for each series of a week that runs from Monday 00:00."""
        return week.T.reshape(week.shape[1], 7, -1)[:, self.weekday]

    def smooth(self, table: Floats, seconds: float) -> Floats:
        return np.asarray(ndimage.gaussian_filter1d(table, seconds / self.step, axis=1, mode="nearest", truncate=3))

    def time_of_day_means(self, values: Floats, smooth_seconds: float) -> Floats:
        means = means_of_known(self.table(values), float(np.nanmean(values)))
        return np.asarray(ndimage.gaussian_filter1d(means, smooth_seconds / self.step, mode="wrap"))


def means_of_known(table: Floats, default: Floats | float) -> Floats:
    """The mean of each column, passing over NaN. A column with nothing else gets the default."""
    known = np.isfinite(table)
    counted = known.sum(axis=0)
    return np.where(counted, table.sum(axis=0, where=known) / np.maximum(counted, 1), default)


def _nearest_holidays(series: Series, first: int, days: int) -> tuple[Ints, Ints]:
    start = EPOCH + timedelta(first)
    names = series.holidays.between(start - timedelta(7), start + timedelta(days + 7))
    if not names:
        return np.full(days, FAR_DAYS), np.zeros(days, int)
    after = np.arange(days)[:, None] - [(day - start).days for day in names]
    nearest = np.abs(after).argmin(axis=1)
    numbers = np.unique(list(names.values()), return_inverse=True)[1]
    return after[np.arange(days), nearest].clip(-FAR_DAYS, FAR_DAYS), numbers[nearest]
