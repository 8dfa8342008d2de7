"""Notifications from the whole service, to a real webhook and a real mail server."""

import json
import re

import pytest

from controller.adapters.notify import notifier
from controller.adapters.notify.destinations import Attachment, Notification, report_destinations
from controller.adapters.notify.notices import alarm_notice
from controller.config.loading import load_config
from controller.core.alarms import Alarm, AlarmKind, Part
from estimators.domain.vocabulary import INTERVAL
from tests.support.console import ControlRoom
from tests.support.field import FREE, JAMMED, instant
from tests.support.home import site_table
from tests.support.inboxes import MailServer, Webhook
from tests.support.servers import eventually

T = instant("2026-06-01T06:00:00-07:00")
WAITING = "main: Use Arrivals awaits approval"


@pytest.fixture(autouse=True)
def _quickly(monkeypatch):
    monkeypatch.setattr(notifier, "POLL_SECONDS", 0.02)
    monkeypatch.setattr(notifier, "LONGEST_RETRY_SECONDS", 0.05)
    monkeypatch.setattr(notifier, "FLOOD_PAUSE_SECONDS", 0.05)


@pytest.fixture
def webhook():
    with Webhook() as webhook:
        yield webhook


def notify(*urls):
    return f"[notify]\nurls = {list(urls)}\n"


def recipient(webhook, name, keys=""):
    return f'[notify.recipients.{name}]\nurls = ["{webhook.url(name)}"]\n{keys}\n'


def approving(home, mosquitto, tables, mode="approve"):
    return ControlRoom(home.configure(mosquitto, mode=mode, speeds=True, tables=tables))


def all_sent(room, webhook, name="desk", site="main"):
    """The titles, once a last alarm has shown that everything before it has gone."""
    subject = f"last {len(webhook.messages(name))}"
    room.service.alarms.raise_(site, AlarmKind.DECISION_FAILED, "The last.", subject)
    webhook.wait_for(subject, name)
    return [title for title in webhook.titles(name) if "(last " not in title]


def test_a_proposal_and_an_alarm_each_go_once_across_restarts_and_the_alarms_end_follows(
    home, mosquitto, field, webhook
):
    with approving(home, mosquitto, notify(webhook.url())) as room:
        room.wait_online()
        field.interval(T, JAMMED)
        text = webhook.wait_for(WAITING)["message"]
        assert text.startswith("Use Arrivals was proposed for main at 2026-06-01 06:15. Departures is congested")
        assert text.endswith(f"{room.url}/sites/main")
        room.stop()
        room.start()
        room.wait_online()
        field.interval(T + INTERVAL, (301, 6.1), (201, 24.0))
        api = room.client("operator")
        api.put("/api/sites/main/approval", json={"message": "use_arrivals"}).raise_for_status()
        api.delete("/api/sites/main/approval").raise_for_status()
        field.interval(T + 2 * INTERVAL, FREE, (200, 300))
        webhook.wait_for("Detector impossible")
        room.stop()
        room.start()
        room.wait_online()
        field.interval(T + 3 * INTERVAL, (202, 23.0), (203, 23.0))
        webhook.wait_for("has cleared")
        alarm = "main: Detector impossible (arrivals)"
        assert all_sent(room, webhook) == [WAITING, alarm, f"{alarm} has cleared"]


def test_shadow_mode_asks_nobody_and_a_new_recipient_hears_only_what_is_still_open(home, mosquitto, field, webhook):
    with approving(home, mosquitto, notify(webhook.url()), "shadow") as room:
        room.wait_online()
        field.interval(T, JAMMED)
        assert all_sent(room, webhook) == []
        room.client("operator").put("/api/sites/main/mode", json={"mode": "approve"}).raise_for_status()
        webhook.wait_for(WAITING)
        room.service.alarms.clear("main", Part.MODEL, "last 0")
        field.interval(T + INTERVAL)
        field.interval(T + 2 * INTERVAL, FREE, JAMMED)
    with approving(home, mosquitto, notify(webhook.url("new")), "shadow") as room:
        webhook.wait_for("awaits approval", "new")
        assert all_sent(room, webhook, "new") == ["main: Use Departures awaits approval"]
        assert len(webhook.messages("new")) == 2


