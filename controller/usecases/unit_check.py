"""Catches a file of readings that is in another unit than those stored."""

from collections.abc import Sequence

import numpy as np

from controller.storage.journal import (
    history,
    readings,
    step_readings,
)
from controller.storage.journal.database import Journal
from estimators.domain.local_time import wall_seconds
from estimators.domain.vocabulary import (
    DAY,
    HOUR,
    INTERVAL,
    ROADWAYS,
    WEEK,
    SpeedUnit,
)
from estimators.errors import InputError
from estimators.support.arrays import Floats, Ints


def check_units(journal: Journal, rows: Sequence[readings.Reading], origin: str, step: int) -> None:
    """Refuses readings that differ from the stored ones, hour for hour, by just a unit's factor."""
    period = readings.period(journal)
    if period is None:
        return
    stored = history.load(journal, max(period[0], period[1] - 8 * WEEK), period[1])
    rows = step_readings.pool(rows, step) if step < INTERVAL else rows
    mph = SpeedUnit.MPH.in_kmh
    earlier = f"Or was the earlier one in {SpeedUnit.KMH if journal.speed_unit is SpeedUnit.MPH else SpeedUnit.MPH}"
    # An hourly rate is 4 times the count of a 15-minute row, 12 times that of a 5-minute row, and so on.
    per_hour, not_per_hour = (
        "Are they vehicles per hour? Then add --flow-per-hour",
        "Is --flow-per-hour wrong here, or was it missing then",
    )
    mistakes = (
        ("flow", 3, np.inf, per_hour),
        ("flow", 0.22, 0.29, not_per_hour),
        ("flow", 0, 0.1, not_per_hour),
        ("speed", mph / 1.1, mph * 1.1, f"Is the file in km/h? Then add --speed-unit km/h. {earlier}"),
        ("speed", 1 / mph / 1.1, 1.1 / mph, f"Is the file in mph? Then add --speed-unit mph. {earlier}"),
    )
    for roadway in ROADWAYS:
        new = np.array([(r.time, r.flow, r.speed) for r in rows if r.roadway is roadway], float).reshape(-1, 3)
        hours = wall_seconds(new[:, 0].astype(np.int64), journal.zone) % DAY // HOUR
        for quantity, least, most, question in mistakes:
            old, values = (stored.flow, new[:, 1]) if quantity == "flow" else (stored.speed, new[:, 2])
            ratios = values / _hourly_medians(old[:, roadway.column], stored.hour_of_day)[hours]
            ratios = ratios[ratios > 0]
            if len(ratios) >= 8 and least < np.median(ratios) < most:
                raise InputError(
                    f"{origin}: the {roadway.label} {quantity}s are {np.median(ratios):.2f} times those stored for "
                    f"the same hours. {question}? Nothing was stored. If the file is right, add --as-is."
                )


def _hourly_medians(values: Floats, hours: Ints) -> Floats:
    samples = [values[(hours == hour) & (values > 0)] for hour in range(24)]
    return np.array([np.median(sample) if len(sample) >= 4 else np.nan for sample in samples])
