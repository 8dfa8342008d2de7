"""Roads that do not match the model, and fits that must not be trusted."""

from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pytest

from controller.core.policy import Situation
from controller.core.reasons import NoCongestion
from controller.core.state import Decision, Source
from controller.storage.fit_scope import FitScope
from controller.storage.journal import decisions, readings
from controller.usecases import refitting
from controller.usecases.autopilot import Autopilot
from controller.usecases.fitting import fit_site
from controller.usecases.models import load_model, site_dynamics, site_rules, site_trust
from controller.usecases.refitting import FitRequest, refit
from controller.usecases.scoring import score_model, with_live_score
from estimators.domain.flights import NO_FLIGHTS
from estimators.domain.local_time import iso
from estimators.domain.vocabulary import DAY, HOUR, INTERVAL, ROADWAYS, Message
from estimators.errors import FitError
from estimators.site.noise import noisy_roadways
from estimators.site.trust import Stance
from simulators.airport import Airport
from simulators.scenario import Scenario
from simulators.trial import Trial, dark_sign
from tests.support.field import instant
from tests.support.home import Home
from tests.support.servers import eventually

SCENARIO = Scenario()
ZONE = SCENARIO.timezone.key
pytestmark = pytest.mark.xdist_group("earning")


@cache
def _dark_days():
    trial = Trial(world := Airport(SCENARIO, 24, 4))
    trial.run(dark_sign, world.intervals)
    return trial.history


def simulated(first_day, last_day):
    history = _dark_days()
    history = history.between(history.start + first_day * DAY, history.start + last_day * DAY)
    return replace(history, flow=history.flow.copy(), speed=history.speed.copy())


def store(home, history):
    rows = [
        readings.Reading(time, roadway, flow, None if np.isnan(speed) else speed)
        for time, flows, speeds in zip(
            history.times.tolist(), history.flow.tolist(), history.speed.tolist(), strict=True
        )
        for roadway, flow, speed in zip(ROADWAYS, flows, speeds, strict=True)
        if not np.isnan(flow)
    ]
    with home.site().open_journal() as journal, journal.transaction():
        readings.store(journal, rows, "test", history.end)
    return home


def roughly(site, history):
    return fit_site(site, history, history.end, lambda _: None, sample=False)


def decided(site, model, history, start):
    autopilot = Autopilot(site_rules(site, model))
    return [autopilot.decide(history, end) for end in range(start, history.end + 1, INTERVAL)]


def free_flowing(history, seed=0):
    speed = np.random.default_rng(seed).normal(25, 0.7, history.flow.shape)
    return replace(history, speed=np.where(history.flow > 0, speed, np.nan))


def day(number):
    return iso(_dark_days().start + number * DAY, SCENARIO.timezone)


@pytest.fixture
def home(home):
    return home.configure(timezone=ZONE)


@pytest.fixture(scope="module")
def week_model(tmp_path_factory):
    site = Home(tmp_path_factory.mktemp("week")).configure(timezone=ZONE).site()
    return fit_site(site, simulated(0, 8), 0, lambda _: None)


def test_a_model_that_predicts_is_trusted(home, week_model):
    assert [trust.stance for trust in site_trust(home.site(), week_model)] == [Stance.PLANS] * 2
    assert all(0 < score.days < 3 and score.warnings for score in week_model.scores)


def test_on_a_real_freeway_it_does_not_plan_where_its_warnings_fail(home, data):
    home.configure(timezone="America/Phoenix").run("import", "readings", data / "i10/readings.csv")
    fit = home.json("fit", "--from", "2016-01-11", "--to", "2016-02-01")
    assert fit["trust"]["arrivals"]["stance"] != "plans"
    assert "unseen days" in fit["trust"]["arrivals"]["note"]


def test_a_roadway_that_never_jammed_has_no_capacity_so_a_holiday_lights_nothing(home):
    history = free_flowing(simulated(0, 9))
    history.speed[100:700:90, 0] = 15
    history.flow[-96:] *= 1.6
    text = store(home, history.between(0, history.end - DAY)).run("fit")
    assert "never jams" in text
    assert "Jams seen" not in text
    assert "its capacity is not known" in text
    assert not any(d.message.lit for d in decided(home.site(), load_model(home.site()), history, history.end - DAY))


