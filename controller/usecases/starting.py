"""A first configuration."""

from importlib.resources import files
from pathlib import Path
from string import Template

from pydantic import ValidationError
from tzlocal import get_localzone_name

from controller.config.loading import Config
from controller.config.site import SiteSettings
from controller.core.orders import Mode
from estimators.errors import InputError
from estimators.support.documents import explain


def write_config(
    path: Path,
    site: str,
    timezone: str | None,
    speed_unit: str,
    step_minutes: int = 15,
    country: str | None = None,
    region: str | None = None,
    mode: Mode = Mode.APPROVE,
) -> SiteSettings:
    if path.exists():
        raise InputError(f"{path} already exists. Edit it, or name another file with --config.")
    asked = {
        "timezone": timezone or get_localzone_name() or "UTC",
        "speed_unit": speed_unit,
        "step_minutes": step_minutes,
        "country": country,
        "region": region,
    }
    try:
        settings = Config.model_validate({"sites": {site: asked}}).sites[site]
    except ValidationError as error:
        raise InputError(explain(error)) from None
    template = Template(files("controller.config").joinpath("curbwise.template.toml").read_text(encoding="utf-8"))
    holidays = settings.holidays
    text = template.substitute(
        site=site,
        timezone=settings.timezone.key,
        speed_unit=settings.speed_unit,
        step=step_minutes,
        mode=mode.value,
        country=f'country = "{holidays.country}"' if holidays or country else '# country = "US"',
        region=f'region = "{holidays.region}"' if region else f'# region = "{min(holidays.regions, default="")}"',
    )
    path.write_text(text, encoding="utf-8")
    return settings
