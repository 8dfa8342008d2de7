"""Runs heavy work in a process of its own, so that it can neither delay a decision nor swell the service.

The work is named, not imported, so the service never loads what it needs. The child lowers its own priority before
it imports anything heavy.
"""

import logging
import os
import pickle
import pkgutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from tempfile import TemporaryFile
from typing import Any

from estimators.errors import CurbwiseError

log = logging.getLogger(__name__)

POLL_SECONDS = 0.1
LOWEST_PRIORITY = 19
MAX_LOGGED_CHARACTERS = 2000


class Cancelled(Exception):
    """Nobody wants the result any more."""


def run_in_child(
    function: str, *arguments: object, limit_seconds: float, cancelled: Callable[[], bool], niceness: int
) -> Any:
    """Calls `module:name` and gives its result, or raises the CurbwiseError that it raised.

    The child is killed on Cancelled and on TimeoutError.
    """
    deadline = time.monotonic() + limit_seconds
    # These files have no name, so a site's secrets are left nowhere however this process ends.
    with TemporaryFile() as request, TemporaryFile() as answer, TemporaryFile("w+", errors="replace") as errors:
        pickle.dump(arguments, request)
        request.seek(0)
        # -P keeps the working folder, which may hold anything, off the child's import path.
        command = [sys.executable, "-P", "-m", __name__, function, str(niceness)]
        with subprocess.Popen(command, stdin=request, stdout=answer, stderr=errors) as child:
            try:
                while child.poll() is None:
                    if cancelled():
                        raise Cancelled
                    if time.monotonic() > deadline:
                        raise TimeoutError
                    time.sleep(POLL_SECONDS)
            finally:
                child.kill()
        if child.returncode:
            errors.seek(0)
            log.error("%s ended with status %d: %s", function, child.returncode, errors.read()[-MAX_LOGGED_CHARACTERS:])
            raise CurbwiseError("Its process failed or was killed. The service's log has the cause.")
        answer.seek(0)
        result = pickle.load(answer)
    if isinstance(result, CurbwiseError):
        raise result
    return result


def _work(function: str, niceness: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which then ends this
    if hasattr(os, "nice"):
        os.nice(int(niceness))
    try:
        with redirect_stdout(sys.stderr):
            result = pkgutil.resolve_name(function)(*pickle.load(sys.stdin.buffer))
    except CurbwiseError as error:
        result = error
    pickle.dump(result, sys.stdout.buffer)


if __name__ == "__main__":
    _work(*sys.argv[1:])
