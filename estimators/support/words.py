"""Counts and lists in a sentence, and text that is safe to put in one."""

import re
from collections.abc import Collection, Sequence
from itertools import islice


def counted(count: float, noun: str, spec: str = ",g") -> str:
    """Such as "1 hour" and "1.5 hours"."""
    figure = f"{count:,}" if isinstance(count, int) else format(count, spec)
    return f"{figure} {noun}" if figure == "1" else f"{figure} {noun}s"


def listed(items: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)


def first_few(items: Collection[object], most: int, between: str = ", ") -> str:
    """Such as "a, b and 3 more"."""
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return between.join(map(str, islice(items, most))) + more


def one_line(text: str) -> str:
    """A reason reaches logs and terminals, where control characters would act."""
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+", " ", text).strip()
