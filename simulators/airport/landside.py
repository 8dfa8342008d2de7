"""All of a simulated airport but its traffic: who comes, who obeys the sign, what closes and what the detectors say.

An engine adds the driving. With one scenario and seed, every engine meets the same drivers and the same incidents.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from estimators.domain.history import History
from estimators.domain.steps import Steps
from estimators.domain.vocabulary import DAY, INTERVAL, MINUTE, ROADWAYS, Instant, Message
from estimators.support.arrays import Bools, Floats, Ints
from simulators.airport.drivers import draw_drivers
from simulators.scenario.description import FaultKind, Incident, Scenario
from simulators.trial.world import Outcome


class Joining(NamedTuple):
    """The drivers who reach the fork in one interval, and the roadway that each takes."""

    who: slice
    seconds: Floats
    roadway: Ints
    dwell_seconds: Floats


class Traffic(NamedTuple):
    """One interval by roadway, as perfect detectors would see it."""

    flow: Floats
    speed: Floats
    delay_hours: Floats


class Landside(ABC):
    """An interval here is one step of `step_minutes`. Whatever the step, the same drivers meet the same incidents."""

    def __init__(self, scenario: Scenario, days: int, seed: int, step_minutes: int = 15) -> None:
        self.step = step = step_minutes * MINUTE
        self.scenario, self.intervals, self.interval = scenario, days * DAY // step, 0
        self.drivers = draw_drivers(scenario, days, seed)
        rng = np.random.default_rng([seed, 2])
        self._first_driver = np.searchsorted(self.drivers.seconds, np.arange(self.intervals + 1) * step)
        sizes = np.array([scenario.count_error, scenario.speed_error])
        errors = rng.normal(0, sizes, (days * DAY // INTERVAL, 2, 2))
        if step < INTERVAL:  # rougher, so that 15 minutes of them are as good as one reading
            errors = np.random.default_rng([seed, 4]).normal(
                0, sizes * (INTERVAL / step) ** 0.5, (self.intervals, 2, 2)
            )
        self._errors = np.maximum(1 + errors, 0.1)
        self._closures: dict[int, list[Incident]] = {}
        for incident in (*scenario.incidents, *_random_incidents(scenario, days, rng)):
            self._closures.setdefault(incident.intervals.start * INTERVAL // step, []).append(incident)
        self._last_reading = np.full((2, 2), np.nan)
        self._free_at = [np.zeros(level.spaces) for level in scenario.levels]
        """By roadway, the second from which each space can be taken."""

    @property
    def now(self) -> Instant:
        return self.scenario.start + self.interval * self.step

    def advance(self, message: Message, lit_minutes: tuple[float, float] = (0, 15)) -> Outcome:
        """Runs the next interval with this message shown between those minutes of it."""
        begin, who = self.interval * self.step, slice(*self._first_driver[self.interval : self.interval + 2])
        seconds, wanted = self.drivers.seconds[who], self.drivers.roadway[who]
        diverts: Bools = np.zeros(len(wanted), bool)
        if message.lit:
            sees = (seconds >= begin + lit_minutes[0] * MINUTE) & (seconds < begin + lit_minutes[1] * MINUTE)
            diverts = sees & self.drivers.obeys[who] & (wanted == message.sending.column)
        for incident in self._closures.get(self.interval, ()):
            free_at = self._free_at[incident.roadway.column]
            closed = free_at[: min(round(incident.closed_share * len(free_at)), len(free_at) - 1)]
            closed[:] = np.maximum(closed, begin + incident.minutes * MINUTE)
        traffic = self._drive(Joining(who, seconds, wanted ^ diverts, self.drivers.dwell_seconds[who]))
        flow, speed = self._report(traffic).T
        self.interval += 1
        diverted, demand = (np.bincount(roadways, minlength=2).astype(float) for roadways in (wanted[diverts], wanted))
        return Outcome(flow, speed, traffic.delay_hours, diverted, demand)

    def blank_history(self) -> History:
        """The whole period with its flights, and no readings yet."""
        flow, speed = np.full((2, self.intervals, 2), np.nan)
        scenario = self.scenario
        steps = Steps(scenario.start, self.step, flow, speed, np.zeros((self.intervals, 2)))
        return History.of_steps(steps, scenario.timezone, scenario.speed_unit, self.drivers.flights)

    def close(self) -> None:  # noqa: B027
        """Releases whatever the engine holds."""

    @abstractmethod
    def _drive(self, joining: Joining) -> Traffic:
        """Moves all traffic on by one interval."""

    def _report(self, traffic: Traffic) -> Floats:
        """A row of flow and speed for each roadway, with the detectors' errors and faults."""
        reading: Floats = self._errors[self.interval].copy()
        reading[:, 0] = np.rint(reading[:, 0] * traffic.flow)
        reading[:, 1] = np.where(reading[:, 0] > 0, (reading[:, 1] * traffic.speed).round(1), np.nan)
        for fault in self.scenario.detector_faults:
            if self.interval * self.step // INTERVAL in fault.intervals:
                r = fault.roadway.column
                broken = {FaultKind.SILENT: (np.nan, np.nan), FaultKind.ZEROS: (0, np.nan)}
                reading[r] = broken.get(fault.kind, self._last_reading[r])
        self._last_reading = reading.copy()
        return reading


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
