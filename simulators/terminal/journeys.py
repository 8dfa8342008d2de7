"""The three ways through a terminal.

    departing   curb * check-in * security * exit border * gate          * is a decision point
    arriving    gate - entry border * baggage * curb
    connecting  gate * gate

Nobody misses a flight by shopping. If the queues turn out so long that somebody would have, the run is repeated with
parties allowing for the real waits.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from itertools import count

import numpy as np

from estimators.domain.vocabulary import MINUTE
from estimators.support.arrays import Bools, Floats, Ints
from simulators.terminal.decisions import visit_facilities
from simulators.terminal.layout import Point, Queue, Terminal, Users
from simulators.terminal.parties import Parties, draw_gates
from simulators.terminal.queues import Line, Served, serve
from simulators.terminal.schedule import Schedule
from simulators.terminal.walkers import Activity, Walkers

MAX_ATTEMPTS = 5
"""After this many runs in which somebody lingered and was late, nobody stops before the last queue."""


Lines = Mapping[str, Line]
"""By queue, as the days before left them."""


class Way(StrEnum):
    DEPARTURE = "departure"
    ARRIVAL = "arrival"
    CONNECTION = "connection"


@dataclass(frozen=True)
class Journeys:
    """What became of the parties on some flights who go one way."""

    way: Way
    flights: Schedule
    walkers: Walkers
    at_curb: Floats
    """Empty for those who connect."""
    missed: Bools

    @property
    def seconds_from_flight(self) -> Floats:
        """At the curb, this long before the scheduled departure or after the real arrival."""
        flight = self.walkers.parties.flight
        if self.way is Way.DEPARTURE:
            return self.flights.scheduled[flight] - self.at_curb
        return self.at_curb - self.flights.expected[flight]


@dataclass(frozen=True)
class _Checkpoint:
    name: str
    queue: Queue
    who: Ints
    service_seconds: Floats
    earlier: Line

    @classmethod
    def draw(cls, name: str, queue: Queue, parties: Parties, lines: Lines, rng: np.random.Generator) -> "_Checkpoint":
        groups = {Users.EVERYONE: True, Users.BAGS: parties.bags > 0, Users.LONG_HAUL: parties.long_haul}
        uses = np.zeros(len(parties), bool)
        for users in queue.used_by:
            uses |= groups[users]
        who = np.flatnonzero(uses)
        mean = queue.seconds_per_passenger * parties.size[who] + queue.seconds_per_bag * parties.bags[who]
        spread = max(queue.variation, 1e-6) ** 2
        service_seconds = rng.gamma(parties.size[who] / spread) * spread * mean / parties.size[who]
        return cls(name, queue, who, service_seconds, lines[name])

    def pass_through(self, walkers: Walkers) -> None:
        walkers.walk(walkers.everyone, walkers.places[self.queue.place])
        walkers.served[self.name] = served = serve(
            self.queue, walkers.time[self.who], self.service_seconds, self.earlier
        )
        walkers.stop(Activity.QUEUE, self.name, self.who, served.started, self.service_seconds)


def depart(flights: Schedule, parties: Parties, terminal: Terminal, lines: Lines, rng: np.random.Generator) -> Journeys:
    """Nobody misses a flight by lingering.

    Parties first allow each queue its expected wait. If one that stopped somewhere is then late, the queues were
    longer than that, as it would have seen. So the day is walked again, with everyone allowing for the waits just
    met, and in the last resort with no stops before the last queue.
    """
    at_curb = flights.scheduled[parties.flight] - _show_up_seconds(
        flights.kinds(terminal)[parties.flight], terminal, rng
    )
    boarding, gate_closes = _gate_times(flights, parties, terminal)
    queues = {"check_in": terminal.check_in, "security": terminal.security, "exit_border": terminal.exit_border}
    checkpoints = [_Checkpoint.draw(name, queue, parties, lines, rng) for name, queue in queues.items()]
    allowed_seconds = np.zeros((len(checkpoints), len(parties)))
    for allowed, checkpoint in zip(allowed_seconds, checkpoints, strict=True):
        allowed[checkpoint.who] = checkpoint.queue.expected_wait_minutes * MINUTE + checkpoint.service_seconds

    curb, decision_seed = np.full(len(parties), terminal.places[terminal.departures_curb]), rng.integers(2**63)
    for attempt in count(1):
        walkers = Walkers(terminal, parties, curb, at_curb)
        _walk_to_gate(walkers, checkpoints, boarding, allowed_seconds, np.random.default_rng(decision_seed))
        missed = walkers.time > gate_closes + 1e-3
        if not any(missed[visit.who].any() for visit in walkers.visits()):
            break
        queued = [stop for stop in walkers.stops if stop.activity is Activity.QUEUE]
        for allowed, stop in zip(allowed_seconds, queued, strict=True):
            allowed[stop.who] = np.maximum(allowed[stop.who], stop.left - stop.reached)
        allowed_seconds[:, missed | (attempt >= MAX_ATTEMPTS)] = np.inf
    walkers.stop(Activity.GATE, "", walkers.everyone, until=gate_closes)
    return Journeys(Way.DEPARTURE, flights, walkers, at_curb, missed)


def _gate_times(flights: Schedule, parties: Parties, terminal: Terminal) -> tuple[Floats, Floats]:
    """When each party's boarding begins, and when its gate closes."""
    leaves, behaviour = np.maximum(flights.scheduled, flights.expected)[parties.flight], terminal.behaviour
    return leaves - behaviour.boarding_minutes * MINUTE, leaves - behaviour.gate_closes_minutes * MINUTE


