"""Signs over real SNMP, alone and under the service."""

import asyncio
import contextlib
import subprocess

import httpx
import pytest

from controller.adapters.signs import iris_feed
from controller.adapters.signs.ntcip import Sign
from controller.adapters.signs.reconciler import DesiredState, Reconciler
from controller.adapters.signs.snmp import Link
from controller.config.signs import SignSettings
from controller.config.wording import SignWording, Wording
from controller.service.calendar_commands import CalendarCommands
from controller.service.commands import OperatorCommands
from controller.storage.journal import actions
from controller.usecases.calendar_form import EntryForm
from estimators.domain.vocabulary import Message
from tests.support import sign as stand_in
from tests.support.field import FREE, JAMMED, instant
from tests.support.servers import eventually, program
from tests.support.sign import DMS, StandInSign

T = instant("2026-06-01T06:00:00-07:00")
USE_ARRIVALS = "[jl3]DEPARTURES FULL[nl]USE ARRIVALS"
NET_SNMP = {
    "1": ["-v1", "-c", stand_in.COMMUNITY],
    "2c": ["-v2c", "-c", stand_in.COMMUNITY],
    "3": ["-v3", "-lauthPriv", "-u", stand_in.USER, "-aSHA", "-xAES"],
}
NET_SNMP["3"] += ["-A", stand_in.AUTH_PASSWORD, "-X", stand_in.PRIVACY_PASSWORD]


@pytest.fixture
def sign():
    with StandInSign(has_beacon=False) as sign:
        yield sign


def play(messages, then=lambda: None, **keys):
    """Gives the result of each poll, with what `then` gives after it."""

    async def poll():
        results = []
        with Link(settings) as link:
            reconciler = Reconciler(Sign(link, settings, SignWording(Wording(), Wording())), settings, lambda: 0)
            for message in messages:
                reconciler.desired = DesiredState(message, 630, shadow=False)
                results.append((await reconciler.poll(), then()))
        return results

    settings = SignSettings(**keys)
    return asyncio.run(poll())


def light(**keys):
    return play([Message.USE_ARRIVALS], **keys)[0][0]


def net_snmp(command, sign, folder, *arguments, version="2c"):
    address = f"{sign.transport}:127.0.0.1:{sign.port}"
    line = [program(command), *NET_SNMP[version], "-t20", "-r0", "-m", "", "-Oqv", address, *arguments]
    return subprocess.run(line, capture_output=True, text=True, env={"SNMP_PERSISTENT_DIR": str(folder)})


def alarms(service):
    return {(alarm.subject, alarm.kind) for alarm in service.alarms.active() if alarm.kind.part == "sign"}


@pytest.mark.parametrize("version", NET_SNMP)
def test_snmpget_reads_what_curbwise_put_up(sign, version, tmp_path):
    assert light(**sign.settings(version)).trouble is None
    objects = (DMS + name for name in ("5.8.1.3.5.1", "5.8.1.4.5.1", "5.8.1.8.5.1", "6.4.0"))
    answer = net_snmp("snmpget", sign, tmp_path, *objects, version=version).stdout.splitlines()
    assert answer == [f'"{USE_ARRIVALS}"', '"curbwise"', "1", "9"]


@pytest.mark.parametrize("quirk", stand_in.QUIRKS)
def test_a_sign_with_a_known_quirk_lights_and_goes_dark_with_no_setting(quirk):
    rounds = 10 if quirk == "short ids" else 1  # enough for the ids to wrap round
    with StandInSign(has_beacon=False, quirks=[quirk]) as sign:
        results = play([Message.USE_ARRIVALS, Message.NONE] * rounds, lambda: sign.multi, **sign.settings())
    assert [(result.trouble, shown) for result, shown in results] == [(None, USE_ARRIVALS), (None, "")] * rounds


