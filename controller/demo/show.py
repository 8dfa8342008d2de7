"""Sets the demo up, and prints each quarter of an hour and each change of the sign."""

import logging
import math
import secrets
import tempfile
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from rich.text import Text

from controller.app.logs import start_logging
from controller.app.wiring import Service
from controller.config.loading import Config
from controller.config.wording import as_text
from controller.core.state import Decision
from controller.demo.embedded_broker import embedded_broker, free_port
from controller.demo.equipment import feed_tables
from controller.demo.past import fitting_meanwhile, simulate_past
from controller.demo.roadside import Roadside
from controller.explanations.calendar import entry_words
from controller.reports.progress import working
from controller.reports.text import out, say
from controller.service.runner import sign_origin
from controller.service.sign_status import SignStatus
from controller.storage.accounts import sessions, users
from controller.storage.accounts.database import Accounts
from controller.storage.accounts.roles import Role
from controller.storage.journal import calendar
from controller.storage.site import Site, find_site
from estimators.domain.history import History
from estimators.domain.vocabulary import HOUR, INTERVAL, ROADWAYS, Message
from simulators.scenario.description import Scenario

HEADING_EVERY = 24
"""Intervals, so that the link to the console never scrolls far out of sight."""


def run_demo(pace_seconds: float, hours: float, seed: int, step_minutes: int) -> None:
    start_logging(logging.WARNING)
    scenario = Scenario()
    with tempfile.TemporaryDirectory(prefix="curbwise-demo-") as folder, embedded_broker() as port:
        settings = {"timezone": scenario.timezone, "speed_unit": scenario.speed_unit, "mode": "auto"}
        config = Config.model_validate(
            {
                "data_folder": folder,
                "mqtt": {"port": port},
                "console": {"port": free_port()},
                "sites": {"demo": settings | {"step_minutes": step_minutes} | feed_tables("demo")},
            }
        )
        service = Service(config, Path(folder), readings_clock=True)
        service.stop_on_signals()
        site = find_site(config, None)
        with working("Simulating some weeks of history"):
            trial = simulate_past(site, scenario, math.ceil(hours / 24), seed)
        with (
            fitting_meanwhile(site) as wait_for_planner,
            service.running(),
            Roadside(trial, config.mqtt, site) as roadside,
        ):
            with working("Fitting the site's model"):
                if not wait_for_planner():
                    say("The planner is compiled on its first use. Until it is ready, the sign only reacts to jams.")
            say(f"A simulated airport, with 15 minutes passing every {pace_seconds:g} s. Ctrl-C stops it.")
            say(f"Its radar, flight board and sign are on the MQTT broker at 127.0.0.1:{port}.")
            _print_calendar(site)
            service.listeners.append(partial(_show_on_sign, service))
            link, shown = _sign_in_link(config), Message.NONE
            per_interval = INTERVAL // site.step_seconds
            for played in range(round(hours * HOUR / INTERVAL) * per_interval):
                if played % (HEADING_EVERY * per_interval) == 0:
                    _print_heading(link)
                sign = roadside.play_interval()
                if trial.world.now % INTERVAL == 0 or sign["message"] != shown:
                    shown = _print_interval(trial.history.last(INTERVAL, trial.world.now), sign, shown)
                if service.stop.wait(pace_seconds / per_interval):
                    break


def _sign_in_link(config: Config) -> str:
    with Accounts(config.data_folder) as accounts:
        users.add(accounts, "visitor", Role.ADMIN, secrets.token_urlsafe(), by="demo")
        return f"{config.console.url}/sign-in?link={sessions.make_link(accounts, 'visitor')}"


def _show_on_sign(service: Service, site: Site, decision: Decision) -> None:
    """The simulated sign shows whatever it is asked to, and says so."""
    is_closed = service.runners[site.name].calendar.is_for_closure(decision.message, decision.time)
    text = as_text(site.settings.wording_on(None).when(is_closed).pages(decision.message))
    service.signs.post(site.name, SignStatus("simulated", decision.message, text, "", decision.time))
    service.runners[site.name].confirm(sign_origin("simulated"), decision.message, decision.expires - decision.time)


def _print_calendar(site: Site) -> None:
    with site.open_journal() as journal:
        for version in calendar.standing(journal):
            say(f"In its calendar: {version.entry.reason}. {entry_words(version.entry, site.zone)}.")


def _print_heading(link: str) -> None:
    out.print(f"\nOpen the console, signed in: {link}\n", style="bold", soft_wrap=True)
    out.print(f"{'':9}  {'Departures':^20}  {'Arrivals':^20}", style="bold")
    out.print(f"{'':9}  {'flow  speed  ratio':>20}  {'flow  speed  ratio':>20}   Sign", style="dim")


def _print_interval(last: History, sign: dict[str, Any], before: Message) -> Message:
    message = Message(sign["message"])
    line = Text(f"{datetime.fromisoformat(sign['time']):%a %H:%M}")
    for roadway in ROADWAYS:
        ratio = sign["critical_ratio"][roadway]
        figures = f"{last.flow[0, roadway.column]:8.0f}{last.steps.present_speed(roadway.column):7.1f}"
        line.append(figures + (f"{ratio:7.2f}" if ratio else f"{'-':>7}"), "red" if ratio and ratio < 1 else "")
    line.append("   ").append(
        message.label.upper() if message.lit else "dark", "bold black on yellow" if message.lit else "dim"
    )
    out.print(line)
    if message is not before:
        out.print(f"{'':11}{sign['reason']}", style="italic", soft_wrap=True)
    return message
