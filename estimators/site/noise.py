"""Tells a day of noise from a day of unusual traffic. A storm or a crowd moves the counts, but moves them smoothly."""

import numpy as np

from estimators.domain.history import History
from estimators.domain.vocabulary import DAY, ROADWAYS, Instant, Roadway
from estimators.support.arrays import Floats

KNOWN_DAYS = 14
NOISE_RATIO = 2
"""Of a day's roughness to that of the roughest known day. Two months of a real freeway reached 1.3."""
LEAST_READINGS = 24
"""A day with fewer is not judged."""
CHANCE_ROUGHNESS = 1.6
"""That of vehicles which come at random. No roadway is held to less."""


def noisy_roadways(history: History, known_until: Instant) -> list[Roadway]:
    """Those whose counts in the last 24 hours are far rougher than on any of the days before `known_until`."""

    def is_noisy(r: int) -> bool:
        latest, *known = (
            _roughness(history.between(end - DAY, end).flow[:, r])
            for end in (history.end, *range(known_until, known_until - KNOWN_DAYS * DAY, -DAY))
        )
        return any(known) and latest > NOISE_RATIO * max(*known, CHANCE_ROUGHNESS)

    return [roadway for roadway in ROADWAYS if is_noisy(roadway.column)]


def _roughness(flow: Floats) -> float:
    """The median bend between three counts in a row, over the root of their mean. It is 0 if there are too few."""
    bends = np.abs(np.diff(flow, 2)) / np.sqrt(np.maximum(flow[:-2] + flow[1:-1] + flow[2:], 3) / 3)
    return float(np.nanmedian(bends)) if np.isfinite(bends).sum() >= LEAST_READINGS else 0.0
