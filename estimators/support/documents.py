"""Validated, frozen documents: the TOML files that people write, and the records that curbwise makes."""

import difflib
from collections.abc import Callable, Iterable
from enum import Enum
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from estimators.errors import InputError
from estimators.support.text_files import read_toml


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A suggestion to append to an error, or nothing."""
    spellings = {name.casefold(): name for name in known}
    close = difflib.get_close_matches(word.casefold(), spellings, n=1)
    return f" Did you mean {spellings[close[0]]!r}?" if close else ""


def explain(error: ValueError) -> str:
    """Each problem with its place. Values are left out, since one may be a password."""
    if not isinstance(error, ValidationError):
        return str(error)
    problems = []
    for problem in error.errors()[:10]:
        cause = "is required" if problem["type"] == "missing" else problem["msg"].removeprefix("Value error, ")
        place = ".".join(map(str, problem["loc"]))
        problems.append(f"{place}: {cause}" if place else cause)
    return "; ".join(problems)


def merged(base: Any, overlay: Any, tidy: Callable[[str], str] = str.strip) -> Any:
    """Tables are merged key by key, in any letter case, and anything else is replaced."""
    if not (isinstance(base, dict) and isinstance(overlay, dict)):
        return overlay
    in_base = {key.casefold(): key for key in base}
    result, spellings = dict(base), dict[str, str]()
    for spelling, value in overlay.items():
        key = tidy(spelling)
        key = key if key in base else in_base.get(key.casefold(), key)
        _refuse_repeat(spellings, key, spelling)
        result[key] = merged(base.get(key), value, tidy)
    return result


def _refuse_repeat(spellings: dict[str, str], key: str, spelling: str) -> None:
    if (first := spellings.setdefault(key, spelling)) != spelling:
        raise ValueError(f"{first!r} and {spelling!r} are the same key. Keep one")


class Frozen(BaseModel):
    """A fitted result, or any other record that curbwise itself writes."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Document(Frozen):
    """Something that a person types. Keys and fixed words may be in any letter case."""

    @model_validator(mode="before")
    @classmethod
    def _accept_any_case(cls, typed: Any) -> Any:
        if not isinstance(typed, dict):
            return typed
        fields = {field.alias or name: field for name, field in cls.model_fields.items()}
        tidy, spellings = {}, dict[str, str]()
        for spelling, value in typed.items():
            key = str(spelling).strip().lower()
            if key not in fields:
                raise ValueError(f"unknown key {spelling!r}.{did_you_mean(key, fields)}".removesuffix("."))
            _refuse_repeat(spellings, key, spelling)
            kind = fields[key].annotation
            is_word = isinstance(kind, type) and issubclass(kind, Enum) and isinstance(value, str)
            tidy[key] = value.strip().lower() if is_word else value
        return tidy

    @classmethod
    def load(cls, path: Path | str) -> Self:
        try:
            return cls.model_validate(read_toml(Path(path)))
        except ValidationError as error:
            raise InputError(f"{path}: {explain(error)}") from None
