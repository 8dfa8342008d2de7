"""Runs replays one at a time in a child process, so that none can delay a decision or swell the service."""

import asyncio
import json
import logging
import pickle
import sys
from asyncio.subprocess import PIPE
from collections.abc import Awaitable, Callable

from controller.reports.report import Report
from controller.site import Site
from estimators.errors import CurbwiseError, InputError
from estimators.vocabulary import MINUTE, Instant

log = logging.getLogger(__name__)

TIME_LIMIT_SECONDS = 30 * MINUTE
# -P keeps the working folder, which may hold anything, off the child's import path.
COMMAND = (sys.executable, "-P", "-m", "controller.console.replay_child")


class Replays:
    def __init__(self) -> None:
        self._turn = asyncio.Lock()

    async def run(self, site: Site, start: Instant, end: Instant, abandoned: Callable[[], Awaitable[bool]]) -> Report:
        """Stops the child as soon as nobody is waiting for it."""
        work = asyncio.create_task(self._in_child(site, start, end))
        try:
            while not (await asyncio.wait([work], timeout=0.5))[0]:
                if await abandoned():
                    raise InputError("The replay was abandoned.")
            return work.result()
        except TimeoutError:
            raise InputError("The replay took too long. Choose a shorter period, or use `curbwise replay`.") from None
        finally:
            work.cancel()

    async def _in_child(self, site: Site, start: Instant, end: Instant) -> Report:
        async with self._turn, asyncio.timeout(TIME_LIMIT_SECONDS):
            child = await asyncio.create_subprocess_exec(*COMMAND, stdin=PIPE, stdout=PIPE, stderr=PIPE)
            try:
                output, errors = await child.communicate(pickle.dumps((site, start, end)))
            finally:
                if child.returncode is None:
                    child.kill()
                    await child.wait()
        if child.returncode:
            log.error("A replay failed: %s", errors.decode(errors="replace")[-2000:], extra={"site": site.name})
            raise CurbwiseError("The replay failed. The service's log has the cause.")
        answer = json.loads(output)
        if "error" in answer:
            raise InputError(answer["error"])
        return Report(**answer["report"])
