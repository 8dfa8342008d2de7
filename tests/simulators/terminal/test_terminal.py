from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from estimators.domain.vocabulary import DAY, HOUR, MINUTE
from estimators.errors import InputError
from simulators.terminal import schedule as schedules
from simulators.terminal.journeys import Way
from simulators.terminal.layout import Need, Point, load_terminal
from simulators.terminal.parties import TRAITS, Mix, draw_parties, load_network, local_passengers
from simulators.terminal.run import simulate
from simulators.terminal.schedule import Schedule, example_day
from simulators.terminal.walkers import Activity

TERMINAL, NETWORK = load_terminal(), load_network()
MIX = Mix.of(NETWORK)


def run(schedule, seed=0, mix=MIX, ways=(Way.DEPARTURE, Way.ARRIVAL), **changes):
    batches = []
    summary = simulate(schedule, TERMINAL.changed(changes), mix, seed, batches.append)
    return summary, [journeys for journeys in batches if journeys.way in ways]


def one_flight(seats=200.0, arriving=False):
    return Schedule.timetable(np.array([20_000 * DAY + 14 * HOUR]), np.array([arriving]), np.array([seats]))


def shop(name, place="plaza", **keys):
    return {"name": name, "need": "shops", "place": place, "offered": "before_gate", "minutes": 10} | keys


@pytest.fixture(scope="module")
def day():
    return run(example_day())


def test_stays_are_like_the_papers(day):
    stays = day[0].discretionary_minutes
    assert 10 < stays.mean < 12
    assert 55 < stays.max <= 60


def test_every_facility_and_decision_point_is_used(day):
    assert all(use.visits for use in day[0].facilities)
    assert {facility.need for facility in TERMINAL.facilities} == set(Need)
    assert {point for facility in TERMINAL.facilities for point in facility.offered} == set(Point)


def test_the_summary_adds_up(day):
    summary, _ = day
    assert summary.days == 1
    assert sum(summary.departing.at_curb_by_quarter_hour) == summary.departing.entered
    assert sum(summary.shops_histogram.counts) == sum(summary.walked_histogram.counts) == summary.passengers
    shopping = sum(use.visits - use.connecting_visits for use in summary.facilities if use.need is Need.SHOPS)
    assert np.dot(summary.shops_histogram.counts, range(len(summary.shops_histogram.counts))) == shopping
    for use in summary.facilities:  # Little's law
        assert 15 * sum(use.present_by_quarter_hour) == pytest.approx(use.visits * use.minutes.mean, rel=0.03)


@pytest.mark.parametrize("flights", [2, 30, 4000])
def test_the_built_in_terminal_copes_with_any_size_of_schedule(flights):
    summary, _ = run(example_day(flights))
    assert summary.missed_flights <= 0.01 * summary.departing.entered
    assert all(queue.wait_minutes.mean < 20 for queue in summary.queues.values())
    assert 9 < summary.discretionary_minutes.mean < 13


