"""`curbwise init`."""

from typing import Annotated

import typer

from controller.cli.command import command
from controller.cli.options import ConfigOptions, CountryOption, RegionOption, StepMinutes
from controller.core.orders import Mode
from controller.reports.report import Report, told

commands = typer.Typer()


@command(commands)
def init(
    timezone: Annotated[
        str | None,
        typer.Option(metavar="ZONE", help="The site's, such as America/Chicago. Default: this computer's."),
    ] = None,
    speed_unit: Annotated[str, typer.Option(metavar="UNIT", help="mph or km/h.")] = "mph",
    site: Annotated[str, typer.Option(metavar="NAME", help="The site's name, as in its MQTT topics.")] = "main",
    step_minutes: Annotated[
        StepMinutes, typer.Option(help="How often it decides: as often as detectors report.")
    ] = "15",
    mode: Annotated[
        Mode, typer.Option(case_sensitive=False, help="shadow drives no sign, and approve waits for a click.")
    ] = Mode.APPROVE,
    country: CountryOption = None,
    region: RegionOption = None,
    *,
    config: ConfigOptions,
) -> Report:
    """Write a commented curbwise.toml."""
    from controller.usecases.starting import write_config

    settings = write_config(config.path, site, timezone, speed_unit, int(step_minutes), country, region, mode)
    return told(
        {
            "config": str(config.path),
            "site": site,
            "timezone": settings.timezone.key,
            "speed_unit": settings.speed_unit,
            "step_minutes": settings.step_minutes,
            "mode": mode,
            "country": settings.holidays.country,
            "region": settings.holidays.region,
        },
        f"Wrote {config.path} for the site {site!r}, in {settings.timezone} and {settings.speed_unit}.",
        f"Public holidays: {settings.holidays}.",
        "Check these, then store some history: curbwise import readings FILE",
        f"step_minutes is {step_minutes}. Make it 1 if the detectors report every minute or more often, or 5 if every "
        "5 minutes; `curbwise doctor` says which the feeds allow.",
    )
