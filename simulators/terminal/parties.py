"""Fills flights with passengers: their basic traits from the mix, and their needs as the network infers them."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import model_validator

from estimators.bayes.network import Network
from estimators.support.arrays import Bools, Floats, Ints
from simulators.terminal.layout import Need, Terminal
from simulators.terminal.schedule import Schedule

BUILT_IN_NETWORK = Path(__file__).with_name("passengers.toml")
SHARED_TRAITS = ("group_size", "nationality", "class")
OWN_TRAITS = ("age", "gender", "bags", "frequent")
TRAITS = (*SHARED_TRAITS, *OWN_TRAITS)
HAULS = ("short", "long")
MAX_COUNT = 60
PACE_SPREAD = 0.15


class PassengerNetwork(Network):
    """A network with the nodes and states that the simulation reads."""

    @model_validator(mode="after")
    def _check_nodes(self) -> Self:
        if missing := [name for name in ("haul", *TRAITS, *Need) if name not in self.nodes]:
            raise ValueError(f"nodes: {', '.join(missing)} must be there")
        for name, state in (*(("haul", haul) for haul in HAULS), ("age", "old"), *((need, "yes") for need in Need)):
            if state not in self.nodes[name].states:
                raise ValueError(f"nodes.{name}: one of its states must be {state!r}")
        for name, least in (("bags", 0), ("group_size", 1)):
            if not all(state.isdecimal() and least <= int(state) <= MAX_COUNT for state in self.nodes[name].states):
                raise ValueError(f"nodes.{name}: its states must be whole numbers from {least} to {MAX_COUNT}")
        if not all(self.query(["haul"])):
            raise ValueError("nodes.haul: each state needs a chance above 0")
        return self


def load_network(path: Path | None = None) -> PassengerNetwork:
    return PassengerNetwork.load(path or BUILT_IN_NETWORK)


@dataclass(frozen=True)
class Mix:
    """Inference done once for every type of passenger. A type is a haul and a state of each basic trait."""

    traits: dict[str, list[str]]
    """Each type's state."""
    shares: Floats
    """The share of each haul's passengers, by the traits that a group shares and then by each member's own."""
    needs: Floats
    """Each type's chance of each need."""

    @classmethod
    def of(cls, network: PassengerNetwork) -> Self:
        def by_haul(*asked: str) -> Floats:
            return np.array([network.query(asked, {"haul": haul}) for haul in HAULS])

        shares = by_haul(*TRAITS)
        both = [by_haul(*TRAITS, need)[..., network.find_state(need, "yes")].ravel() for need in Need]
        needs = np.transpose(both) / np.maximum(shares.reshape(-1, 1), 1e-300)
        _, *states = np.unravel_index(np.arange(shares.size), shares.shape)
        traits = {
            name: [network.nodes[name].states[i] for i in state] for name, state in zip(TRAITS, states, strict=True)
        }
        own_types = math.prod(len(network.nodes[name].states) for name in OWN_TRAITS)
        return cls(traits, shares.reshape(len(HAULS), -1, own_types), needs)

    def counts(self, trait: str) -> Ints:
        return np.array(self.traits[trait]).astype(np.int64)


@dataclass(frozen=True)
class Parties:
    """People who travel together, and so decide, walk and queue as one."""

    flight: Ints
    size: Ints
    bags: Ints
    long_haul: Bools
    gate: Ints
    metres_per_second: Floats
    will_walk_metres: Floats
    urges: Floats
    """For each need. Above 0 with the chance that the network gives, and stronger where that is higher."""
    member_types: Ints
    """Each passenger's type, party after party."""

    def __len__(self) -> int:
        return len(self.size)


def local_passengers(flights: Schedule, terminal: Terminal) -> Ints:
    return _whole(flights.seats * terminal.load_factor * terminal.local_share)


def connecting_passengers(flights: Schedule, terminal: Terminal) -> Ints:
    return _whole(flights.seats * terminal.load_factor) - local_passengers(flights, terminal)


def _whole(people: Floats) -> Ints:
    return np.ceil(people - 1e-9).astype(np.int64)


def draw_parties(flights: Schedule, aboard: Ints, terminal: Terminal, mix: Mix, rng: np.random.Generator) -> Parties:
    long_haul = flights.long_haul(terminal)
    by_haul = [_seat_groups(aboard * (long_haul == haul), haul, mix, rng) for haul in range(len(HAULS))]
    flight, size, group_type = map(np.concatenate, zip(*by_haul, strict=True))
    types = _draw_members(group_type.repeat(size), mix, rng)
    first = np.cumsum(size) - size

    behaviour = terminal.behaviour
    pace = np.where(np.array(mix.traits["age"]) == "old", behaviour.old_pace, 1) * behaviour.metres_per_second
    paces = pace[types] * np.exp(PACE_SPREAD * rng.standard_normal(len(types)))
    gates = draw_gates(long_haul, terminal, rng)
    party = np.arange(len(size)).repeat(size)
    chances = np.column_stack([np.bincount(party, need[types]) / size for need in mix.needs.T])
    return Parties(
        flight=flight,
        size=size,
        bags=np.add.reduceat(mix.counts("bags")[types], first),
        long_haul=long_haul[flight],
        gate=gates[flight],
        metres_per_second=np.minimum.reduceat(paces, first),
        will_walk_metres=rng.uniform(*behaviour.will_walk_metres, size=len(size)),
        urges=np.maximum(chances - rng.random(chances.shape), 0),
        member_types=types,
    )


def draw_gates(long_haul: Bools, terminal: Terminal, rng: np.random.Generator) -> Ints:
    places = terminal.places
    short_gate, long_gate = (
        rng.choice([places[gate] for gate in gates], len(long_haul))
        for gates in (terminal.gates, terminal.long_haul_gates)
    )
    return np.where(long_haul, long_gate, short_gate)


def _seat_groups(aboard: Ints, haul: int, mix: Mix, rng: np.random.Generator) -> tuple[Ints, Ints, Ints]:
    """Each party's flight, size and shared traits. A group too large for a flight's last seats is split."""
    _, group_types, own_types = mix.shares.shape
    sizes = mix.counts("group_size")[::own_types][:group_types]
    # The mix counts passengers, and it takes fewer large groups to make up their share.
    frequency = mix.shares[haul].sum(axis=1) / sizes
    flight_ends, total = np.cumsum(aboard), int(aboard.sum())
    drawn = rng.choice(group_types, total, p=frequency / frequency.sum())
    group_ends = np.cumsum(sizes[drawn])
    is_edge = np.zeros(total + 1, bool)
    is_edge[0] = is_edge[flight_ends] = is_edge[group_ends[group_ends < total]] = True
    edges = np.flatnonzero(is_edge)
    flight, group = (np.searchsorted(ends, edges[:-1], side="right") for ends in (flight_ends, group_ends))
    return flight, np.diff(edges), haul * group_types + drawn[group]


def _draw_members(group_type: Ints, mix: Mix, rng: np.random.Generator) -> Ints:
    """A type for each passenger, from among those with the group's shared traits."""
    rows = mix.shares.reshape(-1, mix.shares.shape[-1]).cumsum(axis=1)
    # Row r is stretched over r to r + 1, so that one search serves all rows.
    ladder = rows / np.maximum(rows[:, -1:], 1e-300) + np.arange(len(rows))[:, None]
    return np.searchsorted(ladder.ravel(), group_type + rng.random(len(group_type)), side="right")
