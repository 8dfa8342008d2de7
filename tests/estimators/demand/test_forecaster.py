import tracemalloc
from dataclasses import replace
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from scipy import signal

from estimators.demand import backtest
from estimators.demand.chain import default_chain
from estimators.demand.first_days import from_chain_alone
from estimators.demand.fit import fit_forecaster
from estimators.demand.series import Series
from estimators.domain.flights import NO_FLIGHTS, Flights
from estimators.domain.local_time import second_of_week
from estimators.domain.vocabulary import DAY, HOUR, INTERVAL
from estimators.errors import FitError
from tests.support.field import instant

ZONE, START = ZoneInfo("America/Chicago"), instant("2026-02-02T00:00:00-06:00")
PER_DAY = 96


def usual(times):
    """A sharp peak at 07:00 on the local clock, half as high at weekends."""
    second = second_of_week(times, ZONE)
    return 100 + 300 * np.exp(-(((second % DAY / HOUR - 7) / 0.8) ** 2)) * np.where(second >= 5 * DAY, 0.5, 1)


def weekly_series(days, seed=0):
    rng, times = np.random.default_rng(seed), START + np.arange(days * PER_DAY) * INTERVAL
    level = signal.lfilter([0.03], [1, -0.9], rng.normal(size=len(times)))
    return Series(START, INTERVAL, ZONE, rng.poisson(usual(times) * (1 + level))[:, None].astype(float))


@pytest.fixture(scope="module")
def flown():
    """Counts that flights alone explain, with a timetable that changes every day."""
    rng = np.random.default_rng(1)
    scheduled = START + np.repeat(np.arange(31), 120) * DAY + rng.integers(6 * HOUR, 22 * HOUR, 31 * 120)
    flights = Flights.timetable(scheduled, np.zeros(len(scheduled), bool), np.full(len(scheduled), 200.0))
    chain = default_chain()
    vehicles = chain.seats_at_curb(flights, START, INTERVAL, 30 * PER_DAY, ZONE) @ chain.weights[:, :1]
    series = Series(START, INTERVAL, ZONE, rng.poisson(1.7 * vehicles + 5).astype(float), flights)
    return fit_forecaster(series.rows(0, 28 * PER_DAY), chain)[0], series.rows(0, 29 * PER_DAY + 48)


def test_the_chain_conserves_seats_and_puts_them_on_the_right_side_of_the_flight():
    noon = START + 12 * HOUR
    flights = Flights.timetable(np.array([noon, noon]), np.array([False, True]), np.array([100, np.nan]))
    chain = default_chain()
    vehicles = chain.seats_at_curb(flights, START, INTERVAL, PER_DAY, ZONE) @ chain.weights
    assert vehicles[:48].sum(axis=0) == pytest.approx(np.multiply(100, chain.rates.per_departing_seat), rel=0.01)
    expected = np.multiply(chain.rates.usual_seats, chain.rates.per_arriving_seat)
    assert vehicles[48:].sum(axis=0) == pytest.approx(expected, rel=0.01)


def test_it_follows_the_local_clock_across_a_change_and_through_gaps():
    series = weekly_series(42)  # the clocks go forward on its 35th day
    series.counts[np.random.default_rng(0).random(len(series)) < 0.1] = np.nan
    series.counts[10 * PER_DAY : 14 * PER_DAY] = np.nan
    forecaster, _ = fit_forecaster(series.rows(0, 33 * PER_DAY), default_chain())
    week = forecaster.baseline(series.end, 7 * PER_DAY, ZONE, NO_FLIGHTS, series.end)[:, 0]
    assert np.abs(week / usual(series.end + np.arange(len(week)) * INTERVAL) - 1).mean() < 0.06


def test_its_band_holds_nine_in_ten_and_it_beats_the_last_count():
    series = weekly_series(42)
    for score in backtest.score(backtest.forecast_days(series, default_chain(), START + 28 * DAY), INTERVAL):
        assert 0.86 < score.coverage_90 < 0.94
        assert score.rmse < 0.8 * score.persistence_rmse


def test_a_backtest_cannot_see_what_follows_a_forecast():
    series = weekly_series(15)
    altered = replace(
        series, counts=series.counts * np.where(np.arange(len(series)) < 14 * PER_DAY + 40, 1, 3)[:, None]
    )
    ((first,), (second,)) = (backtest.forecast_days(s, default_chain(), START + 14 * DAY) for s in (series, altered))
    assert (first[:41, :, 1:] == second[:41, :, 1:]).all()
    assert (first[41, :, 1] < second[41, :, 1]).all()


def test_a_holiday_pulls_the_forecast_down_within_hours():
    series = weekly_series(29)
    forecaster, _ = fit_forecaster(series.rows(0, 28 * PER_DAY), default_chain())
    series.counts[28 * PER_DAY :] *= 0.6
    assert forecaster.forecast(series.rows(0, 28 * PER_DAY + 48), 4).mean.mean() < 68


