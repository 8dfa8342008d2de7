"""Sends each site's report for the month that has just ended, once to each destination that takes reports.

It goes at 00:15 on the first, or as soon after as the service runs. A new recipient gets the last month's at once.
"""

import logging
import threading
import time
from collections.abc import Mapping
from functools import cache

from controller.adapters.notify.destinations import (
    Attachment,
    Destination,
    NotDelivered,
    Notification,
    console_link,
    report_destinations,
)
from controller.adapters.notify.notices import id_words, notice_id
from controller.config.loading import Config
from controller.core.alarms import AlarmKind, Part
from controller.service.alarms import Alarms
from controller.service.child_process import LOWEST_PRIORITY, Cancelled, run_in_child
from controller.service.runner import SiteRunner
from controller.storage.journal import decisions
from controller.storage.site import Site
from estimators.domain.months import Month
from estimators.domain.vocabulary import HOUR, INTERVAL, MINUTE
from estimators.errors import CurbwiseError

log = logging.getLogger(__name__)

MESSAGE = "controller.reports.service:as_message"
CHECK_SECONDS = 5
RETRY_SECONDS = 15 * MINUTE
TIME_LIMIT_SECONDS = HOUR


class MonthlyReports:
    def __init__(self, config: Config, runners: Mapping[str, SiteRunner], alarms: Alarms) -> None:
        self._config, self._runners, self._alarms = config, runners, alarms
        self._destinations = {name: found for name in runners if (found := report_destinations(config, name))}
        self._done: dict[str, Month] = {}
        self._next_try: dict[str, float] = {}

    def run(self, stop: threading.Event) -> None:
        while not stop.wait(CHECK_SECONDS):
            for name in self._destinations:
                runner, subject = self._runners[name], f"monthly report on {name}"
                # The month's last readings are in by then.
                month = Month.of(runner.now - INTERVAL, runner.site.zone).previous
                if self._done.get(name) == month or time.monotonic() < self._next_try.get(name, 0):
                    continue
                try:
                    self._send(runner.site, month, stop)
                except Cancelled:
                    return
                except Exception as error:  # no fault in a report may stop the signs
                    self._next_try[name] = time.monotonic() + RETRY_SECONDS
                    cause = str(error) if isinstance(error, CurbwiseError) else repr(error)
                    detail = f"The report for {month.label} has not gone to everyone, and will be tried again. {cause}"
                    self._alarms.raise_(None, AlarmKind.NOTIFY_FAILING, detail, subject)
                else:
                    self._done[name] = month
                    self._alarms.clear(None, Part.NOTIFY, subject)

    def _send(self, site: Site, month: Month, stop: threading.Event) -> None:
        """One destination's failure keeps it from no other."""
        report, failure = cache(lambda: self._notification(site, month, stop)), None
        for destination in self._awaiting(site, month):
            message = report()
            with site.open_journal() as journal, journal.transaction():
                may_repeat = journal.recall(f"report tried {destination.key}") == str(month)
                journal.remember(f"report tried {destination.key}", str(month))
            summary, _, link = message.body.rpartition("\n")
            mark = id_words(notice_id(site.name, month), may_repeat)
            try:
                destination.send(message._replace(body=f"{summary}\n{mark}.\n{link}"))
            except NotDelivered as error:
                failure = error
                continue
            log.info("Sent the report for %s to %s", month.label, destination.name, extra={"site": site.name})
            with site.open_journal() as journal, journal.transaction():
                journal.remember(f"reported {destination.key}", str(month))
        if failure:
            raise failure

    def _awaiting(self, site: Site, month: Month) -> list[Destination]:
        """Nobody awaits a month from before the site was in service."""
        with site.open_journal() as journal:
            in_service = decisions.period(journal)
            if not in_service or in_service[0] >= month.period(site.zone)[1]:
                return []
            return [
                d for d in self._destinations[site.name] if (journal.recall(f"reported {d.key}") or "") < str(month)
            ]

    def _notification(self, site: Site, month: Month, stop: threading.Event) -> Notification:
        summary, page = run_in_child(
            MESSAGE,
            site,
            *month.period(site.zone),
            limit_seconds=TIME_LIMIT_SECONDS,
            cancelled=stop.is_set,
            niceness=LOWEST_PRIORITY,
        )
        link = console_link(self._config, f"/sites/{site.name}/report?from={month}-01T00:00&to={month.next}-01T00:00")
        attachment = Attachment(f"{site.name}-{month}.html", page)
        return Notification(f"{site.name}: report for {month.label}", f"{summary}\n\n{link}", attachment=attachment)
