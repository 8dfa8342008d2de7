"""Takes a schedule's passengers through a terminal.

A long schedule runs a few days at a time, cut at the night's lull. Whoever is still in a queue then keeps their place
in it, ahead of those who come later. A small schedule is run again for its profiles alone, to steady them.
"""

from collections.abc import Callable, Iterator

import numpy as np

from estimators.demand.curb_profiles import KINDS, PROFILE_STEP, PROFILE_STEPS, CurbProfiles, default_curb_profiles
from estimators.domain.vocabulary import DAY, MINUTE
from estimators.errors import InputError
from estimators.support.arrays import Floats
from simulators.terminal.journeys import Journeys, Lines, Way, arrive, connect, depart
from simulators.terminal.layout import Terminal
from simulators.terminal.parties import Mix, connecting_passengers, draw_parties, local_passengers
from simulators.terminal.queues import NOBODY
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
        if journeys.way is not Way.CONNECTION:
            counts += _curb_counts(journeys)
        if watch:
            watch(journeys)
    # Copies of the schedule are a day apart, so longer waits would run from one into the next.
    if tally.longest_waits_minutes * MINUTE < DAY and (repeats := _repeats_for_steady_profiles(flown, terminal)):
        copies = walk_through(flown.repeated(repeats), terminal, mix, seed + 1, connections=False)
        counts += sum(map(_curb_counts, copies))
    profiles = {kind: (row / row.sum()).round(6).tolist() for kind, row in zip(KINDS, counts, strict=True) if row.any()}
    return tally.summary(len(flown), flown.days, seed, profiles)


def profiles_to_save(summary: Summary) -> CurbProfiles:
    """The built-in ones stand in for any kind of flight that the schedule lacked."""
    own = {"long_haul_seats": summary.long_haul_seats, **summary.curb_profiles}
    return CurbProfiles.model_validate(default_curb_profiles().model_dump() | own)


def walk_through(
    flown: Schedule, terminal: Terminal, mix: Mix, seed: int, connections: bool = True
) -> Iterator[Journeys]:
    """A batch of days, one way at a time. Each has its own random numbers, so it cannot disturb another."""
    lines = dict.fromkeys(terminal.queues, NOBODY)
    for number, batch in enumerate(flown.batches()):
        if batch.seats.sum() > MAX_SEATS_A_DAY:
            raise InputError(f"One day has {batch.seats.sum():,.0f} seats, over the limit of {MAX_SEATS_A_DAY:,}.")
        _refuse_long_backlog(lines, batch)
        for arriving, travel in enumerate((depart, arrive)):
            if len(flights := batch[batch.arriving == arriving]):
                rng = np.random.default_rng([seed, number, arriving])
                parties = draw_parties(flights, local_passengers(flights, terminal), terminal, mix, rng)
                journeys = travel(flights, parties, terminal, lines, rng)
                lines |= {name: served.line for name, served in journeys.walkers.served.items()}
                yield journeys
        onward = batch[~batch.arriving]
        if connections and (aboard := connecting_passengers(onward, terminal)).any():
            rng = np.random.default_rng([seed, number, 2])
            yield connect(onward, draw_parties(onward, aboard, terminal, mix, rng), terminal, rng)


def _refuse_long_backlog(lines: Lines, batch: Schedule) -> None:
    """Earlier days are not walked again, so their people must not reach a later queue long after this batch's."""
    begins = int(batch.scheduled.min())
    for name, line in lines.items():
        if (line.started - np.maximum(line.reached, begins) > DAY).any():
            raise InputError(
                f"{name}: its queue does not clear, and is over a day behind on {np.datetime64(begins // DAY, 'D')}. "
                f"Raise {name}.staff, or simulate a shorter period."
            )


def _curb_counts(journeys: Journeys) -> Floats:
    """Passengers by kind of flight and step of the profile. Those beyond its last step are left out."""
    parties = journeys.walkers.parties
    step = (journeys.seconds_from_flight / PROFILE_STEP).astype(np.int64)
    within = step < PROFILE_STEPS
    cell = journeys.flights.kinds(journeys.walkers.terminal)[parties.flight] * PROFILE_STEPS + step
    counts = np.bincount(cell[within], parties.size[within], len(KINDS) * PROFILE_STEPS)
    return counts.reshape(len(KINDS), PROFILE_STEPS).astype(float)


def _repeats_for_steady_profiles(flown: Schedule, terminal: Terminal) -> int:
    seats = np.bincount(flown.kinds(terminal), flown.seats)
    wanted, affordable = STEADY_SEATS // seats[seats > 0].min(), MAX_REPEATED_SEATS // seats.sum()
    return int(min(wanted, affordable, MAX_REPEATED_DAYS // flown.days))
