"""The engines that can drive a scenario's traffic, by name."""

from simulators.airport import Airport
from simulators.landside import Landside
from simulators.sumo_airport import SumoAirport

ENGINES: dict[str, type[Landside]] = {"own": Airport, "sumo": SumoAirport}
