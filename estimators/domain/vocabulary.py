"""The words that every part shares. Imports nothing heavy, so that `--help` stays quick."""

from enum import StrEnum
from typing import TypeAlias

Instant: TypeAlias = int
"""Seconds since 1970-01-01 UTC."""

MINUTE = 60
INTERVAL = 15 * MINUTE
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY
INTERVALS_PER_DAY = DAY // INTERVAL

# A time outside 1990-2100 is a broken clock, and would stretch a history over centuries.
EARLIEST: Instant = 631_152_000
LATEST: Instant = 4_102_444_800


class Roadway(StrEnum):
    DEPARTURES = "departures"
    ARRIVALS = "arrivals"

    @property
    def column(self) -> int:
        """Its place in every pair, and in every array with a column per roadway."""
        return 0 if self is Roadway.DEPARTURES else 1

    @property
    def label(self) -> str:
        return self.value.capitalize()

    @property
    def other(self) -> "Roadway":
        return Roadway.ARRIVALS if self is Roadway.DEPARTURES else Roadway.DEPARTURES

    @property
    def relief(self) -> "Message":
        """The message that sends drivers away from this roadway."""
        return Message.USE_ARRIVALS if self is Roadway.DEPARTURES else Message.USE_DEPARTURES


class Message(StrEnum):
    NONE = "none"
    USE_ARRIVALS = "use_arrivals"
    USE_DEPARTURES = "use_departures"

    @property
    def lit(self) -> bool:
        return self is not Message.NONE

    @property
    def sending(self) -> Roadway:
        """The roadway that drivers are asked to leave."""
        if not self.lit:
            raise ValueError("a dark sign sends nobody anywhere")
        return Roadway.DEPARTURES if self is Message.USE_ARRIVALS else Roadway.ARRIVALS

    @property
    def receiving(self) -> Roadway:
        return self.sending.other

    @property
    def label(self) -> str:
        return f"Use {self.receiving.label}" if self.lit else "Dark"


class Direction(StrEnum):
    DEPARTURE = "departure"
    ARRIVAL = "arrival"

    @property
    def roadway(self) -> Roadway:
        return Roadway.DEPARTURES if self is Direction.DEPARTURE else Roadway.ARRIVALS


class SpeedUnit(StrEnum):
    MPH = "mph"
    KMH = "km/h"

    @property
    def in_kmh(self) -> float:
        return 1.609344 if self is SpeedUnit.MPH else 1.0


class DateOrder(StrEnum):
    DMY = "dmy"
    MDY = "mdy"


class Stamp(StrEnum):
    """Which end of its interval a row's time names."""

    START = "start"
    END = "end"


ROADWAYS = tuple(Roadway)
DIVERSIONS = tuple(roadway.relief for roadway in ROADWAYS)
