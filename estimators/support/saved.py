"""The JSON documents that curbwise stores, and how an older one is brought up to date.

A document names its `format`, which counts from 1. To change one, append to its upgrades a function that takes the
last format's JSON and gives the next's. A released upgrade is never edited.

Reading upgrades in memory and writes nothing. Saving over an older file keeps a copy of it.
"""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import ValidationError

from estimators.errors import InputError
from estimators.support.documents import Frozen, explain
from estimators.support.text_files import read_bytes

MAX_SAVED_BYTES = 64 * 2**20

Json = dict[str, Any]
Upgrade = Callable[[Json], Json]


def newer_format(what: object, found: int, known: int) -> InputError:
    return InputError(f"{what} has format {found}, from a newer curbwise. This one reads up to {known}: upgrade it.")


def format_of(content: str | bytes) -> tuple[Json, int]:
    """The document and its format. Raises ValueError if it is not a document."""
    document = json.loads(content)
    found = document.get("format", 1) if isinstance(document, dict) else None
    if not isinstance(found, int) or found < 1:
        raise ValueError("it names no format")
    return document, found


def upgraded(content: str | bytes, upgrades: Sequence[Upgrade], what: object) -> str | bytes:
    """The same document in the latest format."""
    try:
        document, found = format_of(content)
        for upgrade in upgrades[found - 1 :]:
            document = upgrade(document)
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise InputError(f"{what} is damaged, or is another kind of file ({error}).") from None
    latest = len(upgrades) + 1
    if found > latest:
        raise newer_format(what, found, latest)
    return content if found == latest else json.dumps(document | {"format": latest})


def kept_copy(path: Path, format_: int) -> Path:
    """Where a file is kept as it was before an upgrade."""
    return path.with_name(f"{path.name}.format-{format_}")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a draft to fill. It then takes the file's place in one step, so a reader finds the old or the new."""
    draft = path.with_name(f"{path.name}.{os.getpid()}.draft")
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


class Saved(Frozen):
    """A subclass declares `format` as the Literal of its latest, which is one more than it has UPGRADES."""

    UPGRADES: ClassVar[tuple[Upgrade, ...]] = ()

    @classmethod
    def parse(cls, content: str | bytes, what: object) -> Self:
        """`what` names it in an error."""
        try:
            return cls.model_validate_json(upgraded(content, cls.UPGRADES, what))
        except ValidationError as error:
            raise InputError(f"{what} is damaged, or is another kind of file ({explain(error)[:300]}).") from None

    @classmethod
    def load(cls, path: Path | str) -> Self:
        return cls.parse(read_bytes(Path(path), MAX_SAVED_BYTES), path)

    def save(self, path: Path | str) -> None:
        path = Path(path)
        with suppress(InputError, ValueError):  # there is no earlier document
            earlier = read_bytes(path, MAX_SAVED_BYTES)
            if (found := format_of(earlier)[1]) != len(self.UPGRADES) + 1:
                with replacing(kept_copy(path, found)) as draft:
                    draft.write_bytes(earlier)
        with replacing(path) as draft:
            draft.write_text(self.model_dump_json(), encoding="utf-8")
