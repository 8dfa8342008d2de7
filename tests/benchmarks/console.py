"""The console with a year of history: page loads, an override's delay, and decisions under load.

python -m tests.benchmarks.console [--quick]
"""

import argparse
import json
import multiprocessing
import os
import queue
import re
import tempfile
import threading
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import httpx
import numpy as np

from controller.core.reasons import NoCongestion
from controller.core.state import LIFETIME, Decision, Source
from controller.storage.accounts import sessions, users
from controller.storage.accounts.database import Accounts
from controller.storage.accounts.roles import Role
from controller.storage.journal import decisions, readings, signs
from controller.storage.journal.shown_topic import SHOWN_TOPIC
from estimators.domain.vocabulary import DAY, INTERVAL, ROADWAYS, Message
from tests.support.browser import chromium
from tests.support.console import PASSWORD, api_client
from tests.support.field import Field, instant
from tests.support.home import Home
from tests.support.servers import Mosquitto

END = instant("2026-06-01T06:00:00-07:00")
CONSOLES = 50
PAGES = {
    "Live page, the server's part": "/sites/main",
    "Audit page": "/sites/main/audit",
    "Model page": "/sites/main/model",
    "Whole log as CSV": "/api/sites/main/audit.csv",
}
PAINTED = "performance.getEntriesByName('first-contentful-paint')[0]"
LOADED = "performance.getEntriesByType('navigation')[0]"


def traffic(start, rng):
    flow = 170 + 150 * np.sin(2 * np.pi * start / DAY) + rng.normal(0, 6)
    return max(1, round(flow)), round((24 if flow < 310 else 8) + rng.normal(0, 0.5), 1)


def store_history(site, days, rng):
    starts = range(END - days * DAY, END, INTERVAL)
    with site.open_journal() as journal, journal.transaction():
        rows = [readings.Reading(start, roadway, *traffic(start, rng)) for start in starts for roadway in ROADWAYS]
        readings.store(journal, rows, "benchmark", END)
        for start in starts:
            dark = Decision(start, start + LIFETIME, Message.NONE, Source.AUTO, NoCongestion())
            decisions.store(journal, dark, start)
            signs.confirm(journal, start, Message.NONE, SHOWN_TOPIC)


