"""A change in how people reach the airport, as the trip rates before and after it."""

import numpy as np
from pydantic import Field, JsonValue

from estimators.domain.trip_rates import TripRates
from estimators.support.arrays import Floats
from estimators.support.documents import Frozen


def with_more_seats(rates: TripRates, growth: float) -> TripRates:
    """The rates of each old seat, were there `growth` times as many."""
    directions = ("per_departing_seat", "per_arriving_seat")
    return rates.model_copy(update={key: tuple(rate * growth for rate in getattr(rates, key)) for key in directions})


class ModeShift(Frozen):
    before: TripRates
    after: TripRates
    """Of each seat that was flown before, so any growth in seats is in them."""
    seats_per_day: float = Field(ge=0)
    """Each way."""

    @property
    def daily_shares(self) -> Floats:
        """By roadway: a day's vehicles after, over those before."""
        before, after = (
            self.seats_per_day * np.add(rates.per_departing_seat, rates.per_arriving_seat)
            + np.sum(rates.unscheduled_per_hour, axis=0)
            for rates in (self.before, self.after)
        )
        return np.asarray(1 + (after - before) / np.maximum(before, 1))


class ScheduledScenario(Frozen):
    """It is worked out when it is scheduled, so that the service needs no choice model."""

    scenario: dict[str, JsonValue]
    """As its file had it."""
    shift: ModeShift
    seat_growth: float = Field(1, gt=0)
    """The seats that are flown after it, over those before."""
    seats_shown: float = Field(0, ge=0, le=1)
    """The share of that change which the forecast already has from the flight schedule."""

    @property
    def changes_seats(self) -> bool:
        return self.seat_growth != 1

    @property
    def beyond_schedule(self) -> ModeShift:
        """What is left to add to a forecast from the flights."""
        if not self.seats_shown:
            return self.shift
        after = with_more_seats(self.shift.after, self.seat_growth**-self.seats_shown)
        return self.shift.model_copy(update={"after": after})
