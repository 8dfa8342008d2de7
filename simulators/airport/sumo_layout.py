"""A scenario's roadways as a SUMO network.

    fork ──▶ detector ──▶ ramp ──▶ ── through lane ─────────────────▶
                                   ── door ──── door ──── door ─────▶

Drivers stop in the right-hand lane itself, at doors with room for two cars. Much of such a curb stands idle,
because a car cannot reach the room that lies in front of another.
"""

import math
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, ElementTree, SubElement

from estimators.domain.vocabulary import MINUTE, ROADWAYS
from estimators.errors import CurbwiseError
from simulators.scenario.description import Level, Scenario

LANES = 2
CAR_METRES = 7.5
"""SUMO's standard car and the gap that it keeps at rest."""
DOOR_METRES = 2 * CAR_METRES + 0.5
BETWEEN_DOORS_METRES = 15.0
DOORS_PER_SPACE = 0.8
"""With this many, traffic breaks down a little below the capacity that the scenario's spaces and dwell imply."""
LEAD_IN_METRES = 30.0
"""Before the detector and before the first door."""
DETECTOR_METRES = 40.0
"""It times vehicles over a zone, as a camera does. A point would see stop-and-go traffic only while it goes."""
CURB_KMH = 25.0
BRAKING = 4.5
"""The deceleration of SUMO's standard car, in m/s²."""
MAX_DOORS = 16
"""A level with more gets parallel curbs, as large airports do, since one through lane can feed only so many."""


class Door(NamedTuple):
    stop: str
    route: str


@dataclass(frozen=True)
class Layout:
    network: Path
    additional: Path
    doors: tuple[list[Door], ...]
    """By roadway, in the order in which drivers take them."""


def build_layout(scenario: Scenario, folder: Path, netconvert: Path) -> Layout:
    plan = _Plan()
    doors = tuple(
        plan.add_level(roadway, level, level.free_speed * scenario.speed_unit.in_kmh)
        for roadway, level in zip(ROADWAYS, scenario.levels, strict=True)
    )
    nodes, edges, additional, network = (folder / f"airport.{kind}.xml" for kind in ("nod", "edg", "add", "net"))
    for element, path in ((plan.nodes, nodes), (plan.edges, edges), (plan.additional, additional)):
        ElementTree(element).write(path)
    options = ["-n", nodes, "-e", edges, "-o", network, "--no-internal-links", "--xml-validation", "never"]
    done = subprocess.run([netconvert, *map(str, options)], capture_output=True, text=True, check=False)
    if done.returncode:
        raise CurbwiseError(f"SUMO could not build this airport's roads: {done.stderr.strip()}")
    return Layout(network, additional, doors)


class _Plan:
    def __init__(self) -> None:
        self.nodes, self.edges, self.additional = Element("nodes"), Element("edges"), Element("additional")
        # SUMO's standard driver, but for the motorway habit of keeping right.
        _add(self.additional, "vType", id="DEFAULT_VEHTYPE", lcKeepRight=0)

    def add_level(self, name: str, level: Level, free_kmh: float) -> list[Door]:
        """Adds a roadway with a detector of the same name, and gives its doors."""
        door_count = round(level.spaces * DOORS_PER_SPACE)
        curbs = [f"{name}{i}" for i in range(math.ceil(door_count / MAX_DOORS))]
        storage_metres = level.ramp_vehicles * CAR_METRES / (LANES * len(curbs))
        braking_metres = (free_kmh / 3.6) ** 2 / (2 * BRAKING)  # on less, slowing for the curb would read as a jam
        ramp_metres = LEAD_IN_METRES + DETECTOR_METRES + max(storage_metres, braking_metres)
        detector = _add(self.additional, "entryExitDetector", id=name, period=MINUTE, file="NUL")
        for curb in curbs:
            self._add_road(curb, ramp_metres, _door_start(math.ceil(door_count / len(curbs))), free_kmh)
            for lane in (f"{curb}-ramp_{i}" for i in range(LANES)):
                _add(detector, "detEntry", lane=lane, pos=LEAD_IN_METRES)
                _add(detector, "detExit", lane=lane, pos=LEAD_IN_METRES + DETECTOR_METRES)
        doors = []
        for number in range(door_count):
            place, curb = number // len(curbs), curbs[number % len(curbs)]
            start, stop = _door_start(place), f"{curb}-door{place}"
            _add(self.additional, "busStop", id=stop, lane=f"{curb}_0", startPos=start, endPos=start + DOOR_METRES)
            doors.append(Door(stop, curb))
        return doors

    def _add_road(self, curb: str, ramp_metres: float, curb_metres: float, free_kmh: float) -> None:
        fork, foot, end = (f"{curb}-{place}" for place in ("fork", "foot", "end"))
        y = 10 * len(self.nodes)
        for node, x in ((fork, 0), (foot, ramp_metres), (end, ramp_metres + curb_metres)):
            _add(self.nodes, "node", id=node, x=x, y=y)
        for edge, start, finish, metres, kmh in (
            (f"{curb}-ramp", fork, foot, ramp_metres, free_kmh),
            (curb, foot, end, curb_metres, min(CURB_KMH, free_kmh)),
        ):
            ends = {"from": start, "to": finish}
            _add(self.edges, "edge", id=edge, numLanes=LANES, length=metres, speed=kmh / 3.6, **ends)
        _add(self.additional, "route", id=curb, edges=f"{curb}-ramp {curb}")


def _door_start(place: int) -> float:
    return LEAD_IN_METRES + place * (DOOR_METRES + BETWEEN_DOORS_METRES)


def _add(parent: Element, tag: str, **attributes: object) -> Element:
    return SubElement(parent, tag, {name: str(value) for name, value in attributes.items()})
