"""The trip rates behind a site's forecast. Without a scenario they need no pandas, so the service can ask too."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from estimators.access.default_rates import default_trip_rates
from estimators.demand.trip_rates import TripRates

if TYPE_CHECKING:
    from controller.site import Site


def site_trip_rates(site: Site, scenario_path: Path | None = None) -> TripRates:
    """From the site's installed model, or from the default one if it has none."""
    if scenario_path is None:
        return TripRates.load(site.trip_rates_path) if site.trip_rates_path.exists() else default_trip_rates()
    from controller.files.airport import run_scenario
    from controller.installed_airport import installed_model

    return run_scenario(installed_model(site), scenario_path).rates
