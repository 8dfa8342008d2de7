"""How long before its flight a party is at the curb."""

import math
from statistics import NormalDist
from typing import Self

import numpy as np
import scipy
from pydantic import Field, model_validator

from estimators.errors import FitError
from estimators.support.arrays import Floats
from estimators.support.documents import Document, Frozen

LONGEST_MINUTES = 720
FEWEST_ANSWERS = 30
PERCENTILES = (10, 50, 90)
_SCORE_AT_P90 = NormalDist().inv_cdf(0.9)


class ShowUpCurve(Document):
    """A shifted log-normal curve, named by three of its percentiles in minutes, which any planner can check."""

    p10: float = Field(gt=0, le=LONGEST_MINUTES)
    p50: float = Field(gt=0, le=LONGEST_MINUTES)
    p90: float = Field(gt=0, le=LONGEST_MINUTES)

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if not self.p10 < self.p50 < self.p90:
            raise ValueError("p10, p50 and p90 are minutes before departure, and each must be more than the last")
        return self

    def minutes_at(self, scores: Floats) -> Floats:
        """The curve's value at standard normal scores. Random scores give random show-up times."""
        return np.clip(_minutes(scores, self.p50, self.p50 - self.p10, self.p90 - self.p50), 0, LONGEST_MINUTES)


def _minutes(scores: Floats, median: float, below: float, above: float) -> Floats:
    skew = math.log(above / below) or 1e-9  # the limit is the normal curve
    return median + above * np.expm1(skew * scores / _SCORE_AT_P90) / math.expm1(skew)


class ShowUpFit(Frozen):
    curve: ShowUpCurve
    answers: int
    surveyed: tuple[float, float, float]
    """The answers' own 10th, 50th and 90th percentiles."""
    mean_gap_minutes: float
    """Between the curve and the answers, over all the percentiles fitted."""


def fit_show_up(minutes: Floats, weights: Floats) -> ShowUpFit:
    """Least squares on the 5th to 95th percentiles.

    People round their answers, and a few mix up morning and afternoon. Likelihood would chase those few.
    """
    if len(minutes) < FEWEST_ANSWERS:
        raise FitError(f"A show-up curve needs at least {FEWEST_ANSWERS} answers, and there are {len(minutes)}.")
    levels = np.arange(5, 96)
    scores = np.array([NormalDist().inv_cdf(level / 100) for level in levels])
    observed = np.percentile(minutes, levels, weights=weights, method="inverted_cdf")
    low, median, high = observed[np.searchsorted(levels, PERCENTILES)].tolist()
    if low == high:
        raise FitError(f"Nearly every answer is {median:g} minutes, so they show no curve.")

    def gaps(guess: Floats) -> Floats:
        return np.asarray(_minutes(scores, *guess) - observed)

    start = median, max(median - low, 1), max(high - median, 1)
    fit = scipy.optimize.least_squares(gaps, start, bounds=(0.1, np.inf))
    centre, below, above = fit.x.round(1).tolist()
    if not fit.success or centre <= below or centre + above > LONGEST_MINUTES:
        raise FitError(f"No curve fits answers whose percentiles are {low:g}, {median:g} and {high:g} minutes.")
    return ShowUpFit(
        curve=ShowUpCurve(p10=round(centre - below, 1), p50=centre, p90=round(centre + above, 1)),
        answers=len(minutes),
        surveyed=(low, median, high),
        mean_gap_minutes=round(float(np.abs(fit.fun).mean()), 1),
    )
