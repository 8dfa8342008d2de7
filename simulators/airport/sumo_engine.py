"""The same airport and drivers in Eclipse SUMO: a second opinion on dynamics that this project did not write.

curbwise only sends each driver to a door for a dwell. Following, overtaking, blocking and all that they do to
capacity are SUMO's, and so is the delay.

`double_parking` is ignored. Traffic breaks down a little below the stated capacity, so a scenario jams worse than on
the own engine. Speed is read over 40 m at the top of the ramp. Delay is SUMO's time loss plus the wait to enter a full
ramp, and includes about 10 s a vehicle of braking and pulling away. Two runs with one seed are identical only until
their signs first differ, so compare policies over many seeds.
"""

import io
import tempfile
from contextlib import ExitStack, redirect_stdout
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import XMLPullParser

import numpy as np
import sumo

from estimators.domain.vocabulary import DAY, HOUR, MINUTE, ROADWAYS, Roadway
from estimators.errors import CurbwiseError, InputError
from estimators.support.arrays import Floats
from simulators.airport.landside import Joining, Landside, Traffic
from simulators.airport.sumo_layout import DETECTOR_METRES, Door, build_layout
from simulators.scenario.description import Scenario

with redirect_stdout(io.StringIO()):  # it prints advice on other packages, which would spoil --json
    import libsumo

MAX_QUEUE = 5000
"""Vehicles. SUMO slows down with every one that waits, and no sign can help such an airport."""


class SumoAirport(Landside):
    """SUMO runs inside this process and holds one world at a time, so close each before opening the next."""

    def __init__(self, scenario: Scenario, days: int, seed: int, step_minutes: int = 15) -> None:
        if libsumo.isLoaded():
            raise RuntimeError("another SumoAirport is still open")
        super().__init__(scenario, days, seed, step_minutes)
        self._turn = [0, 0]
        self._trips: XMLPullParser[Any] = XMLPullParser(["start"])
        with ExitStack() as opened:
            folder = Path(opened.enter_context(tempfile.TemporaryDirectory(prefix="curbwise-sumo-")))
            self._layout = build_layout(scenario, folder, Path(sumo.SUMO_HOME, "bin", "netconvert"))
            self._free_at = [np.zeros(len(doors)) for doors in self._layout.doors]  # only incidents move these
            options = {
                "net-file": self._layout.network,
                "additional-files": self._layout.additional,
                "tripinfo-output": folder / "trips.xml",
                "seed": seed % 2**31,
                "time-to-teleport": -1,  # or SUMO would lift vehicles out of a jam
                "xml-validation": "never",
                "no-step-log": True,
                "no-warnings": True,
            }
            libsumo.start(["sumo", *(f"--{name}={value}" for name, value in options.items())])
            opened.callback(libsumo.close)
            self._trip_log = opened.enter_context((folder / "trips.xml").open("rb"))
            self._opened = opened.pop_all()

    def close(self) -> None:
        self._opened.close()

    def _drive(self, joining: Joining) -> Traffic:
        self._send(joining)
        begin = self.interval * self.step
        speeds: tuple[list[float], list[float]] = [], []
        for second in range(begin + MINUTE, begin + self.step + 1, MINUTE):
            libsumo.simulationStep(second)
            for roadway in ROADWAYS:
                speeds[roadway.column].extend(self._passed_last_minute(roadway))
        if libsumo.simulation.getMinExpectedNumber() > MAX_QUEUE:
            raise InputError(
                f"More than {MAX_QUEUE:,} vehicles are queueing in SUMO on day {begin // DAY}. "
                "Give the scenario more spaces or fewer vehicles."
            )
        if self.interval == self.intervals - 1:
            self._let_everybody_leave()
        metres_a_second = np.array([np.median(passed) if passed else np.nan for passed in speeds])
        speed = metres_a_second * 3.6 / self.scenario.speed_unit.in_kmh
        return Traffic(np.array([len(passed) for passed in speeds], float), speed, self._hours_lost_by_leavers())

    def _send(self, joining: Joining) -> None:
        columns = (column.tolist() for column in (joining.seconds, joining.roadway, joining.dwell_seconds))
        for number, (second, r, dwell) in enumerate(zip(*columns, strict=True), joining.who.start):
            name, door = f"{r}-{number}", self._next_door(r, second)
            libsumo.vehicle.add(name, door.route, depart=str(int(second)), departLane="free", departSpeed="max")
            libsumo.vehicle.setBusStop(name, door.stop, duration=max(round(dwell), 1))

    def _next_door(self, r: int, second: float) -> Door:
        """Drivers take the open doors in turn."""
        opens_at = self._free_at[r]
        while True:  # an incident never closes the last door
            self._turn[r] = turn = (self._turn[r] + 1) % len(opens_at)
            if opens_at[turn] <= second:
                return self._layout.doors[r][turn]

    def _passed_last_minute(self, roadway: Roadway) -> list[float]:
        """A speed in m/s for each vehicle. SUMO tells only their mean, so the interval's median is of minutes."""
        detectors = libsumo.multientryexit
        count = detectors.getLastIntervalVehicleSum(roadway.value)
        return [DETECTOR_METRES / detectors.getLastIntervalMeanTravelTime(roadway.value)] * count if count else []

    def _let_everybody_leave(self) -> None:
        """Delay is booked on leaving, so a queue at the end would otherwise cost nothing."""
        end = self.intervals * self.step
        for second in range(end + MINUTE, end + 7 * DAY, MINUTE):
            if not libsumo.simulation.getMinExpectedNumber():
                return
            libsumo.simulationStep(second)
        raise CurbwiseError("Traffic in SUMO has locked solid, so its delay cannot be counted. Try another seed.")

    def _hours_lost_by_leavers(self) -> Floats:
        """SUMO's time loss leaves out the stop itself. Its departure delay is the queue beyond the ramp."""
        seconds = np.zeros(2)
        self._trips.feed(self._trip_log.read())
        event: Any
        for event in self._trips.read_events():
            if (element := event[1]).tag == "tripinfo":
                trip = element.attrib
                seconds[int(trip["id"][0])] += float(trip["timeLoss"]) + float(trip["departDelay"])
                element.clear()
        return seconds / HOUR
