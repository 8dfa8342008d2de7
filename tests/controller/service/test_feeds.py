"""One site's feeds, with the messages and the clock in the test's hand."""

import json
import time
from datetime import UTC, datetime

import numpy as np
import pytest

from controller.explanations.reasons import sentence
from controller.service.alarms import Alarms
from controller.service.clocks import ReadingsClock, WallClock
from controller.service.feed_watch import FeedWatch
from controller.service.feeds.intake import delivery_topic
from controller.service.intake import Delivery
from controller.service.receipts import Receipts
from controller.service.runner import SiteRunner
from controller.service.site_loop import SiteLoop
from controller.storage.spool import Spool
from estimators.domain.vocabulary import DAY, HOUR, INTERVAL, Message
from tests.support.field import FREE, instant, stamp

T = instant("2026-06-01T06:00:00-07:00")
FEED = '[[sites.main.feeds]]\nroadway = "departures"\n'
BY_TOPIC = FEED + 'topic = "radar/+"\nseconds = 60\n'


class Bench:
    def __init__(self, home, tables="", real=True, **site):
        self.home, self.real, self.now, self.published = home.configure(speeds=True, tables=tables, **site), real, T, []
        self.start()

    def start(self):
        self._alarms = Alarms()
        clock = WallClock(180, lambda: self.now) if self.real else ReadingsClock()
        self.runner = SiteRunner(self.home.site(), clock, [lambda _, d: self.published.append(d)], self._alarms)
        self.runner._journal.sql.execute("PRAGMA synchronous = OFF")
        self.watch = FeedWatch(self.runner, self._alarms)

    def send(self, topic, payload, feed=0, receipt=0):
        topic = topic if feed is None else delivery_topic(self.runner.site.settings.feeds[feed], topic)
        self.runner.receive([Delivery(topic, json.dumps(payload).encode(), receipt=receipt)])

    def plain(self, time, flow, speed, roadway="departures", **more):
        self.send(f"readings/{roadway}", {"time": stamp(time), "flow": flow, "speed": speed, **more}, None)

    def minutes(self, minutes, counts):
        """`counts` gives each lane's vehicles for a minute's number."""
        for minute in minutes:
            self.now = T + 60 * minute + 61
            for lane, count in counts(minute).items():
                self.send(f"radar/{lane}", {"time": T + 60 * minute, "flow": count, "speed": 20})

    def wait(self, seconds):
        self.now += seconds
        self.runner.tick()

    def flows(self):
        rows = self.home.export("readings")
        return {(instant(r["time"]) - T) // INTERVAL: float(r["flow"]) for r in rows if r["roadway"] == "departures"}

    def alarms(self):
        self.runner.tick()
        self.watch.report()
        return {alarm.kind.value: alarm.detail for alarm in self._alarms.active()}


@pytest.fixture
def bench(home):
    made = []
    yield lambda *arguments, **options: made.append(Bench(home, *arguments, **options)) or made[-1]
    made[-1].runner.close()


def test_nested_rows_in_another_unit_with_end_stamps_light_the_sign(bench):
    fields = 'rows = "data.lanes"\ntime = "meta.ts"\nstamp = "end"\nlane = "id"\nflow = "n"\nspeed = "v.mean"\n'
    site = bench(BY_TOPIC + fields + 'speed_unit = "km/h"')
    lanes = [{"id": 1, "n": 6, "v": {"mean": 8.04672}}, {"id": 2, "n": 14, "v": {"mean": 16.09344}}]
    for minute in range(1, 16):
        site.now = T + 60 * minute
        for _ in range(2):
            site.send("radar/a", {"meta": {"ts": site.now * 1000 - 400}, "data": {"lanes": lanes}})
    site.plain(T, *FREE, "arrivals")
    site.wait(2)
    assert {"flow": "300", "speed": "8.5"}.items() <= site.home.export("readings")[0].items()
    assert (site.published[-1].message, site.alarms()) == (Message.USE_ARRIVALS, {})


@pytest.mark.parametrize("real", [True, False])
def test_an_interval_is_read_the_moment_its_last_lane_is_in_even_across_a_restart(bench, real):
    site = bench(BY_TOPIC, real)
    site.minutes(range(22), lambda _: {1: 10, 2: 5})
    site.runner.close()
    site.start()
    site.minutes(range(22, 30), lambda minute: {1: 10} if minute == 29 else {1: 10, 2: 5})
    assert site.flows() == {0: 225}
    site.minutes([29], lambda _: {2: 6})
    assert site.flows() == {0: 225, 1: 226}


def test_a_lost_last_minute_is_not_waited_for_long_and_counts_if_it_comes(bench):
    site = bench(BY_TOPIC)
    site.minutes(range(14), lambda _: {1: 10, 2: 5})
    site.wait(70)
    assert site.flows() == {}
    site.wait(10)
    assert site.flows() == {0: 225}
    site.minutes([14], lambda _: {1: 20, 2: 5})
    site.wait(2)
    assert site.flows() == {0: 235}


def test_a_dead_lane_is_named_and_is_a_gap_until_it_is_called_closed(bench):
    site = bench(BY_TOPIC)
    site.minutes(range(46), lambda minute: {1: 10, 2: 8} if minute < 30 else {1: 10})
    alarms = site.alarms()
    assert "radar/2. No count since 06:30" in alarms["lane_silent"]
    assert "44% of it is missing, with nothing from radar/2" in alarms["feed_incomplete"]
    assert site.flows() == {0: 270, 1: 270}
    assert "radar/2: No count since" in site.home.run("feeds", "status")
    assert "'radar/1' on departures" in site.home.refusal("feeds", "close-lane", "radar/9")
    site.home.run("feeds", "close-lane", "radar/2")
    assert (site.alarms(), site.flows()[2]) == ({}, 150)
    site.minutes(range(46, 75), lambda minute: {1: 10, 2: 8} if minute < 60 else {1: 10})
    assert "lane_silent" in site.alarms()


@pytest.mark.parametrize(("percent", "counts"), [(0, {}), (50, {1: 18, 2: 0})], ids=["roadway", "lane"])
def test_what_the_calendar_closes_raises_no_alarm(bench, percent, counts):
    site = bench(BY_TOPIC)
    site.minutes(range(46), lambda minute: {1: 10, 2: 8} if minute < 30 else counts)
    assert site.alarms()
    rows = f"start,end,roadway,capacity_percent\n{stamp(T + 2 * INTERVAL)},,departures,{percent}\n"
    site.home.run("import", "events", site.home.write("events.csv", rows))
    assert site.alarms() == {}


@pytest.mark.parametrize("step", [1, 15])
def test_zeros_from_a_dead_lane_are_a_gap_back_to_their_start_until_it_is_called_closed(bench, step):
    site = bench(BY_TOPIC, extra=f"step_minutes = {step}")
    site.minutes(range(61), lambda minute: {1: 10, 2: 8 * (minute < 19)})
    site.runner.close()
    site.start()
    site.minutes(range(61, 136), lambda _: {1: 1, 2: 0})  # the night makes it no better
    alarms = site.alarms()
    assert "radar/2. No vehicle since 06:19" in alarms["lane_empty"]
    assert ("nothing usable from radar/2" in alarms["feed_incomplete"], site.flows()) == (True, {0: 270})
    site.home.run("feeds", "close-lane", "radar/2")
    assert (site.alarms(), site.flows()[1], site.flows()[8]) == ({}, 182, 15)
    site.minutes(range(136, 166), lambda _: {1: 10, 2: 8})
    assert (site.alarms(), len(site.flows())) == ({}, 11)


def test_zeros_that_the_calendar_explains_are_believed_until_its_entry_ends(bench):
    site = bench(BY_TOPIC)
    rows = f"start,end,roadway,capacity_percent\n{stamp(T + INTERVAL)},{stamp(T + 3 * INTERVAL)},departures,50\n"
    site.home.run("import", "events", site.home.write("events.csv", rows))
    site.minutes(range(61), lambda minute: {1: 10, 2: 8 * (minute < 15)})
    assert site.flows() == {0: 270, 1: 150, 2: 150}


def test_a_frozen_lane_is_named_and_is_a_gap_until_it_moves(bench):
    site = bench(BY_TOPIC)
    site.minutes(range(136), lambda minute: {1: 9 + minute % 3, 2: 7 + minute % 3 if minute < 30 else 8})
    assert "radar/2. The same count since 06:31" in site.alarms()["lane_frozen"]
    site.minutes(range(136, 166), lambda minute: {1: 9 + minute % 3, 2: 7 + minute % 3})
    assert (site.alarms(), list(site.flows())) == ({}, [0, 1, 9, 10])


def test_a_small_dead_lane_is_estimated(bench):
    site = bench(BY_TOPIC)
    site.minutes(range(61), lambda minute: {1: 10, 2: 10} | ({3: 2} if minute < 30 else {}))
    assert (site.flows(), list(site.alarms())) == ({0: 330, 1: 330, 2: 330, 3: 330}, ["lane_silent"])


def test_a_lane_that_empties_and_one_that_is_added_are_named(bench):
    site = bench(BY_TOPIC)
    site.minutes(range(46), lambda minute: {1: 10, 2: 8} if minute < 30 else {1: 18, 2: 0, 3: 4})
    alarms = site.alarms()
    assert "radar/2. No vehicle since 06:30" in alarms["lane_empty"]
    assert "radar/3. New at 06:30" in alarms["lane_added"]
    site.minutes(range(46, 91), lambda _: {1: 10, 2: 8, 3: 4})
    assert (site.flows()[2], site.alarms()) == (330, {})


@pytest.mark.parametrize(
    ("tables", "counts", "cause"),
    [
        (BY_TOPIC + FEED + 'topic = "loop"\nseconds = 60', {1: 10}, "nothing has come from loop"),
        (BY_TOPIC, {1: 10, 2: None}, "nothing from radar/2"),
        (BY_TOPIC, {1: 10, "1": 7}, "sends several counts"),
        (BY_TOPIC.replace("60", "20"), {1: 10}, "67% of it is missing"),
        (BY_TOPIC.replace("60", "170"), {1: 10}, "overlap"),
    ],
)
def test_part_of_a_roadway_never_passes_for_all_of_it(bench, tables, counts, cause):
    site = bench(tables)
    site.minutes(range(32), lambda _: counts)
    assert site.flows() == {}
    assert cause in site.alarms()["feed_incomplete"]


def test_a_total_on_its_own_topic_is_not_counted_again(bench):
    site = bench(BY_TOPIC)
    site.minutes(range(16), lambda _: {1: 10, 2: 5, "total": 15})
    assert site.flows() == {0: 225}


@pytest.mark.parametrize(
    ("payload", "cause"),
    [
        ({"flow": 3}, "nothing at time"),
        ({"time": "noon", "flow": 3}, "neither ISO 8601"),
        ({"time": 12, "flow": 3}, "between 1990 and 2100"),
        ({"time": T + 7 * HOUR, "flow": 3}, "421 minutes from now"),
        ({"time": T - 15 * DAY, "flow": 3}, "older than keep_samples_days"),
        ({"time": T - 60, "volume": 3}, "no count from 0 to 1,000,000 at flow"),
        ({"time": T - 60, "flow": 1e200}, "no count from 0 to 1,000,000 at flow"),
        ("hello", "not a JSON object"),
    ],
)
def test_a_message_that_cannot_be_used_is_set_aside_with_an_alarm(bench, payload, cause):
    site = bench(BY_TOPIC)
    site.send("radar/1", payload)
    assert cause in site.alarms()["feed_malformed"]
    (row,) = site.home.export("set-aside")
    assert (row["origin"], json.loads(row["content"])) == ("radar/1", payload)
    site.minutes([0], lambda _: {1: 3})
    assert "feed_malformed" not in site.alarms()


def test_local_times_are_followed_through_the_repeated_hour(bench):
    site, night = bench(BY_TOPIC.replace("60", "900")), instant("2026-11-01T01:00:00-07:00")
    for i in range(8):
        site.now = night + (i + 1) * INTERVAL
        local = datetime.fromtimestamp(night + i * INTERVAL, site.runner.site.zone).replace(tzinfo=None)
        site.send("radar/1", {"time": local.isoformat(), "flow": i, "speed": 20})
    assert list(site.flows().values()) == list(range(8))


def test_single_vehicles_are_counted_once_and_a_lull_is_a_reading_of_none(bench):
    site = bench(FEED + 'topic = "radar/+"')
    for at, speed in [(5, 30), (5, 20), (5, 20), (700, 26)]:
        site.now = T + at
        site.send("radar/1", {"time": T + at, "speed": speed})
    for _ in range(2):
        site.wait(INTERVAL)
    assert [(r["flow"], r["speed"]) for r in site.home.export("readings")] == [("3", "26"), ("0", "")]
    site.send("radar/1", {"time": site.now, "speed": 20, "volume": 12})
    assert "not one vehicle" in site.home.export("set-aside")[-1]["cause"]


NEW, DUP, RETAINED = (False, False), (True, False), (False, True)


@pytest.mark.parametrize(
    ("connections", "vehicles"),
    [
        ([[(1, NEW), (2, NEW)]], 2),
        ([[(1, NEW), (1, NEW), (1, DUP)]], 2),
        ([[(0, NEW), (0, NEW)]], 2),
        ([[(1, NEW), (2, NEW)], [(1, DUP), (2, DUP), (3, DUP)]], 3),
        ([[(1, NEW), (1, NEW)], [(1, NEW)]], 2),
        ([[(1, NEW)], [(7, RETAINED)]], 1),
    ],
    ids=["twins", "an id used again", "QoS 0", "a restart", "a broker without DUP", "retained"],
)
def test_identical_vehicles_all_count_and_their_redeliveries_do_not(bench, connections, vehicles):
    site = bench(FEED + 'topic = "radar/+"')
    for packets in connections:
        receipts = Receipts()
        for packet_id, flags in packets:
            site.send("radar/1", {"time": T, "speed": 20}, receipt=receipts.issue(packet_id, *flags))
    assert len(site.home.export("samples")) == vehicles


@pytest.mark.parametrize(("key", "fraction"), [('vehicle_id = "seq"', 0), ("", 0.25)])
def test_a_vehicle_with_an_id_or_a_fine_time_counts_once_though_the_detector_sends_it_again(bench, key, fraction):
    site = bench(FEED + f'topic = "radar/+"\n{key}')
    for receipt, seq in enumerate([7, 8, 8], 1):
        site.send("radar/1", {"time": T + fraction, "speed": 20, "seq": seq}, receipt=receipt)
    assert len(site.home.export("samples")) == 2


def test_ordinary_loss_live_gives_every_interval_within_five_percent(bench):
    site, rng = bench(BY_TOPIC, real=False), np.random.default_rng(5)
    counts, kept = rng.poisson(7, (181, 3)), rng.random((181, 3)) > 0.03
    site.minutes(range(181), lambda m: {k: int(counts[m, k]) for k in range(3) if kept[m, k]})
    assert list(site.flows().values()) == pytest.approx(counts[:180].reshape(12, -1).sum(axis=1), rel=0.05)


def test_on_the_readings_clock_neither_the_wall_nor_a_wrong_year_costs_samples(bench):
    site = bench(BY_TOPIC + "flow_per_hour = true", real=False)
    site.minutes(range(8), lambda _: {1: 600})
    assert site.alarms() == {}
    site.send("radar/1", {"time": "2062-06-01T06:00:00Z", "flow": 1})
    site.minutes(range(8, 30), lambda _: {1: 600})
    assert (site.flows(), site.alarms()) == ({0: 150, 1: 150}, {})


def test_old_samples_are_forgotten_and_their_readings_kept(bench):
    site = bench(BY_TOPIC, extra="keep_samples_days = 1")
    site.minutes([*range(15), 1460], lambda _: {1: 10})
    site.alarms()
    assert [instant(row["time"]) for row in site.home.export("samples")] == [T + 1460 * 60]
    assert site.flows() == {0: 150}


@pytest.mark.parametrize("real", [True, False])
@pytest.mark.parametrize("seconds", [20, 60, 300])
def test_finer_messages_on_the_plain_topic_are_an_alarm_and_no_reading(bench, real, seconds):
    site = bench(real=real)
    site.now = T + INTERVAL
    site.plain(T, *FREE, "arrivals")
    for start in range(T, T + 2 * INTERVAL, seconds):
        site.now = max(site.now, start + seconds)
        site.plain(start, 20 + start // seconds % 3, 6)
    assert site.flows() == {}
    assert f"every {seconds} seconds" in site.alarms()["feed_needed"]
    assert (site.published[-1].message, site.published[-1].source) == (Message.NONE, "failsafe")


@pytest.mark.parametrize(("lanes", "intervals"), [([(90, 6), (110, 8), (120, 22)], 1), ([(90, 6), (120, 22)], 2)])
def test_lanes_on_the_plain_topic_are_an_alarm_until_whole_readings_come(bench, lanes, intervals):
    site = bench(real=False)
    for i in range(intervals):
        site.plain(T + i * INTERVAL, *FREE, "arrivals")
        for lane in lanes:
            site.plain(T + i * INTERVAL, *lane)
    assert (site.flows(), site.published[-1].source, list(site.alarms())) == ({}, "failsafe", ["feed_needed"])
    for i in (2, 3):
        site.plain(T + i * INTERVAL, *FREE)
    assert (site.flows(), site.alarms()) == ({3: 200}, {})


def test_corrections_and_a_stray_message_on_the_plain_topic_are_no_alarm(bench):
    site = bench(real=False)
    for at, flow, speed in [(0, 200, 22), (0, 200, 3), (0, 200, 5), (450, 9, 9), (900, 210, 22), (900, 220, 22)]:
        site.plain(T + at, flow, speed)
    assert (site.flows(), site.alarms()) == ({0: 200, 1: 220}, {})


@pytest.mark.parametrize("real", [True, False])
@pytest.mark.parametrize(
    "minutes",
    [range(14, -1, -1), [0, 1, *range(3, 15)], [7, 3, 12, 5, 14, 9, 4, 10, 6, 13, 8, 2, 11, 1, 0]],
    ids=["newest first", "one lost", "shuffled"],
)
def test_minutes_on_the_plain_topic_leave_no_reading_in_any_order(bench, real, minutes):
    site = bench(real=real)
    site.now = T + INTERVAL
    site.plain(T, *FREE, "arrivals")
    for minute in minutes:
        site.plain(T + 60 * minute, 10 + minute, 22)
    assert (site.flows(), "feed_needed" in site.alarms()) == ({}, True)
    assert len(site.home.export("set-aside")) == len(minutes)
    assert site.runner.intake.detector_clocks.wrong == {}


@pytest.mark.parametrize(
    ("lanes", "seconds_apart"),
    [
        ([(90, 6, {}), (110, 8, {}), (120, 22, {})], 70),
        ([(90, 6, {}), (110, 8, {}), (0, float("nan"), {})], 0),
        ([(90, 6, {"laneId": 1}), (120, 22, {"laneId": 2})], 0),
    ],
)
def test_lanes_that_are_slow_empty_or_otherwise_named_are_no_quiet_road(bench, lanes, seconds_apart):
    site = bench()
    site.now = T + INTERVAL
    site.plain(T, *FREE, "arrivals")
    for flow, speed, more in lanes:
        site.plain(T, flow, speed, **more)
        site.wait(seconds_apart)
    assert (site.flows(), site.published[-1].source, list(site.alarms())) == ({}, "failsafe", ["feed_needed"])


@pytest.mark.parametrize(("whole_before", "seconds_apart"), [(False, 0), (True, 0), (True, 70)])
def test_no_message_stays_on_one_of_two_unnamed_lanes_or_starts_on_the_next(bench, whole_before, seconds_apart):
    site = bench()
    if whole_before:
        site.plain(T - INTERVAL, 290, 21)
    shown = []
    for start in (T, T + INTERVAL):
        site.now = start + INTERVAL
        site.plain(start, *FREE, "arrivals")
        for lane in ((140, 6), (160, 7)):
            site.plain(start, *lane)
            shown.append(site.published[-1])
            site.wait(seconds_apart)
    assert [decision.source for decision in shown[1:]] == ["failsafe"] * 3
    assert "may be single lanes" in sentence(shown[1].reason, UTC)
    assert ("feed_needed" in site.alarms(), 0 in site.flows()) == (True, False)


@pytest.mark.parametrize("real", [True, False])
@pytest.mark.parametrize(
    ("before", "first", "corrected"),
    [
        (190, (170, 22), (200, 6)),
        (300, (300, 22), (150, 5)),
        (300, (150, 6), (160, 6)),
        (None, (150, 6), (160, 6)),
        (None, (150, 22), (150, 6)),
    ],
)
def test_a_corrected_jam_lights_the_sign_and_keeps_it_lit(bench, real, before, first, corrected):
    site = bench(real=real)
    if before:
        site.plain(T - INTERVAL, before, 21)
    for start, messages in ((T, [first, corrected]), (T + INTERVAL, [(145, 5.5)])):
        site.now = start + INTERVAL
        site.plain(start, *FREE, "arrivals")
        for message in messages:
            site.plain(start, *message)
        assert site.published[-1].message is Message.USE_ARRIVALS


def delivery(roadway, flow, speed, start=T):
    return Delivery(f"readings/{roadway}", json.dumps({"time": stamp(start), "flow": flow, "speed": speed}).encode())


@pytest.mark.parametrize("real", [True, False])
def test_a_correction_in_the_same_commit_hides_no_decision(bench, real):
    site = bench(real=real)
    site.now = T + INTERVAL
    site.runner.receive([delivery("arrivals", *FREE), delivery("departures", 300, 6), delivery("departures", 300, 22)])
    assert [decision.message for decision in site.published] == [Message.USE_ARRIVALS, Message.NONE]


def test_neither_a_backlog_nor_a_correction_waits_for_another_lane(bench):
    site = bench()
    site.now = T + INTERVAL
    site.plain(T, 140, 22)
    late = delivery("departures", 140, 6, T - HOUR), delivery("departures", 140, 6)
    assert not any(map(site.runner.intake.awaits_lane, late))


def test_the_first_of_two_lanes_waits_for_the_second_and_never_reaches_the_sign(bench, monkeypatch):
    site = bench()
    site.now = T + INTERVAL
    with Spool(site.home.folder) as spool:
        loop = SiteLoop("main", site.runner, spool, Alarms())
        loop._batch = [delivery("arrivals", *FREE), delivery("departures", 140, 6)]
        monkeypatch.setattr(time, "sleep", lambda _: loop.inbox.put(delivery("departures", 160, 7)))
        loop._serve(site.runner, loop._watch)
    assert [(decision.message, decision.source) for decision in site.published] == [(Message.NONE, "failsafe")]
