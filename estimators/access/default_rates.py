"""The default airport's trip rates, worked out beforehand so that the service needs neither pandas nor a logit."""

from pathlib import Path

from estimators.demand.trip_rates import TripRates

DEFAULT_RATES_PATH = Path(__file__).with_name("default_trip_rates.json")


def default_trip_rates() -> TripRates:
    return TripRates.load(DEFAULT_RATES_PATH)
