"""Options that the planning commands share."""

from pathlib import Path
from typing import Annotated

import typer

ForceOption = Annotated[bool, typer.Option("--force", help="Replace the file that --out names, if it exists.")]
SeedOption = Annotated[int, typer.Option("--seed", min=0, metavar="N", help="The same seed gives the same result.")]
NetworkOption = Annotated[
    Path | None, typer.Option("--network", metavar="FILE", help="The passengers' tables, if not the built-in ones.")
]
