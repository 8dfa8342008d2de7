"""The kinds of trouble that people are told of. Each has a row in docs/runbook.md.

A kind's name is published and stored, so a released one never changes.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from controller.core.severity import Severity
from estimators.domain.vocabulary import Instant


class Part(StrEnum):
    DETECTOR = "detector"
    FEED = "feed"
    LANE = "lane"
    FLIGHTS = "flights"
    SIGN = "sign"
    BROKER = "broker"
    INFLUX = "influx"
    JOURNAL = "journal"
    CLOCK = "clock"
    MODEL = "model"
    NOTIFY = "notify"


class AlarmKind(StrEnum):
    part: Part
    severity: Severity

    def __new__(cls, name: str, part: Part, severity: Severity) -> Self:
        kind = str.__new__(cls, name)
        kind._value_, kind.part, kind.severity = name, part, severity
        return kind

    @classmethod
    def named(cls, name: str) -> Self:
        return cls[name.upper()]

    DETECTOR_SILENT = "detector_silent", Part.DETECTOR, Severity.CRITICAL
    DETECTOR_FROZEN = "detector_frozen", Part.DETECTOR, Severity.CRITICAL
    DETECTOR_ZEROS = "detector_zeros", Part.DETECTOR, Severity.CRITICAL
    DETECTOR_IMPOSSIBLE = "detector_impossible", Part.DETECTOR, Severity.CRITICAL
    DETECTOR_CLOCK = "detector_clock", Part.DETECTOR, Severity.CRITICAL
    DETECTOR_CLOCK_SKEW = "detector_clock_skew", Part.DETECTOR, Severity.WARNING
    DETECTOR_NO_SPEED = "detector_no_speed", Part.DETECTOR, Severity.CRITICAL
    DETECTOR_UNIT = "detector_unit", Part.DETECTOR, Severity.CRITICAL

    FEED_NEEDED = "feed_needed", Part.FEED, Severity.CRITICAL
    FEED_MALFORMED = "feed_malformed", Part.FEED, Severity.CRITICAL
    FEED_SILENT = "feed_silent", Part.FEED, Severity.CRITICAL
    FEED_INCOMPLETE = "feed_incomplete", Part.FEED, Severity.CRITICAL
    FEED_UNREACHABLE = "feed_unreachable", Part.FEED, Severity.CRITICAL
    LANE_SILENT = "lane_silent", Part.LANE, Severity.WARNING
    LANE_EMPTY = "lane_empty", Part.LANE, Severity.WARNING
    LANE_FROZEN = "lane_frozen", Part.LANE, Severity.WARNING
    LANE_ADDED = "lane_added", Part.LANE, Severity.WARNING

    FLIGHTS_UNUSUAL = "flights_unusual", Part.FLIGHTS, Severity.WARNING
    FLIGHTS_QUIET = "flights_quiet", Part.FLIGHTS, Severity.WARNING

    SIGN_UNREACHABLE = "sign_unreachable", Part.SIGN, Severity.CRITICAL
    SIGN_LOCAL = "sign_local", Part.SIGN, Severity.WARNING
    SIGN_CONTROL_MODE = "sign_control_mode", Part.SIGN, Severity.WARNING
    SIGN_OUTRANKED = "sign_outranked", Part.SIGN, Severity.WARNING
    SIGN_REFUSED = "sign_refused", Part.SIGN, Severity.CRITICAL
    SIGN_UNFIT = "sign_unfit", Part.SIGN, Severity.CRITICAL
    SIGN_ERRORS = "sign_errors", Part.SIGN, Severity.WARNING
    SIGN_DIFFERS = "sign_differs", Part.SIGN, Severity.CRITICAL
    SENT_TO_CLOSURE = "sent_to_closure", Part.SIGN, Severity.CRITICAL
    FEED_UNREAD = "feed_unread", Part.SIGN, Severity.CRITICAL

    BROKER_UNREACHABLE = "broker_unreachable", Part.BROKER, Severity.CRITICAL
    BROKER_SESSION_LOST = "broker_session_lost", Part.BROKER, Severity.WARNING
    BROKER_QUEUE_FULL = "broker_queue_full", Part.BROKER, Severity.WARNING
    BROKER_QUEUE_GAP = "broker_queue_gap", Part.BROKER, Severity.WARNING
    BROKER_QUEUE_LEFT = "broker_queue_left", Part.BROKER, Severity.WARNING

    INFLUX_UNREACHABLE = "influx_unreachable", Part.INFLUX, Severity.WARNING
    INFLUX_DIFFERS = "influx_differs", Part.INFLUX, Severity.WARNING

    NOTIFY_FAILING = "notify_failing", Part.NOTIFY, Severity.WARNING

    JOURNAL_FAILING = "journal_failing", Part.JOURNAL, Severity.CRITICAL
    DISK_LOW = "disk_low", Part.JOURNAL, Severity.WARNING
    MESSAGES_UNCLAIMED = "messages_unclaimed", Part.JOURNAL, Severity.WARNING

    CLOCK_JUMPED = "clock_jumped", Part.CLOCK, Severity.WARNING

    MODEL_DAMAGED = "model_damaged", Part.MODEL, Severity.WARNING
    REFIT_FAILED = "refit_failed", Part.MODEL, Severity.WARNING
    DECISION_FAILED = "decision_failed", Part.MODEL, Severity.CRITICAL


AlarmKey = tuple[str | None, Part, str]
"""A site, part and subject have one alarm at a time."""


@dataclass(frozen=True)
class Alarm:
    site: str | None
    """None where it concerns the whole service."""
    kind: AlarmKind
    subject: str
    """Which one of that part, such as a roadway or a sign's name; or empty."""
    detail: str
    """What the part that raised it found."""
    start: Instant
    end: Instant | None = None
    acknowledged_by: str | None = None
    acknowledged_at: Instant | None = None

    @property
    def key(self) -> AlarmKey:
        return self.site, self.kind.part, self.subject
