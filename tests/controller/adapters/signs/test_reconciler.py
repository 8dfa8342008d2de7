"""One sign's reconciler against the stand-in's logic, with no network and with the clock in the test's hand."""

import asyncio
import random
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pysnmp.smi.error import SmiError

from controller.adapters.signs import message_table, mib, ntcip
from controller.adapters.signs.reconciler import DesiredState, Reconciler
from controller.adapters.signs.snmp import NoAnswer, Refusal
from controller.config.signs import SignSettings
from controller.config.site import SiteSettings
from controller.service.commands import SHORTEST_ON_NTCIP
from estimators.domain.vocabulary import DAY, MINUTE, Message
from tests.support import sign as stand_in

NONE, USE_ARRIVALS, USE_DEPARTURES = Message
MULTI = {
    NONE: "",
    USE_ARRIVALS: "[jl3]DEPARTURES FULL[nl]USE ARRIVALS",
    USE_DEPARTURES: "[jl3]ARRIVALS FULL[nl]USE DEPARTURES",
}
VECTOR = b"[jp3]TEST [fl]Flashing[/fl]"


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(message_table, "VALIDATION_POLL_SECONDS", 0)


class Gantry:
    """Also the reconciler's link to the sign."""

    def __init__(self, settings=None, step=15 * MINUTE, **options):
        self.step, self.closed, self.latency = step, False, 0.02
        self.now, self.loses_packet, self.before_write = 0.0, lambda: False, lambda _: None
        self.sign = stand_in.Controller(lambda: self.now, **options)
        self.settings = SignSettings(host="sign", community="c", **settings or {})
        self.restart()

    def restart(self):
        wording = SiteSettings(timezone="UTC", speed_unit="mph", signs={"gantry": self.settings}).wording_on("gantry")
        sign = ntcip.Sign(self, self.settings, wording, lambda _: self.closed)
        self.reconciler = Reconciler(sign, self.settings, lambda: self.now, self.step)

    async def get(self, *oids):
        return self._exchange(lambda: [self.sign.read(oid.removeprefix(stand_in.DMS)) for oid in oids])

    async def set(self, values, resend=True):
        self.before_write(values)
        self._exchange(lambda: [self.sign.write(oid.removeprefix(stand_in.DMS), v) for oid, v in values.items()])

    def _exchange(self, act):
        self.now += self.latency
        if self.loses_packet():
            raise NoAnswer("request lost")
        try:
            answer = act()
        except (KeyError, SmiError) as error:
            raise Refusal(repr(error)) from None
        if self.loses_packet():
            raise NoAnswer("answer lost")
        return answer

    def want(self, message, seconds=20 * MINUTE, shadow=False):
        self.reconciler.desired = DesiredState(message, self.now + seconds, shadow)
        return self.poll()

    def poll(self):
        """Gives the name of the alarm, if any."""
        self.result = asyncio.run(self.reconciler.poll())
        return self.result.trouble and self.result.trouble.kind

    def watch(self, seconds):
        """Runs as the service would, and gives what the sign showed just before each poll."""
        end, seen = self.now + seconds, set()
        while self.now + self.reconciler.rest_seconds(self.result) < end:
            self.now += self.reconciler.rest_seconds(self.result)
            seen.add(self.sign.multi)
            self.poll()
        self.now = max(self.now, end)
        return seen | {self.sign.multi}


def test_both_sides_match_the_published_vectors():
    assert mib.message_crc(VECTOR) == stand_in.crc(VECTOR + bytes(2)) == 0x95F9
    code = mib.activation_code(267, 55, mib.MessageId(4, 5, 0x95F9), bytes.fromhex("67 08 09 0A"))
    assert code == bytes.fromhex("01 0B 37 04 00 05 95 F9 67 08 09 0A")
    sign = stand_in.Controller()
    sign.table[4, 5] = stand_in.Row(VECTOR, status=stand_in.VALID)
    sign.write("6.3.0", code)
    assert sign.activations == [(267, 55, VECTOR.decode())]


