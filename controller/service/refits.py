"""Has each site fitted once it has a week of readings, and every night after, by a child process."""

import logging
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from controller.journal import readings
from controller.service.alarms import Alarms
from controller.service.runner import SiteRunner
from controller.site import Site
from estimators.local_time import wall_seconds
from estimators.site_model import SiteModel
from estimators.vocabulary import DAY, HOUR, INTERVAL, WEEK, Instant

log = logging.getLogger(__name__)

# -P keeps the working folder, which may hold anything, off the child's import path.
FIT_COMMAND = (sys.executable, "-P", "-m", "controller.cli", "fit", "--json", "--background")
NIGHTLY_AT = 3 * HOUR
CHECK_SECONDS = 10
RETRY_SECONDS = HOUR
TIME_LIMIT_SECONDS = HOUR
ENOUGH_READINGS = 0.9 * 2 * WEEK / INTERVAL
"""A week of both roadways, allowing for gaps."""


def is_due(site: Site, model: SiteModel | None, now: Instant) -> bool:
    if model:
        fitted_night, tonight = (wall_seconds(np.array([model.fitted_at, now]), site.zone) - NIGHTLY_AT) // DAY
        if fitted_night == tonight and all(model.curves):
            return False
    with site.open_journal() as journal:
        start, end = readings.period(journal) or (0, 0)
        news = end > (model.history_end if model else 0)
        return news and end - start >= WEEK and readings.count(journal) >= ENOUGH_READINGS


class Refits:
    def __init__(self, config_path: Path, runners: Sequence[SiteRunner], alarms: Alarms) -> None:
        self._config_path, self._runners, self._alarms = config_path.resolve(), runners, alarms
        self._tried: dict[str, float] = {}

    def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            for runner in self._runners:
                site = runner.site
                rested = time.monotonic() - self._tried.get(site.name, -RETRY_SECONDS) >= RETRY_SECONDS
                try:
                    if not is_due(site, runner.model, runner.now):  # whoever fitted it
                        self._alarms.clear(site.name, "model", "refit")
                    elif rested and not stop.is_set():
                        self._tried[site.name] = time.monotonic()
                        self._fit(site, stop)
                        self._alarms.clear(site.name, "model", "refit")
                except Exception as error:
                    detail = f"The refit failed, and the last model stays in use. {error}"
                    self._alarms.raise_(site.name, "model", "refit_failed", detail, "refit")
            stop.wait(CHECK_SECONDS)

    def _fit(self, site: Site, stop: threading.Event) -> None:
        log.info("Fitting the model", extra={"site": site.name})
        command = [*FIT_COMMAND, "--config", str(self._config_path), "--site", site.name]
        deadline = time.monotonic() + TIME_LIMIT_SECONDS
        with (
            tempfile.TemporaryFile("w+") as errors,
            subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors) as child,
        ):
            while child.poll() is None:
                if stop.wait(0.2) or time.monotonic() > deadline:
                    child.kill()
                    child.wait()
            if child.returncode and not stop.is_set():
                errors.seek(0)
                raise RuntimeError(errors.read()[-400:].strip() or "It was killed, or ran out of time.")
