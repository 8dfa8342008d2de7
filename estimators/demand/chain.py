"""From flights to vehicles: seats, spread in time by the curb profiles, times the trips that each seat makes."""

from functools import cached_property
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np

from estimators.demand.curb_profiles import (
    KINDS,
    PROFILE_STEP,
    PROFILE_STEPS,
    CurbProfiles,
    default_curb_profiles,
    flight_kinds,
)
from estimators.domain.flights import Flights
from estimators.domain.local_time import wall_seconds
from estimators.domain.trip_rates import TripRates, default_trip_rates
from estimators.domain.vocabulary import DAY, HOUR, MINUTE, Instant
from estimators.support.arrays import Bools, Floats, Ints
from estimators.support.compiled import kernel
from estimators.support.documents import Frozen

SHIFTS = np.arange(-90, 91, 15) * MINUTE
"""History may show that people come earlier or later than the profiles say."""
UNSHIFTED = np.flatnonzero(np.tile(SHIFTS == 0, 2))
"""The two columns of `seats_at_curb` that follow the profiles as they are."""
_MARGIN = PROFILE_STEPS + int(SHIFTS.max()) // PROFILE_STEP + 1


class DemandChain(Frozen):
    rates: TripRates
    profiles: CurbProfiles

    @cached_property
    def weights(self) -> Floats:
        """Turns `seats_at_curb` into vehicles on each roadway."""
        return np.asarray((self.rates.per_seat[:, None, :] * (SHIFTS == 0)[:, None]).reshape(-1, 2))

    @cached_property
    def _shares(self) -> Floats:
        """By kind and bin, in the order of time, so a departure's profile is reversed."""
        return np.array([getattr(self.profiles, kind)[:: -1 if "departure" in kind else 1] for kind in KINDS])

    def seats_at_curb(self, flights: Flights, start: Instant, step: int, steps: int, zone: ZoneInfo) -> Floats:
        """A row per step, and a column for each direction at each of SHIFTS."""
        origin, bins = start - _MARGIN * PROFILE_STEP, steps * step // PROFILE_STEP + 2 * _MARGIN
        # People come for a departure as it was scheduled, and from an arrival as it really lands.
        when = np.where(flights.arriving, flights.expected, flights.scheduled)
        seats = np.where(np.isnan(flights.seats), self.rates.usual_seats, flights.seats)
        kinds = flight_kinds(flights.arriving, seats >= self.profiles.long_haul_seats, wall_seconds(when, zone) % DAY)
        places = (when - origin + PROFILE_STEP // 2) // PROFILE_STEP
        so_far = _seats_so_far(places, kinds, flights.arriving, seats, self._shares, bins)
        return _in_steps(so_far, (start - origin - SHIFTS) / PROFILE_STEP, step / PROFILE_STEP, steps)

    def unscheduled(self, step: int) -> Floats:
        """Vehicles per step that no flight brings, by local time of day and roadway."""
        return np.asarray(np.array(self.rates.unscheduled_per_hour)[np.arange(0, DAY, step) // HOUR] * step / HOUR)


@kernel
def _seats_so_far(places: Ints, kinds: Ints, arriving: Bools, seats: Floats, shares: Floats, bins: int) -> Floats:
    """By direction: the seats whose people have been at the curb before each 5-minute bin."""
    so_far = np.zeros((2, bins + 1))
    for f in range(len(places)):
        first = places[f] if arriving[f] else places[f] - PROFILE_STEPS
        start, end, carried = max(first, 0), min(first + PROFILE_STEPS, bins), seats[f]
        if start < end:
            # Slices let the compiler vectorise the loop.
            in_bin, profile = so_far[int(arriving[f]), start + 1 : end + 1], shares[kinds[f], start - first :]
            for k in range(len(in_bin)):
                in_bin[k] += carried * profile[k]
    for b in range(bins):
        so_far[0, b + 1] += so_far[0, b]
        so_far[1, b + 1] += so_far[1, b]
    return so_far


@kernel
def _in_steps(so_far: Floats, firsts: Floats, width: float, steps: int) -> Floats:
    """The increase over each step, for each direction and each first edge. Edges and widths are in bins."""
    seats = np.empty((steps, 2 * len(firsts)))
    for column in range(seats.shape[1]):
        total, before = so_far[column // len(firsts)], 0.0
        for t in range(steps + 1):
            edge = firsts[column % len(firsts)] + t * width
            reached = total[int(edge)] + (edge - int(edge)) * (total[int(edge) + 1] - total[int(edge)])
            if t:
                seats[t - 1, column] = reached - before
            before = reached
    return seats


def shift_penalties(scale_seconds: float) -> Floats:
    """A ridge penalty for the columns of `seats_at_curb`. It doubles at a shift of `scale_seconds`."""
    return np.diag(np.tile(1 + (SHIFTS / scale_seconds) ** 2, 2))


def default_chain() -> DemandChain:
    return DemandChain(rates=default_trip_rates(), profiles=default_curb_profiles())


def load_chain(rates_path: Path, profiles_path: Path) -> DemandChain:
    """A file that does not exist leaves the default."""
    return DemandChain(
        rates=TripRates.load(rates_path) if rates_path.exists() else default_trip_rates(),
        profiles=CurbProfiles.load(profiles_path) if profiles_path.exists() else default_curb_profiles(),
    )
