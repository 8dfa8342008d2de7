"""The usual value at each local time of the week.

Each day is divided by its own level, so that a season or a wet day changes no shape. A day's profile is the daily
shape plus what is special to similar days and to its weekday, each over several lengths of memory, times the level of
the last week. It is made from other days alone, so the shares of those parts can be learned from its errors.
"""

import numpy as np
from scipy import ndimage

from estimators.demand.days import SATURDAY, Days, means_of_known
from estimators.demand.numerics import bounded_least_squares
from estimators.domain.vocabulary import HOUR
from estimators.support.arrays import Bools, Floats, Ints
from estimators.support.compiled import kernel

MIN_DAYS = 5
"""With fewer days of counts, no week is learned."""
EARLY_DAYS = 28
"""These have too few days before them, so they also look ahead. The rest look only back, as a forecast must."""
DAILY_HALF_LIFE, SIMILAR_HALF_LIFE, WEEKDAY_HALF_LIFE, LEVEL_HALF_LIFE = 42, 60, 40, 7
"""Each half-life counts the days of its own kind, so a weekday's is in weeks."""
RECENT_SIMILAR_HALF_LIVES, RECENT_WEEKDAY_HALF_LIVES = (4, 16), (1, 4)
LEVEL_POWER = 0.8
"""Not all of a day's excess is in proportion to its shape."""
HOLIDAY_WEIGHTS = (1e-4, 0.5)
"""The weights of a holiday and of the day on each side. A holiday counts only where there is nothing else."""
OUTLIER_DEVIATIONS = 2
"""A count's distance from its weekday's pattern is cut off at this many standard deviations."""
BROAD = 1 * HOUR
"""Each part is split into what is broader than this and the noisier rest."""
KNOWN_ERROR_LAG, KNOWN_ERROR_SHARE = 1.5 * HOUR, 0.7
"""The last hours' error will be known when forecasting, so the profile earns little by explaining it."""
DAYS_IN_52_WEEKS, SEASON_DAYS = 364, 15
LASTING_SHARE, SHARE_PRECISION = 0.7, 60
"""Before any evidence, the lasting parts have this share and the recent ones none."""


def usual_table(days: Days, values: Floats, counts: Floats) -> Floats:
    """For each day, what the other days say of it. `values` are the counts, or what flights leave unexplained."""
    table = days.table(values)
    pattern, typical = _pattern(days, table), _pattern(days, days.table(counts))
    weight, table = _weights(days, table), np.nan_to_num(table)
    cushion = typical.mean() + 1e-9
    own_level = _own_levels(days, table - pattern, pattern, typical + 1e-9, weight)
    every_day = np.zeros(len(days), int)
    level = _faded_mean(own_level, weight.mean(axis=1, keepdims=True), LEVEL_HALF_LIFE, every_day, 1)
    shapes, weight = table / own_level, weight * own_level
    daily = _faded_mean(shapes, weight, DAILY_HALF_LIFE, every_day, float(np.nanmean(values)))
    lasting, recent = _corrections(days, shapes - daily, weight)
    parts = np.array([*lasting, *recent, days.smooth(daily, 0.75 * days.step) - daily, table / level - daily])
    evidence = parts * (np.sqrt(weight / own_level) / (typical + 0.3 * cushion))
    shares = _shares(evidence.reshape(len(parts), -1), weight.ravel() > 0.01, len(lasting), days.step)
    return np.asarray(level * (daily + np.tensordot(shares, parts[:-1], 1)))


def weekday_means(days: Days, values: Floats) -> Floats:
    """The mean at each time of week, from Monday 00:00. A weekday that was never seen gets the daily mean."""
    table = days.table(values)
    weight, table = _weights(days, table), np.nan_to_num(table)
    daily = _faded_mean(table, weight, DAILY_HALF_LIFE, np.zeros(len(days), int), 0)[-1]
    return days.coming_week(daily + _faded_mean(table - daily, weight, WEEKDAY_HALF_LIFE, days.weekday, 0, 0.01))


def _weights(days: Days, table: Floats) -> Floats:
    distance = np.abs(days.after_holiday[: len(days), None])
    return np.where(np.isfinite(table), np.select([distance == 0, distance == 1], HOLIDAY_WEIGHTS, 1), 0)


def _pattern(days: Days, table: Floats) -> Floats:
    """For each day, the mean of its weekday over the whole history, without holidays."""
    table = np.where(days.after_holiday[: len(days), None] == 0, np.nan, table)
    daily = means_of_known(table, 0)
    return np.array([means_of_known(table[days.weekday == weekday], daily) for weekday in range(7)])[days.weekday]


