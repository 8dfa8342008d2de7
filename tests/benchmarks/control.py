"""curbwise against its rivals in a simulated airport, on paired seeds.

    python -m tests.benchmarks.control [--scenario NAME|FILE] [--engine own|sumo] [--quick]

The site is fitted on a history under the late operator. Every policy then meets the same drivers on later days.
The two strong rivals, a timetable read from that history and a speed threshold, are first tuned on other drivers.
The history and the rivals' scores do not depend on curbwise, so they are kept in a temporary folder between runs.
"""

import argparse
import hashlib
import inspect
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import numpy as np
from scipy import stats

from controller.config.site import SiteSettings
from controller.storage.site import Site
from controller.usecases.autopilot import Autopilot
from controller.usecases.fitting import fit_site
from controller.usecases.models import site_rules
from estimators.domain.flights import NO_FLIGHTS
from estimators.domain.vocabulary import MINUTE
from estimators.support.estimate import Estimate
from simulators.airport import drivers, landside, own_engine, sumo_engine, sumo_layout
from simulators.policies import hindsight, rivals, timetable, tuned_threshold
from simulators.scenario import description
from simulators.scenario.files import find_scenario
from simulators.trial import record, rules
from simulators.trial.rules import QuarterHourly

CACHE = Path(tempfile.gettempdir()) / "curbwise-control-benchmark"
WORLD_CODE = (description, drivers, landside, own_engine, record, sumo_engine, sumo_layout)
RIVAL_CODE = (hindsight, rivals, rules, timetable, tuned_threshold)
ENGINES = {"own": own_engine.Airport, "sumo": sumo_engine.SumoAirport}
PENALTY_MINUTES = 4.0
HISTORY_SEED, TUNING_SEED = 0, 1000
STRONG_RIVALS = ("timetable", "tuned threshold")
# Two SUMO runs part for good once one sign is lit, so many short trials pair better than a few long ones.
USUAL = {
    "own": {"scenario": "default", "history_days": 56, "tuning_days": 56, "seeds": 10, "days": 14},
    "sumo": {"scenario": "regional", "history_days": 28, "tuning_days": 14, "seeds": 42, "days": 1},
}
QUICK = {
    "own": {"history_days": 14, "tuning_days": 7, "seeds": 3, "days": 3},
    "sumo": {"history_days": 7, "tuning_days": 1, "seeds": 3, "days": 1},
}


class Bench:
    def __init__(self, options, step_minutes=15):
        self.options, self.scenario, self.step_minutes = options, find_scenario(options.scenario), step_minutes
        recipe = self.scenario.model_dump_json() + "".join(map(inspect.getsource, WORLD_CODE + RIVAL_CODE))
        self.folder = CACHE / f"{Path(options.scenario).stem}-{options.engine}-{fingerprint(recipe)}"
        self.folder.mkdir(parents=True, exist_ok=True)

    def history(self):
        days = self.options.history_days

        def readings():
            history = self._run(self.scenario, days, HISTORY_SEED, self._rival("operator", HISTORY_SEED), 15).history
            return history.flow, history.speed, history.lit

        flow, speed, lit = self._cached(f"history-{days}", readings)
        history = own_engine.Airport(self.scenario, days, HISTORY_SEED).blank_history()
        flights = NO_FLIGHTS if self.options.no_flights else history.flights
        return replace(history, flow=flow, speed=speed, lit=lit, flights=flights)

    def site(self, **settings):
        zone, unit = self.scenario.timezone, self.scenario.speed_unit
        settings = SiteSettings(timezone=zone, speed_unit=unit, diversion_penalty_minutes=PENALTY_MINUTES, **settings)
        return Site("benchmark", settings, self.folder)

    def fitted_model(self, history):
        model = fit_site(self.site(), history, history.end, progress)
        model.save(self.site().model_path)
        return model

    def rival_score(self, name, seed):
        return self._cached_score(name, seed, self.options.days, self._rival(name, seed))

    def strong_rivals(self, history):
        by_the_clock = timetable.best_timetable(history, self.scenario.jam_speeds, self._tuning_score)
        return dict(zip(STRONG_RIVALS, (by_the_clock, self.tuned_threshold()), strict=True))

    def tuned_threshold(self):
        rule = tuned_threshold.tune_threshold(self.scenario, self._tuning_score, self.step_minutes)
        progress(f"The tuned threshold is at {rule.shares} of free speed, over {rule.memory} step(s)")
        return rule

    def _tuning_score(self, rule):
        return self.rule_score(rule, TUNING_SEED, self.options.tuning_days)[0]

    def rule_score(self, rule, seed, days):
        return self._cached_score(f"{type(rule).__name__}-{fingerprint(repr(rule))}", seed, days, lambda _: rule)

    def curbwise_score(self, rules, seed):
        autopilot = Autopilot(rules)
        if rules.step_seconds > self.step_minutes * MINUTE:
            autopilot = QuarterHourly(autopilot)

        def without_flights(history):
            return autopilot(replace(history, flights=NO_FLIGHTS))

        score = self._score(
            seed, self.options.days, lambda _: without_flights if self.options.no_flights else autopilot
        )
        progress(f"Seed {seed}: {score[0]:.1f} vehicle-hours lost and {score[1]:.2f} hours lit a day")
        return score

    def _cached_score(self, name, seed, days, make_policy):
        label = f"{name}-{self.options.history_days}-{days}-{seed}-{self.step_minutes}"
        return self._cached(label, lambda: self._score(seed, days, make_policy))

    def _score(self, seed, days, make_policy):
        """Vehicle-hours lost and hours lit, a day. Seeds start on each day of the week in turn."""
        first_day = self.scenario.first_day + timedelta(self.options.history_days + seed % 7)
        scenario = self.scenario.model_copy(update={"first_day": first_day})
        done = self._run(scenario, days, seed, make_policy, self.step_minutes)
        return np.array([done.lost_hours(PENALTY_MINUTES).sum(), done.lit_hours]) / days

    def _run(self, scenario, days, seed, make_policy, step_minutes):
        with closing(ENGINES[self.options.engine](scenario, days, seed, step_minutes)) as world:
            running = record.Trial(world)
            running.run(make_policy(world), world.intervals)
        return running

    def _rival(self, name, seed):
        return lambda world: rivals.rival(name, world, seed, PENALTY_MINUTES)

    def _cached(self, name, compute):
        path = self.folder / f"{name}.npy"
        if not path.exists():
            progress(f"Simulating {name}")
            np.save(path, compute())
        return np.load(path)


