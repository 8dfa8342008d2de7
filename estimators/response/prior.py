"""What is assumed of a message's hourly rates before any of the site's own history is seen."""

import numpy as np

from estimators.support.arrays import Floats

HOURS = 24
PUBLISHED_RATES = (0.073, 0.03)
"""The middle of Seattle-Tacoma's ranges, from Departures and from Arrivals."""
PRIOR_SPREADS = (0.05, 0.03)
"""Standard deviations around them, wide enough that no response at all is plausible."""
HOURLY_VARIATION, VARIATION_SHAPE = 0.3, 4
"""The gamma prior's mean and shape, for how far an hour's rate differs, as a share of the overall rate.

Seattle-Tacoma's hours differ by 25% and 38%. A prior that favoured none would let the best-measured hour speak for all.
"""
CORRELATION_HOURS = 3
"""Hours this far apart still have much the same rate."""
LOAD_CHANCE, LOAD_SLOPE = 0.5, 5
"""That rates rise or fall with the receiving roadway's load, and by how many variations from empty to busiest."""
EVEN_MIX = np.full(HOURS, 1 / HOURS)
"""Each hour's share of the drivers who saw the message, were all hours alike."""


def hourly_patterns(mix: Floats, load: Floats | float = 0) -> Floats:
    """Turns 24 standard normals into a smooth pattern round the clock, whose mean over `mix` is zero.

    Part of it rises or falls with `load`, if that is given.
    """
    hours = np.arange(HOURS)
    chord = HOURS / np.pi * np.abs(np.sin(np.pi * (hours[:, None] - hours) / HOURS))
    distance = np.sqrt(3) * chord / CORRELATION_HOURS
    smooth = (1 + distance) * np.exp(-distance)  # Matérn 3/2
    root = np.linalg.cholesky(smooth + LOAD_SLOPE**2 * np.outer(load, load))
    return np.asarray(root - mix @ root)
