"""Stores what a file held, all or nothing, and accounts for it."""

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from controller.files.events import read_events
from controller.files.flight_layouts import FlightColumns
from controller.files.flights import read_flights
from controller.files.layouts import ReadingColumns
from controller.files.readings import read_readings
from controller.files.row_filter import Parsed, Rejected
from controller.files.signs import SignColumns, read_signs
from controller.storage.dry_run import DryRunJournal
from controller.storage.journal import (
    calendar,
    calendar_undo,
    flight_writing,
    flights,
    imports,
    reading_undo,
    readings,
    set_aside,
    sign_undo,
    signs,
)
from controller.storage.journal.database import Journal, Stored
from controller.storage.journal.flight_updates import Flight, Updates
from controller.storage.journal.imports import Import
from controller.storage.site import Site
from controller.usecases.auditing import operator
from controller.usecases.calendar import check_room, overlaps, with_trip_rates
from controller.usecases.later_scenarios import following_scenarios
from controller.usecases.misdated import without_misdated
from controller.usecases.progress import Announce
from controller.usecases.seat_check import unusual_days
from controller.usecases.sign_log_check import find_misfit
from controller.usecases.undoing import Kind, record
from controller.usecases.unit_check import check_units
from controller.usecases.zone_check import check_zone
from estimators.domain.calendar import Entry
from estimators.domain.events import Events
from estimators.domain.history import SignPeriod
from estimators.domain.local_time import utc_offsets, wall_seconds
from estimators.domain.vocabulary import (
    DAY,
    EARLIEST,
    INTERVAL,
    LATEST,
    MINUTE,
    ROADWAYS,
    WEEK,
    DateOrder,
    Instant,
    Roadway,
)
from estimators.errors import InputError
from estimators.support.arrays import Ints
from estimators.support.words import counted

DAYS_CHECKED = 92
"""The last of an import's days, whose seats are compared with the usual."""


class Gap(NamedTuple):
    roadway: Roadway
    start: Instant
    end: Instant


@dataclass(frozen=True)
class ImportSummary:
    start: Instant
    end: Instant
    lines_read: int
    stored: Stored
    rejected: list[Rejected]
    notes: list[str]
    gaps: list[Gap] = field(default_factory=list)
    number: int | None = None
    """By which it can be undone. None if it changed nothing."""
    dry_run: bool = False


def import_readings_file(
    site: Site, path: Path, columns: ReadingColumns, zone: ZoneInfo | None, as_is: bool, announce: Announce
) -> ImportSummary:
    events = partial(standing_events, site)
    parsed = read_readings(path, columns, zone or site.zone, site.settings.speed_unit, site.step_seconds, events)
    announce("Storing")
    with site.open_journal() as journal:
        if not as_is:
            # On the wrong clock, a night's flows would be held against a day's, and pass for another unit.
            check_zone(journal, parsed, str(path), zone or site.zone)
            check_units(journal, parsed.rows, str(path), parsed.step)
        return import_readings(journal, parsed, _origin(path), int(time.time()))


def standing_events(site: Site, start: Instant, end: Instant) -> Events:
    with site.open_journal() as journal:
        return calendar.events_around(journal, start, end).known_at()


def import_signs_file(
    site: Site, path: Path, columns: SignColumns, zone: ZoneInfo | None, as_is: bool
) -> ImportSummary:
    parsed = read_signs(path, columns, zone or site.zone, site.settings.wording)
    with site.open_journal() as journal:
        if misfit := find_misfit(journal, parsed.rows):
            if misfit.is_utc and not as_is:
                raise InputError(
                    f"{path}: {misfit} Nothing was stored. If its times are in UTC and have no offsets, add "
                    "--timezone UTC. If the log is right, add --as-is."
                )
            parsed.notes.append(f"{misfit} If so, undo this import, and import it again with --timezone.")
        return import_signs(journal, parsed, _origin(path), int(time.time()))