def test_a_silent_signs_full_table_is_not_blamed_on_the_link():
    with StandInSign(rows=1, quirks=["silent"]) as sign:
        sign.table[3, 1] = stand_in.Row(b"WELCOME", b"iris", status=stand_in.VALID)
        assert "no free row" in light(**sign.settings(), timeout_seconds=0.3, retries=0).trouble.detail


@pytest.mark.parametrize("version", NET_SNMP)
def test_a_sign_is_driven_over_tcp(version, tmp_path):
    with StandInSign("tcp") as sign:
        assert light(**sign.settings(version)).trouble is None
        assert net_snmp("snmpget", sign, tmp_path, DMS + "5.8.1.3.5.1").stdout == f'"{USE_ARRIVALS}"\n'
    assert "nothing takes a TCP connection" in light(**sign.settings(version)).trouble.detail


def test_over_tcp_a_sign_that_comes_back_gets_only_what_is_wanted_now():
    with StandInSign("tcp") as sign:
        sign.connected = False
        wishes = [Message.USE_DEPARTURES, Message.USE_ARRIVALS]
        results = play(
            wishes, lambda: setattr(sign, "connected", True), **sign.settings(), timeout_seconds=0.5, retries=0
        )
    assert [result.trouble and result.trouble.kind for result, _ in results] == ["sign_unreachable", None]
    assert [multi for _, _, multi in sign.activations] == [USE_ARRIVALS]


def test_commissioning_shows_drivers_nothing_and_writes_only_when_asked(home):
    with StandInSign(has_beacon=False, quirks=["version 1"]) as sign, StandInSign(characters=14) as narrow:
        home.configure(tables=sign.toml() + narrow.toml("verge"))
        sign.show_foreign("WELCOME", 10, row=2)
        supports = home.json("commission")["supports"]
        assert sign.writes == narrow.writes == []
        assert "only gantry, verge" in home.refusal("commission", "gantree")
        assert home.json("commission", "gantry", "--write")["ok"]
        status, out, _ = home.invoke("commission", "verge", "--write")
    assert [(s["blank_memory"], s["beacon"], s["rows"], s["pages"]) for s in supports.values()] == [
        (False, False, 6, None),
        (True, True, 6, None),
    ]
    assert [row.status for row in sign.table.values()].count(stand_in.VALID) == 6
    assert (sign.multi, sign.activations, narrow.activations) == ("WELCOME", [], [])
    assert (status, "too big" in " ".join(out.split())) == (1, True)


def test_a_displaced_message_is_in_the_audit_log(home, mosquitto, field, sign):
    sign.show_foreign("WELCOME", 3)
    with home.configure(mosquitto, speeds=True, tables=sign.toml(priority=5)).embedded_service():
        field.wait_status("online")
        field.interval(T, JAMMED, FREE)
        with home.site().open_journal() as journal:
            [(_, event)] = eventually(lambda: [a for a in actions.latest(journal, 9) if a[1].kind == "sign"])
    assert "displaced 'WELCOME' of priority 3" in event.detail


def test_the_stand_in_is_strict_with_snmpset_too(sign, tmp_path):
    def refuses(name, kind, value):
        return net_snmp("snmpset", sign, tmp_path, DMS + name, kind, value).returncode != 0

    sign.table[4, 5] = stand_in.Row(b"[jp3]TEST [fl]Flashing[/fl]", status=stand_in.VALID)
    assert refuses("5.8.1.3.4.5", "s", "NOT MODIFYING")
    assert refuses("5.8.1.9.4.5", "s", "6")
    assert refuses("6.3.0", "x", "01 0B 37 04 00 05 F9 95 67 08 09 0A")
    assert not refuses("6.3.0", "x", "01 0B 37 04 00 05 95 F9 67 08 09 0A")
    assert sign.multi == "[jp3]TEST [fl]Flashing[/fl]"


