"""What each parking product holds and earns, and where people go when it is full.

Where a scenario would overfill a lot, its modes lose just enough utility for the peak to fit. So a lot that binds at
the peak is rationed all the time, which overstates the loss where peaks are brief.
"""

import math
from collections.abc import Mapping
from functools import partial

import numpy as np
import scipy

from estimators.access.airport import Lot
from estimators.access.travel import Travel
from estimators.choice.expressions import parse
from estimators.errors import InputError
from estimators.support.arrays import Floats
from estimators.support.documents import Frozen

MAX_SHADOW_PRICE = 60.0
"""The most utility that a full lot can lose. Whoever still parks then has no other way to travel."""
TOLERANCE = 1e-7
MAX_ROUNDS = 300


class LotUse(Frozen):
    vehicles_per_day: float
    """Those that come in."""
    revenue_per_day: float
    peak_occupancy: float
    """In vehicles."""
    spaces: int | None
    turned_away_per_day: float
    """Vehicles that would come in if there were room. Their parties use other modes."""


def _each(travel: Travel, mode: str, formula: str, what: str) -> Floats:
    """For each party, and 0 for one that never parks there."""
    return travel.own_rows[mode].amounts(parse(formula), what, travel.vehicles[mode].to_numpy() > 0)


def _entering(lot: Lot, travel: Travel) -> Floats:
    """Vehicles a day, by mode and party."""
    return np.asarray(travel.vehicles[list(lot.modes)].to_numpy().T * travel.each_way)


def _days(name: str, lot: Lot, travel: Travel) -> Floats:
    return np.array([_each(travel, mode, lot.days, f"parking.{name}.days") for mode in lot.modes])


def _peak(name: str, lot: Lot, travel: Travel) -> float:
    """By Little's law, the mean number parked is the rate of entry times the stay."""
    return lot.peak_factor * float((_entering(lot, travel) * _days(name, lot, travel)).sum())


def sized(name: str, lot: Lot, today: Travel, observed: bool) -> Lot:
    """The lot with its spaces filled in from `full_today`. Where shares were `observed`, they must fit in them."""
    peak = _peak(name, lot, today)
    if lot.spaces is None:
        return lot.model_copy(update={"spaces": max(math.ceil(peak / lot.full_today), 1)}) if lot.full_today else lot
    if observed and peak > lot.spaces:
        raise InputError(
            f"parking.{name}: today's shares need {math.ceil(peak):,} spaces at the peak, and it has {lot.spaces:,}. "
            "Check them, its days and peak_factor, and departing_seats_per_day. Try a smaller lot in a scenario."
        )
    return lot


def within_spaces(travel: Travel, lots: Mapping[str, Lot]) -> Travel:
    """A full lot loses just enough utility for its peak to fit. That can fill another, so they take turns."""
    limited = {name: lot for name, lot in lots.items() if lot.spaces}
    members = {name: np.isin(list(travel.own_rows), lot.modes) for name, lot in limited.items()}

    def priced(start: Travel, name: str, amount: float) -> Travel:
        return start.shifted(np.where(members[name], -amount, start.shifts))

    def excess(start: Travel, name: str, amount: float) -> float:
        """The log of the peak over the spaces. It aims just under them, so that rounding never overfills a lot."""
        peak = _peak(name, lots[name], priced(start, name, amount))
        return math.log(max(peak, 1e-300) / (lots[name].spaces or 1)) + TOLERANCE

    for _ in range(MAX_ROUNDS):
        over = [name for name, lot in limited.items() if _peak(name, lot, travel) > (lot.spaces or 0)]
        if not over:
            return travel
        for name in over:
            if excess(travel, name, MAX_SHADOW_PRICE) > 0:
                raise InputError(f"parking.{name} has too few spaces for the parties that have no other mode.")
            travel = priced(travel, name, scipy.optimize.brentq(partial(excess, travel, name), 0, MAX_SHADOW_PRICE))
    raise InputError(f"parking.{over[0]} cannot be held to its spaces: its parties have only other full lots to go to.")


def lot_use(name: str, lot: Lot, travel: Travel) -> LotUse:
    entering, own = _entering(lot, travel), np.isin(list(travel.own_rows), lot.modes)
    prices = np.array([_each(travel, mode, lot.price_per_day, f"parking.{name}.price_per_day") for mode in lot.modes])
    with_room = travel.shifted(np.where(own, 0, travel.shifts)) if travel.shifts[own].any() else travel
    return LotUse(
        vehicles_per_day=entering.sum(),
        revenue_per_day=(entering * prices * np.maximum(_days(name, lot, travel), 1)).sum(),
        peak_occupancy=_peak(name, lot, travel),
        spaces=lot.spaces,
        turned_away_per_day=_entering(lot, with_room).sum() - entering.sum(),
    )
