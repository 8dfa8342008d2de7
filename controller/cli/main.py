"""The `curbwise` command."""

import io
import os
import sqlite3
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from controller.cli import commands, options
from controller.cli.command import add_commands
from estimators.errors import CurbwiseError

TASKS = {
    "Start": ("demo", "init", "feeds", "import", "fit", "run"),
    "Look back and ahead": ("report", "replay", "study", "forecast", "backtest", "export"),
    "Take data back": ("imports", "undo", "remove"),
    "Keep it running": ("operate", "user", "token", "doctor", "commission", "backup", "restore", "resend", "held"),
    "Plan": ("choice", "survey", "terminal", "simulate"),
}


class CommandsByTask(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for task, names in TASKS.items():
            with formatter.section(task):
                formatter.write_dl([(f"{name:8}", self.commands[name].get_short_help_str(100)) for name in names])


app = typer.Typer(
    cls=CommandsByTask,
    help="Runs an airport's traffic-diversion signs, and switches them on before the jam.",
    epilog="New here? Try `curbwise demo`, then `curbwise init`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
add_commands(app, commands)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"curbwise {version('curbwise')}")
        raise typer.Exit


@app.callback()
def _options(
    config: Annotated[Path | None, typer.Option(metavar="FILE", help=options.CONFIG_HELP)] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    options.use_config(config)


def main() -> None:
    # Its matrices are small, and BLAS's idle threads would spin against the decisions and against each other.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    try:
        app(prog_name="curbwise")
    except CurbwiseError as error:
        sys.exit(f"Error: {error}")
    except UnicodeEncodeError as error:
        sys.exit(f"Error: {error.object[:80]!a} is not text in this terminal's encoding. Use a UTF-8 locale.")
    except sqlite3.Error as error:
        sys.exit(f"Error: the journal cannot be used: {error}. Nothing was changed.")
    except OSError as error:
        sys.exit(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}.")
