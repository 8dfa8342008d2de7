"""What scheduling a scenario is worth on the day that ride-hail pick-ups move to Departures, and a month on.

    python -m tests.benchmarks.mode_shift [--seeds N] [--no-flights] [--quick]

The site is fitted on the default simulated airport, before the change. The scenario is worked out by the default
ground-access model. The simulator then sends a share of all who wanted Arrivals to Departures, where they stop for as
long as a pick-up takes. That share is the model's, or 30% more or less. Regret is the hours lost beyond hindsight's.
"""

import argparse
from dataclasses import replace
from datetime import timedelta

import numpy as np

from controller.files.counts import read_counts
from controller.usecases.autopilot import Autopilot
from controller.usecases.models import site_rules
from controller.usecases.scheduled_scenarios import scenario_entry
from estimators.access.model import AccessModel
from estimators.access.scenario import Scenario
from estimators.demand.chain import default_chain
from estimators.demand.fit_lasting import EARLIER_DAYS, fit_changes
from estimators.demand.lasting import MEASURED_DAYS
from estimators.demand.series import Series
from estimators.domain.calendar import Entry, Version, events_of
from estimators.domain.events import NO_EVENTS
from estimators.domain.flights import NO_FLIGHTS
from estimators.domain.vocabulary import DAY, INTERVAL, LATEST
from simulators.airport.own_engine import Airport
from simulators.policies.hindsight import Hindsight
from simulators.trial.record import Trial
from simulators.trial.rules import dark_sign
from tests.benchmarks.control import PENALTY_MINUTES, Bench, mean_of, progress, share_of
from tests.support.public_data import DATA

PICK_UPS_MOVE = Scenario(passengers={"modes": {"ride_hail": {"from_airport": {"departures": 1, "arrivals": 0}}}})
DFW = DATA / "dfw/counts.csv"
SIZES = (0.7, 1, 1.3)
PER_DAY = DAY // INTERVAL


def move_pick_ups(world, day, share, seed):
    drivers = world.drivers
    moves = (drivers.seconds >= day * DAY) & (np.random.default_rng([seed, 5]).random(len(drivers.seconds)) < share)
    world.drivers = replace(drivers, roadway=np.where(moves, 0, drivers.roadway))


