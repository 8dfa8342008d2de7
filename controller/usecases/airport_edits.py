"""Prices and times that were edited in an airport's file, and that the forecast does not follow."""

from pathlib import Path
from typing import NamedTuple

from controller.storage.installed_airport import installed_copy
from controller.storage.site import Site
from estimators.access.airport import AIRPORT_FILE_NAME, DEFAULT_AIRPORT_PATH, Airport
from estimators.access.assumptions import Changes
from estimators.access.shifts import weighed_edits


class UnheededEdits(NamedTuple):
    path: Path
    airport: Airport
    """As installed."""
    not_installed: Changes
    cancelled: Changes
    """Installed, but calibrated away, and nobody has said that they only correct a mistake."""


def unheeded_edits(site: Site, config_folder: Path) -> UnheededEdits | None:
    """The file is the one that was last installed, or else the one beside the configuration.

    Raises InputError if it, or the installed copy, cannot be read.
    """
    copy = installed_copy(site)
    path = Path(copy.source) if copy and copy.source else config_folder / AIRPORT_FILE_NAME
    if not (copy or path.exists()):
        return None
    installed = copy.airport if copy else Airport.load(DEFAULT_AIRPORT_PATH)
    return UnheededEdits(
        path,
        installed,
        weighed_edits(installed, Airport.load(path)) if path.exists() else {},
        weighed_edits(copy.before_edits, installed) if copy and copy.before_edits else {},
    )
