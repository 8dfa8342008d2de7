"""Checks on the names that people give things in their files."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from estimators.support.documents import did_you_mean


def as_word(typed: Any) -> Any:
    """A name in lower case, with underscores for its spaces and hyphens. Anything else is left for validation."""
    return "_".join(str(typed).casefold().replace("-", " ").split()) if isinstance(typed, str | int) else typed


def repeated(names: Iterable[str]) -> str | None:
    """The first name that is there more than once."""
    return next((name for name, count in Counter(names).items() if count > 1), None)


def require_known(
    place: str, names: Iterable[str], known: Iterable[str], kind: str, error: type[Exception] = ValueError
) -> None:
    """Raises `error` for the first name that is not known. `kind` ends the sentence "it is not ..."."""
    choices = list(dict.fromkeys(known))
    for name in names:
        if name not in choices:
            hint = did_you_mean(name, choices) or (f" There are: {', '.join(choices[:30])}." if choices else "")
            raise error(f"{place}: {name!r} is not {kind}.{hint}")
