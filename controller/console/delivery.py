"""Which of a site's signs are not known to have the decision in force."""

from typing import NamedTuple

from controller.console.snapshot import Snapshot
from controller.core.alarms import AlarmKind, Part
from controller.core.orders import Mode
from controller.explanations.alarms import alarm_title


class Unreached(NamedTuple):
    name: str
    cause: str
    pending: bool = False
    """Nothing is known to be wrong, and it may yet confirm."""


def unreached(snapshot: Snapshot, broker_online: bool) -> list[Unreached]:
    if snapshot.orders.mode is Mode.SHADOW:
        return []
    site, wanted, found = snapshot.site, snapshot.decision.message, []
    if not broker_online:
        found.append(Unreached(f"Signs that follow curbwise/{site.name}/sign", "The MQTT broker is not connected"))
    elif snapshot.confirmation and snapshot.confirmation.message is not wanted:
        found.append(Unreached("The sign", f"It still reports {snapshot.confirmation.message.label}", pending=True))
    # A sign with errors still shows what it is sent.
    troubles = {a.subject: a for a in snapshot.alarms if a.kind.part is Part.SIGN and a.kind != AlarmKind.SIGN_ERRORS}
    answering = [name for name, sign in site.settings.signs.items() if sign.host]
    for status in snapshot.signs:
        if status.showing is wanted:
            continue
        if trouble := troubles.get(status.name):
            found.append(Unreached(f"Sign {status.name}", (status.detail or alarm_title(trouble)).rstrip(".")))
        elif status.name in answering:
            found.append(Unreached(f"Sign {status.name}", "It does not report the message yet", pending=True))
    return found
