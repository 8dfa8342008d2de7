"""Keeps asking whether the broker's access list lets the service work. It reports only what is proved.

Mosquitto grants a subscription that its access list then keeps empty, so the doctor's checks are made after connecting
and every 5 minutes. Proof that no reading can come in, or no decision go out, raises `broker_unreachable` and fails
/readyz.
"""

import logging
import math
import threading
import time
from collections.abc import Callable, Sequence

from controller.adapters.mqtt import access
from controller.adapters.mqtt.client import (
    PROBE_TOPIC,
    STATUS_TOPIC,
    BlockingConnection,
    sign_topic,
    status,
)
from controller.adapters.mqtt.subscriptions import probe_topic
from controller.config.mqtt import MqttSettings
from estimators.domain.vocabulary import MINUTE
from estimators.errors import InputError

log = logging.getLogger(__name__)

FIRST_SECONDS = 2
"""A backlog's first readings come within this, and make probes needless."""
CHECK_SECONDS = 5 * MINUTE
RECHECK_SECONDS = 10
QUIET_SECONDS = 20 * MINUTE
"""Longer than between two readings. Until then no probe goes among them, where other subscribers would see it."""


class AccessWatch:
    def __init__(self, settings: MqttSettings, sites: Sequence[str]) -> None:
        self._settings, self._sites = settings, sites
        self._reading_at = -math.inf
        self.trouble = ""
        """What the broker does wrong, or nothing."""

    def note_reading(self) -> None:
        self._reading_at = time.monotonic()

    def run(self, closed: threading.Event, on_change: Callable[[], None]) -> None:
        rest_seconds = FIRST_SECONDS
        while not closed.wait(rest_seconds):
            try:
                before, self.trouble = self.trouble, self._find_trouble()
                if self.trouble != before:
                    on_change()
            except (OSError, InputError):  # the service's own connection reports a broker that is away
                log.debug("The broker's access list was not checked", exc_info=True)
            rest_seconds = RECHECK_SECONDS if self.trouble else CHECK_SECONDS

    def _find_trouble(self) -> str:
        is_quiet = time.monotonic() > self._reading_at + QUIET_SECONDS
        inputs = [probe_topic(site) for site in self._sites] if is_quiet else []
        with BlockingConnection(self._settings) as broker:
            # Rules that go by client id treat this connection unlike the service's, so it would prove nothing.
            if not broker.is_accepted or broker.subscribe([PROBE_TOPIC, *inputs]):
                return ""
            found = access.examine(broker, self._settings, [PROBE_TOPIC, *inputs], [*map(sign_topic, self._sites)])
        if found.unwritable:
            return f"lets no decision out on {found.unwritable[0]}"
        if set(found.unreadable) & set(inputs) and not set(found.echoing) & set(inputs):
            return "grants the subscriptions, but lets no reading in"
        # This is true, so it does no harm where a broker delivers it.
        if not found.echoing and access.may_write(self._settings, STATUS_TOPIC, status("online")) is False:
            return f"lets no message go there and back, and nothing out on {STATUS_TOPIC}"
        return ""
