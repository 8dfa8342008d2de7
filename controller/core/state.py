"""What goes into a step and what comes out."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any
from zoneinfo import ZoneInfo

from controller.core.orders import Orders
from controller.core.policy import Outlook, Policy
from estimators import detectors
from estimators.congestion import Curves
from estimators.history import History
from estimators.local_time import iso
from estimators.vocabulary import MINUTE, ROADWAYS, Instant, Message

LIFETIME = 20 * MINUTE
"""No message lasts longer without being renewed."""

Ratios = tuple[float | None, float | None]


class Source(StrEnum):
    AUTO = "auto"
    OPERATOR = "operator"
    FAILSAFE = "failsafe"


@dataclass(frozen=True)
class Rules:
    """What stays the same from one step to the next."""

    zone: ZoneInfo
    curves: Curves | None
    """None while the site has neither learned nor been told its speeds."""
    policy: Policy
    min_lit_seconds: int

    @property
    def lookback(self) -> int:
        return max(self.policy.lookback, detectors.LOOKBACK)


@dataclass(frozen=True)
class Inputs:
    orders: Orders
    recent: History | None = None
    """Given when an interval has just closed: the `Rules.lookback` that ends with it."""
    stopping: bool = False


@dataclass(frozen=True)
class Advice:
    """What automation wants for one interval, after the guards."""

    time: Instant
    message: Message
    since: Instant
    """When this unbroken run of the message began."""
    reason: str
    ratios: Ratios = (None, None)
    failsafe: bool = False
    outlook: Outlook | None = None


@dataclass(frozen=True)
class Decision:
    time: Instant
    expires: Instant
    message: Message
    source: Source
    reason: str
    ratios: Ratios = (None, None)
    proposed: Message | None = None
    until: Instant | None = None
    operator: str | None = None
    """Who overrode or approved."""

    def as_sign(self, zone: ZoneInfo) -> dict[str, Any]:
        """The SIGN document of the MQTT topic, the HTTP API and replay."""
        optional = {
            "proposed": self.proposed and self.proposed.value,
            "until": self.until and iso(self.until, zone),
            "operator": self.operator,
        }
        return {
            "time": iso(self.time, zone),
            "expires": iso(self.expires, zone),
            "message": self.message.value,
            "source": self.source.value,
            "critical_ratio": {roadway.value: self.ratios[roadway.column] for roadway in ROADWAYS},
            "reason": self.reason,
        } | {key: value for key, value in optional.items() if value}


@dataclass(frozen=True)
class State:
    advice: Advice | None = None
    decision: Decision | None = None
    last_lit: dict[Message, Instant] = field(default_factory=dict)
    """The latest time at which each diversion was shown or proposed."""
