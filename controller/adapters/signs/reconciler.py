"""Keeps one NTCIP sign showing what is wanted now.

Each poll compares the sign with the latest desired state and corrects the difference. Nothing is queued, so a sign that
comes back after losing power or its link never gets an old message. Times are monotonic seconds, which a
change of the system clock does not move.

Nothing is written in any control mode but central. In shadow mode, the only write takes down a message that curbwise
put up just before the mode changed.
"""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from controller.adapters.signs.mib import LOCAL_MODE, RETIRED_MODES, MessageId
from controller.adapters.signs.ntcip import Sign, SignState
from controller.adapters.signs.snmp import NoAnswer, Refusal
from controller.config.signs import LOWEST_PRIORITY, SignSettings
from controller.core.alarms import AlarmKind
from estimators.domain.vocabulary import DIVERSIONS, INTERVAL, MINUTE, Message

TRANSIT_SECONDS = 2
"""Allowed for an activation to reach the sign, unless the last one took longer."""
SLACK_SECONDS = 4
"""A sign counts whole minutes. Its timer is brought to within this of the latest that it may safely end."""
RETRY_SECONDS = 5
RENEW_SECONDS = 6 * MINUTE
"""At a short step the expiry keeps moving, so a timer with more than this left is not extended."""


@dataclass(frozen=True)
class DesiredState:
    message: Message = Message.NONE
    deadline: float = 0
    shadow: bool = True


class Trouble(NamedTuple):
    kind: AlarmKind
    detail: str


class PollResult(NamedTuple):
    state: SignState | None
    """None if it could not be read."""
    trouble: Trouble | None


