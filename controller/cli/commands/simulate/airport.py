"""`curbwise simulate airport`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from controller.cli.command import command
from controller.cli.options import (
    SiteOptions,
    StepMinutes,
)
from controller.reports.report import Report, told
from estimators.errors import CurbwiseError, InputError

if TYPE_CHECKING:
    from simulators.airport.landside import Landside

commands = typer.Typer()

Sign = Literal["operator", "threshold", "dark", "hindsight"]
BROADCAST_PACE_SECONDS = 5


@command(commands)
def airport(
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Write readings, signs, flights and the truth here.")
    ] = None,
    live: Annotated[bool, typer.Option("--live", help="Play over MQTT to `curbwise run --clock readings`.")] = False,
    broadcast: Annotated[
        bool, typer.Option("--broadcast", help="Publish as radar and a flight board, for `feeds listen` to hear.")
    ] = False,
    write_scenario: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the scenario with comments, to edit, and stop.")
    ] = None,
    scenario: Annotated[
        str, typer.Option(metavar="NAME|FILE", help="default, long-ramp, regional, irregular, or a scenario file.")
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
        float | None,
        typer.Option(
            min=0,
            max=900,
            metavar="SECONDS",
            help="Real seconds for 15 minutes. Default: 0 if --live, 5 if --broadcast.",
        ),
    ] = None,
    hours: Annotated[
        float | None, typer.Option(min=0.01, max=30000, metavar="N", help="Stop playing after so many simulated hours.")
    ] = None,
    until_proposal: Annotated[
        bool, typer.Option("--until-proposal", help="With --live, stop at a proposal, so that you can approve it.")
    ] = False,
    step_minutes: Annotated[
        StepMinutes | None, typer.Option(help="What a reading covers. Default: 15 or, with --live, the site's step.")
    ] = None,
    *,
    site: SiteOptions,
) -> Report:
    """Simulate a two-level airport, vehicle by vehicle.

    It writes a history to import and fit, or plays live against a running service, whose sign its drivers read.

    truth.csv gives each interval's demand, the vehicles that the sign diverted, and delay_hours. No file is
    overwritten. A run may have 1,096 days and 30 million vehicles. One of over 40 weeks starts earlier, so that none
    of it lies in the future. With one seed, every sign and both engines meet the same drivers, flights and incidents.

    For --sign, a roadway looks jammed below 60% of its free speed:

    \b
    operator   Notices a jam in 70% of its intervals, acts 1 to 13 minutes later,
               and switches off 25 to 59 minutes after last seeing it.
    threshold  Lit while one roadway is jammed and the other is not.
    dark       Never lit.
    hindsight  Knows every vehicle to come, and obeys no guard. Own engine only.

    --live carries on from the site's last reading, so --days 1 finishes that day. It needs the site's time zone and
    unit. Ctrl-C stops it and prints the result so far. It speaks as per-lane radar to a site with feeds for
    simradar/SITE/upper and simradar/SITE/lower, and as a flight board to one with feeds for simboard/SITE/#.
    """
    from controller.reports.progress import counting
    from controller.reports.simulated_airport import history_report
    from controller.reports.text import warn
    from controller.usecases import simulate_airport
    from simulators.scenario.files import find_scenario

    mistakes = {
        "--write-scenario runs nothing, so it does not go with --out, --live or --broadcast.": write_scenario
        and (out or live or broadcast),
        "With --live the service works the sign, so leave out --sign.": live and sign,
        "--broadcast only publishes, so leave out --live, --out, --sign and --step-minutes.": broadcast
        and (live or out or sign or step_minutes),
        "--hours needs --live or --broadcast.": hours and not (live or broadcast),
        "--until-proposal needs --live.": until_proposal and not live,
        "Say what to do: --out FOLDER for a history, --live, --broadcast, or --write-scenario FILE.": not (
            write_scenario or live or out or broadcast
        ),
    }
    for mistake, is_made in mistakes.items():
        if is_made:
            raise InputError(mistake)
    if write_scenario:
        simulate_airport.write_scenario(find_scenario(scenario), write_scenario)
        next_step = f"curbwise simulate airport --scenario {shlex.quote(str(write_scenario))} --out history"
        return told({"scenario": str(write_scenario)}, f"Wrote {write_scenario}. Edit it, then: {next_step}")
    run = simulate_airport.AirportRun(
        find_scenario(scenario), _engine(engine), days, seed, out, step_minutes=int(step_minutes or 15)
    )
    if live or broadcast:
        from controller.demo import live as playing

        here, mqtt = site.open(), site.load().mqtt
        if broadcast:
            return playing.broadcast(run, mqtt, here, pace or BROADCAST_PACE_SECONDS, hours)
        if step_minutes and run.step_minutes != here.settings.step_minutes:
            raise InputError(f"--live plays at the site's step_minutes, which is {here.settings.step_minutes}.")
        return playing.play_live(run, mqtt, here, pace or 0, hours, until_proposal)
    return history_report(run, simulate_airport.make_history(run, sign or "operator", counting, warn))


def _engine(name: str) -> "type[Landside]":
    if name == "own":
        from simulators.airport.own_engine import Airport

        return Airport
    try:
        from simulators.airport.sumo_engine import SumoAirport
    except ImportError as error:
        raise CurbwiseError(
            f"SUMO cannot be loaded ({error}). It is an optional extra: in curbwise's folder, pip install '.[sumo]'"
        ) from None
    return SumoAirport
