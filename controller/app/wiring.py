"""Puts the service together, starts it and stops it. The only module that knows every part."""

import logging
import signal
import sqlite3
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from controller.adapters.influx.client import Influx
from controller.adapters.influx.forwarder import Forwarder
from controller.adapters.influx.poller import Poller
from controller.adapters.mqtt.broker import Broker
from controller.adapters.mqtt.feeds import feed_subscriptions
from controller.adapters.mqtt.session import SessionKeeper
from controller.adapters.mqtt.subscriptions import Subscription, site_subscriptions
from controller.adapters.notify.monthly import MonthlyReports
from controller.adapters.notify.notifier import make_notifiers
from controller.adapters.signs.driver import SignDriver
from controller.adapters.signs.iris_feed import Feed
from controller.app import watchdog
from controller.config.loading import Config
from controller.console.server import Console
from controller.core.alarms import Alarm, AlarmKind, Part
from controller.core.state import Decision
from controller.explanations.reasons import sentence
from controller.service.alarms import Alarms
from controller.service.clocks import Clock, ReadingsClock, WallClock
from controller.service.refits import Refits
from controller.service.runner import Listener, SiteRunner
from controller.service.sign_status import StatusBoard
from controller.service.sign_watch import OVERRIDE_SUBJECT
from controller.service.site_loop import SiteLoop
from controller.service.unclaimed import Unclaimed
from controller.service.view import ServiceView
from controller.storage.journal.shown_topic import SHOWN_TOPIC
from controller.storage.lock import exclusive_use
from controller.storage.site import Site, all_sites
from controller.storage.spool import Spool
from estimators.domain.vocabulary import MINUTE
from estimators.errors import CurbwiseError, InputError

log = logging.getLogger(__name__)

STUCK_SECONDS = 10 * MINUTE
"""Far longer than a site waits for its journal."""
SIGNS_SHUTDOWN_SECONDS = 10


