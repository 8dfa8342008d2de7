"""What people have asked of a site."""

from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise

from estimators.domain.vocabulary import Instant, Message, Roadway


class Mode(StrEnum):
    AUTO = "auto"
    APPROVE = "approve"
    SHADOW = "shadow"


@dataclass(frozen=True)
class Override:
    message: Message
    start: Instant
    until: Instant
    operator: str
    reason: str
    scheduled: bool = False
    """Given ahead of its time. By default it outlives an override that interrupts it."""


@dataclass(frozen=True)
class Displacement:
    """Someone took all or part of another person's override off the sign. It is kept to tell that person."""

    override: Override
    by: str
    time: Instant
    reason: str
    ended: bool
    """Otherwise it was only held back."""


@dataclass(frozen=True)
class Approval:
    """Covers one unbroken run of a proposal, named by its message and the time that the run began."""

    message: Message
    since: Instant
    operator: str


@dataclass(frozen=True)
class Orders:
    mode: Mode
    overrides: tuple[Override, ...] = ()
    """Running and scheduled, in the order in which they were given."""
    approval: Approval | None = None
    out_of_service: frozenset[Roadway] = frozenset()
    displacements: tuple[Displacement, ...] = ()

    def override_at(self, now: Instant) -> Override | None:
        """Where two cover the same time, the one given last."""
        return next((o for o in reversed(self.overrides) if o.start <= now < o.until), None)

    def turns(self, now: Instant) -> dict[Override, list[tuple[Instant, Instant]]]:
        """The unbroken periods in which each override will be on the sign. One that is wholly covered has none."""
        turns: dict[Override, list[tuple[Instant, Instant]]] = {o: [] for o in self.overrides if o.until > now}
        for start, end in pairwise(sorted({max(time, now) for o in turns for time in (o.start, o.until)})):
            if winner := self.override_at(start):
                periods = turns[winner]
                # The start or end of an override that it covers is no break.
                continues = periods and periods[-1][1] == start
                periods.append((periods.pop()[0] if continues else start, end))
        return turns