def watch(url, token, ready, answered):
    """Asks as open live pages do, each on a connection of its own."""

    def console(number):
        time.sleep(number / CONSOLES)
        with api_client(url, token) as client:
            page = client.get("/sites/main").text
            stamps = dict(re.findall(r'id="(\w+)" class="\w*" data-stamp="(\w+)"', page))
            ready.release()
            while True:
                time.sleep(1)
                changes = client.get("/sites/main/changes", params={"have": ",".join(stamps.values())})
                stamps |= {name: stamp for name, (stamp, _) in changes.raise_for_status().json().items()}
                with answered.get_lock():
                    answered.value += 1

    threads = [threading.Thread(target=console, args=(number,)) for number in range(CONSOLES)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def replay_again_and_again(url, token, ready, answered):
    with api_client(url, token) as client:
        ready.release()
        while True:
            with suppress(httpx.ReadTimeout):
                client.get("/sites/main/replay/report", params={"from": "2020-01-01"}).raise_for_status()
                answered.value += 1


@contextmanager
def beside(work, url, token, parts=1):
    """In a process of its own, so that the load does not share this one's interpreter."""
    spawn = multiprocessing.get_context("spawn")
    ready, answered = spawn.Semaphore(0), spawn.Value("i")
    process = spawn.Process(target=work, args=(url, token, ready, answered))
    process.start()
    try:
        assert all(ready.acquire(timeout=120) for _ in range(parts))
        time.sleep(2)
        yield answered
        assert process.is_alive()
    finally:
        process.kill()
        process.join()


def report(what, seconds, remark=""):
    median, p95, worst = 1000 * np.quantile(seconds, (0.5, 0.95, 1))
    print(f"{what:46} median {median:6.1f}  95% {p95:6.1f}  worst {worst:6.1f} ms  {remark}", flush=True)


class Stopwatch:
    """From an act to the message that answers it on the sign topic."""

    def __init__(self, field, rng):
        self.field, self.rng, self.now, self._heard = field, rng, END, queue.SimpleQueue()
        field.client.message_callback_add(
            "curbwise/main/sign", lambda _c, _u, m: self._heard.put((time.perf_counter(), json.loads(m.payload)))
        )

    def _until(self, began, matches):
        while True:
            at, sign = self._heard.get(timeout=60)
            if matches(sign):
                time.sleep(self.rng.uniform(0.1, 0.3))
                return at - began

    def decision(self):
        start, self.now, began = self.now, self.now + INTERVAL, time.perf_counter()
        for roadway in ROADWAYS:
            self.field.send(start, roadway, *traffic(start, self.rng))
        return self._until(began, lambda sign: instant(sign["time"]) == self.now)

    def override(self, api, number):
        body = {"message": list(Message)[number % 3], "minutes": 5, "reason": f"Trial {self.now} {number}"}
        began = time.perf_counter()
        api.put("/api/sites/main/override", json=body).raise_for_status()
        return self._until(began, lambda sign: sign["reason"] == body["reason"])


def page_loads(site, url, count):
    """Each in a new browser profile, so with nothing cached."""
    with Accounts(site.folder.parent) as accounts:
        users.add(accounts, "dana", Role.OPERATOR, PASSWORD, "benchmark")
        link = f"{url}/sign-in?link={sessions.make_link(accounts, 'dana')}"
    with chromium() as browser:
        for _ in range(count):
            with browser.new_context() as context:
                context.request.get(link, max_redirects=0)
                page = context.new_page()
                page.goto(f"{url}/sites/main")
                page.wait_for_function(f"() => {PAINTED}")
                yield page.evaluate(f"Math.max({PAINTED}.startTime, {LOADED}.duration)") / 1000


def timed(api, path):
    began = time.perf_counter()
    api.get(path).raise_for_status()
    return time.perf_counter() - began


def processor_share(pid, seconds=5):
    def ticks():
        return sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15]))

    before = ticks()
    time.sleep(seconds)
    return (ticks() - before) / os.sysconf("SC_CLK_TCK") / seconds


def measure(folder, days, trials):
    rng = np.random.default_rng(1)
    with Mosquitto(folder / "mosquitto") as broker, Field(broker) as field:
        home = Home(folder / "home").configure(broker)
        store_history(home.site(), days, rng)
        home.run("fit")
        url, token = f"http://127.0.0.1:{home.console_port}", home.run("token", "create", "b", "--role", "operator")
        token = token.strip()
        with home.service("--clock", "readings") as service, closing(api_client(url, token)) as api:
            field.wait_status("online")
            clock = Stopwatch(field, rng)
            clock.decision()
            assert api.get("/api/sites/main").json()["forecast"], "the planner should be deciding"
            print(f"{days} days of made-up readings, decisions and confirmations; {trials} trials of each delay")
            report("Live page in Chromium, loaded and painted", list(page_loads(home.site(), url, trials // 10)))
            assert api.post("/sign-in", data={"name": "dana", "password": PASSWORD}).status_code == 303
            for name, path in PAGES.items():
                report(name, [timed(api, path) for _ in range(3)])
            report("Override to the sign topic", [clock.override(api, n) for n in range(trials)])
            report("Readings to the sign topic", [clock.decision() for _ in range(trials)])
            alone = processor_share(service.pid)
            with beside(watch, url, token, CONSOLES) as answered:
                watched = processor_share(service.pid)
                print(f"The service at rest uses {alone:.1%} of a core, and {watched:.1%} with {CONSOLES} consoles")
                began, before = time.monotonic(), answered.value
                delays = [clock.decision() for _ in range(trials)]
                rate = (answered.value - before) / (time.monotonic() - began)
                report(f"Readings, with {CONSOLES} consoles open", delays, f"({rate:.0f} updates a second)")
                report(f"Override, with {CONSOLES} consoles open", [clock.override(api, n) for n in range(trials)])
            with beside(replay_again_and_again, url, token):
                report("Readings, while all history is replayed", [clock.decision() for _ in range(trials)])
            peak_kb = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{service.pid}/status").read_text())[1]
            print(f"The service's peak memory: {int(peak_kb) / 1024:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a month of history, and fewer trials")
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(scratch), *((30, 20) if parser.parse_args().quick else (365, 60)))
