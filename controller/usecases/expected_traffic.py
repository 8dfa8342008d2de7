"""The messages, jams and delay that a forecast of demand would bring.

The messages are what the controller and the scheduled overrides show if demand comes just as forecast. Delay grows
faster than demand, so jams and delay are averaged over draws of demand, each under those same messages.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from controller.core.orders import Mode, Override
from controller.storage.site import Site
from controller.usecases.autopilot import Autopilot
from controller.usecases.models import site_dynamics, site_response, site_rules
from estimators.demand.announced import closed_shares
from estimators.demand.forecaster import Z_90, Forecast
from estimators.domain.history import History, SignPeriod, lit_shares
from estimators.domain.sign_periods import joined, overlay
from estimators.domain.vocabulary import DIVERSIONS, INTERVAL, MINUTE, ROADWAYS, Instant, Roadway
from estimators.site.model import SiteModel
from estimators.support.arrays import Floats, runs
from simulators.replay.delay import DelayCount
from simulators.replay.reconstruction import Reconstruction

DRAWS = 64
LIKELY = 0.5
JITTER = 1e-6
"""A roadway that nobody wants has no variance, and its covariance no Cholesky factor."""
READING_NOISE = 1e-3
"""A share of a detector's usual error. With none, readings would repeat, and the guards would call it stuck."""


@dataclass(frozen=True)
class Jam:
    """An unbroken run of intervals in each of which congestion is more likely than not."""

    start: Instant
    end: Instant
    roadway: Roadway
    chance: float
    """At its height."""


@dataclass(frozen=True)
class ExpectedTraffic:
    """Arrays are by interval and roadway."""

    start: Instant
    messages: list[SignPeriod]
    jam_chance: Floats
    """NaN on a roadway whose capacity is not known."""
    lost_hours: Floats
    """Queueing where capacity is known, and each diverted party's change of level."""

    @property
    def jams(self) -> list[Jam]:
        jams = [
            Jam(self.start + on * INTERVAL, self.start + off * INTERVAL, roadway, float(chance[on:off].max()))
            for roadway, chance in zip(ROADWAYS, self.jam_chance.T, strict=True)
            for on, off in runs(chance >= LIKELY)
        ]
        return sorted(jams, key=lambda jam: jam.start)


def expected_traffic(
    site: Site,
    model: SiteModel | None,
    period: History,
    lead_in: Floats,
    demand: Forecast,
    mode: Mode,
    overrides: Sequence[Override],
) -> ExpectedTraffic:
    """`period` begins with the intervals of `lead_in`, the demand that has built any queue that there is already.

    The overrides are in order, and do not overlap. Every proposal is taken to be approved. In shadow mode the
    messages are what would be recorded, and nobody is moved by them.
    """
    drives = mode is not Mode.SHADOW
    held = overrides if drives else ()
    # The forecast has no finer detail for a shorter step to act on.
    site = replace(site, settings=site.settings.model_copy(update={"step_minutes": INTERVAL // MINUTE}))
    rules, dynamics = site_rules(site, model), site_dynamics(site, model)
    assert dynamics
    assert rules.curves
    rates, past = site_response(site, model).rate_draws.mean(axis=0) * drives, len(lead_in)
    world = Reconstruction.as_forecast(period, rules.curves, dynamics, np.vstack([lead_in, demand.mean]))
    world = replace(world, noise=READING_NOISE * np.random.default_rng(0).standard_normal(world.noise.shape))
    automatic = world.under_policy(Autopilot(rules, _whole_intervals(held)), rates).history
    shown = overlay(_lit_periods(automatic), [SignPeriod(o.start, o.until, o.message) for o in held])

    lit, known = lit_shares(shown, period.start, len(period)), np.array(dynamics.capacity_known)
    lit = lit * (1 - closed_shares(period.events, period.start, len(period))[:, ::-1])  # nobody can follow it there
    count = DelayCount.of(period, rules.curves, dynamics, known, site.settings.diversion_penalty_minutes)
    congested, lost_hours = np.zeros((2, len(period), 2))
    for seed, drawn in enumerate(_draws(demand)):
        run = replace(world, demand=np.vstack([lead_in, drawn])).with_fresh_shocks(seed).under_plan(lit, rates)
        congested += run.congested
        lost_hours += count.waiting_hours(run, np.zeros(2)) * known + count.diversion_hours(run)
    start = period.start + past * INTERVAL
    messages = joined((each for each in shown if each.message.lit), start, period.end)
    return ExpectedTraffic(
        start, messages, np.where(known, congested[past:] / DRAWS, np.nan), lost_hours[past:] / DRAWS
    )


def _whole_intervals(overrides: Sequence[Override]) -> tuple[Override, ...]:
    """Automation is asked once an interval, and must be heard on any that an override covers only in part."""
    return tuple(
        replace(o, start=-(-o.start // INTERVAL) * INTERVAL, until=o.until // INTERVAL * INTERVAL) for o in overrides
    )


def _lit_periods(history: History) -> list[SignPeriod]:
    return sorted(
        SignPeriod(history.start + on * INTERVAL, history.start + off * INTERVAL, message)
        for message, column in zip(DIVERSIONS, history.lit.T, strict=True)
        for on, off in runs(column > 0)
    )


def _draws(demand: Forecast) -> Floats:
    """The same random numbers every time, so that two forecasts differ only by what was changed."""
    normal = np.random.default_rng(0).standard_normal((DRAWS // 2, demand.mean.size))
    root = np.linalg.cholesky(demand.covariance + JITTER * np.eye(demand.mean.size))
    errors = (normal @ root.T).reshape(-1, *demand.mean.shape) * demand.band_width / Z_90
    return np.asarray(np.maximum(demand.mean + np.concatenate([errors, -errors]), 0))
