"""Rows of a detector export that are for the same lane and time."""

from collections.abc import Sequence

import numpy as np

from controller.files.row_filter import RowFilter
from controller.files.table import plain
from estimators.errors import InputError
from estimators.support.arrays import Floats, Ints

FEW_DETECTORS = 12


def drop_duplicates(row_filter: RowFilter, used: Sequence[str], series: Ints, starts: Ints, *values: Floats) -> None:
    """The one furthest down the file is used. Each of `values` has a row for each of the table's."""
    rows = np.flatnonzero(row_filter.kept)
    keys = starts[rows] * (series.max() + 1) + series[rows]
    order = np.argsort(keys, kind="stable")
    rows, last = rows[order], np.diff(keys[order], append=-1) != 0
    losers, winners = rows[~last], rows[last][np.cumsum(last)[~last]]
    alike = np.ones(len(losers), bool)
    for table in values:
        alike &= np.isclose(table[losers], table[winners], rtol=0, equal_nan=True).all(axis=1)
    if (~alike).sum() >= max(1, 0.25 * len(rows)):
        _refuse_mixed_detectors(row_filter, used, losers[~alike], winners[~alike])
    same, different = np.zeros((2, len(series)), bool)
    same[losers], different[losers] = alike, ~alike
    row_filter.skip(same, "A row that stands twice was counted once")
    row_filter.set_aside(different, "a later line has different values for the same time, and the later line wins")


def _refuse_mixed_detectors(row_filter: RowFilter, used: Sequence[str], losers: Ints, winners: Ints) -> None:
    table, telling = row_filter.table, []
    for place, (title, column) in enumerate(zip(table.header, table.columns, strict=False)):
        if plain(title) not in map(plain, used):
            # Where detectors are told apart by two columns, such as direction and lane, each explains only a part.
            differs, kinds = column.codes[losers] != column.codes[winners], len(column.distinct)
            if differs.mean() > 0.95 or (differs.mean() > 0.3 and kinds <= FEW_DETECTORS):
                first = int(differs.argmax())
                telling.append((differs.mean() <= 0.95, kinds, place, losers[first], winners[first]))
    if telling:
        *_, place, loser, winner = min(telling)
        title, example = table.header[place], table.columns[place][0]
        raise InputError(
            f"{table.path}: lines {table.lines[loser]} and {table.lines[winner]}, like many others, have "
            f"different values for one time, and differ in {title}. Pick one with --where '{title}={example}', "
            f"or add them up as lanes with --lane '{title}'."
        )
