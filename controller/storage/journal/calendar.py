"""The calendar. Every version of an entry is kept, so that it can be read as it stood at any moment."""

from controller.storage.journal.database import Journal
from estimators.domain.calendar import Entry, Version, events_of
from estimators.domain.events import Events
from estimators.domain.flights import REACH
from estimators.domain.vocabulary import LATEST, Instant


def add(journal: Journal, entry: Entry, known_from: Instant, operator: str, import_id: int | None = None) -> Version:
    # A number is never given twice, even after an undo, since the audit log names entries by it.
    number = int(journal.recall("calendar_entries") or 0) + 1
    journal.remember("calendar_entries", str(number))
    return _store(journal, Version(number, entry, known_from, LATEST, operator), import_id)


def change(
    journal: Journal, number: int, entry: Entry, known_from: Instant, operator: str, import_id: int | None = None
) -> Version:
    withdraw(journal, number, known_from, import_id)
    return _store(journal, Version(number, entry, known_from, LATEST, operator), import_id)


def withdraw(journal: Journal, number: int, now: Instant, import_id: int | None = None) -> None:
    """From now on the entry is not believed, neither its past nor its future."""
    journal.sql.execute(
        "UPDATE calendar SET withdrawn_by_import = ? WHERE entry = ? AND known_until = ?", (import_id, number, LATEST)
    )
    # No two versions are believed at once, even if the clock was set back between them.
    journal.sql.execute("UPDATE calendar SET known_until = min(known_until, ?) WHERE entry = ?", (now, number))
    note_change(journal)


def find(journal: Journal, number: int) -> Version | None:
    """As it stands."""
    return next(iter(_select(journal, "entry = ? AND known_until = ?", number, LATEST)), None)


def standing(journal: Journal, start: Instant = 0, end: Instant = LATEST) -> list[Version]:
    """The entries that overlap this period, as they stand, in time order."""
    return _select(journal, "end > ? AND start < ? AND known_until = ?", start, end, LATEST)


def count_not_over(journal: Journal, now: Instant) -> int:
    query = "SELECT count(*) FROM calendar WHERE end > ? AND known_until = ?"
    return int(journal.sql.execute(query, (now, LATEST)).fetchone()[0])


def lasting(journal: Journal) -> list[Version]:
    """The scenarios, and the entries that hold all day and for good, as they stand, in time order."""
    all_day_for_good = "end = ? AND json_extract(content, '$.repeat') IS NULL"
    condition = f"(({all_day_for_good}) OR json_extract(content, '$.scenario') IS NOT NULL) AND known_until = ?"
    return _select(journal, condition, LATEST, LATEST)


def versions(journal: Journal, start: Instant = 0, end: Instant = LATEST) -> list[Version]:
    """Every version that overlaps this period and was ever believed."""
    return _select(journal, "end > ? AND start < ? AND known_from < known_until", start, end)


def overruled(journal: Journal) -> list[Version]:
    """The imported versions that a person has changed or removed."""
    return _select(journal, "import_id NOT NULL AND withdrawn_by_import IS NULL AND known_until < ?", LATEST)


def withdrawn_by(journal: Journal, import_id: int) -> list[Version]:
    return _select(journal, "withdrawn_by_import = ?", import_id)


def events_around(journal: Journal, start: Instant, end: Instant) -> Events:
    """Every version of those that can bear on a decision in this period."""
    return events_of(versions(journal, start - REACH, end + REACH), start - REACH, end + REACH, journal.zone)


def revision(journal: Journal) -> int:
    """Grows with every change, whichever process made it."""
    return int(journal.recall("calendar_revision") or 0)


def note_change(journal: Journal) -> None:
    journal.remember("calendar_revision", str(revision(journal) + 1))


def _store(journal: Journal, version: Version, import_id: int | None) -> Version:
    number, entry, known_from, known_until, operator = version
    content = entry.model_dump_json(exclude_none=True)
    journal.sql.execute(
        "INSERT INTO calendar (entry, start, end, content, known_from, known_until, operator, import_id) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (number, entry.start, entry.end, content, known_from, known_until, operator, import_id),
    )
    note_change(journal)
    return version


def _select(journal: Journal, condition: str, *values: int) -> list[Version]:
    query = f"SELECT entry, content, known_from, known_until, operator FROM calendar WHERE {condition} "
    return [
        Version(number, Entry.parse(content, f"Calendar entry {number}"), *rest)
        for number, content, *rest in journal.sql.execute(query + "ORDER BY start, entry, id", values)
    ]
