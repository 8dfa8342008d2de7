"""Fits everything that a site's model holds, in the order in which the parts depend on each other."""

from collections.abc import Callable

from controller.site import Site
from estimators.congestion import fit_curves
from estimators.detectors import sound_history
from estimators.history import History
from estimators.response.fit import fit_response
from estimators.response.posterior import prior_response
from estimators.site_model import SiteModel
from estimators.vocabulary import Instant


def fit_site(
    site: Site, history: History, now: Instant, announce: Callable[[str], None], *, sample: bool = True
) -> SiteModel:
    """`announce` is told what is being fitted. Raises FitError rather than return a doubtful model.

    Without `sample`, the driver response stays at its prior, which saves importing and compiling PyMC.
    """
    announce("Speed-flow curves")
    model = SiteModel(
        fitted_at=now,
        history_start=history.start,
        history_end=history.end,
        speed_unit=history.speed_unit,
        curves=fit_curves(sound_history(history)),
        response=prior_response(history),
    )
    if sample:
        model = model.model_copy(update={"response": fit_response(history, site.each_curve(model), announce)})
    return model
