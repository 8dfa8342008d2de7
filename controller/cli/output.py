"""Results on standard output; progress and warnings on standard error. Text is never read as markup."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from rich import box
from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.table import Table

if TYPE_CHECKING:
    from controller.files.sifting import Parsed

Item = TypeVar("Item")
COLUMN_GAP = 3

out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)


def print_json(document: Any) -> None:
    print(json.dumps(document, allow_nan=False))


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> None:
    """The first `text_columns` are set to the left and the rest, the figures, to the right."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    rows = list(rows)
    for place, name in enumerate(_fitted(header, rows)):
        table.add_column(name, justify="left" if place < text_columns else "right", overflow="fold")
    for row in rows:
        table.add_row(*row)
    out.print(f"\n{title}", style="bold")
    out.print(table)


def _fitted(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    """Breaks headings between their words until the table fits, so that the figures stay on one line."""
    least = [
        max([1, *map(len, name.split()), *(len(row[place]) for row in rows if place < len(row))])
        for place, name in enumerate(header)
    ]
    widths = [max(len(name), width) for name, width in zip(header, least, strict=True)]
    while sum(widths) + COLUMN_GAP * (len(widths) - 1) > out.width and widths != least:
        widths[max(range(len(widths)), key=lambda place: widths[place] - least[place])] -= 1
    return [textwrap.fill(name, width, break_on_hyphens=False) for name, width in zip(header, widths, strict=True)]


def say(text: str = "") -> None:
    out.print(text, soft_wrap=True)


def warn(text: str) -> None:
    err.print(text, style="yellow", soft_wrap=True)


def warn_of(path: Path, parsed: Parsed[Any]) -> None:
    """For a command that only reads a file, and so has no summary to put this in."""
    from controller.files.sifting import lines_by_cause

    for remark in lines_by_cause(parsed.rejected) + parsed.notes:
        warn(f"{path}: {remark}")


def counting(items: Iterable[Item], what: str, total: int) -> Iterator[Item]:
    """A progress bar for work of known length."""
    with Progress(console=err, transient=True, disable=not err.is_terminal) as bar:
        yield from bar.track(items, total, description=what)


@contextmanager
def working(what: str) -> Iterator[Callable[[str], None]]:
    """A spinner for work in stages. Call what it yields with the name of each stage."""
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    with Progress(*columns, console=err, transient=True, disable=not err.is_terminal) as bar:
        task = bar.add_task(what)
        yield lambda stage: bar.update(task, description=stage)
