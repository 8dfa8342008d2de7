"""The service's log, on standard error: a line of text or of JSON for each event."""

import json
import logging
import threading
from datetime import UTC, datetime

_FIELDS = ("site", "alarm", "sign_message", "source")


def start_logging(level: int = logging.INFO, as_json: bool = False) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines() if as_json else _TextLines("%(asctime)s", "%Y-%m-%d %H:%M:%S"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("controller").setLevel(level)
    threading.excepthook = _log_death


def _log_death(death: threading.ExceptHookArgs) -> None:
    name = death.thread.name if death.thread else "unnamed"
    logging.getLogger(__name__).critical("The %s thread died", name, exc_info=death.exc_value)


class _TextLines(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        site = getattr(record, "site", None)
        # What a sender or an operator typed must not pass for a line of its own, or steer a terminal.
        message = "".join(c if c.isprintable() else " " for c in record.message)
        return f"{record.asctime} {record.levelname:7} {f'[{site}] ' if site else ''}{message}"


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        event = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **{field: getattr(record, field, None) for field in _FIELDS},
            "traceback": record.exc_info and self.formatException(record.exc_info),
        }
        return json.dumps({key: value for key, value in event.items() if value})
