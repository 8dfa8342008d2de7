"""What an operator can do to a site. Each action is checked, stored and published under the site's lock."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from controller.core.closures import closed_to
from controller.core.orders import Approval, Mode, Orders, Override
from controller.core.precedence import fresh_advice
from controller.explanations.reasons import sentence
from controller.service.displacements import is_own, losing_time, with_displacements
from controller.service.modes import not_yet_begun, override_name, switch_mode
from controller.service.runner import SiteRunner
from controller.storage.journal.actions import Action
from estimators.domain.local_time import clock_time, date_and_time
from estimators.domain.vocabulary import DAY, Instant, Message, Roadway
from estimators.errors import CurbwiseError, InputError

MAX_SCHEDULED = 200
FURTHEST_AHEAD = 366 * DAY
SHORTEST_ON_NTCIP = 70
"""Seconds. A sign's shortest timer is a minute, which must be set going in time to end within the override."""


class Conflict(CurbwiseError):
    """The site's state stands in the way. Unless the code is `refused`, a person may choose to go ahead."""

    def __init__(
        self, text: str, code: Literal["refused", "congested", "changed", "displacing"] = "refused", **facts: object
    ) -> None:
        super().__init__(text)
        self.code, self.facts = code, facts


@dataclass(frozen=True)
class Checks:
    """What a person wants to be asked about. A program is obeyed without question."""

    seen: str | None = None
    """The revision that they were looking at."""
    unless_displacing: bool = False
    unless_congested: bool = False


UNCHECKED = Checks()


def revision(orders: Orders) -> str:
    """Changes whenever anyone gives or cancels an override."""
    return hashlib.sha256(repr(orders.overrides).encode()).hexdigest()[:12]


def scheduled(orders: Orders, now: Instant) -> list[Override]:
    """The overrides that wait, either for their start or for the end of one that holds them back."""
    return sorted((o for o in _without(orders, orders.override_at(now)) if o.until > now), key=lambda o: o.start)


