"""Sites decide one at a time. Contending for the interpreter instead takes 100 sites three times as long."""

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
