"""A two-level airport, vehicle by vehicle.

Each curb is a first-come, first-served queue with many servers, so a vehicle's whole stay is settled when it
reaches the fork (the Kiefer-Wolfowitz recursion), and there is no time step.
"""

import copy
from dataclasses import dataclass
from typing import Self

import numba
import numpy as np

from estimators.arrays import Bools, Floats
from estimators.history import History
from estimators.vocabulary import DAY, HOUR, INTERVAL, MINUTE, ROADWAYS, Instant, Message
from simulators.drivers import draw_drivers
from simulators.scenario import Episode, FaultKind, Incident, Scenario

VEHICLE_KM = 0.0035
"""Ramp taken up by each queued vehicle, on two lanes."""
DOUBLE_PARKING_WAIT = 90.0
"""Drivers who have queued for this many seconds stop wherever they can."""
BUSY_CURB_SLOWING = 0.2


@dataclass(frozen=True)
class Outcome:
    """One interval, by roadway. `flow` and `speed` are what the detectors report; the rest is the truth."""

    flow: Floats
    speed: Floats
    delay_hours: Floats
    """Queued in all by the vehicles that joined in this interval."""
    diverted: Floats
    demand: Floats


class Airport:
    def __init__(self, scenario: Scenario, days: int, seed: int) -> None:
        self.scenario, self.intervals, self.interval = scenario, days * DAY // INTERVAL, 0
        self.drivers = draw_drivers(scenario, days, seed)
        rng = np.random.default_rng([seed, 2])
        self._first_driver = np.searchsorted(self.drivers.seconds, np.arange(self.intervals + 1) * INTERVAL)
        self._errors = 1 + rng.normal(0, (scenario.count_error, scenario.speed_error), (self.intervals, 2, 2))
        self._closures: dict[int, list[Incident]] = {}
        for incident in (*scenario.incidents, *_random_incidents(scenario, days, rng)):
            self._closures.setdefault(_intervals(incident).start, []).append(incident)
        levels = scenario.levels
        self._free_at = [np.zeros(level.spaces) for level in levels]
        self._parked_at = [np.zeros(level.ramp_vehicles) for level in levels]
        self._uncounted = [np.zeros((0, 2)) for _ in levels]
        self._last_reading = np.zeros((2, 2))

    @property
    def now(self) -> Instant:
        return self.scenario.start + self.interval * INTERVAL

    def fork(self) -> Self:
        """A twin that meets the same future, for trying a plan."""
        twin = copy.copy(self)
        for name in ("_free_at", "_parked_at", "_uncounted", "_last_reading"):
            setattr(twin, name, copy.deepcopy(getattr(self, name)))
        return twin

    def advance(self, message: Message, lit_minutes: tuple[float, float] = (0, 15)) -> Outcome:
        """Runs the next interval with this message shown between those minutes of it."""
        begin, who = self.interval * INTERVAL, slice(*self._first_driver[self.interval : self.interval + 2])
        seconds, wanted = self.drivers.seconds[who], self.drivers.roadway[who]
        diverts: Bools = np.zeros(len(wanted), bool)
        if message.lit:
            sees = (seconds >= begin + lit_minutes[0] * MINUTE) & (seconds < begin + lit_minutes[1] * MINUTE)
            diverts = sees & self.drivers.obeys[who] & (wanted == message.sending.column)
        self._close_spaces(begin)
        reading, delay = np.full((2, 2), np.nan), np.zeros(2)
        for r, level in enumerate(self.scenario.levels):
            here = (wanted ^ diverts) == r
            ramp_seconds = (
                level.ramp_vehicles * VEHICLE_KM / (level.free_speed * self.scenario.speed_unit.in_kmh) * HOUR
            )
            passings, delay[r] = _park(
                seconds[here], self.drivers.dwell_seconds[who][here], self._free_at[r], self._parked_at[r],
                level.double_parking, ramp_seconds,
            )  # fmt: skip
            passings = np.concatenate([self._uncounted[r], passings])
            counted = passings[:, 0] < begin + INTERVAL
            self._uncounted[r] = passings[~counted]
            speed = level.free_speed * np.median(passings[counted, 1]) if counted.any() else np.nan
            flow, speed = self._errors[self.interval, r] * (counted.sum(), speed)
            reading[r] = round(flow), np.round(speed, 1)
        self._break_detectors(reading)
        self.interval += 1
        diverted, demand = (np.bincount(roadways, minlength=2).astype(float) for roadways in (wanted[diverts], wanted))
        return Outcome(reading[:, 0], reading[:, 1], delay / HOUR, diverted, demand)

    def blank_history(self) -> History:
        """The whole period with its flights, and no readings yet."""
        flow, speed = np.full((2, self.intervals, 2), np.nan)
        scenario, lit = self.scenario, np.zeros((self.intervals, 2))
        return History(scenario.start, scenario.timezone, scenario.speed_unit, flow, speed, lit, self.drivers.flights)

    def _close_spaces(self, begin: int) -> None:
        for incident in self._closures.get(self.interval, ()):
            free_at = self._free_at[incident.roadway.column]
            closed = slice(min(round(incident.closed_share * len(free_at)), len(free_at) - 1))
            free_at[closed] = np.maximum(free_at[closed], begin + incident.minutes * MINUTE)

    def _break_detectors(self, reading: Floats) -> None:
        for fault in self.scenario.detector_faults:
            if self.interval in _intervals(fault):
                r = fault.roadway.column
                broken = {FaultKind.SILENT: (np.nan, np.nan), FaultKind.ZEROS: (0, np.nan)}
                reading[r] = broken.get(fault.kind, self._last_reading[r])
        self._last_reading = reading.copy()


