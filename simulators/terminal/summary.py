"""What a run comes to. Every figure counts people, not parties, and "by hour" means the local hour of the day."""

from estimators.support.documents import Frozen
from simulators.terminal.layout import Need


class Spread(Frozen):
    """All 0 where there was nobody."""

    mean: float
    p95: float
    max: float


class Histogram(Frozen):
    width: float
    counts: list[int]


class FacilityUse(Frozen):
    name: str
    need: Need
    visits: int
    connecting_visits: int
    """Of those."""
    minutes: Spread
    most_present: int
    present_by_quarter_hour: list[float]
    minutes_by_hour: list[float | None]


class QueueUse(Frozen):
    passengers: int
    wait_minutes: Spread
    wait_minutes_by_hour: list[float | None]
    most_staff_by_hour: list[int]


class Flow(Frozen):
    """The passengers of one direction."""

    entered: int
    left: int
    """On their flight, or by the curb."""
    missed: int
    minutes_in_terminal: Spread
    at_curb_by_quarter_hour: list[float]


class Summary(Frozen):
    flights: int
    days: int
    seed: int
    load_factor: float
    local_share: float
    long_haul_seats: int
    passengers: int
    """Those who start or end here."""
    connecting_passengers: int
    """Each counts once, with the flight that they leave on. Only the figures for facilities include them."""
    missed_flights: int
    """Passengers who missed theirs."""
    missed_after_a_visit: int
    discretionary_minutes: Spread
    """Per visit."""
    discretionary_histogram: Histogram
    stay_minutes_by_hour: dict[Need, list[float | None]]
    walked_metres: Spread
    walked_histogram: Histogram
    shops_visited: Spread
    shops_histogram: Histogram
    departing: Flow
    arriving: Flow
    facilities: list[FacilityUse]
    queues: dict[str, QueueUse]
    curb_profiles: dict[str, list[float]]
    """As in `CurbProfiles`, for the kinds of flight in the schedule."""
