"""A large sample of parties drawn from a small survey.

Copying rows cannot put a family of four in a zone where the survey happened to meet none. So each new party starts
as a copy of one respondent, and takes some of its columns from others who are like it.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from estimators.access.parties import weights_of
from estimators.choice.columns import Columns
from estimators.errors import InputError
from estimators.support.arrays import Floats, Ints
from estimators.support.names import repeated, require_known

MAX_CELLS = 200_000_000


def synthesize(
    survey: pd.DataFrame,
    size: int,
    redraw: Sequence[Sequence[str]],
    by: Sequence[str] = (),
    weight: str | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Each group of columns in `redraw` comes whole from another respondent with the same values of `by`.

    Respondents are drawn in proportion to the column `weight`, so every row of the result counts the same.
    """
    named = [*by, *(name for group in redraw for name in group)]
    require_known("The survey", named, map(str, survey.columns), "a column", InputError)
    if twice := repeated(named):
        raise InputError(f"{twice} is named twice. A column is in one group to redraw, or defines the segments.")
    if not 0 < size * survey.shape[1] <= MAX_CELLS:
        raise InputError(f"The sample must have from 1 to {MAX_CELLS // max(survey.shape[1], 1):,} parties.")
    rows, random = Columns(survey), np.random.default_rng(seed)
    weights = weights_of(rows, weight and f"`{weight}`")
    segment = rows.groups(by)
    order = np.argsort(segment, kind="stable")
    segments = np.split(order, np.flatnonzero(np.diff(segment[order])) + 1)
    totals = np.bincount(segment, weights).astype(float)
    sizes = np.bincount(_draw(totals, size, random), minlength=len(totals))
    shuffled = random.permutation(size)

    def donors() -> Ints:
        drawn = [own[_draw(weights[own], count, random)] for own, count in zip(segments, sizes, strict=True) if count]
        return np.concatenate(drawn)[shuffled]

    sample = survey.iloc[donors()].reset_index(drop=True)
    for group in map(list, redraw):
        sample[group] = survey[group].iloc[donors()].reset_index(drop=True)
    sample.attrs = {}
    # A weight that is left in would be applied a second time.
    return sample.assign(**{weight: 1}) if weight else sample


def _draw(weights: Floats, count: int, random: np.random.Generator) -> Ints:
    """Systematic sampling: each row comes up within one of its expected number of times."""
    edges = np.cumsum(weights)
    points = (np.arange(count) + random.random()) / count * edges[-1]
    return random.permutation(np.searchsorted(edges, points, side="right"))
