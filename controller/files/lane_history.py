"""One roadway's imported samples as readings, with remarks on what its lanes did."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from zoneinfo import ZoneInfo

import numpy as np

from controller.storage.journal.readings import Reading
from estimators.detectors.combining import combine
from estimators.detectors.lane_faults import Condition, Spell, find_spells, outages
from estimators.detectors.samples import ESTABLISHED_SAMPLES, Samples, describe_lanes, duties
from estimators.domain.events import NO_EVENTS, Events
from estimators.domain.local_time import date_and_time
from estimators.domain.vocabulary import DAY, Instant, Roadway, SpeedUnit
from estimators.support.arrays import runs

Calendar = Callable[[Instant, Instant], Events]
"""Gives the site's events in a period."""
_FAULTS = {
    Condition.SAME_COUNT: "keeps the same count",
    Condition.SAME_SPEED: "keeps the same speed",
    Condition.DEAD: "counts no vehicles",
    Condition.BLOCKED: "counts no vehicles",
}
_ESTIMATED = "It is estimated if it carries up to a fifth of the traffic, and otherwise that time is a gap."


def is_among(name: str, named: Collection[str]) -> bool:
    """A lane may be named in full, or by what follows the word `lane` in its name."""
    return not {name.casefold(), name.casefold().rpartition(" lane ")[2]}.isdisjoint(map(str.casefold, named))


class LaneHistory:
    def __init__(
        self,
        roadway: Roadway,
        samples: Samples,
        names: Sequence[str],
        closed: Collection[str],
        step: int,
        unit: SpeedUnit,
        calendar: Calendar,
    ) -> None:
        """`names` go by the samples' lane numbers, of which some may be unused."""
        in_use = np.bincount(samples.lane, minlength=len(names)) > 0
        if not in_use.all():
            lane = (np.cumsum(in_use) - 1)[samples.lane]
            samples = Samples(lane, samples.start, samples.seconds, samples.count, samples.speed)
        self.roadway, self.step, self.names = roadway, step, [names[i] for i in np.flatnonzero(in_use).tolist()]
        self.lanes = [
            lane._replace(closed=is_among(name, closed))
            for name, lane in zip(self.names, describe_lanes(samples, len(self.names)), strict=True)
        ]
        self._spells = find_spells(samples, self.lanes, unit)
        self._end = max(lane.last for lane in self.lanes)
        self._events = calendar(min(lane.first for lane in self.lanes), self._end) if self._spells else NO_EVENTS
        self.combined = combine(samples, self.lanes, step, unit, outages(self._spells, self._events, roadway))

    def readings(self) -> list[Reading]:
        steps = zip(
            self.combined.start.tolist(), self.combined.flow.tolist(), self.combined.speed.tolist(), strict=True
        )
        return [
            Reading(start, self.roadway, flow, None if math.isnan(speed) else speed)
            for start, flow, speed in steps
            if not math.isnan(flow)
        ]

    def notes(self, zone: ZoneInfo) -> Iterator[str]:
        combined, road = self.combined, self.roadway.label
        if scaled := int((~np.isnan(combined.flow) & (combined.missing > 0.005)).sum()):
            yield f"{road}: {scaled:,} of the readings lacked up to a fifth of their samples, and were scaled up."
        if dead := [run for run in runs(combined.flow == 0) if (run[1] - run[0]) * self.step >= DAY]:
            when = self._when(self._periods(dead), zone)
            yield f"{road} counts no vehicles {when}; `curbwise fit` leaves that time out."
        for i, duty in enumerate(duties(self.lanes) if len(self.lanes) > 1 else ()):
            lane, subject = self.lanes[i], f"{road}: lane {self.names[i]!r}"
            if duty.added and not lane.per_vehicle:
                few = f", with only {lane.samples} of the rows" if lane.samples < ESTABLISHED_SAMPLES else ""
                yield f"{subject} is added at {date_and_time(lane.first, zone)}{few}, and counts from then on."
            if silences := runs(combined.silent[:, i] & ~combined.faulty[:, i] & ~combined.silent.all(axis=1)):
                when = self._when(self._periods(silences), zone)
                yield f"{subject} is silent {when}. {_ESTIMATED} {self.closing_advice(i)}."
            yield from self._notes_on_spells(i, subject, zone)

    def _notes_on_spells(self, lane: int, subject: str, zone: ZoneInfo) -> Iterator[str]:
        by_condition: dict[Condition, list[Spell]] = {}
        for spell in self._spells:
            if spell.lane == lane:
                by_condition.setdefault(spell.condition, []).append(spell)
        for condition, spells in by_condition.items():
            if faulty := [outage[1:] for outage in outages(spells, self._events, self.roadway)]:
                advice = "" if condition.is_frozen else f" {self.closing_advice(lane)}."
                yield f"{subject} {_FAULTS[condition]} {self._when(faulty, zone)}. {_ESTIMATED}{advice}"
            elif condition in (Condition.BYPASSED, Condition.BLOCKED):
                when = self._when([(spell.start, spell.end) for spell in spells], zone)
                yield f"{subject} counts no vehicles {when}. The other lanes show that it was shut."
        zeros = [run for run in runs(self.combined.lane_flow[:, lane] == 0) if (run[1] - run[0]) * self.step >= DAY]
        long = self._periods([run for run in zeros if (self.combined.flow[slice(*run)] > 0).mean() > 0.1])
        if long and not by_condition and not self.lanes[lane].closed:
            yield f"{subject} counts no vehicles {self._when(long, zone)}, and is taken to be unused."

    def closing_advice(self, lane: int) -> str:
        return f"If it was closed, add --closed-lane {self.names[lane]!r}"

    def _periods(self, rows: Sequence[tuple[int, int]]) -> list[tuple[Instant, Instant]]:
        starts = self.combined.start
        return [(int(starts[first]), int(starts[last - 1]) + self.step) for first, last in rows]

    def _when(self, spells: Sequence[tuple[Instant, Instant]], zone: ZoneInfo) -> str:
        start, end = max(((start, min(end, self._end)) for start, end in spells), key=lambda spell: spell[1] - spell[0])
        more = f" and {len(spells) - 1:,} more time{'s' * (len(spells) > 2)}" if len(spells) > 1 else ""
        return f"from {date_and_time(start, zone)} to {date_and_time(end, zone)}{more}"
