"""Whether a flight is cancelled, from a yes or no, a status word or a code."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from functools import partial

import numpy as np

from controller.files.column import Column, matching
from controller.files.flight_layouts import Layout
from controller.files.flight_rows import FlightRows
from controller.files.flight_times import PLACEHOLDER
from controller.files.numbers import BLANKS
from controller.files.table import plain
from estimators.support.arrays import Bools, Singles
from estimators.support.words import first_few

MAX_LISTED = 25

_CANCELLED = (
    "cancel|annul|anulad|anulat|gestrichen|storniert|entfällt|fällt aus|zrušen|zrusen|odwołan|inställ|innstilt|kansell"
    "|abgesagt|ausgefallen|aflyst|peruttu|peruutettu|i\u0307?ptal|törölve|отмен|取消|欠航|결항"
    "|not operating|no operation"
)
_STRONG_CODES = "cnl|cnx|cncl|cncld|cnld|cxl|cxld|cxx|canx|canc|xld"
_SHORT_CODES = frozenset(("c", "x", "cx", "cd", "cn", "dx", "can"))
_REVOKED = re.compile(r"\b(not|non|no|nicht) ?(cancel|annul)|uncancel|reinstat|revoked|lifted")
_DIVERTED = re.compile(r"divert|umgeleitet|dérout|desviad|^(div|dv)$")
_YES = re.compile(r"1([.,]0*)?|true|yes|y|t|ja|oui|sí|si|wahr|vrai")
_NO = re.compile(r"0([.,]0*)?|false|no|n|f|nein|non|falsch|faux")
_TITLE_OF_CANCELLING = re.compile(rf"cancel(?!l?able)|\b({_STRONG_CODES})\b")
_TITLE_OF_WHY_OR_WHEN = re.compile(r"code|reason|cause|time|date|cancell?ed ?(at|on)$")
_UNKNOWN = BLANKS | {"unknown", "no status", "?"}
_FLYING = re.compile(
    r"sched|on ?time|delay|depart|arriv|land|board|gate|check|expect|estimat"
    r"|active|air|en ?route|taxi|call|closed|early"
)


class _Status(Enum):
    UNSTATED = auto()
    FLYING = auto()
    CANCELLED = auto()
    DIVERTED = auto()
    OTHER = auto()


def read_cancellations(row_filter: FlightRows, layout: Layout, arriving: Bools) -> Singles:
    """1 for a flight that brings nobody here, 0 for one that does, and NaN where its row does not say."""
    given = layout.columns
    names = [given.cancelled] if given.cancelled else [layout.usual("cancelled"), layout.usual("status")]
    titles = [row_filter.table.title(name) for name in names if name]
    cancelled = np.full(len(arriving), np.nan, np.float32)
    for title in titles:
        cancelled = np.fmax(
            cancelled, _read_column(row_filter, title, given.cancelled_words, arriving, bool(given.cancelled))
        )
    for title, column in zip(row_filter.table.header, row_filter.table.columns, strict=False):
        if title in titles:
            continue
        if re.search("status|remark", plain(title)):
            # Such a letter may as well be an airline or a gate, so it is pointed out and not acted on.
            coded = column.map(lambda cell: plain(cell) in _SHORT_CODES, bool) & (cancelled != 1)
            row_filter.doubt(coded, f"its {title} may be a code for a cancellation")
        if _TITLE_OF_CANCELLING.search(plain(title)) and not _REVOKED.search(plain(title)):
            looks_so = _affirms(column, title)
        elif matching(
            column.distinct, "|".join([_CANCELLED, _STRONG_CODES, *map(re.escape, given.cancelled_words)])
        ).any():
            looks_so = column.map(partial(_says_cancelled, words=given.cancelled_words, title=title), bool)
        else:
            continue
        # Where the status is stated, a remark elsewhere may be about something else.
        taken = looks_so & np.isnan(cancelled) & (not given.cancelled)
        row_filter.note(taken, f"A flight was taken as cancelled because its {title} says so")
        cancelled[taken] = 1
        row_filter.doubt(looks_so & (cancelled != 1), f"its {title} looks like a cancellation, but its status does not")
    return cancelled


def _affirms(column: Column, title: str) -> Bools:
    """In a column about cancelling: a yes, or any cause or time."""
    gives_cause = bool(_TITLE_OF_WHY_OR_WHEN.search(plain(title)))
    said: Bools = column.map(lambda cell: _status(plain(cell), (), True, gives_cause) is _Status.CANCELLED, bool)
    return said & ~column.matches(PLACEHOLDER)


def _says_cancelled(cell: str, words: Sequence[str], title: str) -> bool:
    """In a column that is not the status, where a short code is more likely a gate or an airport."""
    cell, coded = plain(cell), re.search("stat|remark|comment|note", title.casefold())
    own = any(plain(word) == cell and (coded or len(word) > 3) for word in words)
    said = re.search(_CANCELLED, cell) or (coded and re.search(rf"\b({_STRONG_CODES})\b", cell))
    return own or bool(said and not _REVOKED.search(cell))


def _read_column(row_filter: FlightRows, title: str, words: Sequence[str], arriving: Bools, named: bool) -> Singles:
    column, about_cancelling = row_filter.table.column(title), "cancel" in title.casefold()
    cells = [plain(cell) for cell in column.values]
    yes_or_no = about_cancelling or (named and all(cell in BLANKS or _is_yes_or_no(cell) for cell in cells))
    gives_cause = about_cancelling and bool(re.search("code|reason", title.casefold()))
    statuses = [_status(cell, list(map(plain, words)), yes_or_no, gives_cause) for cell in cells]

    def rows(status: _Status) -> Bools:
        return np.array([other is status for other in statuses], bool)[column.codes]

    def listed(*kinds: _Status) -> list[str]:
        """Without the times that boards add, and without a plain yes or no."""
        found = (cell for kind in kinds for cell, status in zip(column.values, statuses, strict=True) if status is kind)
        worded = (cell for cell in found if not (yes_or_no and _is_yes_or_no(plain(cell))))
        return list(dict.fromkeys(re.sub(r"\s*\d+[:.]\d\d.*", "", cell)[:40] or cell for cell in worded))

    row_filter.unfamiliar_words += listed(_Status.OTHER)
    # The unfamiliar ones come first, since those are the ones to check.
    if flying := listed(_Status.OTHER, _Status.FLYING):
        advice = "Correct any with --cancelled-word."
        row_filter.notes.append(f"Taken to mean flying: {first_few(flying, MAX_LISTED)}. {advice}")
    if not_flying := listed(_Status.CANCELLED):
        row_filter.notes.append(f"Taken to mean cancelled: {first_few(not_flying, MAX_LISTED)}.")
    elsewhere = rows(_Status.DIVERTED) & arriving
    row_filter.note(elsewhere, "An arrival that was diverted brings nobody, and counts as cancelled")
    return np.where(rows(_Status.UNSTATED), np.float32("nan"), rows(_Status.CANCELLED) | elsewhere)


def _is_yes_or_no(cell: str) -> bool:
    return bool(_YES.fullmatch(cell) or _NO.fullmatch(cell))


def _status(cell: str, words: Sequence[str], yes_or_no: bool, gives_cause: bool) -> _Status:
    if any(word == cell or (word and re.search(rf"(?<![\w:.]){re.escape(word)}(?![\w:])", cell)) for word in words):
        return _Status.CANCELLED
    if not cell or cell in _UNKNOWN:
        return _Status.UNSTATED
    if _REVOKED.search(cell) or (yes_or_no and _NO.fullmatch(cell)):
        return _Status.FLYING
    said = cell in _SHORT_CODES or re.search(rf"{_CANCELLED}|\b({_STRONG_CODES})\b", cell)
    if said or gives_cause or (yes_or_no and _YES.fullmatch(cell)):
        return _Status.CANCELLED
    if _DIVERTED.search(cell):
        return _Status.DIVERTED
    return _Status.FLYING if _FLYING.search(cell) else _Status.OTHER
