"""Times and costs by zone, joined to the travellers who start there."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from estimators.choice.columns import Columns
from estimators.choice.expressions import parse
from estimators.choice.specification import Specification
from estimators.errors import InputError


def join_zones(
    specification: Specification | Mapping[str, Any], frame: pd.DataFrame, zones: pd.DataFrame
) -> pd.DataFrame:
    """The frame with the zones' columns added, matched on the specification's `zone` columns."""
    specification = Specification.of(specification)
    keys = specification.zone
    if not keys:
        raise InputError("To join a table of zones, the specification needs `zone`, the column that both tables have.")
    travellers, places = Columns(frame, specification.variables), Columns(zones.copy(deep=False))
    places.frame.attrs.setdefault("source", "the zones")
    added = [name for name in zones.columns if name not in keys]
    if both := [name for name in specification.columns() if name in added and name in frame.columns]:
        raise InputError(f"{both[0]} is a column of both {travellers.source} and {places.source}. Rename one.")
    for key in keys:
        places.identities(key)
    known, wanted = _keys(places, keys), _keys(travellers, keys)
    if known.has_duplicates:
        raise places.fault(known.duplicated(), f"this {' and '.join(keys)} is listed twice.")
    found = known.get_indexer(wanted)
    extra = zones[[name for name in added if name not in frame.columns]].reset_index(drop=True).reindex(found)
    joined = pd.concat([frame, extra.set_axis(frame.index)], axis=1)
    joined.attrs = frame.attrs | {"joined": (places.source, tuple(extra.columns))}
    lost = found < 0
    if specification.keep and lost.any():
        unknown = {name: np.nan for name in specification.columns() if name not in joined.columns}
        lost &= Columns(joined, specification.variables, unknown).each(parse(specification.keep)) != 0
    if lost.any():
        zone = ", ".join(
            f"{key} {code or '(blank)'}" for key, code in zip(keys, wanted[int(lost.argmax())], strict=True)
        )
        raise travellers.fault(lost, f"{zone} is not in {places.source}.")
    return joined


def _keys(rows: Columns, keys: tuple[str, ...]) -> pd.MultiIndex:
    return pd.MultiIndex.from_arrays([np.array([*found, ""], object)[codes] for codes, found in map(rows.labels, keys)])
