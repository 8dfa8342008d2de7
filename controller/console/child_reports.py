"""Runs the console's heavy work in child processes, one at a time."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from typing import Any

from controller.service.child_process import LOWEST_PRIORITY, run_in_child
from estimators.domain.vocabulary import MINUTE
from estimators.errors import InputError

TIME_LIMIT_SECONDS = 30 * MINUTE
FORECAST_NICENESS = 2
"""Somebody is waiting to act on it, so it yields to the sign but not to a fit or a replay."""
REPLAY = "controller.reports.replay:replay_report"
SERVICE_REPORT = "controller.reports.service:service_report"
WEEK_DOCUMENT, WEEK_HTML = "controller.console.week:week_document", "controller.console.week:week_html"
PREVIEW_DOCUMENT, PREVIEW_HTML = "controller.console.week:entry_document", "controller.console.week:entry_html"


class ChildReports:
    def __init__(self, niceness: int = LOWEST_PRIORITY) -> None:
        self._turn, self._niceness = asyncio.Lock(), niceness

    async def run(self, maker: str, *arguments: object, abandoned: Callable[[], Awaitable[bool]]) -> Any:
        """Stops the child as soon as nobody is waiting for it."""
        unwanted = threading.Event()
        work = asyncio.create_task(self._in_turn(maker, arguments, unwanted))
        try:
            while not (await asyncio.wait([work], timeout=0.5))[0]:
                if await abandoned():
                    raise InputError("It was abandoned.")
            return work.result()
        except TimeoutError:
            raise InputError("That took too long. Choose a shorter period, or use the command line.") from None
        finally:
            unwanted.set()
            work.cancel()

    async def _in_turn(self, maker: str, arguments: tuple[object, ...], unwanted: threading.Event) -> Any:
        async with self._turn:
            return await asyncio.to_thread(
                run_in_child,
                maker,
                *arguments,
                limit_seconds=TIME_LIMIT_SECONDS,
                cancelled=unwanted.is_set,
                niceness=self._niceness,
            )
