"""Gives the demo's site a history under a human operator, and a model fitted on it."""

import math
import multiprocessing
import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from multiprocessing.connection import Connection

from controller.demo.roadside import named_flights
from controller.fitting import first_model, fit_site
from controller.journal import flights, readings, signs
from controller.site import Site
from estimators.history import History
from estimators.vocabulary import DAY, HOUR, INTERVAL, MINUTE, ROADWAYS
from simulators.airport import Airport
from simulators.scenario import Scenario
from simulators.trial import LateOperator, Trial

HISTORY_DAYS = 28
OPENS_AT = 4 * HOUR + 45 * MINUTE
"""Shortly before the morning peak."""
PATIENCE_SECONDS = 7


def simulate_past(site: Site, scenario: Scenario, more_days: int, seed: int) -> Trial:
    """Stores the history, and gives the trial to carry on with."""
    trial = Trial(Airport(scenario, HISTORY_DAYS + more_days + 1, seed))
    trial.run(LateOperator(scenario.jam_speeds, seed), (HISTORY_DAYS * DAY + OPENS_AT) // INTERVAL)
    history = trial.so_far
    rows = [
        readings.Reading(start, roadway, flow, None if math.isnan(speed) else speed)
        for start, flows, speeds in zip(
            history.times.tolist(), history.flow.tolist(), history.speed.tolist(), strict=True
        )
        for roadway, flow, speed in zip(ROADWAYS, flows, speeds, strict=True)
    ]
    flown = history.flights[history.flights.scheduled < history.end]
    with site.open_journal() as journal, journal.transaction():
        readings.store(journal, rows, "simulation", history.end)
        signs.store_log(journal, trial.signs, "simulation", history.end)
        flights.store(journal, named_flights(flown), history.end, from_file=True)
    first_model(history, int(time.time())).save(site.model_path)
    return trial


@contextmanager
def fitting_meanwhile(site: Site, history: History) -> Iterator[Callable[[], bool]]:
    """Fits in another process, as a nightly refit does. What it yields waits briefly for the planner."""
    context = multiprocessing.get_context("spawn")
    news, telling = context.Pipe(duplex=False)
    fitter = context.Process(target=_fit, args=(site, history, telling), daemon=True)
    fitter.start()
    try:
        yield partial(news.poll, PATIENCE_SECONDS)
    finally:
        fitter.kill()
        fitter.join()


def _fit(site: Site, history: History, telling: Connection) -> None:
    """Roughly first, so that the planner starts soon, and then in full."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the demo, which then ends this
    fit_site(site, history, int(time.time()), lambda _: None, sample=False).save(site.model_path)
    telling.send(True)
    if hasattr(os, "nice"):
        os.nice(15)
    fit_site(site, history, int(time.time()), lambda _: None).save(site.model_path)
