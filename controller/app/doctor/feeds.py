"""Checks of a site's feeds and their lanes."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, suppress

from controller.adapters.influx.client import Influx, InfluxError
from controller.adapters.influx.feeds import named_columns, read_series
from controller.app.doctor.check import Check
from controller.config.feeds import FeedSettings
from controller.config.influx import InfluxSettings
from controller.config.loading import Config
from controller.core.alarms import AlarmKind
from controller.service.clocks import site_time
from controller.service.feed_watch import LANE_ADVICE, roadway_troubles
from controller.service.feeds.status import FeedStatus, feed_statuses
from controller.storage.site import Site
from estimators.domain.vocabulary import HOUR
from estimators.errors import InputError


def check_feeds(site: Site, config: Config) -> Iterator[Check]:
    now, troubles = int(time.time()), []
    statuses = [FeedStatus.unheard(feed) for feed in site.settings.feeds]
    if site.journal_path.exists():
        with suppress(InputError, sqlite3.Error), site.open_journal() as journal:  # the journal's own check says why
            statuses = feed_statuses(journal, site.settings, site_time(journal))
            troubles = list(roadway_troubles(journal, site.settings))
    for status in statuses:
        subject = f"{site.name} {status.feed.roadway.label}"
        if status.feed.measurement and (server := status.feed.server(config.influx)):
            yield _check_measurement(f"{subject} measurement {status.feed.name}", status.feed, server, now)
        yield from _check_feed(subject, status)
    for kind, roadway, detail in troubles:
        yield Check("failed" if kind is AlarmKind.FEED_NEEDED else "warning", f"{site.name} {roadway}", detail)


def _check_feed(subject: str, status: FeedStatus) -> Iterator[Check]:
    name, finding = f"{subject} feed {status.feed.name}", f"{status.detail}."
    remedy = f"With the service running, see what `curbwise feeds listen '{status.feed.topic}'` hears."
    if status.trouble or not status.lanes:
        malformed = status.trouble is AlarmKind.FEED_MALFORMED
        yield Check("failed" if malformed else "warning", name, finding, remedy if status.feed.topic else "")
    else:
        yield Check("ok", name, finding)
    for lane in status.lanes:
        advice = LANE_ADVICE[lane.trouble] if lane.trouble else ""
        yield Check("warning" if advice else "ok", f"{subject} {lane.name}", f"{lane.detail}.", advice)


def _check_measurement(subject: str, feed: FeedSettings, settings: InfluxSettings, now: int) -> Check:
    try:
        with closing(Influx(settings)) as server:
            series = read_series(server, feed, now - HOUR, now + HOUR)
    except InfluxError as error:
        return Check("failed", subject, str(error))
    if not series:
        return Check("warning", subject, "It has no point in the last hour.", "Check its name, database and where.")
    held = {name for each in series for name in each.columns}
    if absent := [name for name in named_columns(feed) if name not in held and (feed.seconds or name != feed.flow)]:
        return Check("failed", subject, f"It has no tag or field {absent[0]!r}, only {', '.join(sorted(held))}.")
    return Check("ok", subject, f"It has points of the last hour, in {len(series)} series.")
