"""A [sites.NAME.flights] table: how the site's flights are read, and the feeds that they come from."""

import zlib
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from controller.config.expressions import Expression
from controller.config.feeds import Name, check_filter
from controller.config.types import first_repeat
from estimators.domain.flights import MAX_SEATS
from estimators.domain.vocabulary import DateOrder
from estimators.support.documents import Document


def _listed(typed: Any) -> Any:
    return [typed] if isinstance(typed, str) else typed


Parts = Annotated[tuple[Expression, ...], BeforeValidator(_listed), Field(max_length=6)]
"""One expression, or one for each part, such as a carrier and a number."""


class FlightFeed(Document):
    """A field that is left out is looked for under its usual names."""

    topic: Annotated[Name, AfterValidator(check_filter)]
    rows: Expression | None = None
    flight: Parts = ()
    scheduled: Parts = ()
    estimated: Parts = ()
    direction: Expression | None = None
    origin: Expression | None = None
    destination: Expression | None = None
    seats: Expression | None = None
    aircraft: Expression | None = None
    status: Expression | None = None
    cancelled: Expression | None = None
    operated_as: Expression | None = None
    codeshares: Expression | None = None
    registration: Expression | None = None
    date_order: DateOrder | None = None
    replace: bool = False
    """Each message lists every flight from its first to its last, so any other in that time has gone."""

    @property
    def key(self) -> str:
        return f"{zlib.crc32(repr((self.topic, self.rows)).encode()):08x}"


class FlightSettings(Document):
    airport: Name | None = None
    cancelled_words: tuple[Name, ...] = ()
    aircraft_seats: dict[Name, Annotated[int, Field(ge=0, le=MAX_SEATS)]] = Field(default_factory=dict)
    quiet_minutes: int | None = Field(None, ge=0)
    """The silence that is an alarm. None learns it from the feed's own pauses, and 0 never raises it."""
    feeds: tuple[FlightFeed, ...] = ()

    @model_validator(mode="after")
    def _feeds_differ(self) -> Self:
        if twins := first_repeat([feed.key for feed in self.feeds]):
            raise ValueError(f"feeds.{twins[0]} and feeds.{twins[1]} have the same topic and rows")
        return self
