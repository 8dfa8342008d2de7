"""Runs every NTCIP sign's reconciler on one thread of its own, so that no sign holds up a decision or another sign."""

import asyncio
import logging
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from controller.adapters.signs.ntcip import Sign
from controller.adapters.signs.reconciler import DesiredState, PollResult, Reconciler, Trouble
from controller.adapters.signs.snmp import Link
from controller.core.alarms import AlarmKind, Part
from controller.core.orders import Mode
from controller.core.state import LIFETIME, Decision
from controller.service.alarms import Alarms
from controller.service.runner import SiteRunner, sign_origin
from controller.service.sign_status import SignStatus, StatusBoard
from controller.storage.journal.actions import Action
from controller.storage.site import Site
from estimators.domain.vocabulary import Message

log = logging.getLogger(__name__)


class SignDriver:
    def __init__(self, runners: Mapping[str, SiteRunner], board: StatusBoard, alarms: Alarms) -> None:
        self._runners = runners
        self._loop = asyncio.new_event_loop()
        self._stopping = asyncio.Event()
        self._signs = {
            site: [
                _SignTask(runner, name, board, alarms) for name, sign in runner.site.settings.signs.items() if sign.host
            ]
            for site, runner in runners.items()
        }

    def want(self, site: Site, decision: Decision) -> None:
        runner = self._runners[site.name]
        deadline = time.monotonic() + runner.seconds_until(decision.expires)
        for sign in self._signs[site.name]:
            sign.reconciler.desired = DesiredState(decision.message, deadline, runner.orders.mode is Mode.SHADOW)
            self._loop.call_soon_threadsafe(sign.wake.set)

    def run(self, _stop: threading.Event) -> None:
        """Until `stop`: it must outlast the sites, to show their last decisions."""
        self._loop.run_until_complete(self._serve())

    def stop(self) -> None:
        self._loop.call_soon_threadsafe(self._stopping.set)

    async def _serve(self) -> None:
        async with asyncio.TaskGroup() as group:
            tasks = {sign: group.create_task(sign.serve()) for signs in self._signs.values() for sign in signs}
            await self._stopping.wait()
            for sign, task in tasks.items():
                sign.stopping = True
                sign.wake.set()
                if not sign.may_be_lit:  # only a lit sign is worth waiting for
                    task.cancel()


class _Entry(NamedTuple):
    message: Message
    until: float
    desired: DesiredState | None


class _SignTask:
    """One sign's reconciler, and the reporting of what it finds: to the console, the alarms and the sign log."""

    def __init__(self, runner: SiteRunner, name: str, board: StatusBoard, alarms: Alarms) -> None:
        self._runner, self._name, self._board, self._alarms = runner, name, board, alarms
        settings, wording = runner.site.settings.signs[name], runner.site.settings.wording_on(name)
        self._link, self._wording = Link(settings), wording.usual
        sign = Sign(self._link, settings, wording, lambda message: runner.calendar.is_for_closure(message, runner.now))
        self.reconciler = Reconciler(sign, settings, step=runner.site.step_seconds)
        self.reconciler.desired = DesiredState(shadow=runner.orders.mode is Mode.SHADOW)
        self.wake = asyncio.Event()
        self.stopping = False
        self._answered_at: int | None = None
        self._logged = _Entry(Message.NONE, 0, None)
        board.post(runner.site.name, SignStatus(name, None, "", "It has not been asked yet.", None))

    @property
    def may_be_lit(self) -> bool:
        """Also until the sign log has it that it went dark."""
        return max(self.reconciler.lit_until, self._logged.until) > time.monotonic()

    async def serve(self) -> None:
        with self._link:
            while True:
                last_poll = self.stopping
                self.wake.clear()
                try:
                    result = await self.reconciler.poll()
                except Exception as error:  # a device can answer with anything, and the other signs must go on
                    log.debug("The poll failed", exc_info=True, extra={"site": self._runner.site.name})
                    result = PollResult(
                        None, Trouble(AlarmKind.SIGN_REFUSED, f"Its answer makes no sense ({error!r}).")
                    )
                self._link.hang_up()
                self._report(result)
                self._record_displaced()
                if last_poll:
                    return
                with suppress(TimeoutError):
                    async with asyncio.timeout(self.reconciler.rest_seconds(result)):
                        await self.wake.wait()

    def _report(self, result: PollResult) -> None:
        site, (state, trouble) = self._runner.site.name, result
        showing = self._wording.recognise(state.text) if state else None
        if state:
            self._answered_at = int(time.time())
        # A sign that falls silent is taken to run out its timer, which the log already holds.
        if state or time.monotonic() >= self._logged.until:
            timed = state and state.is_ours and self.reconciler.lit_until > time.monotonic()
            self._log(showing or Message.NONE, self.reconciler.lit_until if timed else time.monotonic() + LIFETIME)
        detail = trouble.detail if trouble else ""
        self._board.post(site, SignStatus(self._name, showing, state.text if state else "", detail, self._answered_at))
        if trouble:
            self._alarms.raise_(site, trouble.kind, f"Sign {self._name}: {detail}", self._name)
        else:
            self._alarms.clear(site, Part.SIGN, self._name)

    def _record_displaced(self) -> None:
        while self.reconciler.displaced:
            event = f"Sign {self._name}: a diversion displaced {self.reconciler.displaced.pop(0).description}."
            log.warning("%s", event, extra={"site": self._runner.site.name})
            self._runner.record(Action("curbwise", "sign", event, "The sign's configured priority is higher."))

    def _log(self, message: Message, until: float) -> None:
        # Darkness is confirmed anew for each decision, since the site's clock may have been set back.
        entry = _Entry(message, until if message.lit else 0, self.reconciler.desired)
        if entry != self._logged:
            self._logged = entry
            self._runner.confirm(sign_origin(self._name), message, until - time.monotonic())
