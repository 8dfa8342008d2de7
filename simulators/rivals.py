"""The policies that curbwise is measured against, by name."""

from estimators.errors import InputError
from simulators.airport import Airport
from simulators.hindsight import Hindsight
from simulators.landside import Landside
from simulators.trial import LateOperator, SignPolicy, SpeedThreshold, dark_sign


def rival(name: str, world: Landside, seed: int, penalty_minutes: float) -> SignPolicy:
    """`name` is dark, operator, threshold or hindsight."""
    if name == "hindsight":
        if not isinstance(world, Airport):
            raise InputError("Hindsight tries thousands of futures, which only curbwise's own engine can do.")
        return Hindsight(world, penalty_minutes)
    speeds = world.scenario.jam_speeds
    policies: dict[str, SignPolicy] = {
        "dark": dark_sign,
        "operator": LateOperator(speeds, seed),
        "threshold": SpeedThreshold(speeds),
    }
    return policies[name]