@pytest.mark.parametrize("has_beacon", [True, False])
def test_a_message_is_defined_once_shown_and_blanked(has_beacon):
    gantry = Gantry(has_beacon=has_beacon)
    for message in (USE_ARRIVALS, NONE, USE_DEPARTURES, USE_ARRIVALS, NONE):
        assert gantry.want(message) is None
        assert gantry.sign.multi == MULTI[message]
    assert [value for _, value in gantry.sign.writes].count(stand_in.VALIDATE) == 2
    assert {(minutes, priority) for minutes, priority, _ in gantry.sign.activations} == {(19, 1), (1, 1)}


@pytest.mark.parametrize("seconds", [SHORTEST_ON_NTCIP - 1, 119, 120, 121, 300, 1195, 1200])
def test_a_message_stays_up_until_its_expiry_and_the_sign_ends_it_unaided(seconds):
    gantry = Gantry()
    gantry.want(USE_ARRIVALS, seconds)
    assert gantry.watch(seconds - 6) == {MULTI[USE_ARRIVALS]}
    assert len(gantry.sign.activations) <= 3
    assert gantry.sign.ends <= seconds


@pytest.mark.parametrize("latency", [0.02, 1.5, 4])
@pytest.mark.parametrize("seconds", [55, 60, 61, 66, 75, 130, 140, 201])
def test_no_timer_ends_after_the_expiry_however_short_that_is_or_slow_the_link(seconds, latency):
    gantry = Gantry()
    gantry.want(NONE)
    gantry.latency = latency
    for cut in (0, 3):
        deadline = gantry.reconciler.desired.deadline - cut if cut else gantry.now + seconds + 4 * latency
        gantry.want(USE_ARRIVALS, deadline - gantry.now)
        assert not gantry.sign.multi or gantry.sign.ends <= deadline


@pytest.mark.parametrize(("rows", "quirks"), [(6, []), (2, []), (3, ["version 1"]), (2, ["version 1"])])
def test_a_closed_roadway_is_called_closed_even_if_the_table_has_no_row_to_spare(rows, quirks):
    gantry = Gantry(rows=rows, quirks=quirks)
    for message in (NONE, USE_ARRIVALS, USE_DEPARTURES, NONE, USE_DEPARTURES, USE_ARRIVALS):
        for gantry.closed in (False, True, False, True):
            text = MULTI[message].replace("FULL", "CLOSED") if gantry.closed else MULTI[message]
            assert (gantry.want(message), gantry.sign.multi) == (None, text)
    gantry.restart()
    assert (gantry.want(NONE), gantry.sign.multi) == (None, "")


@pytest.mark.parametrize("settings", [{"characters": 16}, {}])
def test_a_sign_too_narrow_for_closed_gives_only_the_advice(settings):
    gantry = Gantry(settings, characters=16)
    gantry.closed = True
    assert (gantry.want(USE_ARRIVALS), gantry.sign.multi) == (None, "[jl3][nl]USE ARRIVALS")
    assert (gantry.want(USE_DEPARTURES), gantry.sign.multi) == (None, "[jl3]ARRIVALS CLOSED[nl]USE DEPARTURES")


def test_a_renewed_override_never_flickers_and_ends_at_its_original_time():
    gantry = Gantry()
    for seconds in (1200, 1200, 540):
        gantry.want(USE_ARRIVALS, seconds)
        assert gantry.watch(min(seconds - 6, 1141)) == {MULTI[USE_ARRIVALS]}
    assert gantry.sign.ends <= gantry.reconciler.desired.deadline


def test_an_earlier_expiry_shortens_the_signs_timer():
    gantry = Gantry()
    gantry.want(USE_ARRIVALS)
    gantry.want(USE_ARRIVALS, 200)
    assert gantry.sign.ends < 201


@pytest.mark.parametrize("priority", [50, 51, 255])
def test_a_more_important_message_is_never_displaced_or_blanked(priority):
    gantry = Gantry({"priority": 50})
    gantry.want(USE_ARRIVALS)
    gantry.sign.show_foreign("EVACUATE", priority, row=5)
    assert [gantry.want(USE_DEPARTURES), gantry.want(NONE)] == ["sign_outranked", None]
    assert (gantry.sign.multi, gantry.sign.ends) == ("EVACUATE", float("inf"))


