"""What mode choice comes to for the forecast: vehicles on each roadway, per seat flown and per hour."""

from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, NonNegativeFloat

from estimators.support.arrays import Floats
from estimators.support.saved import Saved

DEFAULT_RATES_PATH = Path(__file__).with_name("default_trip_rates.json")

ByRoadway = tuple[NonNegativeFloat, NonNegativeFloat]


class TripRates(Saved):
    format: Literal[1] = 1
    per_departing_seat: ByRoadway
    per_arriving_seat: ByRoadway
    unscheduled_per_hour: Annotated[tuple[ByRoadway, ...], Field(min_length=24, max_length=24)]
    """Employees and scheduled services, by local hour of the day."""
    usual_seats: float = Field(150, gt=0)
    """Of a flight whose seats are not given."""

    @property
    def per_seat(self) -> Floats:
        """Vehicles by direction (departing, then arriving) and roadway."""
        return np.array([self.per_departing_seat, self.per_arriving_seat])


def default_trip_rates() -> TripRates:
    """The default airport's, worked out beforehand so that the service needs neither pandas nor a logit."""
    return TripRates.load(DEFAULT_RATES_PATH)
