"""A site at one moment, as the live page and the API both tell it. Taking one never takes the site's lock."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from controller.console.agenda import Agenda, present_agenda
from controller.core import precedence
from controller.core.alarms import Alarm
from controller.core.guards import steps_of_silence
from controller.core.orders import Orders
from controller.core.policy import Outlook
from controller.core.precedence import fresh_advice
from controller.core.state import Advice, Decision, Inputs, State
from controller.service.feeds.status import FeedStatus, feed_statuses
from controller.service.flight_watch import FlightStatus, flight_status
from controller.service.runner import SiteRunner
from controller.service.sign_status import SignStatus
from controller.service.view import ServiceView
from controller.storage.journal import actions, history, shown_topic, signs
from controller.storage.site import Site
from estimators.detectors.congestion import Curves
from estimators.domain.closures import closure_at
from estimators.domain.history import History, SignPeriod
from estimators.domain.vocabulary import HOUR, INTERVAL, MINUTE, ROADWAYS, Instant, Message, Roadway
from estimators.site.model import SiteModel

RECENT = 6 * HOUR
LATEST_ACTIONS = 4


class Latest(NamedTuple):
    """A roadway's last 15 minutes of flow, and its speed by their end. NaN is a missing value."""

    end: Instant
    flow: float
    speed: float


@dataclass(frozen=True)
class Snapshot:
    site: Site
    now: Instant
    decision: Decision
    advice: Advice | None
    """None once it is too old to act on."""
    orders: Orders
    model: SiteModel | None
    curves: Curves | None
    recent: History
    shown: list[SignPeriod]
    feeds: list[FeedStatus]
    flights: FlightStatus
    signs: list[SignStatus]
    confirmation: shown_topic.Shown | None
    alarms: list[Alarm]
    actions: list[tuple[Instant, actions.Action]]
    agenda: Agenda

    @property
    def outlook(self) -> Outlook | None:
        return self.advice.outlook if self.advice else None

    @cached_property
    def plan(self) -> list[SignPeriod]:
        """Automation's plan, in unbroken runs of one message."""
        if not (self.advice and self.outlook):
            return []
        periods, start = [], self.advice.time
        # The guards may have overruled the policy's first step.
        for message, run in groupby((self.advice.message, *self.outlook.plan[1:])):
            periods.append(SignPeriod(start, start := start + len(list(run)) * INTERVAL, message))
        return periods

    def is_closed(self, roadway: Roadway) -> bool:
        return closure_at(self.recent.events.known_at(self.now), roadway, self.now) is not None

    def is_for_closure(self, message: Message) -> bool:
        return message.lit and self.is_closed(message.sending)

    def latest(self, roadway: Roadway) -> Latest | None:
        steps, r = self.recent.steps, roadway.column
        for row in np.flatnonzero(np.isfinite(steps.flow[:, r]))[-1:].tolist():
            end = steps.start + (row + 1) * steps.seconds
            last = steps.between(end - INTERVAL, end)
            return Latest(end, float(np.nanmean(last.flow[:, r])) * steps.per_interval, last.present_speed(r))
        return None

    @cached_property
    def stale(self) -> list[Roadway]:
        """The roadways whose next reading is overdue."""
        delay = self.advice.delay if self.advice else 0
        step = self.site.step_seconds
        due = self.now - steps_of_silence(step) * step - delay - self.site.settings.grace_minutes * MINUTE
        return [roadway for roadway in ROADWAYS if not (last := self.latest(roadway)) or last.end < due]


def decision_in_force(state: State, orders: Orders, now: Instant) -> Decision:
    """What was last published. Before the first decision, or once the last has expired, the sign is dark."""
    if state.decision and now < state.decision.expires:
        return state.decision
    return precedence.decide(State(), Inputs(Orders(orders.mode)), now)


def take(service: ServiceView, runner: SiteRunner) -> Snapshot:
    site, state, orders = runner.site, runner.state, runner.orders
    with site.open_journal() as journal:
        # Not `runner.now`, which would stand still, and so look fresh, if the site's thread were stuck.
        now = runner.clock.now(journal)
        advice = fresh_advice(state, now)
        step = site.step_seconds
        end = max(now, advice.time if advice else 0) // step * step
        return Snapshot(
            site=site,
            now=now,
            decision=decision_in_force(state, orders, now),
            advice=advice,
            orders=orders,
            model=runner.model,
            curves=runner.rules.curves,
            recent=history.recent(journal, RECENT, end),
            shown=signs.shown(journal, end - RECENT, now),
            feeds=feed_statuses(journal, site.settings, now),
            flights=flight_status(journal, site.settings.flights, now),
            signs=service.signs.statuses(site.name),
            confirmation=shown_topic.last_report(journal),
            alarms=service.alarms.active(site.name),
            actions=actions.latest(journal, LATEST_ACTIONS),
            agenda=present_agenda(journal, now),
        )
