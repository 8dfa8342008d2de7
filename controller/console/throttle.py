"""Slows down the guessing of passwords."""

import ipaddress
import math
from collections import OrderedDict
from contextlib import suppress

from estimators.domain.vocabulary import HOUR, MINUTE

FREE_PER_NAME, FREE_PER_ADDRESS = 5, 20
FIRST_WAIT, LONGEST_WAIT = 5, 15 * MINUTE
FORGET_AFTER = 12 * HOUR
MOST_REMEMBERED = 20_000


class Throttle:
    """After a few failures, each further one doubles the wait.

    Failures count against the address that they came from, so nobody can lock a duty manager out from afar.
    """

    def __init__(self) -> None:
        self._failures: OrderedDict[tuple[str, str | None], tuple[int, float]] = OrderedDict()

    def seconds_to_wait(self, address: str, name: str, now: float) -> int:
        waits = [0.0]
        for key, free in _keys(address, name):
            count, last = self._failures.get(key, (0, now))
            if count >= free:
                waits.append(last + min(FIRST_WAIT << min(count - free, 10), LONGEST_WAIT) - now)
        return math.ceil(max(waits))

    def failed(self, address: str, name: str, now: float) -> None:
        for key, _ in _keys(address, name):
            count, last = self._failures.pop(key, (0, now))
            self._failures[key] = (count + 1 if now - last < FORGET_AFTER else 1, now)
        while len(self._failures) > MOST_REMEMBERED:
            self._failures.popitem(last=False)

    def succeeded(self, address: str, name: str) -> None:
        """Forgives the address only this name's failures, or one good account would buy guesses at the others."""
        (of_name, _), (of_address, _) = _keys(address, name)
        forgiven, _ = self._failures.pop(of_name, (0, 0))
        if of_address in self._failures:
            count, last = self._failures[of_address]
            self._failures[of_address] = (max(0, count - forgiven), last)


def _keys(address: str, name: str) -> list[tuple[tuple[str, str | None], int]]:
    # One IPv6 host may use any address of its /64. A proxy may write an IPv4 address as IPv6, and those all share one.
    with suppress(ValueError):
        ipv6 = ipaddress.IPv6Address(address)
        address = str(ipv6.ipv4_mapped or ipaddress.IPv6Network((ipv6, 64), strict=False))
    return [((address, name), FREE_PER_NAME), ((address, None), FREE_PER_ADDRESS)]
