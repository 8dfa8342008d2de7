"""A change in how people reach the airport, as the trip rates before and after it."""

import numpy as np
from pydantic import Field, JsonValue

from estimators.domain.trip_rates import TripRates
from estimators.support.arrays import Floats
from estimators.support.documents import Frozen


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