def import_flights_file(
    site: Site,
    path: Path,
    columns: FlightColumns,
    zone: ZoneInfo | None,
    replacing: tuple[Instant, Instant] | None,
    announce: Announce,
) -> ImportSummary:
    parsed = read_flights(path, columns.at_site(site.settings.flights), zone or site.zone)
    announce("Storing")
    with site.open_journal() as journal:
        return import_flights(journal, parsed, _origin(path), int(time.time()), replacing)


def import_events_file(
    site: Site, path: Path, zone: ZoneInfo | None, date_order: DateOrder | None, where: Sequence[tuple[str, str]]
) -> ImportSummary:
    parsed = read_events(path, zone or site.zone, date_order, where)
    parsed = replace(parsed, rows=[with_trip_rates(site, entry) for entry in parsed.rows])
    with site.open_journal() as journal:
        return import_events(site, journal, parsed, _origin(path), int(time.time()))


def _origin(path: Path) -> str:
    """Its name as text that can be stored, whatever encoding the name and the locale are in."""
    return os.fsencode(path.name).decode(errors="replace")


def import_readings(journal: Journal, parsed: Parsed[readings.Reading], origin: str, now: Instant) -> ImportSummary:
    given, parsed = parsed.rows, without_misdated(journal, parsed, origin, now)
    times = [reading.time for reading in parsed.rows or given]
    store = partial(reading_undo.store, journal, parsed.rows, origin, now, step=parsed.step)
    summary = _store(journal, parsed, Kind.READINGS, origin, now, store, min(times), max(times) + parsed.step)
    if parsed.step < INTERVAL:
        summary.notes.append(f"Each reading covers {counted(parsed.step // MINUTE, 'minute')}, the site's step.")
    if misfit := find_misfit(journal, signs.logged(journal, summary.start, summary.end)):
        summary.notes.append(f"{misfit} Either the log or these readings are on another clock; see `curbwise undo`.")
    gaps = [
        Gap(roadway, before + parsed.step, after)
        for roadway in ROADWAYS
        for before, after in pairwise(sorted(r.time for r in parsed.rows if r.roadway is roadway))
        if after - before > parsed.step
    ]
    return replace(summary, gaps=gaps)


def import_signs(journal: Journal, parsed: Parsed[SignPeriod], origin: str, now: Instant) -> ImportSummary:
    store = partial(sign_undo.store, journal, parsed.rows, origin, now)
    summary = _store(journal, parsed, Kind.SIGNS, origin, now, store, parsed.rows[0].start, parsed.rows[-1].end)
    recorded = readings.period(journal)
    if recorded is None:
        return summary
    if summary.end <= recorded[0] or summary.start >= recorded[1]:
        note = "No readings are stored for this period, so the log cannot show yet whether drivers obey."
    elif (unlogged := max(summary.start - recorded[0], recorded[1] - summary.end)) > 4 * WEEK:
        note = (
            f"The readings reach {counted(unlogged // DAY, 'day')} beyond this log. Where nothing is logged "
            "the sign counts as dark; if it was not, import the rest of the log, or fit with --from and --to."
        )
    else:
        return summary
    return replace(summary, notes=[*summary.notes, note])


def import_flights(
    journal: Journal,
    parsed: Parsed[Flight],
    origin: str,
    now: Instant,
    replacing: tuple[Instant, Instant] | None = None,
) -> ImportSummary:
    """Where `replacing` has no start or no end, the file's first or last day gives it."""
    updates = Updates.of(parsed.rows)
    first, last = int(updates.scheduled.min()), int(updates.scheduled.max())
    periods = _periods_to_replace(updates.scheduled, replacing, journal.zone) if replacing else []
    store = partial(flight_writing.store, journal, updates, now, True, periods)
    ends = [first, last, *chain(*periods)]
    summary = _store(
        journal,
        parsed,
        Kind.FLIGHTS,
        origin,
        now,
        store,
        min(ends),
        max(ends),
        lambda: _remarks_on_seats(journal, first, last),
    )
    if periods and parsed.rejected:
        summary.notes.append("A flight whose row was set aside counts as having left the schedule.")
    return summary


