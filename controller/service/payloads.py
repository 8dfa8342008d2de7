"""The JSON that comes in over MQTT."""

import math
from datetime import datetime
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    Field,
    TypeAdapter,
)

from controller.service.mapping import decode
from controller.storage.journal.readings import Reading
from estimators.domain.vocabulary import EARLIEST, LATEST, Instant, Message, Roadway
from estimators.errors import InputError

MAX_BYTES = 4096
MAX_FLIGHTS_BYTES = 8 * 2**20
MAX_MEASURE = 1_000_000
"""Of a count or a speed. Sums and products of far greater ones would overflow."""


def _believable(time: datetime) -> datetime:
    if not EARLIEST <= time.timestamp() < LATEST:
        raise ValueError("is not between 1990 and 2100")
    return time


def _word(text: Any) -> Any:
    return text.strip().lower() if isinstance(text, str) else text


def _not_a_truth_value(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("is not a number")
    return value


def _blank_as_none(speed: Any) -> Any:
    """Gateways also say that no vehicle passed with an empty text, or with NaN."""
    return None if speed == "" or (isinstance(speed, float) and math.isnan(speed)) else speed


Time = Annotated[AwareDatetime, AfterValidator(_believable)]
Measure = Annotated[float, Field(ge=0, le=MAX_MEASURE, allow_inf_nan=False), BeforeValidator(_not_a_truth_value)]


class _Reading(BaseModel):
    time: Time
    flow: Measure
    speed: Annotated[Measure | None, BeforeValidator(_blank_as_none)] = None


class _Shown(BaseModel):
    time: Time
    message: Annotated[Message, BeforeValidator(_word)]


_READING, _SHOWN = TypeAdapter(_Reading), TypeAdapter(_Shown)


def parse_reading(roadway: str, payload: bytes, step: int) -> tuple[Reading, int]:
    """The reading under the nearest start of a step, and by how many seconds its stamp is later than that."""
    if roadway not in list(Roadway):
        raise InputError(f"the roadway is not {' or '.join(Roadway)}")
    sent = decode(payload, MAX_BYTES, _READING)
    start = round(sent.time.timestamp() / step) * step
    return Reading(start, Roadway(roadway), sent.flow, sent.speed), int(sent.time.timestamp() - start)


def parse_shown(payload: bytes) -> tuple[Instant, Message]:
    sent = decode(payload, MAX_BYTES, _SHOWN)
    return int(sent.time.timestamp()), sent.message
