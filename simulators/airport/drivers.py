"""Everybody who will drive to a simulated airport, drawn up front so that every policy meets the same people."""

from dataclasses import dataclass

import numpy as np
import scipy

from estimators.domain.flights import Flights
from estimators.domain.local_time import from_wall_seconds, wall_seconds, weekday_of
from estimators.domain.vocabulary import DAY, HOUR, LATEST, MINUTE, WEEK
from estimators.errors import InputError
from estimators.support.arrays import Bools, Floats, Ints
from simulators.scenario.description import Level, Scenario

MAX_OFFSET_MINUTES = 480
NOTICE = HOUR
"""How long before its scheduled time a flight's delay or cancellation becomes known."""
MAX_DRIVERS = 30_000_000
"""About a year at the busiest airport there is."""


@dataclass(frozen=True)
class NumberedFlights(Flights):
    number: Ints
    """The same each day, and in every version of a flight."""


@dataclass(frozen=True)
class Drivers:
    """In order of reaching the fork."""

    seconds: Floats
    """Since the scenario's start."""
    roadway: Ints
    dwell_seconds: Floats
    obeys: Bools
    flights: NumberedFlights


def draw_drivers(scenario: Scenario, days: int, seed: int) -> Drivers:
    _refuse_too_many(scenario, days)
    rng = np.random.default_rng([seed, 1])
    minutes = days * DAY // MINUTE
    daily = np.repeat(rng.normal(0, scenario.day_variation, days), DAY // MINUTE)
    shared = _drift(rng, minutes, scenario.hour_variation / np.sqrt(2))
    flights, columns = [], []
    for r, level in enumerate(scenario.levels):
        rows, passengers = _fly(scenario, level, bool(r), days, rng)
        flights.append(rows)
        demand_factor = np.exp(daily + shared + _drift(rng, minutes, scenario.hour_variation / np.sqrt(2)))
        rate = _at_curb(passengers, level, bool(r))[:minutes] * level.vehicles_per_passenger
        minute = np.repeat(np.arange(minutes), rng.poisson((rate + level.other_vehicles_per_hour / 60) * demand_factor))
        shape = level.dwell_variation**-2
        dwell = rng.gamma(shape, level.dwell_seconds / shape, len(minute))
        seconds = (minute + rng.random(len(minute))) * MINUTE
        columns.append((seconds, np.full(len(minute), r), dwell, rng.random(len(minute)) < level.response))
    seconds, roadway, dwell, obeys = map(np.concatenate, zip(*columns, strict=True))
    order = np.argsort(seconds)
    table = np.concatenate(flights)
    table = table[np.argsort(table[:, 0], kind="stable")]
    timetable = NumberedFlights(**vars(Flights.from_rows(table[:, :-1].tolist())), number=table[:, -1].astype(np.int64))
    return Drivers(seconds[order], roadway[order], dwell[order], obeys[order], timetable)


def _refuse_too_many(scenario: Scenario, days: int) -> None:
    # A flight takes memory even if it brings nobody.
    drivers = days * sum(
        24 * level.other_vehicles_per_hour
        + sum(bank.flights for bank in level.banks) * max(np.mean(scenario.seats) * level.vehicles_per_passenger, 10)
        for level in scenario.levels
    )
    if drivers > MAX_DRIVERS:
        raise InputError(
            f"{days} days of this airport could bring {drivers / 1e6:,.0f} million vehicles, and the limit is "
            f"{MAX_DRIVERS // 10**6} million. Simulate fewer days."
        )


def _drift(rng: np.random.Generator, minutes: int, spread: float) -> Floats:
    """A first-order autoregression by the minute, with a memory of about two hours."""
    keep = np.exp(-1 / 120)
    return np.asarray(scipy.signal.lfilter([spread * np.sqrt(1 - keep**2)], [1, -keep], rng.normal(size=minutes)))


def _fly(
    scenario: Scenario, level: Level, arriving: bool, days: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Rows for NumberedFlights, and the passengers who take off or land in each minute."""
    timetable_rng = np.random.default_rng([scenario.timetable_seed, arriving])
    hours = np.concatenate([[], *(timetable_rng.normal(b.hour, b.spread_hours, b.flights) for b in level.banks)])
    slots, slot_seats = (hours % 24 * 12).astype(int) * 5 * MINUTE, timetable_rng.choice(scenario.seats, len(hours))
    midnights = wall_seconds(np.array([scenario.start]), scenario.timezone) + np.arange(days + 1) * DAY
    weekday = weekday_of(midnights // DAY)
    day, slot = np.nonzero(rng.random((days + 1, len(slots))) < np.array(scenario.weekday_shares)[weekday, None])
    shifts, sizes = _bank_changes(scenario, level, days + 1, rng)
    scheduled = from_wall_seconds(midnights[day] + slots[slot] + shifts[day, slot], scenario.timezone)[0]
    flies = scheduled >= scenario.start  # spring skips an hour, and a bank can move to before the first day
    scheduled, day, slot = scheduled[flies], day[flies], slot[flies]
    seats, number = np.ceil(slot_seats[slot] * sizes[day, slot]), 2 * slot + 1 + arriving
    delay = np.minimum(rng.exponential(scenario.mean_delay_minutes, len(seats)), 300).astype(int) * MINUTE * arriving
    cancelled = rng.random(len(seats)) < scenario.cancelled_share
    aboard = seats * np.minimum(rng.normal(scenario.load_factor, 0.07, len(seats)), 1).clip(0) * ~cancelled
    passengers = np.bincount((scheduled + delay - scenario.start) // MINUTE, aboard, (days + 2) * DAY // MINUTE)

    # The airline announces cancellations and long delays; short delays come as a surprise.
    announced, zero = cancelled | (delay >= 20 * MINUTE), np.zeros(len(seats))
    announced_at = np.where(announced, scheduled - NOTICE, LATEST)
    planned = np.column_stack([scheduled, scheduled, zero + arriving, seats, zero, scheduled - WEEK, announced_at])
    updated = np.column_stack(
        [scheduled, scheduled + delay, zero + arriving, seats, cancelled, announced_at, zero + LATEST]
    )
    rows = np.column_stack([np.concatenate([planned, updated[announced]]), np.concatenate([number, number[announced]])])
    return rows, passengers.astype(float)


def _bank_changes(scenario: Scenario, level: Level, days: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """By day and flight: the seconds by which its bank moves, and the factor on its seats."""
    # A stream of its own, so that these settings leave the rest of a seed's draws alone.
    by_bank = rng.spawn(1)[0].normal(size=(2, days, len(level.banks)))
    shifts, sizes = np.repeat(by_bank, [bank.flights for bank in level.banks], axis=2)
    five_minutes = np.rint(shifts * scenario.bank_shift_minutes / 5).astype(np.int64)
    return five_minutes * 5 * MINUTE, np.exp(sizes * scenario.bank_variation)


def _at_curb(passengers: Floats, level: Level, arriving: bool) -> Floats:
    offsets = np.arange(MAX_OFFSET_MINUTES) + 0.5
    profile = np.exp(-0.5 * (np.log(offsets / level.offset_minutes) / level.offset_spread) ** 2) / offsets
    profile /= profile.sum()
    spread = scipy.signal.oaconvolve(passengers, profile if arriving else profile[::-1]).clip(0)
    return np.asarray(spread if arriving else spread[MAX_OFFSET_MINUTES:])