def _intervals(episode: Episode) -> range:
    first = int(episode.day * DAY + episode.hour * HOUR) // INTERVAL
    return range(first, first - (-episode.minutes * MINUTE // INTERVAL))


def _random_incidents(scenario: Scenario, days: int, rng: np.random.Generator) -> list[Incident]:
    return [
        Incident(
            roadway=ROADWAYS[rng.integers(2)],
            day=int(rng.integers(days)),
            hour=rng.uniform(0, 24),
            minutes=int(rng.integers(20, 100)),
            closed_share=rng.uniform(0.1, 0.35),
        )
        for _ in range(rng.poisson(scenario.random_incidents_per_day * days))
    ]


@numba.njit(cache=True)
def _park(
    arrivals: Floats,
    dwells: Floats,
    free_at: Floats,
    parked_at: Floats,
    double_parking: float,
    ramp_seconds: float,
) -> tuple[Floats, float]:
    """When each vehicle passes the detector and at what share of free speed, and the seconds queued in all.

    Updates `free_at`, when each space is next free, and `parked_at`, when the last rampful of vehicles parked.
    """
    ramp = len(parked_at)
    parked = np.concatenate((parked_at, np.empty(len(arrivals))))
    passings, queued = np.empty((len(arrivals), 2)), 0.0
    for i, arrival in enumerate(arrivals):
        occupancy = np.mean(free_at > arrival)
        space = np.argmin(free_at)
        parks = parked[ramp + i] = max(arrival, free_at[space])
        free_at[space] = parks + dwells[i] * (1 + double_parking * min((parks - arrival) / DOUBLE_PARKING_WAIT, 1))
        queued += parks - arrival
        passes = max(arrival, parked[i])  # there is room on the ramp once the vehicle a rampful ahead has parked
        # The detector feels the queue only as its tail comes near.
        filled = (ramp - np.searchsorted(parked[i : ramp + i], passes, side="right")) / ramp
        seconds = ramp_seconds / (1 - BUSY_CURB_SLOWING * occupancy**3) + (parks - passes) * filled
        passings[i] = passes, ramp_seconds / seconds
    parked_at[:] = parked[-ramp:]
    return passings, queued
