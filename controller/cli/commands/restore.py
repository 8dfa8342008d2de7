"""`curbwise restore`."""

import time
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
    from controller.cli.output import print_json, say, warn
    from controller.config import load_config
    from controller.service import backups, modes
    from controller.site import all_sites

    settings = load_config(config_path(config))
    made_at, files, aside = backups.restore(file, settings.data_folder, site, replace)
    made = datetime.fromtimestamp(made_at, UTC)
    if as_json:
        print_json({"made_at": made.isoformat(), "files": files, "replaced": aside and str(aside)})
    else:
        say(f"Restored {len(files)} files to {settings.data_folder}, as of {made:%Y-%m-%d %H:%M} UTC.")
        if aside:
            say(f"What was there before is in {aside}.")
        say(f"{'Its mode and overrides' if site else 'Modes, overrides and accounts'} are as they were then.")
    for here in all_sites(settings):
        if site in (None, here.name) and here.journal_path.exists():
            for override in modes.overrides_to_come(here, int(time.time())):
                warn(f"{here.name}: {override} comes back too. If it was cancelled since, cancel it again.")


def register(app: typer.Typer) -> None:
    app.command()(restore)
