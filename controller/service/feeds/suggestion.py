"""Guesses a feed's table from a few of its messages, by their keys' names and their timing."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import pairwise
from statistics import median, median_low
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from controller.service.feeds.messages import MAX_BYTES, MAX_ROWS, read_number, read_time
from controller.service.mapping import Row, decode, find_rows
from estimators.domain.vocabulary import INTERVAL, MINUTE, Roadway, SpeedUnit, Stamp
from estimators.errors import InputError

_TIME = "start begin timestamp time ts datetime date end at t"
_FLOW = "volume flow count counts vol vehicles veh cnt intensity n"
_SPEED = "speed velocity spd mph kmh kph v"
_LANE = "lane channel zone"
_VEHICLE_ID = "uuid id seq sequence serial number no nr"
_SECONDS = "interval period duration seconds"
_TYPICAL = {"median", "mean", "avg", "average", "total"}
_ATYPICAL = {"max", "min", "85", "85th", "limit", "std", "message", "msg", "error", "lane", "hour", "sent", "received"}
_UNITS = {SpeedUnit.MPH: r"mph|mi/h", SpeedUnit.KMH: r"km/?_?h|kph"}
_SIDES = {Roadway.DEPARTURES: "deps?|depart[a-z]*", Roadway.ARRIVALS: "arrs?|arriv[a-z]*"}
_USUAL_SECONDS = [seconds for seconds in range(1, INTERVAL + 1) if INTERVAL % seconds == 0 or seconds % MINUTE == 0]


class Arrival(NamedTuple):
    topic: str
    payload: bytes
    time: float
    retained: bool


class Suggestion(NamedTuple):
    table: dict[str, str | int]
    doubts: list[str]
    """What the messages did not show, and a person must check."""
    times_seen: int
    """The most on any one topic."""
    topics: frozenset[str]
    """Those whose messages it is for."""
    is_ready: bool
    """Whether it lacks nothing that a feed must have."""
    key: str = "feeds"
    """Where it goes in the site's table."""

    @property
    def is_flights(self) -> bool:
        return self.key != "feeds"


class Field(NamedTuple):
    expression: str
    value: Any
    words: list[str]
    in_row: bool


def suggest(topic: str, arrivals: Sequence[Arrival], zone: ZoneInfo, roadway: Roadway | None) -> Suggestion | None:
    """None if no message is JSON with a time in it."""
    documents = []
    for arrival in arrivals:
        with suppress(InputError):
            documents.append((arrival, decode(arrival.payload, MAX_BYTES)))
    guesses = [(guess, *heard) for heard in documents if (guess := _guess_fields(heard[1], zone))]
    if not guesses:
        return None
    # A lane with no vehicles may have no speed, and a status message has neither.
    fields, _, fullest = max(guesses, key=lambda guess: len(guess[0]))
    telling = {"flow"} & set(fields) or {"speed"} & set(fields)
    topics = frozenset(arrival.topic for guess, arrival, _ in guesses if telling <= set(guess))
    roadway = roadway or named_roadway(topic)
    table: dict[str, str | int] = {"roadway": (roadway or Roadway.DEPARTURES).value, "topic": topic}
    doubts = [] if roadway else ["Set the roadway, or give it with --as: the topic does not say which it is."]
    if len(topics) > 1:
        doubts.append(f"Check that its {len(topics)} topics are all on this roadway, because their lanes are added up.")

    own = [heard for heard in documents if heard[0].topic in topics]
    times = _times(own, fields, zone)
    if "flow" not in fields:
        doubts.append("No count was found, so each row is taken for one vehicle. If not, add flow and seconds.")
        if vehicle_id := _vehicle_id(own, fields):
            table["vehicle_id"] = vehicle_id.expression
        else:
            doubts.append("Add vehicle_id if they have one, so that a vehicle that is sent again counts once.")
    elif seconds := _seconds(times, fields.get("seconds")):
        table["seconds"] = seconds
        if _stamp(times, fields["time"], seconds, doubts) is Stamp.END:
            table["stamp"] = Stamp.END.value
    else:
        doubts.append("Add seconds, for what one message covers: only one time was heard.")
    table |= {key: fields[key].expression for key in ("rows", "time", "lane", "flow", "speed") if key in fields}
    if "speed" not in fields:
        doubts.append("Add speed: none was found, and a count alone cannot show a jam.")
    elif unit := _named_unit(fields["speed"].expression) or _named_unit(repr(fullest)):
        table["speed_unit"] = unit.value
    else:
        doubts.append("Add speed_unit if the speeds are not in the site's unit.")
    times_seen = max((len({time for time, _ in seen}) for seen in times.values()), default=0)
    is_ready = bool(roadway) and "speed" in table and ("flow" in table) == ("seconds" in table)
    return Suggestion(table, doubts, times_seen, topics, is_ready)


def named_roadway(topic: str) -> Roadway | None:
    named = [roadway for roadway, words in _SIDES.items() if re.search(rf"(?<![a-z])({words})(?![a-z])", topic, re.I)]
    return named[0] if len(named) == 1 else None


def _named_unit(text: str) -> SpeedUnit | None:
    units = [unit for unit, words in _UNITS.items() if re.search(words, text, re.I)]
    return units[0] if len(units) == 1 else None


def is_time(value: Any, zone: ZoneInfo) -> bool:
    with suppress(InputError):
        return bool(read_time(value, zone, 0))
    return False


