"""What the `shown` topic said, and for how long each report can be believed.

A report holds until the next, but a gateway can die, or may never report a dark sign. So a report vouches for a
message's lifetime, and beyond that only while something bears it out: curbwise wanting the same, or, for a lit sign,
a report of `none` that ends it.
"""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from controller.core.state import LIFETIME
from controller.storage.journal.database import Journal
from estimators.domain.history import SignPeriod
from estimators.domain.sign_periods import uncovered
from estimators.domain.vocabulary import HOUR, MINUTE, Instant, Message

SHOWN_TOPIC = "shown topic"
SETTLE_SECONDS = 5 * MINUTE
"""A sign and its gateway may take this long to follow a decision."""
LONGEST_SPELL = 6 * HOUR
"""A `none` that comes later than this after a lit report is more likely a gateway's restart than the spell's end."""


class Account(NamedTuple):
    shown: list[SignPeriod]
    """Dark periods included."""
    doubtful: list[SignPeriod]
    """Each has the message that was last reported."""


class Shown(NamedTuple):
    time: Instant
    message: Message


def last_report(journal: Journal) -> Shown | None:
    query = "SELECT time, message FROM confirmations WHERE origin = ? ORDER BY time DESC LIMIT 1"
    row = journal.sql.execute(query, (SHOWN_TOPIC,)).fetchone()
    return Shown(row[0], Message(row[1])) if row else None


def confirmations(
    journal: Journal, origin: str, start: Instant, end: Instant
) -> list[tuple[Instant, Instant, str | None]]:
    """The time, expiry and message of each of this origin's, from the one in force at `start`."""
    return journal.sql.execute(
        """SELECT time, until, message FROM confirmations WHERE origin = :origin AND time < :end AND time >=
           coalesce((SELECT max(time) FROM confirmations WHERE origin = :origin AND time <= :start), 0)
           ORDER BY time""",
        {"origin": origin, "start": start, "end": end},
    ).fetchall()


def reported(journal: Journal, start: Instant, end: Instant) -> list[SignPeriod]:
    """Each report up to the next, from the one in force at `start`."""
    rows = [*confirmations(journal, SHOWN_TOPIC, start, end), (end, end, None)]
    return [SignPeriod(on, off, Message(message)) for (on, _, message), (off, _, _) in pairwise(rows) if message]


def account(reports: Sequence[SignPeriod], wanted: Sequence[SignPeriod]) -> Account:
    """`wanted` is curbwise's own unbroken lit periods, in order."""
    shown, stale_lit, stale_dark = [], [], []
    next_dark: Instant | None = None
    ends = [period.end for period in wanted]
    for on, off, message in reversed(reports):
        believed = min(off, on + LIFETIME)
        if not message.lit:
            next_dark = on
            stale_dark.append(SignPeriod(believed, off, message))
            believed = off
        elif next_dark and next_dark - on <= LONGEST_SPELL:
            believed = off
        else:
            for asked in wanted[(first := bisect_right(ends, on)) : first + 2]:
                if asked.message is message and asked.start <= on + SETTLE_SECONDS:
                    believed = min(off, asked.end)
            stale_lit.append(SignPeriod(believed, off, message))
        shown.append(SignPeriod(on, believed, message))
    # Under an old `none`, a sign that failed to light cannot be told from a gateway that failed to say so.
    stale_dark.reverse()
    unanswered = uncovered(stale_dark, uncovered(stale_dark, wanted))
    return Account(shown[::-1], sorted(p for p in stale_lit + unanswered if p.start < p.end))
