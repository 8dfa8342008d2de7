"""The calendar's limits bind the planner too."""

from dataclasses import replace

import pytest

from controller.core.orders import Mode, Orders
from controller.core.state import Inputs, State
from controller.core.step import step
from controller.usecases.models import load_model, site_rules
from estimators.domain.events import Event, Events
from estimators.domain.vocabulary import DAY, HOUR, INTERVAL, Message, Roadway
from tests.support.fitted_airport import FITTED_DAYS, decide

pytestmark = pytest.mark.xdist_group("planner")


@pytest.mark.parametrize("effect", [{"capacity_share": 0}, {"barred": True}, {"capacity_share": 0.1}])
def test_the_planner_sends_nobody_where_the_calendar_forbids(airport, history, effect):
    rules, day = site_rules(airport.site(), load_model(airport.site())), history.start + FITTED_DAYS * DAY
    peak = range(day + 5 * HOUR, day + 8 * HOUR, INTERVAL)
    told = replace(history, events=Events((Event(day, day + DAY, Roadway.ARRIVALS, name="Works", **effect),)))
    assert Message.USE_ARRIVALS in {decision.message for decision in decide(history, rules, peak)}
    assert Message.USE_ARRIVALS not in {decision.message for decision in decide(told, rules, peak)}


@pytest.mark.parametrize("begins", [0, 2])
def test_the_plan_sends_a_closed_roadways_drivers_away_for_as_long_as_it_is_closed(airport, history, begins):
    rules, now = site_rules(airport.site(), load_model(airport.site())), history.start + FITTED_DAYS * DAY + HOUR
    closure = Event(now + begins * INTERVAL, now + 6 * INTERVAL, Roadway.ARRIVALS, capacity_share=0)
    recent = replace(history, events=Events((closure,))).last(rules.lookback, now)
    advice = step(State(), Inputs(Orders(Mode.AUTO), recent), now, rules)[0].advice
    lit = [message is Message.USE_DEPARTURES for message in (advice.message, *advice.outlook.plan[1:8])]
    assert lit == [begins <= n < 6 for n in range(8)]
