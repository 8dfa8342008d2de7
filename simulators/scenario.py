"""The file that describes a simulated airport."""

from datetime import date, datetime
from enum import StrEnum
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from estimators.documents import Document, Unit, Zone
from estimators.vocabulary import Instant, Roadway, SpeedUnit

Share = Annotated[float, Field(ge=0, le=1)]


class Bank(Document):
    """A wave of flights, spread normally around an hour of the day."""

    hour: float = Field(ge=0, lt=24)
    spread_hours: PositiveFloat
    flights: int = Field(ge=1, le=5000)


class Level(Document):
    """One roadway, and the flights that it serves."""

    banks: tuple[Bank, ...]
    vehicles_per_passenger: float = Field(ge=0, le=2)
    other_vehicles_per_hour: float = Field(24, ge=0, le=20_000)
    """Staff, shuttles and others who come at any hour."""
    offset_minutes: float = Field(gt=0, le=240)
    """The median time at the curb: before a departure, or after a landing."""
    offset_spread: float = Field(0.33, gt=0, le=1)
    """The standard deviation of its logarithm."""
    spaces: int = Field(ge=1, le=1000)
    dwell_seconds: PositiveFloat
    dwell_variation: PositiveFloat = 0.75
    """Standard deviation over mean. Dwell is gamma-distributed, so 1 makes it exponential."""
    double_parking: NonNegativeFloat = 0.15
    """By what share dwell grows once drivers have queued, as they then stop in the lanes."""
    ramp_vehicles: PositiveInt = 60
    """How many fit between the detector and the curb."""
    free_speed: PositiveFloat
    response: Share
    """The share of this roadway's drivers who obey the sign."""


class Episode(Document):
    roadway: Roadway
    day: int = Field(ge=0)
    """Counted from 0."""
    hour: float = Field(ge=0, lt=24)
    minutes: PositiveInt


class Incident(Episode):
    closed_share: float = Field(gt=0, lt=1)


class FaultKind(StrEnum):
    SILENT = "silent"
    ZEROS = "zeros"
    FROZEN = "frozen"


class DetectorFault(Episode):
    kind: FaultKind


class Scenario(Document):
    timezone: Zone = ZoneInfo("America/Chicago")
    speed_unit: Unit = SpeedUnit.MPH
    first_day: date = date(2026, 3, 23)
    timetable_seed: int = Field(0, ge=0)
    seats: tuple[PositiveInt, ...] = (70, 140, 160, 160, 190, 190, 260)
    """Each flight gets one of these."""
    load_factor: Share = 0.83
    weekday_shares: tuple[Share, Share, Share, Share, Share, Share, Share] = (
        1,
        0.92,
        0.93,
        0.98,
        1,
        0.86,
        0.96,
    )
    """How much of the timetable flies, from Monday to Sunday."""
    day_variation: Share = 0.035
    """Of demand, on both roadways alike."""
    hour_variation: Share = 0.05
    """Of demand, half of it shared between the roadways."""
    cancelled_share: Share = 0.01
    mean_delay_minutes: NonNegativeFloat = 10
    """Of landings."""
    count_error: Share = 0.02
    speed_error: Share = 0.025
    random_incidents_per_day: NonNegativeFloat = 0.1
    departures: Level = Level(
        banks=(
            Bank(hour=7.8, spread_hours=0.9, flights=86),
            Bank(hour=12.5, spread_hours=1.8, flights=104),
            Bank(hour=18.3, spread_hours=2.1, flights=130),
        ),
        vehicles_per_passenger=0.3,
        offset_minutes=105,
        spaces=34,
        dwell_seconds=94,
        free_speed=25,
        response=0.08,
    )
    arrivals: Level = Level(
        banks=(
            Bank(hour=10.5, spread_hours=1.7, flights=84),
            Bank(hour=15.8, spread_hours=2.0, flights=116),
            Bank(hour=21.2, spread_hours=1.15, flights=120),
        ),
        vehicles_per_passenger=0.2,
        offset_minutes=32,
        spaces=45,
        dwell_seconds=150,
        free_speed=22,
        response=0.045,
    )
    incidents: tuple[Incident, ...] = ()
    detector_faults: tuple[DetectorFault, ...] = ()

    @property
    def levels(self) -> tuple[Level, Level]:
        return self.departures, self.arrivals

    @property
    def start(self) -> Instant:
        return int(datetime.combine(self.first_day, datetime.min.time(), self.timezone).timestamp())
