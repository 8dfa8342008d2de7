"""Lasting changes of demand: a scheduled scenario, or a calendar entry that is for good.

A change is a linear map on a row of demand. The row, less staff and shuttles, is read as so many departing and
arriving seats at the old trip rates, and those seats are then driven at the new ones. That needs no flights, follows
the site's own level and pattern, and keeps the directions apart: pick-ups that change level do so at pick-up hours.

A fitted week is always that of the present, since the fit carries older days forward through each change that has
begun. So a forecast adds a change only where the week lacks it, and takes it out of the times when it did not hold.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Self
from zoneinfo import ZoneInfo

import numpy as np

from estimators.demand.announced import SIZE_DEVIATION, Expected
from estimators.domain.calendar import UNSAVED
from estimators.domain.events import Event, Events, cover
from estimators.domain.local_time import step_of_day
from estimators.domain.mode_shift import ModeShift
from estimators.domain.trip_rates import TripRates
from estimators.domain.vocabulary import DAY, HOUR, INTERVAL, Instant
from estimators.support.arrays import Floats, Ints
from estimators.support.documents import Frozen
from estimators.support.estimate import Estimate

MEASURED_DAYS = 28
"""A change's size is measured for this long. From then on the weekly profile learns whatever is left."""
LEAST_SEPARATION = 0.02
"""Where the two directions use the roadways more alike than this, counts cannot tell them apart."""
ABSORPTION_HALF_LIFE = 10 * DAY
"""Roughly how fast a fit takes up a change that it was not told of."""


class Comparison(Frozen):
    """By roadway, as shares of the vehicles that would have come without the change."""

    days: int
    predicted: tuple[float, float]
    real: tuple[Estimate, Estimate]


class LastingChange(Frozen):
    entry: int
    start: Instant
    end: Instant
    shift: ModeShift
    size: tuple[float, float] = (1, 1)
    """By roadway, the measured size as a multiple of the predicted size."""
    size_deviation: float = SIZE_DEVIATION
    fitted_share: float = 0
    """How much of it the fitted week holds."""
    comparison: Comparison | None = None

    def but(self, **changes: object) -> Self:
        """A changed copy. Unlike `model_copy`, it is validated and does not keep the cached terms."""
        return type(self)(**{name: getattr(self, name) for name in type(self).model_fields} | changes)

    def is_same(self, other: Self) -> bool:
        return (self.entry, self.start, self.shift) == (other.entry, other.start, other.shift)

    @cached_property
    def _terms(self) -> tuple[Floats, Floats, Floats]:
        """The change per passengers' vehicle, by roadway before and after; and by hour, other vehicles and their
        change."""
        (seats, others), (new_seats, new_others) = map(_as_arrays, (self.shift.before, self.shift.after))
        return np.linalg.pinv(seats, LEAST_SEPARATION) @ (new_seats - seats), others, new_others - others

    @property
    def mixing(self) -> Floats:
        """Takes passengers' vehicles on each roadway before the change to those after it."""
        return np.asarray(np.eye(2) + self._terms[0] * self.size)

    def predicted(self, before: Floats, hours: Ints) -> Floats:
        """The vehicles that it would add to these rows, whatever readings have since shown."""
        per_vehicle, others, more_others = self._terms
        return np.asarray(np.maximum(before - others[hours], 0) @ per_vehicle + more_others[hours])

    def done(self, before: Floats, hours: Ints) -> Floats:
        """These rows of demand with the change, at its measured size. `undone` is the inverse."""
        return np.maximum(before + self.predicted(before, hours) * self.size, 0)

    def undone(self, after: Floats, hours: Ints) -> Floats:
        _, others, more_others = self._terms
        passengers = (after - others[hours] - more_others[hours] * self.size) @ np.linalg.pinv(self.mixing, 1e-3)
        return np.maximum(after - self.predicted(passengers + others[hours], hours) * self.size, 0)


