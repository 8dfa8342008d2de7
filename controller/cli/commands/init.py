"""`curbwise init`."""

from pathlib import Path
from typing import Annotated

import typer

from controller.cli.common import ConfigOption, JsonOption, config_path
from estimators.errors import InputError


def init(
    timezone: Annotated[
        str | None,
        typer.Option(metavar="ZONE", help="The site's, such as America/Chicago. Default: this computer's."),
    ] = None,
    speed_unit: Annotated[str, typer.Option(metavar="UNIT", help="mph or km/h.")] = "mph",
    site: Annotated[str, typer.Option(metavar="NAME", help="The site's name, as in its MQTT topics.")] = "main",
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a commented curbwise.toml."""
    from importlib.resources import files
    from string import Template

    from pydantic import ValidationError
    from tzlocal import get_localzone_name

    from controller.cli.output import print_json, say
    from controller.config import Config
    from estimators.documents import explain

    path: Path = config_path(config)
    if path.exists():
        raise InputError(f"{path} already exists. Edit it, or name another file with --config.")
    asked = {"timezone": timezone or get_localzone_name() or "UTC", "speed_unit": speed_unit}
    try:
        settings = Config.model_validate({"sites": {site: asked}}).sites[site]
    except ValidationError as error:
        raise InputError(explain(error)) from None
    chosen = {"site": site, "timezone": settings.timezone.key, "speed_unit": settings.speed_unit.value}
    template = Template(files("controller").joinpath("curbwise.template.toml").read_text(encoding="utf-8"))
    path.write_text(template.substitute(chosen), encoding="utf-8")
    if as_json:
        print_json({"config": str(path), **chosen})
        return
    say(f"Wrote {path} for the site {site!r}, in {settings.timezone} and {settings.speed_unit}.")
    say("Check both, then store some history: curbwise import readings FILE")


def register(app: typer.Typer) -> None:
    app.command()(init)
