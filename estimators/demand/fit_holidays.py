"""Learns each holiday, and each day around one, from the days like it.

A day is compared with those at the same distance from a holiday, by a Gaussian process. The same holiday in another
year counts most, and another holiday on the same weekday next. So the first Labor Day learns a little from Memorial
Day, and a Christmas on a Tuesday from one on a Monday. What those days cannot explain is the day's deviation.
"""

from datetime import timedelta

import numpy as np

from estimators.demand.days import EPOCH, SATURDAY, SUNDAY, Days
from estimators.demand.holidays import Holidays, SpecialDay
from estimators.demand.series import Series
from estimators.domain.local_time import weekday_of
from estimators.domain.vocabulary import DAY, HOUR
from estimators.support.arrays import Bools, Floats, Ints

REACH_DAYS = 3
"""People fly out before a holiday, and home on the Sunday after Thanksgiving."""
SUNDAY_SHARE, SUNDAY_DEVIATION = 0.35, 0.5
"""How much like a Sunday a weekday holiday is, until some are seen. A minor one is near 0, and Christmas is 1."""
SAME_NAME, SAME_WEEKDAY, SAME_BOTH, ANY_HOLIDAY = 0.3, 0.3, 0.3, 0.1
"""Shares of the variance that two days have in common."""
OWN_VARIANCES = (0.3, 1, 1.4, 1.8)
"""What a day shares with no other, by its distance from the holiday."""
UNSEEN_DEVIATIONS = (0.2, 0.07, 0.04, 0.03)
"""The relative standard deviation of a day's demand, by that distance, until such days have been seen."""
PRIOR_DAYS = 3
CUSHION_SHARE = 0.3
"""This share of the mean count is added to the size that changes are measured against."""
FINEST_STEP = HOUR // 2


def fit_holidays(
    days: Days, counts: Floats, usual: Floats, sunday_share: float = SUNDAY_SHARE
) -> tuple[Holidays, Floats]:
    """The tables are by series, day and time of day. Also gives `usual` with each past holiday, made without itself."""
    cushion = CUSHION_SHARE * np.maximum(usual, 0).mean(axis=(1, 2), keepdims=True) + 1
    weekday = weekday_of(days.first + np.arange(len(days.after_holiday)))
    day_off = (days.after_holiday == 0) & (weekday < SATURDAY)
    expected, off = usual.copy(), np.flatnonzero(day_off[: len(days)])
    sundays = off + SUNDAY - weekday[off]
    expected[:, off] += sunday_share * (usual[:, np.where(sundays < len(days), sundays, sundays - 7)] - usual[:, off])
    size = np.maximum(expected, 0) + cushion
    residual = (counts - expected) / size
    seen = (np.isfinite(residual).mean(axis=2) > 0.5).all(axis=0)
    residual = np.array([days.smooth(table, FINEST_STEP) for table in np.nan_to_num(residual).clip(-2, 2)])
    ordinary = seen & (np.abs(days.after_holiday[: len(days)]) > REACH_DAYS)
    ordinary_variance = (residual[:, ordinary] ** 2).mean(axis=2).sum(axis=1) / max(ordinary.sum(), 1)
    special, stride = {}, _stride(days.step)
    for after in range(-REACH_DAYS, REACH_DAYS + 1):
        alike = np.flatnonzero(days.after_holiday == after)
        past = alike[alike < len(days)]
        observed = np.isin(alike, np.flatnonzero(seen))
        weights, variance = _weights(days.holiday[alike], weekday[alike], observed, OWN_VARIANCES[abs(after)])
        changes = weights @ residual[:, alike[observed]]
        expected[:, past] += changes[:, : len(past)] * size[:, past]
        misses = ((residual[:, alike[observed]] - changes[:, observed]) ** 2).mean(axis=2) - ordinary_variance[:, None]
        excess = np.maximum((misses / variance[observed]).sum(axis=1), 0)
        scale = np.sqrt((PRIOR_DAYS * UNSEEN_DEVIATIONS[abs(after)] ** 2 + excess) / (PRIOR_DAYS + observed.sum()))
        for i, day in enumerate(alike.tolist()):
            special[EPOCH + timedelta(days.first + day)] = SpecialDay(
                sunday_share=sunday_share * day_off[day],
                sunday_deviation=round(SUNDAY_DEVIATION * np.sqrt(variance[i]) * day_off[day], 3),
                changes=changes[:, i, ::stride].round(3).tolist() if weights[i].any() else (),
                deviation=(scale * np.sqrt(variance[i])).round(3).tolist(),
            )
    return Holidays(days=dict(sorted(special.items())), cushion=cushion.ravel().tolist()), expected


def unseen_holidays(series: Series, week: Floats) -> Holidays:
    """For a history too short to learn from. `week` is the usual demand from Monday 00:00."""
    days = Days(series)
    usual = days.by_weekday(week)
    return fit_holidays(days, np.full(usual.shape, np.nan), usual, sunday_share=0)[0]


def _stride(step: int) -> int:
    """Every so many steps of a change are stored. The number divides the day."""
    return max(n for n in range(1, max(FINEST_STEP // step, 1) + 1) if DAY // step % n == 0)


def _weights(names: Ints, weekdays: Ints, observed: Bools, own_variance: float) -> tuple[Floats, Floats]:
    """For each day, the weight of each other day that was seen, and the variance that is left."""
    name, weekday = names[:, None] == names[observed], weekdays[:, None] == weekdays[observed]
    shared = SAME_NAME * name + SAME_WEEKDAY * weekday + SAME_BOTH * (name & weekday) + ANY_HOLIDAY
    precision = np.linalg.inv(shared[observed] + own_variance * np.eye(observed.sum()))
    weights = shared @ precision
    variance = 1 + own_variance - (weights * shared).sum(axis=1)
    # A day that was seen is left out of its own forecast.
    weights[observed] = np.eye(len(precision)) - precision / precision.diagonal()[:, None]
    variance[observed] = 1 / precision.diagonal()
    return weights, variance