def test_a_flood_at_night_does_not_multiply_the_morning_peak():
    series = weekly_series(29)
    series = replace(series, counts=np.maximum(series.counts - 95, 0))
    forecaster, _ = fit_forecaster(series.rows(0, 28 * PER_DAY), default_chain())
    series.counts[28 * PER_DAY + 6 :] = 150
    mean = forecaster.forecast(series.rows(0, 28 * PER_DAY + 18), 12).mean
    assert mean[0] > 100
    assert mean.max() < 2.1 * 305


def test_a_cancelled_bank_lowers_the_forecast_only_once_it_is_known(flown):
    forecaster, past = flown
    bank = (past.flights.scheduled > past.end + 2 * HOUR) & (past.flights.scheduled < past.end + 5 * HOUR)

    def forecast(told):
        old = np.column_stack([getattr(past.flights, name) for name in Flights.__dataclass_fields__][:7]).astype(float)
        new = old[bank]
        old[bank, 6], new[:, 4], new[:, 5] = told, True, told
        flights = Flights.from_rows(sorted(np.vstack([old, new]).tolist()))
        return forecaster.forecast(replace(past, flights=flights), 8).mean[-1, 0]

    assert forecast(past.end + 1) == pytest.approx(forecaster.forecast(past, 8).mean[-1, 0])
    assert forecast(past.end) < 0.4 * forecast(past.end + 1)


@pytest.mark.parametrize("hours_known", [-48, 0, 2])
def test_a_schedule_that_runs_out_is_not_read_as_an_empty_airport(flown, hours_known):
    forecaster, past = flown
    short = replace(past, flights=past.flights[past.flights.scheduled < past.end + hours_known * HOUR])
    assert forecaster.forecast(short, 12).mean[6:].mean() > 0.7 * past.counts[48::PER_DAY].mean()


def test_a_schedule_that_explains_nothing_gets_no_weight(flown):
    assert flown[0].uses_flights
    assert not fit_forecaster(replace(weekly_series(28), flights=flown[1].flights), default_chain())[0].uses_flights


def test_a_steady_timetable_that_brings_all_the_traffic_is_kept_although_noise_hides_most_of_its_gain():
    rng, chain = np.random.default_rng(2), default_chain()
    daily = START + np.arange(31)[:, None] * DAY + rng.integers(6 * HOUR, 22 * HOUR, 300)
    scheduled = daily[rng.random(daily.shape) < 0.96]
    flights = Flights.timetable(scheduled, np.zeros(len(scheduled), bool), np.full(len(scheduled), 150.0))
    vehicles = chain.seats_at_curb(flights, START, INTERVAL, 30 * PER_DAY, ZONE) @ chain.weights[:, :1]
    series = Series(START, INTERVAL, ZONE, rng.poisson(vehicles + 5).astype(float), flights)
    assert fit_forecaster(series, chain)[0].uses_flights


def test_too_little_history_is_refused():
    with pytest.raises(FitError, match="needs 5 days"):
        fit_forecaster(weekly_series(3), default_chain())


def test_on_real_checkpoint_counts_it_beats_ridge_regression_and_the_schedule_does_no_harm(home, data):
    command = "backtest", data / "jfk/counts.csv", "--count", "passengers", "--from", "2020-01-08"
    without, with_flights = (
        np.array([horizon["rmse"] for horizon in home.json(*command, *flags)["horizons"]])
        for flags in ((), ("--flights", data / "jfk/flights.csv"))
    )
    assert (without < (291, 330)).all()
    assert (with_flights <= 1.002 * without).all()


def test_a_thin_evening_foretells_a_busy_night_where_it_has_before():
    rng = np.random.default_rng(0)
    means, delayed = np.full((121, 24), 400.0), rng.random(121) < 0.3
    delayed[-1] = True
    means[delayed, 18:22] -= 100
    means[delayed, 22:] += 200
    series = Series(0, HOUR, ZoneInfo("UTC"), rng.poisson(means).reshape(-1, 1).astype(float))
    forecaster, _ = fit_forecaster(series.rows(0, 120 * 24), default_chain())
    assert (forecaster.forecast(series.rows(0, 120 * 24 + 22), 2).mean > 540).all()  # its usual is 460
    assert forecaster.forecast(series.rows(0, 120 * 24 + 20), 2).mean == pytest.approx(300, abs=40)


def test_erratic_hours_widen_the_band():
    series = weekly_series(29)
    forecaster, _ = fit_forecaster(series.rows(0, 28 * PER_DAY), default_chain())
    past = series.rows(0, 28 * PER_DAY + 60)
    calm = forecaster.forecast(past, 4).deviation
    past.counts[-12:, 0] += np.tile([35, -35], 6)
    assert (forecaster.forecast(past, 4).deviation > 1.5 * calm).all()


def test_nightly_refits_do_not_pile_up_in_memory():
    residuals, rows = from_chain_alone(default_chain()).residuals, 60
    baseline, one_covariance = np.full((rows, 2), 100.0), 3 * (2 * rows) ** 2 * 8

    def forecast(night):
        refitted = residuals.model_copy(update={"timing": ((0.1, 0.2), (0.5, night / 100))})
        refitted.condition(baseline, np.arange(rows) * INTERVAL, baseline[:8], np.zeros((8, 2)), ())

    forecast(0)
    tracemalloc.start()
    for night in range(60):
        forecast(night)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 20 * one_covariance
