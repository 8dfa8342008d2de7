"""What is wrong right now. Each part raises and clears its own alarms; people acknowledge them."""

import logging
import threading
import time
from dataclasses import dataclass, replace

from estimators.vocabulary import Instant

log = logging.getLogger(__name__)

NAMES = (
    "broker_unreachable",
    "influx_unreachable",
    "journal_failing",
    "disk_low",
    "clock_jumped",
    "model_damaged",
    "refit_failed",
    "decision_failed",
    "detector_silent",
    "detector_frozen",
    "detector_zeros",
    "detector_impossible",
    "detector_clock",
    "sign_unreachable",
    "sign_local",
    "sign_outranked",
    "sign_refused",
    "sign_unfit",
    "sign_errors",
    "feed_unread",
)
"""Each has a row in docs/runbook.md."""


@dataclass(frozen=True)
class Alarm:
    site: str | None
    """None where it concerns the whole service."""
    part: str
    """detector, broker, influx, sign, model, journal or clock."""
    subject: str
    """Which one of that part: a roadway or a sign's name, or empty."""
    name: str
    """The kind of trouble, as the runbook lists it."""
    detail: str
    since: Instant
    acknowledged_by: str | None = None


class Alarms:
    """At most one alarm for each site, part and subject. Safe to use from any thread."""

    def __init__(self) -> None:
        self._active: dict[tuple[str | None, str, str], Alarm] = {}
        self._lock = threading.Lock()

    def raise_(self, site: str | None, part: str, name: str, detail: str, subject: str = "") -> None:
        with self._lock:
            old = self._active.get((site, part, subject))
            if old and old.name == name:
                self._active[site, part, subject] = replace(old, detail=detail)
                return
            self._active[site, part, subject] = Alarm(site, part, subject, name, detail, int(time.time()))
        log.warning("%s: %s", name, detail, extra={"site": site, "alarm": name})

    def clear(self, site: str | None, part: str, subject: str = "") -> None:
        with self._lock:
            old = self._active.pop((site, part, subject), None)
        if old:
            log.info("%s has cleared%s", old.name, subject and f" ({subject})", extra={"site": site, "alarm": old.name})

    def acknowledge(self, site: str | None, part: str, subject: str, operator: str) -> Alarm | None:
        """None if it has cleared meanwhile."""
        with self._lock:
            if alarm := self._active.get((site, part, subject)):
                alarm = self._active[site, part, subject] = replace(alarm, acknowledged_by=operator)
            return alarm

    def active(self, site: str | None = None) -> list[Alarm]:
        """All of them, or those that bear on one site."""
        with self._lock:
            return [alarm for alarm in self._active.values() if site is None or alarm.site in (site, None)]
