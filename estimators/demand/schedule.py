"""What today's flights add to a forecast, beyond the usual schedule that the weekly profile already holds."""

from functools import cached_property
from zoneinfo import ZoneInfo

import numpy as np

from estimators.demand.chain import UNSHIFTED, DemandChain
from estimators.demand.residuals import Grid
from estimators.domain.flights import Flights
from estimators.domain.vocabulary import HOUR, Instant
from estimators.support.arrays import Bools, Floats, Ints
from estimators.support.documents import Frozen

LEAST_COVERAGE = 0.6
"""A schedule that lists less than this share of the usual seats over two hours is incomplete, not quiet."""
SHOW_UP_LEAD = 2 * HOUR
"""Passengers come this early, also for the flights that follow a schedule's last."""


class ScheduleEffect(Frozen):
    """What flights add to the baseline: their vehicles today, less their vehicles in a usual week."""

    chain: DemandChain
    weights: Grid
    """From the chain's seats at the curb to each series."""
    usual_vehicles: Grid
    """By time of week and series."""
    usual_seats: tuple[float, ...]
    """At the curb, by time of week. It tells a missing schedule from a quiet night."""

    @cached_property
    def _arrays(self) -> tuple[Floats, Floats, Floats]:
        return np.array(self.weights), np.array(self.usual_vehicles), np.array(self.usual_seats)

    def change(self, flights: Flights, start: Instant, step: int, slots: Ints, zone: ZoneInfo) -> Floats:
        """The vehicles to add, by step and series. `flights` has one version of each, the cancelled among them."""
        weights, usual_vehicles, usual_seats = self._arrays
        seats, covered = seats_and_coverage(self.chain, flights, start, step, zone, usual_seats[slots])
        return np.asarray((seats @ weights - usual_vehicles[slots]) * covered[:, None])


def seats_and_coverage(
    chain: DemandChain, flights: Flights, start: Instant, step: int, zone: ZoneInfo, usual_seats: Floats
) -> tuple[Floats, Bools]:
    """Seats at the curb, and the steps for which the schedule is complete.

    A schedule with far fewer flights than usual is incomplete. A cancelled flight still counts as listed.
    """
    steps = len(usual_seats)
    listed = seats = chain.seats_at_curb(flights, start, step, steps, zone)
    if flights.cancelled.any():
        seats = listed - chain.seats_at_curb(flights[np.flatnonzero(flights.cancelled)], start, step, steps, zone)
    reach = min(max(1, HOUR // step), steps - 1)
    lacking = LEAST_COVERAGE * usual_seats - listed[:, UNSHIFTED].sum(axis=1)
    covered = np.convolve(lacking, np.ones(2 * reach + 1))[reach:][:steps] <= 1e-6
    if usual_seats.any():
        covered &= start + np.arange(steps) * step + SHOW_UP_LEAD < flights.scheduled.max(initial=0)
    return seats, covered
