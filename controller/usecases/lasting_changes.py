"""A site's lasting changes of demand, each with what its last fit found of it."""

from typing import NamedTuple

from controller.storage.journal import calendar
from controller.storage.site import Site
from estimators.demand.lasting import Comparison, lasting_changes
from estimators.domain.calendar import Version, events_of
from estimators.domain.vocabulary import LATEST, Instant
from estimators.site.model import SiteModel


class ChangeRecord(NamedTuple):
    version: Version
    predicted: tuple[float, float]
    """By roadway, as a share of a day's vehicles: on the days that were compared or, until then, the model's day."""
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
        standing = calendar.standing(journal, start, end)
    versions = {v.id: v for v in standing if not v.entry.repeat and v.entry.start >= start}
    changes, records = lasting_changes(events_of(versions.values(), start, end, site.zone)), []
    for change in changes:
        fitted = model.dynamics.lasting.find(change) if model and model.dynamics else None
        comparison = fitted.comparison if fitted else None
        departures, arrivals = comparison.predicted if comparison else (change.shift.daily_shares - 1).tolist()
        others = [other.entry for other in changes if other.start == change.start and other is not change]
        records.append(ChangeRecord(versions[change.entry], (departures, arrivals), comparison, bool(fitted), others))
    return records