@pytest.mark.parametrize("message", [NONE, USE_DEPARTURES])
def test_nor_is_one_that_goes_up_in_the_middle_of_the_dialogue(message):
    gantry = Gantry()
    gantry.want(USE_ARRIVALS)
    gantry.before_write = lambda values: mib.ACTIVATE in values and gantry.sign.show_foreign("EVACUATE", 200, row=5)
    gantry.want(message)
    assert gantry.sign.multi == "EVACUATE"


def test_a_lesser_message_gives_way_but_is_not_blanked_and_keeps_its_row():
    gantry = Gantry({"priority": 11})
    gantry.sign.show_foreign("WELCOME", 10)
    gantry.want(NONE)
    assert gantry.sign.multi == "WELCOME"
    gantry.want(USE_ARRIVALS)
    assert (gantry.sign.multi, gantry.sign.table[3, 1].multi) == (MULTI[USE_ARRIVALS], b"WELCOME")
    gantry.want(USE_DEPARTURES)
    assert [state.description for state in gantry.reconciler.displaced] == [
        "'WELCOME' of priority 10 from 'control room'"
    ]


@pytest.mark.parametrize("multi", ["ROAD CLOSED[nl]DO NOT ENTER", "[g3]"])
@pytest.mark.parametrize("priority", [1, 2, 11, 15])
@pytest.mark.parametrize("owner", [b"iris", b"", b"curbwise"])
def test_with_no_priority_configured_any_other_message_keeps_the_sign(multi, priority, owner):
    gantry = Gantry()
    gantry.sign.show_foreign(multi, priority, owner=owner)
    assert [gantry.want(USE_ARRIVALS), gantry.want(NONE)] == ["sign_outranked", None]
    assert (gantry.sign.multi, gantry.sign.activations) == (multi, [])


def test_with_no_priority_configured_any_other_system_can_take_the_sign_and_its_first_row():
    gantry = Gantry()
    gantry.want(USE_ARRIVALS)
    assert (gantry.sign.face.priority, gantry.sign.table[3, 1]) == (1, stand_in.Row())


def test_a_displacement_is_known_even_if_the_answer_to_it_is_lost():
    gantry = Gantry({"priority": 11})
    gantry.sign.show_foreign("WELCOME", 10)
    answers = iter([True])
    gantry.loses_packet = lambda: bool(gantry.sign.activations) and next(answers, False)
    gantry.want(USE_ARRIVALS)
    assert [state.multi for state in gantry.reconciler.displaced] == ["WELCOME"]


def test_a_message_from_before_the_priority_was_lowered_can_still_be_taken_down():
    gantry = Gantry({"priority": 50})
    gantry.want(USE_ARRIVALS)
    gantry.settings = Gantry().settings
    gantry.restart()
    assert (gantry.want(NONE), gantry.sign.multi) == (None, "")


@pytest.mark.parametrize("rows", [2, 3, 6])
def test_a_version_1_sign_is_blanked_with_an_empty_message(rows):
    gantry = Gantry(rows=rows, quirks=["version 1"])
    for message in (USE_ARRIVALS, NONE, USE_DEPARTURES, NONE) * 2:
        assert (gantry.want(message), gantry.sign.multi) == (None, MULTI[message])
    assert rows == 2 or [value for _, value in gantry.sign.writes].count(stand_in.VALIDATE) == 3


@pytest.mark.parametrize("flags", [(1, 0), (0, 1), (1, 1)])
def test_a_beacon_that_was_left_on_in_a_row_is_cleared(flags):
    gantry = Gantry()
    gantry.sign.table[3, 2] = stand_in.Row(b"", b"", *flags)
    assert (gantry.want(USE_ARRIVALS), gantry.sign.face.beacon, gantry.sign.face.pixel_service) == (None, 0, 0)