class Reconciler:
    def __init__(
        self, sign: Sign, settings: SignSettings, clock: Callable[[], float] = time.monotonic, step: int = INTERVAL
    ) -> None:
        self._renew_seconds = RENEW_SECONDS if step < INTERVAL else math.inf
        self.desired = DesiredState()
        """Any thread may replace it."""
        self.lit_until = -math.inf
        """The latest time at which the sign's own timer ends the message that this reconciler put up."""
        self.displaced: list[SignState] = []
        """Other systems' messages that a diversion replaced. Whoever records one takes it out."""
        self._sign, self._settings, self._clock = sign, settings, clock
        self._displacing: SignState | None = None
        self._wording_checked = False
        self._transit_seconds: float = TRANSIT_SECONDS
        self._activated: MessageId | None = None
        """The diversion last activated, if the sign is known to have taken it."""

    async def poll(self) -> PollResult:
        state, trouble = None, None
        for _ in range(2):  # one lost packet or lost race is no reason for an alarm
            try:
                state = await self._look()
                if await self._reconcile(state):
                    state = await self._look()
                    # On a slow link the timer may have started too late.
                    if self.lit_until > self.desired.deadline and await self._reconcile(state):
                        state = await self._look()
                    self._check_result(state)
                await self._check_wording(state)
                return PollResult(state, trouble_with(state, self._settings, self._wanted()))
            except NoAnswer as error:
                state, trouble = None, Trouble(AlarmKind.SIGN_UNREACHABLE, f"It cannot be reached: {error}.")
            except Refusal as error:
                trouble = Trouble(AlarmKind.SIGN_REFUSED, f"It does not do as asked: {error}.")
                with suppress(NoAnswer, Refusal):  # the first cause is the one to report
                    state = await self._take_down_opposite() or state
        return PollResult(state, trouble)

    def rest_seconds(self, result: PollResult) -> float:
        """Until the next poll, unless the desired state changes first."""
        rests = [self._settings.poll_seconds]
        if result.state is None:
            rests.append(RETRY_SECONDS)
        if self._wanted().lit:
            rests.append(self.desired.deadline - self._clock())
            if (until_renewal := self.lit_until - self._renew_seconds - self._clock()) >= 0:
                rests.append(until_renewal + 1)
            if self._ends_early():  # come back when a whole number of minutes is left
                rests.append((self._latest_end() - self._clock() - SLACK_SECONDS / 2) % MINUTE)
        return min(rests)

    async def _look(self) -> SignState:
        state = await self._sign.look()
        # An activation's answer can be lost, so it is the read-back that shows what was displaced.
        if self._displacing and state.is_ours:
            self.displaced.append(self._displacing)
        self._displacing = None
        return state

    def _wanted(self) -> Message:
        desired = self.desired
        return desired.message if self._clock() < desired.deadline and not desired.shadow else Message.NONE

    def _latest_end(self) -> float:
        """Of a timer that is reckoned from when it is sent."""
        return self.desired.deadline - self._transit_seconds

    def _minutes(self) -> int:
        """Rounded down, so that the sign is dark by the expiry even if this process is gone."""
        return max(0, int((self._latest_end() - self._clock()) // MINUTE))

    def _ends_early(self) -> bool:
        """Whether the timer is soon to end, and before the message should."""
        return self.lit_until < min(self._latest_end() - SLACK_SECONDS, self._clock() + self._renew_seconds)

    def _timer_will_do(self) -> bool:
        """Whether it ends in time, and activating again now would not bring it closer to the expiry."""
        could_extend = self._minutes() > 0 and self._clock() + self._minutes() * MINUTE > self.lit_until + 1
        return self.lit_until <= self.desired.deadline and not (self._ends_early() and could_extend)

    def _is_showing(self, state: SignState, message: Message) -> bool:
        return state.is_ours and state.multi == self._sign.multi(message)

    async def _reconcile(self, state: SignState) -> bool:
        """Whether anything was activated."""
        # Shadow mode writes nothing, except to take down what was put up just before it began.
        if not state.central or (self.desired.shadow and self.lit_until < self._clock()):
            return False
        wanted = self._wanted() if state.is_fit else Message.NONE
        if wanted.lit and not _outranks(state, self._settings):
            if self._is_showing(state, wanted) and state.source == self._activated and self._timer_will_do():
                return False
            if self._minutes():
                return await self._light(wanted, state)
        if state.is_ours:
            await self._blank(state)
        return state.is_ours

    async def _light(self, message: Message, state: SignState) -> bool:
        stored = await self._sign.store(self._sign.multi(message), state)
        state = await self._look()  # storing can take a while
        if self._wanted() is not message or _outranks(state, self._settings) or not (minutes := self._minutes()):
            return False
        # Renewing by activation, not by setting the time left, cannot touch another system's message.
        sent_at = self._clock()
        ends = sent_at + self._transit_seconds + minutes * MINUTE
        self._activated, self.lit_until = None, max(self.lit_until, ends)
        self._displacing = None if state.is_ours or state.is_blank else state
        await self._sign.activate(stored, minutes, state)
        self._activated, self.lit_until = stored, self._clock() + minutes * MINUTE
        self._transit_seconds = max(TRANSIT_SECONDS, self._clock() - sent_at)
        return True

    async def _blank(self, state: SignState) -> None:
        self._activated = None
        await self._sign.blank(state)
        self.lit_until = -math.inf

    async def _take_down_opposite(self) -> SignState | None:
        """If the wanted message cannot go up, dark is better than the other. Gives the new state, if it changed."""
        if not (wanted := self._wanted()).lit:
            return None
        state = await self._look()
        if not (state.central and state.is_ours) or self._is_showing(state, wanted):
            return None
        await self._blank(state)
        return await self._look()

    def _check_result(self, state: SignState) -> None:
        if state.source != self._activated and (state.is_ours or (state.is_blank and self._activated)):
            raise Refusal("it accepted a message and shows something else")

    async def _check_wording(self, state: SignState) -> None:
        """Has the sign check both messages in its own font at start-up, not in the first jam."""
        if state.central and not self.desired.shadow and not self._wording_checked:
            for message in DIVERSIONS:
                await self._sign.store(self._sign.wording.usual.multi(message), state)
            self._wording_checked = True


def _outranks(state: SignState, settings: SignSettings) -> bool:
    if state.is_ours:
        return False
    if state.is_blank:
        return state.priority > (settings.priority or LOWEST_PRIORITY)
    # A sign would let an equal priority through, but whoever was there first keeps it.
    return settings.priority is None or state.priority >= settings.priority


def trouble_with(state: SignState, settings: SignSettings, wanted: Message) -> Trouble | None:
    errors = f" It reports errors: {state.error_names}." if state.errors else ""
    if state.mode == LOCAL_MODE:
        return Trouble(AlarmKind.SIGN_LOCAL, f"It is under local control, so it takes no messages.{errors}")
    if not state.central:
        name = RETIRED_MODES.get(state.mode)
        mode = f"{name!r}, which version 2 of NTCIP 1203 retired" if name else f"{state.mode}, which NTCIP 1203 lacks"
        return Trouble(AlarmKind.SIGN_CONTROL_MODE, f"Its control mode is {mode}, so it is left alone.{errors}")
    if not state.is_fit:
        return Trouble(AlarmKind.SIGN_UNFIT, f"It is kept dark.{errors}")
    if wanted.lit and _outranks(state, settings):
        return Trouble(AlarmKind.SIGN_OUTRANKED, f"It is held by {state.description}.{errors}")
    return Trouble(AlarmKind.SIGN_ERRORS, f"It still takes messages.{errors}") if errors else None
