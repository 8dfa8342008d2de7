"""curbwise.toml, with any key replaceable from the environment."""

import os
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    Field,
    PositiveFloat,
    SecretStr,
    StringConstraints,
    ValidationError,
    model_validator,
)

from controller.console.settings import ConsoleSettings
from controller.core.orders import Mode
from controller.setting_types import ConfigPath, Port
from controller.signs.settings import SignSettings
from controller.signs.wording import Wording
from estimators.documents import Document, Unit, Zone, explain, read_toml
from estimators.errors import InputError

ENVIRONMENT_PREFIX = "CURBWISE_"


SiteName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$")]
"""It becomes a folder, an MQTT topic level and part of a URL."""
SignName = SiteName


class MqttSettings(Document):
    host: str = Field("127.0.0.1", pattern=r"^[^\s/]+$")
    port: Port = 1883
    username: str | None = None
    password: SecretStr | None = None
    client_id: str = Field("curbwise", min_length=1)
    tls: bool = False
    ca_file: ConfigPath | None = None
    cert_file: ConfigPath | None = None
    key_file: ConfigPath | None = None

    @model_validator(mode="after")
    def _certificates_need_tls(self) -> Self:
        if (self.ca_file or self.cert_file) and not self.tls:
            raise ValueError("a certificate is named, so set tls = true")
        return self


class InfluxSettings(Document):
    url: str = Field("http://127.0.0.1:8086", pattern=r"^https?://[^@\s]+$")
    database: str = Field("curbwise", pattern=r'^[^"\\\n]+$')
    username: str | None = None
    password: SecretStr | None = None
    """On InfluxDB 2 and 3, the API token."""
    ca_file: ConfigPath | None = None
    timeout_seconds: PositiveFloat = 10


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
    mode: Mode = Mode.APPROVE
    diversion_penalty_minutes: float = Field(4.0, ge=0, le=120)
    min_lit_minutes: int = Field(30, ge=15, le=240)
    # Past 4 minutes, the last message would expire before the next decision.
    grace_minutes: float = Field(3.0, ge=0, le=4)
    departures: RoadwaySettings = RoadwaySettings()
    arrivals: RoadwaySettings = RoadwaySettings()
    wording: Wording = Wording()
    signs: dict[SignName, SignSettings] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _wording_fits(self) -> Self:
        for name, sign in self.signs.items():
            if misfit := sign.misfit(self.wording_on(name)):
                raise ValueError(f"signs.{name}: {misfit}")
        return self

    def wording_on(self, sign_name: str) -> Wording:
        return self.signs[sign_name].wording or self.wording

    def wording_advice(self) -> list[str]:
        return sorted({note for name in self.signs for note in self.wording_on(name).advice()})


class Config(Document):
    data_folder: ConfigPath = Field(Path("curbwise-data"), validate_default=True)
    mqtt: MqttSettings = MqttSettings()
    influx: InfluxSettings | None = None
    console: ConsoleSettings = ConsoleSettings()
    sites: dict[SiteName, SiteSettings] = Field(min_length=1)

    @model_validator(mode="after")
    def _each_sign_has_one_master(self) -> Self:
        places: dict[object, str] = {}
        for site_name, site in self.sites.items():
            for name, sign in site.signs.items():
                place = f"sites.{site_name}.signs.{name}"
                if (first := places.setdefault((sign.host, sign.port) if sign.host else name, place)) != place:
                    raise ValueError(f"{first} and {place} are the same sign")
        return self


def load_config(path: Path) -> Config:
    if not path.exists():
        raise InputError(f"There is no {path}. Run `curbwise init` to write one, or name one with --config.")
    settings = read_toml(path)
    overridden = _apply_environment(settings)
    try:
        return Config.model_validate(settings, context={"folder": path.resolve().parent})
    except ValidationError as error:
        source = f"{path} with {', '.join(overridden)}" if overridden else path
        raise InputError(f"{source}: {explain(error)}") from None


def _apply_environment(settings: dict[str, Any]) -> list[str]:
    """CURBWISE_SITES__T1_NORTH__MODE sets `mode` in [sites.T1-north]: a variable has no case or hyphen."""
    used = []
    for variable, value in os.environ.items():
        *tables, key = variable.removeprefix(ENVIRONMENT_PREFIX).lower().split("__")
        if variable.startswith(ENVIRONMENT_PREFIX) and (tables or key in Config.model_fields):
            table: Any = settings
            for name in tables:
                table = table.setdefault(_as_spelt(name, table), {})
                if not isinstance(table, dict):
                    raise InputError(f"{variable}: {name} is not a table.")
            table[_as_spelt(key, table)] = value
            used.append(variable)
    return used


def _as_spelt(name: str, table: dict[str, Any]) -> str:
    return next((key for key in table if key.lower().replace("-", "_") == name), name)
