"""Codes and names as people spell them, read against those that are known."""

from collections.abc import Mapping, Sequence

import numpy as np

from estimators.choice.columns import Columns, label
from estimators.errors import InputError
from estimators.support.arrays import Ints
from estimators.support.documents import did_you_mean
from estimators.support.names import require_known


def look_up(rows: Columns, column: str, known: Mapping[str, int], kind: str) -> Ints:
    """Each row's number in `known`, however its code is spelt. `kind` ends the sentence "which is not ..."."""
    codes, found = rows.labels(column)
    numbers = {label(code): number for code, number in known.items()}
    places: Ints = np.array([*(numbers.get(text, -1) for text in found), -1])[codes]
    if (unknown := places < 0).any():
        if (code := codes[unknown.argmax()]) < 0:
            raise rows.fault(codes < 0, f"{column} is blank.")
        text = found[code][:60]
        hint = "" if text.isdigit() else did_you_mean(text, known)
        raise rows.fault(unknown, f"{column} is {text!r}, which is not {kind}.{hint}")
    return places


def find_known(place: str, typed: str, known: Sequence[str], kind: str) -> str:
    """The known name that was meant, in whatever letter case it was typed."""
    alike = {name for name in known if label(name) == label(typed)}
    name = alike.pop() if len(alike) == 1 else typed
    require_known(place, [name], known, kind, InputError)
    return name
