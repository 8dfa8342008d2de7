"""A site's own copy of its ground-access model, so that a scenario runs against what the forecast really uses."""

from functools import cache
from pathlib import Path
from typing import ClassVar, Literal

import pandas as pd

from controller.storage.installed_loads import AIRPORT_FILE
from controller.storage.site import Site
from estimators.access.airport import Airport
from estimators.access.model import AccessModel
from estimators.choice import ChoiceModel
from estimators.domain.trip_rates import TripRates
from estimators.errors import InputError
from estimators.support.saved import MAX_SAVED_BYTES, Json, Saved, Upgrade


def _with_segment_constants(document: Json) -> Json:
    fitted = {name: model | {"format": 2} for name, model in document["fitted"].items()}
    return document | {"fitted": fitted, "segment_constants": {}}


def _with_no_source(document: Json) -> Json:
    return document | {"source": None, "before_edits": None}


def _with_usual_peaks(document: Json) -> Json:
    """A lot may now have `days_between_peaks`, and one without it has the default."""
    return document


class InstalledAirport(Saved):
    UPGRADES: ClassVar[tuple[Upgrade, ...]] = (_with_segment_constants, _with_no_source, _with_usual_peaks)

    format: Literal[4] = 4
    airport: Airport
    parties: dict[str, dict[str, list[float | str | None]]]
    fitted: dict[str, ChoiceModel]
    constants: dict[str, dict[str, float]]
    segment_constants: dict[str, dict[str, dict[str, float]]]
    source: str | None
    """The path of the file that it was read from."""
    before_edits: Airport | None
    """The airport before edits that calibration cancelled, until somebody says what they mean."""


def install(site: Site, model: AccessModel, source: Path | None, before_edits: Airport | None) -> TripRates:
    """The files that the model was read from are not needed afterwards."""
    rates = model.trip_rates()
    parties = {
        name: table.astype(object).where(table.notna(), None).to_dict("list") for name, table in model.parties.items()
    }
    kept = {name: value for name, value in vars(model).items() if name in InstalledAirport.model_fields}
    origin = {"source": source and str(source.resolve()), "before_edits": before_edits}
    copy = InstalledAirport.model_validate(kept | origin | {"parties": parties})
    if len(copy.model_dump_json().encode()) > MAX_SAVED_BYTES:
        raise InputError(f"The parties take more than the limit of {MAX_SAVED_BYTES // 2**20} MB. Use fewer of them.")
    site.folder.mkdir(parents=True, exist_ok=True)
    copy.save(_path(site))
    rates.save(site.trip_rates_path)
    return rates


def installed_copy(site: Site) -> InstalledAirport | None:
    if not site.trip_rates_path.exists():
        return None
    if not _path(site).exists():
        raise InputError(f"{site.trip_rates_path} has no model beside it. Run `curbwise choice airport install`.")
    return InstalledAirport.load(_path(site))


def installed_model(site: Site) -> AccessModel:
    """The default one if none is installed."""
    if not (copy := installed_copy(site)):
        return _default_model()
    parties = {name: pd.DataFrame(columns) for name, columns in copy.parties.items()}
    for name, table in parties.items():
        table.attrs["source"] = f"the installed table of {name}"
    return AccessModel(copy.airport, parties, copy.fitted, copy.constants, copy.segment_constants)


@cache
def _default_model() -> AccessModel:
    return AccessModel.default()


def _path(site: Site) -> Path:
    return site.folder / AIRPORT_FILE
