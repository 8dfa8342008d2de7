"""`curbwise restore`."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from controller.cli.common import ConfigOption, JsonOption, config_path


def restore(
    file: Annotated[Path, typer.Argument(help="A file that `curbwise backup` wrote.")],
    replace: Annotated[bool, typer.Option("--replace", help="Move the data that is there aside.")] = False,
    site: Annotated[str | None, typer.Option(metavar="NAME", help="Only this site, and not the accounts.")] = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Put a backup in place. Stop the service first."""
    from controller.cli.output import print_json, say
    from controller.config import load_config
    from controller.service import backups

    folder = load_config(config_path(config)).data_folder
    made_at, files, aside = backups.restore(file, folder, site, replace)
    made = datetime.fromtimestamp(made_at, UTC)
    if as_json:
        print_json({"made_at": made.isoformat(), "files": files, "replaced": aside and str(aside)})
        return
    say(f"Restored {len(files)} files to {folder}, as of {made:%Y-%m-%d %H:%M} UTC.")
    if aside:
        say(f"What was there before is in {aside}.")
    say("Modes, overrides and accounts are as they were then." if site is None else "Its orders are as they were then.")


def register(app: typer.Typer) -> None:
    app.command()(restore)