def test_a_dead_server_holds_up_nothing_and_is_told_the_truth_when_it_is_back(home, mosquitto, field, webhook):
    webhook.refusing, webhook.hanging = {"dead"}, {"hung"}
    with approving(home, mosquitto, notify(webhook.url("hung"), webhook.url("dead"), webhook.url())) as room:
        room.wait_online()
        field.interval(T, JAMMED)
        webhook.wait_for(WAITING)
        assert "503" in webhook.wait_for("Notify failing (notify.urls 2 (JSON))")["message"]
        field.interval(T + INTERVAL)
        webhook.hanging.clear()
        webhook.refusing.clear()
        webhook.wait_for("(notify.urls 2 (JSON)) has cleared")
        told = "\n".join(f"{each['title']}\n{each['message']}" for each in webhook.messages("dead"))
        assert told.count("main: Use Arrivals was proposed, and has lapsed") == 1
        assert "notify.urls 2" not in told


@pytest.mark.parametrize("restart", [False, True])
def test_a_notice_whose_answer_was_lost_comes_again_under_its_id_and_says_so(home, mosquitto, webhook, restart):
    def marks(subject):
        text = "\n".join(each["message"] for each in webhook.messages() if subject in each["title"])
        return re.findall(r"Notice (\w+)(, possibly a repeat)?", text)

    webhook.mute = {"desk"}
    with approving(home, mosquitto, notify(webhook.url())) as room:
        room.service.alarms.raise_("main", AlarmKind.DECISION_FAILED, "It failed.", "first")
        webhook.wait_for("(first)")
        if restart:
            room.stop()
        webhook.mute.clear()
        if restart:
            room.start()
        all_sent(room, webhook)
    (id_, doubt), *repeats = marks("(first)")
    assert (doubt, set(repeats)) == ("", {(id_, ", possibly a repeat")})
    ((last_id, doubt),) = marks("(last ")
    assert (last_id != id_, doubt) == (True, "")


def test_only_what_stays_unanswered_is_escalated(home, mosquitto, field, webhook):
    with approving(home, mosquitto, recipient(webhook, "manager", "after_minutes = 20")) as room:
        room.wait_online()
        api, alarms = room.client("operator"), room.service.alarms
        field.interval(T - INTERVAL)
        for subject in ("seen", "brief", "ignored"):
            alarms.raise_("main", AlarmKind.REFIT_FAILED, "It ran out of time.", subject)
        field.interval(T, FREE, JAMMED)
        api.post("/api/sites/main/acknowledgements", json={"part": "model", "subject": "seen"}).raise_for_status()
        alarms.clear("main", Part.MODEL, "brief")
        api.put("/api/sites/main/approval", json={"message": "use_departures"}).raise_for_status()
        for n in range(1, 7):
            field.interval(T + n * INTERVAL, (300 + n, 6.0 if n > 2 else 24.0), (200 + n, 24.0))
        assert "Nobody answered it within 20 minutes." in webhook.wait_for(WAITING, "manager")["message"]
        for subject in ("seen", "ignored"):
            alarms.clear("main", Part.MODEL, subject)
        webhook.wait_for("has cleared", "manager")
        ignored = "main: Refit failed (ignored)"
        assert webhook.titles("manager") == [ignored, WAITING, f"{ignored} has cleared"]


def test_recipients_are_chosen_by_site_and_severity_and_the_services_alarm_goes_once(home, mosquitto, field, webhook):
    tables = site_table("north", mode="approve", speeds=True) + notify(webhook.url())
    tables += recipient(webhook, "north", 'sites = ["north"]') + recipient(webhook, "pager", 'severity = "Critical"')
    with approving(home, mosquitto, tables) as room:
        room.wait_online()
        field.interval(T, JAMMED)
        webhook.wait_for(WAITING)
        room.service.alarms.raise_(None, AlarmKind.INFLUX_UNREACHABLE, "It is away.")
        webhook.wait_for("InfluxDB")
        assert all_sent(room, webhook, "desk", "north") == [WAITING, "main and north: InfluxDB unreachable"]
        assert all_sent(room, webhook, "north", "north") == ["north: InfluxDB unreachable"]
        assert all_sent(room, webhook, "pager") == []


def test_a_site_whose_journal_cannot_be_opened_is_told_of(home, mosquitto, webhook):
    home.configure(mosquitto, tables=site_table("north") + notify(webhook.url()))
    home.site("north").folder.mkdir(parents=True)
    home.site("north").journal_path.write_text("not a database " * 100)
    with ControlRoom(home) as room:
        assert all_sent(room, webhook) == ["north: Journal failing"]
        room.service.alarms.clear("north", Part.JOURNAL)
        webhook.wait_for("north: Journal failing has cleared")


