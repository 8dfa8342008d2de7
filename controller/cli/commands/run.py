"""`curbwise run`."""

from typing import Annotated, Literal

import typer

from controller.cli.common import ConfigOption, config_path


def run(
    clock: Annotated[
        Literal["wall", "readings"],
        typer.Option(help="With `readings`, now is the end of the latest reading, so a simulator sets the pace."),
    ] = "wall",
    log_format: Annotated[Literal["text", "json"], typer.Option(help="With `json`, an object on each line.")] = "text",
    config: ConfigOption = None,
) -> None:
    """Run the service for every site.

    It runs until SIGTERM or Ctrl-C, and leaves the signs dark.
    """
    from controller.config import load_config
    from controller.service.logs import start_logging
    from controller.service.wiring import Service

    path = config_path(config)
    start_logging(as_json=log_format == "json")
    service = Service(load_config(path), path, readings_clock=clock == "readings")
    service.stop_on_signals()
    with service.running():
        service.wait()


def register(app: typer.Typer) -> None:
    app.command()(run)
