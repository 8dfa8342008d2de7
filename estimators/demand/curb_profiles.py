"""How a flight's passengers spread over the curb's day: so long before it departs, or so long after it lands."""

from functools import cache
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, NonNegativeFloat

from estimators.domain.vocabulary import HOUR, MINUTE
from estimators.support.arrays import Bools, Ints
from estimators.support.saved import Json, Saved

PROFILE_STEP = 5 * MINUTE
PROFILE_STEPS = 72
EARLY_BEFORE = 9 * HOUR
"""People cut it finer for a flight that leaves before this local time."""

KINDS = ("early_departure", "departure", "long_haul_departure", "arrival", "long_haul_arrival")
DEFAULT_PROFILES = Path(__file__).with_name("default_curb_profiles.json")

Shares = Annotated[tuple[NonNegativeFloat, ...], Field(min_length=PROFILE_STEPS, max_length=PROFILE_STEPS)]


def with_long_haul_seats(profiles: Json) -> Json:
    return profiles | {"format": 2, "long_haul_seats": 240}


class CurbProfiles(Saved):
    """For each kind of flight, the share of its passengers in each 5 minutes, counted away from the flight."""

    UPGRADES = (with_long_haul_seats,)
    format: Literal[2] = 2
    long_haul_seats: int = Field(ge=1)
    """A schedule does not say where a flight goes, so an aircraft with this many is taken to be international."""
    early_departure: Shares
    departure: Shares
    long_haul_departure: Shares
    arrival: Shares
    long_haul_arrival: Shares


@cache
def default_curb_profiles() -> CurbProfiles:
    """What the built-in terminal gives. They ship ready made, so that a forecast never has to run passengers."""
    return CurbProfiles.load(DEFAULT_PROFILES)


def flight_kinds(arriving: Bools, long_haul: Bools, second_of_day: Ints) -> Ints:
    """Each flight's place in KINDS."""
    return np.where(arriving, 3 + long_haul, np.where(long_haul, 2, second_of_day >= EARLY_BEFORE))
