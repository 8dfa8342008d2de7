"""A column of numbers, with a decimal point or a decimal comma."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from controller.files.column import Column, Texts, matching
from controller.files.table import Table
from estimators.errors import InputError
from estimators.support.arrays import Bools, Floats

BLANKS = frozenset({"", "-", "--", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none"})
SAMPLE_CELLS = 2000
LARGEST = 1e300
"""Loggers write the largest float for a missing value, and any arithmetic on that overflows."""

_SPACERS = "[ \u00a0\u202f'’]"
_EITHER = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_DECIMAL = {
    ".": r"^[-+]?((\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?|\.\d+)(e[-+]?\d+)?$",
    ",": r"^[-+]?((\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?|,\d+)(e[-+]?\d+)?$",
}


def read_numbers(table: Table, name: str, counts: bool = False) -> tuple[Floats, Bools]:
    """The values, NaN where there is none, and which cells hold something other than a number or a blank."""
    column = table.column(name)
    texts = column.distinct
    if (values := _plain_decimals(texts)) is None:
        if matching(texts, f"{_SPACERS}|−").any():
            texts = pc.replace_substring(pc.replace_substring_regex(texts, _SPACERS, ""), "−", "-")
        values = parse_numbers(texts, _decimal_mark(table, name, texts, counts))
    unreadable = np.isnan(values)
    unreadable[unreadable] = ~_is_blank(column.distinct.filter(unreadable))
    return values[column.codes], unreadable[column.codes]


def blank_cells(column: Column) -> Bools:
    return _is_blank(column.distinct)[column.codes]


def parse_numbers(texts: Texts, mark: str = ".") -> Floats:
    """NaN for a text that is no finite number."""
    readable, values = matching(texts, _DECIMAL[mark]), np.full(len(texts), np.nan)
    digits = pc.replace_substring(texts.filter(readable), "," if mark == "." else ".", "")
    values[readable] = (digits if mark == "." else pc.replace_substring(digits, ",", ".")).cast(pa.float64())
    return _within_range(values)


def _plain_decimals(texts: Texts) -> Floats | None:
    """Measurements as programs write them, which hardly repeat, are too many to match one by one."""
    if _evident_mark(texts[:SAMPLE_CELLS]) != ".":
        return None
    try:
        values = pc.if_else(pc.equal(texts, ""), None, texts).cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    return _within_range(values)


def _within_range(values: Floats) -> Floats:
    return np.where(np.abs(values) <= LARGEST, values, np.nan)


def _is_blank(texts: Texts) -> Bools:
    return matching(texts, f"^({'|'.join(sorted(BLANKS))})$")


def _evident_mark(texts: Texts) -> str | None:
    """The decimal mark that most cells can only be read with."""
    points, commas = (matching(texts, _DECIMAL[mark]).sum() for mark in ".,")
    return None if points == commas else "." if points > commas else ","


def _decimal_mark(table: Table, name: str, texts: Texts, counts: bool) -> str:
    if mark := _evident_mark(texts):
        return mark
    either = matching(texts, _EITHER)
    if not either.any():
        return "."
    row = int(either[table.column(name).codes].argmax())
    doubtful = table.column(name)[row]
    if counts and matching(texts, r"^\d+$").any():  # 987 beside 1.234
        return "," if "." in doubtful else "."
    if table.separator is None:
        return "."
    if mark := _evident_mark(pa.concat_arrays([column.distinct[:SAMPLE_CELLS] for column in table.columns])):
        return mark
    if table.separator == "," or (table.separator == "\t" and "." in doubtful):
        return "."
    raise InputError(
        f"{table.path}, line {table.lines[row]}: {doubtful!r} in {name} could be a fraction or thousands. "
        "Save the file without thousands separators and with other than three decimals."
    )
