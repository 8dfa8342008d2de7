"""Raises and clears the alarms of one site's feeds and lanes, and deletes its old samples."""

import time
from collections.abc import Iterator

from controller.config.feeds import FeedSettings
from controller.config.site import SiteSettings
from controller.core.alarms import AlarmKind, Part
from controller.core.guards import steps_of_silence
from controller.service.alarms import Alarms, Trouble
from controller.service.feeds import plain_topic
from controller.service.feeds.status import feed_statuses
from controller.service.runner import SiteRunner
from controller.storage.journal import feed_steps, step_readings
from controller.storage.journal.database import Journal
from estimators.domain.closures import empties, first, is_cut
from estimators.domain.local_time import clock_time
from estimators.domain.vocabulary import DAY, HOUR, INTERVAL, ROADWAYS, Instant, Roadway

IDLE_SECONDS = 10
"""How often to look while no message comes."""
_ESTIMATED = "vehicles are estimated if they are few; otherwise the roadway has no readings."
_CLOSE_IT = "If it is closed, say so with `curbwise feeds close-lane`."
LANE_ADVICE = {
    AlarmKind.LANE_SILENT: f"Its {_ESTIMATED} {_CLOSE_IT}",
    AlarmKind.LANE_EMPTY: f"Unless the other lanes show that it is shut, its {_ESTIMATED} {_CLOSE_IT}",
    AlarmKind.LANE_FROZEN: f"Its {_ESTIMATED}",
    AlarmKind.LANE_ADDED: "Its vehicles now count towards the roadway's.",
}
_CAUSED_BY_A_CLOSURE = (AlarmKind.FEED_SILENT, AlarmKind.FEED_INCOMPLETE, AlarmKind.LANE_SILENT, AlarmKind.LANE_EMPTY)


def troubles(journal: Journal, settings: SiteSettings, now: Instant) -> Iterator[tuple[Roadway, Trouble]]:
    for status in feed_statuses(journal, settings, now):
        roadway = status.feed.roadway
        if status.trouble:
            detail = f"{roadway.label} feed {status.feed.name}. {status.detail}."
            yield roadway, Trouble(status.trouble, f"{roadway} {status.feed.name}", detail)
        for lane in status.lanes:
            if lane.trouble:
                detail = f"{roadway.label}, {lane.name}. {lane.detail}. {LANE_ADVICE[lane.trouble]}"
                yield roadway, Trouble(lane.trouble, f"{roadway} {lane.name}", detail)
    yield from ((Roadway(trouble.subject), trouble) for trouble in roadway_troubles(journal, settings))


def polling_subject(feed: FeedSettings) -> str:
    """The subject of the one alarm that a feed's poller raises and clears for itself."""
    return f"{feed.roadway} {feed.name} in InfluxDB"


def roadway_troubles(journal: Journal, settings: SiteSettings) -> Iterator[Trouble]:
    """Those of a whole roadway, which is their subject."""
    for roadway in ROADWAYS:
        if settings.feeds_of(roadway):
            if gap := feed_steps.latest_gap(journal, roadway, steps_of_silence(journal.step)):
                detail = f"{roadway.label} has no reading from {clock_time(gap[0], journal.zone)}: {gap[1]}."
                yield Trouble(AlarmKind.FEED_INCOMPLETE, roadway.value, detail)
        elif finding := plain_topic.recall(journal, roadway).finding:
            detail = (
                f"The messages on readings/{roadway} {finding}, so none is a whole reading and all are set aside. "
                "Add a feed for that topic; `curbwise feeds listen` suggests one."
            )
            yield Trouble(AlarmKind.FEED_NEEDED, roadway.value, detail)


class FeedWatch:
    def __init__(self, runner: SiteRunner, alarms: Alarms) -> None:
        self._runner, self._alarms, self._name = runner, alarms, runner.site.name
        self._looked_at, self._changes, self._tidied_at = 0.0, -1, 0

    def report(self) -> None:
        """On the site's own thread."""
        runner = self._runner
        with runner.borrow_journal() as journal:
            if journal.sql.total_changes == self._changes and time.monotonic() - self._looked_at < IDLE_SECONDS:
                return
            # Until its first reading the readings' clock shows the wall's time, by which every sample would be old.
            now = runner.now if runner.clock.is_real or step_readings.period(journal) else 0
            if abs(now - self._tidied_at) >= HOUR:
                with journal.transaction():
                    runner.intake.feeds.forget_old(now)
                    step_readings.forget_before(journal, now - runner.site.settings.keep_steps_days * DAY)
                self._tidied_at = now
            self._looked_at, self._changes = time.monotonic(), journal.sql.total_changes
            found = list(troubles(journal, runner.site.settings, now))
        unexpected = [trouble for roadway, trouble in found if not self._is_expected(trouble.kind, roadway)]
        polled = [polling_subject(feed) for feed in runner.site.settings.feeds if feed.measurement]
        self._alarms.match(self._name, (Part.FEED, Part.LANE), unexpected, spared=polled)

    def _is_expected(self, kind: AlarmKind, roadway: Roadway) -> bool:
        """Staff have said that its detector is out of service, or that it or some of its lanes are closed."""
        now = self._runner.now
        events = self._runner.calendar.events.known_at(now)
        return bool(
            roadway in self._runner.orders.out_of_service
            or (kind in _CAUSED_BY_A_CLOSURE and first(events, empties, roadway, now - INTERVAL, now + 1))
            or (kind is AlarmKind.LANE_EMPTY and first(events, is_cut, roadway, now - INTERVAL, now + 1))
        )