@pytest.mark.parametrize(("version", "key"), [("1", "community"), ("3", "auth_password"), ("3", "username")])
def test_wrong_credentials_are_an_alarm_that_does_not_repeat_them(sign, version, key):
    trouble = light(**sign.settings(version) | {key: "wr0ng-wr0ng", "timeout_seconds": 0.2, "retries": 0}).trouble
    assert (trouble.kind, sign.writes) == ("sign_unreachable", [])
    assert "wr0ng" not in trouble.detail


def test_a_dead_sign_holds_up_neither_decisions_nor_another_sign(home, mosquitto, field, sign):
    with StandInSign() as dead:
        dead.connected = False
        # Waiting for it even once would outlast the test's patience.
        tables = dead.toml("verge", timeout_seconds=30, retries=5) + sign.toml()
        with home.configure(mosquitto, speeds=True, tables=tables).embedded_service() as service:
            field.wait_status("online")
            assert field.interval(T, JAMMED, FREE)["message"] == "use_arrivals"
            eventually(lambda: service.signs.statuses("main")[1].showing is Message.USE_ARRIVALS, "the live sign")
            verge, gantry = service.signs.statuses("main")
            assert (verge.showing, verge.checked_at) == (None, None)
            assert (gantry.text, gantry.detail) == ("DEPARTURES FULL\nUSE ARRIVALS", "")
        assert sign.multi == ""


def test_the_sign_log_holds_what_the_sign_confirmed_not_what_was_published(home, mosquitto, field, sign):
    def play(i, shown):
        field.interval(T + i * 900, (300 + i, 6.0), (200 + i, 24.0))
        eventually(lambda: service.signs.statuses("main")[0].showing is shown, f"the sign to show {shown}")

    with home.configure(mosquitto, speeds=True, tables=sign.toml()).embedded_service() as service:
        field.wait_status("online")
        play(0, Message.USE_ARRIVALS)
        field.send(T + 900, "departures", *JAMMED)
        eventually(lambda: service.runners["main"].now == T + 1800, "the clock to move")
        sign.show_foreign("EVACUATE", 200, row=5)
        eventually(lambda: alarms(service) == {("gantry", "sign_outranked")}, "the alarm")
        play(1, None)
        play(2, None)
        sign.lose_power()
        play(2, Message.USE_ARRIVALS)
        eventually(lambda: not alarms(service), "the alarm to clear")
        play(3, Message.USE_ARRIVALS)
    assert sign.multi == ""
    assert {row["message"] for row in home.export("decisions")[:-1]} == {"use_arrivals"}
    logged = [(instant(row["start"]) - T, instant(row["end"]) - T) for row in home.export("signs")]
    assert logged == [(900, 1800), (2700, 3600)]


def test_a_message_that_never_reached_its_sign_is_not_in_the_sign_log(home, mosquitto, field, sign):
    sign.connected = False
    tables = sign.toml(timeout_seconds=0.1, retries=0)
    with home.configure(mosquitto, speeds=True, tables=tables).embedded_service() as service:
        field.wait_status("online")
        eventually(lambda: alarms(service) == {("gantry", "sign_unreachable")}, "the alarm")
        assert field.interval(T, JAMMED, FREE)["message"] == "use_arrivals"
        eventually(lambda: not home.export("signs"), "the log to be corrected")


def test_a_killed_service_leaves_a_timer_running_and_resumes_without_a_flicker(home, mosquitto, field, sign):
    with home.configure(mosquitto, speeds=True, tables=sign.toml(version="3")).service(
        "--clock", "readings"
    ) as process:
        field.wait_status("online")
        field.interval(T, JAMMED, FREE)
        eventually(lambda: sign.multi, "the sign")
        process.kill()
    assert sign.ends <= sign.clock() + 1200
    before = len(sign.activations)
    with home.embedded_service():
        eventually(lambda: len(sign.activations) > before, "the renewal")
        assert {multi for _, _, multi in sign.activations} == {USE_ARRIVALS}
    assert stand_in.AUTH_PASSWORD not in home.log


