"""An airport's ground access as a person writes it. `default_airport.toml` is a commented example."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeFloat, model_validator

from estimators.choice.specification import Formula, Names
from estimators.support.documents import Document
from estimators.support.names import repeated, require_known

AIRPORT_FILE_NAME = "airport.toml"
DEFAULT_AIRPORT_PATH = Path(__file__).with_name("default_airport.toml")
EXAMPLES = Path(__file__).with_name("examples")


def _not_all_zero(numbers: tuple[float, ...]) -> tuple[float, ...]:
    if not any(numbers):
        raise ValueError("at least one must be above 0")
    return numbers


def _every_hour(typed: object) -> object:
    return (typed,) * 24 if isinstance(typed, int | float) else typed


def _one_or_more(typed: object) -> object:
    return typed if isinstance(typed, list | tuple) else (typed,)


Amount = Annotated[float, Field(ge=0, le=1e9)]
Fraction = Annotated[float, Field(gt=0, le=1)]
Slope = Annotated[float, Field(le=0)]
ByHour = Annotated[tuple[Amount, ...], BeforeValidator(_every_hour), Field(min_length=24, max_length=24)]
Profile = Annotated[ByHour, AfterValidator(_not_all_zero)]
Several = Annotated[tuple[float, ...], BeforeValidator(_one_or_more), Field(min_length=1)]


class Passes(Document):
    """How many times one vehicle drives along each roadway."""

    departures: float = Field(0, ge=0, le=20)
    arrivals: float = Field(0, ge=0, le=20)

    @property
    def pair(self) -> tuple[float, float]:
        return self.departures, self.arrivals


class Flights(Document):
    load_factor: Fraction
    local_share: Fraction
    usual_seats: float = Field(150, gt=0, le=1000)
    departing_seats_per_day: float = Field(gt=0, le=1e9)


class Segment(Document):
    share: Amount = 1
    party_sizes: Annotated[tuple[Amount, ...], Field(max_length=50), AfterValidator(_not_all_zero)] = (1,)
    traits: dict[str, Several] = Field(default_factory=dict)
    per_in_vehicle_minute: Slope | None = None
    per_out_of_vehicle_minute: Slope | None = None
    per_dollar: Slope | None = None
    shares: dict[str, NonNegativeFloat] = Field(default_factory=dict)
    """The modes' shares in this segment. The market's own shares then raise or lower each mode in all segments."""


class Mode(Document):
    label: str = ""
    available: Formula | None = None
    in_vehicle_minutes: Formula | None = None
    out_of_vehicle_minutes: Formula | None = None
    dollars: Formula | None = None
    transfers: Formula | None = None
    utility: dict[str, Formula] = Field(default_factory=dict)
    """Terms in the parameters of a fitted model."""
    like: str | None = None
    """The mode whose constant a new one borrows."""
    bonus: float = 0
    """Added to the utility after calibration."""

    seats: int | None = Field(None, ge=1)
    """A party has vehicles to itself, each with room for this many."""
    occupancy: float | None = Field(None, ge=1)
    """Parties share, at this many people a vehicle. With neither, the mode adds no vehicle."""
    empty_trips: float = Field(0, ge=0, le=2)
    """Empty trips for each loaded one: 1 where the driver always goes both ways."""
    to_airport: Passes = Passes()
    from_airport: Passes = Passes()
    vehicle: str = "car"
    """Its row of the emission factors."""
    miles: Formula | None = None
    """The length of one trip, if it is not the party's own `miles`."""

    @property
    def adds_vehicles(self) -> bool:
        return bool(self.seats or self.occupancy)

    @property
    def empty_share(self) -> float:
        """The share of its vehicles' trips that carry no traveller."""
        return self.empty_trips / (1 + self.empty_trips)

    @model_validator(mode="after")
    def _vehicles_can_be_counted(self) -> Self:
        if self.seats and self.occupancy:
            raise ValueError("give seats, for a party's own vehicle, or occupancy, for a shared one, but not both")
        if not self.adds_vehicles and any((*self.to_airport.pair, *self.from_airport.pair, self.empty_trips)):
            raise ValueError("its vehicles cannot be counted without seats or occupancy")
        return self


class Nest(Document):
    members: tuple[str, ...] = Field(min_length=2)
    logsum: float = Field(ge=0.05, le=1)


