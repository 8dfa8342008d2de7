"""Keeps a scenario's change of seats from counting twice, once the flight schedule shows it too."""

import math

import numpy as np

from controller.storage.journal import calendar, flights
from controller.storage.journal.database import Journal
from controller.storage.site import Site
from controller.usecases.calendar import Editor, command_line_editor
from estimators.domain.calendar import Entry
from estimators.domain.events import BECOMES_USUAL
from estimators.domain.vocabulary import DAY, Instant

DAYS_COMPARED = BECOMES_USUAL // DAY
"""On each side of a scenario's start."""
PARTS = 4
"""The share that is shown is rounded to these, so that a schedule's everyday variation moves nothing."""


def with_seats_shown(site: Site, journal: Journal, entry: Entry) -> Entry:
    """A forecast that gives the flights no weight needs the scenario's whole change."""
    if not (entry.scenario and entry.scenario.changes_seats):
        return entry
    growth, usual_seats = entry.scenario.seat_growth, entry.scenario.shift.before.usual_seats
    share = math.log(_listed_growth(journal, entry.start, usual_seats)) / math.log(growth)
    shown = min(max(round(share * PARTS) / PARTS, 0), 1)
    if shown and not _uses_flights(site):
        shown = 0
    return entry.but(scenario=entry.scenario.model_copy(update={"seats_shown": float(shown)}))


def follow_schedule(site: Site, now: Instant | None = None) -> None:
    """After a change to the flights, or to the weight that the forecast gives them. A service gives its time."""
    with site.open_journal() as journal:
        for version in calendar.lasting(journal):
            if (fresh := with_seats_shown(site, journal, version.entry)) != version.entry:
                editor = (
                    Editor(site, journal, now, "curbwise") if now else command_line_editor(site, journal, fresh.start)
                )
                with journal.transaction():
                    if calendar.find(journal, version.id) == version:  # nobody has changed it meanwhile
                        editor.recompute(version.id, fresh)


def _listed_growth(journal: Journal, start: Instant, usual_seats: float) -> float:
    """A day's seats from `start` on, over those of the same weekday before. It is 1 if either side lists none."""
    first = start - DAYS_COMPARED * DAY
    scheduled, _, seats = flights.timetable(journal, first, start + DAYS_COMPARED * DAY - 1)
    totals = np.bincount((scheduled - first) // DAY, np.nan_to_num(seats, nan=usual_seats))
    listed = np.flatnonzero(totals)
    before, after = listed[listed < DAYS_COMPARED], listed[listed >= DAYS_COMPARED]
    if not (len(before) and len(after)):
        return 1
    ratios = []
    for day in after[:-1] if len(after) > 1 else after:  # a schedule may end partway through its last day
        same_weekday = before[(day - before) % 7 == 0]
        ratios.append(totals[day] / np.median(totals[same_weekday if len(same_weekday) else before]))
    return float(np.median(ratios))


def _uses_flights(site: Site) -> bool:
    from controller.usecases.models import load_model  # noqa: PLC0415 (slow, and few imports of flights need it)

    model = load_model(site)
    return not (model and model.dynamics) or model.dynamics.forecaster.uses_flights
