"""Runs one site: stores what arrives, takes the core's step, and publishes what it committed."""

import logging
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from controller.core import guards
from controller.core.alarms import Alarm
from controller.core.orders import Orders
from controller.core.state import Decision, Inputs, Rules, Source, State
from controller.core.step import step
from controller.service import flight_feed, revisions
from controller.service.alarms import Alarms
from controller.service.clocks import Clock, note_clock
from controller.service.intake import Delivery, Effect, Intake
from controller.service.modes import resume_orders
from controller.service.site_calendar import SiteCalendar
from controller.service.site_flights import SiteFlights
from controller.service.turns import taking_turns
from controller.storage.journal import actions, decisions, history, saved_state, signs
from controller.storage.journal import alarms as alarm_log
from controller.storage.journal.database import Journal
from controller.storage.site import Site
from controller.usecases.models import site_rules
from estimators.domain.history import History
from estimators.domain.vocabulary import LATEST, Instant, Message
from estimators.site.model import SiteModel

log = logging.getLogger(__name__)

Listener = Callable[[Site, Decision], None]
"""Hears each decision once it is committed. It is called with the site locked, so it must not wait."""


NO_TIMEOUT = -1


def sign_origin(name: str) -> str:
    """How the sign log names a sign that confirms what it shows."""
    return f"sign {name}"


