"""Running totals, to which each batch of journeys is added before it is forgotten."""

from collections import Counter, defaultdict

import numpy as np

from estimators.domain.vocabulary import DAY, HOUR, INTERVAL, INTERVALS_PER_DAY, MINUTE
from estimators.support.arrays import Bools, Floats, Ints
from simulators.terminal.journeys import Journeys, Way
from simulators.terminal.layout import Facility, Need, Terminal
from simulators.terminal.schedule import BATCH_DAYS
from simulators.terminal.summary import FacilityUse, Flow, Histogram, QueueUse, Spread, Summary
from simulators.terminal.walkers import Activity, Stop

BINS = 20_000
REMEMBERED = (BATCH_DAYS + 4) * DAY
"""Later journeys begin no further back than a batch, and the days at its edges."""


def _slot(times: Floats, seconds: int) -> Ints:
    """Which hour, or quarter of an hour, of the day."""
    return times.astype(np.int64) % DAY // seconds


class _Values:
    """A distribution, kept in bins of one width. The last bin takes all that lies beyond."""

    def __init__(self, width: float = 0.1) -> None:
        self.width, self.counts, self.total, self.max = width, np.zeros(BINS), 0.0, 0.0

    def add(self, values: Floats, people: Ints) -> None:
        self.counts += np.bincount(np.minimum(values / self.width, BINS - 1).astype(np.int64), people, BINS)
        self.total += float((values * people).sum())
        self.max = float(values.max(initial=self.max))

    @property
    def people(self) -> int:
        return int(self.counts.sum())

    def spread(self) -> Spread:
        place = int(np.searchsorted(self.counts.cumsum(), 0.95 * self.people))
        p95 = place * self.width if place < BINS - 1 else self.max
        return Spread(mean=round(self.total / max(self.people, 1), 2), p95=round(p95, 2), max=round(self.max, 2))

    def histogram(self, width: float) -> Histogram:
        counts = np.trim_zeros(self.counts.reshape(-1, round(width / self.width)).sum(axis=1), "b")
        return Histogram(width=width, counts=counts.astype(int).tolist())


class _Minutes(_Values):
    """Also by the hour in which each began."""

    def __init__(self) -> None:
        super().__init__()
        self.by_hour = np.zeros((2, 24))

    def add_spans(self, start: Floats, end: Floats, people: Ints) -> None:
        minutes, hour = (end - start) / MINUTE, _slot(start, HOUR)
        self.add(minutes, people)
        self.by_hour += np.bincount(hour, minutes * people, 24), np.bincount(hour, people, 24)


def _hourly_means(*tallies: _Minutes) -> list[float | None]:
    totals = np.sum([tally.by_hour for tally in tallies], axis=0)
    return [round(minutes / people, 2) if people else None for minutes, people in totals.T.tolist()]


