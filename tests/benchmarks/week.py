"""The week ahead and an entry's preview at a fitted site, at steps of 15 minutes and of 1, and with a full calendar.

python -m tests.benchmarks.week
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import expect

from controller.config.loading import load_config
from controller.demo.past import simulate_past
from controller.demo.roadside import Roadside
from estimators.domain.local_time import iso
from estimators.domain.vocabulary import DAY, HOUR, MINUTE, ROADWAYS
from simulators.scenario.description import Scenario
from tests.support.browser import chromium
from tests.support.console import ControlRoom
from tests.support.home import Home
from tests.support.servers import Mosquitto

SITE = "/api/sites/main"


def children_cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(name, work):
    began, cpu = time.perf_counter(), children_cpu()
    work()
    print(f"  {name:28}{time.perf_counter() - began:6.2f} s, and {children_cpu() - cpu:4.1f} s of CPU in a child")


def measure(folder, step_minutes, browser):
    scenario = Scenario()
    with Mosquitto(folder / "mosquitto") as broker:
        home = Home(folder / "home").configure(broker, timezone=scenario.timezone, extra=f"{step_minutes=}")
        trial = simulate_past(home.site(), scenario, more_days=8, seed=1)
        home.run("fit")
        with ControlRoom(home) as room, Roadside(trial, load_config(home.config_path).mqtt, home.site()) as roadside:
            for _ in range(HOUR // (step_minutes * MINUTE)):
                roadside.play_interval()
            api, page, now, zone = room.client("operator"), browser.new_page(), trial.world.now, home.site().zone
            page.goto(room.link("dana"))

            def works(number, start):
                times = {"start": iso(start, zone), "end": iso(start + HOUR, zone)}
                return times | {"reason": f"Works {number}", "roadway": ROADWAYS[number % 2], "capacity_percent": 80}

            def week_page():
                page.goto(f"{room.url}/sites/main/week")
                expect(page.locator(".glance a")).to_have_count(7)

            def preview(entry):
                return lambda: api.post(f"{SITE}/calendar/preview", json=entry).raise_for_status()

            def command():
                arguments = [sys.executable, "-m", "controller.cli", "forecast", "--hours", "168"]
                subprocess.run(arguments, cwd=home.folder, check=True, capture_output=True)

            for first, last in ((0, 10), (10, 990)):
                for number in range(first, last):
                    api.post(f"{SITE}/calendar", json=works(number, now + number * 8 * HOUR)).raise_for_status()
                print(f"Steps of {step_minutes} min, {last} entries")
                timed("Live page, the server's part", lambda: api.get("/sites/main").raise_for_status())
                timed("The list of entries", lambda: api.get("/sites/main/week/calendar").raise_for_status())
                timed("Week page in Chromium", week_page)
                page.goto("about:blank")
                timed("Preview of a day", preview(works(-1, now + DAY)))
                timed("Preview of a week", preview({"reason": "Trial", "bars": "use_arrivals"}))
                timed("forecast --hours 168", command)


if __name__ == "__main__":
    with chromium() as browser:
        for minutes in (15, 1):
            with tempfile.TemporaryDirectory() as folder:
                measure(Path(folder), minutes, browser)
