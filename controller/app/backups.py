"""The whole data folder as one ZIP file, taken while the service runs, and put back while it does not."""

import os
import re
import shutil
import sqlite3
import tempfile
import time
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from controller.config.loading import Config
from controller.service.modes import overrides_to_come
from controller.storage.accounts.restoring import withdraw_access
from controller.storage.database import copy_database, damage
from controller.storage.lock import LOCK_NAME, exclusive_use
from controller.storage.mqtt_session import note_restore
from controller.storage.site import all_sites
from estimators.domain.vocabulary import Instant
from estimators.errors import InputError
from estimators.support.saved import Saved

MANIFEST = "curbwise-backup.json"
MAX_MANIFEST_BYTES = 2**20
_LEFT_OUT = re.compile(r"(-wal|-shm|-journal|\.draft|\.lock|\.format-\d+)$")
"""Files that pass, and the copies that an upgrade kept."""


class Manifest(Saved):
    format: Literal[1] = 1
    made_at: Instant
    files: tuple[str, ...]
    damaged: tuple[str, ...] = ()
    """Databases that could not be read, and are left out."""


class Restored(NamedTuple):
    made_at: Instant
    files: list[str]
    replaced_folder: Path | None
    """Where the data that was there before has gone."""
    is_from_elsewhere: bool
    """Whether the broker's queue belongs to another data folder."""
    account_cautions: list[str]


def back_up(folder: Path, archive: Path) -> Manifest:
    """Each database is copied as of one moment. The archive appears whole or not at all."""
    if archive.exists():
        raise InputError(f"{archive} already exists, and a backup never replaces another. Name a new file.")
    if archive.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{archive} is inside the data folder, and would be lost with it. Name another place.")
    if not archive.parent.is_dir():
        raise InputError(f"There is no folder {archive.parent}.")
    # What is held goes first: a message that moves to its journal meanwhile is then in both, not in neither.
    paths = sorted(_files(folder), key=lambda path: (path.parent != folder, path)) if folder.is_dir() else []
    if not paths:
        raise InputError(f"There is nothing to back up in {folder}.")
    made_at, files, damaged = int(time.time()), [], []
    with tempfile.TemporaryDirectory(prefix=".curbwise-", dir=archive.parent) as scratch:
        draft, snapshot = Path(scratch, "draft"), Path(scratch, "snapshot")
        draft.touch(mode=0o600)  # it holds the password hashes
        with draft.open("wb") as file:
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as packed:
                for path in paths:
                    name, is_database = path.relative_to(folder).as_posix(), path.suffix == ".sqlite"
                    if is_database and not _take_snapshot(path, snapshot):
                        damaged.append(name)
                        continue
                    packed.write(snapshot if is_database else path, name)
                    files.append(name)
                manifest = Manifest(made_at=made_at, files=tuple(files), damaged=tuple(damaged))
                packed.writestr(MANIFEST, manifest.model_dump_json())
            file.flush()
            os.fsync(file.fileno())
        draft.replace(archive)
    return manifest


def restore_sites(archive: Path, config: Config, site: str | None, replace: bool) -> tuple[Restored, list[str]]:
    """Also warns of each override that comes back with the data, and of each site that cannot be opened."""
    restored, cautions = restore(archive, config.data_folder, site, replace), list[str]()
    for each in all_sites(config):
        if site in (None, each.name) and each.journal_path.exists():
            try:
                cautions += [
                    f"{each.name}: {override} comes back too. If it was cancelled since, cancel it again."
                    for override in overrides_to_come(each, int(time.time()))
                ]
            except InputError as error:  # the data is in place by now, so the rest must still be told
                cautions.append(f"{each.name} is restored, but cannot be opened, so check its overrides later. {error}")
    return restored, cautions


def restore(archive: Path, folder: Path, site: str | None, replace: bool) -> Restored:
    """Everything is unpacked and checked before anything is moved, and nothing is deleted."""
    with exclusive_use(folder), tempfile.TemporaryDirectory(prefix=".restoring-", dir=folder) as scratch:
        present = [path for path in _entries(folder) if site in (None, path.name)]
        if present and not replace:
            raise InputError(f"{folder / (site or '')} already holds data. With --replace it is moved aside and kept.")
        try:
            made_at, files = _unpack(archive, Path(scratch), site)
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError) as error:
            raise InputError(f"{archive} is damaged, or is not a curbwise backup ({error}).") from None
        replaced = sorted(folder.glob(".replaced-*"), key=lambda path: path.stat().st_mtime_ns)
        cautions = withdraw_access(Path(scratch), folder, replaced) if site is None else []
        aside = None
        if present:
            aside = Path(tempfile.mkdtemp(prefix=time.strftime(".replaced-%Y%m%d-%H%M%S-"), dir=folder))
            for path in present:
                path.rename(aside / path.name)
        for path in list(Path(scratch).iterdir()):
            path.rename(folder / path.name)
        is_from_elsewhere = site is None and note_restore(folder)
        os.sync()
    return Restored(made_at, files, aside, is_from_elsewhere, cautions)


def _entries(folder: Path) -> list[Path]:
    """A leading dot marks what a restore is working on or has moved aside; no site's name has one."""
    others = (LOCK_NAME, "lost+found")
    return [path for path in folder.iterdir() if not path.name.startswith(".") and path.name not in others]


def _files(folder: Path) -> Iterator[Path]:
    for path in _entries(folder):
        if path.is_dir():
            yield from _files(path)
        elif path.is_file() and not _LEFT_OUT.search(path.name):
            yield path


def _take_snapshot(database: Path, snapshot: Path) -> bool:
    """False if the database is damaged."""
    snapshot.unlink(missing_ok=True)
    try:
        copy_database(database, snapshot)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise InputError(f"{database} cannot be copied: {error}.") from None
        return False
    return not damage(snapshot)


def _unpack(archive: Path, scratch: Path, site: str | None) -> tuple[Instant, list[str]]:
    with zipfile.ZipFile(archive) as packed:
        with packed.open(MANIFEST) as file:
            manifest = Manifest.parse(file.read(MAX_MANIFEST_BYTES), archive)
        names = [name for name in manifest.files if site is None or name.startswith(f"{site}/")]
        if not names:
            raise InputError(f"{archive} holds nothing for the site {site!r}.")
        if lost := [name for name in manifest.damaged if site and name.startswith(f"{site}/")]:
            raise InputError(f"{lost[0]} was already damaged when {archive} was made. Use an earlier backup.")
        if sum(packed.getinfo(name).file_size for name in names) > shutil.disk_usage(scratch).free:
            raise InputError(f"There is too little room in {scratch.parent} to unpack {archive}.")
        for name in names:
            if PurePosixPath(name).is_absolute() or any(part.startswith(".") for part in name.split("/")):
                raise InputError(f"{archive} names {name!r}, which is no part of a data folder.")
            path = Path(packed.extract(name, scratch))
            path.chmod(0o600)
            if path.suffix == ".sqlite" and (found := damage(path)):
                raise InputError(f"{name} in {archive} is damaged: {found}.")
    return manifest.made_at, names
