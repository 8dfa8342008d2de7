"""`curbwise simulate airport`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from controller.cli.common import ConfigOption, JsonOption, SiteOption, config_path
from estimators.errors import InputError

Sign = Literal["operator", "threshold", "dark", "hindsight"]


def airport(
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Write readings, signs, flights and the truth here.")
    ] = None,
    live: Annotated[bool, typer.Option("--live", help="Play over MQTT to `curbwise run --clock readings`.")] = False,
    write_scenario: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the scenario with comments, to edit, and stop.")
    ] = None,
    scenario: Annotated[
        str, typer.Option(metavar="NAME|FILE", help="default, long-ramp, regional, or a scenario file.")
    ] = "default",
    engine: Annotated[
        Literal["own", "sumo"],
        typer.Option(case_sensitive=False, help="curbwise's own queueing model, or Eclipse SUMO (slower; an extra)."),
    ] = "own",
    days: Annotated[int, typer.Option(min=1, max=1096, metavar="N", help="Days to simulate.")] = 28,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Another seed brings other drivers.")] = 1,
    sign: Annotated[
        Sign | None, typer.Option(case_sensitive=False, help="Who works the sign, unless --live. Default: operator.")
    ] = None,
    pace: Annotated[
        float, typer.Option(min=0, max=900, metavar="SECONDS", help="With --live, real seconds for each 15 minutes.")
    ] = 0,
    site: SiteOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Simulate a two-level airport, vehicle by vehicle.

    It writes a history to import and fit, or plays live against a running service, whose sign its drivers read.
    """
    from controller.cli import airport_runs
    from simulators.scenario_files import find_scenario

    if write_scenario and (out or live):
        raise InputError("--write-scenario runs nothing, so it does not go with --out or --live.")
    if live and sign:
        raise InputError("With --live the service works the sign, so leave out --sign.")
    run = airport_runs.Run(find_scenario(scenario), engine, days, seed, out, as_json)
    if write_scenario:
        airport_runs.write_scenario(run.scenario, write_scenario, as_json)
    elif live:
        airport_runs.play_live(run, config_path(config), site, pace)
    elif out:
        airport_runs.make_history(run, sign or "operator")
    else:
        raise InputError("Say what to do: --out FOLDER for a history, --live, or --write-scenario FILE.")


def register(app: typer.Typer) -> None:
    app.command()(airport)
