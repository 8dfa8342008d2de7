"""Runs one site: stores what arrives, takes the core's step, and publishes what it committed."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from controller.core.orders import Orders
from controller.core.state import Decision, Inputs, Rules, State
from controller.core.step import step
from controller.journal import actions, decisions, history, standing
from controller.service.clocks import Clock
from controller.service.intake import Delivery, store_delivery
from controller.site import Site
from estimators.site_model import SiteModel
from estimators.vocabulary import Instant

Listener = Callable[[Site, Decision], None]
"""Hears each decision once it is committed. It is called with the site locked, so it must not wait."""


class SiteRunner:
    """Safe to call from any thread. `state`, `orders`, `model`, `rules` and `now` may be read freely."""

    def __init__(self, site: Site, clock: Clock, listeners: Sequence[Listener]) -> None:
        self.site, self.clock = site, clock
        self._listeners = listeners
        self._lock = threading.RLock()
        self._journal = site.open_journal()
        self._stopping = False
        self._unpublished: list[Decision] = []
        self.model: SiteModel | None = None
        self.rules: Rules = site.rules(None)
        self.state: State = standing.load_state(self._journal)
        with self._journal.transaction():
            self.orders: Orders = standing.load_orders(self._journal, site.settings.mode)
        self.now: Instant = clock.now(self._journal)

    def use_model(self, model: SiteModel | None) -> None:
        rules = self.site.rules(model)
        with self._lock:
            self.model, self.rules = model, rules

    def receive(self, deliveries: Sequence[Delivery]) -> None:
        """When this returns, the deliveries are on disk and may be acknowledged."""
        with self._committing():
            for delivery in deliveries:
                if reading := store_delivery(self._journal, delivery, self.clock):
                    for end, now in self.clock.closed_by_reading(self._journal, reading.time, self.state.advice):
                        self._step(now, end)

    def tick(self) -> None:
        """Lets time pass: an overdue interval, an expiry, a renewal, or an override's start or end."""
        with self._lock:
            self.now = self.clock.now(self._journal)
            closed = self.clock.closed_by_tick(self.state.advice)
            if closed or self._would_change():
                with self._committing():
                    self._step(self.now, closed)

    def change_orders(self, change: Callable[[Orders, Instant], tuple[Orders, actions.Action]]) -> None:
        """`change` gets the present orders and time, and may raise to refuse. It takes effect at once."""
        with self._committing():
            now = self.clock.now(self._journal)
            orders, action = change(self.orders, now)
            self.orders = replace(orders, overrides=tuple(o for o in orders.overrides if o.until > now))
            standing.save_orders(self._journal, self.orders)
            actions.store(self._journal, action, now)
            self._step(now)

    def republish(self) -> None:
        """Says the standing decision again, for a broker or a sign that may have lost it."""
        with self._lock:
            if self.state.decision and self.clock.now(self._journal) < self.state.decision.expires:
                self._publish(self.state.decision)

    def stop(self) -> None:
        """Darkens the sign, even if the journal cannot take it. A restart resumes what was wanted."""
        with self._lock:
            self._stopping = True
            last = self.state.decision
            if last and (last.message.lit or last.proposed):
                now = self.clock.now(self._journal)
                try:
                    with self._committing():
                        self._step(now)
                finally:
                    if self.state.decision is last and (dark := step(self.state, self._inputs(), now, self.rules)[1]):
                        self._publish(dark)

    def close(self) -> None:
        with self._lock:
            self._journal.close()

    def _would_change(self) -> bool:
        if self._stopping or self.state.decision is None or self.clock.is_between_readings(self._journal):
            return False
        return step(self.state, self._inputs(), self.now, self.rules)[1] is not None

    def _inputs(self, end: Instant | None = None) -> Inputs:
        recent = history.load(self._journal, end - self.rules.lookback, end) if end else None
        return Inputs(self.orders, recent, self._stopping)

    def _step(self, now: Instant, end: Instant | None = None) -> None:
        self.now = now
        self.state, decision = step(self.state, self._inputs(end), now, self.rules)
        if decision:
            decisions.store(self._journal, decision, now)
            self._unpublished.append(decision)

    @contextmanager
    def _committing(self) -> Iterator[None]:
        """Nothing is published, or kept in memory, that the journal did not take."""
        with self._lock:
            before, self._unpublished = (self.state, self.orders), []
            try:
                with self._journal.transaction():
                    yield
                    if self.state is not before[0]:
                        standing.save_state(self._journal, self.state)
            except BaseException:
                self.state, self.orders = before
                raise
            for decision in self._unpublished:
                self._publish(decision)

    def _publish(self, decision: Decision) -> None:
        for listener in self._listeners:
            listener(self.site, decision)
