"""The child process that replays for the console."""

import asyncio
import os
import sys

import pytest

from controller.console import replays
from estimators.errors import InputError
from estimators.vocabulary import EARLIEST, LATEST


def test_a_replay_that_cannot_be_made_says_why(home):
    async def still_waiting():
        return False

    with pytest.raises(InputError, match="No readings are stored"):
        asyncio.run(replays.Replays().run(home.site(), EARLIEST, LATEST, still_waiting))


def test_the_child_runs_at_the_lowest_priority_and_is_stopped_once_nobody_waits(home, monkeypatch):
    note = home.folder / "child"
    endless = (
        "import os, sys, time, types, pathlib; from controller.console import replay_child\n"
        f"note = pathlib.Path({str(note)!r})\n"
        "def replay_report(*_): note.write_text(f'{os.getpid()} {os.nice(0)}'); time.sleep(200)\n"
        "sys.modules['controller.reports.replay'] = types.SimpleNamespace(replay_report=replay_report)\n"
        "replay_child.main()"
    )
    monkeypatch.setattr(replays, "COMMAND", (sys.executable, "-c", endless))

    async def left():
        return note.exists() and bool(note.read_text())

    with pytest.raises(InputError, match="abandoned"):
        asyncio.run(replays.Replays().run(home.site(), EARLIEST, LATEST, left))
    pid, niceness = map(int, note.read_text().split())
    assert niceness == 19
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)
