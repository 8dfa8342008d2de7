"""The journal as CSV. Readings, signs, flights and events come out in the formats that import reads."""

import time
from collections.abc import Callable

from controller.explanations.sign import sign_document
from controller.files import plain_formats
from controller.files.events import event_rows
from controller.files.writing import Rows
from controller.storage.journal import calendar, decisions, flights, readings, samples, set_aside, signs
from controller.storage.journal.database import Journal
from controller.storage.site import Site
from estimators.domain.local_time import iso
from estimators.domain.vocabulary import INTERVAL, LATEST, MINUTE, Instant
from estimators.errors import InputError


def _readings(journal: Journal, start: Instant, end: Instant, step: int = INTERVAL) -> Rows:
    return plain_formats.reading_rows(readings.between(journal, start, end, step), journal.zone)


def _samples(journal: Journal, start: Instant, end: Instant) -> Rows:
    yield "time", "roadway", "lane", "seconds", "flow", "speed"
    for roadway, sample in samples.between(journal, start, end):
        yield iso(sample.start, journal.zone), roadway, sample.lane, sample.seconds, sample.flow, sample.speed


def _signs(journal: Journal, start: Instant, end: Instant) -> Rows:
    # A confirmed message that is still showing has no end yet.
    periods = (
        period._replace(end=max(period.start + 1, int(time.time()))) if period.end == LATEST else period
        for period in signs.shown(journal, start, end)
    )
    return plain_formats.sign_rows(periods, journal.zone)


def _flights(journal: Journal, start: Instant, end: Instant) -> Rows:
    return plain_formats.flight_rows(flights.latest_between(journal, start, end), journal.zone)


def _events(journal: Journal, start: Instant, end: Instant) -> Rows:
    return event_rows([version.entry for version in calendar.standing(journal, start, end)], journal.zone)


def _decisions(journal: Journal, start: Instant, end: Instant) -> Rows:
    keys = ("time", "expires", "message", "source", "proposed", "until", "operator", "reason")
    yield *keys, "critical_ratio_departures", "critical_ratio_arrivals"
    for decision in decisions.between(journal, start, end):
        yield *map(sign_document(decision, journal.zone).get, keys), *decision.ratios


def _set_aside(journal: Journal, start: Instant, end: Instant) -> Rows:
    yield set_aside.SetAside._fields
    for when, *rest in set_aside.between(journal, start, end):
        yield iso(when, journal.zone), *rest


EXPORTS: dict[str, Callable[[Journal, Instant, Instant], Rows]] = {
    "readings": _readings,
    "samples": _samples,
    "signs": _signs,
    "flights": _flights,
    "events": _events,
    "decisions": _decisions,
    "set-aside": _set_aside,
}


def export_rows(site: Site, kind: str, start: Instant, end: Instant, step: int = INTERVAL) -> Rows:
    if step != INTERVAL and kind != "readings":
        raise InputError("--step-minutes goes only with readings.")
    with site.open_journal() as journal:
        if step not in (INTERVAL, journal.step) and not readings.period(journal, step):
            raise InputError(
                f"No {step // MINUTE}-minute readings are stored. The site's step_minutes is {journal.step // MINUTE}."
            )
        yield from EXPORTS[kind](journal, start, end) if step == INTERVAL else _readings(journal, start, end, step)
