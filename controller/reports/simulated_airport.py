"""What a run of a simulated airport came to."""

import shlex

import numpy as np

from controller.files.simulated_history import FILES
from controller.reports.report import Report, told
from controller.usecases.simulate_airport import AirportRun
from estimators.domain.local_time import iso
from estimators.domain.vocabulary import DAY, HOUR, INTERVAL, MINUTE, ROADWAYS, Instant
from estimators.support.words import counted
from simulators.trial.record import Trial


def trial_report(run: AirportRun, trial: Trial, since: Instant = 0) -> Report:
    history = trial.history.between(since, trial.world.now)
    if not len(history):
        return told({}, "It was stopped before its first interval.")
    steps = len(history.steps)
    outcomes = trial.outcomes[-steps:]
    days, hours = (history.now - history.start) / DAY, INTERVAL / HOUR
    totals = {
        "vehicles": np.sum([outcome.demand for outcome in outcomes], axis=0),
        "diverted_away": np.sum([outcome.diverted for outcome in outcomes], axis=0),
        "vehicle_hours_of_delay": np.sum([outcome.delay_hours for outcome in outcomes], axis=0),
        "hours_jammed": (history.speed < run.scenario.jam_speeds).sum(axis=0) * hours,
        "hours_lit": history.lit.sum(axis=0) * hours,
    }
    daily = {name: (total / days).round(2).tolist() for name, total in totals.items()}
    lost = round(float(trial.lost_hours(run.penalty_minutes)[-steps:].sum() / days), 2)
    roadways = {roadway: {name: pair[roadway.column] for name, pair in daily.items()} for roadway in ROADWAYS}
    report = Report(
        document={
            "from": iso(history.start, history.zone),
            "to": iso(history.end, history.zone),
            "files": [str(run.out / name) for name in FILES] if run.out else [],
            "per_day": {"vehicle_hours_lost": lost, "roadways": roadways},
        }
    )
    part = min(days, 1)  # part of a day says nothing of a whole one
    whole_days = f"Daily averages over {counted(days, 'simulated day', '.4g')}"
    report.listing(
        f"Totals over {counted(days * 24, 'simulated hour', '.4g')}" if days < 1 else whole_days,
        ["", *(roadway.label for roadway in ROADWAYS)],
        (
            [name.replace("vehicle_", "vehicle-").replace("_", " ").capitalize(), *(f"{x * part:,.1f}" for x in pair)]
            for name, pair in daily.items()
        ),
    )
    in_all = f"{lost * part:,.1f} vehicle-hours lost{' a day' * (days >= 1)}"
    report.text(f"{in_all}, with {run.penalty_minutes:g} minutes for each diverted party.")
    if run.out:
        report.lines(f"Wrote {', '.join(FILES)} in {run.out.resolve()}.")
    return report


def history_report(run: AirportRun, trial: Trial) -> Report:
    """Also says how to use the files."""
    report = trial_report(run, trial)
    if run.out:
        report.text("To fit a site on it, in a folder that holds no real site:")
        step = f" --step-minutes {run.step_minutes}" * (run.step_minutes * MINUTE < INTERVAL)
        report.lines(f"  curbwise init --timezone {run.scenario.timezone} --speed-unit {run.scenario.speed_unit}{step}")
        for kind in ("readings", "signs", "flights") if trial.signs else ("readings", "flights"):
            report.lines(f"  curbwise import {kind} {shlex.quote(str(run.out / kind))}.csv")
        report.lines("  curbwise fit")
    return report
