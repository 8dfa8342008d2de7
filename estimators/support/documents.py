"""Validated, frozen documents: the TOML files that people write, and the records that curbwise makes."""

import difflib
from collections.abc import Iterable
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


def explain(error: ValidationError) -> str:
    """Each problem with its place. Values are left out, since one may be a password."""
    problems = []
    for problem in error.errors()[:10]:
        cause = "is required" if problem["type"] == "missing" else problem["msg"].removeprefix("Value error, ")
        place = ".".join(map(str, problem["loc"]))
        problems.append(f"{place}: {cause}" if place else cause)
    return "; ".join(problems)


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
        tidy = {}
        for spelling, value in typed.items():
            key = str(spelling).strip().lower()
            if key not in fields:
                raise ValueError(f"unknown key {spelling!r}.{did_you_mean(key, fields)}".removesuffix("."))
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
