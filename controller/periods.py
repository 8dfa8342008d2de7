"""The period that a user asked for, held against what is stored."""

from controller.journal import readings
from controller.journal.database import Journal
from controller.journal.history import stored_period
from estimators.errors import InputError
from estimators.local_time import date_and_time
from estimators.vocabulary import INTERVAL, Instant


def recorded_part(journal: Journal, start: Instant, end: Instant) -> tuple[Instant, Instant]:
    """The whole intervals of this period that the stored readings span. Refuses a period that has none."""
    first, last = stored_period(journal)
    start, end = max(first, -(-start // INTERVAL) * INTERVAL), min(last, end // INTERVAL * INTERVAL)
    if next(iter(readings.between(journal, start, end)), None) is None:
        stored = f"{date_and_time(first, journal.zone)} to {date_and_time(last, journal.zone)}"
        raise InputError(f"No readings lie in that period. They run from {stored}.")
    return start, end
