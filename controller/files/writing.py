"""Tables that curbwise makes for people to open."""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import TextIO

import pandas as pd

from controller.files.export import write_csv


def frame_rows(frame: pd.DataFrame) -> Iterable[Sequence[object]]:
    """The header, then each row, with nothing where a value is missing."""
    cells = frame.astype(object).where(frame.notna(), None)
    return chain([list(frame.columns)], cells.itertuples(index=False, name=None))


def write_frame(frame: pd.DataFrame, out: TextIO) -> None:
    write_csv(frame_rows(frame), out)


def save_csv(rows: Iterable[Sequence[object]], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        write_csv(rows, file)
