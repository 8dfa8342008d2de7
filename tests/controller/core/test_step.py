"""The guards hold for any policy, any readings and any orders."""

from dataclasses import dataclass, replace
from datetime import UTC
from itertools import groupby, pairwise
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from controller.core.orders import Approval, Mode, Orders, Override
from controller.core.policies.reactive import ReactiveRule
from controller.core.policy import Proposal
from controller.core.reasons import JamInDoubt, MinimumTime, NoCongestion, ReceivingTooFast, ReceivingUnchanged
from controller.core.state import Inputs, Rules, Source, State
from controller.core.step import step
from controller.explanations.reasons import sentence
from estimators.detectors.congestion import Basis, SpeedFlowCurve
from estimators.domain.events import NO_EVENTS, Event, Events
from estimators.domain.history import History
from estimators.domain.vocabulary import INTERVAL, MINUTE, Message, Roadway, SpeedUnit

ZONE, START = ZoneInfo("UTC"), 1_780_000_200
CURVE = SpeedFlowCurve(free_flow_speed=25, critical_speed=16, capacity=350, basis=Basis.CONFIGURED)
FREE, JAMMED, MISSING = (200, 24), (300, 6), (np.nan, np.nan)
AUTO = Orders(Mode.AUTO)
NONE, USE_ARRIVALS, USE_DEPARTURES = Message


