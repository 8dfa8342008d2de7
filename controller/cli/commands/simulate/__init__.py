"""`curbwise simulate`. Each module here adds its own command."""

import sys

import typer

from controller.cli.common import register_commands


def register(app: typer.Typer) -> None:
    group = typer.Typer(help="Run a simulated airport or terminal.", no_args_is_help=True)
    register_commands(group, sys.modules[__name__])
    app.add_typer(group, name="simulate")