def _show_up_seconds(kinds: Ints, terminal: Terminal, rng: np.random.Generator) -> Floats:
    scores = rng.standard_normal(len(kinds))
    minutes: Floats = np.choose(kinds, [curve.minutes_at(scores) for _, curve in terminal.show_up])
    return minutes * MINUTE


def _walk_to_gate(
    walkers: Walkers,
    checkpoints: list[_Checkpoint],
    boarding: Floats,
    allowed_seconds: Floats,
    rng: np.random.Generator,
) -> None:
    parties = walkers.parties
    way = [*(walkers.all_at(checkpoint.queue.place) for checkpoint in checkpoints), parties.gate]
    walkers.stop(Activity.CURB, "", walkers.everyone)
    points = Point.BEFORE_CHECK_IN, Point.BEFORE_SECURITY, Point.BEFORE_BORDER
    for stage, (point, checkpoint) in enumerate(zip(points, checkpoints, strict=True)):
        beyond = _metres_along(walkers, way[stage:])
        due = boarding - allowed_seconds[stage:].sum(axis=0) - beyond / parties.metres_per_second
        visit_facilities(walkers, point, way[stage], due, beyond, rng)
        checkpoint.pass_through(walkers)
    _walk_airside(walkers, boarding, rng)


def _walk_airside(walkers: Walkers, boarding: Floats, rng: np.random.Generator) -> None:
    parties = walkers.parties
    visit_facilities(walkers, Point.BEFORE_GATE, parties.gate, boarding, np.zeros(len(parties)), rng)
    walkers.walk(walkers.everyone, parties.gate)


def _metres_along(walkers: Walkers, way: list[Ints]) -> Floats:
    metres: Floats = walkers.metres[way[:-1], way[1:]].sum(axis=0)
    return metres


def connect(flights: Schedule, parties: Parties, terminal: Terminal, rng: np.random.Generator) -> Journeys:
    """Those who change to these flights. A schedule does not say which flight brought them, so any may have."""
    layover = terminal.layover.minutes_at(rng.standard_normal(len(parties))) * MINUTE
    came_in_at = draw_gates(rng.permutation(parties.long_haul), terminal, rng)
    walkers = Walkers(terminal, parties, came_in_at, flights.scheduled[parties.flight] - layover)
    boarding, gate_closes = _gate_times(flights, parties, terminal)
    walkers.stop(Activity.GATE, "", walkers.everyone)
    _walk_airside(walkers, boarding, rng)
    walkers.stop(Activity.GATE, "", walkers.everyone, until=gate_closes)
    return Journeys(Way.CONNECTION, flights, walkers, np.empty(0), np.zeros(len(parties), bool))


def arrive(flights: Schedule, parties: Parties, terminal: Terminal, lines: Lines, rng: np.random.Generator) -> Journeys:
    behaviour = terminal.behaviour
    walkers = Walkers(terminal, parties, parties.gate, flights.expected[parties.flight].astype(float))
    # Those who connect are walked apart, but they take their turn in the aisle, and their bags in the hold.
    aboard = np.bincount(parties.flight, parties.size) / terminal.local_share
    ahead = aboard[parties.flight] * rng.random(len(parties))
    off_aircraft = walkers.time + (behaviour.doors_open_minutes + ahead / behaviour.deplaning_per_minute) * MINUTE
    walkers.stop(Activity.GATE, "", walkers.everyone, until=off_aircraft)
    # Drawn before any decision, so that two terminals compared under one seed get the same bags.
    last_bag, walkers.served["baggage"] = _deliver_bags(flights, parties, terminal, lines["baggage"], rng)
    _Checkpoint.draw("entry_border", terminal.entry_border, parties, lines, rng).pass_through(walkers)

    reclaim, curb = walkers.all_at(terminal.baggage.place), walkers.all_at(terminal.arrivals_curb)
    no_deadline = np.full(len(parties), np.inf)
    visit_facilities(walkers, Point.BEFORE_BAGS, reclaim, no_deadline, _metres_along(walkers, [reclaim, curb]), rng)
    walkers.walk(walkers.everyone, reclaim)
    with_bags = np.flatnonzero(parties.bags)
    walkers.stop(Activity.QUEUE, "baggage", with_bags, until=last_bag[with_bags])
    visit_facilities(walkers, Point.BEFORE_CURB, curb, no_deadline, np.zeros(len(parties)), rng)
    walkers.walk(walkers.everyone, curb)
    walkers.stop(Activity.CURB, "", walkers.everyone)
    return Journeys(Way.ARRIVAL, flights, walkers, walkers.time, np.zeros(len(parties), bool))


def _deliver_bags(
    flights: Schedule, parties: Parties, terminal: Terminal, earlier: Line, rng: np.random.Generator
) -> tuple[Floats, Served]:
    """When each party's last bag is on the belt, and how the belts served the flights."""
    baggage, long_haul = terminal.baggage, flights.long_haul(terminal)
    carting = np.where(long_haul, baggage.long_haul_first_bag_minutes, baggage.first_bag_minutes) * MINUTE
    bags = np.bincount(parties.flight, parties.bags, len(flights)) / terminal.local_share
    unloading = bags / baggage.bags_per_minute * MINUTE
    belts = serve(baggage, flights.expected + carting, unloading, earlier)
    # Bags come in any order, and the last of n uniform draws is one draw to the power 1/n.
    share_unloaded = rng.random(len(parties)) ** (1 / np.maximum(parties.bags, 1))
    return belts.started[parties.flight] + share_unloaded * unloading[parties.flight], belts
