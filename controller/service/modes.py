"""A change of mode, which is the same whether an operator or the configuration asks for it."""

from dataclasses import replace

from controller.core.orders import Mode, Orders, Override
from controller.storage.journal import actions, saved_state
from controller.storage.journal.database import Journal
from controller.storage.site import Site
from estimators.domain.local_time import date_and_time
from estimators.domain.vocabulary import Instant
from estimators.support.words import listed


def switch_mode(orders: Orders, mode: Mode, now: Instant) -> tuple[Orders, str]:
    """The new orders, and what the audit log says of the change."""
    if mode is orders.mode:
        return orders, f"Kept {mode} mode"
    detail, overrides = f"Changed from {orders.mode} to {mode}", orders.overrides
    # Otherwise it would light the sign again, unasked, on the way out of shadow mode.
    begun = [override_name(o) for o in overrides if o.start <= now < o.until]
    if Mode.SHADOW in (mode, orders.mode) and begun:
        detail, overrides = f"{detail}, which ended {listed(begun)}", not_yet_begun(orders, now)
    return replace(orders, mode=mode, overrides=overrides, approval=None), detail


def resume_orders(journal: Journal, configured: Mode, now: Instant) -> Orders:
    """The mode is whichever was set last: in the console, or by changing the configuration."""
    orders = saved_state.load_orders(journal) or Orders(configured)
    if journal.recall("configured_mode") != configured:
        if orders.mode is not configured:
            orders, detail = switch_mode(orders, configured, now)
            actions.store(journal, actions.Action("configuration", "mode", detail), now)
        journal.remember("configured_mode", configured)
        saved_state.save_orders(journal, orders)
    return orders


def overrides_to_come(site: Site, now: Instant) -> list[str]:
    """Names each override that the service would resume on starting, or show later."""
    with site.open_journal() as journal:
        orders = saved_state.load_orders(journal)
    return [
        f"{override_name(o)} from {date_and_time(o.start, site.zone)} to {date_and_time(o.until, site.zone)}"
        for o in (orders.overrides if orders else ())
        if o.until > now
    ]


def not_yet_begun(orders: Orders, now: Instant) -> tuple[Override, ...]:
    return tuple(o for o in orders.overrides if o.start > now)


def override_name(override: Override) -> str:
    return f"{override.operator}'s {override.message.label}"