def test_a_quiet_street_with_noisy_speeds_has_no_jams(home):
    rng, history = np.random.default_rng(0), simulated(0, 20)
    history.flow[:], history.speed[:] = rng.poisson(8, history.flow.shape), rng.lognormal(3, 0.3, history.flow.shape)
    model = roughly(home.site(), history)
    assert [curve.basis for curve in model.curves] == ["never_jammed"] * 2
    assert not any(d.message.lit for d in decided(home.site(), model, history, history.end - 3 * DAY))


@pytest.mark.parametrize("hour", [2, 9, 15])
@pytest.mark.parametrize("flow", [40, 150, 300])
def test_a_roadway_that_stays_at_a_crawl_keeps_its_message_whatever_its_flow(home, week_model, hour, flow):
    history = free_flowing(simulated(8, 10)).between(0, _dark_days().start + 9 * DAY + (hour + 3) * HOUR)
    rng = np.random.default_rng(0)
    history.flow[-12:, 0], history.speed[-12:, 0] = rng.poisson(flow, 12), rng.uniform(2, 4, 12)
    history.flow[-12:, 1], history.speed[-12:, 1] = rng.poisson(30, 12), rng.normal(22, 0.5, 12)
    made = decided(home.site(), week_model, history, history.end - 10 * INTERVAL)
    assert {decision.message for decision in made} == {Message.USE_ARRIVALS}


def test_an_empty_roadway_forbids_a_message_only_when_that_is_unusual(home):
    history = simulated(0, 3)
    night = np.isin(history.hour_of_day, (3, 4))
    history.flow[night, 1], history.speed[night, 1] = 0, np.nan
    model = roughly(home.site(), history)

    def with_arrivals_empty_at(hour):
        past = simulated(3, 5).between(0, _dark_days().start + 4 * DAY + hour * HOUR)
        past.flow[-1], past.speed[-1] = (290, 0), (4, np.nan)
        return decided(home.site(), model, past, past.end)[0].message

    assert (with_arrivals_empty_at(4), with_arrivals_empty_at(12)) == (Message.USE_ARRIVALS, Message.NONE)


def test_the_least_saving_is_a_setting(home, week_model):
    def first_savings(least):
        site = home.configure(timezone=ZONE, extra=f"least_saving_hours = {least}").site()
        made = decided(site, week_model, simulated(8, 11), _dark_days().start + 9 * DAY)
        starts = [b.reason for a, b in pairwise(made) if b.message.lit and not a.message.lit]
        return [reason.saving_hours for reason in starts if reason.name == "worth_diverting"]

    assert min(first_savings(0)) < 40 <= min(first_savings(40))


def test_a_configured_capacity_reaches_the_planner(home, week_model):
    site = home.configure(timezone=ZONE, tables="[sites.main.departures]\ncapacity = 170\n").site()
    assert site_dynamics(site, week_model).queues[0].parameters.capacity == 170
    quiet = free_flowing(simulated(8, 10)).between(0, _dark_days().start + 9 * DAY + 12 * HOUR)
    hours = [
        sum(d.message.lit for d in decided(s, week_model, quiet, quiet.end - 12 * HOUR))
        for s in (site, home.configure(timezone=ZONE).site())
    ]
    assert hours[0] > hours[1]


def test_a_changed_time_zone_does_not_keep_the_model(home, week_model):
    store(home, simulated(8, 9))
    week_model.save(home.site().model_path)
    assert "learned its times of day in America/Chicago" in home.configure(timezone="Asia/Tokyo").refusal("replay")


def test_a_time_of_day_that_was_never_recorded_is_unknown(home):
    history = simulated(0, 12)
    history = history.without(np.column_stack([(history.hour_of_day < 6) | (history.hour_of_day >= 20)] * 2))
    roughly(store(home, history).site(), history).save(home.site().model_path)
    intervals = home.json("forecast", "--day", day(12)[:10], "--html", "forecast.html")["intervals"]
    assert [intervals[8]["departures"][name] for name in ("mean", "low", "high")] == [None] * 3
    assert intervals[48]["departures"]["mean"] > 50
    assert "unknown" in home.run("forecast", "--day", day(12)[:10])


def test_the_record_is_kept_up_live_and_trust_is_withdrawn(home, week_model):
    """The curb is rebuilt, and carries the same traffic with no jam."""
    history = free_flowing(simulated(8, 14))
    live = with_live_score(store(home, history).site(), week_model, history.end)
    assert live.scores[0].days > week_model.scores[0].days + 5
    assert site_trust(home.site(), live)[0].stance is Stance.REACTS


