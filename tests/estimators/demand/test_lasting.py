from dataclasses import replace
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from estimators.demand.chain import default_chain
from estimators.demand.fit import fit_forecaster
from estimators.demand.fit_lasting import as_at_present, fit_changes
from estimators.demand.lasting import FittedChanges
from estimators.demand.series import Series
from estimators.domain.calendar import UNSAVED, Entry, Version, events_of
from estimators.domain.events import NO_EVENTS
from estimators.domain.flights import NO_FLIGHTS
from estimators.domain.mode_shift import ModeShift, ScheduledScenario
from estimators.domain.trip_rates import TripRates
from estimators.domain.vocabulary import DAY, INTERVAL, LATEST, Roadway

UTC, START, PER_DAY = ZoneInfo("UTC"), 20_000 * DAY, DAY // INTERVAL
CHANGE = START + 28 * DAY
HOURS = np.arange(PER_DAY) / 4
STAFF = 10
PASSENGERS = 300 * np.exp(-(((HOURS[:, None] - [7, 20]) / 3) ** 2)) + 20
USUAL = PASSENGERS + STAFF


def rates(per_arriving_seat):
    staff = ((4 * STAFF, 4 * STAFF),) * 24
    return TripRates(per_departing_seat=(0.2, 0), per_arriving_seat=per_arriving_seat, unscheduled_per_hour=staff)


SHIFT = ModeShift(before=rates((0, 0.2)), after=rates((0.08, 0.12)), seats_per_day=40_000)
PICK_UPS_MOVE = Entry(start=CHANGE, scenario=ScheduledScenario(scenario={}, shift=SHIFT))


def moved(share):
    return USUAL + share * PASSENGERS[:, [1]] * [1, -1]


def calendar(*entries, first=1):
    return events_of([Version(number, entry) for number, entry in enumerate(entries, first)], 0, LATEST, UTC)


def recorded(after, days_after, seed=0):
    rng = np.random.default_rng(seed)
    means = np.array([USUAL] * 28 + [after] * days_after) * rng.normal(1, 0.03, (28 + days_after, 1, 1))
    return Series(START, INTERVAL, UTC, rng.poisson(means).reshape(-1, 2).astype(float))


class Fit:
    def __init__(self, series, events):
        each = fit_changes(series, events, default_chain())
        self.lasting = FittedChanges(period=(series.start, series.end), each=each)
        self.forecaster = fit_forecaster(as_at_present(series, each), default_chain())[0]

    def day(self, start, events):
        usual = self.forecaster.baseline(start, PER_DAY, UTC, NO_FLIGHTS, start)
        return self.lasting.applied(usual, events, start, UTC).baseline


def close_to(expected, within=0.04):
    """By 3 hours."""
    return pytest.approx(expected.reshape(8, -1, 2).sum(axis=1), rel=within, abs=25)


def by_3_hours(day):
    return day.reshape(8, -1, 2).sum(axis=1)


def test_pick_ups_change_level_at_pick_up_hours_and_staff_stay():
    two_days = FittedChanges().applied(np.tile(USUAL, (2, 1)), calendar(PICK_UPS_MOVE), CHANGE - DAY, UTC)
    assert two_days.baseline == pytest.approx(np.vstack([USUAL, moved(0.4)]))
    assert two_days.errors[0] == pytest.approx(0.3 * np.vstack([0 * USUAL, moved(0.4) - USUAL]))


@pytest.mark.parametrize(("share", "days_after"), [(0.4, 1), (0.4, 28), (0.52, 2), (0.28, 2), (0, 7)])
def test_a_later_fit_keeps_a_change_once_at_the_size_that_readings_show(share, days_after):
    events = calendar(PICK_UPS_MOVE)
    fit = Fit(recorded(moved(share), days_after), events)
    assert by_3_hours(fit.day(CHANGE + days_after * DAY, events)) == close_to(moved(share), 0.05)
    assert by_3_hours(fit.day(CHANGE - DAY, events)) == close_to(USUAL, 0.05)


def test_a_change_that_is_ended_or_withdrawn_leaves_the_forecast_before_any_fit():
    fit, end = Fit(recorded(moved(0.4), 7), calendar(PICK_UPS_MOVE)), CHANGE + 7 * DAY
    ended = calendar(PICK_UPS_MOVE.but(end=end))
    assert by_3_hours(fit.day(end - DAY, ended)) == close_to(moved(0.4))
    assert by_3_hours(fit.day(end, ended)) == close_to(USUAL)
    assert by_3_hours(fit.day(end, NO_EVENTS)) == close_to(USUAL)


def test_a_fit_does_not_learn_a_change_that_has_ended():
    series, ended = recorded(moved(0.4), 15), calendar(PICK_UPS_MOVE.but(end=CHANGE + 14 * DAY))
    series.counts[-PER_DAY:] = USUAL
    assert by_3_hours(Fit(series, ended).day(series.end, ended)) == close_to(USUAL)


def test_an_entry_for_good_is_kept_once_and_corrected():
    events = calendar(Entry(start=CHANGE, roadway=Roadway.ARRIVALS, demand_percent=150))
    assert FittedChanges().applied(USUAL, events, CHANGE, UTC).baseline == pytest.approx(USUAL * [1, 1.5])
    series = recorded(USUAL * [1, 1.35], 7)
    assert by_3_hours(Fit(series, events).day(series.end, events)) == close_to(USUAL * [1, 1.35])


def test_a_change_entered_after_the_fit_learned_it_is_not_added_again():
    series = recorded(moved(0.4), 42)
    fit = Fit(series, NO_EVENTS)
    untold = fit.day(series.end, NO_EVENTS)
    assert by_3_hours(fit.day(series.end, calendar(PICK_UPS_MOVE))) == close_to(untold, 0.06)
    tried_out = fit.day(series.end, calendar(PICK_UPS_MOVE, first=UNSAVED))
    assert tried_out[:, 1].sum() < 0.7 * untold[:, 1].sum()


def test_a_missing_count_spoils_only_the_roadway_that_it_feeds():
    series = recorded(moved(0.4), 1)
    counts = series.counts.copy()
    counts[0, 0] = counts[1, 1] = counts[-1, 1] = np.nan
    changes = fit_changes(series, calendar(PICK_UPS_MOVE), default_chain())
    missing = np.isnan(as_at_present(replace(series, counts=counts), changes).counts)
    assert missing[[0, 1, -1]].tolist() == [[True, False], [True, True], [False, True]]


def test_the_real_change_is_measured_with_an_interval_that_holds_it():
    truth, held = moved(0.28).sum(axis=0) / USUAL.sum(axis=0) - 1, []
    for seed in range(10):
        (change,) = fit_changes(recorded(moved(0.28), 35, seed), calendar(PICK_UPS_MOVE), default_chain())
        found = change.comparison
        assert found.days == 28
        assert found.predicted == pytest.approx(truth / 0.7, rel=0.02)
        assert found.real[0].high < found.predicted[0]
        held += [real.low < true < real.high for real, true in zip(found.real, truth, strict=True)]
    assert sum(held) >= 17
