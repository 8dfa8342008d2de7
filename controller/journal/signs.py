"""What the sign showed, from the best witness that there is for each moment.

An imported log is believed first. Then come confirmations (a sign's read-back, or the `shown` topic), from
the first one onwards. Before that, a published message counts as shown until it is replaced or expires.
"""

from collections.abc import Sequence
from itertools import pairwise

from controller.core.state import LIFETIME
from controller.journal import set_aside
from controller.journal.database import Journal, Stored
from estimators.history import SignPeriod
from estimators.local_time import iso
from estimators.vocabulary import LATEST, Instant, Message


def store_log(journal: Journal, periods: Sequence[SignPeriod], origin: str, now: Instant) -> Stored:
    """`periods` are in order and do not overlap. They replace whatever the log held for their time."""
    if not periods:
        return Stored(0, 0, 0)
    old = _logged(journal, periods[0].start, periods[-1].end)
    merged = _overlay(old, periods)
    losers = sorted(set(old) - set(merged))
    journal.sql.executemany("DELETE FROM sign_log WHERE start = ?", [(loser.start,) for loser in losers])
    journal.sql.executemany("REPLACE INTO sign_log VALUES (?, ?, ?)", sorted(set(merged) - set(old)))
    for start, end, message in losers:
        content = f"{iso(start, journal.zone)} to {iso(end, journal.zone)}: {message}"
        set_aside.store(journal, [set_aside.SetAside(now, origin, "replaced by an overlapping period", content)])
    unchanged = len(set(periods) & set(old))
    replaced = min(len(losers), len(periods) - unchanged)
    return Stored(len(periods) - unchanged - replaced, unchanged, replaced)


def confirm(journal: Journal, time: Instant, message: Message, origin: str) -> None:
    """Records what the sign really shows from `time` on."""
    journal.sql.execute("REPLACE INTO confirmations VALUES (?, ?, ?)", (time, message, origin))


def last_confirmation(journal: Journal) -> tuple[Instant, Message] | None:
    row = journal.sql.execute("SELECT time, message FROM confirmations ORDER BY time DESC LIMIT 1").fetchone()
    return (row[0], Message(row[1])) if row else None


def shown(journal: Journal, start: Instant, end: Instant) -> list[SignPeriod]:
    """The lit periods between two times, in order, cut off at both ends."""
    confirmed_from = journal.sql.execute("SELECT min(time) FROM confirmations").fetchone()[0] or LATEST
    witnessed = _published(journal, start, min(end, confirmed_from)) + _confirmed(journal, start, end)
    periods: list[SignPeriod] = []
    for period in _overlay(witnessed, _logged(journal, start, end)):
        on, off = max(period.start, start), min(period.end, end)
        if period.message.lit and on < off:
            continues = periods and (periods[-1].end, periods[-1].message) == (on, period.message)
            periods.append(SignPeriod(periods.pop().start if continues else on, off, period.message))
    return periods


def _logged(journal: Journal, start: Instant, end: Instant) -> list[SignPeriod]:
    rows = journal.sql.execute(
        """SELECT start, end, message FROM sign_log WHERE start < :end AND end > :start
           AND start >= coalesce((SELECT max(start) FROM sign_log WHERE start <= :start), 0) ORDER BY start""",
        {"start": start, "end": end},
    )
    return [SignPeriod(on, off, Message(message)) for on, off, message in rows]


def _confirmed(journal: Journal, start: Instant, end: Instant) -> list[SignPeriod]:
    rows = journal.sql.execute(
        """SELECT time, message FROM confirmations WHERE time < :end
           AND time >= coalesce((SELECT max(time) FROM confirmations WHERE time <= :start), 0) ORDER BY time""",
        {"start": start, "end": end},
    )
    return [SignPeriod(on, off, Message(message)) for (on, message), (off, _) in pairwise([*rows, (end, Message.NONE)])]


def _published(journal: Journal, start: Instant, end: Instant) -> list[SignPeriod]:
    rows = journal.sql.execute(
        """SELECT decided_at, expires, message FROM decisions WHERE decided_at >= ? AND decided_at < ?
           ORDER BY decided_at, id""",
        (start - LIFETIME, end),
    )
    return [
        SignPeriod(on, min(expires, replaced), Message(message))
        for (on, expires, message), (replaced, _, _) in pairwise([*rows, (end, end, Message.NONE)])
        if message != Message.NONE
    ]


def _overlay(under: Sequence[SignPeriod], over: Sequence[SignPeriod]) -> list[SignPeriod]:
    """`over`, and the parts of `under` that it leaves uncovered. Both are in order."""
    periods, first = list(over), 0
    for on, off, message in under:
        while first < len(over) and over[first].end <= on:
            first += 1
        cover = first
        while cover < len(over) and over[cover].start < off:
            if on < over[cover].start:
                periods.append(SignPeriod(on, over[cover].start, message))
            on = over[cover].end
            cover += 1
        if on < off:
            periods.append(SignPeriod(on, off, message))
    return sorted(periods)
