"""What each parking product holds and earns, and where people go when it is full.

A lot's travellers are split into those who are parked at one of its peaks, and the rest. Where either would overfill
it, its modes lose just enough utility, for those travellers alone, for them to fit. So each peak turns away the
vehicles that do not fit, and no more. The lots of one market are taken to peak together.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import pairwise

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
DAYS_BETWEEN_PEAKS = {"passengers": 7, "employees": 1}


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
    return np.array([travel.vehicles[mode].to_numpy() * travel.each_way for mode in lot.modes])


def _days(name: str, lot: Lot, travel: Travel) -> Floats:
    return np.array([_each(travel, mode, lot.days, f"parking.{name}.days") for mode in lot.modes])


def _parked(lot: Lot, travel: Travel, days: Floats) -> float:
    """By Little's law, the mean number parked is the rate of entry times the stay."""
    return float((_entering(lot, travel) * days).sum())


def _peak(name: str, lot: Lot, travel: Travel) -> float:
    return lot.peak_factor * _parked(lot, travel.at_peak, _days(name, lot, travel))


def _share_at_peaks(name: str, lot: Lot, travel: Travel) -> float:
    """The vehicles that are there at a peak, as a share of all that come from one peak to the next."""
    coming = _entering(lot, travel).sum() * (lot.days_between_peaks or DAYS_BETWEEN_PEAKS[lot.market])
    return min(_peak(name, lot, travel) / coming, 1) if coming else 1


def _off_peak_factor(lot: Lot, share_at_peaks: float) -> float:
    """Vehicles parked between peaks, over the mean: the rest of the vehicles, in the rest of the time."""
    return (1 - share_at_peaks) / (1 - share_at_peaks / lot.peak_factor)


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
    """Travel by period. In the first, every lot is at its peak, and each later one has fewer that still are."""
    limited = {name: lot for name, lot in lots.items() if lot.spaces}
    if all(_peak(name, lot, travel) <= (lot.spaces or 0) for name, lot in limited.items()):
        return travel
    shares = {name: _share_at_peaks(name, lot, travel) for name, lot in limited.items()}
    periods, shifts = list(pairwise(sorted({0, *shares.values(), 1}))), []
    for _, end in periods:
        factors = {
            name: lot.peak_factor if end <= shares[name] else _off_peak_factor(lot, shares[name])
            for name, lot in limited.items()
        }
        shifts.append(_rationed(travel, limited, factors).shifts)
    return replace(travel, shifts=np.vstack(shifts), period_shares=tuple(end - start for start, end in periods))


def _rationed(travel: Travel, lots: Mapping[str, Lot], factors: Mapping[str, float]) -> Travel:
    """Each lot holds its factor times its mean. A full one can fill another, so they take turns to lose utility."""
    members = {name: np.isin(list(travel.own_rows), lot.modes) for name, lot in lots.items()}
    days = {name: _days(name, lot, travel) for name, lot in lots.items()}

    def fullness(travel: Travel, name: str) -> float:
        return factors[name] * _parked(lots[name], travel, days[name]) / (lots[name].spaces or 1)

    def priced(start: Travel, name: str, amount: float) -> Travel:
        return start.shifted(np.where(members[name], -amount, start.shifts))

    def excess(start: Travel, name: str, amount: float) -> float:
        """It aims just under the spaces, so that rounding never overfills a lot."""
        return math.log(max(fullness(priced(start, name, amount), name), 1e-300)) + TOLERANCE

    for _ in range(MAX_ROUNDS):
        over = [name for name in lots if fullness(travel, name) > 1]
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
    with_room = travel.shifted(np.where(own, 0, travel.shifts)) if travel.shifts[:, own].any() else travel
    return LotUse(
        vehicles_per_day=entering.sum(),
        revenue_per_day=(entering * prices * np.maximum(_days(name, lot, travel), 1)).sum(),
        peak_occupancy=_peak(name, lot, travel),
        spaces=lot.spaces,
        turned_away_per_day=_entering(lot, with_room).sum() - entering.sum(),
    )
