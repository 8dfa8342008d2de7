"""Keeps scheduled scenarios true when an import, a removal or an undo changes an earlier one."""

from collections.abc import Iterator
from contextlib import contextmanager

from controller.storage.journal import calendar
from controller.storage.journal.database import Journal
from controller.storage.site import Site
from controller.usecases.calendar import command_line_editor
from estimators.domain.calendar import Entry
from estimators.domain.vocabulary import LATEST


@contextmanager
def following_scenarios(site: Site, journal: Journal) -> Iterator[None]:
    """Scenarios build on each other. If the block changes any, the later ones that it left are worked out again."""

    def scenarios() -> dict[int, Entry]:
        return {version.id: version.entry for version in calendar.lasting(journal) if version.entry.scenario}

    before = scenarios()
    yield
    after = scenarios()
    changed = {number for number in before | after if before.get(number) != after.get(number)}
    first = min((entry.start for n, entry in (*before.items(), *after.items()) if n in changed), default=LATEST)
    if any(entry.start >= first for number, entry in after.items() if number not in changed):
        # The choice engine is slow to load, and most calendars have no scenario.
        from controller.storage.installed_airport import installed_model  # noqa: PLC0415
        from controller.usecases.scheduled_scenarios import work_out_again  # noqa: PLC0415

        work_out_again(command_line_editor(site, journal, first), installed_model(site), first, changed)
