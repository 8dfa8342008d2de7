"""The part of a site's calendar that bears on the present, kept fresh whichever process changes it."""

from dataclasses import dataclass, replace
from typing import Self

from controller.storage.journal import calendar
from controller.storage.journal.database import Journal
from estimators.domain import closures
from estimators.domain.events import NO_EVENTS, Events
from estimators.domain.vocabulary import HOUR, INTERVAL, Instant, Message, Roadway

RELOAD_SECONDS = HOUR
"""Repeats are worked out 12 hours ahead, so this is ample."""
BEARS_ON_THE_SIGN = 3 * HOUR
"""No policy plans further ahead."""


@dataclass(frozen=True)
class SiteCalendar:
    events: Events = NO_EVENTS
    """Every version of each, including those that have been replaced."""
    revision: int = -1
    loaded_at: Instant = 0
    decided_at: Instant = 0
    """When the sign was last decided with these events."""

    def refreshed(self, journal: Journal, now: Instant) -> Self:
        revision = calendar.revision(journal)
        if revision == self.revision and abs(now - self.loaded_at) < RELOAD_SECONDS:
            return self
        return replace(self, events=calendar.events_around(journal, now, now), revision=revision, loaded_at=now)

    def is_closed(self, roadway: Roadway, now: Instant) -> bool:
        return closures.closure_at(self.events.known_at(now), roadway, now) is not None

    def is_for_closure(self, message: Message, now: Instant) -> bool:
        """Whether it sends drivers away from a roadway that is closed."""
        return message.lit and self.is_closed(message.sending, now)

    def has_news(self, before: Self, now: Instant) -> bool:
        """Whether an entry that bears on the sign has changed, or a closure or bar has begun or ended."""
        if self.revision != before.revision and _near(self.events, now) != _near(before.events, now):
            return True
        edges = (
            edge for event in _near(self.events, now) if closures.forbids(event) for edge in (event.start, event.end)
        )
        return any(before.decided_at < edge <= now for edge in edges)


def _near(events: Events, now: Instant) -> Events:
    return events.during(now - INTERVAL, now + BEARS_ON_THE_SIGN).known_at(now)
