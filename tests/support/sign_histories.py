"""Histories in which the drivers' true response is known: simulated airports, and real traffic with one planted."""

import math
from dataclasses import replace
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from scipy import signal, stats

from controller.storage.journal import readings, signs
from estimators.detectors.congestion import critical_ratios
from estimators.detectors.faults import sound_history
from estimators.detectors.fit_curves import fit_curves
from estimators.domain.flights import NO_FLIGHTS
from estimators.domain.history import History
from estimators.domain.vocabulary import DAY, INTERVAL, ROADWAYS, Message, SpeedUnit
from estimators.response.fit import fit_response
from simulators.airport.own_engine import Airport
from simulators.scenario.description import Scenario
from simulators.trial.record import Showing, Trial
from simulators.trial.rules import LateOperator


def store(home, trial, with_signs=True):
    history = trial.history
    rows = [
        readings.Reading(int(time), roadway, flow, None if math.isnan(speed) else speed)
        for r, roadway in enumerate(ROADWAYS)
        for time, flow, speed in zip(history.times, history.flow[:, r], history.speed[:, r], strict=True)
    ]
    with home.configure(timezone="America/Chicago").site().open_journal() as journal, journal.transaction():
        readings.store(journal, rows, "test", history.end)
        signs.store_log(journal, trial.signs if with_signs else [], "test", history.end)


def fitted(history):
    return fit_response(history, fit_curves(sound_history(history)))


def with_response(scenario, departures, arrivals):
    return scenario.model_copy(
        update={
            "departures": scenario.departures.model_copy(update={"response": departures}),
            "arrivals": scenario.arrivals.model_copy(update={"response": arrivals}),
        }
    )


def varied_airport(seed):
    """Of another size, timetable, ramp, crowding and response. In one of four, nobody obeys."""
    rng, usual = np.random.default_rng([seed, 9]), Scenario()
    size, obedience = rng.uniform(0.6, 1.8), rng.uniform(0.4, 2.2) * (rng.random() > 0.25)
    levels = {
        name: level.model_copy(
            update={
                "banks": tuple(
                    b.model_copy(update={"hour": b.hour + rng.uniform(-1.2, 1.2), "flights": round(b.flights * size)})
                    for b in level.banks
                ),
                "spaces": round(level.spaces * size * rng.uniform(0.88, 1.02)),
                "ramp_vehicles": int(rng.integers(30, 130)),
                "free_speed": rng.uniform(18, 35),
                "response": level.response * obedience,
            }
        )
        for name, level in zip(("departures", "arrivals"), usual.levels, strict=True)
    }
    noise = {"day_variation": rng.uniform(0.02, 0.08), "hour_variation": rng.uniform(0.03, 0.09)}
    return usual.model_copy(update=levels | noise | {"timetable_seed": seed})


def overlapping_airport(seed):
    """A varied airport with a midday jam on Departures, while Arrivals is busy too. Those hours measure worst."""
    scenario, rng = varied_airport(seed), np.random.default_rng([seed, 10])
    morning, noon, evening = scenario.departures.banks
    noon = noon.model_copy(update={"spread_hours": rng.uniform(1.0, 1.3)})
    morning = morning.model_copy(update={"spread_hours": rng.uniform(0.9, 1.2)})
    departures = scenario.departures.model_copy(update={"banks": (morning, noon, evening)})
    return scenario.model_copy(update={"departures": departures})


def heeding_by_hour(seed):
    """For `simulate`: the best hour has two to three times the response of the worst."""
    knots = np.random.default_rng([seed, 11]).permutation(np.linspace(0.4, 1, 6))
    return lambda days: np.interp(days % 1, np.arange(6) / 6, knots, period=1)


def late_operator(airport, seed):
    return LateOperator(tuple(0.6 * level.free_speed for level in airport.scenario.levels), seed)


