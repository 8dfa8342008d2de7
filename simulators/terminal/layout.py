"""The terminal file: places, walks, facilities, queues, and how people behave among them."""

from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, field_validator, model_validator

from estimators.demand.show_up import ShowUpCurve
from estimators.errors import InputError
from estimators.support.arrays import Floats
from estimators.support.documents import Document, did_you_mean, explain, merged
from estimators.support.names import as_word, repeated
from estimators.support.text_files import read_toml

BUILT_IN_TERMINAL = Path(__file__).with_name("terminal.toml")
MAX_PLACES = 500
MAX_STAFF = 5000


class Need(StrEnum):
    """The paper's advanced traits, each named for the kind of facility that meets it."""

    REST = "rest"
    KIOSKS = "kiosks"
    INFORMATION = "information"
    CASH = "cash"
    COMMUNICATION = "communication"
    FOOD = "food"
    SHOPS = "shops"


class Point(StrEnum):
    """Where a party decides: the paper's four points on the way out, and two on the way in."""

    BEFORE_CHECK_IN = "before_check_in"
    BEFORE_SECURITY = "before_security"
    BEFORE_BORDER = "before_border"
    BEFORE_GATE = "before_gate"
    BEFORE_BAGS = "before_bags"
    BEFORE_CURB = "before_curb"


class Users(StrEnum):
    EVERYONE = "everyone"
    BAGS = "bags"
    LONG_HAUL = "long_haul"


def _words(typed: Any) -> Any:
    return [as_word(word) for word in (typed if isinstance(typed, list | tuple) else [typed])]


def _place(typed: Any) -> Any:
    return " ".join(typed.casefold().split()) if isinstance(typed, str) else typed


Place = Annotated[str, BeforeValidator(_place), Field(min_length=1, max_length=80)]
Minutes = Annotated[float, Field(ge=0, le=600)]
Metres = Annotated[float, Field(ge=0, le=20_000)]


class Facility(Document):
    name: str = Field(min_length=1, max_length=80)
    need: Need
    place: Place
    offered: Annotated[tuple[Point, ...], BeforeValidator(_words)]
    minutes: Minutes = Field(gt=0)
    longest_minutes: Minutes = 60
    appeal: float = Field(1, ge=0, le=100)

    @model_validator(mode="after")
    def _check_stay(self) -> Self:
        if self.minutes > self.longest_minutes:
            raise ValueError(f"the mean stay at {self.name!r} is more than longest_minutes ({self.longest_minutes:g})")
        return self


class Staffed(Document):
    place: Place
    staff: tuple[Annotated[int, Field(ge=0, le=MAX_STAFF)], ...] | None
    """For each local hour of the day, or None to plan it for the schedule."""
    expected_wait_minutes: Minutes = Field(ge=1)

    @field_validator("staff", mode="before")
    @classmethod
    def _by_hour(cls, typed: Any) -> Any:
        if typed is None or as_word(typed) == "planned":
            return None
        hours = [typed] * 24 if isinstance(typed, int | float) or str(typed).isdecimal() else typed
        if not isinstance(hours, list | tuple) or len(hours) != 24:
            raise ValueError('give "planned", one number, or a list of 24 numbers')
        return hours

    @model_validator(mode="after")
    def _check_opens(self) -> Self:
        if self.staff and not any(self.staff):
            raise ValueError("with no staff at any hour, it never opens")
        return self


class Queue(Staffed):
    used_by: Annotated[tuple[Users, ...], BeforeValidator(_words)]
    seconds_per_passenger: float = Field(gt=0, le=3600)
    seconds_per_bag: float = Field(0, ge=0, le=3600)
    variation: float = Field(0.5, ge=0, le=3)


class Baggage(Staffed):
    first_bag_minutes: Minutes
    long_haul_first_bag_minutes: Minutes
    bags_per_minute: float = Field(ge=0.5, le=1000)