class _Presence:
    """Heads are counted on every whole minute."""

    def __init__(self) -> None:
        self.most, self.by_quarter = 0, np.zeros(INTERVALS_PER_DAY)
        self.heads_on: dict[int, Floats] = {}
        """By day, since people who go different ways are there together."""

    def forget_before(self, time: int) -> None:
        self.heads_on = {day: heads for day, heads in self.heads_on.items() if day >= time // DAY}

    def add(self, came: Floats, left: Floats, people: Ints) -> None:
        midnight = came.min() // DAY * DAY
        first, gone = (np.ceil((times - midnight) / MINUTE).astype(np.int64) for times in (came, left))
        minutes = (int(gone.max()) * MINUTE // DAY + 1) * DAY // MINUTE
        heads = np.cumsum(np.bincount(first, people, minutes) - np.bincount(gone, people, minutes))
        for day, more in enumerate(heads.reshape(-1, DAY // MINUTE), int(midnight // DAY)):
            self.heads_on[day] = self.heads_on.get(day, 0) + more
            self.most = max(self.most, int(self.heads_on[day].max()))
        self.by_quarter += heads.reshape(-1, INTERVALS_PER_DAY, INTERVAL // MINUTE).mean(axis=2).sum(axis=0)


class _Flow:
    def __init__(self) -> None:
        self.entered = self.left = self.missed = 0
        self.minutes, self.at_curb = _Values(), np.zeros(INTERVALS_PER_DAY)

    def add(self, journeys: Journeys) -> None:
        size, first, last = journeys.walkers.parties.size, journeys.walkers.stops[0], journeys.walkers.stops[-1]
        self.entered += int(size[first.who].sum())
        self.left += int(size[last.who[~journeys.missed[last.who]]].sum())
        self.missed += int(size[journeys.missed].sum())
        self.minutes.add((last.left - first.started) / MINUTE, size)
        self.at_curb += np.bincount(_slot(journeys.at_curb, INTERVAL), size, INTERVALS_PER_DAY)

    def flow(self, days: int) -> Flow:
        return Flow(
            entered=self.entered,
            left=self.left,
            missed=self.missed,
            minutes_in_terminal=self.minutes.spread(),
            at_curb_by_quarter_hour=(self.at_curb / days).round(2).tolist(),
        )


class Tally:
    def __init__(self, terminal: Terminal) -> None:
        self.terminal = terminal
        self.flows = {Way.DEPARTURE: _Flow(), Way.ARRIVAL: _Flow()}
        self.connecting, self.connecting_visits = 0, Counter[str]()
        self.stays, self.walked, self.shops = _Values(), _Values(1), _Values(1)
        self.stays_at = {facility.name: _Minutes() for facility in terminal.facilities}
        self.present_at = {facility.name: _Presence() for facility in terminal.facilities}
        self.waits = {name: _Minutes() for name in terminal.queues}
        self.most_staff = {name: np.zeros(24, np.int64) for name in terminal.queues}
        self.missed_after_a_visit = 0

    @property
    def longest_waits_minutes(self) -> float:
        """Each queue's longest, added up."""
        return sum(waits.max for waits in self.waits.values())

    def add(self, journeys: Journeys) -> None:
        walkers, size = journeys.walkers, journeys.walkers.parties.size
        shops, visited = self._add_visits(journeys)
        if journeys.way is Way.CONNECTION:
            self.connecting += int(size.sum())
            for visit in walkers.visits():
                self.connecting_visits[visit.name] += int(size[visit.who].sum())
            return
        self.flows[journeys.way].add(journeys)
        self.shops.add(shops, size)
        self.missed_after_a_visit += int(size[visited & journeys.missed].sum())
        self.walked.add(walkers.walked_metres, size)
        for stop in walkers.stops:
            if stop.activity is Activity.QUEUE:
                self.waits[stop.name].add_spans(stop.reached, stop.started, size[stop.who])
                self.most_staff[stop.name] = np.maximum(
                    self.most_staff[stop.name], walkers.served[stop.name].most_staff
                )

    def _add_visits(self, journeys: Journeys) -> tuple[Floats, Bools]:
        """Gives how many shops each party visited, and whether it visited anything."""
        walkers, size = journeys.walkers, journeys.walkers.parties.size
        visits_to: dict[str, list[Stop]] = defaultdict(list)
        for visit in walkers.visits():
            visits_to[visit.name].append(visit)
        shops, visited = np.zeros(len(size)), np.zeros(len(size), bool)
        for facility in self.terminal.facilities:
            if visits := visits_to[facility.name]:
                who, came, left = map(np.concatenate, zip(*((v.who, v.started, v.left) for v in visits), strict=True))
                self.stays.add((left - came) / MINUTE, size[who])
                self.stays_at[facility.name].add_spans(came, left, size[who])
                self.present_at[facility.name].forget_before(int(journeys.flights.scheduled.max()) - REMEMBERED)
                self.present_at[facility.name].add(came, left, size[who])
                shops[who] += facility.need is Need.SHOPS
                visited[who] = True
        return shops, visited

    def summary(self, flights: int, days: int, seed: int, curb_profiles: dict[str, list[float]]) -> Summary:
        departing, arriving = (flow.flow(days) for flow in self.flows.values())
        stays_by_need: dict[Need, list[_Minutes]] = defaultdict(list)
        for facility in self.terminal.facilities:
            stays_by_need[facility.need].append(self.stays_at[facility.name])
        return Summary(
            flights=flights,
            days=days,
            seed=seed,
            load_factor=self.terminal.load_factor,
            local_share=self.terminal.local_share,
            long_haul_seats=self.terminal.long_haul_seats,
            passengers=departing.entered + arriving.entered,
            connecting_passengers=self.connecting,
            missed_flights=departing.missed,
            missed_after_a_visit=self.missed_after_a_visit,
            discretionary_minutes=self.stays.spread(),
            discretionary_histogram=self.stays.histogram(2),
            stay_minutes_by_hour={need: _hourly_means(*stays) for need, stays in stays_by_need.items()},
            walked_metres=self.walked.spread(),
            walked_histogram=self.walked.histogram(25),
            shops_visited=self.shops.spread(),
            shops_histogram=self.shops.histogram(1),
            departing=departing,
            arriving=arriving,
            facilities=[self._facility_use(facility, days) for facility in self.terminal.facilities],
            queues={name: self._queue_use(name) for name in self.waits},
            curb_profiles=curb_profiles,
        )

    def _facility_use(self, facility: Facility, days: int) -> FacilityUse:
        stays, present = self.stays_at[facility.name], self.present_at[facility.name]
        return FacilityUse(
            name=facility.name,
            need=facility.need,
            visits=stays.people,
            connecting_visits=self.connecting_visits[facility.name],
            minutes=stays.spread(),
            most_present=present.most,
            present_by_quarter_hour=(present.by_quarter / days).round(2).tolist(),
            minutes_by_hour=_hourly_means(stays),
        )

    def _queue_use(self, name: str) -> QueueUse:
        return QueueUse(
            passengers=self.waits[name].people,
            wait_minutes=self.waits[name].spread(),
            wait_minutes_by_hour=_hourly_means(self.waits[name]),
            most_staff_by_hour=self.most_staff[name].tolist(),
        )