def test_a_flood_is_one_message_that_leads_with_what_needs_a_click(home, mosquitto, field, webhook):
    webhook.refusing = {"desk"}
    with approving(home, mosquitto, notify(webhook.url())) as room:
        room.wait_online()
        field.interval(T, JAMMED)
        for n in range(40):
            room.service.alarms.raise_("main", AlarmKind.SIGN_ERRORS, "Pixels are out.", f"gantry {n}")
        field.interval(T + INTERVAL, (301, 6.0))
        room.stop()
        webhook.refusing.clear()
        room.start()
        lines = webhook.wait_for("notifications, 1 to approve")["message"].splitlines()
        assert lines[0].startswith(f"{WAITING}. Notice ")
        assert lines[-3].startswith("Before these came")
        assert len(lines) == 34


def test_an_alarm_that_flaps_is_slowed_to_a_message_a_minute_but_news_is_not():
    def notice(subject):
        return alarm_notice(Alarm("main", AlarmKind.SIGN_ERRORS, subject, "", T), 1, "main", None, 0)

    flood, waiting, times = notifier.FloodControl(), [], []
    for second in range(200):
        waiting += [notice("flapping")] + [notice("new")] * (second == 100)
        for batch in flood.batches(waiting, second):
            flood.note(batch, second)
            times.append(second)
            waiting = []
    assert times == [0, 1, 2, 3, 4, 5, 65, 100, 160]


def test_mail_keeps_text_as_text_and_one_wrong_address_does_not_repeat_it_to_the_rest(home, mosquitto):
    with MailServer() as server, approving(home, mosquitto, notify(server.url("nobody", "dana"))) as room:
        room.service.alarms.raise_("main", AlarmKind.SIGN_REFUSED, "It shows <b>ÉTÉ</b>.", "gantry")
        eventually(lambda: len(server.mail) == 2, "the alarm, and the news of the wrong address")
        assert [(mail["To"], mail["Subject"]) for mail in server.mail] == [
            ("dana@example.org", "main: Sign refused (gantry)"),
            ("dana@example.org", "main: Notify failing (notify.urls 1 (E-Mail, address 1))"),
        ]
        text = server.mail[0].get_body(("plain",)).get_content()
        assert "It shows <b>ÉTÉ</b>." in text
        assert f"{room.url}/sites/main" in text


def test_a_report_goes_with_its_page_to_those_who_ask_for_reports(home, webhook):
    with MailServer() as server:
        board = f'[notify.recipients.board]\nurls = ["{server.url("director")}"]\ntopics = ["reports"]\n'
        home.configure(tables=notify(webhook.url()) + board)
        (destination,) = report_destinations(load_config(home.config_path), "main")
        destination.send(Notification("June", "It saved time.", attachment=Attachment("june.html", "<p>é</p>")))
    (page,) = server.mail[0].iter_attachments()
    assert (page.get_filename(), page.get_payload(decode=True).decode()) == ("june.html", "<p>é</p>")


def test_doctor_sends_a_test_only_when_asked_and_names_what_fails_without_its_secret(home, webhook, monkeypatch):
    def findings(*flags):
        checks = json.loads(home.invoke("doctor", "--json", *flags)[1])["checks"]
        return [(check["verdict"], check["finding"]) for check in checks if check["subject"] == "notifications"]

    home.configure(mode="approve")
    assert [verdict for verdict, _ in findings("--send-test")] == ["warning", "failed"]
    webhook.refusing = {"s3cret"}
    monkeypatch.setenv("CURBWISE_NOTIFY__URLS", f"{webhook.url()} {webhook.url('s3cret')}")
    assert (findings(), webhook.titles()) == ([("ok", "2 destinations can be tried with --send-test.")], [])
    (good, _), (bad, cause) = findings("--send-test")
    assert (good, bad, webhook.titles()) == ("ok", "failed", ["A test from curbwise"])
    assert "notify.urls 2" in cause
    assert "s3cret" not in cause


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (notify("nonsense://s3cret"), "notify.urls: number 1 is not a complete Apprise URL"),
        ('[notify.recipients.a]\nurls = ["json://s3cret"]\nsites = ["mian"]', "no site 'mian'. Did you mean 'main'?"),
        ('[notify.recipients.a]\nurls = ["json://s3cret"]\ntopics = ["alarm"]', "notify.recipients.a.topics"),
        ('[notify]\nurl = ["json://s3cret"]', "Did you mean 'urls'?"),
    ],
)
def test_a_mistake_in_the_table_is_named_without_its_secret(home, table, cause):
    out = home.configure(tables=table).invoke("doctor", "--json")[1]
    assert cause in out
    assert "s3cret" not in out
