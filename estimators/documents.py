"""Validated, frozen documents: the TOML files that people write and the JSON that curbwise stores."""

import difflib
import os
import tomllib
from collections.abc import Iterable
from enum import Enum
from pathlib import Path
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo, available_timezones

import charset_normalizer
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from estimators.errors import InputError
from estimators.vocabulary import SpeedUnit

MAX_TOML_BYTES = 2**20
MAX_SAVED_BYTES = 64 * 2**20


def read_bytes(path: Path, max_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    if len(content) > max_bytes:
        raise InputError(f"{path} is larger than the limit of {max_bytes // 2**20} MB.")
    return content


def as_text(content: bytes, path: Path) -> str:
    text = charset_normalizer.from_bytes(content, threshold=1, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if text is None:
        raise InputError(f"{path} is not a text file.")
    return str(text)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(as_text(read_bytes(path, MAX_TOML_BYTES), path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply.") from None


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


class Saved(Frozen):
    """A JSON file that curbwise writes. Its `format` field is a Literal of the one version that it reads."""

    def save(self, path: Path) -> None:
        """Replaces the file in one step, so that a reader finds the old file or the new."""
        draft = path.with_suffix(f".{os.getpid()}.draft")
        try:
            with draft.open("w", encoding="utf-8") as file:
                file.write(self.model_dump_json())
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    @classmethod
    def load(cls, path: Path | str) -> Self:
        try:
            return cls.model_validate_json(read_bytes(Path(path), MAX_SAVED_BYTES))
        except ValidationError as error:
            if any(problem["loc"] == ("format",) for problem in error.errors()):
                raise InputError(f"{path} was written by a newer curbwise. Upgrade this one.") from None
            raise InputError(f"{path} is damaged, or is another kind of file ({explain(error)[:300]}).") from None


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


def _zone(name: Any) -> Any:
    if not isinstance(name, str):
        return name
    try:
        return ZoneInfo(name.strip())
    except (KeyError, ValueError, OSError):
        known = {zone.casefold(): zone for zone in available_timezones()}
        if name.strip().casefold() in known:
            return ZoneInfo(known[name.strip().casefold()])
        hint = did_you_mean(name, known.values()) or " Use a name such as 'America/Los_Angeles'."
        raise ValueError(f"{name!r} is not a time zone.{hint}") from None


Zone = Annotated[ZoneInfo, BeforeValidator(_zone)]
Unit = Annotated[SpeedUnit, BeforeValidator(lambda unit: "km/h" if unit in ("kmh", "kph") else unit)]
