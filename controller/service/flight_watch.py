"""Raises and clears one site's alarms about flights: a day whose seats are unusual, and a feed that has gone quiet."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from controller.config.flights import FlightSettings
from controller.core.alarms import AlarmKind, Part
from controller.service.alarms import Alarms, Trouble
from controller.service.runner import SiteRunner
from controller.service.turns import taking_turns
from controller.storage.journal import flight_sources, flights, imports
from controller.storage.journal.database import Journal
from controller.storage.journal.flight_sources import OWN_TOPIC, Heard
from controller.usecases.seat_check import unusual_days
from estimators.domain.local_time import date_and_time
from estimators.domain.vocabulary import DAY, EARLIEST, HOUR, LATEST, MINUTE, Instant

NEEDED_AHEAD = 2 * HOUR
"""The schedule must reach as far as the forecast does."""
SHORTEST_QUIET, FIRST_QUIET, LONGEST_QUIET = 3 * HOUR, 6 * HOUR, 26 * HOUR
"""The bounds on the silence that is an alarm, and its length before a feed's pauses are known."""
PAUSES_TOLERATED = 1.5


def seat_trouble(journal: Journal, now: Instant) -> str:
    """What is unusual about the seats of today and tomorrow, as far ahead as flights are listed, or nothing."""
    return " ".join(map(str, unusual_days(journal, now, now + DAY, now + NEEDED_AHEAD)))


def quiet_sources(journal: Journal, settings: FlightSettings, started: Instant, now: Instant) -> Iterator[Trouble]:
    """The subject of each is its topic."""
    heard = flight_sources.heard(journal)
    sources = {feed.topic: heard.get(feed.key) for feed in settings.feeds}
    # The site's own topic is not missed once feeds or files have taken over from it.
    if (own := heard.get(OWN_TOPIC)) and not sources and not imports.any_between(journal, "flights", own.time, now):
        sources[f"curbwise/{journal.site_name}/flights"] = own
    for topic, last in sources.items():
        since = last.time if last and last.time > EARLIEST else started
        if settings.quiet_minutes != 0 and now - since > _allowed_silence(settings, last):
            detail = f"No flights have come on {topic} since {date_and_time(since, journal.zone)}."
            yield Trouble(AlarmKind.FLIGHTS_QUIET, topic, detail)


def _allowed_silence(settings: FlightSettings, last: Heard | None) -> float:
    if settings.quiet_minutes:
        return settings.quiet_minutes * MINUTE
    if last is None or last.longest_pause is None:
        return FIRST_QUIET
    return min(max(PAUSES_TOLERATED * last.longest_pause, SHORTEST_QUIET), LONGEST_QUIET)


class FlightStatus(NamedTuple):
    ahead: int
    """Flights in the next 24 hours that are not cancelled."""
    heard: Instant | None
    in_use: bool


def flight_status(journal: Journal, settings: FlightSettings, now: Instant) -> FlightStatus:
    heard = max((last.time for last in flight_sources.heard(journal).values()), default=None)
    ahead = flights.count_flying(journal, now, now + DAY)
    return FlightStatus(ahead, heard, bool(settings.feeds or heard or flights.last_scheduled(journal, LATEST)))


class FlightWatch:
    def __init__(self, runner: SiteRunner, alarms: Alarms) -> None:
        self._runner, self._alarms, self._name = runner, alarms, runner.site.name
        self._started: Instant | None = None
        self._looked_at: object = None
        self._counted_at: object = None
        self._seats = ""

    def report(self) -> None:
        """On the site's own thread."""
        runner, now = self._runner, self._runner.now
        if now <= EARLIEST:  # the readings' clock has not started
            return
        self._started = self._started or now
        with runner.borrow_journal() as journal:
            news = flights.revision(journal), imports.revision(journal)
            if self._looked_at == (now // MINUTE, news, journal.sql.total_changes):
                return
            self._looked_at = now // MINUTE, news, journal.sql.total_changes
            # Counting takes weeks of flights, so it waits for news, for the next day, or for the schedule to run out.
            running_out = flights.last_scheduled(journal, now + 2 * DAY) < now + NEEDED_AHEAD
            when = now // HOUR if running_out else datetime.fromtimestamp(now, journal.zone).date()
            found = list(quiet_sources(journal, runner.site.settings.flights, self._started, now))
        if self._counted_at != (when, news):
            # Every site's day begins at once. With a connection of its own, the queue does not hold up an operator.
            with runner.site.open_journal() as journal, taking_turns():
                self._counted_at, self._seats = (when, news), seat_trouble(journal, now)
        if self._seats:
            found.append(Trouble(AlarmKind.FLIGHTS_UNUSUAL, "seats", self._seats))
        self._alarms.match(self._name, [Part.FLIGHTS], found)
