"""Takes an import of a sign log back. Only imports write the log, so the later ones are unwound and then redone."""

from collections.abc import Sequence

from controller.storage.journal import imports, signs
from controller.storage.journal.database import Journal, Stored
from controller.storage.journal.imports import Import, Undone
from estimators.domain.history import SignPeriod
from estimators.domain.sign_periods import overlay
from estimators.domain.vocabulary import LATEST, Instant, Message


def store(
    journal: Journal, given: Sequence[SignPeriod], origin: str, now: Instant, import_id: int, keep_anyway: bool
) -> Stored:
    before = signs.logged(journal, 0, LATEST)
    stored = signs.store_log(journal, given, origin, now)
    if stored.new or stored.replaced or keep_anyway:
        imports.keep_rows(journal, import_id, "given", list(given))
        _keep_change(journal, import_id, before, signs.logged(journal, 0, LATEST))
    return stored


def remove(journal: Journal, start: Instant, end: Instant, import_id: int) -> int:
    """A period that reaches beyond is cut short."""
    before = signs.logged(journal, 0, LATEST)
    after = _without(before, start, end)
    if after != before:
        _keep_change(journal, import_id, before, after)
        signs.rewrite_log(journal, before, after)
    return len(set(before) - set(after))


def undo(journal: Journal, entry: Import) -> Undone:
    later = [e for e in imports.listed(journal) if e.kind == entry.kind and e.id > entry.id and not e.undone_at]
    log = now = signs.logged(journal, 0, LATEST)
    added = set(_kept(journal, entry.id, "added"))
    for other in (*reversed(later), entry):
        log = sorted(set(log) - set(_kept(journal, other.id, "added")) | set(_kept(journal, other.id, "ended")))
    for other in later:
        given, before = _kept(journal, other.id, "given"), log
        log = overlay(log, given) if other.origin else _without(log, other.start, other.end)
        _keep_change(journal, other.id, before, log)
    signs.rewrite_log(journal, now, log)
    return Undone(len(set(now) - set(log)), len(set(log) - set(now)), len(added & set(log)))


def _without(log: Sequence[SignPeriod], start: Instant, end: Instant) -> list[SignPeriod]:
    hole = SignPeriod(start, end, Message.NONE)
    return [period for period in overlay(log, [hole]) if period != hole]


def _keep_change(journal: Journal, import_id: int, before: Sequence[SignPeriod], after: Sequence[SignPeriod]) -> None:
    imports.keep_rows(journal, import_id, "ended", sorted(set(before) - set(after)))
    imports.keep_rows(journal, import_id, "added", sorted(set(after) - set(before)))


def _kept(journal: Journal, import_id: int, name: str) -> list[SignPeriod]:
    return [SignPeriod(on, off, Message(text)) for on, off, text in imports.kept_rows(journal, import_id, name)]