def test_jams_that_the_sign_prevented_do_not_count_against_the_model(home, week_model):
    trial = Trial(world := Airport(SCENARIO, 5, 5))
    trial.run(Autopilot(site_rules(home.site(), week_model)), world.intervals)
    lit, dark = (
        score_model(home.site(), week_model, history, history.start)[0].tally(0).hit_rate
        for history in (trial.history, replace(trial.history, lit=0 * trial.history.lit))
    )
    assert lit > max(dark, 0.5)


def test_a_model_that_lights_the_sign_for_nothing_cannot_take_credit_for_the_quiet(home, week_model):
    history = free_flowing(simulated(8, 14))
    history.flow[:, 0] *= 1.15
    history = replace(history, lit=np.column_stack([history.flow[:, 0] > 250, 0 * history.flow[:, 1]]))
    assert score_model(home.site(), week_model, history, history.start)[0].tally(0).hit_rate < 0.3


def test_after_speeds_fall_for_good_the_next_fits_follow_and_say_so(home):
    history = simulated(0, 16)
    history.speed[10 * 96 :] *= 0.6
    model = roughly(home.site(), history.between(0, history.end - DAY))
    assert model.curves[0].free_flow_speed == pytest.approx(0.6 * SCENARIO.departures.free_speed, rel=0.05)
    made = decided(home.site(), model, history, history.end - DAY)
    assert 0.02 < np.mean([decision.message.lit for decision in made]) < 0.3
    model.save(store(home, history).site().model_path)
    assert "A lasting change was seen on Departures" in home.invoke("doctor")[1]


def test_a_fit_on_noise_does_not_replace_a_good_model(home, week_model):
    noise, rng = simulated(8, 14), np.random.default_rng(0)
    noise.flow[:], noise.speed[:] = rng.integers(20, 300, noise.flow.shape), rng.uniform(18, 26, noise.flow.shape)
    store(store(store(home, simulated(0, 8)), noise), simulated(14, 15))
    week_model.save(home.site().model_path)
    assert "worse than the model in use" in home.refusal("fit")
    assert load_model(home.site()) == week_model


def test_noise_is_refused_on_its_first_night_but_a_storm_a_crowd_or_a_gap_is_not_noise(home, week_model):
    for factor in (1, 0.3, 1.6, np.nan):
        unusual = simulated(0, 9)
        unusual.flow[-96:] = np.round(unusual.flow[-96:] * factor)
        assert not noisy_roadways(unusual, week_model.history_end)
    noise = simulated(0, 9)
    noise.flow[-96:, 1] = np.random.default_rng(0).integers(20, 300, 96)
    week_model.save(store(home, noise).site().model_path)
    assert "counts on Arrivals jump about like noise" in home.refusal("fit")
    assert load_model(home.site()) == week_model
    assert not noisy_roadways(noise, noise.end), "once a fit has been forced"


def test_fits_that_are_each_a_little_worse_are_refused_once_they_are_much_worse(home, week_model, monkeypatch):
    site = store(home, simulated(0, 8)).site()
    week_model.save(site.model_path)

    def install(nights, **request):
        scores = tuple(s.model_copy(update={"flow_error": s.flow_error * 1.2**nights}) for s in week_model.scores)
        monkeypatch.setattr(refitting, "fit_site", lambda *_, **__: week_model.model_copy(update={"scores": scores}))
        refit(site, FitRequest(**request))

    for night in (1, 2, 3):
        install(night)
    with pytest.raises(FitError, match="worse than the model in use"):
        [install(night) for night in range(4, 9)]
    install(8, force=True)
    install(9)


def test_a_start_and_periods_to_leave_out_bind_the_nightly_fit(home):
    history = free_flowing(simulated(0, 5))
    history.flow[2 * 96 : 3 * 96] *= 1.4
    store(home, history).run("fit", "--from", day(1), "--leave-out", f"{day(2)}..{day(3)}")
    nightly = refit(home.site()).model
    assert nightly.history_start == history.start + DAY
    assert nightly.curves[0].capacity <= np.delete(history.flow[:, 0], np.s_[2 * 96 : 3 * 96]).max()
    everything = home.json("fit", "--all-history", "--force")
    assert (everything["from"], everything["left_out"]) == (day(0), [])
    assert refit(home.site()).model.history_start == history.start


