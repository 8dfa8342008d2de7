"""Which overrides a change of orders takes off the sign, so that their owners can be told."""

from dataclasses import replace

from controller.core.orders import Displacement, Orders, Override
from controller.storage.journal.actions import Action
from estimators.domain.vocabulary import HOUR, Instant

TOLD_FOR = HOUR
"""How long an owner is told after the override would have ended, since they may be away until then."""
MOST_KEPT = 50


def losing_time(before: Orders, after: Orders, now: Instant) -> list[Override]:
    """The overrides that would be on the sign for less time, or are gone, in the order of their start."""
    had, have = _seconds_shown(before, now), _seconds_shown(after, now)
    return sorted((o for o in had if o not in have or have[o] < had[o]), key=lambda o: o.start)


def is_own(override: Override, name: str) -> bool:
    return override.operator.casefold() == name.casefold()


def with_displacements(before: Orders, after: Orders, action: Action, now: Instant) -> Orders:
    new = [
        Displacement(o, action.operator, now, action.reason, ended=o not in after.overrides)
        for o in losing_time(before, after, now)
        if not is_own(o, action.operator)
    ]
    return replace(after, displacements=(*worth_telling(before, now), *new)[-MOST_KEPT:])


def worth_telling(orders: Orders, now: Instant) -> list[Displacement]:
    return [each for each in orders.displacements if now < each.override.until + TOLD_FOR]


def _seconds_shown(orders: Orders, now: Instant) -> dict[Override, int]:
    return {o: sum(end - start for start, end in turns) for o, turns in orders.turns(now).items()}
