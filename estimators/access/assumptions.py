"""Which of an airport's inputs are assumed, and which of them a scenario changes."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from estimators.access.airport import DEFAULT_AIRPORT_PATH, Airport

Key = tuple[str, ...]
Changes = dict[Key, tuple[Any, Any]]
"""Each with its old value, which is None for a new key, and its new one."""


def inputs(airport: Airport) -> dict[Key, Any]:
    return dict(leaves(airport.model_dump()))


def leaves(value: Any, key: Key = ()) -> Iterator[tuple[Key, Any]]:
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield from leaves(inner, (*key, name))
    else:
        yield key, value


def _marked_assumed(table: Mapping[str, Any], key: Key) -> Iterator[Key]:
    for name, item in table.items():
        if isinstance(item, Mapping) and not isinstance(item, InlineTable):
            yield from _marked_assumed(item, (*key, name))
        elif "assumed" in item.trivia.comment:
            yield from (inner for inner, _ in leaves(item, (*key, name)))


@cache
def _default_assumptions() -> dict[Key, Any]:
    default = inputs(Airport.load(DEFAULT_AIRPORT_PATH))
    marked = _marked_assumed(tomlkit.parse(DEFAULT_AIRPORT_PATH.read_text(encoding="utf-8")), ())
    return {key: default[key] for key in marked}


def assumed_inputs(airport: Airport) -> dict[Key, Any]:
    """Those that still have the value that the default airport assumes."""
    own = inputs(airport)
    return {key: value for key, value in _default_assumptions().items() if own.get(key) == value}


def changed_inputs(before: Airport, after: Airport) -> Changes:
    old = inputs(before)
    return {key: (old.get(key), value) for key, value in inputs(after).items() if old.get(key) != value}
