"""Everything that `curbwise fit` learns about a site, as one versioned JSON file."""

import json
import os
from pathlib import Path
from typing import Self

from pydantic import ValidationError

from estimators.congestion import SpeedFlowCurve
from estimators.documents import Frozen, explain, read_bytes
from estimators.errors import InputError
from estimators.vocabulary import Instant, SpeedUnit

FORMAT = 1
MAX_BYTES = 64 * 2**20


class SiteModel(Frozen):
    format: int = FORMAT
    fitted_at: Instant
    history_start: Instant
    history_end: Instant
    speed_unit: SpeedUnit
    curves: tuple[SpeedFlowCurve | None, SpeedFlowCurve | None]
    """As learned; None for a roadway with too few readings."""

    def save(self, path: Path) -> None:
        """Replaces the file in one step, so that a reader finds the old model or the new."""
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
    def load(cls, path: Path) -> Self:
        try:
            stored = json.loads(read_bytes(path, MAX_BYTES))
            if isinstance(stored, dict) and stored.get("format", FORMAT) != FORMAT:
                raise InputError(f"{path} has format {stored['format']}, from a newer curbwise. Upgrade this one.")
            return cls.model_validate(stored)
        except (ValueError, RecursionError) as error:
            cause = explain(error) if isinstance(error, ValidationError) else error
            raise InputError(f"{path} is damaged ({cause}). Run `curbwise fit` to replace it.") from None
