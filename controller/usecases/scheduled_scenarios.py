"""Scenarios as part of a site: each is a calendar entry, worked out on top of those that begin before it."""

import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from controller.files.airport import load_airport, read_scenario
from controller.storage import installed_airport
from controller.storage.journal import actions, calendar
from controller.storage.journal.database import Journal
from controller.storage.site import Site
from controller.usecases.auditing import DATA_KIND, operator
from controller.usecases.calendar import Editor, command_line_editor, find_entry
from controller.usecases.models import load_model
from controller.usecases.scheduled_seats import with_seats_shown
from estimators.access.airport import Airport
from estimators.access.model import AccessModel
from estimators.access.scenario import Scenario
from estimators.access.shifts import cancelled_edits, included_edits, seat_growth, shift_between, weighed_edits
from estimators.access.vehicles import Outcome
from estimators.domain.calendar import MAX_REASON, Entry, Version
from estimators.domain.local_time import date_and_time
from estimators.domain.mode_shift import ScheduledScenario
from estimators.domain.vocabulary import Instant
from estimators.errors import InputError
from estimators.support.documents import explain
from estimators.support.places import placed
from estimators.support.words import one_line


class Scheduled(NamedTuple):
    version: Version
    is_new: bool
    on_top_of: list[Version]


class Installed(NamedTuple):
    old: Outcome | None
    """None if the model that was there could not be read."""
    new: Outcome
    cancelled: Outcome | None
    """What the edits that calibration cancels would do as a scenario."""
    scheduled: list[Version]
    is_fitted: bool


def scenarios_at(journal: Journal, when: Instant) -> list[Version]:
    """Those in force then, in the order in which they began."""
    return [version for version in calendar.standing(journal, when, when + 1) if version.entry.scenario]


def model_at(site: Site, when: Instant) -> tuple[AccessModel, list[Version]]:
    """The installed model under the scenarios that are in force then, and those scenarios."""
    with site.open_journal() as journal:
        in_force = scenarios_at(journal, when)
    return _under(installed_airport.installed_model(site), in_force), in_force


def scenario_entry(model: AccessModel, scenario: Scenario, start: Instant) -> Entry:
    today, changed = model.outcome(), model.outcome(scenario)
    worked_out = ScheduledScenario(
        scenario=scenario.model_dump(mode="json", exclude_defaults=True),
        shift=shift_between(today, changed),
        seat_growth=seat_growth(today, changed),
    )
    try:
        return Entry(start=start, reason=one_line(scenario.name)[:MAX_REASON], scenario=worked_out)
    except ValidationError as error:
        raise InputError(explain(error)) from None


def draft_entry(site: Site, path: Path, start: Instant) -> Entry:
    """What scheduling it would store."""
    model, scenario = model_at(site, start)[0], read_scenario(path)
    with placed(path):
        entry = scenario_entry(model, scenario, start)
    with site.open_journal() as journal:
        return with_seats_shown(site, journal, entry)


def schedule(site: Site, path: Path, start: Instant) -> Scheduled:
    entry, installed = draft_entry(site, path, start), installed_airport.installed_model(site)
    scenario = _scenario_of(entry)
    with site.open_journal() as journal, journal.transaction():
        for twin in calendar.standing(journal, start):
            if twin.entry.scenario and _scenario_of(twin.entry) == scenario:
                if twin.entry.start == start:
                    return Scheduled(twin, False, [])
                raise InputError(
                    f"{path} is already scheduled, as entry {twin.id}, from "
                    f"{date_and_time(twin.entry.start, site.zone)}. To move it, first run `curbwise choice withdraw "
                    f"{twin.id}`. To make the same change a second time, give it another name."
                )
        editor, earlier = command_line_editor(site, journal, start), scenarios_at(journal, start)
        added = editor.add(entry)
        work_out_again(editor, installed, start + 1)
    return Scheduled(added, True, earlier)


