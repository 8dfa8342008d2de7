"""The promises of docs/safety.md, at each step. Those about the sign itself are in test_reconciler.py."""

import json
import sqlite3
from itertools import groupby

import pytest

from controller.service.commands import OperatorCommands
from controller.service.intake import Delivery
from controller.storage.journal import decisions
from estimators.domain.vocabulary import HOUR, INTERVAL, MINUTE, ROADWAYS, Message
from tests.support.bench import Bench, T
from tests.support.field import stamp
from tests.support.home import site_table
from tests.support.servers import eventually
from tests.support.steps import FREE, JAMMED, play, site, varied

NONE, USE_ARRIVALS, USE_DEPARTURES = Message
pytestmark = pytest.mark.parametrize("step", [MINUTE, 5 * MINUTE, INTERVAL])


@pytest.fixture
def lit(home, step):
    """A site whose sign has been lit by the jam of the 15 minutes before T."""
    with Bench(site(home, step), now=T - INTERVAL) as bench:
        play(bench, T - INTERVAL, T, departures=JAMMED, arrivals=FREE)
        assert bench.published[-1].message is USE_ARRIVALS
        yield bench


def test_at_each_step_messages_expire_and_silence_darkens_the_sign(lit, step):
    for now in range(T + 30, T + 19 * MINUTE, 30):
        lit.tick(now)
    assert (lit.published[-1].message, lit.published[-1].source) == (NONE, "failsafe")
    assert all(d.expires - d.time <= 20 * MINUTE for d in lit.published)


@pytest.mark.parametrize("receiving", [JAMMED, (0, 0)], ids=["congested", "empty"])
def test_at_each_step_nobody_is_sent_to_a_congested_or_empty_roadway(lit, step, receiving):
    for time in range(T, T + INTERVAL, step):
        lit.now = time + step + 1
        arrivals = varied(time, step, receiving) if receiving[0] else (0, None)
        lit.send(time, departures=varied(time, step, JAMMED), arrivals=arrivals)
    dark_by = T + max(step, 2 * MINUTE)
    assert {d.message for d in lit.published if d.time >= dark_by} == {NONE}


def test_at_each_step_a_reversal_has_a_dark_pause(lit, step):
    play(lit, T, T + 2 * INTERVAL, departures=FREE, arrivals=JAMMED)
    *_, before, pause, after = (next(run) for _, run in groupby(lit.published, lambda d: d.message))
    assert (before.message, pause.message, after.message) == (USE_ARRIVALS, NONE, USE_DEPARTURES)
    assert after.time - pause.time >= 10 * MINUTE


@pytest.mark.parametrize(
    ("arrivals", "lag"), [((12, 300), 1), (FREE, HOUR), (FREE, -HOUR)], ids=["bad", "old", "future"]
)
def test_at_each_step_faulty_old_or_future_readings_light_nothing(home, step, arrivals, lag):
    with Bench(site(home, step)) as bench:
        play(bench, T, T + 2 * INTERVAL, lag, departures=JAMMED, arrivals=arrivals)
        assert {d.message for d in bench.published} == {NONE}
        assert "arrivals" in bench.active_alarms()


def test_at_each_step_an_override_wins_and_ends_on_time_across_a_restart(lit, step):
    lit.now = T + 30
    OperatorCommands(lit.runner, "olga").override(NONE, 22 * MINUTE, "Works")
    lit.restart()
    play(lit, T, T + INTERVAL, departures=JAMMED, arrivals=FREE)
    play(lit, T + INTERVAL, (T + 22 * MINUTE) // step * step, departures=JAMMED, arrivals=FREE)
    assert lit.tick(T + 22 * MINUTE + 29).source == "operator"
    assert {d.message for d in lit.published if d.time > T} == {NONE}
    assert lit.tick(T + 22 * MINUTE + 30).source == "auto"


@pytest.mark.parametrize("mode", ["approve", "shadow"])
def test_at_each_step_automation_only_proposes_outside_auto_mode(home, step, mode):
    with Bench(site(home, step, mode=mode)) as bench:
        play(bench, T, T + INTERVAL, departures=JAMMED, arrivals=FREE)
    assert ({d.message for d in bench.published}, bench.published[-1].proposed) == ({NONE}, USE_ARRIVALS)


def test_at_each_step_nothing_is_published_or_kept_that_was_not_stored(lit, home, step, monkeypatch):
    def fail(*_):
        raise sqlite3.OperationalError("database or disk is full")

    before = len(lit.published), home.export("readings", "--step-minutes", step // MINUTE)
    monkeypatch.setattr(decisions, "store", fail)
    with pytest.raises(sqlite3.OperationalError):
        play(lit, T, T + step, departures=JAMMED, arrivals=FREE)
    assert (len(lit.published), home.export("readings", "--step-minutes", step // MINUTE)) == before


def test_at_each_step_a_site_decides_beside_one_with_a_ruined_journal(home, step):
    ruined = site(home, step, tables=site_table("ruined")).site("ruined")
    ruined.folder.mkdir(parents=True)
    ruined.journal_path.write_bytes(b"no database" * 100)
    with home.embedded_service() as service:
        for time in range(T, T + INTERVAL, step):
            for roadway, traffic in zip(ROADWAYS, (JAMMED, FREE), strict=True):
                flow, speed = varied(time, step, traffic)
                payload = json.dumps({"time": stamp(time), "flow": flow, "speed": speed}).encode()
                for loop in service._loops:
                    loop.inbox.put(Delivery(f"readings/{roadway}", payload))
        runner = service.runners["main"]
        eventually(lambda: runner.in_force and runner.in_force.message is USE_ARRIVALS, "the message")
