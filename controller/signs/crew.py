"""Runs every NTCIP sign's keeper on one thread of its own, so that no sign holds up a decision or another sign."""

import asyncio
import logging
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from controller.core.orders import Mode
from controller.core.state import LIFETIME, Decision
from controller.service.alarms import Alarms
from controller.service.runner import SiteRunner, sign_origin
from controller.signs.keeper import Finding, Keeper, Trouble, Wish
from controller.signs.ntcip import Sign
from controller.signs.snmp import Link
from controller.signs.status import SignStatus, StatusBoard
from controller.site import Site
from estimators.vocabulary import Message

log = logging.getLogger(__name__)


class Crew:
    def __init__(self, runners: Mapping[str, SiteRunner], board: StatusBoard, alarms: Alarms) -> None:
        self._runners = runners
        self._loop = asyncio.new_event_loop()
        self._dismissed = asyncio.Event()
        self._posts = {
            site: [_Post(runner, name, board, alarms) for name, sign in runner.site.settings.signs.items() if sign.host]
            for site, runner in runners.items()
        }

    def hear(self, site: Site, decision: Decision) -> None:
        runner = self._runners[site.name]
        deadline = time.monotonic() + runner.seconds_until(decision.expires)
        for post in self._posts[site.name]:
            post.keeper.wish = Wish(decision.message, deadline, runner.orders.mode is Mode.SHADOW)
            self._loop.call_soon_threadsafe(post.called.set)

    def run(self, _stop: threading.Event) -> None:
        """Until `dismiss`: it must outlast the sites, to show their last decisions."""
        self._loop.run_until_complete(self._serve())

    def dismiss(self) -> None:
        self._loop.call_soon_threadsafe(self._dismissed.set)

    async def _serve(self) -> None:
        async with asyncio.TaskGroup() as group:
            tasks = {post: group.create_task(post.serve()) for posts in self._posts.values() for post in posts}
            await self._dismissed.wait()
            for post, task in tasks.items():
                post.dismissed = True
                post.called.set()
                if post.keeper.lit_until < time.monotonic():  # only a lit sign is worth waiting for
                    task.cancel()


class _Entry(NamedTuple):
    message: Message
    until: float
    wish: Wish | None


class _Post:
    """One sign's keeper, and the telling of what it finds: to the console, the alarms and the sign log."""

    def __init__(self, runner: SiteRunner, name: str, board: StatusBoard, alarms: Alarms) -> None:
        self._runner, self._name, self._board, self._alarms = runner, name, board, alarms
        settings, self._wording = runner.site.settings.signs[name], runner.site.settings.wording_on(name)
        self._link = Link(settings)
        self.keeper = Keeper(Sign(self._link, settings), settings, self._wording)
        self.keeper.wish = Wish(shadow=runner.orders.mode is Mode.SHADOW)
        self.called = asyncio.Event()
        self.dismissed = False
        self._answered_at: int | None = None
        self._logged = _Entry(Message.NONE, 0, None)
        board.post(runner.site.name, SignStatus(name, None, "", "It has not been asked yet.", None))

    async def serve(self) -> None:
        with self._link:
            while True:
                last_visit = self.dismissed
                self.called.clear()
                try:
                    finding = await self.keeper.visit()
                except Exception as error:  # a device can answer with anything, and the other signs must go on
                    log.debug("The visit failed", exc_info=True, extra={"site": self._runner.site.name})
                    finding = Finding(None, Trouble("sign_refused", f"Its answer makes no sense ({error!r})."))
                self._tell(finding)
                if last_visit:
                    return
                with suppress(TimeoutError):
                    async with asyncio.timeout(self.keeper.rest_seconds(finding)):
                        await self.called.wait()

    def _tell(self, finding: Finding) -> None:
        site, (face, trouble) = self._runner.site.name, finding
        showing = self._wording.recognise(face.text) if face else None
        if face:
            self._answered_at = int(time.time())
        # A sign that falls silent is taken to run out its timer, which the log already holds.
        if face or time.monotonic() >= self._logged.until:
            timed = face and face.is_ours and self.keeper.lit_until > time.monotonic()
            self._log(showing or Message.NONE, self.keeper.lit_until if timed else time.monotonic() + LIFETIME)
        detail = trouble.detail if trouble else ""
        self._board.post(site, SignStatus(self._name, showing, face.text if face else "", detail, self._answered_at))
        if trouble:
            self._alarms.raise_(site, "sign", trouble.alarm, f"Sign {self._name}: {detail}", self._name)
        else:
            self._alarms.clear(site, "sign", self._name)

    def _log(self, message: Message, until: float) -> None:
        # Darkness is confirmed anew for each decision, since the site's clock may have been set back.
        entry = _Entry(message, until if message.lit else 0, self.keeper.wish)
        if entry != self._logged:
            self._logged = entry
            self._runner.confirm(sign_origin(self._name), message, until - time.monotonic())
