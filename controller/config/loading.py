"""curbwise.toml, with any key replaceable from the environment."""

import os
from pathlib import Path
from typing import Any, Self

from pydantic import Field, ValidationError, model_validator

from controller.config.console import ConsoleSettings
from controller.config.feeds import filters_overlap
from controller.config.influx import InfluxSettings
from controller.config.mqtt import MqttSettings
from controller.config.notify import NotifySettings
from controller.config.site import SiteName, SiteSettings
from controller.config.types import ConfigPath
from estimators.errors import InputError
from estimators.support.documents import Document, did_you_mean, explain
from estimators.support.text_files import read_toml

ENVIRONMENT_PREFIX = "CURBWISE_"


class Config(Document):
    data_folder: ConfigPath = Field(Path("curbwise-data"), validate_default=True)
    mqtt: MqttSettings = MqttSettings()
    influx: InfluxSettings | None = None
    console: ConsoleSettings = ConsoleSettings()
    notify: NotifySettings = NotifySettings()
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

    @model_validator(mode="after")
    def _recipients_name_real_sites(self) -> Self:
        for name, recipient in self.notify.recipients.items():
            for site in recipient.sites:
                if site not in self.sites:
                    cause = f"there is no site {site!r}.{did_you_mean(site, self.sites)}".removesuffix(".")
                    raise ValueError(f"notify.recipients.{name}.sites: {cause}")
        return self

    @model_validator(mode="after")
    def _each_measurement_has_a_server(self) -> Self:
        for site_name, site in self.sites.items():
            for place, feed in enumerate(site.feeds):
                if feed.measurement and not feed.server(self.influx):
                    raise ValueError(f"sites.{site_name}.feeds.{place} has a measurement, but there is no [influx]")
        return self

    @model_validator(mode="after")
    def _vehicles_can_be_told_from_copies(self) -> Self:
        """A broker may send a copy for each filter that matches, and each copy looks like another vehicle."""
        filters = {f"curbwise/{name}/readings/+" for name in self.sites}
        for site in self.sites.values():
            filters |= {feed.topic for feed in site.feeds if feed.topic} | {feed.topic for feed in site.flights.feeds}
        for site_name, site in self.sites.items():
            for place, feed in enumerate(site.feeds):
                if not feed.topic or feed.seconds or feed.vehicle_id:
                    continue
                if others := sorted(other for other in filters - {feed.topic} if filters_overlap(feed.topic, other)):
                    raise ValueError(
                        f"sites.{site_name}.feeds.{place} overlaps {others[0]}, so the broker may deliver each "
                        "vehicle twice. Narrow the topics, or set vehicle_id to an id or a time finer than a second"
                    )
        return self


def load_config(path: Path) -> Config:
    if not path.exists():
        raise InputError(f"There is no {path}. Run `curbwise init` to write one, or name one with --config.")
    return parse_config(read_toml(path), path)


def parse_config(settings: dict[str, Any], path: Path) -> Config:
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
                if isinstance(table, list):  # its tables go by their places, as in FEEDS__0__TOPIC
                    table = {str(place): each for place, each in enumerate(table)}.get(name)
                else:
                    table = table.setdefault(_as_spelt(name, table), {})
                if not isinstance(table, dict | list):
                    raise InputError(f"{variable}: {name} is not a table.")
            if isinstance(table, list):
                raise InputError(f"{variable}: {tables[-1]} is a list. Name a table's place in it, and then a key.")
            table[_as_spelt(key, table)] = value
            used.append(variable)
    return used


def _as_spelt(name: str, table: dict[str, Any]) -> str:
    return next((key for key in table if key.lower().replace("-", "_") == name), name)
