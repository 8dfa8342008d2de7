"""Has each site fitted every night by a child process, and keeps its model's record up to date between fits."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from controller.core.alarms import AlarmKind, Part
from controller.explanations.trust import trust_sentences
from controller.service.alarms import Alarms
from controller.service.child_process import Cancelled, run_in_child
from controller.service.runner import SiteRunner
from controller.storage.journal import readings
from controller.storage.site import Site
from controller.usecases.models import site_trust
from controller.usecases.scheduled_seats import follow_schedule
from controller.usecases.scoring import with_live_score
from estimators.detectors.congestion import MIN_READINGS
from estimators.domain.local_time import wall_seconds
from estimators.domain.vocabulary import DAY, HOUR, Instant, Roadway
from estimators.errors import FitError
from estimators.site.model import SiteModel

log = logging.getLogger(__name__)

REFIT = "controller.usecases.refitting:refit"
NICENESS = 15
NIGHTLY_AT = 3 * HOUR
CHECK_SECONDS = 10
RETRY_SECONDS = HOUR
SCHEDULE_SECONDS = 600
"""How often the live flights are compared with a scenario's change of seats."""
SCORE_SECONDS = HOUR
TIME_LIMIT_SECONDS = HOUR


def is_due(site: Site, model: SiteModel | None, now: Instant) -> bool:
    """A site's first fit is due once a night has come since its readings began, and they are enough."""
    if model and all(model.curves) and _same_night(site, model.fitted_at, now):
        return False
    with site.open_journal() as journal:
        start, end = readings.period(journal) or (now, 0)
        # A model whose history ends in the future was fitted on a misdated reading.
        if _same_night(site, start, now) or (model and end <= model.history_end <= now + HOUR):
            return False
        return bool(model and all(model.curves)) or _has_enough(readings.between(journal, start, end))


def _same_night(site: Site, then: Instant, now: Instant) -> bool:
    first, second = (wall_seconds(np.array([then, now]), site.zone) - NIGHTLY_AT) // DAY
    return bool(first == second)


def _has_enough(stored: Iterable[readings.Reading]) -> bool:
    with_speed: Counter[Roadway] = Counter()
    for reading in stored:
        with_speed[reading.roadway] += reading.speed is not None
        if with_speed[reading.roadway] >= MIN_READINGS:
            return True
    return False


class Refits:
    def __init__(self, runners: Sequence[SiteRunner], alarms: Alarms) -> None:
        self._runners, self._alarms = runners, alarms
        self._tried: dict[str, float] = {}
        self._scored: dict[str, tuple[SiteModel, float]] = {}
        self._followed: dict[str, float] = {}

    def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            for runner in self._runners:
                name = runner.site.name
                try:
                    self._keep_score(runner)
                    self._fit_if_due(runner, stop)
                    self._follow_schedule(runner)
                except Cancelled:
                    return
                except Exception as error:
                    log.debug("The refit failed", exc_info=True, extra={"site": name})
                    detail = f"The refit failed, and the last model stays in use. {error}"
                    self._alarms.raise_(name, AlarmKind.REFIT_FAILED, detail, "refit")
            stop.wait(CHECK_SECONDS)

    def _keep_score(self, runner: SiteRunner) -> None:
        site, model = runner.site, runner.fitted_model
        scored, when = self._scored.get(site.name, (None, 0))
        if model is None or (model is scored and time.monotonic() - when < SCORE_SECONDS):
            return
        self._scored[site.name] = model, time.monotonic()
        live = with_live_score(site, model, runner.now)
        if live is not model:
            before, after = site_trust(site, runner.model), site_trust(site, live)
            runner.use_score(model, live)
            if [each.stance for each in before] != [each.stance for each in after]:
                log.warning(" ".join(trust_sentences(after, None, site.settings)), extra={"site": site.name})

    def _follow_schedule(self, runner: SiteRunner) -> None:
        if time.monotonic() - self._followed.get(runner.site.name, -SCHEDULE_SECONDS) >= SCHEDULE_SECONDS:
            self._followed[runner.site.name] = time.monotonic()
            follow_schedule(runner.site, runner.now)

    def _fit_if_due(self, runner: SiteRunner, stop: threading.Event) -> None:
        site = runner.site
        rested = time.monotonic() - self._tried.get(site.name, -RETRY_SECONDS) >= RETRY_SECONDS
        if not is_due(site, runner.model, runner.now):  # whoever fitted it
            self._alarms.clear(site.name, Part.MODEL, "refit")
        elif rested and not stop.is_set():
            self._tried[site.name] = time.monotonic()
            log.info("Fitting the model", extra={"site": site.name})
            try:
                run_in_child(REFIT, site, limit_seconds=TIME_LIMIT_SECONDS, cancelled=stop.is_set, niceness=NICENESS)
            except TimeoutError:
                raise FitError("It ran out of time.") from None
            self._alarms.clear(site.name, Part.MODEL, "refit")