def withdraw(site: Site, number: int, mistake: bool, reason: str) -> tuple[Version, Version | None]:
    """Gives the entry as it was, and what is left of it if it had begun and was no `mistake`."""
    installed, left = installed_airport.installed_model(site), None
    with site.open_journal() as journal, journal.transaction():
        old = find_entry(journal, number)
        if not old.entry.scenario:
            raise InputError(f"Entry {number} is not a scenario. `curbwise choice scheduled` lists those that are.")
        editor = command_line_editor(site, journal, old.entry.start)
        if mistake:
            editor.remove(number, one_line(reason))
        else:
            left = editor.end(number, one_line(reason))
        work_out_again(editor, installed, old.entry.start)
    return old, left


def install(site: Site, path: Path | None, shares: Path | None, corrected: bool) -> Installed:
    """Edits that calibration cancels are remembered, unless they are `corrected` mistakes or are put back."""
    model, now = load_airport(path, shares), int(time.time())
    old, before_edits, fitted = None, None, None
    with suppress(InputError):  # installing is the cure for a damaged copy
        old, copy = installed_airport.installed_model(site), installed_airport.installed_copy(site)
        before_edits = copy.before_edits if copy else None
    today, cancelled = (old.outcome(), cancelled_edits(old, model)) if old else (None, None)
    put_back = before_edits if before_edits and not weighed_edits(before_edits, model.airport) else None
    if corrected or not path or put_back:
        before_edits, cancelled = None, None
    elif old and cancelled:
        before_edits = before_edits or old.airport
    with suppress(InputError):  # and a fit that cannot be read drives no forecast
        fitted = load_model(site)
    with site.open_journal() as journal, journal.transaction():
        if old and path and not corrected:
            with placed(path):
                _refuse_scheduled_changes(put_back or old.airport, model.airport, calendar.standing(journal, now))
        _under(model, scenarios_at(journal, now))
        editor = Editor(site, journal, now, operator())
        work_out_again(editor, model, now)
        scheduled = [version for version in calendar.standing(journal, now) if version.entry.scenario]
        detail = f"Installed the ground-access model {one_line(model.airport.name)}"
        actions.store(journal, actions.Action(editor.operator, DATA_KIND, detail), now)
        installed_airport.install(site, model, path, before_edits)
    return Installed(today, model.outcome(), cancelled, scheduled, bool(fitted and fitted.dynamics))


def _refuse_scheduled_changes(old: Airport, new: Airport, versions: Iterable[Version]) -> None:
    for version in versions:
        if version.entry.scenario and (keys := included_edits(old, new, _scenario_of(version.entry))):
            raise InputError(
                f"{'.'.join(keys[0])} is edited, but the scheduled scenario {version.entry.reason!r} changes it too, "
                "and is laid over this file. Put it back, or first run "
                f"`curbwise choice withdraw {version.id} --mistake`. If the old value was wrong, add --corrected."
            )


def _scenario_of(entry: Entry) -> Scenario:
    assert entry.scenario
    try:
        return Scenario.model_validate(entry.scenario.scenario)
    except ValidationError as error:
        raise InputError(explain(error)) from None


def _under(model: AccessModel, versions: Iterable[Version]) -> AccessModel:
    for version in versions:
        with placed(_blocked_by(version)):
            model = model.after(_scenario_of(version.entry))
    return model


def work_out_again(editor: Editor, installed: AccessModel, since: Instant, spared: Collection[int] = ()) -> None:
    """Each scenario that is still to begin, since what it is laid over has changed."""
    for version in calendar.standing(editor.journal, since):
        entry = version.entry
        if entry.scenario and entry.start >= max(since, editor.now) and version.id not in spared:
            in_force = scenarios_at(editor.journal, entry.start)
            model = _under(installed, in_force[: [other.id for other in in_force].index(version.id)])
            with placed(_blocked_by(version)):
                fresh = scenario_entry(model, _scenario_of(entry), entry.start)
            editor.recompute(
                version.id, with_seats_shown(editor.site, editor.journal, entry.but(scenario=fresh.scenario))
            )


def _blocked_by(version: Version) -> str:
    return (
        f"The scheduled scenario {version.entry.reason!r} would not suit the model "
        f"(`curbwise choice withdraw {version.id}` takes it out)"
    )