class SiteRunner:
    """Safe to call from any thread. Its public attributes may be read freely."""

    def __init__(self, site: Site, clock: Clock, listeners: Sequence[Listener], alarms: Alarms) -> None:
        self.site, self.clock = site, clock
        self._listeners = listeners
        self._lock = threading.RLock()
        self._journal = site.open_journal()
        self._flights = SiteFlights(self._journal)
        self._stopping = False
        self._unpublished: list[Decision] = []
        self._queued_writes: deque[Callable[[], object]] = deque()
        """From threads that must not wait for the journal. The next commit makes them."""
        self.fitted_model: SiteModel | None = None
        self.model: SiteModel | None = None
        """The fitted one, with its record kept up to date."""
        self.rules: Rules = site_rules(site, None)
        self.recent: History | None = None
        """What the last interval was decided on."""
        self.calendar = SiteCalendar()
        self.failure = ""
        """Why the last interval could not be decided, or nothing."""
        self.counts: Counter[str] = Counter()
        """What has been committed since the start: `readings`, `set_aside` and `decisions`."""
        try:
            self.intake = Intake(self._journal, clock, site.settings)
            self.now: Instant = clock.now(self._journal)
            self.state: State = saved_state.load_state(self._journal)
            with self._journal.transaction():
                note_clock(self._journal, clock)
                self.orders: Orders = resume_orders(self._journal, site.settings.mode, self.now)
                confirming = [sign_origin(name) for name, sign in site.settings.signs.items() if sign.host]
                signs.retire_sources(self._journal, confirming, self.now)
                self.intake.detector_clocks.withdraw_future(self.now)
                self.intake.feeds.take_up_step(self.now)
            self._alarm_changes = alarms.resume(site.name, alarm_log.active(self._journal))
        except BaseException:
            self._journal.close()
            raise

    @property
    def in_force(self) -> Decision | None:
        """The last decision, unless it has expired."""
        decision = self.state.decision
        return decision if decision and self.seconds_until(decision.expires) > 0 else None

    def seconds_until(self, time: Instant) -> float:
        return time - self.clock.exactly(self.now)

    def use_model(self, model: SiteModel | None) -> None:
        rules = site_rules(self.site, model)
        with self._lock:
            self.fitted_model, self.model, self.rules = model, model, rules

    def use_score(self, fitted: SiteModel, scored: SiteModel) -> None:
        """Takes up `fitted` with its live score, unless a new fit has replaced it meanwhile."""
        rules = site_rules(self.site, scored)
        with self._lock:
            if self.fitted_model is fitted:
                self.model, self.rules = scored, rules

    def receive(self, deliveries: Sequence[Delivery]) -> None:
        """When this returns, the deliveries are on disk and may be acknowledged."""
        counts: Counter[str] = Counter()
        with self._committing():
            for delivery in deliveries:
                if delivery.topic.startswith(flight_feed.TOPIC):
                    self._flights.forget()
                self._act_on(self.intake.store(delivery), counts)
                self._combine_feeds(counts)
            if not deliveries:
                self._combine_feeds(counts)
        self.counts.update(counts)

    def _combine_feeds(self, counts: Counter[str]) -> None:
        if self.site.settings.feeds:
            for effect in self.intake.combine_feeds(self.clock.now(self._journal)):
                self._act_on(effect, counts)

    def _act_on(self, effect: Effect, counts: Counter[str]) -> None:
        counts["set_aside"] += effect.set_aside
        if (advice := self.state.advice) and advice.time - self.site.step_seconds in effect.withdrawn:
            self._step(max(self.clock.now(self._journal), self.now), advice.time)
        if effect.reading:
            counts["readings"] += 1
            start, delay = effect.reading.time, self.intake.detector_clocks.delay
            closed = self.clock.closed_by_reading(self._journal, start, self.state.advice, delay)
            for end, now in closed:
                self._step(now, end)
            if not closed:
                self._decide_again_if_revised()

    def confirm(self, origin: str, message: Message, seconds: float) -> None:
        """Records that a sign shows this message now, for `seconds` at most. It never waits."""
        now = self.clock.exactly(self.now)
        until = round(now + seconds) if message.lit else LATEST
        self._queued_writes.append(lambda: signs.confirm(self._journal, int(now), message, origin, until))

    def record(self, event: actions.Action) -> None:
        """Adds an event that no person caused to the audit log. It never waits."""
        self._queued_writes.append(lambda: actions.store(self._journal, event, self.now))

    def tick(self) -> None:
        """Lets time pass: an overdue interval, an expiry, a renewal, or an override's start or end.

        It also finds a reading that another process has corrected, and an entry that another has put in the calendar.
        """
        with self._lock:
            if self.intake.feeds.is_due(self.now):
                self.receive(())
            self.now = self.clock.now(self._journal)
            delay = self.intake.detector_clocks.delay
            closed = self.clock.closed_by_tick(self.state.advice, delay, self.site.step_seconds)
            closed = closed or self._revised(self.now)
            due = closed or self._would_change()
            if due or self._has_unstored():
                with self._committing():
                    if due:
                        self._step(self.now, closed)

    def change_orders(self, change: Callable[[Orders, Instant], tuple[Orders, actions.Action]]) -> None:
        """`change` gets the present orders and time, and may raise to refuse. It takes effect at once."""
        with self._committing():
            now = self.clock.now(self._journal)
            orders, action = change(self.orders, now)
            # A proposal is stored anew with the new mode, which says whether it waits for anyone.
            if orders.mode is not self.orders.mode and self.state.decision and self.state.decision.proposed:
                self.state = replace(self.state, decision=None)
            back_in_service = self.orders.out_of_service - orders.out_of_service
            self.orders = replace(orders, overrides=tuple(o for o in orders.overrides if o.until > now))
            saved_state.save_orders(self._journal, self.orders)
            actions.store(self._journal, action, now)
            self._step(
                now, revisions.open_interval(self.state, now, self.site.step_seconds) if back_in_service else None
            )

    @contextmanager
    def changing_calendar(self) -> Iterator[tuple[Journal, Instant]]:
        """Gives the journal and the time. What is changed takes effect at once, unless the block raises."""
        with self._committing():
            self.now = self.clock.now(self._journal)
            yield self._journal, self.now
            if self._would_change():
                self._step(self.now)

    def republish(self) -> None:
        """Publishes the decision in force again, for a broker or a sign that may have lost it."""
        with self._lock:
            self.now = self.clock.now(self._journal)
            # One that the next tick will replace, as after a change of mode, must not get out first.
            if (decision := self.in_force) and not self._would_change():
                self._publish(decision)

    @contextmanager
    def borrow_journal(self, wait_seconds: float = NO_TIMEOUT) -> Iterator[Journal]:
        """For a brief use, since the site waits meanwhile. Raises TimeoutError if the site stays busy too long."""
        if not self._lock.acquire(timeout=wait_seconds):
            raise TimeoutError
        try:
            yield self._journal
        finally:
            self._lock.release()

    def stop(self) -> None:
        """Darkens the sign, even if the journal cannot take it. A restart resumes what was wanted."""
        self._stopping = True
        last = self.state.decision
        if last and (last.message.lit or last.proposed):
            try:
                with self.borrow_journal(wait_seconds=2) as journal:
                    journal.wait_at_most(seconds=1)
                    with self._committing():
                        self._step(self.clock.now(journal))
            finally:
                now = int(self.clock.exactly(self.now))
                if self.state.decision is last and (dark := step(self.state, self._inputs(), now, self.rules)[1]):
                    self._publish(dark)

    def close(self) -> None:
        with self.borrow_journal(wait_seconds=2) as journal, journal:
            if self._has_unstored():
                with self._committing():
                    pass

    def _has_unstored(self) -> bool:
        return bool(self._queued_writes or self._alarm_changes)

    def _on_site_clock(self, alarm: Alarm) -> Alarm:
        """Alarms are raised by the wall clock, but a journal keeps one time throughout."""
        if self.clock.is_real:
            return alarm
        now = self.now
        return replace(alarm, start=now, end=alarm.end and now, acknowledged_at=alarm.acknowledged_at and now)

    def _would_change(self) -> bool:
        if self._stopping or self.state.decision is None or self.clock.is_between_readings(self._journal):
            return False
        calendar = self.calendar.refreshed(self._journal, self.now)
        if calendar.has_news(self.calendar, self.now):
            return True
        self.calendar = calendar
        return step(self.state, self._inputs(), self.now, self.rules)[1] is not None

    def _inputs(self, recent: History | None = None, for_calendar: bool = False) -> Inputs:
        delay = self.intake.detector_clocks.delay
        return Inputs(self.orders, recent, self._stopping, delay, self.calendar.events, for_calendar)

    def _revised(self, now: Instant) -> Instant | None:
        if self._stopping or self.clock.is_between_readings(self._journal):
            return None
        return revisions.revised_interval(self._journal, self.state, now)

    def _decide_again_if_revised(self) -> None:
        now = self.clock.now(self._journal)
        if end := self._revised(now):
            self._step(now, end)

    def _step(self, now: Instant, end: Instant | None = None) -> None:
        self.now, calendar = now, self.calendar.refreshed(self._journal, now)
        for_calendar = end is None and not self._stopping and calendar.has_news(self.calendar, now)
        self.calendar = replace(calendar, decided_at=now)
        if for_calendar:
            end = revisions.open_interval(self.state, now, self.site.step_seconds)
        if end is None:
            self.state, decision = step(self.state, self._inputs(), now, self.rules)
        else:
            with taking_turns():
                flights = self._flights.around(end - self.rules.lookback, end)
                self.recent = history.recent(self._journal, self.rules.lookback, end, flights)
                halved = self.intake.may_be_one_lane(end, self.rules.curves)
                inputs = replace(self._inputs(self.recent, for_calendar), may_be_one_lane=halved)
                self.state, decision = self._decide_interval(inputs, now)
            revisions.note_decided(self._journal, end)
        if decision:
            decisions.store(self._journal, decision, now, self.orders.mode)
            # A message that rested on one lane must not flash up. A simulator gets every decision, however batched.
            if self.clock.is_real and decision.source is Source.FAILSAFE:
                self._unpublished = [d for d in self._unpublished if not (d.message.lit and d.time == decision.time)]
            self._unpublished.append(decision)

    def _decide_interval(self, inputs: Inputs, now: Instant) -> tuple[State, Decision | None]:
        """If the policy raises, automation goes dark for this interval. Readings and overrides are unaffected."""
        try:
            result, self.failure = step(self.state, inputs, now, self.rules), ""
        except Exception as error:
            if self.failure != repr(error):
                log.exception("The decision failed", extra={"site": self.site.name})
            self.failure = repr(error)
            return step(self.state, inputs, now, replace(self.rules, policy=guards.NO_POLICY))
        return result

    @contextmanager
    def _committing(self) -> Iterator[None]:
        """Nothing is published, or kept in memory, that the journal did not take."""
        with self._lock:
            before, self._unpublished = (self.state, self.orders, self.calendar), []
            self._flights.forget()
            writes, alarm_changes = self._queued_writes.copy(), self._alarm_changes.copy()
            try:
                with self._journal.transaction():
                    for write in writes:
                        write()
                    for alarm in alarm_changes:
                        alarm_log.store(self._journal, self._on_site_clock(alarm))
                    yield
                    if self.state is not before[0]:
                        saved_state.save_state(self._journal, self.state)
            except BaseException:
                self.state, self.orders, self.calendar = before
                raise
            # Other threads may have queued more meanwhile.
            for _ in writes:
                self._queued_writes.popleft()
            for _ in alarm_changes:
                self._alarm_changes.popleft()
            self.counts["decisions"] += len(self._unpublished)
            for decision in self._unpublished:
                self._publish(decision)

    def _publish(self, decision: Decision) -> None:
        for listener in self._listeners:
            try:
                listener(self.site, decision)
            except Exception:  # the decision is committed, and the other listeners must still hear it
                log.exception("A decision was not passed on", extra={"site": self.site.name})