class Experiment:
    def __init__(self, options):
        self.options, self.bench = options, Bench(options)
        self.entry = scenario_entry(AccessModel.default(), PICK_UPS_MOVE, self.bench.scenario.start)
        self.predicted_share = 1 - self.entry.scenario.shift.daily_shares[1]

    def calendar(self, start):
        return events_of([Version(1, self.entry.but(start=start))], 0, LATEST, self.bench.scenario.timezone)

    def first_day(self, rules, size, seed):
        """Vehicle-hours lost under each policy. Seeds change on each day of the week in turn, after a usual day."""
        scenario = self.bench.scenario
        scenario = scenario.model_copy(
            update={"first_day": scenario.first_day + timedelta(self.options.history_days + seed % 7)}
        )

        def lost_hours(make_policy):
            world = Airport(scenario, 2, seed)
            move_pick_ups(world, 1, size * self.predicted_share, seed)
            trial = Trial(world)
            trial.run(dark_sign, PER_DAY)
            trial.run(make_policy(world), PER_DAY)
            return trial.lost_hours(PENALTY_MINUTES)[PER_DAY:].sum()

        def curbwise(events):
            autopilot, unseen = Autopilot(rules), {"flights": NO_FLIGHTS} if self.options.no_flights else {}
            return lambda history: autopilot(replace(history, events=events, **unseen))

        return (
            lost_hours(lambda _: dark_sign),
            lost_hours(lambda _: curbwise(NO_EVENTS)),
            lost_hours(lambda world: curbwise(self.calendar(world.now))),
            lost_hours(lambda world: Hindsight(world, PENALTY_MINUTES)),
        )

    def month_on(self, size, seed):
        """By roadway: whether the interval holds the real change, and its half-width. From the drivers' own counts."""
        scenario, before = self.bench.scenario, self.options.history_days
        world = Airport(scenario, before + MEASURED_DAYS, seed)

        def counts():
            cells = (world.drivers.seconds // INTERVAL).astype(int) * 2 + world.drivers.roadway
            return np.bincount(cells, minlength=2 * world.intervals).reshape(-1, 2).astype(float)

        usual, later = counts(), slice(before * PER_DAY, None)
        move_pick_ups(world, before, size * self.predicted_share, seed)
        flights = NO_FLIGHTS if self.options.no_flights else world.drivers.flights
        series = Series(scenario.start, INTERVAL, scenario.timezone, counts(), flights)
        (change,) = fit_changes(series, self.calendar(scenario.start + before * DAY), default_chain())
        truth = series.counts[later].sum(axis=0) / usual[later].sum(axis=0) - 1
        return [
            (real.low <= true <= real.high, (real.high - real.low) / 2)
            for real, true in zip(change.comparison.real, truth, strict=True)
        ]


def false_alarms(step_days):
    """As `month_on`, at dates on which nothing is known to have changed at DFW."""
    (real,) = read_counts(DFW, ["time"], "vehicles", [], None, None).rows
    parts = real.step // INTERVAL
    series = Series(real.start, INTERVAL, real.zone, real.counts.repeat(parts, axis=0).repeat(2, axis=1) / parts)
    for first in range(EARLIER_DAYS * PER_DAY, len(series) - MEASURED_DAYS * PER_DAY, step_days * PER_DAY):
        entry = Entry(start=series.start + first * INTERVAL, demand_percent=110)
        (change,) = fit_changes(series, events_of([Version(1, entry)], 0, LATEST, series.zone), default_chain())
        if change.comparison:
            found = change.comparison.real[0]
            yield found.low <= 0 <= found.high, (found.high - found.low) / 2


def print_coverage(what, outcomes):
    held, reach = np.reshape(outcomes, (-1, 2)).T
    print(f"{what}: {held.sum():.0f} of {len(held)} intervals hold it, at ±{100 * np.median(reach):.1f} points.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, default=28)
    parser.add_argument("--no-flights", action="store_true", help="curbwise gets no schedule")
    parser.add_argument("--quick", action="store_true")
    parser.set_defaults(scenario="default", engine="own", history_days=56)
    options = parser.parse_args()
    if options.quick:
        options.seeds, options.history_days = 3, 14
    experiment, seeds = Experiment(options), range(1, options.seeds + 1)
    bench = experiment.bench
    rules = site_rules(bench.site(), bench.fitted_model(bench.history()))
    print(
        f"Simulated: {experiment.predicted_share:.0%} of Arrivals is predicted to move. {options.history_days} days of "
        f"history, then {options.seeds} paired seeds{' without flights' * options.no_flights}. Vehicle-hours on the "
        "first day; intervals are 90%, over seeds.\n"
    )
    titles = "True size", "Hindsight saves", "Regret, untold", "Regret, scheduled", "Regret removed"
    print("".join(f"{title:>27}" for title in titles))
    for size in SIZES:
        progress(f"At {size:.0%} of the predicted size")
        dark, untold, told, best = np.array([experiment.first_day(rules, size, seed) for seed in seeds]).T
        hours = (f"{mean_of(each):.1f}" for each in (dark - best, untold - best, told - best))
        figures = f"{size:.0%}", *hours, f"{share_of(untold - told, untold - best):.0%}"
        print("".join(f"{figure:>27}" for figure in figures), flush=True)
    print(f"\nThe real change of a roadway's traffic, as measured after {MEASURED_DAYS} days:")
    print_coverage("Simulated", [experiment.month_on(SIZES[seed % 3], seed) for seed in seeds])
    if DFW.exists():
        print_coverage("Real counts at DFW, with no change", list(false_alarms(280 if options.quick else 14)))
    else:
        print(f"{DFW} is missing, so real counts were left out. Set CURBWISE_TEST_DATA.")


if __name__ == "__main__":
    main()