def test_a_trial_fit_serves_replay_and_leaves_a_running_sites_model_alone(home):
    history = free_flowing(simulated(0, 3))
    store(home, history).run("fit")
    with home.site().open_journal() as journal:
        decisions.store(journal, Decision(history.end, history.end, Message.NONE, Source.AUTO, NoCongestion()), 0)
    before = home.site().model_path.read_bytes()
    assert home.json("fit", "--to", day(2))["trial"]
    assert home.site().model_path.read_bytes() == before
    later, earlier = (home.json("replay", "--from", day(number))["summary"] for number in (2, 1))
    assert [(each["trial"], each["fitted_on_period"]) for each in (later, earlier)] == [(True, False), (False, True)]
    assert "trial fit on the history up to 2026-03-25" in later["cautions"][0]


def test_with_flights_and_configured_roadways_it_plans_on_its_first_day(home):
    roadway = "free_flow_speed = 25\ncritical_speed = 16\ncapacity = {}\n"
    tables = f"[sites.main.departures]\n{roadway.format(310)}[sites.main.arrivals]\n{roadway.format(265)}"
    site, history = home.configure(timezone=ZONE, tables=tables).site(), simulated(0, 2)
    made = decided(site, None, history, history.start + INTERVAL)
    assert any(d.reason.name == "jam_likely" and min(filter(None, d.ratios)) > 1 for d in made)


def test_one_days_history_is_enough_to_plan_the_next(home):
    history = simulated(0, 3)
    model = roughly(home.site(), history.between(0, history.start + DAY))
    made = decided(home.site(), model, history, history.start + DAY)
    assert any(d.reason.name == "worth_diverting" and min(filter(None, d.ratios)) > 1 for d in made)


def test_a_configured_capacity_is_not_said_to_come_from_jams(home):
    history = free_flowing(simulated(0, 7))
    text = store(home.configure(timezone=ZONE, tables="[sites.main.arrivals]\ncapacity = 400\n"), history).run("fit")
    departures, arrivals = (line for line in text.splitlines() if "never jams" in line)
    assert departures.endswith("the capacity is only the most that was seen.")
    assert arrivals.endswith("the capacity is the configured one.")
    assert "On Arrivals curbwise plans ahead: its capacity is the configured one" in text


def test_doctor_says_what_a_site_with_no_fit_does(home):
    assert "free_flow_speed, critical_speed and capacity" in home.invoke("doctor")[1]
    assert "warns early only when sure" in home.configure(speeds=True).invoke("doctor")[1]


def test_a_trial_that_ends_before_the_kept_start_is_told_why(home):
    FitScope(start=_dark_days().start + 2 * DAY).save(store(home, simulated(0, 3)).site().fit_scope_path)
    assert "An earlier `fit --from`" in home.refusal("fit", "--to", day(1))


def test_the_live_outlook_ends_where_the_recorded_day_does(home):
    history = simulated(0, 7)
    history = replace(history, flights=history.flights[np.zeros(len(history.flights), bool)])
    daytime = history.without(np.column_stack([(history.hour_of_day < 6) | (history.hour_of_day >= 20)] * 2))
    rules = site_rules(home.site(), roughly(home.site(), daytime))
    recent = history.last(rules.lookback, history.start + 2 * DAY + 19 * HOUR)
    outlook = rules.policy.propose(Situation(recent, (1.4, 1.4), (1.4, 1.4), Message.NONE, 0, ())).outlook
    assert [len(outlook.plan), *(len(band.middle) for band in outlook.demand)] == [HOUR // INTERVAL] * 3


def test_a_few_days_earn_a_plan_only_with_flights(home):
    history = simulated(0, 3)

    def stances(history):
        return [trust.stance for trust in site_trust(home.site(), roughly(home.site(), history))]

    assert stances(history) == [Stance.PLANS] * 2
    assert stances(replace(history, flights=NO_FLIGHTS)) == [Stance.REACTS] * 2


def test_a_first_fit_is_used_at_once(home, mosquitto, field, week_model):
    with home.configure(mosquitto, timezone=ZONE).embedded_service() as service:
        field.wait_status("online")
        assert field.interval(instant("2026-06-01T06:00:00-07:00"))["cause"] == "speeds_unknown"
        week_model.save(home.site().model_path)
        eventually(lambda: field.signs()[-1]["cause"] != "speeds_unknown", "a new decision")
        assert service.runners["main"].in_force.source == "auto"
