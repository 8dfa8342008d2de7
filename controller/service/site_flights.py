"""The flights that a site's decisions see. A backlog is decided in one transaction, and loads them once a day."""

from controller.storage.journal import flights
from controller.storage.journal.database import Journal
from estimators.domain.flights import Flights
from estimators.domain.vocabulary import DAY, Instant


class SiteFlights:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._loaded: tuple[Instant, Instant, Flights] | None = None

    def around(self, start: Instant, end: Instant) -> Flights:
        if not (self._loaded and self._loaded[0] <= start and end <= self._loaded[1]):
            until = end + DAY if self._loaded else end
            self._loaded = start, until, flights.versions_around(self._journal, start, until)
        return self._loaded[2].around(start, end)

    def forget(self) -> None:
        """Call it when flights are stored, and at each new transaction, since another process may have stored some."""
        self._loaded = None
