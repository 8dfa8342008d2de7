"""What an operator can do to a running site's calendar. The sign follows at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from controller.explanations.calendar import entry_words
from controller.service.commands import Conflict
from controller.service.runner import SiteRunner
from controller.storage.journal import calendar
from controller.usecases.calendar import Editor, find_entry
from controller.usecases.calendar_form import EntryForm
from estimators.domain.calendar import Version


@dataclass(frozen=True)
class CalendarCommands:
    runner: SiteRunner
    operator: str
    via: str = ""

    def add(self, form: EntryForm) -> Version:
        with self._editing() as editor:
            return editor.add(form.entry(editor.site.zone, editor.now))

    def change(self, number: int, form: EntryForm, mistake: bool = False, seen: str | None = None) -> Version:
        """`seen` is the revision that the person was looking at."""
        with self._altering(number) as editor:
            old, zone = find_entry(editor.journal, number), editor.site.zone
            if seen not in (None, old.revision):
                raise Conflict(f"{old.operator} has just changed it to {entry_words(old.entry, zone)}.", "changed")
            return editor.change(number, form.entry(zone, editor.now, old.entry), mistake)

    def end(self, number: int, reason: str = "") -> Version | None:
        with self._altering(number) as editor:
            return editor.end(number, reason)

    def remove(self, number: int, reason: str = "") -> None:
        with self._altering(number) as editor:
            editor.remove(number, reason)

    @contextmanager
    def _altering(self, number: int) -> Iterator[Editor]:
        """Scenarios build on each other, so a change to one has those still to begin worked out again."""
        with self.runner.site.open_journal() as journal:
            scenarios = [version.id for version in calendar.lasting(journal) if version.entry.scenario]
        if number not in scenarios or scenarios == [number]:
            with self._editing() as editor:
                yield editor
            return
        # The choice engine is slow to load, so it is loaded only now, and before the sign has to wait for it.
        from controller.storage.installed_airport import installed_model  # noqa: PLC0415
        from controller.usecases.scheduled_scenarios import work_out_again  # noqa: PLC0415

        installed = installed_model(self.runner.site)
        with self._editing() as editor:
            yield editor
            work_out_again(editor, installed, editor.now)

    @contextmanager
    def _editing(self) -> Iterator[Editor]:
        with self.runner.changing_calendar() as (journal, now):
            yield Editor(self.runner.site, journal, now, self.operator, self.via)