def fingerprint(text):
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def progress(stage):
    print(stage, file=sys.stderr, flush=True)


def mean_of(by_seed):
    margin = stats.t.ppf(0.95, len(by_seed) - 1) * stats.sem(by_seed)
    return Estimate(mean=by_seed.mean(), low=by_seed.mean() - margin, high=by_seed.mean() + margin)


def share_of(part, whole):
    """The ratio of two means over the same seeds, with its interval by the delta method."""
    share = part.mean() / whole.mean()
    return mean_of(share + (part - share * whole) / whole.mean())


def report(scores):
    lost = {name: score[:, 0] for name, score in scores.items()}
    saved = {name: lost["dark"] - hours for name, hours in lost.items()}
    print(f"{'A day':16}{'Vehicle-hours lost':>26}{'Saved':>26}{'Share of hindsight':>26}{'Hours lit':>11}")
    for name, score in scores.items():
        share = f"{share_of(saved[name], saved['hindsight']):.1%}" if "hindsight" in saved else "-"
        figures = f"{mean_of(lost[name]):.1f}", f"{mean_of(saved[name]):.1f}", share
        print(f"{name:16}{''.join(f'{figure:>26}' for figure in figures)}{score[:, 1].mean():11.1f}")
    return saved


def compare(saved, bars):
    print()
    for what, bar in bars.items():
        print(f"curbwise's saving less that of {what}: {mean_of(saved['curbwise'] - bar):+.1f}")


def parse_options(usage=__doc__):
    parser = argparse.ArgumentParser(description=usage, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--engine", choices=ENGINES, default="own")
    parser.add_argument("--scenario")
    parser.add_argument("--history-days", type=int)
    parser.add_argument("--tuning-days", type=int, help="of each trial of a strong rival's settings")
    parser.add_argument("--seeds", type=int)
    parser.add_argument("--days", type=int, help="of each seed's trial")
    parser.add_argument("--no-flights", action="store_true", help="curbwise gets no schedule")
    parser.add_argument("--rivals-only", action="store_true", help="only fill the cache")
    parser.add_argument("--quick", action="store_true")
    given = parser.parse_args()
    parser.set_defaults(**USUAL[given.engine] | (QUICK[given.engine] if given.quick else {}))
    return parser.parse_args()


def main():
    options = parse_options()
    bench, seeds = Bench(options), range(1, options.seeds + 1)
    names = ["dark", "operator", "threshold", *(["hindsight"] if options.engine == "own" else [])]
    history = bench.history()
    rules = None if options.rivals_only else site_rules(bench.site(), bench.fitted_model(history))
    scores = {name: np.array([bench.rival_score(name, seed) for seed in seeds]) for name in names}
    for name, rule in bench.strong_rivals(history).items():
        scores[name] = np.array([bench.rule_score(rule, seed, options.days) for seed in seeds])
    if rules:
        progress(f"Running curbwise, whose policy is {type(rules.policy).__name__}")
        scores["curbwise"] = np.array([bench.curbwise_score(rules, seed) for seed in seeds])
    print(
        f"Simulated: {options.scenario} on the {options.engine} engine; {options.history_days} days of history, then "
        f"{options.seeds} paired seeds of {options.days} day(s){' without flights' * options.no_flights}. "
        "Intervals are 90%, over seeds.\n"
    )
    saved = report(scores)
    if rules:
        bars = {f"the {name}": saved[name] for name in STRONG_RIVALS}
        compare(saved, bars | {"twice the operator": 2 * saved["operator"]})
    print(f"\n{time.process_time():.0f} s of CPU. The history, the model and the rivals' scores are in {bench.folder}")


if __name__ == "__main__":
    main()
