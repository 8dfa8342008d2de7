"""What the terminal's commands share."""

from pathlib import Path
from typing import Annotated

import typer

NetworkOption = Annotated[
    Path | None, typer.Option("--network", metavar="FILE", help="The passengers' tables, if not the built-in ones.")
]
