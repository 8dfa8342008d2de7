"""Runs a simulated airport, and writes its history."""

import math
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

from controller.config.site import SiteSettings
from controller.files.simulated_history import FILES, write_history
from controller.usecases.progress import Progress, Warn
from estimators.errors import InputError
from simulators.airport.landside import Landside
from simulators.policies.rivals import rival
from simulators.scenario.description import Scenario
from simulators.scenario.files import commented_toml
from simulators.trial.record import Trial

USUAL_PENALTY_MINUTES: float = SiteSettings.model_fields["diversion_penalty_minutes"].default
USUAL_FIRST_DAY = Scenario.model_fields["first_day"].default
WEEKS_PAST = 40
"""So many weeks from that day are over. An import would set later readings aside as being in the future."""


@dataclass(frozen=True)
class AirportRun:
    scenario: Scenario
    engine: type[Landside]
    days: int
    seed: int
    out: Path | None
    penalty_minutes: float = USUAL_PENALTY_MINUTES
    step_minutes: int = 15


def write_scenario(scenario: Scenario, path: Path) -> None:
    if path.exists():
        raise InputError(f"{path} already exists. Edit it, or name another file.")
    path.write_text(commented_toml(scenario), encoding="utf-8")


def make_history(run: AirportRun, sign: str, progress: Progress, warn: Warn) -> Trial:
    with running(in_the_past(run), warn) as (world, trial):
        policy = rival(sign, world, run.seed, run.penalty_minutes)
        for _ in progress(range(world.intervals), "Simulating", world.intervals):
            trial.run(policy, 1)
    return trial


def in_the_past(run: AirportRun) -> AirportRun:
    """A long run starts whole weeks earlier, unless its scenario has a date of its own."""
    excess_weeks = math.ceil(run.days / 7) - WEEKS_PAST
    if run.scenario.first_day != USUAL_FIRST_DAY or excess_weeks <= 0:
        return run
    first_day = USUAL_FIRST_DAY - timedelta(weeks=excess_weeks)
    return replace(run, scenario=run.scenario.model_copy(update={"first_day": first_day}))


@contextmanager
def running(run: AirportRun, warn: Warn) -> Iterator[tuple[Landside, Trial]]:
    """Checks the folder first, so that no run is wasted, and writes to it afterwards."""
    if run.out and (taken := [name for name in FILES if (run.out / name).exists()]):
        raise InputError(f"{run.out} already holds {', '.join(taken)}. Name another folder, or remove them.")
    for episode in (*run.scenario.incidents, *run.scenario.detector_faults):
        if episode.day >= run.days:
            warn(f"The scenario has something happen on day {episode.day}, but days 0 to {run.days - 1} are run.")
    with closing(run.engine(run.scenario, run.days, run.seed, run.step_minutes)) as world:
        if run.out:
            run.out.mkdir(parents=True, exist_ok=True)
        trial = Trial(world)
        yield world, trial
    if run.out:
        write_history(trial, run.out)