@pytest.mark.parametrize(("mode", "name"), [(1, "other"), (3, "external"), (6, "simulation")])
def test_a_retired_control_mode_is_named(mode, name):
    gantry = Gantry()
    gantry.sign.scalars["6.1.0"] = mode
    assert (gantry.want(USE_ARRIVALS), gantry.sign.writes) == ("sign_control_mode", [])
    assert name in gantry.result.trouble.detail


@pytest.mark.parametrize(("fault", "cause", "most"), [("validate error", "too big", 6), ("", "checksums differ", 32)])
def test_a_message_that_is_never_taken_does_not_wear_the_sign_out(monkeypatch, fault, cause, most):
    gantry = Gantry(characters=14, quirks=[fault]) if fault else Gantry()
    if not fault:
        gantry.before_write = lambda values: values.update(
            {o: b"X" for o, v in values.items() if b"[jl3]" in b"%a" % v}
        )
    monkeypatch.setattr(message_table, "time", SimpleNamespace(monotonic=lambda: gantry.now))
    while gantry.now < DAY:
        assert (gantry.want(NONE), cause in gantry.result.trouble.detail) == ("sign_refused", True)
        gantry.now += 5 * MINUTE
    assert [value for _, value in gantry.sign.writes].count(stand_in.VALIDATE) <= most


def test_a_full_table_is_reported():
    gantry = Gantry(rows=1)
    gantry.sign.show_foreign("WELCOME", 10)
    assert gantry.want(USE_ARRIVALS) == "sign_refused"
    assert "no free row" in gantry.result.trouble.detail


def test_local_mode_is_left_alone_until_it_ends():
    gantry = Gantry()
    gantry.sign.scalars["6.1.0"] = 2
    assert (gantry.want(USE_ARRIVALS), gantry.sign.writes) == ("sign_local", [])
    gantry.sign.scalars["6.1.0"] = 4
    assert (gantry.poll(), gantry.sign.multi) == (None, MULTI[USE_ARRIVALS])


@pytest.mark.parametrize(
    ("bit", "name", "alarm", "shown"),
    [
        (5, "pixel", "sign_errors", USE_ARRIVALS),
        (8, "controller", "sign_unfit", NONE),
        (11, "critical temperature", "sign_unfit", NONE),
    ],
)
def test_error_bits_are_named_and_the_grave_ones_keep_the_sign_dark(bit, name, alarm, shown):
    gantry = Gantry()
    gantry.want(USE_ARRIVALS)
    gantry.sign.scalars["9.7.1.0"] = 1 << bit
    assert (gantry.poll(), gantry.sign.multi) == (alarm, MULTI[shown])
    assert name in gantry.result.trouble.detail


def test_wording_too_big_for_the_signs_own_font_is_found_at_start_up():
    gantry = Gantry(characters=14)
    assert gantry.want(NONE) == "sign_refused"
    gantry.sign.writes.clear()
    assert (gantry.poll(), gantry.sign.writes) == ("sign_refused", [])
    assert "too big" in gantry.result.trouble.detail


def test_its_own_message_is_known_on_a_sign_that_does_not_say_whose_it_shows():
    gantry = Gantry()
    gantry.want(USE_ARRIVALS)
    gantry.sign.face.owner = b""
    assert (gantry.want(NONE), gantry.sign.multi) == (None, "")


def test_a_message_that_the_sign_cannot_show_does_not_leave_its_opposite_up():
    gantry = Gantry(characters=14)
    gantry.want(USE_DEPARTURES)
    assert gantry.sign.multi == MULTI[USE_DEPARTURES]
    assert (gantry.want(USE_ARRIVALS), gantry.sign.multi) == ("sign_refused", "")


@pytest.mark.parametrize("how", ["refuses", "ignores"])
def test_a_message_that_the_sign_does_not_activate_does_not_leave_its_opposite_up(how):
    gantry = Gantry()
    gantry.want(USE_DEPARTURES)

    def fail_diversions(values):
        if mib.ACTIVATE in values and values[mib.ACTIVATE][3] != mib.BLANK_MEMORY:
            if how == "refuses":
                raise Refusal("genErr")
            values.clear()

    gantry.before_write = fail_diversions
    assert (gantry.want(USE_ARRIVALS), gantry.sign.multi, gantry.result.state.text) == ("sign_refused", "", "")