def _own_levels(days: Days, excess: Floats, pattern: Floats, typical: Floats, weight: Floats) -> Floats:
    """A column of each day's total over its weekday's. Chance differences between weekdays go to the days too."""
    noise = (weight * excess).sum(axis=1) / ((weight * typical).sum(axis=1) + typical.mean())
    seen, weekend = weight.mean(axis=1), days.weekday >= SATURDAY
    totals = pattern.sum(axis=1)
    apart = (totals - np.where(weekend, totals[weekend].mean(), totals[~weekend].mean())) / typical.sum(axis=1)
    chance = seen @ noise**2 / max(seen.sum() - 7, 1) * 5 / max(seen.sum(), 1)  # of the 7 means, 5 are free
    by_chance = min(chance / (np.mean(apart**2) + 1e-12), 1)
    return np.asarray(np.maximum(1 + noise + by_chance * apart, 0.05)[:, None] ** LEVEL_POWER)


def _corrections(days: Days, special: Floats, weight: Floats) -> tuple[list[Floats], list[Floats]]:
    """Ways to improve on the daily shape: those that last, and those of late."""

    def mean(table: Floats, half_life: float, kinds: Ints, default: Floats | float = 0) -> Floats:
        return _faded_mean(table, weight, half_life, kinds, default, 0.01)

    def split(tables: list[Floats]) -> list[Floats]:
        return [part for table in tables for broad in [days.smooth(table, BROAD)] for part in (broad, table - broad)]

    weekend = (days.weekday >= SATURDAY).astype(int)
    similar = mean(special, SIMILAR_HALF_LIFE, weekend)
    residual = special - mean(special, WEEKDAY_HALF_LIFE, days.weekday, similar)
    limit = OUTLIER_DEVIATIONS * np.sqrt((weight * residual**2).sum(axis=0) / (weight.sum(axis=0) + 1e-9))
    special = special - residual + residual.clip(-limit, limit)
    similar = mean(special, SIMILAR_HALF_LIFE, weekend)
    weekday = mean(special, WEEKDAY_HALF_LIFE, days.weekday, similar)
    residual = special - weekday
    recent = [mean(residual, half_life, weekend) for half_life in RECENT_SIMILAR_HALF_LIVES]
    recent += [mean(special, half_life, days.weekday, weekday) - weekday for half_life in RECENT_WEEKDAY_HALF_LIVES]
    residual = residual * np.minimum(weight, 1)
    last_days = np.zeros_like(residual)
    for day in range(1, len(days)):  # it fades through the coming week
        last_days[day] = (last_days[day - 1] + residual[day - 1]) / 2
    return split([similar, weekday - similar]), [*split([*recent, last_days]), *_last_year(days, residual)]


def _last_year(days: Days, residual: Floats) -> list[Floats]:
    """Corrections from the same weekday and season a year ago, which show school terms and new timetables."""
    if len(days) <= DAYS_IN_52_WEEKS + EARLY_DAYS:
        return []
    ordinary = np.abs(days.after_holiday[: len(days), None]) > 1
    earlier = np.zeros_like(residual)
    earlier[DAYS_IN_52_WEEKS:] = days.smooth((residual * ordinary)[:-DAYS_IN_52_WEEKS], HOUR / 2)
    return [earlier * ordinary, ndimage.uniform_filter1d(earlier, SEASON_DAYS, axis=0)]


def _shares(evidence: Floats, known: Bools, lasting: int, step: int) -> Floats:
    """Each part's share, from 0 to 1. `evidence` has a row for each part, and a last for what they should add up to."""
    lag = max(1, round(KNOWN_ERROR_LAG / step))
    both = known[lag:] & known[:-lag]
    changes = (evidence[:, lag:] - KNOWN_ERROR_SHARE * evidence[:, :-lag]) * both
    moments, parts = changes @ changes.T, len(evidence) - 1
    penalty = SHARE_PRECISION * moments[-1, -1] / max(both.sum(), 1) + 1e-9
    target = moments[:-1, -1] + penalty * LASTING_SHARE * (np.arange(parts) < lasting)
    return bounded_least_squares(moments[:-1, :-1] + penalty * np.eye(parts), target, 1)


def _faded_mean(
    table: Floats, weight: Floats, half_life: float, kinds: Ints, default: Floats | float, cushion: float = 1e-9
) -> Floats:
    """For each day, the fading mean of the other days of its kind. The default has the weight of `cushion` days."""
    defaults = np.full(table.shape, default, float)
    return _fade(table, weight, 0.5 ** (1 / half_life), kinds, defaults, cushion)


@kernel
def _fade(table: Floats, weight: Floats, keep: float, kinds: Ints, defaults: Floats, cushion: float) -> Floats:
    sums, weights = cushion * defaults, np.full(table.shape, cushion)
    forwards, backwards = np.arange(len(table)), np.arange(min(len(table), 2 * EARLY_DAYS) - 1, -1, -1)
    for order, rows in ((forwards, len(table)), (backwards, EARLY_DAYS)):
        total, total_weight = np.zeros((7, table.shape[1])), np.zeros((7, table.shape[1]))
        for day in order:
            kind = kinds[day]
            for t in range(table.shape[1]):
                if day < rows:
                    sums[day, t] += total[kind, t]
                    weights[day, t] += total_weight[kind, t]
                total[kind, t] = keep * total[kind, t] + weight[day, t] * table[day, t]
                total_weight[kind, t] = keep * total_weight[kind, t] + weight[day, t]
    return np.asarray(sums / weights)
