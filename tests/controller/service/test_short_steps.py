"""A site that decides every 5 minutes or every minute, from its readings to its sign."""

import json
from types import SimpleNamespace

import pytest

from controller.adapters.notify.sources import JournalSource
from controller.app.doctor.step import check_step
from controller.service.feeds.intake import delivery_topic
from controller.service.intake import Delivery
from controller.storage.journal import history, proposals, step_readings
from estimators.detectors.faults import Fault
from estimators.domain.vocabulary import HOUR, INTERVAL, MINUTE, ROADWAYS, Message
from tests.support.bench import Bench, T
from tests.support.field import instant, stamp
from tests.support.steps import FREE, JAMMED, flows, play, site, varied, write_file

FEEDS = "".join(f'[[sites.main.feeds]]\nroadway = "{r}"\ntopic = "{r}"\nseconds = 60\n' for r in ROADWAYS)
short_steps = pytest.mark.parametrize("step", [MINUTE, 5 * MINUTE])


@short_steps
@pytest.mark.parametrize("readings_clock", [False, True])
def test_a_site_with_15_minute_history_decides_every_step_from_its_first(home, step, readings_clock):
    site(home, step).run("import", "readings", write_file(home, T - HOUR, T, INTERVAL))
    with Bench(home, readings_clock=readings_clock) as bench:
        play(bench, T, T + INTERVAL, departures=FREE, arrivals=FREE)
        play(bench, T + INTERVAL, T + 35 * MINUTE, departures=JAMMED, arrivals=FREE)
    assert [d.time for d in bench.published] == list(range(T + step, T + 35 * MINUTE + 1, step))
    assert {d.source for d in bench.published} == {"auto"}
    assert next(d.time for d in bench.published if d.message.lit) <= T + INTERVAL + max(step, 3 * MINUTE)
    fine, whole = flows(home, "--step-minutes", step // MINUTE), flows(home)
    assert max(whole) == T + INTERVAL, "an interval that is under way has no reading yet"
    assert whole[T] == sum(flow for time, flow in fine.items() if time < T + INTERVAL)


@short_steps
@pytest.mark.parametrize("readings_clock", [False, True])
def test_one_lost_step_keeps_the_sign_lit_and_a_silent_detector_darkens_it(home, step, readings_clock):
    with Bench(site(home, step), readings_clock=readings_clock) as bench:
        lost = T + 2 * INTERVAL - step
        play(bench, T, lost, departures=JAMMED, arrivals=FREE)
        play(bench, lost, lost + step, departures=JAMMED)
        play(bench, lost + step, T + HOUR, departures=JAMMED, arrivals=FREE)
        since = [d for d in bench.published if d.time >= lost]
        assert [d.time for d in since] == list(range(lost, T + HOUR + 1, step))
        assert {d.message for d in since} == {Message.USE_ARRIVALS}
        assert not bench.active_alarms()
        assert len(home.export("readings")) == 8
        play(bench, T + HOUR, T + HOUR + INTERVAL, departures=JAMMED)
        assert (bench.published[-1].message, bench.published[-1].source) == (Message.NONE, "failsafe")
        assert list(bench.active_alarms()) == ["arrivals"]


def test_a_detector_that_has_just_begun_to_report_is_not_said_to_send_nothing(home):
    with Bench(site(home, MINUTE)) as bench:
        play(bench, T, T + 5 * MINUTE, departures=FREE)
        troubles = dict(bench.published[-1].reason.troubles)
        assert list(troubles.values()) == [Fault.PATCHY, Fault.SILENT]
        play(bench, T + 5 * MINUTE, T + INTERVAL, departures=FREE, arrivals=FREE)
        assert bench.published[-1].source == "auto"


@short_steps
def test_a_backlog_of_steps_is_kept_whole_and_neither_drives_the_sign_nor_passes_for_a_delay(home, step):
    with Bench(site(home, step), now=T + HOUR + 1) as bench:
        for time in range(T, T + HOUR, step):
            bench.send(time, departures=varied(time, step, JAMMED), arrivals=varied(time, step, FREE))
        assert min(d.time for d in bench.published) >= T + HOUR - 5 * MINUTE
        assert (bench.runner.intake.detector_clocks.delay, home.export("set-aside")) == (0, [])
    assert len(flows(home)) == 4


def test_minutes_that_are_steadily_late_are_waited_for(home):
    with Bench(site(home, MINUTE)) as bench:
        play(bench, T, T + 30 * MINUTE, lag=6 * MINUTE, departures=JAMMED, arrivals=FREE)
    assert [d.message for d in bench.published[-5:]] == [Message.USE_ARRIVALS] * 5


def test_a_corrected_minute_is_decided_again_and_pooled_again(home):
    with Bench(site(home, MINUTE)) as bench:
        play(bench, T, T + INTERVAL, departures=FREE, arrivals=FREE)
        before, last = flows(home)[T], T + INTERVAL - MINUTE
        bench.send(last, departures=(varied(last, MINUTE, FREE)[0] + 5, 24))
    assert [d.time for d in bench.published[-2:]] == [T + INTERVAL] * 2
    assert flows(home) == {T: before + 5}


def test_feeds_carry_on_across_changes_of_step_in_the_middle_of_an_interval(home):
    def send(bench, minutes):
        for time in range(T + minutes.start * MINUTE, T + minutes.stop * MINUTE, MINUTE):
            bench.now = time + MINUTE + 1
            for feed in bench.runner.site.settings.feeds:
                payload = json.dumps({"time": time, "flow": 10, "speed": varied(time, MINUTE, FREE)[1]}).encode()
                bench.runner.receive([Delivery(delivery_topic(feed, feed.name), payload)])

    with Bench(site(home, INTERVAL, tables=FEEDS)) as bench:
        send(bench, range(22))
        site(home, MINUTE, tables=FEEDS)
        bench.restart()
        send(bench, range(22, 37))
        assert [d.source for d in bench.published if d.time > T + 22 * MINUTE] == ["auto"] * 15
        site(home, INTERVAL, tables=FEEDS)
        bench.restart()
        send(bench, range(37, 45))
    assert bench.published[-1].time == T + 45 * MINUTE
    assert flows(home) == {T: 150, T + INTERVAL: 150, T + 2 * INTERVAL: 150}


def test_a_step_shorter_than_a_feeds_messages_is_refused(home):
    site(home, MINUTE, tables=FEEDS.replace("60", "300"))
    assert "each message of feeds.0 covers 300 seconds" in home.refusal("export", "readings")


@short_steps
def test_replay_decides_as_the_service_did(home, step):
    site(home, step).run("import", "readings", write_file(home, T - HOUR, T, INTERVAL))
    with Bench(home, readings_clock=True) as bench:
        play(bench, T, T + 20 * MINUTE, departures=JAMMED, arrivals=FREE)
        play(bench, T + 20 * MINUTE, T + 30 * MINUTE, departures=JAMMED)
        play(bench, T + 30 * MINUTE, T + 70 * MINUTE, departures=FREE, arrivals=FREE)
    keys = "time", "message", "source", "reason"
    replayed = [[decision[key] for key in keys] for decision in home.json("replay")["decisions"]]
    assert [instant(row[0]) for row in replayed[:4]] == list(range(T - 3 * INTERVAL, T + 1, INTERVAL))
    assert replayed[4:] == [[row[key] for key in keys] for row in home.export("decisions")]
    assert any(row[1] == "use_arrivals" for row in replayed)


def test_finer_rows_are_kept_and_undo_and_removal_cover_them(home):
    def stored():
        return flows(home), flows(home, "--step-minutes", 1)

    site(home, MINUTE).run("import", "readings", write_file(home, T, T + HOUR, MINUTE))
    whole, fine = imported = stored()
    assert (len(whole), len(fine), sum(whole.values())) == (4, 60, sum(fine.values()))
    assert home.json("import", "readings", "readings.csv")["import"] is None
    assert home.json("import", "readings", home.write("out.csv", home.run("export", "readings")))["import"] is None

    home.run("import", "readings", write_file(home, T, T + 2 * INTERVAL, INTERVAL, (15, 20)))
    assert min(stored()[1]) == T + 2 * INTERVAL, "the later import wins at every step"
    home.run("undo", "--yes")
    assert stored() == imported
    home.run("remove", "readings", "--from", stamp(T + 13 * MINUTE), "--to", stamp(T + 32 * MINUTE), "--yes")
    assert (list(stored()[0]), len(stored()[1])) == ([T, T + 2 * INTERVAL, T + 3 * INTERVAL], 41)
    home.run("undo", "--yes")
    assert stored() == imported
    for _ in ("out.csv", "readings.csv"):
        home.run("undo", "--yes")
    assert stored() == ({}, {})


def test_old_steps_are_forgotten_and_their_15_minute_readings_stand_in(home):
    site(home, MINUTE).run("import", "readings", write_file(home, T, T + HOUR, MINUTE))
    whole = flows(home)
    with home.site().open_journal() as journal, journal.transaction():
        step_readings.forget_before(journal, T + 20 * MINUTE)
        assert history.recent(journal, HOUR, T + HOUR).flow[:, 0] == pytest.approx(list(whole.values()))
        assert not journal.sql.execute("SELECT * FROM withdrawals").fetchall()
    assert (flows(home), min(flows(home, "--step-minutes", 1))) == (whole, T + INTERVAL)


@short_steps
def test_an_episode_with_a_break_is_one_proposal_and_one_notification(home, step):
    with Bench(site(home, step, mode="approve"), readings_clock=True) as bench:
        desk = SimpleNamespace(key="desk", recipient=SimpleNamespace(delay_seconds=0))
        source, notices, time = JournalSource(bench.runner, desk, None), [], T

        def carry_on(minutes, **roadways):
            nonlocal time
            for start in range(time, time := time + minutes * MINUTE, step):
                play(bench, start, start + step, **roadways)
                for notice, mark_sent in source.read():
                    notices.extend(filter(None, [notice]))
                    mark_sent()
            with home.site().open_journal() as journal:
                return len(notices), len(list(proposals.newest_first(journal, time + 1)))

        assert carry_on(20, departures=JAMMED, arrivals=FREE) == (1, 1)
        carry_on(5, departures=JAMMED, arrivals=JAMMED)
        assert not bench.published[-1].proposed
        assert carry_on(15, departures=JAMMED, arrivals=FREE) == (1, 1)
        assert bench.published[-1].proposed
        carry_on(30, departures=FREE, arrivals=FREE)
        assert carry_on(10, departures=JAMMED, arrivals=FREE) == (2, 2)


def test_the_doctor_names_the_step_that_the_detectors_allow(home):
    (check,) = check_step(site(home, INTERVAL, tables=FEEDS).site())
    assert (check.verdict, check.remedy) == ("ok", "Set step_minutes = 1 to answer jams sooner.")
    assert not list(check_step(site(home, MINUTE, tables=FEEDS).site()))
    with Bench(site(home, MINUTE), readings_clock=True) as bench:
        for time in range(T, T + HOUR, INTERVAL):
            bench.send(time, departures=varied(time, INTERVAL, FREE), arrivals=varied(time, INTERVAL, FREE))
    (check,) = check_step(home.site())
    assert (check.verdict, check.remedy) == ("failed", "Set step_minutes = 15.")


def test_a_lane_of_single_vehicles_may_miss_a_minute_but_not_many(home):
    times = [(T + second, second // 4 % 2) for second in range(0, 30 * MINUTE, 4)]
    rows = (
        f"{stamp(time)},{lane},24\n"
        for time, lane in times
        if lane == 0 or ((time - T) // MINUTE != 7 and time < T + 20 * MINUTE)
    )
    path = site(home, MINUTE).write("vehicles.csv", "time,lane,speed\n" + "".join(rows))
    home.run("import", "readings", path, "--as", "departures", "--lane", "lane", "--per-vehicle")
    kept = flows(home, "--step-minutes", 1)
    assert T + 7 * MINUTE in kept
    assert max(kept) == T + 19 * MINUTE
