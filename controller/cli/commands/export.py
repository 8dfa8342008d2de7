"""`curbwise export`."""

import sys
from typing import Annotated, Literal

import typer

from controller.cli.common import (
    ConfigOption,
    FromOption,
    JsonOption,
    SiteOption,
    ToOption,
    open_site,
    period,
)

Kind = Literal["readings", "signs", "flights", "decisions", "set-aside"]


def export(
    kind: Annotated[Kind, typer.Argument(help="`signs` is what was shown; `set-aside` is input that was not used.")],
    start: FromOption = None,
    end: ToOption = None,
    site: SiteOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print what is stored as CSV, in time order."""
    from controller.cli.output import print_json
    from controller.files.export import EXPORTS, write_csv

    here = open_site(config, site)
    first, last = period(start, end, here.zone)
    with here.open_journal() as journal:
        rows = EXPORTS[kind](journal, first, last)
        if as_json:
            header = next(rows)
            print_json([dict(zip(header, row, strict=True)) for row in rows])
        else:
            write_csv(rows, sys.stdout)


def register(app: typer.Typer) -> None:
    app.command()(export)
