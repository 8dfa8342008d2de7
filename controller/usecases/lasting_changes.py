"""A site's lasting changes of demand, each with what its last fit found of it."""

from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from controller.storage.journal import calendar
from controller.storage.site import Site
from estimators.demand.lasting import Comparison, LastingChange, hours_of_day, lasting_changes
from estimators.domain.calendar import Version, events_of
from estimators.domain.events import Events
from estimators.domain.flights import NO_FLIGHTS
from estimators.domain.vocabulary import INTERVAL, LATEST, WEEK, Instant
from estimators.site.model import Dynamics, SiteModel


class ChangeRecord(NamedTuple):
    version: Version
    predicted: tuple[float, float]
    """By roadway, as a share of its vehicles: on the days that were compared, once there are some."""
    comparison: Comparison | None
    in_fit: bool
    """Whether the last fit knew of it and saw it begin."""
    begun_with: list[int]
    """Other entries that began at the same moment, from which readings cannot tell it apart."""


def change_records(
    site: Site, model: SiteModel | None, start: Instant = 0, end: Instant = LATEST
) -> list[ChangeRecord]:
    """Of those that begin in this period."""
    with site.open_journal() as journal:
        versions = {version.id: version for version in calendar.lasting(journal)}
    events, dynamics = events_of(versions.values(), 0, LATEST, site.zone), model.dynamics if model else None
    changes, records = lasting_changes(events), []
    for change in changes:
        if start <= change.start < end:
            fitted = dynamics.lasting.find(change) if dynamics else None
            comparison = fitted.comparison if fitted else None
            predicted = comparison.predicted if comparison else _predicted(change, events, dynamics, site.zone)
            others = [other.entry for other in changes if other.start == change.start and other is not change]
            records.append(ChangeRecord(versions[change.entry], predicted, comparison, bool(fitted), others))
    return records


def _predicted(change: LastingChange, events: Events, dynamics: Dynamics | None, zone: ZoneInfo) -> tuple[float, float]:
    """As shares of the site's usual week just before the change or, with no fit, of the ground-access model's day."""
    shares, start, intervals = change.shift.daily_shares - 1, change.start // INTERVAL * INTERVAL, WEEK // INTERVAL
    if dynamics:
        usual = dynamics.forecaster.baseline(start, intervals, zone, NO_FLIGHTS, start)
        earlier = Events(tuple(event for event in events if event.start < change.start))
        before = dynamics.lasting.applied(usual, earlier, start, zone).baseline
        added = change.predicted(before, hours_of_day(start, intervals, zone))
        shares = added.sum(axis=0) / np.maximum(before.sum(axis=0), 1)
    return float(shares[0]), float(shares[1])
