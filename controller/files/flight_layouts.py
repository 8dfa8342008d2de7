"""Which columns of a schedule hold what: as the user says, or else by the titles that airports and BTS use."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from controller.config.flights import FlightSettings
from estimators.domain.vocabulary import DateOrder, Direction

# Titles in lower case, without spaces or punctuation. The first that a file has is used.
_USUAL = {
    "flight": "flight flightnumber flightno flightname flightiata opcarrierflnum flightnumberreportingairline "
    "flightnumberoperatingairline flnum flnumber flightnum mktcarrierflnum",
    "carrier": "opuniquecarrier opcarrier reportingairline iatacodereportingairline operatingairline uniquecarrier "
    "carriercode airlinecode carrier airline mktuniquecarrier",
    "direction": "direction flightdirection arrdep",
    "origin": "origin originairport originiata from depiata departureairport",
    "destination": "dest destination destinationairport destinationiata to arriata arrivalairport",
    "other_airport": "airport city route",
    "date": "fldate flightdate date datemmddyyyy",
    "year": "year",
    "month": "month",
    "day": "dayofmonth day",
    "scheduled": "scheduled scheduledtime schedtime",
    "scheduled_departure": "crsdeptime scheddeptime scheduleddeparturetime scheduleddeparture std",
    "scheduled_arrival": "crsarrtime schedarrtime scheduledarrivaltime scheduledarrival sta",
    "estimated": "estimated estimatedtime esttime",
    "estimated_departure": "estimateddeparturetime estimateddeparture etd",
    "estimated_arrival": "estimatedarrivaltime estimatedarrival eta",
    "actual": "actual actualtime",
    "actual_departure": "deptime actualdeparturetime actualdeparture departuretime atd",
    "actual_arrival": "arrtime actualarrivaltime actualarrival arrivaltime ata",
    "delay_departure": "depdelay departuredelay departuredelayminutes depdelayminutes depdelaynew delay delayminutes",
    "delay_arrival": "arrdelay arrivaldelay arrivaldelayminutes arrdelayminutes arrdelaynew delay delayminutes",
    "elapsed": "crselapsedtime scheduledelapsedtimeminutes",
    "seats": "seats",
    "aircraft": "aircrafttype aircraft equipment actype aircraftmodel equipmenttype",
    "cancelled": "cancelled canceled iscancelled iscanceled",
    "status": "status flightstatus statuscode flightstatuscode statustext state flightstate",
    "operated_as": "mainflight operatingflight operatingflightnumber operatedas operatedby masterflight codeshareof "
    "primaryflight parentflight",
    "codeshares": "codeshares codeshare codesharestatus iscodeshare iscodeshared codeshared codeshareflights",
    "registration": "registration aircraftregistration reg tailnum tailnumber tail",
    "gate": "gate stand",
}


@dataclass(frozen=True)
class FlightColumns:
    """Whatever is left empty is looked for under its usual titles."""

    flight: Sequence[str] = ()
    scheduled: Sequence[str] = ()
    direction_column: str | None = None
    direction: Direction | None = None
    """Of every row, in place of a column."""
    airport: str | None = None
    """A flight from it departs, one to it arrives, and any other is left out."""
    origin: str | None = None
    destination: str | None = None
    seats: str | None = None
    aircraft: str | None = None
    aircraft_seats: Mapping[str, int] = field(default_factory=dict)
    estimated: Sequence[str] = ()
    cancelled: str | None = None
    cancelled_words: Sequence[str] = ()
    operated_as: str | None = None
    same_aircraft: Sequence[str] = ()
    """Rows that agree in these and in their time are codeshares."""
    where: Sequence[tuple[str, str]] = ()
    date_order: DateOrder | None = None

    def at_site(self, settings: FlightSettings) -> Self:
        return replace(
            self,
            airport=self.airport or settings.airport,
            cancelled_words=(*settings.cancelled_words, *self.cancelled_words),
            aircraft_seats={**settings.aircraft_seats, **self.aircraft_seats},
        )

    @property
    def named(self) -> list[str]:
        single = self.direction_column, self.origin, self.destination, self.seats, self.aircraft, self.cancelled
        several = *self.flight, *self.scheduled, *self.estimated, *self.same_aircraft
        return [*several, *filter(None, (*single, self.operated_as)), *(name for name, _ in self.where)]

    @property
    def required(self) -> list[str]:
        """With the plain format's titles for what has not been named."""
        given = {"flight": self.flight, "scheduled": self.scheduled}
        directed = self.direction or self.direction_column or (self.origin and self.destination)
        return [*self.named, *(title for title, known in (given | {"direction": directed}).items() if not known)]


class Layout:
    def __init__(self, header: Sequence[str], columns: FlightColumns) -> None:
        self.columns = columns
        self._titles = {_squeezed(title): title for title in reversed(header)}

    def usual(self, what: str) -> str | None:
        return next((self._titles[title] for title in _USUAL[what].split() if title in self._titles), None)

    def title(self, what: str) -> str | None:
        """Of a single column that the user can name."""
        return getattr(self.columns, what) or self.usual(what)

    @property
    def is_whole(self) -> bool:
        given = self.columns
        directed = self.only_way or self.direction or (self.title("origin") and self.title("destination"))
        named = all(name.isdigit() or _squeezed(name) in self._titles for name in given.named)
        return bool(named and self.flight and directed and any(map(self.scheduled, Direction)))

    @property
    def is_bts(self) -> bool:
        """Its dates are month first."""
        return any(title in self._titles for title in ("crsdeptime", "crsarrtime"))

    @property
    def flight(self) -> Sequence[str]:
        return self.columns.flight or _present(self.usual("flight"))

    @property
    def direction(self) -> str | None:
        return self.columns.direction_column or self.usual("direction")

    @property
    def only_way(self) -> Direction | None:
        """Of every row: as the user says or, where nothing else tells, as the title of the scheduled times does."""
        if self.columns.direction or self.direction or (self.title("origin") and self.title("destination")):
            return self.columns.direction
        timed = [way for way in Direction if self.scheduled(way)]
        return timed[0] if len(timed) == 1 else None

    def scheduled(self, way: Direction) -> Sequence[str]:
        if self.columns.scheduled:
            return self.columns.scheduled
        time = self.usual("scheduled") or self.usual(f"scheduled_{way}")
        if time is None:
            return []
        parts = _present(*map(self.usual, ("year", "month", "day")))
        return [*(_present(self.usual("date")) or parts * (len(parts) == 3)), time]

    def estimates(self, way: Direction) -> list[Sequence[str]]:
        """Each overrules those before it."""
        if self.columns.estimated:
            return [self.columns.estimated]
        kinds = ["estimated"]
        if not self.columns.scheduled:
            kinds += [f"estimated_{way}", "actual", f"actual_{way}"]
        return [[title] for title in _present(*map(self.usual, kinds))]


def _squeezed(title: str) -> str:
    return re.sub(r"[\W_]", "", title.casefold())


def _present(*titles: str | None) -> list[str]:
    return [title for title in titles if title]
