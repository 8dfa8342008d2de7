"""The model that a site starts with."""

from estimators.detectors.faults import sound_history
from estimators.detectors.fit_curves import fit_curves
from estimators.domain.history import History
from estimators.domain.vocabulary import Instant
from estimators.response.posterior import prior_response
from estimators.site.model import SiteModel


def first_model(history: History, now: Instant) -> SiteModel:
    """The speed-flow curves alone, which is all that the reactive rule needs."""
    return SiteModel(
        fitted_at=now,
        history_start=history.start,
        history_end=history.end,
        speed_unit=history.speed_unit,
        timezone=history.zone.key,
        curves=fit_curves(sound_history(history).without_cuts()),
        response=prior_response(history),
    )
