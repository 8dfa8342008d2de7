"""The flights that a planning tool works on: a file's, or those that a site has stored."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from zoneinfo import ZoneInfo

from controller.files.terminal_schedule import read_plain_flights
from controller.storage.journal.flight_updates import Flight
from controller.storage.journal.flights import latest_between
from controller.storage.site import Site
from controller.usecases.progress import Warn
from estimators.domain.vocabulary import DateOrder, Instant
from estimators.errors import InputError


@dataclass(frozen=True)
class ScheduleSource:
    site: Site | None
    flights: Path | None
    """Without it, the site's stored flights."""
    zone: ZoneInfo | None
    date_order: DateOrder | None
    period: Callable[[ZoneInfo], tuple[Instant, Instant]]
    """Only the file may say which zone it is in."""

    def read(self, warn: Warn, margin: int = 0) -> tuple[list[Flight], ZoneInfo]:
        """Those scheduled in the period, or within `margin` seconds of it."""
        site = self.site
        if self.flights:
            parsed, zone = read_plain_flights(self.flights, self.zone or (site.zone if site else None), self.date_order)
            start, end = self.period(zone)
            parsed.warn_of(self.flights, warn)
            return [flight for flight in parsed.rows if start - margin <= flight.scheduled < end + margin], zone
        if site is None:
            raise InputError("Name a schedule with --flights FILE. It has the columns flight, direction and scheduled.")
        start, end = self.period(site.zone)
        with site.open_journal() as journal:
            stored = list(latest_between(journal, start - margin, end + margin))
        if not stored:
            raise InputError(f"{site.name} has no stored flights for that time. Import some, or use --flights FILE.")
        return stored, site.zone
