"""Every check in turn. One that fails does not hide those after it."""

from collections.abc import Iterator
from pathlib import Path

from controller.config import Config, load_config
from controller.service.doctor import servers, signs, storage
from controller.service.doctor.check import Check
from controller.site import all_sites
from estimators.documents import read_toml
from estimators.errors import InputError


def examine(config_path: Path) -> Iterator[Check]:
    try:
        config = load_config(config_path)
    except InputError as error:
        yield Check("failed", "configuration", str(error))
        return
    yield from _configuration(config, config_path)
    yield from storage.check_folder(config.data_folder)
    yield servers.check_console(config)
    yield servers.check_broker(config)
    if config.influx:
        yield servers.check_influx(config.influx)
    sites = all_sites(config)
    for site in sites:
        yield from storage.check_site(site)
    yield from signs.check_signs(sites)


def _configuration(config: Config, path: Path) -> Iterator[Check]:
    yield Check("ok", "configuration", f"{path} is valid.")
    if _holds_secret(read_toml(path)) and path.stat().st_mode & 0o004:
        remedy = "Run `chmod o-r` on it, or move the secret to the environment."
        yield Check("warning", "configuration", f"{path} holds a secret, and every user can read it.", remedy)
    for name, site in config.sites.items():
        yield from (Check("warning", f"{name} wording", note) for note in site.wording_advice())


def _holds_secret(table: dict[str, object]) -> bool:
    return any(
        _holds_secret(value) if isinstance(value, dict) else key.lower().endswith(("password", "community"))
        for key, value in table.items()
    )
