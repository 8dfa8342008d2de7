"""Sets the demo up, and prints each interval as it passes."""

import logging
import math
import secrets
import tempfile
import time
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from rich.text import Text

from controller.accounts import sessions, users
from controller.accounts.database import Accounts
from controller.accounts.roles import Role
from controller.cli.output import out, say, working
from controller.config import Config
from controller.core.state import Decision
from controller.demo.embedded_broker import embedded_broker, free_port
from controller.demo.roadside import Roadside, named_flights
from controller.fitting import fit_site
from controller.journal import flights, readings, signs
from controller.service.logs import start_logging
from controller.service.wiring import Service
from controller.signs.status import SignStatus
from controller.signs.wording import as_text
from controller.site import Site, find_site
from estimators.vocabulary import DAY, HOUR, INTERVAL, ROADWAYS, Message
from simulators.airport import Airport, Outcome
from simulators.scenario import Scenario
from simulators.trial import LateOperator, Trial

HISTORY_DAYS = 28
OPENS_AT = 4 * HOUR
"""Shortly before the morning peak."""
HEADING_EVERY = 24
"""Intervals, so that the link to the console never scrolls far out of sight."""


def run_demo(pace_seconds: float, hours: float, seed: int) -> None:
    start_logging(logging.WARNING)
    scenario = Scenario()
    with tempfile.TemporaryDirectory(prefix="curbwise-demo-") as folder, embedded_broker() as port:
        settings = {"timezone": scenario.timezone, "speed_unit": scenario.speed_unit, "mode": "auto"}
        config = Config.model_validate(
            {
                "data_folder": folder,
                "mqtt": {"port": port},
                "console": {"port": free_port()},
                "sites": {"demo": settings},
            }
        )
        service = Service(config, Path(folder), readings_clock=True)
        service.stop_on_signals()
        trial = _prepare(find_site(config, None), scenario, HISTORY_DAYS + math.ceil(hours / 24) + 1, seed)
        with service.running(), Roadside(trial, config.mqtt, "demo") as roadside:
            say(f"A simulated airport, with 15 minutes passing every {pace_seconds:g} s. Ctrl-C stops it.")
            say(f"Its MQTT topics are curbwise/demo/# on 127.0.0.1:{port}.")
            service.listeners.append(partial(_show_on_sign, service))
            link, shown = _sign_in_link(config), Message.NONE
            for played in range(round(hours * HOUR / INTERVAL)):
                if played % HEADING_EVERY == 0:
                    _print_heading(link)
                shown = _print_interval(*roadside.play_interval(), shown)
                if service.stop.wait(pace_seconds):
                    break


def _prepare(site: Site, scenario: Scenario, days: int, seed: int) -> Trial:
    """Gives the site some weeks of history under a human operator, and a model fitted on them."""
    with working(f"Simulating {HISTORY_DAYS} days of history") as announce:
        trial = Trial(Airport(scenario, days, seed))
        operator = LateOperator((0.6 * scenario.departures.free_speed, 0.6 * scenario.arrivals.free_speed), seed)
        trial.run(operator, (HISTORY_DAYS * DAY + OPENS_AT) // INTERVAL)
        history = trial.so_far
        rows = [
            readings.Reading(start, roadway, flow, None if math.isnan(speed) else speed)
            for roadway in ROADWAYS
            for start, flow, speed in zip(
                history.times.tolist(),
                history.flow[:, roadway.column].tolist(),
                history.speed[:, roadway.column].tolist(),
                strict=True,
            )
        ]
        flown = history.flights[history.flights.scheduled < history.end]
        with site.open_journal() as journal, journal.transaction():
            readings.store(journal, rows, "simulation", history.end)
            signs.store_log(journal, trial.signs, "simulation", history.end)
            flights.store(journal, named_flights(flown), history.end, from_file=True)
        fit_site(site, history, int(time.time()), announce).save(site.model_path)
    return trial


def _sign_in_link(config: Config) -> str:
    with Accounts(config.data_folder) as accounts:
        users.add(accounts, "visitor", Role.ADMIN, secrets.token_urlsafe(), by="demo")
        return f"{config.console.url}/sign-in?link={sessions.make_link(accounts, 'visitor')}"


def _show_on_sign(service: Service, site: Site, decision: Decision) -> None:
    """The simulated sign shows whatever it is asked to, and says so."""
    text = as_text(site.settings.wording.pages(decision.message))
    service.signs.post(site.name, SignStatus("simulated", decision.message, text, "", decision.time))


def _print_heading(link: str) -> None:
    out.print(f"\nOpen the console, signed in: {link}\n", style="bold", soft_wrap=True)
    out.print(f"{'':9}  {'Departures':^20}  {'Arrivals':^20}", style="bold")
    out.print(f"{'':9}  {'flow  speed  ratio':>20}  {'flow  speed  ratio':>20}   Sign", style="dim")


def _print_interval(outcome: Outcome, sign: dict[str, Any], before: Message) -> Message:
    message = Message(sign["message"])
    line = Text(f"{datetime.fromisoformat(sign['time']):%a %H:%M}")
    for roadway in ROADWAYS:
        ratio = sign["critical_ratio"][roadway]
        figures = f"{outcome.flow[roadway.column]:8.0f}{outcome.speed[roadway.column]:7.1f}"
        line.append(figures + (f"{ratio:7.2f}" if ratio else f"{'-':>7}"), "red" if ratio and ratio < 1 else "")
    line.append("   ").append(
        message.label.upper() if message.lit else "dark", "bold black on yellow" if message.lit else "dim"
    )
    out.print(line)
    if message is not before:
        out.print(f"{'':11}{sign['reason']}", style="italic", soft_wrap=True)
    return message
