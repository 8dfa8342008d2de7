"""The message feed that IRIS fetches: a line for each sign, with its name, its MULTI and an expiry."""

import re
import time
from collections.abc import Iterator, Mapping
from datetime import datetime

from controller.config.signs import Protocol
from controller.core.alarms import AlarmKind, Part
from controller.service.alarms import Alarms
from controller.service.runner import SiteRunner
from controller.service.sign_status import SignStatus, StatusBoard
from estimators.domain.vocabulary import MINUTE

UNREAD_SECONDS = 5 * MINUTE


class Feed:
    def __init__(self, runners: Mapping[str, SiteRunner], board: StatusBoard, alarms: Alarms) -> None:
        self._runners, self._board, self._alarms = runners, board, alarms
        self._waiting_since = time.monotonic()
        self._fetched_at: int | None = None

    def fetch(self) -> str:
        self._waiting_since, self._fetched_at = time.monotonic(), int(time.time())
        return "".join(_line(runner, name) for runner, name in self._signs())

    def watch(self) -> None:
        """IRIS does not say what a sign shows, so all that can be watched is whether it keeps fetching."""
        unread = time.monotonic() - self._waiting_since > UNREAD_SECONDS
        detail = f"IRIS has not fetched the feed for {UNREAD_SECONDS // MINUTE} minutes." if unread else ""
        for runner, name in self._signs():
            self._board.post(runner.site.name, SignStatus(name, None, "", detail, self._fetched_at))
            if unread:
                self._alarms.raise_(runner.site.name, AlarmKind.FEED_UNREAD, f"Sign {name}: {detail}", name)
            elif self._fetched_at:
                self._alarms.clear(runner.site.name, Part.SIGN, name)

    def _signs(self) -> Iterator[tuple[SiteRunner, str]]:
        for runner in self._runners.values():
            signs = runner.site.settings.signs
            yield from ((runner, name) for name in signs if signs[name].protocol is Protocol.IRIS)


def _line(runner: SiteRunner, name: str) -> str:
    decision = runner.in_force
    if not (decision and decision.message.lit):
        return f"{name}\t\t\n"  # an empty expiry cancels
    # IRIS looks each line up in its own library of approved text, and lays the message out itself.
    is_closed = runner.calendar.is_for_closure(decision.message, runner.now)
    multi = runner.site.settings.wording_on(name).when(is_closed).bare_multi(decision.message)
    multi = re.sub(r"(\[nl\])+$", "", multi)  # it rejects a message that ends in an empty line
    return f"{name}\t{multi}\t{datetime.fromtimestamp(decision.expires, runner.site.zone).isoformat(' ')}\n"
