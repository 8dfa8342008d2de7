"""How full a site's flights are. It is read apart from the rest of its airport, which takes pandas to load."""

from controller.storage.site import Site
from estimators.errors import InputError
from estimators.support.saved import MAX_SAVED_BYTES, format_of
from estimators.support.text_files import read_bytes

AIRPORT_FILE = "airport.json"


def installed_loads(site: Site) -> dict[str, float]:
    """`load_factor` and `local_share`, or nothing if no airport is installed."""
    if not (path := site.folder / AIRPORT_FILE).exists():
        return {}
    try:
        flights = format_of(read_bytes(path, MAX_SAVED_BYTES))[0]["airport"]["flights"]
        return {key: float(flights[key]) for key in ("load_factor", "local_share")}
    except (ValueError, LookupError, TypeError):
        raise InputError(f"{path} is damaged. Run `curbwise choice airport install`.") from None
