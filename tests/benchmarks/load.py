"""The service under load, as a process, with a fitted planner, real Mosquitto and InfluxDB, and simulated traffic.

It measures how fast a backlog drains, how soon 100 sites all decide, and one site's memory over a year.
Run it on an otherwise idle machine. CPU seconds are given beside the wall times in case it is not.
"""

import argparse
import csv
import shutil
import statistics
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

import psutil

from controller.storage.journal import history, readings
from controller.usecases.fitting import fit_site
from estimators.domain.vocabulary import DAY, MINUTE
from simulators.scenario.description import Scenario
from tests.benchmarks.history import simulate_history
from tests.support.field import Field, instant
from tests.support.home import Home, site_table
from tests.support.servers import InfluxDB, ShippedMosquitto, eventually
from tests.support.sign import StandInSign

FITTED_DAYS = 28
PATIENCE = 1800
TIMEZONE = Scenario().timezone.key


class Airport:
    """A site's folder with four weeks of history and its model, and the readings and flights that follow."""

    def __init__(self, folder, days, step_minutes=15):
        self.step_minutes, self.step = step_minutes, step_minutes * MINUTE
        home = Home(folder).configure(timezone=TIMEZONE)
        simulate_history(home, FITTED_DAYS + days, step_minutes)
        rows = _rows(folder / "readings.csv")
        self.start = instant(rows[0]["time"]) + FITTED_DAYS * DAY
        self.readings = [
            (instant(row["time"]), row["roadway"], float(row["flow"]), float(row["speed"]) if row["speed"] else None)
            for row in rows
            if instant(row["time"]) >= self.start
        ]
        self.flights = defaultdict(list)
        for row in _rows(folder / "flights.csv"):
            flight = {key: row[key] for key in ("flight", "direction", "scheduled", "seats")}
            self.flights[(instant(row["scheduled"]) - self.start) // DAY].append(flight)
        for kind, column, end in (("readings", "time", 0), ("signs", "end", 0), ("flights", "scheduled", 2 * DAY)):
            past = [row for row in _rows(folder / f"{kind}.csv") if instant(row[column]) < self.start + end]
            lines = [",".join(past[0]), *(",".join(row.values()) for row in past)]
            home.run("import", kind, home.write("past.csv", "\n".join(lines)))
        self.site = home.site()
        with self.site.open_journal() as journal:
            model = fit_site(self.site, history.load_all(journal), int(time.time()), lambda _: None, sample=False)
            self.stored = readings.count(journal)
        assert model.dynamics, "the planner would not be used"
        model.save(self.site.model_path)


def _rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def _count(journal, step):
    return journal.sql.execute(f"SELECT count(*) FROM {readings.TABLES[step]}").fetchone()[0]


@contextmanager
def installation(airport, sites=1, tables="", extra=""):
    settings = {"timezone": TIMEZONE, "extra": f"step_minutes = {airport.step_minutes}\n{extra}"}
    with (
        tempfile.TemporaryDirectory() as folder,
        ShippedMosquitto(Path(folder, "mosquitto"), anonymous=True) as broker,
        InfluxDB(Path(folder, "influx")) as influx,
        Field(broker) as field,
    ):
        home = Home(Path(folder, "home")).configure(broker, influx, tables=tables, **settings)
        main = shutil.copytree(airport.site.folder, home.site().folder)
        # As on any day but its first, the service has a session with the broker and has forwarded its history.
        with home.service("--clock", "readings"):
            wait_online(field)
            eventually(lambda: influx.count() == airport.stored, "the history to be forwarded", PATIENCE)
        field.wait_status("offline")
        others = [shutil.copytree(main, main.with_name(f"site{number}")).name for number in range(1, sites)]
        tables += "".join(site_table(name, **settings) for name in others)
        yield home.configure(broker, influx, tables=tables, **settings), field, ["main", *others]


def cpu_seconds(process):
    return sum(psutil.Process(process.pid).cpu_times()[:2])


def megabytes(process):
    return psutil.Process(process.pid).memory_info().rss / 1e6


def wait_online(field):
    statuses = field.heard["curbwise/status"]
    eventually(lambda: statuses and statuses[-1]["state"] == "online", "the service", PATIENCE)


def days_of(count, step):
    """The days that hold this many readings."""
    return count // 2 * step // DAY + 1


def drain(airport, count, clock):
    """On the wall clock a backlog is only stored. On the readings' clock each of its intervals is also decided."""
    backlog, step = airport.readings[:count], airport.step
    # On the wall clock they must lie in the past, and before the model's history so that no refit is due.
    shift = 0 if clock == "readings" else (FITTED_DAYS + days_of(count, step)) * DAY
    with (
        installation(airport, extra="keep_steps_days = 3650") as (home, field, _),
        home.site().open_journal() as journal,
    ):
        before = _count(journal, step)
        for start, *rest in backlog:
            field.send(start - shift, *rest)
        field.flush()
        with home.service("--clock", clock) as process:
            eventually(lambda: _count(journal, step) > before, "the first reading", PATIENCE)
            began, cpu, left = time.monotonic(), cpu_seconds(process), before + count - _count(journal, step)
            eventually(lambda: _count(journal, step) == before + count, "the last reading", PATIENCE)
            seconds, cpu = time.monotonic() - began, cpu_seconds(process) - cpu
    print(
        f"A backlog of {count} at {airport.step_minutes} min, {clock} clock: "
        f"{left / seconds:.0f} readings a second ({left / cpu:.0f} a CPU second)"
    )


def many_sites(airport, sites, intervals):
    """Every site's readings arrive at once, from midnight on through the morning peak."""
    with installation(airport, sites) as (home, field, names), home.service("--clock", "readings") as process:
        wait_online(field)
        waits, cpus = [], []
        for i in range(intervals):
            began, cpu, end = time.monotonic(), cpu_seconds(process), airport.start + (i + 1) * airport.step
            for name in names:
                for reading in airport.readings[2 * i : 2 * i + 2]:
                    field.send(*reading, site=name)
            for name in names:
                field.wait_sign(name, time=end)
            waits.append(time.monotonic() - began)
            cpus.append(cpu_seconds(process) - cpu)
        lit = sum(sign["message"] != "none" for sign in field.signs())
        print(
            f"{sites} sites, {len(waits)} intervals ({lit} lit): all decided in {statistics.median(waits):.2f} s, "
            f"at worst {max(waits):.2f} s ({max(cpus):.2f} CPU seconds); {megabytes(process):.0f} MB"
        )


def year(airport, days):
    """With flights each day and a sign. Refits are left out: they run in a process of their own."""
    with (
        StandInSign() as sign,
        installation(airport, tables=sign.toml(poll_seconds=30)) as (home, field, _),
        home.service("--clock", "readings") as process,
    ):
        wait_online(field)
        sizes, by_day, began, cpu = [], defaultdict(list), time.monotonic(), cpu_seconds(process)
        for reading in airport.readings:
            by_day[(reading[0] - airport.start) // DAY].append(reading)
        for day in range(days):
            end = airport.start + (day + 1) * DAY
            field.publish("flights", airport.flights[day + 1])
            for reading in by_day[day]:
                field.send(*reading)
            field.wait_sign(time=end)
            field.signs().clear()
            sizes.append(megabytes(process))
        seconds, cpu = time.monotonic() - began, cpu_seconds(process) - cpu
    print(f"{days} days at {airport.step_minutes} min took {seconds:.0f} s ({cpu:.0f} CPU seconds in the service)")
    marks = ", ".join(f"day {day + 1}: {sizes[day]:.0f}" for day in (0, days // 12, days // 2, days - 1))
    print(f"One site's memory in MB: {marks}; at most {max(sizes):.0f}. {len(sign.activations)} sign activations")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--only", choices=["drain", "sites", "year"], action="append")
    parser.add_argument("--step-minutes", type=int, choices=[1, 5, 15], default=15)
    parser.add_argument("--days", type=int, help="in place of a year")
    options = parser.parse_args()
    count, sites, days = (4000, 20, 24) if options.quick else (20_000, 100, 365)
    days = options.days or (days * options.step_minutes // 15 if options.quick else days)
    parts = options.only or ["drain", "sites", "year"]
    simulated = max(days_of(count, options.step_minutes * MINUTE), days * ("year" in parts)) + 1
    with tempfile.TemporaryDirectory() as folder:
        airport = Airport(Path(folder), simulated, options.step_minutes)
        if "drain" in parts:
            drain(airport, count, "wall")
            drain(airport, count // 5, "readings")
        if "sites" in parts:
            many_sites(airport, sites, 32)
        if "year" in parts:
            year(airport, days)


if __name__ == "__main__":
    main()