@dataclass(frozen=True)
class OperatorCommands:
    """One person at one site's controls."""

    runner: SiteRunner
    operator: str
    via: str = ""

    def override(
        self, message: Message, seconds: int, reason: str, checks: Checks = UNCHECKED, resume: bool | None = None
    ) -> None:
        """Takes the place of any running override. `resume` says whether that one carries on afterwards.

        By default it does only if it was scheduled.
        """

        def change(orders: Orders, now: Instant) -> tuple[Orders, Action]:
            _refuse_in_shadow(orders)
            new, old = (
                Override(message, now, now + self._showable(message, seconds), self.operator, reason),
                orders.override_at(now),
            )
            detail, rest = f"{message.label} until {self._clock(new.until)}", orders.overrides
            if old and (old.scheduled if resume is None else resume):
                detail += f", holding back {override_name(old)}"
            elif old:
                detail, rest = f"{detail}, in place of {override_name(old)}", _without(orders, old)
            changed = replace(orders, overrides=(*rest, new))
            self._check(checks, orders, changed, now, resumable=bool(old and old.until > new.until))
            if checks.unless_congested:
                self._check_room(message, now, new.until)
            return changed, self._action("override", detail, reason)

        self._change(change)

    def end_override(self, reason: str = "", checks: Checks = UNCHECKED) -> None:
        """Ends the one that is on the sign. One that it held back takes over, or else automation does."""

        def change(orders: Orders, now: Instant) -> tuple[Orders, Action]:
            old = orders.override_at(now)
            changed = replace(orders, overrides=_without(orders, old))
            self._check(checks, orders, changed, now)
            detail = f"Ended {override_name(old)}" if old else "Asked for automation, with no override running"
            if successor := changed.override_at(now):
                detail += f", and {override_name(successor)} took over"
            return changed, self._action("override", detail, reason)

        self._change(change)

    def schedule(self, message: Message, start: Instant, seconds: int, reason: str, checks: Checks = UNCHECKED) -> None:
        """Refuses one that overlaps another scheduled override, so that a start identifies each."""

        def change(orders: Orders, now: Instant) -> tuple[Orders, Action]:
            _refuse_in_shadow(orders)
            if not now < start <= now + FURTHEST_AHEAD:
                here = date_and_time(now, self.runner.site.zone)
                raise InputError(f"start: must lie within the coming year. At the site it is now {here}.")
            new = Override(
                message, start, start + self._showable(message, seconds), self.operator, reason, scheduled=True
            )
            waiting = not_yet_begun(orders, now)
            if len(waiting) >= MAX_SCHEDULED:
                raise Conflict(f"{MAX_SCHEDULED} overrides are scheduled already, which is the limit.")
            for other in waiting:
                if other.start < new.until and new.start < other.until:
                    raise Conflict(
                        f"That overlaps {override_name(other)}, {self._period(other)}. Cancel that one first."
                    )
            changed = replace(orders, overrides=(*orders.overrides, new))
            self._check(checks, orders, changed, now)
            return changed, self._action("override", f"Scheduled {message.label}, {self._period(new)}", reason)

        self._change(change)

    def cancel_scheduled(self, start: Instant, reason: str = "") -> None:
        def change(orders: Orders, now: Instant) -> tuple[Orders, Action]:
            old = next((o for o in scheduled(orders, now) if o.start == start), None)
            if old is None:
                raise Conflict("No override is waiting to start at that time. It may have begun, or been cancelled.")
            detail = f"Cancelled {override_name(old)}, {self._period(old)}"
            return replace(orders, overrides=_without(orders, old)), self._action("override", detail, reason)

        self._change(change)

    def approve(self, message: Message, reason: str = "") -> None:
        """The message is named, so that a late click cannot approve a proposal that nobody saw."""

        def change(orders: Orders, now: Instant) -> tuple[Orders, Action]:
            decision, advice = self.runner.state.decision, self.runner.state.advice
            if orders.mode is not Mode.APPROVE:
                raise Conflict(f"The site is in {orders.mode} mode, where nothing waits for approval.")
            if decision and decision.message is message and message.lit and decision.operator:
                raise Conflict(f"{decision.operator} has put {message.label} up already.")
            if not (advice and decision and decision.proposed is message and now < decision.expires):
                raise Conflict(f"{message.label} is not proposed now. The proposal may have lapsed.")
            approval = Approval(message, advice.since, self.operator)
            why = reason or sentence(advice.reason, self.runner.site.zone)
            action = self._action("approval", f"Approved {message.label}", why)
            return replace(orders, approval=approval), action

        self._change(change)

    def withdraw_approval(self, reason: str = "") -> None:
        def change(orders: Orders, now: Instant) -> tuple[Orders, Action]:
            given, advice = orders.approval, self.runner.state.advice
            if not (given and advice and (given.message, given.since) == (advice.message, advice.since)):
                raise Conflict("No approval is in force.")
            detail = f"Withdrew {given.operator}'s approval of {given.message.label}"
            return replace(orders, approval=None), self._action("approval", detail, reason)

        self._change(change)

    def set_mode(self, mode: Mode, reason: str = "") -> None:
        def change(orders: Orders, now: Instant) -> tuple[Orders, Action]:
            orders, detail = switch_mode(orders, mode, now)
            return orders, self._action("mode", detail, reason)

        self._change(change)

    def set_detector(self, roadway: Roadway, in_service: bool, reason: str = "") -> None:
        def change(orders: Orders, now: Instant) -> tuple[Orders, Action]:
            out = orders.out_of_service - {roadway} if in_service else orders.out_of_service | {roadway}
            detail = f"{roadway.label} detector {'back in' if in_service else 'taken out of'} service"
            return replace(orders, out_of_service=out), self._action("detector", detail, reason)

        self._change(change)

    def _showable(self, message: Message, seconds: int) -> int:
        needs_timer = message.lit and any(sign.host for sign in self.runner.site.settings.signs.values())
        return max(seconds, SHORTEST_ON_NTCIP) if needs_timer else seconds

    def _change(self, change: Callable[[Orders, Instant], tuple[Orders, Action]]) -> None:
        def noting_displacements(orders: Orders, now: Instant) -> tuple[Orders, Action]:
            changed, action = change(orders, now)
            return with_displacements(orders, changed, action, now), action

        before = self.runner.state.decision
        self.runner.change_orders(noting_displacements)
        # The sign topic answers every action, also one that leaves the decision as it was.
        if self.runner.state.decision is before:
            self.runner.republish()

    def _check(self, checks: Checks, orders: Orders, changed: Orders, now: Instant, resumable: bool = False) -> None:
        running = orders.override_at(now)
        if checks.unless_displacing and (displaced := self._worth_asking_about(orders, changed, now)):
            text = " ".join(self._describe(o, now) for o in displaced)
            raise Conflict(text, "displacing", revision=revision(orders), resumable=resumable and running in displaced)
        if checks.seen not in (None, revision(orders)) and running and not is_own(running, self.operator):
            until = self._clock(running.until)
            text = f"{running.operator} has just set {running.message.label} until {until}: “{running.reason}”"
            raise Conflict(text, "changed")

    def _worth_asking_about(self, orders: Orders, changed: Orders, now: Instant) -> list[Override]:
        """Other people's overrides that lose time, and one's own scheduled ones that are cut off or never shown."""
        running, turns = orders.override_at(now), changed.turns(now)
        return [
            o
            for o in losing_time(orders, changed, now)
            if not is_own(o, self.operator) or (o.scheduled and (o is running or not turns.get(o)))
        ]

    def _describe(self, override: Override, now: Instant) -> str:
        verb = "scheduled" if override.scheduled else "set"
        when = f"until {self._clock(override.until)}" if override.start <= now else f"for {self._period(override)}"
        return f"{override.operator} has {verb} {override.message.label} {when}: “{override.reason}”."

    def _check_room(self, message: Message, now: Instant, until: Instant) -> None:
        if closure := closed_to(message, self.runner.calendar.events.known_at(now), now, until):
            since = f" from {self._clock(closure.start)}" if closure.start > now else ""
            state = f"{message.receiving.label} is closed{since} ({closure.name})"
            raise Conflict(f"{state}, and this sends drivers to it.", "congested")
        advice = fresh_advice(self.runner.state, now)
        ratio = advice.ratios[message.receiving.column] if advice and message.lit else None
        if ratio is not None and ratio < 1:
            state = f"{message.receiving.label} is congested (critical ratio {min(ratio, 0.99):.2f})"
            raise Conflict(f"{state}, and this sends drivers to it.", "congested")

    def _action(self, kind: str, detail: str, reason: str) -> Action:
        return Action(self.operator, kind, detail, reason, self.via)

    def _clock(self, time: Instant) -> str:
        return clock_time(time, self.runner.site.zone)

    def _period(self, override: Override) -> str:
        return f"{date_and_time(override.start, self.runner.site.zone)} to {self._clock(override.until)}"


def _without(orders: Orders, override: Override | None) -> tuple[Override, ...]:
    return tuple(o for o in orders.overrides if o is not override)


def _refuse_in_shadow(orders: Orders) -> None:
    if orders.mode is Mode.SHADOW:
        raise Conflict("The site is in shadow mode, which drives no sign. Change its mode first.")
