"""The predictive policy: light the sign when that is expected to save more time than it costs.

Each decision starts afresh. The particle filter estimates both queues and forecasts demand from the last hours. A
roadway with no risk of a queue is passed over. For any other, simulation gives its chance of a jam, and the dynamic
program in `lookahead` what lighting now gains over waiting. `appraisal.judge` then holds that against how far the
model is trusted for the roadway, and of two messages the one with the greater gain is proposed.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from zoneinfo import ZoneInfo

import numpy as np

from controller.core import reasons
from controller.core.policies import lookahead
from controller.core.policies.appraisal import HORIZON, UNLIKELY_CHANCE, Appraisal, Terms, judge
from controller.core.policies.lookahead import HorizonInputs
from controller.core.policies.projection import DRAWS, Projection, Projector
from controller.core.policies.reactive import ReactiveRule
from controller.core.policy import Band, Outlook, Proposal, Situation
from estimators.demand.forecaster import MEMORY, Forecast
from estimators.detectors.congestion import Curves
from estimators.domain.history import History
from estimators.domain.steps import Steps
from estimators.domain.vocabulary import (
    DIVERSIONS,
    EARLIEST,
    INTERVAL,
    MINUTE,
    ROADWAYS,
    Instant,
    Message,
    Roadway,
    SpeedUnit,
)
from estimators.queue.evidence import full_share
from estimators.queue.model import jam_queue, shocks
from estimators.response.posterior import Response
from estimators.site.model import Dynamics
from estimators.site.trust import WARNING_HORIZON, Stance, Trust
from estimators.support.arrays import Floats

SHORTEST_PERIOD = 5 * MINUTE
"""Of the dynamic program. At a shorter step only the queues are followed between its solutions."""
WARNING_INTERVALS = WARNING_HORIZON // INTERVAL
MOST_RATE = 0.9
"""Of drivers who obey. Some always stay, and the filter divides by their share."""
RISK_DEVIATIONS, RISK_LOAD, RISK_QUEUE_SHARE = 2.5, 0.97, 0.2
"""A roadway is at risk if demand this high would nearly fill it, or if it may have this much of a jam's queue."""
JAM_BY_SHARE = 0.85
"""The reason names the time by which this much of a jam's chance has come."""
REMOTE_CHANCE, IMMINENT_CHANCE = 0.3, 0.01
"""A risk under the first in all, and under the second within the minimum time lit, cannot make lighting now pay."""


@dataclass(frozen=True)
class PlannerSettings:
    penalty_minutes: float
    min_lit_seconds: int
    least_saving_hours: float
    step_seconds: int = INTERVAL


