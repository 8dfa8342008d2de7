"""The file that describes a simulated airport."""

from datetime import date
from enum import StrEnum
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import ConfigDict, Field, PositiveInt, ValidationInfo, field_validator

from estimators.domain.fields import Unit, Zone
from estimators.domain.local_time import day_bounds
from estimators.domain.vocabulary import DAY, HOUR, INTERVAL, MINUTE, Instant, Roadway, SpeedUnit
from estimators.support.documents import Document, merged

Share = Annotated[float, Field(ge=0, le=1)]


class Described(Document):
    """The text under each field becomes its comment in a written scenario file."""

    model_config = ConfigDict(use_attribute_docstrings=True)


class Bank(Document):
    """A wave of flights, spread normally around an hour of the day."""

    hour: float = Field(ge=0, lt=24)
    spread_hours: float = Field(gt=0, le=24)
    flights: int = Field(ge=1, le=5000)


class Level(Described):
    """One roadway, and the flights that it serves."""

    banks: tuple[Bank, ...] = Field(max_length=100)
    """Waves of flights, each spread normally around an hour of the day."""
    vehicles_per_passenger: float = Field(ge=0, le=2)
    """Count only vehicles that stop at this curb."""
    other_vehicles_per_hour: float = Field(24, ge=0, le=20_000)
    """Staff, shuttles and others who come at any hour."""
    offset_minutes: float = Field(ge=1, le=240)
    """The median time at the curb: before a departure, or after a landing."""
    offset_spread: float = Field(0.33, ge=0.02, le=1)
    """The standard deviation of its logarithm."""
    spaces: int = Field(ge=1, le=1000)
    """How many vehicles can stand at the curb."""
    dwell_seconds: float = Field(ge=1, le=3600)
    """The mean stop. Capacity per 15 minutes is spaces * 900 / dwell_seconds."""
    dwell_variation: float = Field(0.75, ge=0.01, le=3)
    """Standard deviation over mean. Dwell is gamma-distributed, so 1 makes it exponential."""
    double_parking: float = Field(0.15, ge=0, le=2)
    """By what share dwell grows once drivers have queued, as they then stop in the lanes. SUMO ignores it."""
    ramp_vehicles: int = Field(60, ge=1, le=2000)
    """How many vehicles fit between the detector and the curb."""
    free_speed: float = Field(ge=5, le=120)
    """At the detector, in the scenario's unit."""
    response: Share
    """The share of this roadway's drivers who obey the sign."""


class Episode(Document):
    roadway: Roadway
    day: int = Field(ge=0)
    """Counted from 0."""
    hour: float = Field(ge=0, lt=24)
    minutes: PositiveInt
    """From the start of the interval that holds `hour`."""

    @property
    def intervals(self) -> range:
        first = int(self.day * DAY + self.hour * HOUR) // INTERVAL
        return range(first, first - (-self.minutes * MINUTE // INTERVAL))


class Incident(Episode):
    closed_share: float = Field(gt=0, lt=1)


class FaultKind(StrEnum):
    SILENT = "silent"
    ZEROS = "zeros"
    FROZEN = "frozen"


class DetectorFault(Episode):
    kind: FaultKind


class Scenario(Described):
    format: Literal[1] = 1
    timezone: Zone = ZoneInfo("America/Chicago")
    speed_unit: Unit = SpeedUnit.MPH
    """mph or km/h."""
    first_day: date = Field(date(2026, 3, 23), ge=date(1991, 1, 1), le=date(2090, 1, 1))
    timetable_seed: int = Field(0, ge=0)
    """Another one gives another timetable. The seed of a run changes only the drivers and each day's events."""
    seats: tuple[Annotated[int, Field(ge=1, le=1000)], ...] = Field((70, 140, 160, 160, 190, 190, 260), min_length=1)
    """Each flight gets one of these."""
    load_factor: Share = 0.83
    """The mean share of seats that are filled."""
    weekday_shares: tuple[Share, ...] = Field((1, 0.92, 0.93, 0.98, 1, 0.86, 0.96), min_length=7, max_length=7)
    """How much of the timetable flies, from Monday to Sunday."""
    bank_shift_minutes: float = Field(0, ge=0, le=180)
    """The standard deviation of how far each bank of flights moves from day to day. The schedule shows it."""
    bank_variation: float = Field(0, ge=0, le=0.3)
    """The relative standard deviation of each bank's seats from day to day. The schedule shows that too."""
    day_variation: Share = 0.035
    """The relative standard deviation of demand from day to day, on both roadways alike."""
    hour_variation: Share = 0.05
    """The same for a drift that lasts about two hours, half of it shared between the roadways."""
    cancelled_share: Share = 0.01
    """The share of flights that are cancelled."""
    mean_delay_minutes: float = Field(10, ge=0, le=300)
    """How late a landing is on average."""
    count_error: float = Field(0.02, ge=0, le=0.2)
    """The relative standard deviation of a detector's count."""
    speed_error: float = Field(0.025, ge=0, le=0.2)
    """The same for its speed."""
    random_incidents_per_day: float = Field(0.1, ge=0, le=24)
    """Each closes 10 to 35% of one curb for 20 to 100 minutes."""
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
    """Such as { roadway = "arrivals", day = 0, hour = 21.5, minutes = 45, closed_share = 0.3 }. Days count from 0."""
    detector_faults: tuple[DetectorFault, ...] = ()
    """Such as { roadway = "departures", day = 2, hour = 6, minutes = 90, kind = "silent" }, or "zeros" or "frozen"."""

    @field_validator("departures", "arrivals", mode="before")
    @classmethod
    def _keep_what_is_left_out(cls, typed: Any, info: ValidationInfo) -> Any:
        usual = cls.model_fields[str(info.field_name)].default
        return merged(dict(usual), typed)

    @property
    def levels(self) -> tuple[Level, Level]:
        return self.departures, self.arrivals

    @property
    def jam_speeds(self) -> tuple[float, float]:
        """Below these, anybody who watches the detectors would call a roadway jammed."""
        return 0.6 * self.departures.free_speed, 0.6 * self.arrivals.free_speed

    @property
    def start(self) -> Instant:
        return day_bounds(self.first_day, self.timezone)[0]
