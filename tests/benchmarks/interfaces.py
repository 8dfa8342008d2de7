"""Every command, route and page on small, usual and large inputs, with each command's peak memory.

python -m tests.benchmarks.interfaces [--quick] [--days N ...] [--only longest|commands]

`longest` is what users wait for most: `fit` on 124 days, compiling for the first fit, and a year's replay.
The history is the default simulated airport's. Surveys and choice data grow in proportion to it.
"""

import argparse
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
from datetime import timedelta
from pathlib import Path

import pandas as pd

from controller.storage.accounts import tokens
from controller.storage.accounts.database import Accounts
from controller.storage.accounts.roles import Role
from simulators.scenario.description import Scenario
from tests.benchmarks.history import simulate_history
from tests.support import choices
from tests.support.console import api_client
from tests.support.field import Field
from tests.support.home import Home
from tests.support.public_data import DATA
from tests.support.servers import Mosquitto

DAYS = (14, 365, 3650)
LONGEST_SIMULATION = 364
CHOICE_DATA = DATA / "choice/swissmetro.dat"
COMMANDS = """
--help
init --config other.toml
import readings readings.csv
import signs signs.csv
import flights flights.csv
export readings
fit
replay --from {last_month} --html replay.html
study
forecast
backtest counts.csv --count flow --from {last_week}
simulate airport --out more --days {simulated}
simulate terminal --from {last_day}
terminal ask shops --given class=business
choice fit spec.toml choices.csv
choice transfer spec.toml choices.csv choices.csv
choice airport init
choice scenarios dearer_parking.toml rail_link.toml
survey example other-level --out plan.toml
survey design plan.toml --out design.csv
survey simulate plan.toml design.csv --respondents {respondents} --out answers.csv
survey fit plan.toml design.csv answers.csv
token create monitor --role viewer
doctor
backup backup.zip
restore backup.zip --replace
"""
# A child's peak memory starts at its parent's, so a small process stands in between.
STOPWATCH = """
import resource, subprocess, sys, time
began = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(status, time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
SITE = "/api/sites/main"
OVERRIDE = {"message": "use_arrivals", "minutes": 30, "reason": "Timing"}
REQUESTS = [
    *(("GET", path, None) for path in ("/healthz", "/readyz", "/metrics", "/api/sites", SITE, "/api/iris-feed")),
    *(("GET", path, None) for path in (f"{SITE}/audit", f"{SITE}/audit.csv", "/api/users", "/openapi.json")),
    ("PUT", f"{SITE}/override", OVERRIDE),
    ("DELETE", f"{SITE}/override", None),
    ("PUT", f"{SITE}/mode", {"mode": "auto"}),
    ("PUT", f"{SITE}/detectors/arrivals", {"in_service": True}),
    *(("GET", f"/sites/main{page}", None) for page in ("", "/changes", "/audit", "/model", "/replay")),
    *(("GET", path, None) for path in ("/", "/sign-in", "/accounts")),
]


def write_inputs(home, days):
    """A history longer than the simulator's is that one again, whole weeks earlier."""
    simulate_history(home, min(days, LONGEST_SIMULATION))
    for name in ("readings", "signs", "flights"):
        table = pd.read_csv(home.folder / f"{name}.csv")
        times = [column for column in ("time", "start", "end", "scheduled", "estimated") if column in table]
        instants = {column: pd.to_datetime(table[column], utc=True).dt.tz_localize(None) for column in times}
        copies = (
            table.assign(
                **{column: (at - timedelta(earlier)).astype("string") + "Z" for column, at in instants.items()}
            )
            for earlier in reversed(range(0, max(1, days - 14), LONGEST_SIMULATION))
        )
        table = pd.concat(copies)
        table.to_csv(home.folder / f"{name}.csv", index=False)
        if name == "readings":
            table[table.roadway == "departures"].to_csv(home.folder / "counts.csv", index=False)
            last = pd.Timestamp(table.time.iloc[-1]).date()
    home.write("spec.toml", choices.MULTINOMIAL)
    people = pd.read_csv(CHOICE_DATA, sep="\t")
    people.sample(max(3000, len(people) * days // 365), replace=True, random_state=0).to_csv(
        home.folder / "choices.csv"
    )
    before = {"last_month": 28, "last_week": 7, "last_day": 1}
    return {name: last - timedelta(n) for name, n in before.items()} | {
        "simulated": min(days, 1096) // 4,
        "respondents": max(100, days),
    }


def time_command(home, line, **variables):
    """Wall seconds and peak memory in MB."""
    command = [sys.executable, "-c", STOPWATCH, sys.executable, "-m", "controller.cli", *shlex.split(line)]
    done = subprocess.run(
        command, cwd=home.folder, env=os.environ | variables, capture_output=True, text=True, check=True
    )
    status, seconds, kilobytes = map(float, done.stdout.split())
    assert status == 0 or line == "doctor", f"{line}: {done.stderr}"  # the doctor finds the readings old
    return seconds, kilobytes / 1024


def figures(seconds, megabytes):
    return f"{seconds:.2f} s, {megabytes:,.0f} MB"


def site_with_history(folder, days):
    home = Home(folder).configure(timezone=Scenario().timezone.key)
    simulate_history(home, days)
    for kind in ("readings", "signs", "flights"):
        home.run("import", kind, f"{kind}.csv")
    return home


def longest_waits(fit_days, replay_days):
    """Each fit is a site's first. The earlier of the two starts with nothing compiled."""
    with tempfile.TemporaryDirectory() as folder:
        home = site_with_history(Path(folder, "first"), fit_days)
        twin = Home(shutil.copytree(home.folder, Path(folder, "twin")))
        cold, warm = (time_command(one, "fit", NUMBA_CACHE_DIR=f"{folder}/compiled") for one in (home, twin))
        yield f"`fit` on {fit_days} days", figures(*warm)
        yield "What the first `fit` adds for compiling", f"{cold[0] - warm[0]:.2f} s"
        home = site_with_history(Path(folder, "year"), replay_days)
        last_day = pd.Timestamp(pd.read_csv(home.folder / "readings.csv").time.iloc[-1]).date()
        for line in ("fit", f"replay --from {last_day - timedelta(7)}"):  # so that the replay compiles nothing
            time_command(home, line)
        yield f"`replay` of {replay_days} days, with its what-if", figures(*time_command(home, "replay"))


def time_requests(home, broker):
    with Accounts(home.site().folder.parent) as accounts:
        token = tokens.create(accounts, "timer", Role.ADMIN, "benchmark")
    with (
        Field(broker) as field,
        home.service("--clock", "readings"),
        api_client(f"http://127.0.0.1:{home.console_port}", token, follow_redirects=True) as client,
    ):
        field.wait_status("online")
        for method, path, body in REQUESTS:
            answers = [client.request(method, path, json=body).raise_for_status() for _ in range(5)]
            yield f"{method} {path}", f"{statistics.median(a.elapsed.total_seconds() for a in answers) * 1000:.0f} ms"


def measure(days):
    with tempfile.TemporaryDirectory() as folder, Mosquitto(Path(folder, "broker")) as broker:
        home = Home(Path(folder, "home")).configure(broker, timezone=Scenario().timezone.key)
        values = write_inputs(home, days)
        for line in COMMANDS.strip().splitlines():
            name = " ".join(word for word in line.split(" --")[0].split() if "." not in word)
            yield name, figures(*time_command(home, line.format(**values)))
        yield from time_requests(home, broker)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--days", type=int, nargs="+")
    parser.add_argument("--only", choices=["longest", "commands"])
    options = parser.parse_args()
    if options.only != "commands":
        for name, figure in longest_waits(*((14, 14) if options.quick else (124, 365))):
            print(f"{name}: {figure}", flush=True)
    if options.only == "longest":
        return
    sizes, rows = options.days or (DAYS[:1] if options.quick else DAYS), {}
    for days in sizes:
        for name, figure in measure(days):
            print(f"{days} days: {name}: {figure}", file=sys.stderr, flush=True)
            rows.setdefault(name, []).append(figure)
    print(f"| | {' | '.join(f'{days:,} days' for days in sizes)} |\n|---|{'---|' * len(sizes)}")
    for name, cells in rows.items():
        print(f"| `{name}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
