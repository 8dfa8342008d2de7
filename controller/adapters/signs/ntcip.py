"""The NTCIP 1203 dialogues with one sign: read what it shows, put a message up, and take it down.

Signs that depart from the standard need no setting. Each of these is one that MnDOT's IRIS works round too:

- A version 1 sign has no blank memory, so it is blanked with an empty message, and memory type 0 counts as dark.
- A sign may be silent, or answer with an error, about an object that it lacks. The dialogue goes on without it.
- A sign may answer genErr to a modify or validate request. The row's status is believed instead.

The tests' stand-in copies these. It is pinned to the checksum and activation code published in NTCIP 8004, and
cross-checked with net-snmp.
"""

import logging
import re
import struct
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from controller.adapters.signs import mib
from controller.adapters.signs.message_table import OWNER, MessageTable, Rejected, TableFull, get_optional
from controller.adapters.signs.mib import BLANK, Column, MessageId
from controller.adapters.signs.snmp import Link, Refusal
from controller.config.signs import LOWEST_PRIORITY, SignSettings
from controller.config.wording import SignWording, read_multi
from estimators.domain.vocabulary import DIVERSIONS, Message

log = logging.getLogger(__name__)

_ONLY_LAYOUT = re.compile(r"(\s|\[(nl|np|jl|jp|pt|fo)[^\[\]]*\])*", re.IGNORECASE)
"""Other tags can show something with no text, such as a graphic."""


@dataclass(frozen=True)
class SignState:
    """What a sign says that it is doing."""

    mode: int
    errors: tuple[int, ...]
    """The numbers of the error bits that are set."""
    source: MessageId
    multi: str = ""
    owner: bytes = b""
    priority: int = LOWEST_PRIORITY
    is_ours: bool = False
    """Whether it shows a diversion that curbwise put up."""

    @property
    def central(self) -> bool:
        return self.mode in mib.CENTRAL_MODES

    @property
    def is_blank(self) -> bool:
        return bool(_ONLY_LAYOUT.fullmatch(self.multi))

    @property
    def text(self) -> str:
        """An overheated sign turns its face off, and still reports the message."""
        return "" if mib.CRITICAL_TEMPERATURE in self.errors else read_multi(self.multi)

    @property
    def is_fit(self) -> bool:
        """Whether what it is told to show can be trusted to appear."""
        return not {mib.CONTROLLER_ERROR, mib.CRITICAL_TEMPERATURE} & set(self.errors)

    @property
    def error_names(self) -> str:
        return ", ".join(mib.ERROR_NAMES.get(bit, f"bit {bit}") for bit in self.errors)

    @property
    def description(self) -> str:
        """Of another system's message."""
        words = "a blank message" if self.is_blank else repr(" ".join(read_multi(self.multi).split()) or self.multi)
        sender = f" from {self.owner.decode('latin-1')!r}" if self.owner else ""
        return f"{words} of priority {self.priority}{sender}"


class ActivationRefused(Refusal):
    def __init__(self, cause: str, error: int) -> None:
        super().__init__(cause)
        self.error = error


