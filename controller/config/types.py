"""Kinds of value that several tables of the configuration share."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field, ValidationInfo


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    return Path(info.context["folder"], path) if info.context else path


ConfigPath = Annotated[Path, AfterValidator(_beside_config)]
"""A relative path starts at the configuration's folder, wherever the command is run."""
Port = Annotated[int, Field(ge=1, le=65535)]


def first_repeat(keys: list[str]) -> tuple[int, int] | None:
    """The places of the first two that are the same."""
    return next(((keys.index(key), place) for place, key in enumerate(keys) if keys.index(key) != place), None)
