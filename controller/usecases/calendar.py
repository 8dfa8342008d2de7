"""What people do to a site's calendar. A change holds from now on, and leaves what has happened as it was."""

from controller.storage.installed_loads import installed_loads
from controller.storage.site import Site
from estimators.domain.calendar import Entry
from estimators.domain.trip_rates import TripRates, default_trip_rates
from estimators.domain.vocabulary import Roadway

DEFAULT_LOADS = {"load_factor": 0.84, "local_share": 0.75}
"""The default airport's, whose file takes pandas to read."""


def with_trip_rates(site: Site, entry: Entry) -> Entry:
    """Its people come and go as the site's passengers do."""
    if not entry.people:
        return entry.but(vehicles_per_person=None) if entry.vehicles_per_person else entry
    rates = TripRates.load(site.trip_rates_path) if site.trip_rates_path.exists() else default_trip_rates()
    loads = installed_loads(site) or DEFAULT_LOADS
    per_seat = rates.per_departing_seat if entry.roadway is Roadway.DEPARTURES else rates.per_arriving_seat
    people_per_seat = loads["load_factor"] * loads["local_share"]
    return entry.but(vehicles_per_person=tuple(vehicles / people_per_seat for vehicles in per_seat))