class Behaviour(Document):
    will_walk_metres: tuple[Metres, Metres]
    metres_per_second: float = Field(ge=0.2, le=3)
    old_pace: float = Field(ge=0.2, le=1)
    detour_cost_per_100_metres: float = Field(ge=0)
    browsing: float = Field(ge=0, le=1)
    boarding_minutes: Minutes
    gate_closes_minutes: Minutes
    doors_open_minutes: Minutes
    deplaning_per_minute: float = Field(ge=1)
    hurry: dict[Point, Annotated[float, Field(ge=0)]]

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.gate_closes_minutes > self.boarding_minutes:
            raise ValueError("the gate closes before boarding; both are minutes before departure")
        if self.will_walk_metres[0] > self.will_walk_metres[1]:
            raise ValueError("will_walk_metres takes the shorter distance first")
        return self


class ShowUp(Document):
    """In the order of the departing kinds of flight."""

    early_departure: ShowUpCurve
    departure: ShowUpCurve
    long_haul_departure: ShowUpCurve


class Terminal(Document):
    format: Literal[1] = 1
    load_factor: float = Field(gt=0, le=1)
    local_share: float = Field(1, gt=0, le=1)
    usual_seats: int = Field(ge=1, le=1000)
    long_haul_seats: int = Field(ge=1)
    departures_curb: Place
    arrivals_curb: Place
    gates: tuple[Place, ...] = Field(min_length=1)
    long_haul_gates: tuple[Place, ...] = Field(min_length=1)
    walks: tuple[tuple[Place, Place, Metres], ...]
    facilities: tuple[Facility, ...] = Field(max_length=500)
    show_up: ShowUp
    layover: ShowUpCurve
    behaviour: Behaviour
    check_in: Queue
    security: Queue
    exit_border: Queue
    entry_border: Queue
    baggage: Baggage

    @property
    def queues(self) -> dict[str, Staffed]:
        return {name: value for name, value in self if isinstance(value, Staffed)}

    @property
    def places(self) -> dict[str, int]:
        """Each place's row and column in `distances`."""
        return {name: i for i, name in enumerate(dict.fromkeys(name for walk in self.walks for name in walk[:2]))}

    def distances(self) -> Floats:
        """Metres between every two places by the shortest way (Floyd and Warshall)."""
        places = self.places
        metres = np.where(np.eye(len(places)), 0, np.inf)
        for one, other, length in self.walks:
            i, j = places[one], places[other]
            metres[i, j] = metres[j, i] = min(length, metres[i, j])
        for via in range(len(places)):
            metres = np.minimum(metres, metres[:, via, None] + metres[via])
        return metres

    def _places_in_use(self) -> Iterator[tuple[str, str]]:
        yield "departures_curb", self.departures_curb
        yield "arrivals_curb", self.arrivals_curb
        yield from (("gates", gate) for gate in self.gates)
        yield from (("long_haul_gates", gate) for gate in self.long_haul_gates)
        yield from ((f"{name}.place", queue.place) for name, queue in self.queues.items())
        yield from ((f"the facility {facility.name!r}", facility.place) for facility in self.facilities)

    @model_validator(mode="after")
    def _check_places(self) -> Self:
        places = self.places
        if len(places) > MAX_PLACES:
            raise ValueError(f"walks: {len(places):,} places are more than the limit of {MAX_PLACES}")
        metres = self.distances()
        for user, place in self._places_in_use():
            if place not in places:
                raise ValueError(f"{user}: no walk names the place {place!r}.{did_you_mean(place, places)}")
            if np.isinf(metres[places[self.departures_curb], places[place]]):
                raise ValueError(f"{user}: no walks join {place!r} to {self.departures_curb!r}")
        if twice := repeated(facility.name for facility in self.facilities):
            raise ValueError(f"facilities: two are named {twice!r}")
        return self

    def changed(self, changes: dict[str, Any]) -> Self:
        """Tables are merged key by key, and anything else is replaced. A lone `load_factor` has no connections."""
        alone = {"local_share"} if "load_factor" in map(as_word, changes) else set()
        return self.model_validate(merged(self.model_dump(exclude=alone), changes, as_word))


def load_terminal(*paths: Path, loads: dict[str, float] | None = None) -> Terminal:
    """The built-in terminal with an airport model's `loads`, as each of these files in turn changes it."""
    terminal = Terminal.load(BUILT_IN_TERMINAL).model_copy(update=loads)
    for path in paths:
        if not (changes := read_toml(path)):
            raise InputError(f"{path} holds no settings.")
        try:
            terminal = terminal.changed(changes)
        except ValueError as error:
            raise InputError(f"{path}: {explain(error)}") from None
    return terminal
