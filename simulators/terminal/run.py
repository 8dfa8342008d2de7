"""Takes a schedule's passengers through a terminal."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from estimators.arrays import Floats
from estimators.demand.curb_profiles import KINDS, PROFILE_STEP, PROFILE_STEPS
from simulators.terminal.journeys import Journeys, arrive, depart
from simulators.terminal.layout import Terminal
from simulators.terminal.parties import Mix, draw_parties
from simulators.terminal.schedule import Schedule


def walk_through(schedule: Schedule, terminal: Terminal, mix: Mix, seed: int) -> Iterator[Journeys]:
    """A batch of days in one direction at a time. Each has its own random numbers, so it cannot disturb another."""
    schedule = replace(schedule, seats=np.nan_to_num(schedule.seats, nan=terminal.usual_seats))
    for number, batch in enumerate(schedule.batches()):
        for arriving, travel in enumerate((depart, arrive)):
            flights = batch[(batch.arriving == arriving) & (batch.seats > 0)]
            if len(flights):
                rng = np.random.default_rng([seed, number, arriving])
                yield travel(flights, draw_parties(flights, terminal, mix, rng), terminal, rng)


def curb_counts(journeys: Journeys) -> Floats:
    """Passengers by kind of flight and step of the profile. Those beyond its last step are left out."""
    parties = journeys.walkers.parties
    step = (journeys.seconds_from_flight / PROFILE_STEP).astype(np.int64)
    within = step < PROFILE_STEPS
    cell = journeys.flights.kinds[parties.flight] * PROFILE_STEPS + step
    counts = np.bincount(cell[within], parties.size[within], len(KINDS) * PROFILE_STEPS)
    return counts.reshape(len(KINDS), PROFILE_STEPS).astype(float)


def as_profiles(counts: Floats) -> dict[str, list[float]]:
    """Only of the kinds of flight that were seen."""
    return {kind: (row / row.sum()).round(6).tolist() for kind, row in zip(KINDS, counts, strict=True) if row.any()}
