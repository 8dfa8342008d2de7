"""`curbwise commission`."""

from typing import Annotated

import typer

from controller.cli.command import command
from controller.cli.options import SiteOptions
from controller.reports.report import Report

commands = typer.Typer()


@command(commands)
def commission(
    sign: Annotated[str | None, typer.Argument(help="One sign's name. Default: all of the site's.")] = None,
    write: Annotated[bool, typer.Option("--write", help="Store both messages, and have the sign check them.")] = False,
    *,
    site: SiteOptions,
) -> Report:
    """Find out what a sign supports, without showing drivers anything.

    It only reads, unless --write is given. It exits with 1 if a check fails.

    It reports the sign's state, its size, its pages and rows, and whether it has blank memory, a beacon and pixel
    service.
    """
    from controller.app import commissioning
    from controller.reports.progress import working

    with working("Asking the signs"):
        return commissioning.commission(site.open(), sign, write)