def leaves(node: Any, in_row: bool, path: tuple[str, ...] = ()) -> Iterator[Field]:
    for key, value in node.items() if isinstance(node, dict) else ():
        if isinstance(value, dict):
            yield from leaves(value, in_row, (*path, key))
        else:
            keys = (*path, key)
            expression = ".".join(k if k.isascii() and k.isidentifier() else json.dumps(k) for k in keys)
            words = re.findall(r"[a-z]+|\d+(?:th)?", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", " ".join(keys)).lower())
            yield Field(expression, value, words, in_row)


def best_named(
    fields: Sequence[Field], names: str, fits: Callable[[Any], bool], but: Field | None = None
) -> Field | None:
    """`names` are in order of preference."""

    def rank(field: Field) -> tuple[object, ...]:
        place = min(place for place, name in enumerate(names.split()) if name in field.words)
        words = set(field.words) - set(names.split())
        return bool(words & _ATYPICAL), not field.in_row, place, not words & _TYPICAL, len(field.words)

    named = [f for f in fields if f is not but and fits(f.value) and not set(f.words).isdisjoint(names.split())]
    return min(named, key=rank, default=None)


def _guess_fields(document: Any, zone: ZoneInfo) -> dict[str, Field]:
    is_a_time = partial(is_time, zone=zone)

    def is_number(value: Any) -> bool:
        return read_number(value) is not None and not is_a_time(value)

    outer = list(leaves(document, in_row=False))
    layouts: list[tuple[Field | None, Any]] = [(None, document[0] if document and isinstance(document, list) else {})]
    layouts += [(field, field.value[0]) for field in outer if field.value and isinstance(field.value, list)]
    guesses = []
    for rows, row in layouts:
        inner = list(leaves(row, in_row=True))
        fields = inner + outer
        speed = best_named(fields, _SPEED, is_number)
        lane_names = f"{_LANE} id number no nr index" if inner else _LANE
        guess = {
            "rows": rows if speed and speed.in_row else None,
            "time": best_named(fields, _TIME, is_a_time)
            or next((field for field in fields if is_a_time(field.value)), None),
            "flow": (flow := best_named(fields, _FLOW, is_number, but=speed)),
            "speed": speed,
            "lane": best_named(inner or outer, lane_names, lambda value: isinstance(value, int | str), but=flow),
            "seconds": best_named(fields, _SECONDS, lambda value: read_number(value) in _USUAL_SECONDS),
        }
        if guess["time"] and (rows is None or guess["rows"]):
            guesses.append({key: field for key, field in guess.items() if field})
    best = max(guesses, key=len, default={})
    if "flow" not in best and "lane" in best and set(best["lane"].words).isdisjoint(_LANE.split()):
        del best["lane"]  # it is the vehicle's id
    return best


def _times(
    documents: Sequence[tuple[Arrival, Any]], fields: dict[str, Field], zone: ZoneInfo
) -> dict[str, list[tuple[int, Arrival]]]:
    """By topic."""
    times = defaultdict(list)
    for arrival, document in documents:
        with suppress(InputError):
            for row in find_rows(document, fields["rows"].expression if "rows" in fields else None, MAX_ROWS):
                time = read_time(row.find(fields["time"].expression), zone, int(arrival.time))
                times[arrival.topic].append((round(time), arrival))
    return dict(times)


def _vehicle_id(documents: Sequence[tuple[Arrival, Any]], fields: dict[str, Field]) -> Field | None:
    """A key with such a name whose value never repeats on a topic, as a detector's own id would."""
    rows: list[tuple[str, Row]] = []
    for arrival, document in documents:
        with suppress(InputError):
            found = find_rows(document, fields["rows"].expression if "rows" in fields else None, MAX_ROWS)
            rows += [(arrival.topic, row) for row in found]
    if len(rows) < len({topic for topic, _ in rows}) + 2:
        return None
    taken = {field.expression for field in fields.values()}
    unique = [
        field
        for field in leaves(rows[0][1].content, in_row=True)
        if field.expression not in taken
        and len({(topic, repr(row.find(field.expression))) for topic, row in rows}) == len(rows)
    ]
    return best_named(unique, _VEHICLE_ID, lambda value: isinstance(value, int | str))


def _seconds(times: dict[str, list[tuple[int, Arrival]]], stated: Field | None) -> int | None:
    gaps = [b - a for seen in times.values() for a, b in pairwise(sorted({time for time, _ in seen}))]
    # Lanes that share a topic may be stamped a second or two apart.
    if gaps := [gap for gap in gaps if gap > 2] or gaps:
        return min(_USUAL_SECONDS, key=lambda seconds: (abs(seconds - median_low(gaps)), -seconds))
    return stated and min(INTERVAL, round(float(stated.value) * (MINUTE if "minutes" in stated.words else 1)))


def _stamp(times: dict[str, list[tuple[int, Arrival]]], field: Field, seconds: int, doubts: list[str]) -> Stamp:
    """A message cannot be sent before its end, so one that is younger than its own length is stamped with that end."""
    if {"start", "begin", "end"} & set(field.words):
        return Stamp.END if "end" in field.words else Stamp.START
    ages = [arrival.time - time for seen in times.values() for time, arrival in seen if not arrival.retained]
    if ages and -MINUTE < median(ages) < 2 * seconds + MINUTE:
        return Stamp.END if median(ages) < 0.75 * seconds else Stamp.START
    if ages:
        doubts.append(f"The times are {-median(ages) / MINUTE:+,.0f} minutes from now. Check the detector's clock.")
    doubts.append('Add stamp = "end" if a time marks the end of what it covers.')
    return Stamp.START
