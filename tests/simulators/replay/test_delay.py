"""What may be claimed as saved, on a roadway whose queue model can be followed by hand."""

from types import SimpleNamespace
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from estimators.detectors.congestion import Basis, SpeedFlowCurve
from estimators.domain.history import History
from estimators.domain.vocabulary import SpeedUnit
from estimators.queue.fit import usual_parameters
from estimators.queue.model import QueueModel, observe
from simulators.replay.delay import DelayCount, had_delay, unseen_queue
from simulators.replay.reconstruction import Reconstruction

CURVES = (SpeedFlowCurve(basis=Basis.CONFIGURED, free_flow_speed=25, critical_speed=16, capacity=300),) * 2
QUEUE = QueueModel.of(usual_parameters(300), jams_seen=9)
RATES = np.full((24, 2), 0.1)
MORNING, EVENING = slice(10, 14), slice(50, 54)


def dynamics(known=True):
    return SimpleNamespace(queues=(QUEUE, QUEUE), capacity_known=(known, True))


def saving(slow=(), lit=(), known=True):
    """The model has Departures overflow in both peaks, whatever the record says. Gives what relieving them saves."""
    demand, speed, (logged, relieving) = np.full((96, 2), 100.0), np.full((96, 2), 24.0), np.zeros((2, 96, 2))
    for peak in (MORNING, EVENING):
        demand[peak, 0], relieving[peak, 0] = 330, 1
    for peak in slow:
        speed[peak.start : peak.stop + 1, 0] = 5
    for peak in lit:
        logged[peak, 0] = 1
    history = History(0, ZoneInfo("UTC"), SpeedUnit.MPH, demand, speed, logged)
    world = Reconstruction.as_forecast(history, CURVES, dynamics(), demand)
    count = DelayCount.of(history, CURVES, dynamics(), had_delay(history, CURVES, dynamics(known)), 4)
    as_logged, dark, relieved = (world.under_plan(plan, RATES) for plan in (logged, 0 * logged, relieving))
    unfounded = count.unfounded_hours(as_logged, dark)
    there_to_save = count.waiting_hours(dark, unfounded).sum()
    saved = there_to_save - count.waiting_hours(relieved, unfounded).sum()
    assert dark.queued_hours.sum() > 50
    assert saved <= there_to_save
    return saved


def test_nothing_is_saved_on_a_roadway_that_never_slowed_or_whose_capacity_is_a_guess():
    assert saving() == saving(lit=[MORNING, EVENING]) == saving(slow=[MORNING, EVENING], known=False) == 0


def test_only_the_jams_that_the_record_bears_out_can_be_saved():
    one, both = saving(slow=[MORNING]), saving(slow=[MORNING, EVENING])
    assert both > 50
    assert one == pytest.approx(both / 2)


def test_a_jam_that_the_sign_may_have_prevented_counts():
    assert saving(slow=[MORNING], lit=[EVENING]) > 1.3 * saving(slow=[MORNING])


def test_the_unseen_queue_slows_traffic_by_the_scatter_of_free_speeds():
    p = QUEUE.parameters
    assert 1 - observe(p, 0.0, 0.0, unseen_queue(p), p.capacity - 1)[1] == pytest.approx(p.free_scatter)


@pytest.mark.parametrize("drawn_rate", [0, 0.015, 0.03])
def test_drivers_who_have_since_stopped_obeying_keep_their_old_rate_in_every_draw(drawn_rate):
    """8% obeyed then and 0.2% do now, so the time lit is scaled up 40 times."""
    demand, lit, usual, drawn = np.full((96, 2), 100.0), np.zeros((96, 2)), 0 * RATES + 0.002, 0 * RATES + drawn_rate
    lit[MORNING, 0] = 40
    history = History(0, ZoneInfo("UTC"), SpeedUnit.MPH, demand, np.full((96, 2), 24.0), lit)
    world = Reconstruction.as_forecast(history, CURVES, dynamics(), demand)
    run = world.had_drivers_obeyed(drawn, usual).under_plan(lit, drawn)
    assert run.diverted[MORNING, 0] == pytest.approx(8 + 100 * (drawn_rate - 0.002), abs=0.5)
    assert run.history.flow == pytest.approx(world.under_plan(lit, usual).history.flow), "the readings are the same"
