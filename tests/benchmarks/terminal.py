"""A day of 150,000 passengers: the whole command, and the simulation against the same queues in SimPy.

    pip install --target /tmp/simpy simpy
    PYTHONPATH=/tmp/simpy python -m tests.benchmarks.terminal [--quick]

SimPy gets the easier job. It is handed each party's service times and the time that it spends between queues, while
curbwise also draws the passengers, makes their decisions, walks those who connect and sums up. Staff are constant, as
simpy.Resource needs.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import simpy

from estimators.domain.vocabulary import MINUTE
from simulators.terminal.journeys import Way
from simulators.terminal.layout import load_terminal
from simulators.terminal.parties import Mix, load_network
from simulators.terminal.run import simulate
from simulators.terminal.schedule import example_day
from simulators.terminal.walkers import Activity
from tests.support.schedules import flights_csv

FLIGHTS = 1442


def whole_command(schedule):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "flights.csv")
        path.write_text(flights_csv(schedule))
        began = time.perf_counter()
        command = [sys.executable, "-m", "controller.cli", "simulate", "terminal", "--flights", path, "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            summary = json.load(process.stdout)
            _, _, usage = os.wait4(process.pid, 0)
    print(
        f"Whole command, {summary['passengers']:,} passengers and {summary['connecting_passengers']:,} who connect: "
        f"{time.perf_counter() - began:.2f} s, "
        f"{usage.ru_utime + usage.ru_stime:.2f} s of CPU, {usage.ru_maxrss / 1024:.0f} MB"
    )


def itineraries(journeys):
    """For each party, its queues: the name, the seconds since it left the last one, and the seconds of service."""
    plans, left = [[] for _ in journeys.missed], np.zeros(len(journeys.missed))
    for stop in journeys.walkers.stops:
        if stop.activity is Activity.QUEUE:
            legs = stop.who.tolist(), (stop.reached - left[stop.who]).tolist(), (stop.left - stop.started).tolist()
            for party, since, service in zip(*legs, strict=True):
                plans[party].append((stop.name, since, service))
            left[stop.who] = stop.left
    return plans


def simpy_model(terminal, batches):
    """Returns a function that runs it, and gives the mean wait in minutes at each queue."""
    parties, loads = [], []
    for journeys in batches:
        group, flights, baggage = journeys.walkers.parties, journeys.flights, terminal.baggage
        last_bag = np.random.default_rng(0).random(len(group)) ** (1 / np.maximum(group.bags, 1))
        parties += zip(
            itineraries(journeys), group.size.tolist(), group.flight.tolist(), last_bag.tolist(), strict=True
        )
        if journeys.way is Way.ARRIVAL:
            long_haul = flights.long_haul(terminal)
            carting = np.where(long_haul, baggage.long_haul_first_bag_minutes, baggage.first_bag_minutes)
            unloading = np.bincount(group.flight, group.bags) / terminal.local_share / baggage.bags_per_minute * MINUTE
            loads = list(zip((flights.expected + carting * MINUTE).tolist(), unloading.tolist(), strict=True))

    def run():
        env, waited, people = simpy.Environment(), defaultdict(float), defaultdict(int)
        desks = {name: simpy.Resource(env, queue.staff[0]) for name, queue in terminal.queues.items()}
        on_belt = [env.event() for _ in loads]

        def unload(event, ready, seconds):
            yield env.timeout(ready)
            with desks["baggage"].request() as turn:
                yield turn
                event.succeed((env.now, seconds))
                yield env.timeout(seconds)

        def travel(plan, size, flight, last_bag):
            for name, since, service in plan:
                yield env.timeout(since)
                reached = env.now
                if name == "baggage":
                    first_bag, seconds = yield on_belt[flight]
                    yield env.timeout(max(0, first_bag + last_bag * seconds - env.now))
                    waited[name] += size * (env.now - reached)
                else:
                    with desks[name].request() as turn:
                        yield turn
                        waited[name] += size * (env.now - reached)
                        yield env.timeout(service)
                people[name] += size

        for event, load in zip(on_belt, loads, strict=True):
            env.process(unload(event, *load))
        for party in parties:
            if party[0]:
                env.process(travel(*party))
        env.run()
        return {name: waited[name] / people[name] / MINUTE for name in people}

    return run


def best_of(times, work):
    seconds = []
    for _ in range(times):
        began = time.process_time()
        result = work()
        seconds.append(time.process_time() - began)
    return min(seconds), result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one run of each, and no ten-day run")
    quick = parser.parse_args().quick
    day, runs = example_day(FLIGHTS), 1 if quick else 3
    whole_command(day)
    if not quick:
        whole_command(day.repeated(10))

    mix, batches = Mix.of(load_network()), []
    planned = simulate(day, load_terminal(), mix).queues
    terminal = load_terminal().changed({name: {"staff": max(use.most_staff_by_hour)} for name, use in planned.items()})
    simulate(day, terminal, mix, watch=batches.append)
    ours, summary = best_of(runs, lambda: simulate(day, terminal, mix))
    theirs, waits = best_of(runs, simpy_model(terminal, batches))
    print(f"CPU: curbwise {ours:.2f} s, SimPy {simpy.__version__} {theirs:.2f} s: {theirs / ours:.1f} times as fast")
    for name, use in summary.queues.items():
        print(f"Mean wait at {name}: {use.wait_minutes.mean:.2f} min, in SimPy {waits[name]:.2f}")


if __name__ == "__main__":
    main()
