"""Fits everything that a site's model holds, in the order in which the parts depend on each other."""

from collections.abc import Callable

from controller.site import Site
from estimators.congestion import fit_curves
from estimators.demand.fit import MAX_DAYS, MIN_DAYS
from estimators.detectors import sound_history
from estimators.fit_dynamics import QUICK, THOROUGH, fit_dynamics
from estimators.history import History
from estimators.response.fit import fit_response
from estimators.response.posterior import prior_response
from estimators.site_model import SiteModel
from estimators.vocabulary import DAY, Instant


def first_model(history: History, now: Instant) -> SiteModel:
    """The speed-flow curves alone, which is all that the reactive rule needs."""
    return SiteModel(
        fitted_at=now,
        history_start=history.start,
        history_end=history.end,
        speed_unit=history.speed_unit,
        curves=fit_curves(sound_history(history)),
        response=prior_response(history),
    )


def fit_site(
    site: Site, history: History, now: Instant, announce: Callable[[str], None], *, sample: bool = True
) -> SiteModel:
    """`announce` is told what is being fitted. Raises FitError rather than return a doubtful model.

    Without `sample`, the driver response stays at its prior, which saves importing and compiling PyMC, and
    the queues are fitted roughly.
    """
    announce("Speed-flow curves")
    model = first_model(history, now)
    if sample:
        model = model.model_copy(update={"response": fit_response(history, site.each_curve(model), announce)})
    if curves := site.curves(model):
        sound = sound_history(history.between(history.end - MAX_DAYS * DAY, history.end), curves)
        if sound.days_recorded >= MIN_DAYS:
            rates, rounds = model.response.rate_draws.mean(axis=0), THOROUGH if sample else QUICK
            dynamics = fit_dynamics(sound, curves, rates, site.demand_chain(), announce, rounds)
            model = model.model_copy(update={"dynamics": dynamics})
    announce("Trying the model out")
    site.rules(model)
    return model
