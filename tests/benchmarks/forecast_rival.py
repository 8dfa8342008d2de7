"""Gradient boosting as a careful analyst would set it up: a model for each horizon, tuned on the latest weeks.

Its features are lags, weekly profiles, the calendar and holidays. It is trained four times during the scored period.
"""

import itertools

import lightgbm
import numpy as np
import pandas as pd

RETRAININGS = 4
TUNING_SHARE = 0.2
SETTINGS = {"learning_rate": 0.04, "feature_fraction": 0.6, "bagging_fraction": 0.8, "bagging_freq": 1, "seed": 0}
SETTINGS |= {"max_bin": 127, "num_threads": 1, "verbose": -1}


def boosted_forecasts(counts: pd.Series, first: int, ahead: int, holidays: dict) -> np.ndarray:
    """Of each count from row `first` on, made `ahead` steps before it. The model is retrained as the weeks pass."""
    table = _features(counts, ahead, holidays)
    features, actual = table.to_numpy(float), counts.to_numpy(float)
    profile = table.profile_6.fillna(0).to_numpy()
    usable = np.flatnonzero(np.isfinite(actual) & table.profile_6.notna())

    def train(rows, offset, leaves, rounds, check=None):
        def dataset(rows):
            return lightgbm.Dataset(features[rows], (actual - offset)[rows])

        tuning = (
            {"valid_sets": [dataset(check)], "callbacks": [lightgbm.early_stopping(40, verbose=False)]}
            if check is not None
            else {}
        )
        return lightgbm.train(SETTINGS | {"num_leaves": leaves}, dataset(rows), rounds, **tuning)

    past = usable[usable <= first - ahead]
    fitting, check = np.split(past, [round(len(past) * (1 - TUNING_SHARE))])
    trials = []
    # It may learn the count itself, or only how that differs from the usual.
    for offset, leaves in itertools.product((0 * profile, profile), (8, 31)):
        model = train(fitting, offset, leaves, 1000, check)
        trials.append((model.best_score["valid_0"]["l2"], offset, leaves, round(1.2 * model.best_iteration)))
    _, offset, leaves, rounds = min(trials, key=lambda trial: trial[0])
    forecasts = np.full(len(actual), np.nan)
    for rows in np.array_split(np.arange(first, len(actual)), RETRAININGS):
        model = train(usable[usable <= rows[0] - ahead], offset, leaves, rounds)
        forecasts[rows] = np.maximum(model.predict(features[rows], num_threads=1) + offset[rows], 0)
    return forecasts


def _features(counts: pd.Series, ahead: int, holidays: dict) -> pd.DataFrame:
    times, day = counts.index, pd.Timedelta("1D") // counts.index.freq

    def mean_of_earlier(period, number):
        return pd.concat([counts.shift(period * n) for n in range(1, number + 1)], axis=1).mean(axis=1)

    columns = {f"profile_{weeks}": mean_of_earlier(7 * day, weeks) for weeks in (1, 3, 6, 12)}
    columns |= {f"days_{days}": mean_of_earlier(day, days) for days in (1, 7)}
    usual = columns["profile_6"]
    excess = counts - usual
    for lag in range(4):
        columns |= {f"count_{lag}": counts.shift(ahead + lag), f"excess_{lag}": excess.shift(ahead + lag)}
    for hours in (3, 8, 24):
        window = {"window": hours * day // 24, "min_periods": 1}
        columns[f"level_{hours}"] = (excess.rolling(**window).mean() / (usual.rolling(**window).mean() + 1)).shift(
            ahead
        )
    columns["scaled"] = usual * columns["level_3"]
    columns["excess_yesterday"] = excess.shift(day)
    columns["excess_this_week"] = pd.concat([excess.shift(day * n) for n in range(1, 8)], axis=1).mean(axis=1)
    columns["excess_last_year"] = excess.shift(364 * day)
    columns["slope"] = usual - usual.shift(ahead)
    dates, names = pd.DatetimeIndex(list(holidays)), pd.factorize(pd.Series(holidays.values()))[0]
    nearest = dates.get_indexer(times.normalize(), method="nearest")
    days_after = np.clip((times.normalize() - dates[nearest]).days, -5, 5)
    columns |= {"days_after_holiday": days_after, "holiday": np.where(abs(days_after) < 5, names[nearest], -1)}
    columns |= {"minute": times.hour * 60 + times.minute, "weekday": times.weekday, "day_of_year": times.dayofyear}
    return pd.DataFrame(columns, times)
