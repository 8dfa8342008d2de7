"""Tables that curbwise makes for people to open."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TextIO

Rows = Iterator[Sequence[object]]

_FORMULA_MARKS = ("=", "+", "-", "@")


def write_csv(rows: Iterable[Sequence[object]], out: TextIO) -> None:
    csv.writer(out, lineterminator="\n").writerows([_cell(value) for value in row] for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    # A spreadsheet would run text that starts like a formula.
    if isinstance(value, str) and value.lstrip().startswith(_FORMULA_MARKS):
        return f"'{value}"
    return value


def unguarded(cell: str) -> str:
    """The text that `write_csv` was given."""
    return cell[1:] if cell.startswith("'") and cell[1:].lstrip().startswith(_FORMULA_MARKS) else cell


def save_csv(rows: Iterable[Sequence[object]], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        write_csv(rows, file)
