"""Scores a model on readings that it was not fitted on, by asking its planner what it would have wanted."""

from dataclasses import replace

import numpy as np

from controller.core.policies.planner import WARNING_INTERVALS, Planner
from controller.core.policies.projection import Projection
from controller.core.policy import Situation
from controller.storage.fit_scope import load_scope
from controller.storage.journal import history as journal_history
from controller.storage.site import Site
from controller.usecases.models import site_curves, site_planner
from estimators.demand.forecaster import MEMORY
from estimators.detectors.congestion import Curves, critical_ratios, free_speed_at, full_ratios
from estimators.detectors.faults import sound_history
from estimators.domain.history import History
from estimators.domain.vocabulary import DAY, HOUR, INTERVAL, ROADWAYS, Instant, Message
from estimators.queue.evidence import BUSY_LOAD
from estimators.site.model import SiteModel
from estimators.site.trust import CHANCE_LEVELS, JamWarning, Score
from estimators.support.arrays import Floats, Ints

MOST_DAYS = 14
"""Two of each weekday. More would cost time, and keep more of the latest days from the first rounds of a fit."""
AN_HOUR_AHEAD = HOUR // INTERVAL - 1


def score_model(site: Site, model: SiteModel, history: History, start: Instant) -> tuple[Score, Score] | None:
    """On `history` from `start` on. It has its faults removed, and reaches back before `start` for the planner."""
    # With no record, every roadway whose capacity is known gets to give its warnings.
    planner = site_planner(site, model.model_copy(update={"scores": None}), INTERVAL)
    history, curves = replace(history, fine=None), site_curves(site, model)
    rows = np.flatnonzero((history.times >= start) & np.isfinite(history.flow).all(axis=1))
    rows = rows[(rows * INTERVAL >= MEMORY) & (rows + WARNING_INTERVALS < len(history))]
    if not (planner and curves and len(rows)):
        return None
    ratios, full = critical_ratios(history, curves), full_ratios(history, curves)
    warnings: list[list[JamWarning]] = [[], []]
    forecast = np.full(history.flow.shape, np.nan)
    for row in rows.tolist():
        now, ahead = history.start + (row + 1) * INTERVAL, slice(row + 1, row + 1 + WARNING_INTERVALS)
        recent = history.between(now - MEMORY, now)
        projection = planner.look_ahead(recent)
        forecast[row + 1 + AN_HOUR_AHEAD] = projection.estimate.forecast.mean[AN_HOUR_AHEAD]
        situation = Situation(recent, tuple(ratios[row]), tuple(full[row]), Message.NONE, 0, ())
        for r in (0, 1):
            # No warning is needed in a jam, and none can be judged across a gap.
            if not (full[row, r] < 1 or np.isnan(history.flow[ahead, r]).any()):
                chance = _warning(planner, projection, situation, r)
                if chance >= CHANCE_LEVELS[0]:
                    came_true = float((full[ahead, r] < 1).any()) or planner.chance_prevented(
                        r, projection, history.flow[ahead, r], history.lit[ahead, r]
                    )
                    warnings[r].append(JamWarning(now, round(chance, 3), round(came_true, 3)))
    departures, arrivals = (
        Score(
            since=start,
            days=len(rows) * INTERVAL / DAY,
            warnings=tuple(warnings[r]),
            flow_error=_flow_error(history.flow[:, r], forecast[:, r]),
            speed_error=_speed_error(history, rows, curves, r),
        )
        for r in (0, 1)
    )
    return departures, arrivals


def score_on_stored(site: Site, model: SiteModel, start: Instant, end: Instant) -> tuple[Score, Score] | None:
    with site.open_journal() as journal:
        history = load_scope(site).apply(journal_history.load(journal, start - MEMORY, end))
    return score_model(site, model, sound_history(history, site_curves(site, model)), start)


def with_live_score(site: Site, model: SiteModel, now: Instant) -> SiteModel:
    """The model, with its record extended by what has happened since its history ended."""
    end = now // INTERVAL * INTERVAL
    start = max(model.history_end, end - MOST_DAYS * DAY)
    if start >= end or not model.dynamics:
        return model
    live = score_on_stored(site, model, start, end)
    if live and model.scores:
        live = model.scores[0].extended(live[0]), model.scores[1].extended(live[1])
    return model.model_copy(update={"scores": live}) if live else model


def _warning(planner: Planner, projection: Projection, situation: Situation, r: int) -> float:
    """The chance of a jam, if the planner wants to relieve the roadway; otherwise 0."""
    # The search is the dear part, and is not needed for a chance that no stance would act on.
    if not planner.is_at_risk(r, projection) or planner.warning_chance(r, projection) < CHANCE_LEVELS[0]:
        return 0
    appraisal = planner.appraise(ROADWAYS[r], projection, situation, alone=True)
    return appraisal.warning_chance if planner.terms[r].is_worth_starting(appraisal) else 0


def _flow_error(flow: Floats, forecast: Floats) -> float:
    both = np.isfinite(flow + forecast)
    return float(np.abs(flow - forecast)[both].sum() / max(flow[both].sum(), 1))


def _speed_error(history: History, rows: Ints, curves: Curves, r: int) -> float:
    flow, speed = history.flow[rows, r], history.speed[rows, r]
    busy = (flow >= BUSY_LOAD * curves[r].capacity) & np.isfinite(speed)
    return float(np.median(np.abs(speed / free_speed_at(curves[r], flow) - 1)[busy])) if busy.any() else 0.0
