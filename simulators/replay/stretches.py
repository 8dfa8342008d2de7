"""A period cut into weeks that can be simulated independently, and what they are simulated with."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from estimators.detectors.congestion import Curves, critical_ratios
from estimators.domain.history import History
from estimators.domain.vocabulary import DAY, HOUR, INTERVAL, WEEK, Instant
from estimators.response.posterior import Response
from estimators.site.model import Dynamics
from estimators.support.arrays import Bools, Floats
from estimators.support.documents import Frozen
from simulators.replay.delay import DelayCount
from simulators.replay.reconstruction import Reconstruction

WARM_UP = DAY // 2
"""Simulated before each stretch and not counted. No queue, and no memory of the guards', lasts longer."""
LEAST_AGREEMENT = 0.6
"""A model is relied on only if its precision and recall both reach this."""
LEAST_HOURS_TO_JUDGE = 2


class Stretch(NamedTuple):
    history: History
    """With its warm-up, and without its faults."""
    start: Instant
    """When the part that counts begins."""

    @property
    def counted(self) -> Bools:
        """By interval: past the warm-up, and with readings of both roadways."""
        return np.asarray((self.history.times >= self.start) & np.isfinite(self.history.flow).all(axis=1))


def weeks(history: History, start: Instant) -> list[Stretch]:
    """Those with readings, from `start` on. What lies before that serves as the warm-up."""
    every = (Stretch(history.between(on - WARM_UP, on + WEEK), on) for on in range(start, history.end, WEEK))
    return [week for week in every if week.counted.any() and len(week.history) > 1]


@dataclass(frozen=True)
class Setting:
    curves: Curves
    dynamics: Dynamics
    response: Response
    penalty_minutes: float
    had_delay: Bools
    """By roadway, over the whole period."""

    @property
    def mean_rates(self) -> Floats:
        return np.asarray(self.response.rate_draws.mean(axis=0))

    def reconstruct(self, history: History, seed: int) -> Reconstruction:
        return Reconstruction.draw(history, self.curves, self.dynamics, self.mean_rates, seed)

    def delay_count(self, history: History) -> DelayCount:
        return DelayCount.of(history, self.curves, self.dynamics, self.had_delay, self.penalty_minutes)

    def congestion(self, stretch: Stretch, world: Reconstruction, seed: int) -> Bools:
        """Recorded, then modelled under the logged sign, for each reading."""
        history = stretch.history
        modelled = world.with_fresh_shocks(seed).under_plan(history.lit, self.mean_rates).congested
        judged = stretch.counted[:, None] & (np.isfinite(history.speed) | (history.flow == 0))
        return np.asarray(np.array([critical_ratios(history, self.curves) < 1, modelled])[:, judged])


class Reproduction(Frozen):
    """Congested intervals in the model under the logged sign, against those that were recorded."""

    precision: float | None
    recall: float | None
    recorded_hours: float
    modelled_hours: float

    @classmethod
    def of(cls, congestion: list[Bools], repeats: int) -> Self:
        """From `Setting.congestion` of each stretch, reconstructed so many times."""
        recorded, modelled = np.concatenate(congestion, axis=1)
        both, hours = (recorded & modelled).sum(), INTERVAL / HOUR / repeats
        return cls(
            precision=both / modelled.sum() if modelled.any() else None,
            recall=both / recorded.sum() if recorded.any() else None,
            recorded_hours=recorded.sum() * hours,
            modelled_hours=modelled.sum() * hours,
        )

    @property
    def is_poor(self) -> bool:
        enough = max(self.recorded_hours, self.modelled_hours) >= LEAST_HOURS_TO_JUDGE
        return enough and min(self.recall or 0, self.precision or 0) < LEAST_AGREEMENT
