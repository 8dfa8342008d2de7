"""The published study and curbwise's own estimate, on one history, with a placebo test of both."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from estimators.detectors.congestion import Curves, critical_ratios
from estimators.domain.history import History
from estimators.domain.vocabulary import DAY, INTERVAL, ROADWAYS, WEEK, Roadway
from estimators.response import episodes, published
from estimators.response.fit import Measurement, measure, summarise, usable_history
from estimators.response.posterior import Response
from estimators.support.arrays import Floats

PLACEBO_LEVEL = 0.99
"""Stricter than the intervals shown, since a study runs four placebos and none should fail by chance."""


class Method(StrEnum):
    CURBWISE = "curbwise"
    PUBLISHED = "published"

    @property
    def label(self) -> str:
        return "curbwise's model" if self is Method.CURBWISE else "The published regression"


class Placebo(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True)
class Finding:
    """One method's draws of the vehicles diverted per 15 minutes lit."""

    vehicles: Floats
    placebo_vehicles: Floats | None

    @property
    def placebo(self) -> Placebo:
        if self.placebo_vehicles is None:
            return Placebo.INCONCLUSIVE
        low, high = np.quantile(self.placebo_vehicles, ((1 - PLACEBO_LEVEL) / 2, (1 + PLACEBO_LEVEL) / 2))
        if not low <= 0 <= high:
            return Placebo.FAILED
        # A pass means nothing if the placebo could as well have given the response that was found.
        found = self.vehicles.mean()
        claims_response = np.quantile(self.vehicles, 0.05) > 0
        too_vague = claims_response and np.quantile(self.placebo_vehicles, 0.95) > found
        return Placebo.INCONCLUSIVE if too_vague else Placebo.PASSED


@dataclass(frozen=True)
class MessageStudy:
    sending: Roadway
    findings: dict[Method, Finding]
    """Without a method that had too little to go on."""
    comparisons: list[episodes.Comparison]
    published_by_hour: dict[int, Floats]
    switch_ons: episodes.SwitchOns | None
    missed: episodes.Missed

    @property
    def believed(self) -> Method | None:
        """curbwise's model, unless its placebo failed. The published one mistakes a passing peak for a response."""
        ours = self.findings.get(Method.CURBWISE)
        return Method.CURBWISE if ours and ours.placebo is not Placebo.FAILED else None


@dataclass(frozen=True)
class Study:
    history: History
    curves: Curves
    room_ratio: float
    response: Response
    regressions: dict[int, published.Regression]
    """By order."""
    messages: list[MessageStudy]


def run_study(history: History, curves: Curves, room_ratio: float, announce: Callable[[str], None]) -> Study:
    """`room_ratio` is the critical ratio from which a roadway can take more traffic."""
    history = usable_history(history, curves)
    announce("The published regressions")
    regressions = {order: fit for order in (1, 2) if (fit := published.regress(history, order))}
    by_hour = published.shares_by_hour(history)
    announce("curbwise's model")
    measurements = measure(history, curves)
    real = _vehicles(measurements, regressions.get(1))
    announce("The placebo")
    placebo = placebo_history(history)
    sham = _vehicles(measure(placebo, curves), published.regress(placebo))
    ratios = critical_ratios(history, curves)
    messages = [
        MessageStudy(
            road,
            {method: Finding(real[method][road], sham[method].get(road)) for method in Method if road in real[method]},
            episodes.before_and_during(history, ratios, road),
            # A draw outside 0 to 1 is noise: it is no share of anything.
            {hour: draws.clip(0, 1) for hour, draws in by_hour.get(road, {}).items()},
            episodes.switch_ons(history, ratios, road),
            episodes.missed_opportunities(history, ratios, road, room_ratio),
        )
        for road in ROADWAYS
    ]
    return Study(history, curves, room_ratio, summarise(history, measurements), regressions, messages)


def placebo_history(history: History) -> History:
    """The sign log moved a week later (a day, in a short history), with the readings under a real message gone.

    The false messages fall at the usual times of day, but nobody saw them, so their true effect is nil.
    """
    shift = (WEEK if history.end - history.start >= 3 * WEEK else DAY) // INTERVAL
    shown = history.lit.sum(axis=1, keepdims=True) > 0
    return replace(history.without(shown), lit=np.roll(history.lit, shift, axis=0) * ~shown)


def _vehicles(
    measurements: dict[Roadway, Measurement], regression: published.Regression | None
) -> dict[Method, dict[Roadway, Floats]]:
    return {
        Method.CURBWISE: {road: found.vehicles for road, found in measurements.items()},
        Method.PUBLISHED: regression.effects if regression else {},
    }
