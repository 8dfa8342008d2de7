"""From flights to vehicles: seats, spread in time by the curb profiles, times the trips that each seat makes."""

from functools import cached_property
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np

from estimators.access.default_rates import default_trip_rates
from estimators.arrays import Floats
from estimators.demand.curb_profiles import (
    KINDS,
    PROFILE_STEP,
    PROFILE_STEPS,
    CurbProfiles,
    default_curb_profiles,
    flight_kinds,
)
from estimators.demand.trip_rates import TripRates
from estimators.documents import Frozen
from estimators.flights import Flights
from estimators.local_time import wall_seconds
from estimators.vocabulary import DAY, HOUR, MINUTE, Instant

SHIFTS = np.arange(-90, 91, 15) * MINUTE
"""History may show that people come earlier or later than the profiles say."""
_MARGIN = PROFILE_STEPS + int(SHIFTS.max()) // PROFILE_STEP + 1


class DemandChain(Frozen):
    rates: TripRates
    profiles: CurbProfiles

    @cached_property
    def weights(self) -> Floats:
        """Turns `seats_at_curb` into vehicles on each roadway."""
        per_seat = np.array([self.rates.per_departing_seat, self.rates.per_arriving_seat])
        return np.asarray((per_seat[:, None, :] * (SHIFTS == 0)[:, None]).reshape(-1, 2))

    @cached_property
    def _kernels(self) -> Floats:
        """By kind of flight, from the longest time before it to the longest after."""
        kernels = np.zeros((len(KINDS), 2 * PROFILE_STEPS))
        for kernel, kind in zip(kernels, KINDS, strict=True):
            kernel[PROFILE_STEPS:] = getattr(self.profiles, kind)
            if kind.endswith("departure"):
                kernel[:] = kernel[::-1].copy()
        return kernels

    def seats_at_curb(self, flights: Flights, start: Instant, step: int, steps: int, zone: ZoneInfo) -> Floats:
        """A row per step, and a column for each direction at each of SHIFTS."""
        origin, bins = start - _MARGIN * PROFILE_STEP, steps * step // PROFILE_STEP + 2 * _MARGIN
        # People come for a departure as it was scheduled, and from an arrival as it really lands.
        when = np.where(flights.arriving, flights.expected, flights.scheduled)
        place = (when - origin + PROFILE_STEP // 2) // PROFILE_STEP
        near = (place >= 0) & (place < bins)
        seats = np.where(np.isnan(flights.seats[near]), self.rates.usual_seats, flights.seats[near])
        kinds = flight_kinds(flights.arriving[near], seats, wall_seconds(when[near], zone) % DAY)
        flown = np.bincount(kinds * bins + place[near], seats, len(KINDS) * bins).reshape(-1, bins)
        at_curb = np.zeros((2, bins + 1))
        for kind, row, kernel in zip(KINDS, flown, self._kernels, strict=True):
            at_curb[int(kind.endswith("arrival")), 1:] += np.convolve(row, kernel)[PROFILE_STEPS:][:bins]
        edges = (start - origin + np.arange(steps + 1)[:, None] * step - SHIFTS) / PROFILE_STEP
        so_far = [np.interp(edges, np.arange(bins + 1), total) for total in at_curb.cumsum(axis=1)]
        return np.diff(np.hstack(so_far), axis=0)

    def unscheduled(self, step: int) -> Floats:
        """Vehicles per step that no flight brings, by local time of day and roadway."""
        return np.asarray(np.array(self.rates.unscheduled_per_hour)[np.arange(0, DAY, step) // HOUR] * step / HOUR)


def default_chain() -> DemandChain:
    return DemandChain(rates=default_trip_rates(), profiles=default_curb_profiles())


def load_chain(rates_path: Path, profiles_path: Path) -> DemandChain:
    """A file that does not exist leaves the default."""
    return DemandChain(
        rates=TripRates.load(rates_path) if rates_path.exists() else default_chain().rates,
        profiles=CurbProfiles.load(profiles_path) if profiles_path.exists() else default_chain().profiles,
    )
