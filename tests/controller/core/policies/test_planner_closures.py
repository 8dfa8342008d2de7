"""The calendar's limits bind the planner too."""

from dataclasses import replace

import pytest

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
