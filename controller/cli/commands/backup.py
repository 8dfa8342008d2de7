"""`curbwise backup`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from controller.cli.common import ConfigOption, JsonOption, config_path
from estimators.errors import CurbwiseError


def backup(
    file: Annotated[Path, typer.Argument(help="The ZIP file to write, or a folder for one named by the time.")],
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Copy every site's data, and the accounts, into one file.

    The service may be running. The configuration is not included.
    """
    from controller.cli.output import print_json, say
    from controller.config import load_config
    from controller.service.backups import back_up

    folder = load_config(config_path(config)).data_folder
    archive = file / time.strftime("curbwise-%Y%m%dT%H%M%SZ.zip", time.gmtime()) if file.is_dir() else file
    manifest = back_up(folder, archive)
    if as_json:
        print_json({"backup": str(archive), "files": manifest.files, "damaged": manifest.damaged})
    else:
        say(f"Wrote {archive}: {len(manifest.files)} files, {archive.stat().st_size / 2**20:.1f} MB.")
    if manifest.damaged:
        raise CurbwiseError(f"Left out as damaged: {', '.join(manifest.damaged)}. Keep your earlier backups.")


def register(app: typer.Typer) -> None:
    app.command()(backup)
