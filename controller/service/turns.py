"""Sites do their heavy work one at a time. Contending for the interpreter takes 100 sites 3 to 6 times as long."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

TURN_SECONDS = 10
_turn = threading.Lock()


@contextmanager
def taking_turns() -> Iterator[None]:
    """A site that keeps its turn too long is not waited for."""
    taken = _turn.acquire(timeout=TURN_SECONDS)
    try:
        yield
    finally:
        if taken:
            _turn.release()
