"""A message's flights as a table, so that they are read just as a file's are."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from controller.files.column import Column
from controller.files.flight_layouts import FlightColumns, Layout
from controller.files.flight_rows import FlightRows
from controller.files.flights import read_updates
from controller.files.table import Table, plain
from controller.storage.journal.flight_updates import Updates
from estimators.domain.vocabulary import Direction

MAX_FIELDS = 200
"""Any more are read together, and only for a sign of a cancellation."""
MAX_DEPTH = 4
MAX_CELL = 500

_WITH_OFFSET = r"(:\d\d(\.\d+)? ?(z|utc|[-+]\d\d(:?\d\d)?)|^\d{10}(\d{3})?(\.\d+)?|^)$"


class Message(NamedTuple):
    updates: Updates
    troubles: list[tuple[str, str]]
    """The cause and content of whatever was not used, or was used with a doubt."""


def read_message(
    rows: Sequence[Any],
    mapped: Mapping[str, Sequence[Any]],
    columns: FlightColumns,
    zone: ZoneInfo,
    needs_offsets: bool,
) -> Message:
    """`mapped` holds the columns that a feed's expressions have found. The rows' own fields go beside them."""
    cells = {title: list(map(_as_text, values)) for title, values in mapped.items()}
    taken = set(map(plain, cells))
    for place, row in enumerate(rows):
        for title, value in _fields(row if isinstance(row, dict) else {}, "", MAX_DEPTH):
            if title in taken:
                title = f"own {title}"
            if title not in cells and len(cells) >= MAX_FIELDS:
                title, value = (
                    "other fields",
                    f"{cells['other fields'][place] if 'other fields' in cells else ''} {value}",
                )
            if title not in cells:
                cells[title] = [""] * len(rows)
            cells[title][place] = _as_text(value)
    layout = Layout(list(cells), columns)
    if not layout.is_whole:  # each row is then set aside for what it lacks
        cells = {title: [""] * len(rows) for title in ("flight", "scheduled", "direction")} | cells
    table = Table(
        Path("the message"), list(cells), np.arange(1, len(rows) + 1), list(map(Column.of, cells.values())), None
    )
    row_filter = FlightRows(table)
    row_filter.set_aside([not isinstance(row, dict) for row in rows], "it is not a JSON object")
    if not needs_offsets and not any(map(layout.scheduled, Direction)):
        row_filter.set_aside(row_filter.kept, "no scheduled time was found; set scheduled in the feed's table")
    if needs_offsets and table.has("scheduled"):
        row_filter.set_aside(
            ~table.column("scheduled").matches(_WITH_OFFSET), "its scheduled time has no offset from UTC"
        )
    updates = read_updates(row_filter, columns, zone)
    troubles = [(cause, json.dumps(rows[row], ensure_ascii=False)) for cause, row in row_filter.troubles()]
    cause = "this status was taken to mean flying; if it does not, add it to cancelled_words"
    return Message(updates, troubles + [(cause, word) for word in row_filter.unfamiliar_words])


def _fields(content: dict[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    for key, value in content.items():
        title = plain(f"{prefix} {key}")
        if isinstance(value, dict) and depth > 1:
            yield from _fields(value, title, depth - 1)
        elif title:
            yield title, value


def _as_text(value: Any) -> str:
    if value is None:
        return ""
    return (value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)).strip()[:MAX_CELL]