@settings(max_examples=15)
@given(st.integers(2, 60), st.integers(1, 5), st.sampled_from(["planned", 2, [0] * 8 + [6] * 16]), st.integers(0, 99))
def test_routes_are_sound_however_bad_the_queues(flights, lanes, check_in, seed):
    schedule = example_day(flights)
    summary, batches = run(schedule, seed, ways=list(Way), security={"staff": lanes}, check_in={"staff": check_in})
    aboard = sum(-(-int(seats) * 63 // 100) for seats in schedule.seats)
    assert summary.passengers == aboard == summary.departing.left + summary.missed_flights + summary.arriving.left
    assert summary.missed_after_a_visit == 0
    for journeys in batches:
        walkers, parties = journeys.walkers, journeys.walkers.parties
        per_seat, flights = 0.21 if journeys.way is Way.CONNECTION else 0.63, journeys.flights
        assert np.bincount(parties.flight, parties.size) == pytest.approx(per_seat * flights.seats, abs=1)
        first = walkers.stops[0]
        place, time, walked = first.place.copy(), first.left.copy(), np.zeros(len(parties))
        for stop in walkers.stops[1:]:
            metres = stop.walked_metres - walked[stop.who]
            assert (metres >= walkers.metres[place[stop.who], stop.place]).all()
            assert np.allclose(stop.reached - time[stop.who], metres / parties.metres_per_second[stop.who], atol=1e-3)
            assert ((stop.reached <= stop.started) & (stop.started <= stop.left)).all()
            place[stop.who], time[stop.who], walked[stop.who] = stop.place, stop.left, stop.walked_metres
            if stop.activity is Activity.VISIT:
                assert not journeys.missed[stop.who].any()


def test_long_queues_make_people_miss_flights_but_shopping_never_does():
    summary, (departures, _) = run(example_day(200), security={"staff": 3})
    assert summary.missed_flights > 500
    late = departures.walkers.stops[-1].reached > departures.flights.scheduled[departures.walkers.parties.flight] - 600
    assert (late == departures.missed).all()
    assert not any(late[visit.who].any() for visit in departures.walkers.visits())
    assert sum(use.visits for use in summary.facilities if use.name.startswith("Landside")) > 100


def test_no_detour_takes_a_party_past_what_it_will_walk():
    walks = [*TERMINAL.walks, ("plaza", "outlet", 150)]
    _, (journeys,) = run(
        one_flight(1000), walks=walks, facilities=[shop("Outlet", "outlet", appeal=50)], long_haul_gates=["near gates"]
    )
    walkers, limit = journeys.walkers, journeys.walkers.parties.will_walk_metres
    (visit,) = walkers.visits()
    assert set(walkers.walked_metres) == {225, 525}
    assert 400 <= limit.min() < 525 <= limit[visit.who].min() < 545 < limit.max() <= 800


def test_a_shop_on_the_way_is_open_to_those_with_a_long_walk():
    summary, _ = run(
        one_flight(), behaviour={"will_walk_metres": [10, 10]}, facilities=[shop("On the way"), shop("Aside", "arcade")]
    )
    assert [use.visits > use.connecting_visits for use in summary.facilities] == [True, False]


def test_the_facility_of_highest_utility_comes_first():
    _, (journeys,) = run(one_flight(), facilities=[shop("Plain"), shop("Best", appeal=6)])
    best, plain = journeys.walkers.visits()
    assert (best.name, plain.name) == ("Best", "Plain")
    assert set(plain.who) <= set(best.who)


def test_with_time_to_spare_people_shop_as_often_as_the_network_says():
    early = {"long_haul_departure": {"p10": 290, "p50": 300, "p90": 310}}
    summary, _ = run(one_flight(1000).repeated(40), facilities=[shop("Shop")], show_up=early)
    (use,), chance = summary.facilities, NETWORK.query(["shops"], {"haul": "long"})[0]
    assert (use.visits - use.connecting_visits) / summary.passengers == pytest.approx(chance, abs=0.012)


def test_those_who_connect_shop_on_their_way_as_often_as_the_network_says():
    facilities = [shop("Gate shop", "near gates"), shop("Landside", "landside shops", offered="before_security")]
    layout = {"gates": ["near gates"], "long_haul_gates": ["near gates"], "facilities": facilities}
    summary, _ = run(one_flight(1000).repeated(60), layover={"p10": 290, "p50": 300, "p90": 310}, **layout)
    assert (summary.passengers, summary.connecting_passengers) == (60 * 630, 60 * 210)
    at_gate, landside = (use.connecting_visits / summary.connecting_passengers for use in summary.facilities)
    assert (at_gate, landside) == pytest.approx((NETWORK.query(["shops"], {"haul": "long"})[0], 0), abs=0.02)


def test_those_who_connect_change_nothing_at_the_curb_or_in_a_queue():
    hub, _ = run(example_day(30), load_factor=0.8, local_share=0.5)
    alone, _ = run(example_day(30), load_factor=0.4)
    assert alone.connecting_passengers == 0 < hub.connecting_passengers
    assert (hub.passengers, hub.departing, hub.queues["security"]) == (
        alone.passengers,
        alone.departing,
        alone.queues["security"],
    )
    assert hub.curb_profiles["departure"] == alone.curb_profiles["departure"]
    assert [use.visits - use.connecting_visits for use in hub.facilities[:15]] == [
        use.visits for use in alone.facilities[:15]
    ]


def test_the_most_present_counts_people_of_every_way_together():
    everywhere = shop("Shop", "near gates", offered=["before_gate", "before_bags"])
    summary, batches = run(example_day(60), ways=list(Way), facilities=[everywhere])
    minutes, heads = example_day(60).scheduled.min() + np.arange(-720, 2000)[:, None] * MINUTE, 0
    for journeys in batches:
        for visit in journeys.walkers.visits():
            heads += ((visit.started <= minutes) & (minutes < visit.left)) @ journeys.walkers.parties.size[visit.who]
    assert summary.facilities[0].most_present == heads.max()


def test_the_terminal_says_which_flights_are_long_haul():
    narrow_body, wide_body = run(one_flight(200), long_haul_seats=180)[0], run(one_flight(300), long_haul_seats=400)[0]
    assert (list(narrow_body.curb_profiles), narrow_body.queues["exit_border"].passengers) == (
        ["long_haul_departure"],
        126,
    )
    assert (list(wide_body.curb_profiles), wide_body.queues["exit_border"].passengers) == (["departure"], 0)


def daily_arrivals(days):
    """Each brings 250 people to one desk."""
    times = 20_000 * DAY + 14 * HOUR + np.arange(days) * DAY
    return Schedule.timetable(times, times > 0, np.full(days, 250.0))


def test_a_queue_that_never_clears_grows_from_one_batch_to_the_next(monkeypatch):
    """A day's flight takes 25 hours to serve, so each finds an hour more of work ahead of it than the last did."""
    monkeypatch.setattr(schedules, "BATCH_DAYS", 3)
    desk = {"staff": 1, "seconds_per_passenger": 360, "variation": 0}
    summary, batches = run(daily_arrivals(20), load_factor=1, entry_border=desk, facilities=[])
    assert len(batches) == 7
    assert summary.queues["entry_border"].wait_minutes.mean / 60 == pytest.approx(25 / 2 + 19 / 2, abs=0.4)
    with pytest.raises(
        InputError, match="entry_border: its queue does not clear, and is over a day behind on 2024-10-31"
    ):
        run(daily_arrivals(40), load_factor=1, entry_border=desk, facilities=[])


@pytest.mark.parametrize(("seats", "haul"), [(200, "short"), (400, "long")])
def test_passengers_follow_the_mix_and_groups_share_what_they_should(seats, haul):
    flights = one_flight(seats).repeated(400)
    parties = draw_parties(flights, local_passengers(flights, TERMINAL), TERMINAL, MIX, np.random.default_rng(0))
    first = (np.cumsum(parties.size) - parties.size).repeat(parties.size)
    for trait in TRAITS:
        states = np.array(MIX.traits[trait])[parties.member_types]
        shares = [np.mean(states == state) for state in NETWORK.nodes[trait].states]
        assert shares == pytest.approx(NETWORK.query([trait], {"haul": haul}), abs=0.01)
        assert (states == states[first]).all() == (trait in ("nationality", "class", "group_size"))


def test_a_delay_holds_departing_passengers_inside_and_brings_arriving_ones_later():
    on_time = example_day(8)
    _, (out, back) = run(on_time)
    _, (late_out, late_back) = run(replace(on_time, expected=on_time.expected + HOUR))
    assert (late_out.at_curb == out.at_curb).all()
    assert np.median(late_out.walkers.time - out.walkers.time) == HOUR
    assert np.median(late_back.at_curb - back.at_curb) == pytest.approx(HOUR, abs=MINUTE)


def test_a_party_waits_for_its_last_bag():
    _, (journeys,) = run(one_flight(arriving=True), baggage={"first_bag_minutes": 60}, facilities=[])
    minutes, bags = journeys.seconds_from_flight / MINUTE, journeys.walkers.parties.bags
    assert minutes[bags == 0].max() < 30
    unloading = bags.sum() / TERMINAL.local_share / TERMINAL.baggage.bags_per_minute
    assert 60 < minutes[bags > 0].min() < minutes.max() < 60 + unloading + 3
    assert minutes[bags > 1].mean() > minutes[bags == 1].mean()


def test_a_seed_repeats_its_result_whatever_the_order_of_the_flights():
    schedule = example_day(20)
    assert run(schedule, 3)[0] == run(schedule[np.arange(20)[::-1]], 3)[0] != run(schedule, 4)[0]


def test_a_long_schedule_is_cut_at_night_and_loses_no_flight():
    month = example_day().repeated(30)
    batches = list(month.batches())
    assert sorted(np.concatenate([batch.scheduled for batch in batches])) == sorted(month.scheduled)
    assert {len(batch) for batch in batches} == {2 * len(example_day())}
