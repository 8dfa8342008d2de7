"""The messages of a simulated airport's detectors and flight feed: in curbwise's own form, or in a maker's."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
from paho.mqtt.client import topic_matches_sub

from controller.config.site import SiteSettings
from controller.storage.journal.flight_updates import Flight
from estimators.domain.local_time import UTC, iso
from estimators.domain.vocabulary import MINUTE, Direction, Instant, Roadway, SpeedUnit

RADAR_SECONDS = MINUTE
LEVELS = {Roadway.DEPARTURES: "upper", Roadway.ARRIVALS: "lower"}
LANE_SHARES = {Roadway.DEPARTURES: (0.3, 0.28, 0.24, 0.18), Roadway.ARRIVALS: (0.4, 0.35, 0.25)}
"""From the curb outwards."""
LANE_SPEED_GAIN = 0.05
"""Each lane is this much faster than the one inside it."""
CODESHARE_EVERY = 3


class Publication(NamedTuple):
    topic: str
    content: Any


class Equipment:
    """It speaks as per-lane radar if `radar`, and as a flight board with codeshares if `board`."""

    def __init__(self, site: str, zone: ZoneInfo, unit: SpeedUnit, radar: bool = False, board: bool = False) -> None:
        self._site, self._zone, self._unit, self.radar, self._board = site, zone, unit, radar, board

    @classmethod
    def read_by(cls, site: str, settings: SiteSettings) -> "Equipment":
        """The radar and the board speak to a site that has feeds for them."""
        radar = _hears([feed.topic for feed in settings.feeds], [_radar_topic(site, road) for road in Roadway])
        board = _hears([feed.topic for feed in settings.flights.feeds], [_board_topic(site, way) for way in Direction])
        return cls(site, settings.timezone, settings.speed_unit, radar, board)

    def readings(self, start: Instant, flows: Sequence[float], speeds: Sequence[float]) -> Iterator[Publication]:
        """A detector whose flow is NaN is silent."""
        for roadway in Roadway:
            flow, speed = flows[roadway.column], speeds[roadway.column]
            if math.isnan(flow):
                continue
            if self.radar:
                yield Publication(_radar_topic(self._site, roadway), self._lanes(roadway, start, flow, speed))
            else:
                reading = {"time": iso(start, self._zone), "flow": flow, "speed": None if math.isnan(speed) else speed}
                yield Publication(f"curbwise/{self._site}/readings/{roadway}", reading)

    def flights(self, updates: Sequence[Flight]) -> Iterator[Publication]:
        """An empty list tells the service that the feed is alive."""
        if self._board:
            for way in Direction:
                rows = [row for flight in updates if flight.direction is way for row in self._board_rows(flight)]
                yield Publication(_board_topic(self._site, way), {"flights": rows})
        else:
            yield Publication(f"curbwise/{self._site}/flights", [f._asdict() | self._times(f) for f in updates])

    def _times(self, flight: Flight) -> dict[str, str | None]:
        estimated = iso(flight.estimated, self._zone) if flight.estimated else None
        return {"scheduled": iso(flight.scheduled, self._zone), "estimated": estimated}

    def _lanes(self, roadway: Roadway, start: Instant, flow: float, speed: float) -> dict[str, Any]:
        """The lanes add up to the roadway's count, and their speeds average to its speed."""
        counts = np.random.default_rng([start, roadway.column]).multinomial(round(flow), LANE_SHARES[roadway])
        gains = 1 + LANE_SPEED_GAIN * np.arange(len(counts))
        kph = speed * self._unit.in_kmh * gains / (np.average(gains, weights=counts) if flow else 1)
        lanes = [
            {"lane": number, "volume": count, "meanSpeedKph": round(lane_kph, 2) if count else None}
            for number, (count, lane_kph) in enumerate(zip(counts.tolist(), kph.tolist(), strict=True), 1)
        ]
        return {"periodEnd": iso(start + RADAR_SECONDS, UTC), "periodSeconds": RADAR_SECONDS, "lanes": lanes}

    def _board_rows(self, flight: Flight) -> Iterator[dict[str, Any]]:
        times, number = self._times(flight), int(flight.flight.removeprefix("SIM"))
        row = {"airline": "SIM", "flightNo": number, "schedTime": times["scheduled"], "estTime": times["estimated"]}
        row |= {"seats": flight.seats, "status": "Cancelled" if flight.cancelled else "Scheduled"}
        yield row
        if number % CODESHARE_EVERY == 0:
            yield row | {"airline": "XS", "flightNo": 7000 + number, "operatedAs": flight.flight}


def feed_tables(site: str) -> dict[str, Any]:
    """The keys of a site's table that read the radar and the board."""
    lanes = {"seconds": RADAR_SECONDS, "rows": "lanes", "time": "periodEnd", "stamp": "end", "lane": "lane"}
    lanes |= {"flow": "volume", "speed": "meanSpeedKph", "speed_unit": SpeedUnit.KMH}
    boards = [{"topic": _board_topic(site, way), "rows": "flights", "direction": f"'{way}'"} for way in Direction]
    return {
        "feeds": [{"roadway": roadway, "topic": _radar_topic(site, roadway)} | lanes for roadway in Roadway],
        "flights": {"feeds": boards},
    }


def _radar_topic(site: str, roadway: Roadway) -> str:
    return f"simradar/{site}/{LEVELS[roadway]}"


def _board_topic(site: str, way: Direction) -> str:
    return f"simboard/{site}/{way}s"


def _hears(filters: Sequence[str | None], topics: Sequence[str]) -> bool:
    return any(topic_matches_sub(each, topic) for each in filters if each for topic in topics)
