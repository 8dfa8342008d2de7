"""A [sites.NAME] table."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, PositiveFloat, StringConstraints, model_validator

from controller.config.feeds import FeedSettings
from controller.config.flights import FlightSettings
from controller.config.report import ReportSettings
from controller.config.signs import SignSettings
from controller.config.types import first_repeat
from controller.config.wording import CLOSED_KEYS, SignWording, Wording, as_text
from controller.core.orders import Mode
from estimators.domain.fields import Unit, Zone
from estimators.domain.public_holidays import PublicHolidays
from estimators.domain.vocabulary import DIVERSIONS, MINUTE, Roadway
from estimators.support.documents import Document

SiteName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$")]
"""It becomes a folder, an MQTT topic level and part of a URL."""
SignName = SiteName


def _whole_number(value: object) -> object:
    """The environment gives text."""
    return int(value) if isinstance(value, str) and value.isdecimal() else value


class RoadwaySettings(Document):
    """Each value replaces the learned one. With all three on both roadways, a site needs no history."""

    free_flow_speed: PositiveFloat | None = None
    critical_speed: PositiveFloat | None = None
    capacity: PositiveFloat | None = None

    @model_validator(mode="after")
    def _critical_is_below_free(self) -> Self:
        if self.critical_speed and self.free_flow_speed and self.critical_speed >= self.free_flow_speed:
            raise ValueError("critical_speed must be below free_flow_speed")
        return self


class SiteSettings(Document):
    timezone: Zone
    speed_unit: Unit
    country: str | None = None
    region: str | None = None
    mode: Mode = Mode.APPROVE
    diversion_penalty_minutes: float = Field(4.0, ge=0, le=120)
    least_saving_hours: float = Field(2.0, ge=0, le=1000)
    step_minutes: Annotated[Literal[1, 5, 15], BeforeValidator(_whole_number)] = 15
    min_lit_minutes: int = Field(30, ge=5, le=240)
    # Past 4 minutes, the last message would expire before the next decision.
    grace_minutes: float = Field(3.0, ge=0, le=4)
    departures: RoadwaySettings = RoadwaySettings()
    arrivals: RoadwaySettings = RoadwaySettings()
    feeds: tuple[FeedSettings, ...] = ()
    flights: FlightSettings = FlightSettings()
    keep_samples_days: int = Field(14, ge=1, le=3650)
    keep_steps_days: int = Field(92, ge=1, le=3650)
    report: ReportSettings = ReportSettings()
    wording: Wording = Wording()
    signs: dict[SignName, SignSettings] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _wording_fits(self) -> Self:
        for name, sign in self.signs.items():
            if misfit := sign.misfit(self.wording_on(name).usual):
                raise ValueError(f"signs.{name}: {misfit}")
        return self

    @model_validator(mode="after")
    def _feeds_differ(self) -> Self:
        if twins := first_repeat([feed.key for feed in self.feeds]):
            raise ValueError(f"feeds.{twins[0]} and feeds.{twins[1]} would count the same vehicles twice")
        return self

    @model_validator(mode="after")
    def _feeds_allow_the_step(self) -> Self:
        for place, feed in enumerate(self.feeds):
            if (feed.seconds or 0) > self.step_minutes * MINUTE:
                raise ValueError(
                    f"step_minutes is {self.step_minutes}, but each message of feeds.{place} covers {feed.seconds} "
                    "seconds. A step cannot be shorter than that"
                )
        return self

    @model_validator(mode="after")
    def _holidays_are_known(self) -> Self:
        PublicHolidays.named(self.country, self.region, self.timezone)
        return self

    @property
    def holidays(self) -> PublicHolidays:
        return PublicHolidays.named(self.country, self.region, self.timezone)

    def feeds_of(self, roadway: Roadway) -> list[FeedSettings]:
        return [feed for feed in self.feeds if feed.roadway is roadway]

    def wording_on(self, sign_name: str | None) -> SignWording:
        """Without a name, the site's own."""
        sign = self.signs[sign_name] if sign_name else None
        usual = (sign and sign.wording) or self.wording
        closed = {m: sign.for_closure(usual, m) if sign else usual.for_closure(m) for m in DIVERSIONS}
        return SignWording(usual, usual.saying(closed))

    def wording_advice(self) -> list[str]:
        notes = set()
        for usual, closed in map(self.wording_on, self.signs):
            notes.update(usual.advice())
            for message in DIVERSIONS:
                lines = list(filter(None, as_text(usual.pages(message)).splitlines()))
                # A single line is taken to give only the advice, which stays true.
                if len(lines) > 1 and closed.pages(message) == usual.pages(message) != usual.given_for_closure(message):
                    notes.add(
                        f"{' / '.join(lines)!r} is also shown while {message.sending.label} is closed. "
                        f"Set {CLOSED_KEYS[message]} to what drivers should read then."
                    )
        return sorted(notes)
