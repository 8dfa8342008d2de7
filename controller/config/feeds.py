"""A [[sites.NAME.feeds]] table: where a detector's own messages are, and where each field is in them."""

import json
import zlib
from collections.abc import Mapping
from functools import cached_property
from itertools import zip_longest
from typing import Annotated, Self

from pydantic import AfterValidator, Field, StringConstraints, ValidationError, model_validator

from controller.config.expressions import Expression, plain_key
from controller.config.influx import InfluxSettings
from estimators.domain.fields import Unit
from estimators.domain.vocabulary import HOUR, INTERVAL, Roadway, Stamp
from estimators.errors import InputError
from estimators.support.documents import Document, explain


def check_filter(topic: str) -> str:
    *upper, last = topic.split("/")
    if any("#" in level for level in upper) or any(
        len(level) > 1 and set(level) & set("+#") for level in (*upper, last)
    ):
        raise ValueError("is not an MQTT filter: + must stand for a whole level, and # for the last")
    return topic


def filters_overlap(one: str, other: str) -> bool:
    """Whether some topic matches both."""
    for levels in zip_longest(one.split("/"), other.split("/")):
        if "#" in levels:
            return True
        if None in levels or (levels[0] != levels[1] and "+" not in levels):
            return False
    return True


Name = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[^\x00-\x1f]+$", max_length=250)]


class FeedSettings(Document):
    roadway: Roadway
    topic: Annotated[Name, AfterValidator(check_filter)] | None = None
    seconds: int | None = Field(None, ge=1, le=INTERVAL)
    """None where each row is one vehicle."""
    rows: Expression | None = None
    time: Expression = "time"
    stamp: Stamp = Stamp.START
    lane: Expression | None = None
    flow: Expression = "flow"
    flow_per_hour: bool = False
    speed: Expression = "speed"
    speed_unit: Unit | None = None
    vehicle_id: Expression | None = None
    """Where each row is one vehicle: what tells it from the others of its lane and second."""

    measurement: Name | None = None
    """In InfluxDB, in place of a topic."""
    where: dict[Name, Name] = Field(default_factory=dict)
    database: Name | None = None
    influx: InfluxSettings | None = None
    """Its server, if that is not the one in [influx]."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        given = self.model_fields_set
        if (self.topic is None) == (self.measurement is None):
            raise ValueError("give either a topic or a measurement")
        kind = "topic" if self.topic else "measurement"
        foreign = {"where", "database", "influx"} if self.topic else {"rows", "time", "vehicle_id"}
        if misplaced := sorted(given & foreign):
            raise ValueError(f"{misplaced[0]} has no meaning for a feed with a {kind}")
        if self.measurement and not all(map(plain_key, filter(None, (self.lane, self.flow, self.speed)))):
            raise ValueError("with a measurement, lane, flow and speed must each be the name of a tag or field")
        if self.seconds is None and given & {"flow", "flow_per_hour"}:
            raise ValueError("seconds is required with flow. If each message is one vehicle, leave both out")
        if self.seconds and self.vehicle_id:
            raise ValueError("vehicle_id has no meaning with seconds, since each row is then a count")
        return self

    @cached_property
    def key(self) -> str:
        """What the journal knows it by. A feed that is read differently is a new one, with lanes of its own."""
        source = self.topic, self.measurement, self.database, sorted(self.where.items())
        identity = self.roadway.value, source, self.rows, self.lane, self.flow, self.seconds
        return f"{zlib.crc32(repr(identity).encode()):08x}"

    @property
    def name(self) -> str:
        return self.topic or ",".join([str(self.measurement), *map("=".join, self.where.items())])

    @property
    def vehicles_per_flow(self) -> float:
        return self.seconds / HOUR if self.seconds and self.flow_per_hour else 1

    def server(self, default: InfluxSettings | None) -> InfluxSettings | None:
        server = self.influx or default
        return server and server.model_copy(update={"database": self.database or server.database})


def measurement_feed(measurement: str | None, names: Mapping[str, str | None], **keys: object) -> FeedSettings | None:
    """From a command's flags, of which those not given are None. `names` are of tags and fields, not expressions."""
    table = {key: value for key, value in keys.items() if value is not None}
    table |= {key: json.dumps(name) for key, name in names.items() if name}
    if not measurement:
        if table:
            raise InputError("Name the measurement that these flags describe, with --measurement.")
        return None
    if "roadway" not in table:
        raise InputError("Name the measurement's roadway with --as.")
    try:
        return FeedSettings.model_validate(table | {"measurement": measurement})
    except ValidationError as error:
        raise InputError(f"--measurement {measurement}: {explain(error)}.") from None
