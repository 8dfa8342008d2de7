"""What the terminal's commands share."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from estimators.errors import InputError

if TYPE_CHECKING:
    from controller.files.sifting import Parsed

NetworkOption = Annotated[
    Path | None, typer.Option("--network", metavar="FILE", help="The passengers' tables, if not the built-in ones.")
]


def refuse_to_overwrite(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    taken = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise InputError(f"{path} is named twice, and would be overwritten. Choose another name.")
        taken.add(path.resolve())


def warn_of(parsed: Parsed[Any]) -> None:
    """Tells of the rows of a file that were not used."""
    from controller.cli.output import warn
    from controller.files.sifting import list_lines

    for cause in dict.fromkeys(row.cause for row in parsed.rejected):
        warn(f"Set aside {list_lines([row.line for row in parsed.rejected if row.cause == cause])}: {cause}.")
    for note in parsed.notes:
        warn(note)
