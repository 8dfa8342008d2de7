"""Each simulated passenger's route as CSV, with a row for each stop."""

from datetime import timedelta, timezone
from typing import TextIO

import numpy as np

from controller.files.writing import write_csv
from estimators.support.arrays import Floats, Ints
from simulators.terminal.journeys import Journeys
from simulators.terminal.parties import TRAITS, Mix

HEADER = (
    *("passenger", "party", "flight", "direction", "scheduled", *TRAITS, "missed"),
    *("activity", "name", "place", "reached", "started", "left", "walked_metres"),
)
ROWS_AT_ONCE = 20_000


class RouteWriter:
    def __init__(self, out: TextIO, mix: Mix) -> None:
        self.out, self.traits = out, {name: np.array(states) for name, states in mix.traits.items()}
        self.passengers = self.parties = 0
        write_csv([HEADER], out)

    def write(self, journeys: Journeys) -> None:
        parties, stops, flights = journeys.walkers.parties, journeys.walkers.stops, journeys.flights
        places = np.array(list(journeys.walkers.places))
        activities, names = np.array([(stop.activity.value, stop.name) for stop in stops]).T
        stop_of = np.arange(len(stops)).repeat([len(stop.who) for stop in stops])
        who, place, reached, started, left, walked = (
            np.concatenate([getattr(stop, field) for stop in stops])
            for field in ("who", "place", "reached", "started", "left", "walked_metres")
        )
        passengers, records = _by_passenger(who, parties.size)
        for first in range(0, len(records), ROWS_AT_ONCE):
            passenger, record = passengers[first : first + ROWS_AT_ONCE], records[first : first + ROWS_AT_ONCE]
            party, flight = who[record], parties.flight[who[record]]
            traits = {name: self.traits[name][parties.member_types[passenger]] for name in TRAITS}
            traits["group_size"] = parties.size[party]  # less than was drawn, if a full flight split the group
            offset = flights.utc_offset[flight]
            columns = (
                (self.passengers + passenger + 1).tolist(),
                (self.parties + party + 1).tolist(),
                flights.names[flight].tolist(),
                [journeys.way.value] * len(record),
                _iso(flights.scheduled[flight], offset),
                *(states.tolist() for states in traits.values()),
                np.where(journeys.missed[party], "true", "false").tolist(),
                activities[stop_of[record]].tolist(),
                names[stop_of[record]].tolist(),
                places[place[record]].tolist(),
                *(_iso(times[record], offset) for times in (reached, started, left)),
                walked[record].round().astype(int).tolist(),
            )
            write_csv(zip(*columns, strict=True), self.out)
        self.passengers += len(parties.member_types)
        self.parties += len(parties)


def _by_passenger(who: Ints, size: Ints) -> tuple[Ints, Ints]:
    """Gives each party's records to each of its members, passenger by passenger, in the order they were made."""
    record = np.arange(len(who)).repeat(size[who])
    member = np.arange(len(record)) - (np.cumsum(size[who]) - size[who])[record]
    passenger = (np.cumsum(size) - size)[who[record]] + member
    order = np.argsort(passenger, kind="stable")
    return passenger[order], record[order]


def _iso(clock: Floats | Ints, offset: Ints) -> list[str]:
    offsets, which = np.unique(offset, return_inverse=True)
    zones = [str(timezone(timedelta(seconds=seconds))).removeprefix("UTC") or "+00:00" for seconds in offsets.tolist()]
    texts: list[str] = np.char.add(clock.round().astype("datetime64[s]").astype(str), np.array(zones)[which]).tolist()
    return texts
