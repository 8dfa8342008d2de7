from dataclasses import replace
from datetime import date
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from estimators.demand import backtest
from estimators.demand.chain import default_chain
from estimators.demand.first_days import fit_first_days
from estimators.demand.fit import fit_forecaster
from estimators.demand.forecaster import Forecaster
from estimators.demand.series import Series
from estimators.domain.flights import NO_FLIGHTS
from estimators.domain.local_time import day_bounds, wall_seconds
from estimators.domain.public_holidays import NO_HOLIDAYS, PublicHolidays
from estimators.domain.vocabulary import DAY, HOUR, INTERVAL
from tests.benchmarks.forecast import as_series
from tests.benchmarks.forecast_series import first_holiday_cases

ZONE, US = ZoneInfo("America/Chicago"), PublicHolidays("US")


def midnight(day):
    return day_bounds(date.fromisoformat(day), ZONE)[0]


def counted(first, end, factors, step=HOUR, columns=1):
    """300 vehicles a step, but for some days."""
    times = np.arange(midnight(first), midnight(end), step)
    means = np.full(len(times), 300.0)
    for day, factor in factors.items():
        means[(times >= midnight(day)) & (times < midnight(day) + DAY)] *= factor
    counts = np.random.default_rng(0).poisson(np.tile(means[:, None], columns)).astype(float)
    return Series(int(times[0]), step, ZONE, counts, holidays=US)


def expected(forecaster, day):
    return forecaster.baseline(midnight(day), 24, ZONE, NO_FLIGHTS, 0).mean() / 300


def test_a_holiday_is_learned_from_last_years_wherever_it_falls():
    # Thanksgiving 2019 came 371 days after 2018's, and Christmas 365.
    factors = {"2018-11-22": 0.5, "2018-11-25": 1.5, "2018-12-25": 0.4}
    forecaster, _ = fit_forecaster(counted("2018-09-10", "2019-11-20", factors), default_chain())
    forecaster = Forecaster.model_validate_json(forecaster.model_dump_json())
    assert expected(forecaster, "2019-11-21") == pytest.approx(1, abs=0.04)
    assert expected(forecaster, "2019-11-28") < 0.7
    assert expected(forecaster, "2019-12-01") > 1.15
    assert expected(forecaster, "2019-12-25") < 0.9 < expected(forecaster, "2019-12-24")


def test_a_holiday_is_not_learned_as_its_weekday():
    series = counted("2026-05-18", "2026-05-30", {"2026-05-25": 0.4})
    assert expected(fit_forecaster(series, default_chain())[0], "2026-06-01") == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize(("first", "fit"), [("2026-04-27", fit_forecaster), ("2026-05-22", fit_first_days)])
def test_a_first_holiday_widens_the_forecast_and_the_filter_and_leans_on_its_readings(first, fit):
    series = counted(first, "2026-05-26", {"2026-05-25": 0.8}, INTERVAL, columns=2)
    night = len(series) - 96
    told, untold = (fit(replace(series, holidays=h).rows(0, night), default_chain())[0] for h in (US, NO_HOLIDAYS))
    wide, narrow = (each.forecast(series.rows(0, night), 8) for each in (told, untold))
    assert (wide.deviation > 1.8 * narrow.deviation).all()
    quick, slow = (each.forecast(series.rows(0, night + 2), 4).mean.mean() for each in (told, untold))
    assert abs(quick - 240) < abs(slow - 240)
    wall = wall_seconds(series.times[night - 1 : night + 1], ZONE) - [5 * DAY, 0]
    ordinary, holiday = told.filter_scales(np.full((2, 2), 300.0), wall)[0]
    assert (holiday > 2 * ordinary).all()


def test_the_band_holds_on_real_bank_holidays_with_none_before_them(data):
    for case in first_holiday_cases(data):
        series = as_series(case)
        for score in backtest.score(backtest.forecast_days(series, default_chain(), series.end - DAY), series.step):
            assert score.holiday_coverage_90 >= 0.85


def test_a_backtest_says_whose_holidays_it_took(home):
    hours = np.datetime64("2026-05-18T00:00") + np.arange(8 * 24) * np.timedelta64(1, "h")
    counts = home.write("counts.csv", "time,n\n" + "".join(f"{hour},{100 + i % 7}\n" for i, hour in enumerate(hours)))
    command = "backtest", counts, "--count", "n", "--from", "2026-05-25"
    for options, country in [((), "US"), (("--timezone", "Asia/Tokyo"), "JP"), (("--country", "none"), "none")]:
        result = home.json(*command, *options)
        assert result["holidays"] == country
        assert (result["horizons"][0]["holiday_coverage_90"] is not None) == (country == "US")
    assert "Texas" in home.refusal(*command, "--region", "Texsa")
