"""Tells a broker's second delivery of one message from a second message with the same bytes.

A broker resends under the same packet id (MQTT 3.1.1, 4.4), and as a rule only on a new connection. The DUP flag does
not settle it, since the first try may never have come, and some brokers do not set it. An id is free again once it is
acknowledged. So a receipt is the packet id, together with how often the connection has had a new message under it.
"""

from collections import Counter
from collections.abc import Collection

PACKET_IDS = 2**16
RECEIPTS = 2**31
NO_RECEIPT = 0
"""Of a retained message, or one that no broker sent. It is a copy of any other with the same bytes."""


class Receipts:
    """One connection's."""

    def __init__(self) -> None:
        self._uses = Counter({0: 1})  # QoS 0 has no packet id, and is never sent again

    def issue(self, packet_id: int, dup: bool, retained: bool) -> int:
        if not dup or not self._uses[packet_id]:
            self._uses[packet_id] += 1
        return NO_RECEIPT if retained else (packet_id + (self._uses[packet_id] - 1) * PACKET_IDS) % RECEIPTS


def is_copy(receipt: int, earlier: Collection[int]) -> bool:
    """`earlier` are the receipts of the stored messages with the same bytes."""
    if receipt == NO_RECEIPT:
        return bool(earlier)
    # Only an id's first use on a connection can be left over from the connection before.
    return any(receipt in (other, other % PACKET_IDS) for other in earlier)
