"""A site's calendar as staff wrote it, and the events that it comes to."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, Literal, NamedTuple, Self
from zoneinfo import ZoneInfo

from pydantic import Field, model_validator

from estimators.domain.events import Event, Events
from estimators.domain.mode_shift import ScheduledScenario
from estimators.domain.repeats import Repeat
from estimators.domain.trip_rates import ByRoadway
from estimators.domain.vocabulary import EARLIEST, LATEST, ROADWAYS, WEEK, Instant, Message, Roadway
from estimators.support.saved import Saved

MAX_REASON = 200
MAX_LANES = 20
MAX_CAPACITY_PERCENT = 300
MAX_DEMAND_PERCENT = 1000
MAX_CROWD = 200_000
LONGEST_CROWD = WEEK
MAX_SCENARIO_BYTES = 2**16
UNSAVED = 0
"""No stored entry has this number."""


class Entry(Saved):
    """One thing that is coming. Each figure is kept in the form in which it was given."""

    format: Literal[1] = 1
    start: Instant = Field(ge=EARLIEST, lt=LATEST)
    end: Instant = Field(LATEST, le=LATEST)
    """LATEST if it is for good."""
    repeat: Repeat | None = None
    """With one, it holds only in those hours between `start` and `end`."""
    roadway: Roadway | None = None
    """None for both."""
    reason: str = Field("", max_length=MAX_REASON)

    capacity_percent: float = Field(100, ge=0, le=MAX_CAPACITY_PERCENT)
    lanes_closed: int | None = Field(None, ge=1, le=MAX_LANES)
    lanes: int | None = Field(None, ge=1, le=MAX_LANES)
    demand_percent: float = Field(100, ge=0, le=MAX_DEMAND_PERCENT)
    people: float | None = Field(None, gt=0, le=MAX_CROWD)
    """More than usual, in all or at each repeat. On Departures they are flying out, and on Arrivals in."""
    vehicles: float | None = Field(None, gt=0, le=MAX_CROWD)
    vehicles_per_person: ByRoadway | None = None
    """From the site's trip rates when the entry was made, so that a later model does not alter the past."""
    bars: Message | None = None
    scenario: ScheduledScenario | None = None

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        crowd = self.people or self.vehicles
        scenario_bytes = len(self.scenario.model_dump_json()) if self.scenario else 0
        faults = {
            "end: must come after the start": self.end <= self.start,
            "lanes: goes with lanes_closed, as in 1 of 4": (self.lanes is None) != (self.lanes_closed is None),
            "lanes_closed: is more than there are": (self.lanes_closed or 0) > (self.lanes or MAX_LANES),
            "capacity_percent: cannot go with lanes": self.lanes and self.capacity_percent != 100,
            "vehicles: cannot go with people": self.people and self.vehicles,
            "roadway: a crowd needs departures or arrivals": crowd and not self.roadway,
            "end: a crowd needs one within a week": self.is_one_crowd and self.end - self.start > LONGEST_CROWD,
            "bars: must be use_arrivals or use_departures": self.bars is Message.NONE,
            f"scenario: is over {MAX_SCENARIO_BYTES:,} bytes": scenario_bytes > MAX_SCENARIO_BYTES,
            "scenario: cannot repeat, or go with another change of demand": self.scenario
            and (self.repeat or crowd or self.demand_percent != 100),
        }
        if fault := next((text for text, found in faults.items() if found), None):
            raise ValueError(fault)
        return self

    @property
    def for_good(self) -> bool:
        return self.end >= LATEST

    @property
    def roadways(self) -> tuple[Roadway, ...]:
        return (self.roadway,) if self.roadway else ROADWAYS

    @property
    def capacity_share(self) -> float:
        return 1 - self.lanes_closed / self.lanes if self.lanes and self.lanes_closed else self.capacity_percent / 100

    @property
    def alters_traffic(self) -> bool:
        return bool(self.capacity_share != 1 or self.demand_percent != 100 or self.people or self.vehicles)

    @property
    def is_one_crowd(self) -> bool:
        return bool((self.people or self.vehicles) and not self.repeat)

    @property
    def as_said(self) -> str:
        """The same for two entries to which a person gave the same."""
        return self.model_dump_json(exclude={"vehicles_per_person"})

    def within(self, start: Instant, end: Instant) -> Self:
        """The part of it that lies in this period, with that part's share of a crowd."""
        start, end = max(start, self.start), min(end, self.end)
        share = (end - start) / (self.end - self.start) if self.is_one_crowd else 1
        people, vehicles = (size and max(1, round(size * share)) for size in (self.people, self.vehicles))
        return self.but(start=start, end=end, people=people, vehicles=vehicles)

    def but(self, **changes: Any) -> Self:
        """A checked copy. Raises ValidationError."""
        return self.model_validate(dict(self) | changes)

    def periods(self, start: Instant, end: Instant, zone: ZoneInfo) -> Iterator[tuple[Instant, Instant]]:
        """Each occurrence that overlaps this period."""
        return ((since, until) for since, until, _ in self._occurrences(start, end, zone))

    def events(self, start: Instant, end: Instant, zone: ZoneInfo) -> Iterator[Event]:
        """Those that overlap this period, known at all times."""
        effects = [effect for roadway in ROADWAYS if (effect := self._effect(roadway))]
        for since, until, share in self._occurrences(start, end, zone) if effects else ():
            for effect in effects:
                yield replace(effect, start=since, end=until, extra_vehicles=effect.extra_vehicles * share)

    def _occurrences(self, start: Instant, end: Instant, zone: ZoneInfo) -> Iterator[tuple[Instant, Instant, float]]:
        """With the share of a whole one that the entry's own start and end leave."""
        start, end = max(start, self.start), min(end, self.end)
        if start < end:
            for begins, ends in self.repeat.periods(start, end, zone) if self.repeat else [(self.start, self.end)]:
                since, until = max(begins, self.start), min(ends, self.end)
                yield since, until, (until - since) / (ends - begins)

    def _effect(self, roadway: Roadway) -> Event | None:
        usual = effect = Event(self.start, self.end, roadway, name=self.reason)
        if roadway in self.roadways:
            shares = self.capacity_share, self.demand_percent / 100
            effect = Event(self.start, self.end, roadway, *shares, self.vehicles or 0, name=self.reason)
        if self.people:
            if self.vehicles_per_person is None:
                raise ValueError("an entry with people needs vehicles_per_person")
            effect = replace(effect, extra_vehicles=self.people * self.vehicles_per_person[roadway.column])
        if self.scenario:
            shift = self.scenario.beyond_schedule
            effect = replace(effect, demand_share=float(shift.daily_shares[roadway.column]), shift=shift)
        if self.bars and self.bars.receiving is roadway:
            effect = replace(effect, barred=True)
        return None if effect == usual else effect


class Version(NamedTuple):
    """An entry as it stood for a time. A change adds a version and never edits one."""

    id: int
    """The entry's, which its versions share."""
    entry: Entry
    known_from: Instant = 0
    known_until: Instant = LATEST
    operator: str = ""

    @property
    def revision(self) -> str:
        return hashlib.sha256(self.entry.as_said.encode()).hexdigest()[:12]


def events_of(versions: Iterable[Version], start: Instant, end: Instant, zone: ZoneInfo) -> Events:
    """Those that overlap this period. One with no reason is named by its entry's number."""
    return Events(
        tuple(
            replace(event, name=event.name or f"entry {number}", entry=number, known_from=since, known_until=until)
            for number, entry, since, until, _ in versions
            for event in entry.events(start, end, zone)
        )
    )
