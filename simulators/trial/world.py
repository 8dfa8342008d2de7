"""What a trial needs of a simulated world."""

from dataclasses import dataclass
from typing import Protocol

from estimators.domain.history import History
from estimators.domain.vocabulary import Instant, Message
from estimators.support.arrays import Floats


@dataclass(frozen=True)
class Outcome:
    """One interval, by roadway. `flow` and `speed` are what the detectors report; the rest is the truth."""

    flow: Floats
    speed: Floats
    delay_hours: Floats
    """Lost in all by the vehicles that joined in this interval or, in SUMO, by those that left in it."""
    diverted: Floats
    """How many of those who wanted this roadway took the other."""
    demand: Floats

    def lost_hours(self, penalty_minutes: float) -> float:
        """Queueing on both roadways, and each diverted party's change of level."""
        return float(self.delay_hours.sum() + self.diverted.sum() * penalty_minutes / 60)


class World(Protocol):
    @property
    def now(self) -> Instant: ...

    def advance(self, message: Message, lit_minutes: tuple[float, float]) -> Outcome: ...

    def blank_history(self) -> History: ...
