"""The child process that replays for the console."""

import asyncio
import threading

import pytest

from controller.console import child_reports
from estimators.domain.vocabulary import EARLIEST, LATEST
from estimators.errors import InputError
from tests.support.servers import eventually


def test_a_replay_that_cannot_be_made_says_why(home):
    async def still_waiting():
        return False

    with pytest.raises(InputError, match="No readings are stored"):
        asyncio.run(
            child_reports.ChildReports().run(
                child_reports.REPLAY, home.site(), EARLIEST, LATEST, abandoned=still_waiting
            )
        )


def test_a_replay_is_stopped_once_nobody_waits(home, monkeypatch):
    started, stopped = threading.Event(), threading.Event()

    def endless(*_, cancelled, niceness, **__):
        assert niceness == 19
        started.set()
        eventually(cancelled, "the replay to be cancelled")
        stopped.set()

    async def left():
        return started.is_set()

    monkeypatch.setattr(child_reports, "run_in_child", endless)
    with pytest.raises(InputError, match="abandoned"):
        asyncio.run(
            child_reports.ChildReports().run(child_reports.REPLAY, home.site(), EARLIEST, LATEST, abandoned=left)
        )
    assert stopped.is_set()
