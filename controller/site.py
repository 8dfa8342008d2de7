"""One fork: its settings, where its data is kept, and the rules that follow from both."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from controller.config import Config, RoadwaySettings, SiteSettings
from controller.core.reactive import ReactiveRule
from controller.core.state import Rules
from controller.journal.database import Journal
from estimators.congestion import Basis, Curves, SpeedFlowCurve
from estimators.documents import did_you_mean
from estimators.errors import InputError
from estimators.vocabulary import MINUTE

# A model brings in numba and scipy, which importing a file has no use for.
if TYPE_CHECKING:
    from estimators.demand.chain import DemandChain
    from estimators.site_model import SiteModel


@dataclass(frozen=True)
class Site:
    name: str
    settings: SiteSettings
    folder: Path

    @property
    def zone(self) -> ZoneInfo:
        return self.settings.timezone

    @property
    def journal_path(self) -> Path:
        return self.folder / "journal.sqlite"

    @property
    def model_path(self) -> Path:
        return self.folder / "model.json"

    @property
    def trip_rates_path(self) -> Path:
        return self.folder / "trip_rates.json"

    @property
    def curb_profiles_path(self) -> Path:
        return self.folder / "curb_profiles.json"

    def open_journal(self) -> Journal:
        return Journal(self.journal_path, self.zone, self.settings.speed_unit)

    def load_model(self) -> SiteModel | None:
        from estimators.site_model import SiteModel

        if not self.model_path.exists():
            return None
        try:
            model = SiteModel.load(self.model_path)
        except InputError as error:
            raise InputError(f"{error} `curbwise fit` would replace it.") from None
        if model.speed_unit is not self.settings.speed_unit:
            raise InputError(
                f"{self.model_path} is in {model.speed_unit}, the site in {self.settings.speed_unit}. "
                "Run `curbwise fit` to replace it."
            )
        return model

    def each_curve(self, model: SiteModel | None) -> tuple[SpeedFlowCurve | None, SpeedFlowCurve | None]:
        """What was learned, with what is configured in its place."""
        departures, arrivals = model.curves if model else (None, None)
        return _configured(departures, self.settings.departures), _configured(arrivals, self.settings.arrivals)

    def curves(self, model: SiteModel | None) -> Curves | None:
        departures, arrivals = self.each_curve(model)
        return (departures, arrivals) if departures and arrivals else None

    def rules(self, model: SiteModel | None) -> Rules:
        curves, min_lit_seconds = self.curves(model), self.settings.min_lit_minutes * MINUTE
        if not (model and model.dynamics and curves):
            return Rules(self.zone, curves, ReactiveRule(), min_lit_seconds)
        from controller.core.planner import Planner

        planner = Planner(
            model.dynamics, curves, model.response, self.settings.diversion_penalty_minutes, min_lit_seconds
        )
        planner.warm_up(self.zone, self.settings.speed_unit)
        return Rules(self.zone, curves, planner, min_lit_seconds)

    def demand_chain(self) -> DemandChain:
        """The site's own trip rates and curb profiles where it has them, else the built-in ones."""
        from estimators.demand.chain import load_chain

        return load_chain(self.trip_rates_path, self.curb_profiles_path)


def all_sites(config: Config) -> list[Site]:
    return [Site(name, settings, config.data_folder / name) for name, settings in config.sites.items()]


def find_site(config: Config, name: str | None) -> Site:
    sites = {site.name: site for site in all_sites(config)}
    if name is None and len(sites) > 1:
        raise InputError(f"There are several sites ({', '.join(sites)}). Name one with --site.")
    if name is not None and name not in sites:
        raise InputError(f"There is no site {name!r}, only {', '.join(sites)}.{did_you_mean(name, sites)}")
    return sites[name or next(iter(sites))]


def _configured(learned: SpeedFlowCurve | None, settings: RoadwaySettings) -> SpeedFlowCurve | None:
    given = settings.model_dump(exclude_none=True)
    if learned is None:
        complete = len(given) == len(RoadwaySettings.model_fields)
        return SpeedFlowCurve(basis=Basis.CONFIGURED, **given) if complete else None
    if settings.critical_speed:
        given["basis"] = Basis.CONFIGURED
    return learned.model_copy(update=given)
