"""mqtt_session.json: what a data folder knows of its session on the broker."""

import logging
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Literal, Self

from controller.storage.spool import SPOOL_NAME
from estimators.domain.vocabulary import Instant
from estimators.errors import InputError
from estimators.support.saved import Saved

log = logging.getLogger(__name__)

SESSION_NAME = "mqtt_session.json"
PLACE_NAME = ".place"
"""An empty folder, whose inode number a move on one disk keeps and a copy does not. A restore leaves it alone."""
FIRST_RELEASE_CLIENT_ID = "curbwise"


class Session(Saved):
    UPGRADES = (lambda session: session | {"queues_markers": False}, lambda session: session | {"place": None})
    format: Literal[3] = 3
    client_id: str
    begun: bool = False
    """Whether the broker should be holding messages for this folder."""
    connected_until: Instant | None = None
    filters: tuple[str, ...] = ()
    queues_markers: bool = False
    """Whether it has the probe topic with QoS 1, by which a full queue is found."""
    oldest_marker: str | None = None
    """What an orderly stop put at the head of the queue."""
    place: int | None = None
    """That of the data folder whose session it is."""
    left_client_id: str | None = None
    """The session that a copy left to its original, until a person says whether this folder should have it."""

    def is_from_elsewhere(self, data_folder: Path) -> bool:
        return self.place is not None and self.place != place_of(data_folder)

    def begun_anew(self, data_folder: Path) -> Self:
        left = self.client_id if self.begun else self.left_client_id
        return type(self)(client_id=new_client_id(), place=place_of(data_folder), left_client_id=left)


def place_of(data_folder: Path) -> int | None:
    with suppress(OSError):  # it is there already, or the disk is full, which must not stop the service
        (data_folder / PLACE_NAME).mkdir()
    return (data_folder / PLACE_NAME).stat().st_ino if (data_folder / PLACE_NAME).exists() else None


def new_client_id() -> str:
    """23 letters and digits, which is as much as every broker must take."""
    return f"curbwise{secrets.token_hex(8)[:15]}"


def load_session(data_folder: Path) -> Session:
    """Call it before the spool is opened: one that is there already shows that a service has run here."""
    if (data_folder / SESSION_NAME).exists():
        try:
            return Session.load(data_folder / SESSION_NAME)
        except InputError as error:  # no reason to leave the signs without a service
            log.warning("%s A new MQTT session begins.", error)
            return Session(client_id=new_client_id(), begun=True)
    if (data_folder / SPOOL_NAME).exists():
        return Session(client_id=FIRST_RELEASE_CLIENT_ID, begun=True)
    return Session(client_id=new_client_id())


def note_restore(data_folder: Path) -> bool:
    """Gives whether the restored session is another folder's."""
    if not (data_folder / SESSION_NAME).exists():
        return False
    # The service may have taken its marker since the backup.
    session = load_session(data_folder).model_copy(update={"oldest_marker": None})
    session.save(data_folder / SESSION_NAME)
    return session.begun and session.is_from_elsewhere(data_folder)