@dataclass
class Scripted:
    """A policy with no sense: it proposes whatever it was handed."""

    messages: list
    lookback: int = INTERVAL

    def propose(self, situation):
        return Proposal(self.messages[(situation.recent.end - START) // INTERVAL - 1], NoCongestion())


def rules(policy=None, curves=(CURVE, CURVE)):
    return Rules(ZONE, curves, policy or ReactiveRule(), 30 * MINUTE)


def drive(intervals, using=None, orders=AUTO, later=None, events=NO_EVENTS):
    """Each interval is (departures, arrivals), each of those (flow, speed). Gives the state and the decisions.

    `later` has the orders that take over, by the number of the interval.
    """
    table = np.array(intervals, float)
    history = History(START, ZONE, SpeedUnit.MPH, table[..., 0], table[..., 1], np.zeros((len(table), 2)))
    history, state, decisions = replace(history, events=events), State(), []
    for end in history.times + INTERVAL:
        orders = later.get(len(decisions), orders) if later else orders
        state, decision = step(state, Inputs(orders, history.between(START, end)), int(end), using or rules())
        decisions.append(decision)
    return state, decisions


def messages(*arguments):
    return [decision.message for decision in drive(*arguments)[1]]


reading = st.one_of(
    st.sampled_from([FREE, FREE, JAMMED, MISSING, (0, np.nan), (90, np.nan), (9000, 20), (200, 300), (4, 3)]),
    st.tuples(st.integers(1, 400), st.floats(1, 30)),
    st.tuples(st.integers(100, 400), st.floats(17, 30)),
)


minute = st.integers(0, 150).map(lambda minutes: START + minutes * MINUTE)
entry = st.builds(
    lambda start, minutes, roadway, effect, made: Event(
        start, start + minutes * MINUTE, roadway, name="Works", known_from=made, **effect
    ),
    minute,
    st.integers(1, 60),
    st.sampled_from(Roadway),
    st.sampled_from([{"capacity_share": 0}, {"barred": True}]),
    minute,
)


@settings(max_examples=100)
@given(st.lists(st.sampled_from(Message), min_size=10, max_size=10), st.lists(entry, min_size=1, max_size=4))
def test_the_calendar_binds_every_policy(proposals, entries):
    traffic, using = [((200 + n, 24 - n / 10),) * 2 for n in range(10)], rules(Scripted(proposals))
    _, decisions = drive(traffic, using, events=Events(tuple(entries)))
    for decision, untold in zip(decisions, drive(traffic, using)[1], strict=True):
        known = Events(tuple(entries)).known_at(decision.time)
        assert known or decision == untold
        if decision.message.lit:
            assert decision.message.receiving not in [e.roadway for e in known.during(decision.time, decision.expires)]


@settings(max_examples=300)
@given(st.lists(st.tuples(reading, reading, st.sampled_from(Message)), min_size=1, max_size=24), st.booleans())
def test_the_guards_bind_every_policy(rows, scripted):
    policy = Scripted([row[2] for row in rows]) if scripted else ReactiveRule()
    _, decisions = drive([row[:2] for row in rows], rules(policy))

    for row, decision in zip(rows, decisions, strict=True):
        assert 0 < decision.expires - decision.time <= 20 * MINUTE
        assert sentence(decision.reason, UTC).endswith(".")
        if any(r in (MISSING, (90, np.nan), (9000, 20), (200, 300)) for r in row[:2]):
            assert (decision.message, decision.source) == (NONE, Source.FAILSAFE)
        if decision.message.lit:
            flow, speed = row[decision.message.receiving.column]
            assert flow > 0
            assert speed >= max(9, 16 * min(1, flow / 70))
    for before, after in pairwise(decisions):
        assert not (before.message.lit and after.message.lit and before.message is not after.message)
    runs = [list(run) for _, run in groupby(range(len(rows)), key=lambda i: decisions[i].message)]
    for run, following in pairwise(runs):
        if (message := decisions[run[0]].message).lit and len(run) < 2:
            (flow, speed), cut_short = rows[following[0]][message.receiving.column], decisions[following[0]]
            doubted = isinstance(cut_short.reason, JamInDoubt | ReceivingTooFast | ReceivingUnchanged)
            assert cut_short.source is Source.FAILSAFE or doubted or not (flow > 0 and speed >= 16)


@given(st.lists(st.tuples(reading, reading), min_size=1, max_size=12), st.sampled_from([Mode.APPROVE, Mode.SHADOW]))
def test_without_auto_mode_every_message_is_only_a_proposal(rows, mode):
    _, proposed = drive(rows, rules(), Orders(mode))
    assert {decision.message for decision in proposed} == {NONE}
    if mode is Mode.SHADOW:
        assert [decision.proposed or NONE for decision in proposed] == messages(rows)
    else:
        assert not any(isinstance(decision.reason, MinimumTime) for decision in proposed)


def test_the_rule_diverts_and_lets_go_with_hysteresis():
    speeds = [24, 17, 15, 14, 17, 17.4, 18, 17]
    assert messages([((300 + i, speed), (200 + i, 24)) for i, speed in enumerate(speeds)]) == [
        *[NONE] * 2,
        *[USE_ARRIVALS] * 4,
        *[NONE] * 2,
    ]


def test_a_message_is_kept_for_its_minimum_and_rests_before_its_opposite():
    assert messages([(JAMMED, FREE), (FREE, FREE), (FREE, FREE)]) == [USE_ARRIVALS, USE_ARRIVALS, NONE]
    assert messages([(JAMMED, FREE), (FREE, JAMMED), (FREE, JAMMED)]) == [USE_ARRIVALS, NONE, USE_DEPARTURES]


def test_the_minimum_counts_only_time_really_lit():
    rows = [(JAMMED, FREE), ((301, 6), (201, 24)), (FREE, FREE), ((202, 24), (202, 24))]
    _, unapproved = drive([rows[0], rows[2]], rules(), Orders(Mode.APPROVE))
    assert [decision.proposed for decision in unapproved] == [USE_ARRIVALS, None]

    approved = Orders(Mode.APPROVE, approval=Approval(USE_ARRIVALS, START + INTERVAL, "ops"))
    held_dark = Orders(Mode.AUTO, (Override(NONE, START, START + 2 * INTERVAL, "ops", "Works"),))
    lit_late = [NONE, USE_ARRIVALS, USE_ARRIVALS, NONE]
    assert messages(rows, rules(), Orders(Mode.APPROVE), {1: approved}) == lit_late
    assert messages(rows, rules(), held_dark) == lit_late


def test_three_slow_cars_at_night_are_no_jam_but_a_standstill_is():
    assert messages([((3, 8), FREE)]) == [NONE]
    assert messages([((12, 1), FREE)]) == [USE_ARRIVALS]


def test_a_site_that_knows_no_speeds_says_what_it_waits_for():
    _, (decision,) = drive([(JAMMED, FREE)], rules(curves=None))
    assert (decision.message, decision.ratios) == (NONE, (None, None))
    assert "first night" in sentence(decision.reason, UTC)


def test_a_message_stands_between_intervals_and_goes_dark_when_no_readings_follow():
    state, (lit,) = drive([(JAMMED, FREE)])
    assert step(state, Inputs(AUTO), lit.expires - 1, rules())[1] is None
    _, dark = step(state, Inputs(AUTO), lit.expires, rules())
    assert (dark.message, dark.source) == (NONE, Source.FAILSAFE)


@pytest.mark.parametrize("minutes", [5, 20, 47, 720])
def test_an_override_is_renewed_without_a_gap_and_ends_at_its_fixed_time(minutes):
    until = START + minutes * MINUTE
    orders = Orders(Mode.APPROVE, (Override(USE_DEPARTURES, START, until, "ops", "Lane closed"),))
    state = State()
    for now in range(START, until, 20):
        state, _ = step(state, Inputs(orders), now, rules(curves=None))
        assert state.decision.message is USE_DEPARTURES
        assert now < state.decision.expires <= min(now + 20 * MINUTE, until)
    assert step(state, Inputs(orders), until, rules())[1].message is NONE


def test_automation_does_not_reverse_an_override_that_has_just_ended():
    now = START + INTERVAL
    orders = Orders(Mode.AUTO, (Override(USE_DEPARTURES, START, now + MINUTE, "ops", "Lane closed"),))
    state, _ = drive([(JAMMED, FREE)], rules(), orders)
    assert step(state, Inputs(orders), now + MINUTE, rules())[1].message is NONE


def test_an_approval_covers_one_run_of_a_proposal():
    orders = Orders(Mode.APPROVE, approval=Approval(USE_ARRIVALS, START + INTERVAL, "ops"))
    rows = [(JAMMED, FREE), (JAMMED, FREE), (FREE, FREE), (JAMMED, (150, 24))]
    _, decisions = drive(rows, rules(), orders)
    assert [d.message for d in decisions] == [USE_ARRIVALS, USE_ARRIVALS, NONE, NONE]
    assert decisions[-1].proposed is USE_ARRIVALS


def test_a_detector_out_of_service_darkens_the_sign_at_once():
    state, (lit,) = drive([(JAMMED, FREE)])
    orders = Orders(Mode.AUTO, out_of_service=frozenset({Roadway.ARRIVALS}))
    _, decision = step(state, Inputs(orders), lit.time + 5, rules())
    assert decision.message is NONE
    assert "Arrivals detector is out of service" in sentence(decision.reason, UTC)


def test_no_message_starts_towards_a_speed_that_may_be_stuck_but_one_that_is_lit_stays():
    learned = rules(curves=(CURVE.model_copy(update={"stuck_after": 120 * MINUTE}),) * 2)
    arrivals = [(200 + i, speed) for i, speed in enumerate([23, 25, 23, *[22] * 5, *[24] * 5])]
    departures = [(300 + i, 24 + i % 2 if i < 6 else 6 + i % 2) for i in range(len(arrivals))]
    _, decisions = drive(list(zip(departures, arrivals, strict=True)), learned)
    assert [decision.message for decision in decisions] == [NONE] * 8 + [USE_ARRIVALS] * 5
    assert "Arrivals may be stuck" in sentence(decisions[6].reason, ZONE)


JAM = [(300, 6.1), (310, 5.8), (305, 6.4), (295, 6.0)]
ROOM = [(200, 24.1), (205, 23.6), (195, 24.4), (210, 23.9)]
BEFORE = [(220, 24.8), (230, 25.1)]


@pytest.mark.parametrize(
    ("departures", "arrivals", "lit", "cause"),
    [
        ([*BEFORE, (235, 15.4), (228, 15.6)], ROOM, [0, 0, 0, 0], "jam_in_doubt"),
        ([(300, 6.1), (190, 15.3), (180, 15.6), (170, 15.4)], ROOM, [1, 1, 1, 0], "jam_in_doubt"),
        ([(310, 6), (290, 6), (300, 6), (150, 6)], ROOM, [1, 1, 1, 0], "jam_in_doubt"),
        (JAM, [*BEFORE, (260, 39.5), (330, 19.2)], [1, 1, 1, 0], "receiving_too_fast"),
        (JAM, [(170, 23), (200, 23), (250, 23), (330, 23)], [1, 1, 1, 0], "receiving_unchanged"),
        (JAM, [(250, 23), (260, 23), (255, 23), (110, 23)], [1, 1, 1, 0], "receiving_unchanged"),
    ],
    ids=["to mph", "to mph in a jam", "stuck in a jam", "to km/h", "stuck as it fills", "stuck as it is blocked"],
)
def test_no_message_rests_on_a_speed_that_its_flow_belies(departures, arrivals, lit, cause):
    _, decisions = drive(list(zip(departures, arrivals, strict=True)))
    assert ([decision.message.lit for decision in decisions], decisions[-1].reason.name) == (lit, cause)
    assert sentence(decisions[-1].reason, ZONE)


@pytest.mark.parametrize("jam", [[(235, 7), (228, 6)], [(150, 15.4), (140, 15.6)], [(330, 15.4), (335, 15.6)]])
def test_a_sudden_jam_is_answered_at_once_if_it_is_deep_or_cuts_the_flow_or_comes_at_capacity(jam):
    assert messages(list(zip([*BEFORE, *jam], ROOM, strict=True))) == [NONE, NONE, USE_ARRIVALS, USE_ARRIVALS]


def test_a_standstill_at_the_detectors_lowest_speed_is_answered_while_its_flow_falls():
    assert messages(list(zip([(300, 6.1), (150, 3), (110, 3), (60, 3)], ROOM, strict=True))) == [USE_ARRIVALS] * 4
