"""Copies a period of a site's history from InfluxDB to its journal, or the other way."""

import time
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass

from controller.adapters.influx import points, stored
from controller.adapters.influx.client import Influx, InfluxError, Row
from controller.adapters.influx.writing import BATCH, write_creating
from controller.config.influx import InfluxSettings
from controller.files.row_filter import Parsed
from controller.storage.journal import decisions, forwarding, readings, set_aside
from controller.storage.journal.database import Journal
from controller.storage.journal.readings import Reading, Slot
from controller.storage.site import Site
from controller.usecases.importing import ImportSummary, import_readings
from controller.usecases.models import load_model, site_curves
from controller.usecases.progress import Progress
from estimators.domain.vocabulary import WEEK, Instant
from estimators.errors import InputError


def import_history(
    settings: InfluxSettings, site: Site, start: Instant, end: Instant, progress: Progress
) -> ImportSummary:
    """The journal is the truth, so this only fills its gaps, and never with what was withdrawn from it."""
    with closing(Influx(settings, patient=True)) as server:
        held = _held(server, site, start, end, progress)
    found = [Reading(*slot, row["flow"], row.get("speed")) for slot, row in held.items() if _is_reading(row)]
    if not found:
        raise InputError(f"InfluxDB's database {settings.database!r} has no readings of {site.name} for that time.")
    with site.open_journal() as journal:
        own, withdrawn = _own(journal, start, end), forwarding.withdrawn_between(journal, start, end)
        rows = [own.get(row[:2], row) for row in found if row[:2] in own or row[:2] not in withdrawn]
        if not rows:
            raise InputError("Every reading that InfluxDB has for that time was withdrawn from the journal.")
        notes = []
        if unreadable := len(held) - len(found):
            notes.append(f"{unreadable:,} points were left out, since their flow or speed is not a number.")
        if left := len(found) - len(set(found) & set(rows)):
            notes.append(f"{left:,} points were left out, since the journal has other values or has withdrawn them.")
        return import_readings(journal, Parsed(rows, len(held), notes=notes), "InfluxDB", int(time.time()))


@dataclass
class Resent:
    readings: int = 0
    decisions: int = 0
    deleted: int = 0
    only_in_influx: int = 0
    past_retention: int = 0
    refused: int = 0
    trouble: str = ""


def resend(
    settings: InfluxSettings, site: Site, start: Instant, end: Instant, prune: bool, progress: Progress
) -> Resent:
    """Readings that the journal never had are deleted only with `prune`: after a restore they are the only copy."""
    curves = site_curves(site, load_model(site))
    with closing(Influx(settings, patient=True)) as server, site.open_journal() as journal:
        # InfluxDB is read first, so that what the service forwards meanwhile is in the journal too.
        held = _held(server, site, start, end, progress)
        own, withdrawn = _own(journal, start, end), forwarding.withdrawn_between(journal, start, end)
        if prune and held.keys() - withdrawn and not readings.count(journal):
            raise InputError(
                f"{site.journal_path} has no readings, so --prune would delete the only copy. Nothing was changed. "
                "Check data_folder, or fill the journal with `curbwise import influx`."
            )
        only_in_influx = set() if prune else held.keys() - own.keys() - withdrawn
        stale = [slot for slot in held.keys() - only_in_influx if stored.has_surplus(held[slot], own.get(slot))]
        made = list(decisions.between(journal, start, end))
        result = Resent(len(own), len(made), only_in_influx=len(only_in_influx))
        try:
            stored.delete(server, site.name, stale)
            result.deleted = sum(slot not in own for slot in stale)
        except InfluxError as error:
            result.trouble = f"{len(stale):,} points could not be deleted. {error}"
        _send(server, journal, site, "readings", points.reading_lines(site, list(own.values()), curves), result)
        _send(server, journal, site, "decisions", points.decision_lines(site, made), result)
    return result


def _send(
    server: Influx, journal: Journal, site: Site, measurement: str, lines: Sequence[points.Line], result: Resent
) -> None:
    for first in range(0, len(lines), BATCH):
        outcome = write_creating(server, batch := lines[first : first + BATCH])
        with journal.transaction():
            set_aside.store(journal, outcome.set_aside(site, measurement, batch, int(time.time())))
        result.past_retention += len(outcome.expired)
        result.refused += len(outcome.refused)
        if outcome.refused:
            result.trouble = f"Up to {result.refused:,} points were refused. {outcome.cause}"


def _held(server: Influx, site: Site, start: Instant, end: Instant, progress: Progress) -> dict[Slot, Row]:
    first, last = stored.first_and_last(server, stored.readings_of(site.name), start, end) or (end, end)
    weeks: Iterable[Instant] = progress(steps := range(first, min(last + 1, end), WEEK), "Reading", len(steps))
    return {
        slot: row
        for week in weeks
        for slot, row in stored.readings_between(server, site.name, week, min(week + WEEK, end)).items()
    }


def _own(journal: Journal, start: Instant, end: Instant) -> dict[Slot, Reading]:
    return {reading[:2]: reading for reading in readings.between(journal, start, end)}


def _is_reading(row: Row) -> bool:
    return isinstance(row.get("flow"), int | float) and isinstance(row.get("speed"), int | float | None)
