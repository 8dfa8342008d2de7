"""What a site must remember across a restart: the core's state, and people's orders."""

from dataclasses import replace

from pydantic import TypeAdapter

from controller.core.orders import Mode, Orders
from controller.core.state import State
from controller.journal.database import Journal

_STATE, _ORDERS = TypeAdapter(State), TypeAdapter(Orders)


def load_state(journal: Journal) -> State:
    stored = journal.recall("state")
    return _STATE.validate_json(stored) if stored else State()


def save_state(journal: Journal, state: State) -> None:
    journal.remember("state", _STATE.dump_json(state).decode())


def load_orders(journal: Journal, configured_mode: Mode) -> Orders:
    """The mode is whichever was set last: in the console, or by changing the configuration."""
    stored = journal.recall("orders")
    orders = _ORDERS.validate_json(stored) if stored else Orders(configured_mode)
    if journal.recall("configured_mode") != configured_mode:
        orders = replace(orders, mode=configured_mode)
        journal.remember("configured_mode", configured_mode)
        save_orders(journal, orders)
    return orders


def save_orders(journal: Journal, orders: Orders) -> None:
    journal.remember("orders", _ORDERS.dump_json(orders).decode())
