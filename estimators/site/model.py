"""Everything that `curbwise fit` learns about a site, as one versioned JSON file."""

from typing import Literal

from estimators.demand.announced import Expected, with_entries
from estimators.demand.curb_profiles import with_long_haul_seats
from estimators.demand.forecaster import Forecaster
from estimators.demand.lasting import FittedChanges
from estimators.detectors.congestion import SpeedFlowCurve
from estimators.domain.history import History
from estimators.domain.vocabulary import Instant, SpeedUnit
from estimators.queue.model import QueueModel, QueueParameters, per_step
from estimators.response.posterior import Response
from estimators.site.changes import Change
from estimators.site.trust import Score
from estimators.support.arrays import Floats
from estimators.support.documents import Frozen
from estimators.support.saved import Json, Saved


def expected_demand(forecaster: Forecaster, lasting: FittedChanges, history: History, intervals: int) -> Expected:
    """From the history's start, by the flights and the calendar as they stood at its end."""
    usual = forecaster.baseline(history.start, intervals, history.zone, history.flights, history.end)
    return with_calendar(usual, lasting, history)


def with_calendar(usual: Floats, lasting: FittedChanges, history: History) -> Expected:
    events = history.events.known_at(history.end)
    changed = lasting.applied(usual, events, history.start, history.zone)
    baseline, errors = with_entries(changed.baseline, events, history.start)
    return Expected(baseline, changed.errors + errors)


class Dynamics(Frozen):
    """What the planner looks ahead with."""

    forecaster: Forecaster
    queues: tuple[QueueModel, QueueModel]
    capacity_known: tuple[bool, bool]
    """By roadway. Where it is not, the queue model's capacity is a guess from which nothing may be predicted."""
    lasting: FittedChanges = FittedChanges()

    def expected(self, history: History, intervals: int) -> Expected:
        return expected_demand(self.forecaster, self.lasting, history, intervals)

    def parameters(self, r: int, seconds: int) -> QueueParameters:
        """One roadway's queue parameters, for a step of this length."""
        return per_step(self.queues[r].parameters, seconds)


def _say_which_capacities_are_known(model: Json) -> Json:
    if dynamics := model["dynamics"]:
        dynamics["capacity_known"] = [not curve or curve["basis"] != "never_jammed" for curve in model["curves"]]
    return model


def _hold_no_lasting_change(model: Json) -> Json:
    if dynamics := model["dynamics"]:
        dynamics["lasting"] = {"period": [model["history_start"], model["history_end"]]}
    return model


def _know_no_holidays(model: Json) -> Json:
    if dynamics := model["dynamics"]:
        dynamics["forecaster"] |= {"holidays": {}, "next_hours": None}
    return model


def _recall_no_earlier_errors(model: Json) -> Json:
    for score in model.get("scores") or ():
        score["earlier_errors"] = {}
    return model


def _say_what_is_long_haul(model: Json) -> Json:
    if schedule := model["dynamics"] and model["dynamics"]["forecaster"]["schedule"]:
        schedule["chain"]["profiles"] = with_long_haul_seats(schedule["chain"]["profiles"])
    return model


class SiteModel(Saved):
    UPGRADES = (
        _say_which_capacities_are_known,
        _hold_no_lasting_change,
        _know_no_holidays,
        _recall_no_earlier_errors,
        _say_what_is_long_haul,
    )
    format: Literal[6] = 6
    fitted_at: Instant
    history_start: Instant
    history_end: Instant
    speed_unit: SpeedUnit
    timezone: str | None = None
    """None in a model from format 1."""
    curves: tuple[SpeedFlowCurve | None, SpeedFlowCurve | None]
    """As learned; None for a roadway with too few readings."""
    response: Response
    dynamics: Dynamics | None = None
    """None until both roadways have half a day of history."""
    scores: tuple[Score, Score] | None = None
    """None if there were too few days to hold some back."""
    changes: tuple[Change, ...] = ()
    """The lasting changes that the fit allowed for."""
