"""When an interval closes, by the wall clock or by the readings' own. Intervals are named by their end."""

from collections.abc import Sequence

from estimators.domain.vocabulary import DAY, HOUR, INTERVAL, MINUTE, Instant

CLOCK_SKEW = 2 * MINUTE
"""How far a detector's clock may run ahead of ours, and how far its stamps may lie off the quarter hour."""
WIDEST_ZONE_GAP = 26 * HOUR
MAX_DELAY = 11 * MINUTE
"""The longest that readings are waited for before the grace period starts. With it, they are still current."""


def closed_by_reading(closed_until: Instant, start: Instant, complete: bool, step: int = INTERVAL) -> list[Instant]:
    """The readings' clock: a reading closes the intervals before its own, and its own once both are in."""
    # After a day of fail-safes, more of them tell nobody anything.
    ends = list(range(closed_until // step * step + step, min(start, closed_until + DAY) + 1, step))
    if complete and start + step > closed_until:
        ends.append(start + step)
    return ends


def is_current(start: Instant, now: Instant, step: int) -> bool:
    """The wall clock: only a step that ended in the last 15 minutes may drive the sign, so a backlog never does."""
    return -CLOCK_SKEW <= now - (start + step) < INTERVAL


def is_ahead(start: Instant, now: Instant, step: int) -> bool:
    return start + step > now + CLOCK_SKEW


def overdue(now: Instant, grace_seconds: int, step: int) -> Instant:
    """The wall clock: the last interval whose readings are no longer waited for."""
    return (now - grace_seconds) // step * step


def steady_delay(lags: Sequence[int], step: int) -> int:
    """How many seconds late a detector's readings come, rounded up to a whole minute.

    The latest-coming 15 minutes of readings are ignored, so that a straggler or a backlog does not count.
    """
    stragglers = INTERVAL // step
    lag = sorted(lags)[-1 - stragglers] if len(lags) > stragglers else 0
    return 0 if lag < MINUTE else min(-(-lag // MINUTE) * MINUTE, MAX_DELAY)
