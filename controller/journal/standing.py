"""What a site must remember across a restart: the core's state, and people's orders."""

from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from controller.core.orders import Orders
from controller.core.state import State
from controller.journal.database import Journal
from estimators.errors import InputError

Kept = TypeVar("Kept")
_STATE, _ORDERS = TypeAdapter(State), TypeAdapter(Orders)


def load_state(journal: Journal) -> State:
    return _recall(journal, "state", _STATE) or State()


def save_state(journal: Journal, state: State) -> None:
    journal.remember("state", _STATE.dump_json(state).decode())


def load_orders(journal: Journal) -> Orders | None:
    return _recall(journal, "orders", _ORDERS)


def save_orders(journal: Journal, orders: Orders) -> None:
    journal.remember("orders", _ORDERS.dump_json(orders).decode())


def _recall(journal: Journal, key: str, adapter: TypeAdapter[Kept]) -> Kept | None:
    stored = journal.recall(key)
    try:
        return adapter.validate_json(stored) if stored else None
    except ValidationError:
        raise InputError(f"The journal {journal.path} is damaged: its {key} cannot be read.") from None