def import_events(site: Site, journal: Journal, parsed: Parsed[Entry], origin: str, now: Instant) -> ImportSummary:
    start = min(entry.start for entry in parsed.rows)
    end = max(entry.start if entry.for_good else entry.end for entry in parsed.rows)

    def store(number: int, keep_anyway: bool) -> Stored:
        with following_scenarios(site, journal):
            stored = calendar_undo.store(journal, parsed.rows, now, operator(), number, keep_anyway)
        check_room(journal, now)
        if stored.overruled:
            parsed.notes.append(
                f"Staff have changed or removed {stored.overruled:,} of these since their import, and that stands."
            )
        return stored

    def remarks() -> list[str]:
        pairs = [f"{one} and {other}" for one, other in overlaps(calendar.standing(journal, start, end + 1))]
        remark = "These entries have the same roadway and reason, and overlap, so their effects multiply"
        return [f"{remark}: {'; '.join(pairs[:8])}{' and more' * (len(pairs) > 8)}."] if pairs else []

    return _store(journal, parsed, Kind.EVENTS, origin, now, store, start, end, remarks)


def _periods_to_replace(
    scheduled: Ints, given: tuple[Instant, Instant], zone: ZoneInfo
) -> list[tuple[Instant, Instant]]:
    """Whole local days. A row with a mistyped date must not stretch them over all that lies between."""
    start, end = given
    if start > EARLIEST and end < LATEST:
        return [given]
    days = np.unique(wall_seconds(scheduled, zone) // DAY) * DAY
    spells = np.split(days, np.flatnonzero(np.diff(days) > WEEK) + 1)
    walls = np.array([(spell[0], spell[-1] + DAY) for spell in spells]).ravel()
    midnights = (walls - utc_offsets(walls - utc_offsets(walls, zone), zone)).reshape(-1, 2)
    if start > EARLIEST:
        midnights[0, 0] = start
    if end < LATEST:
        midnights[-1, 1] = end
    return [(since, until) for since, until in midnights.clip(start, end).tolist()]


def _remarks_on_seats(journal: Journal, first: Instant, last: Instant) -> list[str]:
    listed_until = flights.last_scheduled(journal, last + DAY)
    days = list(unusual_days(journal, max(first, last - DAYS_CHECKED * DAY), last, listed_until))
    if not days:
        return []
    others = len({unusual.day for unusual in days}) - 1
    more = f" {others:,} more of its days are unusual." if others else ""
    advice = " If this schedule takes another's place, add --replace." if days[0].amount > days[0].usual else ""
    return [f"{days[0]}{more}{advice}"]


def _store(
    journal: Journal,
    parsed: Parsed[Any],
    kind: Kind,
    origin: str,
    now: Instant,
    store: Callable[[int, bool], Stored],
    start: Instant,
    end: Instant,
    remarks: Callable[[], list[str]] = list,
) -> ImportSummary:
    """Stores an import and its record in one transaction.

    `store` gets the import's number, and whether to keep a record for undoing even if nothing changes. `remarks` is
    called inside the transaction, so that it sees the result of a dry run too.
    """
    with journal.transaction():
        number = imports.next_id(journal)
        entry = Import(number, now, operator(), kind, origin, start, end, 0, 0, 0)
        # A good file may hold nothing that a bad one lacked. Undoing the bad one must still leave it.
        restates = imports.may_restate_another(journal, entry)
        stored = store(number, restates)
        withdrawn = stored.withdrawn if isinstance(stored, flight_writing.StoredFlights) else 0
        changed = bool(stored.new or stored.replaced or withdrawn)
        if changed or restates:
            record(journal, entry._replace(added=stored.new, replaced=stored.replaced, removed=withdrawn))
        notes = [*parsed.notes, *remarks()]
        set_aside.store(
            journal,
            (
                set_aside.SetAside(now, f"{origin}, line {r.line}" if r.line else origin, r.cause, r.content)
                for r in parsed.rejected
            ),
        )
    dry_run = isinstance(journal, DryRunJournal)
    if restates and not changed and not dry_run:
        notes.append(f"It is listed as import {number}, so that its rows stay if an earlier import is undone.")
    undo = number if changed and not dry_run else None
    return ImportSummary(start, end, parsed.lines_read, stored, parsed.rejected, notes, number=undo, dry_run=dry_run)
