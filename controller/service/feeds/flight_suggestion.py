"""Guesses a flight feed's table from a few of its messages."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from zoneinfo import ZoneInfo

from controller.config.flights import FlightSettings
from controller.files.flight_layouts import FlightColumns, Layout
from controller.service.feeds.suggestion import Arrival, Field, Suggestion, best_named, is_time, leaves
from controller.service.mapping import decode
from controller.service.payloads import MAX_FLIGHTS_BYTES
from estimators.domain.vocabulary import Direction
from estimators.errors import InputError

ROWS_SEEN = 20
_FLIGHT = "flight flt"
_SCHEDULED = "scheduled schedule sched sch planned std sta sobt sibt"
_ESTIMATED = "estimated estimate est expected etd eta eobt eibt"


def suggest_flights(
    topic: str, arrivals: Sequence[Arrival], zone: ZoneInfo, settings: FlightSettings, way: Direction | None
) -> Suggestion | None:
    """None if no message lists flights. `way` is what the topics say of their direction."""
    found: list[tuple[str, tuple[str | None, list[Field]]]] = []
    for arrival in arrivals:
        with suppress(InputError):
            if layout := _find_flights(decode(arrival.payload, MAX_FLIGHTS_BYTES)):
                found.append((arrival.topic, layout))
    if not found:
        return None
    rows, fields = found[-1][1]
    usual, table, needs = _layout(fields), dict[str, str | int](topic=topic), []
    if rows:
        table["rows"] = rows
    if not usual.flight and (flight := best_named(fields, _FLIGHT, lambda value: isinstance(value, str))):
        table["flight"] = flight.expression
    if not any(map(usual.scheduled, Direction)):
        for key, names in (("scheduled", _SCHEDULED), ("estimated", _ESTIMATED)):
            if field := best_named(fields, names, lambda value: is_time(value, zone)):
                table[key] = field.expression
        if "scheduled" not in table:
            needs.append("Add scheduled: no field seems to hold a flight's scheduled time.")
    has_ends = usual.title("origin") and usual.title("destination")
    if way and not usual.direction:
        table["direction"] = f"'{way}'"
    elif not (usual.direction or usual.only_way or (has_ends and settings.airport)):
        needs.append(
            "Set airport in the site's flights table, so that origin and destination give the direction."
            if has_ends
            else "Add direction, as a field or as \"'departure'\": neither the topic nor the rows give it."
        )
    heard = Counter(name for name, _ in found)
    return Suggestion(table, needs, max(heard.values()), frozenset(heard), not needs, "flights.feeds")


def _find_flights(document: Any) -> tuple[str | None, list[Field]] | None:
    """The expression for the list of flights, if there is one, and the fields of its first rows."""
    lists = [(field.expression, field.value) for field in leaves(document, False) if isinstance(field.value, list)]
    candidates = [
        (rows, [field for row in content[:ROWS_SEEN] for field in leaves(row, True)])
        for rows, content in [*lists, (None, document if isinstance(document, list) else [document])]
    ]
    flights = [(rows, fields) for rows, fields in candidates if _layout(fields).flight or _has_any(fields, _FLIGHT)]
    # One flight may hold a list of its codeshares, which have no times.
    return max(flights, key=lambda candidate: _has_any(candidate[1], _SCHEDULED), default=None)


def _has_any(fields: Sequence[Field], names: str) -> bool:
    return any(set(field.words) & set(names.split()) for field in fields)


def _layout(fields: Sequence[Field]) -> Layout:
    return Layout([field.expression for field in fields], FlightColumns())