def test_in_shadow_mode_an_operators_own_message_is_logged_and_nothing_is_written(home, mosquitto, field, sign):
    with home.configure(mosquitto, speeds=True, mode="shadow", tables=sign.toml()).embedded_service() as service:
        field.wait_status("online")
        field.interval(T, JAMMED, FREE)
        sign.show_foreign("ARRIVALS FULL[np]USE DEPARTURES", 100)
        eventually(lambda: service.signs.statuses("main")[0].showing is Message.USE_DEPARTURES, "the read-back")
    assert sign.writes == []
    assert [row["message"] for row in home.export("signs")] == ["use_departures"]


def test_two_pages_for_iris_stop_the_start_unless_it_does_not_verify(home):
    tables = '[sites.main.wording]\nuse_departures = [["ARRIVALS", "FULL"], ["USE", "DEPARTURES"]]\n'
    tables += '[sites.main.signs.V66E37]\nprotocol = "iris"\n'
    assert "two pages, which IRIS rejects" in home.configure(tables=tables).refusal("run")
    assert home.configure(tables=tables + "msg_feed_verify = false").site()


def test_iris_reads_the_feed_with_a_token_as_its_password(home, mosquitto, field, monkeypatch):
    wording = 'wording = { use_arrivals = ["DEPARTURES FULL", "USE ARRIVALS", ""] }'
    home.configure(mosquitto, speeds=True, tables=f'[sites.main.signs.V66E37]\nprotocol = "iris"\n{wording}\n')
    url = f"http://127.0.0.1:{home.console_port}/api/iris-feed"
    token = home.run("token", "create", "iris", "--role", "viewer").strip()
    assert len(f"iris:{token}") <= 32
    iris = httpx.Client(auth=("iris", token), trust_env=False)
    with home.embedded_service() as service, contextlib.closing(iris):
        field.wait_status("online")
        assert (iris.get(url).text, iris.get(url, auth=None).status_code) == ("V66E37\t\t\n", 401)
        field.interval(T, JAMMED, FREE)
        assert iris.get(url).text == "V66E37\tDEPARTURES FULL[nl]USE ARRIVALS\t2026-06-01 06:35:00-07:00\n"
        monkeypatch.setattr(iris_feed, "UNREAD_SECONDS", 0)
        service.feed.watch()
        assert alarms(service) == {("V66E37", "feed_unread")}


def test_a_one_minute_override_is_shown_in_time_and_every_sign_follows_a_closure(home, mosquitto, field, sign):
    iris = '[sites.main.signs.{}]\nprotocol = "iris"\n'
    tables = sign.toml() + iris.format("old") + iris.format("new") + 'wording.departures_closed = ["SHUT", "GO DOWN"]'
    with home.configure(mosquitto, speeds=True, tables=tables).embedded_service() as service:
        field.wait_status("online")
        field.interval(T)
        runner = service.runners["main"]
        OperatorCommands(runner, "dana").override(Message.USE_ARRIVALS, 60, "A test")
        eventually(lambda: sign.multi == USE_ARRIVALS, "the override")
        assert sign.ends - sign.clock() <= 60 < runner.seconds_until(runner.in_force.expires)
        OperatorCommands(runner, "dana").override(Message.USE_ARRIVALS, 600, "A test")
        CalendarCommands(runner, "dana").add(EntryForm(roadway="departures", capacity_percent=0, reason="Works"))
        eventually(lambda: service.signs.statuses("main")[-1].text == "DEPARTURES CLOSED\nUSE ARRIVALS", "the closure")
        assert service.signs.statuses("main")[-1].showing is Message.USE_ARRIVALS
        texts = [line.split("\t")[1] for line in service.feed.fetch().splitlines()]
        assert texts == ["[nl]USE ARRIVALS", "SHUT[nl]GO DOWN"]
