"""Parking revenue against traffic at the curb, as one price is raised and lowered."""

from collections.abc import Callable, Iterable
from functools import cache

import numpy as np

from estimators.access.model import AccessModel
from estimators.access.scenario import Scenario
from estimators.access.vehicles import Outcome
from estimators.choice.expressions import parse
from estimators.choice.lookup import find_known
from estimators.errors import InputError
from estimators.support.documents import Frozen

CURBS = ("departures", "arrivals")
STEPS = 20
CENT = 0.01
FULL = 0.995
"""A lot counts as full above this share of its spaces, since the best price is often just short of filling it."""
DEFAULT_RANGE = (0.5, 3.0)
"""The default range of prices, in multiples of today's."""


class PricePoint(Frozen):
    price: float
    revenue_per_day: float
    """From all the products, since one's price moves people to the others."""
    departures: float
    arrivals: float
    allowed: bool
    full: list[str]
    """The products with no room left at the peak."""
    peak_occupancy: dict[str, float]
    revenue_by_product: dict[str, float]


class Sweep(Frozen):
    value: str
    limit_percent: float | None
    """How far either curb's daily traffic may rise above today's."""
    today: PricePoint
    points: list[PricePoint]
    best: PricePoint | None
    """None if no price meets the limit."""


def sweep_price(
    model: AccessModel,
    product: str,
    low: float | None = None,
    high: float | None = None,
    limit_percent: float | None = None,
    scenario: Scenario | None = None,
) -> Sweep:
    """`product` is a lot, or the value that is its price. The best price is found to the cent."""
    scenario, today = scenario or Scenario(), model.outcome()
    value = _price_value(model, scenario, product)
    now = model.airport.values.get(value, scenario.applied_to(model.airport).values[value])
    low, high = DEFAULT_RANGE[0] * now if low is None else low, DEFAULT_RANGE[1] * now if high is None else high
    if not 0 <= low < high < 1e9:
        raise InputError(
            f"The prices run from {low:g} to {high:g}. Give a lowest of 0 or more, and a highest above it."
        )
    if limit_percent is not None and not np.isfinite(limit_percent):
        raise InputError("The limit on traffic must be a number.")

    def excess(curbs: Iterable[float]) -> float:
        """Vehicles over the limit, on the worse curb."""
        if limit_percent is None:
            return 0
        most = 1 + limit_percent / 100 + 1e-9
        return max(0, *(count - most * today.total(curb) for curb, count in zip(CURBS, curbs, strict=True)))

    def point(price: float, outcome: Outcome) -> PricePoint:
        curbs = {curb: outcome.total(curb) for curb in CURBS}
        return PricePoint(
            price=price,
            revenue_per_day=outcome.revenue_per_day,
            allowed=not excess(curbs.values()),
            full=[name for name, lot in outcome.parking.items() if lot.peak_occupancy > FULL * (lot.spaces or np.inf)],
            peak_occupancy={name: lot.peak_occupancy for name, lot in outcome.parking.items()},
            revenue_by_product={name: lot.revenue_per_day for name, lot in outcome.parking.items()},
            **curbs,
        )

    @cache
    def at(price: float) -> PricePoint:
        changes = {key: formula for key, formula in scenario.change.items() if key != value}
        priced = scenario.model_copy(update={"values": scenario.values | {value: price}, "change": changes})
        return point(price, model.outcome(priced))

    def merit(price: float) -> tuple[float, float]:
        """Nearer the limit is better, since the prices that meet it may all lie between two steps."""
        one = at(price)
        return -excess((one.departures, one.arrivals)), one.revenue_per_day

    steps = np.unique(np.linspace(low, high, STEPS + 1).round(2)).tolist()
    price = _best_price(sorted({*steps, now}) if low <= now <= high else steps, merit)
    best = at(price) if at(price).allowed else None
    points = [at(one) for one in (sorted({*steps, price}) if best else steps)]
    return Sweep(value=value, limit_percent=limit_percent, today=point(now, today), points=points, best=best)


def _best_price(prices: list[float], merit: Callable[[float], tuple[float, float]]) -> float:
    """A lot that fills puts a kink in the curves, so there may be several peaks. Each is climbed, to the cent."""
    peaks, widest = [], float(np.diff(prices).max(initial=0))
    for place, price in enumerate(prices):
        if price == max(prices[max(place - 1, 0) : place + 2], key=merit):
            peak, step = price, widest
            while step > CENT / 2:
                step /= 2
                nearby = np.clip([peak - step, peak + step], prices[0], prices[-1]).round(2).tolist()
                peak = max(peak, *nearby, key=merit)
            peaks.append(peak)
    return max(peaks, key=merit)


def _price_value(model: AccessModel, scenario: Scenario, product: str) -> str:
    airport = scenario.applied_to(model.airport)
    if not airport.parking:
        raise InputError("This airport has no [parking] tables. `curbwise choice airport init` writes examples.")
    prices = {
        name: [key for key in parse(lot.price_per_day).names if key in airport.values]
        for name, lot in airport.parking.items()
    }
    known = [*prices, *(key for keys in prices.values() for key in keys)]
    name = find_known("The price", product, known, "a parking product or a value in its price")
    values = prices.get(name, [name])
    if len(values) != 1:
        raise InputError(f"parking.{name}.price_per_day must use one name from [values], or else name the one to vary.")
    used = (model.choices(key, one).specification.columns(choices=False) for key, one in airport.markets.items())
    if not any(values[0] in columns for columns in used):
        raise InputError(f"No mode's cost uses {values[0]}, so nobody would respond to it.")
    return values[0]