class Service:
    """`with service.running(): service.wait()`."""

    def __init__(self, config: Config, config_path: Path, readings_clock: bool = False) -> None:
        self.config, self.readings_clock = config, readings_clock
        for site_name, site in config.sites.items():
            for name, sign in site.signs.items():
                if sign.missing_secret:
                    raise InputError(
                        f"{config_path}: sites.{site_name}.signs.{name}.{sign.missing_secret}: is required"
                    )
        self.alarms = Alarms()
        self.broker = Broker(config.mqtt, self.alarms)
        self.runners: dict[str, SiteRunner] = {}
        self.signs = StatusBoard()
        self.feed = Feed(self.runners, self.signs, self.alarms)
        self.listeners: list[Listener] = [self.broker.publish, _ChangeLog()]
        self.stop = threading.Event()
        self._threads: list[threading.Thread] = []
        self._loops: list[SiteLoop] = []

    @contextmanager
    def running(self) -> Iterator[None]:
        # A decision lets go of the interpreter at each query, and must not then wait 5 ms to have it back.
        sys.setswitchinterval(0.0005)
        with ExitStack() as stack:
            stack.enter_context(exclusive_use(self.config.data_folder))
            session = SessionKeeper(self.config.data_folder, self.config.mqtt.client_id, self.runners, self.alarms)
            spool = Spool(self.config.data_folder)
            stack.callback(spool.close)
            for site in all_sites(self.config):
                self._loops.append(SiteLoop(site.name, self._open(site, stack), spool, self.alarms))
            if not self.runners:
                raise CurbwiseError(" ".join(alarm.detail for alarm in self.alarms.active()))
            self._clear_orphaned_alarms()
            notifiers = make_notifiers(self.config, self.runners, self.alarms)
            monthly = MonthlyReports(self.config, self.runners, self.alarms)
            console = Console(self._view())
            self._start_signs(stack)
            stack.callback(self._shut_down, len(self._threads))
            self._start("console", console.run)
            for notifier in notifiers:
                self._start(notifier.destination.name, notifier.run)
            self._start("monthly reports", monthly.run)
            for loop in self._loops:
                self._start(f"site {loop.name}", loop.run)
            unclaimed = Unclaimed(self.config.sites, spool, self.alarms)
            self._start("unclaimed messages", unclaimed.run)
            subscriptions = [each for loop in self._loops for each in site_subscriptions(loop.name, loop.inbox.put)]
            subscriptions += self._start_feeds()
            self.broker.start(session, subscriptions, unclaimed.inbox.put, self._republish)
            runners = list(self.runners.values())
            if self.config.influx:
                self._start("forwarder", Forwarder(Influx(self.config.influx), runners, self.alarms).run)
            if not self.readings_clock:
                self._start("refits", Refits(runners, self.alarms).run)
            yield

    def stop_on_signals(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: self.stop.set())

    def wait(self) -> None:
        """Until told to stop. If a thread dies or hangs, the process must exit so that it is started again."""
        clock_watch = watchdog.ClockWatch(self.alarms)
        watchdog.tell_systemd("READY=1")
        while not self.stop.wait(0.5):
            if (failure := self._failure()) and not self.stop.is_set():
                raise CurbwiseError(f"{failure}, so the service stops.")
            watchdog.tell_systemd("WATCHDOG=1")
            clock_watch.check()
            self.feed.watch()
            if shortage := watchdog.disk_shortage(self.config.data_folder):
                self.alarms.raise_(None, AlarmKind.DISK_LOW, shortage)
            else:
                self.alarms.clear(None, Part.JOURNAL)

    def _view(self) -> ServiceView:
        return ServiceView(
            config=self.config,
            runners=self.runners,
            alarms=self.alarms,
            signs=self.signs,
            readings_clock=self.readings_clock,
            broker_online=lambda: self.broker.online,
            fetch_iris_feed=self.feed.fetch,
        )

    def _clear_orphaned_alarms(self) -> None:
        """An alarm from before a restart would stay for ever if the part that clears it no longer runs."""
        for alarm in self.alarms.active():
            if not self._is_watched(alarm):
                self.alarms.clear(*alarm.key)

    def _is_watched(self, alarm: Alarm) -> bool:
        if alarm.kind.part is Part.INFLUX:
            return self.config.influx is not None
        if alarm.kind.part is Part.SIGN and alarm.site:
            return alarm.subject in (*self.config.sites[alarm.site].signs, SHOWN_TOPIC, OVERRIDE_SUBJECT)
        if alarm.kind is AlarmKind.MODEL_DAMAGED and alarm.site:
            return self.runners[alarm.site].site.model_path.exists()
        return not (alarm.kind is AlarmKind.REFIT_FAILED and self.readings_clock)

    def _failure(self) -> str:
        dead = [thread.name for thread in self._threads if not thread.is_alive()]
        dead += [] if self.broker.is_alive() else ["MQTT"]
        stuck = [loop.name for loop in self._loops if time.monotonic() - loop.heartbeat > STUCK_SECONDS]
        return f"The {dead[0]} thread died" if dead else f"The site {stuck[0]} thread hangs" if stuck else ""

    def _open(self, site: Site, stack: ExitStack) -> SiteRunner | None:
        grace_seconds = round(site.settings.grace_minutes * MINUTE)
        clock: Clock = ReadingsClock() if self.readings_clock else WallClock(grace_seconds)
        try:
            runner = self.runners[site.name] = SiteRunner(site, clock, self.listeners, self.alarms)
        except (InputError, OSError, sqlite3.Error) as error:
            self.alarms.raise_(site.name, AlarmKind.JOURNAL_FAILING, f"The site cannot start: {error}")
            return None
        stack.callback(_attempt, runner.close, "The journal was not closed", site.name)
        for note in site.settings.wording_advice():
            log.warning(note, extra={"site": site.name})
        return runner

    def _start_feeds(self) -> list[Subscription]:
        """Polls those in InfluxDB, and gives the subscriptions of the others."""
        subscriptions = []
        for loop in self._loops:
            feeds = self.config.sites[loop.name].feeds
            subscriptions += feed_subscriptions(self.config.sites[loop.name], loop.inbox.put)
            if loop.name in self.runners and any(feed.measurement for feed in feeds):
                poller = Poller(self.runners[loop.name].site, self.config.influx, loop.inbox.put, self.alarms)
                self._start(f"feeds of {loop.name}", poller.run)
        return subscriptions

    def _start_signs(self, stack: ExitStack) -> None:
        self.feed.watch()
        if any(sign.host for runner in self.runners.values() for sign in runner.site.settings.signs.values()):
            if self.readings_clock:
                log.warning("The configured signs are driven on the readings' clock too. Is any of them a real one?")
            driver = SignDriver(self.runners, self.signs, self.alarms)
            self.listeners.append(driver.want)
            # Before the first poll, or a message that outlived a crash would be blanked and put up again.
            for name, runner in self.runners.items():
                _attempt(runner.republish, "The decision in force was not resumed", name)
            stack.callback(self._start("signs", driver.run).join, SIGNS_SHUTDOWN_SECONDS)
            stack.callback(driver.stop)

    def _start(self, name: str, work: Callable[[threading.Event], None]) -> threading.Thread:
        thread = threading.Thread(target=work, args=(self.stop,), name=name, daemon=True)
        thread.start()
        self._threads.append(thread)
        return thread

    def _republish(self) -> None:
        # Only a request: the MQTT thread serves every site, so it may not wait for one.
        for loop in self._loops:
            loop.republish.set()

    def _shut_down(self, outlasting: int) -> None:
        """The first `outlasting` threads are still needed to darken the signs."""
        watchdog.tell_systemd("STOPPING=1")
        self.stop.set()
        deadline = time.monotonic() + 2
        for thread in self._threads[outlasting:]:
            thread.join(max(0, deadline - time.monotonic()))
        for name, runner in self.runners.items():
            _attempt(runner.stop, "The stop was not recorded", name)
        self.broker.stop()
        log.info("Stopped, and told every sign to go dark")


def _attempt(work: Callable[[], None], otherwise: str, site_name: str) -> None:
    """One site's trouble must not keep the others from starting or stopping."""
    try:
        work()
    except Exception as error:
        log.error("%s: %r", otherwise, error, extra={"site": site_name})


class _ChangeLog:
    """Logs a decision when it differs from the last in more than its figures."""

    def __init__(self) -> None:
        self._last: dict[str, object] = {}

    def __call__(self, site: Site, decision: Decision) -> None:
        if self._last.get(site.name) != (gist := (decision.message, decision.proposed, decision.source)):
            self._last[site.name] = gist
            what = f"Proposed: {decision.proposed.label}" if decision.proposed else decision.message.label
            fields = {"site": site.name, "sign_message": decision.message, "source": decision.source}
            log.info("%s (%s). %s", what, decision.source, sentence(decision.reason, site.zone), extra=fields)
