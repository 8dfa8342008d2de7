"""Stores the flights of one message, from the site's own topic or from a feed, and keeps track of the silences.

A retained message comes again at each connection, so it only adds flights: later news may have been heard.
"""

from dataclasses import replace
from typing import Any
from zoneinfo import ZoneInfo

from controller.config.flights import FlightFeed, FlightSettings
from controller.files.flight_layouts import FlightColumns
from controller.files.flight_messages import read_message
from controller.service.mapping import Row, decode, find_rows
from controller.service.payloads import MAX_FLIGHTS_BYTES
from controller.storage.journal import flight_sources, flight_writing
from controller.storage.journal.database import Journal
from controller.storage.journal.flight_updates import Updates
from estimators.domain.vocabulary import Instant
from estimators.errors import InputError

TOPIC = "flights"
MAX_FLIGHTS = 50_000

_FIELDS = "direction origin destination seats aircraft status cancelled operated_as codeshares registration"


def delivery_topic(feed: FlightFeed, source: str) -> str:
    """How a feed's message is addressed in a site's inbox."""
    return f"{TOPIC}/{feed.key}/{source}"


def store(
    journal: Journal, settings: FlightSettings, address: str, payload: bytes, retained: bool, now: Instant
) -> list[tuple[str, str]]:
    """`address` is what follows TOPIC. Gives the cause and content of each thing to set aside."""
    key, _, source = address.partition("/")
    feed = next((feed for feed in settings.feeds if feed.key == key), None)
    if key and feed is None:
        raise InputError("its feed was changed or removed while it waited")
    rows, updates, troubles = read_flights(settings, feed, payload, journal.zone)
    # The first list that a topic gives is news even if retained: nothing later can have been heard.
    heard = f"flights_heard/{source}" if feed else "flights_heard"
    stale = retained and bool(journal.recall(heard))
    if rows:
        if not updates:
            return troubles
        if stale:
            cause = "a retained message cancels this flight, but was not believed, since later news may have been heard"
            troubles += [(cause, name) for name in flight_writing.flying_despite(journal, updates)]
        whole = feed and feed.replace and not stale
        period = [(int(updates.scheduled[0]), int(updates.scheduled[-1]) + 1)] if whole else []
        flight_writing.store(
            journal, flight_writing.unknown(journal, updates) if stale else updates, now, replacing=period
        )
    if not stale:
        journal.remember(heard, "yes")
        flight_sources.hear(journal, key, now)
    return troubles


def read_flights(
    settings: FlightSettings, feed: FlightFeed | None, payload: bytes, zone: ZoneInfo
) -> tuple[int, Updates, list[tuple[str, str]]]:
    """How many rows a message has, an update for each aircraft, and what to set aside."""
    rows = find_rows(decode(payload, MAX_FLIGHTS_BYTES), feed.rows if feed else None, MAX_FLIGHTS)
    if not rows:
        return 0, Updates.of([]), []
    mapped, columns = _mapped(feed, rows) if feed else ({}, FlightColumns())
    return len(rows), *read_message([row.content for row in rows], mapped, columns.at_site(settings), zone, not feed)


def _mapped(feed: FlightFeed, rows: list[Row]) -> tuple[dict[str, list[Any]], FlightColumns]:
    """Each field goes under a title that it is usually found by."""
    expressions = {name: getattr(feed, name) for name in _FIELDS.split() if getattr(feed, name)}
    columns = FlightColumns(date_order=feed.date_order)
    named: dict[str, Any] = {name: name for name in ("aircraft", "operated_as") if name in expressions}
    for name in ("flight", "scheduled", "estimated"):
        parts = getattr(feed, name)
        named[name] = [name if len(parts) == 1 else f"{name} {place + 1}" for place in range(len(parts))]
        expressions |= zip(named[name], parts, strict=True)
    found = {title: [row.find(expression) for row in rows] for title, expression in expressions.items()}
    return found, replace(columns, **named)
