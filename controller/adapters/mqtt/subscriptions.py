"""Which topics the service takes, and where each message goes.

There are 3 filters for each site, one for each feed, and curbwise/doctor. AWS IoT Core allows 50 on a connection.
"""

import threading
from collections.abc import Callable, Iterable
from typing import NamedTuple

from paho.mqtt.matcher import MQTTMatcher

from controller.service.intake import Delivery
from controller.service.payloads import MAX_BYTES, MAX_FLIGHTS_BYTES
from controller.service.receipts import NO_RECEIPT

SITE_TOPICS = {"readings/+": MAX_BYTES, "flights": MAX_FLIGHTS_BYTES, "shown": MAX_BYTES}
PROBE_ROADWAY = "doctor"
"""The doctor's round trip goes where a reading would, under this name."""

Inbox = Callable[[Delivery], None]
"""It is called on the network's thread, so it must not wait."""


class Subscription(NamedTuple):
    filter: str
    inbox: Inbox
    max_bytes: int
    """A larger payload is cut to one byte more, which is enough to refuse it."""
    prefix: str = ""
    """Taken off the front of the topic."""


def site_filters(site: str) -> list[str]:
    return [f"curbwise/{site}/{topic}" for topic in SITE_TOPICS]


def site_subscriptions(site: str, inbox: Inbox) -> list[Subscription]:
    prefix = f"curbwise/{site}/"
    return [Subscription(prefix + topic, inbox, max_bytes, prefix) for topic, max_bytes in SITE_TOPICS.items()]


def probe_topic(site: str) -> str:
    return f"curbwise/{site}/readings/{PROBE_ROADWAY}"


class Router:
    def __init__(self, subscriptions: Iterable[Subscription]) -> None:
        self._matcher = MQTTMatcher()  # type: ignore[no-untyped-call]
        by_filter: dict[str, list[Subscription]] = {}
        for subscription in subscriptions:
            by_filter.setdefault(subscription.filter, []).append(subscription)
            self._matcher[subscription.filter] = by_filter[subscription.filter]
        self.filters = list(by_filter)

    def deliver(
        self, topic: str, payload: bytes, retained: bool, acknowledge: Callable[[], None], receipt: int = NO_RECEIPT
    ) -> bool:
        """To each subscription that matches; it is acknowledged once all have stored it. False if none does."""
        takers = [each for group in self._matcher.iter_match(topic) for each in group]  # type: ignore[no-untyped-call]
        if len(takers) > 1:
            acknowledge = _on_last_call(len(takers), acknowledge)
        for taker in takers:
            cut = payload[: taker.max_bytes + 1]
            taker.inbox(Delivery(topic.removeprefix(taker.prefix), cut, retained, acknowledge, receipt))
        return bool(takers)


def _on_last_call(calls: int, then: Callable[[], None]) -> Callable[[], None]:
    earlier = threading.Semaphore(calls - 1)
    return lambda: None if earlier.acquire(blocking=False) else then()
