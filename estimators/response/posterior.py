"""The fitted response, as the model file holds it. The service imports this, so it knows nothing of PyMC."""

from functools import cached_property

import numpy as np

from estimators.arrays import Floats
from estimators.documents import Frozen
from estimators.estimate import Estimate
from estimators.history import History

PUBLISHED_RATES = (0.073, 0.03)
"""The middle of Seattle-Tacoma's ranges, from Departures and from Arrivals."""


class MessageResponse(Frozen):
    rate: Estimate
    """The share of the sending roadway's drivers who obey."""
    vehicles: Estimate
    """Diverted per 15 minutes lit."""
    hours_lit: float
    """Of usable sign history. With none, this is the prior."""
    rate_draws: tuple[tuple[float, ...], ...]
    """Draws of the rate in each local hour of the day."""


class Response(Frozen):
    messages: tuple[MessageResponse, MessageResponse]
    """By sending roadway."""

    @cached_property
    def rate_draws(self) -> Floats:
        """By draw, local hour and sending roadway."""
        return np.stack([message.rate_draws for message in self.messages], axis=-1)


def prior_response(history: History) -> Response:
    rng = np.random.default_rng(0)
    departures, arrivals = (
        MessageResponse(
            rate=Estimate.of(draws := rng.gamma(3, rate / 3, 200)),
            vehicles=Estimate.of(draws * np.nanquantile(np.append(flow, 0), 0.95)),
            hours_lit=0,
            rate_draws=tuple((draw,) * 24 for draw in draws.round(4).tolist()),
        )
        for rate, flow in zip(PUBLISHED_RATES, history.flow.T, strict=True)
    )
    return Response(messages=(departures, arrivals))
