"""A workbook's sheets as CSV, a line for each row, so that they are read like any other table."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from datetime import timedelta
from functools import reduce
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from estimators.errors import InputError

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
# A sheet is unpacked as a full rectangle, so one stray cell far away costs as much as a sheet that is full.
MAX_SPARSE_CELLS = 2_000_000
LEAST_FILLED = 0.05

_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Z]{1,3})(\d{1,9})["'][^>]*(?<!/)>(?!</)""")


def sheets_as_csv(path: Path, content: bytes, suffix: str) -> Iterator[bytes]:
    """`suffix` is the workbook's own, since `path` may be an archive that holds it."""
    try:
        if zipfile.is_zipfile(io.BytesIO(content)):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                for name in archive.namelist():
                    if "worksheets/" in name:
                        _refuse_stray_cell(path, archive.read(name))
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for name in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            last_row, last_column = sheet.end or (0, 0)
            if suffix == ".ods" and last_row * last_column > max(MAX_SPARSE_CELLS, 10 * len(content)):
                raise _stray(path, f"row {last_row + 1:,} and column {last_column + 1:,}")
            text = io.StringIO()
            csv.writer(text).writerows(map(_as_typed, row) for row in sheet.to_python(skip_empty_area=False))
            yield text.getvalue().encode()
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} cannot be read as a workbook: {error}.") from None


def _refuse_stray_cell(path: Path, sheet: bytes) -> None:
    columns, height, filled = {b"A"}, 0, 0
    for cell in _FILLED_CELL.finditer(sheet):
        columns.add(cell[1])
        height, filled = max(height, int(cell[2])), filled + 1
    last = max(columns, key=lambda letters: (len(letters), letters))
    width = reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, last, 0)
    if width * height > max(MAX_SPARSE_CELLS, filled / LEAST_FILLED):
        raise _stray(path, f"{last.decode()}{height}")


def _stray(path: Path, corner: str) -> InputError:
    return InputError(
        f"{path} has a sheet that is nearly empty and yet reaches to {corner}, past the limit of "
        f"{MAX_SPARSE_CELLS:,} cells for such a sheet. Delete the stray cell, or save the table as CSV."
    )


def _as_typed(cell: object) -> str:
    if isinstance(cell, timedelta):
        seconds = round(cell.total_seconds())
        return f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    if isinstance(cell, float):
        return str(cell).removesuffix(".0")
    return str(cell).replace("\r", " ").replace("\n", " ")
