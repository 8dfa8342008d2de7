"""One market's parties with their chance of each mode, and the vehicles that this makes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from estimators.access.airport import Airport, Market, Mode
from estimators.access.parties import EVERYWHERE, PEOPLE, party_sizes
from estimators.choice import ChoiceModel
from estimators.choice.columns import Columns, label
from estimators.choice.prediction import Predictor
from estimators.choice.specification import Specification
from estimators.support.arrays import Floats


@dataclass(frozen=True)
class Travel:
    """The tables have a row for each party and a column for each mode, and count one person's trip one way."""

    market: Market
    each_way: float
    """People a day."""
    parties: pd.DataFrame
    own_rows: dict[str, Columns]
    """What describes each mode to each party. It is the party's row, unless there is a row per alternative."""
    predictor: Predictor
    shifts: Floats
    """Added to the utilities. It has a row for each period, and its columns are in the order of `own_rows`."""
    period_shares: tuple[float, ...] = (1,)
    """The share of people who travel in each period."""

    @classmethod
    def of(cls, airport: Airport, name: str, model: ChoiceModel, frame: pd.DataFrame) -> Self:
        market, flights, staff = airport.markets[name], airport.flights, airport.employees
        local = flights.load_factor * flights.local_share * flights.departing_seats_per_day
        frame = _with_rows_for_new_modes(frame, market, model.specification)
        situations = model.situations(frame)
        parties = frame if situations.cases.rows is None else frame.iloc[situations.cases.rows]
        return cls(
            market,
            staff.per_day if staff and name == "employees" else local,
            parties.assign(**{PEOPLE: parties[PEOPLE] / parties[PEOPLE].sum()}),
            dict(zip(model.alternatives, situations.options, strict=True)),
            model.predictor(situations),
            np.zeros((1, len(model.alternatives))),
        )

    def shifted(self, shifts: Floats) -> Self:
        return replace(self, shifts=shifts)

    @cached_property
    def at_peak(self) -> Self:
        """As if everyone travelled in the first period, which is the busiest."""
        return replace(self, shifts=self.shifts[:1], period_shares=(1,)) if len(self.shifts) > 1 else self

    @cached_property
    def people(self) -> pd.DataFrame:
        chances = np.tensordot(self.period_shares, [self.predictor.probabilities(row) for row in self.shifts], 1)
        people = chances * self.parties[PEOPLE].to_numpy()
        return pd.DataFrame(people.T, self.parties.index, list(self.own_rows))[list(self.market.modes)]

    @cached_property
    def vehicles(self) -> pd.DataFrame:
        sizes = party_sizes(Columns(self.parties))
        return self.people * np.column_stack([_vehicles_each(mode, sizes) for mode in self.market.modes.values()])

    @property
    def passes(self) -> Floats:
        """By direction (to the airport, then from it), mode and roadway."""
        each = np.array([(mode.to_airport.pair, mode.from_airport.pair) for mode in self.market.modes.values()])
        passes: Floats = each.swapaxes(0, 1) * self.vehicles.sum().to_numpy()[:, None]
        return passes

    @property
    def road_trips(self) -> pd.DataFrame:
        """Vehicle trips a day, both ways, loaded or empty."""
        return self.vehicles * [2 * self.each_way * (1 + mode.empty_trips) for mode in self.market.modes.values()]

    def summed_by(self, column: str, table: pd.DataFrame) -> dict[str, dict[str, float]]:
        keys = (
            self.parties[column].fillna("unknown").astype(str) if column in self.parties else [EVERYWHERE] * len(table)
        )
        sums = table.groupby(np.asarray(keys), sort=False).sum()
        rows = zip(sums.index, sums.to_numpy().tolist(), strict=True)
        return {str(key): dict(zip(self.market.modes, row, strict=True)) for key, row in rows}


def _vehicles_each(mode: Mode, sizes: Floats) -> Floats:
    """Per person. A party too large for one vehicle takes two."""
    if mode.seats:
        return np.ceil(sizes / mode.seats) / sizes
    return np.full(len(sizes), 1 / mode.occupancy if mode.occupancy else 0.0)


def _with_rows_for_new_modes(frame: pd.DataFrame, market: Market, specification: Specification) -> pd.DataFrame:
    """With a row per alternative, a mode that has no rows takes a copy of those of the mode that it is `like`."""
    if not specification.long:
        return frame
    column, rows, copies = specification.long.alternative, Columns(frame), []
    codes = dict(zip(specification.alternatives, specification.codes, strict=True))
    for name, mode in market.modes.items():
        if mode.like and not (rows.among(column, [label(name), codes[name]]) == 1).any():
            copies.append(frame[rows.among(column, [mode.like, codes[mode.like]]) == 1].assign(**{column: name}))
    return pd.concat([frame, *copies]) if copies else frame