def _as_arrays(rates: TripRates) -> tuple[Floats, Floats]:
    return rates.per_seat, np.array(rates.unscheduled_per_hour) * INTERVAL / HOUR


def lasting_changes(events: Events) -> list[LastingChange]:
    """The lasting changes among these events, in the order in which they begin. `events` has one version of each."""
    by_entry: dict[tuple[Instant, int], list[Event]] = {}
    for event in events:
        if event.is_lasting_change:
            by_entry.setdefault((event.start, event.entry), []).append(event)
    return [
        LastingChange(entry=entry, start=start, end=own[0].end, shift=own[0].shift or _scaling(own))
        for (start, entry), own in sorted(by_entry.items())
    ]


def _scaling(events: Sequence[Event]) -> ModeShift:
    """A percentage change as a mode shift: each seat makes one trip on its own roadway, and nobody else comes."""
    shares = {event.roadway.column: event.demand_share for event in events}
    before, after = (
        TripRates(per_departing_seat=(leaving, 0), per_arriving_seat=(0, landing), unscheduled_per_hour=((0, 0),) * 24)
        for leaving, landing in ((1, 1), (shares.get(0, 1), shares.get(1, 1)))
    )
    return ModeShift(before=before, after=after, seats_per_day=1)


def hours_of_day(start: Instant, intervals: int, zone: ZoneInfo) -> Ints:
    return step_of_day(start + np.arange(intervals) * INTERVAL, zone, HOUR)


class FittedChanges(Frozen):
    """What a fitted week holds. With no fit, it holds none."""

    period: tuple[Instant, Instant] | None = None
    """The start and end of the readings that it was fitted on."""
    each: tuple[LastingChange, ...] = ()

    def applied(self, usual: Floats, events: Events, start: Instant, zone: ZoneInfo) -> Expected:
        """From the fitted week to the demand that these events say. They have one version of each."""
        changes = self._reconciled(events)
        if not changes:
            return Expected(usual)
        baseline, hours, errors = usual, hours_of_day(start, len(usual), zone), []
        covers = [cover(change.start, change.end, start, INTERVAL, len(usual))[:, None] for change in changes]
        for change, holds in reversed(list(zip(changes, covers, strict=True))):
            if (surplus := np.maximum(change.fitted_share - holds, 0)).any():
                baseline = baseline + surplus * (change.undone(baseline, hours) - baseline)
        for change, holds in zip(changes, covers, strict=True):
            if (lacking := np.maximum(holds - change.fitted_share, 0)).any():
                baseline = baseline + lacking * (change.done(baseline, hours) - baseline)
            if holds.any() and (lacking.any() or start < change.start + MEASURED_DAYS * DAY):
                errors.append(change.size_deviation * holds * change.predicted(change.undone(baseline, hours), hours))
        return Expected(baseline, tuple(errors))

    def find(self, change: LastingChange) -> LastingChange | None:
        return next(filter(change.is_same, self.each), None)

    def _reconciled(self, events: Events) -> list[LastingChange]:
        """The events' changes, with what the fit measured of each. A fitted one that is not among them never holds."""
        listed = lasting_changes(events)
        changes = [fitted.but(end=fitted.start) for fitted in self.each if not any(map(fitted.is_same, listed))]
        for change in listed:
            if fitted := self.find(change):
                changes.append(fitted if fitted.end == change.end else fitted.but(end=change.end))
            else:
                changes.append(change.but(fitted_share=self._share_absorbed(change)))
        return sorted(changes, key=lambda change: change.start)

    def _share_absorbed(self, change: LastingChange) -> float:
        """How much of a change the fit took up before anyone entered it. One that is only a preview never happened."""
        if not self.period or change.entry == UNSAVED or any(fitted.entry == change.entry for fitted in self.each):
            return 0
        first, last = self.period
        edges = np.clip([first, change.start, change.end, last], first, last)
        oldest, since, until, newest = 0.5 ** ((last - edges) / ABSORPTION_HALF_LIFE)
        return float((until - since) / (newest - oldest))
