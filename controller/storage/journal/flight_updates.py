"""What a file or a message says about flights, in columns, since a history has millions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self, overload

import numpy as np
from numpy.typing import NDArray

from controller.storage.journal.flight_names import flight_key, is_flight_number
from estimators.domain.vocabulary import HOUR, Direction, Instant
from estimators.support.arrays import Bools, Columnar, Floats, Ints, Singles

SAME_MOVEMENT = HOUR
"""No airline flies one number twice within this, so such rows of one list are a flight and its retiming."""
REGISTRATION = "@"
"""Marks the alias that names the aircraft."""
DIRECTIONS = np.array([Direction.DEPARTURE.value, Direction.ARRIVAL.value], object)


class Flight(NamedTuple):
    """In an update, None leaves a value as it was."""

    scheduled: Instant
    direction: Direction
    flight: str
    seats: int | None = None
    estimated: Instant | None = None
    cancelled: bool | None = None


class Update(NamedTuple):
    """A row of `Updates`, with each field as SQLite takes it."""

    scheduled: Instant
    direction: str
    flight: str
    seats: int | None
    estimated: Instant | None
    cancelled: int | None
    aliases: str | None


@dataclass(frozen=True, eq=False)
class Updates(Columnar, Sequence[Flight]):
    """NaN leaves a value as it was."""

    scheduled: Ints
    arriving: Bools
    flight: NDArray[np.object_]
    seats: Singles
    estimated: Floats
    cancelled: Singles
    aliases: NDArray[np.object_]
    """The keys of its codeshares and its aircraft, with spaces between them, or None."""

    @classmethod
    def of(cls, flights: Sequence[Flight]) -> "Updates":
        if isinstance(flights, Updates):
            return flights
        scheduled, direction, flight, seats, estimated, cancelled = np.array(flights, object).reshape(-1, 6).T
        updates = cls(
            scheduled.astype(np.int64),
            direction == Direction.ARRIVAL.value,
            flight,
            seats.astype(np.float32),
            estimated.astype(float),
            cancelled.astype(np.float32),
            np.full(len(flight), None),
        )
        return updates.one_for_each_flight()[0]

    def __len__(self) -> int:
        return len(self.scheduled)

    @overload
    def __getitem__(self, rows: int) -> Flight: ...
    @overload
    def __getitem__(self, rows: slice | Bools | Ints) -> Self: ...
    def __getitem__(self, rows: int | slice | Bools | Ints) -> Flight | Self:
        if isinstance(rows, int):
            return next(iter(self[np.array([rows])]))
        return super().__getitem__(rows)

    def __iter__(self) -> Iterator[Flight]:
        for scheduled, direction, flight, seats, estimated, cancelled, _ in self.rows():
            said = None if cancelled is None else bool(cancelled)
            yield Flight(scheduled, Direction(direction), flight, seats, estimated, said)

    def in_time_order(self) -> Self:
        return self[np.argsort(self.scheduled, kind="stable")] if (np.diff(self.scheduled) < 0).any() else self

    def rows(self) -> Iterator[Update]:
        numbers = (_whole_or_none(values).tolist() for values in (self.seats, self.estimated, self.cancelled))
        directions = DIRECTIONS[self.arriving.view(np.int8)]
        columns = self.scheduled.tolist(), directions.tolist(), self.flight.tolist(), *numbers, self.aliases.tolist()
        return map(Update._make, zip(*columns, strict=True))

    def one_for_each_flight(self) -> tuple[Self, Ints]:
        """Where a flight stands again, the later row updates the earlier. Also gives each row's place in the result."""
        keys: dict[str, int] = {}
        codes = {name: keys.setdefault(flight_key(name), len(keys)) for name in dict.fromkeys(self.flight)}
        position = np.fromiter(map(codes.__getitem__, self.flight), np.int64, len(self))
        position = (position * 2 + self.arriving) << 33 | self.scheduled
        if (np.diff(np.sort(position)) >= SAME_MOVEMENT).all():
            return self, np.arange(len(self))
        order = np.argsort(position, kind="stable")
        position = position[order]
        numbered = np.array([is_flight_number(name) for name in keys], bool)[position >> 34]
        gaps = np.diff(position, prepend=-SAME_MOVEMENT)
        firsts = np.flatnonzero(gaps >= SAME_MOVEMENT)
        sizes = np.diff(firsts, append=len(self))
        brief = np.repeat(position[firsts + sizes - 1] - position[firsts] < SAME_MOVEMENT, sizes)
        group = np.empty(len(self), np.int64)
        group[order] = np.cumsum((gaps >= SAME_MOVEMENT) | ((gaps > 0) & ~(brief & numbered))) - 1
        return self.merged(group, np.arange(len(self))), group

    def merged(self, group: Ints, order: Ints) -> Self:
        """A row for each of the groups 0, 1, 2... Each value is from the last row in `order` that has one."""

        def last(rows: Ints) -> Ints:
            ranks = np.full(group.max() + 1, -1)
            np.maximum.at(ranks, group[rows], np.arange(len(rows)))
            return np.append(rows, -1)[ranks]

        def latest(values: NDArray[Any], known: Bools) -> NDArray[Any]:
            rows = last(order[known[order]])
            return np.where(rows < 0, np.nan, values[rows]).astype(values.dtype)

        result = self[last(order)]
        several = (np.bincount(group) > 1)[group] & self.aliases.astype(bool)
        for row in order[several[order]].tolist():
            result.aliases[group[row]] = joined_aliases(result.aliases[group[row]], self.aliases[row])
        same_time = self.scheduled == result.scheduled[group]
        return replace(
            result,
            seats=latest(self.seats, np.isfinite(self.seats)),
            estimated=latest(self.estimated, np.isfinite(self.estimated) & same_time),
            cancelled=latest(self.cancelled, np.isfinite(self.cancelled)),
        )


def joined_aliases(old: str | None, new: str | None) -> str | None:
    """A flight gathers codeshares, but has one aircraft."""
    if not old or not new or old == new:
        return new or old
    kept = (alias for alias in old.split() if not (REGISTRATION in new and alias.startswith(REGISTRATION)))
    return " ".join(sorted({*kept, *new.split()}))


def _whole_or_none(values: Floats | Singles) -> NDArray[np.object_]:
    known, result = np.isfinite(values), np.full(len(values), None)
    result[known] = values[known].astype(np.int64)
    return result
