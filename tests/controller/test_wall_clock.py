"""One site on the wall clock, with the clock in the test's hand."""

import json

import numpy as np
import pytest

from controller.journal import readings
from controller.service.clocks import WallClock
from controller.service.intake import Delivery
from controller.service.refits import is_due
from controller.service.runner import SiteRunner
from estimators.vocabulary import DAY, HOUR, INTERVAL, ROADWAYS, Message
from tests.support.field import FREE, JAMMED, instant, stamp

T = instant("2026-06-01T06:00:00-07:00")


class Bench:
    def __init__(self, home):
        self.now, self.published = T + 1, []
        listeners = [lambda _, decision: self.published.append(decision)]
        self.runner = SiteRunner(home.site(), WallClock(180, lambda: self.now), listeners)

    def send(self, start, **roadways):
        payloads = {r: {"time": stamp(start), "flow": flow, "speed": speed} for r, (flow, speed) in roadways.items()}
        self.runner.receive([Delivery(f"readings/{r}", json.dumps(p).encode()) for r, p in payloads.items()])

    def tick(self, now):
        self.now = now
        self.runner.tick()
        return self.published[-1]


@pytest.fixture
def bench(home):
    bench = Bench(home.configure(speeds=True))
    yield bench
    bench.runner.close()


def test_a_missing_reading_darkens_the_sign_after_the_grace_period_and_a_late_one_still_counts(bench):
    bench.send(T - INTERVAL, departures=JAMMED, arrivals=FREE)
    bench.now = T + INTERVAL + 5
    bench.send(T, departures=JAMMED)
    assert bench.tick(T + INTERVAL + 179).message is Message.USE_ARRIVALS
    dark = bench.tick(T + INTERVAL + 180)
    assert (dark.message, dark.source, dark.time) == (Message.NONE, "failsafe", T + INTERVAL)
    assert "Arrivals detector sent no reading" in dark.reason
    bench.send(T, arrivals=FREE)
    bench.send(T, arrivals=FREE)
    assert [d.message for d in bench.published] == [Message.USE_ARRIVALS, Message.NONE, Message.USE_ARRIVALS]


def test_a_backlog_is_stored_under_its_own_times_and_never_drives_the_sign(bench, home):
    for start in (T - 3 * HOUR, T - 2 * INTERVAL, T - HOUR):
        bench.send(start, departures=JAMMED, arrivals=FREE)
    assert bench.published == []
    assert [instant(row["time"]) for row in home.export("readings")][::2] == [T - 3 * HOUR, T - HOUR, T - 2 * INTERVAL]


def test_a_reading_from_the_future_is_set_aside(bench, home):
    bench.send(T, departures=JAMMED, arrivals=FREE)
    assert (bench.published, home.export("readings")) == ([], [])
    assert "a clock is wrong" in home.export("set-aside")[0]["cause"]


def test_a_site_is_due_a_fit_once_it_has_a_week_and_then_each_night(home):
    site, rng = home.site(), np.random.default_rng(0)

    def record(first_day, days):
        times = range(T + first_day * DAY, T + (first_day + days) * DAY, INTERVAL)
        rows = [readings.Reading(t, r, int(rng.integers(300)), rng.normal(24)) for t in times for r in ROADWAYS]
        with site.open_journal() as journal, journal.transaction():
            readings.store(journal, rows, "test", T)

    record(0, 6)
    assert not is_due(site, None, T + 6 * DAY)
    record(6, 1)
    assert is_due(site, None, T + 7 * DAY)
    home.run("fit")
    model = site.load_model().model_copy(update={"fitted_at": T + 7 * DAY})
    record(7, 1)
    assert [is_due(site, model, T + 7 * DAY + hours * HOUR) for hours in (20, 21)] == [False, True]
