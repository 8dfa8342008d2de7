"""Puts the service together, starts it and stops it. The only module that knows every part."""

import logging
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import filelock

from controller.config import Config
from controller.console.server import Console
from controller.core.state import Decision
from controller.service.alarms import Alarms
from controller.service.broker import Broker
from controller.service.clocks import Clock, ReadingsClock, WallClock
from controller.service.refits import Refits
from controller.service.runner import Listener, SiteRunner
from controller.service.site_loop import SiteLoop
from controller.signs.status import StatusBoard
from controller.site import Site, all_sites
from estimators.errors import CurbwiseError, InputError
from estimators.vocabulary import MINUTE

log = logging.getLogger(__name__)


class Service:
    """`with service.running(): service.wait()`."""

    def __init__(self, config: Config, config_path: Path, readings_clock: bool = False) -> None:
        self.config, self._config_path, self.readings_clock = config, config_path, readings_clock
        self.alarms = Alarms()
        self.broker = Broker(config.mqtt, self.alarms)
        self.runners: dict[str, SiteRunner] = {}
        self.signs = StatusBoard()
        self.listeners: list[Listener] = [self.broker.publish, _ChangeLog()]
        self.stop = threading.Event()
        self._threads: list[threading.Thread] = []

    @contextmanager
    def running(self) -> Iterator[None]:
        # A decision lets go of the interpreter at each query, and must not then wait 5 ms to have it back.
        sys.setswitchinterval(0.0005)
        with ExitStack() as stack:
            stack.enter_context(_sole_use(self.config.data_folder))
            loops = [loop for site in all_sites(self.config) if (loop := self._open(site, stack))]
            if not loops:
                raise CurbwiseError(" ".join(alarm.detail for alarm in self.alarms.active()))
            console = Console(self)
            stack.callback(self._shut_down)
            self._start("console", console.run)
            for loop in loops:
                self._start(f"site {loop.runner.site.name}", loop.run)
            self.broker.start({loop.runner.site.name: loop.inbox.put for loop in loops}, self._republish)
            runners = list(self.runners.values())
            if self.config.influx:
                from controller.service.forwarder import Forwarder
                from controller.service.influx import Influx

                self._start("forwarder", Forwarder(Influx(self.config.influx), runners, self.alarms).run)
            if not self.readings_clock:
                self._start("refits", Refits(self._config_path, runners, self.alarms).run)
            yield

    def stop_on_signals(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: self.stop.set())

    def wait(self) -> None:
        """Until told to stop. If a thread dies, the process must exit so that it is started again."""
        while not self.stop.wait(0.5):
            dead = [thread.name for thread in self._threads if not thread.is_alive()]
            dead += [] if self.broker.is_alive() else ["MQTT"]
            if dead and not self.stop.is_set():
                raise CurbwiseError(f"The {dead[0]} thread died, so the service stops.")

    def _open(self, site: Site, stack: ExitStack) -> SiteLoop | None:
        grace_seconds = round(site.settings.grace_minutes * MINUTE)
        clock: Clock = ReadingsClock() if self.readings_clock else WallClock(grace_seconds)
        try:
            runner = self.runners[site.name] = SiteRunner(site, clock, self.listeners)
        except InputError as error:
            self.alarms.raise_(site.name, "journal", "journal_failing", str(error))
            return None
        stack.callback(runner.close)
        return SiteLoop(runner, self.alarms)

    def _start(self, name: str, work: Callable[[threading.Event], None]) -> None:
        self._threads.append(threading.Thread(target=work, args=(self.stop,), name=name, daemon=True))
        self._threads[-1].start()

    def _republish(self) -> None:
        for runner in self.runners.values():
            runner.republish()

    def _shut_down(self) -> None:
        self.stop.set()
        deadline = time.monotonic() + 2
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))
        for name, runner in self.runners.items():
            try:
                runner.stop()
            except Exception as error:
                log.error("The stop was not recorded: %s", error, extra={"site": name})
        self.broker.stop()
        log.info("Stopped, with every sign dark")


@contextmanager
def _sole_use(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / "service.lock", blocking=False).acquire()
    except filelock.Timeout:
        raise CurbwiseError(f"Another curbwise service is already running on {folder}.") from None
    with lock:
        yield


class _ChangeLog:
    """Logs a decision when it differs from the last in more than its figures."""

    def __init__(self) -> None:
        self._last: dict[str, object] = {}

    def __call__(self, site: Site, decision: Decision) -> None:
        if self._last.get(site.name) != (gist := (decision.message, decision.proposed, decision.source)):
            self._last[site.name] = gist
            what = f"Proposed: {decision.proposed.label}" if decision.proposed else decision.message.label
            log.info(
                "%s (%s). %s",
                what,
                decision.source,
                " ".join(decision.reason.split()),
                extra={"site": site.name},
            )
