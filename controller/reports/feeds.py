"""What `curbwise feeds` shows."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from paho.mqtt.client import topic_matches_sub
from pydantic import ValidationError

from controller.config.feeds import FeedSettings
from controller.config.flights import FlightFeed
from controller.reports.report import Report
from controller.service.feeds.adding import as_toml, feeds_reading
from controller.service.feeds.messages import read_message
from controller.service.feeds.status import FeedStatus
from controller.service.feeds.suggestion import Arrival, Suggestion
from controller.service.flight_feed import read_flights
from controller.storage.site import Site
from estimators.domain.local_time import date_and_time, iso
from estimators.errors import InputError
from estimators.support.words import counted

SHOWN_MESSAGES = 3
SHOWN_SAMPLES = 12
SHOWN_LENGTH = 400


def status_report(statuses: Sequence[FeedStatus]) -> Report:
    report = Report(
        document=[
            {"roadway": feed.roadway, "feed": feed.name, "alarm": trouble, "detail": detail}
            | {"lanes": [{"lane": lane.name, "alarm": lane.trouble, "detail": lane.detail} for lane in lanes]}
            for feed, trouble, detail, lanes in statuses
        ]
    )
    for status in statuses:
        report.lines(f"{status.feed.roadway.label} feed {status.feed.name}: {status.detail}")
        report.lines(*(f"  {lane.name}: {lane.detail}" for lane in status.lanes))
    if not statuses:
        report.lines("The site has no feeds. `curbwise feeds listen TOPIC` suggests one.")
    return report


def listening_report(site: Site, arrivals: Sequence[Arrival], suggestions: Sequence[Suggestion]) -> Report:
    topics = Counter(arrival.topic for arrival in arrivals)
    report = Report(document={"topics": topics, "samples": [], "flights": [], "suggestion": None, "doubts": []})
    report.lines(f"Heard {counted(len(arrivals), 'message')} on {counted(len(topics), 'topic')}. The latest:")
    for arrival in arrivals[-SHOWN_MESSAGES:]:
        text = " ".join(arrival.payload[:SHOWN_LENGTH].decode(errors="backslashreplace").split())
        report.lines(_printable(f"  {arrival.topic}  {text}"))

    feeds: list[FeedSettings | FlightFeed] = feeds_reading(site.settings, topics)
    title = "As the site's feeds read them" if feeds else "As the suggested feeds would read them"
    for suggestion in () if feeds else suggestions:
        with suppress(ValidationError):  # a doubt says what it lacks
            feeds.append((FlightFeed if suggestion.is_flights else FeedSettings).model_validate(suggestion.table))
    causes = _add_samples(report, title, site, [f for f in feeds if isinstance(f, FeedSettings)], arrivals)
    causes += _add_flights(report, title, site, [f for f in feeds if isinstance(f, FlightFeed)], arrivals)
    report.document["unread"] = list(causes)
    report.cautions(f"Would be set aside, {counted(count, 'time')}: {cause}." for cause, count in causes.most_common(5))

    if not suggestions:
        report.fail("none of them is JSON with a time in it, as ISO 8601 or as seconds or milliseconds since 1970.")
        return report
    toml = as_toml(site.name, suggestions)
    doubts = [doubt for suggestion in suggestions for doubt in suggestion.doubts]
    report.document |= {"suggestion": suggestions[0].table, "toml": toml, "doubts": doubts}
    report.text("For curbwise.toml. Check it against the maker's manual:")
    report.text(toml)
    return report


def _add_flights(
    report: Report, title: str, site: Site, feeds: Sequence[FlightFeed], arrivals: Sequence[Arrival]
) -> Counter[str]:
    """Of each topic's longest message. Gives the causes of what would be set aside."""
    causes: Counter[str] = Counter()
    rows = []
    for topic, payload in {a.topic: a.payload for a in sorted(arrivals, key=lambda a: len(a.payload))}.items():
        for feed in (feed for feed in feeds if topic_matches_sub(feed.topic, topic)):
            try:
                count, updates, troubles = read_flights(site.settings.flights, feed, payload, site.zone)
            except InputError as error:
                causes[str(error)] += 1
                continue
            causes.update(cause for cause, _ in troubles)
            flights = list(updates)
            figures = {"rows": count, "aircraft": len(flights), "cancelled": sum(bool(f.cancelled) for f in flights)}
            figures["seats"] = sum(flight.seats or 0 for flight in flights)
            report.document["flights"].append({"topic": topic} | figures)
            first = next((f"{f.flight} {f.direction}, {date_and_time(f.scheduled, site.zone)}" for f in flights), "")
            rows.append((_printable(topic), _printable(first), *(f"{figure:,}" for figure in figures.values())))
    if rows:
        header = "Topic", "First flight", "Rows", "Aircraft", "Cancelled", "Seats"
        report.listing(title, header, rows[:SHOWN_SAMPLES], text_columns=2)
    return causes


def _add_samples(
    report: Report, title: str, site: Site, feeds: Sequence[FeedSettings], arrivals: Sequence[Arrival]
) -> Counter[str]:
    samples: list[dict[str, Any]] = report.document["samples"]
    causes: Counter[str] = Counter()
    for arrival in arrivals:
        for feed in (feed for feed in feeds if topic_matches_sub(feed.name, arrival.topic)):
            try:
                read = read_message(
                    feed, arrival.topic, arrival.payload, site.zone, site.settings.speed_unit, int(arrival.time)
                )
            except InputError as error:
                causes[str(error)] += 1
                continue
            causes.update(read.causes)
            samples += [
                {
                    "lane": s.lane,
                    "time": iso(s.start, site.zone),
                    "seconds": s.seconds,
                    "flow": s.flow,
                    "speed": s.speed,
                }
                for s in read.samples
            ]
    if samples:
        rows = [
            (
                _printable(s["lane"]),
                s["time"][11:19],
                *("" if s[k] is None else f"{s[k]:.4g}" for k in ("seconds", "flow", "speed")),
            )
            for s in samples[-SHOWN_SAMPLES:]
        ]
        report.listing(title, ("Lane", "From", "Seconds", "Vehicles", site.settings.speed_unit), rows, text_columns=2)
    return causes


def _printable(text: str) -> str:
    """A sender's control characters must not reach the terminal."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)
