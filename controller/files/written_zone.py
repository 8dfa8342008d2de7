"""The time zone of a file that is read without a site."""

import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo, available_timezones

from controller.files.table import Table
from controller.files.time_spellings import MAX_LENGTH
from controller.files.times import parse_times
from estimators.domain.local_time import UTC
from estimators.domain.vocabulary import DateOrder
from estimators.errors import InputError

_OFFSET = re.compile(r"(:\d\d(?:[.,]\d+)?\s*(?:[ap]\.?m\.?)?)\s*(?:utc|gmt)?\s*[+-]\d\d?:?(?:\d\d)?$", re.IGNORECASE)


def written_zone(table: Table, column: str, order: DateOrder) -> ZoneInfo:
    """A zone whose clock agrees with every offset that the column writes. With none, one that never changes."""
    texts = sorted(text for text in table.column(column).values if len(text) <= MAX_LENGTH and _OFFSET.search(text))
    instants = parse_times(texts, order, UTC).earlier.tolist()
    clocks = parse_times([_OFFSET.sub(r"\1", text) for text in texts], order, UTC).earlier.tolist()
    offsets = {time: timedelta(seconds=clock - time) for time, clock in zip(instants, clocks, strict=True) if time >= 0}
    if not any(offsets.values()):
        return UTC
    one_of_each = {offset: time for time, offset in offsets.items()}.values()
    # Etc holds the zones whose clocks never change, which assume the least.
    for zone in map(ZoneInfo, sorted(available_timezones(), key=lambda name: (not name.startswith("Etc/"), name))):
        if all(datetime.fromtimestamp(time, zone).utcoffset() == offsets[time] for time in (*one_of_each, *offsets)):
            return zone
    raise InputError(
        f"{table.path}: the offsets of its times fit no one time zone. Name the airport's with --timezone."
    )
