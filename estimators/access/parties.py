"""The parties that stand for a market, as a data frame with every column that an expression may use."""

from collections.abc import Mapping, Sequence
from itertools import product
from math import prod

import numpy as np
import pandas as pd

from estimators.access.airport import Airport, Market
from estimators.choice.columns import Columns
from estimators.choice.expressions import parse
from estimators.choice.lookup import look_up
from estimators.errors import InputError
from estimators.support.arrays import Floats, Ints

EVERYWHERE = "all"
"""The zone of every party, where neither the airport nor its table names any."""
MAX_PARTIES = 2_000_000
PEOPLE = "_people"
"""The column with each row's share of the market's people. The shares sum to 1."""


def weights_of(rows: Columns, formula: str | None) -> Floats:
    try:
        weights = rows.amounts(parse(formula or "1"), "the weight")
    except ValueError as error:
        raise InputError(f"The weight: {error}") from None
    if not weights.any():
        raise InputError(f"No row of {rows.source} has a weight above 0.")
    return weights


def market_parties(
    airport: Airport, name: str, table: pd.DataFrame | None, changes: Sequence[Mapping[str, str]] = ()
) -> pd.DataFrame:
    """A table's own columns come first; what it lacks is filled in from its zone, its segment and the values.

    Each of `changes` is in terms of the columns that the one before it left.
    """
    market = airport.markets[name]
    frame = _enumerate(airport, name) if table is None else table.copy()
    rows = Columns(frame)
    added: dict[str, Floats | float] = {"weight": 1.0, **airport.values}
    if "zone" in frame and airport.zones:
        places = _places(rows, "zone", list(airport.zones))
        frame["zone"] = np.array(list(airport.zones))[places]
        added |= {str(key): cells.to_numpy()[places] for key, cells in pd.DataFrame(airport.zones.values()).items()}
    if market.segments and table is not None:
        added |= _traits(market, rows)
    frame = frame.assign(**{key: cells for key, cells in added.items() if key not in frame})
    frame["weight"] = weights_of(Columns(frame), market.weight or "weight")
    for formulas in changes:
        before = Columns(frame)
        frame = frame.assign(**{key: before.each(parse(text)) for key, text in formulas.items() if key in frame})
    people = weights_of(Columns(frame), "weight") * party_sizes(Columns(frame))
    return frame.assign(**{PEOPLE: people / people.sum()})


def party_sizes(rows: Columns) -> Floats:
    sizes = rows.known(parse("party_size"), "the party's size")
    if (sizes < 1).any():
        raise rows.fault(sizes < 1, "party_size is under 1.")
    return sizes


def _enumerate(airport: Airport, name: str) -> pd.DataFrame:
    """Every combination, weighted, so that the results hold no sampling noise."""
    segments = airport.markets[name].segments
    zones = {zone: keys.get("share", 1) for zone, keys in airport.zones.items()} or {EVERYWHERE: 1}
    variety = {key: prod(map(len, one.traits.values())) for key, one in segments.items()}
    if len(zones) * sum(variety[key] * len(one.party_sizes) for key, one in segments.items()) > MAX_PARTIES:
        raise InputError(f"{name}: its segments and zones make more than {MAX_PARTIES:,} kinds of party.")
    kinds = pd.DataFrame(
        {
            **dict(zip(one.traits, traits, strict=True)),
            "segment": key,
            "party_size": size,
            "weight": one.share * share / sum(one.party_sizes) / variety[key],
        }
        for key, one in segments.items()
        for size, share in enumerate(one.party_sizes, start=1)
        for traits in product(*one.traits.values())
    )
    frame = kinds.merge(pd.DataFrame({"zone": list(zones)}), how="cross")
    frame["weight"] *= frame["zone"].map(zones)
    frame.index = pd.Index(frame["segment"] + " in " + frame["zone"])
    frame.attrs["source"] = f"the airport's {name}"
    return frame


def _traits(market: Market, rows: Columns) -> dict[str, Floats]:
    places = _places(rows, "segment", list(market.segments))
    rows.frame["segment"] = np.array(list(market.segments))[places]
    means = pd.DataFrame(
        [{key: np.mean(values) for key, values in one.traits.items()} for one in market.segments.values()]
    )
    return {str(key): cells.to_numpy()[places] for key, cells in means.items()}


def _places(rows: Columns, column: str, names: list[str]) -> Ints:
    return look_up(rows, column, {name: place for place, name in enumerate(names)}, "in the airport's file")
