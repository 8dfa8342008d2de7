"""Chooses what `curbwise import influx` loads: a named measurement, the site's feeds, or curbwise's own readings."""

from collections.abc import Sequence
from dataclasses import dataclass

from controller.adapters.influx.feed_history import import_feed_history
from controller.adapters.influx.history import import_history
from controller.config.feeds import FeedSettings
from controller.config.influx import InfluxSettings
from controller.storage.site import Site
from controller.usecases.importing import ImportSummary
from controller.usecases.progress import Progress
from estimators.domain.vocabulary import Instant
from estimators.errors import InputError


@dataclass(frozen=True)
class InfluxImport:
    period: tuple[Instant, Instant]
    measurement: FeedSettings | None
    own: bool
    closed_lanes: Sequence[str]
    as_is: bool


def import_influx(site: Site, server: InfluxSettings | None, asked: InfluxImport, progress: Progress) -> ImportSummary:
    if asked.own and asked.measurement:
        raise InputError("Give --own or --measurement, not both.")
    if feeds := [asked.measurement] if asked.measurement else [] if asked.own else _feeds_with_history(site):
        return import_feed_history(site, feeds, server, asked.period, asked.closed_lanes, asked.as_is, progress)
    if asked.closed_lanes:
        raise InputError("--closed-lane goes with a feed or --measurement. curbwise's own readings have no lanes.")
    if server is None:
        raise InputError("The configuration has no [influx] table to read from.")
    return import_history(server, site, *asked.period, progress)


def _feeds_with_history(site: Site) -> list[FeedSettings]:
    feeds = [feed for feed in site.settings.feeds if feed.measurement]
    for feed in feeds:
        if others := [other.topic for other in site.settings.feeds_of(feed.roadway) if other.topic]:
            raise InputError(
                f"{feed.roadway.label} also has the feed {others[0]}, so InfluxDB alone would give too low a count. "
                "Name a measurement that has the whole roadway, with --measurement."
            )
    return feeds
