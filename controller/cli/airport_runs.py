"""The work of `curbwise simulate airport`, and what it prints."""

import shlex
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from controller.cli.output import counting, print_json, print_table, say, warn
from controller.config import SiteSettings, load_config
from controller.demo.history_files import FILES, write_history
from controller.demo.roadside import Roadside
from controller.journal import readings
from controller.site import Site, find_site
from estimators.errors import InputError
from estimators.local_time import date_and_time, iso
from estimators.vocabulary import DAY, HOUR, INTERVAL, ROADWAYS, Message
from simulators.engines import ENGINES
from simulators.landside import Landside
from simulators.rivals import rival
from simulators.scenario import Scenario
from simulators.scenario_files import commented_toml
from simulators.trial import Trial

USUAL_PENALTY_MINUTES: float = SiteSettings.model_fields["diversion_penalty_minutes"].default


@dataclass(frozen=True)
class Run:
    scenario: Scenario
    engine: str
    days: int
    seed: int
    out: Path | None
    as_json: bool


def write_scenario(scenario: Scenario, path: Path, as_json: bool) -> None:
    if path.exists():
        raise InputError(f"{path} already exists. Edit it, or name another file.")
    path.write_text(commented_toml(scenario), encoding="utf-8")
    if as_json:
        print_json({"scenario": str(path)})
    else:
        say(f"Wrote {path}. Edit it, then: curbwise simulate airport --scenario {shlex.quote(str(path))} --out history")


def make_history(run: Run, sign: str) -> None:
    with _running(run, USUAL_PENALTY_MINUTES) as (world, trial):
        policy = rival(sign, world, run.seed, USUAL_PENALTY_MINUTES)
        for _ in counting(range(world.intervals), "Simulating", world.intervals):
            trial.run(policy, 1)
    if run.out and not run.as_json:
        say("\nTo fit a site on it, in a folder that holds no real site:")
        say(f"  curbwise init --timezone {run.scenario.timezone} --speed-unit {run.scenario.speed_unit}")
        for kind in ("readings", "signs", "flights") if trial.signs else ("readings", "flights"):
            say(f"  curbwise import {kind} {shlex.quote(str(run.out / kind))}.csv")
        say("  curbwise fit")


def play_live(run: Run, config_path: Path, site_name: str | None, pace_seconds: float) -> None:
    config = load_config(config_path)
    site = find_site(config, site_name)
    run = replace(run, scenario=_for_site(run.scenario, site))
    with (
        _running(run, site.settings.diversion_penalty_minutes) as (world, trial),
        Roadside(trial, config.mqtt, site.name) as roadside,
        suppress(KeyboardInterrupt),
    ):
        shown = Message.NONE
        for _ in counting(range(world.intervals), "Playing", world.intervals):
            _, sign = roadside.play_interval()
            if sign and not run.as_json and sign["message"] != shown:
                shown = Message(sign["message"])
                say(f"{date_and_time(world.now, site.zone)}  {shown.label:14}  {sign['reason']}")
            time.sleep(pace_seconds)


def _for_site(scenario: Scenario, site: Site) -> Scenario:
    """The scenario, moved to the first day after the site's readings."""
    theirs, ours = (f"{it.timezone} and {it.speed_unit}" for it in (site.settings, scenario))
    if theirs != ours:
        raise InputError(f"The site {site.name!r} is in {theirs}, but the scenario is in {ours}. Change one of them.")
    with site.open_journal() as journal:
        stored = readings.period(journal)
    # With no readings to go by, the service's clock stands at the real time.
    last_day = datetime.fromtimestamp(stored[1] - 1 if stored else time.time(), site.zone).date()
    return scenario.model_copy(update={"first_day": max(scenario.first_day, last_day + timedelta(days=1))})


@contextmanager
def _running(run: Run, penalty_minutes: float) -> Iterator[tuple[Landside, Trial]]:
    """Checks the folder first, so that no run is wasted, and writes and reports afterwards."""
    if run.out and (taken := [name for name in FILES if (run.out / name).exists()]):
        raise InputError(f"{run.out} already holds {', '.join(taken)}. Name another folder, or remove them.")
    for episode in (*run.scenario.incidents, *run.scenario.detector_faults):
        if episode.day >= run.days:
            warn(f"The scenario has something happen on day {episode.day}, but days 0 to {run.days - 1} are run.")
    with closing(ENGINES[run.engine](run.scenario, run.days, run.seed)) as world:
        if run.out:
            run.out.mkdir(parents=True, exist_ok=True)
        trial = Trial(world)
        yield world, trial
    if run.out:
        write_history(trial, run.out)
    if trial.outcomes:
        _report(run, trial, penalty_minutes)


def _report(run: Run, trial: Trial, penalty_minutes: float) -> None:
    history, outcomes = trial.so_far, trial.outcomes
    days, hours = len(history) * INTERVAL / DAY, INTERVAL / HOUR
    totals = {
        "vehicles": np.sum([outcome.demand for outcome in outcomes], axis=0),
        "diverted_away": np.sum([outcome.diverted for outcome in outcomes], axis=0),
        "vehicle_hours_of_delay": np.sum([outcome.delay_hours for outcome in outcomes], axis=0),
        "hours_jammed": (history.speed < run.scenario.jam_speeds).sum(axis=0) * hours,
        "hours_lit": history.lit.sum(axis=0) * hours,
    }
    daily = {name: (total / days).round(2).tolist() for name, total in totals.items()}
    lost = round(float(trial.lost_hours(penalty_minutes).sum() / days), 2)
    files = [str(run.out / name) for name in FILES] if run.out else []
    if run.as_json:
        roadways = {roadway: {name: pair[roadway.column] for name, pair in daily.items()} for roadway in ROADWAYS}
        period = {"from": iso(history.start, history.zone), "to": iso(history.end, history.zone)}
        print_json(period | {"files": files, "per_day": {"vehicle_hours_lost": lost, "roadways": roadways}})
        return
    print_table(
        f"Daily averages over {days:.4g} simulated day{'s' * (days != 1)}",
        ["", *(roadway.label for roadway in ROADWAYS)],
        (
            [name.replace("vehicle_", "vehicle-").replace("_", " ").capitalize(), *(f"{x:,.1f}" for x in pair)]
            for name, pair in daily.items()
        ),
    )
    say(f"\n{lost:,.1f} vehicle-hours lost a day, with {penalty_minutes:g} minutes for each diverted party.")
    if files:
        say(f"Wrote {', '.join(FILES)} in {run.out}.")
