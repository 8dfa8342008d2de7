"""A calendar entry as options."""

import re
from dataclasses import dataclass
from typing import Annotated, Any

import typer

from controller.cli.options import OptionGroup
from estimators.errors import InputError

_CAPACITY, _CROWD = ("capacity_percent", "lanes_closed", "lanes"), ("people", "vehicles")


def _option(metavar: str, help_: str) -> Any:
    return typer.Option(metavar=metavar, help=help_)


@dataclass(frozen=True)
class EntryOptions(OptionGroup):
    roadway: Annotated[str | None, _option("NAME", "departures, arrivals or both.")] = None
    closed: Annotated[bool, typer.Option("--closed", help="No vehicle can use it.")] = False
    lanes_closed: Annotated[str | None, _option("N/OF", "Such as 1/4, for one lane of four.")] = None
    capacity_percent: Annotated[float | None, _option("N", "What is left of its usual capacity.")] = None
    demand_percent: Annotated[float | None, _option("N", "Of its usual demand: 130 is 30% more.")] = None
    people: Annotated[float | None, _option("N", "So many more people, by --until.")] = None
    vehicles: Annotated[float | None, _option("N", "So many more vehicles, by --until.")] = None
    bar: Annotated[str | None, _option("MESSAGE", "Automation may not show this message.")] = None
    at: Annotated[str | None, _option("TIME", "When it begins. By default now, or 2 hours ahead of a crowd.")] = None
    until: Annotated[str | None, _option("TIME", "When it ends. By default, never.")] = None
    repeat: Annotated[str | None, _option("HOURS", "Only in these hours, such as 'Mon-Fri 22:00-05:00'.")] = None

    def fields(self) -> dict[str, Any]:
        """Those of an `EntryForm` that were given. A figure clears the other ways of saying it, and '' clears text."""
        if self.closed + (self.lanes_closed is not None) + (self.capacity_percent is not None) > 1:
            raise InputError("Give only one of --closed, --lanes-closed and --capacity-percent.")
        given: dict[str, Any] = {
            "start": self.at,
            "end": self.until,
            "repeat": self.repeat,
            "roadway": self.roadway,
            "capacity_percent": 0 if self.closed else self.capacity_percent,
            "demand_percent": self.demand_percent,
            "people": self.people,
            "vehicles": self.vehicles,
            "bars": self.bar,
        }
        if self.lanes_closed is not None:
            if not (lanes := re.fullmatch(r"(\d{1,3}) *(?:/|of) *(\d{1,3})", self.lanes_closed.strip())):
                raise InputError("--lanes-closed takes how many of how many, such as 1/4.")
            given |= {"lanes_closed": int(lanes[1]), "lanes": int(lanes[2])}
        given = {name: None if value == "" else value for name, value in given.items() if value is not None}
        return {name: None for names in (_CAPACITY, _CROWD) if given.keys() & names for name in names} | given
