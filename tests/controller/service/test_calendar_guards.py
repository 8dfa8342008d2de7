"""What the calendar promises of a running site, at each step."""

import pytest

from controller.core.alarms import AlarmKind
from controller.core.orders import Mode
from controller.explanations.reasons import sentence
from controller.service.calendar_commands import CalendarCommands
from controller.service.commands import OperatorCommands
from controller.usecases.calendar_form import EntryForm
from controller.usecases.replay import replay_site
from estimators.domain.vocabulary import HOUR, INTERVAL, MINUTE, Message
from tests.support.bench import Bench, T
from tests.support.field import stamp
from tests.support.steps import FREE, JAMMED, play, site, varied

NONE, USE_ARRIVALS, USE_DEPARTURES = Message
CLOSED, BARRED = {"roadway": "arrivals", "capacity_percent": 0}, {"bars": "use_arrivals"}
pytestmark = pytest.mark.parametrize("step", [MINUTE, 5 * MINUTE, INTERVAL])


@pytest.fixture
def bench(home, step):
    with Bench(site(home, step), now=T - INTERVAL) as bench:
        yield bench


@pytest.fixture
def lit(bench):
    """Its minimum time has yet to run out."""
    play(bench, T - INTERVAL, T, departures=JAMMED, arrivals=FREE)
    assert bench.published[-1].message is USE_ARRIVALS
    return bench


def enter(bench, start=None, end=None, **entry):
    form = EntryForm(reason="Works", start=start and stamp(start), end=end and stamp(end), **entry)
    return CalendarCommands(bench.runner, "olga").add(form)


def why(bench):
    return sentence(bench.published[-1].reason, bench.runner.site.zone)


@pytest.mark.parametrize("entry", [CLOSED, BARRED], ids=["closed", "barred"])
@pytest.mark.parametrize("mode", [Mode.AUTO, Mode.APPROVE])
def test_at_each_step_nobody_is_sent_to_a_closed_or_barred_roadway(lit, entry, mode):
    if mode is Mode.APPROVE:
        OperatorCommands(lit.runner, "olga").set_mode(mode)
        OperatorCommands(lit.runner, "olga").approve(USE_ARRIVALS)
    lit.now, before = T + 20, len(lit.published)
    assert lit.published[-1].message is USE_ARRIVALS
    enter(lit, end=T + INTERVAL, **entry)
    assert (lit.published[-1].time, lit.published[-1].message) == (T + 20, NONE)
    assert "(Works)" in why(lit)
    step = lit.runner.site.step_seconds
    play(lit, T, T + INTERVAL - step, lag=21, departures=JAMMED, arrivals=FREE)
    lit.restart()
    lit.tick(T + INTERVAL - 1)
    assert {(d.message, d.proposed) for d in lit.published[before:]} == {(NONE, None)}
    play(lit, T + INTERVAL - step, T + 2 * INTERVAL, departures=JAMMED, arrivals=FREE)
    assert USE_ARRIVALS in (lit.published[-1].message, lit.published[-1].proposed)


def test_at_each_step_no_message_expires_after_a_closure_begins(lit):
    begins, before = T + 17 * MINUTE + 30, len(lit.published)
    enter(lit, start=begins, **CLOSED)
    play(lit, T, T + INTERVAL, departures=JAMMED, arrivals=FREE)
    assert {(d.message, d.expires) for d in lit.published[before:]} == {(USE_ARRIVALS, begins)}
    assert lit.tick(begins).message is NONE
    assert max(p.end for p in replay_site(lit.runner.site, T - HOUR, T + HOUR).periods if p.message.lit) <= begins


def test_at_each_step_no_message_starts_that_a_closure_would_cut_short(bench):
    enter(bench, start=T - INTERVAL + 5 * MINUTE + bench.runner.site.step_seconds, **BARRED)
    play(bench, T - INTERVAL, T, departures=JAMMED, arrivals=FREE)
    assert {d.message for d in bench.published} == {NONE}


@pytest.mark.parametrize(("percent", "message"), [(50, NONE), (90, USE_DEPARTURES)])
def test_at_each_step_a_cut_that_leaves_no_room_forbids_the_message(bench, percent, message):
    enter(bench, roadway="departures", capacity_percent=percent, **BARRED)
    play(bench, T - INTERVAL, T + INTERVAL, departures=FREE, arrivals=JAMMED)
    assert {d.message for d in bench.published} | {NONE} == {NONE, message}
    assert message.lit or why(bench).startswith("Departures is cut to 50% of its capacity (Works)")


@pytest.mark.parametrize("reports", [{"arrivals": (0, None)}, {}], ids=["zeros", "silence"])
def test_at_each_step_a_closed_roadway_is_no_fault_and_its_drivers_are_sent_away(bench, step, reports):
    play(bench, T - INTERVAL, T, departures=FREE, arrivals=FREE)
    enter(bench, start=T, **CLOSED)
    before = len(bench.published)
    for time in range(T, T + HOUR + INTERVAL, step):
        bench.now = time + step + 1
        bench.send(time, departures=varied(time, step, FREE), **reports)
        bench.tick(bench.now + (0 if step == MINUTE else 200))
    assert {(d.message, d.source) for d in bench.published[before - 1 :]} == {(USE_DEPARTURES, "auto")}
    assert why(bench) == "Arrivals is closed (Works), so its drivers are sent to Departures."
    assert not bench.active_alarms()


def test_at_each_step_a_running_site_takes_up_an_import(lit):
    rows = f"start,end,roadway,capacity_percent\n{stamp(T)},,arrivals,0\n"
    lit.home.run("import", "events", lit.home.write("events.csv", rows))
    assert lit.tick(T + 10).message is NONE


def test_at_each_step_an_override_into_a_closure_stands_and_is_an_alarm(lit):
    OperatorCommands(lit.runner, "olga").override(USE_ARRIVALS, HOUR, "Coach")
    number = enter(lit, **CLOSED).id
    assert lit.published[-1].message is USE_ARRIVALS
    assert [alarm.kind for alarm in lit.active_alarms().values()] == [AlarmKind.SENT_TO_CLOSURE]
    CalendarCommands(lit.runner, "olga").remove(number)
    assert not lit.active_alarms()


def test_at_each_step_no_decision_sees_an_entry_before_it_was_made_or_after_it_was_removed(lit):
    made, removed = T + INTERVAL + 10, T + 3 * INTERVAL + 10
    play(lit, T, T + INTERVAL, departures=JAMMED, arrivals=FREE)
    lit.now = made
    number = enter(lit, start=T - HOUR, **BARRED).id
    play(lit, T + INTERVAL, T + 3 * INTERVAL, departures=JAMMED, arrivals=FREE)
    lit.now = removed
    CalendarCommands(lit.runner, "olga").remove(number)
    play(lit, T + 3 * INTERVAL, T + HOUR, departures=JAMMED, arrivals=FREE)
    for decisions in (lit.published, replay_site(lit.runner.site, T, T + 2 * HOUR).decisions):
        expected = {d.time: NONE if made <= d.time < removed else USE_ARRIVALS for d in decisions if d.time >= T}
        assert {d.time: d.message for d in decisions if d.time >= T} == expected
        assert set(expected.values()) == {NONE, USE_ARRIVALS}
