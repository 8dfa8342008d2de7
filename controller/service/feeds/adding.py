"""Adds suggested feeds to the configuration's file."""

import tomllib
from collections.abc import Collection, Sequence
from pathlib import Path

import tomlkit
from paho.mqtt.client import topic_matches_sub

from controller.config.feeds import FeedSettings
from controller.config.flights import FlightFeed
from controller.config.loading import parse_config
from controller.config.site import SiteSettings
from controller.service.feeds.suggestion import Suggestion
from controller.storage.site import Site
from estimators.errors import InputError
from estimators.support.text_files import MAX_TOML_BYTES, as_utf8, read_bytes


def as_toml(site: str, suggestions: Sequence[Suggestion]) -> str:
    return "\n".join(
        f"[[sites.{site}.{each.key}]]\n{tomlkit.dumps(each.table)}" + "".join(f"# {doubt}\n" for doubt in each.doubts)
        for each in suggestions
    )


def feeds_reading(settings: SiteSettings, topics: Collection[str]) -> list[FeedSettings | FlightFeed]:
    feeds: list[FeedSettings | FlightFeed] = [*settings.feeds, *settings.flights.feeds]
    return [feed for feed in feeds if feed.topic and any(topic_matches_sub(feed.topic, topic) for topic in topics)]


def add_feeds(path: Path, site: Site, suggestions: Sequence[Suggestion]) -> None:
    """At the file's end, so that its comments stay. All are added or none."""
    for suggestion in suggestions:
        if not suggestion.is_ready:
            raise InputError(" ".join(suggestion.doubts))
        if taken := feeds_reading(site.settings, suggestion.topics):
            raise InputError(f"The site already has a feed for {taken[0].topic}.")
    old = as_utf8(read_bytes(path, MAX_TOML_BYTES), path).decode().replace("\r\n", "\n")
    text = f"{old.rstrip()}\n\n{as_toml(site.name, suggestions)}"
    try:
        parse_config(tomllib.loads(text), path)
    except tomllib.TOMLDecodeError:
        raise InputError(f"{path} gives the site or its feeds inline, so add this one there by hand.") from None
    try:
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
