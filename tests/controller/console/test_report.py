"""`curbwise report`, its page and its monthly message, on a simulated airport whose truth is known."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from controller.adapters.notify import monthly
from controller.core.alarms import Alarm, AlarmKind
from controller.core.orders import Mode
from controller.core.reasons import NoCongestion, NoRecentReadings
from controller.core.state import LIFETIME, Decision, Source
from controller.storage.journal import alarms, decisions
from controller.usecases.models import load_model
from estimators.domain.local_time import iso
from estimators.domain.vocabulary import DAY, HOUR, INTERVAL, ROADWAYS, Message
from estimators.response.posterior import Response, prior_response
from estimators.support.estimate import Estimate
from simulators.airport.own_engine import Airport
from simulators.scenario.description import Scenario
from simulators.trial.record import Trial
from simulators.trial.rules import SpeedThreshold, dark_sign
from tests.support.console import ControlRoom
from tests.support.field import instant
from tests.support.home import Home
from tests.support.inboxes import MailServer, Webhook
from tests.support.servers import eventually
from tests.support.sign_histories import store

SCENARIO, DAYS = Scenario(), 28
ZONE = SCENARIO.timezone
READINGS_HEADER = "time,roadway,flow,speed"
PRICED = 'report = { value_per_vehicle_hour = 20, currency = "EUR" }'


def run(policy, seed=3):
    trial = Trial(world := Airport(SCENARIO, DAYS, seed))
    trial.run(policy, world.intervals)
    return trial


@pytest.fixture(scope="module")
def lit():
    return run(SpeedThreshold((15, 15)))


@pytest.fixture(scope="module")
def fitted(tmp_path_factory, lit):
    home = Home(tmp_path_factory.mktemp("fitted"))
    store(home, lit)
    home.configure(timezone=ZONE.key, extra=PRICED).run("fit")
    return home


def period(start, end):
    return "--from", iso(start, ZONE), "--to", iso(end, ZONE)


def with_model(home, fitted, **changes):
    load_model(fitted.site()).model_copy(update=changes).save(home.site().model_path)


def test_the_saving_is_near_the_truth_and_the_first_paragraph_says_so(fitted, lit):
    dark = run(dark_sign).lost_hours(4).sum()
    true, report = dark - lit.lost_hours(4).sum(), fitted.json("report", "--html", "report.html")
    saved = report["saved_hours"]
    assert saved["low"] < true < saved["high"] < report["delay_without_sign_hours"]["low"]
    assert saved["mean"] == pytest.approx(true, rel=0.15)
    assert report["saved_money"]["mean"] == pytest.approx(20 * saved["mean"])
    assert sum(report["hours_lit"].values()) == pytest.approx(lit.lit_hours)
    assert report["trusted"]
    assert f"about {round(saved['mean'], -2):,.0f} vehicle-hours" in report["summary"]
    assert "EUR. The true figure" in report["summary"]
    assert "be trusted? Yes" in (fitted.folder / "report.html").read_text()


def test_a_period_that_starts_in_a_jam_starts_with_its_queue(fitted, lit):
    def queueing(start, end):
        return fitted.json("report", *period(start, end))["delay_without_sign_hours"]["mean"]

    worst = int(lit.history.times[-480:][lit.lost_hours(4)[-480:-96].argmax()])
    halves = queueing(worst - 6 * HOUR, worst) + queueing(worst, worst + 6 * HOUR)
    assert halves == pytest.approx(queueing(worst - 6 * HOUR, worst + 6 * HOUR), rel=0.15)
    replay = fitted.json("replay", *period(worst, worst + HOUR), "--html", "jam.html")
    lost = replay["summary"]["what_if"]["signs"]["dark"]["vehicle_hours_lost"]["mean"]
    assert lost == pytest.approx(queueing(worst, worst + HOUR), rel=0.15)
    assert "over 1 simulated day (" in (fitted.folder / "jam.html").read_text()


def test_a_replay_has_exactly_the_periods_decisions(fitted, lit):
    start = lit.history.start + 3 * DAY + 6 * HOUR
    times = [instant(sign["time"]) for sign in fitted.json("replay", *period(start, start + 2 * HOUR))["decisions"]]
    assert times == list(range(start, start + 2 * HOUR, INTERVAL))


def test_one_hour_is_not_plural(home):
    start = instant("2026-06-01T06:00:00-07:00")
    rows = [f"{iso(start + n * INTERVAL, ZONE)},{road},{200 + n},24.{n}" for n in range(8) for road in ROADWAYS]
    home.configure(speeds=True).run("import", "readings", home.write("r.csv", "\n".join([READINGS_HEADER, *rows])))
    log = f"start,end,message\n{iso(start, ZONE)},{iso(start + HOUR, ZONE)},use_arrivals\n"
    home.run("import", "signs", home.write("s.csv", log))
    assert "was lit for 1 hour." in home.json("report")["summary"]
    assert "In 1 decision on" in home.run("replay", *period(start + HOUR, start + HOUR + INTERVAL))


def test_an_unmeasured_response_or_no_model_is_a_plain_no(home, fitted, lit):
    store(home, lit)
    week = period(lit.history.end - 3 * DAY, lit.history.end)
    report = home.json("report", *week)
    assert (report["estimated"], report["saved_hours"]["high"], report["trusted"]) == (False, 0, False)
    with_model(home, fitted, response=prior_response(lit.history))
    assert "No: how many drivers obey Use Arrivals has not been measured" in home.json("report", *week)["summary"]
    assert "Nothing is recorded in that period" in home.refusal("report", "--to", "2020-01-01")


def test_nothing_is_claimed_for_a_sign_over_a_road_that_never_slowed(home, fitted, lit):
    free = Trial(Airport(SCENARIO, DAYS, 3), signs=lit.signs)
    free.history.flow[:], free.history.speed[:] = (
        lit.history.flow,
        np.random.default_rng(0).normal(24, 0.5, (96 * DAYS, 2)),
    )
    store(home, free)
    with_model(home, fitted)
    days = period(lit.history.end - 2 * DAY, lit.history.end)
    report = home.json("report", *days)
    assert report["saved_hours"]["high"] < 0 == report["delay_without_sign_hours"]["high"]
    assert "Departures never slowed in this period" in report["summary"]
    signs = home.json("replay", *days)["summary"]["what_if"]["signs"]
    assert max(sign["vehicle_hours_saved"]["high"] for sign in signs.values()) <= 0


def test_lapses_cost_what_showing_them_would_have_saved_and_outages_lower_availability(home, fitted, lit):
    """The sign stays dark, while each message that the other run showed is proposed in vain.

    A single week's cost rests on a few jams, and their luck alone can put it a quarter off. Three weeks' cannot.
    """
    dark, start = run(dark_sign), lit.history.end - 21 * DAY
    proposing, hours = lit.history.between(start, lit.history.end), 21 * 24
    store(home, dark)
    with_model(home, fitted)
    with home.site().open_journal() as journal, journal.transaction():
        for time, shares in zip(proposing.times.tolist(), proposing.lit, strict=True):
            proposed = (Message.USE_ARRIVALS, Message.USE_DEPARTURES)[shares.argmax()] if shares.any() else None
            source, why = (
                (Source.FAILSAFE, NoRecentReadings()) if time < start + HOUR else (Source.AUTO, NoCongestion())
            )
            if not start + DAY <= time < start + DAY + 3 * HOUR:
                decision = Decision(time, time + LIFETIME, Message.NONE, source, why, proposed=proposed)
                decisions.store(journal, decision, time, Mode.APPROVE)
        alarms.store(journal, Alarm("main", AlarmKind.DETECTOR_SILENT, "arrivals", "", start - HOUR, start + HOUR))
    report = home.json("report", *period(start, lit.history.end))
    assert report["saved_hours"] == {"mean": 0, "low": 0, "high": 0}
    assert report["proposals"]["outcomes"]["lapsed"] == sum(
        start <= each.start and each.end < lit.history.end for each in lit.signs
    )
    true = (dark.lost_hours(4) - lit.lost_hours(4))[-len(proposing) :].sum()
    cost = report["proposals"]["lapsed_cost_hours"]
    assert cost["low"] < true < cost["high"]
    assert cost["mean"] == pytest.approx(true, rel=0.15)
    down = 3 - 5 / 60  # the last decision outlived its interval by five minutes
    assert report["availability"]["running"] == pytest.approx(1 - down / hours)
    assert report["availability"]["working"] == pytest.approx(1 - (down + 1) / hours)
    assert [(alarm["name"], alarm["count"], alarm["hours"]) for alarm in report["alarms"]] == [
        ("detector_silent", 1, 1)
    ]
    assert re.search(r"By simulation, that cost about [\d,]+ vehicle-hours, or [\d,]+ USD\. curb", report["summary"])

    with_model(home, fitted, response=prior_response(lit.history))
    page = home.folder / "lapses.html"
    summary = home.json("report", *period(start - HOUR * 6, start + DAY), "--html", page)["summary"]
    assert "but do not rely on it: how many drivers obey Use Arrivals has not been measured" in summary
    assert "How the saving is estimated" in page.read_text()
    assert "curbwise went into service on 30 March" in summary


def test_the_model_page_warns_that_nobody_obeys(home, fitted, lit):
    store(home, lit)
    nobody = {"rate": Estimate(mean=0.002, low=0, high=0.008), "rate_draws": ((0.002,) * 24,) * 200}
    first, second = load_model(fitted.site()).response.messages
    with_model(home, fitted, response=Response(messages=(first.model_copy(update=nobody), second)))
    with ControlRoom(home) as room:
        eventually(lambda: room.service.runners["main"].model, "the model to be loaded")
        assert "does not show that any driver obeys Use Arrivals" in room.client("viewer").get("/sites/main/model").text


def test_the_page_shows_the_report(room, visit):
    page = visit("director", "viewer")
    page.get_by_role("link", name="Report", exact=True).click()
    expect(page.locator("#report .verdict")).to_contain_text("On 1 June 2026 the sign was never lit", timeout=240_000)
    expect(page.get_by_role("link", name="June 2026")).to_have_attribute("href", re.compile("to=2026-06-01T06%3A00"))


def test_a_months_report_goes_once_to_each_recipient_though_one_is_down(home, mosquitto, field, monkeypatch):
    monkeypatch.setattr(monthly, "CHECK_SECONDS", 0.05)
    monkeypatch.setattr(monthly, "RETRY_SECONDS", 0)
    july = instant("2026-07-01T00:00:00-07:00")
    with MailServer() as server, Webhook() as webhook:
        webhook.refusing.add("desk")
        tables = f'[notify.recipients.board]\nurls = ["{webhook.url()}", "{server.url("dana")}"]\ntopics = ["reports"]'
        with ControlRoom(home.configure(mosquitto, speeds=True, tables=tables)) as room:
            room.wait_online()
            for n in range(-2, 1):
                field.interval(july + n * INTERVAL)
            eventually(lambda: any("June 2026" in a.detail for a in room.service.alarms.active()), "the alarm", 240)
            room.stop()
            webhook.refusing.clear()
            room.start()
            message = webhook.wait_for("main: report for June 2026")
        (mail,) = server.mail
    assert "be trusted? Yes" in message["message"]
    assert "possibly a repeat" in message["message"]
    assert "possibly a repeat" not in mail.get_body(("plain",)).get_content()
    assert "/sites/main/report?from=2026-06-01T00:00&to=2026-07-01T00:00" in message["message"]
    (attachment,) = mail.iter_attachments()
    assert attachment.get_filename() == "main-2026-06.html"
    assert "Availability" in attachment.get_payload(decode=True).decode()
