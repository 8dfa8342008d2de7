"""Finds fields in other people's JSON, by the JMESPath expressions of a feed's table."""

import codecs
from typing import Any, NamedTuple

import jmespath
from jmespath.exceptions import JMESPathError
from pydantic import TypeAdapter, ValidationError

from estimators.errors import InputError
from estimators.support.documents import explain

_JSON: TypeAdapter[Any] = TypeAdapter(Any)


class Row(NamedTuple):
    """One lane, vehicle or flight of a payload."""

    content: Any
    payload: Any

    def find(self, expression: str | None) -> Any:
        """The row's own value wins over the payload's. None if neither has one, or the feed names no such field."""
        if expression is None:
            return None
        found = _search(expression, self.content)
        return _search(expression, self.payload) if found is None and self.payload is not self.content else found


def decode(payload: bytes, max_bytes: int, shape: TypeAdapter[Any] = _JSON) -> Any:
    if len(payload) > max_bytes:
        raise InputError(f"it is larger than the limit of {max_bytes} bytes")
    try:
        return shape.validate_json(payload.removeprefix(codecs.BOM_UTF8))
    except ValidationError as error:
        raise InputError(explain(error)) from None


def find_rows(document: Any, rows: str | None, max_rows: int) -> list[Row]:
    """`rows` leads to a list. Without it the payload is one row, or is itself the list."""
    found = document if rows is None else _search(rows, document)
    if isinstance(found, dict):  # converters from XML drop the list round a single row
        found = [found]
    if not isinstance(found, list):
        raise InputError(f"rows: there is no list at {rows}" if rows else "it is not a JSON object or list")
    if len(found) > max_rows:
        raise InputError(f"it has more than the limit of {max_rows} rows")
    return [Row(content, document) for content in found]


def _search(expression: str, document: Any) -> Any:
    try:
        return jmespath.search(expression, document)
    except (JMESPathError, TypeError, ValueError, OverflowError):  # as from a function given the wrong type
        return None
