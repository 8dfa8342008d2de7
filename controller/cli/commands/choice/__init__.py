"""`curbwise choice`. Each module here adds its own commands."""

import sys

import typer

from controller.cli.common import register_commands


def register(app: typer.Typer) -> None:
    group = typer.Typer(help="Fit, apply and transfer models of how travellers choose.", no_args_is_help=True)
    register_commands(group, sys.modules[__name__])
    app.add_typer(group, name="choice")
