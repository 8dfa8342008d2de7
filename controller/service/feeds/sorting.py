"""Sorts what was overheard on a broker into feeds: one for each roadway's detectors, or each side of a flight board."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

from paho.mqtt.client import topic_matches_sub

from controller.config.site import SiteSettings
from controller.service.feeds.flight_suggestion import suggest_flights
from controller.service.feeds.suggestion import Arrival, Suggestion, named_roadway, suggest
from estimators.domain.vocabulary import Direction, Roadway

_WAYS: dict[Roadway | None, Direction] = {Roadway.DEPARTURES: Direction.DEPARTURE, Roadway.ARRIVALS: Direction.ARRIVAL}


def suggest_feeds(
    topic: str, arrivals: Sequence[Arrival], site: SiteSettings, roadway: Roadway | None
) -> list[Suggestion]:
    """`roadway` is the user's word for every detector, and for a board whose topic names no side."""
    boards = [
        suggest_flights(topic, heard, site.timezone, site.flights, _WAYS.get(side))
        for side, heard in _by_side(arrivals, lambda name: named_roadway(name) or roadway).items()
    ]
    rest = [arrival for arrival in arrivals if not any(board and arrival.topic in board.topics for board in boards)]
    detectors = [
        suggest(topic, heard, site.timezone, side)
        for side, heard in _by_side(rest, lambda name: roadway or named_roadway(name)).items()
    ]
    suggestions = [each for each in (*detectors, *boards) if each]
    # A heartbeat has a time too.
    suggestions = [each for each in suggestions if each.is_flights or "speed" in each.table] or suggestions
    everything = {arrival.topic for arrival in arrivals}
    return [_narrowed(each, everything - each.topics) for each in suggestions]


def _by_side(arrivals: Sequence[Arrival], side: Callable[[str], Roadway | None]) -> dict[Roadway | None, list[Arrival]]:
    sides = defaultdict(list)
    for arrival in arrivals:
        sides[side(arrival.topic)].append(arrival)
    return sides


def _narrowed(suggestion: Suggestion, others: Collection[str]) -> Suggestion:
    """With a filter that leaves out the other topics."""
    if not others:
        return suggestion
    paths = [topic.split("/") for topic in suggestion.topics]
    levels = [names[0] if len(set(names)) == 1 else "+" for names in zip(*paths, strict=False)]
    topic = "/".join(levels + ["#"] * (len(set(map(len, paths))) > 1))
    suggestion = suggestion._replace(table=suggestion.table | {"topic": topic})
    if stray := sorted(other for other in others if topic_matches_sub(topic, other)):
        doubt = f"Narrow the topic, or use a table for each: it also covers {stray[0]!a}."
        return suggestion._replace(doubts=[*suggestion.doubts, doubt], is_ready=False)
    return suggestion
