"""The predictive policy: light the sign when that is expected to save more time than it costs."""

from dataclasses import replace
from functools import cache
from zoneinfo import ZoneInfo

import numpy as np

from controller.core import lookahead
from controller.core.appraisal import HORIZON, WORTHWHILE_HOURS, Appraisal, explain
from controller.core.lookahead import Prospect
from controller.core.policy import Band, Outlook, Proposal, Situation
from estimators.arrays import Floats
from estimators.congestion import Curves
from estimators.demand.forecaster import MEMORY
from estimators.history import History
from estimators.local_time import wall_seconds
from estimators.queue.belief import PARTICLES, Belief, believe
from estimators.queue.evidence import critical_share
from estimators.queue.model import jam_queue, shocks
from estimators.response.posterior import Response
from estimators.site_model import Dynamics
from estimators.vocabulary import DAY, DIVERSIONS, EARLIEST, HOUR, INTERVAL, ROADWAYS, Message, Roadway, SpeedUnit

DRAWS = 128


@cache
def _normal_draws() -> Floats:
    draws = np.random.default_rng(2).standard_normal((2 * HORIZON, DRAWS // 2))
    return np.concatenate([draws, -draws], axis=1)


class Planner:
    lookback = MEMORY

    def __init__(
        self, dynamics: Dynamics, curves: Curves, response: Response, penalty_minutes: float, min_lit_seconds: int
    ) -> None:
        self._dynamics, self._curves = dynamics, curves
        self._physics = [queue.physics for queue in dynamics.queues]
        self._capacity = np.array([physics.capacity for physics in self._physics])
        self._loss_lasts = np.array([1 - physics.loss_ends for physics in self._physics])
        self._tables = [lookahead.tabulate(physics) for physics in self._physics]
        self._jam_queues = [jam_queue(p, critical_share(curve)) for p, curve in zip(self._physics, curves, strict=True)]
        draws = response.rate_draws
        self._rates, self._rate_spread = draws.mean(axis=0).clip(0, 0.9), draws.std(axis=0)
        self._obeyed = [not found.is_ignored(m) for found, m in zip(response.messages, DIVERSIONS, strict=True)]
        self._penalty_hours, self._min_lit = penalty_minutes / 60, min(-(-min_lit_seconds // INTERVAL), HORIZON - 1)

    def propose(self, situation: Situation) -> Proposal:
        belief = believe(self._dynamics, self._curves, self._rates, situation.recent, HORIZON)
        appraisals = self._appraise(belief, situation)
        options = [a for a in appraisals if a.roadway.relief in situation.allowed and a.gain_hours > WORTHWHILE_HOURS]
        chosen = max(options, key=lambda a: a.gain_hours, default=None)
        if situation.held_intervals and chosen and chosen.roadway.relief is not situation.wanted:
            chosen = None
        focus = chosen or max(
            appraisals, key=lambda a: (situation.ratios[a.roadway.column] < 1, a.saving_hours, a.jam_chance)
        )
        message = chosen.roadway.relief if chosen else Message.NONE
        plan = (message, *(focus.roadway.relief if lit else Message.NONE for lit in focus.plan[1:]))
        low, high = belief.forecast.band
        departures, arrivals = (
            Band(*map(tuple, np.round([low[:, r], belief.forecast.mean[:, r], high[:, r]]).tolist())) for r in (0, 1)
        )
        return Proposal(
            message,
            explain(focus, chosen is not None, self._obeyed[focus.roadway.column], situation),
            Outlook(plan, (departures, arrivals)),
        )

    def warm_up(self, zone: ZoneInfo, unit: SpeedUnit) -> None:
        """Decides a made-up jam, so that no real decision waits for code to be compiled or loaded."""
        flow, speed = np.array([(curve.capacity, curve.critical_speed / 2) for curve in self._curves]).T
        rows = np.ones((MEMORY // INTERVAL, 1))
        jam = History(EARLIEST, zone, unit, rows * flow, rows * speed, rows * (0, 0))
        self.propose(Situation(jam, (0.5, 0.5), Message.NONE, 0, ()))

    def _appraise(self, belief: Belief, situation: Situation) -> list[Appraisal]:
        forecast = belief.forecast
        lost = self._capacity * belief.lost * self._loss_lasts ** np.arange(1, HORIZON + 1)[:, None]
        load = (forecast.mean + 2.5 * forecast.deviation + lost).max(axis=0) / self._capacity
        at_risk = [load[r] > 0.97 or belief.queues[r][-1] > 0.2 * self._jam_queues[r] for r in (0, 1)]
        if not any(at_risk):
            return [Appraisal(roadway) for roadway in ROADWAYS]
        strays = (np.linalg.cholesky(forecast.covariance) @ _normal_draws()).reshape(HORIZON, 2, DRAWS)
        arrivals = np.ascontiguousarray(((forecast.mean + lost)[..., None] + strays).swapaxes(0, 1))
        return [
            self._appraise_relief(roadway, belief, lost[:, r].copy(), arrivals, situation)
            if at_risk[r]
            else Appraisal(roadway)
            for r, roadway in enumerate(ROADWAYS)
        ]

    def _appraise_relief(
        self, roadway: Roadway, belief: Belief, lost: Floats, arrivals: Floats, situation: Situation
    ) -> Appraisal:
        r, other, recent = roadway.column, roadway.other.column, situation.recent
        queues = [queue[:: PARTICLES // DRAWS].copy() for queue in belief.queues]
        chances = lookahead.jam_chances(self._physics[r], self._jam_queues[r], queues[r], arrivals[r], shocks())
        jam_by = 0 if situation.ratios[r] < 1 else int(np.argmax(chances >= 0.85 * chances[-1]))
        outlook = Appraisal(roadway, float(chances[jam_by]), jam_by)
        # A small risk that is still far off cannot make lighting now pay, so it needs no search.
        if not self._obeyed[r] or (chances[-1] < 0.3 and chances[self._min_lit] < 0.01):
            return outlook
        hours = wall_seconds(recent.end + np.arange(HORIZON) * INTERVAL, recent.zone) % DAY // HOUR
        demand, rate = belief.forecast.mean[:, r].copy(), self._rates[hours, r]
        harm = lookahead.harm(self._physics[other], queues[other], arrivals[other], demand * rate, shocks())
        root = np.asarray(np.linalg.cholesky(belief.forecast.covariance[r::2, r::2]), float)
        ahead = Prospect(
            demand, root, lost, rate, self._rate_spread[hours, r], demand * rate * self._penalty_hours + harm
        )
        held = (
            min(max(situation.held_intervals, 1), self._min_lit)
            if situation.wanted is roadway.relief
            else self._min_lit
        )
        best = lookahead.solve(self._physics[r], self._tables[r], ahead, belief.queues[r], self._min_lit, held)
        saving = best.never - min(best.dark, best.lit)
        return replace(outlook, gain_hours=best.dark - best.lit, saving_hours=saving, plan=tuple(best.plan.tolist()))
