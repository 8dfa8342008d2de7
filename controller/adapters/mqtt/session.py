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
from controller.storage.mqtt_session import SESSION_NAME, load_session, place_of
from estimators.domain.local_time import UTC, iso
from estimators.domain.vocabulary import HOUR, MINUTE, Instant

log = logging.getLogger(__name__)

NOTE_SECONDS = MINUTE
"""After a crash, a gap's start is known to within this."""
GAP_ALARM_SECONDS = HOUR
SUBJECT, LEFT_SUBJECT = "session", "queue"
IF_IT_REPLACES = "If it replaces the original, stop the service and run `curbwise held take-queue`."
WHOSE_QUEUE = (
    "This data folder is a copy, or came from another disk, so it leaves the broker's queue to the original. "
    f"{IF_IT_REPLACES} If not, run `curbwise held leave-queue`."
)


class SessionKeeper:
    """Safe to use from any thread."""

    def __init__(
        self, data_folder: Path, client_id: str | None, runners: Mapping[str, SiteRunner], alarms: Alarms
    ) -> None:
        self._path, self._alarms, self._runners = data_folder / SESSION_NAME, alarms, runners
        self._lock = threading.Lock()
        self._session = load_session(data_folder)
        self._is_configured = client_id is not None
        is_copy = self._session.is_from_elsewhere(data_folder)
        self.has_originals_id = is_copy and self._session.begun and client_id == self._session.client_id
        """Whether it is a copy that the configuration would have take its original's queue."""
        if is_copy and not client_id:
            self.give_way()
        elif not self.has_originals_id:
            changed = {"client_id": client_id, "left_client_id": None} if client_id else {}
            self._note(place=place_of(data_folder), **changed)

    @property
    def client_id(self) -> str:
        return self._session.client_id

    @property
    def filters(self) -> tuple[str, ...]:
        return self._session.filters

    @property
    def runners(self) -> Mapping[str, SiteRunner]:
        return self._runners

    @property
    def oldest_marker(self) -> bytes | None:
        return None if self._session.oldest_marker is None else self._session.oldest_marker.encode()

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
        self._note(**dict(self._session.begun_anew(self._path.parent)))

    def begin(self, broker_has_it: bool, filters: Sequence[str]) -> None:
        now, last = int(time.time()), self._session
        if last.begun and not broker_has_it:
            cause = "The broker lost the MQTT session, which leaves a gap"
            self._report_gap(AlarmKind.BROKER_SESSION_LOST, cause, last.connected_until, now)
        self._note(begun=True, connected_until=now, filters=tuple(filters), oldest_marker=None)

    def note_filters(self, filters: Sequence[str]) -> None:
        self._note(filters=tuple(filters))

    def note_markers(self, queued: bool) -> None:
        self._note(queues_markers=queued)

    def note_oldest_marker(self, marker: bytes) -> None:
        self._note(oldest_marker=marker.decode())

    def report_hole(self, site: str, start: Instant, end: Instant) -> None:
        cause = "The broker may have dropped its oldest messages, unless all detectors were silent. Its queue had a gap"
        self._report_gap(AlarmKind.BROKER_QUEUE_GAP, cause, start, end, site)

    def report_overflow(self, start: Instant | None, end: Instant) -> None:
        cause = "The broker's queue was full, and it was dropping messages. Look for a gap"
        self._report_gap(AlarmKind.BROKER_QUEUE_FULL, cause, start, end)

    def tick(self, connected: bool) -> None:
        if connected and abs(time.time() - (self._session.connected_until or 0)) > NOTE_SECONDS:
            self.note_connected()
        for alarm in self._alarms.active():
            if alarm.key[1:] == (Part.BROKER, SUBJECT) and time.time() > alarm.start + GAP_ALARM_SECONDS:
                self._alarms.clear(*alarm.key)
        if self._session.left_client_id:
            self._alarms.raise_(None, AlarmKind.BROKER_QUEUE_LEFT, WHOSE_QUEUE, LEFT_SUBJECT)
        else:
            self._alarms.clear(None, Part.BROKER, LEFT_SUBJECT)

    def note_connected(self) -> None:
        self._note(connected_until=int(time.time()))

    def _report_gap(
        self, kind: AlarmKind, cause: str, start: Instant | None, end: Instant, site: str | None = None
    ) -> None:
        def gap(zone: ZoneInfo) -> str:
            since = iso(start, zone) if start else "the service's last run"
            return f"{cause} in readings from {since} to {iso(end, zone)}."

        for runner in [self._runners[site]] if site else self._runners.values():
            runner.record(Action("curbwise", "gap", gap(runner.site.zone)))
        # A second gap is told afresh, even if the first was acknowledged.
        self._alarms.clear(site, Part.BROKER, SUBJECT)
        self._alarms.raise_(site, kind, gap(self._runners[site].site.zone if site else UTC), SUBJECT)

    def _note(self, **changes: object) -> None:
        with self._lock:
            self._session = self._session.model_copy(update=changes)
            try:
                self._session.save(self._path)
            except OSError as error:  # a full disk has its own alarm, and must not cost the connection
                log.debug("%s was not saved: %s", self._path, error)