def test_a_text_that_changes_on_its_way_is_not_activated():
    gantry = Gantry()
    gantry.before_write = lambda values: values.update({o: b"USE" for o, v in values.items() if b"[jl3]" in b"%a" % v})
    assert (gantry.want(USE_ARRIVALS), gantry.sign.activations) == ("sign_refused", [])


@pytest.mark.parametrize("memory", ["changeable", "volatile"])
@pytest.mark.parametrize("wanted", Message)
@pytest.mark.parametrize("power_lost", [True, False])
def test_a_sign_that_comes_back_shows_what_is_wanted_now(memory, wanted, power_lost):
    gantry = Gantry({"memory": memory})
    gantry.want(USE_ARRIVALS)
    gantry.loses_packet = lambda: True
    assert [gantry.want(USE_DEPARTURES), gantry.want(wanted)] == ["sign_unreachable"] * 2
    gantry.loses_packet, gantry.sign.activations = lambda: False, []
    if power_lost:
        gantry.sign.lose_power()
    assert (gantry.poll(), gantry.sign.multi) == (None, MULTI[wanted])
    assert {multi for _, _, multi in gantry.sign.activations} <= {MULTI[wanted]}


def test_shadow_mode_writes_nothing_but_takes_down_what_was_just_put_up():
    gantry = Gantry()
    gantry.want(NONE, shadow=True)
    assert gantry.sign.writes == []
    gantry.want(USE_ARRIVALS)
    gantry.want(NONE, shadow=True)
    assert gantry.sign.multi == ""


@given(
    st.lists(
        st.tuples(st.sampled_from(Message), st.integers(120, 1200), st.integers(0, 200), st.booleans()), max_size=6
    ),
    st.integers(0, 99),
    st.sets(st.sampled_from(["version 1", "modify error", "validate error"])),
)
def test_whatever_packets_are_lost_no_timer_outlasts_its_message_and_the_sign_ends_up_right(wishes, seed, quirks):
    gantry, chance, latest = Gantry(quirks=quirks), random.Random(seed), dict.fromkeys(MULTI.values(), 0)
    for message, seconds, pause, restart in wishes:
        if restart:
            gantry.restart()
        latest[MULTI[message]] = max(latest[MULTI[message]], gantry.now + seconds)
        gantry.loses_packet = lambda: chance.random() < 0.1
        gantry.want(message, seconds)
        assert not gantry.sign.multi or gantry.sign.ends <= latest[gantry.sign.multi]
        gantry.loses_packet = lambda: False
        assert (gantry.poll(), gantry.sign.multi) == (None, MULTI[message])
        assert not message.lit or gantry.sign.ends <= gantry.reconciler.desired.deadline
        gantry.now += pause


@pytest.mark.parametrize("step", [MINUTE, 5 * MINUTE, 15 * MINUTE])
def test_at_each_step_a_sign_is_seldom_written_yields_to_others_and_ends_unaided(step):
    def renew(minutes, message=USE_ARRIVALS):
        seen = set()
        for _ in range(minutes * MINUTE // step):
            gantry.want(message)
            assert not gantry.sign.multi.startswith("[jl3]") or gantry.sign.ends <= gantry.reconciler.desired.deadline
            seen |= gantry.watch(step)
        return seen

    gantry = Gantry(step=step)
    assert renew(120) == {MULTI[USE_ARRIVALS]}
    assert len(gantry.sign.activations) <= (12 if step < 15 * MINUTE else 24)
    gantry.loses_packet = lambda: True
    renew(15, USE_DEPARTURES)
    gantry.loses_packet = lambda: False
    assert renew(15, USE_DEPARTURES) == {MULTI[USE_DEPARTURES]}
    gantry.sign.show_foreign("EVACUATE", 255, row=5)
    assert renew(15) | renew(15, NONE) == {"EVACUATE"}
