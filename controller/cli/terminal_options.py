"""What the terminal's commands share."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from controller.files.sifting import Parsed

NetworkOption = Annotated[
    Path | None, typer.Option("--network", metavar="FILE", help="The passengers' tables, if not the built-in ones.")
]


def warn_of(path: Path, parsed: Parsed[Any]) -> None:
    from controller.cli.output import warn, warn_set_aside

    warn_set_aside(path, parsed.rejected)
    for note in parsed.notes:
        warn(f"{path}: {note}")
