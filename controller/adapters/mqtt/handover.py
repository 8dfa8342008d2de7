"""A person's word on whether a data folder that was copied, or came from another disk, replaces its original."""

import paho.mqtt.client as mqtt
from paho.mqtt.enums import CallbackAPIVersion

from controller.adapters.mqtt import client_id_check
from controller.adapters.mqtt.client import BlockingConnection
from controller.config.loading import Config
from controller.config.mqtt import MqttSettings
from controller.storage.lock import exclusive_use
from controller.storage.mqtt_session import SESSION_NAME, load_session, place_of
from estimators.errors import CurbwiseError, InputError


def take_queue(config: Config) -> bool:
    """Gives whether there was one to take."""
    folder = config.data_folder
    with exclusive_use(folder):
        session, changes = load_session(folder), {}
        if not session.is_from_elsewhere(folder):
            if not session.left_client_id:
                return False
            _end_interim_session(config.mqtt, session.client_id, session.left_client_id)
            changes = {"client_id": session.left_client_id, "left_client_id": None, "oldest_marker": None}
        session.model_copy(update={**changes, "place": place_of(folder)}).save(folder / SESSION_NAME)
    return True


def leave_queue(config: Config) -> bool:
    """Gives whether there was one to leave."""
    folder = config.data_folder
    with exclusive_use(folder):
        session = load_session(folder)
        if session.is_from_elsewhere(folder):
            if config.mqtt.client_id == session.client_id:
                raise InputError("mqtt.client_id names the original's queue. Give this copy another, or remove it.")
            session = session.begun_anew(folder)
        elif not session.left_client_id:
            return False
        session.model_copy(update={"left_client_id": None}).save(folder / SESSION_NAME)
    return True


def _end_interim_session(settings: MqttSettings, interim: str, wanted: str) -> None:
    """Or the broker would queue for it for ever. The wanted queue has all its messages too."""
    try:
        if client_id_check.is_in_use(settings, wanted):
            raise CurbwiseError("The original service is running, and has the queue. Stop it first.")
        with BlockingConnection(settings, mqtt.Client(CallbackAPIVersion.VERSION2, interim, clean_session=True)):
            pass
    except OSError as error:
        raise CurbwiseError(f"The broker at {settings.host}:{settings.port} cannot be reached: {error}.") from None
