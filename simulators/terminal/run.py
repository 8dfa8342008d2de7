"""Takes a schedule's passengers through a terminal.

A long schedule runs a few days at a time, cut at the night's lull, so a queue that never clears starts afresh there. A
small schedule is run again for its profiles alone, to steady them.
"""

from collections.abc import Callable, Iterator

import numpy as np

from estimators.demand.curb_profiles import KINDS, PROFILE_STEP, PROFILE_STEPS
from estimators.errors import InputError
from estimators.support.arrays import Floats
from simulators.terminal.journeys import Journeys, arrive, depart
from simulators.terminal.layout import Terminal
from simulators.terminal.parties import Mix, draw_parties
from simulators.terminal.schedule import Schedule
from simulators.terminal.summary import Summary
from simulators.terminal.tally import Tally

MAX_SEATS_A_DAY = 3_000_000
STEADY_SEATS = 10_000
"""With fewer of a kind, its profile is ragged."""
MAX_REPEATED_DAYS = 50
MAX_REPEATED_SEATS = 150_000


def simulate(
    schedule: Schedule, terminal: Terminal, mix: Mix, seed: int = 0, watch: Callable[[Journeys], None] | None = None
) -> Summary:
    """`watch` is shown every batch of journeys."""
    flown = schedule.flown(terminal.usual_seats)
    if not len(flown):
        raise InputError("No flight carries passengers: each is cancelled, has no seats, or lies outside the period.")
    tally, counts = Tally(terminal), np.zeros((len(KINDS), PROFILE_STEPS))
    for journeys in walk_through(flown, terminal, mix, seed):
        tally.add(journeys)
        counts += _curb_counts(journeys)
        if watch:
            watch(journeys)
    if repeats := _repeats_for_steady_profiles(flown):
        counts += sum(map(_curb_counts, walk_through(flown.repeated(repeats), terminal, mix, seed + 1)))
    profiles = {kind: (row / row.sum()).round(6).tolist() for kind, row in zip(KINDS, counts, strict=True) if row.any()}
    return tally.summary(len(flown), flown.days, seed, profiles)


def walk_through(flown: Schedule, terminal: Terminal, mix: Mix, seed: int) -> Iterator[Journeys]:
    """A batch of days in one direction at a time. Each has its own random numbers, so it cannot disturb another."""
    for number, batch in enumerate(flown.batches()):
        if batch.seats.sum() > MAX_SEATS_A_DAY:
            raise InputError(f"One day has {batch.seats.sum():,.0f} seats, over the limit of {MAX_SEATS_A_DAY:,}.")
        for arriving, travel in enumerate((depart, arrive)):
            if len(flights := batch[batch.arriving == arriving]):
                rng = np.random.default_rng([seed, number, arriving])
                yield travel(flights, draw_parties(flights, terminal, mix, rng), terminal, rng)


def _curb_counts(journeys: Journeys) -> Floats:
    """Passengers by kind of flight and step of the profile. Those beyond its last step are left out."""
    parties = journeys.walkers.parties
    step = (journeys.seconds_from_flight / PROFILE_STEP).astype(np.int64)
    within = step < PROFILE_STEPS
    cell = journeys.flights.kinds[parties.flight] * PROFILE_STEPS + step
    counts = np.bincount(cell[within], parties.size[within], len(KINDS) * PROFILE_STEPS)
    return counts.reshape(len(KINDS), PROFILE_STEPS).astype(float)


def _repeats_for_steady_profiles(flown: Schedule) -> int:
    seats = np.bincount(flown.kinds, flown.seats)
    wanted, affordable = STEADY_SEATS // seats[seats > 0].min(), MAX_REPEATED_SEATS // seats.sum()
    return int(min(wanted, affordable, MAX_REPEATED_DAYS // flown.days))
