from zoneinfo import ZoneInfo

import numpy as np
import pytest

from estimators.demand.announced import usual_counts, with_entries
from estimators.demand.chain import default_chain
from estimators.demand.fit import fit_forecaster
from estimators.demand.series import Series
from estimators.domain.events import Event, Events
from estimators.domain.vocabulary import DAY, HOUR, INTERVAL, Roadway

START, ZONE, PER_DAY = 20_000 * DAY, ZoneInfo("UTC"), DAY // INTERVAL


def crowds(days, **size):
    starts = [START + day * DAY + 10 * HOUR for day in days]
    return Events(tuple(Event(start, start + 4 * HOUR, Roadway.DEPARTURES, **size) for start in starts))


def series(counts):
    return Series(START, INTERVAL, ZONE, counts)


def test_a_crowd_adds_its_vehicles_to_the_intervals_that_it_covers():
    crowd = Event(START + 450, START + 2250, Roadway.ARRIVALS, demand_share=1.2, extra_vehicles=60)
    baseline, _ = with_entries(np.full((4, 2), 100.0), Events((crowd,)), START)
    assert baseline.T.tolist() == [[100] * 4, pytest.approx([125, 150, 125, 100])]


def test_those_who_find_a_roadway_closed_take_the_other():
    closure = Event(START, START + INTERVAL, Roadway.ARRIVALS, capacity_share=0)
    assert with_entries(np.array([[100.0, 40]] * 2), Events((closure,)), START).baseline.tolist() == [
        [140, 0],
        [100, 40],
    ]


def test_an_odd_crowd_is_left_out_of_the_usual_and_a_daily_one_is_divided_out():
    for days, expected in ((range(2), np.nan), (range(10), 100)):
        events = crowds(days, demand_share=1.5)
        counts = with_entries(np.full((10 * PER_DAY, 2), 100.0), events, START).baseline
        usual = usual_counts(series(counts), events)
        assert usual[44].tolist() == pytest.approx([expected, 100], nan_ok=True)
        assert np.nanmax(usual) == 100


@pytest.mark.parametrize("really", [130, 170])
def test_the_first_hours_of_a_crowd_correct_its_size(really):
    rng = np.random.default_rng(0)
    forecaster, _ = fit_forecaster(series(rng.poisson(100, (14 * PER_DAY, 2)).astype(float)), default_chain())
    baseline, errors = with_entries(np.full((60, 2), 100.0), crowds([0], demand_share=1.5), START)
    counts = np.full((50, 2), 100.0)
    counts[40:, 0] = really
    mean = forecaster.correct(baseline, series(counts), errors=errors).mean[:, 0]
    assert mean[:6] == pytest.approx(really, abs=2)
    assert mean[6:] == pytest.approx(100, abs=2)
