import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from estimators.domain.vocabulary import DAY, HOUR, MINUTE
from simulators.terminal.layout import Staffed, load_terminal
from simulators.terminal.parties import Mix, load_network
from simulators.terminal.queues import NOBODY, serve
from simulators.terminal.run import simulate
from simulators.terminal.schedule import Schedule


def desks(staff, wait=10):
    return Staffed(place="hall", staff=staff, expected_wait_minutes=wait)


def erlang_c(servers, load):
    """The chance of having to wait."""
    busy = load**servers / math.factorial(servers) * servers / (servers - load)
    return busy / (busy + sum(load**k / math.factorial(k) for k in range(servers)))


@pytest.mark.parametrize(("servers", "load"), [(1, 0.6), (3, 2.4), (10, 8.0)])
def test_waits_agree_with_erlang_c(servers, load):
    rng, people = np.random.default_rng(0), 1_000_000
    reached = rng.exponential(MINUTE / load, people).cumsum()
    waits = (serve(desks(servers), reached, rng.exponential(MINUTE, people)).started - reached) / MINUTE
    chance = erlang_c(servers, load)
    assert np.mean(waits > 1e-6) == pytest.approx(chance, rel=0.02)
    assert waits.mean() == pytest.approx(chance / (servers - load), rel=0.04)
    assert np.mean(waits > 1) == pytest.approx(chance * math.exp(load - servers), rel=0.05)


def test_the_whole_terminal_agrees_with_erlang_c():
    """Lone travellers on a steady stream of flights reach security almost as a Poisson stream, 3 a minute."""
    network = load_network()
    alone = network.with_table("group_size", np.array([[1.0, 0, 0, 0]] * 2), "test")
    curve = {"p10": 200, "p50": 300, "p90": 400}
    terminal = load_terminal().changed(
        {
            "load_factor": 1,
            "facilities": [],
            "show_up": {"early_departure": curve, "departure": curve},
            "check_in": {"used_by": []},
            "security": {"staff": 4, "seconds_per_passenger": 56, "variation": 1},
        }
    )
    times = 20_000 * DAY + np.arange(0, 100 * DAY, 5 * MINUTE)
    summary = simulate(Schedule.timetable(times, times < 0, np.full(len(times), 15.0)), terminal, Mix.of(alone))
    expected = erlang_c(4, 2.8) / (4 - 2.8) * 56 / MINUTE
    assert summary.queues["security"].wait_minutes.mean == pytest.approx(expected, rel=0.07)


def test_desks_open_and_close_on_the_hour():
    roster = [0] * 5 + [1, 2] + [0] * 17
    reached = np.array([4.0, 4.1, 4.2, 4.3, 6.9]) * HOUR
    started = serve(desks(roster), reached, np.array([1.5, 0.75, 1, 1, 1]) * HOUR).started
    assert started / HOUR == pytest.approx([5, 6, 6.5, 6.75, 29])


@given(st.lists(st.integers(0, 4), min_size=24, max_size=24).filter(any), st.integers(0, 1000))
def test_nobody_is_served_early_out_of_turn_or_at_a_closed_desk(roster, seed):
    rng = np.random.default_rng(seed)
    reached, service = rng.uniform(0, DAY, 300), rng.uniform(1, 600, 300)
    started = serve(desks(roster), reached, service).started
    assert (started >= reached).all()
    assert (np.diff(started[np.argsort(reached)]) >= 0).all()
    at_desks = ((started <= started[:, None]) & (started[:, None] < started + service)).sum(axis=1)
    assert (at_desks <= np.array(roster)[(started % DAY // HOUR).astype(int)]).all()


@given(st.lists(st.integers(0, 4), min_size=24, max_size=24).filter(any), st.integers(0, 1000))
def test_a_line_that_is_carried_over_gives_the_waits_of_an_unbroken_one(roster, seed):
    rng = np.random.default_rng(seed)
    reached, service = np.sort(rng.uniform(0, 3 * DAY, 300)), rng.uniform(1, 3000, 300)
    line, started = NOBODY, []
    for part in np.split(np.arange(300), [100, 100, 103, 200]):
        some, _, line = serve(desks(roster), reached[part], service[part], line)
        started += some.tolist()
    assert started == pytest.approx(serve(desks(roster), reached, service).started)


@pytest.mark.parametrize("people", [3_000, 300_000])
def test_planned_staff_keep_to_the_wait_and_are_not_idle(people):
    rng = np.random.default_rng(0)
    reached, service = rng.normal(12 * HOUR, 2 * HOUR, people), rng.gamma(4, 15, people)
    started, staff, _ = serve(desks("planned", wait=10), reached, service)
    assert np.quantile(started - reached, 0.99) < 12 * MINUTE
    assert service.sum() > 0.65 * staff.sum() * HOUR