class Sign:
    def __init__(
        self,
        link: Link,
        settings: SignSettings,
        wording: SignWording,
        is_for_closure: Callable[[Message], bool] = lambda _: False,
    ) -> None:
        self._link, self._table = link, MessageTable(link, settings)
        self._priority = settings.priority or LOWEST_PRIORITY
        self.wording, self._is_for_closure = wording, is_for_closure
        usual = wording.usual
        short = usual.saying({message: usual.without_full(message) for message in DIVERSIONS})
        self._usual = {usual.multi(message) for message in DIVERSIONS}
        self._shorter = {wording.closed.multi(message): short.multi(message) for message in DIVERSIONS}
        """For each text of a closure, the one to show if the sign rejects it."""
        self._ours = {*self._usual, *self._shorter, *self._shorter.values()}
        self._rejected: set[str] = set()
        self._has_blank_memory = True

    def multi(self, message: Message) -> str:
        """What a diversion should say now."""
        multi = self.wording.when(self._is_for_closure(message)).multi(message)
        return self._shorter[multi] if multi in self._rejected else multi

    async def look(self) -> SignState:
        mode, bits, code = await self._link.get(mib.CONTROL_MODE, mib.ERROR_BITS, mib.ON_DISPLAY)
        errors, source = tuple(bit for bit in range(1, 16) if bits >> bit & 1), _message_id(code)
        if source.memory not in mib.BLANK_MEMORIES:
            shown = (column.at(mib.CURRENT_BUFFER, 1) for column in (Column.MULTI, Column.OWNER, Column.PRIORITY))
            code, text, owner, priority = await self._link.get(mib.ON_DISPLAY, *shown)
            source = _message_id(code)
        if source.memory in mib.BLANK_MEMORIES:  # a blank row's number is its priority
            priority = source.row if source.memory == mib.BLANK_MEMORY else LOWEST_PRIORITY
            return SignState(mode, errors, source, priority=priority)
        multi = text.decode("latin-1")
        # A sign need not copy the owner to its display row, and another system may rewrite a row and leave its owner.
        is_ours = multi in self._ours and (owner == OWNER or (not owner and source in self._table.stored))
        return SignState(mode, errors, source, multi, owner, priority, is_ours)

    async def goes_dark_at_expiry(self) -> bool | None:
        """None if it does not say."""
        if not (code := await get_optional(self._link, mib.END_OF_DURATION)):
            return None
        message = _message_id(code[0])
        if message.memory in mib.BLANK_MEMORIES:
            return True
        multi = await get_optional(self._link, Column.MULTI.at(message.memory, message.row))
        return bool(multi and _ONLY_LAYOUT.fullmatch(multi[0].decode("latin-1")))

    async def store(self, multi: str, state: SignState) -> MessageId:
        try:
            return await self._store(multi, state)
        except Rejected as rejection:
            if self._shorter.get(multi, multi) != multi and multi not in self._usual:
                log.warning("A sign will use a shorter text for a closure, since %s", rejection)
                self._rejected.add(multi)
            raise

    async def _store(self, multi: str, state: SignState) -> MessageId:
        """In a full table, texts take turns. A closure's give up their rows first, and then the empty one."""
        priority = self._priority if multi else LOWEST_PRIORITY
        for spares in (self._ours, self._usual):
            with suppress(TableFull):
                return await self._table.store(multi, priority, {*spares, ""} - {multi}, state.source)
        # The row on display cannot be written, so these may need a usual text's row.
        shows_empty_row = state.is_blank and state.source.memory not in mib.BLANK_MEMORIES
        shows_closure = state.is_ours and state.multi not in self._usual
        spares = set() if multi not in self._usual or shows_empty_row or shows_closure else self._usual - {multi}
        return await self._table.store(multi, priority, spares, state.source)

    async def activate(self, message: MessageId, minutes: int, state: SignState) -> None:
        """The sign itself refuses if a more important message has gone up since it was last asked."""
        # Our own message may date from before the priority was lowered.
        priority = max(self._priority, state.priority if state.is_ours else LOWEST_PRIORITY)
        try:
            # Sent again later, the same duration would end later.
            await self._link.set({mib.ACTIVATE: mib.activation_code(minutes, priority, message)}, resend=False)
        except Refusal as refusal:
            (error,) = await get_optional(self._link, mib.ACTIVATION_ERROR) or [0]
            raise ActivationRefused(mib.ACTIVATION_ERRORS.get(error, str(refusal)), error) from None

    async def blank(self, state: SignState) -> None:
        if self._has_blank_memory:
            try:
                return await self.activate(BLANK, 1, state)
            except ActivationRefused as refusal:
                if refusal.error in (mib.OUTRANKED, mib.IN_LOCAL_MODE):
                    raise
        empty = await self.store("", state)
        if (state := await self.look()).is_ours:  # storing took a while
            await self.activate(empty, 1, state)
            self._has_blank_memory = False
        return None


def _message_id(code: object) -> MessageId:
    if not isinstance(code, bytes) or len(code) != 5:
        raise Refusal("its message code is not NTCIP 1203's")
    return MessageId(*struct.unpack(">BHH", code))