class Planner:
    def __init__(
        self, dynamics: Dynamics, curves: Curves, response: Response, trust: Sequence[Trust], settings: PlannerSettings
    ) -> None:
        self._dynamics, self._curves, self._step = dynamics, curves, settings.step_seconds
        self._period = max(self._step, SHORTEST_PERIOD)
        self._parts = INTERVAL // self._period
        self.lookback = MEMORY if self._step == self._period else MEMORY + INTERVAL
        self._parameters = [queue.parameters for queue in dynamics.queues]
        self._tables = [lookahead.Transitions(dynamics.parameters(r, self._period), self._period) for r in (0, 1)]
        self._jam_queues = [jam_queue(p, full_share(curve)) for p, curve in zip(self._parameters, curves, strict=True)]
        draws = response.rate_draws
        self._rates, self._rate_spread = draws.mean(axis=0).clip(0, MOST_RATE), draws.std(axis=0)
        self._projector = Projector(dynamics, curves, self._rates, self._period)
        self.terms = [
            Terms(earned, not found.is_ignored(message), settings.least_saving_hours)
            for earned, found, message in zip(trust, response.messages, DIVERSIONS, strict=True)
        ]
        self._penalty_hours = settings.penalty_minutes / 60
        self._min_lit_seconds = min(settings.min_lit_seconds, HORIZON * INTERVAL - self._period)
        self._min_lit = math.ceil(self._min_lit_seconds / self._period)

    def propose(self, situation: Situation) -> Proposal:
        now = situation.recent.end
        unknown = self._dynamics.forecaster.is_unknown(now - INTERVAL, HORIZON + 1, situation.recent.zone)
        if unknown[:2].any():
            return ReactiveRule().propose(situation)
        # Nothing is claimed of a time of day that was never recorded.
        foreseen = int(unknown.argmax()) - 1 if unknown.any() else HORIZON
        projection = self.look_ahead(situation.recent)
        verdicts = []
        for roadway, terms in zip(ROADWAYS, self.terms, strict=True):
            appraisal = self.appraise(roadway, projection, situation)
            if proposal := judge(appraisal, terms, situation):
                verdicts.append((proposal, appraisal))
        if situation.held_seconds:
            verdicts = [pair for pair in verdicts if pair[0].message in (Message.NONE, situation.wanted)]

        def urgency(verdict: tuple[Proposal, Appraisal]) -> tuple[bool, bool, float, float]:
            lit, appraisal = verdict[0].message.lit, verdict[1]
            worth = appraisal.gain_hours if lit else appraisal.saving_hours
            return lit, situation.ratios[appraisal.roadway.column] < 1, worth, appraisal.jam_chance

        proposal, focus = max(verdicts, key=urgency, default=self._all_quiet(now + foreseen * INTERVAL))
        follows_plan = self.terms[focus.roadway.column].trust.stance is Stance.PLANS
        later = [focus.roadway.relief if lit else Message.NONE for lit in focus.plan[1:foreseen] if follows_plan]
        bands = _bands(projection.estimate.forecast, foreseen)
        return replace(proposal, outlook=Outlook((proposal.message, *later), bands))

    def warm_up(self, zone: ZoneInfo, unit: SpeedUnit) -> None:
        """Decides a made-up jam, so that no real decision waits for code to be compiled or loaded."""
        flow, speed = np.array([(curve.capacity, curve.critical_speed / 2) for curve in self._curves]).T
        rows = np.ones((self.lookback // self._step, 1))
        steps = Steps(EARLIEST, self._step, rows * flow * self._step / INTERVAL, rows * speed, lit=rows * (0, 0))
        jam = History.of_steps(steps, zone, unit)
        half = (0.5, 0.5)
        situation = Situation(jam, half, full_ratios=half, wanted=Message.NONE, held_seconds=0, allowed=())
        projection = self.look_ahead(jam)
        for roadway in ROADWAYS:
            self.appraise(roadway, projection, situation)

    def look_ahead(self, recent: History) -> Projection:
        return self._projector.project(recent)

    def is_at_risk(self, r: int, projection: Projection) -> bool:
        if self.terms[r].trust.stance is Stance.REACTS:
            return False
        forecast, loss = projection.estimate.forecast, projection.losses[r]
        demand = (forecast.mean[:, r] + RISK_DEVIATIONS * forecast.deviation[:, r]) / projection.capacity(r)
        load = float((demand + loss.mean + RISK_DEVIATIONS * loss.error).max())
        return load > RISK_LOAD or bool(projection.estimate.queues[r][-1] > RISK_QUEUE_SHARE * self._jam_queues[r])

    def appraise(
        self, roadway: Roadway, projection: Projection, situation: Situation, alone: bool = False
    ) -> Appraisal:
        """With `alone`, as if the other roadway had room for all."""
        r = roadway.column
        if not self.is_at_risk(r, projection):
            return Appraisal(roadway)
        chances, queued_hours = self._jam_chances(r, projection, projection.arrivals[r])
        jam_by = 0 if situation.ratios[r] < 1 else int(np.argmax(chances >= JAM_BY_SHARE * chances[-1]))
        by = situation.recent.end + (jam_by + 1) * INTERVAL
        entries = projection.entry_burdening(roadway, by), projection.entry_burdening(roadway.other, by)
        warning_chance = float(chances[WARNING_INTERVALS - 1])
        outlook = Appraisal(roadway, float(chances[jam_by]), jam_by, warning_chance, entries=entries)
        soon = self._min_lit // self._parts
        if not self.terms[r].obeyed or (chances[-1] < REMOTE_CHANCE and chances[soon] < IMMINENT_CHANCE):
            return outlook
        held = self._min_lit_seconds
        if situation.wanted is roadway.relief:
            held = min(situation.held_seconds, held)
        if (r, alone) not in projection.solutions:
            ahead = self._horizon(roadway, projection, alone)
            projection.solutions[r, alone] = lookahead.solve(self._tables[r], ahead, self._min_lit)
        best = projection.solutions[r, alone].choose(
            projection.estimate.queues[r], held, projection.elapsed, self._step
        )
        # The program also counts a guess at what lies past the horizon, which is not claimed.
        saving = min(best.never - min(best.dark, best.lit), queued_hours)
        plan = tuple(map(any, best.plan.reshape(HORIZON, -1).tolist()))
        gain = (best.dark - best.lit) * INTERVAL / self._step
        return replace(outlook, gain_hours=gain, saving_hours=saving, plan=plan)

    def warning_chance(self, r: int, projection: Projection) -> float:
        return float(self._jam_chances(r, projection, projection.arrivals[r, :WARNING_INTERVALS])[0][-1])

    def chance_prevented(self, r: int, projection: Projection, flow: Floats, lit: Floats) -> float:
        """That the sign prevented a jam in the next intervals, which had this flow and were lit for these shares."""
        kept = 1 - lit * self._rates[projection.hours[: len(lit)], r]
        dark, shown = (
            self._jam_chances(r, projection, np.outer(each, np.ones(DRAWS)))[0][-1] for each in (flow / kept, flow)
        )
        # No jam came, which rules out the draws that jam even so. A model that has most of them do so is just wrong.
        return max(float(dark - shown), 0) / max(1 - float(shown), 0.5)

    def _jam_chances(self, r: int, projection: Projection, arrivals: Floats) -> tuple[Floats, float]:
        queues, loss = projection.queues(r), projection.losses[r].mean
        return lookahead.jam_chances(self._parameters[r], self._jam_queues[r], queues, arrivals, loss, shocks())

    def _horizon(self, roadway: Roadway, projection: Projection, alone: bool) -> HorizonInputs:
        r, other, forecast = roadway.column, roadway.other.column, projection.estimate.forecast
        demand, rate = forecast.mean[:, r].copy(), self._rates[projection.hours, r]
        lit_cost = demand * rate * self._penalty_hours
        # Where nothing can be predicted of the receiving roadway, the guards end the message once it slows.
        if not alone and self.terms[other].trust.stance is not Stance.REACTS:
            queues, arrivals, loss = projection.queues(other), projection.arrivals[other], projection.losses[other].mean
            lit_cost += lookahead.harm(self._parameters[other], queues, arrivals, loss, demand * rate, shocks())
        parts = self._parts
        mean, covariance = forecast.split(r, parts)
        ahead = projection.loss(r, self._period)
        cut_error = ahead.error * projection.capacity(r) / parts
        return HorizonInputs(
            demand=mean,
            root=np.asarray(np.linalg.cholesky(covariance + np.outer(cut_error, cut_error)), float),
            loss=ahead.mean,
            rate=rate.repeat(parts),
            rate_spread=self._rate_spread[projection.hours, r].repeat(parts),
            lit_cost=lit_cost.repeat(parts) / parts,
        )

    def _all_quiet(self, until: Instant) -> tuple[Proposal, Appraisal]:
        foreseen = all(terms.trust.stance is Stance.PLANS for terms in self.terms)
        reason = reasons.JamUnlikely(UNLIKELY_CHANCE, until) if foreseen else reasons.NoCongestion()
        return Proposal(Message.NONE, reason), Appraisal(Roadway.DEPARTURES)


@dataclass(frozen=True)
class FromFlights:
    """For a site with no history, whose planner has nothing to go on but the flights."""

    planner: Planner

    @property
    def lookback(self) -> int:
        return self.planner.lookback

    def propose(self, situation: Situation) -> Proposal:
        has_flights = len(situation.recent.flights.listed_at(situation.recent.end))
        return (self.planner if has_flights else ReactiveRule()).propose(situation)


def _bands(forecast: Forecast, intervals: int) -> tuple[Band, Band]:
    low, high = forecast.band
    departures, arrivals = (
        Band(*map(tuple, np.round([low[:, r], forecast.mean[:, r], high[:, r]])[:, :intervals].tolist()))
        for r in (0, 1)
    )
    return departures, arrivals
