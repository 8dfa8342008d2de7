"""A simulated history as the files that import reads, with the truth beside them."""

import math
from pathlib import Path

from controller.files import plain_formats
from controller.files.writing import Rows, save_csv
from controller.storage.journal.flight_updates import Flight
from controller.storage.journal.readings import Reading
from estimators.domain.flights import Flights
from estimators.domain.local_time import iso
from estimators.domain.vocabulary import ROADWAYS, Direction
from simulators.airport.drivers import NumberedFlights
from simulators.trial.record import Trial


def named_flights(flights: Flights) -> list[Flight]:
    """Each version of a simulated airport's flights, as an update for the journal."""
    assert isinstance(flights, NumberedFlights), "only simulated flights carry their numbers"
    columns = flights.scheduled, flights.arriving, flights.number, flights.seats, flights.expected, flights.cancelled
    return [
        Flight(
            scheduled,
            Direction.ARRIVAL if arriving else Direction.DEPARTURE,
            f"SIM{number}",
            round(seats),
            expected if expected != scheduled else None,
            cancelled,
        )
        for scheduled, arriving, number, seats, expected, cancelled in zip(*(c.tolist() for c in columns), strict=True)
    ]


def write_history(trial: Trial, folder: Path) -> None:
    for name, rows in FILES.items():
        save_csv(rows(trial), folder / name)


def _readings(trial: Trial) -> Rows:
    steps = trial.so_far.steps
    readings = (
        Reading(time, roadway, flow, None if math.isnan(speed) else speed)
        for time, flows, speeds in zip(steps.times.tolist(), steps.flow.tolist(), steps.speed.tolist(), strict=True)
        for roadway, flow, speed in zip(ROADWAYS, flows, speeds, strict=True)
        if not math.isnan(flow)
    )
    return plain_formats.reading_rows(readings, trial.history.zone)


def _signs(trial: Trial) -> Rows:
    return plain_formats.sign_rows(trial.signs, trial.history.zone)


def _flights(trial: Trial) -> Rows:
    history = trial.so_far
    versions = named_flights(history.flights[history.flights.scheduled < history.end])
    latest = {(version.scheduled, version.direction, version.flight): version for version in versions}
    return plain_formats.flight_rows(latest.values(), history.zone)


def _truth(trial: Trial) -> Rows:
    yield "time", "roadway", "demand", "diverted", "delay_hours"
    for time, outcome in zip(trial.so_far.steps.times.tolist(), trial.outcomes, strict=True):
        for r, roadway in enumerate(ROADWAYS):
            figures = outcome.demand[r], outcome.diverted[r], outcome.delay_hours[r]
            yield iso(time, trial.history.zone), roadway, *(round(float(figure), 4) for figure in figures)


FILES = {"readings.csv": _readings, "signs.csv": _signs, "flights.csv": _flights, "truth.csv": _truth}
