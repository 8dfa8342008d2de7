"""What goes into a step and what comes out."""

from dataclasses import dataclass, field
from enum import StrEnum
from zoneinfo import ZoneInfo

from controller.core.orders import Orders
from controller.core.policy import Outlook, Policy
from controller.core.reasons import Reason
from estimators.detectors import faults
from estimators.detectors.congestion import Curves
from estimators.domain.events import NO_EVENTS, Events
from estimators.domain.history import History
from estimators.domain.vocabulary import INTERVAL, MINUTE, Instant, Message, Roadway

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
    step_seconds: int = INTERVAL

    @property
    def lookback(self) -> int:
        return max(self.policy.lookback, faults.LOOKBACK)


@dataclass(frozen=True)
class Inputs:
    orders: Orders
    recent: History | None = None
    """Given when a step has just closed: `History.last` of the `Rules.lookback` that ends with it."""
    stopping: bool = False
    delay: int = 0
    """How many seconds after an interval's end its readings usually come."""
    events: Events = NO_EVENTS
    """Every version of the calendar's events around now. Used only without `recent`, which has its own."""
    for_calendar: bool = False
    """`recent` was decided before, and is decided again from now because of the calendar."""
    may_be_one_lane: tuple[Roadway, ...] = ()
    """The roadways whose last reading in `recent` may be only part of their traffic."""

    def events_known_at(self, now: Instant) -> Events:
        return (self.events if self.recent is None else self.recent.events).in_hindsight(now)


@dataclass(frozen=True)
class Advice:
    """What automation wants for one interval, after the guards."""

    time: Instant
    message: Message
    since: Instant
    """When this episode of the message began."""
    reason: Reason
    ratios: Ratios = (None, None)
    failsafe: bool = False
    outlook: Outlook | None = None
    delay: int = 0
    """How much longer than usual it must last, because the next readings will be this late."""


@dataclass(frozen=True)
class Decision:
    time: Instant
    expires: Instant
    message: Message
    source: Source
    reason: Reason
    ratios: Ratios = (None, None)
    proposed: Message | None = None
    until: Instant | None = None
    operator: str | None = None
    """Who overrode or approved."""


@dataclass(frozen=True)
class State:
    advice: Advice | None = None
    decision: Decision | None = None
    last_lit: dict[Message, Instant] = field(default_factory=dict)
    """The latest time at which each diversion was shown or proposed."""
    lit_since: dict[Message, Instant] = field(default_factory=dict)
    """The diversion that is up, if any, with the time at which it went up."""
    episodes: dict[Message, Instant] = field(default_factory=dict)
    """When automation last began to want each diversion. A break of a few minutes does not begin it anew."""