def early_controller(airport, seed):
    """Lights the sign before a jam, by the flights and recent flow, with no chance in it."""
    scenario, history = airport.scenario, airport.blank_history()
    flights, levels = history.flights.as_known_at(), scenario.levels
    capacity = np.array([level.spaces * INTERVAL / level.dwell_seconds for level in levels])
    planned = np.zeros((len(history) + 3, 2))
    for r, level in enumerate(levels):
        these, offsets = flights[flights.arriving == r], np.arange(-32, 33)
        seats = np.bincount((these.expected - history.start) // INTERVAL, these.seats, len(planned))
        minutes = 15 * offsets * (1 if r else -1)
        profile = stats.lognorm.pdf(minutes, level.offset_spread, scale=level.offset_minutes)
        passengers = signal.convolve(seats, profile / profile.sum(), "same")[: len(planned)] * scenario.load_factor
        planned[:, r] = passengers * level.vehicles_per_passenger + level.other_vehicles_per_hour / 4

    def policy(so_far):
        now, first = len(so_far), max(len(so_far) - 6, 0)
        busier = (np.nansum(so_far.flow[first:], axis=0) + 200) / (planned[first:now].sum(axis=0) + 200)
        load = planned[now : now + 3].max(axis=0) * (busier + busier.mean()) / 2 / capacity
        if now:
            load += so_far.speed[-1] < [0.6 * level.free_speed for level in levels]
        if load.max() > 0.88 and load.min() < 0.85:
            return Showing(ROADWAYS[load.argmax()].relief)
        return Showing(Message.NONE)

    return policy


def simulate(scenario, days, seed, policy=late_operator, flights=True, heeding=None):
    """The trial, its history, and the vehicles that each message truly diverted per 15 minutes lit.

    `heeding` takes days since the start, and gives the share of the scenario's response that is then left.
    """
    trial = Trial(airport := Airport(scenario, days, seed))
    if heeding:
        drivers = airport.drivers
        drivers.obeys[np.random.default_rng(seed).random(len(drivers.obeys)) >= heeding(drivers.seconds / DAY)] = False
    trial.run(policy(airport, seed), airport.intervals)
    history = trial.history if flights else replace(trial.history, flights=NO_FLIGHTS)
    diverted = sum(outcome.diverted for outcome in trial.outcomes)
    return trial, history, diverted / np.maximum(history.lit.sum(axis=0), 1e-9)


def interstate(data, shift_hours):
    """Two real I-10 detectors, the second moved later so that their peaks differ."""
    zone, table = ZoneInfo("America/Phoenix"), pd.read_csv(data / "i10" / "readings.csv", parse_dates=["time"])
    table = table.pivot(index="time", columns="roadway").asfreq("15min")
    flow, speed = (table[name][list(ROADWAYS)].to_numpy(float, copy=True) for name in ("flow", "speed"))
    for values in (flow, speed):
        values[:, 1] = np.roll(values[:, 1], 4 * shift_hours)
    start = int(table.index[0].tz_localize(zone).timestamp())
    return History(start, zone, SpeedUnit.MPH, flow, speed, np.zeros_like(flow))


def plant(history, rates, seed):
    """Adds a late operator's sign log, and moves these shares of flow. Also gives the true vehicles."""
    curves = fit_curves(sound_history(history))
    operator = LateOperator((1, 1), seed)
    ratios, lit = replace(history, speed=critical_ratios(history, curves)), np.zeros_like(history.flow)
    for row, time in enumerate(history.times.tolist()):
        message, (on, off) = operator(ratios.between(time - INTERVAL, time))
        if message.lit:
            lit[row, message.sending.column] = (off - on) / 15
    moved = np.random.default_rng(seed).binomial(np.nan_to_num(history.flow).astype(int), lit * rates)
    planted = replace(history, flow=history.flow - moved + moved[:, ::-1], lit=lit)
    return planted, moved.sum(axis=0) / (lit * np.isfinite(history.flow)).sum(axis=0)
