"""The service's log, on standard error."""

import logging


def start_logging(level: int = logging.INFO) -> None:
    handler = logging.StreamHandler()
    handler.addFilter(_name_site)
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)-7s %(where)s%(message)s", "%Y-%m-%d %H:%M:%S"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("controller").setLevel(level)


def _name_site(record: logging.LogRecord) -> bool:
    site = getattr(record, "site", None)
    record.where = f"[{site}] " if site else ""
    return True
