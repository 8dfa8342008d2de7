"""One roadway as a queue. Fitting, tracking, planning and the what-if all move it with `advance`.

Vehicles wait for the curb. Once drivers have queued they double-park, and the curb serves fewer: that is why
diverting early beats diverting late. The detector stands `storage` vehicles back. Speed there falls as the
queue nears it, and once the queue covers it, flow shows only what gets through.
"""

import math
from functools import cache, cached_property
from typing import NamedTuple, Self

import numpy as np
from pydantic import PositiveFloat, model_validator

from estimators.domain.vocabulary import INTERVAL, MINUTE
from estimators.support.arrays import Floats
from estimators.support.compiled import inlined
from estimators.support.documents import Frozen

SUBSTEP = 3 * MINUTE
"""The queue is moved in parts no longer than this."""
SUBSTEPS = INTERVAL // SUBSTEP
SHOCK_ROWS = 4096


class QueueParameters(NamedTuple):
    """Flows are in vehicles per 15 minutes, queues in vehicles, and speeds in shares of free speed."""

    capacity: float
    """What the curb serves before a queue forms."""
    drop: float
    """The share of that which is lost to a long queue."""
    drop_queue: float
    """The queue at which all of the drop has set in."""
    service_noise: float
    """The standard deviation of the number served, over its square root."""
    storage: float
    slowing_queue: float
    """The queue at which speed is halfway down to a crawl."""
    steepness: float
    crawl: float
    """At a flow of `capacity`."""
    crawl_power: float
    """How crawling speed grows with flow."""
    free_scatter: float
    jam_scatter: float
    count_error: float
    loss_chance: float
    """That an incident starts in an interval."""
    loss_mean: float
    """The share of capacity that one takes."""
    loss_ends: float
    """The chance that it is over by the next interval."""


def per_step(p: QueueParameters, seconds: int) -> QueueParameters:
    """The same roadway for a shorter step, whose readings hold fewer vehicles and so are rougher."""
    share = seconds / INTERVAL
    if share == 1:
        return p
    return p._replace(
        capacity=p.capacity * share,
        free_scatter=p.free_scatter / share**0.5,
        jam_scatter=p.jam_scatter / share**0.25,
        count_error=p.count_error / share**0.5,
        loss_chance=p.loss_chance * share,
        loss_ends=1 - (1 - p.loss_ends) ** share,
    )


class QueueModel(Frozen):
    constants: dict[str, PositiveFloat]
    """The fields of QueueParameters, by name."""
    jams_seen: int

    @model_validator(mode="after")
    def _has_every_constant(self) -> Self:
        if set(self.constants) != set(QueueParameters._fields):
            raise ValueError("the queue's constants are incomplete")
        return self

    @classmethod
    def of(cls, parameters: QueueParameters, jams_seen: int) -> Self:
        constants = {name: float(f"{value:.5g}") for name, value in parameters._asdict().items()}
        return cls(constants=constants, jams_seen=jams_seen)

    @cached_property
    def parameters(self) -> QueueParameters:
        return QueueParameters(**self.constants)


@cache
def shocks(seconds: int = INTERVAL) -> Floats:
    """Rows of standard normal draws, the same every time, so that equal inputs give equal decisions.

    A row holds the unevenness of arrivals within a step (summing to zero), then that of service.
    """
    parts = math.ceil(seconds / SUBSTEP)
    draws = np.random.default_rng(0).standard_normal((SHOCK_ROWS // 2, 2, parts))
    draws[:, 0] -= draws[:, 0].mean(axis=1, keepdims=True)
    return np.stack([draws, -draws], axis=1).reshape(-1, 2 * parts)


@inlined
def advance(
    p: QueueParameters, queue: float, arrivals: float, loss: float, shock: Floats
) -> tuple[float, float, float]:
    """One step: the queue at its end, the queue as the detector's median speed feels it, and its mean."""
    parts = len(shock) // 2
    inflow, full_service = arrivals / parts, p.capacity * (1 - loss) / parts
    inflow_noise, service_noise = np.sqrt(inflow), p.service_noise * np.sqrt(min(inflow + queue, full_service))
    total, least, most = 0.0, 1e9, 0.0
    for k in range(parts):
        service = full_service * (1 - p.drop * min(1.0, queue / p.drop_queue))
        after = max(0.0, queue + inflow - service + inflow_noise * shock[k] + service_noise * shock[parts + k])
        midway, queue = (queue + after) / 2, after
        total, least, most = total + midway, min(least, midway), max(most, midway)
    # A trimmed mean stands in for the median.
    return queue, (total - least - most) / (parts - 2) if parts > 2 else total / parts, total / parts


@inlined
def observe(
    p: QueueParameters, before: float, after: float, median_queue: float, arrivals: float
) -> tuple[float, float, float]:
    """What the detector reports: flow, share of free speed, and the relative scatter of that speed."""
    flow = max(0.0, arrivals + max(0.0, before - p.storage) - max(0.0, after - p.storage))
    if median_queue <= 0:
        return flow, 1.0, p.free_scatter
    free = 1 / (1 + (median_queue / p.slowing_queue) ** p.steepness)
    crawl = min(0.9, p.crawl * ((flow + 1) / p.capacity) ** p.crawl_power)
    return flow, crawl + (1 - crawl) * free, p.free_scatter + p.jam_scatter * (1 - free)


def jam_queue(p: QueueParameters, critical_share: float) -> float:
    """The median queue at which speed falls to this share of free speed."""
    free = float(np.clip((critical_share - p.crawl) / (1 - p.crawl), 0.05, 0.95))
    return float(p.slowing_queue * (1 / free - 1) ** (1 / p.steepness))
