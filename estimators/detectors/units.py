"""Finds speeds that are in another unit than those that the roadway's curve was learned from.

Each speed is taken as a share of the free branch's at the same flow. The wrong unit puts free traffic at 1.61 or at
0.62 of it. No traffic runs at 1.61, but a queue can pass through 0.62, so slow readings count chiefly where the flow
is too light for a queue, or where they hold steadier than this roadway's queues do.

Speeds that are too high are a fault after 30 minutes, or an hour under 25 vehicles. Speeds that are too low take an
hour of light traffic, or 3 if they fell by degrees, and otherwise up to 6 hours.
"""

from typing import NamedTuple

import numpy as np

from estimators.detectors.congestion import FEW_VEHICLES, SpeedFlowCurve
from estimators.detectors.plateaus import FACTOR, MIDWAY, SCATTER, after_plateau, is_near
from estimators.detectors.streaks import LOOKBACK, latest, seconds_running, seconds_since
from estimators.domain.vocabulary import HOUR, INTERVAL, MINUTE
from estimators.support.arrays import Bools, Floats

LIGHT_LOAD = 0.6
"""Below this share of capacity, traffic is too light for a queue."""
BUSY_SECONDS = 30 * MINUTE
"""Speeds that are too high for this long, in more than a few vehicles, are a fault."""


class Verdict(NamedTuple):
    wrong: Bools
    doubtful: Bools
    """Nothing in this row shows that the unit is right."""


def may_be_wrong(share: Floats) -> bool:
    """A quick test that spares most histories the full one, which needs at least this many such readings."""
    too_high, too_low = (np.count_nonzero(is_near(share, centre, SCATTER)) for centre in (FACTOR, 1 / FACTOR))
    return bool(too_high * INTERVAL >= BUSY_SECONDS or too_low * INTERVAL >= HOUR)


def too_fast(flow: Floats, share: Floats, curve: SpeedFlowCurve) -> Verdict:
    """Finds speeds in km/h that are being taken for mph."""
    usual = is_near(share, 1, MIDWAY)
    # In the wrong unit, a queue that is building passes through the usual speeds.
    right = (usual & _is_light(flow, curve)) | (seconds_running(usual) >= HOUR)
    converted, since = is_near(share, FACTOR, SCATTER), latest(right)
    busy = seconds_since(converted & (flow >= FEW_VEHICLES), since, LOOKBACK - HOUR)
    return Verdict((busy >= BUSY_SECONDS) | (seconds_since(converted, since, LOOKBACK - HOUR) >= HOUR), ~right)


def too_slow(flow: Floats, share: Floats, curve: SpeedFlowCurve) -> Verdict:
    """Finds speeds in mph that are being taken for km/h."""
    right, converted = share > 1 / MIDWAY, is_near(share, 1 / FACTOR, SCATTER)
    # A unit changes in one step, whereas snow or an accident slows traffic by degrees.
    by_degrees = (seconds_since(right) > 0) & (share[latest(right)] < 1 / SCATTER)
    patience = np.where(by_degrees, 3 * HOUR, HOUR)
    in_light_traffic = seconds_since(converted & _is_light(flow, curve), latest(right)) >= patience
    # This also keeps the verdict through a long jam, in which no reading shows the unit.
    all_along = (seconds_since(right) == 0) & (seconds_since(converted) >= 2 * HOUR)
    unlike_its_jams = after_plateau(share, flow / curve.capacity) & curve.plateaus_are_rare
    return Verdict(in_light_traffic | all_along | unlike_its_jams, ~right)


def _is_light(flow: Floats, curve: SpeedFlowCurve) -> Bools:
    return flow < LIGHT_LOAD * curve.capacity
