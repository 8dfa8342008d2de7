"""Sends each destination its news, from a thread of its own, so that a dead server holds up nothing else."""

import logging
import threading
import time
from collections import Counter, deque
from collections.abc import Mapping, Sequence

from controller.adapters.notify.destinations import Destination, NotDelivered, destinations
from controller.adapters.notify.notices import Notice, notification
from controller.adapters.notify.sources import FailingJournals, JournalSource
from controller.config.loading import Config
from controller.config.notify import Topic
from controller.core.alarms import AlarmKind, Part
from controller.service.alarms import Alarms
from controller.service.runner import SiteRunner
from estimators.domain.vocabulary import MINUTE
from estimators.support.words import listed

log = logging.getLogger(__name__)

POLL_SECONDS = 0.5
LONGEST_RETRY_SECONDS = 30
FAILURES_BEFORE_ALARM = 3
"""About three seconds of trying, which a mail server's restart can take."""

MOST_AT_ONCE = 3
"""More notices than this in one poll go as one message."""
FLOOD_MESSAGES, FLOOD_SECONDS = 6, 5 * MINUTE
"""This many messages in this time are a flood. While it lasts, notices are collected and sent together."""
FLOOD_PAUSE_SECONDS = 3
"""Between a flood's messages, so that anything new still goes within five seconds."""
REPEATS = 2
"""A notice that has gone this often in a flood is an alarm that flaps. Alone, it goes once a minute."""


class FloodControl:
    def __init__(self) -> None:
        self._sent: deque[tuple[float, Sequence[Notice]]] = deque()

    def batches(self, notices: list[Notice], now: float) -> list[list[Notice]]:
        """The notices of each message that may go now: all of them, or none."""
        while self._sent and self._sent[0][0] <= now - FLOOD_SECONDS:
            self._sent.popleft()
        if len(self._sent) < FLOOD_MESSAGES:
            return [[notice] for notice in notices] if len(notices) <= MOST_AT_ONCE else [notices]
        times_sent = Counter(notice.title for _, batch in self._sent for notice in batch)
        is_new = any(notice.awaits_approval or times_sent[notice.title] < REPEATS for notice in notices)
        return [notices] if now - self._sent[-1][0] >= (FLOOD_PAUSE_SECONDS if is_new else MINUTE) else []

    def note(self, batch: Sequence[Notice], now: float) -> None:
        self._sent.append((now, batch))


class Notifier:
    """For one destination."""

    def __init__(
        self, destination: Destination, config: Config, runners: Mapping[str, SiteRunner], alarms: Alarms
    ) -> None:
        self.destination, self._config, self._alarms = destination, config, alarms
        names = list(destination.recipient.sites or config.sites)
        whole_service = listed(names) if len(names) <= 3 else "all sites"
        followed = [runner for name, runner in runners.items() if name in names]
        self._journals = [
            JournalSource(runner, destination, whole_service if runner is followed[0] else None) for runner in followed
        ]
        self._failing = FailingJournals(alarms, config.sites, destination.recipient.delay_seconds)
        self._flood = FloodControl()
        self._tried = {id_ for journal in self._journals for id_ in journal.tried}
        """A server that fails may have taken the message first, so every later try says that it may be a repeat."""

    def run(self, stop: threading.Event) -> None:
        failures = 0
        while not stop.wait(min(POLL_SECONDS * 2**failures, LONGEST_RETRY_SECONDS)):
            try:
                self.send_news()
            except Exception as error:  # no fault in telling people may stop the signs
                log.debug("Notifying failed", exc_info=True)
                failures = min(failures + 1, 10)
                if failures >= FAILURES_BEFORE_ALARM:
                    cause = str(error) if isinstance(error, NotDelivered) else f"Notifying failed: {error!r}."
                    self._alarms.raise_(None, AlarmKind.NOTIFY_FAILING, cause, self.destination.name)
            else:
                failures = 0

    def send_news(self) -> None:
        news = deque(self._failing.read() + [item for journal in self._journals for item in journal.read()])
        wanted = [item.notice for item in news if item.notice and self._wants(item.notice)]
        batches = self._flood.batches(wanted, time.monotonic()) if wanted else []
        if wanted and not batches:
            return
        for batch in batches:
            self._send(batch)
            self._flood.note(batch, time.monotonic())
            # At once, so that a failure of the next message cannot have this one sent again.
            while (item := news.popleft()).notice is not batch[-1]:
                item.mark_sent()
            item.mark_sent()
            self._save()
        for item in news:
            item.mark_sent()
        self._save()
        self._alarms.clear(None, Part.NOTIFY, self.destination.name)

    def _send(self, batch: Sequence[Notice]) -> None:
        message, ids = notification(batch, self._tried, self._config), {notice.id for notice in batch}
        self._tried |= ids
        for journal in self._journals:
            journal.note_tried(ids)
        self.destination.send(message)
        self._tried -= ids

    def _wants(self, notice: Notice) -> bool:
        recipient, own_failure = self.destination.recipient, (None, Part.NOTIFY, self.destination.name)
        if notice.alarm and notice.alarm.key == own_failure:
            return False
        return recipient.follows(notice.topic, notice.site) and recipient.minds(notice.severity)

    def _save(self) -> None:
        for journal in self._journals:
            journal.save()


def make_notifiers(config: Config, runners: Mapping[str, SiteRunner], alarms: Alarms) -> list[Notifier]:
    """Call it before the sites start, since a new destination is told only of what happens from now on."""
    chosen = [each for each in destinations(config) if each.recipient.topics != {Topic.REPORTS}]
    for alarm in alarms.active():
        if alarm.kind is AlarmKind.NOTIFY_FAILING and alarm.subject not in [each.name for each in chosen]:
            alarms.clear(*alarm.key)
    return [Notifier(each, config, runners, alarms) for each in chosen]