class Market(Document):
    """People who choose among the same modes."""

    modes: dict[str, Mode] = Field(min_length=2)
    segments: dict[str, Segment] = Field(default_factory=dict, max_length=100)
    nests: dict[str, Nest] = Field(default_factory=dict)
    shares: dict[str, NonNegativeFloat] = Field(default_factory=dict)
    transfer_penalty_minutes: tuple[NonNegativeFloat, NonNegativeFloat] = (0, 0)
    cost_weight: Formula = "1"
    choice_model: str | None = None
    """A fitted model's file, in place of the slopes, times and costs here."""
    parties: str | None = None
    """A table of parties, in place of every combination of segment, zone, size and trait."""
    weight: Formula | None = None
    """How many parties each row of that table stands for."""

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        require_known("shares", self.shares, self.modes, "a mode")
        for name, segment in self.segments.items():
            require_known(f"segments.{name}.shares", segment.shares, self.modes, "a mode")
        for name, mode in self.modes.items():
            require_known(f"modes.{name}.like", filter(None, [mode.like]), self.modes.keys() - {name}, "another mode")
        if not self.segments and not (self.choice_model and self.parties):
            raise ValueError("it needs segments, or both choice_model and parties")
        if self.segments and not any(segment.share for segment in self.segments.values()):
            raise ValueError("segments: every share is 0")
        if self.weight and not self.parties:
            raise ValueError("weight describes a table of parties, and none is named")
        return self


class Employees(Market):
    per_day: Amount
    to_airport_by_hour: Profile = (1,) * 24
    from_airport_by_hour: Profile = (1,) * 24


class Service(Document):
    label: str = ""
    per_hour: ByHour
    passes: Passes = Passes()
    zone: str | None = None
    """Where it runs to, if it leaves the airport."""
    vehicle: str = "bus"
    round_trip_miles: Amount | None = None
    """If not twice its zone's `miles`."""

    @property
    def road_trips_per_day(self) -> float:
        """One way each. A service that stays in the airport makes none."""
        return 2 * sum(self.per_hour) if self.zone else 0


class Lot(Document):
    """A parking product. With neither `spaces` nor `full_today`, it has room for everyone."""

    label: str = ""
    market: Literal["passengers", "employees"] = "passengers"
    modes: Names = Field(min_length=1)
    price_per_day: Formula
    days: Formula
    """The length of a stay. A shorter one than a day pays for a day."""
    peak_factor: float = Field(1, ge=1, le=100)
    """Vehicles parked at the peak, over the mean."""
    days_between_peaks: float | None = Field(None, gt=0, le=366)
    """If left out, passengers' lots peak once a week, and employees' once a day."""
    spaces: int | None = Field(None, ge=1)
    full_today: Fraction | None = None
    """The share of its spaces that today's peak takes, which stands in for `spaces` until they are given."""


class Airport(Document):
    format: Literal[1] = 1
    name: str = "Today"
    flights: Flights
    values: dict[str, float] = Field(default_factory=dict)
    zones: dict[str, dict[str, float]] = Field(default_factory=dict)
    passengers: Market
    employees: Employees | None = None
    services: dict[str, Service] = Field(default_factory=dict)
    parking: dict[str, Lot] = Field(default_factory=dict, max_length=50)
    grams_per_mile: dict[str, dict[str, Amount]] = Field(default_factory=dict)
    """By vehicle and pollutant. What is left out is the default airport's."""

    @model_validator(mode="after")
    def _check_parking(self) -> Self:
        for name, lot in self.parking.items():
            require_known(f"parking.{name}.market", [lot.market], self.markets, "in this airport")
            modes = self.markets[lot.market].modes
            driven = [key for key, mode in modes.items() if mode.adds_vehicles]
            require_known(f"parking.{name}.modes", lot.modes, driven, "a mode with seats or occupancy")
        if twice := repeated(f"{lot.market}.modes.{mode}" for lot in self.parking.values() for mode in lot.modes):
            raise ValueError(f"parking: {twice} is listed twice. Give each product a mode of its own")
        return self

    @model_validator(mode="after")
    def _check_zones(self) -> Self:
        keys = {key for zone in self.zones.values() for key in zone}
        for name, zone in self.zones.items():
            if absent := keys - zone.keys():
                raise ValueError(f"zones.{name}: it has no {min(absent)}, and other zones do")
            if zone.get("share", 1) < 0:
                raise ValueError(f"zones.{name}: its share is negative")
        if self.zones and not any(zone.get("share", 1) for zone in self.zones.values()):
            raise ValueError("zones: every share is 0")
        traits = {key for market in self.markets.values() for one in market.segments.values() for key in one.traits}
        if both := keys & self.values.keys() | traits & (keys | self.values.keys()):
            raise ValueError(f"{min(both)} is given in more than one of values, zones and traits")
        for name, service in self.services.items():
            if service.zone and self.zones:
                require_known(f"services.{name}.zone", [service.zone], self.zones, "a zone")
        return self

    @property
    def markets(self) -> dict[str, Market]:
        return {"passengers": self.passengers} | ({"employees": self.employees} if self.employees else {})

    def lots(self, market: str) -> dict[str, Lot]:
        return {name: lot for name, lot in self.parking.items() if lot.market == market}

    def label(self, market: str, name: str) -> str:
        """For people to read. `market` may also be "services" or "parking"."""
        tables: dict[str, Mapping[str, Mode | Service | Lot]] = {"services": self.services, "parking": self.parking}
        tables |= {key: one.modes for key, one in self.markets.items()}
        return tables[market][name].label or readable(name)


def readable(name: str) -> str:
    return (name[:1].upper() + name[1:]).replace("_", " ")
