"""What is wrong right now. Each part raises and clears its own alarms; people acknowledge them.

Raising one never waits for a disk, since the disk may be the trouble. Each change is queued for the journals that
it bears on, and a site's own thread stores it.
"""

import logging
import threading
import time
from collections import deque
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from controller.core.alarms import Alarm, AlarmKey, AlarmKind, Part

log = logging.getLogger(__name__)


class Trouble(NamedTuple):
    """What a check has found, for which an alarm should be active."""

    kind: AlarmKind
    subject: str
    detail: str


class Alarms:
    """Safe to use from any thread."""

    def __init__(self) -> None:
        self._active: dict[AlarmKey, Alarm] = {}
        self._unstored: dict[str, deque[Alarm]] = {}
        self._lock = threading.Lock()

    def resume(self, site: str, stored: Iterable[Alarm]) -> deque[Alarm]:
        """Takes up the alarms that a site's journal has open. Gives the queue of changes that it must store."""
        with self._lock:
            changes = self._unstored[site] = deque[Alarm]()
            for alarm in stored:
                known = self._active.setdefault(alarm.key, alarm)
                if known.kind is not alarm.kind:
                    changes.append(replace(alarm, end=int(time.time())))
            changes.extend(alarm for alarm in self._active.values() if alarm.site in (site, None))
            return changes

    def raise_(self, site: str | None, kind: AlarmKind, detail: str, subject: str = "") -> None:
        with self._lock:
            old = self._active.get((site, kind.part, subject))
            if old and old.kind is kind:
                # A detail can change each second, so only the first and the last are stored.
                self._active[old.key] = replace(old, detail=detail)
                return
            if old:
                self._end(old)
            self._set(Alarm(site, kind, subject, detail, int(time.time())))
        log.warning("%s: %s", kind, detail, extra={"site": site, "alarm": kind.value})

    def clear(self, site: str | None, part: Part, subject: str = "") -> None:
        with self._lock:
            if old := self._active.get((site, part, subject)):
                self._end(old)
        if old:
            which = f" ({subject})" if subject else ""
            log.info("%s has cleared%s", old.kind, which, extra={"site": site, "alarm": old.kind.value})

    def match(
        self, site: str, parts: Collection[Part], troubles: Sequence[Trouble], spared: Collection[str] = ()
    ) -> None:
        """Raises an alarm for each trouble, and clears the site's others in these parts, but for `spared` subjects."""
        for trouble in troubles:
            self.raise_(site, trouble.kind, trouble.detail, trouble.subject)
        found = {(site, trouble.kind.part, trouble.subject) for trouble in troubles}
        for alarm in self.active(site):
            if alarm.kind.part in parts and alarm.key not in found and alarm.subject not in spared:
                self.clear(*alarm.key)

    def acknowledge(self, site: str | None, part: Part, subject: str, operator: str) -> Alarm | None:
        """Gives the alarm, or None if it has cleared meanwhile. A second acknowledgement changes nothing."""
        with self._lock:
            alarm = self._active.get((site, part, subject))
            if alarm and not alarm.acknowledged_by:
                self._set(alarm := replace(alarm, acknowledged_by=operator, acknowledged_at=int(time.time())))
            return alarm

    def find(self, site: str | None, part: Part, subject: str = "") -> Alarm | None:
        return self._active.get((site, part, subject))

    def active(self, site: str | None = None) -> list[Alarm]:
        """All of them, or those that bear on one site."""
        with self._lock:
            return [alarm for alarm in self._active.values() if site is None or alarm.site in (site, None)]

    def _set(self, alarm: Alarm) -> None:
        self._active[alarm.key] = alarm
        self._queue(alarm)

    def _end(self, alarm: Alarm) -> None:
        del self._active[alarm.key]
        self._queue(replace(alarm, end=int(time.time())))

    def _queue(self, change: Alarm) -> None:
        for site, changes in self._unstored.items():
            if change.site in (site, None):
                changes.append(change)
