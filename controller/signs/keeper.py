"""Keeps one NTCIP sign showing what is wanted now.

Each visit compares the sign with the latest wish and mends the difference. Nothing is queued, so a sign that
comes back after losing power or its link never gets an old message. Times are monotonic seconds, which a
change of the system clock does not move.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from controller.signs.ntcip import BLANK, Face, MessageId, Sign
from controller.signs.settings import SignSettings
from controller.signs.snmp import NoAnswer, Refusal
from controller.signs.wording import Wording
from estimators.vocabulary import DIVERSIONS, MINUTE, Message

SLACK_SECONDS = 5
"""A sign counts whole minutes. Its timer is brought to within this of a message's expiry."""
RETRY_SECONDS = 5


@dataclass(frozen=True)
class Wish:
    message: Message = Message.NONE
    deadline: float = 0
    shadow: bool = True


class Trouble(NamedTuple):
    alarm: str
    detail: str


class Finding(NamedTuple):
    face: Face | None
    """None if it could not be read."""
    trouble: Trouble | None


class Keeper:
    def __init__(
        self, sign: Sign, settings: SignSettings, wording: Wording, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.wish = Wish()
        """Any thread may replace it."""
        self.lit_until = -math.inf
        """When the sign's own timer ends the message that this keeper put up."""
        self._sign, self._settings, self._wording, self._clock = sign, settings, wording, clock
        self._wording_checked = False
        self._activated: MessageId | None = None
        """The last activation, if the sign is known to have taken it."""

    async def visit(self) -> Finding:
        face, trouble = None, None
        for _ in range(2):  # one lost packet or lost race is no reason for an alarm
            try:
                face = await self._sign.look()
                if await self._mend(face):
                    face = await self._sign.look()
                    self._check_result(face)
                await self._check_wording(face)
                return Finding(face, trouble_with(face, self._settings, self._wanted()))
            except NoAnswer as error:
                face, trouble = None, Trouble("sign_unreachable", f"It cannot be reached: {error}.")
            except Refusal as error:
                trouble = Trouble("sign_refused", f"It does not do as asked: {error}.")
        return Finding(face, trouble)

    def rest_seconds(self, finding: Finding) -> float:
        """Until the next visit, unless the wish changes first."""
        rests = [self._settings.poll_seconds]
        if finding.face is None:
            rests.append(RETRY_SECONDS)
        if self._wanted().lit:
            left = self.wish.deadline - self._clock()
            rests.append(left)
            if self._ends_early():  # come back when a whole number of minutes is left
                rests.append((left - SLACK_SECONDS / 2) % MINUTE)
        return min(rests)

    def _wanted(self) -> Message:
        wish = self.wish
        return wish.message if self._clock() < wish.deadline and not wish.shadow else Message.NONE

    def _minutes(self) -> int:
        """Rounded down, so that the sign is dark by the expiry even if this process is gone."""
        left = self.wish.deadline - self._clock()
        # Without the slack, an override of one minute could never be shown.
        return int(left // MINUTE) or int(left >= MINUTE - SLACK_SECONDS)

    def _ends_early(self) -> bool:
        return self.lit_until < self.wish.deadline - SLACK_SECONDS

    def _timer_will_do(self) -> bool:
        """Whether it ends in time, and activating again now would not bring it closer to the expiry."""
        could_extend = self._minutes() > 0 and self._clock() + self._minutes() * MINUTE > self.lit_until + 1
        return self.lit_until <= self.wish.deadline + SLACK_SECONDS and not (self._ends_early() and could_extend)

    def _is_showing(self, face: Face, message: Message) -> bool:
        return face.is_ours and face.multi == self._wording.multi(message)

    async def _mend(self, face: Face) -> bool:
        """Whether anything was activated."""
        # Shadow mode writes nothing, except to take down what was put up just before it began.
        if not face.central or (self.wish.shadow and self.lit_until < self._clock()):
            return False
        wanted = self._wanted() if face.is_fit else Message.NONE
        if wanted.lit and not _outranks(face, self._settings):
            if self._is_showing(face, wanted) and face.source == self._activated and self._timer_will_do():
                return False
            if self._minutes():
                return await self._light(wanted, face)
        if face.is_ours:
            await self._activate(BLANK, 1)
        return face.is_ours

    async def _light(self, message: Message, face: Face) -> bool:
        other = self._wording.multi(message.receiving.relief)
        try:
            stored = await self._sign.store(self._wording.multi(message), other, face.source)
        except Refusal:
            if face.is_ours and not self._is_showing(face, message):  # dark is better than the opposite
                await self._activate(BLANK, 1)
            raise
        if self._wanted() is not message or not (minutes := self._minutes()):  # storing took a while
            return False
        await self._activate(stored, minutes)
        return True

    async def _activate(self, message: MessageId, minutes: int) -> None:
        # Renewing by activation, not by setting the time left, cannot touch another system's message.
        ends = -math.inf if message == BLANK else self._clock() + minutes * MINUTE
        self._activated, self.lit_until = None, max(self.lit_until, ends)
        await self._sign.activate(message, minutes)
        self._activated, self.lit_until = message, ends

    def _check_result(self, face: Face) -> None:
        if face.source != self._activated and (face.is_ours or (face.is_blank and self._activated != BLANK)):
            raise Refusal("it accepted a message and shows something else")

    async def _check_wording(self, face: Face) -> None:
        """Has the sign check both messages in its own font at start-up, not in the first jam."""
        if face.central and not self.wish.shadow and not self._wording_checked:
            first, second = map(self._wording.multi, DIVERSIONS)
            await self._sign.store(first, second, face.source)
            await self._sign.store(second, first, face.source)
            self._wording_checked = True


def _outranks(face: Face, settings: SignSettings) -> bool:
    # A sign would let an equal priority through, but whoever was there first keeps it.
    return not face.is_ours and face.priority >= settings.priority + face.is_blank


def trouble_with(face: Face, settings: SignSettings, wanted: Message) -> Trouble | None:
    errors = f" It reports errors: {face.error_names}." if face.errors else ""
    if not face.central:
        return Trouble("sign_local", f"It is under local control, so it takes no messages.{errors}")
    if not face.is_fit:
        return Trouble("sign_unfit", f"It is kept dark.{errors}")
    if wanted.lit and _outranks(face, settings):
        owner = face.owner.decode("latin-1")
        return Trouble(
            "sign_outranked", f"A message of priority {face.priority}, from {owner!r}, keeps the sign.{errors}"
        )
    return Trouble("sign_errors", f"It still takes messages.{errors}") if errors else None
