"""Checks of a site's flight feeds, and of the schedule that they leave."""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress

from controller.app.doctor.check import Check
from controller.service.clocks import site_time
from controller.service.flight_watch import flight_status, quiet_sources, seat_trouble
from controller.storage.journal import flight_sources
from controller.storage.journal.database import Journal
from controller.storage.site import Site
from estimators.domain.local_time import date_and_time
from estimators.errors import InputError
from estimators.support.words import counted

_FEED_REMEDY = "With the service running, check that it publishes. `curbwise export set-aside` lists what was refused."


def check_flights(site: Site) -> Iterator[Check]:
    """A site that uses no flights gets no check."""
    if site.journal_path.exists():
        with suppress(InputError, sqlite3.Error), site.open_journal() as journal:  # the journal's own check says why
            yield from _check_sources(site, journal)
            yield from _check_schedule(site, journal)
    else:
        yield from (_unheard(site, feed.topic) for feed in site.settings.flights.feeds)


def _check_sources(site: Site, journal: Journal) -> Iterator[Check]:
    settings, now, heard = site.settings.flights, site_time(journal), flight_sources.heard(journal)
    quiet = {trouble.subject: trouble.detail for trouble in quiet_sources(journal, settings, now, now)}
    for feed in settings.feeds:
        if feed.key not in heard:
            yield _unheard(site, feed.topic)
        elif feed.topic not in quiet:
            finding = f"Flights last came at {date_and_time(heard[feed.key].time, site.zone)}."
            yield Check("ok", _subject(site, feed.topic), finding)
    yield from (Check("warning", _subject(site, topic), finding, _FEED_REMEDY) for topic, finding in quiet.items())


def _check_schedule(site: Site, journal: Journal) -> Iterator[Check]:
    subject, now = f"{site.name} flights", site_time(journal)
    status = flight_status(journal, site.settings.flights, now)
    if status.ahead:
        trouble = seat_trouble(journal, now)
        finding = f"The next 24 hours have {counted(status.ahead, 'flight')}. {trouble}".strip()
        yield Check("warning" if trouble else "ok", subject, finding)
    elif status.in_use:
        remedy = "Connect a feed, or run `curbwise import flights FILE`."
        yield Check("warning", subject, "No flight is listed for the next 24 hours.", remedy)


def _unheard(site: Site, topic: str) -> Check:
    return Check("warning", _subject(site, topic), "No flight has been read from it yet.", _FEED_REMEDY)


def _subject(site: Site, topic: str) -> str:
    return f"{site.name} flight feed {topic}"
