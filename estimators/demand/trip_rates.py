"""What mode choice comes to for the forecast: vehicles on each roadway, per seat flown and per hour."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat

from estimators.documents import Saved

ByRoadway = tuple[NonNegativeFloat, NonNegativeFloat]


class TripRates(Saved):
    format: Literal[1] = 1
    per_departing_seat: ByRoadway
    per_arriving_seat: ByRoadway
    unscheduled_per_hour: Annotated[tuple[ByRoadway, ...], Field(min_length=24, max_length=24)]
    """Employees and scheduled services, by local hour of the day."""
    usual_seats: float = Field(150, gt=0)
    """Of a flight whose seats are not given."""
