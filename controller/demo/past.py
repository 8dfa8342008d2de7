"""Gives the demo's site a history under a human operator, and a model fitted on it."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

from controller.demo.roadside import LISTED_AHEAD
from controller.files.simulated_history import named_flights
from controller.service import refits
from controller.service.child_process import Cancelled, run_in_child
from controller.storage.journal import flight_writing, readings, signs
from controller.storage.site import Site
from controller.usecases.calendar import Editor
from controller.usecases.refitting import FitRequest
from estimators.domain.calendar import Entry
from estimators.domain.history import SignPeriod
from estimators.domain.repeats import Repeat
from estimators.domain.sign_periods import overlay
from estimators.domain.vocabulary import DAY, HOUR, INTERVAL, MINUTE, ROADWAYS, Instant, Message, Roadway
from estimators.site.first_model import first_model
from simulators.airport.own_engine import Airport
from simulators.scenario.description import Incident, Scenario
from simulators.trial.record import Trial
from simulators.trial.rules import LateOperator, QuarterHourly

HISTORY_DAYS = 28
OPENS_AT = 4 * HOUR + 45 * MINUTE
"""Shortly before the morning peak."""
PATIENCE_SECONDS = 7
LANES = 4
WORKS = Incident(roadway=Roadway.DEPARTURES, day=HISTORY_DAYS, hour=9.5, minutes=180, closed_share=1 / LANES)
"""On the first morning. They happen in the simulated airport, and the calendar tells of them."""


def simulate_past(site: Site, scenario: Scenario, more_days: int, seed: int) -> Trial:
    """Stores the history, and gives the trial to carry on with."""
    scenario = scenario.model_copy(update={"incidents": (*scenario.incidents, WORKS)})
    trial = Trial(Airport(scenario, HISTORY_DAYS + more_days + 1, seed, site.settings.step_minutes))
    operator = QuarterHourly(LateOperator(scenario.jam_speeds, seed))
    trial.run(operator, (HISTORY_DAYS * DAY + OPENS_AT) // site.step_seconds)
    history = replace(trial.so_far, fine=None)
    rows = [
        readings.Reading(start, roadway, flow, None if math.isnan(speed) else speed)
        for start, flows, speeds in zip(
            history.times.tolist(), history.flow.tolist(), history.speed.tolist(), strict=True
        )
        for roadway, flow, speed in zip(ROADWAYS, flows, speeds, strict=True)
    ]
    known = trial.history.flights
    listed = known[(known.known_from <= history.end) & (known.scheduled < history.end + LISTED_AHEAD)]
    with site.open_journal() as journal, journal.transaction():
        readings.store(journal, rows, "simulation", history.end)
        dark = SignPeriod(history.start, history.end, Message.NONE)
        signs.store_log(journal, overlay([dark], trial.signs), "simulation", history.end)
        flight_writing.store(journal, named_flights(listed), history.end, from_file=True)
        for entry in _entries(history.start, history.end):
            Editor(site, journal, history.end, "demo").add(entry)
    first_model(history, int(time.time())).save(site.model_path)
    return trial


def _entries(first_day: Instant, now: Instant) -> list[Entry]:
    start, end = (first_day + interval * INTERVAL for interval in (WORKS.intervals.start, WORKS.intervals.stop))
    return [
        Entry(start=start, end=end, roadway=WORKS.roadway, lanes_closed=1, lanes=LANES, reason="Resurfacing"),
        Entry(start=now, repeat=Repeat.parse("Mon-Fri 01:00-03:00"), bars=Message.USE_DEPARTURES, reason="Cleaning"),
    ]


@contextmanager
def fitting_meanwhile(site: Site) -> Iterator[Callable[[], bool]]:
    """Fits as a nightly refit does. What it yields waits briefly for the planner."""
    planner_ready, finished = threading.Event(), threading.Event()
    run = partial(run_in_child, limit_seconds=refits.TIME_LIMIT_SECONDS, cancelled=finished.is_set)

    def fit() -> None:
        """Roughly first, so that the planner starts soon, and then in full."""
        with suppress(Cancelled):
            run(refits.REFIT, site, FitRequest(rough=True), niceness=0)
            planner_ready.set()
            run(refits.REFIT, site, niceness=refits.NICENESS)

    fitter = threading.Thread(target=fit, name="fit")
    fitter.start()
    try:
        yield partial(planner_ready.wait, PATIENCE_SECONDS)
    finally:
        finished.set()
        fitter.join()
