"""Fits the response that the controller uses."""

from collections.abc import Callable

import numpy as np

from estimators.congestion import SpeedFlowCurve
from estimators.detectors import sound_history
from estimators.history import History
from estimators.response.evidence import gather_evidence
from estimators.response.posterior import MessageResponse, Response, prior_response
from estimators.vocabulary import DAY, INTERVAL, WEEK

MEMORY = 366 * DAY
"""Drivers' habits change, so older sign history than this is left out."""


def fit_response(
    history: History,
    curves: tuple[SpeedFlowCurve | None, SpeedFlowCurve | None],
    announce: Callable[[str], None] = lambda stage: None,
) -> Response:
    """A message with no usable history keeps its prior. Raises FitError if sampling does not converge."""
    departures, arrivals = curves
    if not (departures and arrivals and history.lit.any()):
        return prior_response(history)
    announce("Driver response: weighing the sign history")
    history = sound_history(_latest_sign_history(history), (departures, arrivals))
    prior = prior_response(history)
    evidence = gather_evidence(history, (departures, arrivals)) if history.days_recorded else {}
    if not evidence:
        return prior

    announce("Driver response: sampling")
    from estimators.response.pooling import draw_hourly_rates  # PyMC takes seconds to import

    messages = list(prior.messages)
    for sending, found in evidence.items():
        hourly, convergence = draw_hourly_rates(found, sending)
        shown = messages[sending.column].hours_shown
        messages[sending.column] = MessageResponse.of(
            hourly, found.mix, found.demand, shown, found.hours_lit, convergence
        )
    return Response(messages=(messages[0], messages[1]))


def _latest_sign_history(history: History) -> History:
    last_lit = history.start + int(np.flatnonzero(history.lit.any(axis=1))[-1]) * INTERVAL
    end = min(history.end, last_lit + 8 * WEEK)
    return history.between(end - MEMORY, end)
