"""Fits everything that a site's model holds, in the order in which the parts depend on each other."""

from dataclasses import replace

import numpy as np

from controller.storage.site import Site
from controller.usecases.models import demand_chain, each_curve, site_curves, site_rules
from controller.usecases.progress import Announce
from controller.usecases.scoring import MOST_DAYS, score_model
from estimators.demand.fit import MAX_DAYS
from estimators.detectors.congestion import Curves
from estimators.detectors.faults import sound_history
from estimators.domain.history import History
from estimators.domain.vocabulary import DAY, INTERVAL, Instant
from estimators.response.fit import fit_response
from estimators.site.capacity import shows_capacity
from estimators.site.changes import at_present_speeds, capacity_changes
from estimators.site.first_model import first_model
from estimators.site.fit_dynamics import FIRST_ROUNDS, LAST_ROUNDS, fit_dynamics
from estimators.site.model import SiteModel

LEAST_DAYS = 0.5
LEAST_DAYS_TO_TEST = 3
UNSEEN_SHARE = 1 / 3


def fit_site(site: Site, history: History, now: Instant, announce: Announce, *, sample: bool = True) -> SiteModel:
    """`announce` is told what is being fitted. Raises FitError rather than return a doubtful model.

    Without `sample`, the driver response stays at its prior, and the queues are fitted roughly and not tested.
    """
    announce("Speed-flow curves")
    history, changes = at_present_speeds(replace(history, events=history.events.in_hindsight()))
    model = first_model(history, now)
    if sample:
        model = model.model_copy(update={"response": fit_response(history, each_curve(site, model), announce)})
    if curves := site_curves(site, model):
        sound = sound_history(history.between(history.end - MAX_DAYS * DAY, history.end), curves)
        changes += capacity_changes(sound, curves)
        model = model.model_copy(update={"changes": tuple(changes)})
        if sound.days_recorded >= LEAST_DAYS:
            model = _with_dynamics(site, model, model.response.at_todays_rates(sound), curves, announce, tested=sample)
    announce("Trying the model out")
    site_rules(site, model)
    return model


def _with_dynamics(
    site: Site, model: SiteModel, history: History, curves: Curves, announce: Announce, tested: bool
) -> SiteModel:
    """The first rounds leave the latest days out, and are scored on them. The last round learns from those too."""
    rates, chain, holidays = model.response.rate_draws.mean(axis=0), demand_chain(site), site.settings.holidays
    first, scores, rounds = None, None, (*FIRST_ROUNDS, *LAST_ROUNDS) if tested else LAST_ROUNDS
    if tested and history.days_recorded >= LEAST_DAYS_TO_TEST:
        recorded = history.times[np.isfinite(history.flow).all(axis=1)]
        unseen_from = int(recorded[-min(round(len(recorded) * UNSEEN_SHARE), MOST_DAYS * DAY // INTERVAL)])
        announce("Demand and queues, without the latest days")
        earlier = history.between(history.start, unseen_from)
        changes = [change for change in model.changes if change.since < unseen_from]
        first = fit_dynamics(earlier, curves, rates, chain, FIRST_ROUNDS, None, changes, holidays)
        rounds = LAST_ROUNDS
        announce("Testing on the latest days")
        # Even a guessed capacity is tested, in case the latest days are the first to show it.
        trial = first.model_copy(update={"capacity_known": shows_capacity(history, curves)})
        scores = score_model(site, model.model_copy(update={"dynamics": trial}), history, unseen_from)
    announce("Demand and queues")
    dynamics = fit_dynamics(history, curves, rates, chain, rounds, first, model.changes, holidays)
    return model.model_copy(update={"dynamics": dynamics, "scores": scores})
