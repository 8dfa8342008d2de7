"""Names for the array types, and helpers that numpy lacks."""

from dataclasses import dataclass, fields
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Singles: TypeAlias = NDArray[np.float32]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Columnar:
    """A table whose fields are arrays of one length. Indexing it picks the same rows from each."""

    def __getitem__(self, rows: slice | Bools | Ints) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))


def runs(holds: Bools) -> list[tuple[int, int]]:
    """The first row of each unbroken run in which this holds, and the row after its last."""
    edges = np.flatnonzero(np.diff(holds, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))
