"""Plays a simulated airport over MQTT: against a running service, or to whoever listens."""

import math
import time
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta

from controller.adapters.mqtt.client import BlockingConnection
from controller.config.mqtt import MqttSettings
from controller.demo.equipment import RADAR_SECONDS, Equipment
from controller.demo.roadside import Roadside, publish
from controller.files.simulated_history import named_flights
from controller.reports.progress import counting
from controller.reports.report import Report, told
from controller.reports.simulated_airport import trial_report
from controller.reports.text import err, warn
from controller.storage.journal import step_readings
from controller.storage.site import Site
from controller.usecases.simulate_airport import AirportRun, running
from estimators.domain.local_time import date_and_time
from estimators.domain.vocabulary import HOUR, INTERVAL, MINUTE, Instant, Message
from estimators.errors import InputError
from simulators.scenario.description import Scenario
from simulators.trial.record import Showing

BOARD_SHOWS = 8 * HOUR
DARK = Showing(Message.NONE)


def play_live(
    run: AirportRun, mqtt: MqttSettings, site: Site, pace_seconds: float, hours: float | None, until_proposal: bool
) -> Report:
    scenario, since = _for_site(run.scenario, site)
    step, radar = site.step_seconds, Equipment.read_by(site.name, site.settings).radar
    run = replace(run, scenario=scenario, penalty_minutes=site.settings.diversion_penalty_minutes)
    run = replace(run, step_minutes=(RADAR_SECONDS if radar else step) // MINUTE)
    with running(run, warn) as (world, trial):
        end = scenario.start + world.intervals * world.step
        steps = min((end - since) // step, math.ceil(hours * HOUR / step) if hours else end)
        trial.run(lambda _: DARK, (since - world.now) // world.step)
        with Roadside(trial, mqtt, site) as roadside, suppress(KeyboardInterrupt):
            said = Message.NONE.label
            for _ in counting(range(steps), "Playing", steps):
                if sign := roadside.play_interval():
                    proposed, when = sign.get("proposed"), date_and_time(world.now, site.zone)
                    label = f"Proposed: {Message(proposed).label}" if proposed else Message(sign["message"]).label
                    if label != said:
                        err.print(f"{when}  {label:14}  {sign['reason']}", soft_wrap=True)
                        said = label
                    if proposed and until_proposal:
                        approve = f"curbwise operate approve {proposed}"
                        return told({"sign": sign}, f"Stopped at {when}, on a proposal. To show it: {approve}")
                time.sleep(pace_seconds * step / INTERVAL)
    return trial_report(run, trial, since)


def broadcast(run: AirportRun, mqtt: MqttSettings, site: Site, pace_seconds: float, hours: float | None) -> Report:
    """As radar and a flight board do: whether or not anyone listens, and heedless of the sign."""
    run = replace(run, scenario=_for_site(run.scenario, site)[0], step_minutes=RADAR_SECONDS // MINUTE)
    equipment = Equipment(site.name, site.zone, site.settings.speed_unit, radar=True, board=True)
    address, minutes = f"{mqtt.host}:{mqtt.port}", 0
    try:
        with running(run, warn) as (world, trial), suppress(KeyboardInterrupt), BlockingConnection(mqtt) as broker:
            if not broker.is_accepted:
                raise InputError(f"The MQTT broker at {address} did not let this user in. `curbwise doctor` says more.")
            err.print(f"Publishing on simradar/{site.name}/# and simboard/{site.name}/#. Ctrl-C stops it.")
            flights = trial.history.flights
            while world.interval < world.intervals and not (hours and minutes * MINUTE >= hours * HOUR):
                now, outcome = world.now, trial.show(DARK)
                listed = (flights.known_from <= now) & (now <= flights.scheduled)
                shown = flights[listed & (flights.scheduled < now + BOARD_SHOWS)]
                publish(broker.client, equipment.readings(now, outcome.flow.tolist(), outcome.speed.tolist()))
                publish(broker.client, equipment.flights(named_flights(shown)))
                minutes += 1
                broker.wait_for(lambda: False, pace_seconds * RADAR_SECONDS / INTERVAL)
                if not broker.client.is_connected():
                    raise ConnectionError("it hung up")
    except OSError as error:
        raise InputError(f"The MQTT broker at {address} cannot be reached: {error.strerror or error}.") from None
    return told({"minutes": minutes}, f"Published {minutes:,} simulated minutes.")


def _for_site(scenario: Scenario, site: Site) -> tuple[Scenario, Instant]:
    """The scenario, moved to the day on which the site's readings end, and the time from which to play it."""
    theirs, ours = (f"{it.timezone} and {it.speed_unit}" for it in (site.settings, scenario))
    if theirs != ours:
        raise InputError(f"The site {site.name!r} is in {theirs}, but the scenario is in {ours}. Change one of them.")
    with site.open_journal() as journal:
        stored = step_readings.period(journal)
    end = -(-stored[1] // site.step_seconds) * site.step_seconds if stored else int(time.time())

    def moved(days: int) -> Scenario:
        day = datetime.fromtimestamp(end, site.zone).date() + timedelta(days=days)
        return scenario.model_copy(update={"first_day": max(scenario.first_day, day)})

    # With no readings to go by, the service's clock stands at the real time. And a simulated day has only 24 hours.
    scenario = moved(0) if stored and end < moved(0).start + 24 * HOUR else moved(1)
    return scenario, max(scenario.start, end)
