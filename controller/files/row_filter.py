"""Keeps account of a table's rows: which are still in use, and why each of the others was set aside."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from controller.files.numbers import read_numbers
from controller.files.table import Table, plain
from controller.files.times import Times, tell_repeated_hour_apart
from controller.storage.journal.readings import STRAY_SECONDS
from estimators.domain.vocabulary import INTERVAL
from estimators.errors import InputError
from estimators.support.arrays import Bools, Floats, Ints
from estimators.support.words import first_few

Row = TypeVar("Row")
Word = TypeVar("Word", bound=StrEnum)


class Rejected(NamedTuple):
    line: int
    """0 for a reading that was set aside after its rows were combined."""
    cause: str
    content: str


@dataclass(frozen=True)
class Parsed(Generic[Row]):
    rows: Sequence[Row]
    lines_read: int
    rejected: list[Rejected] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    step: int = INTERVAL
    """Of readings, the seconds that each covers."""
    have_offsets: bool = False
    """Of readings, whether every time said which clock it is on."""
    ignores_clock_changes: bool = False
    """Of readings, whether some fell in the hour that spring skips, or stood once in the one that autumn repeats."""

    def warn_of(self, path: Path, warn: Callable[[str], None]) -> None:
        """For a command that only reads the file, and so has no summary to put its remarks in."""
        for remark in lines_by_cause(self.rejected) + self.notes:
            warn(f"{path}: {remark}")


class RowFilter:
    def __init__(self, table: Table) -> None:
        self.table = table
        self.kept: Bools = np.ones(len(table), bool)
        self.notes: list[str] = []
        self.ignores_clock_changes = False
        self._rejected: list[tuple[str, Ints]] = []
        self.set_aside(table.overlong(), "it has more cells than the header")

    def set_aside(self, rows: ArrayLike, cause: str) -> None:
        if len(places := np.flatnonzero(self.kept & np.asarray(rows, bool))):
            self._rejected.append((cause, places))
            self.kept[places] = False

    def note(self, rows: ArrayLike, remark: str) -> None:
        """Remarks on rows that stay in use."""
        if len(lines := self.table.lines[self.kept & np.asarray(rows, bool)]):
            self.notes.append(f"{remark} ({list_lines(lines)}).")

    def skip(self, rows: Bools, remark: str) -> None:
        """For rows that are not used, and are no fault either."""
        self.note(rows, remark)
        self.kept &= ~rows

    def numbers(self, name: str, counts: bool = False) -> Floats:
        values, unreadable = read_numbers(self.table, name, counts)
        self.set_aside(unreadable, f"its {name} is not a number")
        return values

    def choices(self, name: str, meaning: Callable[[str], Word | None], kind: type[Word]) -> Ints:
        """Each row's place among `kind`'s members, or 0 if it is set aside. `meaning` gets a cell in plain form."""
        members: dict[Word | None, int] = {word: place for place, word in enumerate(kind)}
        places: Ints = self.table.column(name).map(lambda cell: members.get(meaning(plain(cell)), -1), np.int64)
        self.set_aside(places < 0, f"its {name} is not {' or '.join(kind)}")
        return places.clip(0)

    def check_times(self, times: Times, what: str) -> None:
        self.set_aside(times.unreadable, f"its {what} is not a date and time")
        self.set_aside(times.skipped, f"its {what} falls in the hour that the spring clock change skips")

    def instants(self, times: Times, series: Ints) -> Ints:
        """When each row of one or more regular series was measured."""
        self.check_times(times, "time")
        instants, doubtful = tell_repeated_hour_apart(times, series)
        self.ignores_clock_changes = bool((doubtful | times.skipped).any())
        self.set_aside(doubtful, "the clocks went back, and the rows' order does not show which hour it is in")
        # A mistyped year or a logger's reset clock would make the history seem to start or end there.
        known = np.unique(instants[self.kept])
        spell = np.searchsorted(known[1:][np.diff(known) > STRAY_SECONDS], instants, side="right")
        few = np.bincount(spell, self.kept)[spell] < 0.01 * self.kept.sum()
        self.set_aside(few, "its time is more than half a year from the rest of the file")
        return instants

    def require_most(self) -> None:
        """A file that is mostly unusable was misunderstood, and the rest of it cannot be trusted."""
        counts: Counter[str] = Counter()
        for cause, rows in self._rejected:
            counts[cause] += len(rows)
        if 2 * counts.total() > len(self.table) or (counts and not self.kept.any()):
            cause, count = counts.most_common(1)[0]
            first = next(rows[:1] for other, rows in self._rejected if other == cause)
            raise InputError(
                f"{self.table.path}, line {self.table.lines[first[0]]}: {cause}: "
                f"{self.table.as_written(first)[0][:120]!r}. That is so for "
                f"{count} of its {len(self.table)} rows, so none of it was used."
            )
        if not self.kept.any():
            raise InputError(f"{self.table.path} has no row to use. {' '.join(self.notes)}".strip())

    def result(self, rows: Sequence[Row]) -> Parsed[Row]:
        self.require_most()
        rejected = [
            Rejected(line, cause, content)
            for cause, places in self._rejected
            for line, content in zip(self.table.lines[places].tolist(), self.table.as_written(places), strict=True)
        ]
        return Parsed(
            rows, len(self.table), sorted(rejected), self.notes, ignores_clock_changes=self.ignores_clock_changes
        )


def list_lines(lines: Sequence[int] | Ints) -> str:
    return f"line{'s' * (len(lines) > 1)} {first_few(lines, 8)}"


def lines_by_cause(rejected: Sequence[tuple[int, str, str]]) -> list[str]:
    lines: dict[str, list[int]] = {}
    for line, cause, _ in rejected:
        lines.setdefault(cause, []).append(line)
    return [
        f"Set aside {list_lines(numbers) if all(numbers) else f'{len(numbers):,} of the readings'}: {cause}."
        for cause, numbers in lines.items()
    ]
