"""Fits the response that the controller uses."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Self
from zoneinfo import ZoneInfo

import numpy as np

from estimators.detectors.congestion import Curves, OptionalCurves
from estimators.detectors.faults import sound_history
from estimators.domain.history import History
from estimators.domain.vocabulary import DAY, INTERVAL, ROADWAYS, WEEK, Roadway
from estimators.response.evidence import Evidence, gather_evidence
from estimators.response.pooling import draw_hourly_rates
from estimators.response.posterior import (
    Change,
    MessageResponse,
    Response,
    hours_of,
    prior_message,
    prior_response,
)
from estimators.support.arrays import Floats
from estimators.support.estimate import Estimate

MEMORY = 366 * DAY
"""Sign history that is this much older than the latest has faded to next to nothing, and is left out."""


@dataclass(frozen=True)
class Measurement:
    """One message's posterior, with any draws below zero still in it."""

    evidence: Evidence
    today: Floats
    """By draw and hour."""
    by_period: Floats
    """Overall rates, by period and draw."""

    @classmethod
    def of(cls, evidence: Evidence, sending: Roadway) -> Self:
        by_period = [
            draw_hourly_rates(period.likelihood, period.mix, evidence.load, sending, seed) @ period.mix
            for seed, period in enumerate(evidence.periods)
        ]
        today = draw_hourly_rates(evidence.today, evidence.periods[-1].mix, evidence.load, sending)
        return cls(evidence, today, np.array(by_period))

    @property
    def vehicles(self) -> Floats:
        """Diverted per 15 minutes lit, over the whole history."""
        drivers = np.array([period.drivers.sum() for period in self.evidence.periods])
        return np.asarray(drivers @ self.by_period / self.evidence.intervals_shown)

    def changes(self, zone: ZoneInfo) -> tuple[Change, ...]:
        return tuple(
            Change(at=datetime.fromtimestamp(period.start, zone), rate_before=Estimate.of(before.clip(0, 1)))
            for period, before in zip(self.evidence.periods[1:], self.by_period, strict=False)
        )


def fit_response(
    history: History,
    curves: OptionalCurves,
    announce: Callable[[str], None] = lambda stage: None,
) -> Response:
    """A message with no usable history keeps its prior."""
    departures, arrivals = curves
    if not (departures and arrivals):
        return prior_response(history)
    announce("Driver response")
    history = usable_history(history, (departures, arrivals))
    return summarise(history, measure(history, (departures, arrivals)))


def usable_history(history: History, curves: Curves) -> History:
    """Without detector faults, times when the sign's state is a guess, and crowds or closures."""
    return sound_history(history, curves).vouched().without_crowds()


def measure(history: History, curves: Curves) -> dict[Roadway, Measurement]:
    """By sending roadway, for each message that has usable history. `history` is from `usable_history`."""
    if not history.lit.any():
        return {}
    last_lit = history.start + int(np.flatnonzero(history.lit.any(axis=1))[-1]) * INTERVAL
    end = min(history.end, last_lit + 8 * WEEK)
    used = history.between(end - MEMORY, end)
    evidence = gather_evidence(used, curves, history.end) if used.days_recorded else {}
    return {sending: Measurement.of(found, sending) for sending, found in evidence.items()}


def summarise(history: History, measurements: dict[Roadway, Measurement]) -> Response:
    def message(sending: Roadway) -> MessageResponse:
        if sending not in measurements:
            return prior_message(history, sending)
        found, shown = measurements[sending], hours_of(history.lit[:, sending.column])
        mix, usable = found.evidence.periods[-1].mix, found.evidence.hours_lit
        return MessageResponse.of(found.today, mix, found.vehicles, shown, usable, found.changes(history.zone))

    departures, arrivals = map(message, ROADWAYS)
    return Response(messages=(departures, arrivals))
