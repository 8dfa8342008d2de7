"""What the sign showed, from the best source that there is for each moment.

An imported log is believed first. Then come confirmations (each sign's read-back, or the `shown` topic), of
which one lit sign is enough. Without either, a message is up from its publication to its successor or expiry.
"""

from collections.abc import Collection, Sequence
from itertools import pairwise

from controller.core.state import LIFETIME
from controller.storage.journal import set_aside, shown_topic
from controller.storage.journal.database import Journal, Stored
from controller.storage.journal.shown_topic import SHOWN_TOPIC
from estimators.domain.history import SignPeriod
from estimators.domain.local_time import iso
from estimators.domain.sign_periods import joined, overlay, uncovered
from estimators.domain.vocabulary import DAY, LATEST, Instant, Message


def store_log(journal: Journal, periods: Sequence[SignPeriod], origin: str, now: Instant) -> Stored:
    """`periods` are in order and do not overlap. They replace whatever the log held for their time."""
    if not periods:
        return Stored(0, 0, 0)
    old = logged(journal, periods[0].start, periods[-1].end)
    merged = overlay(old, periods)
    losers = sorted(set(old) - set(merged))
    rewrite_log(journal, old, merged)
    for start, end, message in losers:
        content = f"{iso(start, journal.zone)} to {iso(end, journal.zone)}: {message}"
        set_aside.store(journal, [set_aside.SetAside(now, origin, "replaced by an overlapping period", content)])
    unchanged = len(set(periods) & set(old))
    replaced = min(len(losers), len(periods) - unchanged)
    return Stored(len(periods) - unchanged - replaced, unchanged, replaced)


def rewrite_log(journal: Journal, old: Sequence[SignPeriod], new: Sequence[SignPeriod]) -> None:
    journal.sql.executemany("DELETE FROM sign_log WHERE start = ?", [(period.start,) for period in set(old) - set(new)])
    journal.sql.executemany("REPLACE INTO sign_log VALUES (?, ?, ?)", sorted(set(new) - set(old)))


def confirm(journal: Journal, time: Instant, message: Message, origin: str, until: Instant = LATEST) -> None:
    """Records what a sign really shows from `time` on. At `until` it goes dark by itself."""
    last = journal.sql.execute(
        "SELECT time, until, message FROM confirmations WHERE origin = ? AND time <= ? ORDER BY time DESC LIMIT 1",
        (origin, time),
    ).fetchone()
    renews = last and last[2] == message and time <= last[1] and origin != SHOWN_TOPIC
    journal.sql.execute(
        "REPLACE INTO confirmations VALUES (?, ?, ?, ?)", (origin, last[0] if renews else time, until, message)
    )


def retire_sources(journal: Journal, keep: Collection[str], now: Instant) -> None:
    """A sign that was taken out of the configuration must not vouch for darkness for ever."""
    latest = journal.sql.execute("SELECT origin, max(time), message FROM confirmations GROUP BY origin").fetchall()
    for origin, time, message in latest:
        if message and origin != SHOWN_TOPIC and origin not in keep:
            journal.sql.execute("REPLACE INTO confirmations VALUES (?, ?, ?, NULL)", (origin, max(time, now), LATEST))


def shown(journal: Journal, start: Instant, end: Instant) -> list[SignPeriod]:
    """The lit periods between two times, in order, cut off at both ends."""
    best = _published(journal, start, end)
    sources = reports(journal, start, end).values()
    for lit in (False, True):
        for confirmed in sources:
            best = overlay(best, [period for period in confirmed if period.message.lit is lit])
    return joined((period for period in overlay(best, logged(journal, start, end)) if period.message.lit), start, end)


def reports(journal: Journal, start: Instant, end: Instant) -> dict[str, list[SignPeriod]]:
    """Each confirmation source's account, dark periods included."""
    return _read_back(journal, start, end) | {SHOWN_TOPIC: _topic_account(journal, start, end).shown}


def unvouched(journal: Journal, start: Instant, end: Instant) -> tuple[tuple[Instant, Instant], ...]:
    """When the `shown` topic's last word was too old to believe, and nothing else speaks for the sign."""
    doubtful = _topic_account(journal, start, end).doubtful
    if doubtful:
        for better in (*_read_back(journal, start, end).values(), logged(journal, start, end)):
            doubtful = uncovered(doubtful, better)
    lasting = (period for period in doubtful if period.end - period.start > shown_topic.SETTLE_SECONDS)
    return tuple((on, off) for on, off, _ in joined(lasting, start, end))


def has_differed(journal: Journal, start: Instant, end: Instant) -> bool:
    """Whether, all through this period, the `shown` topic's last word was not what was published."""
    reports = joined(shown_topic.reported(journal, start, end), start, end)
    wanted = joined(overlay([SignPeriod(start, end, Message.NONE)], _published(journal, start, end)), start, end)
    agree = any(a.message is b.message and a.start < b.end and b.start < a.end for a in reports for b in wanted)
    return bool(reports) and reports[0].start == start and not agree


def _topic_account(journal: Journal, start: Instant, end: Instant) -> shown_topic.Account:
    reports = shown_topic.reported(journal, start, end + shown_topic.LONGEST_SPELL)
    if not reports:
        return shown_topic.Account([], [])
    since = max(reports[0].start, start - DAY)
    return shown_topic.account(reports, joined(_published(journal, since, end), since, end))


def logged(journal: Journal, start: Instant, end: Instant) -> list[SignPeriod]:
    rows = journal.sql.execute(
        """SELECT start, end, message FROM sign_log WHERE start < :end AND end > :start
           AND start >= coalesce((SELECT max(start) FROM sign_log WHERE start <= :start), 0) ORDER BY start""",
        {"start": start, "end": end},
    )
    return [SignPeriod(on, off, Message(message)) for on, off, message in rows]


def _read_back(journal: Journal, start: Instant, end: Instant) -> dict[str, list[SignPeriod]]:
    query = "SELECT DISTINCT origin FROM confirmations WHERE origin != ? ORDER BY origin"
    origins = journal.sql.execute(query, (SHOWN_TOPIC,)).fetchall()
    return {origin: _confirmed(journal, origin, start, end) for (origin,) in origins}


def _confirmed(journal: Journal, origin: str, start: Instant, end: Instant) -> list[SignPeriod]:
    """One sign's account, dark periods included."""
    rows = shown_topic.confirmations(journal, origin, start, end)
    periods = []
    for (on, until, message), (off, _, _) in pairwise([*rows, (end, end, None)]):
        if message:
            periods += [SignPeriod(on, min(until, off), Message(message)), SignPeriod(until, off, Message.NONE)]
    return [period for period in periods if period.start < period.end]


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
