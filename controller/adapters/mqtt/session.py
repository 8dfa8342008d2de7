"""Keeps track of the session that the broker holds for this data folder, and reports a gap when messages were lost."""

import logging
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from zoneinfo import ZoneInfo

from controller.core.alarms import AlarmKind, Part
from controller.service.alarms import Alarms
from controller.service.runner import SiteRunner
from controller.storage.journal.actions import Action
from controller.storage.mqtt_session import SESSION_NAME, load_session, new_client_id
from estimators.domain.local_time import UTC, iso
from estimators.domain.vocabulary import HOUR, MINUTE, Instant

log = logging.getLogger(__name__)

NOTE_SECONDS = MINUTE
"""After a crash, a gap's start is known to within this."""
GAP_ALARM_SECONDS = HOUR
SUBJECT = "session"


class SessionKeeper:
    """Safe to use from any thread."""

    def __init__(
        self, data_folder: Path, client_id: str | None, runners: Mapping[str, SiteRunner], alarms: Alarms
    ) -> None:
        self._path, self._alarms, self._runners = data_folder / SESSION_NAME, alarms, runners
        self._lock = threading.Lock()
        self._session = load_session(data_folder)
        self._is_configured = client_id is not None
        self._note(client_id=client_id or self._session.client_id)

    @property
    def client_id(self) -> str:
        return self._session.client_id

    @property
    def filters(self) -> tuple[str, ...]:
        return self._session.filters

    @property
    def sites(self) -> list[str]:
        return list(self._runners)

    @property
    def connected_until(self) -> Instant | None:
        return self._session.connected_until

    @property
    def queues_markers(self) -> bool:
        return self._session.queues_markers

    @property
    def could_be_shared(self) -> bool:
        """Only an id that was made here and never used is sure to be no other service's."""
        return self._is_configured or self._session.begun

    def give_way(self) -> None:
        log.warning("Another service has this data folder's MQTT session, as a copy would. This one begins its own")
        self._note(client_id=new_client_id())

    def begin(self, broker_has_it: bool, filters: Sequence[str]) -> None:
        now, last = int(time.time()), self._session
        if last.begun and not broker_has_it:
            cause = "The broker lost the MQTT session, which leaves a gap"
            self._report_gap(AlarmKind.BROKER_SESSION_LOST, cause, last.connected_until, now)
        self._note(begun=True, connected_until=now, filters=tuple(filters))

    def note_filters(self, filters: Sequence[str]) -> None:
        self._note(filters=tuple(filters))

    def note_markers(self, queued: bool) -> None:
        self._note(queues_markers=queued)

    def report_overflow(self, start: Instant | None, end: Instant) -> None:
        cause = "The broker's queue was full, and it was dropping messages. Look for a gap"
        self._report_gap(AlarmKind.BROKER_QUEUE_FULL, cause, start, end)

    def tick(self, connected: bool) -> None:
        if connected and abs(time.time() - (self._session.connected_until or 0)) > NOTE_SECONDS:
            self.note_connected()
        alarm = self._alarms.find(None, Part.BROKER, SUBJECT)
        if alarm and time.time() > alarm.start + GAP_ALARM_SECONDS:
            self._alarms.clear(*alarm.key)

    def note_connected(self) -> None:
        self._note(connected_until=int(time.time()))

    def _report_gap(self, kind: AlarmKind, cause: str, start: Instant | None, end: Instant) -> None:
        def gap(zone: ZoneInfo) -> str:
            since = iso(start, zone) if start else "the service's last run"
            return f"{cause} in readings from {since} to {iso(end, zone)}."

        for runner in self._runners.values():
            runner.record(Action("curbwise", "gap", gap(runner.site.zone)))
        # A second gap is told afresh, even if the first was acknowledged.
        self._alarms.clear(None, Part.BROKER, SUBJECT)
        self._alarms.raise_(None, kind, gap(UTC), SUBJECT)

    def _note(self, **changes: object) -> None:
        with self._lock:
            self._session = self._session.model_copy(update=changes)
            try:
                self._session.save(self._path)
            except OSError as error:  # a full disk has its own alarm, and must not cost the connection
                log.debug("%s was not saved: %s", self._path, error)
